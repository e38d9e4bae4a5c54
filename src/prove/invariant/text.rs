//! Writes expressions and numbers as a user would.

use rustc_hash::FxHashMap;

use crate::expr::{Activation, Binary, ExprId, Graph, Node, Unary};
use crate::model::Model;

/// An expression that is longer than this is of no use to a reader.
const LONGEST: usize = 2000;

/// A number with so many significant digits.
pub fn rounded(value: f64, digits: usize) -> f64 {
    format!("{value:.*e}", digits - 1).parse().unwrap_or(value)
}

/// The number with the fewest digits that lies within `slack` of a value.
pub fn roundest(value: f64, slack: f64) -> f64 {
    if value.abs() <= slack {
        return 0.0;
    }
    let mut unit = 1.0;
    // Powers of ten are exact up to 10²², and the quotient of two exact floats is the float of that decimal.
    let mut power = 0;
    while unit < value.abs() && power < 22 {
        (unit, power) = (unit * 10.0, power + 1);
    }
    let at = |power: i32| {
        let ten = (0..power.abs()).fold(1.0, |ten, _| ten * 10.0);
        if power < 0 { (value * ten).round() / ten } else { (value / ten).round() * ten }
    };
    (-22..=power).rev().map(at).find(|round| (round - value).abs() <= slack).unwrap_or(value)
}

pub fn number(value: f64) -> String {
    if value == 0.0 || (1e-5..1e12).contains(&value.abs()) { format!("{}", value + 0.0) } else { format!("{value:e}") }
}

/// A sum of multiples of terms, each of which binds at least as tightly as a product.
pub fn sum<'a>(multiples: impl IntoIterator<Item = (f64, &'a str)>) -> String {
    let mut text = String::new();
    for (weight, term) in multiples.into_iter().filter(|each| each.0 != 0.0) {
        text += match (text.is_empty(), weight < 0.0) {
            (true, is_negative) => ["", "-"][usize::from(is_negative)],
            (false, is_negative) => [" + ", " - "][usize::from(is_negative)],
        };
        text += &if weight.abs() == 1.0 { term.to_owned() } else { format!("{} * {term}", number(weight.abs())) };
    }
    if text.is_empty() { "0".to_owned() } else { text }
}

/// How tightly an expression binds.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Tightness {
    Or,
    And,
    Not,
    Comparison,
    Sum,
    Product,
    Sign,
    Power,
    Atom,
}

/// Writes expressions of the state, with the model's names for its variables and its defines.
pub struct Wording {
    names: FxHashMap<ExprId, String>,
}

impl Wording {
    pub fn new(model: &Model) -> Self {
        let named = model.0.scope.names.iter().rev().filter(|(_, id)| model.graph().constant(**id).is_none());
        let mut names: FxHashMap<ExprId, String> = named.map(|(name, id)| (*id, name.clone())).collect();
        for variable in model.state() {
            names.extend(model.0.scope.names.get(&variable.name).map(|id| (*id, variable.name.clone())));
        }
        Self { names }
    }

    pub fn has_name(&self, id: ExprId) -> bool {
        self.names.contains_key(&id)
    }

    /// In brackets if it binds less tightly than `least`. `None` if it is too long, or has a part without a name.
    pub fn write(&self, graph: &Graph, id: ExprId, least: Tightness) -> Option<String> {
        self.nested(graph, id, least, 0)
    }

    fn nested(&self, graph: &Graph, id: ExprId, least: Tightness, depth: usize) -> Option<String> {
        use Tightness::*;
        if let Some(name) = self.names.get(&id) {
            return Some(name.clone());
        }
        let part = |id, least| (depth < 64).then(|| self.nested(graph, id, least, depth + 1)).flatten();
        let call = |name: &str, ids: &[ExprId]| {
            let arguments: Option<Vec<String>> = ids.iter().map(|id| part(*id, Or)).collect();
            Some((format!("{name}({})", arguments?.join(", ")), Atom))
        };
        let infix =
            |a, left, sign: &str, b, right, own| Some((format!("{} {sign} {}", part(a, left)?, part(b, right)?), own));
        // The side that varies goes on the left.
        let compare = |a: ExprId, signs: [&str; 2], b| match graph.constant(a) {
            Some(_) => infix(b, Sum, signs[1], a, Sum, Comparison),
            None => infix(a, Sum, signs[0], b, Sum, Comparison),
        };
        let (text, binding) = match graph.node(id) {
            Node::Literal(_) => (number(graph.value(id)?), Atom),
            Node::Pi => ("pi".to_owned(), Atom),
            Node::Bool(truth) => (truth.to_string(), Atom),
            Node::Unary(Unary::Neg, a) => (format!("-{}", part(a, Power)?), Sign),
            Node::Unary(Unary::Power(n), a) => (format!("{}^{n}", part(a, Atom)?), Power),
            Node::Unary(
                Unary::Activation(function @ (Activation::Relu | Activation::Sigmoid | Activation::Tanh)),
                a,
            ) => call(&format!("{function:?}").to_lowercase(), &[a])?,
            Node::Unary(Unary::Activation(_), _) => return None,
            Node::Unary(function, a) => call(&format!("{function:?}").to_lowercase(), &[a])?,
            Node::Binary(Binary::Add, a, b) => infix(a, Sum, "+", b, Product, Sum)?,
            Node::Binary(Binary::Sub, a, b) => infix(a, Sum, "-", b, Product, Sum)?,
            Node::Binary(Binary::Mul, a, b) => infix(a, Product, "*", b, Power, Product)?,
            Node::Binary(Binary::Div, a, b) => infix(a, Product, "/", b, Power, Product)?,
            Node::Binary(Binary::Pow, a, b) => (format!("{}^{}", part(a, Atom)?, part(b, Atom)?), Power),
            Node::Binary(function, a, b) => call(&format!("{function:?}").to_lowercase(), &[a, b])?,
            Node::Wrap { value, hi, .. } if graph.node(hi) == Node::Pi => call("wrap", &[value])?,
            Node::Select { condition, yes, no } => call("if", &[condition, yes, no])?,
            Node::Less(a, b) => compare(a, ["<", ">"], b)?,
            // A boolean variable is named by the test that it is not 0.
            Node::Equal(a, b) => match self.names.iter().find(|(each, _)| graph.node(**each) == Node::Not(id)) {
                Some((_, name)) => (format!("not {name}"), Not),
                None => compare(a, ["==", "=="], b)?,
            },
            Node::Not(a) if let Node::Less(a, b) = graph.node(a) => compare(a, [">=", "<="], b)?,
            Node::Not(a) => (format!("not {}", part(a, Atom)?), Not),
            Node::And(a, b) => infix(a, And, "and", b, And, And)?,
            Node::Or(a, b) => infix(a, Or, "or", b, Or, Or)?,
            _ => return None,
        };
        (text.len() <= LONGEST).then(|| if binding < least { format!("({text})") } else { text })
    }
}
