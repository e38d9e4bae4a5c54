//! Recorded runs and their signals, as the page's scripts read them.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use serde_json::{Value, json};

use crate::analysis::report::{NodeStates, Series, ShownRun, Signal, SignalKind};
use crate::analysis::simulate::Column;
use crate::model::{Domain, ResolvedVariable};

/// The significant digits of a number that is only read.
const DIGITS: usize = 5;
/// As many as a float has.
const ALL_DIGITS: usize = 17;

/// Each distinct list of the nodes' states is written once.
#[derive(Default)]
pub struct NodePatterns<'a>(IndexSet<&'a [NodeStates], FxBuildHasher>);

impl<'a> NodePatterns<'a> {
    fn places(&mut self, frames: &'a [Vec<NodeStates>]) -> Vec<usize> {
        frames.iter().map(|nodes| self.0.insert_full(nodes).0).collect()
    }

    /// A digit in base 32 for each node.
    pub fn texts(&self) -> Vec<String> {
        self.0
            .iter()
            .map(|nodes| nodes.iter().filter_map(|node| char::from_digit(node.0.into(), 32)).collect())
            .collect()
    }
}

fn variable(signal: &Signal) -> Option<&ResolvedVariable> {
    match &signal.kind {
        SignalKind::State(variable) | SignalKind::Disturbance(variable) => Some(variable),
        SignalKind::Predicate(_) | SignalKind::Term | SignalKind::Input => None,
    }
}

pub fn signal(signal: &Signal) -> Value {
    let (group, key) = match signal.kind {
        SignalKind::Predicate(key) => ("claim", Some(key)),
        SignalKind::Term => ("claim", None),
        SignalKind::State(_) => ("state", None),
        SignalKind::Input => ("inputs", None),
        SignalKind::Disturbance(_) => ("disturbances", None),
    };
    let variable = variable(signal);
    let words: Vec<(f64, &str)> = match variable.map(|variable| (variable, &variable.domain)) {
        Some((variable, Domain::Values { values, .. })) => {
            values.iter().filter_map(|each| Some((each.value, variable.word(each.value)?))).collect()
        }
        _ => Vec::new(),
    };
    json!({
        "name": signal.name,
        "group": group,
        "key": key,
        "unit": variable.and_then(|variable| variable.unit.as_ref()),
        "boolean": signal.boolean,
        "discrete": signal.boolean || variable.is_some_and(ResolvedVariable::is_discrete),
        "words": words,
        "digits": digits(signal),
        "period": variable.filter(|_| group == "state").and_then(|variable| Column::of(variable).period),
    })
}

pub fn run<'a>(run: &'a ShownRun, signals: &[Signal], patterns: &mut NodePatterns<'a>) -> Value {
    let frames = &run.frames;
    let series = |(signal, series): (&Signal, &Series)| {
        let digits =
            if variable(signal).is_some_and(ResolvedVariable::is_discrete) { ALL_DIGITS } else { digits(signal) };
        // A claim is often broken by less than the rounding.
        let value =
            |(tick, value): (&u64, &f64)| if run.broken == Some(*tick) { *value } else { rounded(*value, digits) };
        let band = |(frame, range): &(usize, [f64; 2])| (*frame, rounded(range[0], digits), rounded(range[1], digits));
        json!({
            "values": frames.ticks.iter().zip(&series.values).map(value).collect::<Vec<_>>(),
            "bands": series.bands.iter().map(band).collect::<Vec<_>>(),
        })
    };
    json!({
        "role": run.role,
        "isWitness": run.is_witness,
        "start": run.start,
        "repeatable": run.is_repeatable,
        "outcome": run.outcome,
        "reason": run.reason,
        "finished": run.finished,
        "switches": run.switches,
        "cut": run.is_cut_short,
        "violated": run.violated,
        "broken": run.broken,
        "repeatsFrom": run.repeats_from,
        "ticks": frames.ticks,
        "series": signals.iter().zip(&frames.series).map(series).collect::<Vec<_>>(),
        "nodes": patterns.places(&frames.nodes),
        "spans": patterns.places(&frames.spans),
    })
}

/// More for a range that is narrow for its distance from zero.
fn digits(signal: &Signal) -> usize {
    let more = |[lo, hi]: [f64; 2]| (lo.abs().max(hi.abs()) / (hi - lo)).log10() as usize;
    DIGITS + variable(signal).map_or(0, |variable| more(variable.range()).min(ALL_DIGITS - DIGITS))
}

/// The float nearest to a decimal of so many significant digits, which JSON then writes briefly.
pub fn rounded(value: f64, digits: usize) -> f64 {
    let decimals = digits as f64 - 1.0 - value.abs().log10().floor();
    // Up to 10²², powers of ten are exact.
    match 10f64.powi(decimals.abs().min(23.0) as i32) {
        _ if value == 0.0 || digits > 15 => value,
        power if power > 1e22 => format!("{value:.*e}", digits - 1).parse().unwrap_or(value),
        power if decimals >= 0.0 => (value * power).round() / power,
        power => (value / power).round() * power,
    }
}
