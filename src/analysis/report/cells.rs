//! What holds of the very starts in each cell of a map.
//!
//! The pictures of the acting leaves and of the proved region have finer grids of their own, on which a neighbouring
//! point may fare otherwise. So what the page says beside a cell's outcome comes from here.

use indexmap::IndexSet;
use ndarray::Array2;

use crate::analysis::Plane;
use crate::analysis::map::{Map, ProvedRegion};
use crate::error::Result;
use crate::expr::{Graph, Slot};
use crate::model::{Extent, NodeId, Status};
use crate::sample::{Rollouts, Starts};
use crate::tick::{Detail, Tick};

/// The actions that act in the first tick of a cell's runs.
#[derive(Clone, Debug)]
pub(crate) struct FirstActions {
    /// A place in `names`, where the runs agree and some action acts.
    pub cells: Array2<Option<usize>>,
    pub names: Vec<String>,
}

impl FirstActions {
    pub(super) fn of(map: &Map) -> Result<Self> {
        let (model, tree) = (&map.survey.tree.model, &map.survey.tree.tree);
        let mut tick = Tick::decide(model, tree, Detail::Plain);
        let tallies: Vec<(Slot, Slot)> =
            tick.record_acting().into_iter().map(|seat| (seat, tick.new_tally(0.0))).collect();
        let is_running = tick.returned(Status::Running);
        for (seat, tally) in &tallies {
            let leaf = tick.graph().read(*seat);
            let leaf = tick.graph().select(is_running, leaf, Graph::ZERO);
            tick.program.set(*tally, leaf);
        }
        tick.set_inputs();
        let rollouts = Rollouts { machine: &tick.advance(), horizon: 0, ..map.survey.rollouts() };

        let is_action = |node: &NodeId| tree.nodes[*node].leaf().is_none_or(|leaf| !leaf.is_condition());
        let (mut sets, mut by_run) = (IndexSet::<Vec<NodeId>>::from([Vec::new()]), vec![None; map.outcome.len()]);
        for chunk in 0..rollouts.chunk_count() {
            rollouts.run_chunk(chunk, &mut |run| {
                let mut leaves = Tick::recorded_leaves(tallies.iter().map(|(_, tally)| run.get(*tally)));
                leaves.retain(is_action);
                by_run[run.index as usize] = Some(sets.insert_full(leaves).0);
            })?;
        }
        let agreed = map.plane.gather(by_run, |a, b| if a == b { a } else { 0 });
        let name = |set: &Vec<NodeId>| set.iter().map(|node| &*tree.nodes[*node].label).collect::<Vec<_>>().join(" + ");
        Ok(Self { cells: agreed.mapv(|set| set.filter(|set| *set > 0)), names: sets.iter().map(name).collect() })
    }
}

/// Whether the starts of each cell lie at its centre along this side of the picture.
fn is_centred(plane: &Plane, side: usize) -> bool {
    plane.starts.grid().is_some_and(|grid| grid[plane.axes[side]] == plane.shape[side])
}

/// Whether each cell has one start, at its centre.
pub(super) fn has_one_start_each(plane: &Plane) -> bool {
    plane.starts.grid().is_some() && plane.starts.points() == (plane.shape[0] * plane.shape[1]) as u64
}

/// The ticks within which all that a cell stands for is proved to succeed: its centre on a grid and else the whole of
/// it, with any values of the other variables.
pub(super) fn proved_ticks(plane: &Plane, region: &ProvedRegion) -> Array2<Option<u64>> {
    let mut covered = Array2::from_elem(plane.shape, (0.0, 0));
    for ((lo, hi), ticks) in region.lo.rows().into_iter().zip(region.hi.rows()).zip(&region.ticks) {
        let share = |(variable, extent): (usize, &Extent)| match extent {
            _ if plane.axes.contains(&variable) => 1.0,
            Extent::Pinned(_) => 1.0,
            Extent::Range([first, last]) => (hi[variable] - lo[variable]) / (last.value - first.value),
            Extent::Values(values) => 1.0 / values.len() as f64,
        };
        let depth: f64 = plane.starts.extents.iter().enumerate().map(share).product();
        let [lo, hi] = [lo, hi].map(|corner| plane.point(&corner.to_vec()));
        let [across, up] = [0, 1].map(|side| shares_along(plane, side, [lo[side], hi[side]]));
        for ((i, width), (j, height)) in across.iter().flat_map(|i| up.iter().map(move |j| (i, j))) {
            let (so_far, most) = &mut covered[(*i, *j)];
            (*so_far, *most) = (*so_far + depth * width * height, u64::max(*most, *ticks));
        }
    }
    covered.mapv(|(share, ticks)| (share >= 1.0 - 1e-9).then_some(ticks))
}

/// The cells along one side that a box reaches, with the share of each that it covers.
fn shares_along(plane: &Plane, side: usize, [lo, hi]: [f64; 2]) -> Vec<(usize, f64)> {
    let Some(extent @ Extent::Range(_)) = plane.axes.get(side).map(|axis| &plane.starts.extents[*axis]) else {
        return vec![(lo as usize, 1.0)];
    };
    let ([first, last], cells) = (plane.edges(side), plane.shape[side]);
    let [from, to] = [lo, hi].map(|at| (at - first) / (last - first) * cells as f64);
    let share = |cell: usize| match is_centred(plane, side) {
        // A centre on a shared face belongs to the higher box.
        true => f64::from((lo..hi).contains(&Starts::cell_centre(extent, cell, cells))),
        false => to.min(cell as f64 + 1.0) - from.max(cell as f64),
    };
    let reached = from as usize..(to.ceil() as usize).min(cells);
    reached.map(|cell| (cell, share(cell))).filter(|(_, share)| *share > 0.0).collect()
}
