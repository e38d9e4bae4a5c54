//! Checks: hunting for a run that breaks a claim, and saying what came of it.

mod account;
mod acting;
mod certified;
mod chance;
mod choices;
mod doubt;
mod events;
mod invariant;
mod invariant_view;
mod notes;
mod overlay;
mod parts;
mod proof;
mod result;
mod run;
mod same_tick;
mod sets;
mod timetable;
mod witness;

use std::sync::Arc;

pub use certified::CertificateReport;
pub use choices::WitnessChoice;
pub use doubt::{Doubt, DoubtCause};
pub use events::WitnessEvent;
pub use invariant::HintReport;
pub(crate) use invariant_view::{InvariantPlane, InvariantView};
pub use parts::ProofPart;
pub use result::{CheckReport, CheckResult, Verdict};
pub use witness::{Witness, WitnessDisturbances};

use super::Sampling;
use crate::error::{Error, Result};
use crate::model::{Model, ResolvedCheck, Tree, refuse_unfit_guard};
use crate::prove::Budget;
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

    /// Limits each check. It ends within twice the budget's time plus two seconds.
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
        Ok(self.run_checks(&[self.check_under(name, options)?], options, &mut |_| {})?.checks.remove(0))
    }

    /// Runs the model's checks. It is an error if there is none, or if none has a start.
    pub fn check_all(&self, options: &CheckOptions) -> Result<CheckReport> {
        self.check_each(options, |_| {})
    }

    /// The same, and shows each result to `announce` as soon as it is known, which is first for those that are
    /// easy to refute.
    ///
    /// ```
    /// let model = btspace::Model::load("examples/models/humanoid.toml")?;
    /// model.check_each(&btspace::CheckOptions::new().sample_only(), |result| println!("{result}"))?;
    /// # Ok::<(), btspace::Error>(())
    /// ```
    pub fn check_each(&self, options: &CheckOptions, mut announce: impl FnMut(&CheckResult)) -> Result<CheckReport> {
        let mut names = self.check_names();
        if names.is_empty() {
            let hint = "add a table such as [check.finishes] with `succeeds = true`";
            return Err(Error::new("the model has no checks").hint(hint));
        }
        options.only.iter().try_for_each(|name| self.resolved_check(name).map(drop))?;
        names.retain(|name| options.only.is_empty() || options.only.iter().any(|only| only == name));
        let checks: Vec<ResolvedCheck> =
            names.iter().map(|name| self.check_under(name, options)).collect::<Result<_>>()?;
        self.run_checks(&checks, options, &mut announce)
    }

    /// A check with the tree and the starts that the options give it.
    fn check_under(&self, name: &str, options: &CheckOptions) -> Result<ResolvedCheck> {
        options.sampling.refuse_given_runs("a check")?;
        super::plane::axes_of_paths(self, &options.sampling.axes)?;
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
