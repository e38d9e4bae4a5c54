//! BehaviorTree.CPP trees: a file's elements, bound to the leaves and variables of a model.
//!
//! A [`Document`] is what the files say. [`Expanded`] gives each use of a subtree its own nodes and
//! blackboard, and needs no model. [`bind`] then turns every node into an [`XmlNode`].

mod bind;
mod blackboard;
mod catalog;
mod compare;
mod comparisons;
mod document;
mod entries;
mod evaluate;
mod expand;
mod flaws;
mod free;
mod gates;
mod leaves;
mod near_misses;
mod node;
mod ports;
pub mod script;
mod survey;
mod traits;
mod types;
mod undeclared;
mod values;

use std::sync::Arc;

pub use bind::bind;
pub use blackboard::{Key, Target, in_braces, is_constant_name, model_name, truth};
pub use catalog::{Behavior, Builtin, GateKind, PortKind, Version};
pub use document::{Direction, Document, Element, HOOKS, NodeModel, Port, PortModel};
pub use expand::{Expanded, Instance, Role};
pub use flaws::{Flaw, FlawKind};
pub use free::{FreeWrite, Liberties};
pub use leaves::with_output_ports;
pub use near_misses::is_near;
pub use node::{Driver, Effect, Gate, Hooks, Keeps, Returned, Script, Setting, XmlNode, XmlRule};
pub use survey::{Access, How};
pub use traits::Again;
pub use undeclared::{Completion, Unbound};

use super::FreeKind;
use super::motion::Assignments;
use crate::error::Place;
use crate::expr::Formula;

/// A tree file, with what a model says of it.
#[derive(Clone, Debug)]
pub struct XmlForm {
    pub document: Arc<Document>,
    /// Where the model names the file.
    pub place: Place,
    pub id: Option<Formula>,
    pub version: Version,
    /// Whether neither the file nor the model states the version.
    pub guesses_version: bool,
    pub driver: Driver,
    /// The values of omitted ports, by node.
    pub defaults: Vec<(Formula, Assignments)>,
    /// The built-in node that each custom one behaves like. A `?` after its name marks a guess.
    pub aliases: Assignments,
    pub gates: Vec<(Formula, GateForm)>,
    /// If all that the model does not describe is free, the kind of the leaves that are no conditions.
    pub free: Option<FreeKind>,
}

/// What a Nav2 node reads from the robot, in the model's terms.
#[derive(Clone, Debug, Default)]
pub struct GateForm {
    pub open: Option<Formula>,
    pub restart: Assignments,
    pub speed: Option<Formula>,
}

impl XmlForm {
    /// Whether a text is the model's, not the tree file's.
    pub fn is_in_model(&self, place: &Place) -> bool {
        let source = &self.place.source;
        Arc::ptr_eq(&place.source, source) && !Arc::ptr_eq(source, &self.document.place.source)
    }

    /// The file's main tree, with nothing added.
    pub fn new(document: Arc<Document>) -> Self {
        let (defaults, aliases, gates) = Default::default();
        let (place, version) = (document.place.clone(), document.version());
        let driver = Driver { passes_again: true, loops: false, is_untimed: false };
        let guesses_version = document.format.is_none();
        Self { document, place, id: None, version, guesses_version, driver, defaults, aliases, gates, free: None }
    }
}
