//! Turns a run that nearly repeats into one that repeats bit for bit in all that matters, by solving for its disturbances.

use std::sync::Arc;

use fastrand::Rng;
use nalgebra::{DMatrix, DVector};

use super::cycle::CycleSlice;
use super::effort::TickAllowance;
use super::judge::{Counterexample, GivenRun, Judge};
use super::space::{StartSpace, difference, nominal_disturbances, width};
use super::trial::Trial;
use crate::limits;

const LONGEST_PATH: u64 = 5000;
const LONGEST_PERIOD: usize = 64;
const PERIODS_TRIED: usize = 6;
/// Only the disturbances of a cycle's last ticks are solved for.
const FREE_TICKS: usize = 8;
const MOST_STEPS: usize = 100;
/// Comparing a state with those of the ticks after it costs about so many ticks.
const TICKS_TO_COMPARE: u64 = 4;

/// The search for disturbances that close a cycle.
struct Lasso<'a, 'p> {
    judge: &'a Judge<'a>,
    /// What must come back.
    slice: Arc<CycleSlice>,
    /// The continuous variables among that.
    axes: Vec<usize>,
    rng: &'a mut Rng,
    allowance: &'a mut TickAllowance<'p>,
}

impl Judge<'_> {
    /// A counterexample that goes round one of the near-cycles of a trial for ever.
    pub fn lasso(&self, trial: &Trial, rng: &mut Rng, allowance: &mut TickAllowance) -> Option<Counterexample> {
        if self.model.disturbances().iter().all(|each| each.is_discrete()) || allowance.is_spent() {
            return None;
        }
        let disturbances = |tick: u64| trial.disturbances_at(self.model, tick);
        let (environment, progress) = (&|tick| disturbances(tick).into(), allowance.progress);
        let last = self.length.min(LONGEST_PATH);
        let trail = self.trail(&GivenRun { start: &trial.start, environment, progress }, 0, last)?;
        let (path, state) = (&trail.states, self.model.state());
        allowance.spend(TICKS_TO_COMPARE * path.len() as u64);
        // What only the way into a stall reads need not come back.
        let slice = self.slice_from(&trail, if path.len() as u64 > last { path.len() / 2 } else { 0 });
        let is_axis = |at: &usize| state.get(*at).is_some_and(|variable| !variable.is_discrete());
        let axes = slice.carried.iter().copied().filter(is_axis).collect();
        let mut lasso = Lasso { judge: self, slice, axes, rng, allowance };
        lasso.near_cycles(path).into_iter().find_map(|(first, period)| {
            let guess: Vec<Vec<f64>> = (first..first + period).map(|tick| disturbances(tick as u64)).collect();
            let cycle = lasso.close(&path[first], &guess)?;
            lasso.without_lead_in(&path[first], &cycle).or_else(|| {
                let lead: Vec<Vec<f64>> = (0..first as u64).map(disturbances).collect();
                lasso.go_round(&trial.start, &lead, &cycle)
            })
        })
    }
}

impl Lasso<'_, '_> {
    fn go_round(&self, start: &[f64], lead: &[Vec<f64>], cycle: &[Vec<f64>]) -> Option<Counterexample> {
        let disturbances =
            |tick: u64| lead.get(tick as usize).unwrap_or_else(|| &cycle[(tick as usize - lead.len()) % cycle.len()]);
        let deadline = self.judge.obligation.deadline.filter(|within| *within <= limits::TRACE_TICKS);
        let last = deadline.unwrap_or((lead.len() + 2 * cycle.len()) as u64);
        self.judge.counterexample_until(start, |tick| disturbances(tick).clone(), last, self.allowance.progress)
    }

    /// Where the cycle runs through starts, a round one of them makes a witness with no lead-in.
    fn without_lead_in(&mut self, anchor: &[f64], cycle: &[Vec<f64>]) -> Option<Counterexample> {
        let judge = self.judge;
        let mut space = StartSpace::new(judge.model, judge.check.region.clone());
        let mut start = anchor[..judge.model.state().len()].to_vec();
        let mut attempt = |space: &mut StartSpace, start: &[f64]| {
            let empty = [start, &vec![0.0; judge.verdict.memory.len()]].concat();
            let closed = space.contains(start).then(|| self.close(&empty, cycle))??;
            self.go_round(start, &[], &closed)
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
        let discrete: Vec<usize> = self.slice.carried.iter().copied().filter(|at| !self.axes.contains(at)).collect();
        let agree = |a: &[f64], b: &[f64]| discrete.iter().all(|at| a[*at] == b[*at]);
        let nearest = |period: usize| {
            let firsts = (0..path.len().saturating_sub(period)).filter(|at| agree(&path[*at], &path[at + period]));
            let gap =
                |first: usize| self.miss(&path[first], &path[first + period]).map(|each| each * each).sum::<f64>();
            firsts.map(|first| (gap(first).sqrt() / period as f64, first, period)).min_by(|a, b| a.0.total_cmp(&b.0))
        };
        let mut found: Vec<(f64, usize, usize)> = (1..=LONGEST_PERIOD).filter_map(nearest).collect();
        // The shortest are always tried, since they make the plainest witnesses.
        let short = found.len().min(2);
        found[short..].sort_by(|a, b| a.0.total_cmp(&b.0));
        found.truncate(PERIODS_TRIED);
        found.sort_by_key(|cycle| cycle.2);
        found.into_iter().map(|(_, first, period)| (first, period)).collect()
    }

    /// How far each axis ends from where it began, in widths of its range.
    fn miss(&self, anchor: &[f64], end: &[f64]) -> impl Iterator<Item = f64> {
        let state = self.judge.model.state();
        self.axes.iter().map(move |at| difference(&state[*at], anchor[*at], end[*at]) / width(&state[*at]))
    }

    /// Disturbances under which the state and memory `anchor` come back, as near to nominal as will do.
    fn close(&mut self, anchor: &[f64], guess: &[Vec<f64>]) -> Option<Vec<Vec<f64>>> {
        let nominal = vec![nominal_disturbances(self.judge.model); guess.len()];
        [nominal, guess.to_vec()].into_iter().find_map(|cycle| self.solve(anchor, cycle))
    }

    /// Newton's method with the least step that stays in the disturbances' ranges.
    fn solve(&mut self, anchor: &[f64], mut cycle: Vec<Vec<f64>>) -> Option<Vec<Vec<f64>>> {
        let (axes, disturbances) = (self.axes.len(), self.judge.model.disturbances());
        let continuous = || (0..disturbances.len()).filter(|index| !disturbances[*index].is_discrete());
        let free_ticks = cycle.len().saturating_sub(FREE_TICKS)..cycle.len();
        let unknowns: Vec<(usize, usize)> =
            free_ticks.flat_map(|tick| continuous().map(move |at| (tick, at))).collect();
        let miss = |lasso: &Self, end: &[f64]| DVector::from_iterator(axes, lasso.miss(anchor, end));
        let (mut least, mut slopes) = (f64::INFINITY, DMatrix::zeros(axes, unknowns.len()));
        for step in 0..MOST_STEPS {
            let end = self.after(anchor, &cycle)?;
            if self.slice.agrees(anchor, &end) {
                return Some(cycle);
            }
            let error = miss(self, &end);
            let is_rounding = error.norm() < 1e-13;
            if !is_rounding && step > 2 && error.norm() > 0.9 * least {
                return None;
            }
            least = least.min(error.norm());
            for (column, &(tick, at)) in unknowns.iter().enumerate().filter(|_| step == 0 || !is_rounding) {
                let (mut nudged, variable) = (cycle.clone(), &disturbances[at]);
                let nudge = if cycle[tick][at] > variable.nominal() { -1e-6 } else { 1e-6 };
                nudged[tick][at] += nudge * width(variable);
                let end = self.after(anchor, &nudged)?;
                let slope = (miss(self, &end) - &error) / nudge;
                // One that is pressed against the end of its range can do no more.
                let is_spent = variable.range().contains(&cycle[tick][at]) && slope.dot(&error) * nudge > 0.0;
                slopes.set_column(column, &if is_spent { slope * 0.0 } else { slope });
            }
            let normal = &slopes * slopes.transpose();
            let damping = DMatrix::identity(axes, axes) * (1e-12 * normal.trace());
            let change = slopes.transpose() * (normal + damping).cholesky()?.solve(&error);
            for (&(tick, at), change) in unknowns.iter().zip(&change) {
                // In the last bits the map is a staircase, on which equal steps could hop to and fro for ever.
                let share = if is_rounding { 1.5 * self.rng.f64() } else { 1.0 };
                let [lo, hi] = disturbances[at].range();
                cycle[tick][at] = (cycle[tick][at] - share * change * (hi - lo)).max(lo).min(hi);
            }
        }
        None
    }

    /// The state and memory after a tick under each of `disturbance_rows`, unless the run stops or the search must.
    fn after(&mut self, from: &[f64], disturbance_rows: &[Vec<f64>]) -> Option<Vec<f64>> {
        self.allowance.spend(disturbance_rows.len() as u64 + 1).then_some(())?;
        let (carried, slots) = (self.judge.carried(), self.judge.model.disturbance_slots());
        let mut point = self.judge.verdict.start(from);
        point.set_all(&carried, from);
        let goes_on = disturbance_rows.iter().all(|values| {
            point.set_all(&slots, values);
            self.judge.verdict.tick(&mut point).is_none()
        });
        goes_on.then(|| point.get_all(&carried))
    }
}
