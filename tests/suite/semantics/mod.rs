//! What expressions, nodes and ticks mean.

mod divergence;
mod expressions;
mod laws;
mod memory;
mod naive;
mod random;
mod reference;
