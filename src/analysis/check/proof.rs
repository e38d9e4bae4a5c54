//! The stage after the hunt: proving what no sample has refuted.

use super::sets::Evidence;
use super::{CheckOptions, CheckResult, Doubt, DoubtCause, Verdict};
use crate::caller::CallOption;
use crate::error::Result;
use crate::falsify::{Hunt, Judge};
use crate::kernel::{Certificate, ProofMethod};
use crate::prove::finite::is_finite;
use crate::prove::invariant::hints::{self, HintFinding};
use crate::prove::schedule::{self, Attempt, Proved, Suspicion};
use crate::prove::{Meter, ProofLimit, Sampled};

/// The work that may go into shortening a witness that the hunt has found.
const SHORTENING_WORK: u64 = 500_000;

/// Whether the hunt can wait: random draws seldom find what the finite method does, and take longer.
pub(super) fn skips_hunt(judge: &Judge, options: &CheckOptions) -> bool {
    !options.sample_only && is_finite(&judge.obligation) && !judge.verdict.sites.is_empty()
}

/// Tries a proof of what the hunt left standing. The cells that resist aim further hunts.
pub(super) fn settle(
    judge: &Judge,
    hunt: &mut Hunt,
    sampled: CheckResult,
    options: &CheckOptions,
) -> Result<CheckResult> {
    let (progress, caller) = (&options.sampling.progress, options.sampling.caller);
    let (attempt, finding) = attempt(judge, hunt, options, &mut options.budget.start(progress)?);
    // After a cancellation nothing more can be recorded, so the first hunt's result stands.
    let result = CheckResult::of(judge, &hunt.findings, &options.sampling).unwrap_or(sampled);
    let conjecture = if let Attempt::Proved(proved) = &attempt { proved.verified.conjecture.as_ref() } else { None };
    let result = result.with_invariants(judge, conjecture, finding.as_ref(), &options.sampling.axes);
    let unknown = |doubt, result| CheckResult { verdict: Verdict::Unknown, unknown: Some(doubt), ..result };
    let names = |indices: &[usize]| {
        let state = judge.model.state().iter().enumerate();
        state.filter(|(index, _)| indices.contains(index)).map(|(_, variable)| variable.name.clone()).collect()
    };
    Ok(match attempt {
        _ if result.verdict == Verdict::Refuted => result,
        Attempt::Proved(Proved { proof, margin, verified }) => CheckResult {
            verdict: Verdict::Proved,
            unknown: None,
            proved_tau: verified.ticks.map(|ticks| judge.model.clock().seconds(ticks)),
            proved_margin: margin.or(result.margin.map(|_| 0.0)),
            ignored: names(&verified.ignored),
            evidence: verified.methods.contains(&ProofMethod::Tube).then(|| Evidence::new(judge, &hunt.findings)),
            methods: verified.methods,
            certificate: Some(Certificate::new(judge.model, judge.check, &options.sampling.at, margin, proof)),
            ..result
        },
        Attempt::Refuted => unknown(
            Doubt::new(
                DoubtCause::Interrupted,
                "it was interrupted just as it found a violation",
                None,
                "running it again",
            ),
            result,
        ),
        Attempt::Blocked(reason) => unknown(
            Doubt::new(
                DoubtCause::Unsupported,
                format!("no sample violates it, but {reason}"),
                None,
                caller.spell(&CallOption::SampleOnly) + ", to settle for the samples",
            ),
            result,
        ),
        Attempt::Unfinished(limit, mut setbacks) => {
            // That the guards on continuous variables matter is no news.
            setbacks.retain(|setback| setback.method != ProofMethod::Finite || is_finite(&judge.obligation));
            setbacks.sort_by(|a, b| b.proved_share.total_cmp(&a.proved_share));
            let doubt = Doubt::of_setbacks(judge, limit, &setbacks, &result, caller);
            let proved_fraction = Some(setbacks.first().map_or(0.0, |setback| setback.proved_share));
            let evidence = Some(Evidence::new(judge, &hunt.findings).after(setbacks));
            unknown(doubt, CheckResult { proved_fraction, evidence, ..result })
        }
    })
}

/// A finite model goes to the finite method first, and to the others only if that does not settle it.
fn attempt(
    judge: &Judge,
    hunt: &mut Hunt,
    options: &CheckOptions,
    meter: &mut Meter,
) -> (Attempt, Option<HintFinding>) {
    let worst = |hunt: &Hunt| {
        let figures = hunt.findings.figures;
        Sampled {
            horizon: judge.length,
            ticks: figures.tau.filter(|_| figures.unfinished == 0),
            margin: figures.margin,
        }
    };
    let follow_up = |hunt: &mut Hunt, suspicion: Suspicion| match suspicion {
        Suspicion::Run(run) => hunt.consider(&run.start, |tick| run.environment_at(tick), run.last),
        Suspicion::Starts([]) => false,
        Suspicion::Starts(boxes) => {
            let ranges = |[lo, hi]: &[Vec<f64>; 2]| lo.iter().zip(hi).map(|(lo, hi)| [*lo, *hi]).collect();
            // Only a cancellation ends a hunt early, and the proof sees that for itself.
            hunt.again_from(&boxes.iter().map(ranges).collect::<Vec<_>>()).is_ok()
                && hunt.findings.counterexample.is_some()
        }
    };
    if let Some(joined) = super::parts::join(judge, options, &worst(hunt), meter) {
        return (joined, None);
    }
    let obligation = &judge.obligation;
    if is_finite(obligation) {
        let (sampled, work) =
            (worst(hunt), hunt.findings.counterexample.as_ref().map_or(u64::MAX, |_| SHORTENING_WORK));
        let enumerated = meter.limited(0.9, work, |meter| {
            schedule::enumerate(obligation, &sampled, meter, &mut |suspicion| follow_up(hunt, suspicion))
        });
        let Attempt::Unfinished(limit, _) = enumerated else { return (enumerated, None) };
        // Again, only a cancellation ends the hunt early.
        let is_cancelled =
            limit == Some(ProofLimit::Cancelled) || (skips_hunt(judge, options) && hunt.everywhere().is_err());
        if is_cancelled || limit.is_some() || hunt.findings.counterexample.is_some() {
            return (enumerated, None);
        }
    }
    hints::prove(obligation, &worst(hunt), meter, &mut |suspicion| follow_up(hunt, suspicion))
}
