//! The rules of BehaviorTree.CPP's and Nav2's nodes.
//!
//! As in the library, each node stores a status, and a parent resets its children, which halts those
//! that are Running. A node is written as code that ends by jumping to the exit of what it returns.
//! This file has what holds for every node: the driver, preconditions and postconditions.

mod acting;
mod events;
mod free;
mod leaves;
mod memory;
mod nav2;
mod nav2_gates;
mod timers;
mod v3;
mod v4_control;
mod v4_decorators;
mod v4_parallel;

use memory::{Memory, Part};

use super::{Acting, Fault, Freedom, Stop, Tick};
use crate::eval::Label;
use crate::expr::{Binary, ExprId, Graph, Slot, SlotKind};
use crate::limits;
use crate::model::xml::{Effect, Returned, Script, XmlNode, XmlRule};
use crate::model::{Event, NodeId, Status};

/// Where a node goes with each thing that it can return.
#[derive(Clone, Copy)]
struct Exits {
    success: Label,
    failure: Label,
    running: Label,
    skipped: Label,
}

impl Exits {
    fn all(label: Label) -> Self {
        Self { success: label, failure: label, running: label, skipped: label }
    }

    fn of(self, returned: Returned) -> Label {
        [self.success, self.failure, self.running, self.skipped][returned as usize]
    }

    fn status(self, status: Status) -> Label {
        [self.success, self.failure, self.running][status as usize]
    }

    /// With Success and Failure exchanged unless `first` is Success, so that a Fallback is written as a Sequence.
    fn led_by(self, first: Status) -> Self {
        if first == Status::Success { self } else { Self { success: self.failure, failure: self.success, ..self } }
    }
}

struct Xml<'t, 'a> {
    tick: &'t mut Tick<'a>,
    /// By node.
    memory: Vec<Memory>,
    /// The wake-up flag, if the driver heeds it and a node can raise it.
    wake_up: Option<Slot>,
    /// The rounds that this tick's loops have taken, and how many they may.
    rounds: (Slot, u64),
    counts_rounds: bool,
    /// The nodes that watch for writes, each with its variable.
    watchers: Vec<(NodeId, usize)>,
    /// The records of entries' types that are kept.
    records: Vec<Slot>,
    /// The Timeouts that can expire after a pass, each with whether it does in this tick.
    late_timeouts: Vec<(NodeId, Slot)>,
}

/// Ticks the tree, and jumps to the label of the root's status.
pub fn lower(tick: &mut Tick, results: [Label; 3]) -> Acting {
    let root = tick.tree.root;
    let rounds = (tick.temporary(SlotKind::Discrete, Graph::ZERO), 0);
    let records = tick.tree.nodes.iter().filter_map(|node| node.xml()).flat_map(|xml| xml.records.clone()).collect();
    let (memory, watchers, late_timeouts) = Default::default();
    let mut xml = Xml { tick, memory, wake_up: None, rounds, counts_rounds: true, watchers, records, late_timeouts };
    let driver = xml.xml(root).driver;
    xml.rounds.1 = (limits::ROUNDS + xml.bounded_rounds(root)).min(limits::BOUNDED_ROUNDS);
    xml.allocate(driver.passes_again);
    // A count that cannot run out only tells apart runs that are otherwise alike, of which draws make many.
    xml.counts_rounds = !xml.tick.model.has_draws() || xml.may_run_out_of_rounds();
    xml.tick.memory.extend(&xml.records);
    xml.let_time_pass();

    let [pass, decided, success, failure] = xml.labels();
    let status = xml.graph().new_choice();
    xml.place(pass);
    let exits = xml.exits();
    xml.node(root, exits);
    // A skipped root ends the driver's loop, and Nav2 reports a failure.
    xml.place(exits.skipped);
    xml.conclude(root, Returned::Failure, exits);
    for (label, result) in [(exits.success, Status::Success), (exits.failure, Status::Failure)] {
        xml.place(label);
        xml.tick.program.choose(status, if driver.loops { Status::Running } else { result } as u32);
        xml.jump(decided);
    }
    xml.place(exits.running);
    if let Some(flag) = xml.wake_up {
        let is_up = xml.graph().flag(flag);
        xml.when(is_up, |xml| {
            xml.tick.program.set(flag, Graph::ZERO);
            xml.jump(pass);
        });
        xml.expire_late_timeouts(pass);
    }
    xml.place(decided);
    xml.tell_who_runs();
    let acting = xml.running_leaves();
    xml.tick.program.switch(
        status,
        vec![(Status::Success as u32, success), (Status::Failure as u32, failure)],
        results[2],
    );
    xml.forward(success, results[0]);
    xml.forward(failure, results[1]);
    acting
}

impl<'a> Xml<'_, 'a> {
    fn xml(&self, id: NodeId) -> &'a XmlNode {
        self.tick.tree.nodes[id].xml().expect("every node of a tree file is of that kind")
    }

    fn children(&self, id: NodeId) -> &'a [NodeId] {
        &self.tick.tree.nodes[id].children
    }

    fn child(&self, id: NodeId) -> NodeId {
        self.children(id)[0]
    }

    fn graph(&mut self) -> &mut Graph {
        self.tick.graph()
    }

    fn labels<const N: usize>(&mut self) -> [Label; N] {
        [(); N].map(|()| self.tick.program.label())
    }

    fn label_each(&mut self, nodes: &[NodeId]) -> Vec<Label> {
        nodes.iter().map(|_| self.tick.program.label()).collect()
    }

    fn exits(&mut self) -> Exits {
        let [success, failure, running, skipped] = self.labels();
        Exits { success, failure, running, skipped }
    }

    fn place(&mut self, label: Label) {
        self.tick.program.place(label);
    }

    fn jump(&mut self, to: Label) {
        self.tick.program.jump(to);
    }

    fn jump_if(&mut self, condition: ExprId, to: Label) {
        self.tick.program.jump_if(condition, to);
    }

    fn jump_unless(&mut self, condition: ExprId, to: Label) {
        let [rest] = self.labels();
        self.tick.program.branch(condition, rest, to);
        self.place(rest);
    }

    fn forward(&mut self, from: Label, to: Label) {
        self.place(from);
        self.jump(to);
    }

    fn when(&mut self, condition: ExprId, steps: impl FnOnce(&mut Self)) {
        if condition != Graph::FALSE {
            let after = self.tick.program.only_if(condition);
            steps(self);
            self.place(after);
        }
    }

    /// Jumps to the label at `index`, or to the last if that is beyond them.
    fn jump_to_index(&mut self, index: ExprId, labels: &[Label]) {
        self.search(index, labels, 0);
    }

    fn search(&mut self, index: ExprId, labels: &[Label], first: usize) {
        let (low, high) = labels.split_at(labels.len() / 2);
        if low.is_empty() {
            return self.jump(high[0]);
        }
        let is_low = self.graph().below(index, (first + low.len()) as f64);
        self.when(is_low, |xml| xml.search(index, low, first));
        self.search(index, high, first + low.len());
    }

    /// A count that lasts for this tick of a node.
    fn counter(&mut self) -> Slot {
        self.tick.temporary(SlotKind::Discrete, Graph::ZERO)
    }

    fn increment(&mut self, slot: Slot) {
        let value = self.graph().read(slot);
        let more = self.graph().plus(value, 1.0);
        self.tick.program.set(slot, more);
    }

    fn equals(&mut self, slot: Slot, number: usize) -> ExprId {
        let value = self.graph().read(slot);
        self.graph().is(value, number as f64)
    }

    fn sum(&mut self, a: ExprId, b: ExprId) -> ExprId {
        self.graph().binary(Binary::Add, a, b)
    }

    /// The present value of a predicate, whatever is assigned later.
    fn snapshot(&mut self, predicate: ExprId) -> ExprId {
        if self.graph().value(predicate).is_some() {
            return predicate;
        }
        let stored = self.graph().stored(predicate);
        let slot = self.tick.temporary(SlotKind::Discrete, stored);
        self.graph().flag(slot)
    }

    /// Returns what the node decided on by itself, so that it is the cause of any Failure.
    fn conclude(&mut self, id: NodeId, returned: Returned, exits: Exits) {
        if returned == Returned::Failure {
            self.tick.program.choose(self.tick.culprit, id as u32);
        }
        self.jump(exits.of(returned));
    }

    fn diverge(&mut self, fault: Fault) {
        self.tick.stop(Stop::Diverged { fault, in_motion: false });
    }

    /// An upper estimate of the rounds that loops with a count can take in one tick.
    fn bounded_rounds(&self, id: NodeId) -> u64 {
        let times = match &self.xml(id).rule {
            XmlRule::Count { times, .. } => times.greatest.max(1.0),
            XmlRule::Recovery { retries } => retries.greatest + 1.0,
            _ => 1.0,
        };
        let once = 1 + self.children(id).iter().map(|child| self.bounded_rounds(*child)).sum::<u64>();
        once.saturating_mul(times as u64).min(limits::BOUNDED_ROUNDS)
    }

    fn may_run_out_of_rounds(&self) -> bool {
        let is_endless = |id| matches!(&self.xml(id).rule, XmlRule::Count { times, .. } if times.least < 0.0);
        let yields =
            |id| matches!(self.xml(id).rule, XmlRule::Chain { yields: true, .. } | XmlRule::Count { yields: true, .. });
        let loops = |id| is_endless(id) || (self.wake_up.is_some() && yields(id));
        self.rounds.1 >= limits::BOUNDED_ROUNDS || (0..self.tick.tree.nodes.len()).any(loops)
    }

    /// Counts a round of a loop, and ends the run if there have been too many. A node that `is_endless`
    /// gives up sooner than the others, so that it is the one named.
    fn count_round(&mut self, id: NodeId, is_endless: bool) {
        if self.xml(id).driver.is_untimed {
            // The draw makes each round a moment of its own, so that a search sees the loop as a cycle.
            let drawn = self.tick.draw(id, Freedom::Move, 2);
            let is_cut_off = self.graph().is(drawn, 0.0);
            return self.when(is_cut_off, |xml| xml.diverge(Fault::NeverReturns { node: id, rounds: 0 }));
        }
        if !self.counts_rounds {
            return;
        }
        let (slot, most) = self.rounds;
        let most = if is_endless { most } else { 2 * most };
        self.increment(slot);
        let (rounds, bound) = (self.graph().read(slot), self.graph().number(most as f64));
        let too_many = self.graph().less(bound, rounds);
        self.when(too_many, |xml| xml.diverge(Fault::NeverReturns { node: id, rounds: most - most % limits::ROUNDS }));
    }

    fn wake(&mut self) {
        if let Some(flag) = self.wake_up {
            self.tick.program.set(flag, Graph::ONE);
        }
    }

    /// Returns Running, and asks the driver for another pass.
    fn give_way(&mut self, id: NodeId, is_endless: bool, exits: Exits) {
        if self.wake_up.is_some() {
            self.count_round(id, is_endless);
        }
        self.wake();
        self.jump(exits.running);
    }

    /// Assigns the variables one after the other.
    fn assign(&mut self, id: NodeId, writes: &[(usize, ExprId)]) {
        writes.iter().for_each(|write| self.tick.assign_at_once(id, &[*write]));
        self.note_writes(writes);
    }

    /// Takes the steps of a script.
    fn perform(&mut self, id: NodeId, effects: &[Effect]) {
        for effect in effects {
            match *effect {
                Effect::Assign { variable, value, record } => {
                    // Each may depend on what the other overwrites.
                    let record = record.filter(|record| self.records.contains(&record.0));
                    let record = record.map(|(slot, code)| (slot, self.at_entry(code)));
                    self.assign(id, &[(variable, value)]);
                    self.tick.program.assign(record.into_iter().collect());
                }
                Effect::Record(slot, code) if self.records.contains(&slot) => self.tick.program.set(slot, code),
                Effect::Record(..) => {}
                Effect::Draw(slot) => self.tick.draw_among(id, Freedom::Gate, vec![Graph::ZERO, Graph::ONE], slot),
                Effect::Throw(condition, ref reason) => {
                    self.tick.refuse_nan(&[condition], Some(id), false);
                    self.when(condition, |xml| xml.diverge(Fault::Throws { node: id, reason: reason.clone() }));
                }
            }
        }
    }

    /// Runs a script, and returns whether it holds.
    fn run(&mut self, id: NodeId, script: &Script) -> ExprId {
        self.perform(id, &script.effects);
        self.tick.refuse_nan(&[script.holds], Some(id), false);
        script.holds
    }

    fn node(&mut self, id: NodeId, exits: Exits) {
        let (hooks, own) = (&self.xml(id).hooks, self.exits());
        self.preconditions(id, own);
        self.announce_entry(id);
        self.clear_on_entry(id);
        self.perform(id, &self.xml(id).checks);
        self.take_liberties(id);
        self.rule(id, own);
        for (returned, effects) in [(Returned::Success, &hooks.on_success), (Returned::Failure, &hooks.on_failure)] {
            self.place(own.of(returned));
            self.perform(id, effects);
            self.set(id, Part::Failed, usize::from(returned == Returned::Failure));
            self.store_finished(id);
            self.leave(id, returned, exits);
        }
        self.place(own.running);
        self.store_running(id);
        self.leave(id, Returned::Running, exits);
        self.forward(own.skipped, exits.skipped);
    }

    fn leave(&mut self, id: NodeId, returned: Returned, exits: Exits) {
        self.tick.announce(id, Event::of(Status::ALL[returned as usize]));
        if let Some(&traced) = self.tick.node_statuses.get(id) {
            self.tick.program.choose(traced, returned as u32);
        }
        self.jump(exits.of(returned));
    }

    fn preconditions(&mut self, id: NodeId, exits: Exits) {
        let hooks = &self.xml(id).hooks;
        if !hooks.has_preconditions() {
            return;
        }
        let ([go_ahead], is_idle, is_running) = (self.labels(), self.is_idle(id), self.is_running(id));
        self.when(is_idle, |xml| {
            for (test, returned) in &hooks.overrides {
                let holds = xml.run(id, test);
                xml.when(holds, |xml| xml.conclude(id, *returned, exits));
            }
        });
        if let Some(test) = &hooks.only_while {
            let is_tested = self.graph().or(is_idle, is_running);
            self.jump_unless(is_tested, go_ahead);
            let holds = self.run(id, test);
            self.jump_if(holds, go_ahead);
            self.reset(id);
            self.jump(exits.skipped);
        }
        self.place(go_ahead);
    }

    fn rule(&mut self, id: NodeId, exits: Exits) {
        match &self.xml(id).rule {
            XmlRule::Leaf(leaf) => self.leaf(id, leaf, exits),
            XmlRule::Script(script) => self.script(id, script, exits),
            XmlRule::Copy { has_value, effects, fails } => self.copy(id, *has_value, effects, *fails, exits),
            &XmlRule::Updated { is_set, otherwise, .. } => self.updated(id, is_set, otherwise, exits),
            &XmlRule::Sleep(ticks) => self.sleep(id, ticks, exits),
            &XmlRule::Timeout(ticks) => self.timeout(id, ticks, exits),
            &XmlRule::TimeoutV3(ticks) => self.timeout_v3(id, ticks, exits),
            &XmlRule::Delay(ticks) => self.delay(id, ticks, exits),
            &XmlRule::Chain { goes_on, yields, keeps } => self.chain(id, goes_on, yields, keeps, exits),
            &XmlRule::Reactive(goes_on) => self.reactive(id, goes_on, exits),
            XmlRule::IfThenElse => self.if_then_else(id, exits),
            XmlRule::WhileDoElse => self.while_do_else(id, exits),
            XmlRule::Switch(cases) => self.switch(id, cases, exits),
            XmlRule::TryCatch { .. } => self.try_catch(id, exits),
            &XmlRule::Parallel { needed, fatal, counts_skips } => self.parallel(id, needed, fatal, counts_skips, exits),
            &XmlRule::ParallelAll { fatal } => self.parallel_all(id, fatal, exits),
            &XmlRule::Map(success, failure) => self.map(id, success, failure, exits),
            XmlRule::SubTree => self.subtree(id, exits),
            &XmlRule::Count { counted, times, yields } => self.count(id, counted, times, yields, exits),
            &XmlRule::RunOnce { then_skips } => self.run_once(id, then_skips, exits),
            XmlRule::Precondition { test, otherwise } => self.precondition(id, test, *otherwise, exits),
            XmlRule::Loop { items, if_empty } => self.queue_loop(id, items, *if_empty, exits),
            &XmlRule::ParallelV3 { needed, fatal } => self.parallel_v3(id, needed, fatal, exits),
            &XmlRule::BlackboardCheck { equal, otherwise } => self.blackboard_check(id, equal, otherwise, exits),
            XmlRule::Pipeline => self.pipeline(id, exits),
            XmlRule::Nonblocking => self.nonblocking(id, exits),
            &XmlRule::Persistent { variable } => self.persistent(id, variable, exits),
            &XmlRule::Recovery { retries } => self.recovery(id, retries.value, exits),
            &XmlRule::RoundRobin { wraps } => self.round_robin(id, wraps, exits),
            &XmlRule::Rate(ticks) => self.rate(id, ticks, exits),
            XmlRule::SingleTrigger => self.single_trigger(id, exits),
            XmlRule::GoalUpdater => self.node(self.child(id), exits),
            XmlRule::Gate(gate) => self.gate(id, gate, exits),
            XmlRule::Free => self.free_node(id, exits),
        }
    }

    /// Ticks the only child with fresh exits, and runs `finished` on the way out after its Success or Failure.
    fn decorate(&mut self, id: NodeId, exits: Exits, mut finished: impl FnMut(&mut Self, Status)) {
        let [success, failure] = self.labels();
        self.node(self.child(id), Exits { success, failure, ..exits });
        for (label, status) in [(success, Status::Success), (failure, Status::Failure)] {
            self.place(label);
            finished(self, status);
            self.jump(exits.status(status));
        }
    }

    fn note_writes(&mut self, writes: &[(usize, ExprId)]) {
        for (node, variable) in self.watchers.clone() {
            if writes.iter().any(|write| write.0 == variable) {
                self.set(node, Part::Done, 0);
            }
        }
    }
}
