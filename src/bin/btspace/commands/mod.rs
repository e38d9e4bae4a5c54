//! One file for each command.

mod chatter;
mod check;
mod compare;
mod completions;
mod init;
mod lemmas;
mod lint;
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
    Lint(lint::LintArguments),
    Init(init::InitArguments),
    Show(show::ShowArguments),
    Simulate(simulate::SimulateArguments),
    Map(map::MapArguments),
    Check(check::CheckArguments),
    Replay(replay::ReplayArguments),
    Chatter(chatter::ChatterArguments),
    Lemmas(lemmas::LemmasArguments),
    Compare(compare::CompareArguments),
    Sweep(sweep::SweepArguments),
    Report(report::ReportArguments),
    Completions(completions::CompletionsArguments),
}

impl Command {
    pub fn run(self) -> Result {
        match self {
            Self::Lint(arguments) => arguments.run(),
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
