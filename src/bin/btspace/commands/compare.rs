//! `btspace compare`.

use crate::options::{AxesOption, CheckOption, ModelOptions, SamplingOptions, TreeOption};
use crate::output::{OutputOptions, with_progress};
use crate::{Finding, Result};

/// Set trees side by side on the same starts
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  btspace compare examples/models/thermostat.toml --out out\n  \
                  btspace compare examples/models/humanoid.toml --orderings main",
    mut_arg("tree", |tree| tree.requires("orderings").help("The tree that holds the node of --orderings"))
)]
pub struct CompareArguments {
    #[command(flatten)]
    model: ModelOptions,
    /// The trees; the others are measured against the first [default: all]
    #[arg(value_name = "TREE", conflicts_with_all = ["orderings", "tree"])]
    trees: Vec<String>,
    /// Rank every order of this node's children: a tree's name, or a label such as Fallback or 'Sequence #2'
    #[arg(long, value_name = "NODE")]
    orderings: Option<String>,
    #[command(flatten)]
    tree: TreeOption,
    #[command(flatten)]
    check: CheckOption,
    #[command(flatten)]
    sampling: SamplingOptions,
    #[command(flatten)]
    axes: AxesOption,
    #[command(flatten)]
    output: OutputOptions,
}

impl CompareArguments {
    pub fn run(self) -> Result {
        let model = self.model.load()?;
        let tree = self.tree.pick(&model, self.check.name())?;
        self.output.prepare()?;
        let comparison = with_progress(|progress| {
            let sampling = self.check.narrow(self.sampling.sampling(progress).axes(&self.axes.axes));
            match &self.orderings {
                Some(node) => tree.compare_orderings(node, &sampling),
                None => model.compare(&self.trees.iter().map(String::as_str).collect::<Vec<_>>(), &sampling),
            }
        })?;
        self.output.deliver(&comparison, || Ok(comparison.files()))?;
        Ok(Finding::Fine)
    }
}
