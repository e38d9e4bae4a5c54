//! `btspace check`.

use std::path::PathBuf;

use btspace::CheckOptions;

use crate::Result;
use crate::interrupt::cancel_on_interrupt;
use crate::options::{BudgetOptions, ModelOptions, PathsOption, SamplingOptions};
use crate::output::{OutputOptions, note, print_line, with_progress, write_file};

/// Prove or refute the checks of a model
#[derive(clap::Args)]
#[command(after_help = "Example:\n  btspace check examples/models/battery.toml --out out")]
pub struct CheckArguments {
    #[command(flatten)]
    model: ModelOptions,
    /// Run only this check; repeat for more
    #[arg(long, value_name = "NAME")]
    only: Vec<String>,
    /// Only hunt for violations, and attempt no proof
    #[arg(long)]
    sample: bool,
    /// Make each claim about this tree [default: the check's own]
    #[arg(long, value_name = "NAME")]
    tree: Option<String>,
    /// Write the verdicts into this file as JUnit XML, for CI
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    #[command(flatten)]
    sampling: SamplingOptions,
    #[command(flatten)]
    budget: BudgetOptions,
    #[command(flatten)]
    paths: PathsOption,
    #[command(flatten)]
    output: OutputOptions,
}

impl CheckArguments {
    pub fn run(self) -> Result {
        let model = self.model.load()?;
        self.output.prepare()?;
        let mut options = if self.sample { CheckOptions::new().sample_only() } else { CheckOptions::new() };
        options = self.only.iter().fold(options, |options, check| options.only(check));
        options = self.tree.iter().fold(options, |options, tree| options.tree(tree));
        let mut printed = Ok(());
        let report = with_progress(|progress| -> Result<_> {
            cancel_on_interrupt(progress)?;
            let options =
                options.budget(self.budget.budget()).sampling(self.sampling.sampling(progress).axes(&self.paths.axes));
            Ok(model.check_each(&options, |result| {
                if !self.output.json && printed.is_ok() {
                    printed = print_line(result);
                }
            })?)
        })?;
        printed?;
        // The text has the warnings in it, but nobody reads the JSON for them.
        for check in report.checks.iter().filter(|_| self.output.json) {
            check.warnings.iter().for_each(|warning| note(format_args!("warning: {}: {warning}", check.name)));
        }
        self.output.deliver_as(&report.summary(), &report, || Ok(report.files()), &[], &report.outdated_files())?;
        if let Some(path) = &self.junit {
            write_file(path, &report.to_junit(model.name().unwrap_or("btspace")))?;
        }
        // A check with no start is a mistake in the model, whatever the other verdicts are.
        let Some((last, others)) = report.errors.split_last() else { return Ok(report.verdict().into()) };
        others.iter().for_each(note);
        Err(last.clone().into())
    }
}
