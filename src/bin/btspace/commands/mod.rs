//! One file for each command.

mod chatter;
mod check;
mod compare;
mod completions;
mod init;
mod lemmas;
mod map;
mod replay;
mod report;
mod show;
mod simulate;
mod sweep;

use clap::Subcommand;

use crate::Result;

#[derive(Subcommand)]
pub enum Command {
    Init(init::Arguments),
    Show(show::Arguments),
    Simulate(simulate::Arguments),
    Map(map::Arguments),
    Check(check::Arguments),
    Replay(replay::Arguments),
    Chatter(chatter::Arguments),
    Lemmas(lemmas::Arguments),
    Compare(compare::Arguments),
    Sweep(sweep::Arguments),
    Report(report::Arguments),
    Completions(completions::Arguments),
}

impl Command {
    pub fn run(self) -> Result {
        match self {
            Self::Init(arguments) => arguments.run(),
            Self::Show(arguments) => arguments.run(),
            Self::Simulate(arguments) => arguments.run(),
            Self::Map(arguments) => arguments.run(),
            Self::Check(arguments) => arguments.run(),
            Self::Replay(arguments) => arguments.run(),
            Self::Chatter(arguments) => arguments.run(),
            Self::Lemmas(arguments) => arguments.run(),
            Self::Compare(arguments) => arguments.run(),
            Self::Sweep(arguments) => arguments.run(),
            Self::Report(arguments) => arguments.run(),
            Self::Completions(arguments) => arguments.run(),
        }
    }
}
