//! The state space, cut into cells: one k-d tree over all of ℝⁿ for each mode.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use crate::expr::Interval;
use crate::kernel::cells::Space;
use crate::kernel::{Bounds, Cut, everywhere};

pub type CellId = usize;

/// The bound of a cell of which nothing is proved.
pub const NEVER: u64 = u64::MAX;

#[derive(Clone, Debug)]
pub struct Cell {
    pub parent: Option<CellId>,
    pub space: usize,
    /// The cut and the low half. The high half is the next cell.
    pub halves: Option<(Cut, CellId)>,
    /// The ticks within which every run from the cell is done; 0 for a safe cell of a claim without an end.
    pub bound: u64,
    /// The length of the flow that shows it.
    pub steps: u32,
    /// The best bound that holds of the whole cell, its own or through its halves.
    pub best: u64,
}

/// A cell that was proved keeps its proof when it is cut, since its halves may not repeat it.
pub struct Cells {
    pub cells: Vec<Cell>,
    pub roots: IndexMap<Space, CellId, FxBuildHasher>,
    axes: usize,
}

impl std::ops::Index<CellId> for Cells {
    type Output = Cell;

    fn index(&self, id: CellId) -> &Cell {
        &self.cells[id]
    }
}

impl Cells {
    pub fn new(axes: usize) -> Self {
        Self { cells: Vec::new(), roots: IndexMap::default(), axes }
    }

    fn add(&mut self, parent: Option<CellId>, space: usize) -> CellId {
        self.cells.push(Cell { parent, space, halves: None, bound: NEVER, steps: 0, best: NEVER });
        self.cells.len() - 1
    }

    pub fn root(&mut self, space: Space) -> CellId {
        self.roots.get(&space).copied().unwrap_or_else(|| {
            let root = self.add(None, self.roots.len());
            self.roots.insert(space, root);
            root
        })
    }

    pub fn space(&self, id: CellId) -> &Space {
        self.roots.get_index(self[id].space).expect("every cell has a space").0
    }

    pub fn root_of(&self, id: CellId) -> CellId {
        self.roots[self[id].space]
    }

    /// The cell's box, and its depth.
    pub fn bounds(&self, mut id: CellId) -> (Bounds, usize) {
        let (mut bounds, mut depth) = (everywhere(self.axes), 0);
        while let Some((parent, (cut, low))) = self[id].parent.and_then(|parent| Some((parent, self[parent].halves?))) {
            let range = &mut bounds[cut.axis];
            if id == low {
                range.hi = range.hi.min(cut.at)
            } else {
                range.lo = range.lo.max(cut.at)
            }
            (id, depth) = (parent, depth + 1);
        }
        (bounds, depth)
    }

    pub fn cut(&mut self, id: CellId, cut: Cut) -> [CellId; 2] {
        let halves = [(); 2].map(|()| self.add(Some(id), self[id].space));
        self.cells[id].halves = Some((cut, halves[0]));
        halves
    }

    pub fn set_bound(&mut self, id: CellId, bound: u64, steps: u32) {
        (self.cells[id].bound, self.cells[id].steps) = (bound, steps);
        let mut next = Some(id);
        while let Some(id) = next {
            let cell = &self[id];
            let best = cell.bound.min(cell.halves.map_or(NEVER, |(_, low)| self[low].best.max(self[low + 1].best)));
            next = cell.parent.filter(|_| best != cell.best);
            self.cells[id].best = best;
        }
    }

    /// The bound that holds of all of `bounds` under `id`, if above `floor`; or else a leaf in it that has none.
    pub fn bound_over(&self, id: CellId, bounds: &[Interval], floor: u64) -> Result<u64, CellId> {
        let cell = &self[id];
        if cell.best <= floor {
            return Ok(floor);
        }
        let Some((cut, low)) = cell.halves else { return if cell.bound == NEVER { Err(id) } else { Ok(cell.bound) } };
        let mut needed = (low..).zip(cut.needs(bounds)).filter(|half| half.1);
        match needed.try_fold(floor, |floor, (half, _)| self.bound_over(half, bounds, floor)) {
            Err(_) if cell.bound != NEVER => Ok(cell.bound),
            through_halves => through_halves.map(|bound| bound.min(cell.bound)),
        }
    }

    /// Covers `bounds` with cells under `id`: each is the first that `is_enough`, or else a leaf.
    pub fn cover(&self, id: CellId, bounds: &[Interval], is_enough: &impl Fn(&Cell) -> bool, found: &mut Vec<CellId>) {
        match self[id].halves.filter(|_| !is_enough(&self[id])) {
            Some((cut, low)) => (low..)
                .zip(cut.needs(bounds))
                .filter(|half| half.1)
                .for_each(|(half, _)| self.cover(half, bounds, is_enough, found)),
            None => found.push(id),
        }
    }

    /// The leaves in `bounds` under `id` that are not proved within `deadline`.
    pub fn unproved(&self, id: CellId, bounds: &[Interval], deadline: u64) -> Vec<CellId> {
        let mut found = Vec::new();
        self.cover(id, bounds, &|cell| cell.best <= deadline, &mut found);
        found.retain(|id| self[*id].best > deadline);
        found
    }
}
