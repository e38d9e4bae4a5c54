//! Models: a state space, leaves, trees and checks.
//!
//! A [`ModelBuilder`] holds a model as it was written. Building it resolves every name to an
//! expression graph, and expands every tree.

mod builder;
mod chance;
mod check;
mod declared;
mod events;
mod expand;
mod functions;
mod leaf;
mod leaf_use;
mod lower;
mod motion;
mod names;
mod network;
mod node;
mod outputs;
mod params;
mod region;
mod resolve;
mod scope;
mod shape;
mod state;
mod status;
mod time;
mod tree;
mod variable;
pub(crate) mod xml;

use std::sync::Arc;

pub use builder::{Integrator, ModelBuilder};
pub(crate) use chance::{Chance, Distribution};
pub use check::Check;
pub(crate) use check::{Claim, ClaimForm, During, ResolvedCheck, refuse_unfit_guard};
pub(crate) use declared::TableForm;
pub(crate) use events::{Event, NamedEvent, Observation};
pub(crate) use leaf::FreeKind;
pub use leaf::Leaf;
pub(crate) use leaf_use::{LeafUse, Rule};
pub(crate) use motion::{Motion, MotionForm};
pub use network::Network;
pub(crate) use network::{Operator, Wiring};
pub use node::Node;
pub(crate) use region::{At, Extent, Region};
pub(crate) use scope::{Reads, Scope};
pub(crate) use shape::Shape;
pub use state::{State, Value};
pub use status::Status;
pub(crate) use time::Clock;
pub(crate) use tree::{Kind, NodeId, Tree, TreeNode};
pub use variable::Variable;
pub(crate) use variable::{Domain, Input, InputForm, OutOfRange, ResolvedVariable};

use crate::error::{Error, Result};
use crate::expr::{Formula, Graph, Slot};

/// A system to analyse: its variables, its behavior trees and the checks on them.
///
/// Make one with [`Model::load`] or [`Model::builder`]. Clones are cheap.
#[derive(Clone, Debug)]
pub struct Model(pub(crate) Arc<Resolved>);

/// A model with every name resolved.
#[derive(Debug)]
pub(crate) struct Resolved {
    pub written: ModelBuilder,
    pub scope: Scope,
    pub clock: Clock,
    /// Ticks that a sampled run may last.
    pub horizon: u64,
    pub substeps: u32,
    pub plant: Motion,
    pub trees: Vec<Arc<Tree>>,
    pub checks: Vec<ResolvedCheck>,
}

impl Model {
    /// Starts a model whose ticks last `dt` seconds.
    pub fn builder(dt: impl Into<Formula>) -> ModelBuilder {
        ModelBuilder::new(dt.into())
    }

    /// The model's name, if it has one.
    pub fn name(&self) -> Option<&str> {
        self.0.written.name.as_deref()
    }

    /// The model's description, if it has one.
    pub fn description(&self) -> Option<&str> {
        self.0.written.description.as_deref()
    }

    /// Seconds in a tick.
    pub fn dt(&self) -> f64 {
        self.0.clock.dt
    }

    /// The names of the state variables, in axis order.
    pub fn variable_names(&self) -> Vec<&str> {
        self.state().iter().map(|variable| variable.name.as_str()).collect()
    }

    /// The names of the trees, in the order written.
    pub fn tree_names(&self) -> Vec<&str> {
        self.0.trees.iter().map(|tree| tree.name.as_str()).collect()
    }

    /// The names of the checks, in the order written.
    pub fn check_names(&self) -> Vec<&str> {
        self.0.checks.iter().map(|check| check.name.as_str()).collect()
    }

    pub(crate) fn graph(&self) -> &Graph {
        &self.0.scope.graph
    }

    pub(crate) fn clock(&self) -> Clock {
        self.0.clock
    }

    pub(crate) fn state(&self) -> &[ResolvedVariable] {
        &self.0.scope.state
    }

    pub(crate) fn inputs(&self) -> &[Input] {
        &self.0.scope.inputs
    }

    pub(crate) fn disturbances(&self) -> &[ResolvedVariable] {
        &self.0.scope.disturbances
    }

    /// Whether some node of some tree is free to choose.
    pub(crate) fn has_draws(&self) -> bool {
        self.0.scope.drawn.is_some() || self.0.scope.has_leaf_chance
    }

    /// Whether the model states a probability: a leaf's `chance`, or a disturbance's `weights` or `normal`.
    pub(crate) fn has_chance(&self) -> bool {
        self.0.scope.has_leaf_chance || self.0.written.disturbances.iter().any(|each| each.1.has_distribution())
    }

    pub(crate) fn state_slots(&self) -> Vec<Slot> {
        self.state().iter().map(|variable| variable.slot).collect()
    }

    pub(crate) fn disturbance_slots(&self) -> Vec<Slot> {
        self.disturbances().iter().map(|variable| variable.slot).collect()
    }

    /// Gives the values of the state variables their names.
    pub(crate) fn named_state(&self, values: &[f64]) -> State {
        State::of(self.state(), values)
    }

    pub(crate) fn resolved_check(&self, name: &str) -> Result<&ResolvedCheck> {
        let unknown = || Error::new(format!("the model has no check `{name}`")).suggest(name, self.check_names());
        self.0.checks.iter().find(|check| check.name == name).ok_or_else(unknown)
    }

    /// Ticks in a horizon of `seconds`, or in the model's own.
    pub(crate) fn horizon(&self, seconds: Option<f64>) -> Result<u64> {
        seconds.map_or(Ok(self.0.horizon), |seconds| self.clock().horizon(seconds))
    }
}
