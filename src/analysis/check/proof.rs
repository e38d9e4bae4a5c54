//! Proving what a first look has not refuted, and hunting on for as long as that fails.

use super::run::OpenCheck;
use super::sets::Evidence;
use super::{CheckResult, Doubt, DoubtCause, Verdict};
use crate::caller::CallOption;
use crate::error::Result;
use crate::falsify::Effort;
use crate::kernel::{Certificate, ProofMethod};
use crate::prove::finite::is_finite;
use crate::prove::invariant::hints::{self, HintFinding};
use crate::prove::schedule::{self, Attempt, Proved, Suspicion};
use crate::prove::{Meter, Sampled};

/// The work that may go into shortening a witness that the hunt has found.
const SHORTENING_WORK: u64 = 500_000;

pub(super) fn settle(check: &mut OpenCheck) -> Result<CheckResult> {
    let (judge, options, caller) = (check.judge, check.options, check.options.sampling.caller);
    let (attempt, finding) = attempt(check, &mut check.timetable.start_proof()?);
    if !matches!(attempt, Attempt::Proved(_) | Attempt::Unverified) {
        check.hunt.go_on(Effort::Thorough, &check.timetable.last_hunt());
    }
    let (result, hunt) = (check.sampled()?, &check.hunt);
    let conjecture = if let Attempt::Proved(proved) = &attempt { proved.verified.conjecture.as_ref() } else { None };
    let result = result.with_invariants(judge, conjecture, finding.as_ref());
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
        Attempt::Refuted => result,
        Attempt::Unverified => unknown(Doubt::unverified(caller), result),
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
fn attempt(check: &mut OpenCheck, meter: &mut Meter) -> (Attempt, Option<HintFinding>) {
    let (judge, figures) = (check.judge, check.hunt.findings.figures);
    let ticks = figures.tau.filter(|_| figures.unfinished == 0);
    let sampled = Sampled { horizon: judge.length, ticks, margin: figures.margin };
    if let Some(joined) = super::parts::join(judge, check.options, &sampled, meter) {
        return (joined, None);
    }
    let obligation = &judge.obligation;
    if is_finite(obligation) {
        let work = if check.is_refuted() { SHORTENING_WORK } else { u64::MAX };
        // A witness of the hunt's would end the search for a shortest one.
        let mut follow_runs =
            |suspicion: Suspicion| matches!(suspicion, Suspicion::Run(_)) && follow_up(check, suspicion);
        let enumerated =
            meter.limited(0.9, work, |meter| schedule::enumerate(obligation, &sampled, meter, &mut follow_runs));
        if check.is_refuted() || !matches!(enumerated, Attempt::Unfinished(None, _)) {
            return (enumerated, None);
        }
        meter.paused(|| check.hunt_on(Effort::FirstLook));
        if check.is_refuted() {
            return (Attempt::Refuted, None);
        }
    }
    hints::prove(obligation, &sampled, meter, &mut |suspicion| follow_up(check, suspicion))
}

/// Returns whether it finds a witness.
fn follow_up(check: &mut OpenCheck, suspicion: Suspicion) -> bool {
    match suspicion {
        // This settles a finite model, so it does not wait on the time that is left for hunting.
        Suspicion::Run(run) => {
            check.hunt.consider(&run.start, |tick| run.environment_at(tick), run.last, &check.timetable.last_hunt())
        }
        Suspicion::Starts(boxes) => {
            let ranges = |[lo, hi]: &[Vec<f64>; 2]| lo.iter().zip(hi).map(|(lo, hi)| [*lo, *hi]).collect();
            check.hunt.suspect(&boxes.iter().map(ranges).collect::<Vec<_>>());
            check.hunt_on(Effort::Thorough);
            check.is_refuted()
        }
    }
}
