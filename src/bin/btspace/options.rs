//! Options that several commands share.

use std::path::PathBuf;

use btspace::{BehaviorTree, Budget, Caller, Model, Progress, Sampling};
use clap::Args;

use crate::Result;
use crate::output::note;

/// More would bury the result.
const MOST_WARNINGS: usize = 10;

pub fn warn(warnings: &[btspace::Warning]) {
    warnings.iter().take(MOST_WARNINGS).for_each(note);
    if warnings.len() > MOST_WARNINGS {
        note(format_args!("warning: and {} more", warnings.len() - MOST_WARNINGS));
    }
}

/// Splits `NAME=VALUE`.
pub fn assignment(text: &str) -> std::result::Result<(String, String), String> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE")?;
    let is_comparison = ["==", "<=", ">=", "!="].iter().any(|sign| value.contains(sign));
    if let Some((before, _)) = value.split_once('=').filter(|_| !is_comparison) {
        let second = before.trim_end().rsplit([',', ';', ' ']).next().unwrap_or(before);
        return Err(format!("one flag takes one NAME=VALUE, so repeat the flag for `{second}`"));
    }
    if value.contains("..") {
        return Err("a range is written LO:HI".to_owned());
    }
    Ok((name.trim().to_owned(), value.trim().to_owned()))
}

fn seconds(text: &str) -> std::result::Result<f64, &'static str> {
    text.parse().map_err(|_| "expected seconds as a plain number, with a point in decimals, as in 0.5")
}

#[derive(Args)]
pub struct ModelOptions {
    /// The model file
    #[arg(value_name = "MODEL")]
    pub path: PathBuf,
    /// Change a parameter; repeat for more
    #[arg(long = "set", value_name = "PARAM=V", value_parser = assignment)]
    pub params: Vec<(String, String)>,
}

impl ModelOptions {
    pub fn load(&self) -> Result<Model> {
        let model = Model::load(&self.path)?;
        let model = if self.params.is_empty() { model } else { model.with_params(self.params.iter().cloned())? };
        for (name, _) in self.repeated_params() {
            note(format_args!("warning: --set gives `{name}` more than once, and only the last value counts"));
        }
        warn(&model.warnings());
        Ok(model)
    }

    /// The second `--set` of each parameter that has several.
    fn repeated_params(&self) -> impl Iterator<Item = &(String, String)> {
        let earlier = |at: usize| self.params[..at].iter().filter(|param| param.0 == self.params[at].0).count();
        (0..self.params.len()).filter(move |at| earlier(*at) == 1).map(|at| &self.params[at])
    }
}

#[derive(Args)]
pub struct TreeOption {
    /// The tree to analyse [default: main, else the first]
    #[arg(long, value_name = "NAME")]
    pub tree: Option<String>,
}

impl TreeOption {
    /// The named tree, else that of the named check, else the default one.
    pub fn pick(&self, model: &Model, check: Option<&str>) -> Result<BehaviorTree> {
        Ok(match (&self.tree, check) {
            (Some(name), _) => model.tree(name)?,
            (None, Some(check)) => model.tree_of_check(check)?,
            (None, None) => model.default_tree(),
        })
    }
}

#[derive(Args)]
pub struct CheckOption {
    /// Use this check's starts and tree, and hold the runs to its claim
    #[arg(long, value_name = "NAME")]
    check: Option<String>,
}

impl CheckOption {
    pub fn name(&self) -> Option<&str> {
        self.check.as_deref()
    }

    pub fn narrow(&self, sampling: Sampling) -> Sampling {
        self.name().into_iter().fold(sampling, Sampling::check)
    }
}

/// The starts as the `--at` options move them.
pub fn moved_starts(at: &[(String, String)], progress: &Progress) -> Sampling {
    let mut sampling = Sampling::new().caller(Caller::CommandLine).progress(progress);
    for (variable, value) in at {
        sampling = match value.split_once(':') {
            Some((lo, hi)) => sampling.between(variable, lo, hi),
            None => sampling.at(variable, value),
        };
    }
    sampling
}

/// What every run needs.
#[derive(Args)]
pub struct RunOptions {
    /// Start a variable at a value, or in a range; repeat for more
    #[arg(long, value_name = "VAR=V|VAR=LO:HI", value_parser = assignment)]
    pub at: Vec<(String, String)>,
    /// Seconds that a run may last [default: the model's]
    #[arg(long, value_name = "SECONDS", value_parser = seconds, allow_negative_numbers = true)]
    pub horizon: Option<f64>,
    /// Draw the disturbances at random from this seed, in place of their nominal values
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
}

impl RunOptions {
    pub fn sampling(&self, progress: &Progress) -> Sampling {
        let sampling = self.horizon.into_iter().fold(moved_starts(&self.at, progress), Sampling::horizon);
        self.seed.into_iter().fold(sampling, Sampling::seed)
    }
}

/// What many runs need.
#[derive(Args)]
pub struct SamplingOptions {
    #[command(flatten)]
    pub run: RunOptions,
    /// Size of the grid of starts: one number for all continuous axes, or one for each
    #[arg(long, value_name = "N[,N…]", value_delimiter = ',', conflicts_with = "samples")]
    pub grid: Vec<usize>,
    /// Take this many random starts, evenly spread, in place of a grid
    #[arg(long, value_name = "N")]
    pub samples: Option<u64>,
    /// Make this many runs from each start, each with random draws of its own
    #[arg(long, value_name = "N")]
    pub runs: Option<u64>,
}

impl SamplingOptions {
    pub fn sampling(&self, progress: &Progress) -> Sampling {
        let sampling = self.samples.into_iter().fold(self.run.sampling(progress), Sampling::samples);
        let sampling = self.runs.into_iter().fold(sampling, Sampling::runs);
        if self.grid.is_empty() { sampling } else { sampling.grid(self.grid.iter().copied()) }
    }
}

#[derive(Args)]
pub struct AxesOption {
    /// The variables to plot over [default: the first two that vary]
    #[arg(long, value_name = "X[,Y]", value_delimiter = ',')]
    pub axes: Vec<String>,
}

#[derive(Args)]
pub struct PathsOption {
    /// The variables to draw; repeat for several paths in one plane [default: all, and a plane of two]
    #[arg(long, value_name = "X[,Y]", value_delimiter = ',')]
    pub axes: Vec<String>,
}

/// What a proof may spend.
#[derive(Args)]
pub struct BudgetOptions {
    /// Wall time for each proof; with its hunt, a check ends within twice this plus 2 s [default: 30]
    #[arg(long, value_name = "SECONDS", value_parser = seconds, allow_negative_numbers = true)]
    pub budget: Option<f64>,
    /// Work for each proof, in ticks of a set of states, such as 1000000; unlike time, it stops alike on any machine
    #[arg(long, value_name = "N")]
    pub work: Option<u64>,
    /// Memory for the cells of a proof [default: 2048]
    #[arg(long, value_name = "MIB")]
    pub memory: Option<u64>,
}

impl BudgetOptions {
    pub fn budget(&self) -> Budget {
        let budget = self.budget.into_iter().fold(Budget::new(), Budget::seconds);
        self.memory.into_iter().fold(self.work.into_iter().fold(budget, Budget::work), Budget::memory_mib)
    }
}
