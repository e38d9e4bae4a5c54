//! One tree from one set of starts: its layers, and runs to click on.

use ndarray::Array2;

use super::runs::{Allowance, ShownRun};
use crate::analysis::Plane;
use crate::analysis::check::CheckResult;
use crate::analysis::compare::Change;
use crate::analysis::map::{Layers, Map, Summary};
use crate::error::Result;

#[derive(Clone, Debug)]
pub(crate) struct View {
    pub summary: Summary,
    pub layers: Layers,
    /// The proved ticks to Success.
    pub proved: Option<(Plane, Array2<Option<u64>>)>,
    /// Successes against those of the report's tree, over the same box as `layers`.
    pub difference: Option<Array2<Option<Change>>>,
    /// The first is shown until the reader picks another.
    pub runs: Vec<ShownRun>,
    pub(super) allowance: Allowance,
}

impl View {
    /// The view of a map, whose runs may fill this `share` of the page's room for runs.
    pub(super) fn new(map: &Map, share: f64) -> Result<Self> {
        let allowance = Allowance::new(map, share);
        Ok(Self {
            summary: map.summary.clone(),
            runs: allowance.record_across(map)?,
            layers: map.layers(),
            proved: None,
            difference: None,
            allowance,
        })
    }

    /// Puts the witness or the worst run of `check` first, if this is that check's view.
    pub(super) fn add_run_if_about(&mut self, check: &CheckResult) {
        if self.summary.check.as_ref() == Some(&check.name) {
            self.runs.insert(0, self.allowance.run_of_check(check));
        }
    }
}
