//! Reads BehaviorTree.CPP and Groot2 files.

mod markup;
mod nav2_conditions;
mod needs;
mod options;
mod read;
mod settings;
mod starter;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(super) use options::tree;
pub(crate) use read::Fragment;
pub use settings::TickDriver;

use super::ModelFiles;
use crate::error::{Result, Warning};
use crate::model::Node;
use crate::model::xml::{Document, Version, XmlForm};

/// A BehaviorTree.CPP file or a Groot2 project, with the files that it includes.
///
/// It converts into a [`Node`] for [`ModelBuilder::tree`](crate::ModelBuilder::tree): by default its main
/// tree, under `tickOnce`. The methods that return `Self` match the keys of its table in a model file.
#[derive(Clone, Debug)]
pub struct TreeFile {
    path: PathBuf,
    pub(crate) document: Arc<Document>,
    form: XmlForm,
}

impl TreeFile {
    /// Reads the file. Custom nodes are no error here, but a recursive subtree is.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let document = Arc::new(read::document(path, &mut ModelFiles::default())?);
        Ok(Self { path: path.to_owned(), form: XmlForm::new(document.clone()), document })
    }

    /// Whether the path ends in `.xml` or `.btproj`, as a tree file's does.
    pub fn has_extension(path: impl AsRef<Path>) -> bool {
        path.as_ref()
            .extension()
            .is_some_and(|ending| ["xml", "btproj"].iter().any(|each| ending.eq_ignore_ascii_case(each)))
    }

    /// The text of a model for the file, in which each leaf is free and ready to fill in.
    ///
    /// It names the file by its absolute path, so that it loads wherever it is saved.
    pub fn starter_model(&self) -> Result<String> {
        Ok(self.loaded_starter(&absolute(&self.path), Path::new(""))?.0)
    }

    /// Like [`starter_model`](Self::starter_model), for a model in `folder` that names the file by a relative path.
    ///
    /// It also returns that model's warnings, such as its guesses, and is an error if no model can load the file.
    pub fn starter_model_in(&self, folder: impl AsRef<Path>) -> Result<(String, Vec<Warning>)> {
        let (path, folder) = (absolute(&self.path), folder.as_ref());
        let parent = path.parent().and_then(|parent| parent.canonicalize().ok());
        let relative = parent.zip(folder.canonicalize().ok()).and_then(|(to, from)| pathdiff::diff_paths(to, from));
        let relative = relative.zip(path.file_name()).map_or(path.clone(), |(parent, name)| parent.join(name));
        self.loaded_starter(&relative, folder)
    }

    /// The starter model and its warnings, for a model in `folder` that names the file by `path`.
    fn loaded_starter(&self, path: &Path, folder: &Path) -> Result<(String, Vec<Warning>)> {
        let (text, model, mut files) =
            (starter::model(&self.document, path)?, folder.join("model.toml"), ModelFiles::default());
        files.insert(&model, &text);
        let warnings = files.load(model)?.warnings();
        Ok((text, warnings))
    }
}

fn absolute(path: &Path) -> PathBuf {
    std::path::absolute(path).unwrap_or_else(|_| path.to_owned())
}

impl From<&TreeFile> for Node {
    fn from(file: &TreeFile) -> Self {
        let mut form = file.form.clone();
        form.driver.passes_again &= form.version == Version::V4;
        Self::xml(form)
    }
}
