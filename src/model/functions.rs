//! The functions that are built in.

use std::ops::Range;

use super::events::{OF_EXPRESSIONS, OF_NODES};
use super::lower::Lowering;
use crate::error::{Error, Result};
use crate::expr::syntax::{Syntax, spans, surplus_hint};
use crate::expr::tensor::Tensor;
use crate::expr::{Activation, Binary, ExprId, Graph, Node, Unary, comma};

#[derive(Clone, Copy)]
enum Function {
    Unary(Unary),
    Binary(Binary),
    /// Two or more arguments, folded from the left; or the elements of one array.
    Many(Binary),
    If,
    Clamp,
    Wrap,
    Dot,
    Norm,
    Sum,
    Transpose,
    Any,
    All,
}

const FUNCTIONS: &[(&str, Function)] = &[
    ("if", Function::If),
    ("min", Function::Many(Binary::Min)),
    ("max", Function::Many(Binary::Max)),
    ("hypot", Function::Many(Binary::Hypot)),
    ("abs", Function::Unary(Unary::Abs)),
    ("sign", Function::Unary(Unary::Sign)),
    ("clamp", Function::Clamp),
    ("floor", Function::Unary(Unary::Floor)),
    ("mod", Function::Binary(Binary::Mod)),
    ("sqrt", Function::Unary(Unary::Sqrt)),
    ("exp", Function::Unary(Unary::Exp)),
    ("ln", Function::Unary(Unary::Ln)),
    ("log", Function::Unary(Unary::Ln)),
    ("sin", Function::Unary(Unary::Sin)),
    ("cos", Function::Unary(Unary::Cos)),
    ("tan", Function::Unary(Unary::Tan)),
    ("asin", Function::Unary(Unary::Asin)),
    ("acos", Function::Unary(Unary::Acos)),
    ("atan", Function::Unary(Unary::Atan)),
    ("atan2", Function::Binary(Binary::Atan2)),
    ("tanh", Function::Unary(Unary::Tanh)),
    ("relu", Function::Unary(Unary::Activation(Activation::Relu))),
    ("sigmoid", Function::Unary(Unary::Activation(Activation::Sigmoid))),
    ("wrap", Function::Wrap),
    ("dot", Function::Dot),
    ("norm", Function::Norm),
    ("sum", Function::Sum),
    ("transpose", Function::Transpose),
    ("any", Function::Any),
    ("all", Function::All),
];

/// How to write what other languages have a name for.
pub(super) fn spelling(name: &str) -> Option<&'static str> {
    Some(match name {
        "π" => "write `pi`",
        "True" | "TRUE" | "yes" | "False" | "FALSE" | "no" => "write `true` or `false`",
        "pow" => "write a power as `x^2`",
        "ceil" => "write `-floor(-x)`",
        "round" => "write `floor(x + 0.5)`",
        "clip" => "write `clamp(x, lo, hi)`",
        "matmul" => "write `A @ x`",
        _ => return None,
    })
}

impl Lowering<'_> {
    pub(super) fn function_names(&self) -> impl Iterator<Item = &str> {
        let built_in = FUNCTIONS.iter().map(|function| function.0).chain(OF_NODES).chain(OF_EXPRESSIONS);
        self.scope.functions.keys().map(String::as_str).chain(built_in.map(|name| -> &str { name }))
    }

    pub(super) fn call(&mut self, span: &Range<usize>, arguments: &[Syntax]) -> Result<Tensor> {
        let name = self.text(span);
        if let Some(declared) = self.scope.functions.get(name).cloned() {
            return self.call_declared(name, &declared, arguments);
        }
        if OF_NODES.contains(&name) || OF_EXPRESSIONS.contains(&name) {
            return self.observation(span, arguments);
        }
        let Some(&(_, function)) = FUNCTIONS.iter().find(|function| function.0 == name) else {
            let error = self.error(span, format!("unknown function `{name}`"));
            return Err(match self.known(name) {
                Some(value) if value.shape().is_empty() => error.hint(format!("write `{name} * (…)` to multiply")),
                Some(_) => error.hint(format!("write `{name}[…]` for an element, counted from 0")),
                None => error.suggest(name, self.function_names()).hint_if(spelling(name)),
            });
        };
        let (fits, wanted) = match (function, arguments.len()) {
            (Function::Binary(_) | Function::Dot, count) => (count == 2, "two arguments"),
            (Function::Many(_), count) => (count >= 1, "two or more arguments"),
            (Function::If | Function::Clamp, count) => (count == 3, "three arguments"),
            (_, count) => (count == 1, "one argument"),
        };
        if !fits {
            let error = self.error(span, format!("`{name}` takes {wanted}, not {}", arguments.len()));
            return Err(error.hint_if(surplus_hint(self.formula, arguments)));
        }
        if matches!(function, Function::Many(_)) {
            comma::refuse(self.formula.text(), &spans(arguments), |span| self.formula.part(span))?;
        }
        let parts = match function {
            Function::If => {
                let (condition, yes) = (self.typed_tensor(&arguments[0], true)?, self.tensor(&arguments[1])?);
                let no = self.typed_tensor(&arguments[2], yes.is_predicate(&self.scope.graph))?;
                vec![condition, yes, no]
            }
            _ => self.all(arguments, matches!(function, Function::Any | Function::All))?,
        };
        function.apply(name, &parts, &mut self.scope.graph)
    }
}

impl Function {
    fn apply(self, name: &str, parts: &[Tensor], graph: &mut Graph) -> Result<Tensor> {
        let op = match (self, parts) {
            (Self::Transpose, _) => return graph.transposed(&parts[0]),
            (Self::Dot, [a, b]) if a.shape().len() == 1 && a.shape() == b.shape() => {
                return graph.multiply(a, b, false);
            }
            (Self::Dot, [a, b]) => {
                let (a, b) = (a.describe(), b.describe());
                return Err(Error::new(format!("`{name}` takes two vectors of one length, not {a} and {b}")));
            }
            (Self::Norm, [a]) if a.shape().iter().filter(|length| **length > 1).count() > 1 => {
                return Err(Error::new(format!("`{name}` takes a vector, not {}", a.describe())));
            }
            (Self::Norm, _) => Binary::Hypot,
            (Self::Sum, _) => Binary::Add,
            (Self::Many(_), [a]) if a.shape().is_empty() => {
                return Err(Error::new(format!("`{name}` takes two or more arguments, not 1")));
            }
            (Self::Many(op), [_]) => op,
            (Self::Any | Self::All, _) => {
                let negated = |graph: &mut Graph, id| if matches!(self, Self::All) { graph.not(id) } else { id };
                let each: Vec<ExprId> = parts[0].ids().iter().map(|id| negated(graph, *id)).collect();
                let any = graph.any(&each);
                return Ok(negated(graph, any).into());
            }
            _ => return graph.each(&parts.iter().collect::<Vec<_>>(), |graph, x| self.of_numbers(x, graph)),
        };
        let terms = graph.each(&[&parts[0]], |_, x| x[0])?;
        Ok(match terms.ids() {
            [only] if op == Binary::Hypot => graph.unary(Unary::Abs, *only),
            terms => graph.fold(op, terms),
        }
        .into())
    }

    fn of_numbers(self, x: &[ExprId], graph: &mut Graph) -> ExprId {
        match self {
            Self::Unary(op) => graph.unary(op, x[0]),
            Self::Binary(op) | Self::Many(op) => x[1..].iter().fold(x[0], |left, right| graph.binary(op, left, *right)),
            Self::Clamp => graph.clamp(x[0], x[1], x[2]),
            Self::Wrap => {
                let hi = graph.add(Node::Pi);
                let lo = graph.unary(Unary::Neg, hi);
                graph.add(Node::Wrap { value: x[0], lo, hi })
            }
            _ => graph.select(x[0], x[1], x[2]),
        }
    }
}
