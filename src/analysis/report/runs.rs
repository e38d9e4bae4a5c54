//! Runs that are recorded beforehand, spread over a map.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use rayon::prelude::*;

use super::signals::{Signal, SignalKind, Signals};
use super::thinning::{Frames, kept_ticks};
use crate::analysis::Outcome;
use crate::analysis::check::CheckResult;
use crate::analysis::map::Map;
use crate::analysis::simulate::{Length, Recorder, Trace};
use crate::error::Result;
use crate::falsify::{Judge, Violation};

/// The numbers in all of a page's runs. Each takes at most about four bytes there.
const NUMBERS: f64 = 700_000.0;
/// Ticks times nodes in all of a page's runs, which bounds the time to record them.
const NODE_TICKS: f64 = 2e8;
/// So many runs of a map are recorded even if there is no time.
const FEWEST_RUNS: usize = 2;
/// A longer run is cut short.
const MOST_TICKS: u64 = 200_000;
/// The ticks that are kept of a check's own run.
const FRAMES_OF_A_CHECK: usize = 640;

/// Some ticks of a run, each exactly as the engine made it.
#[derive(Clone, Debug)]
pub(crate) struct ShownRun {
    /// Why this run is of note, if it is.
    pub role: Option<&'static str>,
    pub is_witness: bool,
    pub start: Vec<f64>,
    /// Whether `simulate` makes this very run from its start, under the map's seed.
    pub is_repeatable: bool,
    /// How it ends, which is after the last frame if it `is_cut_short`.
    pub outcome: Outcome,
    pub reason: Option<String>,
    /// The tick at which the root first finishes.
    pub finished: Option<u64>,
    pub switches: u64,
    pub is_cut_short: bool,
    /// Under a check, whether the run violates it.
    pub violated: Option<bool>,
    /// The tick at which it does.
    pub broken: Option<u64>,
    /// The earlier tick whose state comes back then.
    pub repeats_from: Option<u64>,
    pub frames: Frames,
}

impl ShownRun {
    fn of(trace: &Trace, signals: &Signals, most: usize, broken: Option<u64>, repeats_from: Option<u64>) -> Self {
        let marked: Vec<u64> = [trace.recording.finished, repeats_from].into_iter().flatten().collect();
        let ticks = kept_ticks(trace, most, broken, &marked);
        Self {
            role: None,
            is_witness: false,
            start: trace.start.to_vec(),
            is_repeatable: false,
            outcome: trace.outcome,
            reason: trace.reason.clone(),
            finished: trace.recording.finished,
            switches: trace.switches,
            is_cut_short: false,
            violated: None,
            broken,
            repeats_from,
            frames: Frames::new(trace, ticks, &signals.all, &signals.along(trace)),
        }
    }

    /// The run that a verdict rests on, in more detail than the others.
    pub(super) fn of_check(check: &CheckResult, signals: &Signals) -> Self {
        let witness = check.witness.as_ref();
        let (broken, repeats_from) = (witness.map(|each| each.ticks), witness.and_then(|each| each.repeats_from));
        Self {
            role: Some(if witness.is_some() { "The witness" } else { "The worst run that the check found" }),
            is_witness: witness.is_some(),
            violated: witness.map(|_| true),
            ..Self::of(&check.trace, signals, FRAMES_OF_A_CHECK, broken, repeats_from)
        }
    }

    /// The slowest success, then runs from starts all over the map, in this `share` of the page's room for runs.
    /// It begins no more of them after that share of the `time` for all.
    pub(super) fn across(
        map: &Map,
        signals: &Signals,
        judge: Option<&Judge>,
        share: f64,
        time: Duration,
    ) -> Result<Vec<Self>> {
        let ends_at = Instant::now() + time.mul_f64(share);
        let (survey, (runs, frames)) = (&*map.survey, allowance(map, signals, share));
        let outcomes: Vec<Option<Outcome>> = map.outcome.iter().copied().collect();
        let ends: Vec<u64> = map.ticks.iter().map(|ticks| u64::from(*ticks)).collect();
        let violated: Option<Vec<bool>> = map.violated.as_ref().map(|violated| violated.iter().copied().collect());
        let successes = (0..ends.len()).filter(|index| outcomes[*index] == Some(Outcome::Success));
        let slowest = successes.min_by_key(|index| std::cmp::Reverse(ends[*index]));
        let mut picked: Vec<usize> = slowest.into_iter().collect();
        picked.extend(spread(map, violated.as_deref(), runs).into_iter().filter(|index| Some(*index) != slowest));

        let recorder = Recorder::new(&survey.tree.model, &survey.tree.tree);
        let record = |&index: &usize| {
            let (start, key) =
                (survey.starts.state(index as u64), survey.starts.key(&survey.disturbances, index as u64));
            let environment = |tick| survey.disturbances.environment(&survey.tree.model, key, tick);
            let outcome = outcomes[index].expect("only starts with a run are picked");
            let last = last_tick(map, (outcome != Outcome::Running).then_some(ends[index]));
            let length = Length::Exactly(last.min(MOST_TICKS));
            let length =
                if watched_ticks(map).is_some() { length } else { Length::UntilFinished(last.min(MOST_TICKS)) };
            let trace = survey.tree.record_with(&recorder, &start, environment, length, &survey.sampling.progress)?;
            let violated = violated.as_ref().map(|violated| violated[index]);
            let judge = judge.filter(|_| violated == Some(true));
            let found = judge.and_then(|judge| judge.counterexample(&start, environment, trace.ticks));
            let repeats_from = found.as_ref().and_then(|found| match found.violation {
                Violation::Repeats { from } => Some(from),
                _ => None,
            });
            Ok(Self {
                role: (Some(index) == slowest).then_some("The slowest success"),
                is_repeatable: key == survey.disturbances.key(&start, 0),
                outcome,
                finished: matches!(outcome, Outcome::Success | Outcome::Failure).then_some(ends[index]),
                is_cut_short: trace.ticks == MOST_TICKS && last > MOST_TICKS,
                violated,
                ..Self::of(&trace, signals, frames, found.map(|found| found.ticks), repeats_from)
            })
        };
        // In this order, those that there is time for are still spread over the map.
        let mut ranks: Vec<usize> = (0..picked.len()).collect();
        ranks.sort_by_key(|rank| rank.reverse_bits());
        let in_time =
            ranks.into_iter().enumerate().take_while(|(turn, _)| *turn < FEWEST_RUNS || Instant::now() < ends_at);
        let recorded = in_time.par_bridge().map(|(_, rank)| record(&picked[rank]).map(|run| (rank, run)));
        Ok(recorded.collect::<Result<BTreeMap<usize, Self>>>()?.into_values().collect())
    }
}

/// Under a claim that is still open when the root has finished, the last tick that matters to it.
fn watched_ticks(map: &Map) -> Option<u64> {
    map.survey.judge.as_ref().filter(|judge| judge.outlasts_tree).map(|judge| judge.horizon)
}

/// How far a run is shown whose tree has this `end`.
fn last_tick(map: &Map, end: Option<u64>) -> u64 {
    end.unwrap_or(map.survey.horizon).max(watched_ticks(map).unwrap_or(0))
}

/// How many runs a view may have, and how many ticks of each.
fn allowance(map: &Map, signals: &Signals, share: f64) -> (usize, usize) {
    const WANTED_RUNS: f64 = 48.0;
    let (survey, nodes) = (&map.survey, map.survey.tree.tree.nodes.len() as f64);
    // A signal with a band has three numbers, and one that is constant or boolean compresses to next to nothing.
    let numbers = |signal: &Signal| match signal.kind {
        SignalKind::Disturbance(_) if !survey.is_drawn() => 0.0,
        _ if signal.boolean => 0.2,
        _ if survey.is_drawn() => 2.5,
        _ => 1.2,
    };
    // The statuses of a frame differ little from those of the one before, so they compress well too.
    let in_a_frame = signals.all.iter().map(numbers).sum::<f64>() + 2.0 + nodes / 32.0;
    let frames = (share * NUMBERS / in_a_frame / WANTED_RUNS).clamp(24.0, 160.0);
    let end = map.ticks.iter().max().filter(|_| map.summary.outcomes.running == 0).map(|ticks| u64::from(*ticks));
    let ticks = last_tick(map, end).min(MOST_TICKS) as f64 + 1.0;
    let by_size = share * NUMBERS / in_a_frame / frames.min(ticks);
    let by_time = share * NODE_TICKS / (ticks * (nodes + in_a_frame + 16.0));
    (by_size.min(by_time).max(2.0) as usize, frames as usize)
}

/// At most `most` starts. The picture is cut into blocks, and each block gives its most central start
/// of each outcome and each side of the check, so that even a thin region has runs of its own.
fn spread(map: &Map, violated: Option<&[bool]>, most: usize) -> Vec<usize> {
    const MOST_BLOCKS: usize = 400;
    let (plane, blocks) = (&map.plane, (most * 2 / 3).clamp(1, MOST_BLOCKS));
    let up = blocks.isqrt().min(plane.shape[1]);
    let across = (blocks / up).min(plane.shape[0]);
    let sides = [across, (blocks / across).min(plane.shape[1])];
    let margins: Option<Vec<f64>> = map.margin.as_ref().map(|margin| margin.iter().copied().collect());

    let mut state = plane.middle();
    let mut best = BTreeMap::new();
    for (index, (outcome, ticks)) in map.outcome.iter().zip(&map.ticks).enumerate() {
        plane.starts.write_state(index as u64, &mut state);
        let Some((outcome, cell)) = outcome.zip(plane.cell(&state)) else { continue };
        let place = [0, 1].map(|side| (cell[side] as f64 + 0.5) * sides[side] as f64 / plane.shape[side] as f64);
        let off_centre = place.iter().map(|along| (along.fract() - 0.5).powi(2)).sum::<f64>();
        // A cell shows the worst of its starts, so that is the one to follow.
        let rank = (off_centre, margins.as_ref().map_or(-f64::from(*ticks), |margins| margins[index]), index);
        let kind = (outcome as u8, violated.is_some_and(|violated| violated[index]));
        let held = best.entry(kind).or_insert_with(BTreeMap::new).entry(place.map(|along| along as usize));
        held.and_modify(|held| *held = if rank < *held { rank } else { *held }).or_insert(rank);
    }
    let found: usize = best.values().map(BTreeMap::len).sum();
    let step = found.div_ceil(most).max(1);
    best.values().flat_map(|of_kind| of_kind.values().step_by(step)).map(|rank| rank.2).collect()
}
