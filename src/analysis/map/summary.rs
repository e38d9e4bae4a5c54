//! The figures of a set of runs.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::judge::Judgement;
use crate::analysis::chance::Solution;
use crate::analysis::statistics::share_interval;
use crate::analysis::{Outcome, Outcomes};
use crate::behavior_tree::BehaviorTree;
use crate::eval::Exit;
use crate::model::{LeafUse, NodeId, State};
use crate::sample::{Run, Starts};
use crate::tick::{Machine, Stop};

/// What became of the runs from a set of starts. Times are seconds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Summary {
    /// The tree's name.
    pub tree: String,
    /// The number of starts.
    pub points: u64,
    /// The runs from each start, if that was set. The counts below are of runs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub runs: Option<u64>,
    /// How their runs ended.
    pub outcomes: Outcomes,
    /// The share that succeeded, at once or later.
    pub success_fraction: f64,
    /// For samples, and for several runs from each start, a 95 % confidence interval of that share.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub success_interval: Option<[f64; 2]>,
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
    /// False if the tree is built so that its root is always Running.
    pub can_finish: bool,
    /// How many unfinished runs repeat a state exactly, and so never finish.
    pub cycling: u64,
    /// What becomes of a few of the other unfinished runs when they are given more time.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub longer_runs: Option<LongerRuns>,
    /// The actions that acted in no run before it finished.
    pub never_acted: Vec<String>,
    /// How long a run could last.
    pub horizon: f64,
    /// The seed of the disturbances, if any were drawn.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seed: Option<u64>,
    /// For a finite model with chance in it, the exact figures.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub solution: Option<Solution>,
    /// Advice on how the runs were made, if there is any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// The check that gave the starts. The fields below are about it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub check: Option<String>,
    /// How many runs violate the check.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub violated: Option<u64>,
    /// How many of those end in Success all the same.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub violated_successes: Option<u64>,
    /// How many runs reached the horizon before what the check waits for, and before its deadline.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub undecided: Option<u64>,
    /// The least margin of any run, if the check has an obstacle. It is infinite for a discrete test.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub margin: Option<f64>,
    /// The first start with the least margin, among those that violate the check if any does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub worst: Option<State>,
}

/// Up to 64 runs that neither finished nor cycled, followed further to tell the slow from the stuck.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct LongerRuns {
    /// How long they could last, in seconds.
    pub horizon: f64,
    /// How they ended.
    pub outcomes: Outcomes,
    /// How many of those still running repeat a state exactly.
    pub cycling: u64,
}

/// The indices of the runs that a summary names.
#[derive(Clone, Copy, Debug)]
pub(super) struct NotableRuns {
    pub slowest: Option<u64>,
    pub worst: Option<u64>,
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
    /// A few of the unfinished runs that do not cycle: those whose indices scramble to the least numbers.
    unfinished: BTreeSet<(u64, u64)>,
    acted: Vec<bool>,
    check: Option<CheckTotals>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct CheckTotals {
    violated: u64,
    violated_successes: u64,
    undecided: u64,
    /// The [`ordered`] bits of the least margin, since JSON cannot hold an infinite one.
    margin: Option<i64>,
    /// The least of: whether the run keeps the claim, its margin, and its index.
    worst: (bool, Option<i64>, u64),
}

impl CheckTotals {
    fn merge(self, other: Self) -> Self {
        Self {
            violated: self.violated + other.violated,
            violated_successes: self.violated_successes + other.violated_successes,
            undecided: self.undecided + other.undecided,
            margin: self.margin.into_iter().chain(other.margin).min(),
            worst: self.worst.min(other.worst),
        }
    }
}

/// Turns the bits of floats into integers in the same order, and back.
fn ordered(bits: i64) -> i64 {
    if bits < 0 { bits ^ i64::MAX } else { bits }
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
            _ if run.cycles => self.cycling += 1,
            _ => self.note_unfinished(run.index),
        }
    }

    fn note_unfinished(&mut self, index: u64) {
        const FOLLOWED: usize = 64;
        let entry = (index.wrapping_mul(0x9e37_79b9_7f4a_7c15), index);
        if self.unfinished.len() < FOLLOWED || self.unfinished.last().is_some_and(|last| entry < *last) {
            self.unfinished.insert(entry);
            if self.unfinished.len() > FOLLOWED {
                self.unfinished.pop_last();
            }
        }
    }

    /// The indices of a few starts, spread over those whose runs neither finish nor cycle.
    pub(super) fn unfinished(&self) -> impl Iterator<Item = u64> {
        self.unfinished.iter().map(|entry| entry.1)
    }

    pub(super) fn add_judgement(&mut self, index: u64, outcome: Outcome, judgement: Judgement) {
        let margin = judgement.margin.filter(|margin| !margin.is_nan()).map(|margin| ordered(margin.to_bits() as i64));
        self.note_check(CheckTotals {
            violated: judgement.violated.into(),
            violated_successes: (judgement.violated && outcome == Outcome::Success).into(),
            undecided: judgement.undecided.into(),
            margin,
            worst: (!judgement.violated, margin, index),
        });
    }

    fn note_check(&mut self, more: CheckTotals) {
        self.check = Some(self.check.map_or(more, |check| check.merge(more)));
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
        other.unfinished.into_iter().for_each(|(_, index)| self.note_unfinished(index));
        self.note_acted(&other.acted);
        other.check.into_iter().for_each(|check| self.note_check(check));
        self
    }

    pub(super) fn notable(&self) -> NotableRuns {
        let worst = self.check.filter(|check| check.violated > 0 || check.margin.is_some()).map(|check| check.worst.2);
        NotableRuns { slowest: self.slowest.map(|slowest| slowest.1), worst }
    }

    pub fn summary(&self, tree: &BehaviorTree, starts: &Starts) -> Summary {
        let [success, failure, running, diverged] = self.outcomes;
        let (runs, nodes) = (self.outcomes.iter().sum::<u64>(), &tree.tree.nodes);
        // A start's share of successes varies no more than one run does, so it counts as one trial.
        let cluster = starts.cluster() as f64;
        let mut acted: IndexMap<&str, bool> = IndexMap::new();
        for (id, _) in tree.tree.leaves(tree.tree.root).filter(|(_, leaf)| is_meant_to_act(leaf)) {
            *acted.entry(&nodes[id].label).or_default() |= self.acted.get(id) == Some(&true);
        }
        Summary {
            tree: tree.name().to_owned(),
            points: runs / starts.runs_each(),
            runs: None,
            outcomes: Outcomes { success, failure, running, diverged },
            success_fraction: success as f64 / runs as f64,
            success_interval: ((starts.grid().is_none() && !starts.are_given()) || starts.runs_each() > 1)
                .then(|| share_interval(success as f64 / cluster, runs as f64 / cluster)),
            tau: self.slowest.map(|(ticks, _)| tree.model.clock().seconds(ticks)),
            mean_time: self.slowest.map(|_| self.success_ticks as f64 / success as f64 * tree.dt()),
            slowest: self.slowest.map(|(_, index)| tree.model.named_state(&starts.state(index))),
            failed_by: most_first(self.failed_by.iter().map(|(node, count)| (&nodes[*node].label, count))),
            diverged_by: most_first(self.diverged_by.iter()),
            can_finish: can_finish(tree.runs()),
            cycling: self.cycling,
            longer_runs: None,
            never_acted: acted.into_iter().filter(|(_, acted)| !acted).map(|(label, _)| label.to_owned()).collect(),
            horizon: tree.model.clock().seconds(tree.model.0.horizon),
            seed: None,
            solution: None,
            note: None,
            check: None,
            violated: self.check.map(|check| check.violated),
            violated_successes: self.check.map(|check| check.violated_successes),
            undecided: self.check.map(|check| check.undecided),
            margin: self.check.and_then(|check| check.margin).map(|bits| f64::from_bits(ordered(bits) as u64)),
            worst: self.notable().worst.map(|index| tree.model.named_state(&starts.state(index))),
        }
    }
}

/// A leaf with nothing but instant effects does its work when it is ticked.
fn is_meant_to_act(leaf: &LeafUse) -> bool {
    !leaf.is_condition() && (leaf.has_motion() || leaf.affected().next().is_none())
}

fn can_finish(machine: &Machine) -> bool {
    let finishes =
        |exit: &Exit| matches!(exit, Exit::Stop(id) if matches!(machine.stop(*id), Stop::Success | Stop::Failure(_)));
    machine.program.blocks.iter().any(|block| finishes(&block.exit))
}

fn most_first<'a>(counts: impl Iterator<Item = (&'a String, &'a u64)>) -> IndexMap<String, u64> {
    let mut totals: IndexMap<String, u64> = IndexMap::new();
    counts.for_each(|(name, count)| *totals.entry(name.clone()).or_default() += count);
    totals.sort_by(|_, a, _, b| b.cmp(a));
    totals
}
