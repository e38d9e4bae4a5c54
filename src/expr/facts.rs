//! What is known of an expression before anything runs.

use std::f64::consts::PI;

use super::{Activation, Binary, Choice, ExprId, Fraction, Graph, Interval, Lookup, Node, Period, SlotKind, Unary};

/// The value of a constant expression.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Constant {
    /// What a run in `f64` computes.
    pub value: f64,
    /// Bounds on the real value, or `None` if it may be undefined.
    pub bounds: Option<Interval>,
}

impl Constant {
    pub fn of(value: f64) -> Self {
        Self { value, bounds: Some(Interval::point(value)) }
    }

    /// The value, if floats and reals agree on it.
    pub fn exact(self) -> Option<f64> {
        (self == Self::of(self.value)).then_some(self.value)
    }

    /// A predicate's value. `real` is `None` if undefined, and `Some(None)` if too close to call.
    fn truth(value: bool, real: Option<Option<bool>>) -> Self {
        let bounds = |real: Option<bool>| real.map_or(Interval::new(0.0, 1.0), |real| Interval::point(real.into()));
        Self { value: value.into(), bounds: real.map(bounds) }
    }
}

#[derive(Clone, Debug)]
pub struct Facts {
    pub constant: Option<Constant>,
    /// The constant exactly, if it is a small fraction.
    pub fraction: Option<Fraction>,
    pub reads: u64,
    pub depth: u32,
    pub discrete: bool,
    /// A bound on the size of the float result, or NaN if the result may be NaN.
    pub magnitude: f64,
}

impl Facts {
    pub fn of(node: Node, graph: &Graph) -> Self {
        let (mut reads, mut discrete) = match node {
            Node::Read(slot) => (slot.bit(), graph.slot_kind(slot) == SlotKind::Discrete),
            Node::Chosen(..) => (Choice::BIT, true),
            _ => (0, true),
        };
        let mut depth = 1;
        for operand in node.operands() {
            let facts = graph.facts(operand);
            reads |= facts.reads;
            discrete &= facts.discrete;
            depth = depth.max(facts.depth + u32::from(!matches!(node, Node::List(..))));
        }
        let constant = if reads == 0 { constant(node, graph) } else { None };
        let magnitude = constant.map_or_else(|| magnitude(node, graph), |constant| constant.value.abs());
        // A constant is never taken apart again, so its depth costs nothing.
        let fraction = constant.and_then(|_| fraction(node, graph));
        Self { constant, fraction, reads, depth: if constant.is_some() { 1 } else { depth }, discrete, magnitude }
    }
}

fn fraction(node: Node, graph: &Graph) -> Option<Fraction> {
    match node {
        Node::Literal(index) => graph.literals[index as usize].fraction(),
        Node::Unary(op, a) => graph.fraction(a)?.unary(op),
        Node::Binary(op, a, b) => graph.fraction(a)?.binary(op, graph.fraction(b)?),
        _ => None,
    }
}

impl Graph {
    /// The exact value of a constant that is a small fraction.
    pub fn fraction(&self, id: ExprId) -> Option<Fraction> {
        self.facts(id).fraction
    }
}

fn constant(node: Node, graph: &Graph) -> Option<Constant> {
    let value = |id: ExprId| graph.value(id);
    let bounds = |id: ExprId| graph.constant(id)?.bounds;
    let both = |a, b| bounds(a).zip(bounds(b));
    // One expression has one real value, however wide its bounds.
    let compare = |a, b, same, apart: fn(Interval, Interval) -> Option<bool>| {
        both(a, b).map(|(x, y)| if a == b { Some(same) } else { apart(x, y) })
    };
    let binary = |op: Binary, a, b| {
        Some(Constant { value: op.apply(value(a)?, value(b)?), bounds: both(a, b).and_then(|(a, b)| a.binary(op, b)) })
    };
    let items = |list| -> Option<(Vec<f64>, Option<Vec<Interval>>)> {
        let items = graph.items(list);
        Some((items.iter().map(|id| value(*id)).collect::<Option<_>>()?, items.into_iter().map(bounds).collect()))
    };
    Some(match node {
        Node::Read(_) | Node::Chosen(..) | Node::List(..) => return None,
        Node::Dense { matrix, row, vector } => {
            let (matrix, (values, bounds)) = (graph.matrix(matrix), items(vector)?);
            Constant { value: matrix.apply(row, &values), bounds: bounds.and_then(|bounds| matrix.range(row, bounds)) }
        }
        Node::Lookup { table, arguments } => {
            let (table, (values, bounds)) = (graph.table(table), items(arguments)?);
            Constant { value: table.apply(values), bounds: bounds.map(|bounds| table.range(&bounds)) }
        }
        Node::Literal(index) => {
            let (value, bounds) = graph.literals[index as usize].rounded();
            Constant { value, bounds: bounds.is_finite().then_some(bounds) }
        }
        Node::Pi => Constant { value: PI, bounds: Some(Interval::PI) },
        Node::Bool(truth) => Constant::of(truth.into()),
        Node::Unary(op, a) => Constant { value: op.apply(value(a)?), bounds: bounds(a).and_then(|a| a.unary(op)) },
        Node::Binary(op, a, b) => binary(op, a, b)?,
        Node::Wrap { value: a, lo, hi } => Constant {
            value: Period { lo: value(lo)?, hi: value(hi)? }.wrap(value(a)?),
            bounds: bounds(a).zip(both(lo, hi)).and_then(|(a, (lo, hi))| a.wrap(lo, hi)),
        },
        Node::Select { condition, yes, no } => Constant {
            value: value(if value(condition)? != 0.0 { yes } else { no })?,
            bounds: bounds(condition).and(both(yes, no)).map(|(yes, no)| yes.hull(no)),
        },
        Node::Less(a, b) => Constant::truth(value(a)? < value(b)?, compare(a, b, false, Interval::less)),
        Node::Equal(a, b) => Constant::truth(value(a)? == value(b)?, compare(a, b, true, Interval::equal)),
        Node::IsNan(a) => Constant::truth(value(a)?.is_nan(), bounds(a).map(|_| Some(false))),
        Node::IsFinite(a) => Constant::truth(value(a)?.is_finite(), bounds(a).map(|_| Some(true))),
        Node::Not(a) => binary(Binary::Sub, Graph::ONE, a)?,
        Node::And(a, b) => binary(Binary::Min, a, b)?,
        Node::Or(a, b) => binary(Binary::Max, a, b)?,
    })
}

/// Rounding is monotone, so the rounded sum or product of two bounds is a bound.
fn magnitude(node: Node, graph: &Graph) -> f64 {
    let size = |id: ExprId| graph.facts(id).magnitude;
    let larger = |a, b| Binary::Max.apply(size(a), size(b));
    let if_finite = |id, bound| if size(id).is_finite() { bound } else { f64::NAN };
    let if_number = |id, bound| if size(id).is_nan() { f64::NAN } else { bound };
    let nonzero_constant = |id| graph.value(id).is_some_and(|value| value != 0.0 && value.is_finite());
    match node {
        Node::Read(slot) if graph.slot_kind(slot) == SlotKind::Unchecked => f64::NAN,
        Node::Read(_) => f64::MAX,
        Node::Unary(op, a) => match op {
            Unary::Neg | Unary::Abs => size(a),
            Unary::Floor => size(a).ceil(),
            Unary::Power(_) => op.apply(size(a)),
            Unary::Exp => if_number(a, f64::INFINITY),
            Unary::Sign | Unary::Atan | Unary::Tanh => if_number(a, 2.0),
            Unary::Activation(Activation::Relu | Activation::Softplus | Activation::Elu) => size(a) + 1.0,
            Unary::Activation(_) => if_number(a, 2.0),
            Unary::Sin | Unary::Cos => if_finite(a, 2.0),
            Unary::Sqrt | Unary::Ln | Unary::Tan | Unary::Asin | Unary::Acos => f64::NAN,
        },
        Node::Binary(op, a, b) => match op {
            Binary::Add | Binary::Sub if size(a).is_finite() || size(b).is_finite() => size(a) + size(b),
            Binary::Mul if larger(a, b).is_finite() || nonzero_constant(a) || nonzero_constant(b) => size(a) * size(b),
            Binary::Div if nonzero_constant(b) => size(a) / size(b),
            Binary::Mod if nonzero_constant(b) => if_finite(a, size(b)),
            Binary::Min | Binary::Max => larger(a, b),
            Binary::Hypot => 2.0 * larger(a, b),
            Binary::Atan2 => if_number(a, if_number(b, 4.0)),
            _ => f64::NAN,
        },
        Node::Wrap { value, lo, hi } => if_finite(value, larger(lo, hi)),
        Node::Select { yes, no, .. } => larger(yes, no),
        // A fused sum of finite products may overflow, but is never NaN.
        Node::Dense { matrix, row, vector } => if_finite(
            vector,
            graph.matrix(matrix).row(row).iter().map(|weight| 2.0 * (weight.abs() * size(vector))).sum(),
        ),
        Node::Lookup { arguments, .. } => if_number(arguments, 2.0 * Lookup::LARGEST),
        Node::List(a, b) => larger(a, b),
        _ => 1.0,
    }
}
