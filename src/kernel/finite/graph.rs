//! The graph of all runs of a machine, explored tick by tick.
//!
//! A vertex is a moment of a run: the start of a tick, or a fork inside one. An edge takes one option of that fork
//! and leads to the next. Runs that come to the same moment share its vertex, also in the middle of a tick, so a
//! row of n free leaves costs n vertices and not 3ⁿ paths.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::store::ValueSource;
use super::walk::{Arrival, Fork, Walker};
use super::{Abstraction, Obstruction};
use crate::eval::{Passed, StopId};
use crate::expr::{ExprId, Interval, Slot};
use crate::model::Region;
use crate::tick::Machine;

/// The index of a vertex. Every run begins at 0.
pub type VertexId = usize;

/// Where an edge leads.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Successor {
    Vertex(VertexId),
    Stop(StopId),
    /// The start is not one of the region's.
    Excluded,
}

/// One option of a vertex's fork.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Edge {
    pub from: VertexId,
    pub option: usize,
}

pub struct Vertex {
    pub fork: Fork,
    /// The first tick in which a run can be here.
    pub tick: u64,
    /// The last edge of such a run.
    pub parent: Option<Edge>,
    /// Its part of `successors`, which is empty until it is expanded.
    edges: Range<usize>,
}

pub struct StateGraph {
    pub machine: Arc<Machine>,
    pub vertices: Vec<Vertex>,
    moments: IndexSet<Box<[(u32, u32)]>, FxBuildHasher>,
    successors: Vec<Successor>,
    /// The vertices that are not expanded yet: those in the present tick, and those that start the next, or the first.
    waiting: [VecDeque<VertexId>; 2],
    walker: Walker,
    moment_bytes: usize,
}

impl StateGraph {
    /// A graph with only its first vertex. [`value`](Self::value) can tell the `kept` memory between any two ticks.
    pub fn new(
        machine: Arc<Machine>,
        region: &Region,
        abstraction: &Abstraction,
        kept: &[Slot],
    ) -> Result<Self, Obstruction> {
        let walker = Walker::new(&machine, region, abstraction, kept)?;
        let (vertices, moments, successors, waiting) = Default::default();
        let mut graph = Self { machine, vertices, moments, successors, waiting, walker, moment_bytes: 0 };
        graph.arrive(Fork::Begin, None);
        Ok(graph)
    }

    /// The vertex that [`expand`](Self::expand) takes next, unless the graph is whole. Their ticks never fall.
    pub fn next(&self) -> Option<VertexId> {
        self.waiting.iter().find_map(|vertices| vertices.front().copied())
    }

    /// Follows each option of the next vertex, which there must be, and returns that vertex.
    pub fn expand(&mut self) -> Result<VertexId, Obstruction> {
        if self.waiting[0].is_empty() {
            self.waiting.swap(0, 1);
        }
        let from = self.waiting[0].pop_front().expect("the graph is not whole yet");
        let (fork, first) = (self.vertices[from].fork, self.successors.len());
        for option in 0..self.walker.options(fork) {
            let successor = match self.walker.walk(&self.moments[from], fork, option)? {
                Arrival::Fork(next) => Successor::Vertex(self.arrive(next, Some(Edge { from, option }))),
                Arrival::Stop(stop) => Successor::Stop(stop),
                Arrival::Excluded => Successor::Excluded,
            };
            self.successors.push(successor);
        }
        self.vertices[from].edges = first..self.successors.len();
        Ok(from)
    }

    /// The vertex of the walker's present moment.
    fn arrive(&mut self, fork: Fork, parent: Option<Edge>) -> VertexId {
        let is_first_tick = self.walker.is_at_start();
        let moment = self.walker.moment(fork);
        if let Some(known) = self.moments.get_index_of(moment) {
            assert_eq!(self.vertices[known].fork, fork, "a moment has one fork");
            return known;
        }
        self.moment_bytes += size_of_val(moment);
        self.moments.insert(moment.into());
        let is_later = fork == Fork::Tick && !is_first_tick;
        let tick = parent.map_or(0, |edge| self.vertices[edge.from].tick) + u64::from(is_later);
        self.waiting[usize::from(fork == Fork::Tick)].push_back(self.vertices.len());
        self.vertices.push(Vertex { fork, tick, parent, edges: 0..0 });
        self.vertices.len() - 1
    }

    /// Where each option of an expanded vertex leads.
    pub fn successors(&self, vertex: VertexId) -> &[Successor] {
        &self.successors[self.vertices[vertex].edges.clone()]
    }

    /// The constant that each option of a [`Fork::Open`] stands for.
    pub fn values(&self, source: ValueSource) -> &[ExprId] {
        self.walker.values(source)
    }

    /// What a slot holds at a vertex, unless it is open. One that is neither kept nor needed reads 0.
    pub fn value(&self, vertex: VertexId, slot: Slot) -> Option<Interval> {
        let (_, entries) = self.moments[vertex].split_last()?;
        self.walker.store.read(entries, slot).ok().map(|value| value.range)
    }

    /// The marks and draws on an edge of an expanded vertex.
    pub fn passed(&mut self, Edge { from, option }: Edge) -> &[Passed] {
        let walked = self.walker.walk(&self.moments[from], self.vertices[from].fork, option);
        debug_assert!(walked.is_ok(), "the edge has been walked before");
        &self.walker.passed
    }

    /// About how much memory the graph takes.
    pub fn bytes(&self) -> usize {
        const INDEX_BYTES: usize = 64;
        self.moment_bytes
            + self.walker.store.bytes()
            + self.vertices.capacity() * (size_of::<Vertex>() + INDEX_BYTES)
            + self.successors.capacity() * size_of::<Successor>()
    }

    /// The blocks that have been run, as a measure of the work.
    pub fn blocks_run(&self) -> u64 {
        self.walker.blocks_run
    }
}
