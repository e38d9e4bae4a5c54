//! Keeps the sampled parts of a report to the time of one more check, by giving them fewer starts if need be.

use std::time::{Duration, Instant};

use crate::analysis::Sampling;
use crate::error::Result;
use crate::model::Model;
use crate::prove::Budget;
use crate::sample::Starts;

/// Each further try has so many times fewer starts.
const THINNING: u64 = 16;
/// A part with so few starts is left to finish.
const FEWEST_STARTS: u64 = 256;

pub(super) struct ReportPace<'a> {
    model: &'a Model,
    /// What the next part begins with.
    sampling: Sampling,
    starts: u64,
    ends: Instant,
    /// A sentence for each part from which on there are fewer starts.
    pub notes: Vec<String>,
}

impl<'a> ReportPace<'a> {
    pub fn begin(model: &'a Model, sampling: &Sampling, budget: &Budget) -> Result<Self> {
        let starts = Starts::new(model, &sampling.region(model)?, &sampling.density)?.count();
        let ends = Instant::now() + 2 * budget.time() + Duration::from_secs(1);
        Ok(Self { model, sampling: sampling.clone(), starts, ends, notes: Vec::new() })
    }

    /// The time to record the runs of all maps. It is less than a try has, so that the maps keep their starts.
    pub fn recording_time(budget: &Budget) -> Duration {
        budget.time() / 3 + Duration::from_millis(200)
    }

    pub fn lint_deadline(budget: &Budget) -> Instant {
        Instant::now() + budget.time() / 2 + Duration::from_secs(1)
    }

    /// Makes a part. Each try may take a third of the time that is left.
    pub fn make<T>(&mut self, part: &str, mut make: impl FnMut(&Sampling) -> Result<T>) -> Result<T> {
        let (progress, asked) = (self.sampling.progress.clone(), self.starts);
        let made = loop {
            if self.starts <= FEWEST_STARTS || self.sampling.has_given_runs() {
                break make(&self.sampling);
            }
            let now = Instant::now();
            let limited = progress.until(now + self.ends.saturating_duration_since(now) / 3);
            let made = make(&self.sampling.clone().progress(&limited));
            limited.lift_deadline();
            match made {
                Err(error) if error.is_cancelled() && !progress.is_cancelled() => self.thin()?,
                made => break made,
            }
        };
        if self.starts < asked {
            let starts = self.starts;
            self.notes.push(format!("To keep to the budget, {part} and what follows have at most {starts} starts."));
        }
        made
    }

    fn thin(&mut self) -> Result<()> {
        self.starts = (self.starts / THINNING).next_power_of_two().max(FEWEST_STARTS);
        self.sampling.density = Starts::automatic(&self.sampling.region(self.model)?, self.starts);
        Ok(())
    }
}
