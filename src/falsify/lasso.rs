//! Turns a run that nearly repeats into one that repeats bit for bit, by solving for its disturbances.

use fastrand::Rng;
use nalgebra::{DMatrix, DVector};

use super::judge::{Counterexample, Judge};
use super::space::{StartSpace, difference, nominal_disturbances, scaled_gap, width};
use super::trial::Trial;
use crate::limits;

const LONGEST_PATH: u64 = 5000;
const LONGEST_PERIOD: usize = 64;
const PERIODS_TRIED: usize = 6;
/// Only the disturbances of a cycle's last ticks are solved for.
const FREE_TICKS: usize = 8;
const MOST_STEPS: usize = 100;

impl Judge<'_> {
    /// A counterexample that goes round one of the near-cycles of a trial for ever.
    pub fn lasso(&self, trial: &Trial, rng: &mut Rng) -> Option<Counterexample> {
        if self.model.disturbances().iter().all(|each| each.is_discrete()) {
            return None;
        }
        let disturbances = |tick: u64| trial.disturbances_at(self.model, tick);
        let path = self.path(&trial.start, disturbances, self.length.min(LONGEST_PATH));
        self.near_cycles(&path).into_iter().find_map(|(first, period)| {
            let guess: Vec<Vec<f64>> = (first..first + period).map(|tick| disturbances(tick as u64)).collect();
            let cycle = self.close(&path[first], &guess, rng)?;
            self.without_lead_in(&path[first], &cycle, rng).or_else(|| {
                let lead: Vec<Vec<f64>> = (0..first as u64).map(disturbances).collect();
                self.go_round(&trial.start, &lead, &cycle)
            })
        })
    }

    fn go_round(&self, start: &[f64], lead: &[Vec<f64>], cycle: &[Vec<f64>]) -> Option<Counterexample> {
        let disturbances =
            |tick: u64| lead.get(tick as usize).unwrap_or_else(|| &cycle[(tick as usize - lead.len()) % cycle.len()]);
        self.counterexample(start, |tick| disturbances(tick).clone(), limits::TRACE_TICKS)
    }

    /// Where the cycle runs through starts, a round one of them makes a witness with no lead-in.
    fn without_lead_in(&self, anchor: &[f64], cycle: &[Vec<f64>], rng: &mut Rng) -> Option<Counterexample> {
        let mut space = StartSpace::new(self.model, self.check.region.clone());
        let mut start = anchor[..self.model.state().len()].to_vec();
        let mut attempt = |space: &mut StartSpace, start: &[f64]| {
            let empty = [start, &vec![0.0; self.verdict.memory.len()]].concat();
            self.go_round(start, &[], &space.contains(start).then(|| self.close(&empty, cycle, rng))??)
        };
        let mut found = attempt(&mut space, &start)?;
        for index in 0..start.len() {
            for rounded in space.roundings(index, start[index]) {
                let mut rounder = start.clone();
                rounder[index] = rounded;
                if let Some(simpler) = attempt(&mut space, &rounder) {
                    (found, start) = (simpler, rounder);
                    break;
                }
            }
        }
        Some(found)
    }

    /// The first tick and the period of the stretches that end nearest to where they began, the shortest first.
    fn near_cycles(&self, path: &[Vec<f64>]) -> Vec<(usize, usize)> {
        let state = self.model.state();
        let agree = |a: &[f64], b: &[f64]| {
            (0..a.len()).all(|index| a[index] == b[index] || state.get(index).is_some_and(|each| !each.is_discrete()))
        };
        let nearest = |period: usize| {
            let firsts = (0..path.len().saturating_sub(period)).filter(|at| agree(&path[*at], &path[at + period]));
            let gap = |first: usize| scaled_gap(self.model, &path[first], &path[first + period]).sqrt();
            firsts.map(|first| (gap(first) / period as f64, first, period)).min_by(|a, b| a.0.total_cmp(&b.0))
        };
        let mut found: Vec<(f64, usize, usize)> = (1..=LONGEST_PERIOD).filter_map(nearest).collect();
        // The shortest are always tried, since they make the plainest witnesses.
        let short = found.len().min(2);
        found[short..].sort_by(|a, b| a.0.total_cmp(&b.0));
        found.truncate(PERIODS_TRIED);
        found.sort_by_key(|cycle| cycle.2);
        found.into_iter().map(|(_, first, period)| (first, period)).collect()
    }

    /// Disturbances under which the state and memory `anchor` come back exactly, as near to nominal as will do.
    fn close(&self, anchor: &[f64], guess: &[Vec<f64>], rng: &mut Rng) -> Option<Vec<Vec<f64>>> {
        let nominal = vec![nominal_disturbances(self.model); guess.len()];
        [nominal, guess.to_vec()].into_iter().find_map(|cycle| self.solve(anchor, cycle, rng))
    }

    /// Newton's method with the least step that stays in the disturbances' ranges.
    fn solve(&self, anchor: &[f64], mut cycle: Vec<Vec<f64>>, rng: &mut Rng) -> Option<Vec<Vec<f64>>> {
        let (state, disturbances) = (self.model.state(), self.model.disturbances());
        let continuous = || (0..disturbances.len()).filter(|index| !disturbances[*index].is_discrete());
        let free_ticks = cycle.len().saturating_sub(FREE_TICKS)..cycle.len();
        let unknowns: Vec<(usize, usize)> =
            free_ticks.flat_map(|tick| continuous().map(move |at| (tick, at))).collect();
        let miss = |end: &[f64]| {
            DVector::from_fn(state.len(), |at, _| match &state[at] {
                variable if variable.is_discrete() => 0.0,
                variable => difference(variable, anchor[at], end[at]) / width(variable),
            })
        };
        let (mut least, mut slopes) = (f64::INFINITY, DMatrix::zeros(state.len(), unknowns.len()));
        for step in 0..MOST_STEPS {
            let end = self.after(anchor, &cycle)?;
            if end.iter().zip(anchor).all(|(a, b)| a.to_bits() == b.to_bits()) {
                return Some(cycle);
            }
            let error = miss(&end);
            let is_rounding = error.norm() < 1e-13;
            if !is_rounding && step > 2 && error.norm() > 0.9 * least {
                return None;
            }
            least = least.min(error.norm());
            for (column, &(tick, at)) in unknowns.iter().enumerate().filter(|_| step == 0 || !is_rounding) {
                let (mut nudged, variable) = (cycle.clone(), &disturbances[at]);
                let nudge = if cycle[tick][at] > variable.nominal() { -1e-6 } else { 1e-6 };
                nudged[tick][at] += nudge * width(variable);
                let slope = (miss(&self.after(anchor, &nudged)?) - &error) / nudge;
                // One that is pressed against the end of its range can do no more.
                let is_spent = variable.range().contains(&cycle[tick][at]) && slope.dot(&error) * nudge > 0.0;
                slopes.set_column(column, &if is_spent { slope * 0.0 } else { slope });
            }
            let normal = &slopes * slopes.transpose();
            let damping = DMatrix::identity(state.len(), state.len()) * (1e-12 * normal.trace());
            let change = slopes.transpose() * (normal + damping).cholesky()?.solve(&error);
            for (&(tick, at), change) in unknowns.iter().zip(&change) {
                // In the last bits the map is a staircase, on which equal steps could hop to and fro for ever.
                let share = if is_rounding { 1.5 * rng.f64() } else { 1.0 };
                let [lo, hi] = disturbances[at].range();
                cycle[tick][at] = (cycle[tick][at] - share * change * (hi - lo)).max(lo).min(hi);
            }
        }
        None
    }

    /// The state and memory after a tick under each of `disturbance_rows`, unless the run stops.
    fn after(&self, from: &[f64], disturbance_rows: &[Vec<f64>]) -> Option<Vec<f64>> {
        let (carried, slots) = (self.carried(), self.model.disturbance_slots());
        let mut point = self.verdict.start(from);
        point.set_all(&carried, from);
        let goes_on = disturbance_rows.iter().all(|values| {
            point.set_all(&slots, values);
            self.verdict.tick(&mut point).is_none()
        });
        goes_on.then(|| point.get_all(&carried))
    }
}
