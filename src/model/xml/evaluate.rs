//! Turns scripts into expressions.

use super::Script;
use super::blackboard::in_braces;
use super::entries::{Entries, Value};
use super::script::{self, Form, Statement, Term};
use crate::error::Result;
use crate::expr::syntax::too_deep;
use crate::expr::{Binary, ExprId, Formula, Graph, Unary};
use crate::limits;

struct Evaluation<'e, 'a, 's> {
    entries: &'e mut Entries<'a, 's>,
    code: &'e Formula,
    board: usize,
}

impl Entries<'_, '_> {
    /// A script that runs on the blackboard `board`. Unless its value `is_tested`, it always holds.
    pub fn script(&mut self, code: &Formula, board: usize, is_tested: bool) -> Result<Script> {
        if in_braces(code.text()).is_some() {
            return Err(code.error("a script that is read from the blackboard cannot be modelled"));
        }
        self.scope.count_use(code)?;
        let mut evaluation = Evaluation { entries: self, code, board };
        let (mut script, statements) = (Script::test(Graph::TRUE), script::parse(code)?);
        for Statement { target, value } in &statements {
            let value = evaluation.value(value)?;
            if let Some(Term { form: Form::Name(name), span, .. }) = target {
                let entry = evaluation.entries.expanded.boards.key(board, name);
                script.writes.push(evaluation.entries.write(&entry, &code.part(span.clone()), value)?);
            }
        }
        if let Some(Statement { target, value }) = statements.last().filter(|_| is_tested) {
            script.holds = evaluation.predicate(target.as_ref().unwrap_or(value))?;
        }
        Ok(script)
    }
}

impl Evaluation<'_, '_, '_> {
    fn graph(&mut self) -> &mut Graph {
        &mut self.entries.scope.graph
    }

    /// An operand that must not be a string.
    fn numeric(&mut self, term: &Term, value: &Value) -> Result<ExprId> {
        let place = self.code.part(term.span.clone());
        if matches!(value, Value::Text(_)) && self.entries.is_textual(value) {
            return Err(place.error("strings can only be assigned and compared for equality"));
        }
        let id = self.entries.expression(value)?;
        self.entries.computed.entry(id).or_insert(place);
        Ok(id)
    }

    fn operand(&mut self, term: &Term) -> Result<ExprId> {
        let value = self.value(term)?;
        self.numeric(term, &value)
    }

    fn number(&mut self, term: &Term) -> Result<ExprId> {
        self.operand(term).map(|id| self.graph().stored(id))
    }

    fn predicate(&mut self, term: &Term) -> Result<ExprId> {
        let id = self.operand(term)?;
        let graph = self.graph();
        if graph.is_predicate(id) {
            return Ok(id);
        }
        let is_zero = graph.equal(id, Graph::ZERO);
        Ok(graph.not(is_zero))
    }

    fn value(&mut self, term: &Term) -> Result<Value> {
        let place = self.code.part(term.span.clone());
        let id = match &term.form {
            Form::Number(digits) => {
                self.graph().literal(digits).ok_or_else(|| place.error("this number is out of range"))?
            }
            Form::Bool(truth) => Graph::truth(*truth),
            Form::Text(text) => return Ok(Value::Text(Formula::located(text, place))),
            Form::Name(name) => return self.entries.read(&self.entries.expanded.boards.key(self.board, name), &place),
            Form::Compare(relations) => self.chain(relations, &term.parts)?,
            Form::Operator(symbol) => self.operation(symbol, term)?,
        };
        if self.graph().depth(id) > limits::NESTING {
            return Err(too_deep().at(&place));
        }
        if self.graph().len() > limits::EXPRESSIONS {
            let most = limits::EXPRESSIONS;
            return Err(place.error(format!("the model has more than {most} subexpressions, which is the limit")));
        }
        Ok(Value::Expression(id))
    }

    fn chain(&mut self, relations: &[&str], parts: &[Term]) -> Result<ExprId> {
        let values = parts.iter().map(|part| self.value(part)).collect::<Result<Vec<_>>>()?;
        let mut all = Graph::TRUE;
        for (at, relation) in relations.iter().enumerate() {
            let test = if matches!(*relation, "==" | "!=") {
                self.entries.equal(&values[at], &values[at + 1])?
            } else {
                let (a, b) = (self.numeric(&parts[at], &values[at])?, self.numeric(&parts[at + 1], &values[at + 1])?);
                let (a, b) = (self.graph().stored(a), self.graph().stored(b));
                if matches!(*relation, "<" | ">=") { self.graph().less(a, b) } else { self.graph().less(b, a) }
            };
            let holds = if matches!(*relation, "!=" | ">=" | "<=") { self.graph().not(test) } else { test };
            all = self.graph().and(all, holds);
        }
        Ok(all)
    }

    fn operation(&mut self, symbol: &str, term: &Term) -> Result<ExprId> {
        let place = self.code.part(term.span.clone());
        let arithmetic = [("+", Binary::Add), ("-", Binary::Sub), ("*", Binary::Mul), ("/", Binary::Div)];
        match (symbol, term.parts.as_slice()) {
            ("-", [a]) => self.number(a).map(|a| self.graph().unary(Unary::Neg, a)),
            ("!", [a]) => self.predicate(a).map(|a| self.graph().not(a)),
            ("&&" | "||", [a, b]) => {
                let (a, b) = (self.predicate(a)?, self.predicate(b)?);
                Ok(if symbol == "&&" { self.graph().and(a, b) } else { self.graph().or(a, b) })
            }
            ("?", [condition, yes, no]) => {
                let (condition, yes, no) = (self.predicate(condition)?, self.value(yes)?, self.value(no)?);
                let (a, b) = (self.entries.number(&yes)?, self.entries.number(&no)?);
                let id = self.graph().select(condition, a, b);
                if self.graph().value(id).is_none() && (self.entries.is_textual(&yes) || self.entries.is_textual(&no)) {
                    self.entries.textual.push(id);
                }
                Ok(id)
            }
            (_, [a, b]) if let Some((_, op)) = arithmetic.iter().find(|each| each.0 == symbol) => {
                let (a, b) = (self.number(a)?, self.number(b)?);
                Ok(self.graph().binary(*op, a, b))
            }
            ("..", _) => Err(place.error("joining strings with `..` cannot be modelled")),
            _ => Err(place.error(format!("the bitwise operator `{symbol}` cannot be modelled"))),
        }
    }
}
