//! `btspace show`.

use crate::options::ModelOptions;
use crate::output::OutputOptions;
use crate::{Finding, Result};

/// Print a model and draw its trees
#[derive(clap::Args)]
#[command(after_help = "Example:\n  btspace show examples/models/waypoints.toml --out out")]
pub struct Arguments {
    #[command(flatten)]
    model: ModelOptions,
    /// Show only this tree [default: all]
    #[arg(long, value_name = "NAME")]
    tree: Option<String>,
    #[command(flatten)]
    output: OutputOptions,
}

impl Arguments {
    pub fn run(self) -> Result {
        let model = self.model.load()?;
        let mut outline = model.outline();
        if let Some(name) = &self.tree {
            let tree = model.tree(name)?;
            outline.trees.retain(|name, _| name == tree.name());
        }
        self.output.prepare()?;
        self.output.deliver(&outline, || Ok(outline.files()))?;
        Ok(Finding::Fine)
    }
}
