//! `btspace check`.

use crate::{Problem, Result};

/// Prove or refute the checks of a model
#[derive(clap::Args)]
pub struct Arguments {}

impl Arguments {
    pub fn run(self) -> Result {
        Err(Problem::new("not built yet"))
    }
}
