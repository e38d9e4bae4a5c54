//! Proofs for every real start and every disturbance.
//!
//! A [`system::Flow`] carries a set of states through the tick program. The [`search`] cuts the
//! state space into cells, and proves a cell once its flow finishes or lands in proved cells. The
//! result is a [`Certificate`], and a check counts as proved only when [`replay`] accepts that.

pub(crate) mod basin;
mod budget;
mod cells;
mod certificate;
pub(crate) mod claim;
pub(crate) mod confirm;
mod examine;
mod fit;
mod guide;
mod obligation;
mod piece;
mod refine;
mod remainder;
pub(crate) mod replay;
mod safeguard;
mod search;
mod solve;
mod system;
#[cfg(test)]
mod tests;

pub use budget::{Budget, ProofLimit};
pub use certificate::Certificate;
pub(crate) use remainder::Remainder;
