//! The lemmas of Sequence and Fallback.
//!
//! Folded to the right, their premises come to this: whenever the child at work changes, it moves towards the
//! end of a Sequence or the beginning of a Fallback, and the new child is in its own R′. So runs are followed
//! from handover to handover. That also tests states which lie between the starts or outside their ranges.
//!
//! The lemmas are those of Colledanchise and Ögren, *Behavior Trees in Robotics and AI*, chapter 5, with the weaker
//! premises that `docs/theory.md` derives.

use super::regions::{Experiment, Membership, Subtree, returned};
use super::{Prediction, Premise, PremiseFailure};
use crate::error::Result;
use crate::expr::{Graph, Slot, SlotKind};
use crate::model::{Status, Tree};
use crate::tick::{Detail, Machine, Stop};

/// The step with which one child's work ends.
struct ChildHandover {
    from: usize,
    /// The child that decides the node's status after the step.
    to: usize,
    before: Vec<f64>,
    after: Vec<f64>,
    node_succeeds: bool,
}

/// Runs a node for as long as one child is at work.
struct Stage {
    machine: Machine,
    deciding: Slot,
    before: Vec<Slot>,
}

impl Experiment<'_> {
    pub(super) fn chain(&self, whole: &Subtree, goes_on: Status, children: &mut [Subtree]) -> Result<Prediction> {
        let is_sequence = goes_on == Status::Success;
        let region = predicted_region(goes_on, children);
        let broken = self.broken_handovers(whole, is_sequence, &region, children)?;

        // The textbook's premise implies ours, so it fails where a handover does, even if that is no start.
        let landings: Vec<Vec<f64>> = broken.iter().flatten().map(|handover| handover.after.clone()).collect();
        let memberships: Vec<Vec<Membership>> =
            children.iter().map(|child| self.memberships(child, &landings)).collect::<Result<_>>()?;
        let starts =
            self.states.iter().enumerate().map(|(at, x)| (x, children.iter().map(|c| c.memberships[at]).collect()));
        let landed = landings
            .iter()
            .enumerate()
            .map(|(at, x)| (x, memberships.iter().map(|memberships| memberships[at]).collect()));
        let tested = starts.chain(landed);
        let textbook = |name, breach: fn(&[Subtree], &[Membership]) -> Option<String>| {
            let flaw = |(state, memberships): (&Vec<f64>, Vec<Membership>)| {
                Some(self.flaw(state, breach(children, &memberships)?))
            };
            Premise::textbook(name, tested.clone().find_map(flaw))
        };

        let mut flaws = Vec::new();
        for handover in &broken {
            flaws.push(handover.as_ref().map(|handover| self.explain(handover, children)).transpose()?);
        }
        let (backward, forward) = (flaws.pop().flatten(), flaws.pop().flatten());
        let premises = if is_sequence {
            vec![
                textbook("S1 = R2′ ∪ S2", success_is_not_the_next_basin),
                Premise::new("f1(R1′) ∩ S1 ⊆ H ∪ G", forward),
                Premise::new("f2(H) ⊆ H ∪ G", backward),
            ]
        } else {
            vec![
                textbook("S2 ⊂ R1′", success_is_outside_the_earlier_basin),
                textbook("R1 = R1′", runs_without_succeeding),
                Premise::new("f2(H) ⊆ H ∪ R1′ ∪ S1", forward.or(backward)),
            ]
        };
        let bound = children.iter().filter_map(|child| child.tau).sum();
        Ok(Prediction { premises, region, bound, bound_on_intersection: None })
    }

    /// The first handover that leads the right way but outside an R′, and the first that leads the wrong way.
    /// Each child's τ comes to cover the states that are handed to it.
    fn broken_handovers(
        &self,
        whole: &Subtree,
        is_sequence: bool,
        region: &[Option<usize>],
        children: &mut [Subtree],
    ) -> Result<[Option<ChildHandover>; 2]> {
        let stage = self.stage(&whole.tree);
        let mut arrivals: Vec<Vec<ChildHandover>> = children.iter().map(|_| Vec::new()).collect();
        let only_tests = |child: &Subtree| child.tree.only_tests(child.tree.root);
        let leading_tests = children.iter().take_while(|child| only_tests(child)).count();
        let mut own_starts = vec![Vec::new(); children.len()];
        for (state, at_work) in self.states.iter().zip(region) {
            at_work.inspect(|child| own_starts[*child].push(state));
        }
        let (mut stranded, mut backward) = (None, None);
        for turn in 0..children.len() {
            let child = if is_sequence { turn } else { children.len() - 1 - turn };
            let mut states: Vec<Vec<f64>> = own_starts[child].iter().map(|state| state.to_vec()).collect();
            let arrived = std::mem::take(&mut arrivals[child]);
            let landings: Vec<Vec<f64>> = arrived.iter().map(|handover| handover.after.clone()).collect();
            for (membership, handover) in self.memberships(&children[child], &landings)?.into_iter().zip(arrived) {
                children[child].tau = children[child].tau.max(membership.ticks());
                if membership.is_attracted() {
                    states.push(handover.after);
                } else {
                    stranded.get_or_insert(handover);
                }
            }
            for handover in self.follow(&stage, child, &states)? {
                let is_onward = if is_sequence { handover.to > child } else { handover.to < child };
                // A Fallback may end in its first child, in a condition, or in an action that has only conditions before it.
                let meets_goal = handover.to <= leading_tests || only_tests(&children[handover.to]);
                if handover.node_succeeds && (is_sequence || meets_goal) {
                    continue;
                } else if is_onward {
                    arrivals[handover.to].push(handover);
                } else {
                    backward.get_or_insert(handover);
                }
            }
        }
        self.graphs.take_back(stage.machine);
        Ok([stranded, backward])
    }

    fn stage(&self, tree: &Tree) -> Stage {
        let mut tick = self.graphs.decide(tree, Detail::Traced);
        let deciding = tick.temporary(SlotKind::Discrete, Graph::ZERO);
        for (position, child) in tree.nodes[tree.root].children.iter().enumerate().skip(1) {
            let statuses = Status::ALL.map(|status| returned(&mut tick, *child, status));
            let (was_ticked, position) = (tick.graph().any(&statuses), tick.graph().number(position as f64));
            let after = tick.program.only_if(was_ticked);
            tick.program.set(deciding, position);
            tick.program.place(after);
        }
        tick.stop_if_finished();
        let last = tick.new_tally(-1.0);
        let graph = tick.graph();
        let (now, earlier) = (graph.read(deciding), graph.read(last));
        let (is_first, is_same) = (graph.below(earlier, 0.0), graph.equal(earlier, now));
        let goes_on = graph.or(is_first, is_same);
        let has_changed = graph.not(goes_on);
        tick.stop_if(has_changed, Stop::Met);
        tick.program.set(last, now);
        let before = self.remember_state(&mut tick);
        tick.set_inputs();
        Stage { machine: tick.advance(), deciding, before }
    }

    /// Where the work of child `from` ends, from states of its R′ at which it is at work.
    fn follow(&self, stage: &Stage, from: usize, states: &[Vec<f64>]) -> Result<Vec<ChildHandover>> {
        self.runner.each(&stage.machine, states, self.horizon, |run| ChildHandover {
            from,
            to: run.get(stage.deciding) as usize,
            before: stage.before.iter().map(|slot| run.get(*slot)).collect(),
            after: self.runner.state(run),
            node_succeeds: run.stop == Some(&Stop::Success),
        })
    }

    fn explain(&self, handover: &ChildHandover, children: &[Subtree]) -> Result<PremiseFailure> {
        let ChildHandover { from, to, before, after, node_succeeds } = handover;
        let membership = self.memberships(&children[*to], std::slice::from_ref(after))?[0];
        let (from, to, after) = (&children[*from].name, &children[*to].name, self.named(after));
        let what = match membership {
            Membership::Success if *node_succeeds => {
                format!("returns Success, but `{}` returns Failure", children[0].name)
            }
            Membership::Attracted(_) => "no longer returns Success".to_owned(),
            _ => membership.describe().to_owned(),
        };
        Ok(self.flaw(before, format!("`{from}` steps to {after}, where `{to}` {what}")))
    }
}

/// For each start, the child that decides there, if the start is in its R′.
pub fn predicted_region(goes_on: Status, children: &[Subtree]) -> Vec<Option<usize>> {
    let passed = if goes_on == Status::Success { Membership::Success } else { Membership::Failure };
    let at_work = |start: usize| {
        let deciding = children.iter().position(|child| child.memberships[start] != passed);
        deciding.filter(|child| children[*child].memberships[start].is_attracted())
    };
    (0..children[0].memberships.len()).map(at_work).collect()
}

/// How to speak of the children after `position`.
fn rest(children: &[Subtree], position: usize) -> String {
    match &children[position + 1..] {
        [only] => format!("`{}`", only.name),
        _ => format!("the rest after `{}`", children[position].name),
    }
}

fn success_is_not_the_next_basin(children: &[Subtree], memberships: &[Membership]) -> Option<String> {
    let mut rest_succeeds = memberships[memberships.len() - 1].succeeds();
    for (position, membership) in memberships.iter().enumerate().rev().skip(1) {
        if (*membership == Membership::Success) != rest_succeeds {
            let (name, rest) = (&children[position].name, rest(children, position));
            return Some(match rest_succeeds {
                true => format!("`{name}` does not return Success, but {rest} would succeed"),
                false => format!("`{name}` returns Success, but {rest} would not succeed"),
            });
        }
        rest_succeeds = membership.succeeds();
    }
    None
}

fn success_is_outside_the_earlier_basin(children: &[Subtree], memberships: &[Membership]) -> Option<String> {
    let mut rest_membership = memberships[memberships.len() - 1];
    for (position, membership) in memberships.iter().enumerate().rev().skip(1) {
        if rest_membership == Membership::Success && !membership.is_attracted() {
            let (name, rest) = (&children[position].name, rest(children, position));
            return Some(format!("{rest} returns Success outside the R′ of `{name}`, which {}", membership.describe()));
        }
        if *membership != Membership::Failure {
            rest_membership = *membership;
        }
    }
    None
}

fn runs_without_succeeding(children: &[Subtree], memberships: &[Membership]) -> Option<String> {
    let position =
        memberships[..memberships.len() - 1].iter().position(|membership| matches!(membership, Membership::Lost(_)))?;
    Some(format!("`{}` {}", children[position].name, memberships[position].describe()))
}
