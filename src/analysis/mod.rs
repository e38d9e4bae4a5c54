//! The questions that users ask of a tree. Each analysis returns plain data.

pub(crate) mod chance;
pub(crate) mod chatter;
pub(crate) mod check;
pub(crate) mod compare;
pub(crate) mod lemmas;
pub(crate) mod lint;
pub(crate) mod map;
mod memoryless;
mod objection;
mod outcome;
mod plane;
mod refine;
pub(crate) mod report;
mod sampling;
pub(crate) mod show;
pub(crate) mod simulate;
mod statistics;
pub(crate) mod sweep;

pub use objection::Inapplicable;
pub use outcome::{Outcome, Outcomes};
pub(crate) use plane::Plane;
pub use sampling::Sampling;
