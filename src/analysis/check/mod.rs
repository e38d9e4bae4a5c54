//! Checks: hunting for a run that breaks a claim, and saying what came of it.

mod account;
mod acting;
mod certified;
mod chance;
mod choices;
mod doubt;
mod events;
mod invariant;
mod notes;
mod overlay;
mod parts;
mod proof;
mod result;
mod sets;
mod witness;

use std::sync::Arc;

use rayon::prelude::*;

pub use certified::CertificateReport;
pub use choices::WitnessChoice;
pub use doubt::{Doubt, DoubtCause};
pub use events::WitnessEvent;
pub use invariant::HintReport;
pub(crate) use invariant::{InvariantPlane, InvariantView};
pub use parts::ProofPart;
pub use result::{CheckReport, CheckResult, Verdict};
pub use witness::{Witness, WitnessDisturbances};

use super::Sampling;
use crate::error::{Error, Result};
use crate::falsify::{Hunt, Judge};
use crate::model::{Model, ResolvedCheck, Tree, refuse_unfit_guard};
use crate::prove::Budget;
use crate::prove::finite::is_finite;
use crate::tick::Obligation;

/// How to run checks.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct CheckOptions {
    pub(crate) sample_only: bool,
    pub(crate) sampling: Sampling,
    budget: Budget,
    ignores_hash: bool,
    tree: Option<String>,
    only: Vec<String>,
    parts: Vec<ProofPart>,
}

impl CheckOptions {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Attempts no proof. A claim that holds in every sample is then [`Verdict::Unrefuted`].
    pub fn sample_only(self) -> Self {
        Self { sample_only: true, ..self }
    }

    /// Limits each proof.
    pub fn budget(self, budget: Budget) -> Self {
        Self { budget, ..self }
    }

    /// Has [`Model::replay`] try a certificate although the model has been edited. The proof is verified all the same.
    pub fn ignore_hash(self) -> Self {
        Self { ignores_hash: true, ..self }
    }

    /// Moves the starts, and sets the density of their interior, the horizon, the hunt's seed and the progress.
    pub fn sampling(self, sampling: Sampling) -> Self {
        Self { sampling, ..self }
    }

    /// Makes each claim about this tree in place of the check's own.
    pub fn tree(self, name: &str) -> Self {
        Self { tree: Some(name.to_owned()), ..self }
    }

    /// Has [`Model::check_all`] run only this check, and any others named in the same way.
    pub fn only(mut self, check: &str) -> Self {
        self.only.push(check.to_owned());
        self
    }
}

impl Model {
    /// Runs the check of this name. It is an error if the check has no start.
    pub fn check(&self, name: &str, options: &CheckOptions) -> Result<CheckResult> {
        Ok(self.run_checks(&[self.check_under(name, options)?], options)?.checks.remove(0))
    }

    /// Hunts for every check before it tries any proof, so that an interrupted proof loses no other result.
    fn run_checks(&self, checks: &[ResolvedCheck], options: &CheckOptions) -> Result<CheckReport> {
        options.budget.validate()?;
        let horizon = self.horizon(options.sampling.horizon)?;
        let judges: Vec<Judge> = checks.iter().map(|check| Judge::new(self, check, horizon)).collect();
        let hunt = |judge| {
            let Sampling { density, seed, progress, .. } = &options.sampling;
            let mut hunt = Hunt::new(judge, density, seed.unwrap_or(0), progress);
            let has_starts = if judge.check.level.is_some() || proof::skips_hunt(judge, options) {
                hunt.briefly()
            } else {
                hunt.everywhere()
            }?;
            Ok(match has_starts {
                true => (CheckResult::of(judge, &hunt.findings, &options.sampling)?, Some(hunt)),
                false => (CheckResult::without_starts(judge, &options.sampling.progress)?, None),
            })
        };
        // Gathered first, so that the error reported does not depend on the threads.
        let hunts: Vec<Result<(CheckResult, Option<Hunt>)>> = judges.par_iter().map(hunt).collect();
        let hunts: Vec<(CheckResult, Option<Hunt>)> = hunts.into_iter().collect::<Result<_>>()?;
        let empty = checks.iter().zip(&hunts).filter(|(_, (_, hunt))| hunt.is_none());
        let mut errors: Vec<Error> = empty.map(|(check, _)| no_start(check)).collect();
        if errors.len() == checks.len() {
            return Err(errors.remove(0));
        }
        let settle = |(judge, (sampled, hunt)): (&Judge, (CheckResult, Option<Hunt>))| match hunt {
            Some(_) if let Some(level) = judge.check.level => chance::decide(judge, level.value, sampled, options),
            // The finite method may find a shorter witness than the hunt's.
            Some(mut hunt)
                if !options.sample_only && (sampled.verdict != Verdict::Refuted || is_finite(&judge.obligation)) =>
            {
                proof::settle(judge, &mut hunt, sampled, options)
            }
            _ => Ok(sampled),
        };
        Ok(CheckReport { checks: judges.iter().zip(hunts).map(settle).collect::<Result<_>>()?, errors })
    }

    /// Runs the model's checks. It is an error if there is none, or if none has a start.
    pub fn check_all(&self, options: &CheckOptions) -> Result<CheckReport> {
        let mut names = self.check_names();
        if names.is_empty() {
            let hint = "add a table such as [check.finishes] with `succeeds = true`";
            return Err(Error::new("the model has no checks").hint(hint));
        }
        options.only.iter().try_for_each(|name| self.resolved_check(name).map(drop))?;
        names.retain(|name| options.only.is_empty() || options.only.iter().any(|only| only == name));
        let checks: Vec<ResolvedCheck> =
            names.iter().map(|name| self.check_under(name, options)).collect::<Result<_>>()?;
        self.run_checks(&checks, options)
    }

    /// A check with the tree and the starts that the options give it.
    fn check_under(&self, name: &str, options: &CheckOptions) -> Result<ResolvedCheck> {
        options.sampling.refuse_given_runs("a check")?;
        let mut check = self.check_of_tree(name, options.tree.as_deref())?;
        check.region = check.region.at(self, &options.sampling.at)?;
        check.written.at.extend(options.sampling.at.iter().cloned());
        Ok(check)
    }

    /// A check, with its claim made about another tree if one is named.
    fn check_of_tree(&self, name: &str, tree: Option<&str>) -> Result<ResolvedCheck> {
        let mut check = self.resolved_check(name)?.clone();
        if let Some(tree) = tree {
            check.tree = Arc::clone(Tree::find(&self.0.trees, tree)?);
            if Obligation::of(self, &check).clearance.is_some() {
                refuse_unfit_guard(&check.tree, &check.region, &self.0.scope).map_err(|reason| {
                    check.place.error(format!("`safeguards` does not apply to `{tree}`: {reason}"))
                })?;
            }
        }
        Ok(check)
    }
}

fn no_start(check: &ResolvedCheck) -> Error {
    let error = check.place.error(format!("no start was found for the check `{}`", check.name));
    error.hint("`from` must hold somewhere in the ranges; `at` can move them, or pin a variable")
}
