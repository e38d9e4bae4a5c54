//! The part of a region from which a tree is certain to succeed.

use std::sync::Arc;

use super::guide::{Guide, Prospect, Unfinished};
use super::search::Search;
use super::tree::{CellId, NEVER};
use super::{Goal, proposal};
use crate::expr::{ExprId, Interval, Slot};
use crate::kernel::cells::{Flow, Space};
use crate::kernel::{Bounds, Cut, Mode, System};
use crate::model::{Extent, Region};
use crate::progress::Progress;
use crate::prove::{Meter, ProofLimit};
use crate::tick::Obligation;

/// A box on the edge of `from` is halved until there are about this many.
const EDGE_BOXES: usize = 1 << 14;
/// The search ends once the cells that might yet be proved hold less than this share of the proved volume.
const NEGLIGIBLE: f64 = 1e-4;

/// A box of starts, by its least and greatest corner, and the ticks within which each succeeds.
pub struct ProvedBox {
    pub corners: [Vec<f64>; 2],
    pub ticks: u64,
}

/// The volume of a box of `region`: the product of its lengths along the continuous axes that are not pinned.
pub fn volume(region: &Region, [lo, hi]: &[Vec<f64>; 2]) -> f64 {
    region
        .extents
        .iter()
        .enumerate()
        .filter(|(_, extent)| matches!(extent, Extent::Range(_)))
        .map(|(axis, _)| hi[axis] - lo[axis])
        .product()
}

/// Boxes of starts with disjoint interiors, from which every run succeeds.
pub struct Basin {
    pub boxes: Vec<ProvedBox>,
    /// The volume of all the starts. Under a `from` it is a little too large.
    pub start_volume: f64,
    /// The limit that ended the search, if one did.
    pub limit: Option<ProofLimit>,
}

/// Proves the obligation for as much of its starts as it can. Fails, with the reason, where nothing can be proved.
pub fn prove(obligation: &Obligation, horizon: u64, meter: &mut Meter) -> Result<Basin, String> {
    // The search covers the whole box, since a box that is proved only where `from` holds could not be reported.
    let region = &Region { from: None, ..obligation.starts.clone() };
    let system = Arc::new(System::new(obligation.machine(), region)?);
    let guide = Guide { horizon, unfinished: Unfinished::Bad };
    let mut search = Search::new(system.clone(), Goal::Within(horizon), guide, true);
    let corners = |search: &Search, id: CellId| {
        clipped(&system, region, &search.cells.space(id).mode, &search.cells.bounds(id).0)
    };
    let volume = |corners: Option<[Vec<f64>; 2]>| corners.map_or(0.0, |corners| volume(region, &corners));
    let whole = system.start_modes.len() as f64
        * volume(clipped(&system, region, &system.start_modes[0], &system.start_bounds));
    let limit = loop {
        match search.round(meter) {
            Ok(true) | Err(ProofLimit::Resolution) => break None,
            Err(limit) => break Some(limit),
            Ok(false) => {}
        }
        let (mut unproved, mut hopeful) = (0.0, 0.0);
        for id in search.unproved_starts() {
            let volume = volume(corners(&search, id));
            unproved += volume;
            hopeful += if search.notes[id].prospect == Some(Prospect::Bad) { 0.0 } else { volume };
        }
        if hopeful <= NEGLIGIBLE * (whole - unproved) {
            break None;
        }
    };
    let mut cells = Vec::new();
    search.start_roots.iter().for_each(|root| {
        search.cells.cover(
            *root,
            &system.start_bounds,
            &|cell| cell.bound == cell.best && cell.bound <= horizon,
            &mut cells,
        )
    });
    let all_proved = (0..search.notes.len()).filter(|id| search.cells[*id].bound != NEVER).collect();
    let verified = proposal::of_cells(&search, &all_proved, false)
        .verify_cells(&system, true, &Progress::default())
        .map_err(|reason| format!("the kernel refused the boxes, which is a bug in btspace: {reason}"))?;

    let from = obligation.starts.from;
    let proved = cells.into_iter().filter(|id| search.cells[*id].bound <= horizon);
    let proved = proved.map(|id| (search.cells.space(id).mode.clone(), search.cells.bounds(id).0));
    let boxed = |(mode, bounds): (Mode, Bounds)| {
        let corners = clipped(&system, region, &mode, &bounds)?;
        let ticks = verified.bound(&Space { mode, starts_only: false }, &bounds).filter(|ticks| *ticks <= horizon)?;
        Some(ProvedBox { corners, ticks })
    };
    let [inside, _] = divided_by(from, &system, proved.collect());
    let all = system.start_modes.iter().map(|mode| (mode.clone(), system.start_bounds.clone())).collect();
    let around = divided_by(from, &system, all).concat();
    let start_volume = around.iter().map(|(mode, bounds)| volume(clipped(&system, region, mode, bounds))).sum();
    Ok(Basin { boxes: inside.into_iter().filter_map(boxed).collect(), start_volume, limit })
}

/// All the starts of an obligation that has no `from`, and that is already proved to succeed within these ticks.
pub fn whole(obligation: &Obligation, ticks: u64) -> Option<Basin> {
    let region = &obligation.starts;
    let system = System::new(obligation.machine(), region).ok().filter(|_| region.from.is_none())?;
    let boxed = |mode| Some(ProvedBox { corners: clipped(&system, region, mode, &system.start_bounds)?, ticks });
    let boxes = system.start_modes.iter().map(boxed).collect::<Option<Vec<_>>>()?;
    Some(Basin { start_volume: boxes.iter().map(|each| volume(region, &each.corners)).sum(), boxes, limit: None })
}

/// The parts of some boxes that lie wholly in `from`, and those on its edge.
fn divided_by(from: Option<ExprId>, system: &System, mut edge: Vec<(Mode, Bounds)>) -> [Vec<(Mode, Bounds)>; 2] {
    const DEEPEST: usize = 40;
    let Some(from) = from else { return [edge, Vec::new()] };
    let (mut flow, mut inside) = (Flow::new(system), Vec::new());
    for depth in 0.. {
        let mut never = |truth, (mode, bounds): &(Mode, Bounds)| {
            flow.start(mode, bounds, None).and_then(|()| flow.keep(from, truth)).is_ok() && flow.pieces.is_empty()
        };
        inside.extend(edge.extract_if(.., |part| never(false, part)));
        edge.retain(|part| !never(true, part));
        if depth == DEEPEST || edge.len() > EDGE_BOXES {
            break;
        }
        let halves = |(mode, bounds): (Mode, Bounds)| {
            let half = |cut: Cut| [false, true].map(|is_high| (mode.clone(), cut.half(&bounds, is_high))).to_vec();
            super::fit::bisection(system, &(bounds.clone(), 0), 0.0)
                .map_or_else(|| vec![(mode.clone(), bounds.clone())], half)
        };
        edge = edge.into_iter().flat_map(halves).collect();
    }
    [inside, edge]
}

/// The part of a cell that lies among the starts, if any. The cells reach as far as the starts' real ends may lie.
fn clipped(system: &System, region: &Region, mode: &Mode, bounds: &Bounds) -> Option<[Vec<f64>; 2]> {
    let clip = |(slot, range): (&Slot, &Interval)| match &region.extents[slot.index()] {
        Extent::Pinned(pinned) => (range.hull(pinned.bounds?) == *range).then_some(Interval::point(pinned.value)),
        Extent::Range([lo, hi]) => range.meet(Interval::new(lo.value, hi.value)),
        Extent::Values(_) => None,
    };
    Some(system.corners(mode, &system.axes.iter().zip(bounds).map(clip).collect::<Option<_>>()?))
}
