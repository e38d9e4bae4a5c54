//! Nav2's nodes that decide whether their child is ticked at all.

use super::{Exits, Part, Xml};
use crate::expr::{ExprId, Graph};
use crate::model::xml::{Gate, GateKind, Returned};
use crate::model::{NodeId, Status};

/// The modes of a PauseResumeController, which are the positions of its children.
const RESUMED: usize = 0;
const PAUSED: usize = 1;
const ON_PAUSE: usize = 2;
const ON_RESUME: usize = 3;

impl Xml<'_, '_> {
    /// Whether the node was idle. It is Running from here on.
    fn enter(&mut self, id: NodeId) -> ExprId {
        let is_idle = self.is_idle(id);
        let is_entry = self.snapshot(is_idle);
        self.start(id);
        is_entry
    }

    /// Returns Running unless one of `reasons` holds or the child is Running.
    fn hold_back(&mut self, id: NodeId, reasons: [ExprId; 2], exits: Exits) {
        let is_busy = self.is_running(self.child(id));
        let goes_ahead = self.graph().any(&[reasons[0], is_busy, reasons[1]]);
        self.tick.refuse_nan(&[goes_ahead], Some(id), false);
        self.jump_unless(goes_ahead, exits.running);
    }

    pub(super) fn rate(&mut self, id: NodeId, ticks: ExprId, exits: Exits) {
        let (is_entry, is_up) = (self.enter(id), self.is(id, Part::Timer, 0));
        self.when(is_entry, |xml| xml.put(id, Part::Timer, ticks));
        self.hold_back(id, [is_entry, is_up], exits);
        self.decorate(id, exits, |xml, status| {
            if status == Status::Success {
                xml.put(id, Part::Timer, ticks);
            }
        });
    }

    pub(super) fn single_trigger(&mut self, id: NodeId, exits: Exits) {
        let has_fired = self.is(id, Part::Done, 1);
        self.when(has_fired, |xml| xml.conclude(id, Returned::Failure, exits));
        self.start(id);
        self.decorate(id, exits, |xml, _| xml.set(id, Part::Done, 1));
    }

    fn restart(&mut self, id: NodeId, gate: &Gate) {
        self.tick.assign_at_once(id, &gate.restart);
        self.note_writes(&gate.restart);
    }

    pub(super) fn gate(&mut self, id: NodeId, gate: &Gate, exits: Exits) {
        let is_entry = self.enter(id);
        if gate.kind == GateKind::Distance {
            self.when(is_entry, |xml| xml.restart(id, gate));
            self.hold_back(id, [is_entry, gate.open], exits);
            return self.decorate(id, exits, |xml, status| {
                if status == Status::Success {
                    xml.restart(id, gate);
                }
            });
        }
        self.tick.refuse_nan(&[gate.open], Some(id), false);
        match gate.kind {
            GateKind::PauseResume => self.pause_resume(id, gate.open, exits),
            GateKind::PathLonger => {
                self.when(gate.open, |xml| xml.decorate(id, exits, |xml, _| xml.restart(id, gate)));
                // A child that is Running is not halted.
                self.restart(id, gate);
                self.jump(exits.success);
            }
            _ => self.follow_goal(id, gate, is_entry, exits),
        }
    }

    /// GoalUpdatedController, and SpeedController, which adds a timer to it.
    fn follow_goal(&mut self, id: NodeId, gate: &Gate, is_entry: ExprId, exits: Exits) {
        let [first, later] = gate.periods;
        let (is_new, [go_ahead]) = (self.graph().or(is_entry, gate.open), self.labels());
        self.when(is_new, |xml| {
            xml.restart(id, gate);
            xml.put(id, Part::Timer, first);
            xml.jump(go_ahead);
        });
        let is_up = if gate.kind == GateKind::Speed { self.is(id, Part::Timer, 0) } else { Graph::FALSE };
        self.hold_back(id, [is_up, Graph::FALSE], exits);
        self.when(is_up, |xml| {
            xml.tick.refuse_nan(&[later], Some(id), false);
            xml.put(id, Part::Timer, later);
        });
        self.place(go_ahead);
        self.node(self.child(id), exits);
    }

    /// Its index is its mode. It takes a pause while it resumes or has, but a resumption only once it has paused.
    fn pause_resume(&mut self, id: NodeId, open: ExprId, exits: Exits) {
        let (children, entries) = (self.children(id), self.labels::<4>());
        let closed = self.graph().not(open);
        let requests = [(RESUMED, closed, ON_PAUSE), (ON_RESUME, closed, ON_PAUSE), (PAUSED, open, ON_RESUME)];
        for (mode, is_requested, next) in requests {
            let is_mode = self.is(id, Part::Index, mode);
            let switches = self.graph().and(is_mode, is_requested);
            self.when(switches, |xml| {
                xml.stop_children(id);
                xml.set(id, Part::Index, next);
            });
        }
        let mode = self.get(id, Part::Index);
        self.jump_to_index(mode, &entries);
        for (mode, next) in [(RESUMED, RESUMED), (PAUSED, PAUSED), (ON_PAUSE, PAUSED), (ON_RESUME, RESUMED)] {
            let [finished] = self.labels();
            self.place(entries[mode]);
            if let Some(&child) = children.get(mode) {
                self.node(child, Exits { success: finished, skipped: finished, ..exits });
            }
            self.place(finished);
            self.set(id, Part::Index, next);
            self.jump(if mode == RESUMED { exits.success } else { exits.running });
        }
    }
}
