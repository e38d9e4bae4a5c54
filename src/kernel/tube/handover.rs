//! Where a tube ends, and another proof takes over.

use serde::{Deserialize, Serialize};

use super::section::Section;
use crate::expr::Constant;
use crate::kernel::{Proof, System};
use crate::model::{Domain, Extent, Region};
use crate::tick::Obligation;

/// A box of states with empty memory, and a proof of the obligation from there.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Handover {
    pub bounds: Vec<[f64; 2]>,
    pub proof: Box<Proof>,
}

/// The obligation of the runs from the box, with any values of the discrete variables. `None` if the box does not fit.
pub fn obligation_from(bounds: &[[f64; 2]], obligation: &Obligation, system: &System) -> Option<Obligation> {
    // A tube on a slice does not know what has become of the rest, and the later proof may read that.
    if obligation.is_sliced() {
        return None;
    }
    let mut extents = obligation.starts.extents.clone();
    for (variable, extent) in obligation.model.state().iter().zip(&mut extents) {
        if let Domain::Values { values, .. } = &variable.domain {
            *extent = Extent::Values(values.clone());
        }
    }
    (bounds.len() == system.axes.len() && bounds.iter().all(|[lo, hi]| lo < hi && (hi - lo).is_finite()))
        .then_some(())?;
    system
        .axes
        .iter()
        .zip(bounds)
        .for_each(|(slot, ends)| extents[slot.index()] = Extent::Range(ends.map(Constant::of)));
    let mut later = obligation.clone();
    (later.starts, later.deadline) = (Region::new(extents, None), None);
    Some(later)
}

pub fn holds(bounds: &[[f64; 2]], section: &Section, system: &System) -> bool {
    let mut axes = section.zonotope.axes.iter().zip(bounds);
    section.mode.iter().rev().take(system.machine.memory.len()).all(|memory| *memory == 0)
        && axes.all(|(axis, [lo, hi])| *lo <= axis.bounds.lo && axis.bounds.hi <= *hi)
}
