//! `btspace simulate`.

use crate::{Problem, Result};

/// Follow one run, tick by tick
#[derive(clap::Args)]
pub struct Arguments {}

impl Arguments {
    pub fn run(self) -> Result {
        Err(Problem::new("not built yet"))
    }
}
