//! Makes a counterexample easy to read: plain disturbances and round numbers, wherever those still break the claim.

use fastrand::Rng;

use super::effort::TickAllowance;
use super::judge::{Counterexample, Judge};
use super::space::{StartSpace, nominal_disturbances, plain_disturbances};
use crate::limits;
use crate::progress::Progress;
use crate::tick::Environment;

/// About how many ordinary ticks all attempts together may take.
const MOST_TICKS: u64 = 1_000_000;
/// A tick in exact arithmetic counts as this many.
const EXACT_TICK: u64 = 20;

struct Simplifier<'a> {
    judge: &'a Judge<'a>,
    best: Counterexample,
    /// Whether a run must break the claim in exact arithmetic too.
    keeps_confirmed: bool,
    allowance: TickAllowance<'a>,
}

impl Judge<'_> {
    /// If it is stopped, it gives the simplest so far.
    pub fn simplified(&self, found: Counterexample, progress: &Progress) -> Counterexample {
        let found = if self.verdict.sites.is_empty() { found } else { self.pruned(found, progress) };
        let simplifier = |best, keeps_confirmed| Simplifier {
            judge: self,
            best,
            keeps_confirmed,
            allowance: TickAllowance { left: self.as_dear_as(MOST_TICKS), progress },
        };
        let plainest = simplifier(found.clone(), false).run();
        // Round numbers often lead to a tie, which would make a clear violation look like one of rounding.
        let mut strict = simplifier(found, true);
        if !self.confirms(&plainest, progress) && strict.nudge_start() { strict.run() } else { plainest }
    }
}

impl Simplifier<'_> {
    fn run(mut self) -> Counterexample {
        self.steady_disturbances();
        self.round_start();
        if !self.steady_disturbances() {
            self.flatten_stretches();
        }
        self.best
    }

    /// Takes this run if it breaks the claim too, and not much later.
    fn attempt(&mut self, start: &[f64], disturbances: impl Fn(&Counterexample, u64) -> Vec<f64>) -> bool {
        let longest = self.judge.length.max(self.best.ticks).min(limits::TRACE_TICKS);
        let last = (2 * self.best.ticks + 50).min(longest);
        let cost = if self.keeps_confirmed { EXACT_TICK } else { 1 };
        if !self.allowance.spend(cost * (last + 1)) {
            return false;
        }
        let progress = self.allowance.progress;
        let environment =
            |tick| Environment { disturbances: disturbances(&self.best, tick), ..self.best.environment_at(tick) };
        let found = self.judge.counterexample_until(start, environment, last, progress);
        let found = found.filter(|found| !self.keeps_confirmed || self.judge.confirms(found, progress));
        found.map(|found| self.best = found).is_some()
    }

    /// Tries the start, then some ever further from it. Returns whether one will do.
    fn nudge_start(&mut self) -> bool {
        let mut space = StartSpace::new(self.judge.model, self.judge.check.region.clone());
        let (start, mut rng) = (self.best.start.clone(), Rng::with_seed(0));
        [0.0, 1e-6, 1e-6, 1e-4, 1e-4, 1e-2, 1e-2].into_iter().any(|radius| {
            let nudged = space.near(&start, radius, &mut rng);
            space.contains(&nudged) && self.attempt(&nudged, Counterexample::disturbances_at)
        })
    }

    /// Tries disturbances that never change. Returns whether one will do.
    fn steady_disturbances(&mut self) -> bool {
        let (start, nominal) = (self.best.start.clone(), nominal_disturbances(self.judge.model));
        if !plain_disturbances(self.judge.model, 16)
            .into_iter()
            .any(|disturbances| self.attempt(&start, |_, _| disturbances.clone()))
        {
            return false;
        }
        for (index, value) in nominal.into_iter().enumerate() {
            let mut plainer = self.best.disturbances_at(0);
            if std::mem::replace(&mut plainer[index], value) != value {
                self.attempt(&start, |_, _| plainer.clone());
            }
        }
        true
    }

    fn round_start(&mut self) {
        let mut space = StartSpace::new(self.judge.model, self.judge.check.region.clone());
        // A coordinate on the edge of `from` may be free to move only once another has.
        for index in (0..2).flat_map(|_| 0..self.judge.model.state().len()) {
            let mut start = self.best.start.clone();
            for rounded in space.roundings(index, start[index]) {
                start[index] = rounded;
                if space.contains(&start) && self.attempt(&start, Counterexample::disturbances_at) {
                    break;
                }
            }
        }
    }

    /// Makes ever shorter stretches nominal, or else steady.
    fn flatten_stretches(&mut self) {
        let (start, nominal) = (self.best.start.clone(), nominal_disturbances(self.judge.model));
        let mut length = (self.best.ticks + 1).next_power_of_two();
        while length > 0 && !self.allowance.is_spent() {
            for first in (0..=self.best.ticks).step_by(length as usize) {
                let stretch = first..first + length;
                for disturbances in [nominal.clone(), self.best.disturbances_at(first)] {
                    let inside = |best: &Counterexample, tick| {
                        if stretch.contains(&tick) { disturbances.clone() } else { best.disturbances_at(tick) }
                    };
                    if stretch.clone().all(|tick| self.best.disturbances_at(tick) == disturbances)
                        || self.attempt(&start, inside)
                    {
                        break;
                    }
                }
            }
            length /= 2;
        }
    }
}
