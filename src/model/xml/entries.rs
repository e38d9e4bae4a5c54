//! Blackboard entries as the model's variables, and the types that they can have.
//!
//! A variable holds only an entry's number. Where its type can differ from run to run, and something
//! depends on that, a *record* in the tree's memory holds the type. It is 0 until the tree writes the entry.

use indexmap::{IndexMap, IndexSet};

use super::survey::{Access, How, Origin};
use super::types::{Type, Writer, advice_for_number};
use super::{Expanded, Key, PortKind, Target, in_braces, is_constant_name};
use crate::error::{Place, Result};
use crate::expr::{ExprId, Formula, Graph, Slot, SlotKind};
use crate::model::scope::is_part;
use crate::model::{Leaf, Motion, Scope};

pub type Leaves<'a> = IndexMap<&'a str, &'a Leaf>;

/// Who has used a state variable.
struct Use {
    key: Key,
    is_written: bool,
    /// A use of another blackboard's entry as the same variable.
    clash: Option<(Key, Place)>,
}

/// What an entry holds before the tree writes it.
#[derive(Clone, Debug, PartialEq)]
pub enum Start {
    /// The application or a leaf gives it its value and its type.
    Given,
    /// The tree creates it. A run that reads it earlier finds the application's value.
    Created,
    /// Nothing, since no one else reaches a subtree's own blackboard.
    Unset,
    /// What a SubTree passes.
    Literal,
}

#[derive(Clone)]
pub struct Life {
    pub start: Start,
    /// Its type at the start, and those that writes can leave it with.
    pub first: Type,
    pub later: IndexSet<Type>,
    /// The first port that may have fixed its type when the tree was made.
    pub port: Option<PortKind>,
}

pub struct Entries<'a, 's> {
    pub expanded: &'s Expanded<'a>,
    pub scope: &'s mut Scope,
    leaves: &'s Leaves<'s>,
    plant: &'s Motion,
    uses: IndexMap<usize, Use>,
    lives: IndexMap<Key, Life>,
    /// Each entry's record, with all that is written to it.
    records: IndexMap<Key, (Slot, Vec<ExprId>)>,
    /// What a record holds for a type is its position here, plus 1.
    codes: IndexSet<Type>,
    /// The expressions through which types affect the run.
    pub type_tests: Vec<ExprId>,
}

impl<'a, 's> Entries<'a, 's> {
    pub fn new(expanded: &'s Expanded<'a>, leaves: &'s Leaves<'s>, plant: &'s Motion, scope: &'s mut Scope) -> Self {
        let (uses, lives, records, codes, type_tests) = Default::default();
        let mut entries = Self { expanded, scope, leaves, plant, uses, lives, records, codes, type_tests };
        entries.lives = expanded.survey.entries.keys().map(|key| (key.clone(), entries.birth(key))).collect();
        while entries.widen_types() {}
        entries
    }

    /// The name under which the model declares an entry, if it does.
    pub fn declared(&self, key: &Key) -> Option<String> {
        let survey = &self.expanded.survey;
        let own = (key.board > 0).then(|| self.expanded.boards.qualified_name(key));
        let plain = [Some(key.name.as_str()), in_braces(&key.name)].into_iter().flatten();
        own.into_iter().chain(plain.map(|key| survey.key_name(key))).find(|name| self.scope.named(name).is_some())
    }

    /// The entry's name in the model, and its index if it is a state variable.
    pub fn find(&mut self, key: &Key, place: &Place, is_written: bool) -> Result<(String, Option<usize>)> {
        let name = self.declared(key).ok_or_else(|| {
            place
                .error(format!("the model does not declare the blackboard entry `{}`", key.name))
                .hint(format!("add `{}` under [state], [params] or [define]", self.expanded.survey.key_name(&key.name)))
        })?;
        let index = self.scope.state.iter().position(|variable| variable.name == name);
        // A vector is known by its first part.
        let first_part = self.scope.state.iter().position(|variable| is_part(&variable.name, &name));
        if let Some(index) = first_part.filter(|_| in_braces(&key.name).is_none()) {
            let first = self.uses.entry(index).or_insert_with(|| Use { key: key.clone(), is_written, clash: None });
            first.is_written |= is_written;
            if first.key != *key {
                first.clash.get_or_insert_with(|| (key.clone(), place.clone()));
            }
        }
        Ok((name, index))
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

    fn leaf_at(&self, access: &Access) -> Option<&'s Leaf> {
        access.element.names().find_map(|name| self.leaves.get(name).copied())
    }

    /// Whether a port or a leaf's table may write the entry, which leaves no trace in its record.
    pub fn is_written_by_leaves(&self, key: &Key) -> bool {
        let through_port = |access: &Access| match (&access.how, self.leaf_at(access)) {
            (How::Port(port, _), Some(leaf)) if leaf.assigns(port).is_some() => true,
            (How::Port(port, None), Some(leaf)) if leaf.args.iter().any(|arg| arg.text() == port) => false,
            (how, _) => matches!(how, How::Port(..)) && access.may_give(),
        };
        let by_name = |name: String| {
            let near = self.expanded.survey.leaves.iter().filter(|(board, _)| key.board == 0 || *board == key.board);
            let mut tables = near.filter_map(|(_, element)| element.names().find_map(|name| self.leaves.get(name)));
            tables.any(|leaf| leaf.assigns(&name).is_some())
        };
        self.expanded.survey.accesses(key).iter().any(through_port) || self.declared(key).is_some_and(by_name)
    }

    pub fn is_moved_by_plant(&self, key: &Key) -> bool {
        let (name, Motion { next, rate, .. }) = (self.declared(key), self.plant);
        next.iter().chain(rate).any(|write| Some(&self.scope.state[write.0].name) == name.as_ref())
    }

    fn birth(&self, key: &Key) -> Life {
        let (accesses, name) = (self.expanded.survey.accesses(key), self.declared(key));
        let declared = name.as_ref().and_then(|name| self.scope.names.get(name).copied());
        let is_changed = accesses.iter().any(Access::changes);
        let may_be_enum = accesses.iter().all(|access| matches!(access.how, How::Read))
            && (is_constant_name(&key.name) || declared.is_some_and(|id| self.scope.graph.value(id).is_some()));
        let has_own_variable = !is_changed && name == Some(self.expanded.boards.qualified_name(key));
        let is_created = accesses.first().is_some_and(|first| first.changes() && first.may_give());
        let literal = self.expanded.boards.literal(key);
        let start = match key.board {
            _ if literal.is_some() => Start::Literal,
            _ if self.is_written_by_leaves(key) => Start::Given,
            _ if in_braces(&key.name).is_some() => Start::Unset,
            0 if is_created && !self.is_moved_by_plant(key) => Start::Created,
            1.. if !may_be_enum && !has_own_variable => Start::Unset,
            _ => Start::Given,
        };
        let first = match literal {
            Some(text) => Type::of_argument(text.text(), self.expanded.form.version),
            None if start == Start::Unset => Type::Unset,
            None if declared.is_some_and(|id| self.scope.graph.is_predicate(id)) => Type::Boolean,
            None => Type::Unknown,
        };
        let typed_port = |access: &Access| match access.how {
            How::Input(kind) => kind.type_name().and(Some(kind)),
            _ => matches!(access.how, How::Port(..)).then_some(PortKind::Value),
        };
        Life { start, first, later: IndexSet::new(), port: accesses.iter().find_map(typed_port) }
    }

    /// Adds the types that one more round of writes can give the entries, and returns whether there were any.
    fn widen_types(&mut self) -> bool {
        let mut has_grown = false;
        for (key, accesses) in &self.expanded.survey.entries {
            let mut found = IndexSet::new();
            for access in accesses {
                let How::Write(by, origins) = &access.how else {
                    found.extend(matches!(access.how, How::Unset).then_some(Type::Unset));
                    continue;
                };
                let life = &self.lives[key];
                let values = origins.iter().flat_map(|origin| match origin {
                    Origin::Type(value) => vec![value],
                    Origin::Entry(other) => {
                        let other_life = &self.lives[other];
                        let is_written = self.expanded.survey.is_read_after_write(access.node, other);
                        other_life.later.iter().chain((!is_written).then_some(&other_life.first)).collect()
                    }
                });
                let first = (!access.follows_write).then(|| life.before_write(*by));
                for value in values.filter(|value| **value != Type::Unset) {
                    found.extend(life.later.iter().chain(first).map(|old| old.after(value, *by, life.port)));
                }
            }
            let later = &mut self.lives[key].later;
            has_grown |= !found.is_subset(later);
            later.extend(found);
        }
        has_grown
    }

    pub fn life(&self, key: &Key) -> Life {
        self.lives.get(key).cloned().unwrap_or_else(|| self.birth(key))
    }

    fn record(&mut self, key: &Key) -> &mut (Slot, Vec<ExprId>) {
        self.records.entry(key.clone()).or_insert_with(|| (self.scope.graph.new_slot(SlotKind::Discrete), Vec::new()))
    }

    pub fn code(&mut self, of: &Type) -> ExprId {
        let position = self.codes.insert_full(of.clone()).0;
        self.scope.graph.number(position as f64 + 1.0)
    }

    /// Whether the entry's record holds `code`.
    pub fn record_is(&mut self, key: &Key, code: ExprId) -> ExprId {
        let slot = self.record(key).0;
        let value = self.scope.graph.read(slot);
        self.scope.graph.equal(value, code)
    }

    /// The write that gives the entry's record a new `code`.
    pub fn record_write(&mut self, key: &Key, code: ExprId) -> (Slot, ExprId) {
        let record = self.record(key);
        record.1.push(code);
        (record.0, code)
    }

    /// Each type that the entry can have, with where it has it. `first` is its type if it may not have been written.
    pub fn types(&mut self, key: &Key, first: Option<&Type>) -> Vec<(ExprId, Type)> {
        let later = self.life(key).later;
        if let Some(only) = first.or(later.first()).filter(|only| later.iter().all(|each| each == *only)) {
            return vec![(Graph::TRUE, only.clone())];
        }
        let codes: Vec<_> = later.into_iter().map(|each| (self.code(&each), each)).collect();
        let all = first.map(|first| (Graph::ZERO, first.clone())).into_iter().chain(codes);
        let types: Vec<_> = all.map(|(code, each)| (self.record_is(key, code), each)).collect();
        // Without any, it is copied from an entry that is never set, and so is not reached.
        if types.is_empty() { vec![(Graph::TRUE, Type::Unknown)] } else { types }
    }

    /// Refuses what shows only once every script has been read, and returns the records that matter.
    pub fn finish(&self) -> Result<Vec<Slot>> {
        for (index, Use { key, is_written, clash }) in &self.uses {
            if let Some((other, place)) = clash.as_ref().filter(|_| *is_written) {
                let name = &self.scope.state[*index].name;
                let own = self.expanded.boards.qualified_name(if other.board > 0 { other } else { key });
                return Err(place
                    .error(format!("`{name}` stands for entries of two blackboards, which the tree keeps apart"))
                    .hint(format!("remap it in the SubTree, or declare `{own}` for the subtree's own entry")));
            }
        }
        let written: IndexMap<Slot, &Vec<ExprId>> = self.records.values().map(|(slot, codes)| (*slot, codes)).collect();
        let (mut needed, mut waiting) = (IndexSet::new(), self.type_tests.clone());
        while !waiting.is_empty() {
            let read = self.scope.graph.slots_read(std::mem::take(&mut waiting));
            for slot in read.into_iter().filter(|slot| written.contains_key(slot) && needed.insert(*slot)) {
                waiting.extend(written[&slot]);
            }
        }
        Ok(written.into_keys().filter(|slot| needed.contains(slot)).collect())
    }

    /// The model's constant for a string.
    pub fn constant_for(&self, word: &Formula) -> Result<ExprId> {
        let name = self.expanded.survey.word_name(word.text());
        self.scope.names.get(&name).copied().filter(|id| self.scope.graph.value(*id).is_some()).ok_or_else(|| {
            let constant = format!("add a constant `{name}` under [params] or [define]");
            match advice_for_number(word.text()) {
                Some(advice) => word
                    .error(format!("`{word}` is not a number"))
                    .hint(format!("{advice}; if it is a name, {constant}")),
                None => word
                    .error(format!("the model gives the string `{word}` no number"))
                    .hint(format!("{constant}, different from those of other strings")),
            }
        })
    }
}

impl Life {
    /// The type that a write finds if it is the tree's first.
    pub fn before_write(&self, by: Writer) -> &Type {
        if self.start == Start::Created && by != Writer::Updates { &Type::Unset } else { &self.first }
    }
}
