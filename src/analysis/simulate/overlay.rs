//! What a claim adds to the picture of a run: its obstacle or goal, its starts and its margin.

use ndarray::{Array1, Array2};

use super::Trace;
use crate::analysis::refine::{SET_CELLS, set_cells};
use crate::eval::Point;
use crate::expr::{ExprId, Graph};
use crate::falsify::StartSpace;
use crate::model::{Domain, Region};
use crate::prove::Corners;

/// How far a picture may reach beyond what it must show, in widths of that.
const REACHES: [f64; 5] = [0.04, 0.15, 0.4, 1.0, 2.5];

/// A variable, a range of it, and the cells of that in which a predicate holds.
pub(crate) type Strip = (usize, [f64; 2], Array1<bool>);

#[derive(Clone, Debug)]
pub(crate) struct Overlay {
    /// The obstacle or the goal as written, and whether it is a goal.
    pub predicate: String,
    pub is_goal: bool,
    pub condition: Option<ExprId>,
    pub starts: Region,
    /// The margin at each tick, or NaN where it has no finite value.
    pub margins: Vec<f64>,
    pub deadline: Option<u64>,
    /// The tick whose state comes back at the end.
    pub cycle_from: Option<u64>,
    pub neighbour: Option<Vec<f64>>,
    pub sets: ProofSets,
}

/// Sets of states in a plane. The predicate is cut where the margin is least, and the starts at the run's start.
#[derive(Clone, Debug)]
pub(crate) struct Backdrop {
    /// The variables of each path.
    pub paths: Vec<[usize; 2]>,
    /// Those of the first path that the predicate reads.
    pub predicate_axes: [usize; 2],
    /// The tick at which the predicate is cut, if it shows and reads other variables too.
    pub cut_at: Option<u64>,
    pub ranges: [[f64; 2]; 2],
    pub predicate: Array2<bool>,
    pub starts: Array2<bool>,
}

/// The sets that a proof has followed or left.
#[derive(Clone, Debug, Default)]
pub(crate) struct ProofSets {
    /// The box round the tube in each tick. It is NaN in a variable that the tube ignores.
    pub boxes: Vec<Corners>,
    /// The cells of the overlay's plane that the tube covers.
    pub shadow: Option<Array2<bool>>,
    /// Whether the tube ends because it failed.
    pub has_failed: bool,
    /// If it did, the range in which to draw each variable.
    pub ranges: Vec<[f64; 2]>,
    /// Boxes that hold the starts that are not proved, if some are.
    pub unproved: Vec<Corners>,
    /// The states that the picture of a proof must take in.
    pub extent: Option<Vec<Vec<f64>>>,
    /// The states of some sampled runs.
    pub runs: Vec<Vec<Vec<f64>>>,
}

impl Overlay {
    /// The tick of the least margin.
    pub fn nearest(&self) -> Option<u64> {
        let margins = (0..).zip(&self.margins).filter(|(_, margin)| !margin.is_nan());
        margins.min_by(|a, b| a.1.total_cmp(b.1)).map(|(tick, _)| tick)
    }

    /// Where the obstacle or goal lies: in a plane, and along a variable if it reads only one.
    pub fn backdrops(&self, trace: &Trace) -> (Option<Backdrop>, Option<Strip>) {
        let (model, recording) = (&trace.recording.model, &trace.recording);
        let (slots, around) = (model.state_slots(), self.sets.extent.as_ref());
        let read = model.graph().slots_read(self.condition);
        // One that reads more than the state is no set of states.
        let predicate = self.condition.filter(|_| read.iter().all(|slot| slots.contains(slot)));
        let read: Vec<usize> = (0..slots.len()).filter(|index| read.contains(&slots[*index])).collect();
        let cut_at = self.nearest().unwrap_or(trace.ticks);
        let cut = recording.states.row(cut_at);

        let range = |index: usize, reach: f64| {
            let values = recording.states.view().index_axis_move(ndarray::Axis(1), index);
            let others = around.into_iter().flatten().map(|state| &state[index]);
            let finite = values.into_iter().chain(others).filter(|value| value.abs() < Graph::FAR);
            let [lo, hi] =
                finite.fold(model.state()[index].range(), |[lo, hi], value| [lo.min(*value), hi.max(*value)]);
            let beyond = (hi - lo) * if read.contains(&index) { reach } else { REACHES[0] };
            [lo - beyond, hi + beyond]
        };
        let moved = |base: &[f64], variables: &[usize], to: &[f64]| {
            let mut state = base.to_vec();
            for (index, to) in variables.iter().zip(to) {
                let nearer = |a: &f64, b: &f64| (a - to).abs().total_cmp(&(b - to).abs());
                state[*index] = match &model.state()[*index].domain {
                    Domain::Values { values, .. } => values.iter().map(|each| each.value).min_by(nearer).unwrap_or(*to),
                    Domain::Range { .. } => *to,
                };
            }
            state
        };
        let mut point = Point::new(model.graph());
        let mut holds = |state: Vec<f64>| {
            point.set_all(&slots, &state);
            predicate.is_some_and(|predicate| point.holds(predicate))
        };
        // A proof's picture reaches out to the obstacle, which its runs may be far from.
        let mut shows_predicate = |reach: &f64| {
            let along = |index: &usize| range(*index, *reach).map(|end| moved(cut, &[*index], &[end]));
            read.iter().flat_map(along).any(&mut holds)
        };
        let reach = REACHES
            .into_iter()
            .filter(|_| around.is_some() && !self.is_goal)
            .find(&mut shows_predicate)
            .unwrap_or(REACHES[0]);
        let paths = recording.paths(&read);
        let read_path = paths.iter().find(|axes| axes.iter().any(|axis| read.contains(axis)));
        let plane = read_path.or(paths.first()).map(|&axes| {
            let ranges = [0, 1].map(|side| {
                let ranges = paths.iter().map(|axes| range(axes[side], reach));
                ranges.fold([f64::INFINITY, f64::NEG_INFINITY], |all, [lo, hi]| [all[0].min(lo), all[1].max(hi)])
            });
            let (mut space, start) = (StartSpace::new(model, self.starts.clone()), recording.states.row(0));
            let starts = set_cells(ranges, |at| paths.iter().any(|axes| space.contains(&moved(start, axes, &at))));
            let predicate = set_cells(ranges, |at| read_path.is_some() && holds(moved(cut, &axes, &at)));
            let is_cut = read.iter().any(|index| !axes.contains(index)) && predicate.iter().any(|inside| *inside);
            let cut_at = is_cut.then_some(cut_at);
            Backdrop { paths: paths.clone(), predicate_axes: axes, cut_at, ranges, predicate, starts }
        });
        let strip = match read[..] {
            [only] if predicate.is_some() && !model.state()[only].is_discrete() => {
                let [lo, hi] = range(only, reach);
                let centre = |cell: usize| lo + (cell as f64 + 0.5) / SET_CELLS as f64 * (hi - lo);
                Some((
                    only,
                    [lo, hi],
                    Array1::from_shape_fn(SET_CELLS, |cell| holds(moved(cut, &[only], &[centre(cell)]))),
                ))
            }
            _ => None,
        };
        (plane, strip)
    }
}
