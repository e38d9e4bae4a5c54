//! The tick program, and its evaluators in `f64`: one point at a time, or many on SIMD lanes.

mod builder;
mod lanes;
mod point;
mod program;
mod simplify;
#[cfg(test)]
mod tests;

pub(crate) use builder::ProgramBuilder;
pub(crate) use lanes::{LANES, Lanes, Mask, Tape};
pub(crate) use point::Point;
pub(crate) use program::{Block, Call, Exit, Label, Program, Step, StopId};
