//! `btspace lemmas`.

use crate::{Problem, Result};

/// Test the composition lemmas on each node
#[derive(clap::Args)]
pub struct Arguments {}

impl Arguments {
    pub fn run(self) -> Result {
        Err(Problem::new("not built yet"))
    }
}
