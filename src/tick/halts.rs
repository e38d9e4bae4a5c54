//! Halts in btspace's own trees, whose nodes otherwise just forget what a tick does not reach.
//!
//! A Running node is halted when a node above it returns without having ticked it, or finishes.

use indexmap::IndexMap;

use super::Tick;
use crate::expr::{ExprId, Graph, Slot, SlotKind};
use crate::model::{Event, Kind, NodeId, Status};

#[derive(Clone, Copy)]
struct Watched {
    /// Memory: whether the node is Running.
    running: Slot,
    /// Whether this tick has reached it.
    ticked: Slot,
    /// For a leaf, the ticks that it has been Running.
    ticks: ExprId,
}

/// The nodes whose halts matter.
pub struct Halts(IndexMap<NodeId, Watched>);

impl Halts {
    pub fn new(tick: &mut Tick) -> Self {
        let tree = tick.tree;
        let has_effect =
            |id: NodeId| tree.nodes[id].leaf().is_some_and(|leaf| leaf.may_run() && !leaf.on_halt.is_empty());
        let mut nodes = tree.under(tree.root);
        nodes.retain(|id| has_effect(*id) || tick.events.follows(*id));
        let watch = |id| {
            let (running, ticked) = (tick.new_memory(), tick.temporary(SlotKind::Discrete, Graph::ZERO));
            let is_running = tick.graph().flag(running);
            tick.events.running.entry(id).and_modify(|answer| *answer = is_running);
            (id, Watched { running, ticked, ticks: Graph::ZERO })
        };
        Self(nodes.into_iter().map(watch).collect())
    }

    /// Announces that the node is ticked, and perhaps that it starts.
    pub fn enter(&self, tick: &mut Tick, id: NodeId) {
        tick.announce(id, Event::Ticked);
        if let Some(watched) = self.0.get(&id) {
            let is_running = tick.graph().flag(watched.running);
            tick.announce_start(id, is_running);
        }
    }

    pub fn set_clock(&mut self, id: NodeId, ticks: ExprId) {
        self.0.entry(id).and_modify(|watched| watched.ticks = ticks);
    }

    /// The watched nodes that `id` may halt.
    fn below(&self, tick: &Tick, id: NodeId) -> Vec<NodeId> {
        let can_halt =
            matches!(tick.tree.nodes[id].kind, Kind::Chain { .. } | Kind::Parallel { .. } | Kind::Timeout { .. });
        let under = if can_halt && !self.0.is_empty() { tick.tree.under(id) } else { Vec::new() };
        under.into_iter().skip(1).filter(|node| self.0.contains_key(node)).collect()
    }

    /// Whether [`Self::leave`] has anything to do for this node.
    pub fn concern(&self, tick: &Tick, id: NodeId) -> bool {
        self.0.contains_key(&id) || !self.below(tick, id).is_empty()
    }

    /// Halts what the node leaves behind as it returns `status`, from left to right.
    pub fn leave(&self, tick: &mut Tick, id: NodeId, status: Status) {
        for node in self.below(tick, id) {
            let Watched { running, ticked, ticks } = self.0[&node];
            let graph = tick.graph();
            let (is_running, is_ticked) = (graph.flag(running), graph.flag(ticked));
            let is_dropped = if status == Status::Running { graph.not(is_ticked) } else { Graph::TRUE };
            let is_halted = graph.and(is_running, is_dropped);
            let after = tick.program.only_if(is_halted);
            tick.program.set(running, Graph::ZERO);
            tick.announce(node, Event::Halted);
            if let Some(leaf) = tick.tree.nodes[node].leaf() {
                tick.halt_leaf(node, leaf, ticks);
            }
            tick.program.place(after);
        }
        if let Some(&Watched { running, ticked, .. }) = self.0.get(&id) {
            let is_running = if status == Status::Running { Graph::ONE } else { Graph::ZERO };
            tick.program.assign(vec![(running, is_running), (ticked, Graph::ONE)]);
        }
    }
}
