//! A graph in which equal expressions are one node.
//!
//! Nothing is rewritten by a rule that holds only in floats or only where an operation is defined.
//! Constants keep their structure, and carry their float value and exact bounds beside it.

use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use smallvec::{SmallVec, smallvec};

use super::decimal::Decimal;
use super::facts::{Constant, Facts};
use super::syntax::Relation;
use super::{Binary, Lookup, LookupId, Matrix, MatrixId, Unary};

/// A node of a [`Graph`]. Operands have lower ids than their users.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ExprId(u32);

/// A place that holds one number for each run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Slot(u32);

/// A place that holds one of a few cases for the length of a tick. It starts each tick unset.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Choice(u32);

impl ExprId {
    pub fn from_index(index: u32) -> Self {
        Self(index)
    }

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl Slot {
    pub fn index(self) -> usize {
        self.0 as usize
    }

    /// This slot's bit in [`Graph::reads`]. Slots past the first few share bits.
    pub fn bit(self) -> u64 {
        1 << if self.0 < 32 { self.0 } else { 32 + self.0 % 31 }
    }
}

impl Choice {
    /// The bit in [`Graph::reads`] that all choices share.
    pub const BIT: u64 = 1 << 63;

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// What may be assumed of the value in a slot.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SlotKind {
    /// A finite number: a run diverges before it can read any other.
    Finite,
    /// One of a set of finite numbers, such as a flag or a count.
    Discrete,
    /// Any float.
    Unchecked,
}

/// Every comparison is a `Less` or an `Equal`, so that `z >= 1` and `z < 1` are one decision.
/// That is wrong for a NaN, but a run diverges before it acts on a comparison with one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    Literal(u32),
    Pi,
    Read(Slot),
    Unary(Unary, ExprId),
    Binary(Binary, ExprId, ExprId),
    /// A value wrapped into `[lo, hi)`, which are constants.
    Wrap {
        value: ExprId,
        lo: ExprId,
        hi: ExprId,
    },
    Select {
        condition: ExprId,
        yes: ExprId,
        no: ExprId,
    },
    /// One row of a constant matrix times the [items](Graph::items) of `vector`.
    Dense {
        matrix: MatrixId,
        row: u32,
        vector: ExprId,
    },
    /// A table's value at the [items](Graph::items) of `arguments`.
    Lookup {
        table: LookupId,
        arguments: ExprId,
    },
    /// Two numbers or lists joined, as the operand of a `Dense` or a `Lookup`. It has no value of its own.
    List(ExprId, ExprId),
    Bool(bool),
    Less(ExprId, ExprId),
    Equal(ExprId, ExprId),
    IsNan(ExprId),
    IsFinite(ExprId),
    Chosen(Choice, u32),
    Not(ExprId),
    And(ExprId, ExprId),
    Or(ExprId, ExprId),
}

impl Node {
    pub fn operands(self) -> SmallVec<[ExprId; 3]> {
        match self {
            Self::Literal(_) | Self::Pi | Self::Read(_) | Self::Bool(_) | Self::Chosen(..) => smallvec![],
            Self::Unary(_, a) | Self::IsNan(a) | Self::IsFinite(a) | Self::Not(a) => smallvec![a],
            Self::Binary(_, a, b) | Self::Less(a, b) | Self::Equal(a, b) | Self::And(a, b) | Self::Or(a, b) => {
                smallvec![a, b]
            }
            Self::Dense { vector: list, .. } | Self::Lookup { arguments: list, .. } => smallvec![list],
            Self::List(a, b) => smallvec![a, b],
            Self::Wrap { value: a, lo: b, hi: c } | Self::Select { condition: a, yes: b, no: c } => smallvec![a, b, c],
        }
    }
}

#[derive(Clone, Debug)]
pub struct Graph {
    nodes: IndexSet<Node, FxBuildHasher>,
    facts: Vec<Facts>,
    pub(super) literals: IndexSet<Decimal, FxBuildHasher>,
    pub(super) matrices: Vec<Arc<Matrix>>,
    pub(super) tables: Vec<Arc<Lookup>>,
    /// See [`spend`](Self::spend).
    pub(super) array_work: usize,
    slots: Vec<SlotKind>,
    choices: u32,
}

impl Graph {
    pub const FALSE: ExprId = ExprId(0);
    pub const TRUE: ExprId = ExprId(1);
    pub const ZERO: ExprId = ExprId(2);
    pub const ONE: ExprId = ExprId(3);

    pub fn new() -> Self {
        let mut graph = Self {
            nodes: IndexSet::default(),
            facts: Vec::new(),
            literals: IndexSet::default(),
            matrices: Vec::new(),
            tables: Vec::new(),
            array_work: 0,
            slots: Vec::new(),
            choices: 0,
        };
        let first = [graph.add(Node::Bool(false)), graph.add(Node::Bool(true)), graph.number(0.0), graph.number(1.0)];
        debug_assert_eq!(first, [Self::FALSE, Self::TRUE, Self::ZERO, Self::ONE]);
        graph
    }

    /// Makes a copy of `original` equal to it again, at the cost of what has been added to the copy.
    pub fn revert_to(&mut self, original: &Self) {
        let Self { nodes, facts, literals, matrices, tables, array_work, slots, choices } = self;
        nodes.truncate(original.nodes.len());
        facts.truncate(original.facts.len());
        literals.truncate(original.literals.len());
        matrices.truncate(original.matrices.len());
        tables.truncate(original.tables.len());
        slots.truncate(original.slots.len());
        (*array_work, *choices) = (original.array_work, original.choices);
    }

    pub fn len(&self) -> usize {
        self.facts.len()
    }

    #[inline]
    pub fn node(&self, id: ExprId) -> Node {
        self.nodes[id.index()]
    }

    #[inline]
    pub(super) fn facts(&self, id: ExprId) -> &Facts {
        &self.facts[id.index()]
    }

    /// The value of an expression that reads nothing. A predicate's is 0 or 1.
    #[inline]
    pub fn constant(&self, id: ExprId) -> Option<Constant> {
        self.facts(id).constant
    }

    #[inline]
    pub fn value(&self, id: ExprId) -> Option<f64> {
        self.constant(id).map(|constant| constant.value)
    }

    /// The bits of the slots and choices that the expression reads.
    #[inline]
    pub fn reads(&self, id: ExprId) -> u64 {
        self.facts(id).reads
    }

    pub fn depth(&self, id: ExprId) -> usize {
        self.facts(id).depth as usize
    }

    /// Whether the expression varies only through discrete slots and choices.
    pub fn is_discrete(&self, id: ExprId) -> bool {
        self.facts(id).discrete
    }

    pub fn is_always_finite(&self, id: ExprId) -> bool {
        self.facts(id).magnitude.is_finite()
    }

    pub fn is_predicate(&self, id: ExprId) -> bool {
        use Node::*;
        matches!(
            self.node(id),
            Bool(_) | Less(..) | Equal(..) | IsNan(_) | IsFinite(_) | Chosen(..) | Not(_) | And(..) | Or(..)
        )
    }

    pub fn new_slot(&mut self, kind: SlotKind) -> Slot {
        self.slots.push(kind);
        Slot(self.slots.len() as u32 - 1)
    }

    pub fn slot_count(&self) -> usize {
        self.slots.len()
    }

    pub fn slot_kind(&self, slot: Slot) -> SlotKind {
        self.slots[slot.index()]
    }

    pub fn new_choice(&mut self) -> Choice {
        self.choices += 1;
        Choice(self.choices - 1)
    }

    pub fn choice_count(&self) -> usize {
        self.choices as usize
    }

    /// Adds a node, or returns a simpler one that means the same in floats and in reals.
    pub fn add(&mut self, node: Node) -> ExprId {
        match node {
            Node::Not(Self::FALSE) | Node::Or(Self::TRUE, _) => return Self::TRUE,
            Node::Not(Self::TRUE) | Node::And(Self::FALSE, _) => return Self::FALSE,
            Node::And(Self::TRUE, a)
            | Node::And(a, Self::TRUE)
            | Node::Or(Self::FALSE, a)
            | Node::Or(a, Self::FALSE) => return a,
            Node::Select { condition: Self::TRUE, yes: a, .. } | Node::Select { condition: Self::FALSE, no: a, .. } => {
                return a;
            }
            Node::Not(a) if let Node::Not(inner) = self.node(a) => return inner,
            Node::Binary(Binary::Pow, base, exponent) if let Some(power) = self.whole_power(base, exponent) => {
                return power;
            }
            _ => {}
        }
        if let Some(index) = self.nodes.get_index_of(&node) {
            return ExprId(index as u32);
        }
        let facts = Facts::of(node, self);
        let decided = facts.constant.and_then(Constant::exact);
        if let (Node::Less(..) | Node::Equal(..), Some(truth)) = (node, decided) {
            return Self::truth(truth != 0.0);
        }
        self.nodes.insert(node);
        self.facts.push(facts);
        ExprId(self.facts.len() as u32 - 1)
    }

    /// Small whole powers are products.
    fn whole_power(&mut self, base: ExprId, exponent: ExprId) -> Option<ExprId> {
        let n = self.constant(exponent)?.exact().filter(|n| n.fract() == 0.0 && (1.0..=64.0).contains(&n.abs()))?;
        let power = if n.abs() == 1.0 { base } else { self.unary(Unary::Power(n.abs() as u32), base) };
        Some(if n > 0.0 { power } else { self.binary(Binary::Div, Self::ONE, power) })
    }

    pub fn truth(value: bool) -> ExprId {
        if value { Self::TRUE } else { Self::FALSE }
    }

    /// The number that an unsigned literal denotes, unless it is beyond the range of `f64`.
    pub fn literal(&mut self, text: &str) -> Option<ExprId> {
        Some(self.decimal(Decimal::parse(text)?))
    }

    /// The exact number of a [`Node::Literal`], as text.
    pub fn literal_text(&self, index: u32) -> String {
        self.literals[index as usize].text()
    }

    /// Exactly this finite float.
    pub fn number(&mut self, value: f64) -> ExprId {
        let magnitude = self.decimal(Decimal::of(value));
        if value < 0.0 { self.unary(Unary::Neg, magnitude) } else { magnitude }
    }

    /// The shortest decimal that reads back as this finite float.
    pub fn shortest_decimal(&mut self, value: f64) -> ExprId {
        let magnitude = self.decimal(Decimal::shortest(value));
        if value < 0.0 { self.unary(Unary::Neg, magnitude) } else { magnitude }
    }

    fn decimal(&mut self, decimal: Decimal) -> ExprId {
        let (index, _) = self.literals.insert_full(decimal);
        self.add(Node::Literal(index as u32))
    }

    pub fn read(&mut self, slot: Slot) -> ExprId {
        self.add(Node::Read(slot))
    }

    pub fn unary(&mut self, op: Unary, a: ExprId) -> ExprId {
        self.add(Node::Unary(op, a))
    }

    pub fn binary(&mut self, op: Binary, a: ExprId, b: ExprId) -> ExprId {
        self.add(Node::Binary(op, a, b))
    }

    pub fn clamp(&mut self, value: ExprId, lo: ExprId, hi: ExprId) -> ExprId {
        let raised = self.binary(Binary::Max, value, lo);
        self.binary(Binary::Min, raised, hi)
    }

    pub fn less(&mut self, a: ExprId, b: ExprId) -> ExprId {
        self.add(Node::Less(a, b))
    }

    pub fn at_most(&mut self, a: ExprId, b: ExprId) -> ExprId {
        let greater = self.less(b, a);
        self.not(greater)
    }

    pub fn equal(&mut self, a: ExprId, b: ExprId) -> ExprId {
        self.add(Node::Equal(a, b))
    }

    /// A relation between two numbers, or an equality between two predicates.
    pub fn compare(&mut self, a: ExprId, relation: Relation, b: ExprId) -> ExprId {
        match relation {
            Relation::Less => self.less(a, b),
            Relation::AtMost => self.at_most(a, b),
            Relation::Greater => self.less(b, a),
            Relation::AtLeast => self.at_most(b, a),
            Relation::Equal if self.is_predicate(a) => {
                let not_b = self.not(b);
                self.select(a, b, not_b)
            }
            Relation::Equal => self.equal(a, b),
            Relation::Unequal => {
                let equal = self.compare(a, Relation::Equal, b);
                self.not(equal)
            }
        }
    }

    pub fn not(&mut self, a: ExprId) -> ExprId {
        self.add(Node::Not(a))
    }

    pub fn and(&mut self, a: ExprId, b: ExprId) -> ExprId {
        self.add(Node::And(a, b))
    }

    pub fn or(&mut self, a: ExprId, b: ExprId) -> ExprId {
        self.add(Node::Or(a, b))
    }

    /// Whether any holds, nested evenly so that a long list stays shallow.
    pub fn any(&mut self, predicates: &[ExprId]) -> ExprId {
        match predicates {
            [] => Self::FALSE,
            [only] => *only,
            _ => {
                let (left, right) = predicates.split_at(predicates.len() / 2);
                let (left, right) = (self.any(left), self.any(right));
                self.or(left, right)
            }
        }
    }

    /// `if(condition, yes, no)`, for numbers or for predicates.
    pub fn select(&mut self, condition: ExprId, yes: ExprId, no: ExprId) -> ExprId {
        if self.is_predicate(yes) {
            let otherwise = self.not(condition);
            let (yes, no) = (self.and(condition, yes), self.and(otherwise, no));
            return self.or(yes, no);
        }
        self.add(Node::Select { condition, yes, no })
    }

    /// A predicate as 0 or 1, which is how a slot holds it. A number is left as it is.
    pub fn stored(&mut self, value: ExprId) -> ExprId {
        if self.is_predicate(value) { self.select(value, Self::ONE, Self::ZERO) } else { value }
    }

    /// Whether the slot holds anything but 0.
    pub fn flag(&mut self, slot: Slot) -> ExprId {
        let value = self.read(slot);
        let zero = self.equal(value, Self::ZERO);
        self.not(zero)
    }

    /// `value + amount`, for counters.
    pub fn plus(&mut self, value: ExprId, amount: f64) -> ExprId {
        let amount = self.number(amount);
        self.binary(Binary::Add, value, amount)
    }

    /// `value < bound`, for counters.
    pub fn below(&mut self, value: ExprId, bound: f64) -> ExprId {
        let bound = self.number(bound);
        self.less(value, bound)
    }

    /// `value == number`, for counters.
    pub fn is(&mut self, value: ExprId, number: f64) -> ExprId {
        let number = self.number(number);
        self.equal(value, number)
    }
}
