//! What checks come to.

use serde::{Deserialize, Serialize};

use super::invariant::HintReport;
use super::invariant_view::InvariantView;
use super::sets::Evidence;
use super::witness::Witness;
use super::{Doubt, DoubtCause};
use crate::analysis::Sampling;
use crate::analysis::chance::{Probability, Solution};
use crate::analysis::simulate::Trace;
use crate::caller::{CallOption, Caller};
use crate::error::{Error, Result};
use crate::expr::Graph;
use crate::falsify::Findings;
use crate::falsify::{Judge, Violation, nominal_disturbances};
use crate::kernel::{Certificate, ProofMethod};
use crate::limits;
use crate::progress::Progress;
use crate::sample::Starts;

/// The answer to a check.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// The claim is true for every real start and every disturbance sequence, or is solved to have its probability.
    Proved,
    /// A witness breaks the claim, or its probability is too low.
    Refuted,
    /// The claim held in every sample and no proof was asked for, or its sampled probability is high enough.
    Unrefuted,
    /// None of the others.
    Unknown,
}

impl Verdict {
    pub(crate) fn gravest(checks: &[CheckResult]) -> Option<Self> {
        let occurs = |verdict: &Self| checks.iter().any(|check| check.verdict == *verdict);
        [Self::Refuted, Self::Unknown, Self::Unrefuted, Self::Proved].into_iter().find(occurs)
    }
}

/// What one check came to. Times are seconds, and a figure is `None` where the claim or the runs give none.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct CheckResult {
    /// The check's name.
    pub name: String,
    /// The tree that it is about.
    pub tree: String,
    /// What it claims of the tree, in words.
    pub claim: String,
    /// Which starts it is about, in words, unless they are all of the model's.
    pub starts: Option<String>,
    /// The answer.
    pub verdict: Verdict,
    /// The number of runs that were sampled.
    pub samples: u64,
    /// Whether the search for a witness found none, and had to leave out some of its work for lack of time.
    pub cut_short: bool,
    /// The longest sampled time to Success or to the goal, over the runs that got there. An endless witness leaves none.
    pub tau: Option<f64>,
    /// The least sampled margin to the obstacle. A discrete test has none.
    pub margin: Option<f64>,
    /// The shortest sampled rest of an action.
    pub dwell: Option<f64>,
    /// The largest `step` that the samples allow.
    pub max_step: Option<f64>,
    /// For a check with a `probability`, how often its claim holds.
    pub probability: Option<Probability>,
    /// For such a check of a finite model, the probabilities of the tree's outcomes, and its times.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub solution: Option<Solution>,
    /// What proved the claim.
    pub methods: Vec<ProofMethod>,
    /// The state variables that the proof did not need.
    pub ignored: Vec<String>,
    /// The invariant that proved it, which can be pasted into the check as a hint.
    pub invariant: Option<String>,
    /// The function whose decrease proved it, likewise.
    pub decreases: Option<String>,
    /// What came of the check's hints, if a proof was tried.
    pub hint: Option<HintReport>,
    /// A time within which every run is proved to succeed, or to reach the goal.
    pub proved_tau: Option<f64>,
    /// A margin that every run is proved to keep.
    pub proved_margin: Option<f64>,
    /// About how much of the starts an unfinished proof has covered.
    pub proved_fraction: Option<f64>,
    /// Whether the witness is shown to break the claim in exact arithmetic too.
    pub confirmed: Option<bool>,
    /// What `safeguards` takes for granted.
    pub assumption: Option<String>,
    /// The run that refutes the claim.
    pub witness: Option<Witness>,
    /// Why the verdict is unknown, if it is.
    pub unknown: Option<Doubt>,
    /// Ways in which the check may not say what was meant.
    pub warnings: Vec<String>,
    /// The witness's run, or else the worst one sampled.
    #[serde(skip)]
    pub trace: Trace,
    /// The proof, for [`Model::replay`](crate::Model::replay).
    #[serde(skip)]
    pub certificate: Option<Certificate>,
    #[serde(skip)]
    pub(super) evidence: Option<Evidence>,
    #[serde(skip)]
    pub(crate) invariant_view: Option<InvariantView>,
    /// The hash that a certificate of this very check has.
    #[serde(skip)]
    pub(crate) fingerprint: String,
}

/// What a model's checks came to.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct CheckReport {
    /// In the order of the model.
    pub checks: Vec<CheckResult>,
    /// The error of each check for which no start was found. Its verdict is unknown.
    #[serde(skip)]
    pub errors: Vec<Error>,
}

impl CheckReport {
    /// The gravest verdict: refuted, else unknown, else unrefuted, else proved.
    pub fn verdict(&self) -> Verdict {
        Verdict::gravest(&self.checks).unwrap_or(Verdict::Proved)
    }
}

impl CheckResult {
    /// What the samples alone say. Once `progress` is cancelled, it leaves out what the verdict can do without.
    pub(crate) fn of(judge: &Judge, findings: &Findings, sampling: &Sampling, progress: &Progress) -> Result<Self> {
        let (model, figures) = (judge.model, findings.figures);
        let seconds = |ticks| model.clock().seconds(ticks);
        let found = findings.counterexample.as_ref();
        let trace = match found {
            Some(found) => judge.record(found, &Progress::default())?,
            None => record_worst(judge, findings, progress)?,
        };
        let confirmed = found.map(|found| judge.confirms(found, progress));
        let is_endless = found.is_some_and(|found| matches!(found.violation, Violation::Repeats { .. }));
        let unknown = found.is_none().then(|| doubt(judge, findings, sampling.caller)).flatten();
        Ok(Self {
            verdict: match (found, &unknown) {
                (Some(_), _) => Verdict::Refuted,
                (None, Some(_)) => Verdict::Unknown,
                (None, None) => Verdict::Unrefuted,
            },
            samples: figures.runs,
            cut_short: findings.is_cut_short && found.is_none(),
            tau: figures
                .tau
                .filter(|_| {
                    (judge.obligation.must_end || judge.obligation.awaits || judge.obligation.stays) && !is_endless
                })
                .map(seconds),
            margin: figures.margin.filter(|margin| margin.abs() < Graph::FAR),
            dwell: figures.rest.map(seconds),
            max_step: findings.max_step,
            witness: found.map(|found| Witness::of(judge, found, &trace)),
            unknown,
            warnings: [judge.warnings(findings, progress), judge.warnings_of_acting(findings, progress)].concat(),
            confirmed,
            ..Self::undecided(judge, trace.with_axes(&sampling.axes)?)
        })
    }

    /// A check that could make no run. Its trace is one tick from the middle of the ranges, which is no start.
    pub(super) fn without_starts(judge: &Judge, progress: &Progress) -> Result<Self> {
        let middle: Vec<f64> =
            judge.check.region.extents.iter().map(|extent| Starts::cell_centre(extent, 0, 1)).collect();
        let trace = judge.record_run(&middle, |_| nominal_disturbances(judge.model).into(), 0, None, progress)?;
        let doubt = Doubt::new(
            DoubtCause::NoStart,
            "no start was found at which `from` holds",
            None,
            "another `from`, or `at` to move the ranges",
        );
        Ok(Self { unknown: Some(doubt), ..Self::undecided(judge, trace) })
    }

    /// A result with no figures and no verdict yet.
    pub(super) fn undecided(judge: &Judge, trace: Trace) -> Self {
        Self {
            name: judge.check.name.clone(),
            tree: judge.check.tree.name.clone(),
            claim: judge.claim_text(),
            starts: judge.starts_text(),
            verdict: Verdict::Unknown,
            samples: 0,
            cut_short: false,
            tau: None,
            margin: None,
            dwell: None,
            max_step: None,
            assumption: judge.assumption(),
            witness: None,
            unknown: None,
            warnings: Vec::new(),
            trace,
            probability: None,
            solution: None,
            methods: Vec::new(),
            ignored: Vec::new(),
            proved_tau: None,
            proved_margin: None,
            proved_fraction: None,
            confirmed: None,
            certificate: None,
            evidence: None,
            invariant: None,
            decreases: None,
            hint: None,
            invariant_view: None,
            fingerprint: Certificate::fingerprint(judge.model, judge.check),
        }
    }
}

/// The worst run, or just its first tick if there is no time for more.
fn record_worst(judge: &Judge, findings: &Findings, progress: &Progress) -> Result<Trace> {
    let first_tick = |start: &[f64]| {
        judge.record_run(start, |_| nominal_disturbances(judge.model).into(), 0, None, &Progress::default())
    };
    let Some((score, worst)) = findings.worst[0].first() else { return first_tick(&findings.spread[0]) };
    match judge.record_run(&worst.start, |tick| worst.environment_at(judge.model, tick), score.ticks, None, progress) {
        Err(error) if error.is_cancelled() => first_tick(&worst.start),
        recorded => recorded,
    }
}

/// What keeps a claim that has no counterexample from having held in every sample.
fn doubt(judge: &Judge, findings: &Findings, caller: Caller) -> Option<Doubt> {
    if findings.figures.runs == 0 {
        let longer = format!("a longer {}", caller.spell(&CallOption::Seconds));
        return Some(Doubt::new(DoubtCause::Time, "the time ran out before any run had ended", None, longer));
    }
    let mut worst = findings.worst.iter().flatten();
    if let Some((_, trial)) = worst.clone().find(|(score, _)| score.broken) {
        return Some(Doubt {
            cause: DoubtCause::Unrepeatable,
            why: "a sampled run broke the claim, but did not when it was run again".to_owned(),
            place: Some(judge.model.named_state(&trial.start)),
            advice: "make each closure leaf a function of the state alone".to_owned(),
        });
    }
    let is_stuck = |wait: u64| judge.obligation.is_open_ended() && wait > judge.length / 2;
    if let Some((_, trial)) = worst.clone().find(|(score, _)| score.wait.is_some_and(is_stuck)) {
        let longer =
            format!("a longer {}, or `within` to make lateness a violation", caller.spell(&CallOption::Horizon));
        let why = format!("in most of one sampled run {}, and it was not seen to repeat a state", judge.unmet_text());
        return Some(Doubt::new(DoubtCause::Horizon, why, Some(judge.model.named_state(&trial.start)), longer));
    }
    let (_, trial) = worst.rfind(|(score, _)| judge.obligation.must_end && !score.met)?;
    let (figures, time) = (findings.figures, judge.model.clock().seconds(judge.length));
    let advice = if judge.length == limits::TRACE_TICKS {
        format!("a longer dt, since a check follows a run for at most {} ticks", limits::TRACE_TICKS)
    } else {
        format!("a longer {}, or `within` to make lateness a violation", caller.spell(&CallOption::Horizon))
    };
    let (unmet, unfinished, runs) = (judge.unmet_text(), figures.unfinished, figures.runs);
    Some(Doubt {
        cause: DoubtCause::Horizon,
        why: format!("at {time} s {unmet} in {unfinished} of {runs} runs, and none was seen to repeat a state"),
        place: Some(judge.model.named_state(&trial.start)),
        advice,
    })
}
