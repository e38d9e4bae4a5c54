//! What the names in a model's expressions mean.

use indexmap::{IndexMap, IndexSet};

use super::lower::Lowering;
use super::{Input, ResolvedVariable};
use crate::error::{Result, Warning};
use crate::expr::{Constant, ExprId, Formula, Graph, Slot, SlotKind, syntax};
use crate::limits;

/// Names that stand for expressions in one formula only, such as a leaf's arguments.
pub type Locals<'a> = &'a [(&'a str, ExprId)];

/// What a formula may read beside the state, and what to call the formula in an error.
#[derive(Clone, Copy, Debug)]
pub struct Reads {
    role: &'static str,
    disturbances: bool,
    inputs: bool,
    elapsed: bool,
    acting: bool,
}

impl Reads {
    pub const REGION: Self =
        Self { role: "a region of the state space", disturbances: false, inputs: false, elapsed: false, acting: false };
    pub const ENSURES: Self = Self { role: "`ensures`", disturbances: true, ..Self::REGION };
    pub const BLACKBOARD: Self = Self { role: "a blackboard entry", ..Self::ENSURES };
    pub const GATE: Self = Self { role: "a gate", ..Self::ENSURES };
    pub const STATUS: Self = Self { role: "a status", elapsed: true, ..Self::ENSURES };
    pub const EFFECT: Self = Self { role: "an instant effect", ..Self::STATUS };
    pub const SET: Self = Self { role: "`set`", ..Self::STATUS };
    pub const MOTION: Self = Self { role: "a leaf's motion", inputs: true, ..Self::STATUS };
    pub const PLANT: Self = Self { role: "the plant", inputs: true, ..Self::ENSURES };
    pub const CLAIM: Self = Self { role: "a claim", acting: true, ..Self::PLANT };
}

#[derive(Clone, Debug)]
pub struct Scope {
    pub graph: Graph,
    pub names: IndexMap<String, ExprId>,
    pub state: Vec<ResolvedVariable>,
    pub inputs: Vec<Input>,
    pub disturbances: Vec<ResolvedVariable>,
    pub leaf_names: IndexSet<String>,
    /// Stands for the ticks that a leaf has been Running, until a tick gives each use its own.
    pub elapsed_ticks: Slot,
    /// Stands likewise for whether a leaf was idle, once an expression has read `idle`.
    pub idle: Option<Slot>,
    /// What looked wrong while the model was built, by message and line.
    pub warnings: IndexMap<(String, Option<usize>), Warning>,
    /// For each leaf named in `acting(…)`, a slot that stands for whether it acts.
    pub acting: IndexMap<String, Slot>,
    expanded_bytes: usize,
}

impl Scope {
    pub(super) fn new(mut graph: Graph, leaf_names: IndexSet<String>) -> Self {
        let elapsed_ticks = graph.new_slot(SlotKind::Discrete);
        let pi = graph.add(crate::expr::Node::Pi);
        let names =
            [("pi", pi), ("true", Graph::TRUE), ("false", Graph::FALSE)].map(|(name, id)| (name.to_owned(), id)).into();
        Self {
            graph,
            names,
            state: Vec::new(),
            inputs: Vec::new(),
            disturbances: Vec::new(),
            leaf_names,
            elapsed_ticks,
            idle: None,
            warnings: IndexMap::new(),
            acting: IndexMap::new(),
            expanded_bytes: 0,
        }
    }

    /// Counts one more use of a text. Each use is parsed anew, so a small file could otherwise take hours.
    pub(super) fn count_use(&mut self, formula: &Formula) -> Result<()> {
        self.expanded_bytes += formula.text().len();
        if self.expanded_bytes > limits::EXPANDED_BYTES {
            let most = limits::EXPANDED_BYTES >> 20;
            let error = formula.error(format!("the model expands to more than {most} MiB of text, which is the limit"));
            return Err(error.hint("move a long expression that is used often to `[define]`"));
        }
        Ok(())
    }

    /// A formula of either type, which may read anything.
    pub fn lower(&mut self, formula: &Formula, locals: Locals) -> Result<ExprId> {
        self.count_use(formula)?;
        Lowering { scope: self, formula, locals }.any(&syntax::parse(formula)?)
    }

    /// A predicate if `boolean`, else a number.
    pub fn typed(&mut self, formula: &Formula, boolean: bool, locals: Locals, reads: Reads) -> Result<ExprId> {
        self.count_use(formula)?;
        let id = Lowering { scope: self, formula, locals }.typed(&syntax::parse(formula)?, boolean)?;
        match self.forbidden(id, reads) {
            Some(read) => Err(formula.error(format!("{} may not read {read}", reads.role))),
            None => Ok(id),
        }
    }

    pub fn predicate(&mut self, formula: &Formula, reads: Reads) -> Result<ExprId> {
        self.typed(formula, true, &[], reads)
    }

    fn forbidden(&self, id: ExprId, reads: Reads) -> Option<String> {
        self.graph.slots_read([id]).into_iter().find_map(|slot| {
            let input = self.inputs.iter().find(|input| !reads.inputs && input.slot == slot);
            let disturbance = self.disturbances.iter().find(|each| !reads.disturbances && each.slot == slot);
            (input.map(|input| format!("the input `{}`", input.name)))
                .or(disturbance.map(|each| format!("the disturbance `{}`", each.name)))
                .or((!reads.elapsed && slot == self.elapsed_ticks).then(|| "`elapsed`".to_owned()))
                .or((!reads.elapsed && Some(slot) == self.idle).then(|| "`idle`".to_owned()))
                .or((!reads.acting && self.acting.values().any(|each| *each == slot)).then(|| "`acting`".to_owned()))
        })
    }

    /// A finite constant of either type.
    pub fn constant(&mut self, formula: &Formula) -> Result<ExprId> {
        let id = self.lower(formula, &[])?;
        match self.graph.value(id) {
            Some(value) if value.is_finite() => Ok(id),
            Some(value) => Err(formula.error(format!("this must be a finite number, but it comes to {value}"))),
            None => Err(formula.error("this must be a constant, so it may use only numbers and parameters")),
        }
    }

    pub fn constant_number(&mut self, formula: &Formula) -> Result<ExprId> {
        let id = self.constant(formula)?;
        if self.graph.is_predicate(id) {
            return Err(formula.error("expected a number, found a condition"));
        }
        Ok(id)
    }

    /// The value of what [`constant`](Self::constant) returned.
    pub fn value(&self, constant: ExprId) -> Constant {
        self.graph.constant(constant).expect("the expression is a constant")
    }

    pub fn number(&mut self, formula: &Formula) -> Result<f64> {
        self.constant_number(formula).map(|id| self.value(id).value)
    }

    /// The index of the state variable of this name.
    pub fn variable(&self, name: &Formula) -> Result<usize> {
        self.state.iter().position(|variable| variable.name == name.text()).ok_or_else(|| {
            let error = name.error(format!("`{name}` is not a state variable"));
            if self.disturbances.iter().any(|disturbance| disturbance.name == name.text()) {
                return error.hint("it is a disturbance; to change its range from outside, make its ends parameters");
            }
            error.suggest(name.text(), self.state.iter().map(|variable| variable.name.as_str()))
        })
    }
}
