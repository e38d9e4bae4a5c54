//! The decorators of BehaviorTree.CPP 4, but for those with timers. Version 3 shares those that it has.

use super::{Exits, Part, Xml};
use crate::expr::Graph;
use crate::model::xml::{Effect, Returned, Script, Setting};
use crate::model::{NodeId, Status};

impl Xml<'_, '_> {
    /// Inverter, ForceSuccess, ForceFailure and KeepRunningUntilFailure.
    pub(super) fn map(&mut self, id: NodeId, success: Status, failure: Status, exits: Exits) {
        let [succeeded] = self.labels();
        let skipped = if success == Status::Running { exits.running } else { exits.skipped };
        self.start(id);
        self.node(self.child(id), Exits { success: succeeded, failure: exits.status(failure), skipped, ..exits });
        self.place(succeeded);
        if success == Status::Failure {
            self.conclude(id, Returned::Failure, exits)
        } else {
            self.jump(exits.status(success))
        }
    }

    /// Unlike the others, it does not mark itself Running once it has finished.
    pub(super) fn subtree(&mut self, id: NodeId, exits: Exits) {
        if self.memory[id].may_skip {
            let is_idle = self.is_idle(id);
            self.when(is_idle, |xml| xml.start(id));
        }
        self.node(self.child(id), exits);
    }

    /// Repeat and RetryUntilSuccessful. Version 3 never yields.
    pub(super) fn count(&mut self, id: NodeId, counted: Status, times: Setting, yields: bool, exits: Exits) {
        let (child, led, [round, done, yielded]) = (self.child(id), exits.led_by(counted), self.labels());
        // Retry reads its port again after each attempt, and Repeat only once in a tick.
        let limit = if counted == Status::Success { self.at_entry(times.value) } else { times.value };
        let count = self.get(id, Part::Count);
        let graph = self.graph();
        let (is_short, is_endless) = (graph.less(count, limit), graph.is(limit, -1.0));
        let goes_on = graph.or(is_endless, is_short);
        let own = Exits { running: exits.running, ..self.exits() };
        self.start(id);
        self.jump_unless(goes_on, done);
        self.place(round);
        let was_running = if yields { self.is_running(child) } else { Graph::TRUE };
        let was_running = self.snapshot(was_running);
        self.node(child, own.led_by(counted));

        self.place(own.success);
        self.add(id, Part::Count, times.greatest);
        self.jump_unless(goes_on, done);
        self.jump_unless(was_running, yielded);
        self.count_round(id, times.least < 0.0);
        self.jump(round);
        self.place(yielded);
        self.give_way(id, times.least < 0.0, exits);

        self.place(own.skipped);
        self.release(&[child]);
        self.jump(exits.skipped);
        for (label, exit) in [(own.failure, led.failure), (done, led.success)] {
            self.place(label);
            self.set(id, Part::Count, 0);
            self.jump(exit);
        }
    }

    pub(super) fn run_once(&mut self, id: NodeId, then_skips: bool, exits: Exits) {
        let [first, failed] = self.labels();
        let result = self.get(id, Part::Result(0));
        let later = if then_skips { vec![first, exits.skipped] } else { vec![first, exits.success, failed] };
        self.jump_to_index(result, &later);
        self.place(failed);
        self.conclude(id, Returned::Failure, exits);
        self.place(first);
        self.start(id);
        self.decorate(id, exits, |xml, status| {
            xml.set(id, Part::Result(0), if then_skips { 1 } else { status as usize + 1 })
        });
    }

    pub(super) fn precondition(&mut self, id: NodeId, test: &Script, otherwise: Returned, exits: Exits) {
        let ([latched], is_latched) = (self.labels(), self.is(id, Part::Done, 1));
        self.jump_if(is_latched, latched);
        let holds = self.run(id, test);
        self.jump_if(holds, latched);
        self.conclude(id, otherwise, exits);
        self.place(latched);
        self.set(id, Part::Done, 1);
        self.decorate(id, exits, |xml, _| xml.set(id, Part::Done, 0));
    }

    /// Its index counts the items that are left.
    pub(super) fn queue_loop(&mut self, id: NodeId, items: &[Vec<Effect>], if_empty: Returned, exits: Exits) {
        let [busy, running] = self.labels();
        let entries: Vec<_> = (0..=items.len()).map(|_| self.tick.program.label()).collect();
        let (is_busy, index) = (self.is(id, Part::Busy, 1), self.get(id, Part::Index));
        let is_idle = self.is_idle(id);
        self.when(is_idle, |xml| xml.set(id, Part::Index, items.len()));
        self.jump_if(is_busy, busy);
        self.jump_to_index(index, &entries);
        for (left, writes) in items.iter().rev().enumerate() {
            self.place(entries[left + 1]);
            self.perform(id, writes);
            self.set(id, Part::Index, left);
            self.jump(busy);
        }
        self.place(entries[0]);
        self.conclude(id, if_empty, exits);
        self.place(busy);
        self.set(id, Part::Busy, 0);
        self.node(self.child(id), Exits { failure: exits.failure, running, ..Exits::all(exits.running) });
        self.place(running);
        self.set(id, Part::Busy, 1);
        self.jump(exits.running);
    }
}
