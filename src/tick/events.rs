//! The events of nodes, and the monitors that remember the past for a claim.
//!
//! An event is a choice, so it is clear again in the next tick. A monitor of the past is a slot of memory that each
//! tick updates from its own last value, as in the synthesis of Havelund and Roşu (2002).

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Tick;
use crate::expr::{Binary, Choice, ExprId, Graph, Node, Slot, SlotKind};
use crate::model::{Event, NamedEvent, NodeId, Observation, Status};

impl Event {
    pub const ALL: [Self; 6] = [Self::Ticked, Self::Started, Self::Succeeded, Self::Failed, Self::Ran, Self::Halted];

    pub fn of(status: Status) -> Self {
        [Self::Succeeded, Self::Failed, Self::Ran][status as usize]
    }

    /// The mark of this event of a node.
    pub fn mark(self, node: NodeId) -> usize {
        node * Self::ALL.len() + self as usize
    }

    pub fn of_mark(mark: usize) -> (NodeId, Self) {
        (mark / Self::ALL.len(), Self::ALL[mark % Self::ALL.len()])
    }
}

/// What a program is to notice as it ticks the nodes.
#[derive(Clone, Copy, Default)]
pub struct Listening<'e> {
    /// Every expression that [`Tick::observe`] will be given.
    pub claims: &'e [ExprId],
    /// Events that leave their [`Event::mark`].
    pub marks: &'e [(NodeId, Event)],
}

#[derive(Default)]
pub(super) struct Events {
    claims: Vec<ExprId>,
    marked: FxHashSet<(NodeId, Event)>,
    /// The choice that is made once an event has happened.
    flags: IndexMap<NamedEvent, Choice>,
    raised: FxHashMap<(NodeId, Event), Vec<Choice>>,
    /// For the flags of two events, a choice that is made if the first is raised while the second is not.
    orders: IndexMap<(Choice, Choice), Choice>,
    /// The nodes of which it is asked whether they are Running, with the answer once the tick has been decided.
    pub running: IndexMap<NodeId, ExprId>,
    /// The value in this tick of each observation that has been made.
    values: IndexMap<Slot, ExprId>,
}

impl Events {
    pub fn hears(&self, node: NodeId, event: Event) -> bool {
        self.marked.contains(&(node, event)) || self.raised.contains_key(&(node, event))
    }

    /// Whether it matters if the node was Running.
    pub fn follows(&self, node: NodeId) -> bool {
        self.hears(node, Event::Started) || self.hears(node, Event::Halted) || self.running.contains_key(&node)
    }
}

impl Tick<'_> {
    pub(super) fn listen(&mut self, Listening { claims, marks }: Listening) {
        (self.events.claims, self.events.marked) = (claims.to_vec(), marks.iter().copied().collect());
        for (_, observation) in self.model.0.scope.observations.under(self.model.graph(), claims) {
            match observation {
                Observation::Happened(event) => _ = self.flag(event),
                Observation::Before(first, second) => {
                    let flags = (self.flag(first), self.flag(second));
                    self.events.orders.insert(flags, self.program.graph.new_choice());
                }
                Observation::Running(name) => {
                    self.events.running.extend(self.tree.called(name).into_iter().map(|node| (node, Graph::FALSE)))
                }
                _ => {}
            }
        }
    }

    fn flag(&mut self, event: &NamedEvent) -> Choice {
        *self.events.flags.entry(event.clone()).or_insert_with(|| {
            let flag = self.program.graph.new_choice();
            for node in self.tree.called(&event.1) {
                self.events.raised.entry((node, event.0)).or_default().push(flag);
            }
            flag
        })
    }

    fn is_raised(&mut self, flag: Choice) -> ExprId {
        self.graph().add(Node::Chosen(flag, 1))
    }

    /// The event happens here.
    pub(super) fn announce(&mut self, node: NodeId, event: Event) {
        if self.events.marked.contains(&(node, event)) {
            self.program.mark(event.mark(node));
        }
        let Some(flags) = self.events.raised.get(&(node, event)).cloned() else { return };
        flags.iter().for_each(|flag| self.program.choose(*flag, 1));
        for ((_, second), order) in self.events.orders.clone().into_iter().filter(|order| flags.contains(&order.0.0)) {
            let is_late = self.is_raised(second);
            let is_first = self.graph().not(is_late);
            let after = self.program.only_if(is_first);
            self.program.choose(order, 1);
            self.program.place(after);
        }
    }

    /// The node starts here, unless it `is_running`.
    pub(super) fn announce_start(&mut self, node: NodeId, is_running: ExprId) {
        if self.events.hears(node, Event::Started) {
            let starts = self.graph().not(is_running);
            let after = self.program.only_if(starts);
            self.announce(node, Event::Started);
            self.program.place(after);
        }
    }

    /// The value of each observation in the expression. The first call for one updates its monitor, so it must come
    /// where every run passes that goes on.
    pub(super) fn observations_in(&mut self, expression: ExprId) -> Vec<(Slot, ExprId)> {
        let observations = &self.model.0.scope.observations;
        let read = self.program.graph.slots_read([expression]);
        let value = |slot: Slot| {
            let observation = observations.of(slot)?;
            if !self.events.values.contains_key(&slot) {
                let value = self.monitor(slot, observation);
                let value = self.graph().stored(value);
                self.events.values.insert(slot, value);
            }
            Some((slot, self.events.values[&slot]))
        };
        read.into_iter().filter_map(value).collect()
    }

    /// The expression with its observations filled in. It reads the state as it is wherever it is evaluated.
    pub(super) fn recall(&mut self, expression: ExprId) -> ExprId {
        let values = self.observations_in(expression);
        self.graph().substitute(&[expression], &values)[0]
    }

    fn operand(&mut self, predicate: ExprId) -> ExprId {
        let predicate = self.observe(predicate);
        self.refuse_nan(&[predicate], None, false);
        predicate
    }

    fn monitor(&mut self, own: Slot, observation: &Observation) -> ExprId {
        match *observation {
            Observation::Happened(ref event) => self.is_raised(self.events.flags[event]),
            Observation::Before(ref first, ref second) => {
                let flags = (self.events.flags[first], self.events.flags[second]);
                let (was_first, followed) = (self.is_raised(self.events.orders[&flags]), self.is_raised(flags.1));
                self.graph().and(was_first, followed)
            }
            Observation::Running(ref name) => {
                let uses: Vec<ExprId> = self.tree.called(name).iter().map(|node| self.events.running[node]).collect();
                self.graph().any(&uses)
            }
            Observation::AfterEffects(slot) => self.graph().read(slot),
            Observation::Previously(p) => {
                let (p, memory) = (self.operand(p), self.new_memory());
                let (last, now) = (self.graph().read(memory), self.graph().stored(p));
                let last = self.temporary(SlotKind::Discrete, last);
                self.program.set(memory, now);
                self.graph().flag(last)
            }
            Observation::Since(p, q) => {
                let (p, q, memory) = (self.operand(p), self.operand(q), self.new_memory());
                let graph = self.graph();
                let holds = graph.flag(memory);
                let goes_on = graph.and(holds, p);
                let now = graph.or(goes_on, q);
                let now = graph.stored(now);
                self.program.set(memory, now);
                holds
            }
            Observation::Held(p, seconds) => {
                let seconds = self.model.0.scope.value(seconds).value;
                let ticks = self.model.clock().ticks_up(seconds) as f64 + 1.0;
                let run = self.count(p, ticks, false);
                self.graph().is(run, ticks)
            }
            Observation::Count(p) => {
                let observations = &self.model.0.scope.observations;
                let greatest = observations.greatest_compared(self.model.graph(), &self.events.claims, own);
                self.count(p, greatest.unwrap_or(f64::INFINITY).floor().min(1e15) + 1.0, true)
            }
        }
    }

    /// Counts the ticks in which `p` holds, up to `most`. Any other tick clears the count, unless it `lasts`.
    fn count(&mut self, p: ExprId, most: f64, lasts: bool) -> ExprId {
        let (p, memory) = (self.operand(p), self.new_memory());
        let graph = self.graph();
        let count = graph.read(memory);
        let (more, most) = (graph.plus(count, 1.0), graph.number(most));
        let more = graph.binary(Binary::Min, more, most);
        let now = graph.select(p, more, if lasts { count } else { Graph::ZERO });
        self.program.set(memory, now);
        count
    }
}
