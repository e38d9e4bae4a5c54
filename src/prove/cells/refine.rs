//! Which of the needed cells to halve.
//!
//! Halving them all is sure to get there. But often a few cells hold up all the others, such as those
//! round a saddle, so as much work again goes into rounds that halve only the most awaited cells.

use rustc_hash::FxHashMap;

use super::fit;
use super::guide::Prospect;
use super::search::Search;
use super::tree::CellId;
use crate::expr::Interval;
use crate::kernel::{Bounds, size};

/// A narrow round halves one in so many of the needed cells.
const NARROW_SHARE: usize = 16;
/// Below this many needed cells every round is a full one.
const FEWEST_TO_NARROW: usize = 256;
/// How many landings back a cell's weight is gathered from.
const WEIGHT_DEPTH: usize = 6;

/// Shares the work between full rounds and narrow ones.
#[derive(Default)]
pub struct Pace {
    /// The work at the last full refinement, until its cost is known.
    full_began: Option<u64>,
    /// The work up to which rounds are narrow.
    narrow_until: u64,
}

impl Search {
    /// Halves some of the unproved cells, when `work` has been done so far.
    pub(super) fn refine(&mut self, unproved: &[CellId], work: u64) {
        if let Some(began) = self.pace.full_began.take() {
            self.pace.narrow_until = work + (work - began);
        }
        let before = self.notes.len();
        if work < self.pace.narrow_until && unproved.len() >= FEWEST_TO_NARROW {
            self.halve(&self.most_awaited(unproved));
        }
        if self.notes.len() == before {
            self.pace.full_began = Some(work);
            if self.wants_volume { self.halve_largest(unproved) } else { self.halve(unproved) }
        }
    }

    fn halve(&mut self, cells: &[CellId]) {
        for &id in cells {
            if let Some(cut) =
                fit::bisection(&self.system, &self.cells.bounds(id), 0.0).filter(|_| self.cells[id].halves.is_none())
            {
                self.cut(id, cut);
            }
        }
    }

    /// The cells on which most others wait, directly or not. There are none where many of those
    /// cells have failing samples: then the edge is real, and no few cells hold up the rest.
    fn most_awaited(&self, unproved: &[CellId]) -> Vec<CellId> {
        let index: FxHashMap<CellId, usize> = unproved.iter().copied().zip(0..).collect();
        let edges: Vec<(usize, usize)> =
            self.waits_on.iter().filter_map(|(from, to)| Some((*index.get(from)?, *index.get(to)?))).collect();
        let mut awaits = vec![0.0; unproved.len()];
        edges.iter().for_each(|(from, _)| awaits[*from] += 1.0);
        let mut weights = vec![1.0f64; unproved.len()];
        for _ in 0..WEIGHT_DEPTH {
            let mut gathered = vec![1.0; unproved.len()];
            edges.iter().for_each(|(from, to)| gathered[*to] += weights[*from] / awaits[*from]);
            weights = gathered;
        }
        let mut order: Vec<usize> = (0..unproved.len()).collect();
        order.sort_by(|a, b| weights[*b].total_cmp(&weights[*a]));
        let awaited: Vec<CellId> = order[..unproved.len() / NARROW_SHARE].iter().map(|at| unproved[*at]).collect();
        let is_good = |id: &CellId| matches!(self.notes[*id].prospect, Some(Prospect::Good(_)));
        let good: Vec<CellId> = awaited.iter().copied().filter(is_good).collect();
        if 4 * good.len() >= 3 * awaited.len() { good } else { Vec::new() }
    }

    /// Halves the largest cells that have any hope, so that the proved volume grows fastest.
    fn halve_largest(&mut self, unproved: &[CellId]) {
        /// Cells with no good sample are halved anyway down to this many in all, lest they hide something.
        const BLIND_CELLS: f64 = 4096.0;
        let system = &self.system.clone();
        let share = |bounds: &Bounds| {
            bounds
                .iter()
                .zip(&system.scales)
                .filter(|axis| !axis.0.is_point())
                .map(|(range, scale)| range.width() / scale)
                .product::<f64>()
        };
        let blind = share(&system.start_bounds) / BLIND_CELLS;
        let sized =
            unproved.iter().filter(|id| self.cells[**id].halves.is_none()).map(|id| (*id, self.cells.bounds(*id)));
        let hopeful: Vec<_> = sized
            .filter(|(id, cell)| self.notes[*id].prospect != Some(Prospect::Bad) || share(&cell.0) > blind)
            .collect();
        let largest = hopeful.iter().map(|(_, cell)| size(&cell.0, &system.scales)).fold(0.0, f64::max);
        for (id, cell) in hopeful {
            let Some(cut) = fit::bisection(system, &cell, largest / 4.001).filter(|_| self.cells[id].halves.is_none())
            else {
                continue;
            };
            if self.notes[id].prospect == Some(Prospect::Mixed) {
                self.revisit_around(id, &cell.0);
            }
            self.cut(id, cut);
        }
    }

    /// A thin part of the region may run on from a mixed cell into a large one whose samples all missed it.
    fn revisit_around(&mut self, id: CellId, bounds: &Bounds) {
        let around: Bounds = bounds
            .iter()
            .map(
                |range| if range.is_point() { *range } else { Interval::new(range.lo.next_down(), range.hi.next_up()) },
            )
            .collect();
        let wanted = 2.001 * size(bounds, &self.system.scales);
        for neighbour in self.cells.unproved(self.cells.root_of(id), &around, self.goal.deadline()) {
            if self.notes[neighbour].prospect == Some(Prospect::Bad)
                && let Some(cut) = fit::bisection(&self.system, &self.cells.bounds(neighbour), wanted)
            {
                self.cut(neighbour, cut);
            }
        }
    }
}
