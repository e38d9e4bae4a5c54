//! Why the λ test or a lemma says nothing of a tree: as data, and in words.

use std::fmt;

use serde::Serialize;

use crate::model::{Model, NodeId, Shape, State, Tree};

/// The kind of reason for which the λ test or a lemma does not apply.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Inapplicable {
    /// A node carries something from tick to tick.
    Memory,
    /// A node assigns a variable in the middle of a tick.
    InstantEffect,
    /// The theory does not cover a kind of node.
    UncoveredNode,
    /// A premise that the lemma needs fails.
    FailedPremise,
    /// The premises held in every sample, but a run contradicts the conclusion.
    FailedConclusion,
}

/// A reason with its particulars. Nodes go by their labels.
#[derive(Clone, Debug)]
pub(crate) enum Objection {
    ReadsElapsed(String),
    Memory(String),
    InstantEffect(String),
    UncoveredNode(String),
    FailedPremise(String),
    /// The run from this start does not succeed in the predicted time.
    LateRun(State),
}

impl Objection {
    /// Why the status and motion of the subtree at `top` are not functions of the state alone, if they are not.
    pub fn to_memoryless(model: &Model, tree: &Tree, top: NodeId) -> Option<Self> {
        let scope = &model.0.scope;
        tree.under(top).into_iter().find_map(|id| {
            let node = &tree.nodes[id];
            let objection = match node.shape() {
                _ if node.leaf().is_some_and(|leaf| leaf.is_timed(scope)) => Self::ReadsElapsed,
                _ if !node.affected().is_empty() => Self::InstantEffect,
                // To resume at the first child is to start afresh.
                Shape::Chain { .. } if !node.has_hooks() && tree.unchecked_children(id).is_empty() => return None,
                _ if node.has_memory(scope) => Self::Memory,
                Shape::Other => Self::UncoveredNode,
                _ => return None,
            };
            Some(objection(node.label.clone()))
        })
    }

    pub fn cause(&self) -> Inapplicable {
        match self {
            Self::ReadsElapsed(_) | Self::Memory(_) => Inapplicable::Memory,
            Self::InstantEffect(_) => Inapplicable::InstantEffect,
            Self::UncoveredNode(_) => Inapplicable::UncoveredNode,
            Self::FailedPremise(_) => Inapplicable::FailedPremise,
            Self::LateRun(_) => Inapplicable::FailedConclusion,
        }
    }
}

impl fmt::Display for Objection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::ReadsElapsed(leaf) => write!(f, "`{leaf}` reads `elapsed`, which is memory"),
            Self::Memory(node) => write!(f, "`{node}` has memory"),
            Self::InstantEffect(node) => write!(f, "`{node}` has an instant effect"),
            Self::UncoveredNode(node) => write!(f, "`{node}` is not one of the nodes that the theory covers"),
            Self::FailedPremise(premise) => write!(f, "the premise \"{premise}\" fails"),
            Self::LateRun(start) => write!(f, "the run from {start} does not succeed within the predicted time"),
        }
    }
}
