//! Leaves as they are written.

use std::fmt;
use std::sync::Arc;

use nalgebra::{DMatrix, DVector};

use super::Status;
use super::motion::{Assignments, MotionForm};
use crate::expr::Formula;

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
    pub(super) affine: Option<(DMatrix<f64>, DVector<f64>)>,
    pub(super) closures: Option<Closures>,
    pub(super) moves: Option<Vec<Formula>>,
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
}
