//! Switches and rests of runs at the real Δt. They are measured on any tree, with memory or without.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::search::Segment;
use crate::analysis::memoryless::{Actors, Runner};
use crate::error::Result;
use crate::expr::Slot;
use crate::model::{Claim, NodeId, Tree};
use crate::sample::Starts;
use crate::tick::{Breach, ClaimMachine, Detail, Machine, Stop, Tick, Watch};

#[derive(Clone, Debug)]
pub struct Measured {
    pub max_switches: u64,
    pub mean_switches: f64,
    pub rest: Option<Rest>,
    /// Among the runs with the shortest rest, the first with the most switches, alone.
    pub worst: Starts,
}

#[derive(Clone, Copy, Debug)]
pub struct Rest {
    pub action: NodeId,
    pub ticks: u64,
    /// The tick at which the action acts again.
    pub ends_at: u64,
}

/// Measures the runs from `starts`, of which there is at least one.
pub fn runs(runner: &Runner, tree: &Tree, starts: &Starts, horizon: u64) -> Result<Measured> {
    let mut tick = Tick::decide(runner.model, tree, Detail::Plain);
    tick.stop_if_finished();
    let (switches, rest) = (tick.count_switches(), tick.least_rest());
    tick.set_inputs();
    // The casts turn "no rest" into the greatest number, and "no tick" into 0 switches.
    let runs =
        runner.each_of(&tick.advance(), starts, horizon, |run| (run.get(rest) as u64, run.get(switches) as u64))?;
    let worst = (0..runs.len()).min_by_key(|at| (runs[*at].0, std::cmp::Reverse(runs[*at].1))).unwrap_or(0);

    let (ticks, mut rest, worst) = (runs[worst].0, None, starts.subset(&[worst as u64]));
    if ticks != u64::MAX {
        let watch = ClaimMachine::new(runner.model, tree, Claim::Dwells { ticks: ticks + 1 }, Watch::Verdict);
        let found = runner.each_of(&watch.machine, &worst, horizon, |run| match run.stop {
            Some(Stop::Broken(Breach::ShortRest(action))) => Some(Rest { action: *action, ticks, ends_at: run.ticks }),
            _ => None,
        })?;
        rest = found[0];
    }
    Ok(Measured {
        max_switches: runs.iter().map(|run| run.1).max().unwrap_or(0),
        mean_switches: runs.iter().map(|run| run.1).sum::<u64>() as f64 / runs.len() as f64,
        rest,
        worst,
    })
}

/// Follows single runs tick by tick.
pub struct RunFollower<'a> {
    runner: &'a Runner<'a>,
    machine: Machine,
    seats: Vec<Slot>,
    horizon: u64,
}

impl<'a> RunFollower<'a> {
    /// Runs are followed no further than this tick.
    const LONGEST: u64 = 100_000;

    pub fn new(runner: &'a Runner<'a>, tree: &Tree, horizon: u64) -> Self {
        let mut tick = Tick::decide(runner.model, tree, Detail::Plain);
        tick.stop_if_finished();
        let seats = tick.record_acting();
        tick.set_inputs();
        Self { runner, machine: tick.advance(), seats, horizon: horizon.min(Self::LONGEST) }
    }

    /// The state and the acting leaves in each tick before the run ends.
    pub fn follow(&self, starts: &Starts, index: u64) -> impl Iterator<Item = (Vec<f64>, Actors)> {
        let Runner { model, disturbances, .. } = self.runner;
        let (mut point, key) = (self.machine.start(&starts.state(index)), starts.key(disturbances, index));
        let (slots, disturbance_slots) = (model.state_slots(), model.disturbance_slots());
        (0..=self.horizon).map_while(move |tick| {
            let state = point.get_all(&slots);
            point.set_all(&disturbance_slots, &disturbances.values(model, key, tick));
            let goes_on = self.machine.tick(&mut point).is_none();
            goes_on.then(|| (state, Tick::recorded_leaves(point.get_all(&self.seats)).into()))
        })
    }

    /// Steps in which the acting leaves change: the first few of each kind, in a few of the runs from `starts`.
    pub fn switches(&self, starts: &Starts, tree: &Tree) -> Vec<Segment> {
        const STEPS_OF_A_KIND: usize = 4;
        // A run may cross every boundary, so a large tree gets fewer.
        let runs = ((1 << 13) / tree.nodes.len()).clamp(4, 61);
        let switches = |index: usize| {
            let (mut steps, mut seen) = (Vec::new(), FxHashMap::<_, usize>::default());
            self.follow(starts, index as u64).reduce(|last, now| {
                if last.1 != now.1 {
                    let count = seen.entry((last.1, now.1.clone())).or_default();
                    *count += 1;
                    if *count <= STEPS_OF_A_KIND {
                        steps.push([last.0, now.0.clone()]);
                    }
                }
                now
            });
            steps
        };
        // An odd stride seldom keeps to one column of a grid.
        let count = starts.count() as usize;
        (0..count).into_par_iter().step_by((count / runs) | 1).flat_map_iter(switches).collect()
    }
}
