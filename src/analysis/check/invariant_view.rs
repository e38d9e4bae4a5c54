//! What the picture of an invariant shows. The work is left until one is asked for.

use indexmap::IndexSet;
use ndarray::Array2;

use crate::analysis::refine::{SET_CELLS, set_cells};
use crate::eval::Point;
use crate::expr::{ExprId, Graph};
use crate::model::{OutOfRange, Reads, ResolvedVariable, State};
use crate::prove::invariant::runs::SampledRuns;
use crate::tick::{Obligation, Watch};

const RUNS_SHOWN: usize = 16;
/// The values of the hidden variables over which a set's shadow is taken.
const SHADOW_SLICES: usize = 40;
/// How far beyond the runs the edges of the sets are looked for, in widths of the runs.
const REACHES: [f64; 3] = [0.3, 1.0, 4.0];

/// An invariant to draw, with what that takes.
#[derive(Clone, Debug)]
pub(crate) struct InvariantView {
    pub(super) obligation: Obligation,
    pub(super) horizon: u64,
    pub invariant: String,
    pub decreases: Option<String>,
    pub obstacle: String,
    /// The state that a hint gets wrong, and perhaps the next.
    pub wrong: Vec<Vec<f64>>,
    /// The state through which the sets are cut.
    pub through: Vec<f64>,
    /// For several paths, the states of the run that comes nearest to the obstacle.
    pub(super) worst_run: Vec<Vec<f64>>,
    pub(super) chosen_axes: Vec<usize>,
}

/// Sets of states over two variables. With only one, the second axis is time.
pub(crate) struct InvariantPlane {
    /// The sets are over the variables of the first.
    pub paths: Vec<PathRuns>,
    pub ranges: [[f64; 2]; 2],
    pub inside: Array2<bool>,
    /// Where the invariant holds for some values of the hidden variables, if it reads any.
    pub shadow: Option<Array2<bool>>,
    pub obstacle: Array2<bool>,
    /// The variables that the invariant or the obstacle reads and that are no axes, where they are held.
    pub hidden: State,
    pub wrong: Vec<[f64; 2]>,
    /// Along each run: the time with the function that decreases, or else with the invariant's margin.
    pub courses: Vec<Vec<[f64; 2]>>,
}

/// Sampled runs, in one or two of their variables.
pub(crate) struct PathRuns {
    pub axes: Vec<ResolvedVariable>,
    pub runs: Vec<Vec<[f64; 2]>>,
    /// The state through which the sets are cut.
    pub through: [f64; 2],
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
        let paths = self.paths(variables(&[obstacle]).into_iter().chain(variables(&[invariant, course])));
        let axes = &paths[0];
        let hidden: Vec<usize> =
            variables(&[invariant, obstacle]).into_iter().filter(|at| !axes.contains(at)).collect();

        let sampled = SampledRuns::new(obligation, &obligation.watching(Watch::Verdict).machine, self.horizon);
        let runs = &sampled.paths[..sampled.paths.len().min(RUNS_SHOWN)];
        let time = |tick: usize| model.clock().seconds(tick as u64);
        let line = |axes: &[usize], run: &[Vec<f64>]| -> Vec<[f64; 2]> {
            let states = run.iter().enumerate();
            states.map(|(tick, state)| [state[axes[0]], axes.get(1).map_or(time(tick), |at| state[*at])]).collect()
        };
        let mut point = Point::new(graph);
        let mut along = |run: &Vec<Vec<f64>>| {
            let value = |(tick, state): (usize, &Vec<f64>)| {
                point.set_all(&slots, state);
                [time(tick), point.value(course)]
            };
            run.iter().enumerate().map(value).collect()
        };
        let courses: Vec<Vec<[f64; 2]>> = runs.iter().map(&mut along).collect();
        let mut cut = |id, ranges, through: &[&Vec<f64>]| {
            set_cells(ranges, |at| {
                through.iter().any(|through| {
                    point.set_all(&slots, through);
                    axes.iter().zip(at).for_each(|(axis, at)| point.set(slots[*axis], at));
                    point.holds(id)
                })
            })
        };

        // The sets of one path move with the others, so other runs would seem to cross the obstacle.
        let runs = if paths.len() > 1 { std::slice::from_ref(&self.worst_run) } else { runs };
        let wrong = line(axes, &self.wrong);
        let lines = paths.iter().flat_map(|axes| runs.iter().flat_map(|run| line(axes, run)));
        let seen = hull(lines.chain(wrong.iter().copied()).chain(line(axes, std::slice::from_ref(&self.through))));
        let seen = seen.unwrap_or([[0.0, 1.0]; 2]);
        let around = |reach| [0, 1].map(|side| self.widened(axes.get(side), seen[side], reach));
        let edges = REACHES.into_iter().map(around).find_map(|window| {
            let sets = [invariant, obstacle].map(|id| cut(id, window, &[&self.through]));
            Some((window, hull(sets.iter().flat_map(edge_cells))?))
        });
        let mut whole = around(0.04);
        for (side, (window, edge)) in edges.iter().flat_map(|edges| (0..axes.len()).map(move |side| (side, edges))) {
            let [lo, hi] = framing(edge[side], window[side], whole[side]);
            let kept = if paths.len() > 1 { whole[side].to_vec() } else { wrong.iter().map(|at| at[side]).collect() };
            let spare = 0.04 * (hi - lo);
            whole[side] = kept.into_iter().fold([lo, hi], |[lo, hi], at| [lo.min(at - spare), hi.max(at + spare)]);
        }
        if paths.len() > 1 {
            // Such a plane is drawn to scale, and should fill its panel.
            let widest = (whole[0][1] - whole[0][0]).max(whole[1][1] - whole[1][0]);
            whole = whole.map(|[lo, hi]| [-0.5, 0.5].map(|by| lo.midpoint(hi) + by * (hi - lo).max(0.85 * widest)));
        }
        let near = wrong.first().zip(wrong.get(1)).map(|(from, to)| {
            let width = |side: usize| whole[side][1] - whole[side][0];
            let share = (0..2).map(|side| (to[side] - from[side]).abs() / width(side)).fold(1e-5, f64::max);
            [0, 1].map(|side| [-1.5, 1.5].map(|by| from[side].midpoint(to[side]) + by * share * width(side)))
        });

        let states: Vec<&Vec<f64>> = sampled.states().collect();
        let slices = states.iter().copied().step_by(states.len() / SHADOW_SLICES + 1).chain([&self.through]);
        let slices: Vec<&Vec<f64>> = slices.collect();
        let has_shadow = paths.len() == 1 && variables(&[invariant]).iter().any(|at| hidden.contains(at));
        let declared = |ats: &[usize]| ats.iter().map(|at| model.state()[*at].clone()).collect::<Vec<_>>();
        let plane = |ranges: [[f64; 2]; 2]| {
            let runs = if ranges == whole { runs } else { &[] };
            let path = |axes: &Vec<usize>| PathRuns {
                axes: declared(axes),
                runs: runs.iter().map(|run| line(axes, run)).collect(),
                through: line(axes, std::slice::from_ref(&self.through))[0],
            };
            InvariantPlane {
                paths: paths.iter().map(path).collect(),
                ranges,
                inside: cut(invariant, ranges, &[&self.through]),
                shadow: (has_shadow && ranges == whole).then(|| cut(invariant, ranges, &slices)),
                obstacle: cut(obstacle, ranges, &[&self.through]),
                hidden: State::of(&declared(&hidden), &hidden.iter().map(|at| self.through[*at]).collect::<Vec<_>>()),
                wrong: wrong.clone(),
                courses: courses.clone(),
            }
        };
        [whole].into_iter().chain(near).map(plane).collect()
    }

    /// The variables of each path: the chosen ones if they are continuous, else the first two that are `read`.
    fn paths(&self, read: impl Iterator<Item = usize>) -> Vec<Vec<usize>> {
        let state = self.obligation.model.state();
        let is_continuous = |at: &usize| !state[*at].is_discrete();
        if !self.chosen_axes.is_empty() && self.chosen_axes.iter().all(is_continuous) {
            return self.chosen_axes.chunks(2).map(<[usize]>::to_vec).collect();
        }
        let wanted = self.chosen_axes.iter().copied().chain(read).chain(0..state.len());
        vec![wanted.filter(is_continuous).collect::<IndexSet<_>>().into_iter().take(2).collect()]
    }

    /// A range of a variable with `reach` of its width to spare, as far as the variable goes. Time is left as it is.
    fn widened(&self, variable: Option<&usize>, [from, to]: [f64; 2], reach: f64) -> [f64; 2] {
        let model = &self.obligation.model;
        let Some(variable) = variable.map(|at| &model.state()[*at]) else { return [0.0, to.max(model.dt())] };
        let [lo, hi] = variable.range();
        let spare = |reach: f64| reach * (to - from).max(0.05 * (hi - lo));
        let [least, most] = if variable.bounds == OutOfRange::Free { [f64::MIN, f64::MAX] } else { [lo, hi] };
        [(from - spare(reach)).max(least.min(from) - spare(0.02)), (to + spare(reach)).min(most.max(to) + spare(0.02))]
    }
}

/// The ranges of the points that are not far away.
fn hull(points: impl Iterator<Item = [f64; 2]>) -> Option<[[f64; 2]; 2]> {
    let boxes = points.filter(|point| point.iter().all(|at| at.abs() < Graph::FAR)).map(|at| at.map(|at| [at; 2]));
    boxes.reduce(|a, b| [0, 1].map(|side| [a[side][0].min(b[side][0]), a[side][1].max(b[side][1])]))
}

/// Where a set meets its outside, in shares of the picture.
fn edge_cells(set: &Array2<bool>) -> impl Iterator<Item = [f64; 2]> {
    let last = SET_CELLS - 1;
    let cells = (0..last).flat_map(move |x| (0..last).map(move |y| [x, y]));
    let edge = cells.filter(|&[x, y]| set[[x, y]] != set[[x + 1, y]] || set[[x, y]] != set[[x, y + 1]]);
    edge.map(move |cell| cell.map(|at| at as f64 / (last - 1) as f64))
}

/// The range to show of an axis, where the sets' edges lie in these shares of `window`.
///
/// It takes in the edges, and some of the `runs` on either side. An edge that leaves the window is followed as far as the runs go.
fn framing(shares: [f64; 2], window: [f64; 2], runs: [f64; 2]) -> [f64; 2] {
    let [from, to] = shares.map(|share| window[0] + share * (window[1] - window[0]));
    let (width, middle) = ((to - from).max(0.3 * (runs[1] - runs[0])), from.midpoint(to));
    let lo = if shares[0] > 0.0 { (from - 0.1 * width).min(runs[0].max(from - width)) } else { runs[0].min(middle) };
    let hi = if shares[1] < 1.0 { (to + 0.1 * width).max(runs[1].min(to + width)) } else { runs[1].max(middle) };
    [lo, hi]
}
