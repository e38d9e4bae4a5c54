//! What a tree needs from a model, and a guess at the type of each blackboard entry.

use indexmap::{IndexMap, IndexSet};

use crate::error::Result;
use crate::expr::Formula;
use crate::model::xml::script::{self, Form, Statement, Term};
use crate::model::xml::{Behavior, Builtin, Element, Expanded, GateKind, HOOKS, Instance, Key, PortKind, Role, Target};
use crate::model::xml::{is_constant_name, truth};

#[derive(Clone, Default)]
pub struct EntryUse {
    /// Written or watched by a node.
    pub is_state: bool,
    /// Used as a condition, or given a boolean.
    pub is_tested: bool,
    /// Used in arithmetic or an ordering, or compared with a number.
    pub is_computed: bool,
    /// Read as a count or a duration.
    pub is_setting: bool,
    /// The children of a PersistentSequence whose index it is.
    pub positions: usize,
    /// The strings and enum names that it meets.
    pub labels: IndexSet<String>,
}

/// Of one tree.
#[derive(Default)]
pub struct TreeNeeds {
    pub gates: IndexMap<String, GateKind>,
    /// The ports that built-in nodes require and the file omits, by node.
    pub omitted: IndexMap<(String, &'static str), PortKind>,
    /// The RoundRobin nodes that do not say whether they wrap, by ID.
    pub unsure_wrapping: IndexSet<String>,
    /// The number of uses of each leaf, by ID.
    pub uses: IndexMap<String, usize>,
}

/// Of all trees.
#[derive(Default)]
pub struct Needs<'a> {
    /// The uses of each leaf, by ID.
    pub leaves: IndexMap<&'a str, Vec<&'a Element>>,
    /// By their names in the model.
    pub entries: IndexMap<String, EntryUse>,
    /// The model's names for strings and enum values.
    pub labels: IndexSet<String>,
}

/// What a port or a term is, as far as the guess cares.
enum Operand {
    Entry(Key),
    Label(String),
    Bool,
    Number,
}

struct Walk<'w, 'a> {
    expanded: &'w Expanded<'a>,
    entries: IndexMap<Key, EntryUse>,
    labels: &'w mut IndexSet<String>,
}

impl<'a> Needs<'a> {
    pub fn add(&mut self, expanded: &Expanded<'a>, root: &Instance<'a>) -> Result<TreeNeeds> {
        let mut tree = TreeNeeds::default();
        let mut walk = Walk { expanded, entries: IndexMap::new(), labels: &mut self.labels };
        for node in root.all() {
            for (at, hook) in HOOKS.into_iter().enumerate() {
                if let Some(code) = node.element.port(hook).filter(|code| !code.text().trim().is_empty()) {
                    walk.script(code, node.board, at < 4)?;
                }
            }
            let id = node.element.id.text();
            match node.role {
                Role::Leaf => {
                    self.leaves.entry(id).or_default().push(node.element);
                    tree.uses.insert(id.to_owned(), node.ordinal);
                }
                Role::Builtin(builtin) => walk.builtin(node, builtin, &mut tree)?,
                Role::SubTree | Role::Custom => {}
            }
        }
        let mut boards: IndexMap<&str, (usize, bool)> = IndexMap::new();
        for (key, used) in &walk.entries {
            let (count, is_state) = boards.entry(&key.name).or_default();
            (*count, *is_state) = (*count + 1, *is_state || used.is_state);
        }
        for (key, used) in &walk.entries {
            // A variable of its own would pass for a value from the application, where in fact the entry has none.
            let is_given = expanded.survey.accesses(key).iter().any(|access| access.changes() || access.may_give());
            let is_ambiguous = key.board > 0 && is_given && matches!(boards[key.name.as_str()], (2.., true));
            let name =
                if is_ambiguous { expanded.boards.qualified_name(key) } else { expanded.survey.key_name(&key.name) };
            let all = self.entries.entry(name).or_default();
            all.is_state |= used.is_state;
            all.is_tested |= used.is_tested;
            all.is_computed |= used.is_computed;
            all.is_setting |= used.is_setting;
            all.positions = all.positions.max(used.positions);
            all.labels.extend(used.labels.iter().cloned());
        }
        Ok(tree)
    }
}

impl<'a> Walk<'_, 'a> {
    fn builtin(&mut self, node: &Instance<'a>, builtin: &Builtin, tree: &mut TreeNeeds) -> Result<()> {
        let id = node.element.id.to_string();
        if let Behavior::Gate(kind) = builtin.behavior {
            tree.gates.insert(id.clone(), kind);
        }
        if self.expanded.guesses_wrapping(node) {
            tree.unsure_wrapping.insert(id.clone());
        }
        // The first entry or value among the ports is the one that the others are assigned to or compared with.
        let (mut values, mut items) = (Vec::new(), Vec::new());
        for port in builtin.ports.iter().filter(|port| port.kind != PortKind::Unused) {
            let Some(text) =
                self.expanded.text(node, port.name).filter(|text| !port.kind.is_number() || !text.text().is_empty())
            else {
                tree.omitted.insert((id.clone(), port.name), port.kind);
                continue;
            };
            let target = self.expanded.target(node, port.name, port.kind, &text);
            match (port.kind, target) {
                (PortKind::Script, _) => self.script(&text, node.board, builtin.behavior != Behavior::Script)?,
                (PortKind::Queue, Target::Literal(queue)) => {
                    items.extend(queue.text().split_terminator(';').map(|item| self.literal(item)))
                }
                (PortKind::Entry | PortKind::Output, Target::Entry(key)) => {
                    let used = self.entries.entry(key.clone()).or_default();
                    used.is_state = true;
                    if builtin.behavior == Behavior::Persistent {
                        used.positions = node.children.len();
                    }
                    values.push(Operand::Entry(key));
                }
                (PortKind::Count | PortKind::Millis | PortKind::Real | PortKind::Flag, Target::Entry(key)) => {
                    self.entries.entry(key).or_default().is_setting = true
                }
                (PortKind::Value | PortKind::Text, target) => values.push(self.operand(target)),
                _ => {}
            }
        }
        if let Some((first, others)) = values.split_first() {
            others.iter().chain(&items).for_each(|other| self.meet(first, other));
        }
        Ok(())
    }

    fn operand(&mut self, target: Target) -> Operand {
        match target {
            Target::Literal(text) => self.literal(text.text()),
            Target::Entry(key) => {
                self.entries.entry(key.clone()).or_default();
                if let Some(first) = self.expanded.boards.literal(&key) {
                    self.meet(&Operand::Entry(key.clone()), &self.literal(first.text()));
                }
                Operand::Entry(key)
            }
        }
    }

    /// Two operands are compared for equality, or one is assigned to the other.
    fn meet(&mut self, a: &Operand, b: &Operand) {
        for (this, other) in [(a, b), (b, a)] {
            if let (Operand::Label(label), Operand::Entry(_) | Operand::Bool | Operand::Number) = (this, other) {
                self.labels.insert(label.clone());
            }
            let Operand::Entry(key) = this else { continue };
            let used = &mut self.entries[key];
            match other {
                Operand::Label(label) => _ = used.labels.insert(label.clone()),
                Operand::Entry(other) if is_constant_name(&other.name) => {
                    used.labels.insert(self.expanded.survey.key_name(&other.name));
                }
                Operand::Entry(_) => {}
                Operand::Bool => used.is_tested = true,
                Operand::Number => used.is_computed = true,
            }
        }
    }

    fn script(&mut self, code: &Formula, board: usize, is_tested: bool) -> Result<()> {
        for Statement { target, value, .. } in script::parse(code)? {
            let value = self.term(&value, board);
            match target.map(|target| self.term(&target, board)) {
                Some(target) => {
                    if let Operand::Entry(key) = &target {
                        self.entries[key].is_state = true;
                    }
                    self.meet(&target, &value);
                }
                None if is_tested => self.meet(&value, &Operand::Bool),
                None => {}
            }
        }
        Ok(())
    }

    fn term(&mut self, term: &Term, board: usize) -> Operand {
        let mut parts: Vec<Operand> = term.parts.iter().map(|part| self.term(part, board)).collect();
        match &term.form {
            Form::Number(_) => Operand::Number,
            Form::Bool(_) => Operand::Bool,
            Form::Text(text) => self.literal(text),
            Form::Name(name) => self.operand(self.expanded.boards.key(board, name)),
            Form::Compare(relations) if relations.iter().all(|relation| matches!(*relation, "==" | "!=")) => {
                parts.windows(2).for_each(|pair| self.meet(&pair[0], &pair[1]));
                Operand::Bool
            }
            Form::Operator("?") => {
                self.meet(&parts[0], &Operand::Bool);
                for part in &parts[1..] {
                    if let Operand::Label(label) = part {
                        self.labels.insert(label.clone());
                    }
                }
                // The result could be either label, so its entry gets a range that holds any.
                parts.pop().filter(|last| matches!(last, Operand::Bool)).unwrap_or(Operand::Number)
            }
            form => {
                let is_logical = matches!(form, Form::Operator("!" | "&&" | "||"));
                parts
                    .iter()
                    .for_each(|part| self.meet(part, if is_logical { &Operand::Bool } else { &Operand::Number }));
                if is_logical || matches!(form, Form::Compare(_)) { Operand::Bool } else { Operand::Number }
            }
        }
    }

    fn literal(&self, text: &str) -> Operand {
        match truth(text) {
            Some(_) => Operand::Bool,
            None if text.trim().parse::<f64>().is_ok_and(f64::is_finite) => Operand::Number,
            None => Operand::Label(self.expanded.survey.word_name(text)),
        }
    }
}
