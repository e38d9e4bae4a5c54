//! What nodes carry between ticks, and how a reset or a halt clears it.
//!
//! A proof treats each combination of values as a mode of its own. So a node stores only what can
//! still matter, and each part goes back to 0 as soon as it cannot.

use indexmap::IndexMap;

use super::{Exits, Xml};
use crate::eval::Label;
use crate::expr::{Binary, ExprId, Graph, Slot};
use crate::model::xml::{Again, GateKind, Keeps, XmlRule};
use crate::model::{Event, NodeId};

/// A stored status. Idle is 0, and nothing tells Success from Failure.
const RUNNING: usize = 1;
const FINISHED: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Part {
    Status,
    Index,
    Count,
    /// How many children were skipped.
    Skips,
    /// Ticks left, or for a leaf the ticks that it has been Running.
    Timer,
    /// That the node's one event has happened: it has expired, fired, latched, run or seen the last write.
    Done,
    /// That it finished with Failure, for a node that repeats its stored result.
    Failed,
    /// That the child returned Running.
    Busy,
    /// Of the child at this position: 1 for Success and 2 for Failure.
    Result(usize),
}

/// What clears a part, beside the node's own rule.
#[derive(Clone, Copy, PartialEq)]
enum Until {
    /// Any reset, since the node clears the part when it is next ticked from idle.
    Idle,
    /// That next tick from idle itself, where a precondition can let the node go on without one.
    Entry,
    Halted,
    Never,
}

#[derive(Default)]
pub struct Memory {
    parts: IndexMap<Part, (Slot, Until)>,
    /// Whether its stored status can be Running. A node that has started and then returns Skipped stays so.
    pub may_run: bool,
    pub may_skip: bool,
    /// Whether it can be ticked again after finishing without a reset.
    is_ticked_again: bool,
    /// Whether it stores that it has finished, since it could tell.
    stays_finished: bool,
}

impl Xml<'_, '_> {
    pub(super) fn allocate(&mut self, heeds_wake_up: bool) {
        let tree = self.tick.tree;
        let nodes = tree.under(tree.root);
        self.memory = tree.nodes.iter().map(|_| Memory::default()).collect();
        for &id in nodes.iter().rev() {
            let (node, children) = (self.xml(id), self.children(id));
            let may_skip = node.skips_by_itself() || children.iter().any(|child| self.memory[*child].may_skip);
            let is_busy = |child: &NodeId| self.memory[*child].may_run || self.memory[*child].may_skip;
            let may_run = node.rule.traits().runs || children.iter().any(is_busy);
            self.memory[id] = Memory { may_run, may_skip, ..Memory::default() };
        }
        // Without memory a status says only which leaves act in this tick.
        let lasts = tree.first_with_memory(tree.root, &self.tick.model.0.scope).is_some()
            || nodes.iter().any(|id| self.tick.events.follows(*id));
        let mut can_wake = false;
        for id in nodes {
            let rule = &self.xml(id).rule;
            for (position, &child) in self.children(id).iter().enumerate() {
                let is_ticked_again = self.ticks_again(id, position);
                let leaf = tree.nodes[child].leaf().filter(|_| is_ticked_again);
                let leaf_minds =
                    leaf.is_some_and(|leaf| leaf.may_latch() || leaf.minds_starting(&self.tick.model.0.scope));
                self.memory[child].is_ticked_again = is_ticked_again;
                self.memory[child].stays_finished =
                    leaf_minds || (rule.traits().ticks_again != Again::None && self.minds_finishing(child));
            }
            let has_status = self.memory[id].may_run || self.memory[id].stays_finished;
            for (part, until) in has_status.then_some((Part::Status, Until::Idle)).into_iter().chain(self.parts(id)) {
                let slot = if lasts { self.tick.new_memory() } else { self.counter() };
                self.memory[id].parts.insert(part, (slot, until));
            }
            if let XmlRule::Updated { variable, .. } = *rule {
                self.watchers.push((id, variable));
            }
            can_wake |= rule.traits().wakes;
        }
        self.wake_up = (heeds_wake_up && can_wake).then(|| self.tick.new_memory());
    }

    /// Whether the child at `position` in particular can be ticked after finishing, without a reset in between.
    fn ticks_again(&self, id: NodeId, position: usize) -> bool {
        let children = self.children(id);
        match self.xml(id).rule.traits().ticks_again {
            Again::None | Again::Passed => false,
            Again::First => position == 0,
            Again::FirstOfTwo => position == 0 && children.len() == 2,
            Again::AllButLast => position + 1 < children.len(),
            Again::AfterSkip => children.iter().any(|child| self.memory[*child].may_skip),
            Again::All => true,
        }
    }

    fn minds_finishing(&self, id: NodeId) -> bool {
        let (node, traits) = (self.xml(id), self.xml(id).rule.traits());
        node.hooks.has_preconditions()
            || traits.minds_reset
            || (traits.minds_reset_if_skipped && self.memory[id].may_skip)
    }

    fn parts(&self, id: NodeId) -> Vec<(Part, Until)> {
        use {Part::*, Until::*};
        let (children, memory) = (self.children(id), &self.memory[id]);
        // The library's count of skips outlasts a Failure, so it can add up over ticks that no reset parts.
        let skips = |children: &[NodeId]| {
            let skipping = children.iter().filter(|child| self.memory[**child].may_skip).count();
            (skipping == children.len() || (skipping > 0 && memory.stays_finished)).then_some((Skips, Idle))
        };
        let entry = if memory.stays_finished && !self.xml(id).hooks.overrides.is_empty() { Entry } else { Idle };
        match &self.xml(id).rule {
            XmlRule::Leaf(leaf) => {
                let latches = memory.is_ticked_again && leaf.may_latch();
                let is_timed = memory.may_run && leaf.is_timed(&self.tick.model.0.scope);
                let parts = [(is_timed, Timer), (latches, Failed), (latches && leaf.latches.is_none(), Done)];
                parts.into_iter().filter(|part| part.0).map(|part| (part.1, Idle)).collect()
            }
            XmlRule::Chain { keeps, .. } => {
                let until = if *keeps == Keeps::OnFailureAndHalt { Never } else { Halted };
                let index = (memory.may_run || *keeps != Keeps::Nothing).then_some((Index, until));
                index.into_iter().chain(skips(children)).collect()
            }
            XmlRule::TryCatch { .. } => {
                [(Index, Halted)].into_iter().chain(skips(&children[..children.len() - 1])).collect()
            }
            XmlRule::Parallel { .. } | XmlRule::ParallelAll { .. } | XmlRule::ParallelV3 { .. } => {
                (0..children.len()).map(|position| (Result(position), Halted)).collect()
            }
            XmlRule::IfThenElse | XmlRule::Switch(_) | XmlRule::Pipeline => vec![(Index, Halted)],
            XmlRule::Count { times, .. } if times.greatest > 0.0 => vec![(Count, Halted)],
            XmlRule::Recovery { .. } | XmlRule::RoundRobin { wraps: true } => vec![(Index, Halted), (Count, Halted)],
            XmlRule::RoundRobin { wraps: false } => vec![(Index, Halted)],
            XmlRule::Sleep(_) if entry == Entry => vec![(Timer, Idle), (Failed, Idle)],
            XmlRule::Sleep(_) | XmlRule::Delay(_) => vec![(Timer, Idle)],
            XmlRule::Rate(_) => vec![(Timer, entry)],
            XmlRule::Timeout(_) => vec![(Timer, Idle), (Done, Idle)],
            XmlRule::TimeoutV3(_) => vec![(Timer, Never), (Done, Never)],
            XmlRule::RunOnce { .. } => vec![(Result(0), Never)],
            XmlRule::Precondition { .. } => vec![(Done, Never)],
            XmlRule::Updated { .. } => vec![(Done, Never), (Busy, Halted)],
            XmlRule::Loop { .. } => vec![(Index, entry), (Busy, entry)],
            XmlRule::SingleTrigger => vec![(Done, entry)],
            XmlRule::Gate(gate) if gate.kind == GateKind::Speed => vec![(Timer, entry)],
            XmlRule::Gate(gate) if gate.kind == GateKind::PauseResume => vec![(Index, Idle)],
            _ => Vec::new(),
        }
    }

    pub(super) fn has(&self, id: NodeId, part: Part) -> bool {
        self.memory[id].parts.contains_key(&part)
    }

    /// A part that the node has no need of reads as 0, and ignores what it is given.
    pub(super) fn get(&mut self, id: NodeId, part: Part) -> ExprId {
        self.memory[id].parts.get(&part).copied().map_or(Graph::ZERO, |(slot, _)| self.graph().read(slot))
    }

    pub(super) fn put(&mut self, id: NodeId, part: Part, value: ExprId) {
        if let Some(&(slot, _)) = self.memory[id].parts.get(&part) {
            self.tick.program.set(slot, value);
        }
    }

    pub(super) fn set(&mut self, id: NodeId, part: Part, value: usize) {
        let value = self.graph().number(value as f64);
        self.put(id, part, value);
    }

    pub(super) fn is(&mut self, id: NodeId, part: Part, number: usize) -> ExprId {
        let value = self.get(id, part);
        self.graph().is(value, number as f64)
    }

    /// Adds 1, up to `most`.
    pub(super) fn add(&mut self, id: NodeId, part: Part, most: f64) {
        let value = self.get(id, part);
        let (more, most) = (self.graph().plus(value, 1.0), self.graph().number(most));
        let more = self.graph().binary(Binary::Min, more, most);
        self.put(id, part, more);
    }

    pub(super) fn is_idle(&mut self, id: NodeId) -> ExprId {
        self.is(id, Part::Status, 0)
    }

    pub(super) fn is_running(&mut self, id: NodeId) -> ExprId {
        if self.memory[id].may_run { self.is(id, Part::Status, RUNNING) } else { Graph::FALSE }
    }

    pub(super) fn has_finished(&mut self, id: NodeId) -> ExprId {
        self.is(id, Part::Status, FINISHED)
    }

    pub(super) fn store_running(&mut self, id: NodeId) {
        self.set(id, Part::Status, RUNNING);
    }

    /// Most nodes mark themselves Running as they start, which shows if they then return Skipped.
    pub(super) fn start(&mut self, id: NodeId) {
        if self.memory[id].may_skip && self.memory[id].may_run {
            self.store_running(id);
        }
    }

    pub(super) fn store_finished(&mut self, id: NodeId) {
        if self.memory[id].stays_finished { self.set(id, Part::Status, FINISHED) } else { self.mark_idle(id) }
    }

    fn clear(&mut self, id: NodeId, until: Until) {
        let parts = self.memory[id].parts.values().filter(|part| part.1 == until);
        self.tick.program.assign(parts.map(|part| (part.0, Graph::ZERO)).collect());
    }

    pub(super) fn clear_on_entry(&mut self, id: NodeId) {
        if self.memory[id].parts.values().any(|part| part.1 == Until::Entry) {
            let is_idle = self.is_idle(id);
            self.when(is_idle, |xml| xml.clear(id, Until::Entry));
        }
    }

    pub(super) fn mark_idle(&mut self, id: NodeId) {
        self.clear(id, Until::Idle);
    }

    /// Halts the node if it is Running, and marks it idle.
    pub(super) fn reset(&mut self, id: NodeId) {
        let is_running = self.is_running(id);
        self.when(is_running, |xml| {
            xml.tick.announce(id, Event::Halted);
            match &xml.xml(id).rule {
                XmlRule::TryCatch { catches_halt: true } => xml.catch_halt(id),
                XmlRule::TimeoutV3(_) => xml.halt_timeout_v3(id),
                XmlRule::Leaf(leaf) => {
                    let ticks = xml.get(id, Part::Timer);
                    xml.tick.halt_leaf(id, leaf, ticks);
                    xml.note_writes(&leaf.on_halt);
                }
                _ => {}
            }
            xml.stop_children(id);
            xml.mark_idle(id);
            xml.perform(id, &xml.xml(id).hooks.on_halted);
        });
        if self.memory[id].stays_finished {
            self.mark_idle(id);
        }
    }

    /// Resets every child, and clears the node's own state as a halt does.
    pub(super) fn stop_children(&mut self, id: NodeId) {
        self.children(id).iter().for_each(|child| self.reset(*child));
        self.clear(id, Until::Halted);
    }

    /// Resets children whose last result was not Running. That takes code only for some.
    pub(super) fn release(&mut self, children: &[NodeId]) {
        for &child in children {
            if self.memory[child].may_skip {
                self.reset(child);
            } else if self.memory[child].stays_finished {
                self.mark_idle(child);
            }
        }
    }

    /// Writes the block `from`, which stops the children and goes on to `to`.
    pub(super) fn end(&mut self, id: NodeId, from: Label, to: Label) {
        self.place(from);
        self.stop_children(id);
        self.jump(to);
    }

    /// Ends the node with each result but Running.
    pub(super) fn end_each(&mut self, id: NodeId, from: Exits, to: Exits) {
        self.end(id, from.success, to.success);
        self.end(id, from.failure, to.failure);
        self.end(id, from.skipped, to.skipped);
    }
}
