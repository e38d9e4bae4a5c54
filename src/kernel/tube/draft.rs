//! The rule by which a tube's zonotopes are kept small: fewer generators, and fewer constraints.
//!
//! Each step gives a set that holds the one before, whichever way its choices go. Stored proofs rest on how they do go,
//! so none may change.

use std::sync::Arc;

use smallvec::SmallVec;

use super::section::Section;
use crate::eval::enclose::{Combination, Row, Zonotope, above, radius_above};
use crate::expr::Interval;
use crate::kernel::Mode;

/// An axis may be this many times as wide as its bounds.
const LOOSEST: f64 = 4.0;
/// A generator is oblique if boxing it loses more than this share of its size.
const OBLIQUE: f64 = 0.05;
/// A generator is boxed, although there is room for it, if that loses less than this share of the set's size.
const NEGLIGIBLE_LOSS: f64 = 1e-9;

/// A zonotope whose axes still have errors beside their generators, and whose rows may differ in length.
#[derive(Clone)]
pub struct Draft {
    pub axes: Vec<(Combination, Interval)>,
    pub constraints: Vec<Row>,
    pub labels: Vec<u64>,
}

/// How a [`Draft`] is cut down.
#[derive(Clone, Copy)]
pub struct Reduction<'a> {
    pub most_generators: usize,
    pub scales: &'a [f64],
    pub tick: u64,
}

impl Draft {
    /// Labels the generators that have none yet, so that those which play one part in two sections agree.
    pub fn label(&mut self, width: usize, first: u64) {
        let first = self.labels.last().map_or(first, |last| first.max(last + 1));
        self.labels.extend((first..).take(width - self.labels.len()));
    }

    /// Replaces the errors, and the generators that lose least by it, by one generator along each axis
    /// (Girard, "Reachability of uncertain linear systems using zonotopes", 2005). `None` if a number overflows.
    pub fn reduced(mut self, mode: Mode, reduction: Reduction) -> Option<Section> {
        let rows =
            || self.axes.iter().map(|axis| &*axis.0.generators).chain(self.constraints.iter().map(Row::generators));
        let (count, width) = (self.axes.len(), rows().map(<[f64]>::len).fold(self.labels.len(), usize::max));
        let (mut sums, mut greatest) = (vec![0.0; width], vec![0.0; width]);
        let weight = |(at, row)| 1.0 / (radius_above(row) + reduction.scales.get(at).map_or(0.0, |scale| 1e-9 * scale));
        let weights: Vec<f64> = rows().enumerate().map(weight).collect();
        for (row, weight) in rows().zip(&weights) {
            for ((entry, sum), most) in row.iter().zip(&mut sums).zip(&mut greatest) {
                let size = weight * entry.abs();
                (*sum, *most) = (*sum + size, if size > *most { size } else { *most });
            }
        }
        let loss = |at: usize| if at < count { f64::INFINITY } else { sums[at] - greatest[at] };
        let mut ranked: Vec<(f64, usize)> =
            (0..width).map(|at| (loss(at), at)).filter(|each| each.0 > NEGLIGIBLE_LOSS).collect();
        let (room, mut oblique) = (reduction.most_generators.max(2 * count) - count, Vec::new());
        if ranked.len() > room {
            ranked.select_nth_unstable_by(room, |a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
            oblique.extend(ranked.drain(room..).filter(|(loss, at)| *loss > OBLIQUE * sums[*at]).map(|each| each.1));
            oblique.sort_unstable();
        }
        let mut is_kept = vec![false; width];
        ranked.iter().for_each(|each| is_kept[each.1] = true);
        let kept: Vec<usize> = (0..width).filter(|at| is_kept[*at]).collect();

        // Each row as the generators that are kept, with room for the new ones, and those that are not.
        let split = |row: &[f64]| {
            let (mut rest, mut taken) = (row.to_vec(), Vec::with_capacity(kept.len() + count));
            rest.resize(width, 0.0);
            taken.extend(kept.iter().map(|at| std::mem::take(&mut rest[*at])));
            (taken, rest)
        };
        let mut rows: Vec<(Vec<f64>, Vec<f64>)> = rows().map(split).collect();
        fold_into_kept(&mut rows, &weights, &oblique, count);
        let mut rows = rows.into_iter().map(|(mut taken, rest)| {
            taken.resize(kept.len() + count, 0.0);
            (taken, radius_above(&rest))
        });
        self.label(width, reduction.tick << 32);
        self.labels = kept.iter().map(|at| self.labels[*at]).collect();
        self.label(kept.len() + count, reduction.tick << 32 | 1 << 24);

        let mut zonotope = Zonotope::default();
        for ((at, (axis, bounds)), (mut generators, rest)) in self.axes.iter().enumerate().zip(&mut rows) {
            generators[kept.len() + at] = above(rest + axis.error());
            zonotope.axes.push(Row::new(axis.centre, generators, *bounds));
        }
        for (row, (generators, rest)) in self.constraints.iter().zip(rows) {
            zonotope.constraints.push(Row::new(row.centre, generators, row.bounds + Interval::new(-rest, rest)));
        }
        let is_finite = |row: &Row| (row.centre.abs() + row.radius()).is_finite() && row.bounds.is_finite();
        zonotope.axes.iter().chain(&zonotope.constraints).all(is_finite).then_some(())?;
        let (zonotope, labels) = (Arc::new(zonotope), self.labels);
        Some(Section { mode, zonotope, labels, exact: vec![None; count], decisions: SmallVec::new() })
    }

    /// Does without one constraint, but keeps much of what it says.
    pub fn absorb(&mut self, constraint: usize) {
        let (row, range) = self.take(constraint);
        let absorbed = |rule| {
            let mut draft = self.clone();
            draft.project(&row, range, range.middle(), &self.gains(&row, 0.5 * range.width(), rule), rule);
            draft
        };
        *self = slimmest([GainRule::Narrowest, GainRule::Projection].map(absorbed));
    }

    /// Absorbs the bounds of each axis whose generators reach far beyond them, as after a clamp or a join.
    pub fn absorb_bounds(&mut self) {
        for axis in 0..self.axes.len() {
            let (sum, bounds) = &self.axes[axis];
            if radius_above(&sum.generators) > LOOSEST * 0.5 * bounds.width() + 1e-12 * sum.centre.abs() + 1e-200 {
                self.constraints.push(sum.clone().into_constraint(*bounds));
                self.absorb(self.constraints.len() - 1);
            }
        }
    }

    /// Removes a constraint, and returns it with the values that it can take.
    pub fn take(&mut self, constraint: usize) -> (Row, Interval) {
        let row = self.constraints.remove(constraint);
        let range = Combination::of(&row).range([].iter()).and_then(|free| free.meet(row.bounds)).unwrap_or(row.bounds);
        (row, range)
    }

    /// A gain for each axis, for a constraint whose values have this radius.
    pub fn gains(&self, row: &Row, radius: f64, rule: GainRule) -> Vec<f64> {
        self.axes.iter().map(|axis| rule.gain(&axis.0.generators, row.generators(), radius)).collect()
    }

    /// Where the value y of `row` is within r of `middle`, each row x equals x − λ (y − middle) + λ r η for one η in
    /// [−1, 1], whatever its gain λ is. So this leaves the set's states in it, with η as a new symbol.
    pub fn project(&mut self, row: &Row, range: Interval, middle: f64, gains: &[f64], rule: GainRule) {
        let radius = (range - Interval::point(middle)).magnitude();
        let others =
            self.axes.iter().map(|axis| &*axis.0.generators).chain(self.constraints.iter().map(Row::generators));
        let width = others.map(<[f64]>::len).fold(row.generators().len().max(self.labels.len()), usize::max);
        let project = |sum: &mut Combination, gain: f64| {
            sum.add(-gain, row, middle);
            sum.generators.resize(width, 0.0);
            sum.append(&[gain * radius]);
        };
        self.axes.iter_mut().zip(gains).for_each(|(axis, gain)| project(&mut axis.0, *gain));
        for other in &mut self.constraints {
            let mut sum = Combination::of(other);
            project(&mut sum, rule.gain(other.generators(), row.generators(), radius));
            *other = sum.into_constraint(other.bounds);
        }
    }
}

/// Lengthens the kept generator k that is most nearly parallel to each `oblique` one g, so that little of g is left to box:
/// g is α k plus a remainder, and k and α k together span (1 + |α|) k. The generators of the starts stay as they are.
fn fold_into_kept(rows: &mut [(Vec<f64>, Vec<f64>)], weights: &[f64], oblique: &[usize], starts: usize) {
    let Some(count) = rows.first().filter(|_| !oblique.is_empty()).map(|row| row.0.len()) else { return };
    let (mut squares, mut products) = (vec![0.0; count], vec![0.0; count]);
    for ((kept, _), weight) in rows.iter().zip(weights) {
        squares.iter_mut().zip(kept).for_each(|(sum, entry)| *sum += (weight * entry) * (weight * entry));
    }
    for &at in oblique {
        products.fill(0.0);
        for ((kept, rest), weight) in rows.iter().zip(weights) {
            let factor = weight * (weight * rest[at]);
            products.iter_mut().zip(kept).for_each(|(sum, entry)| *sum += factor * entry);
        }
        let (mut best, mut nearest) = (0.0, None);
        for other in starts..count {
            if products[other] * products[other] > best * squares[other] {
                (best, nearest) = (products[other] * products[other] / squares[other], Some(other));
            }
        }
        let Some(other) = nearest else { continue };
        let share = products[other] / squares[other];
        let remainder = |(kept, rest): &(Vec<f64>, Vec<f64>)| (rest[at] - share * kept[other]).abs();
        let change = rows.iter().zip(weights).map(|(row, weight)| weight * (remainder(row) - 0.7 * row.1[at].abs()));
        if change.sum::<f64>() < 0.0 {
            let factor = (1.0 + share.abs()).next_up();
            for row in rows.iter_mut() {
                let (rest, longer) = (remainder(row), factor * row.0[other]);
                (row.0[other], row.1[at]) = (longer, rest + 4.0 * f64::EPSILON * (row.1[at].abs() + longer.abs()));
            }
            squares[other] *= factor * factor;
        }
    }
}

/// How much of a constraint y goes into a row x.
#[derive(Clone, Copy, PartialEq)]
pub enum GainRule {
    /// None, which suits the two sides of a guard that makes little difference.
    Zero,
    /// What leaves x narrowest, which suits a set that slides along a guard.
    Narrowest,
    /// All that x shares with y, which keeps a thin slice thin (Alamo, Bravo and Camacho, 2005).
    Projection,
}

impl GainRule {
    fn gain(self, x: &[f64], y: &[f64], radius: f64) -> f64 {
        let gain = match self {
            Self::Zero => 0.0,
            Self::Narrowest => narrowest_gain(x, y, radius),
            Self::Projection => dot(x, y) / dot(y, y),
        };
        if gain.is_finite() { gain } else { 0.0 }
    }
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// The λ for which ‖x − λ y‖₁ + |λ| r is least, which is a weighted median.
fn narrowest_gain(x: &[f64], y: &[f64], radius: f64) -> f64 {
    let ratios = y
        .iter()
        .enumerate()
        .filter(|(_, y)| y.abs() > 1e-6 * radius)
        .map(|(at, y)| (x.get(at).unwrap_or(&0.0) / y, y.abs()));
    let mut ratios: Vec<(f64, f64)> = ratios.chain([(0.0, radius)]).collect();
    ratios.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut rest = 0.5 * ratios.iter().map(|ratio| ratio.1).sum::<f64>();
    let median = ratios.into_iter().find(|(_, weight)| {
        rest -= weight;
        rest <= 0.0
    });
    median.map_or(0.0, |median| median.0)
}

/// The draft whose generators are shortest in sum, in coordinates in which the first is round. So a direction in which that
/// is thin counts as much as any other. The coordinates come from Gram and Schmidt's process.
pub fn slimmest<const N: usize>(drafts: [Draft; N]) -> Draft {
    let mut all =
        drafts.each_ref().map(|draft| draft.axes.iter().map(|axis| axis.0.generators.clone()).collect::<Vec<_>>());
    for axis in 0..all[0].len() {
        let least_length = 1e-3 * dot(&all[0][axis], &all[0][axis]).sqrt() + 1e-150;
        for earlier in 0..axis {
            let shared = dot(&all[0][axis], &all[0][earlier]);
            for (done, rest) in all.iter_mut().map(|rows| rows.split_at_mut(axis)) {
                rest[0].iter_mut().zip(&done[earlier]).for_each(|(entry, other)| *entry -= shared * other);
            }
        }
        let length = dot(&all[0][axis], &all[0][axis]).sqrt().max(least_length);
        all.iter_mut().flat_map(|rows| &mut rows[axis]).for_each(|entry| *entry /= length);
    }
    let girth = |rows: &Vec<Vec<f64>>| -> f64 {
        let length = |at: usize| rows.iter().map(|row| row[at] * row[at]).sum::<f64>().sqrt();
        (0..rows.first().map_or(0, Vec::len)).map(length).sum::<f64>().min(f64::INFINITY)
    };
    let sized = all.iter().map(girth).zip(drafts);
    sized.min_by(|a, b| a.0.total_cmp(&b.0)).expect("there is a draft to choose").1
}
