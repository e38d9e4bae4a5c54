//! The runs of one tree from one set of starts, a chunk at a time.

use super::judge::{Judgement, MapJudge};
use super::{LongerRuns, Summary, Totals};
use crate::analysis::chance::Solution;
use crate::analysis::{Outcome, Sampling};
use crate::behavior_tree::BehaviorTree;
use crate::caller::CallOption;
use crate::error::{Error, Result};
use crate::sample::{Disturbances, Rollouts, Starts};
use crate::tick::Obligation;

/// Everything that decides the runs. The [`Totals`] of its chunks merge exactly, however they are shared out.
#[derive(Debug)]
pub(crate) struct Survey {
    pub tree: BehaviorTree,
    pub sampling: Sampling,
    pub starts: Starts,
    pub disturbances: Disturbances,
    pub horizon: u64,
    pub judge: Option<MapJudge>,
}

/// What became of one start.
#[derive(Clone, Copy)]
pub(crate) struct Fate {
    pub outcome: Outcome,
    pub ticks: u32,
    pub judgement: Option<Judgement>,
}

impl Survey {
    pub fn new(tree: &BehaviorTree, sampling: &Sampling) -> Result<Self> {
        let model = &tree.model;
        let (starts, horizon) = (sampling.starts(model)?, model.horizon(sampling.horizon)?);
        let check = sampling.check.as_ref().map(|name| model.resolved_check(name)).transpose()?;
        let judge = check.map(|check| {
            MapJudge::new(&Obligation::new(model, &tree.tree, check.region.clone(), check.claim), horizon)
        });
        Ok(Self {
            tree: tree.clone(),
            sampling: sampling.clone(),
            starts,
            disturbances: sampling.disturbances(model),
            horizon,
            judge,
        })
    }

    /// Whether the runs have random draws.
    pub fn is_drawn(&self) -> bool {
        !matches!(self.disturbances, Disturbances::Constant(_) | Disturbances::Given(_))
    }

    /// The plain runs.
    pub fn rollouts(&self) -> Rollouts<'_> {
        let Self { tree, starts, disturbances, sampling, .. } = self;
        Rollouts { machine: tree.runs(), starts, horizon: self.horizon, disturbances, progress: &sampling.progress }
    }

    /// The runs that watch the check, if there is one.
    pub fn watched_rollouts(&self) -> Option<Rollouts<'_>> {
        let judge = self.judge.as_ref()?;
        Some(Rollouts { machine: &judge.watcher.machine, horizon: judge.horizon, ..self.rollouts() })
    }

    /// Rolls out one chunk, and tells `keep` of each start by its place in the chunk.
    ///
    /// A claim may outlast the tree or end before it, so a check takes a second run from each start.
    pub fn run_chunk(&self, chunk: usize, mut keep: impl FnMut(usize, Fate)) -> Result<Totals> {
        let (rollouts, mut totals) = (self.rollouts(), Totals::default());
        let indices = rollouts.chunk(chunk);
        let place = |index: u64| (index - indices.start) as usize;
        let mut judgements = Vec::new();
        if let Some((judge, watched)) = self.judge.as_ref().zip(self.watched_rollouts()) {
            judgements.resize(place(indices.end), None);
            watched.run_chunk(chunk, &mut |run| judgements[place(run.index)] = Some(judge.judge(run)))?;
        }
        let marked = rollouts.run_chunk(chunk, &mut |run| {
            let (outcome, judgement) = (Outcome::of(run.stop), judgements.get(place(run.index)).copied().flatten());
            totals.add(&self.tree, run);
            judgement.into_iter().for_each(|judgement| totals.add_judgement(run.index, outcome, judgement));
            keep(place(run.index), Fate { outcome, ticks: run.ticks as u32, judgement });
        })?;
        totals.note_acted(&marked);
        Ok(totals)
    }

    /// The figures of the totals of every chunk.
    pub fn summary(&self, totals: &Totals) -> Result<Summary> {
        let mut summary = totals.summary(&self.tree, &self.starts);
        summary.check = self.sampling.check.clone();
        summary.horizon = self.tree.model.clock().seconds(self.horizon);
        let (model, sampling) = (&self.tree.model, &self.sampling);
        summary.seed = sampling.drawn_seed(model).filter(|_| self.is_drawn());
        summary.runs = sampling.is_about_chance(model).then_some(self.starts.runs_each());
        if (summary.runs.is_some() || model.has_chance()) && !sampling.has_given_runs() {
            summary.solution = Solution::of(&self.tree, &sampling.region(model)?, self.horizon, &sampling.progress)?;
        }
        summary.note = self.note_of_nominal_runs();
        if summary.can_finish {
            summary.longer_runs = self.longer_runs(totals)?;
        }
        match &summary.check {
            Some(check) if summary.points == 0 => {
                let error = Error::new(format!("none of the sampled starts meets the `from` of check `{check}`"));
                Err(error.hint("take more starts, or narrow their ranges"))
            }
            _ => Ok(summary),
        }
    }

    /// Nominal runs can hide a flaw that only chance or a disturbance brings out.
    fn note_of_nominal_runs(&self) -> Option<String> {
        let (model, caller) = (&self.tree.model, self.sampling.caller);
        if !matches!(self.disturbances, Disturbances::Constant(_)) {
            None
        } else if model.has_chance() {
            let runs = caller.spell(&CallOption::Runs);
            Some(format!("Chance was not drawn, so each run is the nominal one. To draw it, give {runs}"))
        } else {
            let seed = caller.spell(&CallOption::Seed);
            let note = format!("Each disturbance was held at its nominal value. To draw them at random, give {seed}");
            (!model.disturbances().is_empty()).then_some(note)
        }
    }

    fn longer_runs(&self, totals: &Totals) -> Result<Option<LongerRuns>> {
        const TIMES_AS_LONG: u64 = 10;
        const MOST_TICKS: u64 = 200_000;
        let indices: Vec<u64> = totals.unfinished().collect();
        let horizon = (TIMES_AS_LONG * self.horizon).min(MOST_TICKS);
        if indices.is_empty() || horizon <= self.horizon {
            return Ok(None);
        }
        let starts = self.starts.subset(&indices);
        let longer = Rollouts { starts: &starts, horizon, ..self.rollouts() };
        let totals = longer.fold(|totals: &mut Totals, run| totals.add(&self.tree, run), Totals::merge)?;
        let Summary { outcomes, cycling, .. } = totals.summary(&self.tree, &starts);
        Ok(Some(LongerRuns { horizon: self.tree.model.clock().seconds(horizon), outcomes, cycling }))
    }
}
