//! Reads model files.

mod advice;
mod data;
mod files;
mod model_file;
mod table;
mod xml;

use std::path::Path;

pub use files::ModelFiles;
pub(crate) use files::read_text;
pub(crate) use xml::Fragment;
pub use xml::{TickDriver, TreeFile};

use crate::error::Result;
use crate::model::Model;

impl Model {
    /// Loads a model file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        ModelFiles::default().load(path)
    }

    /// Loads a model from the text of a model file. Files that it names are relative to the working directory.
    pub fn from_toml(text: &str) -> Result<Self> {
        let mut files = ModelFiles::default();
        files.insert("model", text);
        files.load("model")
    }
}
