//! Follows one run on the one-point evaluator, and says whether it breaks a claim. Every witness passes through here.

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

use super::cycle::{CycleSlice, CycleTools};
use crate::behavior_tree::BehaviorTree;
use crate::eval::{Draws, Passed};
use crate::expr::Slot;
use crate::limits;
use crate::model::{Model, ResolvedCheck};
use crate::progress::Progress;
use crate::tick::{ClaimMachine, Environment, Machine, Obligation, Stop, Watch};

/// How a run, or a state, breaks a claim.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Violation {
    /// The claim's machine stopped, other than in [`Stop::Met`].
    Stopped(Stop),
    /// `within` has passed.
    Late,
    /// The state and memory, as far as they matter, are those of this earlier tick, so the run can go round for ever.
    Repeats { from: u64 },
    /// The start is in a guard's success region, and this state, which is no start, lies within a step of it.
    Exposed { neighbour: Vec<f64>, distance: f64 },
}

impl Violation {
    /// Whether the two break the claim in the same way, if perhaps at other ticks.
    pub fn is_like(&self, other: &Self) -> bool {
        self == other || matches!((self, other), (Self::Repeats { .. }, Self::Repeats { .. }))
    }
}

/// A run that is known to break a claim.
#[derive(Clone, Debug)]
pub(crate) struct Counterexample {
    pub start: Vec<f64>,
    /// The disturbances of each tick from 0 to `ticks`.
    pub disturbances: Vec<Vec<f64>>,
    /// The draws of those ticks, as lists.
    pub draws: Vec<Draws>,
    /// The tick at which the claim is broken.
    pub ticks: u64,
    pub violation: Violation,
    /// Where a cycle does not repeat all of the state and memory, what it does repeat.
    pub cycle_slice: Option<Arc<CycleSlice>>,
}

/// A run to follow, and what can stop that.
pub struct GivenRun<'r> {
    pub start: &'r [f64],
    pub environment: &'r dyn Fn(u64) -> Environment,
    pub progress: &'r Progress,
}

impl GivenRun<'_> {
    pub fn may_take(&self, tick: u64) -> bool {
        const BETWEEN_LOOKS: u64 = 32;
        !tick.is_multiple_of(BETWEEN_LOOKS) || !self.progress.is_cancelled()
    }
}

/// What has become of a run by some tick.
enum RunEnding {
    Breaks(u64, Violation),
    GoesOn,
    /// It has met the claim, or was not followed that far.
    Harmless,
}

/// A check with the machines that give its claim meaning.
pub(crate) struct Judge<'a> {
    pub model: &'a Model,
    pub check: &'a ResolvedCheck,
    pub obligation: Obligation,
    pub tree: BehaviorTree,
    /// Stops at a violation.
    pub verdict: Machine,
    /// Its [`ClaimMachine::straying`].
    pub(super) straying: Option<Slot>,
    /// Goes on, and tallies.
    pub figures: ClaimMachine,
    /// The last tick of a sampled run.
    pub length: u64,
    pub(super) tick_operations: u64,
    pub(super) acting: OnceLock<(Machine, Vec<Slot>)>,
    pub(super) cycles: OnceLock<CycleTools>,
}

impl<'a> Judge<'a> {
    pub fn new(model: &'a Model, check: &'a ResolvedCheck, horizon: u64) -> Self {
        let obligation = Obligation::of(model, check);
        let length = obligation.watched_until.unwrap_or(horizon.max(obligation.deadline.unwrap_or(0)));
        let length = length.max(obligation.patience.or(obligation.stays_from).map_or(0, |ticks| 2 * ticks));
        let verdict = obligation.watching(Watch::Verdict);
        Self {
            model,
            check,
            tree: BehaviorTree::new(model, check.tree.clone()),
            tick_operations: verdict.machine.program.operations(),
            acting: OnceLock::new(),
            cycles: OnceLock::new(),
            verdict: verdict.machine,
            straying: verdict.straying,
            figures: obligation.watching(Watch::Figures),
            obligation,
            // A longer run could not be replayed.
            length: length.min(limits::TRACE_TICKS),
        }
    }

    /// The state and the memory of the machine that gives verdicts.
    pub fn carried(&self) -> Vec<Slot> {
        [self.model.state_slots(), self.verdict.memory.clone()].concat()
    }

    fn seeks_repeat(&self) -> bool {
        // A deadline that passes is the plainer witness.
        self.obligation.must_end && self.obligation.deadline.is_none_or(|within| within > limits::TRACE_TICKS)
            || self.obligation.is_open_ended()
    }

    /// Follows a run to tick `last` at most. It shows each tick's draws to `drew`.
    fn follow(&self, run: &GivenRun, mut last: u64, mut drew: impl FnMut(&[Passed])) -> RunEnding {
        last = last.min(self.obligation.watched_until.unwrap_or(last));
        let (carried, seeks_repeat) = (self.carried(), self.seeks_repeat());
        let mut seen: FxHashMap<Vec<u64>, u64> = FxHashMap::default();
        let mut point = self.verdict.start(run.start);
        for tick in 0..=last {
            if !run.may_take(tick) {
                return RunEnding::Harmless;
            }
            let bits = || carried.iter().map(|slot| point.get(*slot).to_bits()).collect();
            let is_waiting = self.verdict.awaiting.is_none_or(|slot| point.get(slot) != 0.0);
            if !is_waiting && !seen.is_empty() {
                seen = FxHashMap::default();
            }
            // A goal does not stay if it fails somewhere on a cycle.
            let counts = is_waiting && self.straying.is_none_or(|slot| point.get(slot) != 0.0);
            if let Some(from) = (seeks_repeat && counts).then(|| seen.insert(bits(), tick)).flatten() {
                return RunEnding::Breaks(tick, Violation::Repeats { from });
            }
            let stop = self.verdict.tick_in(&mut point, &(run.environment)(tick));
            drew(&point.passed);
            match stop {
                Some(Stop::Met) => return RunEnding::Harmless,
                Some(stop) if stop.tick(tick) <= last => {
                    return RunEnding::Breaks(stop.tick(tick), Violation::Stopped(stop.clone()));
                }
                _ if self.obligation.deadline == Some(tick) => return RunEnding::Breaks(tick, Violation::Late),
                _ => {}
            }
        }
        RunEnding::GoesOn
    }

    /// The run as a counterexample, if it breaks the claim by tick `last`.
    pub fn counterexample<E: Into<Environment>>(
        &self,
        start: &[f64],
        environment: impl Fn(u64) -> E,
        last: u64,
    ) -> Option<Counterexample> {
        self.counterexample_until(start, environment, last, &Progress::default())
    }

    /// The same, unless it is stopped first.
    pub(super) fn counterexample_until<E: Into<Environment>>(
        &self,
        start: &[f64],
        environment: impl Fn(u64) -> E,
        last: u64,
        progress: &Progress,
    ) -> Option<Counterexample> {
        let environment = &|tick| environment(tick).into();
        let run = GivenRun { start, environment, progress };
        let (ticks, violation, cycle_slice) = match self.follow(&run, last, |_| {}) {
            RunEnding::Breaks(tick, violation) => (tick, violation, None),
            RunEnding::GoesOn if self.seeks_repeat() => {
                let (from, end, slice) = self.partial_cycle(&run, last)?;
                (end, Violation::Repeats { from }, Some(slice))
            }
            RunEnding::GoesOn | RunEnding::Harmless => return None,
        };
        let mut draws: Vec<Draws> = Vec::new();
        if !self.verdict.sites.is_empty() {
            self.follow(&GivenRun { progress: &Progress::default(), ..run }, ticks, |passed| {
                draws.push(self.verdict.list_draws(draws.last().unwrap_or(&Draws::default()), passed))
            });
        }
        draws.resize(ticks as usize + 1, draws.last().cloned().unwrap_or_default());
        let mut disturbances: Vec<Vec<f64>> = (0..=ticks).map(|tick| environment(tick).disturbances).collect();
        if let Violation::Repeats { from } = violation {
            disturbances[ticks as usize] = disturbances[from as usize].clone();
            draws[ticks as usize] = draws[from as usize].clone();
        }
        Some(Counterexample { start: start.to_vec(), disturbances, draws, ticks, violation, cycle_slice })
    }

    /// The state and memory at each tick of a run, until it stops or comes to tick `last`.
    pub fn path<E: Into<Environment>>(
        &self,
        start: &[f64],
        environment: impl Fn(u64) -> E,
        last: u64,
    ) -> Vec<Vec<f64>> {
        let (carried, mut point, mut path) = (self.carried(), self.verdict.start(start), Vec::new());
        for tick in 0..=last {
            path.push(point.get_all(&carried));
            if self.verdict.tick_in(&mut point, &environment(tick).into()).is_some() {
                break;
            }
        }
        path
    }
}

impl Counterexample {
    /// The disturbances in a tick. Those of the last tick go on.
    pub fn disturbances_at(&self, tick: u64) -> Vec<f64> {
        self.disturbances[tick.min(self.ticks) as usize].clone()
    }

    /// The same, with the draws.
    pub fn environment_at(&self, tick: u64) -> Environment {
        Environment {
            disturbances: self.disturbances_at(tick),
            draws: self.draws[tick.min(self.ticks) as usize].clone(),
        }
    }
}
