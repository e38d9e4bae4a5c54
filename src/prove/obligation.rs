//! What must be shown for a claim to hold.

use super::cells::NEVER;
use crate::model::{Claim, Model, ResolvedCheck};
use crate::tick::{ClaimMachine, Demands, Machine};

/// What is to be proved of the runs from the starts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Goal {
    /// Every run ends well within so many ticks.
    Within(u64),
    /// No run ends badly.
    Safe,
}

impl Goal {
    pub fn of(claim: Claim) -> Self {
        match claim {
            Claim::Succeeds { within, .. } | Claim::Reaches { within, .. } => Self::Within(within.unwrap_or(NEVER - 1)),
            Claim::Safeguards { .. } => Self::Within(NEVER - 1),
            Claim::Avoids { .. } | Claim::Dwells { .. } => Self::Safe,
        }
    }

    /// The greatest bound that a start may have.
    pub fn deadline(self) -> u64 {
        match self {
            Self::Within(ticks) => ticks,
            Self::Safe => 0,
        }
    }
}

/// The machine whose runs must meet the claim's [`Goal`]. No demand makes that easier than the claim.
pub fn machine(model: &Model, check: &ResolvedCheck, demands: Demands) -> Machine {
    ClaimMachine::demanding(model, &check.tree, check.claim, demands)
}
