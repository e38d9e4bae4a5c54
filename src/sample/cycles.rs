//! Finds the runs that repeat exactly.
//!
//! This is Brent's method: a run is compared with a copy of itself, which is renewed at ever longer
//! intervals. Runs keep to one calendar, so that the whole search is a few operations on masks.

use crate::eval::{Lanes, Mask};
use crate::expr::Slot;

pub struct CycleSearch {
    /// Only every so many ticks are looked at. That finds any period, if a little later.
    stride: u64,
    next_look: u64,
    /// The runs whose copy is renewed every 2^level strides, by level. A renewal moves a run up a level.
    levels: Vec<Mask>,
    /// The runs that have been seen to repeat.
    pub found: Mask,
}

impl CycleSearch {
    pub fn new(horizon: u64) -> Self {
        // Each stride has many divisors, so that common periods show at once.
        let stride = [24, 12, 6, 2].into_iter().find(|stride| stride * 64 <= horizon).unwrap_or(1);
        let top_level = (horizon / 3 / stride).max(1).ilog2() as usize;
        Self { stride, next_look: 0, levels: vec![Mask::NONE; top_level + 1], found: Mask::NONE }
    }

    /// These lanes have new runs.
    #[inline(always)]
    pub fn forget(&mut self, lanes: Mask) {
        self.levels.iter_mut().chain([&mut self.found]).for_each(|runs| *runs &= !lanes);
    }

    pub fn is_due(&self, clock: u64) -> bool {
        clock == self.next_look
    }

    /// Notes the runs whose first `steering` slots repeat. Returns those in which all of `carried`
    /// do, from which nothing more can be learnt.
    pub fn endless(&mut self, lanes: &mut Lanes, live: Mask, carried: &[Slot], steering: usize, clock: u64) -> Mask {
        self.next_look = clock + self.stride;
        let copied = self.levels.iter().fold(Mask::NONE, |all, runs| all | *runs);
        let repeating = lanes.unchanged(&carried[..steering], live & copied);
        self.found |= repeating;
        let endless = if repeating.any() { lanes.unchanged(carried, repeating) } else { repeating };

        let (top, mut renewed) = (self.levels.len() - 1, !copied);
        for level in (0..=top.min((clock / self.stride).trailing_zeros() as usize)).rev() {
            let runs = std::mem::take(&mut self.levels[level]);
            self.levels[top.min(level + 1)] |= runs;
            renewed |= runs;
        }
        self.levels[0] |= !copied;
        lanes.save(carried, renewed & live);
        endless
    }
}
