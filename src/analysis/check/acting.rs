//! Ways in which a claim about `acting` can fail to say what was meant.

use rustc_hash::FxHashSet;

use crate::error::Result;
use crate::expr::{ExprId, Graph, Node, Slot};
use crate::falsify::{Findings, Judge};
use crate::model::{NodeId, Status};
use crate::progress::Progress;
use crate::sample::{Disturbances, Rollouts, Starts};
use crate::tick::{Detail, Machine, Tick};

impl Judge<'_> {
    pub(super) fn warnings_of_acting(&self, findings: &Findings, progress: &Progress) -> Vec<String> {
        let predicates: Vec<ExprId> = self.obligation.obstacle.into_iter().chain(self.obligation.goal).collect();
        let read = self.model.graph().slots_read(predicates.iter().copied());
        let watched: Vec<(&String, &Slot)> =
            self.model.0.scope.acting.iter().filter(|(_, slot)| read.contains(*slot)).collect();
        if watched.is_empty() {
            return Vec::new();
        }
        let mut warnings: Vec<String> = self.stale_variables(|slot| read.contains(slot)).collect();
        let machine = self.marking_machine();
        let possible: FxHashSet<usize> = machine.program.marks().collect();
        let is_unrefuted = findings.counterexample.is_none();
        let seen = is_unrefuted.then(|| self.marks_seen(&machine, findings, progress).ok()).flatten();
        let seen = seen.unwrap_or_else(|| possible.clone());
        for (name, slot) in watched {
            let tree = &self.check.tree;
            let uses: Vec<NodeId> =
                tree.leaves(tree.root).filter(|leaf| leaf.1.name == *name).map(|leaf| leaf.0).collect();
            let any = |marks: &FxHashSet<usize>, offset: usize| uses.iter().any(|id| marks.contains(&(id + offset)));
            let finishes_at_once = match tree.nodes[tree.root].xml() {
                Some(_) => "a leaf of a tree file acts only while it is Running",
                None => "a leaf acts only if its status is the one that decides the tick",
            };
            let (is_ticked, idle) = (any(&seen, tree.nodes.len()), format!("`acting({name})` is always false"));
            if uses.is_empty() {
                warnings.push(format!("`{name}` can never act, since the tree does not use it. So {idle}"));
            } else if !any(&possible, 0) {
                warnings.push(format!("`{name}` can never act in this tree: {finishes_at_once}. So {idle}"));
            } else if !any(&seen, 0) && is_ticked {
                warnings.push(format!("`{name}` is ticked, but acted in no sampled run: {finishes_at_once}"));
            } else if !any(&seen, 0) && self.only_qualifies(*slot) {
                warnings.push(format!("`{name}` acted in no sampled run, so the claim may hold for that reason alone"));
            }
        }
        warnings
    }

    /// Warns of each variable that the claim reads, and that an instant effect of the tree assigns.
    fn stale_variables(&self, is_read: impl Fn(&Slot) -> bool) -> impl Iterator<Item = String> {
        let affected: FxHashSet<usize> = self.check.tree.nodes.iter().flat_map(|node| node.affected()).collect();
        let variables = self.model.state().iter().enumerate();
        variables.filter(move |(index, variable)| affected.contains(index) && is_read(&variable.slot)).map(
            |(_, variable)| {
                let name = &variable.name;
                format!(
                    "`{name}` is read before this tick's instant effects, but `acting` tells what acts after them. \
                 Write `after_effects({name})` for the value that goes with `acting`"
                )
            },
        )
    }

    /// Whether the obstacle needs a leaf to act and something more. One that is just the acting asks that it never act.
    fn only_qualifies(&self, acts: Slot) -> bool {
        let Some(obstacle) = self.obligation.obstacle else { return false };
        let mut graph = self.model.graph().clone();
        let [without, with] = [Graph::ZERO, Graph::ONE].map(|value| graph.substitute(&[obstacle], &[(acts, value)])[0]);
        graph.value(without) == Some(0.0) && graph.value(with).is_none()
    }

    /// Marks each acting leaf by its node, and each ticked leaf by its node plus the number of nodes.
    fn marking_machine(&self) -> Machine {
        let tree = &self.check.tree;
        let mut tick = Tick::decide(self.model, tree, Detail::Traced);
        tick.mark_acting();
        for (id, _) in tree.leaves(tree.root) {
            let choice = tick.node_status(id);
            let statuses = Status::ALL.map(|status| tick.graph().add(Node::Chosen(choice, status as u32)));
            let was_ticked = tick.graph().any(&statuses);
            let after = tick.program.only_if(was_ticked);
            tick.program.mark(id + tree.nodes.len());
            tick.program.place(after);
        }
        if !self.obligation.outlasts_tree {
            tick.stop_if_finished();
        }
        tick.set_inputs();
        tick.advance()
    }

    /// The marks that runs from the hunt's spread of starts pass, under nominal, random and extreme disturbances.
    fn marks_seen(&self, machine: &Machine, findings: &Findings, progress: &Progress) -> Result<FxHashSet<usize>> {
        const RUNS: usize = 256;
        let states: Vec<Vec<f64>> = findings.spread.iter().cycle().take(RUNS).cloned().collect();
        let starts = &Starts::list(&self.check.region, &states);
        let mut rules = vec![Disturbances::seeded(self.model, None), Disturbances::seeded(self.model, Some(0))];
        rules.dedup();
        if rules.len() > 1 {
            rules.push(Disturbances::Extreme { seed: 0, hold: 5 });
        }
        let mut seen = FxHashSet::default();
        for disturbances in &rules {
            let marked =
                Rollouts { machine, starts, horizon: self.length, disturbances, progress }.run_chunk(0, &mut |_| {})?;
            seen.extend((0..marked.len()).filter(|mark| marked[*mark]));
        }
        Ok(seen)
    }
}
