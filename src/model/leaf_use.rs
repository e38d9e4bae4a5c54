//! A leaf as it is used at one place in a tree, and how a written leaf becomes that.

use super::leaf::Closures;
use super::motion::{Writes, add_write, refuse_both, state_assignments};
use super::{Chance, FreeKind, Leaf, Motion, MotionForm, Reads, Scope, Status};
use crate::error::Result;
use crate::expr::tensor::Tensor;
use crate::expr::{Binary, ExprId, Formula, Graph, syntax};
use crate::limits;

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

impl Leaf {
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
