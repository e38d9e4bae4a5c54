//! `btspace show`.

use crate::{Problem, Result};

/// Print a model and draw its trees
#[derive(clap::Args)]
pub struct Arguments {}

impl Arguments {
    pub fn run(self) -> Result {
        Err(Problem::new("not built yet"))
    }
}
