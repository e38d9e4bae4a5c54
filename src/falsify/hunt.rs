//! The search for a run that breaks a claim, as a queue of stages: a first look, and then the same more thoroughly.
//!
//! It ends at the first witness. Whoever drives it says when it goes on, how far and until when.

use std::collections::VecDeque;

use fastrand::Rng;

use super::clearance::SampledClearance;
use super::effort::Effort;
use super::findings::{Aim, Figures, Findings};
use super::judge::{Counterexample, Judge, Violation};
use super::space::{StartSpace, part_of};
use super::trial::{Score, Trial};
use crate::error::Result;
use crate::limits;
use crate::model::Extent;
use crate::progress::Progress;
use crate::sample::{Density, Disturbances, Starts};
use crate::tick::Environment;

const LANDMARKS: usize = 1024;
/// How many of its worst runs a hunt offers to the other checks, and the most of theirs that it tries.
const OFFERED: usize = 4;
const MOST_ADOPTED: usize = 64;

enum HuntStage {
    /// The first landmarks, and the sets of `safeguards`. It gives every figure that a result has.
    Opening,
    Landmarks,
    Interior,
    /// Disturbances that flip a guard in every tick.
    Flipping,
    Worsening,
    /// The worst runs, past the horizon and round their cycles.
    Onward,
    /// Runs that other checks have found.
    Adopted(Vec<Trial>),
    /// All of the above, from starts that resist a proof.
    Suspects(Vec<Vec<f64>>),
}

pub(crate) struct Hunt<'a> {
    pub findings: Findings,
    pub(super) judge: &'a Judge<'a>,
    pub(super) density: &'a Density,
    /// It stops the stage that is running.
    pub(super) progress: Progress,
    /// The rules for the disturbances under which each start is sampled.
    pub(super) rules: Vec<Disturbances>,
    pub(super) rng: Rng,
    /// The landmarks that are still to be sampled, corners first.
    pub(super) unsampled: Vec<Vec<f64>>,
    pub(super) sampled_density: Option<Density>,
    stages: VecDeque<(HuntStage, Effort)>,
    /// Whether a stage was stopped on the way. None is taken twice.
    has_lost_stage: bool,
    /// Whether the counterexample is to stay as short as it is.
    is_shortest: bool,
}

impl<'a> Hunt<'a> {
    /// `None` if no start is found.
    pub fn new(judge: &'a Judge<'a>, density: &'a Density, seed: u64) -> Option<Self> {
        use HuntStage::{Flipping, Interior, Landmarks, Onward, Opening, Worsening};
        let (mut rng, aims) = (Rng::with_seed(seed), Aim::all_of(&judge.obligation));
        let first = [Opening, Landmarks, Interior, Flipping, Worsening, Onward].map(|stage| (stage, Effort::FirstLook));
        // More samples seldom show what the first did not, so the search for a stall comes before them.
        let stalls = [(Flipping, Effort::Thorough), (Onward, Effort::Aimed)];
        let later = [Landmarks, Interior, Worsening, Onward].map(|stage| (stage, Effort::Thorough));
        let mut hunt = Self {
            findings: Findings { worst: vec![Vec::new(); aims.len()], aims, ..Findings::default() },
            judge,
            density,
            progress: Progress::default(),
            rules: super::sampling::rules(judge, &mut rng),
            rng,
            unsampled: Vec::new(),
            sampled_density: None,
            stages: first.into_iter().chain(stalls).chain(later).collect(),
            has_lost_stage: false,
            is_shortest: false,
        };
        let region = &judge.check.region;
        hunt.findings.spread = hunt.landmarks(region, LANDMARKS);
        let is_inner = |(extent, value): (&Extent, &f64)| matches!(extent, Extent::Range(ends) if ends.iter().all(|end| end.value != *value));
        hunt.unsampled.clone_from(&hunt.findings.spread);
        hunt.unsampled.sort_by_cached_key(|start| region.extents.iter().zip(start).any(is_inner));
        (!hunt.unsampled.is_empty()).then_some(hunt)
    }

    /// Takes its stages up to the first that needs more than this effort, unless it finds a witness or is stopped.
    pub fn go_on(&mut self, most: Effort, progress: &Progress) {
        self.progress = progress.clone();
        if self.findings.counterexample.is_none() {
            // A glance may have left some.
            self.verify_broken_runs();
        }
        let is_due = |hunt: &Self| {
            hunt.findings.counterexample.is_none() && hunt.stages.front().is_some_and(|(_, effort)| *effort <= most)
        };
        while is_due(self)
            && !progress.is_cancelled()
            && let Some((stage, effort)) = self.stages.pop_front()
        {
            self.has_lost_stage |= self.take(stage, effort).is_err();
            self.verify_broken_runs();
        }
        self.findings.is_cut_short = self.has_lost_stage || is_due(self);
    }

    fn take(&mut self, stage: HuntStage, effort: Effort) -> Result<()> {
        match stage {
            HuntStage::Opening => {
                self.sample_landmarks(effort)?;
                if let Some(SampledClearance { max_step, counterexample }) =
                    self.judge.clearance(&mut self.rng, &self.progress)
                {
                    (self.findings.max_step, self.findings.counterexample) = (max_step, counterexample);
                }
                self.progress.fail_if_cancelled()
            }
            HuntStage::Landmarks if !self.can_sample_more(effort) => Ok(()),
            HuntStage::Landmarks => self.sample_landmarks(effort),
            HuntStage::Interior => self.sample_interior(effort),
            HuntStage::Flipping => self.flip_guards(&self.findings.spread.clone(), effort),
            HuntStage::Worsening => self.worsen(&self.findings.spread.clone(), effort),
            HuntStage::Onward => self.follow_onward(effort),
            HuntStage::Adopted(trials) => self.apart(|hunt| {
                let affordable = hunt.affordable_starts(effort) as usize * hunt.rules.len();
                hunt.try_out(&trials[..trials.len().min(affordable)])?;
                hunt.follow_onward(effort)
            }),
            HuntStage::Suspects(mut starts) => self.apart(|hunt| {
                hunt.rng.shuffle(&mut starts);
                starts.truncate(hunt.affordable_starts(Effort::Thorough) as usize);
                hunt.sample(&Starts::list(&hunt.judge.check.region, &starts))?;
                hunt.flip_guards(&starts, effort)?;
                hunt.worsen(&starts, effort)?;
                hunt.follow_onward(effort)
            }),
        }
    }

    /// Has some work begin with no worst runs. The old ones have had their search, and would crowd out the new.
    fn apart(&mut self, work: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let fresh = vec![Vec::new(); self.findings.aims.len()];
        let old = std::mem::replace(&mut self.findings.worst, fresh);
        let result = work(self);
        old.into_iter().flatten().for_each(|(score, trial)| self.findings.keep(score, &trial));
        result
    }

    /// Follows a few random runs for their figures, where all runs are about to be enumerated or their share counted.
    pub fn glance(&mut self, progress: &Progress) {
        const RUNS: usize = 16;
        let rule = Disturbances::Uniform { seed: self.rng.u64(..) };
        let starts = self.findings.spread.iter().cycle().take(RUNS);
        let trials: Vec<Trial> =
            starts.map(|start| Trial::drawn(start.clone(), rule.clone(), self.rng.u64(..))).collect();
        self.progress = progress.clone();
        self.findings.is_cut_short = self.try_out(&trials).is_err();
    }

    /// Takes a shortest run as the counterexample if it breaks the claim by tick `last`, and says whether it does.
    pub fn consider(
        &mut self,
        start: &[f64],
        environment: impl Fn(u64) -> Environment,
        last: u64,
        progress: &Progress,
    ) -> bool {
        let is_start = StartSpace::new(self.judge.model, self.judge.check.region.clone()).contains(start);
        let last = last.min(limits::TRACE_TICKS);
        let found = is_start.then(|| self.judge.counterexample_until(start, environment, last, progress));
        let Some(found) = found.flatten() else { return false };
        (self.findings.counterexample, self.is_shortest) = (Some(found), true);
        true
    }

    /// Plans to hunt from these boxes of starts, in place of any that still wait. Each has a `[lo, hi]` for each variable.
    pub fn suspect(&mut self, boxes: &[Vec<[f64; 2]>]) {
        const MOST_BOXES: usize = 512;
        let mut starts = Vec::new();
        for ends in boxes.iter().step_by(boxes.len().div_ceil(MOST_BOXES).max(1)) {
            if let Some(part) = part_of(&self.judge.check.region, ends) {
                starts.extend(self.landmarks(&part, (LANDMARKS / boxes.len()).max(8)));
            }
        }
        if !starts.is_empty() {
            self.stages.retain(|(stage, _)| !matches!(stage, HuntStage::Suspects(_)));
            self.stages.push_back((HuntStage::Suspects(starts), Effort::Aimed));
        }
    }

    /// Plans to try first the witnesses and the worst runs of other checks of the model, where they have its starts.
    pub fn adopt<'o>(&mut self, others: impl Iterator<Item = &'o Findings> + Clone) {
        let model = self.judge.model;
        let witnesses = others.clone().filter_map(|other| other.counterexample.as_ref());
        let worst = others.flat_map(|other| other.worst_first().take(OFFERED)).map(|(_, trial)| trial.clone());
        let mut space = StartSpace::new(model, self.judge.check.region.clone());
        let trials = witnesses.map(|found| Trial::of_counterexample(model, found)).chain(worst);
        let trials: Vec<Trial> = trials.filter(|trial| space.contains(&trial.start)).take(MOST_ADOPTED).collect();
        if !trials.is_empty() {
            self.stages.push_front((HuntStage::Adopted(trials), Effort::FirstLook));
        }
    }

    /// Makes the counterexample easier to read, for as long as it may.
    pub fn simplify(&mut self, progress: &Progress) {
        let simpler = |found: Counterexample| match found.violation {
            Violation::Exposed { .. } => found,
            _ if self.is_shortest => self.judge.pruned(found, progress),
            _ => self.judge.simplified(found, progress),
        };
        self.findings.counterexample = self.findings.counterexample.take().map(simpler);
    }

    /// Runs trials, and counts their figures.
    pub(super) fn run(&mut self, trials: &[Trial]) -> Result<Vec<Score>> {
        let scores = self.judge.run(trials, self.judge.length, &self.progress)?;
        self.findings.figures = scores.iter().map(Figures::of).fold(self.findings.figures, Figures::merge);
        Ok(scores)
    }

    /// The same, and keeps the worst.
    pub(super) fn try_out(&mut self, trials: &[Trial]) -> Result<()> {
        self.run(trials)?.into_iter().zip(trials).for_each(|(score, trial)| self.findings.keep(score, trial));
        Ok(())
    }

    /// Follows the runs that broke the claim on the lanes again, and prefers one that does so far sooner.
    /// Any is as good as a witness, so no deadline stops this before it has one.
    fn verify_broken_runs(&mut self) {
        let (judge, mut soonest) = (self.judge, None::<Counterexample>);
        for (score, trial) in self.findings.worst_first().filter(|(score, _)| score.broken) {
            let environment = |tick| trial.environment_at(judge.model, tick);
            let found = match &soonest {
                None => judge.counterexample(&trial.start, environment, score.ticks.max(judge.length)),
                Some(so_far) => judge.counterexample_until(&trial.start, environment, so_far.ticks / 2, &self.progress),
            };
            soonest = found.or(soonest);
        }
        self.findings.counterexample = soonest.or(self.findings.counterexample.take());
    }
}
