//! `btspace lint`.

use std::path::PathBuf;

use btspace::LintOptions;

use crate::output::{OutputOptions, with_progress, write_file};
use crate::{Finding, Result};

/// Find the bugs in BehaviorTree.CPP files, with no model
#[derive(clap::Args)]
#[command(after_help = "Example:\n  btspace lint examples/models/nav/deliver.xml")]
pub struct LintArguments {
    /// Tree files, Groot2 projects, folders of them, or models
    #[arg(value_name = "FILE", required = true)]
    paths: Vec<PathBuf>,
    /// Read the kinds and ports of custom nodes from this <TreeNodesModel> file; repeat for more
    #[arg(long, value_name = "FILE")]
    nodes_model: Vec<PathBuf>,
    /// Look in this folder too for included files and subtrees; repeat for more
    #[arg(long, value_name = "DIR")]
    include_dir: Vec<PathBuf>,
    /// Report nothing of this rule; repeat for more
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    allow: Vec<String>,
    /// Write the findings into this file as SARIF, for code scanning
    #[arg(long, value_name = "FILE")]
    sarif: Option<PathBuf>,
    /// Print one JSON object in place of text
    #[arg(long)]
    json: bool,
}

impl LintArguments {
    pub fn run(self) -> Result {
        let mut options = self.nodes_model.iter().fold(LintOptions::new(), LintOptions::nodes_model);
        options = self.include_dir.iter().fold(options, LintOptions::include_dir);
        options = self.allow.iter().fold(options, |options, rule| options.allow(rule));
        let report = with_progress(|progress| btspace::lint(&self.paths, &options.progress(progress)))?;
        if let Some(path) = &self.sarif {
            write_file(path, &report.to_sarif())?;
        }
        OutputOptions { out: None, json: self.json }.deliver(&report, || Ok(Vec::new()))?;
        Ok(if report.passes() { Finding::Fine } else { Finding::Refuted })
    }
}
