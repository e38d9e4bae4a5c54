//! The inferences by which a formula is shown to hold at no point.
//!
//! A [`Situation`] is a formula in a box. Each [`Inference`] replaces one by none, one or two others, and if the
//! old one holds at some point then so does a new one. So where none is left, the first held nowhere.

use std::rc::Rc;

use dashu_ratio::RBig;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::enclose::Enclosures;
use super::functions::{REALS, times};
use super::terms::{Term, TermId, Terms, exactly, size_of_number};
use crate::expr::Interval;

/// Variable i stands for itself plus a multiple of variable j, or plus a constant.
pub type Shear = (usize, Option<usize>, f64);

/// Terms and inequalities are named by their places in the formula's [`FormulaOutline`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Inference {
    /// The formula is false all over the box, or else the sum of some inequalities with these weights is.
    Close(Vec<(usize, f64)>),
    /// Cuts the box along a variable. The lower half comes first.
    Cut(usize, f64),
    /// This term is negative, or else it is not.
    Split(usize),
    /// Replaces each `Max` and `If` that takes one side all over the box.
    Settle,
    /// Changes the coordinates by these shears, one after the other.
    Shear(Vec<Shear>),
    /// Changes the coordinates so that a [`Face`] lies at 0, where products are exact.
    Anchor(usize),
    /// Multiplies out the products in an inequality.
    Expand(usize),
    /// Adds the exact sum of some inequalities. Each has a numerator and a denominator for its weight.
    Add(Vec<(usize, u64, u64)>),
    /// Adds what an inequality says of squares alone, by 2 |ab| ≤ a² + b².
    Squares(usize),
    /// Adds an inequality as it reads at a [`Face`], towards which it is monotone.
    Face(usize, usize),
}

#[derive(Clone, Debug)]
pub struct Situation {
    pub formula: TermId,
    pub bounds: Vec<Interval>,
}

/// A conjunct that says `term < 0` if it is strict, and else `−term ≤ 0`.
#[derive(Clone, Copy, Debug)]
pub struct Inequality {
    pub conjunct: TermId,
    pub term: TermId,
    pub is_strict: bool,
}

impl Inequality {
    /// The factor of the term on the left of `< 0` or `≤ 0`.
    pub fn sign(&self) -> f64 {
        if self.is_strict { 1.0 } else { -1.0 }
    }

    fn left(&self, terms: &mut Terms) -> TermId {
        if self.is_strict { self.term } else { terms.negated(self.term) }
    }
}

/// An inequality that bounds a single variable by a constant.
#[derive(Clone, Copy, Debug)]
pub struct Face {
    pub variable: usize,
    pub is_upper: bool,
    at: TermId,
    pub range: Interval,
}

/// The parts of a formula, in an order that depends on nothing else.
pub struct FormulaOutline {
    pub terms: Vec<TermId>,
    pub inequalities: Vec<Inequality>,
    pub faces: Vec<Face>,
}

impl FormulaOutline {
    fn of(terms: &mut Terms, formula: TermId) -> Self {
        let inequality = |conjunct| {
            let (comparison, is_strict) =
                if let Term::Not(inner) = *terms.term(conjunct) { (inner, false) } else { (conjunct, true) };
            let Term::Negative(term) = *terms.term(comparison) else { return None };
            Some(Inequality { conjunct, term, is_strict })
        };
        let inequalities: Vec<Inequality> = terms.conjuncts(formula).into_iter().filter_map(inequality).collect();
        let face = |inequality: &Inequality| {
            let (atom, weight) = terms.lone_atom(inequality.term)?;
            let Term::Variable(variable) = *terms.term(atom) else { return None };
            let is_upper = (weight > RBig::ZERO) == inequality.is_strict;
            let at = terms.sum(RBig::ZERO, [(atom, RBig::ONE), (inequality.term, RBig::NEG_ONE / weight)]);
            Some(Face { variable, is_upper, at, range: Enclosures::over(Vec::new()).range(terms, at) })
        };
        let faces = inequalities.iter().filter_map(face).collect();
        Self { terms: terms.walk(formula), inequalities, faces }
    }
}

/// Makes inferences, and remembers what does not depend on the box.
pub struct Refuter {
    pub terms: Terms,
    outlines: FxHashMap<TermId, Rc<FormulaOutline>>,
    splits: FxHashMap<(TermId, TermId), [TermId; 2]>,
    settled: FxHashMap<(TermId, Vec<(TermId, TermId)>), TermId>,
}

impl Refuter {
    pub fn new(terms: Terms) -> Self {
        Self { terms, outlines: FxHashMap::default(), splits: FxHashMap::default(), settled: FxHashMap::default() }
    }

    /// Whether the inferences, which are listed depth first, show that a formula over so many variables holds nowhere.
    pub fn refutes(
        &mut self,
        formula: TermId,
        variables: usize,
        proof: &[Inference],
        goes_on: impl Fn() -> bool,
    ) -> bool {
        let mut open = vec![Situation { formula, bounds: vec![REALS; variables] }];
        for inference in proof {
            match open.pop().filter(|_| goes_on()).and_then(|situation| self.infer(&situation, inference)) {
                Some(new) => open.extend(new.into_iter().rev()),
                None => return false,
            }
        }
        open.is_empty()
    }

    pub fn outline(&mut self, formula: TermId) -> Rc<FormulaOutline> {
        Rc::clone(self.outlines.entry(formula).or_insert_with(|| Rc::new(FormulaOutline::of(&mut self.terms, formula))))
    }

    /// The part of the box that lies within the formula's faces, if any does.
    fn narrowed(&mut self, situation: &Situation) -> Option<Vec<Interval>> {
        let mut bounds = situation.bounds.clone();
        for Face { variable, is_upper, range, .. } in &self.outline(situation.formula).faces {
            let allowed =
                if *is_upper { Interval { hi: range.hi, ..REALS } } else { Interval { lo: range.lo, ..REALS } };
            bounds[*variable] = bounds[*variable].meet(allowed)?;
        }
        Some(bounds)
    }

    /// The enclosures of a situation, with those of all its inequalities. `None` if they show it to hold nowhere.
    pub fn enclose(&mut self, situation: &Situation) -> Option<Enclosures> {
        let mut enclosures = Enclosures::over(self.narrowed(situation)?);
        (enclosures.truth(&self.terms, situation.formula) != Some(false)).then_some(enclosures)
    }

    /// Whether a sum of inequalities is positive all over the box, though none of them may be.
    pub fn contradicts(outline: &FormulaOutline, enclosures: &Enclosures, weights: &[(usize, f64)]) -> bool {
        let part = |&(index, weight): &(usize, f64)| {
            let inequality = outline.inequalities.get(index).filter(|_| weight >= 0.0)?;
            Some((Interval::point(weight * inequality.sign()), inequality.term))
        };
        let parts: Option<Vec<_>> = weights.iter().map(part).collect();
        parts.and_then(|parts| enclosures.combined(Interval::ZERO, parts)).is_some_and(|sum| sum.range().lo > 0.0)
    }

    /// What is left to refute after an inference. `None` if it does not apply.
    pub fn infer(&mut self, situation: &Situation, inference: &Inference) -> Option<Vec<Situation>> {
        (!self.terms.is_unwieldy).then_some(())?;
        let (formula, outline) = (situation.formula, self.outline(situation.formula));
        let Some(mut bounds) = self.narrowed(situation) else { return Some(Vec::new()) };
        let inequality = |index: &usize| outline.inequalities.get(*index).copied();
        let formulas = match inference {
            Inference::Close(weights) => {
                let is_open = |enclosures: Enclosures| !Self::contradicts(&outline, &enclosures, weights);
                return (!self.enclose(situation).is_some_and(is_open)).then(Vec::new);
            }
            Inference::Cut(variable, at) => {
                bounds.get(*variable).filter(|range| at.is_finite() && range.contains(*at))?;
                let mut low = bounds.clone();
                (low[*variable].hi, bounds[*variable].lo) = (*at, *at);
                return Some(vec![Situation { formula, bounds: low }, Situation { formula, bounds }]);
            }
            Inference::Split(index) => {
                let term = *outline.terms.get(*index).filter(|term| !self.terms.is_formula(**term))?;
                self.split(formula, term).to_vec()
            }
            Inference::Settle => vec![self.settle(formula, &outline, bounds.clone())],
            Inference::Shear(shears) => {
                let values = sheared(&mut self.terms, shears, &mut bounds)?;
                vec![self.terms.substitute(formula, &values)]
            }
            Inference::Anchor(face) => {
                let Face { variable, at, range, .. } = *outline.faces.get(*face)?;
                bounds[variable] = bounds[variable] - range;
                let moved = self.terms.intern(Term::Variable(variable));
                let values = [(variable, self.terms.plus(moved, at))].into_iter().collect();
                vec![self.terms.substitute(formula, &values)]
            }
            Inference::Expand(index) => {
                let old = inequality(index)?;
                let left = old.left(&mut self.terms);
                let left = self.terms.multiplied_out(left);
                let new = self.compared(left, old.is_strict);
                let conjuncts = self.terms.conjuncts(formula).into_iter();
                vec![self.terms.all(conjuncts.map(|each| if each == old.conjunct { new } else { each }))]
            }
            Inference::Add(weights) => {
                (weights.len() <= outline.inequalities.len()).then_some(())?;
                let (mut multiples, mut is_strict) = (Vec::new(), false);
                for (index, numerator, denominator) in weights {
                    let each = inequality(index).filter(|_| *numerator > 0 && *denominator > 0)?;
                    multiples.push((each.left(&mut self.terms), RBig::from(*numerator) / RBig::from(*denominator)));
                    is_strict |= each.is_strict;
                }
                let sum = self.terms.sum(RBig::ZERO, multiples);
                vec![self.with(formula, sum, is_strict)]
            }
            Inference::Squares(index) => {
                let old = inequality(index)?;
                let left = old.left(&mut self.terms);
                let less = self.squares_below(left);
                vec![self.with(formula, less, old.is_strict)]
            }
            Inference::Face(index, face) => {
                let old = inequality(index)?;
                let left = old.left(&mut self.terms);
                let less = self.at_face(left, outline.faces.get(*face)?, bounds.clone())?;
                vec![self.with(formula, less, old.is_strict)]
            }
        };
        Some(formulas.into_iter().map(|formula| Situation { formula, bounds: bounds.clone() }).collect())
    }

    fn compared(&mut self, left: TermId, is_strict: bool) -> TermId {
        if is_strict { self.terms.negative(left) } else { self.terms.at_most(left, Terms::ZERO) }
    }

    fn with(&mut self, formula: TermId, left: TermId, is_strict: bool) -> TermId {
        let more = self.compared(left, is_strict);
        self.terms.all([formula, more])
    }

    /// The formula where `term` is negative, and where it is not.
    fn split(&mut self, formula: TermId, term: TermId) -> [TermId; 2] {
        let terms = &mut self.terms;
        *self.splits.entry((formula, term)).or_insert_with(|| {
            let pivot = terms.unit(term);
            let (mirror, negative) = (terms.negated(pivot), terms.negative(pivot));
            [true, false].map(|is_negative| {
                let new = terms.rewrite(formula, |terms, id, new| match *terms.term(id) {
                    Term::Negative(t) if t == pivot => Some(if is_negative { Terms::TRUE } else { Terms::FALSE }),
                    Term::Negative(t) if t == mirror && is_negative => Some(Terms::FALSE),
                    Term::Max { a, b, lead, .. } if lead == pivot => Some(new[if is_negative { &b } else { &a }]),
                    Term::Max { a, b, lead, .. } if lead == mirror => Some(new[if is_negative { &a } else { &b }]),
                    _ => None,
                });
                let mut conjuncts: Vec<TermId> = terms.conjuncts(formula).iter().map(|each| new[each]).collect();
                // The new conjunct takes the place of one that it settles, so that the first stays the one that matters.
                let place = conjuncts.iter().position(|each| *each == Terms::TRUE).unwrap_or(conjuncts.len());
                conjuncts.insert(place, if is_negative { negative } else { terms.not(negative) });
                terms.all(conjuncts)
            })
        })
    }

    fn settle(&mut self, formula: TermId, outline: &FormulaOutline, bounds: Vec<Interval>) -> TermId {
        let (terms, mut enclosures) = (&mut self.terms, Enclosures::over(bounds));
        let sides: Vec<_> = outline.terms.iter().filter_map(|id| Some((*id, enclosures.side(terms, *id)?))).collect();
        *self.settled.entry((formula, sides)).or_insert_with_key(|(_, sides)| {
            let sides: FxHashMap<TermId, TermId> = sides.iter().copied().collect();
            terms.rewrite(formula, |_, id, new| sides.get(&id).map(|side| new[side]))[&formula]
        })
    }

    /// A term that is nowhere above this one: each multiple w·ab is replaced by −|w| (a² + b²) / 2. Any atom a is a·1.
    fn squares_below(&mut self, id: TermId) -> TermId {
        let (one, sum, mut multiples) = (self.terms.number(1), self.terms.linear(id), Vec::new());
        for (atom, weight) in sum.parts {
            match self.terms.factors(atom).unwrap_or([atom, one]) {
                [a, b] if a == b => multiples.push((atom, weight)),
                factors => {
                    let half = size_of_number(&weight) / RBig::from(-2);
                    multiples.extend(factors.map(|factor| (self.terms.times(factor, factor), half.clone())));
                }
            }
        }
        self.terms.sum(sum.constant, multiples)
    }

    /// A term with a variable moved to its face, if that raises it nowhere in the part of the box within the face.
    fn at_face(&mut self, id: TermId, face: &Face, mut bounds: Vec<Interval>) -> Option<TermId> {
        bounds[face.variable] = bounds[face.variable].hull(face.range);
        let slope = Enclosures::over(bounds).slope(&self.terms, id, face.variable);
        let never_rises = if face.is_upper { slope.hi <= 0.0 } else { slope.lo >= 0.0 };
        never_rises.then(|| self.terms.substitute(id, &[(face.variable, face.at)].into_iter().collect()))
    }
}

/// The old variables in terms of the new ones, whose bounds replace theirs. Every shear is a bijection.
pub fn sheared(terms: &mut Terms, shears: &[Shear], bounds: &mut [Interval]) -> Option<FxHashMap<usize, TermId>> {
    for &(i, j, factor) in shears {
        let by = j.map_or(Some(Interval::ONE), |j| bounds.get(j).copied().filter(|_| i != j))?;
        let range = bounds.get_mut(i).filter(|_| factor.is_finite())?;
        *range = *range - times(Interval::point(factor), by);
    }
    // From the last shear back, each gives the variables before it in terms of the final ones.
    let mut values = FxHashMap::default();
    for &(i, j, factor) in shears.iter().rev() {
        let [own, by] = [Some(i), j].map(|variable| match variable {
            Some(index) => values.get(&index).copied().unwrap_or_else(|| terms.intern(Term::Variable(index))),
            None => terms.number(1),
        });
        values.insert(i, terms.sum(RBig::ZERO, [(own, RBig::ONE), (by, exactly(factor)?)]));
        (!terms.is_unwieldy).then_some(())?;
    }
    Some(values)
}
