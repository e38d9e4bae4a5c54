//! Runs a program on many points at once, on SIMD lanes.
//!
//! A [`Tape`] is a program compiled to operations over whole registers. Each block waits for a
//! mask of lanes, and blocks run in order, so a tick costs what its lanes' branches cost.

mod bits;
mod bulk;
mod compile;
mod flow;
mod kernels;
mod ladder;
mod mask;
mod registers;
mod run;
mod tape;

pub use mask::{LANES, Mask};
pub use run::Lanes;
pub use tape::Tape;
