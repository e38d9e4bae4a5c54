//! One tree of a model, as the map (f, r, Δt).

use std::sync::{Arc, OnceLock};

use nalgebra::DVector;

use crate::error::{Error, Result};
use crate::expr::{Choice, Slot};
use crate::model::{Model, Status, Tree};
use crate::tick::{Detail, Machine, Stop, Tick};

/// A tree with the model that it acts in. Every analysis of one tree is a method of this type.
///
/// Clones are cheap.
#[derive(Clone, Debug)]
pub struct BehaviorTree {
    pub(crate) model: Model,
    pub(crate) tree: Arc<Tree>,
    compiled: Arc<Compiled>,
}

#[derive(Debug, Default)]
struct Compiled {
    runs: OnceLock<Machine>,
    one_tick: OnceLock<(Machine, Choice)>,
}

impl Model {
    /// The tree of this name.
    pub fn tree(&self, name: &str) -> Result<BehaviorTree> {
        Tree::find(&self.0.trees, name).map(|tree| BehaviorTree::new(self, tree.clone()))
    }

    /// The tree that the check of this name is about.
    pub fn tree_of_check(&self, check: &str) -> Result<BehaviorTree> {
        self.resolved_check(check).map(|check| BehaviorTree::new(self, check.tree.clone()))
    }

    /// The tree `main`, else the first.
    pub fn default_tree(&self) -> BehaviorTree {
        BehaviorTree::new(self, Tree::default_of(&self.0.trees).clone())
    }
}

impl BehaviorTree {
    pub(crate) fn new(model: &Model, tree: Arc<Tree>) -> Self {
        Self { model: model.clone(), tree, compiled: Arc::default() }
    }

    /// The tree's name in its model.
    pub fn name(&self) -> &str {
        &self.tree.name
    }

    /// The model that the tree belongs to.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// Seconds in a tick.
    pub fn dt(&self) -> f64 {
        self.model.dt()
    }

    /// Whether the tree carries anything from tick to tick beside the state.
    pub fn has_memory(&self) -> bool {
        !self.runs().memory.is_empty()
    }

    /// The state one tick after `x`, whatever the root returns, with empty memory and nominal disturbances.
    ///
    /// It is an error if `x` is not a state of the model, or if the tick diverges.
    pub fn f(&self, x: &DVector<f64>) -> Result<DVector<f64>> {
        self.one_tick(x).1.map(DVector::from_vec)
    }

    /// The root's status at `x`, with empty memory and nominal disturbances.
    ///
    /// It is an error if `x` is not a state of the model, or if the tick diverges before the root returns.
    pub fn r(&self, x: &DVector<f64>) -> Result<Status> {
        match self.one_tick(x) {
            (Some(status), _) => Ok(status),
            (None, next) => next.map(|_| Status::Running),
        }
    }

    fn one_tick(&self, x: &DVector<f64>) -> (Option<Status>, Result<Vec<f64>>) {
        let slots: Vec<Slot> = self.model.state_slots();
        if x.len() != slots.len() {
            return (None, Err(Error::new(format!("the state has {} variables, not {}", slots.len(), x.len()))));
        }
        if let Some((variable, value)) =
            self.model.state().iter().zip(x).find(|(variable, value)| !variable.admits(**value))
        {
            return (None, Err(Error::new(format!("{value} is not a value of `{}`", variable.name))));
        }
        let (machine, status) = self.compiled.one_tick.get_or_init(|| {
            let mut tick = Tick::decide(&self.model, &self.tree, Detail::Plain);
            let status = tick.export_status();
            tick.set_inputs();
            (tick.advance(), status)
        });
        let mut point = machine.start(x.as_slice());
        let next = match machine.tick(&mut point) {
            Some(Stop::Diverged { fault, .. }) => {
                Err(Error::new(format!("the tick diverges: {}", fault.describe(&self.model, &self.tree))))
            }
            _ => Ok(point.get_all(&slots)),
        };
        (point.chosen(*status).map(|status| Status::ALL[status as usize]), next)
    }

    /// The machine of plain runs.
    pub(crate) fn runs(&self) -> &Machine {
        self.compiled.runs.get_or_init(|| Machine::of_runs(&self.model, &self.tree))
    }
}
