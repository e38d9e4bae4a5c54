//! A map, a shard at a time.

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Map, Summary, Survey, Totals, shaped};
use crate::analysis::{Outcome, Plane, Sampling};
use crate::behavior_tree::BehaviorTree;
use crate::error::{Error, Result};
use crate::limits;

/// A map whose chunks of starts can be run in any order or in different processes, with the same result.
///
/// ```
/// use btspace::{Model, Sampling};
///
/// let (tree, sampling) = (Model::load("examples/models/humanoid.toml")?.default_tree(), Sampling::new());
/// let plan = tree.map_plan(&sampling)?;
/// let shards = vec![plan.shard(0..5)?, plan.shard(5..plan.chunk_count())?];
/// assert_eq!(plan.assemble(shards)?.ticks, tree.map(&sampling)?.ticks);
/// # Ok::<(), btspace::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct MapPlan {
    survey: Arc<Survey>,
    plane: Plane,
}

/// The runs of some chunks of a [`MapPlan`]. Serialize it in a format that keeps NaN and infinity, unlike JSON.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MapShard {
    chunks: Range<usize>,
    totals: Totals,
    fates: Fates,
}

/// The arrays of a [`Map`], each empty if it is not kept.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Fates {
    outcome: Vec<Option<Outcome>>,
    ticks: Vec<u32>,
    /// `None` where the claim was still open at the horizon.
    violated: Vec<Option<bool>>,
    margin: Vec<f64>,
}

impl BehaviorTree {
    /// The same [`map`](Self::map) or [`summary`](Self::summary), to be computed a shard at a time.
    pub fn map_plan(&self, sampling: &Sampling) -> Result<MapPlan> {
        let survey = Survey::new(self, sampling)?;
        let plane = Plane::new(&self.model, &survey.starts, &sampling.axes)?;
        Ok(MapPlan { survey: Arc::new(survey), plane })
    }
}

impl MapPlan {
    /// The number of chunks.
    pub fn chunk_count(&self) -> usize {
        self.survey.rollouts().chunk_count()
    }

    /// Runs some chunks, and keeps what became of each start.
    pub fn shard(&self, chunks: Range<usize>) -> Result<MapShard> {
        let (most, asked) = (limits::KEPT_POINTS, self.survey.starts.count());
        if asked > most {
            let error = Error::new(format!("results are kept for at most {most} runs, not {asked}"));
            return Err(error.hint("take fewer starts, or ask only for the summary"));
        }
        let (count, length) = (self.announce(&chunks)? as usize, self.survey.rollouts().chunk_length() as usize);
        let judge = self.survey.judge.as_ref();
        let mut fates = Fates {
            outcome: vec![None; count],
            ticks: vec![0; count],
            violated: vec![None; judge.map_or(0, |_| count)],
            margin: vec![f64::NAN; judge.and_then(|judge| judge.watcher.margin).map_or(0, |_| count)],
        };
        let parts = (
            chunks.clone(),
            fates.outcome.par_chunks_mut(length),
            fates.ticks.par_chunks_mut(length),
            optional_chunks(&mut fates.violated, count, length),
            optional_chunks(&mut fates.margin, count, length),
        );
        let totals = parts.into_par_iter().with_max_len(1).map(|(chunk, outcome, ticks, violated, margin)| {
            self.survey.run_chunk(chunk, |at, fate| {
                (outcome[at], ticks[at]) = (Some(fate.outcome), fate.ticks);
                if let Some(judgement) = fate.judgement {
                    violated[at] = (!judgement.undecided).then_some(judgement.violated);
                    judgement.margin.into_iter().for_each(|least| margin[at] = least);
                }
            })
        });
        Ok(MapShard { chunks, totals: merged(totals)?, fates })
    }

    /// Runs some chunks, and keeps only what a summary needs.
    pub fn summary_shard(&self, chunks: Range<usize>) -> Result<MapShard> {
        self.announce(&chunks)?;
        let each = chunks.clone().into_par_iter().with_max_len(1);
        let totals = merged(each.map(|chunk| self.survey.run_chunk(chunk, |_, _| {})))?;
        Ok(MapShard { chunks, totals, fates: Fates::default() })
    }

    /// Makes the map from the [shards](Self::shard) of all chunks, in order.
    pub fn assemble(&self, shards: Vec<MapShard>) -> Result<Map> {
        let (MapShard { totals, fates, .. }, starts) = (self.joined(shards)?, &self.survey.starts);
        let optional = [fates.violated.len(), fates.margin.len()].into_iter().filter(|length| *length > 0);
        if optional.chain([fates.ticks.len()]).any(|length| length as u64 != starts.count()) {
            return Err(Error::new("these shards do not hold a run for each start of this map"));
        }
        let judged = |wanted| fates.violated.iter().map(|violated| *violated == Some(wanted)).collect();
        Ok(Map {
            summary: self.survey.summary(&totals)?,
            outcome: shaped(starts, fates.outcome),
            ticks: shaped(starts, fates.ticks),
            violated: (!fates.violated.is_empty()).then(|| shaped(starts, judged(true))),
            held: (!fates.violated.is_empty() && starts.runs_each() > 1).then(|| judged(false)),
            margin: (!fates.margin.is_empty()).then(|| shaped(starts, fates.margin)),
            plane: self.plane.clone(),
            survey: Arc::clone(&self.survey),
            notable: totals.notable(),
        })
    }

    /// Makes the summary from shards of either kind: those of all chunks, in order.
    pub fn assemble_summary(&self, shards: Vec<MapShard>) -> Result<Summary> {
        self.survey.summary(&self.joined(shards)?.totals)
    }

    /// Announces the work of some chunks, and counts their starts.
    fn announce(&self, chunks: &Range<usize>) -> Result<u64> {
        if chunks.start > chunks.end || chunks.end > self.chunk_count() {
            return Err(Error::new(format!("the map has {} chunks, so not {chunks:?}", self.chunk_count())));
        }
        let first_start = |chunk| self.survey.rollouts().chunk(chunk).start.min(self.survey.starts.count());
        let count = first_start(chunks.end) - first_start(chunks.start);
        self.survey.sampling.progress.plan(count * (1 + u64::from(self.survey.judge.is_some())));
        Ok(count)
    }

    fn joined(&self, shards: Vec<MapShard>) -> Result<MapShard> {
        let end = shards.iter().try_fold(0, |next, shard| (shard.chunks.start == next).then_some(shard.chunks.end));
        let whole = shards.into_iter().reduce(MapShard::followed_by).filter(|_| end == Some(self.chunk_count()));
        whole
            .ok_or_else(|| Error::new(format!("these are not the {} chunks of this map, in order", self.chunk_count())))
    }
}

impl MapShard {
    fn followed_by(mut self, next: Self) -> Self {
        self.fates.outcome.extend(next.fates.outcome);
        self.fates.ticks.extend(next.fates.ticks);
        self.fates.violated.extend(next.fates.violated);
        self.fates.margin.extend(next.fates.margin);
        Self { chunks: self.chunks.start..next.chunks.end, totals: self.totals.merge(next.totals), fates: self.fates }
    }
}

fn merged(chunks: impl ParallelIterator<Item = Result<Totals>>) -> Result<Totals> {
    chunks.try_reduce(Totals::default, |left, right| Ok(left.merge(right)))
}

/// The chunks of `count` values, which are empty if the values are not kept.
fn optional_chunks<T>(values: &mut [T], count: usize, length: usize) -> Vec<&mut [T]> {
    let mut chunks = values.chunks_mut(length);
    (0..count.div_ceil(length)).map(|_| chunks.next().unwrap_or_default()).collect()
}
