//! The stage after the hunt: proving what no sample has refuted.

use super::{CheckOptions, CheckResult, Doubt, Verdict};
use crate::analysis::Plane;
use crate::caller::CallOption;
use crate::error::Result;
use crate::falsify::{Hunt, Judge};
use crate::kernel::Certificate;
use crate::prove::Sampled;
use crate::prove::schedule::{self, Attempt, Proved};
use crate::sample::{Density, Starts};

/// The starts that a proof has left, for a picture.
#[derive(Clone, Debug)]
pub(crate) struct Unproved {
    pub plane: Plane,
    /// The least and the greatest corner of each box.
    pub boxes: Vec<[Vec<f64>; 2]>,
}

/// Tries a proof of what the hunt left standing. The cells that resist aim further hunts.
pub(super) fn settle(
    judge: &Judge,
    hunt: &mut Hunt,
    sampled: CheckResult,
    options: &CheckOptions,
) -> Result<CheckResult> {
    let (progress, caller) = (&options.sampling.progress, options.sampling.caller);
    let figures = hunt.findings.figures;
    let worst = Sampled {
        horizon: judge.length,
        ticks: figures.tau.filter(|_| figures.unfinished == 0),
        margin: figures.margin,
    };
    let mut hunt_in = |boxes: &[[Vec<f64>; 2]]| {
        let ranges = |[lo, hi]: &[Vec<f64>; 2]| lo.iter().zip(hi).map(|(lo, hi)| [*lo, *hi]).collect();
        // Only a cancellation ends a hunt early, and the proof sees that for itself.
        hunt.again_from(&boxes.iter().map(ranges).collect::<Vec<_>>()).is_ok() && hunt.findings.counterexample.is_some()
    };
    let attempt = schedule::prove(&judge.obligation, &worst, &mut options.budget.start(progress)?, &mut hunt_in);
    // After a cancellation nothing more can be recorded, so the first hunt's result stands.
    let result = CheckResult::of(judge, &hunt.findings, &options.sampling).unwrap_or(sampled);
    let unknown = |doubt, result| CheckResult { verdict: Verdict::Unknown, unknown: Some(doubt), ..result };
    Ok(match attempt {
        _ if result.verdict == Verdict::Refuted => result,
        Attempt::Proved(Proved { proof, margin, verified }) => CheckResult {
            verdict: Verdict::Proved,
            unknown: None,
            proved_tau: verified.ticks.map(|ticks| judge.model.clock().seconds(ticks)),
            proved_margin: margin.or(result.margin.map(|_| 0.0)),
            methods: verified.methods,
            certificate: Some(Certificate::new(judge.model, judge.check, &options.sampling.at, margin, proof)),
            ..result
        },
        Attempt::Refuted => {
            unknown(Doubt::new("it was interrupted just as it found a violation", None, "running it again"), result)
        }
        Attempt::Blocked(reason) => unknown(
            Doubt::new(
                format!("no sample violates it, but {reason}"),
                None,
                caller.spell(&CallOption::SampleOnly) + ", to settle for the samples",
            ),
            result,
        ),
        Attempt::Unfinished(limit, mut setbacks) => {
            setbacks.sort_by(|a, b| b.proved_share.total_cmp(&a.proved_share));
            let doubt = Doubt::of_setbacks(judge, limit, &setbacks, result.unknown.as_ref(), caller);
            let starts = Starts::new(judge.model, &judge.check.region, &Density::Grid(vec![1]))?;
            let plane = Plane::new(judge.model, &starts, &options.sampling.axes)?;
            let furthest = setbacks.into_iter().next();
            let proved_fraction = Some(furthest.as_ref().map_or(0.0, |setback| setback.proved_share));
            let unproved = furthest.map(|setback| Unproved { plane, boxes: setback.unproved });
            unknown(doubt, CheckResult { proved_fraction, unproved, ..result })
        }
    })
}
