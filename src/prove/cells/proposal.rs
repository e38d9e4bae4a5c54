//! Writes down the cells of a search as a proof.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::Goal;
use super::search::Search;
use super::tree::CellId;
use crate::kernel::Cut;
use crate::kernel::cells::{CellProof, Flow, Space, StoredSpace};

/// The proof that is made of these cells.
pub fn of_cells(search: &Search, used: &FxHashSet<CellId>, counts_ticks: bool) -> CellProof {
    let mut kept = used.clone();
    for &id in used {
        let mut id = id;
        while let Some(parent) = search.cells[id].parent.filter(|parent| kept.insert(*parent)) {
            id = parent;
        }
    }
    let store = |(space, root): (&Space, &CellId)| {
        let (mut cells, mut waiting) = (Vec::new(), vec![*root]);
        while let Some(id) = waiting.pop() {
            let cell = &search.cells[id];
            let halves = cell.halves.filter(|(_, low)| kept.contains(low) || kept.contains(&(low + 1)));
            waiting.extend(halves.iter().flat_map(|(_, low)| [low + 1, *low]));
            let cut = halves.map(|(Cut { axis, at, face_is_low }, _)| (axis, at, face_is_low));
            cells.push((cut, used.contains(&id).then_some((cell.steps, cell.bound))));
        }
        StoredSpace { mode: space.mode.to_vec(), starts_only: space.starts_only, cells }
    };
    let spaces = search.cells.roots.iter().filter(|(_, root)| kept.contains(root)).map(store).collect();
    CellProof { counts_ticks, enclosures: search.system.rule, spaces, scales: None }
}

/// The cells that cover the starts, those that cover where these land, and so on.
pub fn used_cells(search: &Search) -> FxHashSet<CellId> {
    let (cells, system) = (&search.cells, &*search.system);
    let mut frontier = Vec::new();
    let best = search.start_bound().unwrap_or(0);
    search
        .start_roots
        .iter()
        .for_each(|root| cells.cover(*root, &system.start_bounds, &|cell| cell.bound <= best, &mut frontier));
    let mut used = FxHashSet::default();
    while !frontier.is_empty() {
        frontier.retain(|id| used.insert(*id));
        let landed = |flow: &mut Flow, id: &CellId| {
            let (cell, space, mut found) = (&cells[*id], cells.space(*id), Vec::new());
            // Were a flow to go otherwise than in the search, the replay would refuse the certificate.
            let _ = flow
                .start(&space.mode, &cells.bounds(*id).0, system.from.filter(|_| space.starts_only))
                .and_then(|()| flow.run(cell.steps));
            let left = if search.goal == Goal::Safe { 0 } else { cell.bound.saturating_sub(cell.steps.into()) };
            for piece in &flow.pieces {
                let root = cells.roots.get(&Space { mode: piece.mode.clone(), starts_only: false });
                root.into_iter()
                    .for_each(|root| cells.cover(*root, &piece.bounds, &|cell| cell.bound <= left, &mut found));
            }
            found
        };
        frontier = frontier.par_iter().map_init(|| Flow::new(system), landed).flatten().collect();
    }
    used
}
