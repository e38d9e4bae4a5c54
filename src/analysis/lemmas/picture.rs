//! What the plot shows of a node.

use ndarray::Array2;

use super::graphs::SpareGraphs;
use super::regions::{Experiment, Membership, Subtree};
use super::{CompositionLemma, Lemmas, chain, parallel};
use crate::analysis::Plane;
use crate::analysis::memoryless::{Runner, admitted};
use crate::behavior_tree::BehaviorTree;
use crate::error::Result;
use crate::model::{Extent, NodeId, Shape, State};
use crate::progress::Progress;

/// What it takes to run the nodes again, once a picture is asked for.
#[derive(Clone, Debug)]
pub struct PictureSetup {
    pub tree: BehaviorTree,
    pub plane: Plane,
    pub horizon: u64,
}

#[derive(Clone, Debug, Default)]
pub struct NodePicture {
    pub label: String,
    pub children: Vec<String>,
    /// Whether the bound is the sum of the children's times.
    pub adds_times: bool,
    /// The node and the goals of its children, if its regions were measured.
    pub measured: Option<(NodeId, Vec<NodeId>)>,
}

#[derive(Clone, Debug)]
pub struct Shaded {
    pub plane: Plane,
    pub cells: Array2<Option<Shade>>,
}

/// How a start's run compares with the lemma. A cell of several starts shows the greatest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Shade {
    Success,
    /// It succeeds, and lies in the lemma's region with this child at work.
    Predicted(usize),
    /// It succeeds from outside that region.
    Unpredicted,
    /// It is outside that region, and does not succeed.
    Lost,
    /// It lies in that region, and does not succeed.
    Missed,
}

impl Lemmas {
    /// Shades the starts if they fill a plane, and else a cut through the first witness that matters.
    pub(crate) fn shaded(&self, lemma: &CompositionLemma) -> Option<Shaded> {
        const CELLS: usize = 64;
        let (PictureSetup { tree, plane, horizon }, (id, goals)) = (&self.setup, lemma.picture.measured.as_ref()?);
        let (model, progress) = (&tree.model, &Progress::default());
        let free = plane.starts.extents.iter().filter(|extent| !matches!(extent, Extent::Pinned(_))).count();
        let witness =
            lemma.premises.iter().filter(|premise| !premise.textbook).find_map(|premise| premise.witness.as_ref());
        let plane = match free == plane.axes.len() {
            true => plane.clone(),
            false => plane.slice(model, &witness.map_or_else(|| plane.middle(), State::to_vec), CELLS),
        };
        let (indices, states) = admitted(model, &plane.starts).ok()?;
        let (runner, horizon) = (Runner::nominal(model, progress), *horizon);
        let graphs = SpareGraphs::new(model);
        Experiment { runner, graphs, tree: &tree.tree, plane, indices, states, horizon, seed: 0 }
            .shaded(*id, goals)
            .ok()
    }
}

impl Experiment<'_> {
    fn shaded(&self, id: NodeId, goals: &[NodeId]) -> Result<Shaded> {
        let children = self.children(id, goals)?;
        let region = match self.tree.nodes[id].shape() {
            Shape::Chain { goes_on, .. } => chain::predicted_region(goes_on, &children),
            Shape::Parallel { needed, .. } => parallel::predicted_region(needed, &children),
            _ => vec![None; self.states.len()],
        };
        Ok(self.shade(&self.subtree(id)?, &region))
    }

    fn shade(&self, whole: &Subtree, region: &[Option<usize>]) -> Shaded {
        let mut shades = vec![None; self.plane.starts.count() as usize];
        for (index, pair) in self.indices.iter().zip(whole.memberships.iter().zip(region)) {
            shades[*index as usize] = Some(match pair {
                (Membership::Success, _) => Shade::Success,
                (Membership::Attracted(_), Some(child)) => Shade::Predicted(*child),
                (Membership::Attracted(_), None) => Shade::Unpredicted,
                (_, Some(_)) => Shade::Missed,
                (_, None) => Shade::Lost,
            });
        }
        Shaded { cells: self.plane.gather(shades, Ord::max), plane: self.plane.clone() }
    }
}
