//! The regions R′, S and F of a subtree that runs alone.

use rayon::prelude::*;

use super::graphs::SpareGraphs;
use super::{ChildRegions, PremiseFailure};
use crate::analysis::memoryless::Runner;
use crate::analysis::{Outcome, Plane};
use crate::error::Result;
use crate::expr::{ExprId, Node, Slot};
use crate::model::{Clock, NodeId, Shape, State, Status, Tree};
use crate::tick::{Detail, Machine, Tick};

/// The tree under test, and the starts that it is tested on.
pub struct Experiment<'a> {
    pub runner: Runner<'a>,
    pub graphs: SpareGraphs<'a>,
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
pub enum Membership {
    Success,
    Failure,
    /// In R′, so many ticks from S.
    Attracted(u32),
    /// In none of these: its run ends like this.
    Lost(Outcome),
}

impl Membership {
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
    /// Where each start lies.
    pub memberships: Vec<Membership>,
    /// The longest time to Success seen so far, in ticks.
    pub tau: Option<u64>,
}

impl Subtree {
    pub fn count(&self, is_counted: impl Fn(Membership) -> bool) -> u64 {
        self.memberships.iter().filter(|membership| is_counted(**membership)).count() as u64
    }

    pub fn regions(&self, clock: Clock) -> ChildRegions {
        ChildRegions {
            node: self.name.clone(),
            attracted: self.count(Membership::is_attracted),
            success: self.count(|membership| membership == Membership::Success),
            failure: self.count(|membership| membership == Membership::Failure),
            tau: self.tau.map(|ticks| clock.seconds(ticks)),
        }
    }
}

impl Experiment<'_> {
    /// The node and all under it.
    pub fn cut(&self, top: NodeId) -> Tree {
        self.tree.part(self.short_name(top), top, &self.tree.nodes[top].children)
    }

    pub fn subtree(&self, top: NodeId) -> Result<Subtree> {
        self.measured(self.cut(top))
    }

    fn measured(&self, tree: Tree) -> Result<Subtree> {
        let mut subtree = Subtree { name: tree.name.clone(), tree, memberships: Vec::new(), tau: None };
        subtree.memberships = self.memberships(&subtree, &self.states)?;
        subtree.tau = subtree.memberships.iter().filter_map(|membership| membership.ticks()).max();
        Ok(subtree)
    }

    /// Each child of a node, run alone. With `goals`, a child also succeeds where one of those before it does.
    pub fn children(&self, id: NodeId, goals: &[NodeId]) -> Result<Vec<Subtree>> {
        let children = &self.tree.nodes[id].children;
        let positions: Vec<_> =
            goals.iter().filter_map(|goal| children.iter().position(|child| child == goal)).collect();
        let child = |(position, child): (usize, &NodeId)| {
            let mut parts: Vec<NodeId> =
                positions.iter().filter(|goal| **goal < position).map(|goal| children[*goal]).collect();
            if parts.is_empty() || goals.contains(child) {
                return self.subtree(*child);
            }
            let until: Vec<String> = parts.iter().map(|goal| self.short_name(*goal)).collect();
            parts.push(*child);
            self.measured(self.tree.part(
                format!("{} until {}", self.short_name(*child), until.join(" or ")),
                id,
                &parts,
            ))
        };
        children.par_iter().enumerate().map(child).collect()
    }

    /// The children of a Fallback that only test, and that come before one that acts. They say when its work is done.
    pub fn goals(&self, id: NodeId) -> Vec<NodeId> {
        // Each child is compiled with all of its goals.
        const MOST_GOALS: usize = 8;
        let node = &self.tree.nodes[id];
        if !matches!(node.shape(), Shape::Chain { goes_on: Status::Failure, .. }) {
            return Vec::new();
        }
        let last_action = node.children.iter().rposition(|child| !self.tree.only_tests(*child)).unwrap_or(0);
        node.children[..last_action]
            .iter()
            .copied()
            .filter(|child| self.tree.only_tests(*child))
            .take(MOST_GOALS)
            .collect()
    }

    pub fn memberships(&self, subtree: &Subtree, states: &[Vec<f64>]) -> Result<Vec<Membership>> {
        if states.is_empty() {
            return Ok(Vec::new());
        }
        let machine = Machine::of_runs_after(self.graphs.decide(&subtree.tree, Detail::Plain));
        let memberships =
            self.runner.each(&machine, states, self.horizon, |run| match (Outcome::of(run.stop), run.ticks) {
                (Outcome::Success, 0) => Membership::Success,
                (Outcome::Failure, 0) => Membership::Failure,
                (Outcome::Success, ticks) => Membership::Attracted(ticks as u32),
                (outcome, _) => Membership::Lost(outcome),
            });
        self.graphs.take_back(machine);
        memberships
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

    pub fn flaw(&self, state: &[f64], detail: String) -> PremiseFailure {
        PremiseFailure { witness: Some(self.named(state)), detail }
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
