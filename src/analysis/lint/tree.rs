//! Lints one tree: first what it says, and then what it does.

use std::sync::Arc;

use super::finding::{FileFindings, LintLevel, LintRule};
use super::{behavior, entries, names};
use crate::error::{Error, Result};
use crate::expr::Formula;
use crate::model::xml::{Document, Element, Expanded, HOOKS, XmlForm};
use crate::model::{FreeKind, Model, Node};
use crate::progress::Progress;

/// Nodes of one tree that may be set aside because they cannot be modelled.
const MOST_SET_ASIDE: usize = 200;

pub fn report_undefined_trees(document: &Document, findings: &mut FileFindings) {
    if let Some(main) = document.main.as_ref().filter(|main| !document.trees.contains_key(main.text())) {
        findings.add(LintRule::Invalid, LintLevel::Warning, document.no_such_tree(main));
    }
    // The program may register it from a file that is not here.
    for element in document.elements().filter(|each| each.has_subtree_tag() && document.subtree(each).is_none()) {
        let error = document.no_such_tree(&element.id);
        let is_near = error.help().is_some_and(|help| help.starts_with("did you mean"));
        let error =
            if is_near { error } else { error.hint("include its file, or give its folder as an include folder") };
        findings.add(LintRule::Invalid, LintLevel::Warning, error);
    }
}

fn lint_text(form: &XmlForm, model: Option<&Model>, findings: &mut FileFindings) -> Result<()> {
    let (expanded, root) = Expanded::despite_errors(form)?;
    names::check(&expanded, &root, findings);
    entries::check(&expanded, &root, model, findings);
    Ok(())
}

pub fn lint_model(model: &Model, nodes_models: &[Document], findings: &mut FileFindings, progress: &Progress) {
    for tree in model.whole_trees() {
        let written = model.0.written.trees.iter().find(|written| written.0.text() == tree.name);
        let mut form = written.and_then(|written| written.1.file()).cloned();
        if let Some(form) = &mut form {
            nodes_models.iter().for_each(|other| Arc::make_mut(&mut form.document).adopt_models(other));
        }
        findings.document = form.as_ref().map(|form| form.document.clone());
        if let Some(Err(error)) = form.map(|form| lint_text(&form, Some(model), findings)) {
            findings.add(LintRule::Invalid, LintLevel::Error, error);
        }
        behavior::check(model, tree, true, findings, progress);
    }
}

pub fn lint_without_model(mut form: XmlForm, findings: &mut FileFindings, progress: &Progress) -> Result<()> {
    // Up to Kilted, Nav2's RoundRobin has no such port and always wraps.
    if form.document.models.get("RoundRobin").is_some_and(|model| model.port("wrap_around").is_none()) {
        form.defaults.push(("RoundRobin".into(), vec![("wrap_around".into(), "true".into())]));
    }
    lint_text(&form, None, findings)?;
    form.free = Some(FreeKind::Action);
    let (mut knows_scripts, mut last_error) = (true, None);
    for _ in 0..MOST_SET_ASIDE {
        let error = match Model::builder(0.001).tree("main", Node::xml(form.clone())).build() {
            Ok(model) => {
                behavior::check(&model, &model.0.trees[0], knows_scripts, findings, progress);
                return Ok(());
            }
            Err(error) => error,
        };
        let was_script = set_aside(Arc::make_mut(&mut form.document), &error);
        last_error = Some(error);
        let Some(was_script) = was_script else { break };
        knows_scripts &= !was_script;
    }
    let error = last_error.map(|error| error.reworded(|why| format!("the runs of this tree were not searched: {why}")));
    error.into_iter().for_each(|error| findings.add(LintRule::Incomplete, LintLevel::Note, error.at(&form.place)));
    Ok(())
}

/// Makes the hook or the node at which an error points into one that is not known, so that the rest can be searched.
/// Returns whether it may have written entries, or `None` if there is nothing to set aside.
fn set_aside(document: &mut Document, error: &Error) -> Option<bool> {
    let place = error.place()?;
    let element: &mut Element = document.element_at_mut(place)?;
    let port =
        element.ports.iter().position(|port| port.value.place().contains(place) || port.name.place().contains(place));
    match port.map(|at| (at, HOOKS.iter().position(|hook| *hook == element.ports[at].name.text()))) {
        Some((at, Some(0..4))) if element.ports[at].value.text() != "@unknown" => {
            element.ports[at].value = Formula::located("@unknown", place.clone());
        }
        Some((at, Some(_))) => drop(element.ports.remove(at)),
        Some((at, None)) if element.ports[at].name.place().contains(place) => {
            element.ports.remove(at);
            return Some(false);
        }
        _ if element.is_set_aside => return None,
        _ => {
            element.is_set_aside = true;
            let is_instant = element.children.is_empty() && element.id.text() != "Sleep";
            if is_instant {
                element.tag = "Condition".to_owned();
            }
            return Some(is_instant || element.port("if").or(element.port("value")).is_some());
        }
    }
    Some(true)
}
