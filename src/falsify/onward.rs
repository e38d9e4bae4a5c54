//! Follows the worst runs on from where sampling left them: past the horizon, and round their cycles.

use super::effort::{Effort, NARROW_TICK, TickAllowance};
use super::findings::Figures;
use super::greedy::GreedyRule;
use super::hunt::Hunt;
use super::space::nominal_disturbances;
use super::trial::Trial;
use crate::error::Result;
use crate::limits;

/// How many times the horizon a run is followed at most.
const LONGER: u64 = 16;

impl Hunt<'_> {
    pub(super) fn follow_onward(&mut self, effort: Effort) -> Result<()> {
        let judge = self.judge;
        let ticks = judge.lane_ticks(effort) / NARROW_TICK;
        let last = (LONGER * judge.length).min(limits::TRACE_TICKS).min(ticks);
        if (judge.obligation.must_end || judge.obligation.is_open_ended()) && !self.findings.has_broken_run() {
            self.seek_cycle(last.max(judge.length), ticks);
        }
        if judge.obligation.last_tick().is_none() && last > judge.length && self.findings.counterexample.is_none() {
            self.go_past_horizon(last, effort)?;
        }
        self.progress.fail_if_cancelled()
    }

    /// A run that was cut off may yet repeat, and a slow one may be made to.
    fn seek_cycle(&mut self, last: u64, ticks: u64) {
        let Self { judge, findings, progress, rng, .. } = self;
        let mut allowance = TickAllowance { left: ticks, progress };
        let found = findings.worst_first().find_map(|(score, trial)| {
            let follow = |allowance: &mut TickAllowance, environment: &dyn Fn(u64) -> _, last: u64, expected: u64| {
                allowance
                    .spend(expected)
                    .then(|| judge.counterexample_until(&trial.start, environment, last, progress))?
            };
            let own = |tick| trial.environment_at(judge.model, tick);
            let nominal = |_| nominal_disturbances(judge.model).into();
            (judge.lasso(trial, rng, &mut allowance))
                .or_else(|| (!score.met).then(|| follow(&mut allowance, &own, last, last))?)
                .or_else(|| follow(&mut allowance, &nominal, judge.length, score.ticks))
        });
        findings.counterexample = found;
    }

    /// A run that makes no progress may break the claim much later, as when a battery drains. Each goes on under its
    /// own disturbances, and under greedy ones. Only a run that breaks the claim counts in the figures.
    fn go_past_horizon(&mut self, last: u64, effort: Effort) -> Result<()> {
        let (judge, mut ticks_left) = (self.judge, self.judge.lane_ticks(effort));
        let unfinished = self.findings.worst_first().filter(|(score, _)| !score.met);
        let leads: Vec<Trial> = unfinished.map(|(_, trial)| trial.clone()).collect();
        let greedy = [GreedyRule::Flip, GreedyRule::Linger(2), GreedyRule::Approach(2)];
        let greedy = greedy.into_iter().filter(|rule| judge.can_follow(*rule));
        for rule in [None].into_iter().chain(greedy.map(Some)) {
            let cost = (last + 1) * rule.map_or(1, |rule| judge.greedy_cost(rule));
            let leads = &leads[..leads.len().min((ticks_left / 2 / cost) as usize)];
            if leads.is_empty() || ticks_left < NARROW_TICK * last || self.findings.has_broken_run() {
                break;
            }
            ticks_left = ticks_left.saturating_sub((cost * leads.len() as u64).max(NARROW_TICK * last));
            let trials = match rule {
                Some(rule) => judge.greedy(leads, judge.length..=last, rule, &self.progress)?,
                None => leads.to_vec(),
            };
            let scores = judge.run(&trials, last, &self.progress)?;
            for (score, trial) in scores.into_iter().zip(&trials).filter(|(score, _)| score.broken) {
                self.findings.figures = self.findings.figures.merge(Figures::of(&score));
                self.findings.keep(score, trial);
            }
        }
        Ok(())
    }
}
