//! `reset-each-tick` and `ticked-once`: nodes that work only if they are ticked again without a reset.

use super::Searched;
use crate::analysis::lint::finding::{FileFindings, LintLevel, LintRule};
use crate::analysis::lint::runs::{Happening, Next, Runs};
use crate::model::xml::{GateKind, XmlRule};
use crate::model::{Event, NodeId};

pub fn check(searched: &Searched, findings: &mut FileFindings) {
    for id in (0..searched.tree().nodes.len()).filter(|id| searched.all.ever(*id, Event::Ticked)) {
        // What is above the top of a part is not known.
        let Some(parent) = searched.parents[id] else { continue };
        match searched.rule(id) {
            Some(XmlRule::Rate(_)) => throttle(searched, id, parent, findings),
            Some(XmlRule::Gate(gate))
                if matches!(gate.kind, GateKind::Distance | GateKind::Speed | GateKind::GoalUpdated) =>
            {
                throttle(searched, id, parent, findings);
            }
            Some(XmlRule::Leaf(leaf))
                if leaf.is_condition() && leaf.minds_starting(&searched.all.sketch.model.0.scope) =>
            {
                anchored(searched, id, parent, findings);
            }
            _ => {}
        }
    }
}

/// A condition that compares with what it saw when it was idle, and is always idle.
fn anchored(searched: &Searched, id: NodeId, parent: NodeId, findings: &mut FileFindings) {
    let (runs, name) = (&searched.all, searched.all.name(id));
    if runs.ever(id, Event::Succeeded) {
        return;
    }
    let message =
        format!("`{name}` never succeeds: {} resets it before each tick, so it starts afresh", runs.located(parent));
    // Whether this one looks at its status at all differs between the releases of Nav2.
    let (level, hint) = match name {
        "GoalUpdated" => (LintLevel::Note, "GlobalUpdatedGoal keeps its goal through a reset"),
        _ => (LintLevel::Warning, "make it the test of a WhileDoElse, or use a throttle under a PipelineSequence"),
    };
    let run = runs.find(|state, happening| match happening {
        Happening::Node(node, Event::Failed) if node == id => {
            if state == 2 {
                Next::Found
            } else {
                Next::State(1)
            }
        }
        Happening::Tick if state > 0 => Next::State(2),
        _ => Next::State(state),
    });
    findings.show(
        LintRule::ResetEachTick,
        level,
        searched.error(id, message).hint(hint),
        runs.steps(&run.unwrap_or_default(), &[]),
    );
}

fn throttle(searched: &Searched, id: NodeId, parent: NodeId, findings: &mut FileFindings) {
    let (all, name) = (&searched.all, searched.all.name(id));
    let holds_back = all.find(|state, happening| match happening {
        Happening::Node(node, Event::Ran) if node == id && state == 1 => Next::Found,
        Happening::Node(node, Event::Ticked) if node == id => Next::State(1),
        Happening::Node(node, _) if node == id => Next::State(state),
        _ => Next::State(0),
    });
    if holds_back.is_some() {
        return;
    }
    // It may be both, as in a loop whose last action fails at once. Then what holds if actions take time decides.
    if let Some((sibling, run)) = left_behind(searched, id)
        && !searched.has_slow_run(|runs| restarted(searched, runs, id).is_some())
    {
        let message =
            format!("`{name}` is not ticked again while {} runs, so its child runs only once", all.located(sibling));
        let error = searched
            .error(id, message)
            .hint("put both under a PipelineSequence, which keeps ticking its earlier children");
        return findings.show(LintRule::TickedOnce, LintLevel::Warning, error, all.steps(&run, &[id]));
    }
    let Some(run) = restarted(searched, all, id) else { return };
    let message =
        format!("`{name}` never holds its child back: {} resets it each time that it finishes", all.located(parent));
    let error = searched.error(id, message).hint("make it a direct child of a PipelineSequence, and not the last");
    findings.show(LintRule::ResetEachTick, LintLevel::Warning, error, all.steps(&run, &[id]));
}

/// A run in which the throttle finishes, and starts again in the next tick before the tree or a later leaf has finished.
fn restarted(searched: &Searched, runs: &Runs, id: NodeId) -> Option<Vec<Happening>> {
    let tree = runs.tree();
    let loops = searched.original(tree.root).xml().is_some_and(|root| root.driver.loops);
    runs.find(|state, happening| match (state, happening) {
        (3, Happening::Node(node, Event::Succeeded | Event::Failed | Event::Ran)) if node == id => Next::Found,
        (3, _) => Next::State(3),
        (2, Happening::Node(node, Event::Started)) if node == id => Next::State(3),
        (_, Happening::Node(node, Event::Succeeded | Event::Failed)) => match node {
            _ if node == id => Next::State(1),
            _ if node == tree.root && !loops => Next::State(0),
            _ if state == 2 && node > id && tree.nodes[node].children.is_empty() => Next::State(0),
            _ => Next::State(state),
        },
        (_, Happening::Tick) => Next::State(if state == 1 { 2 } else { 0 }),
        _ => Next::State(state),
    })
}

/// A later or parallel leaf that runs in a tick after the throttle has finished, in which that is not ticked; and the run.
fn left_behind(searched: &Searched, id: NodeId) -> Option<(NodeId, Vec<Happening>)> {
    let tree = searched.tree();
    let concurrent =
        searched.ancestors(id).filter(|above| searched.rule(*above).is_some_and(|rule| rule.traits().is_concurrent));
    let first = concurrent.last().map_or(id, |above| *searched.span(above).start());
    let (own, above): (_, Vec<NodeId>) = (searched.span(id), searched.ancestors(id).collect());
    let is_sibling = |node: NodeId| node >= first && !own.contains(&node) && !above.contains(&node);
    let run = searched.all.find(|state, happening| match (state, happening) {
        (_, Happening::Node(node, Event::Succeeded | Event::Failed)) if node == id => Next::State(1),
        (_, Happening::Node(node, Event::Ticked)) if node == id => Next::State(0),
        (_, Happening::Node(node, Event::Succeeded | Event::Failed)) if node == tree.root => Next::State(0),
        (1, Happening::Tick) => Next::State(2),
        (2, Happening::Node(node, Event::Ran)) if is_sibling(node) => Next::State(3),
        (3, Happening::Tick) => Next::Found,
        _ => Next::State(state),
    })?;
    let last_tick = run.rsplit(|happening| *happening == Happening::Tick).nth(1)?;
    let ran =
        |happening: &Happening| if let Happening::Node(node, Event::Ran) = *happening { Some(node) } else { None };
    Some((last_tick.iter().filter_map(ran).find(|node| is_sibling(*node))?, run))
}
