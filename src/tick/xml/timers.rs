//! Time. It passes between ticks, also for a node that is not ticked, and never between the passes of one tick.

use super::{Exits, Part, Xml};
use crate::expr::{ExprId, Graph};
use crate::model::NodeId;
use crate::model::xml::{Returned, XmlRule};

impl Xml<'_, '_> {
    /// Advances every timer by the tick that has gone by, inner ones first.
    pub(super) fn let_time_pass(&mut self) {
        for id in self.tick.tree.under(self.tick.tree.root).into_iter().rev() {
            if !self.has(id, Part::Timer) {
                continue;
            }
            let ticks = self.get(id, Part::Timer);
            if let XmlRule::Leaf(leaf) = &self.xml(id).rule {
                let (next, is_running) = (self.tick.give_clock(&mut leaf.clone(), ticks), self.is_running(id));
                self.when(is_running, |xml| xml.put(id, Part::Timer, next));
                continue;
            }
            let (is_set, fewer) = (self.graph().less(Graph::ZERO, ticks), self.graph().plus(ticks, -1.0));
            self.when(is_set, |xml| {
                xml.put(id, Part::Timer, fewer);
                let is_up = xml.is(id, Part::Timer, 0);
                xml.when(is_up, |xml| xml.expire(id));
            });
        }
    }

    fn expire(&mut self, id: NodeId) {
        match self.xml(id).rule {
            XmlRule::Sleep(_) | XmlRule::Delay(_) => self.wake(),
            XmlRule::Timeout(_) => {
                let is_late = self.is_running(self.child(id));
                self.when(is_late, |xml| {
                    xml.set(id, Part::Done, 1);
                    xml.reset(xml.child(id));
                    xml.wake();
                });
            }
            _ => {}
        }
    }

    /// Sets the timer of a decorator that is not Running yet.
    fn arm(&mut self, id: NodeId, ticks: ExprId) {
        let is_running = self.is_running(id);
        let is_new = self.graph().not(is_running);
        self.when(is_new, |xml| xml.put(id, Part::Timer, ticks));
        self.start(id);
    }

    /// Like any stateful action of the library, it repeats its result until it is reset. A precondition can fail it.
    pub(super) fn sleep(&mut self, id: NodeId, ticks: ExprId, exits: Exits) {
        let has_failed = self.is(id, Part::Failed, 1);
        self.when(has_failed, |xml| xml.conclude(id, Returned::Failure, exits));
        let is_idle = self.is_idle(id);
        self.when(is_idle, |xml| xml.put(id, Part::Timer, ticks));
        let is_up = self.is(id, Part::Timer, 0);
        self.tick.program.branch(is_up, exits.success, exits.running);
    }

    pub(super) fn delay(&mut self, id: NodeId, ticks: ExprId, exits: Exits) {
        self.arm(id, ticks);
        let is_up = self.is(id, Part::Timer, 0);
        self.jump_unless(is_up, exits.running);
        self.node(self.child(id), exits);
    }

    pub(super) fn timeout(&mut self, id: NodeId, ticks: ExprId, exits: Exits) {
        self.arm(id, ticks);
        let has_expired = self.is(id, Part::Done, 1);
        self.when(has_expired, |xml| {
            xml.set(id, Part::Done, 0);
            xml.conclude(id, Returned::Failure, exits);
        });
        self.decorate(id, exits, |xml, _| xml.set(id, Part::Timer, 0));
    }
}
