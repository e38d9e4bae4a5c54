//! The search for proofs. Nothing here is trusted: each method proposes a [`Proof`], and the kernel verifies it.
//!
//! A method is a folder with a type that implements [`Method`], and a line in [`METHODS`].
//! The [`schedule`] has them take turns within one budget.

mod budget;
pub(crate) mod cells;
pub(crate) mod chance;
pub(crate) mod finite;
pub(crate) mod invariant;
pub(crate) mod parts;
pub(crate) mod schedule;
mod setback;
#[cfg(test)]
mod tests;
mod tighten;
mod tube;

pub(crate) use budget::Meter;
pub use budget::{Budget, ProofLimit};
pub(crate) use setback::{Hindrance, Setback};

use crate::kernel::Proof;
use crate::tick::Obligation;

/// The methods, in the order of their first turns.
const METHODS: &[Begin] = &[finite::begin, tube::begin, invariant::begin, cells::begin, tube::handover::begin];

/// Begins a method's searches for a proof of an obligation: none if the method does not apply.
/// An error says why no method can.
type Begin = fn(&Obligation, &Sampled) -> Result<Vec<Box<dyn Method>>, String>;

/// A search for a proof, which can be paused.
trait Method {
    /// Searches on until [`Meter::is_turn_over`] or a limit, and counts its work in [`Meter::work`].
    fn advance(&mut self, meter: &mut Meter) -> Turn;

    /// Its claim on the budget, beside that of the other methods. It may change as the search goes on.
    fn share(&self) -> f64 {
        1.0
    }

    /// Whether a proof is likely soon, so that another search for a witness can wait.
    fn is_promising(&self) -> bool {
        false
    }

    /// The boxes of starts that most likely hold a witness.
    fn suspects(&self) -> Vec<Corners> {
        Vec::new()
    }

    /// What has kept it from a proof so far.
    fn setback(&self) -> Setback;
}

/// How a method's turn ended.
enum Turn {
    Proposes(Proof),
    /// This run may break the claim. The method can go on if it does not.
    Suspects(finite::Candidate),
    /// It can go on.
    Paused,
    /// More time would not help. It may have met a limit of its own.
    GivesUp(Option<ProofLimit>),
}

/// A box of states, as its least and its greatest corner.
pub(crate) type Corners = [Vec<f64>; 2];

/// The worst figures of the sampled runs. Times are ticks.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sampled {
    /// How long the runs were followed.
    pub horizon: u64,
    /// The longest time to the end, if every run came to it; or the longest wait for an answer.
    pub ticks: Option<u64>,
    pub margin: Option<f64>,
}

impl Sampled {
    /// Whether runs must be kept safe for all time: nothing ends the claim, and the sampled runs did not end either.
    fn is_endless(&self, obligation: &Obligation) -> bool {
        !obligation.must_end && obligation.watched_until.is_none() && self.ticks.is_none()
    }
}
