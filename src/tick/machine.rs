//! A finished tick program, and the ways in which its runs end.

use std::sync::OnceLock;

use super::{Detail, Site, Tick};
use crate::eval::{Point, Program, StopId, Tape};
use crate::expr::{Choice, Slot};
use crate::model::{Model, NodeId, Tree};

/// Why a run diverged.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Fault {
    /// This node, or else the motion or a claim, compared a NaN.
    ComparesNan(Option<NodeId>),
    /// The state variable of this index is not finite.
    NotFinite(usize),
    /// The discrete variable of this index has left its values.
    NotAValue(usize),
    /// This node of a tree file was still looping after so many rounds in one tick.
    NeverReturns { node: NodeId, rounds: u64 },
    /// Two acting leaves move the variable or set the input of this name.
    SharedMotion { name: String, leaf: NodeId, other: Option<NodeId> },
    /// A child of this node returned Skipped, at which BehaviorTree.CPP throws.
    SkippedChild(NodeId),
    /// BehaviorTree.CPP throws at a script or a port of this node.
    Throws { node: NodeId, reason: String },
}

impl Fault {
    pub fn describe(&self, model: &Model, tree: &Tree) -> String {
        match self {
            Self::ComparesNan(Some(node)) => format!("`{}` compares a NaN", tree.nodes[*node].label),
            Self::ComparesNan(None) => "a NaN is compared".to_owned(),
            Self::NotFinite(variable) => format!("`{}` is not finite", model.state()[*variable].name),
            Self::NotAValue(variable) => format!("`{}` leaves its values", model.state()[*variable].name),
            Self::NeverReturns { node, rounds } => format!(
                "the tick never returns: {} is still ticking {} after more than {rounds} rounds",
                located(tree, *node),
                ends_under(tree, *node)
            ),
            Self::SharedMotion { name, leaf, other } => {
                let other = other.map_or_else(|| "another leaf".to_owned(), |other| located(tree, other));
                let verb = if model.variable_names().contains(&name.as_str()) { "move" } else { "set" };
                format!("{other} and {} both {verb} `{name}`", located(tree, *leaf))
            }
            Self::Throws { node, reason } => format!("{} throws, since {reason}", located(tree, *node)),
            Self::SkippedChild(node) => format!("{} throws, since a child was skipped", located(tree, *node)),
        }
    }
}

fn located(tree: &Tree, node: NodeId) -> String {
    format!("`{}` (line {})", tree.nodes[node].label, tree.nodes[node].place.line())
}

/// The first few childless nodes under `top`.
fn ends_under(tree: &Tree, top: NodeId) -> String {
    const MOST_LISTED: usize = 6;
    let ends = tree.under(top).into_iter().map(|id| &tree.nodes[id]).filter(|node| node.children.is_empty());
    let labels: indexmap::IndexSet<String> = ends.map(|node| format!("`{}`", node.label)).collect();
    let more = (labels.len() > MOST_LISTED).then(|| "…".to_owned());
    labels.into_iter().take(MOST_LISTED).chain(more).collect::<Vec<_>>().join(", ")
}

/// How a claim was broken, other than by a Failure or a divergence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Breach {
    /// The tree succeeded where `ensures` does not hold.
    NotEnsured,
    Obstacle,
    /// This leaf acted again too soon.
    ShortRest(NodeId),
    /// A trigger is still unanswered when its time is up, or when the tree finishes.
    Unanswered,
    /// A goal that must stay fails after its time.
    Strays,
}

/// How a run ended.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Stop {
    Success,
    /// With the leaf, or the node such as a Timeout, that caused it.
    Failure(Option<NodeId>),
    /// A fault in the motion shows in the next tick's state, so it counts at that tick.
    Diverged {
        fault: Fault,
        in_motion: bool,
    },
    /// The run can no longer break the claim.
    Met,
    Broken(Breach),
}

impl Stop {
    /// The tick at which a run ends that met this stop in tick `tick`.
    pub fn tick(&self, tick: u64) -> u64 {
        tick + u64::from(matches!(self, Self::Diverged { in_motion: true, .. }))
    }
}

/// A tree as one map on its state and memory.
#[derive(Debug)]
pub struct Machine {
    pub model: Model,
    pub program: Program,
    pub(super) stops: Vec<Stop>,
    /// What each of the program's draws stands for.
    pub sites: Vec<Site>,
    /// Discrete state beside the model's. It starts at 0.
    pub memory: Vec<Slot>,
    /// In the machine of a claim with `after`, the memory that is 1 while a trigger is unanswered.
    pub awaiting: Option<Slot>,
    /// What the program measures of a run, with the starting values.
    pub tallies: Vec<(Slot, f64)>,
    /// Under [`Detail::Traced`], the `Status` of each node that was ticked.
    pub node_statuses: Vec<Choice>,
    /// The state variables that the program never reads before it has written them, if it is a slice of another.
    pub ignored: Vec<Slot>,
    pub(super) tape: OnceLock<Tape>,
}

impl Clone for Machine {
    fn clone(&self) -> Self {
        self.with_program(self.program.clone(), Stop::clone)
    }
}

impl Machine {
    /// This machine with another program over the same slots, in which each stop may mean another.
    pub fn with_program(&self, program: Program, meaning: impl Fn(&Stop) -> Stop) -> Self {
        Self {
            model: self.model.clone(),
            program,
            stops: self.stops.iter().map(meaning).collect(),
            sites: self.sites.clone(),
            memory: self.memory.clone(),
            awaiting: self.awaiting,
            tallies: self.tallies.clone(),
            node_statuses: self.node_statuses.clone(),
            ignored: self.ignored.clone(),
            tape: OnceLock::new(),
        }
    }

    pub fn new_stop(&mut self, stop: Stop) -> StopId {
        self.stops.push(stop);
        StopId(self.stops.len() - 1)
    }

    /// The machine of a plain run, which ends when the root finishes. Its marks are the leaves that act.
    pub fn of_runs(model: &Model, tree: &Tree) -> Self {
        Self::of_runs_after(Tick::decide(model, tree, Detail::Plain))
    }

    /// The same, from a tick that has only ticked its nodes.
    pub fn of_runs_after(mut tick: Tick) -> Self {
        tick.stop_if_finished();
        tick.mark_acting();
        tick.set_inputs();
        tick.advance()
    }

    pub fn stop(&self, id: StopId) -> &Stop {
        &self.stops[id.0]
    }

    pub fn tape(&self) -> &Tape {
        self.tape.get_or_init(|| Tape::compile(&self.program))
    }

    /// One run at `state`, with empty memory and nominal disturbances.
    pub fn start(&self, state: &[f64]) -> Point<'_> {
        let mut point = Point::new(&self.program.graph);
        point.set_all(&self.model.state_slots(), state);
        self.model.disturbances().iter().for_each(|each| point.set(each.slot, each.nominal()));
        self.tallies.iter().for_each(|(slot, initial)| point.set(*slot, *initial));
        point
    }

    /// Ticks one run, and says how it ended if it did.
    pub fn tick(&self, point: &mut Point) -> Option<&Stop> {
        point.tick(&self.program).map(|id| self.stop(id))
    }
}
