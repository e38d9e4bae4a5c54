//! Turns scripts into expressions, with the checks at which the library throws.

use super::blackboard::in_braces;
use super::compare::Equality;
use super::entries::{Entries, Start};
use super::script::{self, ScriptForm, ScriptTerm, Statement};
use super::types::{Type, Writer};
use super::values::{Content, Operand};
use super::{Effect, Instance, Key, Script, Target, is_constant_name};
use crate::error::{Place, Result};
use crate::expr::syntax::too_deep;
use crate::expr::{Binary, ExprId, Formula, Graph, Unary};
use crate::limits;

struct Evaluation<'e, 'a, 's> {
    entries: &'e mut Entries<'a, 's>,
    code: &'e Formula,
    node: &'e Instance<'a>,
    effects: Vec<Effect>,
    /// The entries that earlier statements have created.
    written: Vec<Key>,
    /// Where the present term is evaluated at all.
    reached: ExprId,
}

impl<'a> Entries<'a, '_> {
    /// A script of a node. Unless its value `is_tested`, it always holds.
    pub fn script(&mut self, code: &Formula, node: &Instance<'a>, is_tested: bool) -> Result<Script> {
        if in_braces(code.text()).is_some() {
            return Err(code.error("a script that is read from the blackboard cannot be modelled"));
        }
        self.scope.count_use(code)?;
        let (effects, written) = Default::default();
        let mut evaluation = Evaluation { entries: self, code, node, effects, written, reached: Graph::TRUE };
        let (statements, mut last) = (script::parse(code)?, None);
        for statement in &statements {
            last = Some((evaluation.statement(statement)?, statement));
        }
        let holds = match last.filter(|_| is_tested) {
            Some((value, Statement { target: None, value: term, .. })) => evaluation.boolean(term, &value)?,
            Some((_, Statement { target: Some(target), .. })) => {
                let value = evaluation.value(target)?;
                evaluation.boolean(target, &value)?
            }
            None => Graph::TRUE,
        };
        Ok(Script { effects: evaluation.effects, holds })
    }
}

impl Evaluation<'_, '_, '_> {
    fn graph(&mut self) -> &mut Graph {
        &mut self.entries.scope.graph
    }

    fn place(&self, term: &ScriptTerm) -> Place {
        self.code.part(term.span.clone())
    }

    fn is_written(&self, key: &Key) -> bool {
        self.written.contains(key) || self.entries.expanded.survey.is_written_before(self.node.index, key)
    }

    fn statement(&mut self, Statement { target, value, creates }: &Statement) -> Result<Operand> {
        let value = self.value(value)?;
        if let Some(target @ ScriptTerm { form: ScriptForm::Name(name), .. }) = target {
            let key = self.entries.expanded.boards.entry(self.node.board, name);
            let (place, by) = (self.place(target), if *creates { Writer::Creates } else { Writer::Updates });
            let is_written = self.is_written(&key);
            self.effects.extend(self.entries.write(&key, &place, &value, by, is_written)?);
            self.written.extend(creates.then_some(key));
        }
        Ok(value)
    }

    fn throw_if(&mut self, condition: ExprId, reason: String) {
        if condition != Graph::FALSE {
            let condition = self.entries.scope.graph.and(self.reached, condition);
            self.effects.extend(Effect::throw(condition, reason));
        }
    }

    /// How a message names a term.
    fn subject(&self, term: &ScriptTerm) -> String {
        match &term.form {
            ScriptForm::Name(_) | ScriptForm::Number(_) | ScriptForm::Text(_) => {
                format!("`{}`", &self.code.text()[term.span.clone()])
            }
            _ => "the value".to_owned(),
        }
    }

    /// A number or a predicate, where the library throws at the types that are `refused`.
    fn numeric(
        &mut self,
        term: &ScriptTerm,
        value: &Operand,
        refused: fn(&Type) -> bool,
        wanted: &str,
    ) -> Result<ExprId> {
        let is_refused = self.entries.is(&value.types, refused)?;
        self.throw_if(is_refused, format!("{} is a string, not {wanted}", self.subject(term)));
        if is_refused == Graph::TRUE { Ok(Graph::ZERO) } else { self.entries.expression(value) }
    }

    fn number(&mut self, term: &ScriptTerm, value: &Operand) -> Result<ExprId> {
        self.numeric(term, value, Type::is_text, "a number").map(|id| self.graph().stored(id))
    }

    fn is_nonzero(&mut self, id: ExprId) -> ExprId {
        let graph = self.graph();
        if graph.is_predicate(id) {
            return id;
        }
        let is_zero = graph.equal(id, Graph::ZERO);
        graph.not(is_zero)
    }

    /// The library's cast to `bool`, which takes no string, nothing negative, and of the integers only 0 and 1.
    fn boolean(&mut self, term: &ScriptTerm, value: &Operand) -> Result<ExprId> {
        let (id, subject) = (self.numeric(term, value, Type::is_text, "a boolean")?, self.subject(term));
        let values = self.entries.values(id);
        let may = |test: fn(&f64) -> bool| values.as_ref().is_none_or(|values| values.iter().any(test));
        if may(|value| *value < 0.0) {
            let is_negative = self.graph().less(id, Graph::ZERO);
            self.throw_if(is_negative, format!("{subject} is negative, so it is no boolean"));
        }
        if may(|value| *value > 1.0) {
            let is_integer = self.entries.is(&value.types, |each| *each == Type::Integer)?;
            let is_large = self.graph().less(Graph::ONE, id);
            let is_refused = self.graph().and(is_integer, is_large);
            self.throw_if(is_refused, format!("{subject} is an integer above 1, so it is no boolean"));
            if value.is_whole && value.can_be(|each| *each == Type::Unknown) {
                let message = format!("if {subject} is an integer above 1, BehaviorTree.CPP throws here");
                let warning = self.place(term).error(message).hint("compare it with 0");
                self.entries.scope.warn(warning);
            }
        }
        Ok(self.is_nonzero(id))
    }

    fn name(&mut self, name: &str, place: &Place) -> Result<Operand> {
        let target = self.entries.expanded.boards.key(self.node.board, name);
        let is_written = matches!(&target, Target::Entry(key) if self.is_written(key));
        let mut value = self.entries.read(&target, place, is_written)?;
        let is_unset = self.entries.is(&value.types, |each| *each == Type::Unset)?;
        let Target::Entry(key) = target else { return Ok(value) };
        let blackboard = if key.board > 0 { " on the subtree's blackboard" } else { "" };
        self.throw_if(is_unset, format!("`{name}` is not set{blackboard}"));
        // Only the runs in which it is set go on.
        value.types.retain(|each| each.1 != Type::Unset);
        if let [] | [_] = value.types[..] {
            value.types = vec![(Graph::TRUE, value.types.pop().map_or(Type::Unknown, |each| each.1))];
        }
        let is_constant = matches!(value.content, Content::Expression(id) if self.graph().value(id).is_some());
        let is_plain = self.entries.declared(&key).is_some_and(|declared| declared == key.name);
        if key.board > 0
            && is_constant
            && is_plain
            && !is_constant_name(name)
            && self.entries.life(&key).start == Start::Given
        {
            let message =
                format!("the subtree is not given `{name}`, so BehaviorTree.CPP throws unless it names an enum");
            self.entries.doubt(place, message);
        }
        Ok(value)
    }

    fn value(&mut self, term: &ScriptTerm) -> Result<Operand> {
        let place = self.place(term);
        let value = match &term.form {
            ScriptForm::Number(digits) => {
                let id = self.graph().literal(digits).ok_or_else(|| place.error("this number is out of range"))?;
                Operand::new(id, Type::of_digits(digits), self.entries.is_whole(id))
            }
            ScriptForm::Bool(truth) => Operand::new(Graph::truth(*truth), Type::Real, true),
            ScriptForm::Text(text) => return self.entries.literal(&Formula::located(text, place), Type::of_text(text)),
            ScriptForm::Name(name) => return self.name(name, &place),
            ScriptForm::Compare(relations) => Operand::new(self.chain(relations, term)?, Type::Real, true),
            ScriptForm::Operator("?") => self.conditional(&term.parts)?,
            ScriptForm::Operator(symbol) => self.operation(symbol, term)?,
        };
        if matches!(value.content, Content::Expression(id) if self.graph().depth(id) > limits::NESTING) {
            return Err(too_deep().at(&place));
        }
        if self.graph().len() > limits::EXPRESSIONS {
            let most = limits::EXPRESSIONS;
            return Err(place.error(format!("the model has more than {most} subexpressions, which is the limit")));
        }
        Ok(value)
    }

    /// A term that is evaluated only where `condition` holds.
    fn value_if(&mut self, condition: ExprId, term: &ScriptTerm) -> Result<Operand> {
        let outer = self.reached;
        self.reached = self.entries.scope.graph.and(outer, condition);
        let value = self.value(term);
        self.reached = outer;
        value
    }

    fn chain(&mut self, relations: &[&str], term: &ScriptTerm) -> Result<ExprId> {
        let (place, mut all, mut left) = (self.place(term), Graph::TRUE, self.value(&term.parts[0])?);
        for (relation, part) in relations.iter().zip(&term.parts[1..]) {
            let right = self.value_if(all, part)?;
            let test = match *relation {
                "==" | "!=" => self.entries.equal(&left, &right, Equality::Script, &place)?,
                "<" | ">=" => self.entries.less(&left, &right, &place)?,
                _ => self.entries.less(&right, &left, &place)?,
            };
            let holds = if matches!(*relation, "!=" | ">=" | "<=") { self.graph().not(test) } else { test };
            (all, left) = (self.graph().and(all, holds), right);
        }
        Ok(all)
    }

    fn conditional(&mut self, parts: &[ScriptTerm]) -> Result<Operand> {
        let condition = self.value(&parts[0])?;
        let is_no_number = |each: &Type| *each == Type::Word || each.spells_boolean();
        let condition = self.numeric(&parts[0], &condition, is_no_number, "a number")?;
        let condition = self.is_nonzero(condition);
        let otherwise = self.graph().not(condition);
        let (yes, no) = (self.value_if(condition, &parts[1])?, self.value_if(otherwise, &parts[2])?);
        let (a, b) = (self.entries.number(&yes)?, self.entries.number(&no)?);
        let graph = self.graph();
        let branches = [(condition, &yes), (otherwise, &no)].into_iter();
        let types = branches.flat_map(|(taken, value)| value.types.iter().map(move |each| (taken, each.clone())));
        let types = types.map(|(taken, (guard, each))| (graph.and(taken, guard), each)).collect();
        let content = Content::Expression(graph.select(condition, a, b));
        Ok(Operand { content, types, is_whole: yes.is_whole && no.is_whole })
    }

    /// The library evaluates both sides of `&&` and `||`, so either can throw.
    fn operation(&mut self, symbol: &str, term: &ScriptTerm) -> Result<Operand> {
        let (place, parts) = (self.place(term), &term.parts);
        let arithmetic = [("+", Binary::Add), ("-", Binary::Sub), ("*", Binary::Mul), ("/", Binary::Div)];
        if matches!(symbol, "&" | "|" | "^" | "~") {
            return Err(place.error(format!("the bitwise operator `{symbol}` cannot be modelled")));
        }
        let values = parts.iter().map(|part| self.value(part)).collect::<Result<Vec<_>>>()?;
        let id = match (symbol, values.as_slice()) {
            ("-", [a]) => self.number(&parts[0], a).map(|a| self.graph().unary(Unary::Neg, a))?,
            ("!", [a]) => {
                let holds = self.numeric(&parts[0], a, Type::is_text, "a boolean").map(|a| self.is_nonzero(a))?;
                self.graph().not(holds)
            }
            ("&&" | "||", [a, b]) => {
                let (a, b) = (self.boolean(&parts[0], a)?, self.boolean(&parts[1], b)?);
                if symbol == "&&" { self.graph().and(a, b) } else { self.graph().or(a, b) }
            }
            ("+", [a, b]) if a.can_be(Type::is_text) && b.can_be(Type::is_text) => {
                if a.can_be(|each| *each == Type::Word) || b.can_be(|each| *each == Type::Word) {
                    return Err(place.error("joining strings with `+` cannot be modelled"));
                }
                self.entries
                    .doubt(&place, "BehaviorTree.CPP joins these strings, but btspace adds their numbers".into());
                let (a, b) = (self.entries.number(a)?, self.entries.number(b)?);
                self.graph().binary(Binary::Add, a, b)
            }
            (_, [a, b]) if let Some((_, op)) = arithmetic.iter().find(|each| each.0 == symbol) => {
                let (a, b) = (self.number(&parts[0], a)?, self.number(&parts[1], b)?);
                self.graph().binary(*op, a, b)
            }
            _ => return Err(place.error("joining strings with `..` cannot be modelled")),
        };
        let is_whole = self.entries.is_whole(id) || (symbol != "/" && values.iter().all(|value| value.is_whole));
        Ok(Operand::new(id, Type::Real, is_whole))
    }
}
