//! The shape of a tree, which needs no model.

use indexmap::IndexMap;
use serde::Serialize;

use crate::behavior_tree::BehaviorTree;
use crate::model::{NodeId, Shape, Status, Tree};

/// The part that a node plays, which decides how it is drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum NodeKind {
    /// It chooses among its children, as a Sequence does.
    Control,
    /// It has one child.
    Decorator,
    /// A leaf that can be Running.
    Action,
    /// A leaf that only tests.
    Condition,
}

/// A node with everything below it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct NodeOutline {
    /// The node without its children, as in `GoTo(3)`, `Sequence` or `Parallel(2)`.
    pub label: String,
    /// The part that it plays.
    pub kind: NodeKind,
    /// Its sign in the usual notation, if it has one: `→`, `?` or `⇉ M`, with `*` for memory.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub symbol: Option<String>,
    /// The name of the tree that it is the root of.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// The pre- and postconditions of a node in a tree file, by attribute, such as `_skipIf`.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub conditions: IndexMap<&'static str, String>,
    /// Its children, from left to right.
    pub children: Vec<NodeOutline>,
}

impl NodeOutline {
    /// A node with no symbol and no name.
    pub(super) fn new(label: impl Into<String>, kind: NodeKind, children: impl IntoIterator<Item = Self>) -> Self {
        Self {
            label: label.into(),
            kind,
            symbol: None,
            name: None,
            conditions: IndexMap::new(),
            children: children.into_iter().collect(),
        }
    }

    /// The subtree at `top`.
    pub(crate) fn of(tree: &Tree, top: NodeId) -> Self {
        let node = &tree.nodes[top];
        let (kind, symbol) = match node.shape() {
            Shape::Condition => (NodeKind::Condition, None),
            shape @ (Shape::Chain { .. } | Shape::Parallel { .. }) => (NodeKind::Control, symbol(shape)),
            _ if node.children.is_empty() => (NodeKind::Action, None),
            _ if node.children.len() == 1 => (NodeKind::Decorator, None),
            _ => (NodeKind::Control, None),
        };
        let children = node.children.iter().map(|child| Self::of(tree, *child));
        let conditions = node.xml().map(|xml| xml.hooks.written.clone()).unwrap_or_default();
        Self { symbol, name: node.name.clone(), conditions, ..Self::new(&node.label, kind, children) }
    }
}

/// The usual sign of a shape, if it has one.
pub(super) fn symbol(shape: Shape) -> Option<String> {
    let star = |memory| if memory { "*" } else { "" };
    match shape {
        Shape::Chain { goes_on: Status::Success, memory } => Some(format!("→{}", star(memory))),
        Shape::Chain { memory, .. } => Some(format!("?{}", star(memory))),
        Shape::Parallel { needed, memory } => Some(format!("⇉{} {needed}", star(memory))),
        _ => None,
    }
}

impl BehaviorTree {
    /// The tree's shape, with named trees expanded.
    pub fn outline(&self) -> NodeOutline {
        NodeOutline::of(&self.tree, self.tree.root)
    }
}
