//! `btspace map`.

use crate::interrupt::cancel_on_interrupt;
use crate::options::{AxesOption, BudgetOptions, CheckOption, ModelOptions, SamplingOptions, TreeOption};
use crate::output::{OutputOptions, Stream, with_progress};
use crate::{Finding, Result};

/// Find the starts from which a tree succeeds, and how fast
#[derive(clap::Args)]
#[command(after_help = "Example:\n  btspace map examples/models/pendulum.toml --grid 512 --out out")]
#[command(mut_group("BudgetOptions", |group| group.requires("prove")))]
pub struct MapArguments {
    #[command(flatten)]
    model: ModelOptions,
    #[command(flatten)]
    tree: TreeOption,
    #[command(flatten)]
    check: CheckOption,
    #[command(flatten)]
    sampling: SamplingOptions,
    #[command(flatten)]
    axes: AxesOption,
    /// Also prove the region from which the tree is certain to succeed
    #[arg(long)]
    prove: bool,
    #[command(flatten)]
    budget: BudgetOptions,
    #[command(flatten)]
    output: OutputOptions,
}

impl MapArguments {
    pub fn run(self) -> Result {
        let tree = self.tree.pick(&self.model.load()?, self.check.name())?;
        let sampling = |progress: &_| self.check.narrow(self.sampling.sampling(progress).axes(&self.axes.axes));
        self.output.prepare()?;
        if self.prove {
            let proved = with_progress(|progress| -> Result<_> {
                cancel_on_interrupt(progress)?;
                Ok(tree.proved_map(&sampling(progress), &self.budget.budget())?)
            })?;
            self.output.deliver_all(
                &proved,
                || Ok(proved.files()),
                &[("map.npz", &|file| proved.map.write_npz(file))],
                &[],
            )?;
        } else if self.output.out.is_some() {
            let map = with_progress(|progress| tree.map(&sampling(progress)))?;
            let arrays: Stream = ("map.npz", &|file| map.write_npz(file));
            self.output.deliver_all(&map, || Ok(map.files()), &[arrays], &map.outdated_files())?;
        } else {
            // A summary keeps nothing for each start, so any number of them fits in memory.
            let summary = with_progress(|progress| tree.summary(&sampling(progress)))?;
            self.output.deliver(&summary, || Ok(Vec::new()))?;
        }
        Ok(Finding::Fine)
    }
}
