//! Leaves: as written, and as used at one place in a tree.

use std::fmt;
use std::sync::Arc;

use nalgebra::{DMatrix, DVector};
use serde::{Deserialize, Serialize};

use super::scope::{Locals, whole_name};
use super::{Chance, Reads, Scope};
use crate::error::Result;
use crate::expr::tensor::Tensor;
use crate::expr::{Binary, ExprId, Formula, Graph, syntax};
use crate::limits;

/// What a node returns when it is ticked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// The node has done its job.
    Success,
    /// The node cannot do its job.
    Failure,
    /// The node is at work.
    Running,
}

impl Status {
    pub(crate) const ALL: [Self; 3] = [Self::Success, Self::Failure, Self::Running];
}

/// The map f and the status r of a leaf, as Rust code.
#[derive(Clone)]
pub(crate) struct Closures {
    pub f: Arc<Closure<DVector<f64>>>,
    pub r: Arc<Closure<Status>>,
}

// The closures are only ever called, and hold no state of ours that a panic could leave half changed.
impl std::panic::UnwindSafe for Closures {}
impl std::panic::RefUnwindSafe for Closures {}

type Closure<T> = dyn Fn(&DVector<f64>) -> T + Send + Sync;

impl fmt::Debug for Closures {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("closures")
    }
}

/// Formulas by the name of what they assign.
pub(crate) type Assignments = Vec<(Formula, Formula)>;

#[derive(Clone, Debug, Default)]
pub(crate) struct MotionForm {
    pub next: Assignments,
    pub rate: Assignments,
    pub set: Assignments,
}

/// What a free leaf may return.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum FreeKind {
    /// Success or Failure.
    Condition,
    /// Those, or Running.
    Action,
}

/// A condition or an action.
///
/// An action returns Success where `success` holds, else Failure where `failure` holds, else Running.
#[derive(Clone, Debug)]
#[must_use]
pub struct Leaf {
    pub(crate) name: Formula,
    pub(crate) args: Vec<Formula>,
    pub(crate) condition: Option<Formula>,
    pub(crate) success: Option<Formula>,
    pub(crate) failure: Option<Formula>,
    pub(crate) motion: MotionForm,
    pub(crate) on_success: Assignments,
    pub(crate) on_failure: Assignments,
    pub(crate) on_start: Assignments,
    pub(crate) on_halt: Assignments,
    pub(crate) latches: Option<bool>,
    pub(crate) free: Option<FreeKind>,
    pub(crate) chance: Option<Formula>,
    affine: Option<(DMatrix<f64>, DVector<f64>)>,
    closures: Option<Closures>,
    moves: Option<Vec<Formula>>,
}

impl Leaf {
    pub(crate) fn named(name: Formula) -> Self {
        let (args, motion, on_success, on_failure, on_start, on_halt) = Default::default();
        Self {
            name,
            args,
            condition: None,
            success: None,
            failure: None,
            motion,
            on_success,
            on_failure,
            on_start,
            on_halt,
            latches: None,
            free: None,
            chance: None,
            affine: None,
            closures: None,
            moves: None,
        }
    }

    /// An action that is always Running and moves nothing, until further calls say otherwise.
    pub fn action(name: &str) -> Self {
        Self::named(name.into())
    }

    /// Success where `predicate` holds, else Failure. It moves nothing.
    pub fn condition(name: &str, predicate: impl Into<Formula>) -> Self {
        Self { condition: Some(predicate.into()), ..Self::action(name) }
    }

    /// A leaf that may return Success, Failure or Running each time it is ticked. Claims hold whatever it does.
    /// Where a tree file knows it as a condition, it is never Running.
    pub fn free(name: &str) -> Self {
        Self { free: Some(FreeKind::Action), ..Self::action(name) }
    }

    /// A leaf that may return Success or Failure each time it is ticked.
    pub fn free_condition(name: &str) -> Self {
        Self { free: Some(FreeKind::Condition), ..Self::action(name) }
    }

    /// An action whose motion is x ↦ Ax + b.
    pub fn affine(name: &str, a: DMatrix<f64>, b: DVector<f64>) -> Self {
        Self { affine: Some((a, b)), ..Self::action(name) }
    }

    /// An action given by its map `f` and its status `r`, over the state in axis order.
    ///
    /// `f` applies whenever the leaf decides the tree's status, Failure included. Both must be pure.
    /// A result of `f` with another length than the state makes the run diverge.
    /// Such a leaf can be sampled, but a proof about it answers `unknown`.
    pub fn from_fn(
        name: &str,
        f: impl Fn(&DVector<f64>) -> DVector<f64> + Send + Sync + 'static,
        r: impl Fn(&DVector<f64>) -> Status + Send + Sync + 'static,
    ) -> Self {
        Self { closures: Some(Closures { f: Arc::new(f), r: Arc::new(r) }), ..Self::action(name) }
    }

    /// Takes only these variables from an affine map or a closure, as a child of a Parallel must.
    pub fn moves<'a>(self, variables: impl IntoIterator<Item = &'a str>) -> Self {
        Self { moves: Some(variables.into_iter().map(Into::into).collect()), ..self }
    }

    /// Declares parameters, which tree notation passes as in `GoTo(3)`.
    pub fn args<'a>(self, names: impl IntoIterator<Item = &'a str>) -> Self {
        Self { args: names.into_iter().map(Into::into).collect(), ..self }
    }

    /// Says where the action returns Success.
    pub fn success(self, predicate: impl Into<Formula>) -> Self {
        Self { success: Some(predicate.into()), ..self }
    }

    /// Says where the action returns Failure, unless it returns Success.
    pub fn failure(self, predicate: impl Into<Formula>) -> Self {
        Self { failure: Some(predicate.into()), ..self }
    }

    /// Gives a variable's value a tick later.
    pub fn next(mut self, variable: &str, value: impl Into<Formula>) -> Self {
        self.motion.next.push((variable.into(), value.into()));
        self
    }

    /// Gives a variable's time derivative.
    pub fn rate(mut self, variable: &str, rate: impl Into<Formula>) -> Self {
        self.motion.rate.push((variable.into(), rate.into()));
        self
    }

    /// Sets an input for the tick.
    pub fn set(mut self, input: &str, value: impl Into<Formula>) -> Self {
        self.motion.set.push((input.into(), value.into()));
        self
    }

    /// Assigns a variable at once whenever the leaf is ticked and returns Success.
    pub fn on_success(mut self, variable: &str, value: impl Into<Formula>) -> Self {
        self.on_success.push((variable.into(), value.into()));
        self
    }

    /// Assigns a variable at once whenever the leaf is ticked and returns Failure.
    pub fn on_failure(mut self, variable: &str, value: impl Into<Formula>) -> Self {
        self.on_failure.push((variable.into(), value.into()));
        self
    }

    /// Assigns a variable at once when the leaf starts, before its status is tested.
    pub fn on_start(mut self, variable: &str, value: impl Into<Formula>) -> Self {
        self.on_start.push((variable.into(), value.into()));
        self
    }

    /// Assigns a variable at once when the leaf is Running and is halted.
    pub fn on_halt(mut self, variable: &str, value: impl Into<Formula>) -> Self {
        self.on_halt.push((variable.into(), value.into()));
        self
    }

    /// In a tree file, whether the leaf repeats its result until it is reset. By default it does once it has been Running.
    pub fn latches(self, latches: bool) -> Self {
        Self { latches: Some(latches), ..self }
    }

    /// Each time that the leaf would return Success, it does so with this probability, and else returns Failure.
    ///
    /// An action with no [`success`](Self::success) tries at once.
    pub fn chance(self, probability: impl Into<Formula>) -> Self {
        Self { chance: Some(probability.into()), ..self }
    }

    /// What the leaf has that a model file cannot say.
    pub(crate) fn rust_part(&self) -> Option<&'static str> {
        self.closures.as_ref().map(|_| "closures f and r").or(self.affine.as_ref().map(|_| "x ↦ Ax + b"))
    }

    pub(super) fn formulas(&self) -> impl Iterator<Item = &Formula> {
        [&self.condition, &self.success, &self.failure, &self.chance]
            .into_iter()
            .flatten()
            .chain(self.assignments().map(|pair| &pair.1))
    }

    /// Finds the mistakes that do not depend on the arguments, so that an unused leaf has none either.
    pub(super) fn validate(&self, scope: &mut Scope) -> Result<()> {
        if let Some(arg) = self.args.get(limits::VARIABLES) {
            return Err(arg.error(format!(
                "`{}` has too many arguments; the limit is {}",
                self.name,
                limits::VARIABLES
            )));
        }
        for (at, arg) in self.args.iter().enumerate() {
            if !syntax::is_name(arg.text()) || self.args[..at].iter().any(|other| other.text() == arg.text()) {
                return Err(arg.error(format!("`{arg}` cannot name an argument: each needs a plain name of its own")));
            }
        }
        if self.args.is_empty() {
            return self.instantiate(&[], scope).map(drop);
        }
        let args: Vec<&str> = self.args.iter().map(Formula::text).collect();
        self.formulas().try_for_each(|formula| scope.refuse_unknown_names(formula, &args))
    }

    /// Resolves the leaf with one value for each of its `args`.
    pub(crate) fn instantiate(&self, arguments: &[Tensor], scope: &mut Scope) -> Result<LeafUse> {
        self.through_arguments(arguments, scope)?.resolve(arguments, scope)
    }

    /// Likewise, where every assignment already names its variable.
    pub(super) fn resolve(&self, arguments: &[Tensor], scope: &mut Scope) -> Result<LeafUse> {
        let locals: Vec<(&str, Tensor)> = self.args.iter().map(Formula::text).zip(arguments.iter().cloned()).collect();
        let drawn =
            self.free.map(|_| [Status::Success, Status::Failure].map(|status| scope.has_drawn(status as usize)));
        let mut status = |formula: &Option<Formula>| {
            formula.as_ref().map_or(Ok(Graph::FALSE), |formula| scope.typed(formula, true, &locals, Reads::STATUS))
        };
        let MotionForm { next, rate, set } = &self.motion;
        let own_motion = next.iter().chain(rate).chain(set).next().map(|pair| &pair.0);
        let action_part = self.success.as_ref().or(self.failure.as_ref()).or(own_motion);
        let own_status = self.condition.as_ref().or(self.success.as_ref()).or(self.failure.as_ref());
        let rule = match (&self.condition, &self.closures, action_part) {
            _ if let Some([success, failure]) = drawn => match (own_status, own_motion, self.free) {
                (Some(part), ..) => {
                    let error = part.error(format!("`{}` is free, so no predicate decides its status", self.name));
                    return Err(error.hint("remove `free`; to leave only some of it open, test a disturbance"));
                }
                (_, Some(part), Some(FreeKind::Condition)) => {
                    return Err(part.error(format!("`{}` is a condition, so it has no motion", self.name)));
                }
                (.., Some(FreeKind::Condition)) => Rule::Condition(success),
                _ => Rule::Action { success, failure },
            },
            (Some(_), _, Some(part)) => {
                let error =
                    part.error(format!("`{}` is a condition, so it has no `success`, `failure` or motion", self.name));
                return Err(error.hint("an action has `success` in place of `condition`"));
            }
            (_, Some(_), Some(part)) => {
                return Err(part.error(format!("the closures of `{}` already give its status and motion", self.name)));
            }
            (Some(_), ..) => Rule::Condition(status(&self.condition)?),
            (None, Some(closures), None) => Rule::Closures { closures: closures.clone(), moves: self.moved(scope)? },
            (None, None, _) if self.chance.is_some() && self.success.is_none() => {
                Rule::Action { success: Graph::TRUE, failure: status(&self.failure)? }
            }
            (None, None, _) => Rule::Action { success: status(&self.success)?, failure: status(&self.failure)? },
        };
        let chance = self.chance.as_ref().map(|formula| {
            if self.free.is_some() {
                return Err(formula.error(format!("`{}` is free, so it has no `chance`", self.name)));
            }
            scope.has_leaf_chance = true;
            let id = scope.typed(formula, false, &locals, Reads::STATUS)?;
            Chance::new("chance", formula, id, &mut scope.graph)
        });
        let chance = chance.transpose()?;
        let mut motion = self.motion.resolve(scope, &locals, Reads::MOTION)?;
        for (index, next) in self.affine_motion(scope)? {
            let name = Formula::from(&scope.state[index].name);
            refuse_both(&name, motion.rate.iter().any(|write| write.0 == index))?;
            add_write(&mut motion.next, &name, index, next)?;
        }
        Ok(LeafUse {
            name: self.name.to_string(),
            rule,
            motion,
            on_success: state_assignments(&self.on_success, scope, &locals, Reads::EFFECT)?,
            on_failure: state_assignments(&self.on_failure, scope, &locals, Reads::EFFECT)?,
            on_start: state_assignments(&self.on_start, scope, &locals, Reads::EFFECT)?,
            on_halt: state_assignments(&self.on_halt, scope, &locals, Reads::EFFECT)?,
            // A free leaf may repeat its result anyway.
            latches: self.latches.or(self.free.map(|_| false)),
            free: self.free,
            chance,
        })
    }

    fn moved(&self, scope: &Scope) -> Result<Vec<usize>> {
        match &self.moves {
            Some(names) => names
                .iter()
                .map(|name| Ok(scope.variables(name)?.1))
                .collect::<Result<Vec<_>>>()
                .map(|parts| parts.concat()),
            None => Ok((0..scope.state.len()).collect()),
        }
    }

    fn affine_motion(&self, scope: &mut Scope) -> Result<Writes> {
        let Some((a, b)) = &self.affine else { return Ok(Vec::new()) };
        let n = scope.state.len();
        if a.shape() != (n, n) || b.len() != n || !a.iter().chain(b).all(|entry| entry.is_finite()) {
            return Err(self.name.error(format!(
                "`{}` needs a finite {n} × {n} matrix and a vector of {n}, to match the state",
                self.name
            )));
        }
        let moved = self.moved(scope)?;
        let Scope { graph, state, .. } = scope;
        let row = |row: usize| {
            let columns = (0..n).filter(|column| a[(row, *column)] != 0.0);
            if let Some(flag) = columns.clone().chain([row]).find(|at| state[*at].boolean) {
                return Err(self
                    .name
                    .error(format!("`{}` is a boolean, so an affine map cannot use it", state[flag].name)));
            }
            let product = |column: usize| {
                let (weight, x) = (graph.shortest_decimal(a[(row, column)]), graph.read(state[column].slot));
                graph.binary(Binary::Mul, weight, x)
            };
            let mut terms: Vec<ExprId> = columns.map(product).collect();
            terms.push(graph.shortest_decimal(b[row]));
            Ok((row, terms[1..].iter().fold(terms[0], |sum, term| graph.binary(Binary::Add, sum, *term))))
        };
        moved.into_iter().map(row).collect()
    }
}

/// Expressions by the index of the variable or input that they assign.
pub(crate) type Writes = Vec<(usize, ExprId)>;

#[derive(Clone, Debug, Default)]
pub(crate) struct Motion {
    pub next: Writes,
    pub rate: Writes,
    pub set: Writes,
}

impl MotionForm {
    pub(super) fn resolve(&self, scope: &mut Scope, locals: Locals, reads: Reads) -> Result<Motion> {
        let next = state_assignments(&self.next, scope, locals, reads)?;
        for (target, _) in &self.rate {
            for name in scope.targets(target)?.1 {
                let index = scope.variable(&name)?;
                if scope.state[index].is_discrete() {
                    return Err(name
                        .error(format!("`{name}` is discrete, so it has no rate"))
                        .hint(format!("use `next.{target}`")));
                }
                refuse_both(&name, next.iter().any(|write| write.0 == index))?;
            }
        }
        let set = assignments(&self.set, input, scope, locals, Reads::SET)?;
        Ok(Motion { next, rate: state_assignments(&self.rate, scope, locals, reads)?, set })
    }
}

fn refuse_both(name: &Formula, has_both: bool) -> Result<()> {
    if has_both { Err(name.error(format!("`{name}` has both a `next` and a `rate` here"))) } else { Ok(()) }
}

/// The index of the input of this name, and whether it is a boolean.
fn input(scope: &Scope, name: &Formula) -> Result<(usize, bool)> {
    let Some(index) = scope.inputs.iter().position(|input| input.name == name.text()) else {
        let (error, whole) = (name.error(format!("`{name}` is not an input")), whole_name(name.text()));
        return Err(match scope.variable(name) {
            Ok(_) => error.hint(format!("a state variable moves by `next.{whole}` or `rate.{whole}`")),
            Err(_) if scope.inputs.is_empty() => error.hint("declare it under `[input]`"),
            Err(_) => error.suggest(name.text(), scope.inputs.iter().map(|input| input.name.as_str())),
        });
    };
    Ok((index, scope.inputs[index].boolean))
}

fn add_write(writes: &mut Writes, name: &Formula, index: usize, value: ExprId) -> Result<()> {
    if writes.iter().any(|write| write.0 == index) {
        return Err(name.error(format!("`{name}` is assigned twice here")));
    }
    writes.push((index, value));
    Ok(())
}

pub(super) fn state_assignments(
    written: &Assignments,
    scope: &mut Scope,
    locals: Locals,
    reads: Reads,
) -> Result<Writes> {
    let variable =
        |scope: &Scope, name: &Formula| scope.variable(name).map(|index| (index, scope.state[index].boolean));
    assignments(written, variable, scope, locals, reads)
}

/// `find` gives the index of one variable or input, and whether it is a boolean.
fn assignments(
    written: &Assignments,
    find: fn(&Scope, &Formula) -> Result<(usize, bool)>,
    scope: &mut Scope,
    locals: Locals,
    reads: Reads,
) -> Result<Writes> {
    let mut writes = Vec::new();
    for (target, formula) in written {
        let (shape, names) = scope.targets(target)?;
        let found = names.iter().map(|name| find(scope, name)).collect::<Result<Vec<_>>>()?;
        let value = scope.typed_tensor(formula, found[0].1, locals, reads)?;
        for ((name, (index, _)), value) in names.iter().zip(found).zip(scope.fitted(formula, &value, target, &shape)?) {
            add_write(&mut writes, name, index, scope.graph.stored(value))?;
        }
    }
    Ok(writes)
}

#[derive(Clone, Debug)]
pub(crate) enum Rule {
    Condition(ExprId),
    Action { success: ExprId, failure: ExprId },
    Closures { closures: Closures, moves: Vec<usize> },
}

/// A leaf with its arguments filled in.
#[derive(Clone, Debug)]
pub(crate) struct LeafUse {
    pub name: String,
    pub rule: Rule,
    pub motion: Motion,
    pub on_success: Writes,
    pub on_failure: Writes,
    pub on_start: Writes,
    pub on_halt: Writes,
    /// As the model says it. `None` latches only after Running.
    pub latches: Option<bool>,
    /// If it is free, its rule reads what it has just drawn.
    pub free: Option<FreeKind>,
    /// The probability that a Success stays one.
    pub chance: Option<Chance>,
}

impl LeafUse {
    pub fn is_condition(&self) -> bool {
        matches!(self.rule, Rule::Condition(_))
    }

    /// The predicates that decide the status.
    pub fn guards(&self) -> Vec<ExprId> {
        match self.rule {
            Rule::Condition(predicate) => vec![predicate],
            Rule::Action { success, failure } => vec![success, failure],
            Rule::Closures { .. } => Vec::new(),
        }
    }

    pub fn expressions(&self) -> Vec<ExprId> {
        self.clone().expressions_mut().map(|id| *id).collect()
    }

    pub fn expressions_mut(&mut self) -> impl Iterator<Item = &mut ExprId> {
        let guards = match &mut self.rule {
            Rule::Condition(predicate) => vec![predicate],
            Rule::Action { success, failure } => vec![success, failure],
            Rule::Closures { .. } => Vec::new(),
        };
        let Motion { next, rate, set } = &mut self.motion;
        let writes =
            [next, rate, set, &mut self.on_success, &mut self.on_failure, &mut self.on_start, &mut self.on_halt];
        guards.into_iter().chain(writes.into_iter().flatten().map(|write| &mut write.1))
    }

    /// The state variables that the leaf moves itself.
    pub fn moved(&self) -> Vec<usize> {
        match &self.rule {
            Rule::Closures { moves, .. } => moves.clone(),
            _ => self.motion.next.iter().chain(&self.motion.rate).map(|write| write.0).collect(),
        }
    }

    /// Whether it moves a variable or sets an input while it acts.
    pub fn has_motion(&self) -> bool {
        !(self.moved().is_empty() && self.motion.set.is_empty())
    }

    /// The assignments of all its instant effects.
    pub fn effects(&self) -> impl Iterator<Item = &(usize, ExprId)> {
        [&self.on_success, &self.on_failure, &self.on_start, &self.on_halt].into_iter().flatten()
    }

    /// The state variables that its instant effects assign.
    pub fn affected(&self) -> impl Iterator<Item = usize> + '_ {
        self.effects().map(|write| write.0)
    }

    /// Whether the leaf reads `elapsed`.
    pub fn is_timed(&self, scope: &Scope) -> bool {
        scope.graph.slots_read(self.expressions()).contains(&scope.elapsed_ticks)
    }

    pub fn may_run(&self) -> bool {
        !self.is_condition() && !self.guards().contains(&Graph::TRUE)
    }

    /// Whether, in a tree file, it can come to repeat its result.
    pub fn may_latch(&self) -> bool {
        self.latches.unwrap_or_else(|| self.may_run())
    }

    /// Whether its first tick differs from the later ones, through `idle` or `on_start`.
    pub fn minds_starting(&self, scope: &Scope) -> bool {
        !self.on_start.is_empty()
            || scope.idle.is_some_and(|idle| scope.graph.slots_read(self.expressions()).contains(&idle))
    }

    /// Whether it matters for how long the leaf has been Running, or that it has. A free leaf counts too, since
    /// its status is no function of the state.
    pub fn has_memory(&self, scope: &Scope) -> bool {
        self.free.is_some()
            || self.is_timed(scope)
            || (self.may_run() && (self.minds_starting(scope) || !self.on_halt.is_empty()))
    }
}
