//! Whether a run violates a check.

use crate::expr::Graph;
use crate::sample::Run;
use crate::tick::{ClaimMachine, Obligation, Stop, Watch};

/// Runs of a claim's machine, and how to read them.
#[derive(Debug)]
pub(crate) struct MapJudge {
    pub watcher: ClaimMachine,
    /// The last tick that matters.
    pub horizon: u64,
    pub outlasts_tree: bool,
    /// Whether the claim asks for something to happen, so that a run which never ends breaks it.
    must_end: bool,
    /// Whether a run that is still going at `horizon` is late.
    has_deadline: bool,
}

/// What one run says of a claim.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Judgement {
    pub violated: bool,
    /// The horizon came before what the claim waits for, and before any deadline.
    pub undecided: bool,
    /// The run's least margin, if the claim has an obstacle.
    pub margin: Option<f64>,
}

impl MapJudge {
    pub fn new(obligation: &Obligation, horizon: u64) -> Self {
        // Only a margin needs the rest of a run that has broken its claim.
        let watch = if obligation.obstacle.is_some() { Watch::Figures } else { Watch::Verdict };
        let last_tick = obligation.last_tick().filter(|tick| *tick <= horizon);
        Self {
            watcher: obligation.watching(watch),
            horizon: last_tick.unwrap_or(horizon),
            outlasts_tree: obligation.outlasts_tree,
            must_end: obligation.must_end,
            has_deadline: last_tick.is_some(),
        }
    }

    pub fn judge(&self, run: &Run) -> Judgement {
        let is_waiting = self.must_end && run.stop.is_none();
        let violated = run.stop.is_some_and(|stop| *stop != Stop::Met)
            || self.watcher.hit.is_some_and(|hit| run.get(hit) != 0.0)
            || is_waiting && (self.has_deadline || run.cycles);
        let margin = self.watcher.least_margin.map(|least| match run.get(least) {
            discrete if discrete.abs() == Graph::FAR => f64::INFINITY.copysign(discrete),
            margin => margin,
        });
        Judgement { violated, undecided: is_waiting && !violated, margin }
    }
}
