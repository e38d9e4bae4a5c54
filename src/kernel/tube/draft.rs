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
        for (at, row) in rows().enumerate() {
            let weight = 1.0 / (radius_above(row) + reduction.scales.get(at).map_or(0.0, |scale| 1e-9 * scale));
            for ((entry, sum), most) in row.iter().zip(&mut sums).zip(&mut greatest) {
                let size = weight * entry.abs();
                (*sum, *most) = (*sum + size, if size > *most { size } else { *most });
            }
        }
        let loss = |at: &usize| if *at < count { f64::INFINITY } else { sums[*at] - greatest[*at] };
        let mut kept: Vec<usize> = (0..width).filter(|at| loss(at) > NEGLIGIBLE_LOSS).collect();
        let room = reduction.most_generators.max(2 * count) - count;
        if kept.len() > room {
            kept.select_nth_unstable_by(room, |a, b| loss(b).total_cmp(&loss(a)).then(a.cmp(b)));
            kept.truncate(room);
            kept.sort_unstable();
        }
        // Takes the kept generators out of a row, with room for the new ones, and bounds the rest.
        let split = |mut row: Vec<f64>| {
            row.resize(width, 0.0);
            let mut taken = Vec::with_capacity(kept.len() + count);
            taken.extend(kept.iter().map(|at| std::mem::take(&mut row[*at])));
            taken.resize(kept.len() + count, 0.0);
            (taken, radius_above(&row))
        };
        self.label(width, reduction.tick << 32);
        self.labels = kept.iter().map(|at| self.labels[*at]).collect();
        self.label(kept.len() + count, reduction.tick << 32 | 1 << 24);

        let mut zonotope = Zonotope::default();
        for (at, (axis, bounds)) in self.axes.into_iter().enumerate() {
            let (error, (mut generators, rest)) = (axis.error(), split(axis.generators));
            generators[kept.len() + at] = above(rest + error);
            zonotope.axes.push(Row::new(axis.centre, generators, bounds));
        }
        for row in self.constraints {
            let (generators, rest) = split(row.generators().to_vec());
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
