//! Where a check's verdict changes.

use rayon::prelude::*;
use serde::Serialize;

use super::vary::roundest;
use super::{SweepPlan, SweepRow};
use crate::analysis::check::Verdict;
use crate::error::Result;
use crate::model::{State, Value};

/// Two close values of one parameter at which a check has different verdicts.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct VerdictFlip {
    /// The parameter that differs.
    pub param: String,
    /// Its two values, in the order of the sweep.
    pub between: [Value; 2],
    /// The verdict at each.
    pub verdicts: [Verdict; 2],
    /// The other varied parameter, if there is one.
    pub held: State,
}

impl SweepPlan {
    /// One for each two neighbouring rows whose verdicts differ.
    pub(super) fn flips(&self, rows: &[SweepRow]) -> Result<Vec<VerdictFlip>> {
        let (mut flips, mut stride) = (Vec::new(), rows.len());
        for axis in &self.axes {
            stride /= axis.values.len();
            for (index, (row, next)) in rows.iter().zip(&rows[stride..]).enumerate() {
                let (Some(before), Some(after)) = (row.verdict, next.verdict) else { continue };
                if let Some(&between) = axis.values[index / stride % axis.values.len()..].first_chunk()
                    && before != after
                {
                    let held = State::new(row.params.entries().filter(|(name, _)| *name != axis.param));
                    let flip = VerdictFlip { param: axis.param.clone(), between, verdicts: [before, after], held };
                    flips.push((flip, axis.is_range));
                }
            }
        }
        // A table of two parameters has many flips, which together trace a curve.
        let bisections = if self.axes.len() == 1 { 8 } else { 2 };
        flips.into_par_iter().map(|(flip, is_range)| self.narrow(flip, if is_range { bisections } else { 0 })).collect()
    }

    fn narrow(&self, mut flip: VerdictFlip, bisections: usize) -> Result<VerdictFlip> {
        for _ in 0..bisections {
            let [from, to] = flip.between.map(Value::as_f64);
            let middle = Value::Number(roundest(from + (to - from) / 2.0, (to - from).abs() / 5.0));
            let params = State::new(flip.held.entries().chain([(flip.param.clone(), middle)]));
            let verdict = match self.verdict_at(&params) {
                Ok(Some(verdict)) => verdict,
                Err(error) if error.is_cancelled() => return Err(error),
                // The model has no such value, as when the parameter is a count.
                _ => break,
            };
            let side = usize::from(verdict != flip.verdicts[0]);
            (flip.between[side], flip.verdicts[side]) = (middle, verdict);
        }
        Ok(flip)
    }
}
