//! Some ticks of a long run, with enough of what lies between them that no swing and no switch is hidden.

use std::collections::BTreeSet;

use super::signals::{Signal, SignalKind};
use crate::analysis::simulate::{Column, Trace};
use crate::model::Status;

/// A swing of less than this share of a signal's range would not be seen.
const LEAST_SWING: f64 = 0.005;

/// What a node does in some ticks, as a set.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct NodeStates(pub u8);

impl NodeStates {
    const ACTS: u8 = 16;

    fn bit(status: Option<Status>) -> u8 {
        match status {
            Some(Status::Success) => 1,
            Some(Status::Failure) => 2,
            Some(Status::Running) => 4,
            None => 8,
        }
    }
}

/// One signal of a run.
#[derive(Clone, Debug)]
pub(crate) struct Series {
    /// Its value in each tick that is kept.
    pub values: Vec<f64>,
    /// Where a line from one of those to the next would hide a swing: the first of the two, and the range between them.
    pub bands: Vec<(usize, [f64; 2])>,
}

#[derive(Clone, Debug)]
pub(crate) struct Frames {
    pub ticks: Vec<u64>,
    pub series: Vec<Series>,
    /// In each tick that is kept, each node before its children.
    pub nodes: Vec<Vec<NodeStates>>,
    /// The same from each such tick up to the next.
    pub spans: Vec<Vec<NodeStates>>,
}

/// Every tick if `most` allows it. Else every tick near the one at which the claim is `broken`, the `marked` ones,
/// both sides of the first switches, and even steps.
pub(super) fn kept_ticks(trace: &Trace, most: usize, broken: Option<u64>, marked: &[u64]) -> Vec<u64> {
    let (last, room) = (trace.ticks, most as u64);
    if last < room {
        return (0..=last).collect();
    }
    let near = broken.into_iter().flat_map(|tick| tick.saturating_sub(room / 4)..=tick + room / 16);
    let switches = trace.recording.acting.0.iter().skip(1).take(most / 6);
    let switches = switches.flat_map(|(during, _)| [during.start - 1, during.start]);
    let mut ticks: BTreeSet<u64> =
        near.chain(switches).chain(marked.iter().copied()).filter(|at| *at <= last).collect();
    let steps = (most - ticks.len() - 1) as u64;
    ticks.extend((0..=steps).map(|step| step * last / steps));
    ticks.into_iter().collect()
}

impl Frames {
    /// `values` has those of each signal in every tick.
    pub(super) fn new(trace: &Trace, ticks: Vec<u64>, signals: &[Signal], values: &[Vec<f64>]) -> Self {
        let recording = &trace.recording;
        let mut nodes = vec![vec![NodeStates::default(); recording.nodes.len()]; ticks.len()];
        let mut spans = nodes.clone();
        let mut note = |node: usize, during: &std::ops::Range<u64>, bit: u8| {
            let first = ticks.partition_point(|tick| *tick <= during.start) - 1;
            for frame in (first..ticks.len()).take_while(|frame| ticks[*frame] < during.end) {
                spans[frame][node].0 |= bit;
                nodes[frame][node].0 |= if during.contains(&ticks[frame]) { bit } else { 0 };
            }
        };
        for (node, record) in recording.nodes.iter().enumerate() {
            record.statuses.0.iter().for_each(|(during, status)| note(node, during, NodeStates::bit(*status)));
        }
        for (during, leaves) in &recording.acting.0 {
            leaves.iter().for_each(|leaf| note(*leaf, during, NodeStates::ACTS));
        }
        let series = signals.iter().zip(values).map(|(signal, values)| Series::new(signal, values, &ticks)).collect();
        Self { ticks, series, nodes, spans }
    }
}

impl Series {
    fn new(signal: &Signal, values: &[f64], ticks: &[u64]) -> Self {
        let period = if let SignalKind::State(variable) = &signal.kind { Column::of(variable).period } else { None };
        let step = |pair: &[f64]| {
            let change = pair[1] - pair[0];
            period.map_or(change, |period| change - period * (change / period).round())
        };
        let [least, greatest] = finite_range(values);
        let band = |(frame, ends): (usize, &[u64])| {
            let between = &values[ends[0] as usize..=ends[1] as usize];
            let steps = between.windows(2).map(step).filter(|step| step.is_finite());
            let (net, travel) =
                steps.fold((0.0, 0.0), |(net, travel): (f64, f64), step| (net + step, travel + step.abs()));
            let swings = travel - net.abs() > 2.0 * LEAST_SWING * (greatest - least);
            let turns = period.is_some_and(|period| net.abs() > period / 2.0);
            (swings || turns).then(|| (frame, finite_range(between)))
        };
        Self {
            values: ticks.iter().map(|tick| values[*tick as usize]).collect(),
            bands: ticks.windows(2).enumerate().filter_map(band).collect(),
        }
    }
}

fn finite_range(values: &[f64]) -> [f64; 2] {
    let finite = values.iter().filter(|value| value.is_finite());
    finite.fold([f64::INFINITY, f64::NEG_INFINITY], |[lo, hi], value| [lo.min(*value), hi.max(*value)])
}
