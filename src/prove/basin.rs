//! The part of a region from which a tree is certain to succeed.

use super::budget::{Meter, ProofLimit};
use super::cells::CellId;
use super::guide::{Guide, Prospect, Unfinished};
use super::obligation::Goal;
use super::piece::{Bounds, Mode};
use super::search::Search;
use super::system::System;
use crate::expr::{Interval, Slot};
use crate::model::{Extent, Region};
use crate::tick::Machine;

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

/// Boxes with disjoint interiors from which every run succeeds within `horizon`, and the limit that
/// ended the search if one did. Fails, with the reason, where nothing can be proved.
pub fn prove(
    machine: &Machine,
    region: &Region,
    horizon: u64,
    meter: &mut Meter,
) -> Result<(Vec<ProvedBox>, Option<ProofLimit>), String> {
    if region.from.is_some() {
        return Err("boxes cannot be cut to fit the check's `from`".to_owned());
    }
    let system = System::new(machine, region)?;
    let mut search = Search::new(&system, Goal::Within(horizon), Guide { horizon, unfinished: Unfinished::Bad }, true);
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
    let proved = cells.into_iter().filter(|id| search.cells[*id].bound <= horizon);
    let boxed = |id| Some(ProvedBox { corners: corners(&search, id)?, ticks: search.cells[id].bound });
    Ok((proved.filter_map(boxed).collect(), limit))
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
