//! The model's leaves, and the built-in ones that take no time.

use super::{Exits, Part, Xml};
use crate::expr::{ExprId, Graph};
use crate::model::xml::{Effect, Returned, Script};
use crate::model::{LeafUse, NodeId};
use crate::tick::leaf::Past;

impl Xml<'_, '_> {
    /// Like a stateful action of the library, a leaf that has latched repeats its result until it is reset.
    pub(super) fn leaf(&mut self, id: NodeId, leaf: &LeafUse, exits: Exits) {
        let ([success, failure, running], ticks) = (self.labels(), self.get(id, Part::Timer));
        if self.has(id, Part::Failed) {
            let has_run = if leaf.latches == Some(true) { Graph::TRUE } else { self.is(id, Part::Done, 1) };
            let (has_finished, has_failed) = (self.has_finished(id), self.is(id, Part::Failed, 1));
            let has_latched = self.graph().and(has_finished, has_run);
            self.when(has_latched, |xml| {
                xml.jump_unless(has_failed, exits.success);
                xml.conclude(id, Returned::Failure, exits);
            });
        }
        let (is_idle, is_running) = (self.is_idle(id), self.is_running(id));
        self.tick.announce_start(id, is_running);
        let starts_again = leaf.latches == Some(false) && !leaf.is_condition();
        let starts = if starts_again { self.graph().not(is_running) } else { is_idle };
        if !leaf.on_start.is_empty() {
            self.when(starts, |xml| xml.note_writes(&leaf.on_start));
        }
        self.tick.tick_leaf(id, leaf, Past { ticks, is_idle, starts }, [success, failure, running]);
        self.place(running);
        self.set(id, Part::Done, 1);
        self.set(id, Part::Failed, 0);
        self.jump(exits.running);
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

    pub(super) fn copy(&mut self, id: NodeId, has_value: ExprId, effects: &[Effect], fails: bool, exits: Exits) {
        self.when(has_value, |xml| {
            xml.perform(id, effects);
            xml.jump(exits.success);
        });
        self.conclude(id, if fails { Returned::Failure } else { Returned::Success }, exits);
    }

    /// WasEntryUpdated, and the two decorators like it.
    pub(super) fn updated(&mut self, id: NodeId, is_set: ExprId, otherwise: Returned, exits: Exits) {
        let is_unset = self.graph().not(is_set);
        let (is_waiting, has_seen) = (self.is(id, Part::Busy, 0), self.is(id, Part::Done, 1));
        self.when(is_waiting, |xml| {
            xml.when(is_unset, |xml| xml.conclude(id, otherwise, exits));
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
