//! Every run of a sketch, as a graph whose edges say what the nodes do, and searches in it.

use std::collections::VecDeque;
use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::finding::LintStep;
use super::sketch::Sketch;
use crate::eval::Passed;
use crate::kernel::finite::{Abstraction, Edge, Fork, Reach, StateGraph, Successor};
use crate::limits;
use crate::model::{Event, NodeId, Region, Tree};
use crate::progress::Progress;
use crate::tick::{Detail, Fault, Freedom, Listening, Stop, Tick};

/// The steps of a run that a finding shows, counted from its end.
const MOST_STEPS: usize = 24;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Happening {
    /// A tick begins.
    Tick,
    Node(NodeId, Event),
    /// A loop goes round, or asks for another pass.
    Round(NodeId),
}

/// What a search makes of a happening: its next state, of which there are four, or that it has found its run.
pub enum Next {
    State(u8),
    Found,
}

pub struct Runs {
    pub sketch: Sketch,
    pub graph: StateGraph,
    /// Whether the graph has every run.
    pub is_whole: bool,
    /// For each option of each vertex, its index into `stories`.
    edges: Vec<Vec<u32>>,
    stories: IndexSet<Vec<Happening>, FxBuildHasher>,
    seen: FxHashSet<Happening>,
}

impl Runs {
    /// The tree is ticked on after it has finished, as a program may do.
    pub fn of(sketch: Sketch, progress: &Progress) -> Option<Self> {
        Self::first(limits::LINT_VERTICES, sketch, progress)
    }

    /// The shortest runs, as far as so many vertices hold them.
    pub fn first(vertices: usize, sketch: Sketch, progress: &Progress) -> Option<Self> {
        let (model, tree) = (&sketch.model, sketch.tree());
        let marks: Vec<_> = (0..tree.nodes.len()).flat_map(|id| Event::ALL.map(|event| (id, event))).collect();
        let mut tick = Tick::listening(model, tree, Detail::Plain, Listening { marks: &marks, ..Default::default() });
        tick.set_inputs();
        let machine = Arc::new(tick.advance());
        let reaches = model.state().iter().filter(|variable| !variable.is_discrete()).map(|_| Reach::Exact).collect();
        let abstraction = Abstraction { reaches, ..Default::default() };
        let mut graph = StateGraph::new(machine.clone(), &Region::whole(model.state()), &abstraction, &[]).ok()?;
        let (mut edges, mut stories) = (Vec::<Vec<u32>>::new(), IndexSet::<_, FxBuildHasher>::default());
        let has_room = |graph: &StateGraph| {
            graph.vertices.len() <= vertices
                && graph.blocks_run() <= limits::LINT_BLOCKS
                && graph.bytes() <= limits::LINT_BYTES
        };
        let mut is_obstructed = false;
        while graph.next().is_some() && has_room(&graph) && !progress.is_cancelled() {
            let Ok(from) = graph.expand() else {
                is_obstructed = true;
                break;
            };
            edges.resize(graph.vertices.len(), Vec::new());
            for option in 0..graph.successors(from).len() {
                let begins = (graph.vertices[from].fork == Fork::Tick).then_some(Happening::Tick);
                let happening = |passed: &Passed| match *passed {
                    Passed::Mark(mark) => Some(Happening::Node(Event::of_mark(mark).0, Event::of_mark(mark).1)),
                    Passed::Draw { site, .. } => {
                        let site = machine.sites[site];
                        (site.freedom == Freedom::Move).then_some(Happening::Round(site.node))
                    }
                };
                let story = begins.into_iter().chain(graph.passed(Edge { from, option }).iter().filter_map(happening));
                edges[from].push(stories.insert_full(story.collect::<Vec<_>>()).0 as u32);
            }
        }
        edges.resize(graph.vertices.len(), Vec::new());
        let (is_whole, seen) = (graph.next().is_none() && !is_obstructed, stories.iter().flatten().copied().collect());
        Some(Self { sketch, graph, is_whole, edges, stories, seen })
    }

    pub fn tree(&self) -> &Tree {
        self.sketch.tree()
    }

    /// Whether this happens to the node in some run.
    pub fn ever(&self, node: NodeId, event: Event) -> bool {
        self.seen.contains(&Happening::Node(node, event))
    }

    /// What happens between two forks, each way that it can.
    pub fn stories(&self) -> impl Iterator<Item = &[Happening]> {
        self.stories.iter().map(Vec::as_slice)
    }

    pub fn story(&self, edge: Edge) -> &[Happening] {
        &self.stories[self.edges[edge.from][edge.option] as usize]
    }

    /// Each edge of a vertex, with where it leads.
    pub fn edges(&self, from: usize) -> impl Iterator<Item = (Edge, Successor)> {
        let successors = self.graph.successors(from).iter().take(self.edges[from].len());
        successors.enumerate().map(move |(option, to)| (Edge { from, option }, *to))
    }

    /// All that happens on a shortest way to a vertex.
    pub fn way_to(&self, vertex: usize) -> Vec<Happening> {
        let parent = |vertex: usize| self.graph.vertices[vertex].parent;
        let edges: Vec<Edge> = std::iter::successors(parent(vertex), |edge| parent(edge.from)).collect();
        edges.into_iter().rev().flat_map(|edge| self.story(edge)).copied().collect()
    }

    /// Each fault at which the library throws, with a run that meets it.
    pub fn throws(&self) -> Vec<(Fault, Vec<Happening>)> {
        let (mut known, mut found) = (FxHashSet::default(), Vec::new());
        for (edge, to) in (0..self.edges.len()).flat_map(|from| self.edges(from)) {
            if let Successor::Stop(id) = to
                && let Stop::Diverged { fault: fault @ (Fault::Throws { .. } | Fault::SkippedChild(_)), .. } =
                    self.graph.machine.stop(id)
                && known.insert(id)
            {
                found.push((fault.clone(), [&self.way_to(edge.from), self.story(edge)].concat()));
            }
        }
        found
    }

    /// A short run that takes a small automaton from its state 0 to [`Next::Found`], by breadth-first search.
    pub fn find(&self, next: impl Fn(u8, Happening) -> Next) -> Option<Vec<Happening>> {
        const STATES: usize = 4;
        // For each story and state, the state after it, or how much of it is needed.
        let follow = |story: &Vec<Happening>, state: u8| {
            story.iter().enumerate().try_fold(state, |state, (at, happening)| match next(state, *happening) {
                Next::State(state) => Ok(state),
                Next::Found => Err(at + 1),
            })
        };
        let after: Vec<[Result<u8, usize>; STATES]> =
            self.stories.iter().map(|story| [0, 1, 2, 3].map(|state| follow(story, state))).collect();
        after.iter().flatten().find(|result| result.is_err())?;
        let mut parents: Vec<Option<(usize, Edge)>> = vec![None; STATES * self.edges.len()];
        let mut waiting = VecDeque::from([0]);
        while let Some(pair) = waiting.pop_front() {
            for (edge, to) in self.edges(pair / STATES) {
                match (after[self.edges[edge.from][edge.option] as usize][pair % STATES], to) {
                    (Err(length), _) => {
                        let earlier: Vec<_> =
                            std::iter::successors(parents[pair], |parent| parents[parent.0]).collect();
                        let earlier = earlier.into_iter().rev().flat_map(|parent| self.story(parent.1));
                        return Some(earlier.chain(&self.story(edge)[..length]).copied().collect());
                    }
                    (Ok(state), Successor::Vertex(to)) if parents[STATES * to + usize::from(state)].is_none() => {
                        parents[STATES * to + usize::from(state)] = Some((pair, edge));
                        waiting.push_back(STATES * to + usize::from(state));
                    }
                    _ => {}
                }
            }
        }
        None
    }

    /// The end of a run, as far as it concerns the leaves and the nodes that a finding is `about`.
    pub fn steps(&self, run: &[Happening], about: &[NodeId]) -> Vec<LintStep> {
        let (tree, mut ticks, mut steps) = (self.tree(), 0, Vec::new());
        for happening in run {
            ticks += u64::from(*happening == Happening::Tick);
            let Happening::Node(id, event) = *happening else { continue };
            let event = match event {
                Event::Succeeded => "succeeded",
                Event::Failed => "failed",
                Event::Ran => "running",
                Event::Halted => "halted",
                Event::Ticked | Event::Started => continue,
            };
            if tree.nodes[id].children.is_empty() || about.contains(&id) {
                steps.push(LintStep {
                    tick: ticks.saturating_sub(1),
                    node: self.name(id).to_owned(),
                    line: tree.nodes[id].place.line(),
                    event,
                });
            }
        }
        steps.split_off(steps.len().saturating_sub(MOST_STEPS))
    }

    /// A node's ID in its file, or its label in a model.
    pub fn name(&self, id: NodeId) -> &str {
        let node = &self.tree().nodes[id];
        node.aliases.first().filter(|_| node.xml().is_some()).unwrap_or(&node.label)
    }

    /// The name, with the line.
    pub fn located(&self, id: NodeId) -> String {
        format!("`{}` (line {})", self.name(id), self.tree().nodes[id].place.line())
    }
}
