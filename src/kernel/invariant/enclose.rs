//! Encloses terms over a box, which may be unbounded.
//!
//! Each number gets an interval, and a [`Taylor`] model unless it may be unbounded. A formula gets the interval
//! of its truth, as 0 or 1. Nothing here assumes that any formula holds.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::functions::{self, REALS, Smooth, times};
use super::taylor::{MOST_SYMBOLS, Taylor};
use super::terms::{Term, TermId, Terms, bit};
use crate::expr::{Interval, Unary};

const ONE: Interval = Interval::ONE;
const ZERO: Interval = Interval::ZERO;
const EITHER: Interval = Interval::new(0.0, 1.0);

#[derive(Clone, Debug)]
pub struct Enclosed {
    pub range: Interval,
    pub model: Option<Taylor>,
}

impl Enclosed {
    fn new(range: Interval, model: Option<Taylor>) -> Self {
        let range = model.as_ref().and_then(|model| model.range().meet(range)).unwrap_or(range);
        Self { range, model: model.filter(|model| 2.0 * model.error < range.width()).or_else(|| Taylor::of(range)) }
    }
}

/// The terms that have been enclosed over one box.
pub struct Enclosures {
    pub bounds: Vec<Interval>,
    /// The variable of ε₁, ε₂, …
    pub symbols: Vec<usize>,
    /// Operands come before their users.
    pub known: IndexMap<TermId, Enclosed, FxBuildHasher>,
}

impl Enclosures {
    pub fn over(bounds: Vec<Interval>) -> Self {
        Self { bounds, symbols: Vec::new(), known: IndexMap::with_capacity_and_hasher(64, FxBuildHasher) }
    }

    pub fn range(&mut self, terms: &Terms, id: TermId) -> Interval {
        if let Some(known) = self.known.get(&id) {
            return known.range;
        }
        let enclosed = self.enclose(terms, id);
        self.known.entry(id).or_insert(enclosed).range
    }

    /// Whether a formula holds, if that is the same all over the box.
    pub fn truth(&mut self, terms: &Terms, id: TermId) -> Option<bool> {
        Some(self.range(terms, id)).filter(|truth| truth.is_point()).map(|truth| truth == ONE)
    }

    /// The model of a number that has been enclosed.
    pub fn model(&self, id: TermId) -> Option<&Taylor> {
        self.known.get(&id)?.model.as_ref()
    }

    /// The side that a `Max` or an `If` takes all over the box, if it takes one.
    pub fn side(&mut self, terms: &Terms, id: TermId) -> Option<TermId> {
        match *terms.term(id) {
            Term::Max { a, b, lead, .. } => {
                let lead = self.range(terms, lead);
                if lead.lo >= 0.0 { Some(a) } else { (lead.hi <= 0.0).then_some(b) }
            }
            Term::If(condition, yes, no) => self.truth(terms, condition).map(|holds| if holds { yes } else { no }),
            _ => None,
        }
    }

    fn enclose(&mut self, terms: &Terms, id: TermId) -> Enclosed {
        if let Some(side) = self.side(terms, id) {
            self.range(terms, side);
            return self.known[&side].clone();
        }
        let truth = |range| Enclosed { range, model: None };
        match *terms.term(id) {
            Term::Variable(index) => {
                let range = self.bounds[index];
                if !range.is_finite() || range.is_point() || self.symbols.len() == MOST_SYMBOLS {
                    return Enclosed::new(range, None);
                }
                self.symbols.push(index);
                Enclosed::new(range, Taylor::of_symbol(self.symbols.len(), range))
            }
            Term::Constant(_, [lo, hi]) => Enclosed::new(Interval::new(f64::from_bits(lo), f64::from_bits(hi)), None),
            Term::Table(table, ref at) => {
                // A table is constant beyond its points, and none lies as far out as this.
                let near = |x: Interval| Interval::new(x.lo.clamp(-1e200, 1e200), x.hi.clamp(-1e200, 1e200));
                let at: Vec<Interval> = at.iter().map(|each| near(self.range(terms, *each))).collect();
                Enclosed::new(terms.tables[table].range(&at), None)
            }
            Term::Sum(ref sum) => {
                let (constant, weights) = (terms.facts(id).numbers[0], &terms.facts(id).numbers[1..]);
                let parts = || sum.parts.iter().zip(weights).map(|(part, weight)| (*weight, part.0));
                let range = parts().fold(constant, |sum, (weight, atom)| sum + times(weight, self.range(terms, atom)));
                Enclosed::new(range, self.combined(constant, parts()))
            }
            Term::Apply(function, a) => {
                let x = self.range(terms, a);
                let model = self.model(a).filter(|model| model.coefficients.len() > 1).and_then(|model| {
                    if function == Smooth::SQUARE { model.times(model) } else { model.through(function, x) }
                });
                Enclosed::new(function.range(x), model)
            }
            Term::Product(a, b) => {
                let range = times(self.range(terms, a), self.range(terms, b));
                Enclosed::new(range, self.model(a).zip(self.model(b)).and_then(|(a, b)| a.times(b)))
            }
            Term::Hypot(x, y) => {
                let range = functions::hypot(self.range(terms, x), self.range(terms, y));
                Enclosed::new(range, self.hypot(x, y, range))
            }
            Term::Angle(y, x) => {
                Enclosed::new(functions::angle(self.range(terms, y), self.range(terms, x)), self.angle(y, x))
            }
            Term::Pow(a, b) => {
                Enclosed::new(functions::pow(self.range(terms, a), self.range(terms, b)), self.pow(a, b))
            }
            Term::Max { a, b, is_abs, .. } => {
                let (x, y) = (self.range(terms, a), self.range(terms, b));
                let least = x.lo.max(y.lo).max(if is_abs { 0.0 } else { f64::NEG_INFINITY });
                Enclosed::new(Interval::new(least, x.hi.max(y.hi)), self.chord(a, b))
            }
            Term::If(_, yes, no) => {
                let range = self.range(terms, yes).hull(self.range(terms, no));
                // It is no + w (yes − no), where w is 0 or 1.
                let jump = self.combined(ZERO, [(ONE, yes), (-ONE, no)]);
                let model = jump.and_then(|jump| Taylor::sum(ZERO, [(ONE, self.model(no)?), (EITHER, &jump)]));
                Enclosed::new(range, model)
            }
            Term::Negative(a) => {
                truth(self.range(terms, a).less(ZERO).map_or(EITHER, |holds| if holds { ONE } else { ZERO }))
            }
            Term::Not(a) => truth(ONE - self.range(terms, a)),
            Term::All(ref all) => {
                let mut so_far = ONE;
                for each in all {
                    match self.truth(terms, *each) {
                        Some(false) => return truth(ZERO),
                        Some(true) => {}
                        None => so_far = EITHER,
                    }
                }
                truth(so_far)
            }
        }
    }

    /// The model of a sum of terms that have been enclosed.
    pub fn combined(&self, offset: Interval, parts: impl IntoIterator<Item = (Interval, TermId)>) -> Option<Taylor> {
        let mut has_all = true;
        let models = parts.into_iter().map_while(|(weight, id)| {
            let model = self.model(id);
            has_all &= model.is_some();
            Some((weight, model?))
        });
        Taylor::sum(offset, models).filter(|_| has_all)
    }

    /// With d = a − b and w in [0, 1], max(a, b) exceeds b + wd by max((1 − w)d, −wd), which is greatest at an end.
    fn chord(&self, a: TermId, b: TermId) -> Option<Taylor> {
        let difference = self.combined(ZERO, [(ONE, a), (-ONE, b)])?;
        let d = difference.range().meet(self.known[&a].range - self.known[&b].range)?;
        let w = Interval::point(Some(d.hi / d.width()).filter(|w| (0.0..=1.0).contains(w))?);
        let excess = Interval::new(0.0, ((ONE - w) * d).hi.max((-w * d).hi));
        Taylor::sum(excess, [(ONE, self.model(b)?), (w, &difference)])
    }

    /// The middle of the box of a point (x, y), and the point's coordinates along and across that direction.
    fn turned(&self, x: TermId, y: TermId) -> Option<([Interval; 2], [Taylor; 2])> {
        self.model(x).and(self.model(y))?;
        let middle = [x, y].map(|id| Interval::point(self.known[&id].range.middle()));
        let inverse = Smooth::Reciprocal.range(functions::hypot(middle[0], middle[1]));
        inverse.is_finite().then_some(())?;
        let [cos, sin] = middle.map(|each| times(each, inverse));
        Some((middle, [self.combined(ZERO, [(cos, x), (sin, y)])?, self.combined(ZERO, [(-sin, x), (cos, y)])?]))
    }

    /// h² = along² + across², so h = along + across² / (h + along).
    fn hypot(&self, x: TermId, y: TermId, range: Interval) -> Option<Taylor> {
        let (_, [along, across]) = self.turned(x, y)?;
        let weight = Smooth::Reciprocal.range(range + along.range());
        Taylor::sum(ZERO, [(ONE, &along), (weight, &across.times(&across)?)])
    }

    /// Off the cut and within a quarter turn of the middle, the angle is the middle's plus atan(across / along).
    fn angle(&self, y: TermId, x: TermId) -> Option<Taylor> {
        functions::is_off_the_cut(self.known[&y].range, self.known[&x].range).then_some(())?;
        let (middle, [along, across]) = self.turned(x, y).filter(|(_, [along, _])| along.range().lo > 0.0)?;
        let tangent = across.times(&along.through(Smooth::Reciprocal, along.range())?)?;
        let turn = tangent.through(Smooth::Of(Unary::Atan), tangent.range())?;
        Taylor::sum(functions::angle(middle[1], middle[0]), [(ONE, &turn)])
    }

    /// exp(b ln a), where a is positive.
    fn pow(&self, a: TermId, b: TermId) -> Option<Taylor> {
        let exponent = self.model(a)?.through(Smooth::Of(Unary::Ln), self.known[&a].range)?.times(self.model(b)?)?;
        exponent.through(Smooth::Of(Unary::Exp), exponent.range())
    }

    /// Bounds on the slope of a number between any two points of the box that differ only in one variable.
    pub fn slope(&mut self, terms: &Terms, root: TermId, variable: usize) -> Interval {
        let mut slopes: FxHashMap<TermId, Interval> = FxHashMap::default();
        for id in terms.walk(root).into_iter().filter(|id| !terms.is_formula(*id)) {
            let is_constant = |id| terms.facts(id).reads & bit(variable) == 0;
            let of = |id| slopes[&id];
            let slope = match *terms.term(id) {
                _ if is_constant(id) => ZERO,
                _ if let Some(side) = self.side(terms, id) => of(side),
                Term::Variable(index) => Interval::point((index == variable).into()),
                Term::Sum(ref sum) => {
                    let parts = sum.parts.iter().zip(&terms.facts(id).numbers[1..]);
                    parts.fold(ZERO, |sum, (part, weight)| sum + times(*weight, of(part.0)))
                }
                Term::Apply(Smooth::SQUARE, a) => times(times(Interval::point(2.0), self.range(terms, a)), of(a)),
                Term::Apply(function, a) => {
                    times(function.derivatives(self.range(terms, a)).map_or(REALS, |all| all[1]), of(a))
                }
                Term::Product(a, b) => times(of(a), self.range(terms, b)) + times(self.range(terms, a), of(b)),
                Term::Hypot(a, b) => {
                    let inverse = Smooth::Reciprocal.range(self.range(terms, id));
                    let unit = Interval::new(-1.0, 1.0);
                    let mut along =
                        |leg| times(times(self.range(terms, leg), inverse).meet(unit).unwrap_or(unit), of(leg));
                    along(a) + along(b)
                }
                Term::Max { a, b, .. } => of(a).hull(of(b)),
                Term::If(condition, yes, no) if is_constant(condition) => of(yes).hull(of(no)),
                _ => REALS,
            };
            slopes.insert(id, slope);
        }
        slopes[&root]
    }
}
