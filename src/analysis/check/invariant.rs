//! What a result says of invariants: the one that proved it, and what came of the hints.

use ndarray::Array2;
use serde::Serialize;

use super::{CheckResult, Verdict};
use crate::eval::Point;
use crate::expr::{ExprId, Graph, Interval};
use crate::falsify::Judge;
use crate::kernel::invariant::{Conjecture, ConjectureFlaw};
use crate::model::{OutOfRange, Reads, ResolvedVariable, State};
use crate::prove::invariant::hints::{HintFinding, Rebuttal};
use crate::prove::invariant::runs::SampledRuns;
use crate::tick::{Breach, Obligation, Stop};

const CELLS: usize = 200;
const RUNS_SHOWN: usize = 16;
/// The values of the hidden variables over which a set's shadow is taken.
const SHADOW_SLICES: usize = 40;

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

/// An invariant to draw, with what that takes. The work is left until a picture is asked for.
#[derive(Clone, Debug)]
pub(crate) struct InvariantView {
    obligation: Obligation,
    horizon: u64,
    pub invariant: String,
    pub decreases: Option<String>,
    pub obstacle: String,
    /// The state that a hint gets wrong, and perhaps the next.
    pub wrong: Vec<Vec<f64>>,
    /// The state through which the sets are cut.
    pub through: Vec<f64>,
    chosen_axes: Vec<String>,
}

/// Sets of states over two variables. With only one, the second axis is time.
pub(crate) struct InvariantPlane {
    pub axes: Vec<ResolvedVariable>,
    pub ranges: [[f64; 2]; 2],
    pub inside: Array2<bool>,
    /// Where the invariant holds for some values of the hidden variables, if it reads any.
    pub shadow: Option<Array2<bool>>,
    pub obstacle: Array2<bool>,
    /// The variables that the invariant or the obstacle reads and that are no axes, where they are held.
    pub hidden: State,
    pub runs: Vec<Vec<[f64; 2]>>,
    pub wrong: Vec<[f64; 2]>,
    /// Along each run: the time with the function that decreases, or else with the invariant's margin.
    pub courses: Vec<Vec<[f64; 2]>>,
}

impl CheckResult {
    pub(super) fn with_invariants(
        self,
        judge: &Judge,
        proved: Option<&Conjecture>,
        finding: Option<&HintFinding>,
        axes: &[String],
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
            let margins = recording.overlay.iter().flat_map(|overlay| overlay.margins.iter().enumerate());
            let nearest = margins.filter(|each| !each.1.is_nan()).min_by(|a, b| a.1.total_cmp(b.1));
            let tick = nearest.map_or(self.trace.ticks, |each| each.0 as u64);
            InvariantView {
                obligation: judge.obligation.clone(),
                horizon: judge.length,
                invariant,
                decreases,
                obstacle: judge.obstacle_text().to_owned(),
                through: wrong.first().cloned().unwrap_or_else(|| recording.states.row(tick).to_vec()),
                wrong,
                chosen_axes: axes.to_vec(),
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

impl InvariantView {
    /// The plane, and if a hint fails in a tick, the same around that tick.
    pub fn planes(&self) -> Vec<InvariantPlane> {
        let (obligation, model) = (&self.obligation, &self.obligation.model);
        let mut scope = model.0.scope.clone();
        let mut read = |text: &String, boolean| scope.typed(&text.into(), boolean, &[], Reads::HINT).ok();
        let invariant = read(&self.invariant, true).unwrap_or(Graph::TRUE);
        let function = self.decreases.as_ref().and_then(|text| read(text, false));
        let outside = scope.graph.not(invariant);
        let course = function.unwrap_or_else(|| scope.graph.margin(outside));
        let (graph, slots) = (&scope.graph, model.state_slots());
        let variables = |ids: &[ExprId]| -> Vec<usize> {
            let read = graph.slots_read(ids.iter().copied());
            (0..slots.len()).filter(|at| read.contains(&slots[*at])).collect()
        };
        let obstacle = obligation.obstacle.filter(|id| graph.slots_read([*id]).iter().all(|slot| slots.contains(slot)));
        let obstacle = obstacle.unwrap_or(Graph::FALSE);
        let chosen =
            self.chosen_axes.iter().filter_map(|name| model.state().iter().position(|each| each.name == *name));
        let wanted = chosen.chain(variables(&[obstacle])).chain(variables(&[invariant, course])).chain(0..slots.len());
        let axes: indexmap::IndexSet<usize> = wanted.filter(|at| !model.state()[*at].is_discrete()).collect();
        let axes: Vec<usize> = axes.into_iter().take(2).collect();
        let hidden: Vec<usize> =
            variables(&[invariant, obstacle]).into_iter().filter(|at| !axes.contains(at)).collect();

        let sampled =
            SampledRuns::new(obligation, &obligation.watching(crate::tick::Watch::Verdict).machine, self.horizon);
        let paths = &sampled.paths[..sampled.paths.len().min(RUNS_SHOWN)];
        let time = |tick: usize| model.clock().seconds(tick as u64);
        let place =
            |(tick, state): (usize, &Vec<f64>)| [state[axes[0]], axes.get(1).map_or(time(tick), |at| state[*at])];
        let mut point = Point::new(graph);
        let mut value = |id, state: &[f64]| {
            point.set_all(&slots, state);
            point.value(id)
        };
        let mut along = |path: &Vec<Vec<f64>>| {
            path.iter().enumerate().map(|(tick, state)| [time(tick), value(course, state)]).collect()
        };
        let courses: Vec<Vec<[f64; 2]>> = paths.iter().map(&mut along).collect();
        let wrong: Vec<[f64; 2]> = self.wrong.iter().enumerate().map(place).collect();
        let whole = [0, 1].map(|side| {
            let Some(at) = axes.get(side) else {
                return [0.0, time(paths.iter().map(Vec::len).fold(2, usize::max) - 1)];
            };
            let ([lo, hi], seen) = (model.state()[*at].range(), sampled.hull[*at]);
            let all =
                self.wrong.iter().chain([&self.through]).fold(seen, |all, state| all.hull(Interval::point(state[*at])));
            let margin = 0.2 * all.width().max(0.05 * (hi - lo));
            let is_kept = model.state()[*at].bounds != OutOfRange::Free;
            let [lo, hi] = if is_kept { [lo.min(all.lo), hi.max(all.hi)] } else { [f64::NEG_INFINITY, f64::INFINITY] };
            [(all.lo - margin).max(lo - 0.1 * margin), (all.hi + margin).min(hi + 0.1 * margin)]
        });
        let near = wrong.first().zip(wrong.get(1)).map(|(from, to)| {
            let share = (0..2)
                .map(|side| (to[side] - from[side]).abs() / (whole[side][1] - whole[side][0]))
                .fold(1e-5, f64::max);
            [0, 1].map(|side| {
                [-1.5, 1.5].map(|by| from[side].midpoint(to[side]) + by * share * (whole[side][1] - whole[side][0]))
            })
        });
        let states: Vec<&Vec<f64>> = sampled.states().collect();
        let slices = states.iter().copied().step_by(states.len() / SHADOW_SLICES + 1).chain([&self.through]);
        let slices: Vec<&Vec<f64>> = slices.collect();
        let plane = |ranges: [[f64; 2]; 2]| {
            let mut cut = |id, through: &[&Vec<f64>]| {
                let mut state = Vec::new();
                Array2::from_shape_fn((CELLS, CELLS), |(i, j)| {
                    through.iter().any(|through| {
                        state.clone_from(through);
                        for ((at, [lo, hi]), cell) in axes.iter().zip(ranges).zip([i, j]) {
                            state[*at] = lo + (cell as f64 + 0.5) / CELLS as f64 * (hi - lo);
                        }
                        value(id, &state) != 0.0
                    })
                })
            };
            let has_shadow = ranges == whole && variables(&[invariant]).iter().any(|at| hidden.contains(at));
            let declared = |ats: &[usize]| ats.iter().map(|at| model.state()[*at].clone()).collect::<Vec<_>>();
            InvariantPlane {
                axes: declared(&axes),
                ranges,
                inside: cut(invariant, &[&self.through]),
                shadow: has_shadow.then(|| cut(invariant, &slices)),
                obstacle: cut(obstacle, &[&self.through]),
                hidden: State::of(&declared(&hidden), &hidden.iter().map(|at| self.through[*at]).collect::<Vec<_>>()),
                runs: paths
                    .iter()
                    .filter(|_| ranges == whole)
                    .map(|path| path.iter().enumerate().map(place).collect())
                    .collect(),
                wrong: wrong.clone(),
                courses: courses.clone(),
            }
        };
        [whole].into_iter().chain(near).map(plane).collect()
    }
}
