//! `btspace simulate`.

use std::path::PathBuf;

use btspace::Witness;

use crate::options::{ModelOptions, PathsOption, RunOptions, TreeOption};
use crate::output::{OutputOptions, with_progress};
use crate::{Finding, Result};

/// Follow one run tick by tick, or replay a witness
#[derive(clap::Args)]
#[command(after_help = "Example:\n  btspace simulate examples/models/pendulum.toml --at th=3 --at w=1 --out out")]
pub struct SimulateArguments {
    #[command(flatten)]
    model: ModelOptions,
    #[command(flatten)]
    tree: TreeOption,
    #[command(flatten)]
    run: RunOptions,
    /// Replay a witness that `check --out` wrote, on its own tree or on that of --tree
    #[arg(long, value_name = "FILE", conflicts_with_all = ["at", "horizon", "seed", "params"])]
    witness: Option<PathBuf>,
    #[command(flatten)]
    paths: PathsOption,
    #[command(flatten)]
    output: OutputOptions,
}

impl SimulateArguments {
    pub fn run(self) -> Result {
        let model = self.model.load()?;
        let tree = self.tree.pick(&model, None)?;
        let mut witness = self.witness.as_ref().map(Witness::load).transpose()?;
        if let Some((witness, name)) = witness.as_mut().zip(self.tree.tree) {
            witness.tree = name;
        }
        self.output.prepare()?;
        let trace = with_progress(|progress| match &witness {
            Some(witness) => model.replay_witness(witness),
            None => tree.simulate(&self.run.sampling(progress)),
        })?;
        let trace = trace.with_axes(&self.paths.axes)?;
        self.output.deliver(&trace, || trace.files())?;
        Ok(Finding::Fine)
    }
}
