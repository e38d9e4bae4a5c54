//! One run, tick by tick.

mod log;
mod overlay;
mod record;
mod trace;

pub(crate) use log::{Log, LogEntry, LoggedNode};
pub(crate) use overlay::{Backdrop, Overlay, ProofSets, Strip};
pub(crate) use record::{Length, Recorder};
pub(crate) use trace::{Column, Recording};
pub use trace::{Trace, WitnessReplay};

use super::Sampling;
use crate::behavior_tree::BehaviorTree;
use crate::caller::CallOption;
use crate::error::{Error, Result};
use crate::model::{Extent, Model};
use crate::sample::{Density, refuse_unfit_disturbances};

impl BehaviorTree {
    /// Records the run from one start, which [`Sampling::at`] gives for each variable that is not pinned.
    ///
    /// It is the first run that [`map`](Self::map) makes from that start, bit for bit, also under a seed.
    pub fn simulate(&self, sampling: &Sampling) -> Result<Trace> {
        let start = only_start(&self.model, sampling)?;
        sampling.given_disturbances.iter().try_for_each(|values| refuse_unfit_disturbances(&self.model, values, 1))?;
        let disturbances = sampling.disturbances(&self.model);
        let key = disturbances.key(&start, 0);
        let length = Length::UntilFinished(self.model.horizon(sampling.horizon)?);
        let environment = |tick| disturbances.environment(&self.model, key, tick);
        self.record(&start, environment, length, &sampling.progress)?.with_axes(&sampling.axes)
    }
}

fn only_start(model: &Model, sampling: &Sampling) -> Result<Vec<f64>> {
    if matches!(&sampling.density, Density::Given(states) if states.nrows() == 1) && sampling.runs.is_none() {
        return Ok(sampling.starts(model)?.state(0));
    }
    if sampling.density != Density::Automatic || sampling.runs.is_some() {
        return Err(Error::new("a simulation is one run, so it takes no grid, no samples and no number of runs"));
    }
    let (mut start, mut missing) = (Vec::new(), Vec::new());
    for (variable, extent) in model.state().iter().zip(sampling.region(model)?.extents) {
        match extent {
            Extent::Pinned(only) => start.push(only.value),
            Extent::Values(values) if values.len() == 1 => start.push(values[0].value),
            _ => missing.push(variable),
        }
    }
    if missing.is_empty() {
        return Ok(start);
    }
    let names: Vec<String> = missing.iter().map(|variable| format!("`{}`", variable.name)).collect();
    let option = CallOption::StartAt(missing.iter().map(|variable| variable.name.clone()).collect());
    Err(Error::new(format!("the run needs one starting value for {}", names.join(", "))).advise("give", option))
}
