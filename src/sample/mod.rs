//! Many runs at once: where they start, what disturbs them, and their rollout on lanes and threads.

mod cycles;
mod disturbances;
mod given;
mod rollout;
mod starts;
mod strata;

pub(crate) use disturbances::Disturbances;
pub(crate) use given::refuse_unfit_disturbances;
pub(crate) use rollout::{Rollouts, Run};
pub(crate) use starts::{Density, Starts};
