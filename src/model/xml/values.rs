//! Reading and writing typed values, with the checks at which the library throws.

use super::entries::{Entries, Start};
use super::ports::whichever;
use super::survey::How;
use super::types::{Type, Writer, number};
use super::{Effect, Key, Target, in_braces, truth};
use crate::error::{Place, Result};
use crate::expr::{ExprId, Formula, Graph, Node, Unary};
use crate::model::{Domain, Reads, ResolvedVariable};

#[derive(Clone, Debug)]
pub enum Content {
    /// A number or a predicate.
    Expression(ExprId),
    /// A string, which needs a constant in the model only once it meets something else.
    Word(Formula),
}

/// What a port or a part of a script comes to.
#[derive(Clone, Debug)]
pub struct Operand {
    pub content: Content,
    /// Each type that it can have, with where it has it.
    pub types: Vec<(ExprId, Type)>,
    /// Whether it is known to be a whole number.
    pub is_whole: bool,
}

impl Operand {
    pub fn new(id: ExprId, of: Type, is_whole: bool) -> Self {
        Self { content: Content::Expression(id), types: vec![(Graph::TRUE, of)], is_whole }
    }

    pub fn can_be(&self, test: impl Fn(&Type) -> bool) -> bool {
        self.types.iter().any(|each| test(&each.1))
    }

    pub fn is_always(&self, of: &Type) -> bool {
        !self.can_be(|each| each != of)
    }
}

impl Entries<'_, '_> {
    /// `result` of whichever type it is. The records are read only if that makes a difference.
    pub fn by_type(
        &mut self,
        types: &[(ExprId, Type)],
        result: impl FnMut(&mut Self, &Type) -> Result<ExprId>,
    ) -> Result<ExprId> {
        let (id, differs) = self.select_by_type(types, result)?;
        self.type_tests.extend(differs.then_some(id));
        Ok(id)
    }

    fn select_by_type(
        &mut self,
        types: &[(ExprId, Type)],
        mut result: impl FnMut(&mut Self, &Type) -> Result<ExprId>,
    ) -> Result<(ExprId, bool)> {
        let options =
            types.iter().map(|(guard, each)| Ok((*guard, result(self, each)?))).collect::<Result<Vec<_>>>()?;
        let differs = options.iter().any(|option| option.1 != options[0].1);
        Ok((if differs { whichever(&mut self.scope.graph, &options) } else { options[0].1 }, differs))
    }

    /// Where the type passes a test.
    pub fn is(&mut self, types: &[(ExprId, Type)], test: impl Fn(&Type) -> bool) -> Result<ExprId> {
        self.by_type(types, |_, each| Ok(Graph::truth(test(each))))
    }

    /// A text of this type. It is a number or a boolean where it spells one.
    pub fn literal(&mut self, text: &Formula, of: Type) -> Result<Operand> {
        let trimmed = text.text().trim();
        let content = match (truth(trimmed), number(trimmed)) {
            (Some(truth), _) => Content::Expression(Graph::truth(truth)),
            (_, Some(_)) => {
                let digits = Formula::located(trimmed.trim_start_matches('+'), text.place().clone());
                Content::Expression(self.scope.constant(&digits)?)
            }
            _ => Content::Word(text.clone()),
        };
        let is_whole = matches!(content, Content::Expression(id) if self.is_whole(id));
        Ok(Operand { content, types: vec![(Graph::TRUE, of)], is_whole })
    }

    /// The value of the model's name for an entry.
    pub fn declared_value(&mut self, key: &Key, place: &Place) -> Result<ExprId> {
        let (name, _) = self.find(key, place, false)?;
        let boolean = self.scope.named(&name).is_some_and(|value| value.is_predicate(&self.scope.graph));
        self.scope.typed(&Formula::located(&name, place.clone()), boolean, &[], Reads::BLACKBOARD)
    }

    /// What a key stands for. `is_written` says that the tree has surely written it.
    pub fn read(&mut self, target: &Target, place: &Place, is_written: bool) -> Result<Operand> {
        let version = self.expanded.form.version;
        let key = match target {
            Target::Literal(text) => return self.literal(text, Type::of_argument(text.text(), version)),
            Target::Entry(key) => key,
        };
        let life = self.life(key);
        let types = self.types(key, (!is_written).then_some(&life.first));
        if types.iter().all(|each| each.1 == Type::Unset) {
            // Nothing uses the number, but this one suits every port.
            return Ok(Operand::new(Graph::ONE, Type::Unset, true));
        }
        let mut id = self.declared_value(key, place)?;
        let mut is_whole = self.is_whole(id);
        if let Some(text) = self.expanded.boards.literal(key).filter(|_| !is_written) {
            let first = self.literal(text, life.first)?;
            let (is_first, value) = (self.record_is(key, Graph::ZERO), self.number(&first)?);
            let graph = &mut self.scope.graph;
            let later = graph.stored(id);
            (id, is_whole) = (graph.select(is_first, value, later), is_whole && first.is_whole);
            self.type_tests.push(is_first);
        }
        is_whole |= types.iter().all(|each| matches!(each.1, Type::Integer | Type::Unset));
        Ok(Operand { content: Content::Expression(id), types, is_whole })
    }

    /// Assigns an entry, after the checks that the library makes.
    pub fn write(
        &mut self,
        key: &Key,
        place: &Place,
        value: &Operand,
        by: Writer,
        is_written: bool,
    ) -> Result<Vec<Effect>> {
        let (life, name, accesses) = (self.life(key), &key.name, self.expanded.survey.accesses(key));
        if in_braces(name).is_some() && accesses.iter().all(|access| access.changes()) {
            return Ok(Vec::new());
        }
        let (variable, id) = (self.variable(&Target::Entry(key.clone()), place, true)?, self.number(value)?);
        let old = self.types(key, (!is_written).then(|| life.before_write(by)));
        let mut effects = Vec::new();
        // Any port that names an entry makes it exist, though empty.
        let exists = accesses.iter().any(|access| matches!(access.how, How::Input(_) | How::Port(..)));
        if by == Writer::Updates && (!exists || self.expanded.survey.can_unset(key)) {
            let is_missing = self.is(&old, |each| *each == Type::Unset)?;
            effects.extend(Effect::throw(is_missing, format!("`{name}` is not set, and only `:=` creates an entry")));
        }
        let is_number = |each: &Type| matches!(each, Type::Integer | Type::Real | Type::Boolean);
        if by != Writer::SetBlackboard && value.can_be(is_number) && old.iter().any(|each| each.1.is_text()) {
            let (was_text, gets_number) = (self.is(&old, Type::is_text)?, self.is(&value.types, is_number)?);
            let mixes = self.scope.graph.and(was_text, gets_number);
            effects.extend(Effect::throw(mixes, format!("`{name}` holds a string, and is given a number")));
        }
        let is_integer = |each: &Type| *each == Type::Integer;
        if by != Writer::SetBlackboard && !value.is_whole && old.iter().any(|each| is_integer(&each.1)) {
            let (was_integer, is_numeric) =
                (self.is(&old, is_integer)?, self.is(&value.types, |each| !each.is_text())?);
            let graph = &mut self.scope.graph;
            let floor = graph.unary(Unary::Floor, id);
            let (is_fraction, is_checked) = (graph.less(floor, id), graph.and(was_integer, is_numeric));
            let is_lost = graph.and(is_checked, is_fraction);
            effects.extend(Effect::throw(is_lost, format!("`{name}` holds an integer, and is given a fraction")));
        }
        if old.iter().any(|each| matches!(each.1, Type::Integer | Type::Real))
            && value.can_be(|each| *each == Type::Word)
        {
            self.doubt(
                place,
                format!("`{name}` holds a number, so BehaviorTree.CPP throws unless this string names an enum"),
            );
        }
        let (code, _) = self.select_by_type(&old, |entries, old| {
            let new = |entries: &mut Self, value: &Type| Ok(entries.code(&old.after(value, by, life.port)));
            Ok(entries.select_by_type(&value.types, new)?.0)
        })?;
        let keeps_type = life.start == Start::Given && !self.expanded.survey.can_unset(key);
        effects.push(Effect::Assign {
            variable,
            value: id,
            record: (!keeps_type).then(|| self.record_write(key, code)),
        });
        Ok(effects)
    }

    /// Warns that what the library does here depends on something that the files do not say.
    pub fn doubt(&mut self, place: &Place, message: String) {
        self.scope.warn(place.error(message));
    }

    /// A string stands for the model's constant of that name.
    pub fn expression(&mut self, value: &Operand) -> Result<ExprId> {
        match &value.content {
            Content::Expression(id) => Ok(*id),
            Content::Word(word) => self.constant_for(word),
        }
    }

    pub fn number(&mut self, value: &Operand) -> Result<ExprId> {
        self.expression(value).map(|id| self.scope.graph.stored(id))
    }

    /// Whether the expression is a flag, a whole constant or a variable of whole values.
    pub fn is_whole(&self, id: ExprId) -> bool {
        self.values(id).is_some_and(|values| values.iter().all(|value| value.fract() == 0.0))
    }

    /// The few values that a flag, an exact constant or a discrete variable can have.
    pub fn values(&self, id: ExprId) -> Option<Vec<f64>> {
        let graph = &self.scope.graph;
        if graph.is_predicate(id) || matches!(graph.node(id), Node::Select { yes: Graph::ONE, no: Graph::ZERO, .. }) {
            return Some(vec![0.0, 1.0]);
        }
        match (graph.constant(id), self.domain(id)) {
            (Some(constant), _) => constant.exact().map(|value| vec![value]),
            (_, Some(Domain::Values { values, .. })) => values.iter().map(|each| each.exact()).collect(),
            _ => None,
        }
    }

    /// The domain of the variable that `id` reads, if that is all it does.
    pub fn domain(&self, id: ExprId) -> Option<&Domain> {
        let is_read = |variable: &&ResolvedVariable| self.scope.graph.node(id) == Node::Read(variable.slot);
        self.scope.state.iter().chain(&self.scope.disturbances).find(is_read).map(|variable| &variable.domain)
    }
}
