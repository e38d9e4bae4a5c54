//! `btspace lemmas`.

use btspace::{BehaviorTree, Lemmas};

use crate::Result;
use crate::sampled::SampledAnalysis;

/// Test the composition lemmas on each node
#[derive(clap::Args)]
#[command(after_help = "Example:\n  btspace lemmas examples/models/humanoid.toml --out out")]
pub struct LemmasArguments {
    #[command(flatten)]
    analysis: SampledAnalysis,
}

impl LemmasArguments {
    pub fn run(self) -> Result {
        self.analysis.run(BehaviorTree::lemmas, Lemmas::files)
    }
}
