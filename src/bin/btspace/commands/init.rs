//! `btspace init`.

use crate::{Problem, Result};

/// Print a commented model to start from
#[derive(clap::Args)]
pub struct Arguments {}

impl Arguments {
    pub fn run(self) -> Result {
        Err(Problem::new("not built yet"))
    }
}
