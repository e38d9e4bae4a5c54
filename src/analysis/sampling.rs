//! Where and how densely an analysis samples.

use crate::caller::Caller;
use crate::error::Result;
use crate::expr::Formula;
use crate::model::{At, Model, Region};
use crate::progress::Progress;
use crate::sample::{Density, Disturbances, Starts};

/// The starts, horizon and disturbances of an analysis.
///
/// By default the starts are a grid of about 65,000 over the ranges, the horizon is the model's,
/// and the disturbances are nominal.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Sampling {
    pub(crate) at: Vec<At>,
    pub(crate) density: Density,
    pub(crate) horizon: Option<f64>,
    pub(crate) seed: Option<u64>,
    pub(crate) check: Option<String>,
    pub(crate) axes: Vec<String>,
    pub(crate) progress: Progress,
    pub(crate) caller: Caller,
}

impl Sampling {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Starts at the centres of a grid: one size for every continuous axis, or one for each.
    pub fn grid(self, cells: impl IntoIterator<Item = usize>) -> Self {
        Self { density: Density::Grid(cells.into_iter().collect()), ..self }
    }

    /// Starts at so many random points, in place of a grid: one in each of as many equal parts of the region.
    pub fn samples(self, count: u64) -> Self {
        Self { density: Density::Samples(count), ..self }
    }

    /// Starts a variable at one value.
    pub fn at(mut self, variable: &str, value: impl Into<Formula>) -> Self {
        self.at.push(At { variable: variable.into(), lo: value.into(), hi: None });
        self
    }

    /// Starts a variable in this range, in place of its own.
    pub fn between(mut self, variable: &str, lo: impl Into<Formula>, hi: impl Into<Formula>) -> Self {
        self.at.push(At { variable: variable.into(), lo: lo.into(), hi: Some(hi.into()) });
        self
    }

    /// Sets the seconds that a run may last.
    pub fn horizon(self, seconds: f64) -> Self {
        Self { horizon: Some(seconds), ..self }
    }

    /// Draws the disturbances at random. No two runs share their draws, even from equal starts.
    ///
    /// It also seeds the [`samples`](Self::samples), whose seed is otherwise 0.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed: Some(seed), ..self }
    }

    /// Uses the starts of one of the model's checks, and counts the runs that violate it.
    pub fn check(self, name: &str) -> Self {
        Self { check: Some(name.to_owned()), ..self }
    }

    /// Chooses the one or two variables that plots are drawn over. The default is the first two that vary.
    pub fn axes(self, variables: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { axes: variables.into_iter().map(Into::into).collect(), ..self }
    }

    /// Reports to `progress`, which can also cancel the work.
    pub fn progress(self, progress: &Progress) -> Self {
        Self { progress: progress.clone(), ..self }
    }

    /// Has the advice in results name options as this caller writes them. The default is [`Caller::Rust`].
    pub fn caller(self, caller: Caller) -> Self {
        Self { caller, ..self }
    }

    pub(crate) fn region(&self, model: &Model) -> Result<Region> {
        match &self.check {
            Some(name) => model.resolved_check(name)?.region.at(model, &self.at),
            None => Region::whole(model.state()).at(model, &self.at),
        }
    }

    /// This sampling for one of many `jobs`. If it leaves the number of starts open, that falls as the
    /// jobs grow in number or in length.
    pub(crate) fn shared_among(&self, model: &Model, jobs: usize) -> Result<Self> {
        const FEWEST: u64 = 256;
        const TICKS_IN_ALL: u64 = 1 << 28;
        if self.density != Density::Automatic {
            return Ok(self.clone());
        }
        let runs = (TICKS_IN_ALL / model.horizon(self.horizon)?.max(1)).min(4 * Starts::DEFAULT_POINTS);
        let points = (runs / jobs as u64).clamp(FEWEST, Starts::DEFAULT_POINTS);
        Ok(Self { density: Starts::automatic(&self.region(model)?, points), ..self.clone() })
    }

    pub(crate) fn starts(&self, model: &Model) -> Result<Starts> {
        Ok(Starts::new(model, &self.region(model)?, &self.density)?.seeded(self.seed.unwrap_or(0)))
    }

    pub(crate) fn disturbances(&self, model: &Model) -> Disturbances {
        Disturbances::seeded(model, self.seed)
    }
}
