//! The search for a witness: a run that breaks a claim.
//!
//! A [`Hunt`] samples widely and then makes the worst runs worse. It can miss a violation, but it cannot invent
//! one, since the [`Judge`] follows each candidate again on the one-point evaluator.

mod clearance;
mod confirm;
mod cycle;
mod effort;
mod findings;
mod greedy;
mod hunt;
mod judge;
mod lasso;
mod onward;
mod prune;
mod sampling;
mod simplify;
mod space;
mod trial;
mod worsen;

pub(crate) use effort::Effort;
pub(crate) use findings::Findings;
pub(crate) use hunt::Hunt;
pub(crate) use judge::{Counterexample, Judge, Violation};
pub(crate) use space::{StartSpace, difference, nominal_disturbances, plain_disturbances};
pub(crate) use trial::Trial;
