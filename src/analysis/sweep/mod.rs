//! A tree's figures against one or two parameters.

mod flips;
mod vary;

use std::sync::{Arc, OnceLock};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

pub use flips::VerdictFlip;
pub(crate) use vary::SweepAxis;
pub use vary::Vary;

use super::Sampling;
use super::check::{CheckOptions, Verdict};
use super::compare::{Contrast, Switching};
use super::map::{Map, Summary, Survey};
use crate::behavior_tree::BehaviorTree;
use crate::error::{Error, Result};
use crate::limits;
use crate::model::State;
use crate::prove::Budget;

/// A tree's figures at each value of one parameter, or each pair of values of two.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Sweep {
    /// The name of the tree.
    pub tree: String,
    /// With two parameters, the second varies fastest.
    pub rows: Vec<SweepRow>,
    /// Under a check, the places where its verdict changes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub flips: Option<Vec<VerdictFlip>>,
    #[serde(skip)]
    pub(crate) axes: Vec<SweepAxis>,
}

/// The figures at one setting of the parameters.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SweepRow {
    /// The varied parameters.
    pub params: State,
    /// The figures that a map of the tree gives.
    #[serde(flatten)]
    pub summary: Summary,
    /// How often the acting leaves change.
    #[serde(flatten)]
    pub switching: Switching,
    /// If the runs are random, how this row differs from the first.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub difference: Option<Contrast>,
    /// Under a check, its verdict by sampling, or by solving a finite model's chances. That can be refuted by a run which is not among the row's own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub verdict: Option<Verdict>,
}

/// A sweep whose rows can be computed one by one, in any order or in different processes.
///
/// ```
/// use btspace::{Model, Sampling, Vary};
///
/// let tree = Model::load("examples/models/pendulum.toml")?.default_tree();
/// let plan = tree.sweep_plan(&[Vary::range("torque", 3, 5, 3)], &Sampling::new().grid([16]))?;
/// let rows = (0..plan.row_count()).map(|index| plan.row(index)).collect::<Result<_, _>>()?;
/// assert_eq!(plan.assemble(rows)?.rows[1].params["torque"], 4.0);
/// # Ok::<(), btspace::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct SweepPlan {
    tree: BehaviorTree,
    sampling: Sampling,
    axes: Vec<SweepAxis>,
    /// The runs of the first row, once a difference has needed them.
    first: Arc<OnceLock<Map>>,
}

impl BehaviorTree {
    /// The figures of this tree as one or two parameters vary. Under a check, also where its verdict flips.
    pub fn sweep(&self, vary: &[Vary], sampling: &Sampling) -> Result<Sweep> {
        let plan = self.sweep_plan(vary, sampling)?;
        // A value that the model refuses is reported before any long work.
        (0..plan.row_count()).try_for_each(|index| plan.tree_at(&plan.params(index)).map(drop))?;
        let rows: Vec<_> = (0..plan.row_count()).into_par_iter().with_max_len(1).map(|index| plan.row(index)).collect();
        plan.assemble(rows.into_iter().collect::<Result<_>>()?)
    }

    /// The same [`sweep`](Self::sweep), to be computed a row at a time.
    pub fn sweep_plan(&self, vary: &[Vary], sampling: &Sampling) -> Result<SweepPlan> {
        if !(1..=2).contains(&vary.len()) {
            return Err(Error::new(format!("a sweep varies one or two parameters, not {}", vary.len())));
        }
        if vary.iter().fold(1, |rows: usize, vary| rows.saturating_mul(vary.count().max(1))) > limits::SWEEP_ROWS {
            return Err(Error::new(format!("the sweep has more than {} rows, which is the limit", limits::SWEEP_ROWS)));
        }
        let axes = vary.iter().map(|vary| vary.resolve(&self.model)).collect::<Result<Vec<_>>>()?;
        if axes.len() == 2 && axes[0].param == axes[1].param {
            return Err(Error::new(format!("`{}` is varied twice", axes[0].param)));
        }
        let rows = axes.iter().map(|axis| axis.values.len()).product();
        let sampling = sampling.shared_among(&self.model, rows)?;
        // A mistake in the sampling is not the fault of any one row.
        Survey::new(self, &sampling)?;
        let mut plan = SweepPlan { tree: self.clone(), sampling, axes, first: Arc::default() };
        // Draws follow a run's start, so where the starts move they must follow its index to be the same in each row.
        let extents = |index| Some(plan.sampling.region(&plan.tree_at(&plan.params(index)).ok()?.model).ok()?.extents);
        plan.sampling.draws_by_index = extents(0) != extents(rows - 1);
        Ok(plan)
    }
}

impl SweepPlan {
    /// The number of rows.
    pub fn row_count(&self) -> usize {
        self.axes.iter().map(|axis| axis.values.len()).product()
    }

    /// Computes the row of this index, from 0.
    pub fn row(&self, index: usize) -> Result<SweepRow> {
        if index >= self.row_count() {
            return Err(Error::new(format!("the sweep has {} rows, so none of index {index}", self.row_count())));
        }
        self.row_at(index)
    }

    /// Makes the sweep from all of its rows, in order. Under a check it runs more, to narrow down the flips.
    pub fn assemble(&self, rows: Vec<SweepRow>) -> Result<Sweep> {
        let belongs = |(index, row): (usize, &SweepRow)| {
            row.params == self.params(index) && row.summary.check == self.sampling.check
        };
        if rows.len() != self.row_count() || !rows.iter().enumerate().all(belongs) {
            return Err(Error::new(format!("these are not the {} rows of this sweep, in order", self.row_count())));
        }
        let flips = self.sampling.check.as_ref().map(|_| self.flips(&rows)).transpose()?;
        Ok(Sweep { tree: self.tree.name().to_owned(), rows, flips, axes: self.axes.clone() })
    }

    fn params(&self, index: usize) -> State {
        let mut stride = self.row_count();
        let value = |axis: &SweepAxis| {
            stride /= axis.values.len();
            (axis.param.clone(), axis.values[index / stride % axis.values.len()])
        };
        State::new(self.axes.iter().map(value))
    }

    fn tree_at(&self, params: &State) -> Result<BehaviorTree> {
        let model = self.tree.model.with_params(params.iter()).map_err(|error| in_row(error, params))?;
        model.tree(self.tree.name())
    }

    fn row_at(&self, index: usize) -> Result<SweepRow> {
        let params = self.params(index);
        let (tree, in_this_row) = (self.tree_at(&params)?, |error| in_row(error, &params));
        let survey = Survey::new(&tree, &self.sampling).map_err(in_this_row)?;
        let (summary, difference) = match survey.is_drawn() && survey.starts.count() <= limits::PAIRED_RUNS {
            true if index == 0 => (self.first_map()?.summary.clone(), None),
            true => {
                let map = tree.map(&self.sampling).map_err(in_this_row)?;
                let difference = Contrast::between(self.first_map()?, &map);
                (map.summary, difference)
            }
            false => (tree.summary(&self.sampling).map_err(in_this_row)?, None),
        };
        let verdict = match summary.violated {
            Some(1..) if !self.asks_probability() => Some(Verdict::Refuted),
            _ => self.verdict_at(&params)?,
        };
        Ok(SweepRow { switching: Switching::of(&survey)?, params, summary, difference, verdict })
    }

    /// It is made outside the lock, since a thread that waits there could be one that the map needs.
    fn first_map(&self) -> Result<&Map> {
        if let Some(map) = self.first.get() {
            return Ok(map);
        }
        let params = self.params(0);
        let map = self.tree_at(&params)?.map(&self.sampling).map_err(|error| in_row(error, &params))?;
        Ok(self.first.get_or_init(|| map))
    }

    fn asks_probability(&self) -> bool {
        let check = self.sampling.check.as_ref().and_then(|name| self.tree.model.resolved_check(name).ok());
        check.is_some_and(|check| check.level.is_some())
    }

    /// Runs the check itself, since a row's own runs miss the edges of the starts and the worst disturbances.
    fn verdict_at(&self, params: &State) -> Result<Option<Verdict>> {
        /// For a probability: about half a second, and the same on any machine.
        const WORK: u64 = 250_000;
        let Some(check) = &self.sampling.check else { return Ok(None) };
        let options = CheckOptions::new().tree(self.tree.name());
        let options = match self.asks_probability() {
            true => options.budget(Budget::new().work(WORK).seconds(f64::INFINITY)).sampling(Sampling {
                runs: None,
                density: Default::default(),
                ..self.sampling.clone()
            }),
            false => options.sample_only().budget(Budget::new().seconds(f64::INFINITY)).sampling(self.sampling.clone()),
        };
        Ok(Some(self.tree_at(params)?.model.check(check, &options)?.verdict))
    }
}

fn in_row(error: Error, params: &State) -> Error {
    error.hint(format!("this is where the sweep has {params}"))
}
