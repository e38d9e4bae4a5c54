//! Blackboards: which entry a key means, once subtrees have remapped it.

use indexmap::{IndexMap, IndexSet};

use super::{Element, Version};
use crate::expr::{Formula, syntax};
use crate::model::names::BUILT_IN;

/// An entry of one blackboard. Blackboard 0 is the root's.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Key {
    pub board: usize,
    pub name: String,
}

/// What a port or a name in a script stands for.
#[derive(Clone, Debug)]
pub enum Target {
    Entry(Key),
    Literal(Formula),
}

#[derive(Default)]
struct Board {
    remaps: IndexMap<String, Key>,
    /// The blackboard with which `_autoremap` shares its keys.
    shares: Option<usize>,
}

pub struct Blackboards {
    boards: Vec<Board>,
    /// A different name for each blackboard, from its SubTree node.
    names: IndexSet<String>,
    /// The entries that a SubTree gives a literal, and whether a node writes each.
    literals: IndexMap<Key, (Formula, bool)>,
}

/// The name in a model for any text: what cannot be part of a name becomes `_`.
pub fn model_name(text: &str) -> String {
    if syntax::is_name(text) && !BUILT_IN.contains(&text) {
        return text.to_owned();
    }
    let name: String = text.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect();
    if syntax::is_name(&name) && name != text { name } else { format!("_{name}") }
}

/// The key in `{key}`, or in v3's `${key}`.
pub fn in_braces(text: &str) -> Option<&str> {
    let text = text.trim();
    text.strip_prefix('$').unwrap_or(text).strip_prefix('{')?.strip_suffix('}').filter(|key| !key.is_empty())
}

/// By convention, enum values and constants are in capitals.
pub fn is_constant_name(name: &str) -> bool {
    name.len() > 1 && name.chars().any(char::is_uppercase) && !name.chars().any(char::is_lowercase)
}

/// The key that the text of the port `port` names, if it is no literal.
pub fn port_key<'a>(port: &'a str, text: &'a str) -> Option<&'a str> {
    in_braces(text).or((text == "=").then_some("=")).map(|key| if key == "=" { port } else { key })
}

/// The booleans that a port can spell.
pub fn truth(text: &str) -> Option<bool> {
    match text.trim() {
        "true" | "True" | "TRUE" => Some(true),
        "false" | "False" | "FALSE" => Some(false),
        _ => None,
    }
}

impl Blackboards {
    pub fn new() -> Self {
        Self { boards: vec![Board::default()], names: IndexSet::from([String::new()]), literals: IndexMap::new() }
    }

    pub fn entry(&self, mut board: usize, name: &str) -> Key {
        if let Some(global) = name.strip_prefix('@') {
            return Key { board: 0, name: global.to_owned() };
        }
        loop {
            let Board { remaps, shares } = &self.boards[board];
            match (remaps.get(name), shares) {
                (Some(key), _) => return key.clone(),
                (None, Some(parent)) if !name.starts_with('_') => board = *parent,
                _ => return Key { board, name: name.to_owned() },
            }
        }
    }

    /// The entry, or the literal that it always holds.
    pub fn key(&self, board: usize, name: &str) -> Target {
        let key = self.entry(board, name);
        match self.literals.get(&key) {
            Some((text, false)) => Target::Literal(text.clone()),
            _ => Target::Entry(key),
        }
    }

    /// The literal that a SubTree gives an entry at the start.
    pub fn literal(&self, key: &Key) -> Option<&Formula> {
        self.literals.get(key).map(|literal| &literal.0)
    }

    pub fn note_write(&mut self, key: &Key) {
        self.literals.entry(key.clone()).and_modify(|literal| literal.1 = true);
    }

    /// The name by which a model tells a subtree's own entry from others with the same key.
    pub fn qualified_name(&self, key: &Key) -> String {
        match key.board {
            0 => model_name(&key.name),
            board => model_name(&format!("{}_{}", self.names[board], key.name)),
        }
    }

    /// The blackboard of one use of a subtree. `defaults` are the values of the ports that it omits.
    pub fn enter(
        &mut self,
        parent: usize,
        subtree: &Element,
        version: Version,
        defaults: &[(&str, &Formula)],
    ) -> usize {
        let is_set =
            |name| subtree.port(name).is_some_and(|flag| flag.text() == "1" || truth(flag.text()) == Some(true));
        let is_old_form = version == Version::V3 && subtree.tag != "SubTreePlus";
        if is_old_form && is_set("__shared_blackboard") {
            return parent;
        }
        let shares = is_set(if version == Version::V3 { "__autoremap" } else { "_autoremap" }).then_some(parent);
        let given = subtree.ports.iter().map(|port| (port.name.text(), &port.value));
        let ports = defaults.iter().copied().filter(|_| shares.is_none()).chain(given);
        let mut remaps = IndexMap::new();
        for (name, value) in ports.filter(|port| !port.0.starts_with('_')) {
            let own = Key { board: self.boards.len(), name: name.to_owned() };
            // The old form takes its text for the key as it stands, braces and all.
            let key = if is_old_form { Some(value.text()) } else { port_key(name, value.text()) };
            if key.is_none() {
                self.literals.insert(own.clone(), (value.clone(), false));
            }
            remaps.insert(name.to_owned(), key.map_or(own, |key| self.entry(parent, key)));
        }
        let name = subtree.name.as_deref().unwrap_or(subtree.id.text());
        let mut numbered = std::iter::once(name.to_owned()).chain((2..).map(|count| format!("{name}_{count}")));
        numbered.find(|name| self.names.insert(name.clone()));
        self.boards.push(Board { remaps, shares });
        self.boards.len() - 1
    }
}
