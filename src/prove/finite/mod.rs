//! The method for finite models: it explores every run, tick by tick, so the first violation that it meets is a shortest.
//!
//! At first every timer may expire at any time, and every guard on a continuous variable may go either way. A path that
//! breaks the claim is replayed on the model. If the replay does not break it, a timer on that path is counted exactly
//! and the search begins again, as in the abstraction refinement of Clarke and others (2000). So with no continuous
//! state it ends with a proof, with a witness, or at a limit. With some, it may also give up.

mod path;

use std::sync::Arc;

pub(crate) use path::{Candidate, GraphPath};

use super::{Hindrance, Meter, Method, ProofLimit, Sampled, Setback, Turn};
use crate::eval::Step;
use crate::eval::enclose::PathDoubt;
use crate::expr::{Binary, Node};
use crate::kernel::finite::{ANY_COUNT, Abstraction, ENDLESS, Edge, FiniteProof, Fork, Obstruction, Reach};
use crate::kernel::finite::{StateGraph, Successor, VertexId, Waits, breaks, is_whole, machine_of, waits_in};
use crate::kernel::{Proof, ProofMethod};
use crate::model::Extent;
use crate::tick::{Machine, Obligation};

/// The factor between the bounds that are tried for a variable that leaves its range. It is also the first.
const DRIFT_STEP: f64 = 1e30;
/// Beyond this bound a square would overflow.
const MOST_DRIFT: f64 = 1e151;

/// A longer wait is shown by a cycle, if there is one.
const LONGEST_PATH: u64 = 100_000;

/// Whether the model has no continuous state, so that this method comes before all others.
pub(crate) fn is_finite(obligation: &Obligation) -> bool {
    obligation.model.state().iter().all(|variable| variable.is_discrete())
}

/// The abstraction that leaves out the most: every counter is loose, and every continuous variable is in its range.
pub(crate) fn loosest(machine: &Machine) -> Abstraction {
    let graph = &machine.program.graph;
    let writes =
        machine.program.steps().flat_map(|step| if let Step::Assign(writes) = step { &writes[..] } else { &[] });
    let mut counts = vec![false; graph.slot_count()];
    for (slot, value) in writes.filter(|write| graph.is_discrete(write.1)) {
        counts[slot.index()] |=
            graph.walk([*value]).iter().any(|id| matches!(graph.node(*id), Node::Binary(Binary::Add, ..)));
    }
    let continuous = machine.model.state().iter().filter(|variable| !variable.is_discrete());
    Abstraction {
        loose: (0..machine.memory.len()).filter(|index| counts[machine.memory[*index].index()]).collect(),
        reaches: continuous.map(|_| Reach::Range).collect(),
    }
}

struct FiniteMethod {
    obligation: Obligation,
    abstraction: Abstraction,
    /// The search under that abstraction, once it has begun.
    graph: Option<StateGraph>,
    machine: Arc<Machine>,
    /// The size at which the graph is next searched for a run that takes too long. It is 0 until the first search.
    next_look: usize,
    hindrance: Hindrance,
    has_given_up: bool,
}

pub(super) fn begin(obligation: &Obligation, _: &Sampled) -> Result<Vec<Box<dyn Method>>, String> {
    let machine = machine_of(obligation);
    if machine.program.first_call().is_some() || (obligation.stays && obligation.is_open_ended()) {
        return Ok(Vec::new());
    }
    Ok(vec![Box::new(FiniteMethod {
        obligation: obligation.clone(),
        abstraction: loosest(&machine),
        graph: None,
        machine,
        next_look: 0,
        hindrance: Hindrance::ManyStates,
        has_given_up: false,
    })])
}

/// How the search under one abstraction has come out so far.
enum Explored {
    Whole,
    Breaking(GraphPath),
    Stopped(Option<ProofLimit>),
}

impl Method for FiniteMethod {
    fn advance(&mut self, meter: &mut Meter) -> Turn {
        while !self.has_given_up {
            match self.explore(meter) {
                Ok(Explored::Whole) => {
                    let vertices = self.graph.take().map_or(0, |graph| graph.vertices.len());
                    return Turn::Proposes(Proof::Finite(FiniteProof {
                        abstraction: self.abstraction.clone(),
                        vertices,
                    }));
                }
                Ok(Explored::Breaking(path)) => return Turn::Suspects(self.refine(&path)),
                Ok(Explored::Stopped(None)) => return Turn::Paused,
                Ok(Explored::Stopped(limit)) => {
                    self.graph = None;
                    return Turn::GivesUp(limit);
                }
                Err(obstruction) => self.get_round(obstruction),
            }
        }
        Turn::GivesUp(None)
    }

    /// Most of its searches end at once, one way or the other, so it asks for much until it has begun. And a tree with
    /// free nodes seldom owes its claim to the motion.
    fn share(&self) -> f64 {
        match self.next_look {
            0 => 16.0,
            _ if self.machine.sites.is_empty() => 1.0,
            _ => 4.0,
        }
    }

    fn setback(&self) -> Setback {
        Setback::new(ProofMethod::Finite, self.hindrance.clone())
    }
}

impl FiniteMethod {
    fn explore(&mut self, meter: &mut Meter) -> Result<Explored, Obstruction> {
        const BETWEEN_CHECKS: usize = 256;
        const BLOCKS_OF_WORK: u64 = 64;
        let obligation = &self.obligation;
        if self.graph.is_none() {
            let kept = self.machine.awaiting.as_slice();
            self.graph = Some(StateGraph::new(self.machine.clone(), &obligation.starts, &self.abstraction, kept)?);
            (self.next_look, self.hindrance) = (BETWEEN_CHECKS, Hindrance::ManyStates);
        }
        let graph = self.graph.as_mut().expect("the search has begun");
        for count in 1.. {
            let (is_whole, blocks) = (is_whole(obligation, graph), graph.blocks_run() / BLOCKS_OF_WORK);
            // Part of the graph may already have a cycle, or a path that is too long.
            let starts_tick = graph.next().is_some_and(|next| graph.vertices[next].fork == Fork::Tick);
            if is_whole || (starts_tick && graph.vertices.len() >= self.next_look) {
                self.next_look = 2 * graph.vertices.len();
                if let Some(path) = overdue(graph, obligation) {
                    self.hindrance = Hindrance::MayGoOn;
                    return Ok(Explored::Breaking(path));
                }
            }
            if is_whole {
                break;
            }
            let from = graph.expand()?;
            meter.work += 1 + graph.blocks_run() / BLOCKS_OF_WORK - blocks;
            for (option, successor) in graph.successors(from).iter().enumerate() {
                if let Successor::Stop(id) = successor
                    && breaks(obligation, self.machine.stop(*id), graph.vertices[from].tick)
                {
                    self.hindrance = Hindrance::MayStop(self.machine.stop(*id).clone());
                    return Ok(Explored::Breaking(GraphPath::through(graph, Edge { from, option })));
                }
            }
            if count % BETWEEN_CHECKS == 0 {
                match meter.check(graph.bytes()) {
                    Err(ProofLimit::Memory) => return Ok(Explored::Stopped(Some(ProofLimit::Memory))),
                    Ok(()) if !meter.is_turn_over() => {}
                    _ => return Ok(Explored::Stopped(None)),
                }
            }
        }
        Ok(Explored::Whole)
    }

    /// Returns the run along a path that breaks the claim, and prepares for the case that the model has no such run.
    fn refine(&mut self, path: &GraphPath) -> Candidate {
        let mut graph = self.graph.take().expect("the path is one of the graph");
        let vertices: Vec<VertexId> = path.edges().map(|edge| edge.from).collect();
        let is_loose_at = |vertex: VertexId, index: usize| {
            graph.value(vertex, self.machine.memory[index]).is_some_and(|value| value == ANY_COUNT)
        };
        // The counter that was compared last is the likeliest to be at fault.
        let compared = vertices.iter().rev().find_map(|&vertex| {
            let Fork::Comparison(comparison) = graph.vertices[vertex].fork else { return None };
            let read = self.machine.program.graph.slots_read([comparison]);
            let is_compared =
                |index: &usize| read.contains(&self.machine.memory[*index]) && is_loose_at(vertex, *index);
            self.abstraction.loose.iter().copied().find(is_compared)
        });
        let before = self.abstraction.loose.len();
        self.abstraction.loose.retain(|index| match compared {
            Some(compared) => *index != compared,
            None => !vertices.iter().any(|vertex| is_loose_at(*vertex, *index)),
        });
        if self.abstraction.loose.len() == before {
            // A counter can also be loose only between two forks.
            self.has_given_up = !(self.follow_counts() || (before > 0 && is_finite(&self.obligation)));
            self.abstraction.loose.clear();
        }
        let mut candidate = path.run(&mut graph, &self.obligation.starts);
        candidate.last += most_ticks(&self.obligation).filter(|_| !path.cycle.is_empty()).unwrap_or(0);
        candidate
    }

    /// Follows exactly each continuous variable that has one start and that no motion moves. Returns whether any is new.
    fn follow_counts(&mut self) -> bool {
        let Obligation { model, tree, starts, .. } = &self.obligation;
        let by_plant = model.0.plant.next.iter().chain(&model.0.plant.rate).map(|write| write.0);
        let moved: Vec<usize> = tree.leaves(tree.root).flat_map(|(_, leaf)| leaf.moved()).chain(by_plant).collect();
        let continuous = (0..model.state().len()).filter(|index| !model.state()[*index].is_discrete());
        let mut is_new = false;
        for (index, reach) in continuous.zip(&mut self.abstraction.reaches) {
            if matches!(starts.extents[index], Extent::Pinned(_)) && !moved.contains(&index) {
                is_new |= std::mem::replace(reach, Reach::Exact) != Reach::Exact;
            }
        }
        is_new
    }

    /// Changes the abstraction so that the obstruction may go, or gives up.
    fn get_round(&mut self, obstruction: Obstruction) {
        self.graph = None;
        match obstruction {
            Obstruction::Escapes(index) => {
                let earlier = self.machine.model.state()[..index].iter().filter(|each| !each.is_discrete()).count();
                let reach = &mut self.abstraction.reaches[earlier];
                let bound = DRIFT_STEP * if let Reach::Drifts(bound) = *reach { bound } else { 1.0 };
                (*reach, self.has_given_up) = (Reach::Drifts(bound), bound > MOST_DRIFT);
                self.hindrance = Hindrance::RunsAway(index);
            }
            Obstruction::Undefined(id) => {
                self.hindrance = Hindrance::of(PathDoubt::Undefined(id), &self.machine, &self.obligation.tree);
                self.has_given_up =
                    std::mem::take(&mut self.abstraction.loose).is_empty() || !is_finite(&self.obligation);
            }
            Obstruction::UndefinedBound | Obstruction::Closure | Obstruction::Misfit => {
                (self.hindrance, self.has_given_up) = (Hindrance::Scattered, true);
            }
        }
    }
}

/// The most ticks that a run may start before it ends, or while a trigger waits.
fn most_ticks(obligation: &Obligation) -> Option<u64> {
    obligation.patience.or(obligation.deadline.map(|last| last + 1))
}

/// A run that goes on for too long, or in which a trigger waits for too long.
fn overdue(graph: &StateGraph, obligation: &Obligation) -> Option<GraphPath> {
    let Waits { ticks: waits, on_cycle } = waits_in(obligation, graph)?;
    let most = most_ticks(obligation);
    let late = (0..waits.len())
        .find(|at| graph.vertices[*at].fork == Fork::Tick && waits[*at] > most.unwrap_or(ENDLESS - 1))?;
    // The cycle serves unless another trigger is late sooner. It makes the plainer run.
    match (on_cycle, most) {
        (Some(vertex), _) if obligation.patience.is_none_or(|ticks| vertex == late || ticks > LONGEST_PATH) => {
            GraphPath::round(graph, vertex, |next| waits[next] == ENDLESS)
        }
        (_, most) => GraphPath::waiting(graph, &waits, late, most?),
    }
}
