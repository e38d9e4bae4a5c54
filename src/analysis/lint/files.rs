//! Which files are linted, and where the subtrees and the node models are that they lack.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use indexmap::IndexMap;
use rayon::prelude::*;
use walkdir::{DirEntry, WalkDir};

use super::finding::{FileFindings, LintLevel, LintRule};
use super::{LintOptions, tree};
use crate::error::{Error, Result};
use crate::limits;
use crate::load::{Fragment, TreeFile};
use crate::model::Model;
use crate::model::xml::{Document, XmlForm};
use crate::progress::Progress;

pub struct LintedFile {
    pub path: PathBuf,
    /// `None` for a model file.
    contents: Option<Result<Fragment>>,
}

pub struct Workspace<'a> {
    pub files: Vec<LintedFile>,
    options: &'a LintOptions,
    /// What the options say of custom nodes, and what the files among the paths say that hold no tree of their own.
    given_models: Vec<Document>,
    found_models: Vec<(PathBuf, Document)>,
    /// Every tree file in which a missing subtree is looked for, once one is missing.
    library: OnceLock<Vec<(PathBuf, Document)>>,
}

/// The files that may be tree files, down to `depth`. Hidden folders and links to folders are left out.
fn candidates(folder: &Path, depth: usize) -> Vec<PathBuf> {
    let is_visible = |entry: &DirEntry| entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.');
    let entries = WalkDir::new(folder).max_depth(depth).sort_by_file_name().into_iter().filter_entry(is_visible);
    let paths = entries.filter_map(|entry| Some(entry.ok()?.into_path()));
    paths.filter(|path| TreeFile::has_extension(path) && path.is_file()).collect()
}

fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

/// The documents, with those that are nearest to `path` first.
fn nearest_first<'d>(documents: &'d [(PathBuf, Document)], path: &Path) -> Vec<&'d Document> {
    let (path, mut sorted) = (real(path), Vec::from_iter(documents));
    sorted.sort_by_key(|(other, _)| {
        let shared = other.components().zip(path.components()).take_while(|(a, b)| a == b).count();
        (usize::MAX - shared, other.components().count())
    });
    sorted.into_iter().map(|each| &each.1).collect()
}

/// A model takes one tree of a file, but the linter searches them all.
fn refuse_too_many_trees(document: &Document) -> Result<()> {
    let (trees, nodes) = (limits::LINT_TREES, limits::MODEL_NODES);
    if document.trees.len() > trees || document.elements().count() > nodes {
        let message = format!("the file has more than {trees} trees or {nodes} nodes, which is the linter's limit");
        return Err(document.place.error(message).hint("split it into several files"));
    }
    Ok(())
}

impl<'a> Workspace<'a> {
    pub fn open(paths: &[PathBuf], options: &'a LintOptions) -> Result<Self> {
        for path in paths.iter().chain(&options.include_dirs) {
            path.metadata().map_err(|error| Error::new(format!("cannot read {}: {error}", path.display())))?;
        }
        // Each file once, with whether it was named itself.
        let mut listed = IndexMap::<PathBuf, (PathBuf, bool)>::new();
        for path in paths {
            let is_named = !path.is_dir();
            for file in if is_named { vec![path.clone()] } else { candidates(path, usize::MAX) } {
                listed.entry(real(&file)).or_insert((file, false)).1 |= is_named;
            }
        }
        let read = |(path, is_named): (PathBuf, bool)| {
            let is_model = path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("toml"));
            let contents = (!is_model).then(|| Fragment::read(&path, &options.include_dirs));
            let is_other_xml = !is_named && matches!(contents, Some(Err(_))) && !Fragment::seems_meant(&path);
            (!is_other_xml).then_some((LintedFile { path, contents }, is_named))
        };
        let all: Vec<_> = Vec::from_iter(listed.into_values()).into_par_iter().filter_map(read).collect();
        let (mut files, mut found_models) = (Vec::new(), Vec::new());
        for (file, is_named) in all {
            let Some(Ok(Fragment { document, missing })) = &file.contents else {
                files.push(file);
                continue;
            };
            let is_own = |root: &crate::model::xml::Element| Arc::ptr_eq(&root.extent.source, &document.place.source);
            if !document.trees.values().any(is_own) {
                found_models.push((real(&file.path), document.clone()));
            }
            if !(document.trees.is_empty() && missing.is_empty()) || (is_named && document.models.is_empty()) {
                files.push(file);
            }
        }
        let given_models = options.nodes_models.iter().map(|path| Fragment::models(path)).collect::<Result<_>>()?;
        Ok(Self { files, options, given_models, found_models, library: OnceLock::new() })
    }

    pub fn lint(&self, file: &LintedFile, progress: &Progress) -> FileFindings {
        let mut findings = FileFindings::of(&file.path);
        let linted = match &file.contents {
            Some(Ok(fragment)) => self.lint_tree_file(&file.path, fragment, &mut findings, progress),
            Some(Err(error)) => Err(error.clone()),
            None => Model::load(&file.path)
                .map(|model| tree::lint_model(&model, &self.given_models, &mut findings, progress)),
        };
        if let Err(error) = linted {
            findings.add(LintRule::Invalid, LintLevel::Error, error);
        }
        findings
    }

    fn lint_tree_file(
        &self,
        path: &Path,
        fragment: &Fragment,
        findings: &mut FileFindings,
        progress: &Progress,
    ) -> Result<()> {
        refuse_too_many_trees(&fragment.document)?;
        let mut document = fragment.document.clone();
        self.add_subtrees(&mut document, path);
        self.given_models
            .iter()
            .chain(nearest_first(&self.found_models, path))
            .for_each(|other| document.adopt_models(other));
        let document = Arc::new(document);
        findings.document = Some(document.clone());
        for (error, is_certain) in &fragment.missing {
            findings.add(
                LintRule::Invalid,
                if *is_certain { LintLevel::Error } else { LintLevel::Warning },
                error.clone(),
            );
        }
        if document.trees.is_empty() && !fragment.missing.is_empty() {
            return Ok(());
        }
        document.validate()?;
        // The file that is missing may have them.
        if fragment.missing.is_empty() {
            tree::report_undefined_trees(&document, findings);
        }
        for id in document.unused_trees() {
            let form = XmlForm { id: Some(id.into()), ..XmlForm::new(document.clone()) };
            tree::lint_without_model(form, findings, progress)?;
        }
        Ok(())
    }

    /// Takes each subtree that the document lacks from the nearest file that has it.
    fn add_subtrees(&self, document: &mut Document, path: &Path) {
        let mut sought = indexmap::IndexSet::new();
        loop {
            let used = document.elements().filter(|element| element.has_subtree_tag()).map(|element| element.id.text());
            let lacking = used.filter(|id| !document.trees.contains_key(*id) && sought.insert(id.to_string()));
            let lacking: Vec<String> = lacking.map(str::to_owned).collect();
            if lacking.is_empty() {
                return;
            }
            let library = nearest_first(self.library.get_or_init(|| self.read_library()), path);
            for id in lacking {
                if let Some(other) = library.iter().find(|other| other.trees.contains_key(&id)) {
                    document.trees.insert(id.clone(), other.trees[&id].clone());
                    document.adopt_models(other);
                }
            }
        }
    }

    /// The files that are linted, their siblings, and those in the include folders.
    fn read_library(&self) -> Vec<(PathBuf, Document)> {
        let folder = |file: &LintedFile| file.path.parent().map(|parent| Path::new(".").join(parent));
        let folders: indexmap::IndexSet<PathBuf> = self.files.iter().filter_map(folder).collect();
        let siblings = folders.iter().flat_map(|folder| candidates(folder, 1));
        let included = self.options.include_dirs.iter().flat_map(|folder| candidates(folder, usize::MAX));
        let read =
            |path: PathBuf| Some((real(&path), Fragment::read(&path, &self.options.include_dirs).ok()?.document));
        siblings.chain(included).filter_map(read).collect()
    }
}
