//! Runs that each have disturbances of their own, and how bad each turns out.

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;

use super::judge::{Counterexample, Judge, Violation};
use super::space::nominal_disturbances;
use crate::error::Result;
use crate::eval::{Dice, Draws, LANES, Lanes, Mask};
use crate::expr::Slot;
use crate::model::Model;
use crate::progress::Progress;
use crate::sample::Disturbances;
use crate::tick::{Environment, Machine, Stop};

/// The disturbances of each tick, written out.
#[derive(Debug)]
struct DisturbanceScript {
    /// One row after another.
    rows: Vec<f64>,
    /// So many of the last rows go round for ever.
    period: usize,
}

impl DisturbanceScript {
    fn row(&self, tick: usize, width: usize) -> &[f64] {
        let (count, period) = (self.rows.len() / width, self.period.min(self.rows.len() / width));
        let row = if tick < count { tick } else { count - period + (tick - count) % period };
        &self.rows[row * width..][..width]
    }
}

/// A start and the disturbances to run it under.
#[derive(Clone, Debug)]
pub(crate) struct Trial {
    pub start: Vec<f64>,
    /// The rule for the disturbances and the dice, and the key of its draws.
    rule: Disturbances,
    key: u64,
    /// It takes the place of the rule's disturbances.
    script: Option<Arc<DisturbanceScript>>,
    /// Ticks with other disturbances than those. Later entries win.
    pub edits: Vec<(Range<u64>, Vec<f64>)>,
    /// Likewise, ticks with other dice.
    pub rerolls: Vec<(Range<u64>, Dice)>,
}

impl Trial {
    pub fn drawn(start: Vec<f64>, rule: Disturbances, key: u64) -> Self {
        Self { start, rule, key, script: None, edits: Vec::new(), rerolls: Vec::new() }
    }

    pub fn nominal(model: &Model, start: Vec<f64>) -> Self {
        Self::drawn(start, Disturbances::Constant(nominal_disturbances(model)), 0)
    }

    /// Its start and its disturbances, which keep to their cycle if they have one. Its draws belong to its own tree.
    pub fn of_counterexample(model: &Model, found: &Counterexample) -> Self {
        let period = if let Violation::Repeats { from } = found.violation { found.ticks - from } else { 1 };
        Self::nominal(model, found.start.clone()).scripted(found.disturbances.concat(), period as usize)
    }

    /// This trial with other disturbances: these rows, of which the last `period` go round for ever.
    pub fn scripted(&self, rows: Vec<f64>, period: usize) -> Self {
        Self { script: Some(Arc::new(DisturbanceScript { rows, period })), edits: Vec::new(), ..self.clone() }
    }

    fn disturbance(&self, model: &Model, index: usize, tick: u64) -> f64 {
        match (self.edits.iter().rfind(|edit| edit.0.contains(&tick)), &self.script) {
            (Some((_, values)), _) => values[index],
            (None, Some(script)) => script.row(tick as usize, model.disturbances().len())[index],
            (None, None) => self.rule.value(index, &model.disturbances()[index], self.key, tick),
        }
    }

    fn dice(&self, tick: u64) -> Dice {
        let reroll = self.rerolls.iter().rfind(|edit| edit.0.contains(&tick));
        reroll.map_or_else(|| self.rule.dice(self.key, tick), |(_, dice)| *dice)
    }

    pub fn environment_at(&self, model: &Model, tick: u64) -> Environment {
        Environment { disturbances: self.disturbances_at(model, tick), draws: Draws::Rolled(self.dice(tick)) }
    }

    pub fn disturbances_at(&self, model: &Model, tick: u64) -> Vec<f64> {
        (0..model.disturbances().len()).map(|index| self.disturbance(model, index, tick)).collect()
    }
}

/// The figures of one run.
#[derive(Clone, Copy, Debug)]
pub struct Score {
    pub ticks: u64,
    /// Whether it came to the end that the claim asks for.
    pub met: bool,
    pub broken: bool,
    /// Infinite where the claim has no such figure.
    pub margin: f64,
    pub rest: f64,
    /// The longest wait for an answer, where the claim asks for one.
    pub wait: Option<u64>,
}

impl Judge<'_> {
    /// Scores a run of the machine that gives figures, whose slots `get` reads.
    pub fn score(&self, stop: Option<&Stop>, ticks: u64, cycles: bool, get: impl Fn(Slot) -> f64) -> Score {
        let figure = |slot: Option<Slot>| slot.map(&get).filter(|value| !value.is_nan()).unwrap_or(f64::INFINITY);
        let (margin, rest) = (figure(self.figures.least_margin), figure(self.figures.least_rest));
        let met = stop == Some(&Stop::Met);
        let broken = (stop.is_some() && !met)
            || (cycles && self.obligation.must_end)
            || self.obligation.deadline.is_some_and(|within| ticks + u64::from(!met) > within)
            || self.figures.hit.is_some_and(|hit| get(hit) != 0.0)
            || self.obligation.least_rest.is_some_and(|least| rest < least as f64);
        Score { ticks, met, broken, margin, rest, wait: self.figures.longest_wait.map(|slot| get(slot) as u64) }
    }

    /// Runs trials on the lanes, to tick `last` at most.
    pub fn run(&self, trials: &[Trial], last: u64, progress: &Progress) -> Result<Vec<Score>> {
        progress.plan(trials.len() as u64);
        let batches: Result<Vec<_>> =
            trials.par_chunks(LANES).map(|batch| self.run_batch(batch, last, progress)).collect();
        Ok(batches?.concat())
    }

    fn run_batch(&self, trials: &[Trial], last: u64, progress: &Progress) -> Result<Vec<Score>> {
        let machine = &self.figures.machine;
        let mut lanes = started(machine, trials.iter().map(|trial| trial.start.as_slice()));
        let mut live = Mask::from_fn(|lane| lane < trials.len());
        let mut ends = vec![(None, last); trials.len()];
        for tick in 0..=last {
            progress.fail_if_cancelled()?;
            for (index, each) in self.model.disturbances().iter().enumerate() {
                live.lanes()
                    .for_each(|lane| lanes.set(each.slot, lane, trials[lane].disturbance(self.model, index, tick)));
            }
            if !machine.sites.is_empty() {
                live.lanes().for_each(|lane| lanes.set_dice(lane, trials[lane].dice(tick)));
            }
            lanes.tick(live);
            for &(id, stopped) in lanes.stopped() {
                let stop = machine.stop(id);
                if stop.tick(tick) <= last {
                    stopped.lanes().for_each(|lane| ends[lane] = (Some(stop), stop.tick(tick)));
                }
                live &= !stopped;
            }
            if !live.any() {
                break;
            }
        }
        progress.advance(trials.len() as u64);
        let score = |(lane, (stop, ticks))| self.score(stop, ticks, false, |slot| lanes.get(slot, lane));
        Ok(ends.into_iter().enumerate().map(score).collect())
    }
}

/// Lanes with a run at each of `starts`.
pub fn started<'a, 's>(machine: &'a Machine, starts: impl Iterator<Item = &'s [f64]>) -> Lanes<'a> {
    let lanes = Lanes::new(machine.tape());
    for (lane, start) in starts.enumerate() {
        machine.model.state().iter().zip(start).for_each(|(variable, value)| lanes.set(variable.slot, lane, *value));
        machine.tallies.iter().for_each(|(slot, initial)| lanes.set(*slot, lane, *initial));
    }
    lanes
}
