//! The lemma of Parallel: children that do not disturb each other run as they would alone.

use super::regions::{Experiment, Membership, Subtree};
use super::{Prediction, Premise, PremiseFailure};
use crate::error::Result;
use crate::expr::Graph;
use crate::model::Status;
use crate::tick::{Detail, Stop};

fn count(children: &[Subtree], start: usize, is_counted: fn(Membership) -> bool) -> usize {
    children.iter().filter(|child| is_counted(child.memberships[start])).count()
}

/// For each start from which `needed` children will have succeeded, the first that is still at work.
pub fn predicted_region(needed: usize, children: &[Subtree]) -> Vec<Option<usize>> {
    let at_work = |start: usize| {
        let (will, have) =
            (count(children, start, Membership::succeeds), count(children, start, |p| p == Membership::Success));
        children.iter().position(|child| will >= needed && have < needed && child.memberships[start].is_attracted())
    };
    (0..children[0].memberships.len()).map(at_work).collect()
}

impl Experiment<'_> {
    pub(super) fn parallel(&self, whole: &Subtree, needed: usize, children: &[Subtree]) -> Result<Prediction> {
        let taus = || children.iter().filter_map(|child| child.tau);
        let bound = taus().max().unwrap_or(0);
        let mut premises = vec![Premise::new("no child reads what another moves", self.coupling(whole, children)?)];
        if needed > 1 {
            let lost = children.iter().find_map(|child| self.lost_success(child, bound).transpose()).transpose()?;
            premises.push(Premise::new("f_i(S_i) ⊆ S_i", lost));
        }
        let intersects =
            (0..self.states.len()).any(|start| count(children, start, Membership::is_attracted) == children.len());
        Ok(Prediction {
            premises,
            region: predicted_region(needed, children),
            bound,
            bound_on_intersection: taus().min().filter(|_| needed == 1 && intersects),
        })
    }

    /// A step that takes the child out of its S, in runs that go on for as long as it may have to wait.
    fn lost_success(&self, child: &Subtree, wait: u64) -> Result<Option<PremiseFailure>> {
        let mut tick = self.graphs.decide(&child.tree, Detail::Plain);
        let (succeeds, has_succeeded) = (tick.returned(Status::Success), tick.new_tally(0.0));
        let graph = tick.graph();
        let (did, does_not) = (graph.flag(has_succeeded), graph.not(succeeds));
        let (is_lost, flag) = (graph.and(did, does_not), graph.select(succeeds, Graph::ONE, Graph::ZERO));
        tick.stop_if(is_lost, Stop::Met);
        tick.program.set(has_succeeded, flag);
        let before = self.remember_state(&mut tick);
        tick.set_inputs();

        let states = self.states.iter().zip(&child.memberships).filter(|(_, membership)| membership.succeeds());
        let states: Vec<Vec<f64>> = states.map(|(state, _)| state.clone()).collect();
        let machine = tick.advance();
        let steps = self.runner.each(&machine, &states, wait + 1, |run| {
            let step = || (before.iter().map(|slot| run.get(*slot)).collect::<Vec<_>>(), self.runner.state(run));
            (run.stop == Some(&Stop::Met)).then(step)
        })?;
        self.graphs.take_back(machine);
        Ok(steps.into_iter().flatten().next().map(|(before, after)| {
            let detail =
                format!("`{}` returns Success and steps to {}, where it does not", child.name, self.named(&after));
            self.flaw(&before, detail)
        }))
    }
}
