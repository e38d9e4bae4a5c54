//! Measurements of a run, written into its program so that they cost what its branches cost.

use super::{Breach, Stop, Tick};
use crate::expr::{Binary, ExprId, Graph, Slot, SlotKind};
use crate::model::NodeId;

impl Tick<'_> {
    /// One slot for each seat: the node of the leaf that acts there plus 1, or 0.
    pub fn record_acting(&mut self) -> Vec<Slot> {
        let seats: Vec<Slot> =
            (0..self.acting.width()).map(|_| self.temporary(SlotKind::Discrete, Graph::ZERO)).collect();
        self.for_each_acting(|tick, node, seat| {
            let code = tick.graph().number(node as f64 + 1.0);
            tick.program.set(seats[seat], code);
        });
        seats
    }

    /// The leaves that the values of [`record_acting`](Self::record_acting) stand for.
    pub fn recorded_leaves(seats: impl IntoIterator<Item = f64>) -> Vec<NodeId> {
        seats.into_iter().filter_map(|code| (code as NodeId).checked_sub(1)).collect()
    }

    /// A tally of the changes of acting leaves between the ticks that come here.
    /// It reads −1 until the first such tick.
    pub fn count_switches(&mut self) -> Slot {
        let seats = self.record_acting();
        let (switches, last) = (self.new_tally(-1.0), seats.iter().map(|_| self.new_tally(-1.0)).collect::<Vec<_>>());
        let graph = self.graph();
        let now: Vec<ExprId> = seats.iter().map(|seat| graph.read(*seat)).collect();
        let differs = |(last, now): (&Slot, &ExprId)| {
            let last = graph.read(*last);
            let same = graph.equal(last, *now);
            graph.not(same)
        };
        let differences: Vec<ExprId> = last.iter().zip(&now).map(differs).collect();
        let (changed, so_far) = (graph.any(&differences), graph.read(switches));
        let more = graph.plus(so_far, 1.0);
        let after = self.program.only_if(changed);
        self.program.assign(last.into_iter().zip(now).chain([(switches, more)]).collect());
        self.program.place(after);
        switches
    }

    /// A tally of the least value of `value`. It starts at infinity.
    pub fn least(&mut self, value: ExprId) -> Slot {
        let least = self.new_tally(f64::INFINITY);
        self.lower(least, value);
        least
    }

    fn lower(&mut self, least: Slot, value: ExprId) {
        let so_far = self.graph().read(least);
        let lowered = self.graph().binary(Binary::Min, so_far, value);
        self.program.set(least, lowered);
    }

    fn is_action(&self, node: NodeId) -> bool {
        !self.leaves[&node].is_condition()
    }

    /// A tally of the fewest ticks that an action rested between two in which it acted.
    pub fn least_rest(&mut self) -> Slot {
        let (least, now) = (self.new_tally(f64::INFINITY), self.new_tally(0.0));
        let clock = self.graph().read(now);
        let later = self.graph().plus(clock, 1.0);
        self.for_each_acting(|tick, node, _| {
            if tick.is_action(node) {
                // The tick after the one in which the action last acted.
                let resting_since = tick.new_tally(f64::NEG_INFINITY);
                let graph = tick.graph();
                let since = graph.read(resting_since);
                let (rest, has_rested) = (graph.binary(Binary::Sub, clock, since), graph.less(since, clock));
                let after = tick.program.only_if(has_rested);
                tick.lower(least, rest);
                tick.program.place(after);
                tick.program.set(resting_since, later);
            }
        });
        self.program.set(now, later);
        least
    }

    /// Ends the run where an action acts again after a rest of fewer than `ticks`.
    /// Unlike [`least_rest`](Self::least_rest) it needs only finite memory, as a proof does.
    pub fn refuse_short_rests(&mut self, ticks: u64) {
        for (node, acts) in self.acting.guards(&mut self.program.graph) {
            if !self.is_action(node) {
                continue;
            }
            // The ticks that the action must still rest if it stops now.
            let slot = self.new_memory();
            let graph = self.graph();
            let (owed, full) = (graph.read(slot), graph.number(ticks as f64));
            let (has_stopped, owes) = (graph.less(owed, full), graph.less(Graph::ZERO, owed));
            let is_resting = graph.and(has_stopped, owes);
            let too_soon = graph.and(acts, is_resting);
            let less = graph.plus(owed, -1.0);
            let less = graph.binary(Binary::Max, less, Graph::ZERO);
            let next = graph.select(acts, full, less);
            self.stop_if(too_soon, Stop::Broken(Breach::ShortRest(node)));
            self.program.set(slot, next);
        }
    }
}
