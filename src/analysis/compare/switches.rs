//! How restless a tree's runs are.

use serde::{Deserialize, Serialize};

use crate::analysis::map::Survey;
use crate::error::Result;
use crate::sample::{Rollouts, Run};
use crate::tick::{Detail, Tick};

/// The changes of acting leaves in a set of runs, until the tree finishes or the horizon comes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Switching {
    /// The mean number of changes in a run.
    pub mean_switches: f64,
    /// The most changes in any run.
    pub max_switches: u64,
    /// The fewest seconds that an action rested before it acted again, if any did.
    pub min_dwell: Option<f64>,
}

#[derive(Default)]
struct SwitchTotals {
    runs: u64,
    switches: u128,
    most: u64,
    least_rest: Option<u64>,
}

impl SwitchTotals {
    fn merge(&self, other: &Self) -> Self {
        Self {
            runs: self.runs + other.runs,
            switches: self.switches + other.switches,
            most: self.most.max(other.most),
            least_rest: self.least_rest.into_iter().chain(other.least_rest).min(),
        }
    }
}

impl Switching {
    pub(crate) fn of(survey: &Survey) -> Result<Self> {
        let model = &survey.tree.model;
        let mut tick = Tick::decide(model, &survey.tree.tree, Detail::Plain);
        tick.stop_if_finished();
        let (switches, rest) = (tick.count_switches(), tick.least_rest());
        tick.set_inputs();
        let add = |tally: &mut SwitchTotals, run: &Run| {
            let (most, rest) = (run.get(switches).max(0.0) as u64, run.get(rest));
            let least_rest = rest.is_finite().then_some(rest as u64);
            *tally = tally.merge(&SwitchTotals { runs: 1, switches: most.into(), most, least_rest });
        };
        let tally = Rollouts { machine: &tick.advance(), ..survey.rollouts() }.fold(add, |a, b| a.merge(&b))?;
        Ok(Self {
            mean_switches: tally.switches as f64 / tally.runs as f64,
            max_switches: tally.most,
            min_dwell: tally.least_rest.map(|ticks| model.clock().seconds(ticks)),
        })
    }
}
