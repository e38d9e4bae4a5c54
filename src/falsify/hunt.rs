//! The search for a run that breaks a claim: wide sampling first, then local search from the worst runs.

use fastrand::Rng;

use super::clearance::SampledClearance;
use super::greedy::LOOKAHEADS;
use super::judge::{Counterexample, Judge};
use super::space::{StartSpace, nominal_disturbances, plain_disturbances};
use super::trial::{DisturbanceSource, Score, Trial};
use crate::error::Result;
use crate::eval::{Dice, LANES, Point};
use crate::limits;
use crate::model::Region;
use crate::progress::Progress;
use crate::sample::{Density, Disturbances, Rollouts, Run, Starts};
use crate::tick::{Environment, Obligation};

/// About how many ticks each stage may spend, unless the user sets the density.
const STAGE_TICKS: u64 = 30_000_000;
const LANDMARKS: usize = 1024;
/// The worst runs that are kept for each aim. Each is the head of a local search.
const KEPT: usize = 8;
const MOST_ROUNDS: u64 = 24;

/// What makes one run worse than another.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Aim {
    Slow,
    Near,
    Restless,
}

impl Aim {
    fn badness(self, score: &Score) -> (bool, f64) {
        let figure = match self {
            Self::Slow if let Some(wait) = score.wait => wait as f64,
            Self::Slow => score.ticks as f64 + if score.met { 0.0 } else { 0.5 },
            Self::Near => -score.margin,
            Self::Restless => -score.rest,
        };
        (score.broken, figure)
    }
}

/// The figures of many runs. Times are ticks.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Figures {
    pub runs: u64,
    total_ticks: u64,
    /// The runs that were cut off before they met or broke the claim.
    pub unfinished: u64,
    /// The longest run that met the claim's goal, or the longest wait for an answer.
    pub tau: Option<u64>,
    /// The least margin. A discrete test scores `Graph::FAR`.
    pub margin: Option<f64>,
    /// The shortest rest.
    pub rest: Option<u64>,
}

impl Figures {
    fn of(score: &Score) -> Self {
        Self {
            runs: 1,
            total_ticks: score.ticks,
            unfinished: u64::from(!score.met && !score.broken && score.wait.is_none()),
            tau: score.wait.or(score.met.then_some(score.ticks)),
            margin: (score.margin < f64::INFINITY).then_some(score.margin),
            rest: score.rest.is_finite().then_some(score.rest as u64),
        }
    }

    fn merge(self, other: Self) -> Self {
        Self {
            runs: self.runs + other.runs,
            total_ticks: self.total_ticks + other.total_ticks,
            unfinished: self.unfinished + other.unfinished,
            tau: self.tau.max(other.tau),
            margin: self.margin.into_iter().chain(other.margin).min_by(f64::total_cmp),
            rest: self.rest.into_iter().chain(other.rest).min(),
        }
    }
}

/// What a hunt has found so far.
#[derive(Default)]
pub(crate) struct Findings {
    pub figures: Figures,
    /// Verified on the one-point evaluator.
    pub counterexample: Option<Counterexample>,
    /// For `safeguards`, the least distance found from the success region to a state that is no start.
    pub max_step: Option<f64>,
    /// For each aim, the worst runs, the very worst first.
    pub worst: Vec<Vec<(Score, Trial)>>,
    /// Starts from all over the region.
    pub spread: Vec<Vec<f64>>,
}

pub(crate) struct Hunt<'a> {
    pub findings: Findings,
    judge: &'a Judge<'a>,
    density: &'a Density,
    progress: &'a Progress,
    aims: Vec<Aim>,
    /// The rules for the disturbances under which each start is sampled.
    rules: Vec<Disturbances>,
    rng: Rng,
}

/// The figures of a rollout, and the index and score of the worst run for each aim.
type Tally = (Figures, [Option<(u64, Score)>; 3]);

impl<'a> Hunt<'a> {
    pub fn new(judge: &'a Judge<'a>, density: &'a Density, seed: u64, progress: &'a Progress) -> Self {
        let Obligation { obstacle, must_end, awaits, stays, least_rest, .. } = judge.obligation;
        let wanted = [
            (Aim::Near, obstacle.is_some()),
            (Aim::Slow, must_end || awaits || stays),
            (Aim::Restless, least_rest.is_some()),
        ];
        let aims: Vec<Aim> = wanted.into_iter().filter(|aim| aim.1).map(|aim| aim.0).collect();
        let mut rng = Rng::with_seed(seed);
        let mut rules: Vec<Disturbances> =
            plain_disturbances(judge.model, 8).into_iter().map(Disturbances::Constant).collect();
        if !(judge.model.disturbances().is_empty() && judge.verdict.sites.is_empty()) {
            rules.push(Disturbances::Uniform { seed: rng.u64(..) });
            rules.extend([0, 2, 5].map(|hold| Disturbances::Extreme { seed: rng.u64(..), hold }));
        }
        if !judge.verdict.sites.is_empty() {
            rules.push(Disturbances::Extreme { seed: rng.u64(..), hold: 9 });
        }
        let findings = Findings { worst: vec![Vec::new(); aims.len()], ..Findings::default() };
        Self { findings, judge, density, progress, aims, rules, rng }
    }

    /// Follows a few random runs for their figures, where all runs are about to be enumerated. Returns whether
    /// there is any start.
    pub fn briefly(&mut self) -> Result<bool> {
        const RUNS: usize = 16;
        self.findings.spread = self.landmarks(&self.judge.check.region, LANDMARKS);
        let rule = Disturbances::Uniform { seed: self.rng.u64(..) };
        let starts = self.findings.spread.iter().cycle().take(RUNS);
        let trial =
            |start: &Vec<f64>| Trial::new(start.clone(), DisturbanceSource::Drawn(rule.clone(), self.rng.u64(..)));
        let trials: Vec<Trial> = starts.map(trial).collect();
        self.run(&trials)?.into_iter().zip(&trials).for_each(|(score, trial)| self.keep(score, trial));
        Ok(!trials.is_empty())
    }

    /// Takes a run as the counterexample if it breaks the claim by tick `last`, and says whether it does.
    pub fn consider(&mut self, start: &[f64], environment: impl Fn(u64) -> Environment, last: u64) -> bool {
        let is_start = StartSpace::new(self.judge.model, self.judge.check.region.clone()).contains(start);
        let found = is_start.then(|| self.judge.counterexample(start, environment, last.min(limits::TRACE_TICKS)));
        let Some(found) = found.flatten() else { return false };
        self.findings.counterexample = Some(self.judge.pruned(found, self.progress));
        true
    }

    /// Hunts over all the starts. Returns whether it found any.
    pub fn everywhere(&mut self) -> Result<bool> {
        let Judge { model, check, .. } = self.judge;
        let region = &check.region;
        // Made first, so that a bad grid is refused before any work.
        let asked = Starts::new(model, region, self.density)?;
        self.findings.spread = self.landmarks(region, LANDMARKS);
        if self.findings.spread.is_empty() {
            return Ok(false);
        }
        self.sample(&Starts::list(region, &self.findings.spread))?;
        if *self.density == Density::Automatic {
            let points = (self.affordable_runs() / self.rules.len() as u64).clamp(LANES as u64, Starts::DEFAULT_POINTS);
            self.sample(&Starts::new(model, region, &Starts::automatic(region, points))?)?;
        } else {
            self.sample(&asked)?;
        }
        if let Some(SampledClearance { max_step, counterexample }) = self.judge.clearance(&mut self.rng) {
            (self.findings.max_step, self.findings.counterexample) = (max_step, counterexample);
        }
        self.close_in(&self.findings.spread.clone()).map(|()| true)
    }

    /// Hunts again from boxes of starts, such as the cells that resist a proof. Each has a `[lo, hi]` for each variable.
    pub fn again_from(&mut self, boxes: &[Vec<[f64; 2]>]) -> Result<()> {
        const MOST_BOXES: usize = 512;
        let region = &self.judge.check.region;
        let mut starts = Vec::new();
        for ends in boxes.iter().step_by(boxes.len().div_ceil(MOST_BOXES).max(1)) {
            if let Some(part) = super::space::part_of(region, ends) {
                starts.extend(self.landmarks(&part, (LANDMARKS / boxes.len()).max(8)));
            }
        }
        if starts.is_empty() {
            return Ok(());
        }
        // The old runs have had their local search, and would crowd out the new ones.
        let fresh = vec![Vec::new(); self.aims.len()];
        let old = std::mem::replace(&mut self.findings.worst, fresh);
        let hunted = self.sample(&Starts::list(region, &starts)).and_then(|()| self.close_in(&starts));
        // Also after a cancellation, since a result needs a worst run.
        old.into_iter().flatten().for_each(|(score, trial)| self.keep(score, &trial));
        hunted
    }

    /// Starts at the corners and faces of a region, inside it and on the edge of its `from`, in random order.
    fn landmarks(&mut self, region: &Region, count: usize) -> Vec<Vec<f64>> {
        let mut space = StartSpace::new(self.judge.model, region.clone());
        let points = space.landmarks(count, &mut self.rng);
        let (mut inside, outside): (Vec<_>, Vec<_>) = points.into_iter().partition(|point| space.contains(point));
        if inside.is_empty() {
            inside.extend(self.find_start(&mut space, &outside, 32 * count));
        }
        let found = inside.len();
        for _ in (0..count / 4).filter(|_| found > 0 && !outside.is_empty()) {
            let (from, to) = (self.rng.usize(..inside.len()), self.rng.usize(..outside.len()));
            inside.push(space.towards(&inside[from], &outside[to]));
        }
        self.rng.shuffle(&mut inside);
        inside
    }

    /// Goes down the margin of `from`, for a region so small that sampling misses it.
    fn find_start(&mut self, space: &mut StartSpace, outside: &[Vec<f64>], steps: usize) -> Option<Vec<f64>> {
        let (mut graph, slots) = (self.judge.model.graph().clone(), self.judge.model.state_slots());
        let margin = graph.margin(space.region.from?);
        let mut point = Point::new(&graph);
        let mut margin_at = |state: &[f64]| {
            point.set_all(&slots, state);
            point.value(margin).min(f64::INFINITY)
        };
        let scored = outside.iter().map(|state| (margin_at(state), state.clone()));
        let mut best = scored.min_by(|a, b| a.0.total_cmp(&b.0))?;
        for _ in 0..steps {
            let state = space.near(&best.1, 0.5f64.powi(self.rng.i32(0..56)), &mut self.rng);
            if space.contains(&state) {
                return Some(state);
            }
            if margin_at(&state) <= best.0 {
                best = (margin_at(&state), state);
            }
        }
        None
    }

    fn affordable_runs(&self) -> u64 {
        let Figures { runs, total_ticks, .. } = self.findings.figures;
        STAGE_TICKS / (total_ticks / runs.max(1) + 1)
    }

    /// Rolls out every start under every rule for the disturbances.
    fn sample(&mut self, starts: &Starts) -> Result<()> {
        let (judge, progress) = (self.judge, self.progress);
        for rule in self.rules.clone() {
            let merge = |(figures, mut worst): Tally, other: Tally| {
                for ((worst, other), aim) in worst.iter_mut().zip(other.1).zip(&self.aims) {
                    let rank = |run: Option<(u64, Score)>| run.map(|(index, score)| (aim.badness(&score), !index));
                    if rank(other) > rank(*worst) {
                        *worst = other;
                    }
                }
                (figures.merge(other.0), worst)
            };
            let add = |tally: &mut Tally, run: &Run| {
                let score = judge.score(run.stop, run.ticks, run.cycles, |slot| run.get(slot));
                *tally = merge(*tally, (Figures::of(&score), [Some((run.index, score)); 3]));
            };
            let rollouts = Rollouts {
                machine: &judge.figures.machine,
                starts,
                horizon: judge.length,
                disturbances: &rule,
                progress,
            };
            let (figures, worst) = rollouts.fold(add, merge)?;
            self.findings.figures = self.findings.figures.merge(figures);
            for (index, score) in worst.into_iter().flatten() {
                let start = starts.state(index);
                self.keep(
                    score,
                    &Trial::new(start.clone(), DisturbanceSource::Drawn(rule.clone(), starts.key(&rule, index))),
                );
            }
        }
        Ok(())
    }

    fn keep(&mut self, score: Score, trial: &Trial) {
        for (worst, aim) in self.findings.worst.iter_mut().zip(&self.aims) {
            let at = worst.partition_point(|kept| aim.badness(&kept.0) >= aim.badness(&score));
            if at < KEPT {
                worst.insert(at, (score, trial.clone()));
                worst.truncate(KEPT);
            }
        }
    }

    fn run(&mut self, trials: &[Trial]) -> Result<Vec<Score>> {
        let scores = self.judge.run(trials, self.progress)?;
        self.findings.figures = scores.iter().map(Figures::of).fold(self.findings.figures, Figures::merge);
        Ok(scores)
    }

    /// Makes the worst runs worse, then looks among them for a counterexample.
    fn close_in(&mut self, spread: &[Vec<f64>]) -> Result<()> {
        for index in 0..self.aims.len() {
            self.disturb_greedily(index, spread)?;
            self.search_locally(index)?;
            self.disturb_greedily(index, &[])?;
        }
        if let Some(found) = self.find_counterexample()? {
            self.findings.counterexample = Some(self.judge.simplified(found, self.progress)?);
        }
        Ok(())
    }

    fn disturb_greedily(&mut self, aim: usize, others: &[Vec<f64>]) -> Result<()> {
        if self.judge.model.disturbances().is_empty() {
            return Ok(());
        }
        let worst = self.findings.worst[aim].iter().map(|(_, trial)| &trial.start);
        let starts: Vec<Vec<f64>> = worst.chain(others).take(LANES).cloned().collect();
        for lookahead in LOOKAHEADS {
            let trials = self.judge.greedy(&starts, self.aims[aim], lookahead, self.progress)?;
            self.run(&trials)?.into_iter().zip(&trials).for_each(|(score, trial)| self.keep(score, trial));
        }
        Ok(())
    }

    /// Each round varies each of the worst runs a little, and goes on from the worst of its variants.
    fn search_locally(&mut self, aim: usize) -> Result<()> {
        let mut space = StartSpace::new(self.judge.model, self.judge.check.region.clone());
        let (mut heads, aim) = (self.findings.worst[aim].clone(), self.aims[aim]);
        let (variants, choices) = (LANES / heads.len(), plain_disturbances(self.judge.model, 64));
        let longest = heads.iter().map(|head| head.0.ticks).max().unwrap_or(0);
        for round in 0..(STAGE_TICKS / (longest + 1) / LANES as u64).clamp(1, MOST_ROUNDS) {
            let parents = heads.iter().flat_map(|head| std::iter::repeat_n(head, variants));
            let trials: Vec<Trial> = parents.map(|head| self.vary(head, round, &mut space, &choices)).collect();
            for (index, (score, trial)) in self.run(&trials)?.into_iter().zip(trials).enumerate() {
                // Whole ticks make plateaus, which only a move between equals can cross.
                if aim.badness(&score) >= aim.badness(&heads[index / variants].0) {
                    heads[index / variants] = (score, trial);
                }
            }
        }
        heads.iter().for_each(|(score, trial)| self.keep(*score, trial));
        Ok(())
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

    /// Follows the worst runs on the one-point evaluator. One that was cut off may yet fail, repeat, or be made to.
    fn find_counterexample(&mut self) -> Result<Option<Counterexample>> {
        const LONGER: u64 = 16;
        let Self { judge, findings, progress, rng, .. } = self;
        let may_be_endless = judge.obligation.must_end || judge.obligation.is_open_ended();
        let last = if may_be_endless { (LONGER * judge.length).min(limits::TRACE_TICKS) } else { judge.length };
        let worst = || findings.worst.iter().flatten();
        for (_, trial) in worst().filter(|(score, _)| score.broken) {
            if let Some(found) =
                judge.counterexample(&trial.start, |tick| trial.environment_at(judge.model, tick), last)
            {
                return Ok(Some(found));
            }
        }
        if !may_be_endless {
            return Ok(None);
        }
        for (score, trial) in worst() {
            progress.fail_if_cancelled()?;
            let disturbances = |tick| trial.environment_at(judge.model, tick);
            let nominal = |_| nominal_disturbances(judge.model);
            let found = (judge.lasso(trial, rng))
                .or_else(|| {
                    judge.counterexample(&trial.start, disturbances, if score.met { score.ticks } else { last })
                })
                .or_else(|| judge.counterexample(&trial.start, nominal, judge.length));
            if found.is_some() {
                return Ok(found);
            }
        }
        Ok(None)
    }
}
