//! What a tick means. This is the only place that knows what the nodes do.
//!
//! A [`Tick`] writes a tree's program in phases, and its caller chooses what to watch between them:
//!
//! 1. [`Tick::decide`] ticks the nodes: statuses, instant effects and memory.
//! 2. [`Tick::set_inputs`] gives the inputs their values for the tick.
//! 3. [`Tick::advance`] moves the state, and yields the [`Machine`] that every evaluator runs.

mod acting;
mod draws;
mod events;
mod halts;
mod leaf;
mod machine;
mod monitor;
mod motion;
mod native;
mod obligation;
mod response;
mod staying;
mod terms;
mod xml;

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use acting::Acting;
pub(crate) use draws::{Environment, Freedom, Site};
use events::Events;
pub(crate) use events::Listening;
pub(crate) use machine::{Breach, Fault, Machine, Stop};
pub(crate) use obligation::{ClaimMachine, Clearance, Hints, Obligation, Watch};
pub(crate) use terms::TermMachine;

use crate::eval::{Exit, Label, ProgramBuilder, StopId};
use crate::expr::{Choice, ExprId, Graph, Node, Slot, SlotKind};
use crate::model::{LeafUse, Model, NodeId, Status, Tree};

/// How much a program records of the tick.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(crate) enum Detail {
    Plain,
    /// Also the state before any instant effect, for [`Tick::observe`].
    Watched,
    /// Also each node's status, in [`Machine::node_statuses`].
    Traced,
}

/// A tick program that is being written.
pub(crate) struct Tick<'a> {
    pub program: ProgramBuilder,
    model: &'a Model,
    tree: &'a Tree,
    stops: IndexSet<Stop>,
    sites: IndexSet<Site>,
    events: Events,
    /// The memory that says whether a trigger is unanswered.
    awaiting: Option<Slot>,
    /// The root's [`Status`].
    status: Choice,
    /// The node that made the root fail.
    culprit: Choice,
    acting: Acting,
    /// Each leaf that can be ticked, with its own clock in place of `elapsed`.
    leaves: FxHashMap<NodeId, LeafUse>,
    /// For each leaf whose motion reads `idle`, whether it was idle in this tick.
    was_idle: FxHashMap<NodeId, Slot>,
    /// Copies of the variables that instant effects assign, from before the tick.
    before: Vec<(Slot, ExprId)>,
    /// Where closures leave each variable's next value.
    closure_results: FxHashMap<usize, Slot>,
    memory: Vec<Slot>,
    tallies: Vec<(Slot, f64)>,
    node_statuses: Vec<Choice>,
}

impl<'a> Tick<'a> {
    /// Starts a program by ticking the nodes.
    pub fn decide(model: &'a Model, tree: &'a Tree, detail: Detail) -> Self {
        Self::listening(model, tree, detail, Listening::default())
    }

    /// The same, for a caller that needs some of their events.
    pub fn listening(model: &'a Model, tree: &'a Tree, detail: Detail, listening: Listening) -> Self {
        Self::in_graph(model.graph().clone(), model, tree, detail, listening)
    }

    /// The same, for a caller that has a copy of the model's graph at hand.
    pub fn in_graph(graph: Graph, model: &'a Model, tree: &'a Tree, detail: Detail, listening: Listening) -> Self {
        let mut program = ProgramBuilder::new(graph);
        let (status, culprit) = (program.graph.new_choice(), program.graph.new_choice());
        let traced_nodes = if detail == Detail::Traced { tree.nodes.len() } else { 0 };
        let node_statuses: Vec<Choice> = (0..traced_nodes).map(|_| program.graph.new_choice()).collect();
        node_statuses.iter().for_each(|choice| program.export(*choice));
        let (stops, leaves, before, closure_results, memory, tallies) = Default::default();
        let acting = Acting::All(Vec::new());
        let mut tick = Self {
            program,
            model,
            tree,
            stops,
            sites: IndexSet::new(),
            events: Events::default(),
            awaiting: None,
            status,
            culprit,
            acting,
            leaves,
            was_idle: FxHashMap::default(),
            before,
            closure_results,
            memory,
            tallies,
            node_statuses,
        };
        tick.listen(listening);
        tick.let_application_write();
        if detail >= Detail::Watched {
            tick.copy_affected_state();
        }
        tick.record_idle_for_motions();

        let (results, decided) = (Status::ALL.map(|_| tick.program.label()), tick.program.label());
        let lower = if tree.nodes[tree.root].xml().is_some() { xml::lower } else { native::lower };
        tick.acting = lower(&mut tick, results);
        for (result, label) in Status::ALL.into_iter().zip(results) {
            tick.program.place(label);
            tick.program.choose(status, result as u32);
            tick.program.jump(decided);
        }
        tick.program.place(decided);
        tick
    }

    fn copy_affected_state(&mut self) {
        let affected: IndexSet<usize> =
            self.tree.under(self.tree.root).into_iter().flat_map(|id| self.tree.nodes[id].affected()).collect();
        for index in affected {
            let slot = self.model.state()[index].slot;
            let value = self.program.graph.read(slot);
            let copy = self.temporary(self.program.graph.slot_kind(slot), value);
            self.before.push((slot, self.program.graph.read(copy)));
        }
    }

    pub fn graph(&mut self) -> &mut Graph {
        &mut self.program.graph
    }

    /// A new slot that holds `value` for the rest of the tick.
    pub fn temporary(&mut self, kind: SlotKind, value: ExprId) -> Slot {
        let slot = self.graph().new_slot(kind);
        self.program.set(slot, value);
        slot
    }

    /// A new piece of discrete state that starts at 0.
    pub fn new_memory(&mut self) -> Slot {
        let slot = self.graph().new_slot(SlotKind::Discrete);
        self.memory.push(slot);
        slot
    }

    /// A new slot that lasts from tick to tick but never steers the run, such as a count or a minimum.
    pub fn new_tally(&mut self, initial: f64) -> Slot {
        let slot = self.graph().new_slot(SlotKind::Unchecked);
        self.tallies.push((slot, initial));
        slot
    }

    pub fn stop(&mut self, stop: Stop) {
        let (index, _) = self.stops.insert_full(stop);
        self.program.exit(Exit::Stop(StopId(index)));
    }

    pub fn stop_if(&mut self, condition: ExprId, stop: Stop) {
        if condition != Graph::FALSE {
            let rest = self.program.only_if(condition);
            self.stop(stop);
            self.program.place(rest);
        }
    }

    /// Ends the run where evaluating `expressions` would compare a NaN.
    pub fn refuse_nan(&mut self, expressions: &[ExprId], node: Option<NodeId>, in_motion: bool) {
        let compares_nan = self.graph().compares_nan(expressions);
        self.stop_if(compares_nan, Stop::Diverged { fault: Fault::ComparesNan(node), in_motion });
    }

    /// Whether the root returned `status`.
    pub fn returned(&mut self, status: Status) -> ExprId {
        let choice = self.status;
        self.graph().add(Node::Chosen(choice, status as u32))
    }

    /// The choice that holds a node's `Status` if it was ticked. It needs [`Detail::Traced`].
    pub fn node_status(&self, node: NodeId) -> Choice {
        self.node_statuses[node]
    }

    /// Runs `finished` where the root returned Success or Failure, with the node that caused a Failure.
    pub fn when_finished(&mut self, mut finished: impl FnMut(&mut Self, Status, Option<NodeId>)) {
        let [success, failure, unexplained, running] = [(); 4].map(|()| self.program.label());
        self.program.switch(
            self.status,
            vec![(Status::Success as u32, success), (Status::Failure as u32, failure)],
            running,
        );
        self.program.place(failure);
        let culprits: Vec<(u32, Label)> =
            self.tree.under(self.tree.root).into_iter().map(|node| (node as u32, self.program.label())).collect();
        self.program.switch(self.culprit, culprits.clone(), unexplained);
        let blamed = culprits.into_iter().map(|(node, label)| (label, Status::Failure, Some(node as NodeId)));
        for (label, status, culprit) in
            blamed.chain([(unexplained, Status::Failure, None), (success, Status::Success, None)])
        {
            self.program.place(label);
            finished(self, status, culprit);
            self.program.jump(running);
        }
        self.program.place(running);
    }

    /// Ends the run where the root has finished.
    pub fn stop_if_finished(&mut self) {
        self.when_finished(|tick, status, culprit| {
            tick.stop(if status == Status::Success { Stop::Success } else { Stop::Failure(culprit) })
        });
    }

    /// An expression of a claim, as it reads at the start of this tick. It needs [`Detail::Watched`].
    pub fn observe(&mut self, expression: ExprId) -> ExprId {
        let mut values = [self.observations_in(expression), self.before.clone()].concat();
        let guards = self.acting.guards(&mut self.program.graph);
        for (name, slot) in &self.model.0.scope.acting {
            let uses: Vec<ExprId> =
                guards.iter().filter(|(node, _)| self.leaves[node].name == *name).map(|(_, guard)| *guard).collect();
            let acts = self.graph().any(&uses);
            values.push((*slot, self.graph().stored(acts)));
        }
        self.graph().substitute(&[expression], &values)[0]
    }
}
