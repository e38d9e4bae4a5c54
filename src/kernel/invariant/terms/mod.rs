//! Terms and formulas over real variables, with their linear parts in exact arithmetic.
//!
//! Equal terms are one node and sums are collected, so what a tick leaves unchanged cancels exactly.
//! Each constructor returns a term that equals the one asked for at every point. For that, every
//! function is total: see [`Smooth`].

mod formulas;
mod numbers;
mod rewrite;

use std::sync::Arc;

use dashu_ratio::RBig;
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

use super::functions::Smooth;
use crate::expr::{Interval, Lookup};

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
