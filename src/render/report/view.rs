//! The axes and runs of a view, as the page's scripts read them.

use indexmap::IndexSet;
use serde_json::{Value, json};

use super::layers;
use crate::analysis::Plane;
use crate::analysis::report::{Report, ShownRun, View};
use crate::model::{Extent, OutOfRange, ResolvedVariable, Status};

pub fn data(report: &Report, view: &View, is_main: bool) -> Value {
    let plane = &view.layers.plane;
    let mut patterns = IndexSet::new();
    let runs: Vec<Value> = view.runs.iter().map(|each| run(each, plane, &mut patterns)).collect();
    json!({
        "summary": view.summary,
        "variables": plane.variables.iter().map(variable).collect::<Vec<_>>(),
        "axes": (0..plane.axes.len()).map(|side| axis(plane, side)).collect::<Vec<_>>(),
        "layers": layers::of(report, view, is_main),
        "runs": runs,
        "patterns": patterns,
    })
}

fn variable(variable: &ResolvedVariable) -> Value {
    let [lo, hi] = variable.range();
    json!({
        "name": variable.name,
        "unit": variable.unit,
        "boolean": variable.boolean,
        "discrete": variable.is_discrete(),
        "digits": digits(variable),
        "period": (variable.bounds == OutOfRange::Wrap).then_some(hi - lo),
    })
}

fn axis(plane: &Plane, side: usize) -> Value {
    let values: Option<Vec<f64>> = match &plane.starts.extents[plane.axes[side]] {
        Extent::Values(values) => Some(values.iter().map(|each| each.value).collect()),
        _ => None,
    };
    json!({ "variable": plane.axes[side], "values": values })
}

/// Each distinct set of statuses is written once, in `patterns`.
fn run(run: &ShownRun, plane: &Plane, patterns: &mut IndexSet<String>) -> Value {
    let series = |(at, variable): (usize, &ResolvedVariable)| {
        let digits = if variable.is_discrete() { 17 } else { digits(variable) };
        run.frames.iter().map(|frame| rounded(frame.state[at], digits)).collect::<Vec<_>>()
    };
    let nodes: Vec<usize> =
        run.frames.iter().map(|frame| patterns.insert_full(frame.nodes.iter().map(letter).collect()).0).collect();
    json!({
        "role": run.role,
        "start": run.start.to_vec(),
        "outcome": run.outcome,
        "reason": run.reason,
        "finished": run.finished,
        "cut": run.is_cut_short,
        "violated": run.violated,
        "ticks": run.frames.iter().map(|frame| frame.tick).collect::<Vec<_>>(),
        "states": plane.variables.iter().enumerate().map(series).collect::<Vec<_>>(),
        "nodes": nodes,
    })
}

/// A node's status by its initial, which is a capital if the node acts.
fn letter((status, acts): &(Option<Status>, bool)) -> char {
    let letter = match status {
        Some(Status::Success) => 's',
        Some(Status::Failure) => 'f',
        Some(Status::Running) => 'r',
        None => 'n',
    };
    if *acts { letter.to_ascii_uppercase() } else { letter }
}

/// Five significant digits, and more for a range that is narrow for its distance from zero.
fn digits(variable: &ResolvedVariable) -> usize {
    let [lo, hi] = variable.range();
    5 + ((lo.abs().max(hi.abs()) / (hi - lo)).log10() as usize).min(12)
}

pub fn rounded(value: f64, digits: usize) -> f64 {
    format!("{value:.*e}", digits - 1).parse().unwrap_or(value)
}
