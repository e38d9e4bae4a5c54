//! `btspace init`.

use std::path::PathBuf;

use btspace::TreeFile;

use crate::options::warn;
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
            Some(path) => {
                let (text, warnings) = TreeFile::load(path)?.starter_model_in(destination())?;
                warn(&warnings);
                print(text)?;
            }
            None => print(STARTER)?,
        }
        Ok(Finding::Fine)
    }
}

/// The folder of the file that standard output is redirected to, where the system tells. Else the working directory.
fn destination() -> PathBuf {
    let file = std::fs::canonicalize("/dev/stdout").ok().filter(|path| path.is_file() && !path.starts_with("/dev"));
    file.and_then(|file| file.parent().map(Into::into)).unwrap_or_else(|| ".".into())
}
