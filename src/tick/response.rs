//! The monitor of a claim with `after`: whenever a trigger holds, a goal holds then or later.

use super::{Breach, Stop, Tick};
use crate::expr::{Binary, ExprId, Graph, Slot};
use crate::model::During;

impl Tick<'_> {
    /// Without `patience`, in ticks, only the end of the tree's run breaks the claim here.
    pub(super) fn expect_answers(&mut self, trigger: ExprId, goal: ExprId, patience: Option<u64>, during: During) {
        let (mut trigger, goal) = (self.observe(trigger), self.observe(goal));
        self.refuse_nan(&[trigger, goal], None, false);
        let awaiting = self.new_memory();
        let clock = if let During::Ticks(last) = during { Some((self.new_memory(), last as f64 + 1.0)) } else { None };
        let graph = self.graph();
        let (mut writes, mut is_over) = (Vec::new(), Graph::FALSE);
        if let Some((clock, end)) = clock {
            let (now, end) = (graph.read(clock), graph.number(end));
            let (is_watched, later) = (graph.less(now, end), graph.plus(now, 1.0));
            (trigger, is_over) = (graph.and(is_watched, trigger), graph.not(is_watched));
            writes.push((clock, graph.binary(Binary::Min, later, end)));
        }
        let (waits, is_unmet) = (graph.flag(awaiting), graph.not(goal));
        let is_due = graph.or(waits, trigger);
        let waits_on = graph.and(is_due, is_unmet);
        writes.push((awaiting, graph.stored(waits_on)));
        let is_answered = graph.not(waits);
        let is_met = graph.and(is_over, is_answered);
        self.program.assign(writes);
        self.awaiting = Some(awaiting);

        if let Some(patience) = patience {
            // The oldest trigger is the first to be late.
            let age = self.new_memory();
            let (waited, longer) = self.wait(age, waits);
            let is_last = self.graph().is(waited, patience as f64);
            let is_late = self.graph().and(waits, is_last);
            self.stop_if(is_late, Stop::Broken(Breach::Unanswered));
            self.program.set(age, longer);
        }
        if during == During::Run {
            self.when_finished(|tick, _, _| {
                tick.stop_if(waits, Stop::Broken(Breach::Unanswered));
                tick.stop(Stop::Met);
            });
        }
        self.stop_if(is_met, Stop::Met);
    }

    /// The ticks of a wait that the slot has counted, and what it counts after this tick.
    fn wait(&mut self, slot: Slot, waits: ExprId) -> (ExprId, ExprId) {
        let graph = self.graph();
        let waited = graph.read(slot);
        let longer = graph.plus(waited, 1.0);
        (waited, graph.select(waits, longer, Graph::ZERO))
    }

    /// A tally of the most ticks that a trigger has waited, if the claim has one.
    pub(super) fn longest_wait(&mut self) -> Option<Slot> {
        let awaiting = self.awaiting?;
        let (age, longest, waits) = (self.new_tally(0.0), self.new_tally(0.0), self.graph().flag(awaiting));
        let (_, longer) = self.wait(age, waits);
        let so_far = self.graph().read(longest);
        let most = self.graph().binary(Binary::Max, so_far, longer);
        self.program.assign(vec![(age, longer), (longest, most)]);
        Some(longest)
    }
}
