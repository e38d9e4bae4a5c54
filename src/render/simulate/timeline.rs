//! A log as a timeline with a row for each node.
//!
//! Its axis is the order of events, since a whole story can happen within one tick. A node's bar spans those of the
//! children that it ticked, and ticks that are all alike are drawn once.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::simulate::{Log, LogEntry, LoggedNode};
use crate::model::{Clock, Event, NodeId};
use crate::render::plot::{Axis, Boxes, Color, GuideLine, Marker, Markers, Panel, palette};
use crate::render::text::number;

const MOST_ROWS: usize = 70;
/// Of a longer log, only the end is drawn.
const MOST_STEPS: usize = 160;
const MOST_STRETCHES: usize = 14;
const GAP: f64 = 0.06;

#[derive(Default)]
struct TimelineLayout {
    bars: Vec<(NodeId, [f64; 2], Color)>,
    halts: Vec<(NodeId, f64)>,
    /// Where each node that is being ticked was entered, and where each Running one returned.
    entered: FxHashMap<NodeId, f64>,
    running: FxHashMap<NodeId, f64>,
    x: f64,
}

fn still_running() -> Color {
    palette::RUNNING.mix(palette::WHITE, 0.7)
}

impl TimelineLayout {
    fn add(&mut self, node: NodeId, event: Event, before: Option<Event>) {
        if event == Event::Halted && before != Some(Event::Halted) {
            self.x += 1.0;
        }
        let here = if event == Event::Halted { self.x - 0.5 } else { self.x };
        if let Some(since) = self.running.remove(&node) {
            self.bars.push((node, [since, here], still_running()));
        }
        let color = match event {
            Event::Ticked => return self.entered.extend([(node, here)]),
            Event::Started => return,
            Event::Halted => return self.halts.push((node, here)),
            Event::Succeeded => palette::SUCCESS,
            Event::Failed => palette::FAILURE,
            Event::Ran => palette::RUNNING,
        };
        let from = self.entered.remove(&node).unwrap_or(self.x);
        self.x = self.x.max(from + 1.0);
        self.bars.push((node, [from + GAP, self.x - GAP], color));
        if event == Event::Ran {
            self.running.insert(node, self.x - GAP);
        }
    }
}

impl Log {
    /// The panel, and what a caption should say of the parts that it leaves out.
    pub(super) fn timeline(&self, clock: Clock, cycle_from: Option<u64>) -> (Panel, String) {
        let (mut layout, mut spans) = (TimelineLayout::default(), Vec::new());
        let first = self.ticks.0.len().saturating_sub(MOST_STRETCHES);
        for (ticks, entries) in &self.ticks.0[first..] {
            let (from, mut before) = (layout.x, None);
            for entry in entries {
                if let LogEntry::Node(node, event) = *entry {
                    layout.add(node, event, before.replace(event));
                }
            }
            layout.x = layout.x.max(from + 1.0);
            layout.entered.clear();
            spans.push((ticks, [from, layout.x]));
        }
        let (left, right) = ((layout.x - MOST_STEPS as f64).max(0.0), layout.x);
        layout.bars.extend(layout.running.iter().map(|(node, since)| (*node, [*since, right], still_running())));
        layout.bars.retain(|bar| bar.1[1] > left);
        spans.retain(|span| span.1[1] > left);

        let seen: FxHashSet<NodeId> =
            layout.bars.iter().map(|bar| bar.0).chain(layout.halts.iter().map(|halt| halt.0)).collect();
        let mut shown: Vec<(usize, &LoggedNode)> =
            self.nodes.iter().filter(|node| seen.contains(&node.id)).enumerate().collect();
        let count = shown.len();
        shown.sort_by_key(|(_, node)| (!node.is_leaf, node.depth));
        shown.truncate(MOST_ROWS);
        shown.sort_by_key(|(position, _)| *position);
        let rows: FxHashMap<NodeId, usize> = shown.iter().map(|(_, node)| node.id).zip(0..).collect();

        let time = |tick: u64| number(clock.seconds(tick));
        let labels = spans.iter().map(|(ticks, [from, to])| {
            let label = if ticks.end == ticks.start + 1 {
                time(ticks.start)
            } else {
                format!("{}–{}", time(ticks.start), time(ticks.end - 1))
            };
            (from.max(left).midpoint(*to), label)
        });
        let x = Axis::new("time (s), with the events of each tick in order").range(left, right).ticks(labels);
        let bars = layout
            .bars
            .iter()
            .filter_map(|(node, [from, to], color)| Some((*rows.get(node)?, [from.max(left), *to], *color)));
        let halts: Vec<[f64; 2]> =
            layout.halts.iter().filter_map(|(node, x)| Some([*x, *rows.get(node)? as f64])).collect();
        let cycle = spans.iter().find(|(ticks, _)| cycle_from.is_some_and(|tick| ticks.contains(&tick)));
        let keys = [("success", palette::SUCCESS), ("failure", palette::FAILURE), ("running", palette::RUNNING)];
        let panel = Panel::new(x, Axis::rows(shown.iter().map(|(_, node)| &node.name)))
            .layer(Boxes::rows(bars))
            .layers(spans.iter().skip(1).map(|span| GuideLine::vertical(span.1[0], palette::MUTED)))
            .layers(cycle.map(|span| GuideLine::vertical(span.1[0], palette::FAILURE).label("cycle begins")))
            .layers((!halts.is_empty()).then(|| Markers::new(Marker::Cross, halts, palette::INK).label("halted")))
            .keys(keys.into_iter().chain([("still running", still_running())]));
        let mut omitted = String::new();
        if first > 0 || left > 0.0 {
            omitted += " Only the end of the run is shown.";
        }
        if count > MOST_ROWS {
            omitted += &format!(" Only {MOST_ROWS} of the {count} nodes that are ticked are shown.");
        }
        (panel, omitted)
    }
}
