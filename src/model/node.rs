//! Trees as they are written.

use super::Leaf;
use super::xml::XmlForm;
use crate::expr::Formula;

/// A tree under construction. Children may be nodes, leaves or tree notation.
///
/// ```
/// use btspace::{Leaf, Node};
///
/// let at_goal = Leaf::condition("AtGoal", "x >= 10");
/// let drive = Leaf::action("Drive").rate("x", 1);
/// let reach_goal = Node::fallback([at_goal, drive]);
/// let mission = Node::sequence([reach_goal, "Retry(3, Dock)".into()]);
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Node(pub(crate) NodeForm);

#[derive(Clone, Debug)]
pub(crate) enum NodeForm {
    Notation(Formula),
    Leaf(Box<Leaf>),
    Xml(Box<XmlForm>),
    /// An inner node by its name in tree notation.
    Inner {
        name: &'static str,
        number: Option<Formula>,
        children: Vec<Node>,
    },
}

impl Node {
    pub(crate) fn xml(form: XmlForm) -> Self {
        Self(NodeForm::Xml(Box::new(form)))
    }

    /// The tree file that this node stands for, if it does.
    pub(crate) fn file(&self) -> Option<&XmlForm> {
        if let NodeForm::Xml(form) = &self.0 { Some(form) } else { None }
    }

    fn inner(name: &'static str, number: Option<Formula>, children: impl IntoIterator<Item = impl Into<Self>>) -> Self {
        Self(NodeForm::Inner { name, number, children: children.into_iter().map(Into::into).collect() })
    }

    /// The first child that does not return Success decides, else the last.
    pub fn sequence(children: impl IntoIterator<Item = impl Into<Self>>) -> Self {
        Self::inner("Sequence", None, children)
    }

    /// The first child that does not return Failure decides, else the last.
    pub fn fallback(children: impl IntoIterator<Item = impl Into<Self>>) -> Self {
        Self::inner("Fallback", None, children)
    }

    /// Ticks every child. Success once `needed` of them succeed; Failure once too many fail for that.
    pub fn parallel(needed: usize, children: impl IntoIterator<Item = impl Into<Self>>) -> Self {
        Self::inner("Parallel", Some(needed.into()), children)
    }

    /// A Sequence that resumes at the child that was Running.
    pub fn memory_sequence(children: impl IntoIterator<Item = impl Into<Self>>) -> Self {
        Self::inner("MemorySequence", None, children)
    }

    /// A Fallback that resumes at the child that was Running.
    pub fn memory_fallback(children: impl IntoIterator<Item = impl Into<Self>>) -> Self {
        Self::inner("MemoryFallback", None, children)
    }

    /// Finished children keep their result unticked. Success at `needed`; else Failure once none runs.
    pub fn memory_parallel(needed: usize, children: impl IntoIterator<Item = impl Into<Self>>) -> Self {
        Self::inner("MemoryParallel", Some(needed.into()), children)
    }

    /// Exchanges Success and Failure.
    pub fn invert(child: impl Into<Self>) -> Self {
        Self::inner("Invert", None, [child])
    }

    /// Turns Failure into Success.
    pub fn force_success(child: impl Into<Self>) -> Self {
        Self::inner("ForceSuccess", None, [child])
    }

    /// Turns Success into Failure.
    pub fn force_failure(child: impl Into<Self>) -> Self {
        Self::inner("ForceFailure", None, [child])
    }

    /// `Loop`: Failure if the child fails, else Running.
    pub fn looping(child: impl Into<Self>) -> Self {
        Self::inner("Loop", None, [child])
    }

    /// Success at the child's `times`-th Success. Its Failure passes through.
    pub fn repeat(times: u32, child: impl Into<Self>) -> Self {
        Self::inner("Repeat", Some(times.into()), [child])
    }

    /// Failure at the child's `attempts`-th Failure. Its Success passes through.
    pub fn retry(attempts: u32, child: impl Into<Self>) -> Self {
        Self::inner("Retry", Some(attempts.into()), [child])
    }

    /// Failure if the child is still Running `seconds` after this node's first tick.
    pub fn timeout(seconds: impl Into<Formula>, child: impl Into<Self>) -> Self {
        Self::inner("Timeout", Some(seconds.into()), [child])
    }

    /// The pieces of tree notation in this node.
    pub(super) fn notations(&self) -> Vec<&Formula> {
        match &self.0 {
            NodeForm::Notation(notation) => vec![notation],
            NodeForm::Leaf(_) | NodeForm::Xml(_) => Vec::new(),
            NodeForm::Inner { children, .. } => children.iter().flat_map(Self::notations).collect(),
        }
    }

    /// The leaves that stand in this node itself, not behind a name.
    pub(crate) fn inline_leaves(&self) -> Vec<&Leaf> {
        match &self.0 {
            NodeForm::Notation(_) | NodeForm::Xml(_) => Vec::new(),
            NodeForm::Leaf(leaf) => vec![leaf],
            NodeForm::Inner { children, .. } => children.iter().flat_map(Self::inline_leaves).collect(),
        }
    }
}

impl From<Leaf> for Node {
    fn from(leaf: Leaf) -> Self {
        Self(NodeForm::Leaf(Box::new(leaf)))
    }
}

impl From<&Leaf> for Node {
    fn from(leaf: &Leaf) -> Self {
        leaf.clone().into()
    }
}

impl From<Formula> for Node {
    fn from(notation: Formula) -> Self {
        Self(NodeForm::Notation(notation))
    }
}

impl From<&str> for Node {
    fn from(notation: &str) -> Self {
        Formula::from(notation).into()
    }
}
