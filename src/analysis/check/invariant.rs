//! What a result says of invariants: the one that proved it, and what came of the hints.

use serde::Serialize;

use super::{CheckResult, InvariantView, Verdict};
use crate::falsify::Judge;
use crate::kernel::invariant::{Conjecture, ConjectureFlaw};
use crate::model::State;
use crate::prove::invariant::hints::{HintFinding, Rebuttal};
use crate::tick::{Breach, Stop};

/// What came of a check's hints, `invariant` and `decreases`. One that fails refutes nothing.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct HintReport {
    /// Whether they were verified, or were shown to be wrong. `None` if neither.
    pub holds: Option<bool>,
    /// The same in words.
    pub why: String,
    /// A state that they get wrong, or at which they could not be verified.
    pub from: Option<State>,
    /// The state one tick later, if it is that tick which they get wrong.
    pub to: Option<State>,
    /// The disturbances in that tick.
    pub disturbances: Option<State>,
}

impl CheckResult {
    pub(super) fn with_invariants(
        self,
        judge: &Judge,
        proved: Option<&Conjecture>,
        finding: Option<&HintFinding>,
    ) -> Self {
        let hints = &judge.obligation.hints;
        let (proved, hint) =
            (proved.filter(|_| self.verdict != Verdict::Refuted), finding.map(|finding| report(judge, finding)));
        let invariant = proved.map(whole_invariant);
        let decreases = proved.and_then(|conjecture| Some(conjecture.decrease.as_ref()?.function.clone()));
        let wrong: Vec<Vec<f64>> =
            hint.iter().flat_map(|hint| [&hint.from, &hint.to]).flatten().map(State::to_vec).collect();
        let shown = match &invariant {
            _ if self.verdict == Verdict::Refuted => None,
            _ if !wrong.is_empty() => {
                Some((hints.invariant.clone().unwrap_or_else(|| "true".to_owned()), hints.decreases.clone()))
            }
            invariant => invariant.clone().map(|invariant| (invariant, decreases.clone())),
        };
        let has_axis = judge.model.state().iter().any(|variable| !variable.is_discrete());
        let invariant_view = shown.filter(|_| has_axis).map(|(invariant, decreases)| {
            let recording = &self.trace.recording;
            let tick = recording.overlay.as_ref().and_then(|overlay| overlay.nearest()).unwrap_or(self.trace.ticks);
            InvariantView {
                obligation: judge.obligation.clone(),
                horizon: judge.length,
                invariant,
                decreases,
                obstacle: judge.obstacle_text().to_owned(),
                through: wrong.first().cloned().unwrap_or_else(|| recording.states.row(tick).to_vec()),
                wrong,
                worst_run: match recording.axes.len() > 2 {
                    true => recording.states.view().outer_iter().map(|state| state.to_vec()).collect(),
                    false => Vec::new(),
                },
                chosen_axes: recording.axes.clone(),
            }
        });
        Self { invariant, decreases, hint, invariant_view, ..self }
    }
}

/// With the bound on the function that decreases.
fn whole_invariant(Conjecture { invariant, decrease, .. }: &Conjecture) -> String {
    let Some(decrease) = decrease else { return invariant.clone() };
    let bound = format!("{} <= {}", decrease.function, decrease.most);
    match invariant.as_str() {
        "true" => bound,
        _ if invariant.contains("or") || invariant.contains('|') => format!("({invariant}) and {bound}"),
        _ => format!("{invariant} and {bound}"),
    }
}

fn report(judge: &Judge, finding: &HintFinding) -> HintReport {
    let plain = |holds, why: &str| HintReport { holds, why: why.to_owned(), from: None, to: None, disturbances: None };
    let (rebuttal, stop) = match finding {
        HintFinding::Holds => return plain(Some(true), "It holds."),
        HintFinding::TooSlow => return plain(None, "The function falls too slowly to show that runs end in time."),
        HintFinding::TooLarge => return plain(None, "It could not be tried, since a tick of this model is too large."),
        HintFinding::Unfinished => {
            return plain(None, "It was neither verified nor found wrong within its share of the budget.");
        }
        HintFinding::Fails(rebuttal, stop) => (rebuttal, stop.as_ref()),
        HintFinding::Tight(rebuttal) => (rebuttal, None),
    };
    let Rebuttal { flaw, state, next, disturbances, is_certain } = &**rebuttal;
    let (model, tree) = (judge.model, &judge.check.tree);
    let (from, to) =
        (model.named_state(state), model.named_state(&next.iter().map(|value| tidy(*value)).collect::<Vec<_>>()));
    let is_start = matches!(
        flaw,
        ConjectureFlaw::StartsOutside(_) | ConjectureFlaw::StartsAbove | ConjectureFlaw::StartsOutOfRange
    );
    let disturbances =
        Some(State::of(model.disturbances(), disturbances)).filter(|_| !is_start && !disturbances.is_empty());
    let under = disturbances.as_ref().map_or(String::new(), |each| format!(", under {each},"));
    let why = match (flaw, stop) {
        _ if !is_certain => format!("It could not be verified near {from}, where it has little or nothing to spare."),
        (ConjectureFlaw::StartsAbove, _) => format!("The function has no bound near the start {from}."),
        _ if is_start => format!("The invariant does not hold at the start {from}."),
        (ConjectureFlaw::DoesNotDecrease, _) => {
            format!("The function does not fall in the tick from {from}{under} to {to}.")
        }
        (ConjectureFlaw::Strays, _) => format!("The function is not least within the goal alone, as {from} shows."),
        (ConjectureFlaw::GoesOnBelow, _) => format!("The function has no lower bound: a run goes on from {from}."),
        (ConjectureFlaw::Grows(at), _) => {
            format!("It does not keep `{}` from growing without bound, as from {from}.", model.state()[*at].name)
        }
        (ConjectureFlaw::EndsBadly(_), stop) => {
            let ending = match stop {
                Some(Stop::Broken(Breach::Obstacle)) => "the obstacle holds".to_owned(),
                Some(Stop::Failure(_)) => "the tree fails".to_owned(),
                Some(Stop::Diverged { fault, .. }) => fault.describe(model, tree),
                Some(_) => "a run breaks the claim".to_owned(),
                None => "an operation is undefined or overflows".to_owned(),
            };
            format!("It is too weak: it lets in {from}, where{under} {ending}.")
        }
        _ => format!("The invariant holds at {from}, but a tick{under} leads out of it, to {to}."),
    };
    let has_next =
        !is_start && !matches!(flaw, ConjectureFlaw::EndsBadly(_)) && next.iter().all(|value| value.is_finite());
    let to = has_next.then(|| model.named_state(next));
    HintReport { holds: is_certain.then_some(false), why, from: Some(from), to, disturbances }
}

/// Without the last digits, which are rounding errors.
fn tidy(value: f64) -> f64 {
    format!("{value:.9e}").parse().unwrap_or(value)
}
