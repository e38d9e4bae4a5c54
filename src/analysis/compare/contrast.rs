//! How much two sets of random runs differ, where each run of one has a twin with the same draws in the other.

use serde::{Deserialize, Serialize};

use crate::analysis::map::Map;
use crate::analysis::statistics::{Z, paired_interval};

/// A measured value with its 95 % confidence interval.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Estimate {
    /// The value in the runs that were made.
    pub estimate: f64,
    /// The lower end of the interval.
    pub lo: f64,
    /// The upper end.
    pub hi: f64,
}

/// The figures of one tree or setting, minus those of the first.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Contrast {
    /// The difference in the probability of success.
    pub success: Estimate,
    /// The difference in the mean seconds to Success, if both succeed often enough for an interval.
    pub mean_time: Option<Estimate>,
}

impl Contrast {
    /// There is none unless the runs are random, and the same ones meet a check's `from` in both.
    pub(crate) fn between(first: &Map, other: &Map) -> Option<Self> {
        let are_twins = first.outcome.shape() == other.outcome.shape()
            && first.outcome.iter().zip(&other.outcome).all(|(a, b)| a.is_some() == b.is_some());
        if !are_twins || !first.survey.is_drawn() {
            return None;
        }
        let (mut gained, mut lost) = (0.0, 0.0);
        for (was, is) in first.success_ticks().zip(other.success_ticks()) {
            gained += f64::from(was.is_none() && is.is_some());
            lost += f64::from(was.is_some() && is.is_none());
        }
        let (runs, cluster) = (first.summary.outcomes.total() as f64, first.survey.starts.cluster() as f64);
        let [lo, hi] = paired_interval(gained / cluster, lost / cluster, runs / cluster);
        Some(Self {
            success: Estimate { estimate: (gained - lost) / runs, lo, hi },
            mean_time: time_difference(first, other),
        })
    }
}

/// Each mean is a ratio of sums, so its error is linearised (the delta method) and taken to be normal.
fn time_difference(first: &Map, other: &Map) -> Option<Estimate> {
    const FEWEST_SUCCESSES: u64 = 30;
    let cluster = first.survey.starts.cluster();
    // How far each run pulls its map's mean.
    fn pulls(map: &Map, mean: f64) -> impl Iterator<Item = f64> {
        let (dt, successes) = (map.survey.tree.dt(), map.summary.outcomes.success as f64);
        map.success_ticks().map(move |ticks| ticks.map_or(0.0, |ticks| (f64::from(ticks) * dt - mean) / successes))
    }
    let mean = |map: &Map| map.summary.mean_time.filter(|_| map.summary.outcomes.success / cluster >= FEWEST_SUCCESSES);
    let (before, after) = (mean(first)?, mean(other)?);
    let mut differences = pulls(other, after).zip(pulls(first, before)).map(|(is, was)| is - was);
    let units = 0..first.survey.starts.count() / cluster;
    let variance: f64 = units.map(|_| differences.by_ref().take(cluster as usize).sum::<f64>().powi(2)).sum();
    let (estimate, radius) = (after - before, Z * variance.sqrt());
    Some(Estimate { estimate, lo: estimate - radius, hi: estimate + radius })
}
