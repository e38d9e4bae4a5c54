//! The region of attraction: the outcome of a run from each start.

mod chance;
mod first_tick;
mod judge;
mod layers;
mod path;
mod plan;
mod proved;
mod summary;
mod survey;

use std::sync::Arc;

use ndarray::ArrayD;
use serde::Serialize;

pub(crate) use chance::ChanceLayers;
pub(crate) use first_tick::FirstTick;
pub(crate) use judge::MapJudge;
pub(crate) use layers::{CheckLayers, Layers};
pub(crate) use path::Path;
pub use plan::{MapPlan, MapShard};
pub use proved::{ProvedMap, ProvedRegion};
use summary::NotableRuns;
pub(crate) use summary::Totals;
pub use summary::{LongerRuns, Summary};
pub(crate) use survey::Survey;

use super::{Outcome, Plane, Sampling};
use crate::behavior_tree::BehaviorTree;
use crate::error::Result;
use crate::model::Extent;
use crate::sample::Starts;

/// The run from each start. It serializes as its summary.
///
/// The arrays have one axis for each variable that is not pinned, or a single axis for samples.
/// With several [runs](Sampling::runs) from each start, those are a further axis, the last.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Map {
    /// The figures of all runs together.
    #[serde(flatten)]
    pub summary: Summary,
    /// How each run ended. A point outside a check's `from` has no run.
    #[serde(skip)]
    pub outcome: ArrayD<Option<Outcome>>,
    /// The tick at which each run ended.
    #[serde(skip)]
    pub ticks: ArrayD<u32>,
    /// Under a check, whether each run violates it.
    #[serde(skip)]
    pub violated: Option<ArrayD<bool>>,
    /// Under a check with an obstacle, each run's least margin. It is NaN where there is no run.
    #[serde(skip)]
    pub margin: Option<ArrayD<f64>>,
    #[serde(skip)]
    pub(crate) plane: Plane,
    #[serde(skip)]
    pub(crate) survey: Arc<Survey>,
    /// Under a check with several runs from each start, whether each is known to keep the claim.
    #[serde(skip)]
    held: Option<Vec<bool>>,
    #[serde(skip)]
    notable: NotableRuns,
}

/// A variable that varies over the starts of a [`Map`].
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct MapAxis {
    /// The variable's name.
    pub name: String,
    /// Its unit, if the model gives one.
    pub unit: Option<String>,
    /// Its values along its axis of a grid, or in each sample. A boolean is 0 or 1.
    pub values: Vec<f64>,
}

impl Map {
    /// The variables that are not pinned, in the order of the arrays' axes.
    pub fn axes(&self) -> Vec<MapAxis> {
        let axis = |index: usize| {
            let variable = &self.plane.variables[index];
            MapAxis { name: variable.name.clone(), unit: variable.unit.clone(), values: self.values(index).collect() }
        };
        free_variables(&self.survey.starts).map(axis).collect()
    }

    /// The [`MapAxis::values`] of a state variable, one at a time.
    pub(crate) fn values(&self, variable: usize) -> Box<dyn ExactSizeIterator<Item = f64> + '_> {
        let starts = &self.survey.starts;
        match starts.grid().map(|grid| grid[variable]) {
            Some(cells) => {
                Box::new((0..cells).map(move |at| Starts::cell_centre(&starts.extents[variable], at, cells)))
            }
            None => Box::new(self.values_by_start(variable)),
        }
    }

    /// The value of a state variable in each start.
    pub(crate) fn values_by_start(&self, variable: usize) -> impl ExactSizeIterator<Item = f64> {
        let mut state = self.survey.starts.state(0);
        let starts = &self.survey.starts;
        (0..starts.points() as usize).map(move |index| {
            starts.write_state(index as u64 * starts.runs_each(), &mut state);
            state[variable]
        })
    }
}

impl BehaviorTree {
    /// The figures of the runs from many starts. Memory does not grow with their number.
    pub fn summary(&self, sampling: &Sampling) -> Result<Summary> {
        let plan = self.map_plan(sampling)?;
        plan.assemble_summary(vec![plan.summary_shard(0..plan.chunk_count())?])
    }

    /// The outcome and duration of the run from each of many starts.
    pub fn map(&self, sampling: &Sampling) -> Result<Map> {
        let plan = self.map_plan(sampling)?;
        plan.assemble(vec![plan.shard(0..plan.chunk_count())?])
    }
}

/// The state variables that are not pinned.
pub(crate) fn free_variables(starts: &Starts) -> impl Iterator<Item = usize> {
    (0..starts.extents.len()).filter(|variable| !matches!(starts.extents[*variable], Extent::Pinned(_)))
}

/// The length of each variable of a grid that is not pinned, or the number of samples.
pub(crate) fn shape_of(starts: &Starts) -> Vec<usize> {
    match starts.grid() {
        Some(cells) => free_variables(starts).map(|variable| cells[variable]).collect(),
        None => vec![starts.points() as usize],
    }
}

/// One value for each run, in the shape of a map's arrays.
pub(crate) fn shaped<T>(starts: &Starts, values: Vec<T>) -> ArrayD<T> {
    let mut shape = shape_of(starts);
    shape.extend(Some(starts.runs_each() as usize).filter(|runs| *runs > 1));
    ArrayD::from_shape_vec(shape, values).expect("there is one value for each run")
}
