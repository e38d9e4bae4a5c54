//! The status of a node.

use serde::{Deserialize, Serialize};

/// What a node returns when it is ticked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// The node has done its job.
    Success,
    /// The node cannot do its job.
    Failure,
    /// The node is at work.
    Running,
}

impl Status {
    pub(crate) const ALL: [Self; 3] = [Self::Success, Self::Failure, Self::Running];
}
