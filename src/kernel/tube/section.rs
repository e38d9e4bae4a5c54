//! The sets of states that a tube is made of, and the rule by which they are kept small.
//!
//! Each step here gives a set that holds the one before, whichever way its choices go. Stored proofs rest on how
//! they do go, so none may change.

use std::sync::Arc;

use smallvec::SmallVec;

use crate::eval::enclose::{Combination, Decision, Enclosure, Row, Zonotope, above, radius_above};
use crate::expr::Interval;
use crate::kernel::{Bounds, Mode};

/// A generator is boxed, although there is room for it, if that loses less than this share of the set's size.
const NEGLIGIBLE_LOSS: f64 = 1e-9;

/// The states of one mode that lie in a constrained zonotope.
#[derive(Clone, Debug)]
pub struct Section {
    pub mode: Mode,
    pub zonotope: Arc<Zonotope>,
    /// A rising number for each generator, by which those of two sections are paired. The first few are the starts'.
    labels: Vec<u64>,
    /// For each axis that has one exact value, that value.
    pub exact: Vec<Option<Enclosure>>,
    /// What is known to hold of every state, beyond the shape.
    pub decisions: SmallVec<[Decision; 4]>,
}

/// A zonotope whose axes still have errors beside their generators, and whose rows may differ in length.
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
    fn label(&mut self, width: usize, first: u64) {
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

    /// Does without one constraint, but keeps much of what it says: where it is y ∈ m ± r, each axis x equals
    /// x − λ (y − m) + λ r η for some η in [−1, 1], whatever λ is. Of no gain, the gain of a projection and that of
    /// Combastel ("Zonotopes and Kalman observers", 2015), this takes the one that leaves the axes narrowest.
    pub fn absorb(&mut self, constraint: usize) {
        let row = self.constraints.remove(constraint);
        let Some(range) = Combination::of(&row).range([].iter()).and_then(|range| range.meet(row.bounds)) else {
            return;
        };
        let Enclosure { centre: middle, error: radius, .. } = Enclosure::of(range);
        let along = |other: &[f64]| other.iter().zip(row.generators()).map(|(a, b)| a * b).sum::<f64>();
        let lengths = self.axes.iter().map(|axis| axis.0.generators.len());
        let width = lengths
            .chain(self.constraints.iter().map(|other| other.generators().len()))
            .fold(row.generators().len(), usize::max);
        let width = width.max(self.labels.len());
        let moved = |sum: &Combination, spread: f64| {
            let (mut sum, gain) = (sum.clone(), along(&sum.generators) / spread);
            sum.add(-gain, &row, middle);
            sum.generators.resize(width, 0.0);
            sum.append(&[gain * radius]);
            sum
        };
        let size = |axes: &[Combination]| -> f64 {
            axes.iter()
                .zip(&self.axes)
                .map(|(new, old)| radius_above(&new.generators) / radius_above(&old.0.generators))
                .sum()
        };
        let (mut least, mut best) = (self.axes.len() as f64, None);
        for spread in [0.0, radius * radius].map(|extra| along(row.generators()) + extra) {
            let axes: Vec<Combination> = self.axes.iter().map(|axis| moved(&axis.0, spread)).collect();
            if size(&axes) < least {
                (least, best) = (size(&axes), Some((axes, spread)));
            }
        }
        let Some((axes, spread)) = best else { return };
        self.axes.iter_mut().zip(axes).for_each(|(axis, new)| axis.0 = new);
        self.constraints
            .iter_mut()
            .for_each(|other| *other = moved(&Combination::of(other), spread).into_constraint(other.bounds));
    }
}

impl Section {
    pub fn of_box(mode: Mode, bounds: &[Interval]) -> Self {
        let axis = |(at, range): (usize, &Interval)| {
            let (any, mut generators) = (Enclosure::of(*range), vec![0.0; bounds.len()]);
            generators[at] = any.error;
            Row::new(any.centre, generators, *range)
        };
        let zonotope =
            Arc::new(Zonotope { axes: bounds.iter().enumerate().map(axis).collect(), constraints: Vec::new() });
        let labels = (0..bounds.len() as u64).collect();
        Self { mode, zonotope, labels, exact: vec![None; bounds.len()], decisions: SmallVec::new() }
    }

    pub fn bounds(&self) -> Bounds {
        self.zonotope.axes.iter().map(|row| row.bounds).collect()
    }

    pub fn labels(&self) -> &[u64] {
        &self.labels
    }

    /// Bounds `weights · (x − origin)` over the section. `None` if that shows it to be empty.
    pub fn range_along(&self, weights: &[f64], origin: &[f64]) -> Option<Interval> {
        let (mut sum, mut over_box) = (Combination::new(0.0, 0.0, 0), Interval::ZERO);
        for ((weight, origin), axis) in weights.iter().zip(origin).zip(&self.zonotope.axes) {
            sum.add(*weight, axis, *origin);
            over_box = over_box + Interval::point(*weight) * (axis.bounds - Interval::point(*origin));
        }
        sum.range(self.zonotope.constraints.iter())?.meet(over_box)
    }

    fn without_constraints(&self, tick: u64) -> Draft {
        let Zonotope { axes, constraints } = &*self.zonotope;
        let axes = axes.iter().map(|row| (Combination::of(row), row.bounds)).collect();
        let mut draft = Draft { axes, constraints: constraints.clone(), labels: self.labels.clone() };
        (0..constraints.len()).rev().for_each(|last| draft.absorb(last));
        draft
            .label(draft.axes.first().map_or(draft.labels.len(), |axis| axis.0.generators.len()), tick << 32 | 1 << 25);
        draft
    }

    /// A section that holds this one and another of the same mode. `None` if a number overflows.
    ///
    /// Each state lies in one of the two, so they may share symbols. A pair of generators a and b becomes
    /// (a + b) / 2 and, with a symbol of its own, (a − b) / 2; and likewise the centres.
    pub fn joined(&self, other: &Self, reduction: Reduction) -> Option<Self> {
        let [first, second] = [self, other].map(|section| section.without_constraints(reduction.tick));
        let mut labels = [first.labels.as_slice(), &second.labels].concat();
        labels.sort_unstable();
        labels.dedup();
        let places = |label: &u64| [&first, &second].map(|draft| draft.labels.binary_search(label).ok());
        let places: Vec<[Option<usize>; 2]> = labels.iter().map(places).collect();
        let join = |((a, a_bounds), (b, b_bounds)): (&(Combination, Interval), &(Combination, Interval))| {
            let (mut shared, mut apart) = (Vec::with_capacity(places.len()), vec![0.5 * a.centre - 0.5 * b.centre]);
            for [in_a, in_b] in &places {
                let [x, y] = [(a, in_a), (b, in_b)].map(|(sum, at)| at.map_or(0.0, |at| sum.generators[at]));
                shared.push(if in_a.and(*in_b).is_some() { 0.5 * x + 0.5 * y } else { x + y });
                apart.extend(in_a.and(*in_b).map(|_| 0.5 * x - 0.5 * y));
            }
            // Each entry has been rounded once, which the combination allows for.
            let mut sum = Combination::new(0.5 * a.centre + 0.5 * b.centre, a.error() + b.error(), 0);
            sum.append(&shared);
            sum.append(&apart);
            (sum, a_bounds.hull(*b_bounds))
        };
        let axes = first.axes.iter().zip(&second.axes).map(join).collect();
        let joined = Draft { axes, constraints: Vec::new(), labels }.reduced(self.mode.clone(), reduction)?;
        let exact = self.exact.iter().zip(&other.exact).map(|(a, b)| a.filter(|a| b.is_some_and(|b| a.is_exactly(&b))));
        let decisions = self.decisions.iter().filter(|decision| other.decisions.contains(decision)).copied().collect();
        Some(Self { exact: exact.collect(), decisions, ..joined })
    }
}
