//! Crude bounds on the numbers of a tick, which spare most operations a proof that they do not overflow.

use crate::expr::{Activation, Binary, ExprId, Graph, Node, Unary};

/// No variable is larger than this, while the state is below its ceilings.
pub const OF_VARIABLES: f64 = 1e80;
/// An operation whose bound exceeds this may overflow, even with the rounding of the bounds allowed for.
pub const SAFE: f64 = 1e304;
/// It must then be shown to stay within this.
pub const REQUIRED: f64 = 1e100;

/// A bound on the size of an operation's result where it is defined, given bounds on its operands. Not for a read.
pub fn of(graph: &Graph, id: ExprId, operands: &[f64]) -> f64 {
    if let Some(bounds) = graph.constant(id).and_then(|constant| constant.bounds) {
        return bounds.magnitude();
    }
    let sum: f64 = operands.iter().sum();
    match graph.node(id) {
        Node::Unary(op, _) => match op {
            Unary::Power(n) => (0..n).fold(1.0, |power, _| power * sum),
            Unary::Exp | Unary::Tan => f64::INFINITY,
            Unary::Ln => 1e3,
            Unary::Sign | Unary::Sin | Unary::Cos | Unary::Asin | Unary::Acos | Unary::Atan | Unary::Tanh => 4.0,
            Unary::Activation(Activation::Sigmoid | Activation::Tanh | Activation::Erf) => 1.0,
            Unary::Neg | Unary::Abs | Unary::Floor | Unary::Sqrt | Unary::Activation(_) => sum + 1.0,
        },
        Node::Binary(op, _, b) => match op {
            Binary::Add | Binary::Sub | Binary::Min | Binary::Max | Binary::Hypot => sum,
            Binary::Mul => operands[0] * operands[1],
            Binary::Div => match graph.constant(b).and_then(|divisor| divisor.bounds) {
                Some(divisor) if !divisor.contains(0.0) => operands[0] / divisor.abs().lo,
                _ => f64::INFINITY,
            },
            Binary::Mod => operands[1],
            Binary::Pow => f64::INFINITY,
            Binary::Atan2 => 4.0,
        },
        Node::Wrap { .. } | Node::Select { .. } => operands[1].max(operands[2]),
        Node::Dense { matrix, row, .. } => {
            graph.matrix(matrix).row(row).iter().zip(operands).map(|(weight, item)| weight.abs() * item).sum()
        }
        Node::Lookup { .. } => crate::expr::Lookup::LARGEST,
        _ if graph.is_predicate(id) => 1.0,
        _ => f64::INFINITY,
    }
}
