//! Making the terms that are numbers.

use dashu_ratio::RBig;

use super::{Linear, Smooth, Term, TermId, Terms, length, size_of_number};
use crate::expr::Unary;

impl Terms {
    pub fn number(&mut self, constant: impl Into<RBig>) -> TermId {
        self.sum(constant.into(), [])
    }

    /// The rational that a term is, if it is one.
    pub fn rational(&self, id: TermId) -> Option<&RBig> {
        match self.term(id) {
            Term::Sum(sum) if sum.parts.is_empty() => Some(&sum.constant),
            _ => None,
        }
    }

    pub fn linear(&self, id: TermId) -> Linear {
        match self.term(id) {
            Term::Sum(sum) => sum.clone(),
            _ => Linear { constant: RBig::ZERO, parts: vec![(id, RBig::ONE)] },
        }
    }

    pub fn sum(&mut self, mut constant: RBig, multiples: impl IntoIterator<Item = (TermId, RBig)>) -> TermId {
        let mut parts = Vec::new();
        for (id, weight) in multiples {
            match self.term(id) {
                Term::Sum(inner) => {
                    constant += &inner.constant * &weight;
                    parts.extend(inner.parts.iter().map(|(atom, each)| (*atom, each * &weight)));
                }
                _ => parts.push((id, weight)),
            }
        }
        self.effort += parts.iter().map(|part| 1 + length(&part.1) / 64).sum::<usize>() as u64;
        parts.sort_by_key(|part| self.rank(part.0));
        parts.dedup_by(|later, first| {
            if later.0 == first.0 {
                first.1 += &later.1;
            }
            later.0 == first.0
        });
        parts.retain(|part| !part.1.is_zero());
        match &parts[..] {
            [(atom, weight)] if weight.is_one() && constant.is_zero() => *atom,
            _ => self.intern(Term::Sum(Linear { constant, parts })),
        }
    }

    pub fn scaled(&mut self, id: TermId, weight: RBig) -> TermId {
        if weight.is_one() { id } else { self.sum(RBig::ZERO, [(id, weight)]) }
    }

    pub fn negated(&mut self, id: TermId) -> TermId {
        self.scaled(id, RBig::NEG_ONE)
    }

    pub fn plus(&mut self, a: TermId, b: TermId) -> TermId {
        self.sum(RBig::ZERO, [(a, RBig::ONE), (b, RBig::ONE)])
    }

    pub fn minus(&mut self, a: TermId, b: TermId) -> TermId {
        self.sum(RBig::ZERO, [(a, RBig::ONE), (b, RBig::NEG_ONE)])
    }

    /// The weight of a term's first atom, or 1 if it has none.
    fn first_weight(&self, id: TermId) -> RBig {
        match self.term(id) {
            Term::Sum(sum) if !sum.parts.is_empty() => sum.parts[0].1.clone(),
            _ => RBig::ONE,
        }
    }

    /// The positive multiple of a term whose first weight is ±1.
    pub fn unit(&mut self, id: TermId) -> TermId {
        self.scaled(id, RBig::ONE / size_of_number(&self.first_weight(id)))
    }

    pub fn times(&mut self, a: TermId, b: TermId) -> TermId {
        if self.is_unwieldy {
            return self.intern(Term::Product(a, b));
        }
        for (factor, other) in [(a, b), (b, a)] {
            if let Some(weight) = self.rational(factor) {
                return self.scaled(other, weight.clone());
            }
        }
        let (p, q) = (self.first_weight(a), self.first_weight(b));
        let (a, b) = (self.scaled(a, RBig::ONE / &p), self.scaled(b, RBig::ONE / &q));
        let (a, b) = self.ordered(a, b);
        let product = self.intern(if a == b { Term::Apply(Smooth::SQUARE, a) } else { Term::Product(a, b) });
        self.scaled(product, p * q)
    }

    pub fn apply(&mut self, function: Smooth, a: TermId) -> TermId {
        let value = match (function, self.rational(a)) {
            (Smooth::SQUARE, _) => return self.times(a, a),
            (Smooth::Reciprocal, Some(number)) if !number.is_zero() => RBig::ONE / number,
            (Smooth::Of(Unary::Power(n)), Some(number)) if !self.is_unwieldy => number.pow(n as isize),
            (Smooth::Of(Unary::Floor), Some(number)) => number.floor().into(),
            _ => return self.intern(Term::Apply(function, a)),
        };
        self.number(value)
    }

    pub fn max(&mut self, a: TermId, b: TermId) -> TermId {
        let (a, b) = self.ordered(a, b);
        let lead = self.minus(a, b);
        if let Some(lead) = self.rational(lead) {
            return if *lead < RBig::ZERO { b } else { a };
        }
        let (lead, is_abs) = (self.unit(lead), self.plus(a, b) == Self::ZERO);
        self.intern(Term::Max { a, b, lead, is_abs })
    }

    pub fn min(&mut self, a: TermId, b: TermId) -> TermId {
        let (a, b) = (self.negated(a), self.negated(b));
        let max = self.max(a, b);
        self.negated(max)
    }

    /// `yes` where the condition holds and `no` elsewhere, for numbers or for formulas.
    pub fn choose(&mut self, condition: TermId, yes: TermId, no: TermId) -> TermId {
        match *self.term(condition) {
            _ if condition == Self::TRUE || yes == no => yes,
            Term::Not(opposite) => self.choose(opposite, no, yes),
            _ if self.is_formula(yes) => {
                let opposite = self.not(condition);
                let sides = match (yes, no) {
                    (Self::TRUE, _) => [condition, no],
                    (_, Self::TRUE) => [opposite, yes],
                    _ => [self.all([condition, yes]), self.all([opposite, no])],
                };
                self.any(sides)
            }
            _ => {
                // What both sides share stays outside, where it can cancel.
                let (mut shared, other) = (self.linear(yes).parts, self.linear(no).parts);
                shared.retain(|part| other.contains(part));
                let shared = self.sum(RBig::ZERO, shared);
                let (yes, no) = (self.minus(yes, shared), self.minus(no, shared));
                let rest = self.intern(Term::If(condition, yes, no));
                self.plus(shared, rest)
            }
        }
    }

    /// The two factors of a product or a square.
    pub fn factors(&self, id: TermId) -> Option<[TermId; 2]> {
        match *self.term(id) {
            Term::Product(a, b) => Some([a, b]),
            Term::Apply(Smooth::SQUARE, a) => Some([a, a]),
            _ => None,
        }
    }

    /// A sum with each of its products multiplied out, one level deep, unless that gives very many.
    pub fn multiplied_out(&mut self, id: TermId) -> TermId {
        const MOST_PRODUCTS: usize = 2048;
        let (one, sum, mut multiples) = (self.number(1), self.linear(id), Vec::new());
        for (atom, weight) in sum.parts {
            let parts = |factor| {
                let Linear { constant, parts } = self.linear(factor);
                parts.into_iter().chain([(one, constant)]).collect::<Vec<_>>()
            };
            match self.factors(atom).map(|factors| factors.map(parts)) {
                Some([left, right]) if left.len() * right.len() <= MOST_PRODUCTS => {
                    for (a, p) in &left {
                        for (b, q) in &right {
                            multiples.push((self.times(*a, *b), &weight * p * q));
                        }
                    }
                }
                _ => multiples.push((atom, weight)),
            }
        }
        self.sum(sum.constant, multiples)
    }
}
