//! Ticking a leaf: its status, its instant effects and its clock.

use std::sync::Arc;

use super::{Fault, Freedom, Stop, Tick};
use crate::eval::{Call, Label};
use crate::expr::{Binary, ExprId, Graph, Node, SlotKind};
use crate::model::{Domain, FreeKind, LeafUse, Motion, NodeId, Rule, Status};

/// What one use of a leaf remembers as it is ticked.
#[derive(Clone, Copy)]
pub(super) struct Past {
    /// For how many ticks it has been Running.
    pub ticks: ExprId,
    pub is_idle: ExprId,
    /// Whether `on_start` applies.
    pub starts: ExprId,
}

impl Tick<'_> {
    /// A motion comes after all passes of a tick, so its `idle` is a record of whether the leaf was idle in any.
    pub(super) fn record_idle_for_motions(&mut self) {
        let Some(idle) = self.model.0.scope.idle else { return };
        for (node, leaf) in self.tree.leaves(self.tree.root) {
            let Motion { next, rate, set } = &leaf.motion;
            if self.graph().slots_read(next.iter().chain(rate).chain(set).map(|write| write.1)).contains(&idle) {
                let record = self.temporary(SlotKind::Discrete, Graph::ZERO);
                self.was_idle.insert(node, record);
            }
        }
    }

    fn give_idle(&mut self, node: NodeId, leaf: &mut LeafUse, is_idle: ExprId) {
        let Some(idle) = self.model.0.scope.idle else { return };
        if let Some(&record) = self.was_idle.get(&node) {
            let so_far = self.graph().read(record);
            let now = self.graph().select(is_idle, Graph::ONE, so_far);
            self.program.set(record, now);
            let Motion { next, rate, set } = &mut leaf.motion;
            for (_, value) in next.iter_mut().chain(rate).chain(set) {
                *value = self.graph().substitute(&[*value], &[(idle, so_far)])[0];
            }
        }
        let graph = self.graph();
        let (placeholder, is_active) = (graph.read(idle), graph.not(is_idle));
        let own = graph.rewrite(&leaf.expressions(), |_, node| {
            (node == Node::Equal(placeholder, Graph::ZERO)).then_some(is_active)
        });
        leaf.expressions_mut().zip(own).for_each(|(expression, own)| *expression = own);
    }

    /// Applies `on_halt` of the leaf at `node`, which has been Running for `ticks`.
    pub(super) fn halt_leaf(&mut self, node: NodeId, leaf: &LeafUse, ticks: ExprId) {
        if !leaf.on_halt.is_empty() {
            let mut leaf = leaf.clone();
            self.give_clock(&mut leaf, ticks);
            self.give_idle(node, &mut leaf, Graph::FALSE);
            self.assign_at_once(node, &leaf.on_halt);
        }
    }

    /// Ticks the leaf at `node`, and jumps to the label of its status. Returns what its ticks become if it is Running.
    pub(super) fn tick_leaf(&mut self, node: NodeId, leaf: &LeafUse, past: Past, results: [Label; 3]) -> ExprId {
        let mut leaf = leaf.clone();
        let next_ticks = self.give_clock(&mut leaf, past.ticks);
        self.give_idle(node, &mut leaf, past.is_idle);
        if !leaf.on_start.is_empty() {
            let started = self.program.only_if(past.starts);
            self.assign_at_once(node, &leaf.on_start);
            self.program.place(started);
        }
        if let Some(kind) = leaf.free {
            self.draw(node, Freedom::Status, if kind == FreeKind::Condition { 2 } else { Status::ALL.len() });
        }
        let (success, failure) = match &leaf.rule {
            Rule::Condition(predicate) => (*predicate, Graph::TRUE),
            Rule::Action { success, failure } => (*success, *failure),
            Rule::Closures { closures, moves } => {
                for &variable in moves {
                    let graph = &mut self.program.graph;
                    let result =
                        *self.closure_results.entry(variable).or_insert_with(|| graph.new_slot(SlotKind::Unchecked));
                    leaf.motion.next.push((variable, graph.read(result)));
                }
                let (r, result) = (closures.r.clone(), self.graph().new_slot(SlotKind::Discrete));
                let function = Arc::new(move |x: &_, results: &mut [f64]| results[0] = f64::from(r(x) as u8));
                self.program.call(Call {
                    name: leaf.name.clone(),
                    arguments: self.model.state_slots(),
                    results: vec![result],
                    function,
                });
                let status = self.graph().read(result);
                [Status::Success, Status::Failure].map(|each| self.graph().is(status, f64::from(each as u8))).into()
            }
        };
        let [fails, runs] = [(); 2].map(|()| self.program.label());
        self.refuse_nan(&[success], Some(node), false);
        let otherwise = self.program.only_if(success);
        if let Some(chance) = leaf.chance {
            let is_unlucky = self.draw_chance(node, chance);
            self.program.jump_if(is_unlucky, fails);
        }
        self.assign_at_once(node, &leaf.on_success);
        self.program.jump(results[0]);
        self.program.place(otherwise);
        self.refuse_nan(&[failure], Some(node), false);
        self.program.branch(failure, fails, runs);
        self.program.place(fails);
        self.assign_at_once(node, &leaf.on_failure);
        self.program.jump(results[1]);
        self.program.place(runs);
        self.program.jump(results[2]);
        self.leaves.insert(node, leaf);
        next_ticks
    }

    /// Assigns state variables, by index, in the middle of a tick.
    pub(super) fn assign_at_once(&mut self, node: NodeId, writes: &[(usize, ExprId)]) {
        let values: Vec<ExprId> = writes.iter().map(|write| write.1).collect();
        self.refuse_nan(&values, Some(node), false);
        self.program
            .assign(writes.iter().map(|(variable, value)| (self.model.state()[*variable].slot, *value)).collect());
        for &(variable, value) in writes {
            if !self.is_surely_valid(variable, value) {
                self.refuse_invalid(variable, false);
            }
        }
    }

    /// Whether the variable can hold whatever `value` comes to.
    pub(super) fn is_surely_valid(&self, variable: usize, value: ExprId) -> bool {
        let (graph, resolved) = (&self.program.graph, &self.model.state()[variable]);
        match (&resolved.domain, graph.node(value)) {
            (Domain::Range { .. }, _) => graph.is_always_finite(value),
            (_, Node::Select { yes, no, .. }) => {
                self.is_surely_valid(variable, yes) && self.is_surely_valid(variable, no)
            }
            (Domain::Values { ids, .. }, node) => node == Node::Read(resolved.slot) || ids.contains(&value),
        }
    }

    /// Ends the run where a variable is not finite, or has left its values.
    pub(super) fn refuse_invalid(&mut self, variable: usize, in_motion: bool) {
        let resolved = &self.model.state()[variable];
        let graph = self.graph();
        let value = graph.read(resolved.slot);
        let (valid, fault) = match &resolved.domain {
            Domain::Range { .. } => (graph.add(Node::IsFinite(value)), Fault::NotFinite(variable)),
            Domain::Values { ids, .. } => {
                let matches: Vec<ExprId> = ids.iter().map(|id| graph.equal(value, *id)).collect();
                (graph.any(&matches), Fault::NotAValue(variable))
            }
        };
        let invalid = graph.not(valid);
        self.stop_if(invalid, Stop::Diverged { fault, in_motion });
    }

    /// Makes the leaf's `elapsed` count `ticks`, and returns the next count. Against a constant it
    /// compares whole ticks; if it does nothing else, it stops counting once no comparison can tell.
    pub(super) fn give_clock(&mut self, leaf: &mut LeafUse, ticks: ExprId) -> ExprId {
        let (scope, clock) = (&self.model.0.scope, self.model.clock());
        let graph = &mut self.program.graph;
        let (elapsed, counter) = (scope.names["elapsed"], graph.read(scope.elapsed_ticks));
        // The count also tells whether the leaf has started.
        let mut most = f64::from(leaf.minds_starting(scope));
        let whole = graph.rewrite(&leaf.expressions(), |graph, node| {
            let (Node::Less(a, b) | Node::Equal(a, b)) = node else { return None };
            let other = [(a, b), (b, a)].into_iter().find(|pair| pair.0 == elapsed)?.1;
            let bound = clock.ticks(graph.value(other).filter(|seconds| seconds.is_finite())?);
            let (differs_until, test) = match node {
                Node::Equal(..) => (bound.floor() + 1.0, graph.is(counter, bound)),
                _ if a == elapsed => (bound.ceil(), graph.below(counter, bound.ceil())),
                _ => {
                    let not_yet = graph.below(counter, bound.floor() + 1.0);
                    (bound.floor() + 1.0, graph.not(not_yet))
                }
            };
            most = most.max(differs_until);
            Some(test)
        });
        let is_read_as_number = graph.walk(whole.iter().copied()).contains(&elapsed);
        for (expression, own) in leaf.expressions_mut().zip(graph.substitute(&whole, &[(scope.elapsed_ticks, ticks)])) {
            *expression = own;
        }
        let (next, most) = (graph.plus(ticks, 1.0), graph.number(most));
        if is_read_as_number { next } else { graph.binary(Binary::Min, next, most) }
    }
}
