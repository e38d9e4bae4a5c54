//! What happens to each node in a run, in order, also within a tick.

use rustc_hash::FxHashMap;

use super::trace::Stretches;
use crate::error::Result;
use crate::eval::Passed;
use crate::model::{Event, Model, NodeId, Tree};
use crate::progress::Progress;
use crate::tick::{Detail, Environment, Freedom, Listening, Tick};

/// A tick that never returns has thousands of entries. Its last ones show the loop.
const MOST_IN_A_TICK: usize = 2000;
/// A run that keeps changing is logged in full only at its end.
const MOST_ENTRIES: usize = 2_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum LogEntry {
    Node(NodeId, Event),
    /// The node gives the state variable of this index the value of that index.
    Write(NodeId, usize, usize),
    /// The discrete disturbance of this index has the value of that index.
    Disturbance(usize, usize),
}

/// A node, as a log shows it.
#[derive(Clone, Debug)]
pub(crate) struct LoggedNode {
    pub id: NodeId,
    pub name: String,
    pub depth: usize,
    pub is_leaf: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Log {
    /// Each node before its children.
    pub nodes: Vec<LoggedNode>,
    pub ticks: Stretches<Vec<LogEntry>>,
}

impl Log {
    /// The log of the ticks up to `last`.
    pub fn of(
        model: &Model,
        tree: &Tree,
        start: &[f64],
        environment: &dyn Fn(u64) -> Environment,
        last: u64,
        progress: &Progress,
    ) -> Result<Self> {
        let order = tree.under(tree.root);
        let marks: Vec<(NodeId, Event)> = order.iter().flat_map(|id| Event::ALL.map(|event| (*id, event))).collect();
        let mut tick = Tick::listening(model, tree, Detail::Plain, Listening { marks: &marks, ..Default::default() });
        tick.set_inputs();
        let machine = tick.advance();
        let (mut point, mut ticks, mut size, mut dropped) = (machine.start(start), Stretches::default(), 0, 0);
        for tick in 0..=last {
            progress.fail_if_cancelled()?;
            let given = environment(tick);
            let has_diverged = machine.tick_in(&mut point, &given).is_some();
            let disturbances = model.disturbances().iter().zip(&given.disturbances).enumerate();
            let disturbances = disturbances
                .filter_map(|(index, (each, value))| Some(LogEntry::Disturbance(index, each.position(*value)?)));
            let entry = |passed: &Passed| match *passed {
                Passed::Mark(mark) => Some(LogEntry::Node(Event::of_mark(mark).0, Event::of_mark(mark).1)),
                Passed::Draw { site, option } => match machine.sites[site].freedom {
                    Freedom::Entry(variable) => Some(LogEntry::Write(machine.sites[site].node, variable, option)),
                    Freedom::Status | Freedom::Gate | Freedom::Move | Freedom::Chance(_) => None,
                },
            };
            let is_endless = has_diverged && point.passed.len() > MOST_IN_A_TICK;
            let passed = &point.passed[if is_endless { point.passed.len() - MOST_IN_A_TICK } else { 0 }..];
            let (entries, stretches): (Vec<LogEntry>, _) =
                (disturbances.chain(passed.iter().filter_map(entry)).collect(), ticks.0.len());
            let count = entries.len();
            ticks.push(entries);
            size += count * (ticks.0.len() - stretches);
            while size > MOST_ENTRIES && dropped + 1 < ticks.0.len() {
                size -= std::mem::take(&mut ticks.0[dropped].1).len();
                dropped += 1;
            }
            if has_diverged {
                break;
            }
        }
        ticks.0.drain(..dropped);
        let (names, mut depths) = (tree.distinct_names(), FxHashMap::default());
        let node = |&id: &NodeId| {
            let (children, depth) = (&tree.nodes[id].children, depths.get(&id).copied().unwrap_or(0));
            depths.extend(children.iter().map(|child| (*child, depth + 1)));
            LoggedNode { id, name: names[id].clone(), depth, is_leaf: children.is_empty() }
        };
        Ok(Self { nodes: order.iter().map(node).collect(), ticks })
    }
}
