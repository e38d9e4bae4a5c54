//! What free nodes do, beside a free leaf's status.

use super::{Exits, Part, Xml};
use crate::expr::SlotKind;
use crate::model::xml::{FreeWrite, Returned, XmlRule};
use crate::model::{NodeId, Status};
use crate::tick::{Freedom, Tick};

impl Tick<'_> {
    fn write_freely(&mut self, node: NodeId, writes: &[FreeWrite]) {
        for &FreeWrite { variable, source } in writes {
            match source {
                Some(source) => self.assign_at_once(node, &[(variable, source)]),
                None => self.draw_entry(node, variable),
            }
        }
    }

    /// The application writes its entries before the tick, so a claim sees their new values.
    pub(in crate::tick) fn let_application_write(&mut self) {
        if let Some(root) = self.tree.nodes[self.tree.root].xml() {
            self.write_freely(self.tree.root, &root.liberties.given);
        }
    }
}

impl Xml<'_, '_> {
    /// Makes the draws that come before the node's rule.
    pub(super) fn take_liberties(&mut self, id: NodeId) {
        let node = self.xml(id);
        if !matches!(node.rule, XmlRule::Free) {
            self.tick.write_freely(id, &node.liberties.writes);
        }
        if node.liberties.draws_gate {
            let drawn = self.tick.draw(id, Freedom::Gate, 2);
            if matches!(node.rule, XmlRule::Updated { .. }) {
                let was_written = self.graph().is(drawn, 0.0);
                self.when(was_written, |xml| xml.set(id, Part::Done, 0));
            }
        }
    }

    /// An inner node whose rule is not known. It ticks and halts its children as often as it likes and in any order,
    /// and then returns any status. Only when it is halted itself does it surely halt them.
    pub(super) fn free_node(&mut self, id: NodeId, exits: Exits) {
        let (children, [again, failed]) = (self.children(id), self.labels());
        let (ticks, halts) = (self.label_each(children), self.label_each(children));
        let mut moves = vec![exits.success, failed, exits.running];
        debug_assert_eq!(moves.len(), Status::ALL.len());
        moves.extend(ticks.iter().zip(&halts).flat_map(|(tick, halt)| [*tick, *halt]));
        // It does return in the end, so its own rounds must not use up those of the loops below it.
        let rounds = self.tick.program.graph.read(self.rounds.0);
        let at_entry = self.tick.temporary(SlotKind::Discrete, rounds);
        self.place(again);
        let at_entry = self.graph().read(at_entry);
        self.tick.program.set(self.rounds.0, at_entry);
        self.tick.write_freely(id, &self.xml(id).liberties.writes);
        let drawn = self.tick.draw(id, Freedom::Move, moves.len());
        self.jump_to_index(drawn, &moves);
        let [done] = self.labels();
        for (position, &child) in children.iter().enumerate() {
            self.place(ticks[position]);
            self.node(child, Exits::all(done));
            self.place(halts[position]);
            self.reset(child);
            self.jump(done);
        }
        self.forward(done, again);
        self.place(failed);
        self.conclude(id, Returned::Failure, exits);
    }
}
