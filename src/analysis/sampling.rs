//! Where and how densely an analysis samples.

use std::sync::Arc;

use ndarray::{Array2, Array3};

use crate::caller::Caller;
use crate::error::{Error, Result};
use crate::expr::Formula;
use crate::model::{At, Extent, Model, Region};
use crate::progress::Progress;
use crate::sample::{Density, Disturbances, Starts, refuse_unfit_disturbances};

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
    pub(crate) runs: Option<u64>,
    pub(crate) draws_by_index: bool,
    pub(crate) given_disturbances: Option<Arc<Array3<f64>>>,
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

    /// Starts at these states, one in each row, in place of a grid. They may lie outside the ranges.
    ///
    /// Like [`given_disturbances`](Self::given_disturbances), it is for simulations, maps and comparisons.
    pub fn given_starts(self, states: Array2<f64>) -> Self {
        Self { density: Density::Given(Arc::new(states)), ..self }
    }

    /// Gives the disturbances their values by run, tick and disturbance, also outside their ranges. The last
    /// tick's go on for ever. With a first axis of length 1, every run gets the same.
    pub fn given_disturbances(self, values: Array3<f64>) -> Self {
        Self { given_disturbances: Some(Arc::new(values)), ..self }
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

    /// Makes so many runs from each start, each with draws of its own. The seed is 0 unless one is given.
    pub fn runs(self, count: u64) -> Self {
        Self { runs: Some(count), ..self }
    }

    /// Uses the starts of one of the model's checks, and counts the runs that violate it.
    pub fn check(self, name: &str) -> Self {
        Self { check: Some(name.to_owned()), ..self }
    }

    /// Chooses the one or two variables that plots are drawn over. The default is the first two that vary.
    ///
    /// A vector stands for its parts. The picture of a simulation or a check takes further pairs too, and draws a
    /// path for each in one plane: `["x1", "y1", "x2", "y2"]`.
    pub fn axes(self, variables: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { axes: variables.into_iter().map(Into::into).collect(), ..self }
    }

    /// Reports to `progress`, which can also cancel the work.
    pub fn progress(self, progress: &Progress) -> Self {
        Self { progress: progress.clone(), ..self }
    }

    /// Has the advice in results name options as this caller writes them. The default is [`Caller::Rust`].
    #[doc(hidden)]
    pub fn caller(self, caller: Caller) -> Self {
        Self { caller, ..self }
    }

    /// Whether the caller has listed the starts or the disturbances.
    pub(crate) fn has_given_runs(&self) -> bool {
        matches!(self.density, Density::Given(_)) || self.given_disturbances.is_some()
    }

    pub(crate) fn refuse_given_runs(&self, analysis: &str) -> Result<()> {
        let message =
            || format!("{analysis} is about all of a region's runs, so it takes no given starts or disturbances");
        if self.has_given_runs() { Err(Error::new(message())) } else { Ok(()) }
    }

    pub(crate) fn region(&self, model: &Model) -> Result<Region> {
        if let (Density::Given(_), Some(at)) = (&self.density, self.at.first()) {
            return Err(Error::new(format!("the starts are given, so `{}` cannot be moved too", at.variable)));
        }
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
        let region = self.region(model)?;
        let runs = self.runs_each(model, &region).unwrap_or(1).max(1);
        let most = if runs > 1 { Self::AUTOMATIC_RUNS } else { 4 * Starts::DEFAULT_POINTS };
        let in_all = (TICKS_IN_ALL / model.horizon(self.horizon)?.max(1)).min(most);
        let points = (in_all / runs / jobs as u64).clamp(FEWEST, Starts::DEFAULT_POINTS);
        Ok(Self { density: Starts::automatic(&region, points), ..self.clone() })
    }

    /// About the runs in all, where several are made from each start and the number of starts is left open.
    const AUTOMATIC_RUNS: u64 = 1 << 21;

    /// The runs from each start, if they were asked for or the check is about chance.
    pub(crate) fn runs_each(&self, model: &Model, region: &Region) -> Option<u64> {
        let has_one_start = region.extents.iter().all(|extent| matches!(extent, Extent::Pinned(_)));
        self.runs.or(self.is_about_chance(model).then_some(if has_one_start { 1 << 16 } else { 1 << 8 }))
    }

    pub(crate) fn is_about_chance(&self, model: &Model) -> bool {
        let check = self.check.as_ref().and_then(|name| model.resolved_check(name).ok());
        self.runs.is_some() || check.is_some_and(|check| check.level.is_some())
    }

    pub(crate) fn starts(&self, model: &Model) -> Result<Starts> {
        let region = self.region(model)?;
        let runs = self.runs_each(model, &region).unwrap_or(1);
        let density = match self.density {
            Density::Automatic if runs > 1 => {
                &Starts::automatic(&region, (Self::AUTOMATIC_RUNS / runs).clamp(256, Starts::DEFAULT_POINTS))
            }
            _ => &self.density,
        };
        let starts = Starts::new(model, &region, density)?.seeded(self.seed.unwrap_or(0)).with_runs(runs)?;
        self.given_disturbances
            .iter()
            .try_for_each(|values| refuse_unfit_disturbances(model, values, starts.count()))?;
        Ok(if self.draws_by_index || self.given_disturbances.is_some() { starts.drawing_by_index() } else { starts })
    }

    /// The seed of the draws, if there are to be any.
    pub(crate) fn drawn_seed(&self, model: &Model) -> Option<u64> {
        self.seed.or(self.is_about_chance(model).then_some(0))
    }

    pub(crate) fn disturbances(&self, model: &Model) -> Disturbances {
        match &self.given_disturbances {
            Some(values) => Disturbances::Given(values.clone()),
            None => Disturbances::seeded(model, self.drawn_seed(model)),
        }
    }
}
