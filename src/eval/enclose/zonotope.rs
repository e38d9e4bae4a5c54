//! Constrained zonotopes (Scott, Raimondo, Marseglia and Braatz, 2016), with their rounding errors accounted for.

use super::affine::above;
use crate::expr::{Interval, dispatch, simd_level};

/// An affine function of the symbols, `centre + generators · ε`, which also lies within `bounds`.
#[derive(Clone, Debug)]
pub struct Row {
    pub centre: f64,
    generators: Vec<f64>,
    /// A bound on the sum of the generators' sizes.
    radius: f64,
    pub bounds: Interval,
}

/// The values of the `axes` at every ε in [−1, 1]ᵐ at which all rows are within their bounds.
#[derive(Clone, Debug, Default)]
pub struct Zonotope {
    pub axes: Vec<Row>,
    pub constraints: Vec<Row>,
}

/// A sum of multiples of rows. The real sum is within [`error`](Self::error) of `centre + generators · ε`.
#[derive(Clone, Debug)]
pub struct Combination {
    pub centre: f64,
    pub generators: Vec<f64>,
    slack: f64,
    /// The sum of the sizes of the terms, and their number, which together bound the rounding.
    size: f64,
    terms: usize,
}

/// An upper bound on the sum of the absolute values. Eight partial sums keep it fast, and its roundings few.
pub fn radius_above(values: &[f64]) -> f64 {
    let ((groups, rest), mut sums) = (values.as_chunks::<8>(), [0.0; 8]);
    groups.iter().for_each(|group| sums.iter_mut().zip(group).for_each(|(sum, value)| *sum += value.abs()));
    above(sums.iter().chain(rest).map(|value| value.abs()).sum())
}

impl Row {
    pub fn new(centre: f64, generators: Vec<f64>, bounds: Interval) -> Self {
        Self { centre, radius: radius_above(&generators), generators, bounds }
    }

    pub fn generators(&self) -> &[f64] {
        &self.generators
    }

    pub fn radius(&self) -> f64 {
        self.radius
    }

    /// The t of either sign, with the end of this row's bounds, for which `other − t (self − end)` has the least
    /// maximum over all ε. That is a weighted median. `None` if `other` is greatest within the bounds anyway.
    fn multiplier(&self, other: &[f64]) -> Option<(f64, f64)> {
        let (mut at_maximum, mut play) = (self.centre, 0.0);
        for (own, other) in self.generators.iter().zip(other) {
            if *other == 0.0 { play += own.abs() } else { at_maximum += own * other.signum() }
        }
        let (sign, end) = if at_maximum > self.bounds.hi { (1.0, self.bounds.hi) } else { (-1.0, self.bounds.lo) };
        let mut excess = Some(sign * (at_maximum - end) - play).filter(|excess| *excess > 0.0)?;
        let pairs = self.generators.iter().zip(other).filter(|(own, other)| sign * *own * *other > 0.0);
        let mut turns: Vec<(f64, f64)> = pairs.map(|(own, other)| ((other / own).abs(), own.abs())).collect();
        turns.sort_by(|a, b| a.0.total_cmp(&b.0));
        let enough = turns.iter().find(|(_, weight)| {
            excess -= 2.0 * weight;
            excess <= 0.0
        });
        enough.or(turns.last()).map(|turn| (sign * turn.0, end))
    }
}

impl Zonotope {
    /// The number of generators.
    pub fn width(&self) -> usize {
        self.axes.iter().chain(&self.constraints).next().map_or(0, |row| row.generators.len())
    }
}

impl Combination {
    /// The number `centre ± slack`, over so many symbols.
    pub fn new(centre: f64, slack: f64, width: usize) -> Self {
        Self { centre, generators: vec![0.0; width], slack, size: centre.abs(), terms: 0 }
    }

    pub fn of(row: &Row) -> Self {
        let size = row.centre.abs() + row.radius;
        Self { centre: row.centre, generators: row.generators.clone(), slack: 0.0, size, terms: 0 }
    }

    /// Adds `weight · (row − shift)`. The weight may itself be off by one rounding, also one that underflows.
    pub fn add(&mut self, weight: f64, row: &Row, shift: f64) {
        self.generators.resize(self.generators.len().max(row.generators.len()), 0.0);
        dispatch!(simd_level(), _ => {
            self.generators.iter_mut().zip(&row.generators).for_each(|(sum, part)| *sum += weight * part)
        });
        self.centre += weight * (row.centre - shift);
        self.size += (weight.abs() + f64::MIN_POSITIVE) * ((row.centre - shift).abs() + row.radius);
        self.terms += 1;
    }

    /// Adds further symbols, with these generators.
    pub fn append(&mut self, generators: &[f64]) {
        self.generators.extend_from_slice(generators);
        self.size += radius_above(generators);
    }

    /// Each term is rounded up to three times on its way into the sum, and then once for each later term.
    /// This allows twice that.
    pub fn error(&self) -> f64 {
        above(self.slack + (self.terms + 3) as f64 * f64::EPSILON * self.size)
    }

    fn free_range(&self) -> Interval {
        let reach = above(radius_above(&self.generators) + self.error());
        let range = Interval::point(self.centre) + Interval::new(-reach, reach);
        if range.is_finite() { range } else { Interval::new(f64::NEG_INFINITY, f64::INFINITY) }
    }

    /// Bounds the sum where the constraints hold. `None` if that shows that they hold nowhere.
    ///
    /// Where a row is at most `end`, subtracting a positive multiple of `row − end` cannot lower the sum, and likewise
    /// for a lower end. So any such Lagrange multipliers give a bound, and these are chosen one after the other.
    pub fn range<'a>(&self, constraints: impl DoubleEndedIterator<Item = &'a Row> + Clone) -> Option<Interval> {
        let free = self.free_range();
        if constraints.clone().next().is_none() {
            return Some(free);
        }
        let greatest = |mut sum: Self| {
            for row in constraints.clone().rev() {
                sum.generators.resize(sum.generators.len().max(row.generators.len()), 0.0);
                if let Some((multiplier, end)) = row.multiplier(&sum.generators) {
                    sum.add(-multiplier, row, end);
                }
            }
            sum.free_range().hi
        };
        let generators = self.generators.iter().map(|each| -each).collect();
        free.meet(Interval::new(-greatest(Self { centre: -self.centre, generators, ..*self }), greatest(self.clone())))
    }

    /// The constraint that the real sum lies within `bounds`.
    pub fn into_constraint(self, bounds: Interval) -> Row {
        let error = self.error();
        Row::new(self.centre, self.generators, bounds + Interval::new(-error, error))
    }
}
