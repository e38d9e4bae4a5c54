//! The rules of btspace's own nodes.
//!
//! A node is written as code that ends by jumping to the exit of its status.
//!
//! Memory is rebuilt each tick: it is read from a copy, and only a node that returns Running
//! writes its part again. So whatever a tick does not reach is cleared. At most one child of a
//! Sequence or Fallback is Running, so its children share slots, and it records whose they are.

use super::halts::Halts;
use super::leaf::Past;
use super::{Acting, Tick};
use crate::eval::Label;
use crate::expr::{Choice, ExprId, Graph, Slot, SlotKind};
use crate::model::{Event, Kind, LeafUse, NodeId, Rule, Status, TreeNode};

/// Where a node goes with one status.
#[derive(Clone, Copy)]
struct Onward {
    to: Label,
    /// Whether the node's acting leaves may then be those of its branch. If not, they need no record.
    decides: bool,
    /// Whether this may be what makes the root fail.
    blames: bool,
}

/// By `Status`.
type OnwardByStatus = [Onward; 3];

/// A node's share of the memory slots.
#[derive(Clone, Copy)]
struct NodeMemory {
    first: usize,
    /// Whether the last tick left this node's values there. Otherwise they read as 0.
    owned: ExprId,
}

/// A part of the tree in which one leaf or parallel node acts: the root, or a child of a parallel node.
struct Branch {
    actor: Choice,
    cases: Vec<(u32, Acting)>,
}

struct Native<'t, 'a> {
    tick: &'t mut Tick<'a>,
    /// The slots that each subtree needs.
    sizes: Vec<usize>,
    /// Each memory slot, and the copy of what the last tick left in it.
    slots: Vec<(Slot, Slot)>,
    halts: Halts,
}

/// Ticks the tree, and jumps to the label of the root's status.
pub fn lower(tick: &mut Tick, results: [Label; 3]) -> Acting {
    let (tree, halts) = (tick.tree, Halts::new(tick));
    let mut native = Native { tick, sizes: vec![0; tree.nodes.len()], slots: Vec::new(), halts };
    for id in tree.under(tree.root).into_iter().rev() {
        native.sizes[id] = native.size(&tree.nodes[id]);
    }
    for _ in 0..native.sizes[tree.root] {
        let slot = native.tick.new_memory();
        let value = native.tick.graph().read(slot);
        native.slots.push((slot, native.tick.temporary(SlotKind::Discrete, value)));
    }
    native.clear(0..native.slots.len());
    let exits = Status::ALL.map(|status| Onward {
        to: results[status as usize],
        decides: true,
        blames: status == Status::Failure,
    });
    native.branch(tree.root, exits, NodeMemory { first: 0, owned: Graph::TRUE })
}

impl Native<'_, '_> {
    /// Whether a chain records which child was Running.
    fn has_index(&self, node: &TreeNode) -> bool {
        matches!(node.kind, Kind::Chain { memory: true, .. })
            || node.children.iter().filter(|child| self.sizes[**child] > 0).count() > 1
    }

    fn size(&self, node: &TreeNode) -> usize {
        let children = node.children.iter().map(|child| self.sizes[*child]);
        match node.kind {
            Kind::Chain { .. } => usize::from(self.has_index(node)) + children.max().unwrap_or(0),
            Kind::Parallel { memory, .. } => children.map(|size| size + usize::from(memory)).sum(),
            _ => usize::from(node.has_memory(&self.tick.model.0.scope)) + children.sum::<usize>(),
        }
    }

    fn recall(&mut self, memory: NodeMemory) -> ExprId {
        let graph = self.tick.graph();
        let value = graph.read(self.slots[memory.first].1);
        graph.select(memory.owned, value, Graph::ZERO)
    }

    fn remember(&mut self, memory: NodeMemory, value: ExprId) {
        self.tick.program.set(self.slots[memory.first].0, value);
    }

    fn clear(&mut self, slots: std::ops::Range<usize>) {
        self.tick.program.assign(self.slots[slots].iter().map(|slot| (slot.0, Graph::ZERO)).collect());
    }

    fn labels<const N: usize>(&mut self) -> [Label; N] {
        [(); N].map(|()| self.tick.program.label())
    }

    fn branch(&mut self, id: NodeId, exits: OnwardByStatus, memory: NodeMemory) -> Acting {
        let mut branch = Branch { actor: self.tick.graph().new_choice(), cases: Vec::new() };
        self.node(id, exits, memory, &mut branch);
        Acting::OneOf(branch.actor, branch.cases)
    }

    fn node(&mut self, id: NodeId, exits: OnwardByStatus, memory: NodeMemory, branch: &mut Branch) {
        let traced = self.tick.node_statuses.get(id).copied();
        self.halts.enter(self.tick, id);
        let is_heard = Status::ALL.iter().any(|status| self.tick.events.hears(id, Event::of(*status)));
        if traced.is_none() && !is_heard && !self.halts.concern(self.tick, id) {
            return self.rule(id, exits, memory, branch);
        }
        let recording = exits.map(|exit| Onward { to: self.tick.program.label(), ..exit });
        self.rule(id, recording, memory, branch);
        for status in Status::ALL {
            self.tick.program.place(recording[status as usize].to);
            self.halts.leave(self.tick, id, status);
            self.tick.announce(id, Event::of(status));
            traced.inspect(|traced| self.tick.program.choose(*traced, status as u32));
            self.tick.program.jump(exits[status as usize].to);
        }
    }

    fn rule(&mut self, id: NodeId, exits: OnwardByStatus, memory: NodeMemory, branch: &mut Branch) {
        let node = &self.tick.tree.nodes[id];
        let [success, failure, running] = exits;
        let mut decorate = |exits| self.node(node.children[0], exits, memory, branch);
        match node.kind {
            Kind::Invert => decorate([failure, success, running]),
            Kind::Force(status) => decorate([exits[status as usize], exits[status as usize], running]),
            Kind::Loop => decorate([running, failure, running]),
            Kind::Leaf(ref leaf) => self.leaf(id, leaf, exits, memory, branch),
            Kind::Chain { goes_on, memory: resumes } => self.chain(node, goes_on, resumes, exits, memory, branch),
            Kind::Parallel { needed, memory: keeps } => self.parallel(id, needed, keeps, exits, memory, branch),
            Kind::Count { counted, times } => self.count(node, counted, times, exits, memory, branch),
            Kind::Xml(_) => unreachable!("a tree file is never part of another tree"),
            Kind::Timeout { ticks } => self.timeout(id, ticks, exits, memory, branch),
        }
    }

    fn leave(&mut self, id: NodeId, exit: Onward) {
        if exit.blames {
            self.tick.program.choose(self.tick.culprit, id as u32);
        }
        self.tick.program.jump(exit.to);
    }

    fn leaf(&mut self, id: NodeId, leaf: &LeafUse, exits: OnwardByStatus, memory: NodeMemory, branch: &mut Branch) {
        let timed = self.sizes[id] > 0;
        let ticks = if timed { self.recall(memory) } else { Graph::ZERO };
        let results = self.labels();
        let is_idle = self.tick.graph().is(ticks, 0.0);
        let next_ticks = self.tick.tick_leaf(id, leaf, Past { ticks, is_idle, starts: is_idle }, results);
        self.halts.set_clock(id, ticks);
        branch.cases.push((id as u32, Acting::Leaf(id)));
        for (status, label) in Status::ALL.into_iter().zip(results) {
            self.tick.program.place(label);
            if timed && status == Status::Running {
                self.remember(memory, next_ticks);
            }
            if exits[status as usize].decides {
                let acts = status != Status::Failure || matches!(leaf.rule, Rule::Closures { .. });
                self.tick.program.choose(branch.actor, if acts { id as u32 } else { u32::MAX });
            }
            self.leave(id, exits[status as usize]);
        }
    }

    fn chain(
        &mut self,
        node: &TreeNode,
        goes_on: Status,
        resumes: bool,
        exits: OnwardByStatus,
        memory: NodeMemory,
        branch: &mut Branch,
    ) {
        let index = self.has_index(node).then(|| self.recall(memory));
        let entries: Vec<Label> = node.children.iter().map(|_| self.tick.program.label()).collect();
        if let Some(index) = index.filter(|_| resumes) {
            for (position, entry) in entries.iter().enumerate().take(entries.len() - 1) {
                let is_here = self.tick.graph().below(index, position as f64 + 1.0);
                self.tick.program.jump_if(is_here, *entry);
            }
            self.tick.program.jump(entries[entries.len() - 1]);
        }
        for (position, &child) in node.children.iter().enumerate() {
            self.tick.program.place(entries[position]);
            let mut inner = exits;
            if let Some(next) = entries.get(position + 1) {
                inner[goes_on as usize] = Onward { to: *next, decides: false, blames: false };
            }
            let Some(index) = index.filter(|_| resumes || self.sizes[child] > 0) else {
                self.node(child, inner, memory, branch);
                continue;
            };
            let [running] = self.labels();
            inner[Status::Running as usize].to = running;
            let graph = self.tick.graph();
            let (position, was_running) = (graph.number(position as f64), graph.is(index, position as f64));
            let shared = NodeMemory { first: memory.first + 1, owned: graph.and(memory.owned, was_running) };
            self.node(child, inner, shared, branch);
            self.tick.program.place(running);
            self.remember(memory, position);
            self.tick.program.jump(exits[Status::Running as usize].to);
        }
    }

    fn parallel(
        &mut self,
        id: NodeId,
        needed: usize,
        keeps: bool,
        exits: OnwardByStatus,
        memory: NodeMemory,
        branch: &mut Branch,
    ) {
        let children = &self.tick.tree.nodes[id].children;
        let counts = [(); 2].map(|()| self.tick.temporary(SlotKind::Discrete, Graph::ZERO));
        let (mut parts, mut next) = (Vec::new(), memory);
        for &child in children {
            let [success, failure, done] = self.labels();
            let kept = next;
            if keeps {
                // 1 stands for Success and 2 for Failure.
                let result = self.recall(kept);
                for (code, label) in [(1.0, success), (2.0, failure)] {
                    let finished = self.tick.graph().is(result, code);
                    self.tick.program.jump_if(finished, label);
                }
                next.first += 1;
            }
            let inner = Status::ALL.map(|status| Onward {
                to: [success, failure, done][status as usize],
                decides: true,
                blames: exits[status as usize].blames,
            });
            parts.push(self.branch(child, inner, next));
            next.first += self.sizes[child];
            for (code, label, count) in [(1.0, success, counts[0]), (2.0, failure, counts[1])] {
                self.tick.program.place(label);
                let graph = self.tick.graph();
                let (so_far, code) = (graph.read(count), graph.number(code));
                let more = graph.plus(so_far, 1.0);
                self.tick.program.set(count, more);
                if keeps {
                    self.remember(kept, code);
                }
                self.tick.program.jump(done);
            }
            self.tick.program.place(done);
        }
        branch.cases.push((id as u32, Acting::All(parts)));
        self.tick.program.choose(branch.actor, id as u32);

        let graph = self.tick.graph();
        let [successes, failures] = counts.map(|count| graph.read(count));
        let too_few = graph.below(successes, needed as f64);
        let may_go_on = if keeps {
            let finished = graph.binary(crate::expr::Binary::Add, successes, failures);
            graph.below(finished, children.len() as f64)
        } else {
            graph.below(failures, (children.len() - needed + 1) as f64)
        };
        let [succeeded, undecided, failed] = self.labels();
        self.tick.program.branch(too_few, undecided, succeeded);
        self.tick.program.place(undecided);
        self.tick.program.branch(may_go_on, exits[Status::Running as usize].to, failed);
        for (label, exit) in [(succeeded, exits[0]), (failed, exits[1])] {
            self.tick.program.place(label);
            self.clear(memory.first..next.first);
            // With memory, the child at fault may have finished in an earlier tick.
            self.leave(id, Onward { blames: exit.blames && keeps, ..exit });
        }
    }

    fn count(
        &mut self,
        node: &TreeNode,
        counted: Status,
        times: u64,
        exits: OnwardByStatus,
        memory: NodeMemory,
        branch: &mut Branch,
    ) {
        let so_far = self.recall(memory);
        let (finish, running) = (exits[counted as usize], exits[Status::Running as usize]);
        let [once_more, unchanged] = self.labels();
        let mut inner = exits;
        inner[counted as usize] = Onward { to: once_more, decides: true, blames: finish.blames };
        inner[Status::Running as usize].to = unchanged;
        self.node(node.children[0], inner, NodeMemory { first: memory.first + 1, ..memory }, branch);

        self.tick.program.place(once_more);
        let graph = self.tick.graph();
        let (more, is_last) = (graph.plus(so_far, 1.0), graph.is(so_far, times as f64 - 1.0));
        self.tick.program.jump_if(is_last, finish.to);
        self.remember(memory, more);
        self.tick.program.jump(running.to);

        self.tick.program.place(unchanged);
        self.remember(memory, so_far);
        self.tick.program.jump(running.to);
    }

    fn timeout(&mut self, id: NodeId, ticks: u64, exits: OnwardByStatus, memory: NodeMemory, branch: &mut Branch) {
        let waited = self.recall(memory);
        let [success, failure, running] = exits;
        let [still_running, expired] = self.labels();
        let inner = [success, failure, Onward { to: still_running, ..running }];
        self.node(
            self.tick.tree.nodes[id].children[0],
            inner,
            NodeMemory { first: memory.first + 1, ..memory },
            branch,
        );

        self.tick.program.place(still_running);
        let graph = self.tick.graph();
        let (longer, is_late) = (graph.plus(waited, 1.0), graph.is(waited, ticks as f64));
        self.tick.program.jump_if(is_late, expired);
        self.remember(memory, longer);
        self.tick.program.jump(running.to);

        self.tick.program.place(expired);
        self.clear(memory.first..memory.first + self.sizes[id]);
        self.leave(id, failure);
    }
}
