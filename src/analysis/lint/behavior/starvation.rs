//! `starved`: a node that is halted before its second tick, whenever it has started.

use rustc_hash::FxHashSet;

use super::Searched;
use crate::analysis::lint::finding::{FileFindings, LintLevel, LintRule};
use crate::analysis::lint::runs::{Happening, Next, Runs};
use crate::analysis::lint::sketch::Slow;
use crate::expr::Graph;
use crate::model::xml::XmlRule;
use crate::model::{Event, NodeId, Shape};

pub fn check(searched: &Searched, findings: &mut FileFindings) {
    let tree = searched.tree();
    let takes_time = |id: &NodeId| match (tree.nodes[*id].leaf(), searched.rule(*id)) {
        // One that never finishes loses nothing.
        (Some(leaf), _) => leaf.guards().iter().any(|guard| *guard != Graph::FALSE),
        (_, rule) => matches!(rule, Some(XmlRule::Sleep(_) | XmlRule::Delay(_))),
    };
    let mut victims: Vec<NodeId> = (0..tree.nodes.len()).filter(takes_time).collect();
    victims.retain(|id| searched.all.ever(*id, Event::Halted) && !rivals(searched, *id).is_empty());
    for slow in [Slow::None, Slow::Declared] {
        if victims.is_empty() {
            break;
        }
        let runs = searched.runs(slow);
        let resumed = resumed(runs);
        victims.retain(|id| !runs.is_whole || resumed.contains(id) || !report(searched, runs, *id, slow, findings));
    }
}

/// The nodes that are sometimes ticked while they are Running.
fn resumed(runs: &Runs) -> FxHashSet<NodeId> {
    let resumes = |story: &[Happening], at: usize| match story[at] {
        Happening::Node(id, Event::Ticked) => {
            (story.get(at + 1) != Some(&Happening::Node(id, Event::Started))).then_some(id)
        }
        _ => None,
    };
    runs.stories().flat_map(|story| (0..story.len()).filter_map(move |at| resumes(story, at))).collect()
}

/// The earlier children of the reactive nodes above a node, each with that parent.
fn rivals(searched: &Searched, id: NodeId) -> Vec<(NodeId, NodeId)> {
    let nodes = &searched.tree().nodes;
    let reactive =
        searched.ancestors(id).filter(|above| matches!(nodes[*above].shape(), Shape::Chain { memory: false, .. }));
    reactive
        .flat_map(|above| {
            nodes[above].children.iter().filter(move |child| **child < id).map(move |child| (*child, above))
        })
        .collect()
}

/// Returns whether an earlier node is to blame.
fn report(searched: &Searched, runs: &Runs, id: NodeId, slow: Slow, findings: &mut FileFindings) -> bool {
    let blamed = rivals(searched, id).into_iter().rev().find_map(|(rival, parent)| {
        let run = runs.find(|state, happening| match (state, happening) {
            (1, Happening::Node(halted, Event::Halted)) if halted == id => Next::Found,
            (_, Happening::Node(ran, Event::Ran)) if ran == rival => Next::State(1),
            (_, Happening::Node(_, Event::Halted)) => Next::State(state),
            _ => Next::State(0),
        });
        Some((rival, parent, run?))
    });
    let Some((rival, parent, run)) = blamed else { return false };
    let finishes_at_once = runs.ever(id, Event::Succeeded) || runs.ever(id, Event::Failed);
    let (level, proviso) = match slow == Slow::None && !finishes_at_once {
        true => (LintLevel::Warning, ""),
        false if slow == Slow::None => (LintLevel::Note, " if it takes time"),
        false => (LintLevel::Note, " if these actions take time"),
    };
    let (name, parent_name) = (runs.name(id), runs.name(parent));
    let message = format!(
        "`{name}` cannot finish{proviso}: `{parent_name}` restarts {} in each tick, which halts it",
        runs.located(rival)
    );
    let hint = format!(
        "in place of the `{parent_name}` use a node that resumes at its Running child, or put only conditions first"
    );
    if !findings.allows(LintRule::Starved, &searched.tree().nodes[rival].place) {
        findings.show(LintRule::Starved, level, searched.error(id, message).hint(hint), runs.steps(&run, &[id, rival]));
    }
    true
}
