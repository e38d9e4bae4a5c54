//! Tries the hints of a check, and says what is wrong with them if they fail.

use super::guess::{PartOrigin, Recipe};
pub use super::trial::Rebuttal;
use super::{GuessPlan, InvariantSearch, text};
use crate::eval::Point;
use crate::expr::Graph;
use crate::kernel::invariant::{ConjectureFlaw, InvariantProof};
use crate::prove::schedule::{self, Attempt, HuntIn};
use crate::prove::{Meter, Sampled};
use crate::tick::{Hints, Obligation, Stop};

/// What came of the hints.
#[derive(Clone, Debug)]
pub enum HintFinding {
    Holds,
    /// With the way in which a run ends from that state, if that is the flaw.
    Fails(Box<Rebuttal>, Option<Stop>),
    /// They may be right at this state, with too little to spare.
    Tight(Box<Rebuttal>),
    /// V falls, but that does not show that runs end by the deadline.
    TooSlow,
    TooLarge,
    Unfinished,
}

/// The share of the budget that hints may take. The rest is for the methods that need none.
const SHARE: f64 = 0.7;
/// Proving a margin may take this much work, or three times that of the proof if that is more.
const WIDENING_WORK: u64 = 100_000;

/// Proves an obligation by its hints, or else as if it had none. An invariant that holds is a part of every guess.
pub fn prove(
    obligation: &Obligation,
    sampled: &Sampled,
    meter: &mut Meter,
    hunt: &mut HuntIn,
) -> (Attempt, Option<HintFinding>) {
    // An invariant alone cannot show that a trigger without a deadline is ever answered.
    if obligation.hints == Hints::default() || (obligation.awaits && obligation.is_open_ended()) {
        return (schedule::prove(obligation, sampled, meter, hunt), None);
    }
    let (finding, proof) = meter.limited(SHARE, u64::MAX, |meter| examine(obligation, sampled, meter));
    let mut rest = obligation.clone();
    if !matches!(finding, HintFinding::Holds) {
        rest.hints = Hints::default();
    }
    let attempt = match proof {
        Some(proof) => {
            let widest = meter.limited(0.5, (3 * meter.work).max(WIDENING_WORK), |meter| {
                with_margin(obligation, sampled, &proof, meter)
            });
            let (obligation, proof) = widest.unwrap_or_else(|| (obligation.clone(), proof));
            schedule::finish(&obligation, super::whole_proof(&obligation, proof), meter)
        }
        None => schedule::prove(&rest, sampled, meter, hunt),
    };
    (attempt, Some(finding))
}

/// Proves the same again, with about the margin that the invariant has. Each state of it with less lowers the aim.
fn with_margin(
    obligation: &Obligation,
    sampled: &Sampled,
    proof: &InvariantProof,
    meter: &mut Meter,
) -> Option<(Obligation, InvariantProof)> {
    let most = sampled.margin.filter(|margin| *margin > 0.0 && *margin < Graph::FAR / 2.0)?;
    let mut graph = obligation.model.graph().clone();
    let score = graph.margin(obligation.obstacle?);
    let recipe = Recipe {
        hint: Some(proof.conjecture.invariant.clone()),
        falling: obligation.hints.decreases.clone(),
        ..Recipe::default()
    };
    let mut aim = most;
    while aim > 0.01 * most {
        aim = text::roundest(0.95 * aim, 0.04 * aim);
        let mut stricter = obligation.clone();
        stricter.margin = Some(aim);
        let mut search = InvariantSearch::new(&stricter, sampled, vec![GuessPlan::Ready(recipe.clone())], true);
        if let Some(proof) = search.search(meter).ok().flatten() {
            return Some((stricter, proof));
        }
        let mut point = Point::new(&graph);
        point.set_all(&obligation.model.state_slots(), &search.endings.first()?.0.state);
        aim = aim.min(point.value(score).max(0.5 * aim));
    }
    None
}

/// Tries the hints alone, then with the claim, then with bounds on single variables too.
fn search(obligation: &Obligation, sampled: &Sampled) -> InvariantSearch {
    let hints = &obligation.hints;
    let alone = Recipe { hint: hints.invariant.clone(), falling: hints.decreases.clone(), ..Recipe::default() };
    let with_claim = Recipe { margin: obligation.obstacle.map(|_| obligation.margin.unwrap_or(0.0)), ..alone.clone() };
    let mut recipes = vec![alone, with_claim.clone(), Recipe { has_bounds: true, ..with_claim }];
    recipes.dedup();
    InvariantSearch::new(obligation, sampled, recipes.into_iter().map(GuessPlan::Ready).collect(), true)
}

/// There is a proof if the hints hold, unless runs must end and no function is hinted at.
pub(super) fn examine(
    obligation: &Obligation,
    sampled: &Sampled,
    meter: &mut Meter,
) -> (HintFinding, Option<InvariantProof>) {
    let (hints, mut search) = (&obligation.hints, search(obligation, sampled));
    meter.begin_turn(f64::INFINITY);
    let is_over = match search.search(meter) {
        Ok(Some(proof)) => {
            return (
                HintFinding::Holds,
                Some(proof).filter(|_| !(obligation.must_end || obligation.stays) || hints.decreases.is_some()),
            );
        }
        Ok(None) | Err(Some(_)) => false,
        Err(None) => true,
    };
    let Some(setting) = &search.setting else { return (HintFinding::TooLarge, None) };
    // A state that the hint itself gets wrong says most, and the last was found among the fewest states.
    let telling = |(rebuttal, origin): &&(Rebuttal, Option<PartOrigin>)| {
        let is_own = *origin == Some(PartOrigin::Hint)
            || matches!(
                rebuttal.flaw,
                ConjectureFlaw::DoesNotDecrease | ConjectureFlaw::GoesOnBelow | ConjectureFlaw::Strays
            );
        (is_own, matches!(rebuttal.flaw, ConjectureFlaw::EndsBadly(_)), rebuttal.is_certain)
    };
    let finding = match search.endings.iter().max_by_key(telling).map(|ending| Box::new(ending.0.clone())) {
        _ if !is_over => HintFinding::Unfinished,
        Some(rebuttal) if !rebuttal.is_certain => HintFinding::Tight(rebuttal),
        Some(rebuttal) => {
            let stop = if let ConjectureFlaw::EndsBadly(Some(stop)) = rebuttal.flaw {
                Some(setting.machine.stop(stop).clone())
            } else {
                None
            };
            HintFinding::Fails(rebuttal, stop)
        }
        None if obligation.deadline.or(obligation.stays_from).is_some() => HintFinding::TooSlow,
        None => HintFinding::TooLarge,
    };
    (finding, None)
}
