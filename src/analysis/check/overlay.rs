//! What a claim adds to the picture of a run: its obstacle or goal, its starts and its margin.

use ndarray::{Array1, Array2};

use super::ProofSets;
use crate::analysis::simulate::{Length, Log, Trace};
use crate::error::Result;
use crate::eval::Point;
use crate::expr::Graph;
use crate::falsify::Space;
use crate::falsify::{Counterexample, Judge, Violation};
use crate::progress::Progress;
use crate::prove::finite::is_finite;
use crate::tick::Environment;

pub(super) const CELLS: usize = 240;
/// How far a picture may reach beyond what it must show, in widths of that.
const REACHES: [f64; 5] = [0.04, 0.15, 0.4, 1.0, 2.5];

/// A variable, a range of it, and the cells of that in which a predicate holds.
type Strip = (usize, [f64; 2], Array1<bool>);

#[derive(Clone, Debug)]
pub(crate) struct Overlay {
    /// The obstacle or the goal as written, and whether it is a goal.
    pub predicate: String,
    pub is_goal: bool,
    pub plane: Option<Backdrop>,
    /// Where the predicate reads one variable only.
    pub strip: Option<Strip>,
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

impl Judge<'_> {
    /// Records a counterexample, with what its picture needs.
    pub(super) fn record(&self, found: &Counterexample, progress: &Progress) -> Result<Trace> {
        self.record_run(&found.start, |tick| found.environment_at(tick), found.ticks, Some(&found.violation), progress)
    }

    pub(super) fn record_run(
        &self,
        start: &[f64],
        environment: impl Fn(u64) -> Environment,
        ticks: u64,
        violation: Option<&Violation>,
        progress: &Progress,
    ) -> Result<Trace> {
        let mut trace = self.tree.record(start, &environment, Length::Exactly(ticks), progress)?;
        trace.recording.overlay = Some(self.overlay(&trace, &environment, violation));
        if self.has_log() && (violation.is_some() || is_finite(&self.obligation)) {
            trace.recording.log =
                Some(Log::of(self.model, &self.check.tree, start, &environment, trace.ticks, progress)?);
        }
        Ok(trace)
    }

    fn overlay(
        &self,
        trace: &Trace,
        environment: &dyn Fn(u64) -> Environment,
        violation: Option<&Violation>,
    ) -> Overlay {
        let margins = self.margins(trace, environment);
        let (plane, strip) = self.backdrops(trace, &margins, None);
        Overlay {
            predicate: self.predicate_text().to_owned(),
            is_goal: self.obligation.goal.is_some(),
            sets: ProofSets::default(),
            plane,
            strip,
            margins,
            deadline: self.obligation.deadline,
            cycle_from: if let Some(Violation::Repeats { from }) = violation { Some(*from) } else { None },
            neighbour: if let Some(Violation::Exposed { neighbour, .. }) = violation {
                Some(neighbour.clone())
            } else {
                None
            },
        }
    }

    /// Where the obstacle or goal lies. The ranges take in the run and, for a proof, the states `around` it.
    pub(super) fn backdrops(
        &self,
        trace: &Trace,
        margins: &[f64],
        around: Option<&[&Vec<f64>]>,
    ) -> (Option<Backdrop>, Option<Strip>) {
        let (model, recording, slots) = (self.model, &trace.recording, self.model.state_slots());
        let goal = self.obligation.goal;
        let read = model.graph().slots_read(self.obligation.obstacle.or(goal));
        // One that reads more than the state is no set of states.
        let predicate = self.obligation.obstacle.or(goal).filter(|_| read.iter().all(|slot| slots.contains(slot)));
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
            .filter(|_| around.is_some() && goal.is_none())
            .find(&mut shows_predicate)
            .unwrap_or(REACHES[0]);
        let plane = recording.plane(&read).map(|axes| {
            let (ranges, mut space) =
                (axes.map(|index| range(index, reach)), Space::new(model, self.check.region.clone()));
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

    fn margins(&self, trace: &Trace, environment: &dyn Fn(u64) -> Environment) -> Vec<f64> {
        let Some(margin) = self.figures.margin else { return Vec::new() };
        let machine = &self.figures.machine;
        let (mut point, mut margins) = (machine.start(trace.recording.states.row(0)), Vec::new());
        for tick in 0..=trace.ticks {
            point.set(margin, f64::NAN);
            let stop = machine.tick_in(&mut point, &environment(tick));
            margins.push(Some(point.get(margin)).filter(|margin| margin.abs() < Graph::FAR).unwrap_or(f64::NAN));
            if stop.is_some() {
                break;
            }
        }
        margins
    }
}
