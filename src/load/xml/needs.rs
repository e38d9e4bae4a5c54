//! What a model can say of a tree, beside its blackboard entries.

use indexmap::{IndexMap, IndexSet};

use crate::model::xml::{Behavior, Element, Expanded, GateKind, Instance, PortKind, Role};

#[derive(Default)]
pub struct TreeNeeds<'a> {
    /// The uses of each leaf, by ID.
    pub leaves: IndexMap<&'a str, Vec<&'a Element>>,
    pub gates: IndexMap<&'a str, GateKind>,
    /// The ports that built-in nodes require and the file omits, by node.
    pub omitted: IndexMap<(&'a str, &'static str), PortKind>,
    /// The RoundRobin nodes that do not say whether they wrap, by ID.
    pub unsure_wrapping: IndexSet<&'a str>,
}

impl<'a> TreeNeeds<'a> {
    pub fn of(expanded: &Expanded<'a>, root: &Instance<'a>) -> Self {
        let mut needs = Self::default();
        for node in root.all() {
            let id = node.element.id.text();
            match node.role {
                Role::Leaf => needs.leaves.entry(id).or_default().push(node.element),
                Role::Builtin(builtin) => {
                    if let Behavior::Gate(kind) = builtin.behavior {
                        needs.gates.insert(id, kind);
                    }
                    needs.unsure_wrapping.extend(expanded.guesses_wrapping(node).then_some(id));
                    for port in builtin.ports.iter().filter(|port| port.kind != PortKind::Unused) {
                        let text = expanded.text(node, port.name);
                        if text.is_none_or(|text| port.kind.is_number() && text.text().is_empty()) {
                            needs.omitted.insert((id, port.name), port.kind);
                        }
                    }
                }
                Role::SubTree | Role::Custom => {}
            }
        }
        needs
    }

    /// How often the tree uses a leaf.
    pub fn uses(&self, id: &str) -> usize {
        self.leaves.get(id).map_or(0, Vec::len)
    }
}
