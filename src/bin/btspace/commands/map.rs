//! `btspace map`.

use crate::options::{ModelOptions, SamplingOptions, TreeOption};
use crate::output::{OutputOptions, print, with_progress};
use crate::{Finding, Problem, Result};

/// Find the starts from which a tree succeeds, and how fast
#[derive(clap::Args)]
#[command(after_help = "Example:\n  btspace map examples/models/pendulum.toml --grid 512 --out out")]
pub struct Arguments {
    #[command(flatten)]
    model: ModelOptions,
    #[command(flatten)]
    tree: TreeOption,
    #[command(flatten)]
    sampling: SamplingOptions,
    #[command(flatten)]
    output: OutputOptions,
}

impl Arguments {
    pub fn run(self) -> Result {
        let tree = self.tree.pick(&self.model.load()?, None)?;
        self.output.prepare()?;
        let summary = with_progress(|progress| tree.summary(&self.sampling.sampling(progress)))?;
        print(serde_json::to_string(&summary).map_err(Problem::new)?)?;
        Ok(Finding::Fine)
    }
}
