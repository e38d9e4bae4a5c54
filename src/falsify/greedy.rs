//! Disturbances chosen tick by tick to do the most harm a few ticks on.

use std::ops::RangeInclusive;

use rayon::prelude::*;

use super::judge::Judge;
use super::space::{plain_disturbances, scaled_gap};
use super::trial::{Trial, started};
use crate::error::Result;
use crate::eval::{LANES, Mask};
use crate::expr::Slot;
use crate::progress::Progress;
use crate::tick::{Detail, Machine, Stop, Tick};

const MOST_CHOICES: usize = 16;
/// More than any motion in a tick costs.
const COST_OF_NO_FLIP: f64 = 1e6;

/// Which choice wins, if none breaks the claim. Some rules say for how many ticks each choice is held on trial.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum GreedyRule {
    /// The one that comes nearest the obstacle.
    Approach(usize),
    /// The one that moves least.
    Linger(usize),
    /// Of those under which other leaves act than in the last tick, the one that moves least. Two actions that take
    /// turns can undo each other, and each switch halts one.
    Flip,
}

impl GreedyRule {
    fn lookahead(self) -> usize {
        match self {
            Self::Approach(ticks) | Self::Linger(ticks) => ticks,
            Self::Flip => 1,
        }
    }
}

impl Judge<'_> {
    pub(super) fn can_follow(&self, rule: GreedyRule) -> bool {
        !self.model.disturbances().is_empty()
            && (self.figures.margin.is_some() || !matches!(rule, GreedyRule::Approach(_)))
    }

    /// About the ticks on the lanes that one tick of one run takes, with its copying and its scoring.
    pub(super) fn greedy_cost(&self, rule: GreedyRule) -> u64 {
        (plain_disturbances(self.model, MOST_CHOICES).len() * (rule.lookahead() + 2)) as u64
    }

    /// How many runs fit the lanes, where each has a lane for each choice of disturbances.
    pub(super) fn greedy_batch(&self) -> usize {
        LANES / plain_disturbances(self.model, MOST_CHOICES).len()
    }

    /// Trials that go as `leads` do until these ticks, and then by the rule.
    pub(super) fn greedy(
        &self,
        leads: &[Trial],
        ticks: RangeInclusive<u64>,
        rule: GreedyRule,
        progress: &Progress,
    ) -> Result<Vec<Trial>> {
        let batch = |leads: &[Trial]| self.greedy_on_lanes(leads, ticks.clone(), rule, progress);
        Ok(leads.par_chunks(self.greedy_batch()).map(batch).collect::<Result<Vec<_>>>()?.concat())
    }

    /// A machine that knows nothing of the claim, and the slots in which it leaves the acting leaves.
    fn acting_machine(&self) -> &(Machine, Vec<Slot>) {
        self.acting.get_or_init(|| {
            let mut tick = Tick::decide(self.model, &self.check.tree, Detail::Plain);
            if !self.obligation.outlasts_tree {
                tick.when_finished(|tick, _, _| tick.stop(Stop::Met));
            }
            let seats = tick.record_acting();
            tick.set_inputs();
            (tick.advance(), seats)
        })
    }

    fn greedy_on_lanes(
        &self,
        leads: &[Trial],
        ticks: RangeInclusive<u64>,
        rule: GreedyRule,
        progress: &Progress,
    ) -> Result<Vec<Trial>> {
        let (machine, seats) = match rule {
            GreedyRule::Flip => (&self.acting_machine().0, self.acting_machine().1.as_slice()),
            _ => (&self.figures.machine, [].as_slice()),
        };
        let (choices, lookahead) = (plain_disturbances(self.model, MOST_CHOICES), rule.lookahead());
        let carried: Vec<Slot> = [self.model.state_slots(), machine.memory.clone()].concat();
        let group = |run: usize| run * choices.len()..(run + 1) * choices.len();
        let mut lanes = started(machine, leads.iter().flat_map(|lead| choices.iter().map(|_| lead.start.as_slice())));
        for (index, each) in self.model.disturbances().iter().enumerate() {
            lanes.fill(each.slot, |lane| choices[lane % choices.len()][index]);
        }
        // For each run: the disturbances of its ticks so far, one row after another, and who acted in the last.
        let (mut rows, mut acted) = (vec![Vec::new(); leads.len()], vec![vec![0.0; seats.len()]; leads.len()]);
        for (run, lead) in leads.iter().enumerate().filter(|_| *ticks.start() > 0) {
            let mut point = machine.start(&lead.start);
            for tick in 0..*ticks.start() {
                progress.fail_if_cancelled()?;
                let environment = lead.environment_at(self.model, tick);
                machine.tick_in(&mut point, &environment);
                rows[run].extend(environment.disturbances);
            }
            group(run).for_each(|lane| carried.iter().for_each(|slot| lanes.set(*slot, lane, point.get(*slot))));
            acted[run] = point.get_all(seats);
        }
        let mut live = Mask::from_fn(|lane| lane / choices.len() < leads.len());
        // Each lane's state and memory before the first tick, after it, and after the last.
        let mut copies = [(); 3].map(|()| vec![0.0; LANES * carried.len()]);
        let row = |lane: usize| lane * carried.len()..(lane + 1) * carried.len();
        for _ in ticks {
            progress.fail_if_cancelled()?;
            let (mut going, mut survivors, mut cost) = (live, live, [0.0; LANES]);
            for ahead in 0..=lookahead {
                if ahead <= 1 || ahead == lookahead {
                    for lane in live.lanes() {
                        let values = copies[ahead.min(2)][row(lane)].iter_mut().zip(&carried);
                        values.for_each(|(value, slot)| *value = lanes.get(*slot, lane));
                    }
                }
                if ahead == lookahead {
                    break;
                }
                lanes.tick(going);
                if let (GreedyRule::Approach(_), Some(margin)) = (rule, self.figures.margin) {
                    going.lanes().for_each(|lane| cost[lane] += lanes.get(margin, lane));
                }
                for &(stop, stopped) in lanes.stopped() {
                    let end = if *machine.stop(stop) == Stop::Met { f64::MAX / (ahead + 1) as f64 } else { f64::MIN };
                    stopped.lanes().for_each(|lane| cost[lane] = end);
                    going &= !stopped;
                }
                if ahead == 0 {
                    survivors = going;
                }
            }
            for lane in going.lanes().filter(|_| !matches!(rule, GreedyRule::Approach(_))) {
                cost[lane] = scaled_gap(self.model, &copies[0][row(lane)], &copies[lookahead.min(2)][row(lane)]);
                if seats.iter().zip(&acted[lane / choices.len()]).all(|(seat, was)| lanes.get(*seat, lane) == *was) {
                    cost[lane] += if rule == GreedyRule::Flip { COST_OF_NO_FLIP } else { 0.0 };
                }
            }
            let before = std::mem::replace(&mut live, Mask::NONE);
            for run in (0..leads.len()).filter(|run| before.contains(group(*run).start)) {
                let best = group(run).min_by(|a, b| cost[*a].total_cmp(&cost[*b])).expect("there is a nominal choice");
                rows[run].extend(&choices[best % choices.len()]);
                acted[run].iter_mut().zip(seats).for_each(|(was, seat)| *was = lanes.get(*seat, best));
                for lane in group(run).filter(|_| survivors.contains(best)) {
                    carried.iter().zip(&copies[1][row(best)]).for_each(|(slot, value)| lanes.set(*slot, lane, *value));
                    live.insert(lane);
                }
            }
            if !live.any() {
                break;
            }
        }
        let period = if rule == GreedyRule::Flip { 2 } else { 1 };
        Ok(leads.iter().zip(rows).map(|(lead, rows)| lead.scripted(rows, period)).collect())
    }
}
