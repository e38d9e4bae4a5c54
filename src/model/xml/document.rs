//! What a tree file and the files that it includes say.

use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashMap;

use super::catalog::Builtin;
use super::{PortKind, Version};
use crate::error::{Error, Place, Result};
use crate::expr::Formula;
use crate::limits;

/// The scripts that any v4 node may carry: its preconditions in the order tested, then its postconditions.
pub const HOOKS: [&str; 8] =
    ["_failureIf", "_successIf", "_skipIf", "_while", "_onSuccess", "_onFailure", "_post", "_onHalted"];

#[derive(Clone, Debug)]
pub struct Port {
    pub name: Formula,
    pub value: Formula,
}

/// A node as it is written.
#[derive(Clone, Debug)]
pub struct Element {
    pub tag: String,
    /// The node's type, or the tree that a SubTree names.
    pub id: Formula,
    pub name: Option<String>,
    /// An `ID` on a tag that is itself the node's type.
    pub stray_id: Option<Formula>,
    /// Every attribute but `ID` and `name`.
    pub ports: Vec<Port>,
    pub children: Vec<Element>,
    /// All of it, with its children.
    pub extent: Place,
    /// The rules of the linter that a comment silences for it.
    pub allowed: Arc<[String]>,
    /// Whether it is to pass for a custom node, since it cannot be modelled.
    pub is_set_aside: bool,
}

impl Element {
    pub fn port(&self, name: &str) -> Option<&Formula> {
        self.ports.iter().find(|port| port.name.text() == name).map(|port| &port.value)
    }

    pub fn has_subtree_tag(&self) -> bool {
        matches!(self.tag.as_str(), "SubTree" | "SubTreePlus")
    }

    /// The ID, with the ports that tell what a built-in node does, as in `Repeat(3)`.
    pub fn label(&self, builtin: Option<&Builtin>) -> String {
        const LONGEST: usize = 40;
        let is_telling = |kind| !matches!(kind, PortKind::Flag | PortKind::Status | PortKind::Unused);
        let ports = builtin.into_iter().flat_map(|builtin| builtin.ports).filter(|port| is_telling(port.kind));
        let values: Vec<String> =
            ports.filter_map(|port| self.port(port.name)).map(in_one_line).filter(|value| !value.is_empty()).collect();
        let values = values.join(", ");
        match values.char_indices().nth(LONGEST) {
            _ if values.is_empty() => self.id.to_string(),
            Some((end, _)) => format!("{}({}…)", self.id, &values[..end]),
            None => format!("{}({values})", self.id),
        }
    }

    /// Its pre- and postconditions, as written.
    pub fn conditions(&self) -> IndexMap<&'static str, String> {
        HOOKS.into_iter().filter_map(|hook| Some((hook, in_one_line(self.port(hook)?)))).collect()
    }

    /// The names by which a model may refer to the node, the more specific first.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.name.as_deref().into_iter().chain([self.id.text()])
    }
}

fn in_one_line(text: &Formula) -> String {
    text.text().split_whitespace().collect::<Vec<_>>().join(" ")
}

/// An entry of `<TreeNodesModel>`.
#[derive(Clone, Debug)]
pub struct NodeModel {
    pub tag: String,
    pub ports: Vec<PortModel>,
}

impl NodeModel {
    pub fn port(&self, name: &str) -> Option<&PortModel> {
        self.ports.iter().find(|port| port.name == name)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Direction {
    Input,
    Output,
    Both,
}

#[derive(Clone, Debug)]
pub struct PortModel {
    pub name: String,
    pub direction: Direction,
    pub default: Option<Formula>,
}

#[derive(Clone, Debug)]
pub struct Document {
    /// The `<root>` of the first file.
    pub place: Place,
    /// What `BTCPP_format` says.
    pub format: Option<Version>,
    pub main: Option<Formula>,
    /// The root node of each tree.
    pub trees: IndexMap<String, Element>,
    pub models: IndexMap<String, NodeModel>,
    /// What version 4 refuses in the files' outer elements.
    pub refusals: Vec<Error>,
}

/// How large a tree is with its subtrees filled in.
#[derive(Clone, Copy)]
struct Size {
    nodes: usize,
    height: usize,
}

impl Document {
    /// The declared version. Without one it is v3, which had no such attribute, unless the nodes speak for v4.
    pub fn version(&self) -> Version {
        let any = |test: &dyn Fn(&Element) -> bool| self.elements().any(test);
        let has_braces = |element: &Element| {
            element.tag == "SubTree" && element.ports.iter().any(|port| port.value.text().starts_with('{'))
        };
        self.format.unwrap_or_else(|| {
            // Braces in a SubTree are legal in both, so they decide only where nothing else does.
            let is_v4 = any(&|element| self.needs(element, Version::V4))
                || (any(&has_braces) && !any(&|element| self.needs(element, Version::V3)));
            if is_v4 { Version::V4 } else { Version::V3 }
        })
    }

    /// Whether only this version can read the element.
    fn needs(&self, element: &Element, version: Version) -> bool {
        let (id, has) = (element.id.text(), |name: &&str| element.port(name).is_some());
        let is_its_node = Builtin::find(id, version.other()).is_none() && Builtin::find(id, version).is_some();
        let has_its_attribute = match version {
            Version::V3 => element.tag == "SubTreePlus" || ["__shared_blackboard", "__autoremap"].iter().any(has),
            Version::V4 => HOOKS.iter().chain(&["_autoremap"]).any(has),
        };
        has_its_attribute
            || (is_its_node && !element.has_subtree_tag() && !self.models.contains_key(id))
            || (id == "Parallel" && has(&"success_threshold") == (version == Version::V3))
    }

    /// Every node of every tree.
    pub fn elements(&self) -> impl Iterator<Item = &Element> {
        let mut waiting: Vec<&Element> = self.trees.values().rev().collect();
        std::iter::from_fn(move || {
            let element = waiting.pop()?;
            waiting.extend(element.children.iter().rev());
            Some(element)
        })
    }

    /// The innermost node that has this place in it.
    pub fn element_at(&self, place: &Place) -> Option<&Element> {
        let root = self.trees.values().find(|root| root.extent.contains(place));
        std::iter::successors(root, |element| element.children.iter().find(|child| child.extent.contains(place))).last()
    }

    pub fn element_at_mut(&mut self, place: &Place) -> Option<&mut Element> {
        let mut element = self.trees.values_mut().find(|root| root.extent.contains(place))?;
        while let Some(at) = element.children.iter().position(|child| child.extent.contains(place)) {
            element = &mut element.children[at];
        }
        Some(element)
    }

    /// Takes what another document says of the nodes that this one does not describe.
    pub fn adopt_models(&mut self, other: &Self) {
        for (id, model) in &other.models {
            self.models.entry(id.clone()).or_insert_with(|| model.clone());
        }
    }

    /// The tree that `element` stands for. A tree's ID may serve as a tag, unless a node has that ID too.
    pub fn subtree(&self, element: &Element) -> Option<&Element> {
        let id = element.id.text();
        let is_node = || {
            Builtin::find(id, Version::V4).is_some() || self.models.get(id).is_some_and(|model| model.tag != "SubTree")
        };
        let is_short_form = element.tag == id && element.children.is_empty();
        self.trees.get(id).filter(|_| element.has_subtree_tag() || (is_short_form && !is_node()))
    }

    /// The main tree, else those that no other tree uses.
    pub fn entry_trees(&self) -> Vec<&str> {
        if let Some(main) = self.main.as_ref().filter(|main| self.trees.contains_key(main.text())) {
            return vec![main.text()];
        }
        self.unused_trees()
    }

    /// The main tree, and those that no other tree uses.
    pub fn unused_trees(&self) -> Vec<&str> {
        let is_main = |id: &str| self.main.as_ref().is_some_and(|main| main.text() == id);
        let subtrees = self.elements().filter(|element| self.subtree(element).is_some());
        let used: IndexSet<&str> = subtrees.map(|element| element.id.text()).collect();
        self.trees.keys().map(String::as_str).filter(|id| is_main(id) || !used.contains(id)).collect()
    }

    /// The tree `id`, else the main tree, else the only one that no other uses. `place` is where the choice is made.
    pub fn choose(&self, id: Option<&Formula>, place: &Place) -> Result<&Element> {
        match id.or(self.main.as_ref()) {
            Some(id) => self.trees.get(id.text()).ok_or_else(|| self.no_such_tree(id)),
            None if self.entry_trees().len() == 1 => Ok(&self.trees[self.entry_trees()[0]]),
            None => Err(place
                .error(format!("the file has {} trees and no `main_tree_to_execute`", self.trees.len()))
                .hint(format!("choose one, as in id = \"{}\"", self.entry_trees()[0]))),
        }
    }

    pub fn no_such_tree(&self, id: &Formula) -> Error {
        id.error(format!("there is no <BehaviorTree> with the ID `{id}`"))
            .suggest(id.text(), self.trees.keys().map(String::as_str))
    }

    /// Refuses subtrees that contain themselves or expand past the limits, without expanding them.
    pub fn validate(&self) -> Result<()> {
        if self.trees.is_empty() {
            return Err(self.place.error("the file has no <BehaviorTree>"));
        }
        let mut known = FxHashMap::default();
        self.trees.iter().try_for_each(|(id, root)| self.size(root, 1, &mut vec![id], &mut known).map(drop))
    }

    fn size<'a>(
        &'a self,
        element: &'a Element,
        depth: usize,
        open: &mut Vec<&'a str>,
        known: &mut FxHashMap<&'a str, Size>,
    ) -> Result<Size> {
        let id = element.id.text();
        let too_deep =
            || element.id.error(format!("the tree is more than {} nodes deep, which is the limit", limits::NESTING));
        if depth > limits::NESTING {
            return Err(too_deep());
        }
        let mut below = Vec::new();
        if let Some(root) = self.subtree(element) {
            if let Some(first) = open.iter().position(|other| *other == id) {
                let cycle = open[first..].join(" → ");
                return Err(element.id.error(format!("the subtree `{id}` is recursive: {cycle} → {id}")));
            }
            if !known.contains_key(id) {
                open.push(id);
                let size = self.size(root, depth + 1, open, known)?;
                open.pop();
                known.insert(id, size);
            }
            below.push(known[id]);
        }
        for child in &element.children {
            below.push(self.size(child, depth + 1, open, known)?);
        }
        let nodes = 1 + below.iter().map(|size| size.nodes).sum::<usize>();
        let height = below.iter().map(|size| size.height).max().unwrap_or(0);
        if nodes > limits::TREE_NODES {
            let message =
                format!("`{}` expands to more than {} nodes, which is the limit", open[0], limits::TREE_NODES);
            return Err(element.id.error(message));
        }
        if depth + height > limits::NESTING { Err(too_deep()) } else { Ok(Size { nodes, height: height + 1 }) }
    }
}
