//! Proofs by cells. This file is the whole argument, given that a [`Flow`] encloses its runs.
//!
//! A proof gives some cells a number of steps k and a bound T. It is valid if:
//!
//! 1. the starts are covered by such cells;
//! 2. from each such cell, no run can end badly in k ≥ 1 ticks; and
//! 3. the runs that are not done by then lie in such cells again.
//!
//! By induction no run from a start ever ends badly. Where runs must also finish, each cell of (3)
//! must have a bound of at most T − k, and a cell whose runs are all done needs T ≥ k − 1. By
//! induction on T, every run from a cell is then done by tick T.

mod flow;
mod piece;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

pub use flow::Flow;
pub use piece::Piece;

use super::{Bounds, Cut, Mode, ProofMethod, System, Verified, everywhere};
use crate::eval::enclose::EnclosureRule;
use crate::expr::Interval;
use crate::progress::Progress;
use crate::tick::Obligation;

/// Cells lie at most this deep in their tree.
pub const DEEPEST: usize = 1500;
/// The most ticks of one flow.
pub const LONGEST_FLOW: u64 = 20_000;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CellProof {
    /// Whether the proof is about the machine that counts the watched ticks, and not about all time.
    pub counts_ticks: bool,
    pub enclosures: EnclosureRule,
    pub spaces: Vec<StoredSpace>,
    /// In place of the model's own, for a certificate of format 1 that is tried on an edited model.
    #[serde(skip)]
    pub scales: Option<Vec<f64>>,
}

/// The k-d tree of one mode.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StoredSpace {
    pub mode: Vec<i64>,
    pub starts_only: bool,
    /// Each cell comes before its low half, and that with all under it before the high half.
    pub cells: Vec<StoredCell>,
}

/// The axis, place and `face_is_low` of the cell's cut; and the steps of its flow with its bound.
pub type StoredCell = (Option<(usize, f64, bool)>, Option<(u32, u64)>);

/// What a tree of cells divides.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Space {
    pub mode: Mode,
    /// Whether a cell stands only for its states in which `from` holds. No flow lands in such a cell.
    pub starts_only: bool,
}

/// Cells for which (2) and (3) hold.
pub struct VerifiedCells {
    trees: FxHashMap<Space, CellTree>,
    count: usize,
}

struct CellTree {
    halves: Option<(Cut, Box<[CellTree; 2]>)>,
    bound: Option<u64>,
}

/// A cell's own part of the proof.
struct CellStep {
    space: Space,
    bounds: Bounds,
    steps: u32,
    bound: u64,
}

impl CellProof {
    pub(super) fn verify(&self, obligation: &Obligation, progress: &Progress) -> Result<Verified, String> {
        let machine = if self.counts_ticks { obligation.counting_machine() } else { obligation.machine() };
        let mut system = System::new(machine, &obligation.starts)?;
        system.rule = self.enclosures;
        if let Some(scales) = &self.scales {
            if scales.len() != system.scales.len() || !scales.iter().all(|scale| *scale > 0.0) {
                return Err("its axes are not the model's".to_owned());
            }
            system.scales.clone_from(scales);
        }
        let (cells, mut slowest) = (self.verify_cells(&system, obligation.must_end, progress)?, 0);
        for mode in &system.start_modes {
            let space = Space { mode: mode.clone(), starts_only: system.from.is_some() };
            slowest = slowest.max(cells.bound(&space, &system.start_bounds).ok_or("it does not cover every start")?);
        }
        let ticks = obligation.must_end.then_some(slowest);
        Ok(Verified { ticks, sets: cells.count, methods: vec![ProofMethod::Cells], ..Verified::default() })
    }

    /// Verifies (2) and (3), whichever starts the cells cover.
    pub fn verify_cells(&self, system: &System, must_end: bool, progress: &Progress) -> Result<VerifiedCells, String> {
        let (mut trees, mut steps) = (FxHashMap::default(), Vec::new());
        for stored in &self.spaces {
            let space = Space { mode: stored.mode.as_slice().into(), starts_only: stored.starts_only };
            let mut cells = stored.cells.iter();
            let tree = read_tree(&mut cells, &space, everywhere(system.scales.len()), 0, &mut steps);
            match tree.filter(|_| cells.next().is_none() && system.has_mode(&space.mode)) {
                Some(tree) => trees.insert(space, tree),
                None => return Err("its cells do not divide this model's states".to_owned()),
            };
        }
        let cells = VerifiedCells { trees, count: steps.len() };
        let holds = |flow: &mut Flow, CellStep { space, bounds, steps, bound }: &CellStep| {
            let only = system.from.filter(|_| space.starts_only);
            if progress.is_cancelled() || flow.start(&space.mode, bounds, only).and_then(|()| flow.run(*steps)).is_err()
            {
                return false;
            }
            let spent = if must_end { u64::from(*steps) } else { 0 };
            let lands_well = |piece: &Piece| {
                let there = cells.bound(&Space { mode: piece.mode.clone(), starts_only: false }, &piece.bounds);
                there.and_then(|there| there.checked_add(spent)).is_some_and(|total| total <= *bound)
            };
            spent.saturating_sub(1) <= *bound && flow.pieces.iter().all(lands_well)
        };
        let failed = steps
            .par_iter()
            .map_init(|| Flow::new(system), |flow, step| (!holds(flow, step)).then_some(step))
            .find_map_first(|step| step);
        let Some(step) = failed else { return Ok(cells) };
        let corners = system.corners(&step.space.mode, &step.bounds);
        let [lo, hi] = corners.map(|corner| system.machine.model.named_state(&corner));
        Err(format!("its step does not hold for the cell from ({lo}) to ({hi})"))
    }
}

impl VerifiedCells {
    /// The greatest T of the cells that cover a box, if some do.
    pub fn bound(&self, space: &Space, bounds: &[Interval]) -> Option<u64> {
        self.trees.get(space)?.bound_over(bounds)
    }
}

/// Reads one cell and all under it, and lists their steps. `None` if they are malformed.
fn read_tree(
    stored: &mut std::slice::Iter<StoredCell>,
    space: &Space,
    bounds: Bounds,
    depth: usize,
    steps: &mut Vec<CellStep>,
) -> Option<CellTree> {
    let &(cut, proof) = stored.next().filter(|_| depth <= DEEPEST)?;
    if let Some((count, bound)) = proof {
        (bounds.iter().all(|range| range.is_finite()) && (1..=LONGEST_FLOW).contains(&count.into())).then_some(())?;
        steps.push(CellStep { space: space.clone(), bounds: bounds.clone(), steps: count, bound });
    }
    let mut halves = None;
    if let Some((axis, at, face_is_low)) = cut {
        let cut = bounds.get(axis)?.contains(at).then_some(Cut { axis, at, face_is_low })?;
        let low = read_tree(stored, space, cut.half(&bounds, false), depth + 1, steps)?;
        let high = read_tree(stored, space, cut.half(&bounds, true), depth + 1, steps)?;
        halves = Some((cut, Box::new([low, high])));
    }
    Some(CellTree { halves, bound: proof.map(|proof| proof.1) })
}

impl CellTree {
    /// A bound for every state of `bounds` that is in this cell: its own, or one through its halves.
    fn bound_over(&self, bounds: &[Interval]) -> Option<u64> {
        let through_halves = self.halves.as_ref().and_then(|(cut, halves)| {
            let mut needed = halves.iter().zip(cut.needs(bounds)).filter(|half| half.1);
            needed.try_fold(0, |most: u64, (half, _)| Some(most.max(half.bound_over(bounds)?)))
        });
        self.bound.into_iter().chain(through_halves).min()
    }
}
