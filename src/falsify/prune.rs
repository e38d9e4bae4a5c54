//! Leaves a counterexample only the choices that matter.
//!
//! Each change of a draw or of a disturbance is taken back if the run then still breaks the claim, and no later.

use std::sync::Arc;

use super::effort::TickAllowance;
use super::judge::{Counterexample, Judge};
use super::space::nominal_disturbances;
use crate::eval::Draws;
use crate::progress::Progress;

/// About how many ticks all attempts together may take.
const MOST_TICKS: u64 = 200_000;

struct Pruning<'a> {
    judge: &'a Judge<'a>,
    best: Counterexample,
    allowance: TickAllowance<'a>,
}

impl Judge<'_> {
    pub fn pruned(&self, found: Counterexample, progress: &Progress) -> Counterexample {
        let mut pruning = Pruning { judge: self, best: found, allowance: TickAllowance { left: MOST_TICKS, progress } };
        // Random draws change in most ticks, so it pays to try first whether a site need change at all.
        for (index, site) in self.verdict.sites.iter().enumerate() {
            if pruning.best.draws.windows(2).any(|pair| pair[0].listed(index) != pair[1].listed(index)) {
                (0..site.options).any(|option| pruning.set_draws(index, 0, u64::MAX, &[option]));
            }
        }
        let (nominal, mut tick) = (nominal_disturbances(self.model), 0);
        while tick <= pruning.best.ticks && !pruning.allowance.is_spent() {
            let before = tick.checked_sub(1).map_or(nominal.clone().into(), |tick| pruning.best.environment_at(tick));
            (0..self.verdict.sites.len()).for_each(|site| pruning.keep_draws(site, tick, before.draws.listed(site)));
            (0..nominal.len()).for_each(|index| pruning.keep_disturbance(index, tick, before.disturbances[index]));
            tick += 1;
        }
        pruning.best
    }
}

impl Pruning<'_> {
    fn attempt(&mut self, edit: impl FnOnce(&mut Counterexample)) -> bool {
        if !self.allowance.spend(self.best.ticks + 1) {
            return false;
        }
        let mut edited = self.best.clone();
        edit(&mut edited);
        let found = self.judge.counterexample_until(
            &edited.start,
            |tick| edited.environment_at(tick),
            edited.ticks,
            self.allowance.progress,
        );
        // Another way to break the claim, such as a tick that never returns, would tell another story.
        found.filter(|found| found.violation.is_like(&edited.violation)).map(|found| self.best = found).is_some()
    }

    fn keep_draws(&mut self, site: usize, tick: u64, before: &[usize]) {
        let Some(rest @ [first, ..]) = self.best.draws.get(tick as usize..) else { return };
        if first.listed(site) != before {
            let length = rest.iter().take_while(|draws| draws.listed(site) == first.listed(site)).count();
            self.set_draws(site, tick, length as u64, before);
        }
    }

    fn set_draws(&mut self, site: usize, first: u64, length: u64, options: &[usize]) -> bool {
        let sites = self.judge.verdict.sites.len();
        self.attempt(|edited| {
            let mut last: Option<(Draws, Draws)> = None;
            for draws in edited.draws.iter_mut().skip(first as usize).take(length as usize) {
                if last.as_ref().is_none_or(|last| last.0 != *draws) {
                    let list = |at| if at == site { options } else { draws.listed(at) }.to_vec();
                    last = Some((draws.clone(), Draws::Listed(Arc::new((0..sites).map(list).collect()))));
                }
                last.iter().for_each(|last| *draws = last.1.clone());
            }
        })
    }

    fn keep_disturbance(&mut self, index: usize, tick: u64, before: f64) {
        let Some(now) = self.best.disturbances.get(tick as usize).map(|row| row[index]) else { return };
        if now != before && self.judge.model.disturbances()[index].is_discrete() {
            self.attempt(|edited| {
                let rows = edited.disturbances[tick as usize..].iter_mut();
                rows.take_while(|row| row[index] == now).for_each(|row| row[index] = before);
            });
        }
    }
}
