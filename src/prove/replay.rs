//! Verifies a certificate. This file is the whole argument, given that a [`Flow`] encloses its runs.
//!
//! A certificate gives some cells a number of steps k and a bound T. It is valid if:
//!
//! 1. the starts are covered by such cells, each with T at most the claim's deadline;
//! 2. from each such cell, no run can end badly in k ≥ 1 ticks; and
//! 3. the runs that are not done by then lie in such cells again.
//!
//! By induction no run from a start ever ends badly. Where runs must also finish, each cell of (3)
//! must have a bound of at most T − k, and a cell whose runs are all done needs T ≥ k − 1. By
//! induction on T, every run from a cell is then done by tick T.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::cells::{Cut, DEEPEST, Space, everywhere};
use super::certificate::{Certificate, StoredCell};
use super::obligation::{self, Goal};
use super::piece::Bounds;
use super::safeguard;
use super::search::LONGEST_FLOW;
use super::system::{Flow, System};
use crate::expr::Interval;
use crate::model::{Claim, Model, ResolvedCheck};
use crate::progress::Progress;

/// What a valid certificate shows beyond its claim.
#[derive(Clone, Copy, Debug)]
pub struct Verified {
    /// The ticks within which every run is done, if runs must end.
    pub ticks: Option<u64>,
    pub margin: Option<f64>,
    pub cells: usize,
}

struct Cell {
    halves: Option<(Cut, Box<[Cell; 2]>)>,
    bound: Option<u64>,
}

/// A cell's own part of the proof.
struct Step {
    space: Space,
    bounds: Bounds,
    steps: u32,
    bound: u64,
}

/// Returns what the certificate proves of the check, or why it does not.
pub fn verify(
    model: &Model,
    check: &ResolvedCheck,
    certificate: &Certificate,
    progress: &Progress,
) -> Result<Verified, String> {
    let margin = certificate.demands.margin;
    let has_obstacle = matches!(check.claim, Claim::Avoids { .. } | Claim::Safeguards { .. });
    if margin.is_some_and(|margin| !has_obstacle || !margin.is_finite()) {
        return Err("it claims a margin that this check does not have".to_owned());
    }
    let (machine, goal) = (obligation::machine(model, check, certificate.demands), Goal::of(check.claim));
    let mut system = System::new(&machine, &check.region)?;
    if certificate.scales.len() != system.scales.len() || !certificate.scales.iter().all(|scale| *scale > 0.0) {
        return Err("its axes are not the model's".to_owned());
    }
    system.scales.clone_from(&certificate.scales);

    let (mut trees, mut steps) = (FxHashMap::default(), Vec::new());
    for stored in &certificate.spaces {
        let (space, mut cells) =
            (Space { mode: stored.mode.as_slice().into(), starts_only: stored.starts_only }, stored.cells.iter());
        let tree = read_tree(&mut cells, &space, everywhere(system.scales.len()), 0, &mut steps);
        match tree.filter(|_| cells.next().is_none() && system.has_mode(&space.mode)) {
            Some(tree) => trees.insert(space, tree),
            None => return Err("its cells do not divide this model's states".to_owned()),
        };
    }
    let covering_bound = |space: Space, bounds: &Bounds| trees.get(&space).and_then(|tree| tree.bound_over(bounds));

    let mut slowest = 0;
    for mode in &system.start_modes {
        let bound =
            covering_bound(Space { mode: mode.clone(), starts_only: system.from.is_some() }, &system.start_bounds);
        slowest = slowest.max(bound.ok_or("it does not cover every start")?);
    }
    if slowest > goal.deadline() {
        return Err(format!("it bounds the time by {slowest} ticks, but the check allows {}", goal.deadline()));
    }

    let holds = |flow: &mut Flow, Step { space, bounds, steps, bound }: &Step| {
        let only = system.from.filter(|_| space.starts_only);
        if progress.is_cancelled() || flow.start(&space.mode, bounds, only).and_then(|()| flow.run(*steps)).is_err() {
            return false;
        }
        let spent = if goal == Goal::Safe { 0 } else { u64::from(*steps) };
        let lands_well = |piece: &super::piece::Piece| {
            let there = covering_bound(Space { mode: piece.mode.clone(), starts_only: false }, &piece.bounds);
            there.and_then(|there| there.checked_add(spent)).is_some_and(|total| total <= *bound)
        };
        spent.saturating_sub(1) <= *bound && flow.pieces.iter().all(lands_well)
    };
    let failed = steps
        .par_iter()
        .map_init(|| Flow::new(&system), |flow, step| (!holds(flow, step)).then_some(step))
        .find_map_first(|step| step);
    if let Some(step) = failed {
        let [lo, hi] = system.corners(&step.space.mode, &step.bounds).map(|corner| model.named_state(&corner));
        return Err(format!("its step does not hold for the cell from ({lo}) to ({hi})"));
    }
    safeguard::verify(model, check, progress)?;
    Ok(Verified { ticks: (goal != Goal::Safe).then_some(slowest), margin, cells: steps.len() })
}

/// Reads one cell and all under it, and lists their steps. `None` if they are malformed.
fn read_tree(
    stored: &mut std::slice::Iter<StoredCell>,
    space: &Space,
    bounds: Bounds,
    depth: usize,
    steps: &mut Vec<Step>,
) -> Option<Cell> {
    let &(cut, proof) = stored.next().filter(|_| depth <= DEEPEST)?;
    if let Some((count, bound)) = proof {
        (bounds.iter().all(|range| range.is_finite()) && (1..=LONGEST_FLOW).contains(&count.into())).then_some(())?;
        steps.push(Step { space: space.clone(), bounds: bounds.clone(), steps: count, bound });
    }
    let mut halves = None;
    if let Some((axis, at, face_is_low)) = cut {
        let cut = bounds.get(axis)?.contains(at).then_some(Cut { axis, at, face_is_low })?;
        let low = read_tree(stored, space, cut.half(&bounds, false), depth + 1, steps)?;
        let high = read_tree(stored, space, cut.half(&bounds, true), depth + 1, steps)?;
        halves = Some((cut, Box::new([low, high])));
    }
    Some(Cell { halves, bound: proof.map(|proof| proof.1) })
}

impl Cell {
    /// A bound for every state of `bounds` that is in this cell: its own, or one through its halves.
    fn bound_over(&self, bounds: &[Interval]) -> Option<u64> {
        let through_halves = self.halves.as_ref().and_then(|(cut, halves)| {
            let mut needed = halves.iter().zip(cut.needs(bounds)).filter(|half| half.1);
            needed.try_fold(0, |most: u64, (half, _)| Some(most.max(half.bound_over(bounds)?)))
        });
        self.bound.into_iter().chain(through_halves).min()
    }
}
