//! The parallel nodes of BehaviorTree.CPP 4.

use super::{Exits, Part, Xml};
use crate::eval::Label;
use crate::expr::{ExprId, Graph, Slot};
use crate::model::NodeId;

impl Xml<'_, '_> {
    /// Ticks the child at `position` unless it has finished, and goes to the exit of its result.
    /// One that finished earlier goes to `earlier`, by its Success or Failure.
    pub(super) fn tick_unfinished(&mut self, id: NodeId, position: usize, earlier: [Label; 2], exits: Exits) {
        let [unfinished, success, failure] = self.labels();
        let result = self.get(id, Part::Result(position));
        self.jump_to_index(result, &[unfinished, earlier[0], earlier[1]]);
        self.place(unfinished);
        self.node(self.children(id)[position], Exits { success, failure, ..exits });
        for (label, code, exit) in [(success, 1, exits.success), (failure, 2, exits.failure)] {
            self.place(label);
            self.set(id, Part::Result(position), code);
            self.jump(exit);
        }
    }

    /// Counts of the children that succeeded, failed and were skipped. The first two start from earlier ticks.
    fn count_results(&mut self, id: NodeId) -> [Slot; 3] {
        let counts = [(); 3].map(|()| self.counter());
        for position in 0..self.children(id).len() {
            for (code, count) in [(1, counts[0]), (2, counts[1])] {
                let has_result = self.is(id, Part::Result(position), code);
                self.when(has_result, |xml| xml.increment(count));
            }
        }
        counts
    }

    fn tick_and_count(&mut self, id: NodeId, position: usize, counts: [Slot; 3]) {
        let own = self.exits();
        self.tick_unfinished(id, position, [own.running; 2], own);
        for (label, count) in [own.success, own.failure, own.skipped].into_iter().zip(counts) {
            self.place(label);
            self.increment(count);
            self.jump(own.running);
        }
        self.place(own.running);
    }

    /// Whether `failures` are `fatal`, or leave fewer children than are `needed`.
    pub(super) fn is_lost(&mut self, id: NodeId, failures: ExprId, needed: ExprId, fatal: ExprId) -> ExprId {
        let (taken, children) = (self.sum(failures, needed), self.children(id).len());
        let graph = self.graph();
        let children = graph.number(children as f64);
        let (too_few_left, is_fatal) = (graph.less(children, taken), graph.equal(failures, fatal));
        graph.or(too_few_left, is_fatal)
    }

    /// A port as it reads before any child is ticked.
    pub(super) fn at_entry(&mut self, setting: ExprId) -> ExprId {
        if self.graph().value(setting).is_some() {
            return setting;
        }
        let slot = self.counter();
        self.tick.program.set(slot, setting);
        self.graph().read(slot)
    }

    pub(super) fn parallel(&mut self, id: NodeId, needed: ExprId, fatal: ExprId, counts_skips: ExprId, exits: Exits) {
        let (children, [won, lost]) = (self.children(id).len(), self.labels());
        let (needed, fatal, counts_skips) = (self.at_entry(needed), self.at_entry(fatal), self.snapshot(counts_skips));
        self.start(id);
        let counts = self.count_results(id);
        let [successes, failures, skips] = counts.map(|count| self.graph().read(count));
        let with_skips = self.sum(successes, skips);
        let counted = self.graph().select(counts_skips, with_skips, successes);
        let (is_won, is_lost) = (self.graph().at_most(needed, counted), self.is_lost(id, failures, needed, fatal));
        for position in 0..children {
            self.tick_and_count(id, position, counts);
            self.jump_if(is_won, won);
            self.jump_if(is_lost, lost);
        }
        let all_skipped = self.equals(counts[2], children);
        let all_skipped = if self.memory[id].may_skip { all_skipped } else { Graph::FALSE };
        self.tick.program.branch(all_skipped, exits.skipped, exits.running);
        self.end(id, won, exits.success);
        self.end(id, lost, exits.failure);
    }

    pub(super) fn parallel_all(&mut self, id: NodeId, fatal: ExprId, exits: Exits) {
        let (children, fatal) = (self.children(id).len(), self.at_entry(fatal));
        self.start(id);
        let counts = self.count_results(id);
        (0..children).for_each(|position| self.tick_and_count(id, position, counts));
        if self.memory[id].may_skip {
            let all_skipped = self.equals(counts[2], children);
            self.jump_if(all_skipped, exits.skipped);
        }
        let [successes, failures, skips] = counts.map(|count| self.graph().read(count));
        let finished = self.sum(successes, failures);
        let accounted = self.sum(finished, skips);
        let (is_open, is_won) = (self.graph().below(accounted, children as f64), self.graph().less(failures, fatal));
        self.jump_if(is_open, exits.running);
        self.stop_children(id);
        self.tick.program.branch(is_won, exits.success, exits.failure);
    }
}
