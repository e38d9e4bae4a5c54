//! Time. It passes between ticks, also for a node that is not ticked, and never between the passes of one tick.

use super::{Exits, Part, Xml};
use crate::eval::Label;
use crate::expr::{ExprId, Graph, SlotKind};
use crate::model::NodeId;
use crate::model::xml::{Returned, XmlRule};
use crate::tick::Freedom;

impl Xml<'_, '_> {
    /// Advances every timer by the tick that has gone by, inner ones first.
    pub(super) fn let_time_pass(&mut self) {
        self.find_late_timeouts();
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
                // An untimed timer holds 1 until it expires.
                let left = if xml.xml(id).driver.is_untimed { xml.tick.draw(id, Freedom::Gate, 2) } else { fewer };
                xml.put(id, Part::Timer, left);
                let is_up = xml.is(id, Part::Timer, 0);
                xml.when(is_up, |xml| xml.expire(id));
            });
        }
    }

    /// A timer that expires wakes the driver. If a Timeout above it is due later within the same tick, a pass comes first.
    fn find_late_timeouts(&mut self) {
        let tree = self.tick.tree;
        for id in tree.under(tree.root).into_iter().rev() {
            if self.wake_up.is_none() || !matches!(self.xml(id).rule, XmlRule::Timeout(_)) {
                continue;
            }
            let earlier: Vec<NodeId> =
                tree.under(id).into_iter().filter(|inner| self.xml(*inner).lead > self.xml(id).lead).collect();
            let are_due: Vec<ExprId> = earlier.into_iter().map(|inner| self.is(inner, Part::Timer, 1)).collect();
            if !are_due.is_empty() {
                let (is_due, any_is_due) = (self.is(id, Part::Timer, 1), self.graph().any(&are_due));
                let is_late = self.graph().and(is_due, any_is_due);
                let is_late = self.graph().stored(is_late);
                self.late_timeouts.push((id, self.tick.temporary(SlotKind::Discrete, is_late)));
            }
        }
    }

    /// After the passes that earlier timers have asked for, lets those Timeouts expire that are still waiting.
    pub(super) fn expire_late_timeouts(&mut self, pass: Label) {
        for (id, slot) in self.late_timeouts.clone() {
            let (is_late, is_up) = (self.graph().flag(slot), self.is(id, Part::Timer, 0));
            let (is_due, is_busy) = (self.graph().and(is_late, is_up), self.is_running(self.child(id)));
            let expires = self.graph().and(is_due, is_busy);
            self.when(expires, |xml| {
                xml.tick.program.set(slot, Graph::ZERO);
                xml.time_out(id);
                xml.jump(pass);
            });
        }
    }

    fn expire(&mut self, id: NodeId) {
        match self.xml(id).rule {
            XmlRule::Sleep(_) | XmlRule::Delay(_) => self.wake(),
            XmlRule::Timeout(_) | XmlRule::TimeoutV3(_) => {
                let late = self.late_timeouts.iter().find(|late| late.0 == id).copied();
                let is_now = late.map_or(Graph::TRUE, |(_, slot)| self.equals(slot, 0));
                self.when(is_now, |xml| xml.time_out(id));
            }
            _ => {}
        }
    }

    fn time_out(&mut self, id: NodeId) {
        let is_busy = self.is_running(self.child(id));
        self.when(is_busy, |xml| {
            xml.set(id, Part::Done, 1);
            xml.reset(xml.child(id));
            xml.wake();
        });
    }

    /// Sets the timer of a decorator that is not Running yet.
    pub(super) fn arm(&mut self, id: NodeId, ticks: ExprId) {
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
        self.watch_time(id, exits);
    }

    /// Fails if the timer has halted the child, and else ticks it.
    pub(super) fn watch_time(&mut self, id: NodeId, exits: Exits) {
        let has_expired = self.is(id, Part::Done, 1);
        self.when(has_expired, |xml| {
            xml.set(id, Part::Done, 0);
            xml.conclude(id, Returned::Failure, exits);
        });
        self.decorate(id, exits, |xml, _| xml.set(id, Part::Timer, 0));
    }
}
