//! Files of an earlier run that a result contradicts, although it writes none of their name.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use ndarray_npy::NpzReader;
use serde::{Deserialize, Serialize};

use super::OutputFile;
use crate::analysis::check::{CheckReport, CheckResult, Verdict, Witness};
use crate::analysis::map::Map;

/// A file that must not stay in the folder in which a result is saved, such as the certificate of a refuted check.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct OutdatedFile {
    /// The file's name, with no folder.
    pub name: String,
    kind: OutdatedKind,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum OutdatedKind {
    /// Any certificate but one with this hash, which still proves the check.
    Certificate {
        unless: Option<String>,
    },
    Witness,
    ProvedCells,
}

impl OutdatedFile {
    fn new(stem: &str, extension: &str, kind: OutdatedKind) -> Self {
        Self { name: OutputFile::name_of(stem, extension), kind }
    }

    /// Removes the file from `folder` if its contents show that btspace wrote it. Returns whether it did.
    pub fn remove_from(&self, folder: &Path) -> io::Result<bool> {
        let path = folder.join(&self.name);
        let is_ours = path.is_file() && self.kind.is_in(&path)?;
        if is_ours {
            std::fs::remove_file(path)?;
        }
        Ok(is_ours)
    }
}

impl OutdatedKind {
    fn is_in(&self, path: &Path) -> io::Result<bool> {
        Ok(match self {
            Self::Certificate { unless } => {
                // Both fields come before the proof, which can be large.
                let mut head = Vec::new();
                File::open(path)?.take(1 << 16).read_to_end(&mut head)?;
                let head = String::from_utf8_lossy(&head);
                head.starts_with("{\"btspace_certificate\":") && unless.as_ref().is_none_or(|hash| !head.contains(hash))
            }
            Self::Witness => Witness::load(path).is_ok(),
            Self::ProvedCells => {
                let names = NpzReader::new(File::open(path)?).and_then(|mut npz| npz.names());
                names.is_ok_and(|names| names == ["lo", "hi", "ticks"])
            }
        })
    }
}

impl CheckResult {
    /// The check's witness unless it has one, and its certificate unless it is proved.
    ///
    /// A certificate of this very model and these parameters stays, unless the check is refuted.
    #[doc(hidden)]
    pub fn outdated_files(&self) -> Vec<OutdatedFile> {
        let unless = (self.verdict != Verdict::Refuted).then(|| self.fingerprint.clone());
        let certificate = self.certificate.is_none().then_some(("cert", OutdatedKind::Certificate { unless }));
        let witness = self.witness.is_none().then_some(("witness.json", OutdatedKind::Witness));
        let file = |(extension, kind)| OutdatedFile::new(&self.name, extension, kind);
        certificate.into_iter().chain(witness).map(file).collect()
    }
}

impl CheckReport {
    /// The outdated files of every check.
    #[doc(hidden)]
    pub fn outdated_files(&self) -> Vec<OutdatedFile> {
        self.checks.iter().flat_map(CheckResult::outdated_files).collect()
    }
}

impl Map {
    /// `cells.npz`, which belongs to the proved map that this one replaces.
    #[doc(hidden)]
    pub fn outdated_files(&self) -> Vec<OutdatedFile> {
        vec![OutdatedFile::new("cells", "npz", OutdatedKind::ProvedCells)]
    }
}
