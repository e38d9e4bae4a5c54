//! State-space analysis of behavior trees.
mod error;
mod eval;
mod expr;
mod limits;
mod load;
mod model;
mod progress;
mod sample;
mod tick;
pub use error::{Error, Result, Warning};
pub use expr::Formula;
pub use progress::Progress;
pub use model::*;
