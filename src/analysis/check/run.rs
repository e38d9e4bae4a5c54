//! Runs checks: a first look at each, and then for each in turn the proof and the rest of the hunt.
//!
//! The first looks come first so that the checks can share what they find, and so that an interrupted proof loses no
//! other result.

use rayon::prelude::*;

use super::timetable::Timetable;
use super::{CheckOptions, CheckReport, CheckResult, chance, proof};
use crate::error::{Error, Result};
use crate::falsify::{Effort, Hunt, Judge};
use crate::model::{Model, ResolvedCheck};
use crate::prove::finite::is_finite;
use crate::sample::Starts;

/// A check that has starts.
pub(super) struct OpenCheck<'a> {
    pub judge: &'a Judge<'a>,
    pub hunt: Hunt<'a>,
    pub timetable: Timetable<'a>,
    pub options: &'a CheckOptions,
}

impl Model {
    /// Shows each result to `announce` as soon as it is known.
    pub(super) fn run_checks(
        &self,
        checks: &[ResolvedCheck],
        options: &CheckOptions,
        announce: &mut dyn FnMut(&CheckResult),
    ) -> Result<CheckReport> {
        options.budget.validate()?;
        let horizon = self.horizon(options.sampling.horizon)?;
        let judges: Vec<Judge> = checks.par_iter().map(|check| Judge::new(self, check, horizon)).collect();
        let mut open: Vec<Option<OpenCheck>> =
            judges.iter().map(|judge| OpenCheck::new(judge, options)).collect::<Result<_>>()?;
        let empty = checks.iter().zip(&open).filter(|(_, open)| open.is_none());
        let mut errors: Vec<Error> = empty.map(|(check, _)| no_start(check)).collect();
        if errors.len() == checks.len() {
            return Err(errors.remove(0));
        }
        let mut results = Vec::new();
        for (judge, check) in judges.iter().zip(&mut open) {
            let result = match check {
                Some(check) => check.first_look()?,
                None => Some(CheckResult::without_starts(judge, &options.sampling.progress)?),
            };
            results.push(result.inspect(&mut *announce));
        }
        for (index, result) in results.iter_mut().enumerate().filter(|(_, result)| result.is_none()) {
            let mut check = open[index].take().expect("a check with no start has its result");
            check.hunt.adopt(open.iter().flatten().map(|other| &other.hunt.findings));
            announce(result.insert(check.settle()?));
            open[index] = Some(check);
        }
        Ok(CheckReport { checks: results.into_iter().flatten().collect(), errors })
    }
}

impl<'a> OpenCheck<'a> {
    fn new(judge: &'a Judge<'a>, options: &'a CheckOptions) -> Result<Option<Self>> {
        let sampling = &options.sampling;
        let mut timetable = Timetable::begin(&options.budget, &sampling.progress, options.sample_only);
        if !only_glances(judge, options) {
            // A bad grid is refused before any work.
            Starts::new(judge.model, &judge.check.region, &sampling.density)?;
        }
        let hunt = Hunt::new(judge, &sampling.density, sampling.seed.unwrap_or(0));
        timetable.pause();
        Ok(hunt.map(|hunt| Self { judge, hunt, timetable, options }))
    }

    /// The result, if this is enough to refute the claim.
    fn first_look(&mut self) -> Result<Option<CheckResult>> {
        self.timetable.resume();
        if only_glances(self.judge, self.options) {
            self.timetable.hunting(|progress| self.hunt.glance(progress));
        } else {
            self.hunt_on(Effort::FirstLook);
        }
        self.options.sampling.progress.fail_if_cancelled()?;
        let result = (self.is_refuted() && !self.is_enumerated()).then(|| self.sampled()).transpose();
        self.timetable.pause();
        result
    }

    fn settle(&mut self) -> Result<CheckResult> {
        self.timetable.resume();
        if let Some(level) = self.judge.check.level {
            return chance::decide(self.judge, level.value, self.sampled()?, &self.timetable, self.options);
        }
        if self.options.sample_only {
            self.hunt_on(Effort::Thorough);
            self.options.sampling.progress.fail_if_cancelled()?;
            return self.sampled();
        }
        if !self.is_enumerated() {
            self.hunt_on(Effort::FirstLook);
            if self.is_refuted() {
                return self.sampled();
            }
        }
        proof::settle(self)
    }

    /// Whether the finite method has the next word. It may find a shorter witness than the hunt's.
    fn is_enumerated(&self) -> bool {
        !self.options.sample_only && is_finite(&self.judge.obligation)
    }

    pub fn is_refuted(&self) -> bool {
        self.hunt.findings.counterexample.is_some()
    }

    pub fn hunt_on(&mut self, most: Effort) {
        self.timetable.hunting(|progress| self.hunt.go_on(most, progress));
    }

    /// What the hunt alone says. It ends the hunt.
    pub fn sampled(&mut self) -> Result<CheckResult> {
        self.hunt.simplify(&self.timetable.simplifying());
        CheckResult::of(self.judge, &self.hunt.findings, &self.options.sampling, &self.timetable.recording())
    }
}

/// Whether the hunt can wait. No single run refutes a probability, and random draws seldom find what the finite
/// method does.
fn only_glances(judge: &Judge, options: &CheckOptions) -> bool {
    judge.check.level.is_some()
        || (!options.sample_only && is_finite(&judge.obligation) && !judge.verdict.sites.is_empty())
}

fn no_start(check: &ResolvedCheck) -> Error {
    let error = check.place.error(format!("no start was found for the check `{}`", check.name));
    error.hint("`from` must hold somewhere in the ranges; `at` can move them, or pin a variable")
}
