//! The files that a model is read from.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};

use super::{TreeFile, advice, model_file};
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
    /// Arrays, tables and networks.
    #[serde(default)]
    data: BTreeMap<PathBuf, FileBytes>,
    /// The folder of each ROS package that an include has named.
    packages: BTreeMap<String, PathBuf>,
}

/// Serialized as Base64, since a list of numbers would be many times larger and slower.
#[derive(Clone, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
struct FileBytes(Arc<Vec<u8>>);

impl From<FileBytes> for String {
    fn from(bytes: FileBytes) -> Self {
        BASE64_STANDARD.encode(bytes.0.as_slice())
    }
}

impl TryFrom<String> for FileBytes {
    type Error = base64::DecodeError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        BASE64_STANDARD.decode(text).map(|bytes| Self(Arc::new(bytes)))
    }
}

impl std::fmt::Debug for FileBytes {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} bytes", self.0.len())
    }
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

    /// The bytes that are kept for the path of an array, a table or a network.
    pub fn get_data(&self, path: impl AsRef<Path>) -> Option<&[u8]> {
        self.data.get(path.as_ref()).map(|bytes| bytes.0.as_slice())
    }

    /// Has `bytes` stand in for the array, table or network at `path`.
    pub fn insert_data(&mut self, path: impl Into<PathBuf>, bytes: Vec<u8>) {
        self.data.insert(path.into(), FileBytes(Arc::new(bytes)));
    }

    /// Reads a file of at most [`limits::DATA_BYTES`].
    pub(super) fn read_data(&mut self, path: &Path) -> Result<Arc<Vec<u8>>> {
        if !self.data.contains_key(path) {
            self.insert_data(path, read_bytes(path, limits::DATA_BYTES)?);
        }
        let bytes = self.data[path].0.clone();
        refuse_large(path, bytes.len() as u64, limits::DATA_BYTES).map(|()| bytes)
    }

    /// Reads a UTF-8 file of at most [`limits::FILE_BYTES`].
    pub(super) fn read(&mut self, path: &Path) -> Result<Arc<Source>> {
        let file = path.display().to_string();
        if !self.texts.contains_key(path) {
            self.insert(path, read_text(path, limits::FILE_BYTES)?);
        }
        let text = &self.texts[path];
        refuse_large(path, text.len() as u64, limits::FILE_BYTES)?;
        Ok(Source::new(Some(file), text.trim_start_matches('\u{feff}').replace("\r\n", "\n")))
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

fn read_bytes(path: &Path, most: u64) -> Result<Vec<u8>> {
    let unreadable = |error| advice::about_path(path, |path| format!("cannot read {path}: {error}"));
    let (opened, mut bytes) = (std::fs::File::open(path).map_err(unreadable)?, Vec::new());
    refuse_large(path, opened.metadata().map_or(0, |about| about.len()), most)?;
    // A pipe has no length.
    opened.take(most + 1).read_to_end(&mut bytes).map_err(unreadable)?;
    refuse_large(path, bytes.len() as u64, most).map(|()| bytes)
}

/// Reads a UTF-8 file of at most so many bytes.
pub(crate) fn read_text(path: &Path, most: u64) -> Result<String> {
    let file = path.display();
    String::from_utf8(read_bytes(path, most)?).map_err(|error| {
        let line = error.as_bytes()[..error.utf8_error().valid_up_to()].split(|byte| *byte == b'\n').count();
        Error::new(format!("cannot read {file}: line {line} is not UTF-8 text"))
            .hint("save the file as UTF-8, not as UTF-16 or in a code page")
    })
}

fn refuse_large(path: &Path, bytes: u64, most: u64) -> Result<()> {
    if bytes > most {
        let most = most >> 20;
        return Err(Error::new(format!("{} is larger than {most} MiB, which is the limit", path.display())));
    }
    Ok(())
}
