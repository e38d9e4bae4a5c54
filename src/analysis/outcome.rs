//! How a run ends.

use serde::{Deserialize, Serialize};

use crate::tick::Stop;

/// How a run ended. In arrays the variants are 0 to 3, in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[repr(u8)]
pub enum Outcome {
    /// The root returned Success.
    Success,
    /// The root returned Failure.
    Failure,
    /// The root was still Running at the horizon.
    Running,
    /// The state stopped being valid, or a NaN was compared.
    Diverged,
}

impl Outcome {
    /// The outcome of a plain run that ended in `stop`, or did not end.
    pub(crate) fn of(stop: Option<&Stop>) -> Self {
        match stop {
            Some(Stop::Success) => Self::Success,
            Some(Stop::Failure(_)) => Self::Failure,
            Some(Stop::Diverged { .. }) => Self::Diverged,
            None | Some(Stop::Met | Stop::Broken(_)) => Self::Running,
        }
    }
}

/// How many runs had each [`Outcome`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Outcomes {
    /// Runs that succeeded.
    pub success: u64,
    /// Runs that failed.
    pub failure: u64,
    /// Runs that had not finished at the horizon.
    pub running: u64,
    /// Runs that diverged.
    pub diverged: u64,
}

impl Outcomes {
    /// The number of runs.
    pub fn total(&self) -> u64 {
        self.success + self.failure + self.running + self.diverged
    }
}
