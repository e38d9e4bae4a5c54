//! `btspace init`.

use std::path::PathBuf;

use btspace::TreeFile;

use crate::output::print;
use crate::{Finding, Result};

const STARTER: &str = include_str!("starter.toml");

/// Print a commented starter model, or one for a BehaviorTree.CPP file
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  btspace init > model.toml\n  btspace init examples/models/nav/deliver.xml > model.toml"
)]
pub struct InitArguments {
    /// A BehaviorTree.CPP file or Groot2 project to write the model for
    #[arg(value_name = "FILE")]
    file: Option<PathBuf>,
}

impl InitArguments {
    pub fn run(self) -> Result {
        match self.file {
            Some(path) => print(&TreeFile::load(path)?.starter_model()?)?,
            None => print(STARTER)?,
        }
        Ok(Finding::Fine)
    }
}
