//! Why a method has not found a proof.

use super::Corners;
use crate::eval::enclose::PathDoubt;
use crate::expr::ExprId;
use crate::expr::Node;
use crate::kernel::ProofMethod;
use crate::model::NodeId;
use crate::model::Tree;
use crate::tick::{Machine, Stop};

/// Where one method has come to.
#[derive(Clone, Debug)]
pub struct Setback {
    pub method: ProofMethod,
    pub hindrance: Hindrance,
    /// The leaf with the guard that the sets straddled.
    pub guard: Option<NodeId>,
    /// The share of the starts that is proved.
    pub proved_share: f64,
    /// Whether that share was still growing at the end.
    pub is_progressing: bool,
    /// Boxes that hold the starts that are not proved.
    pub unproved: Vec<Corners>,
    /// The box round the last failed tube in each tick.
    pub sets: Vec<Corners>,
    /// Whether the claim itself is proved, and this is about showing that the ignored variables cannot diverge.
    pub is_about_rest: bool,
}

/// What stands in the way of a proof.
#[derive(Clone, Debug, PartialEq)]
pub enum Hindrance {
    /// This operation, perhaps of this leaf, may be undefined.
    Undefined(Node, Option<NodeId>),
    /// It could not be ruled out that a run ends so.
    MayStop(Stop),
    /// The set grew too wide, most of all in the state variable of this index, from this tick on.
    Grew { variable: usize, tick: u64 },
    /// No guess at an invariant has held.
    NoInvariant,
    /// The runs part in too many ways.
    Scattered,
    /// The sets hold states from which the claim fails.
    NearViolation,
    /// The sets come neither to an end nor into a region that is proved.
    Unclosed,
    /// There are more states than have been explored.
    ManyStates,
    /// It could not be ruled out that a run takes too long.
    MayGoOn,
    /// Nor that the state variable of this index grows beyond the floats.
    RunsAway(usize),
}

impl Setback {
    pub fn of_rest(self) -> Self {
        Self { is_about_rest: true, ..self }
    }

    /// With none of the starts proved.
    pub fn new(method: ProofMethod, hindrance: Hindrance) -> Self {
        Self {
            method,
            hindrance,
            guard: None,
            proved_share: 0.0,
            is_progressing: false,
            unproved: Vec::new(),
            sets: Vec::new(),
            is_about_rest: false,
        }
    }
}

impl Hindrance {
    pub fn of(doubt: PathDoubt, machine: &Machine, tree: &Tree) -> Self {
        match doubt {
            PathDoubt::Undefined(id) => Self::Undefined(machine.program.graph.node(id), leaf_with(id, machine, tree)),
            PathDoubt::Stop(stop) => Self::MayStop(machine.stop(stop).clone()),
            PathDoubt::Scattered | PathDoubt::Opaque => Self::Scattered,
        }
    }
}

/// The first leaf that has this expression in it.
pub fn leaf_with(expression: ExprId, machine: &Machine, tree: &Tree) -> Option<NodeId> {
    let mut leaves = tree.leaves(tree.root);
    leaves.find(|(_, leaf)| machine.program.graph.walk(leaf.expressions()).contains(&expression)).map(|(id, _)| id)
}
