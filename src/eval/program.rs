//! What one tick does: straight-line blocks, joined by branches.
//!
//! Branches lead forwards, except at the end of a loop, whose body counts its own fuel or is left by a [`Draw`]. So an
//! evaluator of many runs can take the blocks in order and skip those that no run has reached.

use std::fmt;
use std::sync::Arc;

use nalgebra::DVector;

use super::Draw;
use crate::expr::{Choice, ExprId, Graph, Node, Slot};

/// The index of a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Label(pub usize);

/// A way for a run to end. Whoever builds the program says what each means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct StopId(pub usize);

/// Rust code in the program. It can be sampled, but nothing can be proved of it.
#[derive(Clone)]
pub struct Call {
    pub name: String,
    pub arguments: Vec<Slot>,
    pub results: Vec<Slot>,
    pub function: Arc<CallFunction>,
}

// As for `model::Closures`, whose code it calls.
impl std::panic::UnwindSafe for Call {}
impl std::panic::RefUnwindSafe for Call {}

/// Takes the arguments and fills in the results.
pub type CallFunction = dyn Fn(&DVector<f64>, &mut [f64]) + Send + Sync;

impl fmt::Debug for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "call {}", self.name)
    }
}

#[derive(Clone, Debug)]
pub enum Step {
    /// Evaluates every expression, then writes every slot.
    Assign(Vec<(Slot, ExprId)>),
    Choose(Choice, u32),
    /// Records that some run came this way.
    Mark(usize),
    Call(Call),
    Draw(Draw),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Exit {
    Jump(Label),
    Branch {
        condition: ExprId,
        yes: Label,
        no: Label,
    },
    /// Cases are sorted by value. An unset choice takes `otherwise`.
    Switch {
        choice: Choice,
        cases: Vec<(u32, Label)>,
        otherwise: Label,
    },
    Stop(StopId),
    /// The tick is over and the run goes on.
    Next,
}

impl Exit {
    pub fn targets(&self) -> Vec<Label> {
        match self {
            Self::Jump(to) => vec![*to],
            Self::Branch { yes, no, .. } => vec![*yes, *no],
            Self::Switch { cases, otherwise, .. } => cases.iter().map(|case| case.1).chain([*otherwise]).collect(),
            Self::Stop(_) | Self::Next => Vec::new(),
        }
    }

    pub fn retarget(&mut self, mut new: impl FnMut(Label) -> Label) {
        match self {
            Self::Jump(to) => *to = new(*to),
            Self::Branch { yes, no, .. } => (*yes, *no) = (new(*yes), new(*no)),
            Self::Switch { cases, otherwise, .. } => {
                cases.iter_mut().for_each(|case| case.1 = new(case.1));
                *otherwise = new(*otherwise);
            }
            Self::Stop(_) | Self::Next => {}
        }
    }

    /// Where a switch leads for a value of its choice.
    pub fn case(cases: &[(u32, Label)], otherwise: Label, value: Option<u32>) -> Label {
        value
            .and_then(|value| cases.binary_search_by_key(&value, |case| case.0).ok())
            .map_or(otherwise, |at| cases[at].1)
    }
}

#[derive(Clone, Debug)]
pub struct Block {
    pub steps: Vec<Step>,
    pub exit: Exit,
}

impl Block {
    /// Whether the block only ends the tick.
    pub fn does_nothing(&self) -> bool {
        self.steps.is_empty() && self.exit == Exit::Next
    }

    /// The expressions that the block evaluates.
    pub fn expressions(&self) -> impl Iterator<Item = ExprId> + '_ {
        let assigned =
            self.steps.iter().flat_map(|step| if let Step::Assign(writes) = step { writes.as_slice() } else { &[] });
        let condition = if let Exit::Branch { condition, .. } = self.exit { Some(condition) } else { None };
        assigned.map(|write| write.1).chain(condition)
    }
}

/// A tick starts at the first block.
///
/// Take `Fallback(AtGoal, Move)`, where `AtGoal` is the condition `x >= 9` and `Move` has `next.x = "x + 2"`.
/// The program of its plain runs prints as follows, with `x` in slot `s0`:
///
/// ```text
/// b0:
///   e9 = less(s0, 9)         # `x >= 9` is stored as `not x < 9`
///   e10 = not(e9)
///   if e10 then b1 else b2   # AtGoal is this branch, and the Fallback is where its sides lead
/// b1:
///   stop 4                   # the machine's `Stop::Success`
/// b2:
///   mark 1                   # Move acts
///   e12 = add(s0, 2)
///   s0 <- e12
///   next tick
/// ```
#[derive(Clone, Debug)]
pub struct Program {
    pub graph: Graph,
    pub blocks: Vec<Block>,
}

impl Program {
    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        self.blocks.iter().flat_map(|block| &block.steps)
    }

    /// The marks that some path can reach.
    pub fn marks(&self) -> impl Iterator<Item = usize> + '_ {
        self.steps().filter_map(|step| if let Step::Mark(mark) = step { Some(*mark) } else { None })
    }

    /// About the operations of a tick that passes every block. Each weight of a matrix is one.
    pub fn operations(&self) -> u64 {
        (self.blocks.len() + self.steps().count() + self.expressions().len()) as u64 + self.weights()
    }

    /// The weights of the matrices and networks that such a tick multiplies by.
    pub fn weights(&self) -> u64 {
        let weights = |id: ExprId| match self.graph.node(id) {
            Node::Dense { matrix, row, .. } => self.graph.matrix(matrix).row(row).len() as u64,
            _ => 0,
        };
        self.expressions().into_iter().map(weights).sum()
    }

    fn expressions(&self) -> Vec<ExprId> {
        self.graph.walk(self.blocks.iter().flat_map(Block::expressions))
    }

    /// The name of the first piece of Rust code in the program, if there is any.
    pub fn first_call(&self) -> Option<&str> {
        self.steps().find_map(|step| if let Step::Call(call) = step { Some(call.name.as_str()) } else { None })
    }
}
