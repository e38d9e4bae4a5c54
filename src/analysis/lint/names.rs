//! `invalid` and `misspelt`, as far as the text shows them.

use super::finding::{FileFindings, LintLevel, LintRule};
use crate::model::xml::{Builtin, Element, Expanded, FlawKind, Instance, Role, Version, is_near};

pub fn check<'a>(expanded: &Expanded<'a>, root: &Instance<'a>, findings: &mut FileFindings) {
    // What one version refuses, the other may take.
    let certain = if expanded.form.guesses_version { LintLevel::Warning } else { LintLevel::Error };
    for flaw in expanded.errors.iter().cloned().chain(expanded.flaws(root)) {
        let (rule, level) = match flaw.kind {
            FlawKind::Broken => (LintRule::Invalid, LintLevel::Error),
            FlawKind::Refused => (LintRule::Invalid, certain),
            FlawKind::Misread => (LintRule::Invalid, LintLevel::Warning),
            FlawKind::Misspelt => (LintRule::Misspelt, LintLevel::Warning),
            FlawKind::Guess => continue,
        };
        findings.add(rule, level, flaw.error);
    }
    for node in root.all().into_iter().filter(|node| matches!(node.role, Role::Leaf | Role::Custom)) {
        let (element, id, version) = (node.element, &node.element.id, expanded.form.version);
        if element.has_subtree_tag() || expanded.builtin(id.text()).is_some() {
            continue;
        }
        let is_declared = expanded.form.document.models.contains_key(id.text());
        if !is_declared && !element.children.is_empty() && Builtin::find(id.text(), version.other()).is_some() {
            let (this, other) = (version.number(), version.other().number());
            let error =
                id.error(format!("`{id}` is a node of BehaviorTree.CPP {other}, which version {this} does not have"));
            let hint =
                (id.text() == "SequenceStar" && version == Version::V4).then_some("it is now SequenceWithMemory");
            findings.add(LintRule::Invalid, certain, error.hint_if(hint));
        }
        against_model(element, expanded, findings);
    }
}

/// A `<TreeNodesModel>` may be out of date, so nothing that rests on it is certain.
fn against_model(element: &Element, expanded: &Expanded, findings: &mut FileFindings) {
    let (id, models) = (&element.id, &expanded.form.document.models);
    let Some(model) = models.get(id.text()) else {
        let is_like = |known: &&String| is_near(id.text(), known, false) && !is_variant(id.text(), known);
        if let Some(like) = models.keys().find(is_like) {
            let error = id.error(format!("<TreeNodesModel> has no `{id}`")).hint(format!("did you mean `{like}`?"));
            findings.add(LintRule::Misspelt, LintLevel::Warning, error);
        }
        return;
    };
    let wanted = match (model.tag.as_str(), element.children.len()) {
        ("Action" | "Condition", 1..) => Some("no children"),
        ("Decorator", 0 | 2..) => Some("exactly one child"),
        ("Control", 0) => Some("at least one child"),
        _ => None,
    };
    if let Some(wanted) = wanted {
        let error = id.error(format!("<TreeNodesModel> has `{id}` as <{}>, which takes {wanted}", model.tag));
        findings.add(LintRule::Invalid, LintLevel::Warning, error);
    }
    let names = element.ports.iter().map(|port| &port.name);
    for name in names.filter(|name| !name.text().starts_with('_') && model.port(name.text()).is_none()) {
        let error = name
            .error(format!("<TreeNodesModel> gives `{id}` no port `{name}`, and the library refuses an unknown one"));
        let mut unused = model.ports.iter().filter(|port| element.port(&port.name).is_none());
        match unused.find(|port| is_near(name.text(), &port.name, true)) {
            Some(like) => findings.add(
                LintRule::Misspelt,
                LintLevel::Warning,
                error.hint(format!("did you mean `{}`?", like.name)),
            ),
            None => {
                findings.add(LintRule::Invalid, LintLevel::Note, error.hint("remove it, or bring the model up to date"))
            }
        }
    }
}

/// Whether two names differ as those of related things do: by a plural, or by a last digit or capital.
pub fn is_variant(a: &str, b: &str) -> bool {
    let stem = |name: &str| {
        name.trim_end_matches(|c: char| c == 's' || c == '_' || c.is_ascii_digit() || c.is_ascii_uppercase()).to_owned()
    };
    let before_suffix =
        |name: &str| name.rsplit_once('_').filter(|parts| parts.1.len() == 1).map(|parts| parts.0.to_owned());
    stem(a) == stem(b) || before_suffix(a).is_some_and(|stem| Some(stem) == before_suffix(b))
}
