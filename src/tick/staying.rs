//! The monitor of a claim with `stays`: from some tick on, a goal holds for ever.

use super::{Breach, Stop, Tick, Watch};
use crate::expr::{Binary, ExprId, Graph, Slot};

/// What the monitor keeps.
#[derive(Clone, Copy, Default)]
pub(super) struct Staying {
    /// Where no tick is given: memory that is 1 if the goal failed in the last tick.
    pub straying: Option<Slot>,
    /// Under [`Watch::Figures`], the tick after the last in which it failed.
    pub settled_at: Option<Slot>,
}

impl Tick<'_> {
    /// Without a tick `from` which the goal must hold, no stop tells that it does not stay.
    pub(super) fn expect_staying(&mut self, goal: ExprId, from: Option<u64>, watch: Watch) -> Staying {
        let goal = self.observe(goal);
        self.refuse_nan(&[goal], None, false);
        let (strays, mut staying) = (self.graph().not(goal), Staying::default());
        if watch == Watch::Figures {
            // As memory, the count keeps a run that goes round a cycle from being cut short.
            let (clock, settled_at) = (self.new_memory(), self.new_tally(0.0));
            let graph = self.graph();
            let (now, so_far) = (graph.read(clock), graph.read(settled_at));
            let later = graph.plus(now, 1.0);
            let settled = graph.select(strays, later, so_far);
            self.program.assign(vec![(clock, later), (settled_at, settled)]);
            staying.settled_at = Some(settled_at);
        }
        let slot = self.new_memory();
        let graph = self.graph();
        match from {
            Some(first) => {
                let (now, first) = (graph.read(slot), graph.number(first as f64));
                let (is_due, later) = (graph.at_most(first, now), graph.plus(now, 1.0));
                let (is_late, later) = (graph.and(is_due, strays), graph.binary(Binary::Min, later, first));
                self.stop_if(is_late, Stop::Broken(Breach::Strays));
                self.program.set(slot, later);
            }
            None => {
                let flag = graph.select(strays, Graph::ONE, Graph::ZERO);
                self.program.set(slot, flag);
                staying.straying = Some(slot);
            }
        }
        staying
    }
}
