//! A witness as a log: what is new in each tick, by the names and lines of the nodes.

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use crate::analysis::simulate::{Log, LogEntry};
use crate::falsify::Judge;
use crate::model::{Event, NodeId, Observation};
use crate::prove::finite::is_finite;

/// Beyond this many, only the first and the last events are kept.
const MOST_EVENTS: usize = 10_000;
/// Times that one event of one node is listed in a tick.
const MOST_REPEATS: usize = 8;

/// One line of a [`Witness`](super::Witness)'s log.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct WitnessEvent {
    /// The tick in which it happens.
    pub tick: u64,
    /// The time of that tick, in seconds.
    pub time: f64,
    /// The node's name, as in a [`WitnessChoice`](super::WitnessChoice). Without one, the change comes from outside.
    pub node: Option<String>,
    /// The node's line in its file.
    pub line: Option<usize>,
    /// `started`, `running`, `succeeded`, `failed`, `halted` or `set`.
    pub event: String,
    /// For `set`, the entry or the disturbance, and its new value.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub set: Option<[String; 2]>,
}

impl Judge<'_> {
    /// Whether a run is best told by its events. That of a native tree with motion is told by who acts.
    pub(super) fn has_log(&self) -> bool {
        let tree = &self.check.tree;
        tree.nodes[tree.root].xml().is_some()
            || is_finite(&self.obligation)
            || !(self.verdict.sites.is_empty() && self.named_nodes().is_empty())
    }

    /// The names of nodes in the claim.
    pub(super) fn node_names(&self) -> Vec<&str> {
        let observations = self.model.0.scope.observations.under(self.model.graph(), &self.check.claim.predicates());
        observations.into_iter().flat_map(|(_, observation)| observation.names()).collect()
    }

    /// The nodes whose start the claim is about.
    fn watched_starts(&self) -> FxHashSet<NodeId> {
        let observations = self.model.0.scope.observations.under(self.model.graph(), &self.check.claim.predicates());
        let nodes = observations.into_iter().flat_map(|(_, observation)| match observation {
            Observation::Happened((Event::Started, name)) => self.check.tree.called(name),
            _ => Vec::new(),
        });
        nodes.collect()
    }

    fn named_nodes(&self) -> FxHashSet<NodeId> {
        self.node_names().into_iter().flat_map(|name| self.check.tree.called(name)).collect()
    }

    /// The events of the leaves, of the root and of the nodes that the claim names. What a node did in the tick before
    /// is not told again, unless the claim names the node and this is the last tick.
    pub(super) fn events(&self, log: &Log) -> Vec<WitnessEvent> {
        let (model, tree, named) = (self.model, &self.check.tree, self.named_nodes());
        let (names, watched_starts) = (tree.distinct_names(), self.watched_starts());
        let last = log.ticks.0.last().map_or(0, |last| last.0.end - 1);
        let stretches = log.ticks.0.iter().map(|(ticks, entries)| (ticks.start, entries));
        let again = log.ticks.0.last().filter(|(ticks, _)| ticks.start < last).map(|(_, entries)| (last, entries));
        let (mut events, mut before, mut values) = (Vec::new(), FxHashMap::default(), FxHashMap::default());
        for (tick, entries) in stretches.chain(again) {
            let is_told = |node: NodeId| tree.nodes[node].children.is_empty() || named.contains(&node);
            let mut deeds: FxHashMap<NodeId, Vec<Event>> = FxHashMap::default();
            for entry in entries {
                if let LogEntry::Node(node, event) = entry {
                    deeds.entry(*node).or_default().push(*event);
                }
            }
            let (mut starting, mut told) = (FxHashSet::default(), FxHashMap::default());
            for entry in entries {
                let (node, event, set) = match *entry {
                    LogEntry::Node(node, event) => {
                        let is_asked = tick == last && named.contains(&node);
                        let word = match event {
                            Event::Ticked => continue,
                            // Otherwise a leaf that finishes at once would show only that.
                            Event::Started if is_asked && watched_starts.contains(&node) => "started",
                            Event::Started if tree.nodes[node].children.is_empty() => {
                                starting.insert(node);
                                continue;
                            }
                            Event::Started if is_told(node) => "started",
                            Event::Ran if starting.remove(&node) => "started",
                            Event::Ran if is_asked && !deeds[&node].contains(&Event::Started) => "running",
                            Event::Started | Event::Ran => continue,
                            Event::Succeeded => "succeeded",
                            Event::Failed => "failed",
                            Event::Halted => "halted",
                        };
                        starting.remove(&node);
                        let is_new = is_asked || before.get(&node) != deeds.get(&node);
                        if !(is_new && (is_told(node) || node == tree.root)) {
                            continue;
                        }
                        (Some(node), word, None)
                    }
                    LogEntry::Write(node, index, value) => {
                        // What the application writes is drawn at the root.
                        let writer =
                            Some(node).filter(|node| *node != tree.root || tree.nodes[*node].children.is_empty());
                        (writer, "set", Some((&model.state()[index], value)))
                    }
                    LogEntry::Disturbance(index, value) => (None, "set", Some((&model.disturbances()[index], value))),
                };
                let times: &mut usize = told.entry(*entry).or_default();
                *times += 1;
                let is_same =
                    set.is_some_and(|(variable, value)| values.insert(variable.slot, value).unwrap_or(0) == value);
                if !is_same && *times <= MOST_REPEATS {
                    events.push((tick, node, event, set));
                }
            }
            before = deeds;
        }
        if events.len() > MOST_EVENTS {
            events.drain(MOST_EVENTS / 2..events.len() - MOST_EVENTS / 2);
        }
        let mut lines: FxHashMap<NodeId, usize> = FxHashMap::default();
        let mut line = |node: NodeId| *lines.entry(node).or_insert_with(|| tree.nodes[node].place.line());
        (events.into_iter())
            .map(|(tick, node, event, set)| WitnessEvent {
                tick,
                time: model.clock().seconds(tick),
                node: node.map(|node| names[node].clone()),
                line: node.filter(|node| tree.nodes[*node].place.source.file.is_some()).map(&mut line),
                event: event.to_owned(),
                set: set.map(|(variable, value)| [variable.name.clone(), variable.labels[value].clone()]),
            })
            .collect()
    }
}
