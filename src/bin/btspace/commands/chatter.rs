//! `btspace chatter`.

use crate::options::{ModelOptions, SamplingOptions, TreeOption};
use crate::output::{OutputOptions, with_progress};
use crate::{Finding, Result};

/// Find the switching boundaries, and whether runs chatter there
#[derive(clap::Args)]
#[command(after_help = "Example:\n  btspace chatter examples/models/rover.toml --out out")]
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
        let chatter = with_progress(|progress| tree.chatter(&self.sampling.sampling(progress)))?;
        self.output.deliver(&chatter, || Ok(chatter.files()))?;
        Ok(Finding::Fine)
    }
}
