//! What analyses may know of a node, whichever notation it was written in.
//!
//! [`TreeNode::shape`] is the one table from kinds of node to shapes. What a node does in a tick is in `tick`.

use super::xml::{Keeps, XmlRule};
use super::{Kind, LeafUse, NodeId, Status, Tree, TreeNode};
use crate::expr::ExprId;

/// The part that a node plays in its tree. A tree file's pre- and postconditions do not change it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    /// A leaf that only tests.
    Condition,
    /// Any other leaf.
    Action,
    /// Ticks its children in turn while they return `goes_on`: Success for a Sequence, Failure for a Fallback.
    /// With `memory` it resumes at the child that was Running.
    Chain { goes_on: Status, memory: bool },
    /// Ticks every child, and succeeds once `needed` of them do.
    Parallel { needed: usize, memory: bool },
    /// Ticks its one child, and returns a function of the child's status.
    Relabel { success: Status, failure: Status },
    /// It has timers, counts or rules of its own.
    Other,
}

impl Shape {
    /// The shape of a node that returns just what its child does.
    const TRANSPARENT: Self = Self::Relabel { success: Status::Success, failure: Status::Failure };

    fn of_leaf(leaf: &LeafUse) -> Self {
        if leaf.is_condition() { Self::Condition } else { Self::Action }
    }
}

impl TreeNode {
    pub fn shape(&self) -> Shape {
        let relabel = |success, failure| Shape::Relabel { success, failure };
        match &self.kind {
            Kind::Leaf(leaf) => Shape::of_leaf(leaf),
            &Kind::Chain { goes_on, memory } => Shape::Chain { goes_on, memory },
            &Kind::Parallel { needed, memory } => Shape::Parallel { needed, memory },
            Kind::Invert => relabel(Status::Failure, Status::Success),
            Kind::Force(status) => relabel(*status, *status),
            Kind::Loop => relabel(Status::Running, Status::Failure),
            Kind::Count { .. } | Kind::Timeout { .. } => Shape::Other,
            Kind::Xml(node) => match &node.rule {
                XmlRule::Leaf(leaf) => Shape::of_leaf(leaf),
                XmlRule::Script(script)
                    if script.effects.iter().all(|effect| matches!(effect, super::xml::Effect::Throw(..))) =>
                {
                    Shape::Condition
                }
                XmlRule::Script(_) => Shape::Action,
                &XmlRule::Reactive(goes_on) => Shape::Chain { goes_on, memory: false },
                &XmlRule::Chain { goes_on, yields: false, keeps: Keeps::Nothing } => {
                    Shape::Chain { goes_on, memory: true }
                }
                XmlRule::Map(success, failure) => relabel(*success, *failure),
                XmlRule::SubTree | XmlRule::GoalUpdater => Shape::TRANSPARENT,
                _ => Shape::Other,
            },
        }
    }

    /// The predicates that decide the status of a node with no children.
    pub fn guards(&self) -> Vec<ExprId> {
        match self.xml().map(|node| &node.rule) {
            Some(XmlRule::Script(script)) => vec![script.holds],
            _ => self.leaf().map_or_else(Vec::new, LeafUse::guards),
        }
    }

    /// Whether a tree file gives the node a pre- or postcondition.
    pub fn has_hooks(&self) -> bool {
        self.xml().is_some_and(|node| !node.hooks.written.is_empty())
    }
}

impl Tree {
    /// Whether the subtree at `top` is made of conditions alone, so that it is never Running.
    pub fn only_tests(&self, top: NodeId) -> bool {
        self.under(top).into_iter().all(|id| match self.nodes[id].shape() {
            Shape::Condition | Shape::Chain { .. } | Shape::Parallel { .. } => true,
            Shape::Relabel { success, .. } => success != Status::Running,
            Shape::Action | Shape::Other => false,
        })
    }

    /// The children of a Sequence or Fallback that are passed over while a later child is Running.
    pub fn unchecked_children(&self, id: NodeId) -> &[NodeId] {
        let TreeNode { children, .. } = &self.nodes[id];
        match self.nodes[id].shape() {
            Shape::Chain { memory: true, .. } => {
                &children[..children.iter().rposition(|child| !self.only_tests(*child)).unwrap_or(0)]
            }
            _ => &[],
        }
    }

    /// The first node at or under `top` that does more than pass on its child's status, as a SubTree does.
    pub fn unwrapped(&self, top: NodeId) -> NodeId {
        let node = &self.nodes[top];
        if node.shape() == Shape::TRANSPARENT && !node.has_hooks() { self.unwrapped(node.children[0]) } else { top }
    }

    /// The node `top` with these of its children, as a tree that ends when `top` finishes.
    ///
    /// Only those nodes are copied, since an analysis of a wide node needs a copy for each child.
    pub fn part(&self, name: String, top: NodeId, children: &[NodeId]) -> Self {
        let mut ids: Vec<NodeId> = children.iter().flat_map(|child| self.under(*child)).chain([top]).collect();
        ids.sort_unstable();
        let renumber = |id: NodeId| ids.partition_point(|other| *other < id);
        let copy = |id: &NodeId| {
            let TreeNode { kind, children: own, label, name, aliases, place } = &self.nodes[*id];
            let children = if *id == top { children } else { own }.iter().map(|child| renumber(*child)).collect();
            let (label, name, aliases) = (label.clone(), name.clone(), aliases.clone());
            TreeNode { kind: kind.clone(), children, label, name, aliases, place: place.clone() }
        };
        let (mut nodes, root): (Vec<TreeNode>, _) = (ids.iter().map(copy).collect(), renumber(top));
        if let Kind::Xml(node) = &mut nodes[root].kind {
            node.driver.loops = false;
        }
        Self { name, nodes, root }
    }
}
