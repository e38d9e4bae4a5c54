//! Many runs at once: where they start, what disturbs them, and their rollout on lanes and threads.

mod cycles;
mod rollout;
mod starts;
mod wind;

pub(crate) use rollout::{Rollouts, Run};
pub(crate) use starts::{Density, Starts};
pub(crate) use wind::Wind;
