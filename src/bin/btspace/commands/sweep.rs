//! `btspace sweep`.

use crate::{Problem, Result};

/// Vary one or two parameters
#[derive(clap::Args)]
pub struct Arguments {}

impl Arguments {
    pub fn run(self) -> Result {
        Err(Problem::new("not built yet"))
    }
}
