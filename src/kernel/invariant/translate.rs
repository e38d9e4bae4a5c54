//! Turns the expressions of a program into terms.

use std::sync::Arc;

use dashu_ratio::RBig;
use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::functions::Smooth;
use super::sizes;
use super::terms::{Term, TermId, Terms, exactly};
use crate::expr::{Activation, Binary, ExprId, Graph, Interval, MatrixId, Node, Unary};

const DEEPEST: usize = 1200;
/// A dense layer with more weights than this is taken to give any numbers at all.
const MOST_WEIGHTS: usize = 4096;

/// What the slots and choices hold, in terms of the variables.
#[derive(Clone)]
pub struct TermStore {
    pub slots: Vec<TermId>,
    /// A bound on the size of each, while the state is below its ceilings.
    pub sizes: Vec<f64>,
    /// For each choice, the formula under which it has each value. It is unset where none holds.
    pub choices: Vec<Vec<(u32, TermId)>>,
}

/// An expression's term, and the formula under which evaluating it takes an operation outside its domain
/// or may overflow.
#[derive(Clone, Copy)]
pub struct Translated {
    pub term: TermId,
    pub undefined: TermId,
    pub size: f64,
}

/// Terms, and the variables that they have been given so far.
#[derive(Clone)]
pub struct Translator {
    pub terms: Terms,
    pub variables: usize,
    unknowns: IndexSet<Unknown>,
}

/// A small constant of which only a bound is known. A proof holds for every value of it.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Unknown {
    SideOfCut([TermId; 2]),
    /// How far a weight of a matrix lies from its float.
    WeightError(MatrixId, u32, usize),
    /// See [`Translator::is_below_ceilings`].
    Ceilings,
}

/// The expressions that have been translated in one store.
pub struct TermReading<'a> {
    graph: &'a Graph,
    store: &'a TermStore,
    known: FxHashMap<ExprId, Translated>,
}

impl<'a> TermReading<'a> {
    pub fn new(graph: &'a Graph, store: &'a TermStore) -> Self {
        Self { graph, store, known: FxHashMap::default() }
    }
}

/// Whether one constant is surely less than another. That its float is says nothing of the reals.
pub fn is_below(graph: &Graph, ends: [ExprId; 2]) -> bool {
    let [lo, hi] = ends.map(|end| graph.constant(end).and_then(|constant| constant.bounds));
    lo.zip(hi).is_some_and(|(lo, hi)| lo.hi < hi.lo)
}

/// That both hold. A few ways for the first to hold are kept apart, since each makes an easier question than all do.
fn only_where(terms: &mut Terms, formula: TermId, condition: TermId) -> TermId {
    const FEW: usize = 64;
    let ways = Some(terms.disjuncts(formula)).filter(|ways| ways.len() <= FEW).unwrap_or(vec![formula]);
    let ways: Vec<TermId> = ways.into_iter().map(|way| terms.all([way, condition])).collect();
    terms.any(ways)
}

impl Translator {
    pub fn new() -> Self {
        Self { terms: Terms::new(), variables: 0, unknowns: IndexSet::new() }
    }

    pub fn new_variable(&mut self) -> TermId {
        self.variables += 1;
        self.terms.intern(Term::Variable(self.variables - 1))
    }

    /// Any one of some values: the k-th where a variable lies from k to k + 1, and the first or the last beyond.
    pub fn one_of(&mut self, selector: TermId, first: usize, values: &[TermId]) -> TermId {
        let (low, high) = values.split_at(values.len() / 2);
        if low.is_empty() {
            return high[0];
        }
        let middle = self.terms.number(first + low.len());
        let is_low = self.terms.less(selector, middle);
        let (low, high) = (self.one_of(selector, first, low), self.one_of(selector, first + low.len(), high));
        self.terms.choose(is_low, low, high)
    }

    /// A formula that stands for the state being below its ceilings. Only there does an overflow count.
    pub fn is_below_ceilings(&mut self) -> TermId {
        let sign = self.unknown(Unknown::Ceilings, 1.0);
        self.terms.negative(sign)
    }

    pub fn float(&mut self, value: f64) -> Option<TermId> {
        exactly(value).map(|number| self.terms.number(number))
    }

    /// `None` if the expression is too large, or has a number that is too long.
    pub fn translate(&mut self, reading: &mut TermReading, id: ExprId) -> Option<Translated> {
        self.at_depth(reading, id, 0)
    }

    fn at_depth(&mut self, reading: &mut TermReading, id: ExprId, depth: usize) -> Option<Translated> {
        if let Some(known) = reading.known.get(&id) {
            return Some(*known);
        }
        let operands = match reading.graph.node(id) {
            _ if depth > DEEPEST => return None,
            Node::Dense { vector: list, .. } | Node::Lookup { arguments: list, .. } => reading.graph.items(list),
            node => node.operands().to_vec(),
        };
        let mut translated = Vec::new();
        for operand in operands {
            translated.push(self.at_depth(reading, operand, depth + 1)?);
        }
        let result = self.of_node(reading, id, &translated).filter(|_| !self.terms.is_unwieldy)?;
        reading.known.insert(id, result);
        Some(result)
    }

    #[inline(never)]
    fn of_node(
        &mut self,
        TermReading { graph, store, .. }: &TermReading,
        id: ExprId,
        of: &[Translated],
    ) -> Option<Translated> {
        let (node, terms) = (graph.node(id), &mut self.terms);
        let mut undefined: Vec<TermId> = of.iter().map(|operand| operand.undefined).collect();
        let x: Vec<TermId> = of.iter().map(|operand| operand.term).collect();
        // `if`, `and` and `or` do not evaluate what they skip.
        if let Node::Select { .. } | Node::And(..) = node {
            undefined[1] = only_where(terms, undefined[1], x[0]);
        }
        if let (Node::Select { .. } | Node::Or(..), Some(last)) = (node, undefined.last_mut()) {
            let is_reached = terms.not(x[0]);
            *last = only_where(terms, *last, is_reached);
        }
        let term = match node {
            Node::Literal(index) => {
                // The exponent of a literal that no float tells from 0 may have any length.
                graph.constant(id)?.bounds.filter(|bounds| bounds.lo > 0.0 || bounds.hi == 0.0)?;
                terms.number(RBig::from_str_decimal(&graph.literal_text(index)).ok()?)
            }
            Node::Pi => self.pi(),
            Node::Read(slot) => store.slots[slot.index()],
            Node::Unary(op, _) => self.unary(op, x[0], &mut undefined),
            Node::Binary(op, ..) => self.binary(op, x[0], x[1], &mut undefined),
            Node::Wrap { lo, hi, .. } => is_below(graph, [lo, hi]).then(|| self.wrap(x[0], x[1], x[2]))?,
            Node::Select { .. } => terms.choose(x[0], x[1], x[2]),
            Node::Dense { matrix, row, .. } => self.dense(graph, matrix, row, &x)?,
            Node::Lookup { table, .. } => {
                let table = graph.table(table);
                let index = terms.tables.iter().position(|each| Arc::ptr_eq(each, table)).unwrap_or_else(|| {
                    terms.tables.push(Arc::clone(table));
                    terms.tables.len() - 1
                });
                terms.intern(Term::Table(index, x))
            }
            Node::List(..) => return None,
            // A number that is defined is a real.
            Node::Bool(true) | Node::IsFinite(_) => Terms::TRUE,
            Node::Bool(false) | Node::IsNan(_) => Terms::FALSE,
            Node::Less(..) => terms.less(x[0], x[1]),
            Node::Equal(..) => terms.equal(x[0], x[1]),
            Node::Chosen(choice, value) => {
                store.choices[choice.index()].iter().find(|case| case.0 == value).map_or(Terms::FALSE, |case| case.1)
            }
            Node::Not(_) => terms.not(x[0]),
            Node::And(..) => terms.all(x),
            Node::Or(..) => terms.any(x),
        };
        let mut size = match node {
            Node::Read(slot) => store.sizes[slot.index()],
            _ => sizes::of(graph, id, &of.iter().map(|operand| operand.size).collect::<Vec<_>>()),
        };
        if size.is_nan() || size > sizes::SAFE {
            size = sizes::REQUIRED;
            let (lo, hi, counts) = (self.float(-size)?, self.float(size)?, self.is_below_ceilings());
            let beyond = [self.terms.less(term, lo), self.terms.less(hi, term)];
            undefined.extend(beyond.map(|is_beyond| self.terms.all([is_beyond, counts])));
        }
        Some(Translated { term, undefined: self.terms.any(undefined), size })
    }

    fn pi(&mut self) -> TermId {
        self.terms.intern(Term::Constant(0, [Interval::PI.lo, Interval::PI.hi].map(f64::to_bits)))
    }

    fn unknown(&mut self, unknown: Unknown, radius: f64) -> TermId {
        let name = 1 + self.unknowns.insert_full(unknown).0;
        self.terms.intern(Term::Constant(name, [-radius, radius].map(f64::to_bits)))
    }

    fn unary(&mut self, op: Unary, a: TermId, undefined: &mut Vec<TermId>) -> TermId {
        let terms = &mut self.terms;
        let [minus_one, one] = [-1, 1].map(|number| terms.number(number));
        match op {
            Unary::Neg => return terms.negated(a),
            Unary::Abs => {
                let opposite = terms.negated(a);
                return terms.max(a, opposite);
            }
            Unary::Sign => {
                let (is_negative, is_positive) = (terms.negative(a), terms.less(Terms::ZERO, a));
                let otherwise = terms.choose(is_positive, one, Terms::ZERO);
                return terms.choose(is_negative, minus_one, otherwise);
            }
            Unary::Activation(Activation::Relu) => return terms.max(a, Terms::ZERO),
            Unary::Activation(Activation::Tanh) => return terms.apply(Smooth::Of(Unary::Tanh), a),
            Unary::Activation(Activation::Sigmoid) => {
                let half = RBig::ONE / RBig::from(2);
                let a = terms.scaled(a, half.clone());
                let tanh = terms.apply(Smooth::Of(Unary::Tanh), a);
                return terms.sum(half.clone(), [(tanh, half)]);
            }
            Unary::Sqrt => undefined.push(terms.negative(a)),
            Unary::Ln => undefined.push(terms.at_most(a, Terms::ZERO)),
            Unary::Asin | Unary::Acos => undefined.extend([terms.less(a, minus_one), terms.less(one, a)]),
            Unary::Tan => {
                let cos = terms.apply(Smooth::Of(Unary::Cos), a);
                undefined.push(terms.equal(cos, Terms::ZERO));
            }
            Unary::Exp | Unary::Floor | Unary::Power(_) | Unary::Sin | Unary::Cos | Unary::Atan | Unary::Tanh => {}
            Unary::Activation(Activation::Softplus | Activation::Elu | Activation::Erf) => {}
        }
        terms.apply(Smooth::Of(op), a)
    }

    fn binary(&mut self, op: Binary, a: TermId, b: TermId, undefined: &mut Vec<TermId>) -> TermId {
        let terms = &mut self.terms;
        if let Binary::Div | Binary::Mod = op {
            undefined.push(terms.equal(b, Terms::ZERO));
        }
        match op {
            Binary::Add => terms.plus(a, b),
            Binary::Sub => terms.minus(a, b),
            Binary::Mul => terms.times(a, b),
            Binary::Div => self.quotient(a, b),
            Binary::Min => terms.min(a, b),
            Binary::Max => terms.max(a, b),
            Binary::Mod if terms.rational(b).is_some_and(|b| *b > RBig::ZERO) => self.wrap(a, Terms::ZERO, b),
            Binary::Mod => self.modulo(a, b),
            Binary::Hypot => terms.intern(Term::Hypot(a, b)),
            Binary::Pow => {
                let power = terms.intern(Term::Pow(a, b));
                let at_zero = [terms.at_most(a, Terms::ZERO), terms.at_most(b, Terms::ZERO)];
                undefined.extend([terms.negative(a), terms.all(at_zero)]);
                power
            }
            Binary::Atan2 => self.atan2(a, b),
        }
    }

    fn quotient(&mut self, a: TermId, b: TermId) -> TermId {
        let inverse = self.terms.apply(Smooth::Reciprocal, b);
        self.terms.times(a, inverse)
    }

    fn modulo(&mut self, a: TermId, b: TermId) -> TermId {
        let quotient = self.quotient(a, b);
        let periods = self.terms.apply(Smooth::Of(Unary::Floor), quotient);
        let whole = self.terms.times(periods, b);
        self.terms.minus(a, whole)
    }

    /// The five nearest periods are cases of their own. The clamp changes no value, but shows the range.
    fn wrap(&mut self, value: TermId, lo: TermId, hi: TermId) -> TermId {
        let (length, offset) = (self.terms.minus(hi, lo), self.terms.minus(value, lo));
        let far = self.modulo(offset, length);
        let terms = &mut self.terms;
        let mut shifted = |periods: i32| terms.sum(RBig::ZERO, [(offset, RBig::ONE), (length, (-periods).into())]);
        let shifts = [-2, -1, 0, 1, 2, 3].map(&mut shifted);
        let is_before = shifts.map(|shift| terms.negative(shift));
        let (mut lower, mut higher) = (far, far);
        for (low, high) in [(0, 4), (1, 3)] {
            lower = terms.choose(is_before[low], lower, shifts[low]);
            higher = terms.choose(is_before[high + 1], shifts[high], higher);
        }
        let rest = terms.choose(is_before[3], shifts[2], higher);
        let inside = terms.choose(is_before[2], lower, rest);
        let wrapped = terms.plus(inside, lo);
        let raised = terms.max(wrapped, lo);
        terms.min(raised, hi)
    }

    /// Three smooth pieces. On the cut, floats give π or −π by the sign of a zero, so either may be taken there.
    fn atan2(&mut self, y: TermId, x: TermId) -> TermId {
        let nudge = self.unknown(Unknown::SideOfCut([y, x]), 1e-300);
        let (is_left, is_under) = (self.terms.negative(x), self.terms.less(y, nudge));
        let pi = self.pi();
        let terms = &mut self.terms;
        let [minus_y, minus_x, minus_pi] = [y, x, pi].map(|each| terms.negated(each));
        let [right, opposite] = [Term::Angle(y, x), Term::Angle(minus_y, minus_x)].map(|angle| terms.intern(angle));
        let half_turn = terms.choose(is_under, minus_pi, pi);
        let left = terms.plus(opposite, half_turn);
        let angle = terms.choose(is_left, left, right);
        let raised = terms.max(angle, minus_pi);
        terms.min(raised, pi)
    }

    fn dense(&mut self, graph: &Graph, id: MatrixId, row: u32, vector: &[TermId]) -> Option<TermId> {
        let (matrix, mut multiples) = (graph.matrix(id), Vec::new());
        if matrix.rows() * vector.len() > MOST_WEIGHTS {
            return Some(self.new_variable());
        }
        for (column, (item, weight)) in vector.iter().zip(matrix.row(row)).enumerate() {
            multiples.push((*item, exactly(*weight)?));
            if matrix.radius(row, column) > 0.0 {
                let error = self.unknown(Unknown::WeightError(id, row, column), matrix.radius(row, column));
                multiples.push((self.terms.times(error, *item), RBig::ONE));
            }
        }
        Some(self.terms.sum(RBig::ZERO, multiples))
    }
}
