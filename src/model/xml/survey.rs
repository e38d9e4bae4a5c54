//! Who reads and who writes each blackboard entry of a tree. This needs no model.

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashSet;

use super::script::{self, ScriptForm, ScriptTerm, Statement};
use super::types::{Type, Writer};
use super::{Behavior, Builtin, Direction, Element, Expanded, HOOKS, Instance, Key, PortKind, Role, model_name};
use crate::error::Place;
use crate::expr::Formula;
use crate::model::Status;

/// Where a written value gets its type.
#[derive(Clone, Debug)]
pub enum Origin {
    Type(Type),
    Entry(Key),
}

#[derive(Clone, Debug)]
pub enum How {
    /// By a script.
    Read,
    /// By a built-in node's port of this kind.
    Input(PortKind),
    Write(Writer, Vec<Origin>),
    Unset,
    /// A port of a node that is not built in, with its direction if `<TreeNodesModel>` gives it.
    Port(String, Option<Direction>),
}

#[derive(Clone, Debug)]
pub struct Access<'a> {
    pub how: How,
    pub element: &'a Element,
    /// The node's [`Instance::index`].
    pub node: usize,
    pub place: Place,
    /// Whether every run has written the entry by then.
    pub follows_write: bool,
}

impl Access<'_> {
    /// Whether a script or a built-in node changes the entry here.
    pub fn changes(&self) -> bool {
        matches!(self.how, How::Write(..) | How::Unset)
    }

    /// Whether the entry may get its first value here.
    pub fn may_give(&self) -> bool {
        match &self.how {
            How::Write(by, _) => *by != Writer::Updates,
            How::Port(_, direction) => *direction != Some(Direction::Input),
            _ => false,
        }
    }
}

#[derive(Default)]
pub struct BlackboardSurvey<'a> {
    /// The accesses to each entry, in the order of a tick that reaches them all.
    pub entries: IndexMap<Key, Vec<Access<'a>>>,
    /// The leaves that are not built in, each with its blackboard.
    pub leaves: Vec<(usize, &'a Element)>,
    /// Pairs of a node and an entry that it uses, which every run has written before it ticks that node.
    written_before: FxHashSet<(usize, Key)>,
    /// The model's names for keys, and for strings.
    names: [IndexMap<String, String>; 2],
}

impl<'a> BlackboardSurvey<'a> {
    pub fn of(expanded: &Expanded<'a>, root: &Instance<'a>) -> Self {
        let (survey, written, words) = Default::default();
        let mut walk = Walk { expanded, survey, written, before_node: 0, words };
        walk.node(root);
        let Walk { mut survey, words, .. } = walk;
        for accesses in survey.entries.values_mut().filter(|all| all.iter().any(|each| matches!(each.how, How::Unset)))
        {
            accesses.iter_mut().for_each(|access| access.follows_write = false);
        }
        survey.give_names(&words);
        survey
    }

    pub fn accesses(&self, key: &Key) -> &[Access<'a>] {
        self.entries.get(key).map_or(&[], Vec::as_slice)
    }

    pub fn is_written_before(&self, node: usize, key: &Key) -> bool {
        self.written_before.contains(&(node, key.clone())) && !self.can_unset(key)
    }

    /// Whether the node reads the entry only where every run has written it.
    pub fn is_read_after_write(&self, node: usize, key: &Key) -> bool {
        self.accesses(key).iter().all(|access| access.node != node || access.follows_write || access.changes())
    }

    pub fn can_unset(&self, key: &Key) -> bool {
        self.accesses(key).iter().any(|access| matches!(access.how, How::Unset))
    }

    pub fn key_name(&self, key: &str) -> String {
        self.names[0].get(key).cloned().unwrap_or_else(|| model_name(key))
    }

    pub fn word_name(&self, word: &str) -> String {
        self.names[1].get(word).cloned().unwrap_or_else(|| model_name(word))
    }

    /// Texts that would share a name get `_2`, `_3`, … after it. A string shares that of a key that is never written.
    fn give_names(&mut self, words: &IndexSet<String>) {
        let is_modelled = |all: &[Access]| all.iter().any(|access| !matches!(access.how, How::Port(..)));
        let keys = self.entries.iter().map(|(key, all)| (!is_modelled(all), 0, key.name.as_str()));
        let mut texts: Vec<_> = keys.chain(words.iter().map(|word| (false, 1, word.as_str()))).collect();
        texts.sort_by_key(|(is_minor, _, text)| (*is_minor, model_name(text) != *text));
        let changed = self.entries.iter().filter(|(_, all)| all.iter().any(Access::changes));
        let changed: FxHashSet<&str> = changed.map(|(key, _)| key.name.as_str()).collect();
        let mut taken = FxHashSet::default();
        for (_, sort, text) in texts {
            let shared =
                self.names[sort].get(text).or(self.names[1 - sort].get(text).filter(|_| !changed.contains(text)));
            let plain = model_name(text);
            let mut numbered = [plain.clone()].into_iter().chain((2..).map(|count| format!("{plain}_{count}")));
            let name = shared.cloned().or_else(|| numbered.find(|name| taken.insert(name.clone())));
            self.names[sort].insert(text.to_owned(), name.unwrap_or_default());
        }
    }
}

struct Walk<'w, 'a> {
    expanded: &'w Expanded<'a>,
    survey: BlackboardSurvey<'a>,
    /// The entries that every run has written by this point, and how many of them before the present node.
    written: IndexSet<Key>,
    before_node: usize,
    words: IndexSet<String>,
}

impl<'a> Walk<'_, 'a> {
    /// Leaves in `written` what is written once the node lets a sequence go on. Returns whether it always does.
    fn node(&mut self, node: &Instance<'a>) -> bool {
        let (start, has) = (self.written.len(), |hook: &&str| node.element.port(hook).is_some());
        self.before_node = start;
        HOOKS[..4].iter().for_each(|hook| self.hook(node, hook));
        self.written.truncate(start);
        let behavior = match node.role {
            Role::Builtin(builtin) => Some(self.builtin(node, builtin)),
            Role::SubTree => None,
            Role::Leaf | Role::Custom => {
                self.custom(node);
                None
            }
        };
        let own = self.written.len();
        let is_sequence = matches!(node.role, Role::SubTree)
            || matches!(
                behavior,
                Some(Behavior::Chain { goes_on: Status::Success, .. } | Behavior::Reactive(Status::Success))
                    | Some(Behavior::Pipeline | Behavior::RunOnce | Behavior::Map(Status::Success, Status::Success))
            );
        let copies = || node.element.port("value").is_some_and(|value| super::in_braces(value.text()).is_some());
        let mut never_fails = is_sequence || behavior == Some(Behavior::Script);
        never_fails |= behavior == Some(Behavior::SetBlackboard) && !copies();
        for child in &node.children {
            never_fails &= self.node(child);
            if !is_sequence {
                self.written.truncate(own);
            }
        }
        let hides_failure = matches!(behavior, Some(Behavior::RunOnce | Behavior::Map(..)));
        let may_not_write = matches!(behavior, Some(Behavior::Loop(_) | Behavior::SetBlackboard));
        if (hides_failure || may_not_write) && !never_fails {
            self.written.truncate(start);
        }
        let after = self.written.split_off(start);
        self.before_node = start;
        for hook in ["_onFailure", "_onHalted", "_onSuccess", "_post"] {
            self.hook(node, hook);
            // Only a leaf is sure to return Success rather than Skipped, and `_post` may follow a Failure.
            let lasts = node.children.is_empty() && (hook == "_post" || (hook == "_onSuccess" && !has(&"_post")));
            if !lasts {
                self.written.truncate(start);
            }
        }
        self.written.extend(after);
        let may_be_replaced = HOOKS[..4].iter().any(has);
        if may_be_replaced {
            self.written.truncate(start);
        }
        never_fails && !may_be_replaced
    }

    fn access(&mut self, node: &Instance<'a>, name: &str, place: Place, how: How) -> Key {
        let key = self.expanded.boards.entry(node.board, name);
        let position = self.written.get_index_of(&key);
        if position.is_some_and(|position| position < self.before_node) {
            self.survey.written_before.insert((node.index, key.clone()));
        }
        if matches!(how, How::Write(Writer::Creates | Writer::SetBlackboard, _)) {
            self.written.insert(key.clone());
        }
        let access = Access { how, element: node.element, node: node.index, place, follows_write: position.is_some() };
        self.survey.entries.entry(key.clone()).or_default().push(access);
        key
    }

    fn custom(&mut self, node: &Instance<'a>) {
        self.survey.leaves.push((node.board, node.element));
        let model = self.expanded.form.document.models.get(node.element.id.text());
        for (port, text) in self.expanded.ports(node).into_iter().filter(|port| !port.0.starts_with('_')) {
            if let Some(key) = Expanded::key_in(port, PortKind::Value, text) {
                let direction = model.and_then(|model| model.port(port)).map(|port| port.direction);
                self.access(node, key, text.place().clone(), How::Port(port.to_owned(), direction));
            }
        }
    }

    fn builtin(&mut self, node: &Instance<'a>, builtin: &Builtin) -> Behavior {
        let (mut origins, mut outputs) = (Vec::new(), Vec::new());
        for port in builtin.ports {
            let Some(text) = self.expanded.text(node, port.name) else { continue };
            let (key, place) = (Expanded::key_in(port.name, port.kind, &text), text.place().clone());
            match (port.kind, key) {
                (PortKind::Script, None) => self.script(node, &text),
                (PortKind::Queue, None) => {
                    origins.extend(text.text().split_terminator(';').map(|item| self.text(item)))
                }
                (PortKind::Value | PortKind::Text, None) => origins.push(self.text(text.text())),
                (PortKind::Unused, None) if builtin.behavior == Behavior::UnsetBlackboard => {
                    if self.expanded.is_own_entry(node, text.text()) {
                        self.access(node, text.text(), place, How::Unset);
                    }
                }
                (PortKind::Unused, Some(key)) => {
                    let direction = if port.name.starts_with("output") { Direction::Output } else { Direction::Input };
                    self.access(node, key, place, How::Port(port.name.to_owned(), Some(direction)));
                }
                (PortKind::Entry | PortKind::Output, Some(key)) => outputs.push((key.to_owned(), place)),
                (kind, Some(key)) => origins.push(Origin::Entry(self.access(node, key, place, How::Input(kind)))),
                (_, None) => {}
            }
        }
        for (key, place) in outputs {
            let how = match builtin.behavior {
                Behavior::SetBlackboard => How::Write(Writer::SetBlackboard, origins.clone()),
                Behavior::Loop(PortKind::Text) => How::Write(Writer::Creates, origins.clone()),
                Behavior::Loop(item) => How::Write(Writer::Creates, vec![Origin::Type(item_type(item))]),
                Behavior::Persistent => How::Port("current_child_idx".to_owned(), Some(Direction::Both)),
                _ => How::Input(PortKind::Entry),
            };
            self.access(node, &key, place, how);
        }
        builtin.behavior
    }

    fn text(&mut self, text: &str) -> Origin {
        let of_text = Type::of_text(text);
        if of_text == Type::Word {
            self.words.insert(text.to_owned());
        }
        Origin::Type(of_text)
    }

    fn hook(&mut self, node: &Instance<'a>, hook: &str) {
        node.element.port(hook).inspect(|code| self.script(node, code));
    }

    /// Whoever evaluates a script reports its mistakes.
    fn script(&mut self, node: &Instance<'a>, code: &Formula) {
        for Statement { target, value, creates } in script::parse(code).unwrap_or_default() {
            let origins = self.term(node, code, &value);
            if let Some(ScriptTerm { form: ScriptForm::Name(name), span, .. }) = target {
                let by = if creates { Writer::Creates } else { Writer::Updates };
                self.access(node, &name, code.part(span), How::Write(by, origins));
            }
        }
    }

    fn term(&mut self, node: &Instance<'a>, code: &Formula, term: &ScriptTerm) -> Vec<Origin> {
        let parts: Vec<_> = term.parts.iter().map(|part| self.term(node, code, part)).collect();
        vec![match &term.form {
            ScriptForm::Operator("?") => return parts[1..].concat(),
            ScriptForm::Name(name) => Origin::Entry(self.access(node, name, code.part(term.span.clone()), How::Read)),
            ScriptForm::Text(text) => self.text(text),
            ScriptForm::Number(digits) => Origin::Type(Type::of_digits(digits)),
            _ => Origin::Type(Type::Real),
        }]
    }
}

/// The type of the numbers that a loop over items of this kind writes.
pub fn item_type(item: PortKind) -> Type {
    match item {
        PortKind::Count => Type::Integer,
        PortKind::Flag => Type::Boolean,
        _ => Type::Real,
    }
}

impl Expanded<'_> {
    /// Whether the entry is on the node's own blackboard. UnsetBlackboard follows no remapping.
    pub fn is_own_entry(&self, node: &Instance, name: &str) -> bool {
        self.boards.entry(node.board, name) == Key { board: node.board, name: name.to_owned() }
    }
}
