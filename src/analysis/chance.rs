//! What chance comes to: the probability of a claim, and the outcomes and times of a finite model.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::behavior_tree::BehaviorTree;
use crate::error::Result;
use crate::expr::{ExprId, Graph};
use crate::kernel::chain::{Chain, Mass, Masses, OPEN, Spend, Unsolved};
use crate::model::{Clock, Region};
use crate::progress::Progress;
use crate::tick::{Machine, Stop};

/// How often a claim holds, from a start that is drawn uniformly.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Probability {
    /// The solved value, or the share of the runs in which the claim held.
    pub estimate: f64,
    /// A lower bound: certain if `exact`, and else with `confidence`.
    pub lo: f64,
    /// An upper bound, likewise.
    pub hi: f64,
    /// Whether the model was solved. If not, it was sampled.
    pub exact: bool,
    /// The probability that the check asks for.
    pub asked: f64,
    /// If it was sampled, the chance that `lo` and `hi` hold the truth, wherever the sampling stopped.
    pub confidence: Option<f64>,
    /// The number of runs, `lo`, `estimate` and `hi` after each batch.
    #[serde(skip)]
    pub(crate) history: Vec<[f64; 4]>,
}

/// The runs of a finite model, solved as a Markov chain. The figures are rounded to 13 digits, and times are seconds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Solution {
    /// The probability that a run ends in Success, however late.
    pub success: f64,
    /// That it ends in Failure.
    pub failure: f64,
    /// That it never ends.
    pub running: f64,
    /// That it diverges.
    pub diverged: f64,
    /// The mean time to Success, over the runs that succeed.
    pub mean_time: Option<f64>,
    /// Each time within the horizon at which a run can succeed, with the probability of Success by then.
    pub success_by: Vec<[f64; 2]>,
}

/// A probability, and its product with the mean number of ticks begun. They combine as a value and its derivative do.
#[derive(Clone, Copy)]
struct TimedMass {
    chance: f64,
    ticks: f64,
}

impl Mass for TimedMass {
    fn zero() -> Self {
        Self { chance: 0.0, ticks: 0.0 }
    }

    fn of(graph: &Graph, constant: ExprId) -> Option<Self> {
        Some(Self { chance: graph.tightest(constant)?.0, ticks: 0.0 })
    }

    fn plus(&self, other: &Self) -> Self {
        Self { chance: self.chance + other.chance, ticks: self.ticks + other.ticks }
    }

    fn times(&self, other: &Self) -> Self {
        Self { chance: self.chance * other.chance, ticks: self.ticks * other.chance + self.chance * other.ticks }
    }

    fn share(&self, others: &Self) -> Self {
        self.leaving(others, &Self::zero())
    }

    fn leaving(&self, others: &Self, stay: &Self) -> Self {
        let leaves = self.chance + others.chance;
        let chance = self.chance / leaves;
        Self { chance, ticks: (self.ticks + chance * stay.ticks) / leaves }
    }

    fn ticked(self) -> Self {
        Self { ticks: self.ticks + self.chance, ..self }
    }
}

impl Solution {
    /// There is none if the model is not finite, or would take more than about a second.
    pub(crate) fn of(tree: &BehaviorTree, starts: &Region, horizon: u64, progress: &Progress) -> Result<Option<Self>> {
        const OPERATIONS: u64 = 1 << 24;
        if !tree.model.state().iter().all(|variable| variable.is_discrete()) {
            return Ok(None);
        }
        let mut left = OPERATIONS;
        let spend: Spend = &mut |work, _| {
            left = left.checked_sub(work).filter(|_| !progress.is_cancelled()).ok_or(Unsolved::TooLarge)?;
            Ok(())
        };
        let chain = Chain::new(Arc::new(Machine::of_runs(&tree.model, &tree.tree)), starts, None, spend);
        let solution = chain.ok().and_then(|chain| Self::of_chain(&chain, tree.model.clock(), horizon, spend));
        progress.fail_if_cancelled().map(|()| solution)
    }

    fn of_chain(chain: &Chain, clock: Clock, horizon: u64, spend: Spend) -> Option<Self> {
        let class = |stop: &Stop| match stop {
            Stop::Success => 0,
            Stop::Failure(_) => 1,
            _ => 2,
        };
        let ends: Masses<TimedMass> = chain.ends(class, spend).ok()?;
        // Chances that are too small for a float can leave a NaN.
        let total = Some(ends.iter().map(|mass| mass.chance).sum::<f64>()).filter(|total| *total > 0.0)?;
        let tidy = |value: f64| format!("{value:.12e}").parse().unwrap_or(value);
        let [success, failure, diverged, running] = ends.map(|mass| tidy(mass.chance / total));
        let mut success_by: Vec<[f64; 2]> = Vec::new();
        let watch = |tick, ended: &Masses<TimedMass>| {
            let so_far = tidy(ended[0].chance / total);
            if so_far > success_by.last().map_or(0.0, |last| last[1]) {
                success_by.push([clock.seconds(tick), so_far]);
            }
            so_far < success && ended[OPEN].chance > 0.0
        };
        // Where the work runs out, the curve is true as far as it goes.
        chain.ends_by(horizon, |stop, _| class(stop), watch, spend).ok();
        // A run that succeeds in tick n has begun n + 1.
        let mean_time = tidy((ends[0].ticks / ends[0].chance - 1.0).max(0.0) * clock.dt);
        let mean_time = (success > 0.0 && mean_time.is_finite()).then_some(mean_time);
        Some(Self { success, failure, running, diverged, mean_time, success_by })
    }
}
