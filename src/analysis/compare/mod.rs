//! Trees side by side on the same starts.

mod difference;
mod orderings;
mod switches;

use std::cmp::Ordering;
use std::collections::BTreeMap;

use rayon::prelude::*;
use serde::Serialize;

pub(crate) use difference::{Change, Difference};
pub use switches::Switching;

use super::map::{Map, Summary};
use super::{Outcome, Plane, Sampling};
use crate::behavior_tree::BehaviorTree;
use crate::error::{Error, Result};
use crate::model::Model;

/// The figures of several trees, from the same starts and under the same disturbances.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// The node whose children were put in every order, if the trees are such orderings.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub orderings: Option<String>,
    /// The others are measured against the first. Of orderings, the written one is first and the rest follow by rank.
    pub trees: Vec<ComparedTree>,
    #[serde(skip)]
    pub(crate) plane: Plane,
}

/// One tree of a [`Comparison`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ComparedTree {
    /// The tree's name. An ordering is named by its children.
    pub name: String,
    /// An ordering's place, from 1. Orderings with the same figures share one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rank: Option<usize>,
    /// The figures that a map of the tree gives.
    #[serde(flatten)]
    pub summary: Summary,
    /// The starts from which this tree succeeds and the first does not.
    pub gained: u64,
    /// The starts from which the first tree succeeds and this one does not.
    pub lost: u64,
    /// How often the acting leaves change.
    #[serde(flatten)]
    pub switching: Switching,
    /// Each time at which a run succeeds, with the share of the starts that has succeeded by then.
    #[serde(skip)]
    pub success_curve: Vec<[f64; 2]>,
    /// Only the trees that the figure sets against the first have one.
    #[serde(skip)]
    pub(crate) difference: Option<Difference>,
}

impl Model {
    /// Runs the named trees from the same starts, and sets each against the first.
    ///
    /// With no names it takes every tree, beginning with that of the sampling's check, or else the default one.
    ///
    /// ```
    /// let model = btspace::Model::load("examples/models/humanoid.toml")?;
    /// let comparison = model.compare(&["main", "walk_only"], &btspace::Sampling::new().grid([64]))?;
    /// assert_eq!(comparison.trees[1].lost, 64 * 56);
    /// # Ok::<(), btspace::Error>(())
    /// ```
    pub fn compare(&self, trees: &[&str], sampling: &Sampling) -> Result<Comparison> {
        let mut names = trees.to_vec();
        if names.is_empty() {
            let first = sampling.check.as_ref().map_or(Ok(self.default_tree()), |check| self.tree_of_check(check))?;
            names = self.tree_names();
            names.sort_by_key(|name| *name != first.name());
        }
        if let Some(at) = (1..names.len()).find(|at| names[..*at].contains(&names[*at])) {
            return Err(Error::new(format!("the tree `{}` is named twice", names[at])));
        }
        let trees = names.iter().map(|name| self.tree(name)).collect::<Result<Vec<_>>>()?;
        let baseline = Baseline::new(&trees, sampling)?;
        let measure = |(at, tree)| baseline.measure(tree, at, at <= Comparison::MOST_DIFFERENCES);
        let trees = trees.par_iter().enumerate().map(measure).collect::<Result<_>>()?;
        Ok(Comparison { orderings: None, trees, plane: baseline.map.plane })
    }
}

impl Comparison {
    /// More difference maps than this do not fit one figure.
    const MOST_DIFFERENCES: usize = 4;
}

impl ComparedTree {
    /// Better first: fewer violations, more successes, a shorter τ, a shorter mean time, fewer switches.
    fn merit(&self, other: &Self) -> Ordering {
        let key = |Self { summary, switching, .. }: &Self| {
            let successes = std::cmp::Reverse(summary.outcomes.success);
            (summary.violated, successes, summary.tau, summary.mean_time, switching.mean_switches)
        };
        key(self).partial_cmp(&key(other)).unwrap_or(Ordering::Equal)
    }
}

/// The runs of the first tree.
struct Baseline {
    sampling: Sampling,
    map: Map,
}

impl Baseline {
    fn new(trees: &[BehaviorTree], sampling: &Sampling) -> Result<Self> {
        let sampling = sampling.shared_among(&trees[0].model, trees.len())?;
        Ok(Self { map: trees[0].map(&sampling)?, sampling })
    }

    /// The figures of the tree at place `at`.
    fn measure(&self, tree: &BehaviorTree, at: usize, is_drawn: bool) -> Result<ComparedTree> {
        let own = (at > 0).then(|| tree.map(&self.sampling)).transpose()?;
        let map = own.as_ref().unwrap_or(&self.map);
        let count = |wanted| Change::of_successes(&self.map, map).filter(|change| *change == Some(wanted)).count();
        Ok(ComparedTree {
            name: tree.name().to_owned(),
            rank: None,
            summary: map.summary.clone(),
            gained: count(Change::Better) as u64,
            lost: count(Change::Worse) as u64,
            switching: Switching::of(&map.survey)?,
            success_curve: success_curve(tree, map),
            difference: (at > 0 && is_drawn).then(|| Difference::new(&self.map, map)),
        })
    }
}

fn success_curve(tree: &BehaviorTree, map: &Map) -> Vec<[f64; 2]> {
    let mut counts: BTreeMap<u32, u64> = BTreeMap::new();
    for (_, ticks) in map.outcome.iter().zip(&map.ticks).filter(|run| *run.0 == Some(Outcome::Success)) {
        *counts.entry(*ticks).or_default() += 1;
    }
    let mut so_far = 0;
    let point = |(ticks, count): (u32, u64)| {
        so_far += count;
        [tree.model.clock().seconds(ticks.into()), so_far as f64 / map.summary.points as f64]
    };
    counts.into_iter().map(point).collect()
}
