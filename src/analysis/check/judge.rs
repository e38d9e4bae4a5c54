//! Follows one run on the one-point evaluator, and says whether it breaks a claim. Every witness passes through here.

use rustc_hash::FxHashMap;

use crate::behavior_tree::BehaviorTree;
use crate::expr::{ExprId, Slot};
use crate::limits;
use crate::model::{Claim, During, Model, ResolvedCheck};
use crate::tick::{ClaimMachine, Machine, Stop, Watch};

/// How a run, or a state, breaks a claim.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Violation {
    /// The claim's machine stopped, other than in [`Stop::Met`].
    Stopped(Stop),
    /// `within` has passed.
    Late,
    /// The state and memory are those of this earlier tick, so the run can go round for ever.
    Repeats { from: u64 },
    /// The start is in a guard's success region, and this state, which is no start, lies within a step of it.
    Exposed { neighbour: Vec<f64>, distance: f64 },
}

/// A run that is known to break a claim.
#[derive(Clone, Debug)]
pub(crate) struct Counterexample {
    pub start: Vec<f64>,
    /// The disturbances of each tick from 0 to `ticks`.
    pub wind: Vec<Vec<f64>>,
    /// The tick at which the claim is broken.
    pub ticks: u64,
    pub violation: Violation,
}

/// A check with the machines that give its claim meaning.
pub(crate) struct Judge<'a> {
    pub model: &'a Model,
    pub check: &'a ResolvedCheck,
    pub tree: BehaviorTree,
    /// Stops at a violation.
    pub verdict: Machine,
    /// Goes on, and tallies.
    pub figures: ClaimMachine,
    /// The last tick of a sampled run.
    pub length: u64,
}

impl<'a> Judge<'a> {
    pub fn new(model: &'a Model, check: &'a ResolvedCheck, horizon: u64) -> Self {
        let length = match check.claim {
            Claim::Succeeds { within: Some(within), .. } | Claim::Reaches { within: Some(within), .. } => {
                within.max(horizon)
            }
            Claim::Avoids { during: During::Ticks(during), .. } => during,
            _ => horizon,
        };
        let [verdict, figures] =
            [Watch::Verdict, Watch::Figures].map(|watch| ClaimMachine::new(model, &check.tree, check.claim, watch));
        Self {
            model,
            check,
            tree: BehaviorTree::new(model, check.tree.clone()),
            verdict: verdict.machine,
            figures,
            // A longer run could not be replayed.
            length: length.min(limits::TRACE_TICKS),
        }
    }

    /// Whether a run that goes on for ever breaks the claim.
    pub fn must_end(&self) -> bool {
        matches!(self.check.claim, Claim::Succeeds { .. } | Claim::Reaches { .. } | Claim::Safeguards { .. })
    }

    pub fn within(&self) -> Option<u64> {
        match self.check.claim {
            Claim::Succeeds { within, .. } | Claim::Reaches { within, .. } => within,
            _ => None,
        }
    }

    pub fn obstacle(&self) -> Option<ExprId> {
        match self.check.claim {
            Claim::Avoids { obstacle, .. } | Claim::Safeguards { obstacle, .. } => Some(obstacle),
            _ => None,
        }
    }

    /// The state and the memory of the machine that gives verdicts.
    pub(super) fn carried(&self) -> Vec<Slot> {
        [self.model.state_slots(), self.verdict.memory.clone()].concat()
    }

    /// When and how a run breaks the claim, if it does by tick `last`.
    fn follow(&self, start: &[f64], wind: &impl Fn(u64) -> Vec<f64>, mut last: u64) -> Option<(u64, Violation)> {
        if let Claim::Avoids { during: During::Ticks(during), .. } = self.check.claim {
            last = last.min(during);
        }
        let (carried, disturbances) = (self.carried(), self.model.disturbance_slots());
        // A deadline that passes is the plainer witness.
        let seeks_repeat = self.must_end() && self.within().is_none_or(|within| within > limits::TRACE_TICKS);
        let mut seen: FxHashMap<Vec<u64>, u64> = FxHashMap::default();
        let mut point = self.verdict.start(start);
        for tick in 0..=last {
            let bits = || carried.iter().map(|slot| point.get(*slot).to_bits()).collect();
            if let Some(from) = seeks_repeat.then(|| seen.insert(bits(), tick)).flatten() {
                return Some((tick, Violation::Repeats { from }));
            }
            point.set_all(&disturbances, &wind(tick));
            match self.verdict.tick(&mut point) {
                Some(Stop::Met) => return None,
                Some(stop) if stop.tick(tick) <= last => {
                    return Some((stop.tick(tick), Violation::Stopped(stop.clone())));
                }
                _ if self.within() == Some(tick) => return Some((tick, Violation::Late)),
                _ => {}
            }
        }
        None
    }

    /// The run as a counterexample, if it breaks the claim by tick `last`.
    pub fn convict(&self, start: &[f64], wind: impl Fn(u64) -> Vec<f64>, last: u64) -> Option<Counterexample> {
        let (ticks, violation) = self.follow(start, &wind, last)?;
        let mut winds: Vec<Vec<f64>> = (0..=ticks).map(wind).collect();
        if let Violation::Repeats { from } = violation {
            winds[ticks as usize] = winds[from as usize].clone();
        }
        Some(Counterexample { start: start.to_vec(), wind: winds, ticks, violation })
    }

    /// The state and memory at each tick of a run, until it stops or comes to tick `last`.
    pub(super) fn path(&self, start: &[f64], wind: impl Fn(u64) -> Vec<f64>, last: u64) -> Vec<Vec<f64>> {
        let (carried, disturbances) = (self.carried(), self.model.disturbance_slots());
        let (mut point, mut path) = (self.verdict.start(start), Vec::new());
        for tick in 0..=last {
            path.push(point.get_all(&carried));
            point.set_all(&disturbances, &wind(tick));
            if self.verdict.tick(&mut point).is_some() {
                break;
            }
        }
        path
    }
}

impl Counterexample {
    /// The disturbances in a tick. Those of the last tick go on.
    pub fn wind_at(&self, tick: u64) -> Vec<f64> {
        self.wind[tick.min(self.ticks) as usize].clone()
    }
}
