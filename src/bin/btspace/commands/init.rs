//! `btspace init`.

use crate::output::print;
use crate::{Finding, Result};

const STARTER: &str = include_str!("starter.toml");

/// Print a commented starter model
#[derive(clap::Args)]
#[command(after_help = "Example:\n  btspace init > model.toml")]
pub struct Arguments {}

impl Arguments {
    pub fn run(self) -> Result {
        print(STARTER)?;
        Ok(Finding::Fine)
    }
}
