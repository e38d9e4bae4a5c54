//! The model's leaves, and the built-in ones that take no time.

use super::{Exits, Part, Xml};
use crate::model::xml::{Returned, Script};
use crate::model::{LeafUse, NodeId};

impl Xml<'_, '_> {
    pub(super) fn leaf(&mut self, id: NodeId, leaf: &LeafUse, exits: Exits) {
        let ([success, failure], ticks) = (self.labels(), self.get(id, Part::Timer));
        self.tick.tick_leaf(id, leaf, ticks, [success, failure, exits.running]);
        for (label, effects, returned) in
            [(success, &leaf.on_success, Returned::Success), (failure, &leaf.on_failure, Returned::Failure)]
        {
            self.place(label);
            self.note_writes(effects);
            self.set(id, Part::Timer, 0);
            self.conclude(id, returned, exits);
        }
    }

    pub(super) fn script(&mut self, id: NodeId, script: &Script, exits: Exits) {
        let holds = self.run(id, script);
        self.jump_if(holds, exits.success);
        self.conclude(id, Returned::Failure, exits);
    }

    /// WasEntryUpdated, and the two decorators like it.
    pub(super) fn updated(&mut self, id: NodeId, otherwise: Returned, exits: Exits) {
        let (is_waiting, has_seen) = (self.is(id, Part::Busy, 0), self.is(id, Part::Done, 1));
        self.when(is_waiting, |xml| {
            xml.when(has_seen, |xml| xml.conclude(id, otherwise, exits));
            xml.set(id, Part::Done, 1);
        });
        let Some(&child) = self.children(id).first() else { return self.jump(exits.success) };
        let [running] = self.labels();
        self.set(id, Part::Busy, 0);
        self.node(child, Exits { running, ..exits });
        self.place(running);
        self.set(id, Part::Busy, 1);
        self.jump(exits.running);
    }
}
