//! Proofs by enumeration: every run of a model with finitely many states is followed.
//!
//! The argument:
//!
//! 1. The [`StateGraph`] has every start, and from each vertex every option of its fork. So each run is a path in it.
//! 2. What the graph does not hold exactly, it holds as an interval with the true value in it, and a comparison that
//!    the intervals leave open goes both ways. That adds paths and loses none. It is how an [`Abstraction`] lets a
//!    timer expire at any time, and frees the guards on continuous variables.
//! 3. No edge ends a run badly, and no operation on one may be undefined. So no run breaks the claim in some tick.
//! 4. Where runs must end, no cycle starts a tick, and the longest path bounds the time. Where triggers must be
//!    answered, that is so of the paths along which one waits.
//!
//! Step 2 has one premise: a counter that is loose, and a variable that [drifts](Reach::Drifts), move so slowly that
//! they stay in their intervals for over 10¹⁹ steps. That is taken for ever.
//!
//! The enumeration makes no choice, so a proof states only its abstraction, and the size of the graph as a limit.

mod graph;
mod store;
mod waits;
mod walk;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub(crate) use graph::{Edge, StateGraph, Successor, VertexId};
pub(crate) use store::ValueSource;
pub(crate) use waits::{ENDLESS, Waits, for_each_component};
pub(crate) use walk::{ANY_COUNT, Fork};

use super::{ProofMethod, Verified};
use crate::expr::{ExprId, Interval};
use crate::limits;
use crate::progress::Progress;
use crate::tick::{Machine, Obligation, Stop};

/// What a state graph does not hold exactly. Any choice is sound.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Abstraction {
    /// Indices into the machine's memory, of counters that may be any number once they are large.
    pub loose: Vec<usize>,
    /// One for each continuous variable.
    pub reaches: Vec<Reach>,
}

/// What the graph knows of a continuous variable. It shows that this stays true.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reach {
    /// All that it can, as of a discrete one. That suits a count that the tree keeps.
    Exact,
    /// It is in its range or among its starts, after each tick.
    Range,
    /// It is within this bound, since each step scales it by at most 1 and then adds a tiny share of the bound.
    Drifts(f64),
}

/// Why a state graph cannot be completed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Obstruction {
    /// This operation may be undefined, or beyond the floats.
    Undefined(ExprId),
    /// So may a bound of a variable.
    UndefinedBound,
    /// The state variable of this index may leave its [`Reach`].
    Escapes(usize),
    Closure,
    /// The abstraction names memory or variables that the machine does not have.
    Misfit,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FiniteProof {
    pub abstraction: Abstraction,
    /// The vertices of the graph when the proof was made.
    pub vertices: usize,
}

/// Whether a stop in this tick breaks the claim.
pub fn breaks(obligation: &Obligation, stop: &Stop, tick: u64) -> bool {
    !matches!(stop, Stop::Met | Stop::Success) && obligation.watched_until.is_none_or(|last| stop.tick(tick) <= last)
}

/// Whether the graph has every tick that is watched. To bound a wait, it needs them all.
pub fn is_whole(obligation: &Obligation, graph: &StateGraph) -> bool {
    let last = obligation.watched_until.filter(|_| !obligation.must_end && !obligation.awaits);
    graph.next().is_none_or(|next| last.is_some_and(|last| graph.vertices[next].tick > last))
}

/// The machine whose graph is explored. It does not count how long a trigger waits, since the paths tell.
pub fn machine_of(obligation: &Obligation) -> Arc<Machine> {
    Arc::new(obligation.with_patience(None).machine())
}

/// How long runs go on, where they must end; or how long triggers wait, where they must be answered.
pub fn waits_in(obligation: &Obligation, graph: &StateGraph) -> Option<Waits> {
    match graph.machine.awaiting.filter(|_| obligation.awaits) {
        Some(slot) => Some(Waits::of(graph, |vertex| graph.value(vertex, slot) != Some(Interval::ZERO))),
        None => obligation.must_end.then(|| Waits::of(graph, |_| true)),
    }
}

impl FiniteProof {
    pub(super) fn verify(&self, obligation: &Obligation, progress: &Progress) -> Result<Verified, String> {
        // Another release may write the same tick with more forks.
        const GROWTH: usize = 16;
        let machine = machine_of(obligation);
        let obstructed = |obstruction| match obstruction {
            Obstruction::Undefined(_) | Obstruction::UndefinedBound => "an operation may be undefined".to_owned(),
            Obstruction::Escapes(index) => format!("`{}` may leave its bounds", machine.model.state()[index].name),
            Obstruction::Closure => "a leaf is a Rust closure".to_owned(),
            Obstruction::Misfit => "it names memory or variables that the model does not have".to_owned(),
        };
        let mut graph =
            StateGraph::new(machine.clone(), &obligation.starts, &self.abstraction, machine.awaiting.as_slice())
                .map_err(obstructed)?;
        while !is_whole(obligation, &graph) {
            if graph.vertices.len() / GROWTH > self.vertices || graph.bytes() as u64 > limits::GRAPH_BYTES {
                return Err(format!("the model has far more states than the {} that it states", self.vertices));
            }
            if progress.is_cancelled() {
                return Err("it was interrupted".to_owned());
            }
            let vertex = graph.expand().map_err(obstructed)?;
            let tick = graph.vertices[vertex].tick;
            let is_bad =
                |to: &Successor| matches!(to, Successor::Stop(id) if breaks(obligation, machine.stop(*id), tick));
            if graph.successors(vertex).iter().any(is_bad) {
                return Err(format!("a run may break the claim in tick {tick}"));
            }
        }
        let ticks = match waits_in(obligation, &graph).and_then(|waits| waits.ticks.into_iter().max()) {
            Some(ENDLESS) => return Err("a run may go on for ever".to_owned()),
            Some(wait) if obligation.patience.is_some_and(|patience| wait > patience) => {
                return Err(format!("a trigger may wait for {wait} ticks"));
            }
            // A run that ends in tick n has started n + 1.
            longest => longest.map(|ticks| ticks.saturating_sub(obligation.must_end.into())),
        };
        Ok(Verified { ticks, sets: graph.vertices.len(), methods: vec![ProofMethod::Finite], ..Verified::default() })
    }
}
