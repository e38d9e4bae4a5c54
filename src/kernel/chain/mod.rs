//! Proofs of a probability: a finite model is solved as a Markov chain.
//!
//! The argument:
//!
//! 1. With no continuous state and nothing abstracted, the [`StateGraph`] has exactly the runs of the model, unless a
//!    comparison is left open. Then it is refused.
//! 2. Each fork reads a value that nothing has read before: a start, a disturbance or a leaf's chance. These are
//!    independent, so the graph with their weights is a Markov chain. Every weight is positive.
//! 3. The mass of the runs that keep the claim and of those that break it is computed with outward rounding, or exactly.
//! 4. The claim holds with probability p or more if kept · (1 − p) ≥ broken · p. In this form the starts outside
//!    `from` drop out, and a tiny mass is not lost beside 1.
//!
//! The solution makes no choice, so a proof states only its arithmetic, and its work as a limit.

mod mass;
mod solve;

use std::sync::Arc;

use dashu_ratio::RBig;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

pub(crate) use mass::{Certain, Mass};
pub(crate) use solve::{Masses, OPEN};

use super::finite::{Abstraction, Fork, StateGraph, ValueSource, breaks};
use super::{ProofMethod, Verified};
use crate::expr::{ExprId, Graph, Interval};
use crate::limits;
use crate::model::{Distribution, Region};
use crate::progress::Progress;
use crate::tick::{Freedom, Machine, Obligation, Stop};

/// Counts work, in operations on floats, and is told the bytes in use. It stops the solution with an error.
pub type Spend<'a> = &'a mut dyn FnMut(u64, usize) -> Result<(), Unsolved>;

/// Why a model was not solved.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unsolved {
    /// It has a continuous variable, a closure, or a choice with no probabilities.
    NoChain,
    /// A comparison or a weight is not known well enough.
    Inexact,
    TooLarge,
}

pub struct Chain {
    graph: StateGraph,
    /// The weight of each option of each source that a run reads.
    weights: FxHashMap<ValueSource, Vec<ExprId>>,
}

/// The probability of a claim.
#[derive(Clone, Copy, Debug)]
pub struct Solved {
    pub estimate: f64,
    pub bounds: Interval,
    /// Whether it is as high as the claim asks, if the arithmetic can tell. It is `None` too if there is no start.
    pub suffices: Option<bool>,
}

impl Chain {
    /// The chain of all runs, or of their ticks up to `last`.
    pub fn new(machine: Arc<Machine>, starts: &Region, last: Option<u64>, spend: Spend) -> Result<Self, Unsolved> {
        const VERTEX_COST: u64 = 32;
        // An abstraction with no reaches fits only a model whose state is all discrete.
        let mut graph =
            StateGraph::new(machine, starts, &Abstraction::default(), &[]).map_err(|_| Unsolved::NoChain)?;
        let mut weights = FxHashMap::default();
        while graph.next().is_some_and(|next| last.is_none_or(|last| graph.vertices[next].tick <= last)) {
            let blocks = graph.blocks_run();
            let vertex = graph.expand().map_err(|_| Unsolved::NoChain)?;
            match graph.vertices[vertex].fork {
                Fork::Comparison(_) => return Err(Unsolved::Inexact),
                Fork::Open(_, source) if !weights.contains_key(&source) => {
                    weights.insert(source, weights_of(&graph, source)?);
                }
                _ => {}
            }
            spend(VERTEX_COST + 2 * (graph.blocks_run() - blocks), graph.bytes())?;
            if graph.bytes() as u64 > limits::GRAPH_BYTES {
                return Err(Unsolved::TooLarge);
            }
        }
        Ok(Self { graph, weights })
    }

    pub fn of(obligation: &Obligation, spend: Spend) -> Result<Self, Unsolved> {
        Self::new(Arc::new(obligation.machine()), &obligation.starts, obligation.last_tick(), spend)
    }

    pub fn vertices(&self) -> usize {
        self.graph.vertices.len()
    }

    /// The probability of the claim whose chain this is.
    pub fn solve<M: Certain>(&self, obligation: &Obligation, spend: Spend) -> Result<Solved, Unsolved> {
        let class = |stop: &Stop, tick| usize::from(breaks(obligation, stop, tick));
        let [kept, broken, _, open] = match obligation.last_tick() {
            Some(last) => self.ends_by::<M>(last, class, |_, _| true, spend)?,
            None => self.ends::<M>(|stop| class(stop, 0), spend)?,
        };
        let (kept, broken) = if obligation.must_end { (kept, broken.plus(&open)) } else { (kept.plus(&open), broken) };
        let level = obligation.level.ok_or(Unsolved::NoChain)?.weights;
        let [asked, spare] = level.map(|id| M::of(obligation.model.graph(), id).ok_or(Unsolved::Inexact));
        let falls_short = kept.times(&spare?).is_below(&broken.times(&asked?));
        let has_starts = M::zero().is_below(&kept.plus(&broken)) == Some(true);
        let (estimate, bounds) = kept.share(&broken).rounded();
        Ok(Solved { estimate, bounds, suffices: falls_short.filter(|_| has_starts).map(|short| !short) })
    }
}

fn weights_of(graph: &StateGraph, source: ValueSource) -> Result<Vec<ExprId>, Unsolved> {
    let (machine, equal) = (&graph.machine, || vec![Graph::ONE; graph.values(source).len()]);
    match source {
        ValueSource::Start(_) => Ok(equal()),
        ValueSource::Disturbance(index) => match &machine.model.disturbances()[index].distribution {
            Distribution::Weighted { weights, .. } => Ok(weights.clone()),
            _ => Ok(equal()),
        },
        ValueSource::Draw(site) => match machine.sites[site].freedom {
            Freedom::Chance(weights) => Ok(weights.to_vec()),
            _ => Err(Unsolved::NoChain),
        },
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ChainProof {
    /// Whether it takes fractions, since intervals cannot tell the probability from its bound.
    pub in_fractions: bool,
    /// The work that it took when it was made.
    pub work: u64,
}

impl ChainProof {
    pub(super) fn verify(&self, obligation: &Obligation, progress: &Progress) -> Result<Verified, String> {
        // Another release may write the same tick with more forks.
        const GROWTH: u64 = 16;
        if obligation.level.is_none() || obligation.margin.is_some() || obligation.is_open_ended() {
            return Err("it is about a probability, and the check is not".to_owned());
        }
        let mut left = self.work.saturating_mul(GROWTH);
        let spend: Spend = &mut |work, _| {
            left = left.checked_sub(work).filter(|_| !progress.is_cancelled()).ok_or(Unsolved::TooLarge)?;
            Ok(())
        };
        let solved = Chain::of(obligation, spend).and_then(|chain| match self.in_fractions {
            true => Ok((chain.solve::<RBig>(obligation, spend)?, chain.vertices())),
            false => Ok((chain.solve::<Interval>(obligation, spend)?, chain.vertices())),
        });
        match solved {
            Ok((Solved { suffices: Some(true), .. }, sets)) => {
                Ok(Verified { sets, methods: vec![ProofMethod::Finite], ..Verified::default() })
            }
            Ok((Solved { bounds, .. }, _)) => Err(format!("the probability may be as low as {}", bounds.lo)),
            Err(Unsolved::TooLarge) => Err("the model takes far more work than it states".to_owned()),
            Err(Unsolved::NoChain | Unsolved::Inexact) => Err("the model is not a finite Markov chain".to_owned()),
        }
    }
}
