//! Trees side by side on the same starts.

mod contrast;
mod difference;
mod orderings;
mod ranks;
mod switches;

use std::sync::Arc;

use rayon::prelude::*;
use serde::Serialize;

pub use contrast::{Contrast, Estimate};
pub(crate) use difference::{Change, Difference};
pub use switches::Switching;

use super::map::{Map, Summary};
use super::{Plane, Sampling};
use crate::behavior_tree::BehaviorTree;
use crate::error::{Error, Result};
use crate::model::{Model, Tree};
use crate::progress::Progress;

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
    #[serde(skip)]
    model: Model,
    #[serde(skip)]
    sampling: Sampling,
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
    /// Under chance, an ordering's place by its probability of success alone.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub probability_rank: Option<usize>,
    /// Under chance, its place by its mean time to Success alone.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time_rank: Option<usize>,
    /// The figures that a map of the tree gives.
    #[serde(flatten)]
    pub summary: Summary,
    /// The runs in which this tree succeeds and the first does not.
    pub gained: u64,
    /// The runs in which the first tree succeeds and this one does not.
    pub lost: u64,
    /// If the runs are random, how this tree differs from the first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub difference: Option<Contrast>,
    /// How often the acting leaves change.
    #[serde(flatten)]
    pub switching: Switching,
    /// Each time at which a run succeeds, with the share of the runs that has succeeded by then.
    #[serde(skip)]
    pub success_curve: Vec<[f64; 2]>,
    #[serde(skip)]
    tree: Arc<Tree>,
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
        let trees: Vec<Arc<Tree>> = trees.into_iter().map(|tree| tree.tree).collect();
        Comparison::of(self, &trees, sampling)
    }
}

impl Comparison {
    /// More difference maps than this do not fit one figure.
    pub(crate) const MOST_DIFFERENCES: usize = 4;

    fn of(model: &Model, trees: &[Arc<Tree>], sampling: &Sampling) -> Result<Self> {
        let sampling = sampling.shared_among(model, trees.len())?;
        // A `BehaviorTree` keeps the programs compiled for it, so each is made only while it is needed.
        let map = |tree: &Arc<Tree>| BehaviorTree::new(model, tree.clone()).map(&sampling);
        let first = map(&trees[0])?;
        let measure = |(at, tree)| ComparedTree::of(&first, (at > 0).then(|| map(tree)).transpose()?.as_ref());
        let trees = trees.par_iter().enumerate().map(measure).collect::<Result<_>>()?;
        Ok(Self { orderings: None, trees, plane: first.plane, model: model.clone(), sampling })
    }

    /// Where each of the next few trees differs from the first. Only pictures need this, so the runs are made again.
    pub(crate) fn differences(&self) -> Vec<(&ComparedTree, Difference)> {
        let sampling = self.sampling.clone().progress(&Progress::default());
        let map = |each: &ComparedTree| {
            BehaviorTree::new(&self.model, each.tree.clone()).map(&sampling).expect("this map has been made before")
        };
        let others = &self.trees[1..self.trees.len().min(1 + Self::MOST_DIFFERENCES)];
        let Some(first) = others.first().map(|_| map(&self.trees[0])) else { return Vec::new() };
        others.iter().map(|other| (other, Difference::new(&first, &map(other)))).collect()
    }
}

impl ComparedTree {
    /// The figures of the `other` map against the first, or of the first itself.
    fn of(first: &Map, other: Option<&Map>) -> Result<Self> {
        let map = other.unwrap_or(first);
        let count = |wanted| Change::of_successes(first, map).filter(|change| *change == Some(wanted)).count();
        Ok(Self {
            name: map.summary.tree.clone(),
            rank: None,
            probability_rank: None,
            time_rank: None,
            summary: map.summary.clone(),
            gained: count(Change::Better) as u64,
            lost: count(Change::Worse) as u64,
            difference: other.and_then(|other| Contrast::between(first, other)),
            switching: Switching::of(&map.survey)?,
            success_curve: map.success_curve(),
            tree: map.survey.tree.tree.clone(),
        })
    }
}
