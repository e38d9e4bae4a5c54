//! Reads model files.

mod model_file;
mod table;
mod xml;

use std::io::Read;
use std::path::Path;
use std::sync::Arc;

pub use xml::TreeFile;

use crate::error::{Error, Result, Source};
use crate::limits;
use crate::model::Model;

impl Model {
    /// Loads a model file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        if TreeFile::is_named_like_one(path) {
            let error = Error::new(format!("{} is a tree file, which does not say what its leaves do", path.display()));
            return Err(error.hint(format!("`btspace init {}` prints a model for it", path.display())));
        }
        model_file::read(&read_source(path)?, path.parent().unwrap_or(Path::new("")))?.build()
    }

    /// Loads a model from the text of a model file. Files that it names are relative to the working directory.
    pub fn from_toml(text: &str) -> Result<Self> {
        model_file::read(&source("model".to_owned(), text)?, Path::new(""))?.build()
    }
}

/// Reads a UTF-8 file of at most [`limits::FILE_BYTES`].
pub(crate) fn read_source(path: &Path) -> Result<Arc<Source>> {
    let mut text = String::new();
    std::fs::File::open(path)
        .and_then(|file| file.take(limits::FILE_BYTES + 1).read_to_string(&mut text))
        .map_err(|error| Error::new(format!("cannot read {}: {error}", path.display())))?;
    source(path.display().to_string(), &text)
}

fn source(file: String, text: &str) -> Result<Arc<Source>> {
    if text.len() as u64 > limits::FILE_BYTES {
        return Err(Error::new(format!("{file} is larger than {} MiB, which is the limit", limits::FILE_BYTES >> 20)));
    }
    Ok(Arc::new(Source { file: Some(file), text: text.trim_start_matches('\u{feff}').replace("\r\n", "\n") }))
}
