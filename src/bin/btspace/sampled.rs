//! A command that samples one tree and has no flags of its own.

use std::fmt::Display;

use btspace::{BehaviorTree, OutputFile, Sampling};
use serde::Serialize;

use crate::options::{ModelOptions, SamplingOptions, TreeOption};
use crate::output::{OutputOptions, with_progress};
use crate::{Finding, Result};

#[derive(clap::Args)]
pub struct SampledAnalysis {
    #[command(flatten)]
    model: ModelOptions,
    #[command(flatten)]
    tree: TreeOption,
    #[command(flatten)]
    sampling: SamplingOptions,
    #[command(flatten)]
    output: OutputOptions,
}

impl SampledAnalysis {
    pub fn run<T: Display + Serialize>(
        self,
        analyse: fn(&BehaviorTree, &Sampling) -> btspace::Result<T>,
        files: fn(&T) -> Vec<OutputFile>,
    ) -> Result {
        let tree = self.tree.pick(&self.model.load()?, None)?;
        self.output.prepare()?;
        let result = with_progress(|progress| analyse(&tree, &self.sampling.sampling(progress)))?;
        self.output.deliver(&result, || Ok(files(&result)))?;
        Ok(Finding::Fine)
    }
}
