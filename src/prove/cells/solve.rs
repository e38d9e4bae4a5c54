//! Derives bounds for cells from where they land.

use super::Goal;
use super::search::Search;
use super::tree::{CellId, NEVER};
use crate::prove::budget::{Meter, ProofLimit};

impl Search {
    pub(super) fn solve(&mut self, meter: &mut Meter) -> Result<(), ProofLimit> {
        self.open.retain(|id| !self.notes[*id].landings.is_empty());
        let open = self.open.clone();
        let solved =
            if self.goal == Goal::Safe { self.keep_safe(&open, meter) } else { self.spread_bounds(&open, meter) };
        for id in open {
            if self.cells[id].bound <= self.goal.deadline() {
                self.drop_landings(id);
            }
        }
        solved
    }

    /// The steps of the cell's best landing in proved cells, and the bound that holds there.
    fn best_landing(&mut self, id: CellId) -> Option<(u32, u64)> {
        let mut best: Option<(u32, u64)> = None;
        for (landing, blocker) in self.notes[id].landings.iter_mut().rev() {
            if blocker.is_some_and(|leaf| self.cells[leaf].bound == NEVER && self.cells[leaf].halves.is_none()) {
                continue;
            }
            let bound =
                landing.parts.iter().try_fold(0, |floor, (root, bounds)| self.cells.bound_over(*root, bounds, floor));
            *blocker = bound.err();
            let found = bound.ok().map(|bound| (landing.steps, bound));
            best = best.into_iter().chain(found).min_by_key(|(steps, bound)| u64::from(*steps) + bound);
            if best.is_some() && self.goal == Goal::Safe {
                break;
            }
        }
        best
    }

    /// A cell that lands in proved cells is proved, with their bound plus its steps.
    fn spread_bounds(&mut self, open: &[CellId], meter: &mut Meter) -> Result<(), ProofLimit> {
        let mut order = open.to_vec();
        loop {
            let mut changed = false;
            for &id in &order {
                let best = self.best_landing(id).map(|(steps, bound)| (steps, u64::from(steps) + bound));
                if let Some((steps, bound)) = best.filter(|best| best.1 < self.cells[id].bound) {
                    self.cells.set_bound(id, bound, steps);
                    changed = true;
                }
            }
            self.check(meter)?;
            if !changed {
                return Ok(());
            }
            // A chain of cells is resolved in one sweep from its end, whichever end that is.
            order.retain(|id| self.cells[*id].bound > self.goal.deadline());
            order.reverse();
        }
    }

    /// Assumes every cell safe, then removes those with no landing in safe cells until none is left.
    fn keep_safe(&mut self, open: &[CellId], meter: &mut Meter) -> Result<(), ProofLimit> {
        let mut assumed = open.to_vec();
        assumed.iter().for_each(|id| self.cells.set_bound(*id, 0, 0));
        loop {
            let before = assumed.len();
            assumed.retain(|&id| {
                let landing = self.best_landing(id);
                self.cells.set_bound(id, landing.map_or(NEVER, |_| 0), landing.map_or(0, |landing| landing.0));
                landing.is_some()
            });
            if assumed.len() == before {
                return Ok(());
            }
            if let Err(limit) = self.check(meter) {
                assumed.iter().for_each(|id| self.cells.set_bound(*id, NEVER, 0));
                return Err(limit);
            }
            assumed.reverse();
        }
    }
}
