//! What the plot shows of a node.

use ndarray::Array2;

use super::regions::{Lab, Place, Subtree};
use super::{Prediction, chain, parallel};
use crate::analysis::Plane;
use crate::analysis::memoryless::admitted;
use crate::error::Result;
use crate::model::{Extent, Kind, NodeId, State};

#[derive(Clone, Debug, Default)]
pub struct NodePicture {
    pub label: String,
    pub children: Vec<String>,
    /// Whether the bound is the sum of the children's times.
    pub adds_times: bool,
    /// A node with memory has none.
    pub regions: Option<Shaded>,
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

impl Lab<'_> {
    /// Shades the starts if they fill a plane, and else a cut through the first witness that matters.
    pub(super) fn regions_picture(&self, id: NodeId, whole: &Subtree, prediction: &Prediction) -> Result<Shaded> {
        const CELLS: usize = 64;
        let (model, node) = (self.runner.model, &self.tree.nodes[id]);
        let free = self.plane.starts.extents.iter().filter(|extent| !matches!(extent, Extent::Pinned(_))).count();
        if free == self.plane.axes.len() {
            return Ok(self.shade(whole, &prediction.region));
        }
        let witness =
            prediction.premises.iter().filter(|premise| !premise.textbook).find_map(|premise| premise.witness.as_ref());
        let plane = self.plane.slice(model, &witness.map_or_else(|| self.plane.middle(), State::to_vec), CELLS);
        let (indices, states) = admitted(model, &plane.starts)?;
        let cut = Lab { runner: self.runner.clone(), plane, indices, states, ..*self };
        let children = cut.children(id)?;
        let region = match node.kind {
            Kind::Chain { goes_on, .. } => chain::predicted_region(goes_on, &children),
            Kind::Parallel { needed, .. } => parallel::predicted_region(needed, &children),
            _ => vec![None; cut.states.len()],
        };
        Ok(cut.shade(&cut.subtree(id)?, &region))
    }

    fn shade(&self, whole: &Subtree, region: &[Option<usize>]) -> Shaded {
        let mut shades = vec![None; self.plane.starts.count() as usize];
        for (index, pair) in self.indices.iter().zip(whole.places.iter().zip(region)) {
            shades[*index as usize] = Some(match pair {
                (Place::Success, _) => Shade::Success,
                (Place::Attracted(_), Some(child)) => Shade::Predicted(*child),
                (Place::Attracted(_), None) => Shade::Unpredicted,
                (_, Some(_)) => Shade::Missed,
                (_, None) => Shade::Lost,
            });
        }
        Shaded { cells: self.plane.gather(shades, Ord::max), plane: self.plane.clone() }
    }
}
