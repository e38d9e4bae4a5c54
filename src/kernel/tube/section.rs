//! The sets of states that a tube is made of, and how two are joined. Stored proofs rest on that rule, so it may not change.

use std::sync::Arc;

use smallvec::SmallVec;

use super::draft::{Draft, GainRule, Reduction, slimmest};
use crate::eval::enclose::{Combination, Decision, Enclosure, Row, Zonotope};
use crate::expr::Interval;
use crate::kernel::{Bounds, Mode};

/// The states of one mode that lie in a constrained zonotope.
#[derive(Clone, Debug)]
pub struct Section {
    pub mode: Mode,
    pub zonotope: Arc<Zonotope>,
    /// A rising number for each generator, by which those of two sections are paired. The first few are the starts'.
    pub labels: Vec<u64>,
    /// For each axis that has one exact value, that value.
    pub exact: Vec<Option<Enclosure>>,
    /// What is known to hold of every state, beyond the shape.
    pub decisions: SmallVec<[Decision; 4]>,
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

    /// Bounds `weights · (x − origin)` over the section. `None` if that shows it to be empty.
    pub fn range_along(&self, weights: &[f64], origin: &[f64]) -> Option<Interval> {
        let (mut sum, mut over_box) = (Combination::new(0.0, 0.0, 0), Interval::ZERO);
        for ((weight, origin), axis) in weights.iter().zip(origin).zip(&self.zonotope.axes) {
            sum.add(*weight, axis, *origin);
            over_box = over_box + Interval::point(*weight) * (axis.bounds - Interval::point(*origin));
        }
        sum.range(self.zonotope.constraints.iter())?.meet(over_box)
    }

    fn draft(&self) -> Draft {
        let Zonotope { axes, constraints } = &*self.zonotope;
        let axes = axes.iter().map(|row| (Combination::of(row), row.bounds)).collect();
        Draft { axes, constraints: constraints.clone(), labels: self.labels.clone() }
    }

    /// A section that holds this one and another of the same mode. `None` if a number overflows.
    pub fn joined(&self, other: &Self, reduction: Reduction) -> Option<Self> {
        let join = |rule| union(without_constraints([self.draft(), other.draft()], rule), reduction.tick);
        let mut draft = match self.zonotope.constraints.len() + other.zonotope.constraints.len() {
            0 => join(GainRule::Zero),
            _ => slimmest([GainRule::Narrowest, GainRule::Zero, GainRule::Projection].map(join)),
        };
        draft.absorb_bounds();
        let joined = draft.reduced(self.mode.clone(), reduction)?;
        let exact = self.exact.iter().zip(&other.exact).map(|(a, b)| a.filter(|a| b.is_some_and(|b| a.is_exactly(&b))));
        let decisions = self.decisions.iter().filter(|decision| other.decisions.contains(decision)).copied().collect();
        Some(Self { exact: exact.collect(), decisions, ..joined })
    }
}

/// Absorbs the constraints of two drafts. The newest are often the two sides of one guard, so they get the same gains,
/// which keeps the drafts' generators alike. The narrower side is widened to match, towards where the centres agree.
fn without_constraints(mut drafts: [Draft; 2], rule: GainRule) -> [Draft; 2] {
    if drafts.iter().all(|draft| !draft.constraints.is_empty()) {
        let sides = drafts.each_mut().map(|draft| draft.take(draft.constraints.len() - 1));
        let narrow = usize::from(sides[1].1.width() < sides[0].1.width());
        let (wide, mut middles) = (1 - narrow, sides.each_ref().map(|side| side.1.middle()));
        let gains = drafts[wide].gains(&sides[wide].0, 0.5 * sides[wide].1.width(), rule);
        let (mut pull, mut stiffness) = (0.0, 0.0);
        for (axis, gain) in gains.iter().enumerate() {
            let centre = |side: usize| drafts[side].axes[axis].0.centre - gain * (sides[side].0.centre - middles[side]);
            let size = drafts[0].axes[axis].1.hull(drafts[1].axes[axis].1).width() + 1e-150;
            pull += gain / size * (centre(wide) - centre(narrow)) / size;
            stiffness += gain / size * gain / size;
        }
        let play = 0.5 * (sides[wide].1.width() - sides[narrow].1.width());
        middles[narrow] +=
            Some(pull / stiffness).filter(|shift| shift.is_finite()).map_or(0.0, |shift| shift.max(-play).min(play));
        (0..2).for_each(|side| drafts[side].project(&sides[side].0, sides[side].1, middles[side], &gains, rule));
    }
    for draft in &mut drafts {
        while let Some(last) = draft.constraints.len().checked_sub(1) {
            let (row, range) = draft.take(last);
            // An older constraint is seldom shared, so it is used only if it leaves a thin slice.
            if rule != GainRule::Zero && range.width() < row.radius() {
                draft.project(&row, range, range.middle(), &draft.gains(&row, 0.5 * range.width(), rule), rule);
            }
        }
    }
    drafts
}

/// A draft that holds two which have no constraints.
///
/// Each state lies in one of the two, so they may share symbols. A pair of generators a and b becomes
/// (a + b) / 2 and, with a symbol of its own, (a − b) / 2; and likewise the centres.
fn union(mut drafts: [Draft; 2], tick: u64) -> Draft {
    for draft in &mut drafts {
        draft
            .label(draft.axes.first().map_or(draft.labels.len(), |axis| axis.0.generators.len()), tick << 32 | 1 << 25);
    }
    let mut labels = [drafts[0].labels.as_slice(), &drafts[1].labels].concat();
    labels.sort_unstable();
    labels.dedup();
    let places = |label: &u64| drafts.each_ref().map(|draft| draft.labels.binary_search(label).ok());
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
    Draft { axes: drafts[0].axes.iter().zip(&drafts[1].axes).map(join).collect(), constraints: Vec::new(), labels }
}
