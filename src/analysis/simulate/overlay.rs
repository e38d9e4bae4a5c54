//! What a claim adds to the picture of a run: its obstacle or goal, its starts and its margin.

use ndarray::{Array1, Array2};

use super::Trace;
use crate::eval::Point;
use crate::expr::{ExprId, Graph};
use crate::falsify::StartSpace;
use crate::model::{Model, Region};
use crate::prove::Corners;

/// Along each axis of a backdrop.
pub(crate) const CELLS: usize = 240;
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
    pub model: Model,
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
    pub axes: [usize; 2],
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
    /// Where the obstacle or goal lies: in a plane, and along a variable if it reads only one.
    pub fn backdrops(&self, trace: &Trace) -> (Option<Backdrop>, Option<Strip>) {
        let (model, recording, slots) = (&self.model, &trace.recording, self.model.state_slots());
        let (margins, around) = (&self.margins, self.sets.extent.as_ref());
        let read = model.graph().slots_read(self.condition);
        // One that reads more than the state is no set of states.
        let predicate = self.condition.filter(|_| read.iter().all(|slot| slots.contains(slot)));
        let read: Vec<usize> = (0..slots.len()).filter(|index| read.contains(&slots[*index])).collect();
        let nearest =
            (0..margins.len()).filter(|at| !margins[*at].is_nan()).min_by(|a, b| margins[*a].total_cmp(&margins[*b]));
        let cut = recording.states.row(nearest.map_or(trace.ticks, |tick| tick as u64));

        let range = |index: usize, reach: f64| {
            let values = recording.states.view().index_axis_move(ndarray::Axis(1), index);
            let others = around.into_iter().flatten().map(|state| &state[index]);
            let finite = values.into_iter().chain(others).filter(|value| value.abs() < Graph::FAR);
            let [lo, hi] =
                finite.fold(model.state()[index].range(), |[lo, hi], value| [lo.min(*value), hi.max(*value)]);
            let beyond = (hi - lo) * if read.contains(&index) { reach } else { REACHES[0] };
            [lo - beyond, hi + beyond]
        };
        let moved = |base: &[f64], to: &[(usize, [f64; 2], usize)]| {
            let mut state = base.to_vec();
            for (index, [lo, hi], cell) in to {
                state[*index] = lo + (*cell as f64 + 0.5) / CELLS as f64 * (hi - lo);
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
            let along = |index: &usize| [0, CELLS - 1].map(|cell| moved(cut, &[(*index, range(*index, *reach), cell)]));
            read.iter().flat_map(along).any(&mut holds)
        };
        let reach = REACHES
            .into_iter()
            .filter(|_| around.is_some() && !self.is_goal)
            .find(&mut shows_predicate)
            .unwrap_or(REACHES[0]);
        let plane = recording.plane(&read).map(|axes| {
            let (ranges, mut space) =
                (axes.map(|index| range(index, reach)), StartSpace::new(model, self.starts.clone()));
            let at = |base, (i, j)| moved(base, &[(axes[0], ranges[0], i), (axes[1], ranges[1], j)]);
            let predicate = Array2::from_shape_fn((CELLS, CELLS), |cell| holds(at(cut, cell)));
            let starts =
                Array2::from_shape_fn((CELLS, CELLS), |cell| space.contains(&at(recording.states.row(0), cell)));
            Backdrop { axes, ranges, predicate, starts }
        });
        let strip = match read[..] {
            [only] if predicate.is_some() && !model.state()[only].is_discrete() => {
                let range = range(only, reach);
                Some((only, range, Array1::from_shape_fn(CELLS, |cell| holds(moved(cut, &[(only, range, cell)])))))
            }
            _ => None,
        };
        (plane, strip)
    }
}
