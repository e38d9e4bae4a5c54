//! `unset-entry` and `lost-output`: keys that do not get from where they are written to where they are read.
//!
//! The application can give the root's blackboard any entry, so these are mostly about the subtrees' own.

use rustc_hash::FxHashMap;

use super::finding::{FileFindings, LintLevel, LintRule};
use super::names::is_variant;
use crate::model::xml::{Access, Behavior, Direction, Expanded, How, Instance, Key, PortKind, Role, Version};
use crate::model::xml::{in_braces, is_constant_name, is_near};
use crate::model::{Model, Status};

struct KeyCheck<'b, 'a> {
    expanded: &'b Expanded<'a>,
    model: Option<&'b Model>,
    /// By index: each node, and its parent's index.
    nodes: Vec<(&'b Instance<'a>, Option<usize>)>,
    /// The SubTree that makes each blackboard.
    makers: FxHashMap<usize, &'b Instance<'a>>,
}

pub fn check<'a>(expanded: &Expanded<'a>, root: &Instance<'a>, model: Option<&Model>, findings: &mut FileFindings) {
    let mut nodes: Vec<_> = root.all().into_iter().map(|node| (node, None)).collect();
    let mut makers = FxHashMap::default();
    for node in root.all() {
        for child in &node.children {
            nodes[child.index].1 = Some(node.index);
            makers.extend((child.board != node.board).then_some((child.board, node)));
        }
    }
    let boards = KeyCheck { expanded, model, nodes, makers };
    let keys = || expanded.survey.entries.keys();
    let explained: Vec<Key> = keys().filter_map(|key| boards.lost_output(key, findings)).collect();
    for key in keys().filter(|key| !explained.contains(key) && expanded.boards.literal(key).is_none()) {
        if key.board == 0 { boards.misspelt_key(key, findings) } else { boards.unset_entry(key, findings) }
    }
}

impl<'a> KeyCheck<'_, 'a> {
    fn accesses(&self, key: &Key) -> &[Access<'a>] {
        self.expanded.survey.accesses(key)
    }

    /// A port's direction, by `<TreeNodesModel>` or else by the model's table for the leaf.
    fn direction(&self, access: &Access) -> Option<Direction> {
        let (port, declared) = match &access.how {
            How::Port(port, declared) => (port, *declared),
            _ => return Some(if access.may_give() { Direction::Output } else { Direction::Input }),
        };
        let leaves = self.model.map_or(&[][..], |model| &model.0.written.leaves);
        let table = access.element.names().find_map(|name| leaves.iter().find(|leaf| leaf.name.text() == name));
        declared.or(table.and_then(|leaf| match leaf.assigns(port) {
            Some(_) => Some(Direction::Output),
            None => leaf.args.iter().any(|arg| arg.text() == port).then_some(Direction::Input),
        }))
    }

    fn reads(&self, access: &Access) -> bool {
        self.direction(access) == Some(Direction::Input)
            && !matches!(access.how, How::Unset | How::Input(PortKind::Entry))
    }

    fn writes(&self, access: &Access) -> bool {
        matches!(self.direction(access), Some(Direction::Output | Direction::Both))
    }

    fn may_write(&self, access: &Access) -> bool {
        self.direction(access) != Some(Direction::Input)
    }

    /// The entries of the same name on the blackboards above a subtree's, the nearest first.
    fn namesakes(&self, key: &Key) -> impl Iterator<Item = Key> {
        let above = |board: &usize| self.makers.get(board).map(|maker| maker.board);
        let boards = std::iter::successors(above(&key.board), above);
        boards.map(|board| self.expanded.boards.entry(board, &key.name))
    }

    /// How to remap a key in the SubTree that makes its blackboard.
    fn remap(&self, key: &Key) -> String {
        let (maker, name) = (self.makers[&key.board].element, &key.name);
        let is_bare = self.expanded.form.version == Version::V3 && maker.tag != "SubTreePlus";
        let value = if is_bare { name.clone() } else { format!("{{{name}}}") };
        format!("remap it in line {}: <{} ID=\"{}\" {name}=\"{value}\"/>", maker.id.place().line(), maker.tag, maker.id)
    }

    /// Returns the parent's entry, if this one was meant for it.
    fn lost_output(&self, key: &Key, findings: &mut FileFindings) -> Option<Key> {
        let (maker, own) = (self.makers.get(&key.board)?, self.accesses(key));
        let write = own.iter().find(|access| self.writes(access))?;
        let is_only_written = own.iter().all(|access| self.writes(access));
        let (outer, read) = self.namesakes(key).find_map(|outer| {
            let accesses = self.accesses(&outer);
            let read = accesses.iter().find(|access| self.reads(access) && access.node > maker.index)?;
            // If each side has a writer and a reader, they are two entries that just share a name.
            let is_replaced =
                |access: &Access| self.may_write(access) && (!is_only_written || access.node > maker.index);
            (!accesses.iter().any(is_replaced)).then(|| (outer.clone(), read))
        })?;
        let (name, subtree) = (&key.name, &maker.element.id);
        let message = format!(
            "`{subtree}` writes `{name}` to its own blackboard (line {}), so `{}` (line {}) does not get it",
            write.place.line(),
            read.element.id,
            read.place.line()
        );
        let is_allowed = [write, read].iter().any(|access| findings.allows(LintRule::LostOutput, &access.place));
        if !is_allowed {
            findings.add(LintRule::LostOutput, LintLevel::Warning, subtree.error(message).hint(self.remap(key)));
        }
        Some(outer)
    }

    fn unset_entry(&self, key: &Key, findings: &mut FileFindings) {
        let (accesses, name, maker) = (self.accesses(key), &key.name, self.makers[&key.board].element);
        let is_declared = |name: &str| self.model.is_some_and(|model| model.0.scope.named(name).is_some());
        let may_be_enum = is_constant_name(name) && accesses.iter().all(|access| matches!(access.how, How::Read));
        if may_be_enum
            || is_declared(&self.expanded.boards.qualified_name(key))
            || findings.allows(LintRule::UnsetEntry, maker.id.place())
        {
            return;
        }
        let is_above = self.namesakes(key).any(|outer| self.accesses(&outer).iter().any(|access| self.writes(access)));
        // A port's default is read only if the application sets it.
        let is_stated = |access: &&Access| access.element.extent.contains(&access.place);
        let (subtree, mut stated) = (&maker.id, accesses.iter().filter(is_stated));
        let writers: Vec<&Access> = accesses.iter().filter(|access| self.may_write(access)).collect();
        let (level, error) = match (stated.clone().find(|access| self.reads(access)), &writers[..]) {
            (Some(read), []) => {
                let error =
                    read.place.error(format!("nothing writes `{name}` on the blackboard of the subtree `{subtree}`"));
                (LintLevel::Warning, error.hint(self.remap(key)))
            }
            (Some(read), [first, ..]) if writers.iter().all(|write| self.must_succeed_before(read, write)) => {
                let message = format!(
                    "`{name}` is read before `{}` (line {}) can write it",
                    first.element.id,
                    first.place.line()
                );
                (LintLevel::Warning, read.place.error(message).hint(format!("write it first, or {}", self.remap(key))))
            }
            (None, [only]) if is_above && !self.writes(only) && stated.next().is_some() => {
                let message = format!("if this port is an input, `{subtree}` does not get its parent's `{name}`");
                (LintLevel::Note, only.place.error(message).hint(self.remap(key)))
            }
            _ => return,
        };
        findings.add(LintRule::UnsetEntry, level, error);
    }

    /// Whether sequences come to the writing node only after the reading one has succeeded.
    fn must_succeed_before(&self, read: &Access, write: &Access) -> bool {
        let lineage = |node: usize| std::iter::successors(Some(node), |node| self.nodes[*node].1);
        let is_sequence = |node: usize| match self.nodes[node].0.role {
            Role::Builtin(builtin) => matches!(
                builtin.behavior,
                Behavior::Chain { goes_on: Status::Success, .. }
                    | Behavior::Reactive(Status::Success)
                    | Behavior::Pipeline
            ),
            role => matches!(role, Role::SubTree),
        };
        let mut through_sequences = lineage(read.node).skip(1).take_while(|node| is_sequence(*node));
        matches!(read.how, How::Port(..))
            && read.node < write.node
            && through_sequences.any(|shared| lineage(write.node).any(|node| node == shared))
    }

    /// A key of the root that is never written, beside nearly the same that is never read.
    fn misspelt_key(&self, key: &Key, findings: &mut FileFindings) {
        let accesses = self.accesses(key);
        let Some(read) = accesses.first().filter(|_| accesses.iter().all(|access| self.reads(access))) else { return };
        let is_meant = |(other, uses): &(&Key, &Vec<Access>)| {
            other.board == 0
                && uses.iter().all(|access| self.writes(access))
                && is_near(&key.name, &other.name, other.name.len() > 4)
                && !is_variant(&key.name, &other.name)
                && in_braces(&key.name).is_none()
        };
        if let Some((other, _)) = self.expanded.survey.entries.iter().find(is_meant) {
            // If a subtree reads it under another name, the slip is in the outermost remapping.
            let above = std::iter::successors(self.nodes[read.node].1, |node| self.nodes[*node].1);
            let subtrees = above.map(|node| self.nodes[node].0).filter(|node| matches!(node.role, Role::SubTree));
            let values = subtrees.flat_map(|node| &node.element.ports).map(|port| &port.value);
            let remapping = values.filter(|value| in_braces(value.text()) == Some(&key.name)).last();
            let place = remapping.map_or(&read.place, |value| value.place());
            let error = place.error(format!("nothing in the tree writes `{}`", key.name));
            let hint = format!("did you mean `{}`, which nothing reads?", other.name);
            findings.add(LintRule::UnsetEntry, LintLevel::Warning, error.hint(hint));
        }
    }
}
