//! State-space analysis of behavior trees.

mod analysis;
mod behavior_tree;
mod error;
mod eval;
mod expr;
mod limits;
mod load;
mod model;
mod progress;
mod prove;
mod render;
mod sample;
mod tick;

pub use {nalgebra, ndarray};

pub use analysis::chatter::*;
pub use analysis::check::*;
pub use analysis::compare::*;
pub use analysis::lemmas::*;
pub use analysis::map::*;
pub use analysis::show::*;
pub use analysis::simulate::*;
pub use analysis::sweep::*;
pub use analysis::{Outcome, Outcomes, Sampling};
pub use behavior_tree::BehaviorTree;
pub use error::{Error, Result, Warning};
pub use expr::Formula;
pub use load::TreeFile;
pub use model::{Check, Integrator, Leaf, Model, ModelBuilder, Node, State, Status, Value, Variable};
pub use progress::Progress;
pub use prove::{Budget, Certificate, ProofLimit};
pub use render::{Figure, OutputFile};
