//! What a user should know beside a verdict.

use crate::eval::Point;
use crate::expr::{ExprId, Node};
use crate::falsify::{Findings, Judge, Trial, difference};
use crate::limits;
use crate::model::{LeafUse, NodeId};
use crate::progress::Progress;

impl Judge<'_> {
    pub(super) fn warnings(&self, findings: &Findings, progress: &Progress) -> Vec<String> {
        let mut warnings = Vec::new();
        if let Some(obstacle) = self.obligation.obstacle {
            warnings.extend(self.thin_obstacle(obstacle, findings, progress));
            warnings.extend(self.unchecked_guards(obstacle));
        }
        warnings.extend(self.doubtful_names());
        warnings.extend(self.warning_of_same_tick(findings, progress));
        if self.obligation.watched_until.is_some_and(|last| last > self.length) {
            warnings.push(format!("only the first {} ticks of `during` were sampled", limits::TRACE_TICKS));
        }
        warnings
    }

    pub(super) fn assumption(&self) -> Option<String> {
        let step = self.obligation.clearance?.step;
        let inside = self.check.written.inside.as_ref().map_or("the ranges".to_owned(), |inside| format!("`{inside}`"));
        Some(format!("whatever runs after this guard stays in {inside}, and moves at most {} in a tick", step.value))
    }

    /// The names in events that mean no node of this tree, or nodes of different kinds.
    fn doubtful_names(&self) -> Vec<String> {
        let tree = &self.check.tree;
        let warning = |name: &str| {
            let uses = tree.called(name);
            let has_children = |id: &&NodeId| !tree.nodes[**id].children.is_empty();
            match (uses.iter().find(has_children), uses.iter().find(|id| !has_children(id))) {
                (None, None) => Some(format!("the tree `{}` has no `{name}`, so nothing happens to it", tree.name)),
                (Some(inner), Some(leaf)) => {
                    let [inner, leaf] = [inner, leaf].map(|id| &tree.nodes[*id]);
                    let (label, lines) = (&inner.label, [inner, leaf].map(|node| node.place.line()));
                    Some(format!(
                        "`{name}` means both the {label} in line {} and the leaf in line {}",
                        lines[0], lines[1]
                    ))
                }
                _ => None,
            }
        };
        self.node_names().into_iter().collect::<indexmap::IndexSet<_>>().into_iter().filter_map(warning).collect()
    }

    fn thin_obstacle(&self, obstacle: ExprId, findings: &Findings, progress: &Progress) -> Option<String> {
        const ADVICE: &str = "Claims hold at ticks only, so widen the obstacle or shorten dt";
        let thin = "the obstacle is thinner than one step";
        match self.jump(obstacle, findings, progress) {
            Some([from, to]) => {
                let [from, to] = [from, to].map(|state| self.model.named_state(&state));
                Some(format!("{thin}: a run passes through it between two ticks, from {from} to {to}. {ADVICE}"))
            }
            None if self.is_equality(obstacle) => {
                Some(format!("{thin}: it is an equality, which a run can jump. {ADVICE}"))
            }
            None => None,
        }
    }

    /// Whether the predicate, or a part that it joins, asks a continuous quantity to be one exact value.
    fn is_equality(&self, predicate: ExprId) -> bool {
        let graph = self.model.graph();
        let mut parts = vec![predicate];
        // Operands come before what uses them, so one pass backwards meets every part.
        graph.walk([predicate]).into_iter().rev().any(|id| match graph.node(id) {
            _ if !parts.contains(&id) => false,
            Node::And(a, b) | Node::Or(a, b) => {
                parts.extend([a, b]);
                false
            }
            node => matches!(node, Node::Equal(..)) && !graph.is_discrete(id),
        })
    }

    /// Two states in a row of some run, both clear of the obstacle, with the obstacle on the line between them.
    fn jump(&self, obstacle: ExprId, findings: &Findings, progress: &Progress) -> Option<[Vec<f64>; 2]> {
        const RUNS: usize = 24;
        const LONGEST: u64 = 5000;
        /// The ordinary ticks of all runs together.
        const MOST_TICKS: u64 = 64_000;
        const STEPS_A_RUN: usize = 4;
        let (model, slots) = (self.model, self.model.state_slots());
        if model.graph().slots_read([obstacle]).iter().any(|slot| !slots.contains(slot)) {
            return None;
        }
        let mut graph = model.graph().clone();
        let margin = graph.margin(obstacle);
        let mut point = Point::new(&graph);
        let mut margin_at = |from: &[f64], to: &[f64], share: f64| {
            for (index, variable) in model.state().iter().enumerate() {
                let change = if variable.is_discrete() { 0.0 } else { difference(variable, from[index], to[index]) };
                point.set(variable.slot, from[index] + share * change);
            }
            point.value(margin)
        };
        let mut ticks_left = self.as_dear_as(MOST_TICKS);
        let last = self.length.min(LONGEST).min(ticks_left);
        let others: Vec<Trial> =
            findings.spread.iter().take(RUNS).map(|start| Trial::nominal(model, start.clone())).collect();
        findings.worst[0].iter().map(|(_, run)| run).chain(&others).find_map(|run| {
            (ticks_left > 0 && !progress.is_cancelled()).then_some(())?;
            let path = self.path(&run.start, |tick| run.environment_at(model, tick), last);
            ticks_left = ticks_left.saturating_sub(path.len() as u64);
            let margins: Vec<f64> = path.iter().map(|state| margin_at(state, state, 0.0)).collect();
            let clear = |tick: usize| margins[tick - 1].min(margins[tick]);
            let mut ticks: Vec<usize> = (1..path.len()).filter(|tick| clear(*tick) > 0.0).collect();
            ticks.sort_by(|a, b| clear(*a).total_cmp(&clear(*b)));
            let jumped = ticks.into_iter().take(STEPS_A_RUN).find(|tick| {
                least_between(|share| margin_at(&path[tick - 1], &path[*tick], share)) <= 1e-9 * clear(*tick)
            })?;
            Some([jumped - 1, jumped].map(|tick| path[tick][..slots.len()].to_vec()))
        })
    }

    /// The conditions under nodes with memory that watch the obstacle, but are skipped while a later child runs.
    fn unchecked_guards(&self, obstacle: ExprId) -> Vec<String> {
        let (tree, scope) = (&self.check.tree, &self.model.0.scope);
        let watched = scope.graph.slots_read([obstacle]);
        let watches = |leaf: &LeafUse| {
            leaf.is_condition() && scope.graph.slots_read(leaf.guards()).iter().any(|slot| watched.contains(slot))
        };
        let warning = |id: NodeId| {
            let (node, earlier) = (&tree.nodes[id], tree.unchecked_children(id));
            let (guard, _) = earlier.iter().flat_map(|child| tree.leaves(*child)).find(|(_, leaf)| watches(leaf))?;
            let (guard, node) = (&tree.nodes[guard].label, &node.label);
            Some(format!(
                "`{guard}` is not ticked again while a later child of its {node} runs, so it guards nothing then. \
                 A node without memory rechecks it every tick"
            ))
        };
        tree.under(tree.root).into_iter().filter_map(warning).take(3).collect()
    }
}

/// The least value of a function on [0, 1], by zooming in on the least of a few samples.
fn least_between(mut value: impl FnMut(f64) -> f64) -> f64 {
    let (mut best, mut reach) = ((value(0.5), 0.5), 0.5);
    for _ in 0..24 {
        let centre: f64 = best.1;
        for share in (-4..=4).map(|part| (centre + reach * f64::from(part) / 4.0).clamp(0.0, 1.0)) {
            let here = value(share);
            if here < best.0 {
                best = (here, share);
            }
        }
        reach /= 4.0;
    }
    best.0
}
