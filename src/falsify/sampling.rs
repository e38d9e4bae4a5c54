//! The wide part of a hunt: many starts, each under several rules for the disturbances.

use fastrand::Rng;
use rayon::prelude::*;

use super::effort::{Effort, NARROW_TICK};
use super::findings::Figures;
use super::hunt::Hunt;
use super::judge::Judge;
use super::space::{StartSpace, plain_disturbances};
use super::trial::{Score, Trial};
use crate::error::Result;
use crate::eval::Point;
use crate::model::Region;
use crate::sample::{Density, Disturbances, Rollouts, Run, Starts};

/// Starting and scoring a run costs about so many ticks.
const TICKS_TO_START: u64 = 16;

/// The figures of a rollout, and the index and score of the worst run for each aim.
type Tally = (Figures, [Option<(u64, Score)>; 3]);

/// The rules for the disturbances under which each start is sampled.
pub fn rules(judge: &Judge, rng: &mut Rng) -> Vec<Disturbances> {
    let mut rules: Vec<Disturbances> =
        plain_disturbances(judge.model, 8).into_iter().map(Disturbances::Constant).collect();
    if !(judge.model.disturbances().is_empty() && judge.verdict.sites.is_empty()) {
        rules.push(Disturbances::Uniform { seed: rng.u64(..) });
        rules.extend([0, 2, 5].map(|hold| Disturbances::Extreme { seed: rng.u64(..), hold }));
    }
    if !judge.verdict.sites.is_empty() {
        rules.push(Disturbances::Extreme { seed: rng.u64(..), hold: 9 });
    }
    rules
}

impl Hunt<'_> {
    /// Starts at the corners and faces of a region, inside it and on the edge of its `from`, in random order.
    pub(super) fn landmarks(&mut self, region: &Region, count: usize) -> Vec<Vec<f64>> {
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

    /// How many starts can be sampled under every rule. Until some have been, each run is taken to be the longest.
    pub(super) fn affordable_starts(&self, effort: Effort) -> u64 {
        let Figures { runs, total_ticks, .. } = self.findings.figures;
        let ticks = total_ticks.checked_div(runs).unwrap_or(self.judge.length) + TICKS_TO_START;
        (self.judge.lane_ticks(effort) / ticks / self.rules.len() as u64).max(self.fewest_starts())
    }

    /// Fewer starts than this take no less time.
    fn fewest_starts(&self) -> u64 {
        NARROW_TICK.div_ceil(self.rules.len() as u64)
    }

    /// Whether a stage that only adds more starts is worth its least cost.
    pub(super) fn can_sample_more(&self, effort: Effort) -> bool {
        effort > Effort::FirstLook || self.affordable_starts(effort) > self.fewest_starts()
    }

    /// Samples the next of the landmarks that are left.
    pub(super) fn sample_landmarks(&mut self, effort: Effort) -> Result<()> {
        let count = self.unsampled.len().min(self.affordable_starts(effort) as usize);
        let starts: Vec<Vec<f64>> = self.unsampled.drain(..count).collect();
        if starts.is_empty() { Ok(()) } else { self.sample(&Starts::list(&self.judge.check.region, &starts)) }
    }

    /// Samples the starts that were asked for, or else as many as the effort allows, unless it has done just those.
    pub(super) fn sample_interior(&mut self, effort: Effort) -> Result<()> {
        let region = &self.judge.check.region;
        let density = match self.density {
            Density::Automatic if !self.can_sample_more(effort) => return Ok(()),
            Density::Automatic => Starts::automatic(region, self.affordable_starts(effort).min(Starts::DEFAULT_POINTS)),
            asked => asked.clone(),
        };
        if self.sampled_density.replace(density.clone()).is_some_and(|before| before == density) {
            return Ok(());
        }
        self.sample(&Starts::new(self.judge.model, region, &density)?)
    }

    /// Rolls out every start under every rule. If it is stopped, the runs that have ended still count.
    pub(super) fn sample(&mut self, starts: &Starts) -> Result<()> {
        // A rollout has one rule, so a few starts would leave most of its lanes idle.
        if starts.count() < NARROW_TICK && self.rules.len() > 1 {
            let mut space = StartSpace::new(self.judge.model, self.judge.check.region.clone());
            let inside = (0..starts.count()).filter(|index| space.contains(&starts.state(*index)));
            let under = |index: u64, rule: &Disturbances| {
                Trial::drawn(starts.state(index), rule.clone(), starts.key(rule, index))
            };
            let trials: Vec<Trial> =
                inside.flat_map(|index| self.rules.iter().map(move |rule| under(index, rule))).collect();
            return self.try_out(&trials);
        }
        let tallies: Vec<Tally> = self.rules.par_iter().map(|rule| self.tally(starts, rule)).collect();
        for (rule, (figures, worst)) in self.rules.iter().zip(tallies) {
            self.findings.figures = self.findings.figures.merge(figures);
            let mut worst: Vec<(u64, Score)> = worst[..self.findings.aims.len()].iter().flatten().copied().collect();
            worst.dedup_by_key(|run| run.0);
            for (index, score) in worst {
                self.findings.keep(score, &Trial::drawn(starts.state(index), rule.clone(), starts.key(rule, index)));
            }
        }
        self.progress.fail_if_cancelled()
    }

    fn tally(&self, starts: &Starts, disturbances: &Disturbances) -> Tally {
        let Self { judge, progress, findings, .. } = self;
        let merge = |(figures, mut worst): Tally, other: Tally| {
            for ((worst, other), aim) in worst.iter_mut().zip(other.1).zip(&findings.aims) {
                let rank = |run: Option<(u64, Score)>| run.map(|(index, score)| (aim.badness(&score), !index));
                if rank(other) > rank(*worst) {
                    *worst = other;
                }
            }
            (figures.merge(other.0), worst)
        };
        let rollouts =
            Rollouts { machine: &judge.figures.machine, starts, horizon: judge.length, disturbances, progress };
        let of_chunk = |chunk: usize| {
            let mut tally = Tally::default();
            let mut add = |run: &Run| {
                let score = judge.score(run.stop, run.ticks, run.cycles, |slot| run.get(slot));
                tally = merge(tally, (Figures::of(&score), [Some((run.index, score)); 3]));
            };
            // It fails only when it is stopped, which the caller sees for itself.
            let _ = rollouts.run_chunk(chunk, &mut add);
            tally
        };
        progress.plan(starts.count());
        let chunks = (0..rollouts.chunk_count()).into_par_iter().with_max_len(1);
        chunks.take_any_while(|_| !progress.is_cancelled()).map(of_chunk).reduce(Tally::default, merge)
    }
}
