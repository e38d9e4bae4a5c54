//! The region of attraction: the outcome of a run from each start.

mod summary;

use ndarray::ArrayD;
use rayon::prelude::*;

pub use summary::Summary;
pub(crate) use summary::Totals;

use super::{Outcome, Sampling};
use crate::behavior_tree::BehaviorTree;
use crate::error::{Error, Result};
use crate::limits;
use crate::model::Extent;
use crate::sample::{Rollouts, Run, Starts};

/// The run from each start.
///
/// The arrays have one axis for each variable that is not pinned, or a single axis for samples.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Map {
    /// The figures of all runs together.
    pub summary: Summary,
    /// How each run ended. A point outside a check's `from` has no run.
    pub outcome: ArrayD<Option<Outcome>>,
    /// The tick at which each run ended.
    pub ticks: ArrayD<u32>,
}

impl BehaviorTree {
    /// The figures of the runs from many starts. Memory does not grow with their number.
    pub fn summary(&self, sampling: &Sampling) -> Result<Summary> {
        let (starts, wind) = (sampling.starts(&self.model)?, sampling.wind(&self.model));
        let horizon = self.model.horizon(sampling.horizon)?;
        let rollouts =
            Rollouts { machine: self.runs(), starts: &starts, horizon, wind: &wind, progress: &sampling.progress };
        sampling.progress.plan(starts.count());
        let chunks = (0..rollouts.chunk_count())
            .into_par_iter()
            .with_max_len(1)
            .map(|chunk| self.totals(&rollouts, chunk, |_| {}));
        Ok(chunks.try_reduce(Totals::default, |left, right| Ok(left.merge(right)))?.summary(self, &starts))
    }

    /// The outcome and duration of the run from each of many starts.
    pub fn map(&self, sampling: &Sampling) -> Result<Map> {
        let (starts, wind) = (sampling.starts(&self.model)?, sampling.wind(&self.model));
        if starts.count() > limits::KEPT_POINTS {
            return Err(Error::new(format!(
                "results are kept for at most {} starts, not {}",
                limits::KEPT_POINTS,
                starts.count()
            )));
        }
        let horizon = self.model.horizon(sampling.horizon)?;
        let rollouts =
            Rollouts { machine: self.runs(), starts: &starts, horizon, wind: &wind, progress: &sampling.progress };
        sampling.progress.plan(starts.count());
        let (mut outcome, mut ticks) = (vec![None; starts.count() as usize], vec![0; starts.count() as usize]);
        let length = rollouts.chunk_length() as usize;
        let chunks = outcome.par_chunks_mut(length).zip(ticks.par_chunks_mut(length)).with_max_len(1).enumerate().map(
            |(chunk, (outcome, ticks))| {
                self.totals(&rollouts, chunk, |run| {
                    let at = run.index as usize % length;
                    (outcome[at], ticks[at]) = (Some(Outcome::of(run.stop)), run.ticks as u32);
                })
            },
        );
        let summary = chunks.try_reduce(Totals::default, |left, right| Ok(left.merge(right)))?.summary(self, &starts);
        Ok(Map { summary, outcome: shaped(&starts, outcome), ticks: shaped(&starts, ticks) })
    }

    fn totals(&self, rollouts: &Rollouts, chunk: usize, mut keep: impl FnMut(&Run)) -> Result<Totals> {
        let mut totals = Totals::default();
        let marked = rollouts.run_chunk(chunk, &mut |run| {
            totals.add(self, run);
            keep(run);
        })?;
        totals.note_acted(&marked);
        Ok(totals)
    }
}

/// One value for each start, with an axis for each variable of a grid that is not pinned.
pub(crate) fn shaped<T>(starts: &Starts, values: Vec<T>) -> ArrayD<T> {
    let shape = match starts.grid() {
        Some(cells) => cells
            .iter()
            .zip(&starts.extents)
            .filter(|(_, extent)| !matches!(extent, Extent::Pinned(_)))
            .map(|(cells, _)| *cells)
            .collect(),
        None => vec![values.len()],
    };
    ArrayD::from_shape_vec(shape, values).expect("there is one value for each start")
}
