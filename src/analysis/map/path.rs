//! The states of one of a map's runs, to be drawn.

use crate::analysis::Plane;
use crate::expr::Slot;
use crate::model::OutOfRange;
use crate::sample::Rollouts;

/// A longer run is cut short, to bound the time and memory of a picture.
const MOST_NUMBERS: usize = 200_000;

#[derive(Clone, Debug)]
pub(crate) struct Path {
    /// The state at each tick.
    pub states: Vec<Vec<f64>>,
    /// The tick of the least margin, if one was watched.
    pub closest: Option<usize>,
    pub is_cut_short: bool,
}

impl Path {
    /// The run of this index among `rollouts`.
    pub fn new(rollouts: &Rollouts, index: u64, least_margin: Option<Slot>) -> Self {
        let Rollouts { machine, starts, disturbances, horizon, .. } = *rollouts;
        let (model, key) = (&machine.model, starts.key(disturbances, index));
        let (slots, disturbance_slots) = (model.state_slots(), model.disturbance_slots());
        let most_ticks = (MOST_NUMBERS / slots.len().max(4)) as u64;
        let mut path = Self { states: Vec::new(), closest: None, is_cut_short: horizon > most_ticks };
        let (mut point, mut least) = (machine.start(&starts.state(index)), f64::INFINITY);
        for tick in 0..=horizon.min(most_ticks) {
            path.states.push(point.get_all(&slots));
            point.set_all(&disturbance_slots, &disturbances.values(model, key, tick));
            let has_ended = machine.tick(&mut point).is_some();
            if let Some(margin) = least_margin.map(|slot| point.get(slot)).filter(|margin| *margin < least) {
                (least, path.closest) = (margin, Some(tick as usize));
            }
            if has_ended {
                path.is_cut_short = false;
                break;
            }
        }
        path
    }

    /// The line in a plane, broken by a NaN where a variable wraps round.
    pub fn line(&self, plane: &Plane) -> Vec<[f64; 2]> {
        let mut line = vec![plane.point(&self.states[0])];
        for pair in self.states.windows(2) {
            if plane
                .axes
                .iter()
                .any(|&axis| step(plane, axis, pair[0][axis], pair[1][axis]) != pair[1][axis] - pair[0][axis])
            {
                line.push([f64::NAN; 2]);
            }
            line.push(plane.point(&pair[1]));
        }
        line
    }
}

/// The change of a variable from one value to another, the short way round a wrap.
pub(super) fn step(plane: &Plane, variable: usize, from: f64, to: f64) -> f64 {
    let (variable, change) = (&plane.variables[variable], to - from);
    let [lo, hi] = variable.range();
    if variable.bounds == OutOfRange::Wrap { change - (change / (hi - lo)).round() * (hi - lo) } else { change }
}
