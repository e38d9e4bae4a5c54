//! Names that are nearly those of a built-in node or attribute.

use indexmap::IndexMap;

use super::{Builtin, Element, Expanded, HOOKS, Instance, Role, Version, XmlForm};
use crate::error::Result;
use crate::expr::Formula;

/// Whether `name` is `known` but for its case, underscores and a slip or two. A short name may only differ in case.
pub fn is_near(name: &str, known: &str, has_other_sign: bool) -> bool {
    const LONGEST: usize = 100;
    let plain = |text: &str| text.chars().take(LONGEST).filter(|c| *c != '_').collect::<String>().to_lowercase();
    let slips = match known.len() {
        14.. => 2,
        7.. => 1,
        _ => usize::from(has_other_sign),
    };
    name != known && strsim::osa_distance(&plain(name), &plain(known)) <= slips
}

/// The built-in node that a custom one nearly names, and whose children it could have.
fn nearest(element: &Element, version: Version) -> Option<&'static str> {
    let id = element.id.text();
    let has_port = |builtin: &Builtin| builtin.ports.iter().any(|port| element.port(port.name).is_some());
    let near = Builtin::all(version)
        .filter(|builtin| builtin.children.contains(&element.children.len()))
        .filter(|builtin| is_near(id, builtin.id(), has_port(builtin)));
    let subtree = (element.stray_id.is_some() && is_near(id, "SubTree", true)).then_some("SubTree");
    subtree.or(near.map(Builtin::id).min_by_key(|known| strsim::osa_distance(id, known)))
}

/// The built-in node that a custom one with children most likely behaves like.
fn likeness(element: &Element, version: Version) -> &'static str {
    let id = element.id.text().to_lowercase();
    let named_in = Builtin::all(version).filter(|builtin| builtin.children.contains(&element.children.len()));
    let named_in = named_in.filter(|builtin| builtin.ports.is_empty() && id.contains(&builtin.id().to_lowercase()));
    nearest(element, version).filter(|like| *like != "SubTree").unwrap_or_else(|| match (id.as_str(), version) {
        ("sequencestar", Version::V4) => "SequenceWithMemory",
        ("sequencewithmemory", Version::V3) => "SequenceStar",
        ("selector", _) => "Fallback",
        _ => named_in.map(Builtin::id).max_by_key(|known| known.len()).unwrap_or("Sequence"),
    })
}

impl XmlForm {
    /// Adds a guess at each node that nearly names a built-in one. Returns what each other custom inner node resembles.
    pub fn guess_nodes(&mut self) -> Result<Vec<(Formula, &'static str)>> {
        let (expanded, root) = Expanded::despite_errors(self)?;
        let mut guesses: IndexMap<&str, (&Element, Option<&'static str>)> = IndexMap::new();
        for Instance { element, role, .. } in root.all() {
            if matches!(role, Role::Custom | Role::Leaf) && expanded.builtin(element.id.text()).is_none() {
                let like = expanded.near_miss(element).filter(|like| *like != "SubTree");
                // A guess must suit every use.
                let guess = &mut guesses.entry(element.id.text()).or_insert((element, like)).1;
                *guess = guess.filter(|_| *guess == like);
            }
        }
        let near =
            guesses.values().filter_map(|(element, like)| Some((element.id.clone(), format!("{}?", (*like)?).into())));
        let others = guesses.values().filter(|(element, like)| like.is_none() && !element.children.is_empty());
        let others = others.map(|(element, _)| (element.id.clone(), likeness(element, self.version))).collect();
        let near: Vec<(Formula, Formula)> = near.collect();
        self.aliases.extend(near);
        Ok(others)
    }
}

impl Expanded<'_> {
    /// The built-in node that an element nearly names, unless it is one or `<TreeNodesModel>` declares it.
    pub fn near_miss(&self, element: &Element) -> Option<&'static str> {
        let (id, document) = (element.id.text(), &self.form.document);
        let is_known = Builtin::find(id, self.form.version).is_some() || document.models.contains_key(id);
        nearest(element, self.form.version).filter(|_| !is_known && !element.has_subtree_tag())
    }

    /// The attribute of the library's own that this one nearly names.
    pub fn near_attribute(&self, element: &Element, name: &str) -> Option<&'static str> {
        let (hooks, sharing): (&[&str], &[&str]) = match (self.form.version, element.tag.as_str()) {
            (Version::V4, "SubTree") => (&HOOKS, &["_autoremap"]),
            (Version::V4, _) => (&HOOKS, &[]),
            (Version::V3, "SubTree") => (&[], &["__shared_blackboard"]),
            (Version::V3, "SubTreePlus") => (&[], &["__autoremap"]),
            (Version::V3, _) => (&[], &[]),
        };
        let declared = self.form.document.models.get(element.id.text()).and_then(|model| model.port(name));
        let mut known = hooks.iter().chain(sharing).copied();
        if declared.is_some() || known.clone().any(|known| known == name) {
            return None;
        }
        let shares = ["__shared_blackboard", "__autoremap", "_autoremap"].contains(&name);
        // Without the underscore it could be a port, so it must match but for that.
        let is_like = |known: &&str| match name.starts_with('_') {
            true => is_near(name, known, true),
            false => known.len() > "_post".len() && known.trim_start_matches('_') == name,
        };
        known.find(is_like).or(sharing.first().copied().filter(|_| shares))
    }
}
