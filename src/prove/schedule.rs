//! Has the methods take turns at an obligation.
//!
//! The turn always goes to the method that has had least for its share, so a claim that one method proves in a time
//! t is proved in t divided by that share. Every proposal goes to the kernel.

use super::cells::FEW_AXES;
use super::finite::{self, Candidate};
use super::tighten::tighten;
use super::{Begin, Corners, METHODS, Meter, Method, ProofLimit, Sampled, Setback, Turn};
use crate::kernel::ignoring::{IgnoringProof, Split};
use crate::kernel::{self, Proof, Verified};
use crate::tick::Obligation;

/// The seconds of a first turn. Later ones are a quarter of what the method has had.
const FIRST_TURN: f64 = 0.005;
/// Each method is reckoned to have had this many seconds already, so that one with a small share begins late.
const HEAD_START: f64 = 0.04;
/// The seconds after which the hunt goes on. Most proofs are found before that, and spare it the trouble.
const FIRST_HUNT: f64 = 0.5;

/// A proof that the kernel has verified.
pub struct Proved {
    pub proof: Proof,
    /// The margin that it was verified to keep.
    pub margin: Option<f64>,
    pub verified: Verified,
}

#[expect(clippy::large_enum_variant, reason = "there is one for each check")]
pub enum Attempt {
    Proved(Proved),
    /// The hunt has found a witness.
    Refuted,
    /// There is a proof, but the kernel has run out of time.
    Unverified,
    /// The limit that ended the search, if any did, and where each method has come to.
    Unfinished(Option<ProofLimit>, Vec<Setback>),
    /// No proof can be tried, or none can hold, for this reason.
    Blocked(String),
}

/// Where a witness may be.
pub enum Suspicion<'a> {
    Starts(&'a [Corners]),
    Run(&'a Candidate),
}

/// Looks for a witness, and says whether it found one.
pub type HuntIn<'a> = dyn FnMut(Suspicion) -> bool + 'a;

struct Entrant {
    method: Box<dyn Method>,
    spent: f64,
    has_given_up: bool,
}

pub fn prove(obligation: &Obligation, sampled: &Sampled, meter: &mut Meter, hunt: &mut HuntIn) -> Attempt {
    if let Some(failed) = lack_of_clearance(obligation, meter) {
        return failed;
    }
    if obligation.is_open_ended() {
        return prove_answered(obligation, sampled, meter, hunt);
    }
    let Some(split) = Split::of(obligation) else { return prove_whole(obligation, sampled, meter, hunt) };
    // With few variables, the whole may be easier than two slices of it.
    if split.has_rest() && obligation.model.state().len() <= FEW_AXES {
        match meter.limited(0.5, u64::MAX, |meter| prove_whole(obligation, sampled, meter, hunt)) {
            Attempt::Unfinished(..) => prove_in_slices(obligation, &split, sampled, meter, hunt),
            settled => settled,
        }
    } else {
        prove_in_slices(obligation, &split, sampled, meter, hunt)
    }
}

fn prove_whole(obligation: &Obligation, sampled: &Sampled, meter: &mut Meter, hunt: &mut HuntIn) -> Attempt {
    match take_turns(METHODS, obligation, sampled, meter, hunt) {
        Attempt::Proved(first) => Attempt::Proved(tighten(obligation, first, sampled, meter, Some)),
        other => other,
    }
}

/// Proves the claim without the variables that it does not depend on, and then that those cannot diverge.
fn prove_in_slices(
    obligation: &Obligation,
    split: &Split,
    sampled: &Sampled,
    meter: &mut Meter,
    hunt: &mut HuntIn,
) -> Attempt {
    let first = match take_turns(METHODS, &split.claim, sampled, meter, hunt) {
        // An invariant is verified on the whole program anyway.
        Attempt::Proved(first) if matches!(first.proof, Proof::Invariant(_)) => {
            return Attempt::Proved(tighten(obligation, first, sampled, meter, Some));
        }
        Attempt::Proved(first) => first,
        other => return other,
    };
    let claim = tighten(obligation, first, sampled, meter, |stricter| Some(Split::of(&stricter)?.claim));
    let mut stricter = obligation.clone();
    stricter.margin = claim.margin;
    let rest = Split::of(&stricter).and_then(|split| split.rest(&claim.verified));
    let rest =
        match rest.map(|rest| meter.limited(0.8, u64::MAX, |meter| take_turns(METHODS, &rest, sampled, meter, hunt))) {
            None => None,
            Some(Attempt::Proved(rest)) => Some(Box::new(rest.proof)),
            // The claim may end its runs before the rest could diverge, which only the whole shows.
            Some(Attempt::Unfinished(_, setbacks)) => {
                return match prove_whole(obligation, sampled, meter, hunt) {
                    Attempt::Unfinished(limit, _) => {
                        Attempt::Unfinished(limit, setbacks.into_iter().map(Setback::of_rest).collect())
                    }
                    settled => settled,
                };
            }
            Some(other) => return other,
        };
    verified(&stricter, Proof::Ignoring(IgnoringProof { claim: Box::new(claim.proof), rest }), meter)
}

/// Only the finite method can show that no trigger waits for ever. The others show that none waits much longer than
/// the sampled ones. That a goal comes to stay is shown by a decrease, or likewise.
fn prove_answered(obligation: &Obligation, sampled: &Sampled, meter: &mut Meter, hunt: &mut HuntIn) -> Attempt {
    let enumerated = meter.limited(0.25, u64::MAX, |meter| enumerate(obligation, sampled, meter, hunt));
    let Attempt::Unfinished(..) = enumerated else { return enumerated };
    if obligation.stays {
        let by_decrease = meter
            .limited(0.3, u64::MAX, |meter| take_turns(&[super::invariant::begin], obligation, sampled, meter, hunt));
        let Attempt::Unfinished(..) = by_decrease else { return by_decrease };
    }
    let ticks = 2 * sampled.ticks.unwrap_or(sampled.horizon) + 8;
    match prove(&obligation.bounded_by(ticks), sampled, meter, hunt) {
        Attempt::Proved(Proved { proof, margin, verified }) => Attempt::Proved(Proved {
            proof: Proof::Answered { ticks, proof: Box::new(proof) },
            margin,
            verified: Verified { ticks: Some(ticks), ..verified },
        }),
        other => other,
    }
}

/// Has the kernel verify a proof that was found without taking turns.
pub(super) fn finish(obligation: &Obligation, proof: Proof, meter: &Meter) -> Attempt {
    lack_of_clearance(obligation, meter).unwrap_or_else(|| verified(obligation, proof, meter))
}

/// What the attempt comes to if the part of `safeguards` that is about sets is not shown.
pub(super) fn lack_of_clearance(obligation: &Obligation, meter: &Meter) -> Option<Attempt> {
    let progress = meter.searching();
    let reason = kernel::clearance::verify(obligation, &progress).err()?;
    Some(if progress.is_cancelled() {
        Attempt::Unfinished(meter.interruption(), Vec::new())
    } else {
        Attempt::Blocked(reason)
    })
}

/// Gives the budget to the finite method alone, which settles a model with no continuous state if anything does.
pub fn enumerate(obligation: &Obligation, sampled: &Sampled, meter: &mut Meter, hunt: &mut HuntIn) -> Attempt {
    lack_of_clearance(obligation, meter)
        .unwrap_or_else(|| take_turns(&[finite::begin], obligation, sampled, meter, hunt))
}

pub(super) fn take_turns(
    methods: &[Begin],
    obligation: &Obligation,
    sampled: &Sampled,
    meter: &mut Meter,
    hunt: &mut HuntIn,
) -> Attempt {
    let mut entrants = Vec::new();
    for begin in methods {
        // Even to begin takes a while where the tick is large.
        if let Some(limit) = meter.interruption() {
            return Attempt::Unfinished(Some(limit), Vec::new());
        }
        match begin(obligation, sampled) {
            Ok(methods) => {
                entrants.extend(methods.into_iter().map(|method| Entrant { method, spent: 0.0, has_given_up: false }))
            }
            Err(reason) => return Attempt::Blocked(reason),
        }
    }
    let head_start = HEAD_START.min(meter.left() / 20.0);
    let (mut next_hunt, mut limit) = (meter.spent() + FIRST_HUNT, None);
    loop {
        let shares: f64 =
            entrants.iter().filter(|entrant| !entrant.has_given_up).map(|entrant| entrant.method.share()).sum();
        let had = |entrant: &Entrant| (entrant.spent + head_start) / entrant.method.share();
        let next = entrants.iter_mut().filter(|entrant| !entrant.has_given_up).min_by(|a, b| had(a).total_cmp(&had(b)));
        let Some(entrant) = next else { break };
        let began = meter.spent();
        meter.begin_turn(FIRST_TURN.max(entrant.spent / 4.0));
        // One long step of a method must not use up what the others are due.
        let share = entrant.method.share() / shares;
        let most = if share > 0.999 { 1.0 } else { (1.5 * share).min(0.7) };
        let turn = meter.limited(most, u64::MAX, |meter| entrant.method.advance(meter));
        meter.work += 1;
        entrant.spent += meter.spent() - began;
        match turn {
            Turn::Proposes(proof) => return verified(obligation, proof, meter),
            Turn::GivesUp(own_limit) => (entrant.has_given_up, limit) = (true, own_limit.or(limit)),
            Turn::Suspects(run) if hunt(Suspicion::Run(&run)) => return Attempt::Refuted,
            Turn::Suspects(_) | Turn::Paused => {}
        }
        if let Err(reached) = meter.check_time_and_work() {
            limit = Some(reached);
            break;
        }
        if meter.spent() >= next_hunt
            && !entrants.iter().any(|entrant| !entrant.has_given_up && entrant.method.is_promising())
        {
            next_hunt = 4.0 * meter.spent();
            if meter.paused(|| hunt(Suspicion::Starts(&suspects(&entrants)))) {
                return Attempt::Refuted;
            }
        }
    }
    if limit != Some(ProofLimit::Cancelled) && meter.paused(|| hunt(Suspicion::Starts(&suspects(&entrants)))) {
        return Attempt::Refuted;
    }
    Attempt::Unfinished(
        limit,
        entrants.iter().filter(|entrant| entrant.spent > 0.0).map(|entrant| entrant.method.setback()).collect(),
    )
}

fn suspects(entrants: &[Entrant]) -> Vec<Corners> {
    entrants.iter().flat_map(|entrant| entrant.method.suspects()).collect()
}

pub(super) fn verified(obligation: &Obligation, proof: Proof, meter: &Meter) -> Attempt {
    let progress = meter.overtime();
    match kernel::verify_runs(obligation, &proof, &progress) {
        // Whatever a kernel says that may have been stopped, it does not count.
        _ if progress.is_cancelled() => Attempt::Unverified,
        Ok(verified) => Attempt::Proved(Proved { proof, margin: obligation.margin, verified }),
        Err(reason) => Attempt::Blocked(format!("the kernel refused a proof, which is a bug in btspace: {reason}")),
    }
}
