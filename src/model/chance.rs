//! Probabilities in a model: the distributions of disturbances, the chance of a leaf, and the level of a check.

use std::f64::consts::SQRT_2;

use super::{Domain, ResolvedVariable, Scope};
use crate::error::Result;
use crate::expr::{Binary, ExprId, Formula, Graph};

/// A normal disturbance with no range is cut off so many deviations from its mean.
pub(super) const DEVIATIONS: f64 = 5.0;

/// How a random run draws a disturbance. A claim without a probability is about its whole domain all the same.
#[derive(Clone, Debug, Default)]
pub(crate) enum Distribution {
    #[default]
    Uniform,
    /// A positive weight for each value, its share of all weights, and the sum of those up to each but the last.
    Weighted { weights: Vec<ExprId>, shares: Vec<f64>, cumulative: Vec<f64> },
    /// Cut off at the range, whose ends have these `tails` of the standard normal below them. A range above the mean has a negative
    /// `deviation`, so that its tails are small numbers and keep their digits.
    Normal { mean: f64, deviation: f64, tails: [f64; 2] },
}

impl Distribution {
    /// Takes the values whose weight is exactly 0 out of the variable, since no run can meet them.
    pub(super) fn weighted(
        name: &Formula,
        weights: &[Formula],
        variable: &mut ResolvedVariable,
        scope: &mut Scope,
    ) -> Result<Self> {
        let ResolvedVariable { domain: Domain::Values { values, ids }, labels, .. } = variable else {
            let error = name.error(format!("`{name}` has a range, so it takes no `weights`"));
            return Err(error.hint("`weights` go with `values`, and `normal` with a range"));
        };
        if weights.len() != values.len() {
            return Err(name.error(format!("`{name}` has {} values, but {} weights", values.len(), weights.len())));
        }
        let mut kept = Vec::new();
        for (at, formula) in weights.iter().enumerate() {
            let id = scope.constant_number(formula)?;
            match scope.graph.tightest(id) {
                Some((_, bounds)) if bounds.lo == 0.0 && bounds.hi == 0.0 => {}
                Some((weight, _)) if weight > 0.0 => kept.push((at, id, weight)),
                _ => return Err(formula.error(format!("a weight must be 0 or more, not {}", scope.value(id).value))),
            }
        }
        let total: f64 = kept.iter().map(|each| each.2).sum();
        if !total.is_normal() {
            return Err(name.error(format!("the weights of `{name}` add up to {total}, so they give no probabilities")));
        }
        *labels = kept.iter().map(|each| labels[each.0].clone()).collect();
        (*values, *ids) = kept.iter().map(|each| (values[each.0], ids[each.0])).unzip();
        let sums = kept[..kept.len() - 1].iter().scan(0.0, |sum, each| {
            *sum += each.2;
            Some(*sum / total)
        });
        let (weights, shares) = kept.iter().map(|each| (each.1, each.2 / total)).unzip();
        Ok(Self::Weighted { weights, shares, cumulative: sums.collect() })
    }

    pub(super) fn normal(name: &Formula, [mean, deviation]: [f64; 2], domain: &Domain) -> Result<Self> {
        let Domain::Range { ends, .. } = domain else {
            let error = name.error(format!("`{name}` is discrete, so it cannot be `normal`"));
            return Err(error.hint("`weights` go with `values`, and `normal` with a range"));
        };
        let [lo, hi] = ends.map(|end| end.value);
        let deviation = if lo > mean { -deviation } else { deviation };
        let tails = match deviation {
            _ if lo == hi => return Ok(Self::Uniform),
            0.0 if (lo..=hi).contains(&mean) => [0.5; 2],
            _ => [lo, hi].map(|end| 0.5 * libm::erfc((mean - end) / deviation / SQRT_2)),
        };
        if !tails[0].max(tails[1]).is_normal() {
            return Err(
                name.error(format!("the range of `{name}` lies too far from its mean for any value to be drawn"))
            );
        }
        Ok(Self::Normal { mean, deviation, tails })
    }

    /// The value below which this share of the draws fall, or above which for some normal ones.
    #[inline(always)]
    pub fn quantile(&self, domain: &Domain, share: f64) -> f64 {
        match (domain, self) {
            (Domain::Values { values, .. }, Self::Weighted { cumulative, .. }) => {
                values[cumulative.partition_point(|sum| *sum <= share)].value
            }
            (Domain::Values { values, .. }, _) => values[(share * values.len() as f64) as usize].value,
            (Domain::Range { ends: [lo, hi], .. }, &Self::Normal { mean, deviation, tails: [from, to] }) => {
                let tail = (from + share * (to - from)).clamp(f64::MIN_POSITIVE, 1f64.next_down());
                (mean + deviation * distrs::Normal::ppf(tail, 0.0, 1.0)).clamp(lo.value, hi.value)
            }
            (Domain::Range { ends: [lo, hi], .. }, _) => lo.value + share * (hi.value - lo.value),
        }
    }

    pub fn probabilities(&self) -> Option<Vec<f64>> {
        if let Self::Weighted { shares, .. } = self { Some(shares.clone()) } else { None }
    }

    pub fn mean_and_deviation(&self) -> Option<[f64; 2]> {
        if let Self::Normal { mean, deviation, .. } = self { Some([*mean, deviation.abs()]) } else { None }
    }

    /// The likeliest value, unless all are alike. Of several it is the first.
    pub fn mode(&self, domain: &Domain) -> Option<f64> {
        match (domain, self) {
            (Domain::Values { values, .. }, Self::Weighted { shares, .. }) => {
                let most = shares.iter().copied().fold(0.0, f64::max);
                shares.iter().position(|share| *share == most).map(|at| values[at].value)
            }
            (Domain::Range { ends: [lo, hi], .. }, Self::Normal { mean, .. }) => Some(mean.clamp(lo.value, hi.value)),
            _ => None,
        }
    }
}

/// A constant from 0 to 1.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Chance {
    pub value: f64,
    /// It and 1 minus it, for exact arithmetic.
    pub weights: [ExprId; 2],
    /// Whether it is exactly 1 or exactly 0, if it is either.
    pub certain: Option<bool>,
}

impl Chance {
    /// `id` is what the `formula` under `key` has been lowered to.
    pub(super) fn new(key: &str, formula: &Formula, id: ExprId, graph: &mut Graph) -> Result<Self> {
        let weights = [id, graph.binary(Binary::Sub, Graph::ONE, id)];
        match weights.map(|id| graph.tightest(id)) {
            [Some((value, own)), Some((rest, other))] if value >= 0.0 && rest >= 0.0 => {
                let certain = [(other, true), (own, false)].into_iter().find(|each| each.0.magnitude() == 0.0);
                Ok(Self { value, weights, certain: certain.map(|each| each.1) })
            }
            [Some((value, _)), _] => {
                let error = formula.error(format!("`{key}` must be from 0 to 1, not {value}"));
                Err(error.hint_if((value > 1.0 && value <= 100.0).then_some("write 90 % as 0.9")))
            }
            _ => Err(formula.error(format!("`{key}` must be a constant")).hint(
                "for odds that depend on the state, compare with a disturbance over [0, 1], as in `u < 1 - x / 10`",
            )),
        }
    }
}
