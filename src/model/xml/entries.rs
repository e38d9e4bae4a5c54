//! Blackboard entries and strings, as the model's variables and constants.

use indexmap::IndexMap;

use super::blackboard::truth;
use super::{Expanded, Key, Target, model_name};
use crate::error::{Place, Result};
use crate::expr::{Binary, ExprId, Formula, Graph, Node, Unary};
use crate::model::scope::is_part;
use crate::model::{Domain, Reads, ResolvedVariable, Scope};

/// The library takes two reals this close for equal.
const TOLERANCE: f64 = f32::EPSILON as f64;

/// What a port or part of a script comes to. As in the library, numbers and booleans stand in for each other.
#[derive(Clone, Debug)]
pub enum Value {
    Expression(ExprId),
    Text(Formula),
}

/// Who has used a state variable.
struct Use {
    key: Key,
    is_written: bool,
    /// A use of another blackboard's entry as the same variable.
    clash: Option<(Key, Place)>,
}

pub struct Entries<'a, 's> {
    pub expanded: &'s Expanded<'a>,
    pub scope: &'s mut Scope,
    uses: IndexMap<usize, Use>,
    /// The text that each name in the model stands for.
    spellings: IndexMap<String, String>,
    /// What has been compared with a string or assigned one.
    pub textual: Vec<ExprId>,
    /// The operands of arithmetic and ordering.
    pub computed: IndexMap<ExprId, Place>,
}

impl<'a, 's> Entries<'a, 's> {
    pub fn new(expanded: &'s Expanded<'a>, scope: &'s mut Scope) -> Self {
        let (uses, spellings, textual, computed) = Default::default();
        Self { expanded, scope, uses, spellings, textual, computed }
    }

    /// The model's name for `text`, unless another text already has it.
    fn spell(&mut self, text: &str, place: &Place) -> Result<String> {
        let name = model_name(text);
        match self.spellings.entry(name.clone()).or_insert_with(|| text.to_owned()) {
            other if other != text => {
                Err(place.error(format!("`{text}` and `{other}` would both be `{name}` in the model")))
            }
            _ => Ok(name),
        }
    }

    /// The name under which the model declares an entry, if it does.
    pub fn declared(&mut self, key: &Key, place: &Place) -> Result<Option<String>> {
        let names = [self.expanded.boards.qualified_name(key), self.spell(&key.name, place)?];
        Ok(names.into_iter().find(|name| self.scope.named(name).is_some()))
    }

    /// The entry's name in the model, and its index if it is a state variable.
    pub fn find(&mut self, key: &Key, place: &Place, is_written: bool) -> Result<(String, Option<usize>)> {
        let name = self.declared(key, place)?.ok_or_else(|| {
            place
                .error(format!("the model does not declare the blackboard entry `{}`", key.name))
                .hint(format!("add `{}` under [state], [params] or [define]", model_name(&key.name)))
        })?;
        let index = self.scope.state.iter().position(|variable| variable.name == name);
        // A vector is known by its first part.
        if let Some(index) = self.scope.state.iter().position(|variable| is_part(&variable.name, &name)) {
            let first = self.uses.entry(index).or_insert_with(|| Use { key: key.clone(), is_written, clash: None });
            first.is_written |= is_written;
            if first.key != *key {
                first.clash.get_or_insert_with(|| (key.clone(), place.clone()));
            }
        }
        Ok((name, index))
    }

    pub fn read(&mut self, target: &Target, place: &Place) -> Result<Value> {
        match target {
            Target::Literal(text) => self.literal(text),
            Target::Entry(key) => {
                let (name, _) = self.find(key, place, false)?;
                let boolean = self.scope.named(&name).is_some_and(|value| value.is_predicate(&self.scope.graph));
                let formula = Formula::located(&name, place.clone());
                self.scope.typed(&formula, boolean, &[], Reads::BLACKBOARD).map(Value::Expression)
            }
        }
    }

    /// The index of the state variable that an entry is.
    pub fn variable(&mut self, target: &Target, place: &Place, is_written: bool) -> Result<usize> {
        let verb = if is_written { "written" } else { "watched" };
        match target {
            Target::Literal(text) => {
                Err(place.error(format!("this entry is fixed to `{text}`, so it cannot be {verb}")))
            }
            Target::Entry(key) => {
                let (name, index) = self.find(key, place, is_written)?;
                let kind = if self.scope.arrays.contains_key(&name) { "one number" } else { "a state variable" };
                index.ok_or_else(|| place.error(format!("`{name}` is not {kind}, so it cannot be {verb}")))
            }
        }
    }

    pub fn write(&mut self, target: &Target, place: &Place, value: Value) -> Result<(usize, ExprId)> {
        let variable = self.variable(target, place, true)?;
        let id = self.expression(&value)?;
        if self.is_textual(&value) {
            self.textual.push(self.scope.graph.read(self.scope.state[variable].slot));
        }
        Ok((variable, self.scope.graph.stored(id)))
    }

    /// A number or a boolean where the text spells one.
    pub fn literal(&mut self, text: &Formula) -> Result<Value> {
        let trimmed = text.text().trim();
        if let Some(truth) = truth(trimmed) {
            return Ok(Value::Expression(Graph::truth(truth)));
        }
        if !trimmed.parse::<f64>().is_ok_and(f64::is_finite) {
            return Ok(Value::Text(text.clone()));
        }
        let number = Formula::located(trimmed.trim_start_matches('+'), text.place().clone());
        self.scope.constant(&number).map(Value::Expression)
    }

    pub fn is_textual(&self, value: &Value) -> bool {
        match value {
            Value::Text(text) => !text.text().trim().parse::<f64>().is_ok_and(f64::is_finite),
            Value::Expression(id) => self.textual.contains(id),
        }
    }

    /// A string stands for the model's constant of that name.
    pub fn expression(&mut self, value: &Value) -> Result<ExprId> {
        let text = match value {
            Value::Expression(id) => return Ok(*id),
            Value::Text(text) => text,
        };
        if let Value::Expression(id) = self.literal(text)? {
            return Ok(id);
        }
        let name = self.spell(text.text(), text.place())?;
        self.scope.names.get(&name).copied().filter(|id| self.scope.graph.value(*id).is_some()).ok_or_else(|| {
            text.error(format!("the model gives the string `{text}` no number")).hint(format!(
                "add a constant `{name}` under [params] or [define], different from those of other strings"
            ))
        })
    }

    pub fn number(&mut self, value: &Value) -> Result<ExprId> {
        self.expression(value).map(|id| self.scope.graph.stored(id))
    }

    pub fn equal(&mut self, a: &Value, b: &Value) -> Result<ExprId> {
        if let (Value::Text(a), Value::Text(b)) = (a, b) {
            return Ok(Graph::truth(a.text() == b.text()));
        }
        let (left, right) = (self.number(a)?, self.number(b)?);
        for (side, other) in [(left, b), (right, a)] {
            if self.is_textual(other) && self.scope.graph.value(side).is_none() && !self.textual.contains(&side) {
                self.textual.push(side);
            }
        }
        let are_whole = self.is_whole(left) && self.is_whole(right);
        let graph = &mut self.scope.graph;
        if are_whole {
            return Ok(graph.equal(left, right));
        }
        let difference = graph.binary(Binary::Sub, left, right);
        let (distance, tolerance) = (graph.unary(Unary::Abs, difference), graph.number(TOLERANCE));
        Ok(graph.at_most(distance, tolerance))
    }

    fn is_whole(&self, id: ExprId) -> bool {
        let is_flag = matches!(self.scope.graph.node(id), Node::Select { yes: Graph::ONE, no: Graph::ZERO, .. });
        let is_whole = |value: Option<f64>| value.is_some_and(|value| value.fract() == 0.0);
        is_flag
            || is_whole(self.scope.graph.constant(id).and_then(|constant| constant.exact()))
            || matches!(self.domain(id), Some(Domain::Values { values, .. }) if values.iter().all(|each| is_whole(each.exact())))
    }

    /// The domain of the variable that `id` reads, if that is all it does.
    pub fn domain(&self, id: ExprId) -> Option<&Domain> {
        let is_read = |variable: &&ResolvedVariable| self.scope.graph.node(id) == Node::Read(variable.slot);
        self.scope.state.iter().chain(&self.scope.disturbances).find(is_read).map(|variable| &variable.domain)
    }

    /// Refuses what shows only once every script has been read.
    pub fn finish(&self) -> Result<()> {
        if let Some(place) = self.textual.iter().find_map(|id| self.computed.get(id)) {
            return Err(
                place.error("this operand holds a string, and strings can only be assigned and compared for equality")
            );
        }
        for (index, Use { key, is_written, clash }) in &self.uses {
            if let Some((other, place)) = clash.as_ref().filter(|_| *is_written) {
                let name = &self.scope.state[*index].name;
                let own = self.expanded.boards.qualified_name(if other.board > 0 { other } else { key });
                return Err(place
                    .error(format!("`{name}` stands for entries of two blackboards, which the tree keeps apart"))
                    .hint(format!("remap it in the SubTree, or declare `{own}` for the subtree's own entry")));
            }
        }
        Ok(())
    }
}
