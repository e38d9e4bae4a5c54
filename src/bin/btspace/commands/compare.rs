//! `btspace compare`.

use crate::{Problem, Result};

/// Set trees side by side on the same starts
#[derive(clap::Args)]
pub struct Arguments {}

impl Arguments {
    pub fn run(self) -> Result {
        Err(Problem::new("not built yet"))
    }
}
