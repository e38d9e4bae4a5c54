//! The rules that only BehaviorTree.CPP 3 has. Its other nodes are version 4's without yields or skips.

use super::{Exits, Part, Xml};
use crate::expr::ExprId;
use crate::model::NodeId;
use crate::model::xml::Returned;

/// What a Timeout's `Done` holds from a halt until its next tick. It holds 1 once it has expired.
const HALTED: usize = 2;

impl Xml<'_, '_> {
    /// It has no halt of its own, so its timer goes on, and is not set again before the child has finished.
    pub(super) fn timeout_v3(&mut self, id: NodeId, ticks: ExprId, exits: Exits) {
        let (is_unused, was_halted) = (self.is(id, Part::Done, 0), self.is(id, Part::Done, HALTED));
        self.when(is_unused, |xml| xml.arm(id, ticks));
        self.when(was_halted, |xml| xml.set(id, Part::Done, 0));
        self.watch_time(id, exits);
    }

    pub(super) fn halt_timeout_v3(&mut self, id: NodeId) {
        let is_waiting = self.is(id, Part::Done, 0);
        self.when(is_waiting, |xml| xml.set(id, Part::Done, HALTED));
    }

    /// Unlike version 4, it counts the result of an earlier tick only once it has come to that child.
    pub(super) fn parallel_v3(&mut self, id: NodeId, needed: ExprId, fatal: ExprId, exits: Exits) {
        let (needed, fatal, [won, lost]) = (self.at_entry(needed), self.at_entry(fatal), self.labels());
        let counts = [(); 2].map(|()| self.counter());
        let [successes, failures] = counts.map(|count| self.graph().read(count));
        let (is_won, is_lost) = (self.graph().equal(successes, needed), self.is_lost(id, failures, needed, fatal));
        for position in 0..self.children(id).len() {
            let [success, failure, next] = self.labels();
            self.tick_unfinished(id, position, [success, failure], Exits { success, failure, ..Exits::all(next) });
            for (label, count, decides, end) in [(success, counts[0], is_won, won), (failure, counts[1], is_lost, lost)]
            {
                self.place(label);
                self.increment(count);
                self.tick.program.branch(decides, end, next);
            }
            self.place(next);
        }
        self.jump(exits.running);
        self.end(id, won, exits.success);
        self.end(id, lost, exits.failure);
    }

    pub(super) fn blackboard_check(&mut self, id: NodeId, equal: ExprId, otherwise: Returned, exits: Exits) {
        self.tick.refuse_nan(&[equal], Some(id), false);
        self.when(equal, |xml| xml.node(xml.child(id), exits));
        self.reset(self.child(id));
        self.conclude(id, otherwise, exits);
    }
}
