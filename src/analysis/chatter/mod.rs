//! Switching boundaries and their classes, beside the switches and rests of sampled runs.

mod classify;
mod measure;
mod normal;
pub(crate) mod picture;
mod search;

use indexmap::IndexMap;
use serde::Serialize;

use super::memoryless::{Actors, Probe, Runner, admitted_indices, starts_or_about, within_limit};
use super::objection::Objection;
use super::{Inapplicable, Sampling};
use crate::behavior_tree::BehaviorTree;
use crate::error::Result;
use crate::model::{NodeId, State, Tree};
use classify::Classified;
use measure::RunFollower;
use picture::ChatterFindings;
use search::BoundarySearch;

/// Whether a tree chatters: the λ test on its switching boundaries, and what its runs do at the real Δt.
///
/// All of it is sampled evidence. Times are seconds.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Chatter {
    /// The tree's name.
    pub tree: String,
    /// Why the λ test says nothing of this tree. Then there are no `boundaries`.
    pub not_applicable: Option<String>,
    /// The kind of that reason.
    pub cause: Option<Inapplicable>,
    /// The boundaries that were found, from left to right in the tree.
    pub boundaries: Vec<SwitchingBoundary>,
    /// The number of runs measured.
    pub runs: u64,
    /// The most changes of acting leaves in one run.
    pub max_switches: u64,
    /// The mean number of such changes.
    pub mean_switches: f64,
    /// The shortest rest of an action that acted again, if any did.
    pub min_dwell: Option<f64>,
    /// Where `min_dwell` was measured.
    pub shortest_rest: Option<ShortestRest>,
    /// Seconds in a tick.
    pub dt: f64,
    #[serde(skip)]
    findings: ChatterFindings,
}

/// The first run with the shortest rest.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ShortestRest {
    /// The action that rested.
    pub action: String,
    /// The start of the run.
    pub start: State,
    /// When the action acted again.
    pub time: f64,
}

/// Where some acting leaves give way to others, while the root is Running on both sides.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct SwitchingBoundary {
    /// The leaves that act on one side only: T1, which is further left in the tree, and T2.
    pub between: [String; 2],
    /// The number of points found on it.
    pub points: u64,
    /// How many are [`BoundaryClass::Crossing`].
    pub crossing: u64,
    /// How many are [`BoundaryClass::Chattering`].
    pub chattering: u64,
    /// How many are [`BoundaryClass::Repelling`].
    pub repelling: u64,
    /// How many are [`BoundaryClass::Undecided`].
    pub undecided: u64,
    /// The chattering point at which the weaker of the two pushes is strongest, among the starts if possible.
    pub witness: Option<State>,
    /// λ1 and λ2 at the witness.
    pub lambda: Option<[f64; 2]>,
    /// Every point. They are left out of JSON.
    #[serde(skip)]
    pub samples: Vec<BoundaryPoint>,
}

/// One point of a [`SwitchingBoundary`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct BoundaryPoint {
    /// Where it is.
    pub state: State,
    /// What the signs of `lambda` say.
    pub class: BoundaryClass,
    /// How far a tick of T1, and one of T2, moves along the unit normal that points to T2's side.
    /// There is none at a corner, or where a discrete variable makes the switch.
    pub lambda: Option<[f64; 2]>,
}

/// What the two fields do at a point of a boundary, in the limit of short ticks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum BoundaryClass {
    /// Both lead to the same side.
    Crossing,
    /// Each leads to the other's side: λ1 > 0 and λ2 < 0.
    Chattering,
    /// Each leads into its own side: λ1 < 0 and λ2 > 0.
    Repelling,
    /// A λ is 0, or the boundary has no normal there.
    Undecided,
}

impl BehaviorTree {
    /// Finds the switching boundaries, classes their points, and measures switches and rests.
    ///
    /// Unless `sampling` gives a number of starts, about 16,000 are searched and 4,000 are run.
    pub fn chatter(&self, sampling: &Sampling) -> Result<Chatter> {
        const SEARCHED: u64 = 1 << 14;
        const RUNS: u64 = 1 << 12;
        let (model, tree) = (&self.model, &*self.tree);
        let horizon = model.horizon(sampling.horizon)?;
        let runs = sampling.runs.unwrap_or(1);
        let candidates = within_limit(starts_or_about(model, sampling, (RUNS / runs.max(1)).max(1))?.with_runs(runs)?)?;
        let run_starts = candidates.subset(&admitted_indices(model, &candidates)?);
        let nominal = Runner::nominal(model, &sampling.progress);
        let disturbed = Runner { disturbances: sampling.disturbances(model), ..nominal.clone() };
        let measured = measure::runs(&disturbed, tree, &run_starts, horizon)?;

        let objection = Objection::to_memoryless(model, tree, tree.root);
        let searched = objection.is_none().then(|| starts_or_about(model, sampling, SEARCHED)).transpose()?;
        let mut points = Vec::new();
        if let Some(starts) = &searched {
            let search = BoundarySearch { probe: Probe::new(&nominal, tree), tree };
            let mut crossings = search.among(starts)?;
            let switches = RunFollower::new(&disturbed, tree, horizon).switches(&run_starts, tree);
            search.add_from_runs(&mut crossings, starts, switches)?;
            points = search.classify(crossings)?;
        }

        Ok(Chatter {
            tree: tree.name.clone(),
            not_applicable: objection.as_ref().map(Objection::to_string),
            cause: objection.as_ref().map(Objection::cause),
            boundaries: self.boundaries(&points),
            runs: run_starts.count(),
            max_switches: measured.max_switches,
            mean_switches: measured.mean_switches,
            min_dwell: measured.rest.map(|rest| model.clock().seconds(rest.ticks)),
            shortest_rest: measured.rest.map(|rest| ShortestRest {
                action: tree.nodes[rest.action].label.clone(),
                start: model.named_state(&measured.worst.state(0)),
                time: model.clock().seconds(rest.ends_at),
            }),
            dt: model.dt(),
            findings: ChatterFindings {
                tree: self.clone(),
                searched,
                points,
                measured,
                disturbances: disturbed.disturbances,
                horizon,
            },
        })
    }

    fn boundaries(&self, points: &[Classified]) -> Vec<SwitchingBoundary> {
        let mut groups: IndexMap<&[Actors; 2], Vec<&Classified>> = IndexMap::new();
        points.iter().for_each(|point| groups.entry(&point.between).or_default().push(point));
        groups.sort_keys();
        let named = self.model.named_state(&vec![0.0; self.model.state().len()]);
        let boundary = |(between, points): (&[Actors; 2], Vec<&Classified>)| {
            let count = |class| points.iter().filter(|point| point.class == class).count() as u64;
            let witness = classify::strongest(points.iter().copied());
            let sample = |point: &&Classified| BoundaryPoint {
                state: named.with_values(&point.state),
                class: point.class,
                lambda: point.lambda,
            };
            SwitchingBoundary {
                between: between.each_ref().map(|leaves| name_of(&self.tree, leaves)),
                points: points.len() as u64,
                crossing: count(BoundaryClass::Crossing),
                chattering: count(BoundaryClass::Chattering),
                repelling: count(BoundaryClass::Repelling),
                undecided: count(BoundaryClass::Undecided),
                witness: witness.map(|point| self.model.named_state(&point.state)),
                lambda: witness.and_then(|point| point.lambda),
                samples: points.iter().map(sample).collect(),
            }
        };
        groups.into_iter().map(boundary).collect()
    }
}

fn name_of(tree: &Tree, leaves: &[NodeId]) -> String {
    let labels: Vec<&str> = leaves.iter().map(|leaf| tree.nodes[*leaf].label.as_str()).collect();
    if labels.is_empty() { "no leaf".to_owned() } else { labels.join(" + ") }
}
