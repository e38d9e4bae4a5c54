//! The shapes of BehaviorTree.CPP trees, with or without a model.

use super::outline::symbol;
use super::{NodeKind, NodeOutline, Outline};
use crate::error::Result;
use crate::load::TreeFile;
use crate::model::Shape;
use crate::model::xml::{Behavior, Builtin, Document, Element, Keeps, Version};

impl TreeFile {
    /// Every tree in the file, custom nodes too. A subtree is shown where it is defined, not where it is used.
    pub fn outline(&self) -> Outline {
        Outline::of_document(&self.document)
    }

    /// The tree with this ID alone.
    pub fn outline_of(&self, id: &str) -> Result<Outline> {
        let document = &*self.document;
        let root = document.choose(Some(&id.into()), &document.place)?;
        Ok(Outline::of_trees(document.version(), [(id.to_owned(), outline(root, document, document.version()))]))
    }
}

impl Outline {
    pub(crate) fn of_document(document: &Document) -> Self {
        let version = document.version();
        Self::of_trees(version, document.trees.iter().map(|(id, root)| (id.clone(), outline(root, document, version))))
    }
}

fn outline(element: &Element, document: &Document, version: Version) -> NodeOutline {
    let id = element.id.text();
    let is_subtree = element.has_subtree_tag() || document.subtree(element).is_some();
    let builtin = Builtin::find(id, version).filter(|_| !is_subtree);
    let tag = document.models.get(id).filter(|_| element.tag == id).map_or(&element.tag, |model| &model.tag);
    let behavior = builtin.map(|builtin| builtin.behavior);
    let kind = match (element.children.len(), behavior) {
        (0, Some(Behavior::ScriptCondition | Behavior::WasEntryUpdated)) => NodeKind::Condition,
        (0, _) if tag == "Condition" => NodeKind::Condition,
        (0, _) => NodeKind::Action,
        (1, _) if tag != "Control" && builtin.is_none_or(|builtin| *builtin.children.end() == 1) => NodeKind::Decorator,
        _ => NodeKind::Control,
    };
    let symbol = match behavior {
        Some(Behavior::Chain { goes_on, yields: false, keeps: Keeps::Nothing }) => {
            symbol(Shape::Chain { goes_on, memory: true })
        }
        Some(Behavior::Reactive(goes_on)) => symbol(Shape::Chain { goes_on, memory: false }),
        _ => None,
    };
    let label = if is_subtree { format!("SubTree({id})") } else { element.label(builtin) };
    let children = element.children.iter().map(|child| outline(child, document, version));
    let name = element.name.clone().filter(|name| name != id);
    NodeOutline { symbol, name, conditions: element.conditions(), ..NodeOutline::new(label, kind, children) }
}
