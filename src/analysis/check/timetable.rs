//! When each part of a check must stop, so that the whole ends within twice its budget plus two seconds.
//!
//! The search for a proof has the budget itself. Everything else fits round it, by these times on the check's own clock.

use std::time::{Duration, Instant};

use crate::error::Result;
use crate::progress::Progress;
use crate::prove::{Budget, Meter};

/// A time, as so many budgets and so many seconds more. The seconds let even a tiny budget give figures.
#[derive(Clone, Copy)]
struct BudgetTime(f64, f64);

/// All hunting before and during the proof, together.
const HUNTING: BudgetTime = BudgetTime(0.5, 0.5);
/// The same, where no proof is tried.
const HUNTING_ALONE: BudgetTime = BudgetTime(1.0, 0.5);
/// After a proof has failed, the hunt has the time that the kernel does not need.
const HUNT_ENDS: BudgetTime = BudgetTime(1.8, 0.6);
const SIMPLIFYING_ENDS: BudgetTime = BudgetTime(1.9, 0.8);
const VERIFYING_ENDS: BudgetTime = BudgetTime(2.0, 0.9);
/// What is left is for loading the model, for the steps that cannot stop at once, and for a busy machine.
const RECORDING_ENDS: BudgetTime = BudgetTime(2.0, 1.2);

/// The clock of one check. It stands still while other checks are worked on.
pub(super) struct Timetable<'a> {
    budget: &'a Budget,
    progress: &'a Progress,
    began: Instant,
    paused: Instant,
    hunting_left: Duration,
}

impl<'a> Timetable<'a> {
    pub fn begin(budget: &'a Budget, progress: &'a Progress, only_hunts: bool) -> Self {
        let now = Instant::now();
        let mut timetable = Self { budget, progress, began: now, paused: now, hunting_left: Duration::ZERO };
        timetable.hunting_left = timetable.length(if only_hunts { HUNTING_ALONE } else { HUNTING });
        timetable
    }

    fn length(&self, BudgetTime(budgets, seconds): BudgetTime) -> Duration {
        self.budget.time().mul_f64(budgets) + Duration::from_secs_f64(seconds)
    }

    pub fn pause(&mut self) {
        self.paused = Instant::now();
    }

    pub fn resume(&mut self) {
        self.began += self.paused.elapsed();
    }

    /// Does some hunting, with what is left of the time for that.
    pub fn hunting<T>(&mut self, hunt: impl FnOnce(&Progress) -> T) -> T {
        let now = Instant::now();
        let result = hunt(&self.progress.until(now + self.hunting_left));
        self.hunting_left = self.hunting_left.saturating_sub(now.elapsed());
        result
    }

    pub fn last_hunt(&self) -> Progress {
        self.progress.until(self.began + self.length(HUNT_ENDS))
    }

    pub fn simplifying(&self) -> Progress {
        self.progress.until(self.began + self.length(SIMPLIFYING_ENDS))
    }

    pub fn start_proof(&self) -> Result<Meter> {
        Ok(self.budget.start(self.progress)?.verifying_by(self.began + self.length(VERIFYING_ENDS)))
    }

    /// It takes no notice of a cancellation, after which a check still says what it has.
    pub fn recording(&self) -> Progress {
        Progress::default().until(self.began + self.length(RECORDING_ENDS))
    }
}
