//! Every enclosure against an oracle of 256 bits and more.

mod forms;
mod intervals;
mod learned;
mod oracle;
mod zonotopes;

use crate::expr::{self, Binary, Unary};

const UNARY: [Unary; 24] = {
    use Unary::*;
    [
        Neg,
        Abs,
        Sign,
        Floor,
        Sqrt,
        Power(2),
        Power(3),
        Power(4),
        Power(7),
        Exp,
        Ln,
        Sin,
        Cos,
        Tan,
        Asin,
        Acos,
        Atan,
        Tanh,
        Activation(expr::Activation::Relu),
        Activation(expr::Activation::Sigmoid),
        Activation(expr::Activation::Tanh),
        Activation(expr::Activation::Softplus),
        Activation(expr::Activation::Elu),
        Activation(expr::Activation::Erf),
    ]
};

const BINARY: [Binary; 10] = {
    use Binary::*;
    [Add, Sub, Mul, Div, Min, Max, Mod, Hypot, Pow, Atan2]
};
