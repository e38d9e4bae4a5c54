//! A map with several runs from each start, as probabilities.

use std::collections::BTreeMap;

use ndarray::{Array2, ArrayD};

use super::{Map, shape_of};
use crate::analysis::Outcome;
use crate::tick::Obligation;

/// Means over the runs in each cell of the picture. They are NaN where there is no run to count.
#[derive(Clone, Debug)]
pub(crate) struct ChanceLayers {
    pub success: Array2<f32>,
    /// Seconds, over the runs that succeed.
    pub mean_time: Array2<f32>,
    /// Under a check, the share of the runs that keep its claim.
    pub held: Option<Array2<f32>>,
    /// The probability that a check asks for: of its claim if there is `held`, and else of Success.
    pub level: Option<f64>,
}

impl Map {
    /// For each start, the share of its runs that succeed. It is NaN outside a check's `from`.
    pub fn probability(&self) -> ArrayD<f64> {
        self.shares(self.successes())
    }

    /// Under a check with several runs from each start, the share of them that are known to keep its claim.
    pub fn claim_probability(&self) -> Option<ArrayD<f64>> {
        self.holdings().map(|held| self.shares(held))
    }

    /// Each time at which a run succeeds, with the share of the runs that has succeeded by then.
    pub(crate) fn success_curve(&self) -> Vec<[f64; 2]> {
        let mut counts: BTreeMap<u32, u64> = BTreeMap::new();
        self.success_ticks().flatten().for_each(|ticks| *counts.entry(ticks).or_default() += 1);
        let (mut so_far, runs) = (0, self.summary.outcomes.total() as f64);
        let point = |(ticks, count): (u32, u64)| {
            so_far += count;
            [self.survey.tree.model.clock().seconds(ticks.into()), so_far as f64 / runs]
        };
        counts.into_iter().map(point).collect()
    }

    /// For each run, its ticks if it succeeds.
    pub(crate) fn success_ticks(&self) -> impl Iterator<Item = Option<u32>> {
        self.outcome
            .iter()
            .zip(&self.ticks)
            .map(|(outcome, ticks)| (*outcome == Some(Outcome::Success)).then_some(*ticks))
    }

    fn successes(&self) -> impl Iterator<Item = Option<f64>> {
        self.outcome.iter().map(|outcome| outcome.map(|outcome| f64::from(outcome == Outcome::Success)))
    }

    fn holdings(&self) -> Option<impl Iterator<Item = Option<f64>>> {
        Some(self.held.as_ref()?.iter().zip(&self.outcome).map(|(held, outcome)| outcome.map(|_| f64::from(*held))))
    }

    fn shares(&self, mut values: impl Iterator<Item = Option<f64>>) -> ArrayD<f64> {
        let (starts, runs) = (&self.survey.starts, self.survey.starts.runs_each());
        let share =
            || values.by_ref().take(runs as usize).map(|value| value.unwrap_or(f64::NAN)).sum::<f64>() / runs as f64;
        ArrayD::from_shape_simple_fn(shape_of(starts), share)
    }

    pub(super) fn chance_layers(&self) -> Option<ChanceLayers> {
        let dt = self.survey.tree.dt();
        (self.survey.starts.runs_each() > 1).then(|| ChanceLayers {
            success: self.means(self.successes()),
            mean_time: self.means(self.success_ticks().map(|ticks| ticks.map(|ticks| f64::from(ticks) * dt))),
            held: self.holdings().map(|held| self.means(held)),
            level: self.level(),
        })
    }

    fn means(&self, values: impl Iterator<Item = Option<f64>>) -> Array2<f32> {
        let sums = self.plane.gather(values.map(|value| Some((value?, 1.0))), |a, b| (a.0 + b.0, a.1 + b.1));
        sums.mapv(|sum| sum.map_or(f32::NAN, |(sum, count): (f64, f64)| (sum / count) as f32))
    }

    /// The probability that the map's check asks for. Without a check, that of the tree's first check of Success alone.
    pub(crate) fn level(&self) -> Option<f64> {
        let (tree, chosen) = (&self.survey.tree, &self.survey.sampling.check);
        let mut checks = tree.model.0.checks.iter().filter(|check| match chosen {
            Some(name) => check.name == *name,
            None => check.tree.name == tree.name() && Obligation::of(&tree.model, check).is_plain_success(),
        });
        checks.find_map(|check| check.level.as_ref()).map(|level| level.value)
    }
}
