//! Runs that are recorded beforehand, spread over a map and thinned to fit a page.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;

use crate::analysis::Outcome;
use crate::analysis::check::CheckResult;
use crate::analysis::map::Map;
use crate::analysis::simulate::{Length, Trace};
use crate::error::Result;
use crate::model::{State, Status};

/// The numbers in all of a page's runs. Each takes at most about four bytes there.
const NUMBERS: f64 = 600_000.0;
/// Ticks times nodes in all of a page's runs, which bounds the time to record them.
const NODE_TICKS: f64 = 2e8;
/// A longer run is cut short.
const MOST_TICKS: u64 = 200_000;

/// Some ticks of a run, each exactly as the engine made it.
#[derive(Clone, Debug)]
pub(crate) struct ShownRun {
    /// Why this run is of note, if it is.
    pub role: Option<&'static str>,
    pub start: State,
    /// How it ends, which is after the last frame if it `is_cut_short`.
    pub outcome: Outcome,
    pub reason: Option<String>,
    /// The tick at which the root first finishes.
    pub finished: Option<u64>,
    pub is_cut_short: bool,
    /// Under a check, whether the run violates it.
    pub violated: Option<bool>,
    pub frames: Vec<RunFrame>,
}

#[derive(Clone, Debug)]
pub(crate) struct RunFrame {
    pub tick: u64,
    pub state: Vec<f64>,
    /// What each node returned, parents first, and whether it acts.
    pub nodes: Vec<(Option<Status>, bool)>,
}

/// How many runs a view may have, and how many ticks of each.
#[derive(Clone, Copy, Debug)]
pub(super) struct Allowance {
    runs: usize,
    frames: usize,
}

impl Allowance {
    pub fn new(map: &Map, share: f64) -> Self {
        const WANTED_RUNS: f64 = 48.0;
        let nodes = map.survey.tree.tree.nodes.len() as f64;
        // The statuses of a frame differ little from those of the one before, so they compress well.
        let in_a_frame = map.plane.variables.len() as f64 + 2.0 + nodes / 32.0;
        let frames = (share * NUMBERS / in_a_frame / WANTED_RUNS).clamp(24.0, 160.0);
        let ticks = match (length(map), map.summary.outcomes.running) {
            (Length::UntilFinished(_), 0) => map.ticks.iter().max().map_or(0, |ticks| u64::from(*ticks)),
            (Length::UntilFinished(ticks) | Length::Exactly(ticks), _) => ticks,
        };
        let ticks = ticks.min(MOST_TICKS) as f64 + 1.0;
        let by_size = share * NUMBERS / in_a_frame / frames.min(ticks);
        let by_time = share * NODE_TICKS / (ticks * (nodes + in_a_frame + 16.0));
        Self { runs: by_size.min(by_time).max(2.0) as usize, frames: frames as usize }
    }

    /// The slowest success, then the runs from starts all over the map.
    pub fn record_across(self, map: &Map) -> Result<Vec<ShownRun>> {
        let outcomes: Vec<Option<Outcome>> = map.outcome.iter().copied().collect();
        let violated: Option<Vec<bool>> = map.violated.as_ref().map(|violated| violated.iter().copied().collect());
        let successes = map.ticks.iter().enumerate().filter(|(index, _)| outcomes[*index] == Some(Outcome::Success));
        let slowest = successes.min_by_key(|(_, ticks)| std::cmp::Reverse(**ticks)).map(|(index, _)| index);
        let mut picked: Vec<usize> = slowest.into_iter().collect();
        picked.extend(spread(map, violated.as_deref(), self.runs).into_iter().filter(|index| Some(*index) != slowest));

        let (survey, length) = (&*map.survey, length(map));
        let (Length::UntilFinished(last) | Length::Exactly(last)) = length;
        let kept = match length {
            Length::UntilFinished(_) => Length::UntilFinished(last.min(MOST_TICKS)),
            Length::Exactly(_) => Length::Exactly(last.min(MOST_TICKS)),
        };
        let record = |index: &usize| {
            let start = survey.starts.state(*index as u64);
            let key = survey.starts.key(&survey.disturbances, *index as u64);
            let disturbances = |tick| survey.disturbances.environment(&survey.tree.model, key, tick);
            let trace = survey.tree.record(&start, disturbances, kept, &survey.sampling.progress)?;
            Ok(ShownRun {
                role: (Some(*index) == slowest).then_some("The slowest success"),
                outcome: outcomes[*index].unwrap_or(trace.outcome),
                is_cut_short: trace.ticks == MOST_TICKS && last > MOST_TICKS,
                violated: violated.as_ref().map(|violated| violated[*index]),
                ..ShownRun::of(&trace, self.frames)
            })
        };
        picked.par_iter().map(record).collect()
    }

    /// The run that a verdict rests on, in more detail than the others.
    pub fn run_of_check(self, check: &CheckResult) -> ShownRun {
        ShownRun {
            role: Some(if check.witness.is_some() { "The witness" } else { "The worst run that the check found" }),
            ..ShownRun::of(&check.trace, 4 * self.frames)
        }
    }
}

/// How far a run goes. Some claims are still open when the root has finished.
fn length(map: &Map) -> Length {
    let survey = &map.survey;
    match &survey.judge {
        Some(judge) if judge.outlasts_tree => Length::Exactly(judge.horizon),
        _ => Length::UntilFinished(survey.horizon),
    }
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

impl ShownRun {
    /// Every tick if `most` allows it, and otherwise even steps with both sides of the first switches.
    fn of(trace: &Trace, most: usize) -> Self {
        let (recording, last) = (&trace.recording, trace.ticks);
        let mut ticks = BTreeSet::new();
        if last < most as u64 {
            ticks.extend(0..=last);
        } else {
            let switches = recording.acting.0.iter().skip(1).take(most / 6);
            ticks.extend(switches.flat_map(|(during, _)| [during.start - 1, during.start]));
            let steps = (most - ticks.len() - 1) as u64;
            ticks.extend((0..=steps).map(|step| step * last / steps));
        }
        let frame = |tick: u64| {
            let mut nodes: Vec<_> = recording.nodes.iter().map(|node| (*node.statuses.at(tick), false)).collect();
            recording.acting.at(tick).iter().for_each(|leaf| nodes[*leaf].1 = true);
            RunFrame { tick, state: recording.states.row(tick).to_vec(), nodes }
        };
        Self {
            role: None,
            start: trace.start.clone(),
            outcome: trace.outcome,
            reason: trace.reason.clone(),
            finished: recording.finished,
            is_cut_short: false,
            violated: None,
            frames: ticks.into_iter().map(frame).collect(),
        }
    }
}
