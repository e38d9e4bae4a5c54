//! The `btspace` command: arguments, progress and exit status around the library.

mod commands;
mod interrupt;
mod options;
mod output;
mod sampled;

use std::io::Write;
use std::process::ExitCode;

use btspace::{Caller, Verdict};
use clap::Parser;

use commands::Command;

/// Where does a behavior tree succeed, how fast, and is it safe?
#[derive(Parser)]
#[command(name = "btspace", version)]
#[command(
    after_help = "Exit status: 0 fine; 1 something refuted, rejected or found by lint; 2 bad input; 3 something unknown."
)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Worker threads [default: one for each core]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024), display_order = 900)]
    threads: Option<u16>,
}

/// What a command that ran has found.
#[derive(Clone, Copy)]
enum Finding {
    Fine = 0,
    Refuted = 1,
    Unknown = 3,
}

impl From<Verdict> for Finding {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Refuted => Self::Refuted,
            Verdict::Unknown => Self::Unknown,
            Verdict::Proved | Verdict::Unrefuted => Self::Fine,
        }
    }
}

const BAD_INPUT: u8 = 2;
const INTERRUPTED: u8 = 130;

/// Why a command could not run, as the user is to read it.
struct Problem {
    message: String,
    status: u8,
}

impl Problem {
    fn new(message: impl std::fmt::Display) -> Self {
        Self { message: format!("error: {message}"), status: BAD_INPUT }
    }
}

impl From<btspace::Error> for Problem {
    fn from(error: btspace::Error) -> Self {
        let status = if error.is_cancelled() { INTERRUPTED } else { BAD_INPUT };
        Self { message: error.for_caller(Caller::CommandLine).to_string(), status }
    }
}

type Result<T = Finding> = std::result::Result<T, Problem>;

fn run(arguments: Arguments) -> Result {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(arguments.threads.map_or(0, usize::from));
    pool.build().map_err(Problem::new)?.install(|| arguments.command.run())
}

fn main() -> ExitCode {
    ExitCode::from(match run(Arguments::parse()) {
        Ok(finding) => finding as u8,
        Err(Problem { message, status }) => {
            // With standard error closed, the exit status is all that is left to tell.
            let _ = writeln!(std::io::stderr(), "{message}");
            status
        }
    })
}
