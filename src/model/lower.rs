//! Turns syntax into typed expressions.

use std::ops::Range;

use super::scope::{Locals, Scope};
use super::{events, functions};
use crate::error::{Error, Result};
use crate::expr::syntax::{Form, Relation, Syntax, spans, too_deep};
use crate::expr::tensor::{self, Tensor};
use crate::expr::{ExprId, Formula, Graph, SlotKind, comma};
use crate::limits;

/// A call of one of the model's functions takes the stack of so many levels of an expression.
const CALL_LEVELS: usize = 3;

pub struct Lowering<'a> {
    pub scope: &'a mut Scope,
    pub formula: &'a Formula,
    pub locals: Locals<'a>,
}

impl<'a> Lowering<'a> {
    pub(super) fn error(&self, span: &Range<usize>, message: impl Into<String>) -> Error {
        self.formula.part(span.clone()).error(message)
    }

    pub(super) fn text(&self, span: &Range<usize>) -> &'a str {
        &self.formula.text()[span.clone()]
    }

    /// One predicate if `boolean`, else one number.
    pub fn typed(&mut self, syntax: &Syntax, boolean: bool) -> Result<ExprId> {
        let value = self.typed_tensor(syntax, boolean)?;
        self.single(&value, syntax)
    }

    /// One number or predicate.
    pub fn any(&mut self, syntax: &Syntax) -> Result<ExprId> {
        let value = self.tensor(syntax)?;
        self.single(&value, syntax)
    }

    fn single(&mut self, value: &Tensor, syntax: &Syntax) -> Result<ExprId> {
        let (wanted, hint) = match value.is_predicate(&self.scope.graph) {
            true => ("one condition", "`any(…)` and `all(…)` join conditions"),
            false => ("a number", "take one element, as in `v[0]`, or `norm(v)`"),
        };
        if value.len() != 1 {
            return Err(self.error(&syntax.span, format!("expected {wanted}, found {}", value.describe())).hint(hint));
        }
        Ok(self.scope.graph.elements(value).map_err(|error| error.at(self.formula.place()))?[0])
    }

    /// Predicates if `boolean`, else numbers.
    pub fn typed_tensor(&mut self, syntax: &Syntax, boolean: bool) -> Result<Tensor> {
        let value = self.tensor(syntax)?;
        match (boolean, value.is_predicate(&self.scope.graph)) {
            (true, false) => Err(self
                .error(&syntax.span, format!("expected a condition, found {}", value.describe()))
                .hint("compare it with something, as in `x > 0`")),
            (false, true) => Err(self
                .error(&syntax.span, "expected a number, found a condition")
                .hint("`if(condition, 1, 0)` turns one into a number")),
            _ => Ok(value),
        }
    }

    pub(super) fn all(&mut self, parts: &[Syntax], boolean: bool) -> Result<Vec<Tensor>> {
        parts.iter().map(|part| self.typed_tensor(part, boolean)).collect()
    }

    /// A value of any type and shape.
    pub fn tensor(&mut self, syntax: &Syntax) -> Result<Tensor> {
        // The parser bounds each formula, but the model's functions may call each other.
        let levels = if matches!(&syntax.form, Form::Call(name) if self.scope.functions.contains_key(self.text(name))) {
            CALL_LEVELS
        } else {
            1
        };
        self.scope.nesting += levels;
        let value = if self.scope.nesting > limits::NESTING { Err(too_deep()) } else { self.unchecked(syntax) };
        self.scope.nesting -= levels;
        let checked = value.and_then(|value| refuse_large(&self.scope.graph, &value).map(|()| value));
        checked.map_err(|error| error.at(&self.formula.part(syntax.span.clone())))
    }

    fn unchecked(&mut self, syntax: &Syntax) -> Result<Tensor> {
        let form = match &syntax.form {
            Form::Number(span) => {
                let literal = self.scope.graph.literal(self.text(span));
                return Ok(literal.ok_or_else(|| self.error(span, "this number is out of range"))?.into());
            }
            Form::Data => return self.data(),
            Form::Quoted(_) => {
                let hint = "an expression holds no quotes, except round a node's name, as in ticked('Go home')";
                return Err(Error::new("expected a number or a name, found a quoted text").hint(hint));
            }
            Form::Name(span) if self.text(span) == "idle" && self.known("idle").is_none() => {
                let Scope { graph, idle, .. } = self.scope;
                let slot = *idle.get_or_insert_with(|| graph.new_slot(SlotKind::Discrete));
                return Ok(graph.flag(slot).into());
            }
            Form::Name(span) => return self.name(span),
            Form::Call(span) => return self.call(span, &syntax.parts),
            Form::Compare(relations) => return self.chain(relations, &syntax.parts),
            Form::List => return self.list(&syntax.parts),
            Form::Index => return self.index(&syntax.parts[0], &syntax.parts[1..]),
            form => form,
        };
        let parts = self.all(&syntax.parts, matches!(form, Form::Not | Form::And | Form::Or))?;
        let graph = &mut self.scope.graph;
        match form {
            Form::Negate => graph.negated(&parts[0]),
            Form::MatrixProduct => graph.multiply(&parts[0], &parts[1], false),
            _ => graph.each(&parts.iter().collect::<Vec<_>>(), |graph, x| match form {
                Form::Arithmetic(op) => graph.binary(*op, x[0], x[1]),
                Form::And => graph.and(x[0], x[1]),
                Form::Or => graph.or(x[0], x[1]),
                _ => graph.not(x[0]),
            }),
        }
    }

    fn data(&mut self) -> Result<Tensor> {
        let data = self.formula.data().expect("only a formula with data parses as data");
        if tensor::count(data.shape())? == 0 {
            return Err(Error::new("an array needs at least one element"));
        }
        match data.data().iter().position(|value| !value.is_finite()) {
            Some(at) => {
                let (place, value) = (tensor::subscript(data.shape(), at), data.data()[at]);
                Err(Error::new(format!("numbers must be finite, but the element {place} is {value}")))
            }
            None => Ok(data.clone()),
        }
    }

    pub(super) fn known(&self, name: &str) -> Option<Tensor> {
        let local = self.locals.iter().find(|local| local.0 == name).map(|local| local.1.clone());
        local.or_else(|| self.scope.named(name))
    }

    fn name(&self, span: &Range<usize>) -> Result<Tensor> {
        let name = self.text(span);
        self.known(name).ok_or_else(|| {
            let error = self.error(span, format!("unknown name `{name}`"));
            if self.function_names().any(|function| function == name) {
                return error.hint(format!("`{name}` is a function: write `{name}(…)`"));
            }
            let declared = self.scope.names.keys().chain(self.scope.arrays.keys()).map(String::as_str);
            let known = self.locals.iter().map(|local| local.0).chain(declared);
            error.suggest(name, known).hint_if(functions::spelling(name))
        })
    }

    pub(super) fn refuse_unknown_names(&mut self, syntax: &Syntax) -> Result<()> {
        match &syntax.form {
            Form::Name(span) if self.text(span) != "idle" => self.name(span).map(drop),
            Form::Call(span) if events::OF_NODES.contains(&self.text(span)) => Ok(()),
            _ => syntax.parts.iter().try_for_each(|part| self.refuse_unknown_names(part)),
        }
    }

    fn chain(&mut self, relations: &[Relation], parts: &[Syntax]) -> Result<Tensor> {
        let equalities = relations.iter().all(|relation| matches!(relation, Relation::Equal | Relation::Unequal));
        let first = if equalities { self.tensor(&parts[0])? } else { self.typed_tensor(&parts[0], false)? };
        let rest = self.all(&parts[1..], first.is_predicate(&self.scope.graph))?;
        self.scope.graph.each(&[&first].into_iter().chain(&rest).collect::<Vec<_>>(), |graph, sides| {
            relations.iter().zip(sides.windows(2)).fold(Graph::TRUE, |all, (relation, pair)| {
                let holds = graph.compare(pair[0], *relation, pair[1]);
                graph.and(all, holds)
            })
        })
    }

    fn list(&mut self, parts: &[Syntax]) -> Result<Tensor> {
        comma::refuse(self.formula.text(), &spans(parts), |span| self.formula.part(span))?;
        let first = self.tensor(parts.first().ok_or_else(|| Error::new("an array needs at least one element"))?)?;
        let shape = [&[parts.len()], first.shape()].concat();
        self.scope.graph.spend(tensor::count(&shape)?)?;
        let mut elements = self.scope.graph.elements(&first)?;
        for part in &parts[1..] {
            let item = self.typed_tensor(part, first.is_predicate(&self.scope.graph))?;
            if item.shape() != first.shape() {
                let (item, first) = (item.describe(), first.describe());
                return Err(
                    self.error(&part.span, format!("this is {item}, but the first item of the list is {first}"))
                );
            }
            elements.extend(self.scope.graph.elements(&item)?);
        }
        Ok(Tensor::new(&shape, elements))
    }

    fn index(&mut self, array: &Syntax, indices: &[Syntax]) -> Result<Tensor> {
        let (whole, mut first) = (self.tensor(array)?, 0);
        let (shape, strides) = (whole.shape(), tensor::strides(whole.shape()));
        if indices.is_empty() || indices.len() > shape.len() {
            let (name, count) = (self.text(&array.span), ["no index", "one index"].get(shape.len()));
            let count = count.map_or_else(|| format!("up to {} indices", shape.len()), |count| (*count).to_owned());
            return Err(Error::new(format!("`{name}` is {}, so it takes {count}", whole.describe())));
        }
        for ((index, length), stride) in indices.iter().zip(shape).zip(&strides) {
            let id = self.typed(index, false)?;
            let Some(constant) = self.scope.graph.constant(id) else {
                let error = self.error(&index.span, "an index must be a constant");
                return Err(error.hint("to choose while the tree runs, use `if(…)` or a table"));
            };
            let Some(at) = constant.exact().filter(|at| at.fract() == 0.0 && (0.0..*length as f64).contains(at)) else {
                let error = self.error(&index.span, format!("{} has no index {}", whole.describe(), constant.value));
                return Err(error.hint(format!("its indices are the whole numbers from 0 to {}", length - 1)));
            };
            first += at as usize * stride;
        }
        self.scope.graph.view(&whole, &shape[indices.len()..], &strides[indices.len()..], first)
    }
}

/// Refuses a value that is nested too deep, or that has made the graph too large.
pub(super) fn refuse_large(graph: &Graph, value: &Tensor) -> Result<()> {
    if value.ids().iter().any(|id| graph.depth(*id) > limits::NESTING) {
        return Err(too_deep());
    }
    if graph.len() > limits::EXPRESSIONS {
        let most = limits::EXPRESSIONS;
        return Err(Error::new(format!("the model has more than {most} subexpressions, which is the limit")));
    }
    Ok(())
}
