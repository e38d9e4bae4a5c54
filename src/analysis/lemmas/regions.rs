//! The regions R′, S and F of a subtree that runs alone.

use rayon::prelude::*;

use super::{ChildRegions, Flaw};
use crate::analysis::memoryless::Runner;
use crate::analysis::{Outcome, Plane};
use crate::error::Result;
use crate::expr::{ExprId, Node, Slot};
use crate::model::{Clock, NodeId, State, Status, Tree};
use crate::tick::{Machine, Tick};

/// The tree under test, and the starts that it is tested on.
pub struct Lab<'a> {
    pub runner: Runner<'a>,
    pub tree: &'a Tree,
    pub plane: Plane,
    /// The index of each of `states` among the plane's starts.
    pub indices: Vec<u64>,
    pub states: Vec<Vec<f64>>,
    pub horizon: u64,
    pub seed: u64,
}

/// The region that a state lies in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Place {
    Success,
    Failure,
    /// In R′, so many ticks from S.
    Attracted(u32),
    /// In none of these: its run ends like this.
    Lost(Outcome),
}

impl Place {
    pub fn ticks(self) -> Option<u64> {
        if let Self::Attracted(ticks) = self { Some(ticks.into()) } else { None }
    }

    pub fn is_attracted(self) -> bool {
        self.ticks().is_some()
    }

    /// Whether it is in R′ ∪ S.
    pub fn succeeds(self) -> bool {
        self == Self::Success || self.is_attracted()
    }

    /// What a subtree does from here, to follow its name.
    pub fn describe(self) -> &'static str {
        match self {
            Self::Success => "returns Success",
            Self::Failure => "returns Failure",
            Self::Attracted(_) | Self::Lost(Outcome::Success) => "is Running and goes on to succeed",
            Self::Lost(Outcome::Failure) => "is Running but goes on to fail",
            Self::Lost(Outcome::Running) => "is Running and does not succeed within the horizon",
            Self::Lost(Outcome::Diverged) => "diverges",
        }
    }
}

/// A node as a tree of its own.
pub struct Subtree {
    pub name: String,
    pub tree: Tree,
    machine: Machine,
    /// Where each start lies.
    pub places: Vec<Place>,
    /// The longest time to Success seen so far, in ticks.
    pub tau: Option<u64>,
}

impl Subtree {
    pub fn count(&self, is_counted: impl Fn(Place) -> bool) -> u64 {
        self.places.iter().filter(|place| is_counted(**place)).count() as u64
    }

    pub fn regions(&self, clock: Clock) -> ChildRegions {
        ChildRegions {
            node: self.name.clone(),
            attracted: self.count(Place::is_attracted),
            success: self.count(|place| place == Place::Success),
            failure: self.count(|place| place == Place::Failure),
            tau: self.tau.map(|ticks| clock.seconds(ticks)),
        }
    }
}

impl Lab<'_> {
    /// The node and all under it. Only those nodes are copied, since a wide node needs a copy for each child.
    pub fn cut(&self, top: NodeId) -> Tree {
        let mut ids = self.tree.under(top);
        ids.sort_unstable();
        let renumber = |id: NodeId| ids.partition_point(|other| *other < id);
        let mut nodes: Vec<_> = ids.iter().map(|id| self.tree.nodes[*id].clone()).collect();
        nodes.iter_mut().flat_map(|node| &mut node.children).for_each(|child| *child = renumber(*child));
        Tree { name: self.short_name(top), nodes, root: renumber(top) }
    }

    pub fn subtree(&self, top: NodeId) -> Result<Subtree> {
        let tree = self.cut(top);
        let machine = Machine::of_runs(self.runner.model, &tree);
        let mut subtree = Subtree { name: tree.name.clone(), tree, machine, places: Vec::new(), tau: None };
        subtree.places = self.places(&subtree, &self.states)?;
        subtree.tau = subtree.places.iter().filter_map(|place| place.ticks()).max();
        Ok(subtree)
    }

    pub fn children(&self, id: NodeId) -> Result<Vec<Subtree>> {
        self.tree.nodes[id].children.par_iter().map(|child| self.subtree(*child)).collect()
    }

    pub fn places(&self, subtree: &Subtree, states: &[Vec<f64>]) -> Result<Vec<Place>> {
        self.runner.each(&subtree.machine, states, self.horizon, |run| match (Outcome::of(run.stop), run.ticks) {
            (Outcome::Success, 0) => Place::Success,
            (Outcome::Failure, 0) => Place::Failure,
            (Outcome::Success, ticks) => Place::Attracted(ticks as u32),
            (outcome, _) => Place::Lost(outcome),
        })
    }

    /// The node's name as a tree, else its notation.
    pub fn short_name(&self, id: NodeId) -> String {
        self.tree.nodes[id]
            .name
            .clone()
            .filter(|_| self.tree.nodes[id].leaf().is_none())
            .unwrap_or_else(|| self.tree.notation(id))
    }

    pub fn named(&self, state: &[f64]) -> State {
        self.runner.model.named_state(state)
    }

    pub fn flaw(&self, state: &[f64], detail: String) -> Flaw {
        Flaw { witness: Some(self.named(state)), detail }
    }

    /// Tallies that hold the state of the last tick that came here.
    pub fn remember_state(&self, tick: &mut Tick) -> Vec<Slot> {
        let slots = self.runner.model.state_slots();
        let copies: Vec<Slot> = slots.iter().map(|_| tick.new_tally(0.0)).collect();
        let writes = copies.iter().zip(slots).map(|(copy, slot)| (*copy, tick.graph().read(slot))).collect();
        tick.program.assign(writes);
        copies
    }
}

/// Whether the node was ticked and returned `status`. The tick must be traced.
pub fn returned(tick: &mut Tick, node: NodeId, status: Status) -> ExprId {
    let choice = tick.node_status(node);
    tick.graph().add(Node::Chosen(choice, status as u32))
}
