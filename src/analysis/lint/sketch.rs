//! A tree with few states that can do all that a given one does.
//!
//! Leaves choose among the results that they can have, a timer may expire in any later tick, and a test of something
//! that is not followed may go either way. A custom inner node becomes a leaf, and its children trees of their own.

mod followed;

use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use crate::expr::{ExprId, Graph, Node, Slot, SlotKind};
use crate::model::xml::{Effect, Keeps, Returned, Script, Setting, XmlNode, XmlRule};
use crate::model::{
    FreeKind, Kind, LeafUse, Model, Motion, NodeId, Resolved, Rule, Scope, Shape, Status, Tree, TreeNode,
};

/// How much a sketch keeps, from the most to the least.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Fidelity {
    Entries,
    NoEntries,
    /// Subtrees, and the children of a parallel node, are searched one at a time too.
    Parts,
}

/// Which of the actions that might finish at once are taken to need time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Slow {
    None,
    /// Those that the file calls actions. Any other leaf may be a condition.
    Declared,
    All,
}

/// What is known of a node of the original tree.
#[derive(Clone, Copy, Default)]
pub struct SketchHints {
    /// The file calls it an action.
    pub is_action: bool,
    /// It is a condition of Nav2 that fails whenever it is idle.
    pub needs_anchor: bool,
}

pub struct Sketch {
    pub model: Model,
    /// By node: the original, and whether it tests something that the sketch does not follow although scripts decide it.
    pub origins: Vec<(NodeId, bool)>,
    /// The original's nodes that stand as leaves here, although they have children.
    pub cut: Vec<NodeId>,
}

impl Sketch {
    pub fn tree(&self) -> &Tree {
        &self.model.0.trees[0]
    }
}

/// The tree at `top`, and how to sketch it.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub model: &'a Model,
    pub tree: &'a Tree,
    pub hints: &'a [SketchHints],
    pub top: NodeId,
    pub fidelity: Fidelity,
}

impl Subject<'_> {
    fn is_cut(&self, id: NodeId) -> bool {
        let varies = |ids: &[ExprId]| ids.iter().any(|id| self.model.graph().value(*id).is_none());
        let is_in_parts = self.fidelity == Fidelity::Parts;
        match self.tree.nodes[id].xml().map(|xml| &xml.rule) {
            Some(XmlRule::Free) => true,
            Some(&(XmlRule::Parallel { needed, fatal, .. } | XmlRule::ParallelV3 { needed, fatal })) => {
                is_in_parts || varies(&[needed, fatal])
            }
            Some(&XmlRule::ParallelAll { fatal }) => is_in_parts || varies(&[fatal]),
            Some(XmlRule::Nonblocking | XmlRule::SubTree) => is_in_parts,
            _ => is_in_parts && matches!(self.tree.nodes[id].kind, Kind::Parallel { .. }),
        }
    }

    /// The nodes of the sketch, each before its children.
    fn nodes(&self) -> Vec<NodeId> {
        let (mut found, mut waiting) = (Vec::new(), vec![self.top]);
        while let Some(id) = waiting.pop() {
            found.push(id);
            waiting.extend(self.tree.nodes[id].children.iter().rev().filter(|_| !self.is_cut(id)));
        }
        found
    }

    pub fn sketch(self, slow: Slow) -> Sketch {
        let (followed, written) = followed::slots(&self);
        let mut scope = self.model.0.scope.clone();
        scope.disturbances.retain(|each| followed.contains(&each.slot));
        let (nodes, origins, cut, pool) = Default::default();
        let mut sketcher =
            Sketcher { subject: self, slow, scope, followed, written, nodes, origins, cut, pool, is_doubtful: false };
        sketcher.scope.has_drawn(0);
        let root = sketcher.node(self.top);
        let Sketcher { scope, nodes, origins, cut, .. } = sketcher;
        let Resolved { written, clock, horizon, substeps, .. } = &*self.model.0;
        let trees = vec![Arc::new(Tree { name: self.tree.name.clone(), nodes, root })];
        let (written, plant, checks) = (written.clone(), Motion::default(), Vec::new());
        let resolved =
            Resolved { written, scope, clock: *clock, horizon: *horizon, substeps: *substeps, plant, trees, checks };
        Sketch { model: Model(Arc::new(resolved)), origins, cut }
    }
}

/// Whether the node is a free leaf, or a sequence that begins with one.
fn may_fail(tree: &Tree, id: NodeId) -> bool {
    let node = &tree.nodes[id];
    !node.has_hooks()
        && match node.shape() {
            Shape::Chain { goes_on: Status::Success, .. } => may_fail(tree, node.children[0]),
            _ => node.leaf().is_some_and(|leaf| leaf.free.is_some()),
        }
}

struct Sketcher<'a> {
    subject: Subject<'a>,
    slow: Slow,
    scope: Scope,
    followed: FxHashSet<Slot>,
    /// The slots that scripts write.
    written: FxHashSet<Slot>,
    nodes: Vec<TreeNode>,
    origins: Vec<(NodeId, bool)>,
    cut: Vec<NodeId>,
    /// Slots for the outcomes of tests that are not followed. Each is read at once, so all nodes share them.
    pool: Vec<Slot>,
    /// Of the present node.
    is_doubtful: bool,
}

impl Sketcher<'_> {
    fn node(&mut self, id: NodeId) -> NodeId {
        let (original, is_cut) = (&self.subject.tree.nodes[id], self.subject.is_cut(id));
        let children = original.children.iter().filter(|_| !is_cut).map(|child| self.node(*child)).collect();
        self.cut.extend(is_cut.then_some(id));
        self.is_doubtful = false;
        let leaf = (is_cut || original.leaf().is_some()).then(|| self.leaf(id));
        let kind = match (&original.kind, leaf) {
            (Kind::Xml(node), leaf) => Kind::Xml(Box::new(self.xml(id, node, leaf))),
            (_, Some(leaf)) => Kind::Leaf(Box::new(leaf)),
            (&Kind::Count { counted, times }, _) => Kind::Count { counted, times: times.min(2) },
            (&Kind::Timeout { ticks }, _) => {
                Kind::Timeout { ticks: ticks.min(2 * self.subject.tree.under(id).len() as u64) }
            }
            (other, _) => other.clone(),
        };
        self.nodes.push(TreeNode { kind, children, ..original.clone() });
        self.origins.push((id, self.is_doubtful));
        self.nodes.len() - 1
    }

    /// A free leaf that has only the results which the original can have, at its start and later.
    fn leaf(&mut self, id: NodeId) -> LeafUse {
        let (node, hints) = (&self.subject.tree.nodes[id], self.subject.hints[id]);
        let drawn = [Status::Success, Status::Failure].map(|status| self.scope.has_drawn(status as usize));
        let is_condition = node.leaf().is_some_and(LeafUse::is_condition);
        let mut guards = node.leaf().map(LeafUse::guards).filter(|guards| !guards.is_empty()).unwrap_or(drawn.to_vec());
        // A Success that is left to chance may be a Failure.
        if node.leaf().is_some_and(|leaf| leaf.chance.is_some()) {
            let [lucky, unlucky] = drawn.map(|outcome| self.scope.graph.and(guards[0], outcome));
            guards[0] = lucky;
            guards.iter_mut().skip(1).for_each(|failure| *failure = self.scope.graph.or(*failure, unlucky));
        }
        let is_slow = match self.slow {
            _ if is_condition => false,
            Slow::None => false,
            Slow::Declared => hints.is_action,
            Slow::All => true,
        };
        let Scope { graph, idle, elapsed_ticks, names, .. } = &mut self.scope;
        let idle = *idle.get_or_insert_with(|| graph.new_slot(SlotKind::Discrete));
        let at_start = graph.substitute(&guards, &[(*elapsed_ticks, Graph::ZERO), (idle, Graph::ONE)]);
        let is_idle = graph.flag(idle);
        let is_later = if is_condition { graph.not(is_idle) } else { graph.less(Graph::ZERO, names["elapsed"]) };
        let mut tests = guards.iter().zip(at_start).zip(drawn).map(|((later, first), drawn)| {
            let known = |guard: ExprId| graph.value(guard).map(|value| Graph::truth(value != 0.0));
            let first = known(first).unwrap_or(if is_slow || hints.needs_anchor { Graph::FALSE } else { drawn });
            let later = known(*later).unwrap_or(drawn);
            if first == later { first } else { graph.select(is_later, later, first) }
        });
        let [success, failure] = [(); 2].map(|()| tests.next().unwrap_or(Graph::FALSE));
        let (rule, kind) = match is_condition {
            true => (Rule::Condition(success), FreeKind::Condition),
            false => (Rule::Action { success, failure }, FreeKind::Action),
        };
        let (motion, on_success, on_failure, on_start, on_halt) = Default::default();
        let latches = node.leaf().map_or(Some(false), |leaf| leaf.latches);
        LeafUse {
            name: node.label.clone(),
            rule,
            motion,
            on_success,
            on_failure,
            on_start,
            on_halt,
            latches,
            free: Some(kind),
            chance: None,
        }
    }

    fn is_followed(&self, id: ExprId) -> bool {
        self.scope.graph.slots_read([id]).iter().all(|slot| self.followed.contains(slot))
    }

    /// Replaces each comparison that is not followed by a draw, which is added to `effects`.
    fn blur(&mut self, tests: &mut [ExprId], effects: &mut Vec<Effect>) {
        let (Self { scope, followed, written, pool, is_doubtful, subject, .. }, mut drawn) = (self, IndexMap::new());
        let blurred = scope.graph.rewrite(tests, |graph, node| {
            let (Node::Less(a, b) | Node::Equal(a, b)) = node else { return None };
            let mut read = graph.slots_read([a, b]);
            read.retain(|slot| !followed.contains(slot) && !pool.contains(slot));
            read.first()?;
            *is_doubtful |= subject.fidelity > Fidelity::Entries || read.iter().any(|slot| written.contains(slot));
            let position = drawn.insert_full(node, ()).0;
            if position == pool.len() {
                pool.push(graph.new_slot(SlotKind::Discrete));
            }
            Some(graph.flag(pool[position]))
        });
        tests.copy_from_slice(&blurred);
        effects.extend(pool[..drawn.len()].iter().map(|slot| Effect::Draw(*slot)));
    }

    /// A test that may go either way.
    fn toss(&mut self) -> Script {
        if self.pool.is_empty() {
            self.pool.push(self.scope.graph.new_slot(SlotKind::Discrete));
        }
        Script { effects: vec![Effect::Draw(self.pool[0])], holds: self.scope.graph.flag(self.pool[0]) }
    }

    fn effects(&self, effects: &mut Vec<Effect>) {
        let kept = |effect: Effect| match effect {
            Effect::Assign { variable, value, record } => {
                let record = record.filter(|record| self.followed.contains(&record.0));
                match self.followed.contains(&self.scope.state[variable].slot) {
                    true => Some(Effect::Assign { variable, value, record }),
                    false => record.map(|(slot, code)| Effect::Record(slot, code)),
                }
            }
            Effect::Record(slot, _) => self.followed.contains(&slot).then_some(effect),
            Effect::Throw(condition, _) => self.is_followed(condition).then_some(effect),
            Effect::Draw(_) => Some(effect),
        };
        *effects = std::mem::take(effects).into_iter().filter_map(kept).collect();
    }

    fn script(&mut self, script: &mut Script) {
        self.effects(&mut script.effects);
        self.blur(std::slice::from_mut(&mut script.holds), &mut script.effects);
    }

    /// A count that is no longer than it takes to come to every node below.
    fn count(&mut self, id: NodeId, times: Setting, least: f64) -> Setting {
        let tree = self.subject.tree;
        let rounds = |node: &TreeNode| match node.xml().map(|xml| &xml.rule) {
            _ if node.affected().iter().any(|index| self.followed.contains(&self.scope.state[*index].slot)) => {
                f64::INFINITY
            }
            // It comes to the next child of its own accord, if the one before can fail.
            Some(XmlRule::RoundRobin { .. }) => {
                node.children.iter().filter(|child| !may_fail(tree, **child)).count() as f64
            }
            Some(XmlRule::RunOnce { .. }) => 1.0,
            _ => 0.0,
        };
        let enough = least + tree.under(id).into_iter().map(|id| rounds(&tree.nodes[id])).sum::<f64>();
        let count = if times.least == times.greatest { times.least } else { times.greatest.max(2.0) }.min(enough);
        Setting { value: self.scope.graph.number(count), least: count, greatest: count }
    }

    fn xml(&mut self, id: NodeId, original: &XmlNode, leaf: Option<LeafUse>) -> XmlNode {
        let mut node = XmlNode { lead: 0.0, ..original.clone() };
        node.rule = leaf.map_or(node.rule, XmlRule::Leaf);
        node.driver.is_untimed = true;
        node.records.retain(|slot| self.followed.contains(slot));
        node.liberties = Default::default();
        let hooks = &mut node.hooks;
        hooks
            .overrides
            .iter_mut()
            .map(|each| &mut each.0)
            .chain(&mut hooks.only_while)
            .for_each(|test| self.script(test));
        for effects in [&mut hooks.on_success, &mut hooks.on_failure, &mut hooks.on_halted, &mut node.checks] {
            self.effects(effects);
        }
        let timer = |ticks: &mut ExprId, graph: &Graph| {
            *ticks = if graph.value(*ticks) == Some(0.0) { Graph::ZERO } else { Graph::ONE };
        };
        match &mut node.rule {
            XmlRule::Script(test) | XmlRule::Precondition { test, .. } => self.script(test),
            XmlRule::Copy { has_value, effects, .. } => {
                self.effects(effects);
                if !self.is_followed(*has_value) {
                    self.blur(std::slice::from_mut(has_value), &mut node.checks);
                }
            }
            XmlRule::Switch(cases) => self.blur(cases, &mut node.checks),
            XmlRule::BlackboardCheck { equal, .. } => self.blur(std::slice::from_mut(equal), &mut node.checks),
            XmlRule::Loop { items, .. } => {
                items.iter_mut().for_each(|item| self.effects(item));
                items.truncate(if items.iter().all(Vec::is_empty) {
                    2 + self.subject.tree.under(id).len()
                } else {
                    usize::MAX
                });
            }
            XmlRule::Count { times, .. } => *times = self.count(id, *times, 2.0),
            XmlRule::Recovery { retries } => *retries = self.count(id, *retries, 1.0),
            XmlRule::Sleep(ticks) | XmlRule::Delay(ticks) | XmlRule::Rate(ticks) => timer(ticks, &self.scope.graph),
            XmlRule::Timeout(ticks) | XmlRule::TimeoutV3(ticks) => timer(ticks, &self.scope.graph),
            XmlRule::Gate(gate) => {
                let toss = self.toss();
                (gate.open, gate.restart) = (toss.holds, Vec::new());
                gate.periods.iter_mut().for_each(|ticks| timer(ticks, &self.scope.graph));
                node.checks.extend(toss.effects);
            }
            &mut XmlRule::Updated { otherwise, .. } => {
                let (test, is_leaf) = (self.toss(), otherwise == Returned::Failure);
                node.rule = if is_leaf { XmlRule::Script(test) } else { XmlRule::Precondition { test, otherwise } };
            }
            XmlRule::Persistent { .. } => {
                node.rule = XmlRule::Chain { goes_on: Status::Success, yields: false, keeps: Keeps::Nothing };
            }
            _ => {}
        }
        node
    }
}
