//! One tree from one set of starts: its layers, and runs to click on.

use std::sync::Arc;
use std::time::Duration;

use ndarray::Array2;

use super::Omitted;
use super::cells::{FirstActions, has_one_start_each, proved_ticks};
use super::runs::ShownRun;
use super::signals::Signals;
use crate::analysis::check::CheckResult;
use crate::analysis::compare::{Comparison, Difference};
use crate::analysis::map::{Layers, Map, ProvedMap, Summary};
use crate::analysis::{Plane, Sampling};
use crate::error::Result;
use crate::falsify::Judge;
use crate::model::Model;

/// More checks than this have a verdict but no map.
const MOST_CHECK_VIEWS: usize = 12;
/// The part of the page's runs that its own tree gets, where there are other maps.
const MAIN_SHARE: f64 = 0.4;

#[derive(Clone, Debug)]
pub(crate) struct View {
    pub summary: Summary,
    pub layers: Layers,
    /// Whether a cell is one start, and not the worst of several.
    pub has_one_start_each: bool,
    /// Whether a start has other runs, under other disturbances or choices, than those of the map.
    pub has_other_runs: bool,
    pub first_actions: FirstActions,
    pub proved: Option<ProvedLayers>,
    /// Against the report's tree, on the grid of `layers`.
    pub difference: Option<Difference>,
    /// The tick that a check's `within` or `during` comes to, with that key.
    pub time_limit: Option<(&'static str, u64)>,
    pub signals: Arc<Signals>,
    /// The first is shown until the reader picks another.
    pub runs: Vec<ShownRun>,
}

/// The proved ticks to Success.
#[derive(Clone, Debug)]
pub(crate) struct ProvedLayers {
    /// On a fine grid of their own, to be drawn.
    pub picture: (Plane, Array2<Option<u64>>),
    /// On the grid of the map, to be read.
    pub cells: Array2<Option<u64>>,
}

impl View {
    /// That of the report's `map`, then those of the first checks, then those of the first other trees.
    /// Recording their runs may take this `time`.
    pub(super) fn all(
        map: &Map,
        comparison: Option<&Comparison>,
        sampling: &Sampling,
        time: Duration,
        omitted: &mut Omitted,
    ) -> Result<Vec<Self>> {
        let model = &map.survey.tree.model;
        let mut checks = model.check_names();
        if checks.len() > MOST_CHECK_VIEWS {
            omitted.0.push(format!("Only the first {MOST_CHECK_VIEWS} checks have a map and a picture."));
            checks.truncate(MOST_CHECK_VIEWS);
        }
        let (rivals, trees) = comparison.map(|each| (each.differences(), each.trees.len())).unwrap_or_default();
        if trees > 1 + rivals.len() {
            omitted.0.push(format!("Only the first {} trees of the comparison have a map.", rivals.len() + 1));
        }
        let others = checks.len() + rivals.len();
        let share = (1.0 - MAIN_SHARE) / others as f64;
        let mut views = vec![Self::new(map, if others == 0 { 1.0 } else { MAIN_SHARE }, time)?];
        for name in checks {
            let view = map_of_check(model, name, sampling, others).and_then(|map| Self::new(&map, share, time));
            views.extend(omitted.unless_done(&format!("The map of check `{name}`"), view)?);
        }
        for (rival, difference) in rivals {
            // From the starts of the comparison, so that the map and the table agree.
            let map = model.tree(&rival.name)?.map(&sampling.shared_among(model, trees)?)?;
            views.push(Self { difference: Some(difference), ..Self::new(&map, share, time)? });
        }
        Ok(views)
    }

    /// The view of a map, whose runs may fill this `share` of the page's room for runs.
    fn new(map: &Map, share: f64, time: Duration) -> Result<Self> {
        let (tree, model) = (&map.survey.tree, &map.survey.tree.model);
        let check = map.summary.check.as_ref().map(|name| model.resolved_check(name)).transpose()?;
        let judge = check.map(|check| Judge::new(model, check, map.survey.horizon));
        let time_limit = judge.as_ref().map(|judge| &judge.obligation).and_then(|claim| {
            let within = claim.deadline.or(claim.stays_from).map(|tick| ("within", tick));
            within.or(claim.watched_until.map(|tick| ("during", tick)))
        });
        let signals = Signals::new(tree, check);
        Ok(Self {
            summary: map.summary.clone(),
            layers: map.layers(),
            has_one_start_each: has_one_start_each(&map.plane),
            has_other_runs: !model.disturbances().is_empty() || !tree.runs().sites.is_empty(),
            first_actions: FirstActions::of(map)?,
            proved: None,
            difference: None,
            time_limit,
            runs: ShownRun::across(map, &signals, judge.as_ref(), share, time)?,
            signals: Arc::new(signals),
        })
    }

    /// Puts the witness or the worst run of `check` first, if this is that check's view.
    ///
    /// A probability rests on no single run, and a check without samples has none to show.
    pub(super) fn add_run_if_about(&mut self, check: &CheckResult) {
        let has_run = check.witness.is_some() || check.probability.is_none() && check.samples > 0;
        if has_run && self.summary.check.as_ref() == Some(&check.name) {
            let run = ShownRun::of_check(check, &self.signals);
            self.runs.insert(0, ShownRun { is_repeatable: !self.has_other_runs, ..run });
        }
    }

    pub(super) fn add_proof(&mut self, both: &ProvedMap) {
        let cells = proved_ticks(&self.layers.plane, &both.proved);
        self.proved = Some(ProvedLayers { picture: both.proved_layer(), cells });
    }
}

/// The map of a check, as one of so many `jobs`.
fn map_of_check(model: &Model, name: &str, sampling: &Sampling, jobs: usize) -> Result<Map> {
    let mut sampling = sampling.clone().check(name).shared_among(model, jobs)?;
    // A check may pin a variable that was chosen as an axis.
    if Plane::new(model, &sampling.starts(model)?, &sampling.axes).is_err() {
        sampling.axes.clear();
    }
    model.tree_of_check(name)?.map(&sampling)
}
