//! Turns syntax into typed expressions.

use std::ops::Range;

use super::scope::{Locals, Scope};
use crate::error::{Error, Result};
use crate::expr::syntax::{Form, Relation, Syntax, spans, surplus_hint, too_deep};
use crate::expr::{Binary, ExprId, Formula, Graph, Node, SlotKind, Unary, comma};
use crate::limits;

#[derive(Clone, Copy)]
enum Function {
    Unary(Unary),
    Binary(Binary),
    /// Two or more arguments, folded from the left.
    Many(Binary),
    If,
    Clamp,
    Wrap,
    Acting,
}

const FUNCTIONS: [(&str, Function); 23] = [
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
    ("wrap", Function::Wrap),
    ("acting", Function::Acting),
];

/// How to write what other languages have a name for.
fn spelling(name: &str) -> Option<&'static str> {
    Some(match name {
        "π" => "write `pi`",
        "pow" => "write a power as `x^2`",
        "ceil" => "write `-floor(-x)`",
        "round" => "write `floor(x + 0.5)`",
        _ => return None,
    })
}

pub struct Lowering<'a> {
    pub scope: &'a mut Scope,
    pub formula: &'a Formula,
    pub locals: Locals<'a>,
}

impl<'a> Lowering<'a> {
    fn error(&self, span: &Range<usize>, message: impl Into<String>) -> Error {
        self.formula.part(span.clone()).error(message)
    }

    fn text(&self, span: &Range<usize>) -> &'a str {
        &self.formula.text()[span.clone()]
    }

    /// A predicate if `boolean`, else a number.
    pub fn typed(&mut self, syntax: &Syntax, boolean: bool) -> Result<ExprId> {
        let id = self.any(syntax)?;
        match (boolean, self.scope.graph.is_predicate(id)) {
            (true, false) => Err(self
                .error(&syntax.span, "expected a condition, found a number")
                .hint("compare it with something, as in `x > 0`")),
            (false, true) => Err(self
                .error(&syntax.span, "expected a number, found a condition")
                .hint("`if(condition, 1, 0)` turns one into a number")),
            _ => Ok(id),
        }
    }

    fn all(&mut self, parts: &[Syntax], boolean: bool) -> Result<Vec<ExprId>> {
        parts.iter().map(|part| self.typed(part, boolean)).collect()
    }

    pub fn any(&mut self, syntax: &Syntax) -> Result<ExprId> {
        let id = match &syntax.form {
            Form::Number(span) => {
                let literal = self.scope.graph.literal(self.text(span));
                literal.ok_or_else(|| self.error(span, "this number is out of range"))?
            }
            Form::Name(span) if self.text(span) == "idle" && self.name(span).is_err() => {
                let Scope { graph, idle, .. } = self.scope;
                let slot = *idle.get_or_insert_with(|| graph.new_slot(SlotKind::Discrete));
                graph.flag(slot)
            }
            Form::Name(span) => self.name(span)?,
            Form::Call(span) => self.call(span, &syntax.parts)?,
            Form::Compare(relations) => self.chain(relations, &syntax.parts)?,
            form => {
                let parts = self.all(&syntax.parts, matches!(form, Form::Not | Form::And | Form::Or))?;
                self.scope.graph.add(match form {
                    Form::Not => Node::Not(parts[0]),
                    Form::And => Node::And(parts[0], parts[1]),
                    Form::Or => Node::Or(parts[0], parts[1]),
                    Form::Arithmetic(op) => Node::Binary(*op, parts[0], parts[1]),
                    _ => Node::Unary(Unary::Neg, parts[0]),
                })
            }
        };
        if self.scope.graph.depth(id) > limits::NESTING {
            return Err(too_deep().at(&self.formula.part(syntax.span.clone())));
        }
        if self.scope.graph.len() > limits::EXPRESSIONS {
            return Err(self.error(
                &syntax.span,
                format!("the model has more than {} subexpressions, which is the limit", limits::EXPRESSIONS),
            ));
        }
        Ok(id)
    }

    fn name(&self, span: &Range<usize>) -> Result<ExprId> {
        let name = self.text(span);
        let local = self.locals.iter().find(|local| local.0 == name).map(|local| local.1);
        local.or_else(|| self.scope.names.get(name).copied()).ok_or_else(|| {
            let error = self.error(span, format!("unknown name `{name}`"));
            if FUNCTIONS.iter().any(|function| function.0 == name) {
                return error.hint(format!("`{name}` is a function: write `{name}(…)`"));
            }
            let known = self.locals.iter().map(|local| local.0).chain(self.scope.names.keys().map(String::as_str));
            error.suggest(name, known).hint_if(spelling(name))
        })
    }

    fn chain(&mut self, relations: &[Relation], parts: &[Syntax]) -> Result<ExprId> {
        let equalities = relations.iter().all(|relation| matches!(relation, Relation::Equal | Relation::Unequal));
        let first = if equalities { self.any(&parts[0])? } else { self.typed(&parts[0], false)? };
        let boolean = self.scope.graph.is_predicate(first);
        let rest = self.all(&parts[1..], boolean)?;
        let graph = &mut self.scope.graph;
        let (mut all, mut left) = (Graph::TRUE, first);
        for (relation, right) in relations.iter().zip(rest) {
            let holds = graph.compare(left, *relation, right);
            (all, left) = (graph.and(all, holds), right);
        }
        Ok(all)
    }

    fn call(&mut self, span: &Range<usize>, arguments: &[Syntax]) -> Result<ExprId> {
        let name = self.text(span);
        let Some(&(_, function)) = FUNCTIONS.iter().find(|function| function.0 == name) else {
            let error = self.error(span, format!("unknown function `{name}`"));
            return Err(match self.name(span) {
                Ok(_) => error.hint(format!("write `{name} * (…)` to multiply")),
                Err(_) => error.suggest(name, FUNCTIONS.map(|function| function.0)).hint_if(spelling(name)),
            });
        };
        let (fits, wanted) = match (function, arguments.len()) {
            (Function::Unary(_) | Function::Wrap | Function::Acting, count) => (count == 1, "one argument"),
            (Function::Binary(_), count) => (count == 2, "two arguments"),
            (Function::Many(_), count) => (count >= 2, "two or more arguments"),
            (Function::If | Function::Clamp, count) => (count == 3, "three arguments"),
        };
        if !fits {
            let error = self.error(span, format!("`{name}` takes {wanted}, not {}", arguments.len()));
            return Err(error.hint_if(surplus_hint(self.formula, arguments)));
        }
        if matches!(function, Function::Many(_)) {
            comma::refuse(self.formula.text(), &spans(arguments), |span| self.formula.part(span))?;
        }
        let parts = match function {
            Function::Acting => return self.acting(&arguments[0]),
            Function::If => {
                let (condition, yes) = (self.typed(&arguments[0], true)?, self.any(&arguments[1])?);
                vec![condition, yes, self.typed(&arguments[2], self.scope.graph.is_predicate(yes))?]
            }
            _ => self.all(arguments, false)?,
        };
        let graph = &mut self.scope.graph;
        Ok(match function {
            Function::Unary(op) => graph.unary(op, parts[0]),
            Function::Binary(op) | Function::Many(op) => {
                parts[1..].iter().fold(parts[0], |left, right| graph.binary(op, left, *right))
            }
            Function::Clamp => graph.clamp(parts[0], parts[1], parts[2]),
            Function::Wrap => {
                let hi = graph.add(Node::Pi);
                let lo = graph.unary(Unary::Neg, hi);
                graph.add(Node::Wrap { value: parts[0], lo, hi })
            }
            Function::If | Function::Acting => graph.select(parts[0], parts[1], parts[2]),
        })
    }

    fn acting(&mut self, leaf: &Syntax) -> Result<ExprId> {
        let name = self.text(&leaf.span);
        if !self.scope.leaf_names.contains(name) {
            let error = self.error(&leaf.span, format!("`{name}` is not the name of a leaf"));
            return Err(error.suggest(name, self.scope.leaf_names.iter().map(String::as_str)));
        }
        let Scope { graph, acting, .. } = self.scope;
        let slot = *acting.entry(name.to_owned()).or_insert_with(|| graph.new_slot(SlotKind::Discrete));
        Ok(graph.flag(slot))
    }
}
