//! Automatic differentiation.

use rustc_hash::FxHashMap;

use super::{Activation, Binary, ExprId, Graph, Node, Slot, Unary};

impl Graph {
    /// The partial derivative of a number with respect to a slot.
    ///
    /// At a kink or a jump it is the derivative of the branch that the value takes.
    pub fn derivative(&mut self, number: ExprId, slot: Slot) -> ExprId {
        let mut slopes: FxHashMap<ExprId, ExprId> = FxHashMap::default();
        for id in self.walk([number]) {
            let of = |operand| slopes.get(&operand).copied().unwrap_or(Self::ZERO);
            let slope = match self.node(id) {
                Node::Read(read) if read == slot => Self::ONE,
                Node::Unary(op, a) => {
                    let outer = self.unary_slope(op, a, id);
                    self.product(outer, of(a))
                }
                Node::Binary(op, a, b) => self.binary_slope(op, [a, b], [of(a), of(b)], id),
                Node::Wrap { value, .. } => of(value),
                Node::Select { condition, yes, no } => self.either(condition, of(yes), of(no)),
                Node::List(a, b) => self.add(Node::List(of(a), of(b))),
                // A list is never a constant, so the walk has given it a list of slopes.
                Node::Dense { matrix, row, vector } => self.add(Node::Dense { matrix, row, vector: of(vector) }),
                Node::Lookup { table, arguments } => {
                    let arguments = self.items(arguments);
                    (0..arguments.len()).fold(Self::ZERO, |sum, along| {
                        let outer = self.table_slope(table, &arguments, along);
                        let part = self.product(outer, of(arguments[along]));
                        self.sum(sum, part)
                    })
                }
                _ => Self::ZERO,
            };
            slopes.insert(id, slope);
        }
        slopes.get(&number).copied().unwrap_or(Self::ZERO)
    }

    /// The derivative of `result`, which is `op(a)`, with respect to `a`.
    fn unary_slope(&mut self, op: Unary, a: ExprId, result: ExprId) -> ExprId {
        let mut one_and_square = |op, value| {
            let square = self.unary(Unary::Power(2), value);
            self.binary(op, Self::ONE, square)
        };
        let (numerator, denominator) = match op {
            Unary::Tan => return one_and_square(Binary::Add, result),
            Unary::Tanh | Unary::Activation(Activation::Tanh) => return one_and_square(Binary::Sub, result),
            Unary::Activation(Activation::Relu) => return self.unary(Unary::Sign, result),
            Unary::Activation(Activation::Sigmoid) => {
                let rest = self.binary(Binary::Sub, Self::ONE, result);
                return self.product(result, rest);
            }
            Unary::Activation(Activation::Softplus) => return self.unary(Unary::Activation(Activation::Sigmoid), a),
            Unary::Activation(Activation::Elu) => {
                let below = self.binary(Binary::Min, a, Self::ZERO);
                return self.unary(Unary::Exp, below);
            }
            Unary::Activation(Activation::Erf) => {
                let (square, pi) = (self.unary(Unary::Power(2), a), self.add(Node::Pi));
                let (growth, root) = (self.unary(Unary::Exp, square), self.unary(Unary::Sqrt, pi));
                (2.0, self.product(root, growth))
            }
            Unary::Atan => (1.0, one_and_square(Binary::Add, a)),
            Unary::Asin | Unary::Acos => {
                let rest = one_and_square(Binary::Sub, a);
                (if op == Unary::Asin { 1.0 } else { -1.0 }, self.unary(Unary::Sqrt, rest))
            }
            Unary::Sqrt => (0.5, result),
            Unary::Ln => (1.0, a),
            Unary::Neg => return self.number(-1.0),
            Unary::Abs => return self.unary(Unary::Sign, a),
            Unary::Sign | Unary::Floor => return Self::ZERO,
            Unary::Exp => return result,
            Unary::Sin => return self.unary(Unary::Cos, a),
            Unary::Cos => {
                let sine = self.unary(Unary::Sin, a);
                return self.unary(Unary::Neg, sine);
            }
            Unary::Power(n) => {
                let (factor, lower) =
                    (self.number(n.into()), if n == 2 { a } else { self.unary(Unary::Power(n - 1), a) });
                return self.product(factor, lower);
            }
        };
        let numerator = self.number(numerator);
        self.binary(Binary::Div, numerator, denominator)
    }

    /// The derivative of `result`, which is `op(a, b)`, from those of its operands.
    fn binary_slope(&mut self, op: Binary, [a, b]: [ExprId; 2], [da, db]: [ExprId; 2], result: ExprId) -> ExprId {
        let (by_a, by_b) = match op {
            Binary::Min | Binary::Max => {
                let takes_b = if op == Binary::Min { self.less(b, a) } else { self.less(a, b) };
                return self.either(takes_b, db, da);
            }
            Binary::Add => (Self::ONE, Self::ONE),
            Binary::Sub => (Self::ONE, self.number(-1.0)),
            Binary::Mul => (b, a),
            Binary::Div => {
                let ratio = self.binary(Binary::Div, result, b);
                (self.binary(Binary::Div, Self::ONE, b), self.unary(Unary::Neg, ratio))
            }
            Binary::Mod => {
                let ratio = self.binary(Binary::Div, a, b);
                let periods = self.unary(Unary::Floor, ratio);
                (Self::ONE, self.unary(Unary::Neg, periods))
            }
            Binary::Hypot => (self.binary(Binary::Div, a, result), self.binary(Binary::Div, b, result)),
            Binary::Pow => {
                let exponent = self.plus(b, -1.0);
                let (lower, logarithm) = (self.binary(Binary::Pow, a, exponent), self.unary(Unary::Ln, a));
                (self.product(b, lower), self.product(result, logarithm))
            }
            Binary::Atan2 => {
                let radius = self.binary(Binary::Hypot, a, b);
                let (square, minus_a) = (self.unary(Unary::Power(2), radius), self.unary(Unary::Neg, a));
                (self.binary(Binary::Div, b, square), self.binary(Binary::Div, minus_a, square))
            }
        };
        let (left, right) = (self.product(by_a, da), self.product(by_b, db));
        self.sum(left, right)
    }

    fn sum(&mut self, a: ExprId, b: ExprId) -> ExprId {
        match (a, b) {
            (Self::ZERO, only) | (only, Self::ZERO) => only,
            _ => self.binary(Binary::Add, a, b),
        }
    }

    /// A zero slope stays zero even where its factor is undefined, as `ln(x)` is in the slope of `x^100`.
    fn product(&mut self, a: ExprId, b: ExprId) -> ExprId {
        match (a, b) {
            (Self::ZERO, _) | (_, Self::ZERO) => Self::ZERO,
            (Self::ONE, only) | (only, Self::ONE) => only,
            _ => self.binary(Binary::Mul, a, b),
        }
    }

    fn either(&mut self, condition: ExprId, yes: ExprId, no: ExprId) -> ExprId {
        if yes == no { yes } else { self.select(condition, yes, no) }
    }
}
