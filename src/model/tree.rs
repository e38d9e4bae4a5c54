//! Trees with every name expanded.

use std::sync::Arc;

use super::xml::{XmlNode, XmlRule};
use super::{LeafUse, Scope, Status};
use crate::error::{Error, Place, Result};

/// The index of a node in its [`Tree`].
pub type NodeId = usize;

#[derive(Clone, Debug)]
pub enum Kind {
    Leaf(Box<LeafUse>),
    /// Ticks its children in turn while they return `goes_on`: Success for a Sequence, Failure for a Fallback.
    Chain {
        goes_on: Status,
        memory: bool,
    },
    Parallel {
        needed: usize,
        memory: bool,
    },
    Invert,
    /// Turns Success and Failure into this.
    Force(Status),
    Loop,
    /// Runs its child until that has returned `counted` so many times: Success for Repeat, Failure for Retry.
    Count {
        counted: Status,
        times: u64,
    },
    Timeout {
        ticks: u64,
    },
    /// Any node of a tree file, its leaves too.
    Xml(Box<XmlNode>),
}

#[derive(Clone, Debug)]
pub struct TreeNode {
    pub kind: Kind,
    pub children: Vec<NodeId>,
    /// The node without its children, as in `GoTo(3)`, `Sequence` or `Parallel(2)`.
    pub label: String,
    /// The name of the tree that this node is the root of.
    pub name: Option<String>,
    /// What else a claim may call it: each tree that it is the root of, or its ID in a tree file.
    pub aliases: Vec<String>,
    pub place: Place,
}

impl TreeNode {
    pub fn leaf(&self) -> Option<&LeafUse> {
        match &self.kind {
            Kind::Leaf(leaf) => Some(leaf),
            Kind::Xml(node) if let XmlRule::Leaf(leaf) = &node.rule => Some(leaf),
            _ => None,
        }
    }

    pub fn xml(&self) -> Option<&XmlNode> {
        if let Kind::Xml(node) = &self.kind { Some(node) } else { None }
    }

    /// The state variables that the node assigns in the middle of a tick.
    pub fn affected(&self) -> Vec<usize> {
        self.xml().map_or_else(|| self.leaf().into_iter().flat_map(LeafUse::affected).collect(), XmlNode::affected)
    }

    /// Whether the node itself carries anything from tick to tick.
    pub fn has_memory(&self, scope: &Scope) -> bool {
        match &self.kind {
            Kind::Leaf(leaf) => leaf.has_memory(scope),
            Kind::Chain { memory, .. } | Kind::Parallel { memory, .. } => *memory,
            Kind::Count { .. } | Kind::Timeout { .. } => true,
            Kind::Invert | Kind::Force(_) | Kind::Loop => false,
            Kind::Xml(node) => node.has_memory(scope),
        }
    }
}

/// Each use of a leaf or of a named tree has nodes of its own.
#[derive(Clone, Debug)]
pub struct Tree {
    pub name: String,
    pub nodes: Vec<TreeNode>,
    pub root: NodeId,
}

impl Tree {
    pub fn find<'a>(trees: &'a [Arc<Self>], name: &str) -> Result<&'a Arc<Self>> {
        let unknown = || {
            Error::new(format!("the model has no tree `{name}`"))
                .suggest(name, trees.iter().map(|tree| tree.name.as_str()))
        };
        trees.iter().find(|tree| tree.name == name).ok_or_else(unknown)
    }

    /// The tree `main`, else the first.
    pub fn default_of(trees: &[Arc<Self>]) -> &Arc<Self> {
        trees.iter().find(|tree| tree.name == "main").unwrap_or(&trees[0])
    }

    /// `top` and every node under it, each before its children.
    pub fn under(&self, top: NodeId) -> Vec<NodeId> {
        let (mut found, mut waiting) = (Vec::new(), vec![top]);
        while let Some(id) = waiting.pop() {
            found.push(id);
            waiting.extend(self.nodes[id].children.iter().rev());
        }
        found
    }

    /// The leaves under `top`, from left to right.
    pub fn leaves(&self, top: NodeId) -> impl Iterator<Item = (NodeId, &LeafUse)> {
        self.under(top).into_iter().filter_map(|id| Some((id, self.nodes[id].leaf()?)))
    }

    /// The first node at or under `top` that has memory.
    pub fn first_with_memory(&self, top: NodeId, scope: &Scope) -> Option<NodeId> {
        self.under(top).into_iter().find(|id| self.nodes[*id].has_memory(scope))
    }

    /// For each node, its name or else its label. Nodes that share one are numbered, as in `Drive #2`.
    pub fn distinct_names(&self) -> Vec<String> {
        let name = |id: NodeId| self.nodes[id].name.as_ref().unwrap_or(&self.nodes[id].label);
        let mut uses: indexmap::IndexMap<&String, Vec<NodeId>> = Default::default();
        self.under(self.root).into_iter().for_each(|id| uses.entry(name(id)).or_default().push(id));
        let mut names = vec![String::new(); self.nodes.len()];
        for (name, nodes) in uses {
            for (number, id) in (1..).zip(&nodes) {
                names[*id] = if nodes.len() == 1 { name.clone() } else { format!("{name} #{number}") };
            }
        }
        names
    }

    /// The subtree at `top` in tree notation.
    pub fn notation(&self, top: NodeId) -> String {
        let TreeNode { label, children, .. } = &self.nodes[top];
        if children.is_empty() {
            return label.clone();
        }
        let children: Vec<String> = children.iter().map(|child| self.notation(*child)).collect();
        let head = label.strip_suffix(')').map_or_else(|| format!("{label}("), |open| format!("{open}, "));
        format!("{head}{})", children.join(", "))
    }
}
