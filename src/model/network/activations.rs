//! The operators that work on each element: activations and arithmetic.

use super::Application;
use crate::error::{Error, Result};
use crate::expr::Binary::{self, Add, Div, Max, Min, Mul, Sub};
use crate::expr::syntax::Relation;
use crate::expr::tensor::Tensor;
use crate::expr::{Activation, ExprId, Graph, Node, Unary};

type ElementFunction = Box<dyn Fn(&mut Graph, ExprId) -> ExprId>;

impl Application<'_> {
    /// `None` for an operator of another family.
    pub(super) fn elementwise(&mut self) -> Result<Option<Tensor>> {
        let kind = self.operator.kind.as_str();
        let op = match kind {
            "Add" | "Sum" => Add,
            "Sub" => Sub,
            "Mul" => Mul,
            "Div" if self.wiring.integers.contains(&self.operator.output) => {
                return Err(Error::new("it divides integers"));
            }
            "Div" => Div,
            "Min" => Min,
            "Max" => Max,
            "Pow" => Binary::Pow,
            "Greater" => return self.comparison(Relation::Greater),
            "GreaterOrEqual" => return self.comparison(Relation::AtLeast),
            "Less" => return self.comparison(Relation::Less),
            "LessOrEqual" => return self.comparison(Relation::AtMost),
            "Equal" => return self.comparison(Relation::Equal),
            "Where" => return self.broadcast(&[self.input(0)?, self.input(1)?, self.input(2)?], &choose).map(Some),
            "Clip" => return self.clip().map(Some),
            "PRelu" => {
                let operands = [self.input(0)?, self.input(1)?];
                return self.broadcast(&operands, &|graph, x| leaky(graph, x[0], x[1])).map(Some);
            }
            "ai.onnx.ml.Scaler" => {
                let setting =
                    |name| self.setting(name, usize::MAX).ok_or_else(|| Error::new(format!("it has no `{name}`")));
                let scale = |graph: &mut Graph, x: &[ExprId]| {
                    let centred = graph.binary(Sub, x[0], x[1]);
                    graph.binary(Mul, centred, x[2])
                };
                return self.broadcast(&[self.input(0)?, setting("offset")?, setting("scale")?], &scale).map(Some);
            }
            _ => return self.activation(kind),
        };
        let mut operands =
            (0..self.inputs.len().max(1)).map(|at| self.input(at).cloned()).collect::<Result<Vec<_>>>()?;
        // Before version 7, `axis` says where the second shape lies in the first.
        if let ([first, second], Some(axis)) = (&mut operands[..], self.whole_numbers("axis", usize::MAX)?) {
            let start = super::place(axis.first().copied().unwrap_or(0), first.shape().len())?;
            let mut shape = second.shape().to_vec();
            shape.resize(shape.len().max(first.shape().len() - start), 1);
            *second = second.reshaped(&shape);
        }
        self.broadcast(&operands.iter().collect::<Vec<_>>(), &|graph, x| graph.fold(op, x)).map(Some)
    }

    /// Its truths are the numbers 0 and 1, so that no other operator meets a predicate.
    fn comparison(&mut self, relation: Relation) -> Result<Option<Tensor>> {
        let compare = |graph: &mut Graph, x: &[ExprId]| {
            let holds = graph.compare(x[0], relation, x[1]);
            graph.stored(holds)
        };
        self.broadcast(&[self.input(0)?, self.input(1)?], &compare).map(Some)
    }

    fn clip(&mut self) -> Result<Tensor> {
        let mut x = self.input(0)?.clone();
        for (name, input, op, open) in [("min", 1, Max, f64::NEG_INFINITY), ("max", 2, Min, f64::INFINITY)] {
            if let Some(bound) = self.setting(name, input).filter(|bound| bound.data() != [open]) {
                x = self.broadcast(&[&x, bound], &|graph, x| graph.fold(op, x))?;
            }
        }
        Ok(x)
    }

    fn activation(&mut self, kind: &str) -> Result<Option<Tensor>> {
        let plain = |op| -> ElementFunction { Box::new(move |graph, x| graph.unary(op, x)) };
        let gated = |gate: ElementFunction| -> ElementFunction {
            Box::new(move |graph, x| {
                let share = gate(graph, x);
                graph.binary(Mul, x, share)
            })
        };
        let f: ElementFunction = match kind {
            "Neg" => plain(Unary::Neg),
            "Abs" => plain(Unary::Abs),
            "Sqrt" => plain(Unary::Sqrt),
            "Exp" => plain(Unary::Exp),
            "Log" => plain(Unary::Ln),
            "Relu" => plain(Unary::Activation(Activation::Relu)),
            "Sigmoid" => plain(Unary::Activation(Activation::Sigmoid)),
            "Tanh" => plain(Unary::Activation(Activation::Tanh)),
            "Softplus" => plain(Unary::Activation(Activation::Softplus)),
            "Erf" => plain(Unary::Activation(Activation::Erf)),
            "Reciprocal" => Box::new(|graph, x| graph.binary(Div, Graph::ONE, x)),
            "Softsign" => Box::new(|graph, x| {
                let size = graph.unary(Unary::Abs, x);
                let divisor = graph.binary(Add, size, Graph::ONE);
                graph.binary(Div, x, divisor)
            }),
            "LeakyRelu" => {
                let alpha = self.constant("alpha", 0.01)?;
                Box::new(move |graph, x| leaky(graph, x, alpha))
            }
            "Elu" => {
                let alpha = self.constant("alpha", 1.0)?;
                Box::new(move |graph, x| elu(graph, x, alpha))
            }
            "Selu" => {
                let (alpha, gamma) = (self.constant("alpha", 1.673_263_2)?, self.constant("gamma", 1.050_701)?);
                Box::new(move |graph, x| {
                    let unscaled = elu(graph, x, alpha);
                    graph.binary(Mul, gamma, unscaled)
                })
            }
            "HardSigmoid" => {
                let (alpha, beta) = (self.constant("alpha", 0.2)?, self.constant("beta", 0.5)?);
                Box::new(move |graph, x| hard_sigmoid(graph, x, alpha, beta))
            }
            "HardSwish" => gated(Box::new(|graph, x| {
                let (six, half) = (graph.number(6.0), graph.number(0.5));
                let sixth = graph.binary(Div, Graph::ONE, six);
                hard_sigmoid(graph, x, sixth, half)
            })),
            "Swish" => {
                let alpha = self.constant("alpha", 1.0)?;
                gated(Box::new(move |graph, x| {
                    let scaled = graph.binary(Mul, alpha, x);
                    activate(graph, Activation::Sigmoid, scaled)
                }))
            }
            "Mish" => gated(Box::new(|graph, x| {
                let soft = activate(graph, Activation::Softplus, x);
                activate(graph, Activation::Tanh, soft)
            })),
            "Gelu" => {
                let by_tanh = self.operator.texts.get("approximate").is_some_and(|mode| mode == "tanh");
                gated(Box::new(move |graph, x| normal_share(graph, x, by_tanh)))
            }
            _ => return Ok(None),
        };
        self.graph.each(&[self.input(0)?], |graph, x| f(graph, x[0])).map(Some)
    }
}

/// The second of `x` where the first is not 0, else the third.
fn choose(graph: &mut Graph, x: &[ExprId]) -> ExprId {
    let holds = match graph.node(x[0]) {
        Node::Select { condition, yes: Graph::ONE, no: Graph::ZERO } => condition,
        _ => graph.compare(x[0], Relation::Unequal, Graph::ZERO),
    };
    graph.select(holds, x[1], x[2])
}

fn activate(graph: &mut Graph, op: Activation, x: ExprId) -> ExprId {
    graph.unary(Unary::Activation(op), x)
}

/// x above 0, and `alpha * x` below.
fn leaky(graph: &mut Graph, x: ExprId, alpha: ExprId) -> ExprId {
    let scaled = graph.binary(Mul, alpha, x);
    match graph.constant(alpha).and_then(|alpha| alpha.exact()) {
        Some(alpha) => graph.binary(if alpha <= 1.0 { Max } else { Min }, x, scaled),
        None => plus_ramp(graph, scaled, x, alpha),
    }
}

/// x above 0, and `alpha * (eˣ − 1)` below.
fn elu(graph: &mut Graph, x: ExprId, alpha: ExprId) -> ExprId {
    let smooth = activate(graph, Activation::Elu, x);
    if alpha == Graph::ONE {
        return smooth;
    }
    let scaled = graph.binary(Mul, alpha, smooth);
    plus_ramp(graph, scaled, x, alpha)
}

/// Brings `scaled`, which is `alpha * x` above 0, back to x there.
fn plus_ramp(graph: &mut Graph, scaled: ExprId, x: ExprId, alpha: ExprId) -> ExprId {
    let (rest, ramp) = (graph.binary(Sub, Graph::ONE, alpha), activate(graph, Activation::Relu, x));
    let lacking = graph.binary(Mul, rest, ramp);
    graph.binary(Add, scaled, lacking)
}

fn hard_sigmoid(graph: &mut Graph, x: ExprId, alpha: ExprId, beta: ExprId) -> ExprId {
    let scaled = graph.binary(Mul, alpha, x);
    let line = graph.binary(Add, scaled, beta);
    graph.clamp(line, Graph::ZERO, Graph::ONE)
}

/// The share of a standard normal distribution below x, or Hendrycks and Gimpel's approximation of it.
fn normal_share(graph: &mut Graph, x: ExprId, by_tanh: bool) -> ExprId {
    let two = graph.number(2.0);
    let signed = if by_tanh {
        let (cube, weight, pi) =
            (graph.unary(Unary::Power(3), x), graph.shortest_decimal(0.044715), graph.add(Node::Pi));
        let (bend, ratio) = (graph.binary(Mul, weight, cube), graph.binary(Div, two, pi));
        let (bent, gain) = (graph.binary(Add, x, bend), graph.unary(Unary::Sqrt, ratio));
        let scaled = graph.binary(Mul, gain, bent);
        activate(graph, Activation::Tanh, scaled)
    } else {
        let root = graph.unary(Unary::Sqrt, two);
        let scaled = graph.binary(Div, x, root);
        activate(graph, Activation::Erf, scaled)
    };
    let raised = graph.binary(Add, signed, Graph::ONE);
    graph.binary(Div, raised, two)
}
