//! How much the hunt does. It counts ticks and not seconds, so that it finds the same on any machine.

use super::judge::Judge;
use crate::progress::Progress;

/// A tick of more operations than this counts as several.
const ORDINARY_TICK: u64 = 200;
/// A tick of a few lanes, or of the one-point evaluator, costs about as much as one of so many runs on full lanes.
pub const NARROW_TICK: u64 = 64;

/// How hard one stage of a hunt tries.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(crate) enum Effort {
    /// Little enough to come before any proof.
    FirstLook,
    /// For the few starts that resist a proof.
    Aimed,
    Thorough,
}

impl Judge<'_> {
    /// About how many ticks on the lanes a stage may spend.
    pub(super) fn lane_ticks(&self, effort: Effort) -> u64 {
        self.as_dear_as(match effort {
            Effort::FirstLook => 2_000_000,
            Effort::Aimed => 8_000_000,
            Effort::Thorough => 30_000_000,
        })
    }

    /// How many ticks of this claim cost as much as so many ordinary ones.
    pub fn as_dear_as(&self, ticks: u64) -> u64 {
        ticks * ORDINARY_TICK / self.tick_operations.max(ORDINARY_TICK)
    }
}

/// The ticks that are left to a search on the one-point evaluator.
pub struct TickAllowance<'a> {
    pub left: u64,
    pub progress: &'a Progress,
}

impl TickAllowance<'_> {
    pub fn is_spent(&self) -> bool {
        self.left == 0 || self.progress.is_cancelled()
    }

    /// Returns whether there was anything left to spend.
    pub fn spend(&mut self, ticks: u64) -> bool {
        let had_any = !self.is_spent();
        self.left = self.left.saturating_sub(ticks);
        had_any
    }
}
