//! Proves a check, and then tightens the figures of the proof.

use super::budget::{Meter, ProofLimit};
use super::certificate::Certificate;
use super::guide::{Guide, Unfinished};
use super::obligation::{self, Goal};
use super::remainder::Remainder;
use super::replay::{self, Verified};
use super::safeguard;
use super::search::{LONGEST_FLOW, Search};
use super::system::System;
use crate::expr::Graph;
use crate::model::{Claim, During, Model, ResolvedCheck};
use crate::progress::Progress;
use crate::tick::Demands;

/// The work after which the cells that resist are first searched for a witness.
const FIRST_HUNT: u64 = 20_000;
/// Tightening may take this much work, or twice that of the proof if that is more.
const TIGHTENING_WORK: u64 = 1_500_000;
/// How far short of the sampled figures each tighter proof aims.
const SLACKS: [f64; 4] = [1.0, 0.5, 0.1, 0.01];

/// A proof that has passed its replay.
pub struct Proof {
    pub certificate: Certificate,
    pub verified: Verified,
}

pub enum Attempt<W> {
    Proved(Proof),
    Refuted(W),
    Unfinished(Remainder),
    /// No proof can be tried, or none can hold, for this reason.
    Blocked(String),
}

/// The worst figures of the sampled runs.
#[derive(Clone, Copy)]
pub struct Sampled {
    pub horizon: u64,
    pub ticks: Option<u64>,
    pub margin: Option<f64>,
}

/// Looks for a witness among boxes of starts, each given by its least and greatest corner.
pub type Hunt<'a, W> = dyn FnMut(&[[Vec<f64>; 2]]) -> Option<W> + 'a;

struct Prover<'a> {
    model: &'a Model,
    check: &'a ResolvedCheck,
    sampled: Sampled,
}

pub fn prove<W>(
    model: &Model,
    check: &ResolvedCheck,
    sampled: Sampled,
    meter: &mut Meter,
    hunt: &mut Hunt<W>,
) -> Attempt<W> {
    if let Err(reason) = safeguard::verify(model, check, &meter.progress) {
        return Attempt::Blocked(reason);
    }
    let (prover, goal) = (Prover { model, check, sampled }, Goal::of(check.claim));
    let mut attempt =
        |counts_ticks, meter: &mut Meter| prover.attempt(goal, Demands { margin: None, counts_ticks }, meter, hunt);
    let first = match check.claim {
        // Counting the ticks suits a short span. Over a long one it is easier to show safety for ever.
        Claim::Avoids { during: During::Ticks(ticks), .. } => {
            let is_short = ticks < LONGEST_FLOW;
            match meter.limited(0.5, u64::MAX, |meter| attempt(is_short, meter)) {
                Attempt::Unfinished(first) => match attempt(!is_short, meter) {
                    Attempt::Unfinished(second) => {
                        Attempt::Unfinished(if second.proved_share > first.proved_share { second } else { first })
                    }
                    second => second,
                },
                first => first,
            }
        }
        _ => attempt(false, meter),
    };
    let Attempt::Proved(proof) = first else { return first };
    // Writing down and replaying a proof can take twice as long again as finding it.
    Attempt::Proved(meter.limited(1.0 / 3.0, TIGHTENING_WORK.max(2 * meter.work), |meter| prover.tighten(proof, meter)))
}

impl Prover<'_> {
    fn attempt<W>(&self, goal: Goal, demands: Demands, meter: &mut Meter, hunt: &mut Hunt<W>) -> Attempt<W> {
        let machine = obligation::machine(self.model, self.check, demands);
        let system = match System::new(&machine, &self.check.region) {
            Ok(system) => system,
            Err(reason) => return Attempt::Blocked(reason),
        };
        let span = match self.check.claim {
            Claim::Succeeds { within: Some(ticks), .. } | Claim::Reaches { within: Some(ticks), .. } => ticks,
            Claim::Avoids { during: During::Ticks(ticks), .. } if demands.counts_ticks => ticks,
            _ => self.sampled.horizon,
        };
        let unfinished = if goal == Goal::Safe { Unfinished::Good } else { Unfinished::Hopeful };
        let mut search = Search::new(&system, goal, Guide { horizon: span.min(LONGEST_FLOW), unfinished }, false);
        let mut next_hunt = meter.work + FIRST_HUNT;
        loop {
            let ended = search.round(meter);
            if ended == Ok(true) || search.start_bound().is_some_and(|bound| bound <= goal.deadline()) {
                let certificate = Certificate::of(&search, self.check, demands);
                return match replay::verify(self.model, self.check, &certificate, &Progress::default()) {
                    Ok(verified) => Attempt::Proved(Proof { certificate, verified }),
                    Err(reason) => Attempt::Blocked(format!(
                        "a proof was found but failed its replay, which is a bug in btspace: {reason}"
                    )),
                };
            }
            if ended != Err(ProofLimit::Cancelled) && (ended.is_err() || meter.work >= next_hunt) {
                next_hunt = 4 * meter.work;
                if let Some(witness) = hunt(&search.suspects()) {
                    return Attempt::Refuted(witness);
                }
            }
            if let Err(limit) = ended {
                return Attempt::Unfinished(Remainder::of(&search, self.check, limit));
            }
        }
    }

    /// A first proof's figures are loose. Aiming just short of the sampled ones seldom costs much more.
    fn tighten(&self, mut proof: Proof, meter: &mut Meter) -> Proof {
        let margin = self.sampled.margin.filter(|margin| *margin > 0.0 && *margin < Graph::FAR / 2.0);
        for slack in SLACKS {
            let goal = match (proof.verified.ticks, self.sampled.ticks) {
                (Some(proved), Some(sampled)) => {
                    Goal::Within(proved.min(sampled + ((sampled as f64 * slack) as u64).max(1)))
                }
                (Some(proved), None) => Goal::Within(proved),
                (None, _) => Goal::Safe,
            };
            let margin = margin.filter(|_| slack < 1.0).map(|margin| three_digits_below(margin * (1.0 - slack)));
            if margin.is_none() && proof.verified.ticks.is_none_or(|proved| proved == goal.deadline()) {
                continue;
            }
            match self.attempt::<()>(goal, Demands { margin, ..proof.certificate.demands }, meter, &mut |_| None) {
                Attempt::Proved(tighter) => proof = tighter,
                _ => break,
            }
        }
        proof
    }
}

/// A positive number cut to three significant digits, for reading.
fn three_digits_below(value: f64) -> f64 {
    let text = format!("{value:.9e}");
    text.split_once('e')
        .and_then(|(digits, exponent)| format!("{}e{exponent}", &digits[..4]).parse().ok())
        .unwrap_or(value)
}
