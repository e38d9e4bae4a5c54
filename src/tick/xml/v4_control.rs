//! The control nodes of BehaviorTree.CPP 4 that tick one child at a time. Version 3 shares those that it has.

use super::{Exits, Part, Xml};
use crate::eval::Label;
use crate::expr::{ExprId, Graph};
use crate::model::xml::Keeps;
use crate::model::{NodeId, Status};
use crate::tick::Fault;

impl Xml<'_, '_> {
    /// Sequence, Fallback, their Async forms, SequenceWithMemory and SequenceStar.
    pub(super) fn chain(&mut self, id: NodeId, goes_on: Status, yields: bool, keeps: Keeps, exits: Exits) {
        let (children, led) = (self.children(id), exits.led_by(goes_on));
        let (entries, [passed, stopped]) = (self.label_each(children), self.labels());
        self.start(id);
        let index = self.get(id, Part::Index);
        self.jump_to_index(index, &entries);
        for (position, &child) in children.iter().enumerate() {
            let (own, next) = (self.exits(), entries.get(position + 1).copied());
            self.place(entries[position]);
            let was_running = if yields && next.is_some() { self.is_running(child) } else { Graph::TRUE };
            let was_running = self.snapshot(was_running);
            self.node(child, own.led_by(goes_on));

            self.place(own.success);
            self.jump_if(was_running, next.unwrap_or(passed));
            self.set(id, Part::Index, position + 1);
            self.give_way(id, false, exits);

            self.place(own.failure);
            self.set(id, Part::Index, if keeps == Keeps::Nothing { 0 } else { position });
            self.jump(stopped);
            self.wait_or_skip(id, position, own, next.unwrap_or(passed), exits);
        }
        self.place(stopped);
        for (position, &child) in children.iter().enumerate() {
            // A sequence that keeps its place leaves the children before it as they are.
            let index = self.get(id, Part::Index);
            let is_ahead = if self.memory[child].may_skip {
                self.graph().below(index, position as f64 + 1.0)
            } else {
                Graph::FALSE
            };
            self.when(is_ahead, |xml| xml.reset(child));
        }
        self.jump(led.failure);
        self.place(passed);
        self.pass_last_child(id, children.len(), led);
    }

    /// What a sequence does when the child at `position` returns Running or Skipped.
    fn wait_or_skip(&mut self, id: NodeId, position: usize, child: Exits, next: Label, exits: Exits) {
        self.place(child.running);
        self.set(id, Part::Index, position);
        self.jump(exits.running);
        self.place(child.skipped);
        self.add(id, Part::Skips, self.children(id).len() as f64 + 1.0);
        self.jump(next);
    }

    /// Ends a sequence of `count` children with Success, or Skipped if they all were.
    fn pass_last_child(&mut self, id: NodeId, count: usize, exits: Exits) {
        self.release(self.children(id));
        self.set(id, Part::Index, 0);
        let all_skipped = self.is(id, Part::Skips, count);
        let all_skipped = self.snapshot(all_skipped);
        self.set(id, Part::Skips, 0);
        self.tick.program.branch(all_skipped, exits.skipped, exits.success);
    }

    pub(super) fn reactive(&mut self, id: NodeId, goes_on: Status, exits: Exits) {
        let (children, led, [stopped, waiting]) = (self.children(id), exits.led_by(goes_on), self.labels());
        let can_all_skip = children.iter().all(|child| self.memory[*child].may_skip);
        let (skips, chosen) = (can_all_skip.then(|| self.counter()), self.counter());
        self.start(id);
        for (position, &child) in children.iter().enumerate() {
            let own = Exits { failure: stopped, ..self.exits() };
            self.node(child, own.led_by(goes_on));
            self.place(own.running);
            let position = self.graph().number(position as f64);
            self.tick.program.set(chosen, position);
            self.jump(waiting);
            self.place(own.skipped);
            self.release(&[child]);
            skips.inspect(|skips| self.increment(*skips));
            self.place(own.success);
        }
        let all_skipped = skips.map_or(Graph::FALSE, |skips| self.equals(skips, children.len()));
        self.tick.program.branch(all_skipped, exits.skipped, led.success);

        self.end(id, stopped, led.failure);
        self.place(waiting);
        for (position, &child) in children.iter().enumerate() {
            if self.memory[child].may_run {
                let is_chosen = self.equals(chosen, position);
                let is_other = self.graph().not(is_chosen);
                self.when(is_other, |xml| xml.reset(child));
            }
        }
        self.jump(exits.running);
    }

    pub(super) fn if_then_else(&mut self, id: NodeId, exits: Exits) {
        let (children, [skipped]) = (self.children(id), self.labels());
        let (entries, finished) = (self.label_each(children), Exits { running: exits.running, ..self.exits() });
        self.start(id);
        let index = self.get(id, Part::Index);
        self.jump_to_index(index, &entries);
        self.place(entries[0]);
        // Without a third child it fails at once, and leaves the condition un-reset.
        let failure = entries.get(2).copied().unwrap_or(exits.failure);
        self.node(children[0], Exits { success: entries[1], failure, running: exits.running, skipped });
        self.place(skipped);
        self.diverge(Fault::SkippedChild(id));
        for position in 1..children.len() {
            self.place(entries[position]);
            self.set(id, Part::Index, position);
            self.node(children[position], finished);
        }
        self.end_each(id, finished, exits);
    }

    pub(super) fn while_do_else(&mut self, id: NodeId, exits: Exits) {
        let children = self.children(id);
        let [test, finished] = [(); 2].map(|()| Exits { running: exits.running, ..self.exits() });
        self.start(id);
        self.node(children[0], test);
        self.place(test.skipped);
        self.diverge(Fault::SkippedChild(id));
        self.place(test.success);
        children.get(2).inspect(|otherwise| self.reset(**otherwise));
        self.node(children[1], finished);
        self.place(test.failure);
        if let Some(&otherwise) = children.get(2) {
            self.reset(children[1]);
            self.node(otherwise, finished);
        }
        self.jump(finished.failure);
        self.end_each(id, finished, exits);
    }

    /// Its index is that of the Running child, plus 1.
    pub(super) fn switch(&mut self, id: NodeId, cases: &[ExprId], exits: Exits) {
        let children = self.children(id);
        let (entries, [success, failure]) = (self.label_each(children), self.labels());
        self.tick.refuse_nan(cases, Some(id), false);
        let (pick, mut position) = (self.counter(), self.graph().number(cases.len() as f64));
        for (earlier, matches) in cases.iter().enumerate().rev() {
            let earlier = self.graph().number(earlier as f64);
            position = self.graph().select(*matches, earlier, position);
        }
        self.tick.program.set(pick, position);
        for (position, &child) in children.iter().enumerate() {
            let (was_running, is_picked) = (self.is(id, Part::Index, position + 1), self.equals(pick, position));
            let is_dropped = self.graph().not(is_picked);
            let is_preempted = self.graph().and(was_running, is_dropped);
            self.when(is_preempted, |xml| xml.reset(child));
        }
        self.set(id, Part::Index, 0);
        let pick = self.graph().read(pick);
        self.jump_to_index(pick, &entries);
        for (position, &child) in children.iter().enumerate() {
            let [running] = self.labels();
            self.place(entries[position]);
            self.node(child, Exits { success, failure, running, ..exits });
            self.place(running);
            self.set(id, Part::Index, position + 1);
            self.jump(exits.running);
        }
        self.end(id, success, exits.success);
        self.end(id, failure, exits.failure);
    }

    /// It is catching while its index is that of the last child.
    pub(super) fn try_catch(&mut self, id: NodeId, exits: Exits) {
        let children = self.children(id);
        let (entries, last, [passed, failed, caught]) = (self.label_each(children), children.len() - 1, self.labels());
        self.start(id);
        let index = self.get(id, Part::Index);
        self.jump_to_index(index, &entries);
        for (position, &child) in children[..last].iter().enumerate() {
            let next = if position + 1 < last { entries[position + 1] } else { passed };
            let own = Exits { success: next, failure: failed, ..self.exits() };
            self.place(entries[position]);
            self.node(child, own);
            self.wait_or_skip(id, position, own, next, exits);
        }
        self.place(passed);
        self.pass_last_child(id, last, exits);
        self.place(failed);
        self.release(children);
        self.set(id, Part::Index, last);
        self.place(entries[last]);
        self.node(children[last], Exits { running: exits.running, ..Exits::all(caught) });
        self.end(id, caught, exits.failure);
    }

    /// With `catch_on_halt`, a halt outside the catch ticks the last child once.
    pub(super) fn catch_halt(&mut self, id: NodeId) {
        let (children, [done]) = (self.children(id), self.labels());
        let last = children.len() - 1;
        let is_catching = self.is(id, Part::Index, last);
        self.jump_if(is_catching, done);
        children[..last].iter().for_each(|child| self.reset(*child));
        self.node(children[last], Exits::all(done));
        self.place(done);
    }
}
