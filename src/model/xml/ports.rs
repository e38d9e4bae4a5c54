//! Reads the ports of one node.

use super::blackboard::in_braces;
use super::entries::Entries;
use super::survey::item_type;
use super::types::{Type, Writer, advice_for_number, leading_integer};
use super::values::{Content, Operand};
use super::{Effect, Expanded, Instance, PortKind, Returned, Role, Script, Setting, Target};
use crate::error::{Place, Result};
use crate::expr::{ExprId, Formula, Graph};
use crate::limits;
use crate::model::{Clock, Domain};

/// In the order of [`Returned`].
pub const STATUSES: [&str; 4] = ["SUCCESS", "FAILURE", "RUNNING", "SKIPPED"];

pub struct Ports<'p, 'a, 's> {
    pub entries: &'p mut Entries<'a, 's>,
    pub node: &'p Instance<'a>,
    pub clock: Clock,
    /// What the node throws at as it reads its ports.
    pub checks: Vec<Effect>,
}

impl Ports<'_, '_, '_> {
    pub fn graph(&mut self) -> &mut Graph {
        &mut self.entries.scope.graph
    }

    pub fn text(&self, port: &str) -> Result<Formula> {
        self.entries.expanded.required(self.node, port)
    }

    fn kind(&self, port: &str) -> PortKind {
        let spec = if let Role::Builtin(builtin) = self.node.role { builtin.port(port) } else { None };
        spec.map_or(PortKind::Value, |spec| spec.kind)
    }

    pub fn target(&self, port: &str) -> Result<(Target, Place)> {
        let text = self.text(port)?;
        Ok((self.entries.expanded.target(self.node, port, self.kind(port), &text), text.place().clone()))
    }

    pub fn value(&mut self, port: &str) -> Result<Operand> {
        let (text, kind, (target, place)) = (self.text(port)?, self.kind(port), self.target(port)?);
        if Expanded::key_in(port, kind, &text).is_some() {
            let survey = &self.entries.expanded.survey;
            let is_written = matches!(&target, Target::Entry(key) if survey.is_written_before(self.node.index, key));
            return self.entries.read(&target, &place, is_written);
        }
        // In the model, as anywhere there, a constant expression may stand for a number.
        if self.entries.expanded.form.is_in_model(&place) {
            let literal = self.entries.literal(&text, Type::of_text(text.text()))?;
            let constant = literal.is_always(&Type::Word).then(|| self.entries.scope.constant(&text).ok()).flatten();
            return Ok(constant.map_or(literal, |id| Operand::new(id, Type::Unknown, false)));
        }
        self.literal(text.text(), kind, &place)
    }

    /// A text as a port of this kind reads it.
    fn literal(&mut self, text: &str, kind: PortKind, place: &Place) -> Result<Operand> {
        let is_integer = matches!(kind, PortKind::Count | PortKind::Millis);
        let text = leading_integer(text, self.entries.expanded.form.version).filter(|_| is_integer).unwrap_or(text);
        self.entries.literal(&Formula::located(text, place.clone()), Type::of_text(text))
    }

    /// The value of a port that the node needs. Where its entry is not set, the library's own nodes throw.
    fn needed(&mut self, port: &str) -> Result<Operand> {
        let (value, (target, place)) = (self.value(port)?, self.target(port)?);
        let Target::Entry(key) = target else { return Ok(value) };
        let (id, name) = (&self.node.element.id, &key.name);
        if matches!(self.node.role, Role::Builtin(builtin) if !builtin.is_nav2) {
            let is_unset = self.entries.is(&value.types, |each| *each == Type::Unset)?;
            self.checks.extend(Effect::throw(is_unset, format!("`{name}`, which its port `{port}` reads, is not set")));
        } else if value.is_always(&Type::Unset) {
            let message = format!("`{id}` cannot read `{name}`, since nothing sets it on that blackboard");
            self.entries.scope.warn(place.error(message).hint("remap it in the SubTree"));
            return Ok(Operand::new(self.entries.declared_value(&key, &place)?, Type::Unknown, false));
        }
        Ok(value)
    }

    pub fn expression(&mut self, port: &str) -> Result<ExprId> {
        self.needed(port).and_then(|value| self.entries.expression(&value))
    }

    pub fn constant(&mut self, port: &str) -> Result<(ExprId, f64)> {
        let id = self.expression(port)?;
        let message = format!("`{port}` of `{}` must be a literal or a parameter", self.node.element.id);
        let place = self.target(port)?.1;
        Ok((id, self.graph().value(id).ok_or_else(|| place.error(message))?))
    }

    pub fn flag(&mut self, port: &str) -> Result<bool> {
        Ok(self.constant(port)?.1 != 0.0)
    }

    /// `convert` of a port's value. It gives `None` for a value that is not what is `wanted`.
    pub fn setting(&mut self, port: &str, wanted: &str, convert: impl Fn(f64) -> Option<f64>) -> Result<Setting> {
        let (id, place) = (&self.node.element.id, self.target(port)?.1);
        let refuse = |found: String| place.error(format!("`{port}` of `{id}` must be {wanted}, not {found}"));
        let value = self.needed(port)?;
        let read = self.entries.number(&value).map_err(|error| match &value.content {
            Content::Word(text) => refuse(format!("`{text}`")).hint_if(advice_for_number(text.text())),
            Content::Expression(_) => error,
        })?;
        let cases: Vec<(ExprId, f64)> = match (self.graph().value(read), self.entries.domain(read)) {
            (Some(constant), _) => vec![(read, constant)],
            (_, Some(Domain::Values { values, ids })) => {
                ids.iter().zip(values).map(|(id, each)| (*id, each.value)).collect()
            }
            _ => return Err(place.error(format!("`{port}` of `{id}` must be a constant or a discrete variable"))),
        };
        let (mut options, mut least, mut greatest) = (Vec::new(), f64::INFINITY, f64::NEG_INFINITY);
        for (case, value) in cases {
            let converted = convert(value).ok_or_else(|| refuse(value.to_string()))?;
            (least, greatest) = (least.min(converted), greatest.max(converted));
            options.push((self.graph().equal(read, case), self.graph().number(converted)));
        }
        Ok(Setting { value: whichever(self.graph(), &options), least, greatest })
    }

    pub fn count(&mut self, port: &str) -> Result<Setting> {
        self.setting(port, "a whole number", |count| {
            (count.fract() == 0.0 && count.abs() <= i32::MAX.into()).then_some(count)
        })
    }

    /// A number of children. A negative one counts back from all of them.
    pub fn threshold(&mut self, port: &str) -> Result<ExprId> {
        let children = self.node.children.len() as f64;
        let convert = |count: f64| {
            (count.fract() == 0.0 && count <= children)
                .then(|| if count < 0.0 { (children + count + 1.0).max(0.0) } else { count })
        };
        Ok(self.setting(port, &format!("a whole number up to {children}, its number of children"), convert)?.value)
    }

    /// Milliseconds as ticks.
    pub fn duration(&mut self, port: &str) -> Result<ExprId> {
        let clock = self.clock;
        let convert = |msec: f64| (msec >= 0.0).then(|| clock.ticks_up(msec / 1000.0) as f64);
        Ok(self.setting(port, "0 or more milliseconds", convert)?.value)
    }

    /// The share of a tick by which a constant duration ends before the tick that it is rounded up to.
    pub fn lead(&mut self, port: &str) -> Result<f64> {
        let value = self.value(port)?;
        let msec = self.entries.number(&value).map(|id| self.graph().value(id))?;
        Ok(msec.map(|msec| self.clock.ticks(msec / 1000.0)).map_or(0.0, |ticks| ticks.ceil() - ticks))
    }

    /// A frequency as the ticks in its period.
    pub fn period(&mut self, port: &str) -> Result<Setting> {
        let clock = self.clock;
        self.setting(port, "a positive frequency", |hz| (hz > 0.0).then(|| clock.ticks_up(1.0 / hz) as f64))
    }

    pub fn status(&self, port: &str) -> Result<Returned> {
        let text = if let Target::Literal(text) = self.target(port)?.0 { text } else { self.text(port)? };
        let position = STATUSES.iter().position(|name| *name == text.text());
        let unknown = || text.error(format!("`{port}` must be a status, not `{text}`")).suggest(text.text(), STATUSES);
        Ok([Returned::Success, Returned::Failure, Returned::Running, Returned::Skipped]
            [position.ok_or_else(unknown)?])
    }

    pub fn script(&mut self, port: &str, is_tested: bool) -> Result<Script> {
        self.entries.script(&self.text(port)?, self.node, is_tested)
    }

    pub fn variable(&mut self, port: &str, is_written: bool) -> Result<usize> {
        let (target, place) = self.target(port)?;
        self.entries.variable(&target, &place, is_written)
    }

    /// Assigns the entry that a port names, unless it is empty.
    pub fn write(&mut self, port: &str, value: &Operand, by: Writer) -> Result<Vec<Effect>> {
        let (Target::Entry(key), place) = self.target(port)? else { return Ok(Vec::new()) };
        let is_written = self.entries.expanded.survey.is_written_before(self.node.index, &key);
        self.entries.write(&key, &place, value, by, is_written)
    }

    /// Whether the entry that a port watches has been set.
    pub fn is_set(&mut self, port: &str) -> Result<ExprId> {
        let (Target::Entry(key), _) = self.target(port)? else { return Ok(Graph::TRUE) };
        let (life, survey) = (self.entries.life(&key), &self.entries.expanded.survey);
        let types = self.entries.types(&key, (!survey.is_written_before(self.node.index, &key)).then_some(&life.first));
        self.entries.is(&types, |each| *each != Type::Unset)
    }

    /// Version 4 takes a key in braces for the entry that holds the key.
    pub fn require_bare_key(&self, port: &str) -> Result<()> {
        let text = self.text(port)?;
        let Some(key) = in_braces(text.text()) else { return Ok(()) };
        Err(text
            .error(format!("`{port}` in braces takes the key from the blackboard, which cannot be modelled"))
            .hint(format!("to mean the entry `{key}` itself, write {port}=\"{key}\"")))
    }

    pub fn queue(&mut self, port: &str, item: PortKind) -> Result<Vec<Operand>> {
        let (target, place) = self.target(port)?;
        let Target::Literal(text) = target else {
            let message = format!(
                "a queue on the blackboard cannot be modelled, so `{}` needs a literal one",
                self.node.element.id
            );
            return Err(place.error(message).hint("as in queue=\"1;2;3\""));
        };
        let items: Vec<&str> = text.text().split_terminator(';').collect();
        if items.len() > limits::DISCRETE_VALUES {
            return Err(
                place.error(format!("this queue has more than {} items, which is the limit", limits::DISCRETE_VALUES))
            );
        }
        let typed = |text| {
            let value = self.literal(text, item, &place)?;
            Ok(if item == PortKind::Text {
                value
            } else {
                Operand { types: vec![(Graph::TRUE, item_type(item))], ..value }
            })
        };
        items.into_iter().map(typed).collect()
    }
}

/// The value of the first option whose predicate holds, else of the last. It nests evenly, so that many stay shallow.
pub fn whichever(graph: &mut Graph, options: &[(ExprId, ExprId)]) -> ExprId {
    let (left, right) = options.split_at(options.len() / 2);
    if left.is_empty() {
        return right[0].1;
    }
    let is_left = graph.any(&left.iter().map(|option| option.0).collect::<Vec<_>>());
    let (left, right) = (whichever(graph, left), whichever(graph, right));
    graph.select(is_left, left, right)
}
