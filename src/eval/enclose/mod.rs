//! Runs a program on a set of points, in exact arithmetic.
//!
//! Each number is enclosed twice, by an interval and by an affine form over shared symbols, and
//! each tightens the other. Where the set straddles a comparison, evaluation forks, and each side
//! is narrowed to the points that take it. Every real point of the set follows one of the paths.

mod affine;
mod frame;
mod functions;
mod learned;
mod narrow;
mod paths;
#[cfg(test)]
mod tests;
mod zonotope;

pub use affine::{Enclosure, Forms, above, sum_above};
pub use frame::{Decision, EnclosureRule, Frame};
pub use paths::{PathDoubt, Paths};
pub use zonotope::{Combination, Row, Zonotope, radius_above};
