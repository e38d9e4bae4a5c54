//! `endless-tick` and `retry-burst`: loops that go round without time passing.

use std::collections::VecDeque;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::behavior::Searched;
use super::finding::{FileFindings, LintLevel, LintRule};
use super::runs::{Happening, Next, Runs};
use super::sketch::Slow;
use crate::kernel::finite::{Edge, Fork, Successor, for_each_component};
use crate::model::xml::XmlRule;
use crate::model::{Event, NodeId, Status};

const PAUSE: &str = "let each round take time, as with a <Sleep> or a <Delay>";

/// First if every action takes time, and then if a leaf that the file does not call an action is a condition.
const ASSUMPTIONS: [(Slow, LintLevel, &str); 2] =
    [(Slow::All, LintLevel::Warning, ""), (Slow::Declared, LintLevel::Note, ", if its leaves can finish at once")];

pub fn endless_ticks(searched: &Searched, findings: &mut FileFindings) {
    let anyhow = cycles(searched, &searched.all);
    let mut reported = Vec::new();
    for (slow, level, proviso) in ASSUMPTIONS.into_iter().filter(|_| !anyhow.is_empty()) {
        let runs = searched.runs(slow);
        for (id, edge) in cycles(searched, runs) {
            // A loop round one that never returns is not at fault.
            if reported.iter().any(|inner| searched.span(id).contains(inner)) {
                continue;
            }
            reported.push(id);
            let is_trapped =
                anyhow.get(&id).is_some_and(|edge| searched.all.is_whole && !can_return(&searched.all, edge.from));
            let (level, verb) =
                if is_trapped { (LintLevel::Error, "never returns") } else { (level, "need never return") };
            let message = format!("the tick {verb}: `{}` goes round again at once{proviso}", runs.name(id));
            let round = way_round(runs, edge);
            let run = [runs.way_to(edge.from), round.clone(), round].concat();
            let error = searched.error(id, message).hint(PAUSE);
            findings.show(LintRule::EndlessTick, searched.level_under(id, level), error, runs.steps(&run, &[]));
        }
    }
}

/// The vertices that a run can come to within the same tick.
fn onward(runs: &Runs, vertex: usize) -> &[Successor] {
    if runs.graph.vertices[vertex].fork == Fork::Tick { &[] } else { runs.graph.successors(vertex) }
}

/// Each loop that can go round for ever within a tick, inner ones first, with an edge on which it does.
fn cycles(searched: &Searched, runs: &Runs) -> IndexMap<NodeId, Edge> {
    let is_endless =
        |id: &NodeId| matches!(searched.rule(*id), Some(XmlRule::Count { times, .. }) if times.least < 0.0);
    let mut found = IndexMap::<NodeId, Edge>::new();
    let successors = |vertex| onward(runs, vertex);
    for_each_component(runs.graph.vertices.len(), successors, |members, is_member| {
        let edges = members.iter().filter(|from| !onward(runs, **from).is_empty()).flat_map(|from| runs.edges(*from));
        let inner = edges.filter(|(_, to)| matches!(to, Successor::Vertex(to) if is_member(*to)));
        let round = |happening: &Happening| if let Happening::Round(id) = *happening { Some(id) } else { None };
        let mut rounds: Vec<(NodeId, Edge)> =
            inner.flat_map(|(edge, _)| runs.story(edge).iter().filter_map(round).map(move |id| (id, edge))).collect();
        // Loops with an end can still keep waking one another.
        if rounds.iter().any(|round| is_endless(&round.0)) {
            rounds.retain(|round| is_endless(&round.0))
        } else {
            rounds.truncate(1)
        }
        for (id, edge) in rounds {
            let known = found.entry(id).or_insert(edge);
            *known = if edge.from < known.from { edge } else { *known };
        }
    });
    found.sort_keys();
    found
}

/// For each vertex that a run can come to from `first` within the tick, the edge that leads there.
fn spread(runs: &Runs, first: usize) -> FxHashMap<usize, Edge> {
    let (mut parents, mut waiting) = (FxHashMap::default(), VecDeque::from([first]));
    while let Some(from) = waiting.pop_front() {
        for (option, to) in onward(runs, from).iter().enumerate() {
            if let Successor::Vertex(to) = *to {
                parents.entry(to).or_insert_with(|| {
                    waiting.push_back(to);
                    Edge { from, option }
                });
            }
        }
    }
    parents
}

fn can_return(runs: &Runs, vertex: usize) -> bool {
    spread(runs, vertex).into_keys().any(|vertex| runs.graph.vertices[vertex].fork == Fork::Tick)
}

/// What happens on a shortest cycle that begins with the edge.
fn way_round(runs: &Runs, edge: Edge) -> Vec<Happening> {
    let Successor::Vertex(next) = runs.graph.successors(edge.from)[edge.option] else { return Vec::new() };
    let parents = spread(runs, next);
    let parent = |vertex: usize| parents.get(&vertex).copied().filter(|_| vertex != next);
    let back: Vec<Edge> = std::iter::successors(parent(edge.from), |edge| parent(edge.from)).chain([edge]).collect();
    back.into_iter().rev().flat_map(|edge| runs.story(edge)).copied().collect()
}

pub fn retry_bursts(searched: &Searched, findings: &mut FileFindings) {
    for id in 0..searched.tree().nodes.len() {
        let (attempts, assumptions) = match searched.original(id).xml().map(|node| &node.rule) {
            Some(XmlRule::Count { counted: Status::Failure, times, .. }) => (times.least, &ASSUMPTIONS[..]),
            // That a recovery can be over at once is its purpose, unless nothing there ever takes time.
            Some(XmlRule::Recovery { retries }) if !searched.all.ever(id, Event::Ran) => {
                (retries.least + 1.0, &ASSUMPTIONS[..1])
            }
            _ => continue,
        };
        if attempts < 2.0 || burst(&searched.all, id).is_none() {
            continue;
        }
        let found = assumptions.iter().find_map(|each| Some((each, burst(searched.runs(each.0), id)?)));
        let Some(((slow, level, proviso), run)) = found else { continue };
        let runs = searched.runs(*slow);
        let message = format!("`{}` can spend all {attempts} attempts in one tick{proviso}", runs.name(id));
        let error = searched.error(id, message).hint(PAUSE);
        findings.show(LintRule::RetryBurst, searched.level_under(id, *level), error, runs.steps(&run, &[id]));
    }
}

/// A run in which the node starts, tries again and fails, all in one tick.
fn burst(runs: &Runs, id: NodeId) -> Option<Vec<Happening>> {
    runs.find(|state, happening| match (state, happening) {
        (_, Happening::Node(node, Event::Started)) if node == id => Next::State(1),
        (1, Happening::Round(node)) if node == id => Next::State(2),
        (2, Happening::Node(node, Event::Failed)) if node == id => Next::Found,
        (_, Happening::Tick) => Next::State(0),
        _ => Next::State(state),
    })
}
