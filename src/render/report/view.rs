//! A view as the page's scripts read it: its axes, what it may be taken to say, and the command that repeats its runs.

use std::path::Path;

use serde_json::{Value, json};

use super::runs::{self, NodePatterns};
use super::{file_name, layers};
use crate::analysis::Plane;
use crate::analysis::check::{CheckResult, Verdict};
use crate::analysis::report::{Report, View};
use crate::caller::Caller;
use crate::model::Extent;
use crate::render::OutputFile;

pub fn data(report: &Report, view: &View, is_main: bool) -> Value {
    let plane = &view.layers.plane;
    let check = report.checks.iter().find(|check| Some(&check.name) == view.summary.check.as_ref());
    let mut patterns = NodePatterns::default();
    let runs: Vec<Value> = view.runs.iter().map(|run| runs::run(run, &view.signals.all, &mut patterns)).collect();
    json!({
        "tree": view.summary.tree,
        "check": view.summary.check,
        "points": view.summary.points,
        "oneStartEach": view.has_one_start_each,
        "samplingNote": sampling_note(view),
        "verdictNote": check.and_then(|check| verdict_note(view, check)),
        "timeLimit": view.time_limit,
        "command": command(report, view),
        "witness": check.and_then(|check| witness(report, check)),
        "signals": view.signals.all.iter().map(runs::signal).collect::<Vec<_>>(),
        "variables": plane.variables.len(),
        "omittedSignals": view.signals.omitted,
        "axes": (0..plane.axes.len()).map(|side| axis(plane, side)).collect::<Vec<_>>(),
        "layers": layers::of(report, view, is_main),
        "runs": runs,
        "patterns": patterns.texts(),
    })
}

fn axis(plane: &Plane, side: usize) -> Value {
    let values: Option<Vec<f64>> = match &plane.starts.extents[plane.axes[side]] {
        Extent::Values(values) => Some(values.iter().map(|each| each.value).collect()),
        _ => None,
    };
    json!({ "variable": plane.axes[side], "values": values })
}

/// Which of a start's runs the map has, if it has only some.
pub fn sampling_note(view: &View) -> Option<String> {
    view.has_other_runs.then(|| match view.summary.seed {
        Some(seed) => format!("These runs are random ones, from seed {seed}. Others may fare worse."),
        None => "These runs are the nominal ones. Under other disturbances or choices, a start may fare worse.".into(),
    })
}

/// Why a check's map does not look like its verdict, if it does not.
fn verdict_note(view: &View, check: &CheckResult) -> Option<&'static str> {
    Some(match (check.verdict, view.summary.violated? > 0) {
        _ if check.probability.is_some() => "The verdict is on the probability over all starts, not on each run.",
        (Verdict::Refuted, false) if view.has_other_runs => {
            "The witness violates the claim, though no run of this map does. The check searched other disturbances, \
            choices and starts too."
        }
        (Verdict::Refuted, false) => {
            "The witness violates the claim, though no run of this map does. The check searched other starts too, \
            and may follow a run for longer."
        }
        (Verdict::Unrefuted | Verdict::Unknown, true) => {
            "Some runs of this map violate the claim, though the check's own search met none of them."
        }
        (Verdict::Proved, true) => {
            "Some runs of this map violate the claim in floats. The proof is of exact arithmetic."
        }
        _ => return None,
    })
}

/// The start of a `simulate` command. Only a model that the command line has read is sure to be its file.
fn simulate(report: &Report) -> Option<Vec<String>> {
    let exhibits = &report.exhibits;
    let source = exhibits.sources.first().filter(|_| exhibits.sampling.caller == Caller::CommandLine)?;
    let path = source.file.clone().filter(|path| Path::new(path).is_relative()).unwrap_or_else(|| file_name(source));
    let path = if path.starts_with('-') { format!("./{path}") } else { path };
    Some(vec!["btspace".to_owned(), "simulate".to_owned(), path])
}

/// The words that make a run of this view, but for its start.
fn command(report: &Report, view: &View) -> Option<Vec<String>> {
    let (mut words, model) = (simulate(report)?, &report.exhibits.model);
    let mut flags =
        Vec::from_iter(model.0.written.changed_params.iter().map(|(name, value)| ("--set", format!("{name}={value}"))));
    flags.extend((view.summary.tree != model.default_tree().name()).then(|| ("--tree", view.summary.tree.clone())));
    flags.extend(report.exhibits.sampling.horizon.map(|horizon| ("--horizon", horizon.to_string())));
    flags.extend(view.summary.seed.map(|seed| ("--seed", seed.to_string())));
    words.extend(flags.into_iter().flat_map(|(flag, value)| [flag.to_owned(), value]));
    Some(words)
}

/// The file that `check --out` would write, since another search may find another witness.
fn witness(report: &Report, check: &CheckResult) -> Option<Value> {
    const MOST_BYTES: usize = 1 << 20;
    let witness = check.witness.as_ref()?;
    let file = OutputFile::name_of(&check.name, "witness.json");
    let command = simulate(report).map(|words| [words, vec!["--witness".to_owned(), file.clone()]].concat());
    let text = Some(witness.to_json()).filter(|text| text.len() <= MOST_BYTES);
    let events: Vec<(u64, String)> = witness.events.iter().map(|event| (event.tick, event.phrase())).collect();
    Some(json!({ "account": witness.account, "events": events, "file": file, "text": text, "command": command }))
}
