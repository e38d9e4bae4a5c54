//! `btspace chatter`.

use btspace::{BehaviorTree, Chatter};

use crate::Result;
use crate::sampled::SampledAnalysis;

/// Find the switching boundaries, and whether runs chatter there
#[derive(clap::Args)]
#[command(after_help = "Example:\n  btspace chatter examples/models/rover.toml --out out")]
pub struct ChatterArguments {
    #[command(flatten)]
    analysis: SampledAnalysis,
}

impl ChatterArguments {
    pub fn run(self) -> Result {
        self.analysis.run(BehaviorTree::chatter, Chatter::files)
    }
}
