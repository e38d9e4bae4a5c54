//! `btspace chatter`.

use crate::{Problem, Result};

/// Find the switching boundaries, and whether runs chatter there
#[derive(clap::Args)]
pub struct Arguments {}

impl Arguments {
    pub fn run(self) -> Result {
        Err(Problem::new("not built yet"))
    }
}
