//! Finds the bugs in tree files, with no model.
//!
//! What a file says is checked in [`names`] and [`entries`]. For what a tree does, all that is not known is left
//! free, a [`sketch`] keeps its states few, and [`runs`] follows every one of them by the nodes' real rules.

mod behavior;
mod entries;
mod files;
mod finding;
mod loops;
mod names;
mod runs;
mod sketch;
mod tree;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

pub(crate) use finding::LintRule;
pub use finding::{LintFinding, LintLevel, LintStep};
use rayon::prelude::*;
use serde::Serialize;

use crate::error::Result;
use crate::load::TreeFile;
use crate::model::Model;
use crate::model::xml::Document;
use crate::progress::Progress;
use files::Workspace;
use finding::FileFindings;

/// Where [`lint`] looks for what a tree file does not say, and what it is not to report.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct LintOptions {
    nodes_models: Vec<PathBuf>,
    include_dirs: Vec<PathBuf>,
    allowed: Vec<String>,
    progress: Progress,
}

impl LintOptions {
    /// Every rule, and only the files that are given.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads the kinds and the ports of custom nodes from the `<TreeNodesModel>` in this file.
    pub fn nodes_model(mut self, file: impl Into<PathBuf>) -> Self {
        self.nodes_models.push(file.into());
        self
    }

    /// Looks in this folder too for included files, ROS packages and subtrees.
    pub fn include_dir(mut self, folder: impl Into<PathBuf>) -> Self {
        self.include_dirs.push(folder.into());
        self
    }

    /// Reports nothing of this rule.
    pub fn allow(mut self, rule: &str) -> Self {
        self.allowed.push(rule.to_owned());
        self
    }

    /// Lets another thread follow or cancel the work.
    pub fn progress(self, progress: &Progress) -> Self {
        Self { progress: progress.clone(), ..self }
    }
}

/// What [`lint`] has found.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct LintReport {
    /// The tree files and models that were linted.
    pub files: Vec<String>,
    /// By file and line.
    pub findings: Vec<LintFinding>,
    /// Whether every run of every tree was searched. If not, there may be more to find.
    pub complete: bool,
    /// The tree files, with the subtrees that were found for them.
    #[serde(skip)]
    pub(crate) documents: Vec<Arc<Document>>,
}

impl LintReport {
    /// The number of findings of this level.
    pub fn count(&self, level: LintLevel) -> usize {
        self.findings.iter().filter(|finding| finding.level == level).count()
    }

    /// Whether there is no error and no warning.
    pub fn passes(&self) -> bool {
        self.count(LintLevel::Note) == self.findings.len()
    }
}

/// Finds the bugs in tree files, in the tree files under folders, and in the trees of model files.
///
/// A file that cannot be loaded is a finding. It is an error only if a path or an option names nothing.
///
/// ```
/// let report = btspace::lint(["examples/models/nav/patrol.xml"], &btspace::LintOptions::new())?;
/// assert_eq!((report.findings[0].rule, report.findings[0].line), ("ticked-once", 6));
/// # Ok::<(), btspace::Error>(())
/// ```
pub fn lint(paths: impl IntoIterator<Item = impl AsRef<Path>>, options: &LintOptions) -> Result<LintReport> {
    let allowed = options.allowed.iter().map(|name| LintRule::named(name)).collect::<Result<Vec<_>>>()?;
    let paths: Vec<PathBuf> = paths.into_iter().map(|path| path.as_ref().to_owned()).collect();
    let (workspace, progress) = (Workspace::open(&paths, options)?, &options.progress);
    progress.plan(workspace.files.len() as u64);
    let each = workspace.files.par_iter().map(|file| {
        let findings = workspace.lint(file, progress);
        progress.advance(1);
        findings
    });
    let findings = each.collect::<Vec<FileFindings>>();
    progress.fail_if_cancelled()?;
    let complete = findings.iter().all(FileFindings::is_complete);
    let files = workspace.files.iter().map(|file| finding::shown(&file.path)).collect();
    let of_tree_files = workspace.files.iter().zip(&findings).filter(|(file, _)| TreeFile::has_extension(&file.path));
    let documents = of_tree_files.filter_map(|(_, findings)| findings.document.clone()).collect();
    Ok(LintReport { files, findings: FileFindings::merge(findings, &allowed), complete, documents })
}

impl Model {
    /// What [`lint`] finds in this model's file, but with the parameters that the model now has.
    /// Its search stops at the deadline, and says so.
    pub(crate) fn lint(&self, progress: &Progress, deadline: Instant) -> Result<LintReport> {
        let file = self.0.written.dt.place().source.file.as_deref().map(Path::new);
        let mut findings = FileFindings::of(file.unwrap_or(Path::new("")));
        tree::lint_model(self, &[], &mut findings, &progress.until(deadline));
        progress.fail_if_cancelled()?;
        Ok(LintReport {
            files: file.into_iter().map(finding::shown).collect(),
            complete: findings.is_complete(),
            findings: FileFindings::merge(vec![findings], &[]),
            documents: Vec::new(),
        })
    }
}
