//! A model as it is written, in a file or in Rust.

use super::{Check, InputForm, Leaf, Model, MotionForm, Network, Node, TableForm, Variable, resolve};
use crate::error::Result;
use crate::expr::Formula;

/// How `rate` motion is integrated over a tick.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Integrator {
    /// The classical fourth-order Runge–Kutta method.
    #[default]
    Rk4,
    /// The forward Euler method.
    Euler,
}

/// Describes a [`Model`]. Each method matches a key or table of the model file.
///
/// Nothing is checked until [`build`](Self::build).
#[derive(Clone, Debug)]
#[must_use]
pub struct ModelBuilder {
    pub(crate) name: Option<String>,
    pub(crate) description: Option<String>,
    pub(crate) dt: Formula,
    pub(crate) horizon: Option<Formula>,
    pub(crate) integrator: Integrator,
    pub(crate) substeps: Option<Formula>,
    pub(crate) params: Vec<(Formula, Formula)>,
    /// The parameters that [`Model::with_params`] has changed, with their new values as text.
    pub(crate) changed_params: indexmap::IndexMap<String, String>,
    pub(crate) state: Vec<(Formula, Variable)>,
    pub(crate) inputs: Vec<(Formula, InputForm)>,
    pub(crate) disturbances: Vec<(Formula, Variable)>,
    pub(crate) defines: Vec<(Formula, Formula)>,
    pub(crate) tables: Vec<(Formula, TableForm)>,
    pub(crate) networks: Vec<(Formula, Network)>,
    pub(crate) plant: MotionForm,
    pub(crate) leaves: Vec<Leaf>,
    pub(crate) trees: Vec<(Formula, Node)>,
    pub(crate) checks: Vec<(Formula, Check)>,
}

impl ModelBuilder {
    pub(crate) fn new(dt: Formula) -> Self {
        Self {
            name: None,
            description: None,
            dt,
            horizon: None,
            integrator: Integrator::default(),
            substeps: None,
            params: Vec::new(),
            changed_params: Default::default(),
            state: Vec::new(),
            inputs: Vec::new(),
            disturbances: Vec::new(),
            defines: Vec::new(),
            tables: Vec::new(),
            networks: Vec::new(),
            plant: MotionForm::default(),
            leaves: Vec::new(),
            trees: Vec::new(),
            checks: Vec::new(),
        }
    }

    /// Names the model, for titles.
    pub fn name(mut self, name: &str) -> Self {
        self.name = Some(name.to_owned());
        self
    }

    /// Describes the model, for reports.
    pub fn description(mut self, description: &str) -> Self {
        self.description = Some(description.to_owned());
        self
    }

    /// Sets the seconds that a sampled run may last. The default is 1000 ticks.
    pub fn horizon(mut self, seconds: impl Into<Formula>) -> Self {
        self.horizon = Some(seconds.into());
        self
    }

    /// Chooses how rates are integrated.
    pub fn integrator(mut self, integrator: Integrator) -> Self {
        self.integrator = integrator;
        self
    }

    /// Splits the integration of a tick into equal steps.
    pub fn substeps(mut self, count: u32) -> Self {
        self.substeps = Some(count.into());
        self
    }

    /// Adds a named constant or array, which [`Model::with_params`] can change.
    pub fn param(mut self, name: &str, value: impl Into<Formula>) -> Self {
        self.params.push((name.into(), value.into()));
        self
    }

    /// Adds a state variable. The order of the calls is the order of the axes.
    pub fn state(mut self, name: &str, variable: impl Into<Variable>) -> Self {
        self.state.push((name.into(), variable.into()));
        self
    }

    /// Adds an input, which leaves set and the motion reads. If its default is a vector, so is the input.
    pub fn input(mut self, name: &str, default: impl Into<Formula>) -> Self {
        self.inputs.push((name.into(), InputForm { default: default.into(), size: None }));
        self
    }

    /// Adds a disturbance, which takes any of its values anew each tick.
    pub fn disturbance(mut self, name: &str, variable: impl Into<Variable>) -> Self {
        self.disturbances.push((name.into(), variable.into()));
        self
    }

    /// Adds a named expression, or under a name such as `"sat(u, top)"` a function.
    pub fn define(mut self, name: &str, expression: impl Into<Formula>) -> Self {
        self.defines.push((name.into(), expression.into()));
        self
    }

    /// Adds a function that is multilinear between the points of a grid, and constant beyond them.
    /// `values` has one axis for each of `axes`, in their order.
    pub fn table(
        mut self,
        name: &str,
        axes: impl IntoIterator<Item = impl Into<Formula>>,
        values: impl Into<Formula>,
    ) -> Self {
        let axes = axes.into_iter().map(Into::into).collect();
        self.tables.push((name.into(), TableForm { axes, values: values.into() }));
        self
    }

    /// Adds a network as a function. Its arguments are joined into its input, and it returns a vector.
    pub fn network(mut self, name: &str, network: Network) -> Self {
        self.networks.push((name.into(), network));
        self
    }

    /// Gives a variable's time derivative while no acting leaf moves it.
    pub fn plant_rate(mut self, variable: &str, rate: impl Into<Formula>) -> Self {
        self.plant.rate.push((variable.into(), rate.into()));
        self
    }

    /// Gives a variable's next value while no acting leaf moves it.
    pub fn plant_next(mut self, variable: &str, next: impl Into<Formula>) -> Self {
        self.plant.next.push((variable.into(), next.into()));
        self
    }

    /// Adds a leaf that tree notation can name. A leaf placed in a [`Node`] needs no such call.
    pub fn leaf(mut self, leaf: Leaf) -> Self {
        self.leaves.push(leaf);
        self
    }

    /// Adds a tree: a [`Node`], a [`Leaf`], or notation such as `"Fallback(Balance, SwingUp)"`.
    /// Under a name such as `"robot(p, goal)"` it takes arguments, and other trees use it.
    pub fn tree(mut self, name: &str, root: impl Into<Node>) -> Self {
        self.trees.push((name.into(), root.into()));
        self
    }

    /// Adds a check.
    pub fn check(mut self, name: &str, check: Check) -> Self {
        self.checks.push((name.into(), check));
        self
    }

    /// Checks the description and resolves its names.
    pub fn build(self) -> Result<Model> {
        resolve::model(self)
    }
}
