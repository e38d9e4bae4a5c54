//! `btspace completions`.

use clap::CommandFactory;
use clap_complete::Shell;

use crate::output::print;
use crate::{Finding, Result};

/// Print a script that completes commands and flags in a shell
#[derive(clap::Args)]
#[command(after_help = "Example:\n  btspace completions bash > btspace.bash")]
pub struct CompletionsArguments {
    /// The shell that is to load the script
    shell: Shell,
}

impl CompletionsArguments {
    pub fn run(self) -> Result {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut crate::Arguments::command(), "btspace", &mut script);
        print(String::from_utf8_lossy(&script))?;
        Ok(Finding::Fine)
    }
}
