//! Makes the worst runs worse: by greedy disturbances, and by a local search.

use super::effort::{Effort, NARROW_TICK};
use super::findings::Aim;
use super::greedy::GreedyRule;
use super::hunt::Hunt;
use super::space::{StartSpace, plain_disturbances};
use super::trial::{Score, Trial};
use crate::error::Result;
use crate::eval::{Dice, LANES};

const MOST_ROUNDS: u64 = 24;
/// With few runs to spend, a local search has narrower rounds before it has fewer than this.
const FEWEST_ROUNDS: u64 = 8;
/// Ticks after which a greedy rule's last choices go on.
const LONGEST_GREEDY: u64 = 20_000;

impl Hunt<'_> {
    /// It begins from the starts of the worst runs, and from `others`.
    pub(super) fn flip_guards(&mut self, others: &[Vec<f64>], effort: Effort) -> Result<()> {
        self.disturb_greedily(&[GreedyRule::Flip], self.findings.aims.len() - 1, others, effort)
    }

    /// The greedy rules begin likewise.
    pub(super) fn worsen(&mut self, others: &[Vec<f64>], effort: Effort) -> Result<()> {
        for (index, aim) in self.findings.aims.clone().into_iter().enumerate() {
            let rule = if aim == Aim::Near { GreedyRule::Approach } else { GreedyRule::Linger };
            // A push shows in the next tick's margin, but a force needs two more.
            let rules = [2, 4].map(rule);
            self.disturb_greedily(&rules, index, others, effort)?;
            self.search_locally(index, effort)?;
            self.disturb_greedily(&rules, index, &[], effort)?;
        }
        Ok(())
    }

    fn disturb_greedily(
        &mut self,
        rules: &[GreedyRule],
        aim: usize,
        others: &[Vec<f64>],
        effort: Effort,
    ) -> Result<()> {
        let judge = self.judge;
        for rule in rules {
            let worst = &self.findings.worst[aim];
            if judge.model.disturbances().is_empty() || self.findings.has_broken_run() {
                break;
            }
            let last = judge.length.min(LONGEST_GREEDY);
            // A greedy rule often makes a run far longer.
            let expected = worst.iter().map(|(score, _)| 4 * score.ticks).max().unwrap_or(last).min(last) + 1;
            let affordable = judge.lane_ticks(effort) / rules.len() as u64 / (expected * judge.greedy_cost(*rule));
            // So few would leave most lanes idle, and cost as much as more.
            if affordable * judge.greedy_cost(*rule) < NARROW_TICK {
                continue;
            }
            // No figure leads to the few starts from which a guard can be flipped for long.
            let most = if *rule == GreedyRule::Flip { LANES } else { judge.greedy_batch() };
            let starts = worst.iter().map(|(_, trial)| &trial.start).chain(others).take(most.min(affordable as usize));
            let leads: Vec<Trial> = starts.map(|start| Trial::nominal(judge.model, start.clone())).collect();
            self.try_out(&judge.greedy(&leads, 0..=last, *rule, &self.progress)?)?;
        }
        Ok(())
    }

    /// Each round varies each of the worst runs a little, and goes on from the worst of its variants.
    fn search_locally(&mut self, aim: usize, effort: Effort) -> Result<()> {
        let mut space = StartSpace::new(self.judge.model, self.judge.check.region.clone());
        let (mut heads, aim) = (self.findings.worst[aim].clone(), self.findings.aims[aim]);
        let Some(longest) = heads.iter().map(|head| head.0.ticks).max() else { return Ok(()) };
        let runs = self.judge.lane_ticks(effort) / (longest + 1);
        let width = (runs / FEWEST_ROUNDS).clamp(NARROW_TICK, LANES as u64);
        let (variants, choices) = (width as usize / heads.len(), plain_disturbances(self.judge.model, 64));
        for round in 0..(runs / width).min(MOST_ROUNDS) {
            if heads.iter().any(|head| head.0.broken) {
                break;
            }
            let parents = heads.iter().flat_map(|head| std::iter::repeat_n(head, variants));
            let trials: Vec<Trial> = parents.map(|head| self.vary(head, round, &mut space, &choices)).collect();
            let Ok(scores) = self.run(&trials) else { break };
            for (index, (score, trial)) in scores.into_iter().zip(trials).enumerate() {
                // Whole ticks make plateaus, which only a move between equals can cross.
                if aim.badness(&score) >= aim.badness(&heads[index / variants].0) {
                    heads[index / variants] = (score, trial);
                }
            }
        }
        heads.iter().for_each(|(score, trial)| self.findings.keep(*score, trial));
        self.progress.fail_if_cancelled()
    }

    fn vary(
        &mut self,
        (score, parent): &(Score, Trial),
        round: u64,
        space: &mut StartSpace,
        choices: &[Vec<f64>],
    ) -> Trial {
        let (rng, mut trial) = (&mut self.rng, parent.clone());
        if !self.judge.verdict.sites.is_empty() && rng.bool() {
            let first = rng.u64(0..=score.ticks);
            trial.rerolls.push((first..first + 1 + (score.ticks >> rng.u32(0..12)), Dice::Steady(rng.u64(..))));
        } else if choices.len() > 1 && rng.bool() {
            let length = 1 + (score.ticks >> rng.u32(0..=score.ticks.max(1).ilog2() + 1));
            let end = 1 + rng.u64(0..score.ticks + length);
            trial.edits.push((end.saturating_sub(length)..end, choices[rng.usize(..choices.len())].clone()));
        } else {
            let target = space.near(&parent.start, 0.5f64.powi(rng.i32(1..8 + round as i32)), rng);
            trial.start = space.towards(&parent.start, &target);
        }
        trial
    }
}
