//! What is known of each kind of node once its ports are read, beside its rule in `tick::xml`.

use super::{GateKind, Returned, XmlRule};
use crate::model::Status;

/// Which finished children a node can tick again without resetting them first.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Again {
    None,
    First,
    /// The first, if there are just two.
    FirstOfTwo,
    AllButLast,
    /// Any, but only if one can be skipped.
    AfterSkip,
    /// None, although it leaves them finished for a while.
    Passed,
    All,
}

#[derive(Clone, Copy, Debug)]
pub struct Traits {
    /// It carries something from tick to tick.
    pub remembers: bool,
    /// It can return Running even if no child does.
    pub runs: bool,
    /// It can return Skipped even if no child does.
    pub skips: bool,
    /// It can raise the wake-up flag.
    pub wakes: bool,
    /// Several of its children can be Running together.
    pub is_concurrent: bool,
    /// It can stop ticking a Running child without halting it, when something that it reads changes.
    pub abandons: bool,
    /// It acts differently when it is ticked after finishing than when it is idle.
    pub minds_reset: bool,
    /// Likewise, but only if it can be skipped.
    pub minds_reset_if_skipped: bool,
    pub ticks_again: Again,
}

const STATELESS: Traits = Traits {
    remembers: false,
    runs: false,
    skips: false,
    wakes: false,
    is_concurrent: false,
    abandons: false,
    minds_reset: false,
    minds_reset_if_skipped: false,
    ticks_again: Again::None,
};
const STATEFUL: Traits = Traits { remembers: true, runs: true, ..STATELESS };

impl XmlRule {
    #[rustfmt::skip]
    pub fn traits(&self) -> Traits {
        use XmlRule::*;
        let skips = |returned: &Returned| *returned == Returned::Skipped;
        match self {
            Leaf(leaf) => Traits { runs: leaf.may_run(), ..STATELESS },
            Script(_) | Copy { .. } | Reactive(_) => STATELESS,
            SubTree => Traits { minds_reset_if_skipped: true, ..STATELESS },
            Map(success, _) => Traits { runs: *success == Status::Running, ..STATELESS },
            GoalUpdater => Traits { runs: true, ..STATELESS },
            &Chain { yields, .. } => Traits { runs: yields, wakes: yields, minds_reset_if_skipped: true, ..STATEFUL },
            TryCatch { .. } => Traits { minds_reset_if_skipped: true, ..STATEFUL },
            Parallel { .. } | ParallelV3 { .. } | ParallelAll { .. } => Traits { is_concurrent: true, ..STATEFUL },
            IfThenElse => Traits { ticks_again: Again::FirstOfTwo, ..STATEFUL },
            WhileDoElse => Traits { is_concurrent: true, ticks_again: Again::First, ..STATEFUL },
            Switch(_) | BlackboardCheck { .. } | Recovery { .. } => STATEFUL,
            &Count { times, yields, .. } => Traits { wakes: yields, abandons: times.least != times.greatest, ..STATEFUL },
            Sleep(_) => Traits { wakes: true, minds_reset: true, ..STATEFUL },
            Timeout(_) | TimeoutV3(_) | Delay(_) => Traits { wakes: true, ..STATEFUL },
            RunOnce { then_skips } => Traits { skips: *then_skips, ..STATEFUL },
            Updated { otherwise, .. } | Precondition { otherwise, .. } => Traits { skips: skips(otherwise), ..STATEFUL },
            Loop { if_empty, .. } => Traits { skips: skips(if_empty), minds_reset: true, ..STATEFUL },
            Pipeline => Traits { is_concurrent: true, ticks_again: Again::AllButLast, ..STATEFUL },
            Nonblocking => Traits { is_concurrent: true, ticks_again: Again::All, ..STATEFUL },
            Persistent { .. } => Traits { abandons: true, ticks_again: Again::All, ..STATEFUL },
            // It does not count skipped children from tick to tick, so it can come round to one that has failed.
            RoundRobin { wraps } => Traits { ticks_again: if *wraps { Again::AfterSkip } else { Again::Passed }, ..STATEFUL },
            Free => Traits { is_concurrent: true, abandons: true, ticks_again: Again::All, ..STATEFUL },
            Rate(_) | SingleTrigger => Traits { minds_reset: true, ..STATEFUL },
            Gate(gate) => match gate.kind {
                GateKind::PauseResume => Traits { minds_reset: true, ticks_again: Again::All, ..STATEFUL },
                GateKind::PathLonger => Traits { minds_reset: true, abandons: true, ..STATEFUL },
                _ => Traits { minds_reset: true, ..STATEFUL },
            },
        }
    }
}
