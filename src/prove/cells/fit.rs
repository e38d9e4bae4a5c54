//! Where to cut a cell. Any cut is sound; these keep the cells few and square.

use crate::expr::Interval;
use crate::kernel::cells::DEEPEST;
use crate::kernel::{Bounds, Cut, System};

/// No axis is cut below this share of its scale.
const SMALLEST: f64 = 1e-11;
/// Cells are not grown beyond this.
const FARTHEST: f64 = 1e100;
/// A slab of no width is cut only from a cell this narrow, so that many slabs do not make one long chain.
const SLAB_FROM: f64 = 1.0 / 1024.0;

fn halve(bounds: &Bounds, axis: usize, scale: f64) -> Option<Cut> {
    Cut::through_middle(bounds, axis).filter(|_| bounds[axis].width() > SMALLEST * scale)
}

/// Halves the widest axis, if that is wider than `wanted` in units of its scale.
pub fn bisection(system: &System, (bounds, depth): &(Bounds, usize), wanted: f64) -> Option<Cut> {
    let width = |axis: &usize| bounds[*axis].width() / system.scales[*axis];
    let widest = (0..bounds.len()).rev().max_by(|a, b| width(a).total_cmp(&width(b)))?;
    halve(bounds, widest, system.scales[widest]).filter(|_| width(&widest) > wanted && *depth < DEEPEST)
}

/// The next cut that brings a cell nearer to holding `target` in cells of size `wanted`.
pub fn towards(system: &System, cell: &(Bounds, usize), target: &[Interval], wanted: f64) -> Option<Cut> {
    let (bounds, depth) = cell;
    if *depth >= DEEPEST {
        return None;
    }
    if let Some(axis) = bounds.iter().position(|range| !range.is_finite()) {
        return outwards(bounds[axis], system.start_bounds[axis], system.scales[axis]).map(|at| Cut {
            axis,
            at,
            face_is_low: false,
        });
    }
    // A variable with one exact value, such as a count, stays exact in a cell of no width.
    match (0..bounds.len()).find(|axis| target[*axis].is_point() && !bounds[*axis].is_point()) {
        Some(axis) if target[axis].lo == bounds[axis].lo => Some(Cut { axis, at: target[axis].lo, face_is_low: true }),
        Some(axis) if bounds[axis].width() > SLAB_FROM * system.scales[axis] => {
            halve(bounds, axis, system.scales[axis])
        }
        Some(axis) => Some(Cut { axis, at: target[axis].lo, face_is_low: false }),
        None => bisection(system, cell, wanted),
    }
}

/// Cuts an unbounded range at the faces of the starts, and beyond them at doubling distances.
fn outwards(range: Interval, starts: Interval, scale: f64) -> Option<f64> {
    let at = match (range.lo.is_finite(), range.hi.is_finite()) {
        (false, false) => starts.lo,
        (true, _) if range.lo < starts.hi => starts.hi,
        (true, _) => range.lo + scale.max(range.lo - starts.lo),
        (false, true) => range.hi - scale.max(starts.hi - range.hi),
    };
    (at.abs() < FARTHEST && range.lo < at && at < range.hi).then_some(at)
}
