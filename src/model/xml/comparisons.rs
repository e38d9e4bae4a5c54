//! What a tree compares each blackboard entry with, or assigns it. That tells which of its values can matter.

use indexmap::{IndexMap, IndexSet};

use super::script::{self, ScriptForm, ScriptTerm, Statement};
use super::types::number;
use super::{Behavior, Builtin, Expanded, HOOKS, Instance, Key, PortKind, Role, Target, truth};
use crate::expr::Formula;

/// What a port or a term may come to.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Comparand {
    Entry(Key),
    /// A string, by its name in the model.
    Word(String),
    /// A number, as it is written.
    Number(String),
    /// True or false.
    Truth,
    /// The result of arithmetic.
    Computed,
}

/// How one entry is used.
#[derive(Clone, Debug, Default)]
pub struct Compared {
    /// What it is tested to equal, is given, or is copied to.
    pub with: IndexSet<Comparand>,
    /// Whether it is ordered against a number.
    pub is_ordered: bool,
    /// The kind of a port that reads it as a count, a duration, a rate or a flag.
    pub setting: Option<PortKind>,
    /// The children of a PersistentSequence whose index it is.
    pub positions: usize,
}

struct Comparisons<'w, 'a> {
    expanded: &'w Expanded<'a>,
    entries: IndexMap<Key, Compared>,
}

/// Each entry that a script or a built-in node uses.
pub fn compared_entries<'a>(expanded: &Expanded<'a>, root: &Instance<'a>) -> IndexMap<Key, Compared> {
    let mut walk = Comparisons { expanded, entries: IndexMap::new() };
    for node in root.all() {
        for (at, hook) in HOOKS.into_iter().enumerate() {
            node.element.port(hook).inspect(|code| walk.script(code, node.board, at < 4));
        }
        if let Role::Builtin(builtin) = node.role {
            walk.builtin(node, builtin);
        }
    }
    walk.entries
}

impl<'a> Comparisons<'_, 'a> {
    fn builtin(&mut self, node: &Instance<'a>, builtin: &Builtin) {
        // The first entry or value among the ports is the one that the others are assigned to or compared with.
        let (mut values, mut items) = (Vec::new(), Vec::new());
        for port in builtin.ports.iter().filter(|port| port.kind != PortKind::Unused) {
            let Some(text) = self.expanded.text(node, port.name).filter(|text| !text.text().is_empty()) else {
                continue;
            };
            match (port.kind, self.expanded.target(node, port.name, port.kind, &text)) {
                (PortKind::Script, _) => self.script(&text, node.board, builtin.behavior != Behavior::Script),
                (PortKind::Queue, Target::Literal(queue)) => {
                    items.extend(queue.text().split_terminator(';').flat_map(|item| self.literal(item)))
                }
                (PortKind::Value | PortKind::Text | PortKind::Entry | PortKind::Output, target) => {
                    if let (Behavior::Persistent, Target::Entry(key)) = (builtin.behavior, &target) {
                        self.entries.entry(key.clone()).or_default().positions = node.children.len();
                    }
                    values.push(self.target(target));
                }
                (kind, Target::Entry(key)) if kind.is_number() || kind == PortKind::Flag => {
                    self.target(Target::Entry(key.clone()));
                    self.entries[&key].setting = Some(kind);
                }
                _ => {}
            }
        }
        if let Some((first, others)) = values.split_first() {
            self.meet(first, &[others.concat(), items].concat());
        }
    }

    fn target(&mut self, target: Target) -> Vec<Comparand> {
        let key = match target {
            Target::Literal(text) => return self.literal(text.text()),
            Target::Entry(key) => key,
        };
        let first = self.expanded.boards.literal(&key).map(|text| self.literal(text.text()));
        self.entries.entry(key.clone()).or_default().with.extend(first.unwrap_or_default());
        vec![Comparand::Entry(key)]
    }

    fn literal(&self, text: &str) -> Vec<Comparand> {
        match (truth(text), number(text)) {
            // The text `true` matches only an entry that may be a string, so the entry must not pass for a boolean.
            (Some(_), _) => vec![Comparand::Truth, Comparand::Number("1".to_owned())],
            (_, Some(_)) => vec![Comparand::Number(text.trim().trim_start_matches('+').to_owned())],
            _ => vec![Comparand::Word(self.expanded.survey.word_name(text))],
        }
    }

    fn meet(&mut self, left: &[Comparand], right: &[Comparand]) {
        for (these, others) in [(left, right), (right, left)] {
            for this in these {
                if let Comparand::Entry(key) = this {
                    self.entries[key].with.extend(others.iter().filter(|other| *other != this).cloned());
                }
            }
        }
    }

    /// Only against numbers does an order leave finitely many values that matter.
    fn order(&mut self, left: &[Comparand], right: &[Comparand]) {
        for (these, others) in [(left, right), (right, left)] {
            let are_numbers = others.iter().all(|other| matches!(other, Comparand::Number(_)));
            self.meet(these, if are_numbers { others } else { &[Comparand::Computed] });
            for this in these {
                if let Comparand::Entry(key) = this {
                    self.entries[key].is_ordered = true;
                }
            }
        }
    }

    /// Whoever evaluates a script reports its mistakes.
    fn script(&mut self, code: &Formula, board: usize, is_tested: bool) {
        for Statement { target, value, .. } in script::parse(code).unwrap_or_default() {
            let value = self.term(&value, board);
            let target = target.map(|target| self.term(&target, board));
            self.meet(&target.unwrap_or_else(|| Vec::from_iter(is_tested.then_some(Comparand::Truth))), &value);
        }
    }

    fn term(&mut self, term: &ScriptTerm, board: usize) -> Vec<Comparand> {
        let parts: Vec<Vec<Comparand>> = term.parts.iter().map(|part| self.term(part, board)).collect();
        let result = match (&term.form, &parts[..]) {
            (ScriptForm::Number(digits), _) => return vec![Comparand::Number(digits.clone())],
            (ScriptForm::Text(text), _) => return self.literal(text),
            (ScriptForm::Name(name), _) => return self.target(self.expanded.boards.key(board, name)),
            (ScriptForm::Operator("-"), [only]) if let [Comparand::Number(digits)] = &only[..] => {
                return vec![Comparand::Number(digits.strip_prefix('-').map_or(format!("-{digits}"), str::to_owned))];
            }
            (ScriptForm::Operator("?"), [test, yes, no]) => {
                self.meet(test, &[Comparand::Truth]);
                return [&yes[..], no].concat();
            }
            (ScriptForm::Compare(relations), _) => {
                for (relation, pair) in relations.iter().zip(parts.windows(2)) {
                    if matches!(*relation, "==" | "!=") {
                        self.meet(&pair[0], &pair[1])
                    } else {
                        self.order(&pair[0], &pair[1])
                    }
                }
                return vec![Comparand::Truth];
            }
            (ScriptForm::Bool(_) | ScriptForm::Operator("!" | "&&" | "||"), _) => vec![Comparand::Truth],
            (ScriptForm::Operator(_), _) => vec![Comparand::Computed],
        };
        self.meet(&parts.concat(), &result);
        result
    }
}
