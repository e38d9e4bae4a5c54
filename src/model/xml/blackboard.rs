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
    remaps: IndexMap<String, Target>,
    /// The blackboard with which `_autoremap` shares its keys.
    shares: Option<usize>,
}

pub struct Blackboards {
    boards: Vec<Board>,
    /// A different name for each blackboard, from its SubTree node.
    names: IndexSet<String>,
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
        Self { boards: vec![Board::default()], names: IndexSet::from([String::new()]) }
    }

    pub fn key(&self, mut board: usize, name: &str) -> Target {
        if let Some(global) = name.strip_prefix('@') {
            return Target::Entry(Key { board: 0, name: global.to_owned() });
        }
        loop {
            let Board { remaps, shares } = &self.boards[board];
            match (remaps.get(name), shares) {
                (Some(target), _) => return target.clone(),
                (None, Some(parent)) if !name.starts_with('_') => board = *parent,
                _ => return Target::Entry(Key { board, name: name.to_owned() }),
            }
        }
    }

    /// What the text of the port `port` stands for.
    pub fn port(&self, board: usize, port: &str, text: &Formula) -> Target {
        match in_braces(text.text()).or((text.text() == "=").then_some("=")) {
            Some(key) => self.key(board, if key == "=" { port } else { key }),
            None => Target::Literal(text.clone()),
        }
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
        let remap = |(name, value): (&str, &Formula)| match is_old_form {
            true => (name.to_owned(), self.key(parent, in_braces(value.text()).unwrap_or(value.text()))),
            false => (name.to_owned(), self.port(parent, name, value)),
        };
        let remaps = ports.filter(|port| !port.0.starts_with('_')).map(remap).collect();
        let name = subtree.name.as_deref().unwrap_or(subtree.id.text());
        let mut numbered = std::iter::once(name.to_owned()).chain((2..).map(|count| format!("{name}_{count}")));
        numbered.find(|name| self.names.insert(name.clone()));
        self.boards.push(Board { remaps, shares });
        self.boards.len() - 1
    }
}
