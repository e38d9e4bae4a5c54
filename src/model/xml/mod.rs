//! BehaviorTree.CPP trees: a file's elements, bound to the leaves and variables of a model.
//!
//! A [`Document`] is what the files say. [`Expanded`] gives each use of a subtree its own nodes and
//! blackboard, and needs no model. [`bind`] then turns every node into an [`XmlNode`].

mod bind;
mod blackboard;
mod catalog;
mod document;
mod entries;
mod evaluate;
mod expand;
mod gates;
mod leaves;
mod node;
mod ports;
pub mod script;

use std::sync::Arc;

pub use bind::bind;
pub use blackboard::{Key, Target, in_braces, model_name, truth};
pub use catalog::{Behavior, Builtin, GateKind, PortKind, Version};
pub use document::{Direction, Document, Element, HOOKS, NodeModel, Port, PortModel};
pub use expand::{Expanded, Instance, Role};
pub use leaves::with_output_ports;
pub use node::{Driver, Gate, Hooks, Keeps, Returned, Script, Setting, XmlNode, XmlRule};

use super::leaf::Assignments;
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
    pub driver: Driver,
    /// The values of omitted ports, by node.
    pub defaults: Vec<(Formula, Assignments)>,
    /// The built-in node that each custom one behaves like.
    pub aliases: Assignments,
    pub gates: Vec<(Formula, GateForm)>,
}

/// What a Nav2 node reads from the robot, in the model's terms.
#[derive(Clone, Debug, Default)]
pub struct GateForm {
    pub open: Option<Formula>,
    pub restart: Assignments,
    pub speed: Option<Formula>,
}

impl XmlForm {
    /// The file's main tree, with nothing added.
    pub fn new(document: Arc<Document>) -> Self {
        let (defaults, aliases, gates) = Default::default();
        let (place, version) = (document.place.clone(), document.version());
        let driver = Driver { passes_again: true, loops: false };
        Self { document, place, id: None, version, driver, defaults, aliases, gates }
    }
}
