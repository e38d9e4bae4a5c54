//! The stage after the hunt: proving what no sample has refuted.

use super::hunt::Hunt;
use super::judge::{Counterexample, Judge, Violation};
use super::{CheckOptions, CheckResult, Doubt, Verdict};
use crate::analysis::Plane;
use crate::error::Result;
use crate::model::Claim;
use crate::prove::claim::{self, Attempt, Proof, Sampled};
use crate::prove::confirm::{Ending, confirms};
use crate::prove::{ProofLimit, Remainder};
use crate::sample::{Density, Starts};

/// The starts that a proof has left, for a picture.
#[derive(Clone, Debug)]
pub(crate) struct Unproved {
    pub plane: Plane,
    /// The least and the greatest corner of each box.
    pub boxes: Vec<[Vec<f64>; 2]>,
}

/// Whether a counterexample is shown to break the claim in exact arithmetic too.
pub(super) fn is_confirmed(judge: &Judge, found: &Counterexample) -> bool {
    let (ending, ticks) = match found.violation {
        Violation::Stopped(_) | Violation::Late => {
            (if found.violation == Violation::Late { Ending::Late } else { Ending::Stops }, found.ticks + 1)
        }
        Violation::Repeats { from } => (Ending::Repeats(from), found.ticks),
        Violation::Exposed { .. } => return false,
    };
    confirms(judge.model, judge.check, &found.start, ticks, |tick| found.wind_at(tick), ending)
}

/// Tries a proof of what the hunt left standing. The cells that resist aim further hunts.
pub(super) fn settle(
    judge: &Judge,
    hunt: &mut Hunt,
    sampled: CheckResult,
    options: &CheckOptions,
) -> Result<CheckResult> {
    let progress = &options.sampling.progress;
    let figures = hunt.findings.figures;
    let worst = Sampled {
        horizon: judge.length,
        ticks: figures.tau.filter(|_| figures.unfinished == 0),
        margin: figures.margin,
    };
    let mut hunt_in = |boxes: &[[Vec<f64>; 2]]| {
        let ranges = |[lo, hi]: &[Vec<f64>; 2]| lo.iter().zip(hi).map(|(lo, hi)| [*lo, *hi]).collect();
        // Only a cancellation ends a hunt early, and the proof sees that for itself.
        hunt.again_from(&boxes.iter().map(ranges).collect::<Vec<_>>()).ok()?;
        hunt.findings.counterexample.as_ref().map(drop)
    };
    let attempt = claim::prove(judge.model, judge.check, worst, &mut options.budget.start(progress)?, &mut hunt_in);
    // After a cancellation nothing more can be recorded, so the first hunt's result stands.
    let result = CheckResult::of(judge, &hunt.findings, progress).unwrap_or(sampled);
    let unknown = |doubt, result| CheckResult { verdict: Verdict::Unknown, unknown: Some(doubt), ..result };
    Ok(match attempt {
        _ if result.verdict == Verdict::Refuted => result,
        Attempt::Proved(Proof { certificate, verified }) => CheckResult {
            verdict: Verdict::Proved,
            unknown: None,
            proved_tau: verified.ticks.map(|ticks| judge.model.clock().seconds(ticks)),
            proved_margin: verified.margin.or(result.margin.map(|_| 0.0)),
            certificate: Some(certificate),
            ..result
        },
        Attempt::Refuted(()) => {
            unknown(Doubt::new("it was interrupted just as it found a violation", None, "running it again"), result)
        }
        Attempt::Blocked(reason) => unknown(
            Doubt::new(format!("no sample violates it, but {reason}"), None, "--sample, to settle for the samples"),
            result,
        ),
        Attempt::Unfinished(remainder) => {
            let starts = Starts::new(judge.model, &judge.check.region, &Density::Grid(vec![1]))?;
            let doubt = explain(judge, &remainder, result.unknown.as_ref());
            let unproved = Some(Unproved {
                plane: Plane::new(judge.model, &starts, &options.sampling.axes)?,
                boxes: remainder.boxes,
            });
            unknown(doubt, CheckResult { proved_fraction: Some(remainder.proved_share), unproved, ..result })
        }
    })
}

fn explain(judge: &Judge, remainder: &Remainder, of_samples: Option<&Doubt>) -> Doubt {
    let Remainder { limit, boxes, hindrance, .. } = remainder;
    let mut why =
        format!("the proof stopped because {limit}. The starts left lie within {}: {hindrance}", extent(judge, boxes));
    of_samples.into_iter().for_each(|doubt| why += &format!(". In the samples, {}", doubt.why));
    let is_timed =
        matches!(judge.check.claim, Claim::Succeeds { within: Some(_), .. } | Claim::Reaches { within: Some(_), .. });
    let slack =
        if is_timed { "a longer `within`, or fewer starts" } else { "fewer starts, or a claim with more slack" };
    let advice = match (of_samples, limit) {
        (Some(doubt), _) => doubt.advice.clone(),
        _ if remainder.is_undefined => {
            "guarding that operation, as in `x / max(r, 0.001)` or `sqrt(max(x, 0))`".to_owned()
        }
        _ if let Some(slot) = remainder.runaway => {
            let name = &judge.model.state()[slot.index()].name;
            format!("`clamp = true` on `{name}`, or a wider range for it: the proof followed it far beyond its range")
        }
        (_, ProofLimit::Resolution) => format!("{slack}: a claim that holds with nothing to spare cannot be proved"),
        (_, ProofLimit::Memory) => format!("more --memory, {slack}"),
        (_, ProofLimit::Work) => format!("more --work, {slack}"),
        (_, ProofLimit::Time | ProofLimit::Cancelled) => format!("a longer --budget, {slack}"),
    };
    let middle = |[lo, hi]: &[Vec<f64>; 2]| {
        judge.model.named_state(&lo.iter().zip(hi).map(|(lo, hi)| lo.midpoint(*hi)).collect::<Vec<_>>())
    };
    Doubt::new(why, of_samples.and_then(|doubt| doubt.place.clone()).or(boxes.get(boxes.len() / 2).map(middle)), advice)
}

/// The box round all the boxes, in words.
fn extent(judge: &Judge, boxes: &[[Vec<f64>; 2]]) -> String {
    let corner = |side: usize, pick: fn(f64, f64) -> f64| {
        let along = |axis| boxes.iter().map(|corners| corners[side][axis]).fold(f64::NAN, pick);
        judge.model.named_state(&(0..judge.model.state().len()).map(along).collect::<Vec<_>>())
    };
    format!("({}) to ({})", corner(0, f64::min), corner(1, f64::max))
}

impl Doubt {
    fn new(why: impl Into<String>, place: Option<crate::model::State>, advice: impl Into<String>) -> Self {
        Self { why: why.into(), place, advice: advice.into() }
    }
}
