//! `btspace simulate`.

use crate::options::{ModelOptions, RunOptions, TreeOption};
use crate::output::{OutputOptions, with_progress};
use crate::{Finding, Result};

/// Follow one run tick by tick, or replay a witness
#[derive(clap::Args)]
#[command(after_help = "Example:\n  btspace simulate examples/models/pendulum.toml --at th=3 --at w=1 --out out")]
pub struct Arguments {
    #[command(flatten)]
    model: ModelOptions,
    #[command(flatten)]
    tree: TreeOption,
    #[command(flatten)]
    run: RunOptions,
    #[command(flatten)]
    output: OutputOptions,
}

impl Arguments {
    pub fn run(self) -> Result {
        let tree = self.tree.pick(&self.model.load()?, None)?;
        self.output.prepare()?;
        let trace = with_progress(|progress| tree.simulate(&self.run.sampling(progress)))?;
        self.output.deliver(&trace, || trace.files())?;
        Ok(Finding::Fine)
    }
}
