//! Terms and formulas over real variables, with their linear parts in exact arithmetic.
//!
//! Equal terms are one node and sums are collected, so what a tick leaves unchanged cancels exactly.
//! Each constructor returns a term that equals the one asked for at every point. For that, every
//! function is total: see [`Smooth`].

use std::sync::Arc;

use dashu_ratio::RBig;
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

use super::functions::Smooth;
use crate::expr::{Interval, Lookup, Unary};

/// A comparison is taken apart by the cases of its term only if they are no more than this.
const MOST_CASES: u32 = 256;
const MOST_TERMS: usize = 2_000_000;
const DEEPEST: u32 = 400;
const MOST_BITS: usize = 8192;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TermId(u32);

/// A constant plus multiples of *atoms*, which are terms that are no sums.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Linear {
    pub constant: RBig,
    pub parts: Vec<(TermId, RBig)>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Term {
    Variable(usize),
    /// A real that is known only by a name and by the bits of its bounds, such as π.
    Constant(usize, [u64; 2]),
    Sum(Linear),
    Apply(Smooth, TermId),
    Product(TermId, TermId),
    Hypot(TermId, TermId),
    /// atan2(y, x). It is π on the cut, and any angle at the origin.
    Angle(TermId, TermId),
    /// A power of a base that is not negative. It is 0 where the base is.
    Pow(TermId, TermId),
    /// The value of one of the [`Terms::tables`].
    Table(usize, Vec<TermId>),
    /// The greater of `a` and `b`. `lead` is a positive multiple of a − b, and `is_abs` says that b = −a.
    Max {
        a: TermId,
        b: TermId,
        lead: TermId,
        is_abs: bool,
    },
    If(TermId, TermId, TermId),
    /// The formula t < 0, the only comparison.
    Negative(TermId),
    Not(TermId),
    All(Vec<TermId>),
}

impl Term {
    pub fn operands(&self) -> SmallVec<[TermId; 4]> {
        match *self {
            Self::Variable(_) | Self::Constant(..) => smallvec![],
            Self::Sum(ref sum) => sum.parts.iter().map(|part| part.0).collect(),
            Self::Apply(_, a) | Self::Negative(a) | Self::Not(a) => smallvec![a],
            Self::Product(a, b) | Self::Hypot(a, b) | Self::Angle(a, b) | Self::Pow(a, b) => smallvec![a, b],
            Self::Max { a, b, lead: c, .. } | Self::If(a, b, c) => smallvec![a, b, c],
            Self::All(ref all) | Self::Table(_, ref all) => all.as_slice().into(),
        }
    }
}

#[derive(Clone, Debug)]
pub struct TermFacts {
    /// The [`bit`] of each variable that the term reads.
    pub reads: u64,
    /// Bounds on the constant of a sum, and then on each of its weights.
    pub numbers: Vec<Interval>,
    /// A hash of the structure. Operands are ordered by it, so no order depends on what was built before.
    print: u64,
    cases: u32,
    depth: u32,
}

pub fn bit(variable: usize) -> u64 {
    1 << variable.min(63)
}

/// The rational that a finite float is.
pub fn exactly(value: f64) -> Option<RBig> {
    RBig::try_from(value).ok()
}

fn bounds_of(number: &RBig) -> Interval {
    let nearest = number.to_f64().value();
    match exactly(nearest).map(|float| number.cmp(&float)) {
        Some(std::cmp::Ordering::Equal) => Interval::point(nearest),
        Some(std::cmp::Ordering::Less) => Interval::new(nearest.next_down(), nearest),
        Some(std::cmp::Ordering::Greater) => Interval::new(nearest, nearest.next_up()),
        None => Interval::new(nearest.next_down(), nearest.next_up()),
    }
}

/// About the bits that a number takes.
fn length(number: &RBig) -> usize {
    (number.numerator().as_sign_words().1.len() + number.denominator().as_words().len())
        * dashu_ratio::Word::BITS as usize
}

pub fn size_of_number(number: &RBig) -> RBig {
    if *number < RBig::ZERO { -number } else { number.clone() }
}

#[derive(Clone, Debug)]
pub struct Terms {
    terms: IndexSet<Term, FxBuildHasher>,
    facts: Vec<TermFacts>,
    pub tables: Vec<Arc<Lookup>>,
    comparisons: FxHashMap<TermId, TermId>,
    /// Whether some term is too deep or some number too long to go on with. All are still right.
    pub is_unwieldy: bool,
    /// A measure of the arithmetic that has been done.
    pub effort: u64,
}

impl Terms {
    pub const TRUE: TermId = TermId(0);
    pub const FALSE: TermId = TermId(1);
    pub const ZERO: TermId = TermId(2);

    pub fn new() -> Self {
        let (terms, facts, tables, comparisons) = Default::default();
        let mut new = Self { terms, facts, tables, comparisons, is_unwieldy: false, effort: 0 };
        for first in [Term::All(Vec::new()), Term::Not(Self::TRUE), Term::Sum(Linear::default())] {
            new.intern(first);
        }
        new
    }

    pub fn count(&self) -> usize {
        self.facts.len()
    }

    pub fn term(&self, id: TermId) -> &Term {
        &self.terms[id.0 as usize]
    }

    pub fn facts(&self, id: TermId) -> &TermFacts {
        &self.facts[id.0 as usize]
    }

    pub fn is_formula(&self, id: TermId) -> bool {
        matches!(self.term(id), Term::Negative(_) | Term::Not(_) | Term::All(_))
    }

    /// Adds a term as it is.
    pub fn intern(&mut self, term: Term) -> TermId {
        if let Some(index) = self.terms.get_index_of(&term) {
            return TermId(index as u32);
        }
        let mut facts = TermFacts { reads: 0, numbers: Vec::new(), print: 0, cases: 1, depth: 0 };
        let mut stir =
            |word: u64| facts.print = (facts.print.rotate_left(29) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        stir(match term {
            Term::Variable(index) => 1 | (index as u64) << 8,
            Term::Apply(function, _) => 2 | function.code() << 8,
            Term::Constant(name, _) => 3 | (name as u64) << 8,
            Term::Sum(_) => 4,
            Term::Product(..) => 5,
            Term::Hypot(..) => 6,
            Term::Angle(..) => 7,
            Term::Pow(..) => 8,
            Term::Max { .. } => 9,
            Term::If(..) => 10,
            Term::Negative(_) => 11,
            Term::Not(_) => 12,
            Term::All(_) => 13,
            Term::Table(table, _) => 14 | (table as u64) << 8,
        });
        if let Term::Sum(sum) = &term {
            for number in [&sum.constant].into_iter().chain(sum.parts.iter().map(|part| &part.1)) {
                let bounds = bounds_of(number);
                facts.numbers.push(bounds);
                stir(bounds.lo.to_bits() ^ u64::from(number.denominator() % 4_294_967_291_u32).rotate_left(20));
                self.is_unwieldy |= length(number) > MOST_BITS;
            }
        }
        for operand in term.operands() {
            let operand = self.facts(operand);
            stir(operand.print);
            facts.reads |= operand.reads;
            facts.depth = facts.depth.max(operand.depth + 1);
        }
        match &term {
            Term::Variable(index) => facts.reads = bit(*index),
            Term::Max { a, b, .. } | Term::If(_, a, b) => {
                facts.cases = self.facts(*a).cases.saturating_add(self.facts(*b).cases);
            }
            Term::Sum(sum) => facts.cases = sum.parts.iter().map(|part| self.facts(part.0).cases).fold(1, u32::max),
            _ => {}
        }
        self.is_unwieldy |= facts.depth > DEEPEST || self.facts.len() > MOST_TERMS;
        self.terms.insert(term);
        self.facts.push(facts);
        TermId(self.facts.len() as u32 - 1)
    }

    fn rank(&self, id: TermId) -> (bool, u64, u32) {
        (self.facts(id).reads == 0, self.facts(id).print, id.0)
    }

    fn ordered(&self, a: TermId, b: TermId) -> (TermId, TermId) {
        if self.rank(a) <= self.rank(b) { (a, b) } else { (b, a) }
    }

    /// Every term under `root`, operands first.
    pub fn walk(&self, root: TermId) -> Vec<TermId> {
        let (mut found, mut seen, mut waiting) = (Vec::new(), FxHashSet::default(), vec![(root, false)]);
        while let Some((id, is_ready)) = waiting.pop() {
            if is_ready {
                found.push(id);
            } else if seen.insert(id) {
                waiting.push((id, true));
                waiting.extend(self.term(id).operands().into_iter().rev().map(|operand| (operand, false)));
            }
        }
        found
    }
}

/// Numbers.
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
}

/// Formulas.
impl Terms {
    pub fn less(&mut self, a: TermId, b: TermId) -> TermId {
        let difference = self.minus(a, b);
        self.negative(difference)
    }

    pub fn at_most(&mut self, a: TermId, b: TermId) -> TermId {
        let greater = self.less(b, a);
        self.not(greater)
    }

    pub fn between(&mut self, lo: TermId, value: TermId, hi: TermId) -> TermId {
        let sides = [self.at_most(lo, value), self.at_most(value, hi)];
        self.all(sides)
    }

    pub fn equal(&mut self, a: TermId, b: TermId) -> TermId {
        self.between(b, a, b)
    }

    /// The only atom of a term that reads any variable, with its weight.
    pub fn lone_atom(&self, id: TermId) -> Option<(TermId, RBig)> {
        let mut varying = self.linear(id).parts.into_iter().filter(|part| self.facts(part.0).reads != 0);
        varying.next().filter(|_| varying.next().is_none())
    }

    /// The formula t < 0. If t is a lone `Max` or `If`, each side is compared, so that a clamp keeps its bound exactly.
    pub fn negative(&mut self, id: TermId) -> TermId {
        if let Some(number) = self.rational(id) {
            return if *number < RBig::ZERO { Self::TRUE } else { Self::FALSE };
        }
        if let Some(known) = self.comparisons.get(&id) {
            return *known;
        }
        let lone = self.lone_atom(id).filter(|lone| self.facts(lone.0).cases <= MOST_CASES);
        let formula = match lone.map(|(atom, weight)| (self.term(atom).clone(), atom, weight)) {
            Some((term @ (Term::Max { a, b, .. } | Term::If(_, a, b)), atom, weight)) => {
                let sides = [a, b].map(|side| {
                    let with_side = self.sum(RBig::ZERO, [(id, RBig::ONE), (atom, -&weight), (side, weight.clone())]);
                    self.negative(with_side)
                });
                match term {
                    Term::If(condition, ..) => self.choose(condition, sides[0], sides[1]),
                    _ if weight > RBig::ZERO => self.all(sides),
                    _ => self.any(sides),
                }
            }
            _ => {
                let unit = self.unit(id);
                self.intern(Term::Negative(unit))
            }
        };
        self.comparisons.insert(id, formula);
        formula
    }

    pub fn not(&mut self, id: TermId) -> TermId {
        if let Term::Not(inner) = self.term(id) { *inner } else { self.intern(Term::Not(id)) }
    }

    /// The formulas that must all hold for this one to.
    pub fn conjuncts(&self, id: TermId) -> Vec<TermId> {
        if let Term::All(all) = self.term(id) { all.clone() } else { vec![id] }
    }

    /// The conjunction, in the order given.
    pub fn all(&mut self, formulas: impl IntoIterator<Item = TermId>) -> TermId {
        let all: IndexSet<TermId, FxBuildHasher> = formulas.into_iter().flat_map(|id| self.conjuncts(id)).collect();
        let is_denied = |id: &TermId| matches!(self.term(*id), Term::Not(inner) if all.contains(inner));
        match all.len() {
            _ if all.contains(&Self::FALSE) || all.iter().any(is_denied) => Self::FALSE,
            1 => all[0],
            _ => self.intern(Term::All(all.into_iter().collect())),
        }
    }

    pub fn any(&mut self, formulas: impl IntoIterator<Item = TermId>) -> TermId {
        let opposites: Vec<TermId> = formulas.into_iter().map(|id| self.not(id)).collect();
        let none = self.all(opposites);
        self.not(none)
    }

    /// The formulas of which one must hold for this one to.
    pub fn disjuncts(&mut self, id: TermId) -> Vec<TermId> {
        let opposite = self.not(id);
        self.conjuncts(opposite).into_iter().map(|each| self.not(each)).collect()
    }

    /// Rebuilds each term under `root`, and maps the old to the new. `replace` sees an old term and the map so far,
    /// and may give its new one.
    pub fn rewrite(
        &mut self,
        root: TermId,
        mut replace: impl FnMut(&Self, TermId, &FxHashMap<TermId, TermId>) -> Option<TermId>,
    ) -> FxHashMap<TermId, TermId> {
        let mut new = FxHashMap::default();
        for id in self.walk(root) {
            let rebuilt = replace(self, id, &new).unwrap_or_else(|| {
                if self.term(id).operands().iter().all(|operand| new[operand] == *operand) {
                    return id;
                }
                match self.term(id).clone() {
                    Term::Variable(_) | Term::Constant(..) => id,
                    Term::Table(table, at) => {
                        self.intern(Term::Table(table, at.iter().map(|each| new[each]).collect()))
                    }
                    Term::Sum(sum) => self.sum(sum.constant, sum.parts.into_iter().map(|part| (new[&part.0], part.1))),
                    Term::Apply(function, a) => self.apply(function, new[&a]),
                    Term::Product(a, b) => self.times(new[&a], new[&b]),
                    Term::Hypot(a, b) => self.intern(Term::Hypot(new[&a], new[&b])),
                    Term::Angle(a, b) => self.intern(Term::Angle(new[&a], new[&b])),
                    Term::Pow(a, b) => self.intern(Term::Pow(new[&a], new[&b])),
                    Term::Max { a, b, .. } => self.max(new[&a], new[&b]),
                    Term::If(condition, yes, no) => self.choose(new[&condition], new[&yes], new[&no]),
                    Term::Negative(a) => self.negative(new[&a]),
                    Term::Not(a) => self.not(new[&a]),
                    Term::All(all) => self.all(all.iter().map(|each| new[each])),
                }
            });
            new.insert(id, rebuilt);
        }
        new
    }

    /// `root` with some variables replaced.
    pub fn substitute(&mut self, root: TermId, values: &FxHashMap<usize, TermId>) -> TermId {
        let value = |terms: &Self, id, _: &_| match terms.term(id) {
            Term::Variable(index) => values.get(index).copied(),
            _ => None,
        };
        self.rewrite(root, value)[&root]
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
