//! The files that a model is read from.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{TreeFile, model_file};
use crate::error::{Error, Place, Result, Source};
use crate::expr::Formula;
use crate::limits;
use crate::model::Model;

/// Copies of the files that loading has read. Serialized, they carry a model to a machine that lacks them.
///
/// ```
/// let mut files = btspace::ModelFiles::default();
/// files.load("examples/models/nav/deliver.toml")?;
/// assert!(files.get("examples/models/nav/deliver.xml").is_some());
/// # Ok::<(), btspace::Error>(())
/// ```
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ModelFiles {
    texts: BTreeMap<PathBuf, String>,
    /// The folder of each ROS package that an include has named.
    packages: BTreeMap<String, PathBuf>,
}

impl ModelFiles {
    /// Loads a model file as [`Model::load`] does, but reads from the disk only what is not yet kept here.
    pub fn load(&mut self, path: impl AsRef<Path>) -> Result<Model> {
        let path = path.as_ref();
        if TreeFile::has_extension(path) {
            let error = Error::new(format!("{} is a tree file, which does not say what its leaves do", path.display()));
            return Err(error.hint(format!("`btspace init {}` prints a model for it", path.display())));
        }
        let source = self.read(path)?;
        let written = model_file::read(&source, path.parent().unwrap_or(Path::new("")), self)?;
        written.build().map_err(|error| error.at(&Place::new(&source, 0..0)))
    }

    /// The text that is kept for a path.
    pub fn get(&self, path: impl AsRef<Path>) -> Option<&str> {
        self.texts.get(path.as_ref()).map(String::as_str)
    }

    /// Has `text` stand in for the file at `path`.
    pub fn insert(&mut self, path: impl Into<PathBuf>, text: impl Into<String>) {
        self.texts.insert(path.into(), text.into());
    }

    /// Reads a UTF-8 file of at most [`limits::FILE_BYTES`].
    pub(super) fn read(&mut self, path: &Path) -> Result<Arc<Source>> {
        let file = path.display().to_string();
        if !self.texts.contains_key(path) {
            self.insert(path, read_text(path)?);
        }
        let text = &self.texts[path];
        refuse_large(path, text.len())?;
        Ok(Arc::new(Source { file: Some(file), text: text.trim_start_matches('\u{feff}').replace("\r\n", "\n") }))
    }

    /// Where ROS 2 has installed a package's files.
    pub(super) fn package_folder(&mut self, package: &Formula) -> Result<PathBuf> {
        let installed = || {
            let prefixes = std::env::var_os("AMENT_PREFIX_PATH").unwrap_or_default();
            let mut folders = std::env::split_paths(&prefixes).map(|prefix| prefix.join("share").join(package.text()));
            folders.find(|folder| folder.is_dir())
        };
        let folder = self.packages.get(package.text()).cloned().or_else(installed).ok_or_else(|| {
            package
                .error(format!("cannot find the ROS package `{package}`"))
                .hint("source its workspace, so that AMENT_PREFIX_PATH lists it")
        })?;
        self.packages.insert(package.to_string(), folder.clone());
        Ok(folder)
    }
}

fn read_text(path: &Path) -> Result<String> {
    let (file, mut bytes) = (path.display(), Vec::new());
    std::fs::File::open(path)
        .and_then(|opened| opened.take(limits::FILE_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|error| Error::new(format!("cannot read {file}: {error}")))?;
    // First, since the cut may have split a character.
    refuse_large(path, bytes.len())?;
    String::from_utf8(bytes).map_err(|error| {
        let line = error.as_bytes()[..error.utf8_error().valid_up_to()].split(|byte| *byte == b'\n').count();
        Error::new(format!("cannot read {file}: line {line} is not UTF-8 text"))
            .hint("save the file as UTF-8, not as UTF-16 or in a code page")
    })
}

fn refuse_large(path: &Path, bytes: usize) -> Result<()> {
    if bytes as u64 > limits::FILE_BYTES {
        let most = limits::FILE_BYTES >> 20;
        return Err(Error::new(format!("{} is larger than {most} MiB, which is the limit", path.display())));
    }
    Ok(())
}
