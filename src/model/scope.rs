//! What the names in a model's expressions mean.

use indexmap::{IndexMap, IndexSet};

use super::declared::Declared;
use super::events::{Observation, Observations};
use super::lower::Lowering;
use super::xml::Unbound;
use super::{Input, ResolvedVariable};
use crate::error::{Result, Warning};
use crate::expr::tensor::{self, Dims, Tensor};
use crate::expr::{Constant, ExprId, Formula, Graph, Slot, SlotKind, syntax};
use crate::limits;

/// Names that stand for expressions in one formula only, such as a leaf's arguments.
pub type Locals<'a> = &'a [(&'a str, Tensor)];

/// What a formula may read beside the state, and what to call the formula in an error.
#[derive(Clone, Copy, Debug)]
pub struct Reads {
    role: &'static str,
    disturbances: bool,
    inputs: bool,
    elapsed: bool,
    acting: bool,
    events: bool,
}

impl Reads {
    pub const REGION: Self = Self {
        role: "a region of the state space",
        disturbances: false,
        inputs: false,
        elapsed: false,
        acting: false,
        events: false,
    };
    pub const ENSURES: Self = Self { role: "`ensures`", events: true, ..Self::BLACKBOARD };
    pub const BLACKBOARD: Self = Self { role: "a blackboard entry", disturbances: true, ..Self::REGION };
    pub const GATE: Self = Self { role: "a gate", ..Self::BLACKBOARD };
    pub const STATUS: Self = Self { role: "a status", elapsed: true, ..Self::BLACKBOARD };
    pub const HINT: Self = Self { role: "a hint", ..Self::REGION };
    pub const EFFECT: Self = Self { role: "an instant effect", ..Self::STATUS };
    pub const SET: Self = Self { role: "`set`", ..Self::STATUS };
    pub const MOTION: Self = Self { role: "a leaf's motion", inputs: true, ..Self::STATUS };
    pub const PLANT: Self = Self { role: "the plant", inputs: true, ..Self::BLACKBOARD };
    pub const CLAIM: Self = Self { role: "a claim", acting: true, events: true, ..Self::PLANT };
}

#[derive(Clone, Debug)]
pub struct Scope {
    pub graph: Graph,
    /// The names of single numbers and conditions.
    pub names: IndexMap<String, ExprId>,
    pub arrays: IndexMap<String, Tensor>,
    pub functions: IndexMap<String, Declared>,
    /// A vector is in each of these lists as its parts, as in `p[0]`.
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
    pub observations: Observations,
    /// Holds what a free node has just drawn, once any node is free.
    pub drawn: Option<Slot>,
    /// The state variables that stand for undeclared entries of free tree files, by name.
    pub unbound: IndexMap<String, Unbound>,
    /// Whether some leaf has a `chance`.
    pub has_leaf_chance: bool,
    /// How deep the syntax that is being lowered lies, through calls too.
    pub(super) nesting: usize,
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
            arrays: IndexMap::new(),
            functions: IndexMap::new(),
            state: Vec::new(),
            inputs: Vec::new(),
            disturbances: Vec::new(),
            leaf_names,
            elapsed_ticks,
            idle: None,
            warnings: IndexMap::new(),
            acting: IndexMap::new(),
            observations: Observations::default(),
            drawn: None,
            unbound: IndexMap::new(),
            has_leaf_chance: false,
            nesting: 0,
            expanded_bytes: 0,
        }
    }

    /// Whether a free node has just drawn this option.
    pub fn has_drawn(&mut self, option: usize) -> ExprId {
        let slot = *self.drawn.get_or_insert_with(|| self.graph.new_slot(SlotKind::Discrete));
        let drawn = self.graph.read(slot);
        self.graph.is(drawn, option as f64)
    }

    /// Counts one more use of a text. Each use is parsed anew, so a small file could otherwise take hours.
    pub(super) fn count_use(&mut self, formula: &Formula) -> Result<()> {
        self.count_bytes(formula, formula.text().len())
    }

    pub(super) fn count_bytes(&mut self, formula: &Formula, bytes: usize) -> Result<()> {
        self.expanded_bytes += bytes;
        if self.expanded_bytes > limits::EXPANDED_BYTES {
            let most = limits::EXPANDED_BYTES >> 20;
            let error = formula.error(format!("the model expands to more than {most} MiB of text, which is the limit"));
            return Err(error.hint("move a long expression that is used often to `[define]`"));
        }
        Ok(())
    }

    /// What a declared name stands for, unless it is a function.
    pub fn named(&self, name: &str) -> Option<Tensor> {
        self.names.get(name).map(|id| Tensor::from(*id)).or_else(|| self.arrays.get(name).cloned())
    }

    /// A formula of any type and shape, which may read anything.
    pub fn tensor(&mut self, formula: &Formula, locals: Locals) -> Result<Tensor> {
        self.count_use(formula)?;
        Lowering { scope: self, formula, locals }.tensor(&syntax::parse(formula)?)
    }

    /// Finds the unknown names in a formula whose `args` have no values yet.
    pub(super) fn refuse_unknown_names(&mut self, formula: &Formula, args: &[&str]) -> Result<()> {
        let locals: Vec<(&str, Tensor)> = args.iter().map(|arg| (*arg, Graph::ONE.into())).collect();
        Lowering { scope: self, formula, locals: &locals }.refuse_unknown_names(&syntax::parse(formula)?)
    }

    /// A predicate if `boolean`, else a number.
    pub fn typed(&mut self, formula: &Formula, boolean: bool, locals: Locals, reads: Reads) -> Result<ExprId> {
        self.count_use(formula)?;
        let id = Lowering { scope: self, formula, locals }.typed(&syntax::parse(formula)?, boolean)?;
        self.refuse_reads(formula, &[id], reads).map(|()| id)
    }

    /// Likewise of any shape.
    pub fn typed_tensor(&mut self, formula: &Formula, boolean: bool, locals: Locals, reads: Reads) -> Result<Tensor> {
        self.count_use(formula)?;
        let value = Lowering { scope: self, formula, locals }.typed_tensor(&syntax::parse(formula)?, boolean)?;
        self.refuse_reads(formula, value.ids(), reads).map(|()| value)
    }

    fn refuse_reads(&self, formula: &Formula, ids: &[ExprId], reads: Reads) -> Result<()> {
        let is_misused = |(slot, observation): (Slot, &Observation)| {
            matches!(observation, Observation::Count(_))
                && self.observations.greatest_compared(&self.graph, ids, slot).is_none()
        };
        if reads.events && self.observations.under(&self.graph, ids).into_iter().any(is_misused) {
            let error = formula.error("`count` may be compared only with a constant");
            return Err(error.hint("write it as in count(failed(Dock)) >= 3"));
        }
        let ids = &self.observations.expressions_under(&self.graph, ids);
        self.forbidden(ids, reads)
            .map_or(Ok(()), |read| Err(formula.error(format!("{} may not read {read}", reads.role))))
    }

    /// One element of `value`, which `formula` gave, for each part of a `target` of this shape. A number goes with any.
    pub fn fitted(
        &mut self,
        formula: &Formula,
        value: &Tensor,
        target: &Formula,
        shape: &[usize],
    ) -> Result<Vec<ExprId>> {
        let count = shape.iter().product();
        if !(value.shape() == shape || value.shape().is_empty() || (value.len(), count) == (1, 1)) {
            let (wanted, found) = (tensor::describe(shape), value.describe());
            return Err(formula.error(format!("`{target}` is {wanted}, but this is {found}")));
        }
        let elements = self.graph.elements(value).map_err(|error| error.at(formula.place()))?;
        Ok(elements.into_iter().cycle().take(count).collect())
    }

    pub fn predicate(&mut self, formula: &Formula, reads: Reads) -> Result<ExprId> {
        self.typed(formula, true, &[], reads)
    }

    fn forbidden(&self, ids: &[ExprId], reads: Reads) -> Option<String> {
        self.graph.slots_read(ids.iter().copied()).into_iter().find_map(|slot| {
            let input = self.inputs.iter().find(|input| !reads.inputs && input.slot == slot);
            let disturbance = self.disturbances.iter().find(|each| !reads.disturbances && each.slot == slot);
            (input.map(|input| format!("the input `{}`", input.name)))
                .or(disturbance.map(|each| format!("the disturbance `{}`", each.name)))
                .or((!reads.elapsed && slot == self.elapsed_ticks).then(|| "`elapsed`".to_owned()))
                .or((!reads.elapsed && Some(slot) == self.idle).then(|| "`idle`".to_owned()))
                .or((!reads.acting && self.acting.values().any(|each| *each == slot)).then(|| "`acting`".to_owned()))
                .or((!reads.events && self.observations.of(slot).is_some()).then(|| "events or the past".to_owned()))
        })
    }

    /// Finite constants of any type and shape.
    pub fn constants(&mut self, formula: &Formula) -> Result<Tensor> {
        let constants = self.tensor(formula, &[])?;
        constants.ids().iter().try_for_each(|id| self.refuse_unless_constant(formula, *id)).map(|()| constants)
    }

    pub(super) fn refuse_unless_constant(&self, formula: &Formula, id: ExprId) -> Result<()> {
        match self.graph.value(id) {
            Some(value) if value.is_finite() => Ok(()),
            Some(value) => Err(formula.error(format!("this must be a finite number, but it comes to {value}"))),
            None => Err(formula.error("this must be a constant, so it may use only numbers and parameters")),
        }
    }

    pub fn constant_numbers(&mut self, formula: &Formula) -> Result<Tensor> {
        let constants = self.constants(formula)?;
        if constants.is_predicate(&self.graph) {
            return Err(formula.error("expected a number, found a condition"));
        }
        Ok(constants)
    }

    /// A finite constant of either type.
    pub fn constant(&mut self, formula: &Formula) -> Result<ExprId> {
        self.count_use(formula)?;
        let id = Lowering { scope: self, formula, locals: &[] }.any(&syntax::parse(formula)?)?;
        self.refuse_unless_constant(formula, id).map(|()| id)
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

    /// The shape of the state variable of this name, and the index of each of its parts.
    pub fn variables(&self, name: &Formula) -> Result<(Dims, Vec<usize>)> {
        let parts: Vec<usize> =
            (0..self.state.len()).filter(|at| is_part(&self.state[*at].name, name.text())).collect();
        match self.arrays.get(name.text()) {
            Some(vector) if !parts.is_empty() => Ok((vector.shape().into(), parts)),
            _ => Ok((Dims::new(), vec![self.variable(name)?])),
        }
    }

    /// The index of the state variable of this name.
    pub fn variable(&self, name: &Formula) -> Result<usize> {
        self.state.iter().position(|variable| variable.name == name.text()).ok_or_else(|| {
            let error = name.error(format!("`{name}` is not a state variable"));
            if self.state.iter().any(|variable| is_part(&variable.name, name.text())) {
                return name
                    .error(format!("`{name}` is a vector"))
                    .hint(format!("name one of its parts, as in `{name}[0]`"));
            }
            if self.disturbances.iter().any(|disturbance| is_part(&disturbance.name, name.text())) {
                return error.hint("it is a disturbance; to change its range from outside, make its ends parameters");
            }
            error.suggest(name.text(), self.state.iter().map(|variable| variable.name.as_str()))
        })
    }
}

/// `p` for `p[0]`, and for `p`.
pub fn whole_name(name: &str) -> &str {
    name.split('[').next().unwrap_or(name)
}

/// Whether `name` is `whole`, or an element of it.
pub fn is_part(name: &str, whole: &str) -> bool {
    name == whole || whole_name(name) == whole
}
