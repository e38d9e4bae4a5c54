//! Checks with a `probability`: a finite model is solved, and any other is sampled until its interval decides.

use super::timetable::Timetable;
use super::{CheckOptions, CheckResult, Doubt, DoubtCause, Verdict};
use crate::analysis::chance::{Probability, Solution};
use crate::analysis::map::MapJudge;
use crate::analysis::statistics::anytime_interval;
use crate::caller::CallOption;
use crate::error::Result;
use crate::eval::mix;
use crate::falsify::Judge;
use crate::kernel::{self, Certificate, Proof};
use crate::prove::{Meter, ProofLimit, chance};
use crate::sample::{Density, Disturbances, Rollouts, Run, Starts};
use crate::tick::Freedom;

/// The share of the budget that solving may take. The rest is for the kernel, or for samples.
const SOLVING_SHARE: f64 = 0.6;

/// `hunted` is what a brief hunt made of the claim. Only its run and its warnings are kept.
pub(super) fn decide(
    judge: &Judge,
    asked: f64,
    hunted: CheckResult,
    timetable: &Timetable,
    options: &CheckOptions,
) -> Result<CheckResult> {
    let mut result = CheckResult { warnings: hunted.warnings, ..CheckResult::undecided(judge, hunted.trace) };
    result.claim += &format!(" with probability ≥ {asked}");
    if let Some(site) = judge.verdict.sites.iter().find(|site| !matches!(site.freedom, Freedom::Chance(_))) {
        let why =
            format!("`{}` is free, and its choices have no probabilities", judge.check.tree.nodes[site.node].label);
        return Ok(CheckResult {
            unknown: Some(Doubt::new(DoubtCause::Unsupported, why, None, "a table for it, with a `chance`")),
            ..result
        });
    }
    let mut meter = timetable.start_proof()?;
    if options.sample_only || !solve(judge, asked, &mut result, &mut meter, options) {
        sample(judge, asked, &mut result, &mut meter, timetable, options);
    }
    Ok(result)
}

/// Returns whether the model could be solved.
fn solve(judge: &Judge, asked: f64, result: &mut CheckResult, meter: &mut Meter, options: &CheckOptions) -> bool {
    let (obligation, progress) = (&judge.obligation, &meter.overtime());
    let Ok((solved, proof)) = meter.limited(SOLVING_SHARE, u64::MAX, |meter| chance::solve(obligation, meter)) else {
        return false;
    };
    match solved.suffices {
        Some(true) => {
            let proof = Proof::Chain(proof);
            let (Ok(verified), false) = (kernel::verify(obligation, &proof, progress), progress.is_cancelled()) else {
                return false;
            };
            (result.verdict, result.methods) = (Verdict::Proved, verified.methods);
            result.certificate = Some(Certificate::new(judge.model, judge.check, &options.sampling.at, None, proof));
        }
        Some(false) => result.verdict = Verdict::Refuted,
        None => {
            let why = "the probability is too near to the one that is asked for to tell them apart";
            result.unknown = Some(Doubt::new(DoubtCause::Stuck, why, None, "a `probability` with a little to spare"));
        }
    }
    let (estimate, lo, hi) = (solved.estimate, solved.bounds.lo, solved.bounds.hi);
    result.probability =
        Some(Probability { estimate, lo, hi, exact: true, asked, confidence: None, history: Vec::new() });
    result.solution = Solution::of(&judge.tree, &judge.check.region, judge.length, progress).ok().flatten();
    true
}

/// What became of some random runs.
#[derive(Clone, Copy, Default)]
struct RunCounts {
    runs: u64,
    held: u64,
    /// The claim was still waiting for something at the horizon.
    undecided: u64,
    ticks: u64,
}

impl RunCounts {
    fn merge(self, other: Self) -> Self {
        Self {
            runs: self.runs + other.runs,
            held: self.held + other.held,
            undecided: self.undecided + other.undecided,
            ticks: self.ticks + other.ticks,
        }
    }
}

/// Adds batches of independent runs until the interval lies on one side of `asked`, or the budget ends.
///
/// An undecided run counts against the claim in the lower bound and for it in the upper. Each bound gets half the risk.
fn sample(
    judge: &Judge,
    asked: f64,
    result: &mut CheckResult,
    meter: &mut Meter,
    timetable: &Timetable,
    options: &CheckOptions,
) {
    /// About the most ordinary ticks between two looks at the interval and the budget.
    const BATCH_TICKS: u64 = 1 << 24;
    const TICKS_A_UNIT_OF_WORK: u64 = 128;
    let (sampling, confidence) = (&options.sampling, judge.check.confidence);
    let (watcher, mut counts) = (MapJudge::new(&judge.obligation, judge.length), RunCounts::default());
    let samples = if let Density::Samples(count) = sampling.density { count } else { 1 };
    let fewest = samples.saturating_mul(sampling.runs.unwrap_or(1));
    let batch_ticks = judge.as_dear_as(BATCH_TICKS);
    let (mut history, mut size) = (Vec::new(), (batch_ticks / (watcher.horizon + 1)).clamp(256, 1 << 13));
    let (progress, weights) = (&timetable.last_hunt(), watcher.watcher.machine.program.weights());
    let mut batch = 0;
    let doubt = loop {
        let seed = mix(sampling.seed.unwrap_or(0)).wrapping_add(batch);
        let (starts, disturbances) =
            (&Starts::independent(&judge.check.region, size, seed), &Disturbances::seeded(judge.model, Some(seed)));
        let add = |counts: &mut RunCounts, run: &Run| {
            let judgement = watcher.judge(run);
            let held = u64::from(!judgement.violated && !judgement.undecided);
            *counts =
                counts.merge(RunCounts { runs: 1, held, undecided: judgement.undecided.into(), ticks: run.ticks + 1 });
        };
        let machine = &watcher.watcher.machine;
        // Half of a batch would favour the runs that end soon, so one that is stopped does not count.
        let rollouts = Rollouts { machine, starts, horizon: watcher.horizon, disturbances, progress };
        let Ok(more) = rollouts.fold(add, RunCounts::merge) else {
            break Err(undecided(meter.interruption().unwrap_or(ProofLimit::Time), options));
        };
        (counts, batch) = (counts.merge(more), batch + 1);
        meter.work += (more.ticks + size).div_ceil(TICKS_A_UNIT_OF_WORK) + Meter::work_of_sampling(more.ticks, weights);

        let [surely, possibly] = [counts.held, counts.held + counts.undecided]
            .map(|hits| anytime_interval(hits, counts.runs, (1.0 - confidence) / 2.0));
        if counts.runs > 0 {
            history.push([counts.runs as f64, surely[0], counts.held as f64 / counts.runs as f64, possibly[1]]);
        }
        let limit = meter.check_time_and_work().err();
        match () {
            () if counts.runs < fewest && limit.is_none() => {}
            () if surely[0] >= asked && counts.runs > 0 => break Ok(Verdict::Unrefuted),
            () if possibly[1] < asked => break Ok(Verdict::Refuted),
            () if surely[1] < asked && possibly[0] >= asked => break Err(unfinished(judge, counts, options)),
            () if let Some(limit) = limit => break Err(undecided(limit, options)),
            () => {}
        }
        size = (size + size / 2).min(batch_ticks * size / (more.ticks + size)).max(256);
    };
    (result.verdict, result.unknown) =
        doubt.map_or_else(|doubt| (Verdict::Unknown, Some(doubt)), |verdict| (verdict, None));
    result.samples = counts.runs;
    result.probability = history.last().copied().map(|[_, lo, estimate, hi]| Probability {
        estimate,
        lo,
        hi,
        exact: false,
        asked,
        confidence: Some(confidence),
        history,
    });
    if !judge.obligation.must_end && judge.obligation.watched_until.is_none_or(|last| last > judge.length) {
        let watched = judge.model.clock().seconds(judge.length);
        result.assumption =
            Some(format!("no run breaks the claim after {watched} s, which is as long as runs were watched"));
    }
}

fn unfinished(judge: &Judge, counts: RunCounts, options: &CheckOptions) -> Doubt {
    let (time, unmet) = (judge.model.clock().seconds(judge.length), judge.unmet_text());
    let why =
        format!("at {time} s {unmet} in {} of {} runs, and the verdict turns on those", counts.undecided, counts.runs);
    let horizon = options.sampling.caller.spell(&CallOption::Horizon);
    Doubt::new(DoubtCause::Horizon, why, None, format!("a longer {horizon}, or `within` to make lateness a violation"))
}

fn undecided(limit: ProofLimit, options: &CheckOptions) -> Doubt {
    let why =
        format!("the sampling stopped because {limit}, and the interval still holds the probability that is asked for");
    let (cause, more) = match limit {
        ProofLimit::Work => (DoubtCause::Work, CallOption::Work),
        ProofLimit::Cancelled => (DoubtCause::Interrupted, CallOption::Seconds),
        _ => (DoubtCause::Time, CallOption::Seconds),
    };
    let more = options.sampling.caller.spell(&more);
    Doubt::new(
        cause,
        why,
        None,
        format!("a larger {more}, a lower `confidence`, or a `probability` with more to spare"),
    )
}
