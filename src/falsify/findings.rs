//! What a hunt has found: the figures of all its runs, and the worst of them.

use super::judge::Counterexample;
use super::trial::{Score, Trial};
use crate::tick::Obligation;

/// The worst runs that are kept for each aim. Each is the head of a local search.
pub const KEPT: usize = 8;

/// What makes one run worse than another.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Aim {
    Slow,
    Near,
    Restless,
}

impl Aim {
    /// The first gives the run that a result shows.
    pub fn all_of(obligation: &Obligation) -> Vec<Self> {
        let Obligation { obstacle, must_end, awaits, stays, least_rest, outlasts_tree, .. } = *obligation;
        let wanted = [
            (Self::Near, obstacle.is_some()),
            (Self::Restless, least_rest.is_some()),
            // A claim that lasts until the tree finishes is exposed for longest by a run that stalls.
            (Self::Slow, must_end || awaits || stays || !outlasts_tree),
        ];
        wanted.into_iter().filter(|aim| aim.1).map(|aim| aim.0).collect()
    }

    pub fn badness(self, score: &Score) -> (bool, f64) {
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
    pub(super) total_ticks: u64,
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
    pub(super) fn of(score: &Score) -> Self {
        Self {
            runs: 1,
            total_ticks: score.ticks,
            unfinished: u64::from(!score.met && !score.broken && score.wait.is_none()),
            tau: score.wait.or(score.met.then_some(score.ticks)),
            margin: (score.margin < f64::INFINITY).then_some(score.margin),
            rest: score.rest.is_finite().then_some(score.rest as u64),
        }
    }

    pub(super) fn merge(self, other: Self) -> Self {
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
    pub(super) aims: Vec<Aim>,
    /// For each aim, the worst runs, the very worst first. There are none if the time ran out before any run ended.
    pub worst: Vec<Vec<(Score, Trial)>>,
    /// Starts from all over the region.
    pub spread: Vec<Vec<f64>>,
    /// Whether the hunt has left out some of its work for lack of time.
    pub is_cut_short: bool,
}

impl Findings {
    /// Keeps a run if it is among the worst. Its figures are counted elsewhere.
    pub(super) fn keep(&mut self, score: Score, trial: &Trial) {
        for (worst, aim) in self.worst.iter_mut().zip(&self.aims) {
            let at = worst.partition_point(|kept| aim.badness(&kept.0) >= aim.badness(&score));
            if at < KEPT {
                worst.insert(at, (score, trial.clone()));
                worst.truncate(KEPT);
            }
        }
    }

    /// The worst runs of all aims: the very worst of each, then the second worst of each, and so on.
    pub(super) fn worst_first(&self) -> impl Iterator<Item = &(Score, Trial)> {
        (0..KEPT).flat_map(|rank| self.worst.iter().filter_map(move |worst| worst.get(rank)))
    }

    /// Whether some run has broken the claim on the lanes, so that there is no need to make any worse.
    pub(super) fn has_broken_run(&self) -> bool {
        self.worst.iter().filter_map(|worst| worst.first()).any(|(score, _)| score.broken)
    }
}
