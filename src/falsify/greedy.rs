//! Disturbances chosen tick by tick to do the most harm a few ticks on.

use std::sync::Arc;

use super::hunt::Aim;
use super::judge::Judge;
use super::space::{plain_disturbances, scaled_gap};
use super::trial::{DisturbanceSource, Trial, started};
use crate::error::Result;
use crate::eval::{LANES, Mask};
use crate::expr::Slot;
use crate::progress::Progress;
use crate::tick::Stop;

/// Ticks for which each choice is held on trial. A push shows in the next tick's margin, but a force needs two more.
pub const LOOKAHEADS: [usize; 2] = [2, 4];
const MOST_CHOICES: usize = 16;
/// Ticks after which the last choice goes on.
const LONGEST: u64 = 20_000;

impl Judge<'_> {
    /// Trials from as many of `starts` as fit the lanes, where each has a lane for each choice of disturbances.
    ///
    /// The choice that breaks the claim wins, else the one that comes nearest the obstacle or, to delay, that moves least.
    pub fn greedy(&self, starts: &[Vec<f64>], aim: Aim, lookahead: usize, progress: &Progress) -> Result<Vec<Trial>> {
        let (machine, choices) = (&self.figures.machine, plain_disturbances(self.model, MOST_CHOICES));
        let starts = &starts[..starts.len().min(LANES / choices.len())];
        let group = |run: usize| run * choices.len()..(run + 1) * choices.len();
        let mut lanes = started(machine, starts.iter().flat_map(|start| choices.iter().map(|_| start.as_slice())));
        for (index, each) in self.model.disturbances().iter().enumerate() {
            lanes.fill(each.slot, |lane| choices[lane % choices.len()][index]);
        }
        let carried: Vec<Slot> = [self.model.state_slots(), machine.memory.clone()].concat();
        let (mut live, mut disturbance_rows) =
            (Mask::from_fn(|lane| lane / choices.len() < starts.len()), vec![vec![]; starts.len()]);
        // Each lane's state and memory before the first tick, after it, and after the last.
        let mut copies = [(); 3].map(|()| vec![0.0; LANES * carried.len()]);
        let row = |lane: usize| lane * carried.len()..(lane + 1) * carried.len();
        for _ in 0..=self.length.min(LONGEST) {
            progress.fail_if_cancelled()?;
            let (mut going, mut survivors, mut cost) = (live, live, [0.0; LANES]);
            for ahead in 0..=lookahead {
                if let Some(copy) = [0, 1, lookahead].iter().position(|at| *at == ahead) {
                    for lane in live.lanes() {
                        let values = copies[copy][row(lane)].iter_mut().zip(&carried);
                        values.for_each(|(value, slot)| *value = lanes.get(*slot, lane));
                    }
                }
                if ahead == lookahead {
                    break;
                }
                lanes.tick(going);
                if let Some(margin) = self.figures.margin.filter(|_| aim == Aim::Near) {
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
            for lane in going.lanes().filter(|_| aim != Aim::Near) {
                cost[lane] = scaled_gap(self.model, &copies[0][row(lane)], &copies[2][row(lane)]);
            }
            let before = std::mem::replace(&mut live, Mask::NONE);
            for run in (0..starts.len()).filter(|run| before.contains(group(*run).start)) {
                let best = group(run).min_by(|a, b| cost[*a].total_cmp(&cost[*b])).expect("there is a nominal choice");
                disturbance_rows[run].push(choices[best % choices.len()].clone());
                for lane in group(run).filter(|_| survivors.contains(best)) {
                    carried.iter().zip(&copies[1][row(best)]).for_each(|(slot, value)| lanes.set(*slot, lane, *value));
                    live.insert(lane);
                }
            }
            if !live.any() {
                break;
            }
        }
        Ok(starts
            .iter()
            .zip(disturbance_rows)
            .map(|(start, disturbances)| Trial::new(start.clone(), DisturbanceSource::Listed(Arc::new(disturbances))))
            .collect())
    }
}
