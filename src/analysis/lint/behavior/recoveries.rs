//! `discarded-success`: a RecoveryNode that gives up just after a recovery has worked.
//!
//! It ticks its second child only while it has retries left, and gives up if that child fails.

use super::Searched;
use crate::analysis::lint::finding::{FileFindings, LintLevel, LintRule};
use crate::analysis::lint::runs::{Happening, Next};
use crate::model::xml::XmlRule;
use crate::model::{Event, NodeId};

pub fn check(searched: &Searched, findings: &mut FileFindings) {
    let (runs, nodes) = (&searched.all, &searched.tree().nodes);
    for id in (0..nodes.len()).filter(|id| matches!(searched.rule(*id), Some(XmlRule::Recovery { .. }))) {
        let remedy = nodes[id].children[1];
        let mut has_found = false;
        for robin in searched
            .span(remedy)
            .filter(|node| matches!(searched.rule(*node), Some(XmlRule::RoundRobin { wraps: false })))
        {
            let last = nodes[robin].children[nodes[robin].children.len() - 1];
            let Some(run) = gives_up_after(searched, id, |node| node == last) else { continue };
            let message = format!(
                "`{}` fails after its last child even if {} succeeds, so {} gives up with retries left",
                runs.name(robin),
                runs.located(last),
                runs.located(id)
            );
            let error = searched
                .error(robin, message)
                .hint("give it wrap_around=\"true\"; up to Nav2 Kilted it always wraps, and has no such port");
            has_found = true;
            if !findings.allows(LintRule::DiscardedSuccess, &nodes[last].place) {
                findings.show(LintRule::DiscardedSuccess, LintLevel::Warning, error, runs.steps(&run, &[robin, id]));
            }
        }
        // A branch that can also succeed may well end with an action that reports the failure.
        let is_action = |node: NodeId| {
            searched.span(remedy).contains(&node) && nodes[node].leaf().is_some_and(|leaf| !leaf.is_condition())
        };
        if !has_found
            && runs.is_whole
            && !runs.ever(remedy, Event::Succeeded)
            && let Some(run) = gives_up_after(searched, id, is_action)
        {
            let message =
                format!("this recovery fails even if its action succeeds, so {} never retries", runs.located(id));
            let error = searched.error(remedy, message).hint("let it return Success");
            findings.show(LintRule::DiscardedSuccess, LintLevel::Warning, error, runs.steps(&run, &[remedy, id]));
        }
    }
}

/// A run in which one of these nodes succeeds, and the RecoveryNode then fails with no other leaf in between.
fn gives_up_after(searched: &Searched, recovery: NodeId, is_one: impl Fn(NodeId) -> bool) -> Option<Vec<Happening>> {
    let nodes = &searched.tree().nodes;
    searched.all.find(|state, happening| match happening {
        Happening::Node(node, Event::Succeeded) if is_one(node) => Next::State(1),
        Happening::Node(node, Event::Failed) if node == recovery && state == 1 => Next::Found,
        Happening::Node(node, Event::Ticked) if nodes[node].leaf().is_some() => Next::State(0),
        Happening::Node(node, Event::Succeeded) if node == nodes[recovery].children[1] => Next::State(0),
        Happening::Tick => Next::State(0),
        _ => Next::State(state),
    })
}
