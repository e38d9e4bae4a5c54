//! `btspace report`.

use btspace::{LintOptions, ReportOptions, TreeFile};

use crate::interrupt::cancel_on_interrupt;
use crate::options::{AxesOption, BudgetOptions, ModelOptions, SamplingOptions, TreeOption};
use crate::output::{OutputOptions, note, with_progress};
use crate::{Finding, Problem, Result};

/// Write one HTML page with the verdicts, maps and runs of a model, or the lint findings of a tree file
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  btspace report examples/models/humanoid.toml --out out",
    mut_arg("out", |out| out.default_value(".").help("Write report.html into this folder")),
    mut_arg("tree", |tree| tree.help("The tree to map; each check keeps its own [default: main, else the first]"))
)]
pub struct ReportArguments {
    #[command(flatten)]
    model: ModelOptions,
    #[command(flatten)]
    tree: TreeOption,
    /// Only sample, and attempt no proof
    #[arg(long)]
    sample: bool,
    #[command(flatten)]
    sampling: SamplingOptions,
    #[command(flatten)]
    axes: AxesOption,
    #[command(flatten)]
    budget: BudgetOptions,
    #[command(flatten)]
    output: OutputOptions,
}

impl ReportArguments {
    pub fn run(self) -> Result {
        if TreeFile::has_extension(&self.model.path) {
            return self.of_tree_file();
        }
        let model = self.model.load()?;
        let options = ReportOptions::new().tree(self.tree.pick(&model, None)?.name()).budget(self.budget.budget());
        let options = if self.sample { options.sample_only() } else { options };
        self.output.prepare()?;
        if !self.sample && self.budget.budget.is_none() {
            let proofs = model.check_names().len() + 1;
            note(format_args!(
                "proofs take up to {proofs} × 30 s; --budget SECONDS shortens them, --sample skips them"
            ));
        }
        let report = with_progress(|progress| -> Result<_> {
            cancel_on_interrupt(progress)?;
            Ok(model.report(&options.sampling(self.sampling.sampling(progress).axes(&self.axes.axes)))?)
        })?;
        self.output.deliver(&report, || Ok(report.files()))?;
        Ok(report.verdict().map_or(Finding::Fine, Finding::from))
    }

    fn of_tree_file(&self) -> Result {
        let SamplingOptions { run, grid, samples, runs } = &self.sampling;
        let flags = [
            ("--set", !self.model.params.is_empty()),
            ("--tree", self.tree.tree.is_some()),
            ("--at", !run.at.is_empty()),
            ("--horizon", run.horizon.is_some()),
            ("--seed", run.seed.is_some()),
            ("--grid", !grid.is_empty()),
            ("--samples", samples.is_some()),
            ("--runs", runs.is_some()),
            ("--axes", !self.axes.axes.is_empty()),
        ];
        if let Some((flag, _)) = flags.into_iter().find(|(_, is_given)| *is_given) {
            return Err(Problem::new(format_args!(
                "{flag} needs a model, which `btspace init` writes for a tree file"
            )));
        }
        self.output.prepare()?;
        let lint = with_progress(|progress| btspace::lint([&self.model.path], &LintOptions::new().progress(progress)))?;
        self.output.deliver(&lint, || Ok(lint.files()))?;
        Ok(if lint.passes() { Finding::Fine } else { Finding::Refuted })
    }
}
