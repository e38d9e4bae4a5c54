//! Every analysis of a model at once, for a design review.

mod cells;
mod pace;
mod runs;
mod signals;
mod sources;
mod thinning;
mod view;

use std::sync::Arc;

use serde::Serialize;

use pace::ReportPace;
pub(crate) use runs::ShownRun;
pub(crate) use signals::{Signal, SignalKind};
pub(crate) use thinning::{NodeStates, Series};
pub(crate) use view::View;

use super::Sampling;
use super::chatter::Chatter;
use super::check::{CheckOptions, CheckResult, Verdict};
use super::compare::Comparison;
use super::lemmas::Lemmas;
use super::lint::LintReport;
use super::map::{ProvedMap, ProvedRegion, Summary};
use super::show::Outline;
use crate::error::{Error, Result, Source};
use crate::model::Model;
use crate::prove::Budget;

/// How to make a [`Report`].
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct ReportOptions {
    tree: Option<String>,
    sampling: Sampling,
    budget: Budget,
    sample_only: bool,
}

impl ReportOptions {
    /// The defaults: the default tree, and a proof of each check and of the region of attraction.
    pub fn new() -> Self {
        Self::default()
    }

    /// Makes the report about this tree. Each check keeps its own.
    pub fn tree(self, name: &str) -> Self {
        Self { tree: Some(name.to_owned()), ..self }
    }

    /// Sets the starts, horizon, seed, axes and progress of every analysis. It must name no check.
    pub fn sampling(self, sampling: Sampling) -> Self {
        Self { sampling, ..self }
    }

    /// Limits each check and each proof. The maps and tables together get the time of one more check.
    pub fn budget(self, budget: Budget) -> Self {
        Self { budget, ..self }
    }

    /// Attempts no proof.
    pub fn sample_only(self) -> Self {
        Self { sample_only: true, ..self }
    }
}

/// What every analysis says of a model. [`to_html`](Self::to_html) makes it a page.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The model's name.
    pub model: Option<String>,
    /// The version of btspace that made the report.
    pub version: &'static str,
    /// The verdicts, in the order of the model.
    pub checks: Vec<CheckResult>,
    /// The sampled runs of the report's tree.
    pub map: Summary,
    /// The starts from which that tree is proved to succeed, unless no proof was tried.
    pub proved: Option<ProvedRegion>,
    /// Its switching boundaries and rests.
    pub chatter: Option<Chatter>,
    /// Its lemmas.
    pub lemmas: Option<Lemmas>,
    /// All trees against it, if the model has several.
    pub comparison: Option<Comparison>,
    /// What [`lint`](crate::lint()) finds in the model's trees. It has no part in the [`verdict`](Self::verdict).
    pub lint: LintReport,
    /// What had to be left out, and why.
    pub omitted: Vec<String>,
    #[serde(skip)]
    pub(crate) exhibits: Exhibits,
}

/// What only the page shows.
#[derive(Clone, Debug)]
pub(crate) struct Exhibits {
    /// The report's tree, then checks, then other trees.
    pub views: Vec<View>,
    pub model: Model,
    pub outline: Outline,
    pub sources: Vec<Arc<Source>>,
    pub warnings: Vec<String>,
    pub sampling: Sampling,
}

impl Report {
    /// The gravest verdict of the checks, if there are any: refuted, else unknown, else unrefuted, else proved.
    pub fn verdict(&self) -> Option<Verdict> {
        Verdict::gravest(&self.checks)
    }
}

impl Model {
    /// Runs every check, and maps, proves and examines one tree beside the others.
    ///
    /// The proofs come last, so cancelling during one still gives a report.
    ///
    /// ```
    /// let model = btspace::Model::load("examples/models/humanoid.toml")?;
    /// let report = model.report(&btspace::ReportOptions::new().sample_only())?;
    /// assert_eq!(report.verdict(), Some(btspace::Verdict::Unrefuted));
    /// assert!(report.to_html().starts_with("<!doctype html>"));
    /// # Ok::<(), btspace::Error>(())
    /// ```
    pub fn report(&self, options: &ReportOptions) -> Result<Report> {
        let ReportOptions { sampling, budget, .. } = options;
        if sampling.check.is_some() {
            return Err(Error::new("a report covers every check, so its sampling names none"));
        }
        budget.validate()?;
        let tree = options.tree.as_ref().map_or_else(|| Ok(self.default_tree()), |name| self.tree(name))?;
        let mut pace = ReportPace::begin(self, sampling, budget)?;
        let map = pace.make("the first map", |sampling| tree.map(sampling))?;

        let mut omitted = Omitted::default();
        let chatter = pace.make("the chattering test", |sampling| tree.chatter(sampling));
        let chatter = omitted.unless_done("The chattering test", chatter)?;
        let lemmas = pace.make("the lemma table", |sampling| tree.lemmas(sampling));
        let lemmas = omitted.unless_done("The lemma table", lemmas)?;
        let mut names = self.tree_names();
        names.sort_by_key(|name| *name != tree.name());
        // The maps of the other trees must have the starts of the comparison.
        let (comparison, mut views, more) = pace.make("the other maps", |sampling| {
            let mut omitted = Omitted::default();
            let comparison = match names.len() {
                1 => None,
                _ => omitted.unless_done("The comparison", self.compare(&names, sampling))?,
            };
            let views =
                View::all(&map, comparison.as_ref(), sampling, ReportPace::recording_time(budget), &mut omitted)?;
            Ok((comparison, views, omitted))
        })?;
        omitted.0.extend(more.0.into_iter().chain(pace.notes));
        let lint = self.lint(&sampling.progress, ReportPace::lint_deadline(budget))?;

        let checks = self.verdicts(options)?;
        for view in &mut views {
            checks.iter().for_each(|check| view.add_run_if_about(check));
        }
        if options.tree.is_some() && !checks.is_empty() && checks.iter().all(|check| check.tree != tree.name()) {
            let name = tree.name();
            omitted.0.push(format!(
                "No verdict is about `{name}`, since each check keeps its own tree. To change that, give it `tree = \"{name}\"`."
            ));
        }
        let summary = map.summary.clone();
        let proved =
            (!options.sample_only && summary.can_finish).then(|| tree.prove_region_after(&checks, sampling, budget));
        let proved = proved.transpose()?.map(|proved| ProvedMap { map, proved });
        proved.iter().for_each(|proved| views[0].add_proof(proved));

        Ok(Report {
            model: self.name().map(str::to_owned),
            version: env!("CARGO_PKG_VERSION"),
            checks,
            map: summary,
            proved: proved.map(|both| both.proved),
            chatter,
            lemmas,
            comparison,
            lint,
            omitted: omitted.0,
            exhibits: Exhibits {
                views,
                model: self.clone(),
                outline: self.outline(),
                sources: sources::of(self),
                warnings: self.warnings().iter().map(|warning| warning.message().to_owned()).collect(),
                sampling: sampling.clone(),
            },
        })
    }

    fn verdicts(&self, options: &ReportOptions) -> Result<Vec<CheckResult>> {
        if self.0.checks.is_empty() {
            return Ok(Vec::new());
        }
        let sampling = Sampling { axes: Vec::new(), ..options.sampling.clone() };
        let checking = CheckOptions::new().sampling(sampling).budget(options.budget.clone());
        Ok(self.check_all(&if options.sample_only { checking.sample_only() } else { checking })?.checks)
    }
}

#[derive(Default)]
struct Omitted(Vec<String>);

impl Omitted {
    /// Notes why a part is missing, so that one analysis at its limit does not cost the whole page.
    fn unless_done<T>(&mut self, part: &str, result: Result<T>) -> Result<Option<T>> {
        match result {
            Err(error) if !error.is_cancelled() => {
                self.0.push(format!("{part} is left out: {}.", error.message()));
                Ok(None)
            }
            other => other.map(Some),
        }
    }
}
