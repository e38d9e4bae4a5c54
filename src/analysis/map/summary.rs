//! The figures of a set of runs.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::analysis::{Outcome, Outcomes};
use crate::behavior_tree::BehaviorTree;
use crate::model::{NodeId, State};
use crate::sample::{Run, Starts};
use crate::tick::Stop;

/// What became of the runs from a set of starts. Times are seconds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Summary {
    /// The number of starts.
    pub points: u64,
    /// How their runs ended.
    pub outcomes: Outcomes,
    /// The share that succeeded, at once or later.
    pub success_fraction: f64,
    /// The longest time to Success, if any run succeeded.
    pub tau: Option<f64>,
    /// The mean time to Success, over the runs that succeeded.
    pub mean_time: Option<f64>,
    /// The first start that takes `tau`.
    pub slowest: Option<State>,
    /// How many failed runs each leaf or node ended, most first.
    pub failed_by: IndexMap<String, u64>,
    /// How many runs diverged for each reason, most first.
    pub diverged_by: IndexMap<String, u64>,
    /// How many unfinished runs repeat a state exactly, and so never finish.
    pub cycling: u64,
    /// The actions that acted in no run before it finished.
    pub never_acted: Vec<String>,
}

/// Sums over runs. They are whole numbers, so the totals of any split of the starts merge exactly.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Totals {
    outcomes: [u64; 4],
    success_ticks: u128,
    /// The ticks and index of the slowest success.
    slowest: Option<(u64, u64)>,
    failed_by: BTreeMap<NodeId, u64>,
    diverged_by: BTreeMap<String, u64>,
    cycling: u64,
    acted: Vec<bool>,
}

impl Totals {
    pub fn add(&mut self, tree: &BehaviorTree, run: &Run) {
        self.outcomes[Outcome::of(run.stop) as usize] += 1;
        match run.stop {
            Some(Stop::Success) => {
                self.success_ticks += u128::from(run.ticks);
                self.note_success(run.ticks, run.index);
            }
            Some(Stop::Failure(culprit)) => *self.failed_by.entry(culprit.unwrap_or(tree.tree.root)).or_default() += 1,
            Some(Stop::Diverged { fault, .. }) => {
                *self.diverged_by.entry(fault.describe(&tree.model, &tree.tree)).or_default() += 1
            }
            _ => self.cycling += u64::from(run.cycles),
        }
    }

    fn note_success(&mut self, ticks: u64, index: u64) {
        if self.slowest.is_none_or(|slowest| (ticks, slowest.1) > (slowest.0, index)) {
            self.slowest = Some((ticks, index));
        }
    }

    /// Takes in the marks of a chunk of plain runs.
    pub fn note_acted(&mut self, marked: &[bool]) {
        self.acted.resize(self.acted.len().max(marked.len()), false);
        self.acted.iter_mut().zip(marked).for_each(|(acted, marked)| *acted |= marked);
    }

    pub fn merge(mut self, other: Self) -> Self {
        self.outcomes.iter_mut().zip(other.outcomes).for_each(|(count, more)| *count += more);
        self.success_ticks += other.success_ticks;
        other.slowest.into_iter().for_each(|(ticks, index)| self.note_success(ticks, index));
        other.failed_by.into_iter().for_each(|(node, count)| *self.failed_by.entry(node).or_default() += count);
        other.diverged_by.into_iter().for_each(|(reason, count)| *self.diverged_by.entry(reason).or_default() += count);
        self.cycling += other.cycling;
        self.note_acted(&other.acted);
        self
    }

    pub fn summary(&self, tree: &BehaviorTree, starts: &Starts) -> Summary {
        let [success, failure, running, diverged] = self.outcomes;
        let (points, nodes) = (self.outcomes.iter().sum::<u64>(), &tree.tree.nodes);
        let mut acted: IndexMap<&str, bool> = IndexMap::new();
        for (id, _) in tree.tree.leaves(tree.tree.root).filter(|(_, leaf)| !leaf.is_condition()) {
            *acted.entry(&nodes[id].label).or_default() |= self.acted.get(id) == Some(&true);
        }
        Summary {
            points,
            outcomes: Outcomes { success, failure, running, diverged },
            success_fraction: success as f64 / points as f64,
            tau: self.slowest.map(|(ticks, _)| tree.model.clock().seconds(ticks)),
            mean_time: self.slowest.map(|_| self.success_ticks as f64 / success as f64 * tree.dt()),
            slowest: self.slowest.map(|(_, index)| tree.model.named_state(&starts.state(index))),
            failed_by: most_first(self.failed_by.iter().map(|(node, count)| (&nodes[*node].label, count))),
            diverged_by: most_first(self.diverged_by.iter()),
            cycling: self.cycling,
            never_acted: acted.into_iter().filter(|(_, acted)| !acted).map(|(label, _)| label.to_owned()).collect(),
        }
    }
}

fn most_first<'a>(counts: impl Iterator<Item = (&'a String, &'a u64)>) -> IndexMap<String, u64> {
    let mut totals: IndexMap<String, u64> = IndexMap::new();
    counts.for_each(|(name, count)| *totals.entry(name.clone()).or_default() += count);
    totals.sort_by(|_, a, _, b| b.cmp(a));
    totals
}
