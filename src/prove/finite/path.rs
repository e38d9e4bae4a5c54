//! Paths through a state graph, and the runs that follow them.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use crate::eval::{Draws, Passed};
use crate::kernel::finite::{Edge, Fork, StateGraph, Successor, ValueSource, VertexId};
use crate::model::{Extent, Region, ResolvedVariable};
use crate::tick::Environment;

const LONGEST_SETTLING: u64 = 20_000;

/// The edges of a run from the first vertex on, and perhaps of a cycle that it then goes round for ever.
#[derive(Clone, Debug)]
pub struct GraphPath {
    pub lead: Vec<Edge>,
    pub cycle: Vec<Edge>,
}

/// A run that may break a claim. Only a replay can tell, since the graph may have more runs than the model.
#[derive(Clone, Debug)]
pub struct Candidate {
    pub start: Vec<f64>,
    environments: Vec<Environment>,
    /// The tick from which the environments repeat, if the run is meant to go on for ever.
    cycle_from: Option<usize>,
    /// The tick by which a replay should have broken the claim.
    pub last: u64,
}

impl Candidate {
    pub fn environment_at(&self, tick: u64) -> Environment {
        let first = self.cycle_from.unwrap_or(self.environments.len() - 1);
        let at = (tick as usize).checked_sub(first).map(|later| first + later % (self.environments.len() - first));
        self.environments[at.unwrap_or(tick as usize)].clone()
    }
}

impl GraphPath {
    /// A path to the vertex with the fewest ticks.
    pub fn to(graph: &StateGraph, vertex: VertexId) -> Self {
        let parent = |vertex: VertexId| graph.vertices[vertex].parent;
        let mut lead: Vec<Edge> = std::iter::successors(parent(vertex), |edge| parent(edge.from)).collect();
        lead.reverse();
        Self { lead, cycle: Vec::new() }
    }

    /// A path with the fewest ticks that ends with this edge.
    pub fn through(graph: &StateGraph, edge: Edge) -> Self {
        let mut path = Self::to(graph, edge.from);
        path.lead.push(edge);
        path
    }

    /// A path to a vertex, and a cycle through it with the fewest ticks among the vertices that are `allowed`.
    pub fn round(graph: &StateGraph, vertex: VertexId, allowed: impl Fn(VertexId) -> bool) -> Option<Self> {
        let (cycle, _) = search(graph, vertex, allowed, |next| next == vertex)?;
        Some(Self { cycle, ..Self::to(graph, vertex) })
    }

    /// A path to a vertex between two ticks, and on for so many `ticks` in which the run still waits.
    pub fn waiting(graph: &StateGraph, waits: &[u64], mut vertex: VertexId, ticks: u64) -> Option<Self> {
        let mut path = Self::to(graph, vertex);
        for left in (1..=ticks).rev() {
            let is_tick = |next: VertexId| graph.vertices[next].fork == Fork::Tick;
            let (edges, next) = search(graph, vertex, |next| waits[next] >= left, is_tick)?;
            path.lead.extend(edges);
            vertex = next;
        }
        Some(path)
    }

    pub fn edges(&self) -> impl Iterator<Item = Edge> + '_ {
        self.lead.iter().chain(&self.cycle).copied()
    }

    /// The run that takes the options of the path. What the path never reads is nominal, or stays as it was.
    pub fn run(&self, graph: &mut StateGraph, starts: &Region) -> Candidate {
        let (machine, model) = (graph.machine.clone(), graph.machine.model.clone());
        let first = |extent: &Extent| match extent {
            Extent::Pinned(value) => value.value,
            Extent::Range([lo, hi]) => lo.value.midpoint(hi.value),
            Extent::Values(values) => values[0].value,
        };
        let mut start: Vec<f64> = starts.extents.iter().map(first).collect();
        let mut disturbances: Vec<f64> = model.disturbances().iter().map(ResolvedVariable::nominal).collect();
        // For each tick, its disturbances, and the site of each draw with its option once that is read.
        type Drawn = Vec<(usize, Option<usize>)>;
        let mut ticks: Vec<(Vec<f64>, Drawn)> = Vec::new();
        // A draw in one round of the cycle may be read only in the next.
        for edge in self.edges().chain(self.cycle.iter().copied()) {
            match graph.vertices[edge.from].fork {
                Fork::Tick => ticks.push((disturbances.clone(), Vec::new())),
                Fork::Open(_, source) => {
                    let value = machine.program.graph.value(graph.values(source)[edge.option]).unwrap_or(f64::NAN);
                    match source {
                        ValueSource::Start(index) => start[index] = value,
                        ValueSource::Disturbance(index) => {
                            disturbances[index] = value;
                            ticks.last_mut().into_iter().for_each(|tick| tick.0[index] = value);
                        }
                        ValueSource::Draw(site) => {
                            let mut draws = ticks.iter_mut().rev().flat_map(|tick| tick.1.iter_mut().rev());
                            draws.find(|draw| draw.0 == site).into_iter().for_each(|draw| draw.1 = Some(edge.option));
                        }
                    }
                }
                Fork::Begin | Fork::Comparison(_) => {}
            }
            for passed in graph.passed(edge) {
                if let (Passed::Draw { site, .. }, Some(tick)) = (passed, ticks.last_mut()) {
                    tick.1.push((*site, None));
                }
            }
        }
        let count = |edges: &[Edge]| edges.iter().filter(|edge| graph.vertices[edge.from].fork == Fork::Tick).count();
        let (lead, period) = (count(&self.lead), count(&self.cycle));
        let (mut draws, mut latest) = (Draws::default(), vec![0; machine.sites.len()]);
        let environment = |(disturbances, drawn): (Vec<f64>, Vec<(usize, Option<usize>)>)| {
            let taken = |(site, option): (usize, Option<usize>)| {
                latest[site] = option.unwrap_or(latest[site]);
                Passed::Draw { site, option: latest[site] }
            };
            draws = machine.list_draws(&draws, &drawn.into_iter().map(taken).collect::<Vec<_>>());
            Environment { disturbances, draws: draws.clone() }
        };
        let mut environments: Vec<Environment> = ticks.into_iter().take(lead + period).map(environment).collect();
        if environments.is_empty() {
            environments.push(disturbances.into());
        }
        let last = match self.lead.last().map(|edge| graph.successors(edge.from)[edge.option]) {
            // What the graph leaves out may take many rounds to repeat as well.
            _ if period > 0 => (lead + 2 * period) as u64 + LONGEST_SETTLING,
            Some(Successor::Stop(stop)) => machine.stop(stop).tick(environments.len() as u64 - 1),
            _ => environments.len() as u64,
        };
        Candidate { start, environments, cycle_from: (period > 0).then_some(lead), last }
    }
}

/// The edges, one at least, to the `wanted` vertex that takes the fewest ticks, and that vertex.
fn search(
    graph: &StateGraph,
    first: VertexId,
    allowed: impl Fn(VertexId) -> bool,
    wanted: impl Fn(VertexId) -> bool,
) -> Option<(Vec<Edge>, VertexId)> {
    let mut parents: FxHashMap<VertexId, Edge> = FxHashMap::default();
    let mut waiting = [VecDeque::from([first]), VecDeque::new()];
    loop {
        if waiting[0].is_empty() {
            waiting.swap(0, 1);
        }
        let from = waiting[0].pop_front()?;
        for (option, successor) in graph.successors(from).iter().enumerate() {
            let (Successor::Vertex(next), edge) = (*successor, Edge { from, option }) else { continue };
            if allowed(next) && wanted(next) {
                let earlier = |edge: &Edge| (edge.from != first).then(|| parents[&edge.from]);
                let mut edges: Vec<Edge> = std::iter::successors(Some(edge), earlier).collect();
                edges.reverse();
                return Some((edges, next));
            }
            if allowed(next) && !parents.contains_key(&next) {
                parents.insert(next, edge);
                waiting[usize::from(graph.vertices[next].fork == Fork::Tick)].push_back(next);
            }
        }
    }
}
