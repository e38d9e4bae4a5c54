//! Nav2's control nodes.

use super::{Exits, Part, Xml};
use crate::expr::{ExprId, Graph};
use crate::model::NodeId;
use crate::tick::Fault;

impl Xml<'_, '_> {
    /// Its index is that of the furthest child that has returned Running.
    pub(super) fn pipeline(&mut self, id: NodeId, exits: Exits) {
        let (children, [failed]) = (self.children(id), self.labels());
        let skips = children.iter().all(|child| self.memory[*child].may_skip).then(|| self.counter());
        for (position, &child) in children.iter().enumerate() {
            let own = Exits { failure: failed, ..self.exits() };
            self.node(child, own);
            self.place(own.running);
            let furthest = self.get(id, Part::Index);
            let is_furthest = self.graph().below(furthest, position as f64 + 1.0);
            self.jump_unless(is_furthest, own.success);
            self.set(id, Part::Index, position);
            self.jump(exits.running);
            self.place(own.skipped);
            skips.inspect(|skips| self.increment(*skips));
            self.place(own.success);
        }
        self.stop_children(id);
        let all_skipped = skips.map_or(Graph::FALSE, |skips| self.equals(skips, children.len()));
        self.tick.program.branch(all_skipped, exits.skipped, exits.success);
        self.end(id, failed, exits.failure);
    }

    pub(super) fn nonblocking(&mut self, id: NodeId, exits: Exits) {
        let (busy, [succeeded, failure, skipped]) = (self.counter(), self.labels());
        for &child in self.children(id) {
            let [success, running] = self.labels();
            self.node(child, Exits { success, failure, running, skipped });
            self.place(running);
            self.increment(busy);
            self.place(success);
        }
        let all_succeeded = self.equals(busy, 0);
        self.tick.program.branch(all_succeeded, succeeded, exits.running);
        self.end(id, succeeded, exits.success);
        self.end(id, failure, exits.failure);
        self.place(skipped);
        self.diverge(Fault::SkippedChild(id));
    }

    /// The state variable holds its index.
    pub(super) fn persistent(&mut self, id: NodeId, variable: usize, exits: Exits) {
        let (children, [passed, failure]) = (self.children(id), self.labels());
        let mut entries = self.label_each(children);
        entries.push(passed);
        let slot = self.tick.model.state()[variable].slot;
        let index = self.graph().read(slot);
        self.jump_to_index(index, &entries);
        for (position, &child) in children.iter().enumerate() {
            let [next] = self.labels();
            self.place(entries[position]);
            self.node(child, Exits { failure, running: exits.running, ..Exits::all(next) });
            self.place(next);
            // The index past the last child is cleared at once, so the variable needs no value for it.
            if position + 1 < children.len() {
                let index = self.graph().number(position as f64 + 1.0);
                self.assign(id, &[(variable, index)]);
            }
        }
        for (label, exit) in [(passed, exits.success), (failure, exits.failure)] {
            self.place(label);
            self.stop_children(id);
            self.assign(id, &[(variable, Graph::ZERO)]);
            self.jump(exit);
        }
    }

    /// Its index is 1 while it recovers, and its count is of the recoveries that have succeeded.
    pub(super) fn recovery(&mut self, id: NodeId, retries: ExprId, exits: Exits) {
        let (children, [round, recover, failed]) = (self.children(id), self.labels());
        let [action, remedy] = [(); 2].map(|()| Exits { running: exits.running, ..self.exits() });
        let (retries, count) = (self.at_entry(retries), self.get(id, Part::Count));
        let (may_retry, is_recovering) = (self.graph().less(count, retries), self.is(id, Part::Index, 1));
        self.place(round);
        if self.graph().value(retries).is_none() {
            let is_overdrawn = self.graph().less(retries, count);
            self.jump_if(is_overdrawn, failed);
        }
        self.jump_if(is_recovering, recover);
        self.node(children[0], action);
        self.place(action.failure);
        self.jump_unless(may_retry, failed);
        self.set(id, Part::Index, 1);

        self.place(recover);
        self.node(children[1], Exits { failure: failed, ..remedy });
        self.place(remedy.success);
        let more = self.graph().plus(count, 1.0);
        self.put(id, Part::Count, more);
        self.set(id, Part::Index, 0);
        self.count_round(id, false);
        self.jump(round);

        self.place(remedy.skipped);
        self.set(id, Part::Index, 0);
        self.release(&children[1..]);
        self.jump(exits.failure);
        self.end(id, action.success, exits.success);
        self.end(id, failed, exits.failure);
        self.place(action.skipped);
        self.stop_children(id);
        self.mark_idle(id);
        self.jump(exits.skipped);
    }

    /// Its count is of the children that have failed since one succeeded. That bounds its loop.
    pub(super) fn round_robin(&mut self, id: NodeId, wraps: bool, exits: Exits) {
        let (children, [round, succeeded, exhausted]) = (self.children(id), self.labels());
        let (entries, skips) = (self.label_each(children), self.counter());
        let (index, failures, skipped) =
            (self.get(id, Part::Index), self.get(id, Part::Count), self.graph().read(skips));
        let tried = self.sum(failures, skipped);
        let has_more = if wraps { self.graph().below(tried, children.len() as f64) } else { Graph::TRUE };
        self.place(round);
        self.jump_to_index(index, &entries);
        for (position, &child) in children.iter().enumerate() {
            let (own, [advance]) = (Exits { running: exits.running, ..self.exits() }, self.labels());
            let next = (position + 1) % children.len();
            let is_end = next == 0 && !wraps;
            self.place(entries[position]);
            self.set(id, Part::Index, position);
            self.node(child, own);

            self.place(own.success);
            self.set(id, Part::Index, next);
            if is_end {
                // Without wrapping it fails after its last child, even one that succeeds.
                self.tick.program.choose(self.tick.culprit, id as u32);
            }
            self.jump(if is_end { exhausted } else { succeeded });
            self.place(own.skipped);
            self.increment(skips);
            self.jump(advance);
            self.place(own.failure);
            self.add(id, Part::Count, children.len() as f64);
            self.place(advance);
            self.jump_unless(if is_end { Graph::FALSE } else { has_more }, exhausted);
            self.set(id, Part::Index, next);
            self.jump(if next == 0 { round } else { entries[next] });
        }
        self.place(succeeded);
        self.set(id, Part::Count, 0);
        self.release(children);
        self.jump(exits.success);
        self.place(exhausted);
        self.stop_children(id);
        self.mark_idle(id);
        let all_skipped = if self.memory[id].may_skip { self.equals(skips, children.len()) } else { Graph::FALSE };
        self.tick.program.branch(all_skipped, exits.skipped, exits.failure);
    }
}
