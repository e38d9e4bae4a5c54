//! The tick program and its evaluators: one point, many points on SIMD lanes, or a set of points.

mod builder;
mod draw;
pub(crate) mod enclose;
mod lanes;
mod listing;
mod point;
mod program;
mod simplify;
#[cfg(test)]
mod tests;

pub(crate) use builder::ProgramBuilder;
pub(crate) use draw::{Dice, Draw, DrawCounts, Draws, Passed, mix};
pub(crate) use lanes::{LANES, Lanes, Mask, Tape};
pub(crate) use point::Point;
pub(crate) use program::{Block, Call, Exit, Label, Program, Step, StopId};
