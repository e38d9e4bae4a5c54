//! Follows one cell, and records where it lands.

use super::tree::Cells;
use crate::eval::enclose::PathDoubt;
use crate::expr::ExprId;
use crate::kernel::cells::{Flow, Space};
use crate::kernel::{Bounds, Mode, hull, size};
use crate::prove::budget::Meter;

/// A flow is given up once it is this much wider than its cell,
const MOST_GROWTH: f64 = 4.0;
/// and wider than this share of the ranges.
const NEGLIGIBLE_SIZE: f64 = 1.0 / 32.0;
/// A large cell is given up once it has grown by this share of the ranges.
const LARGE_SIZE: f64 = 0.2;
/// Shorter flows are too cheap to be worth cutting off.
const SHORTEST_STALL: u32 = 32;

/// The boxes that hold the unfinished runs from a cell after some ticks.
pub struct Landing<Place> {
    pub steps: u32,
    pub parts: Vec<(Place, Bounds)>,
}

impl Landing<Mode> {
    /// Whether each box lies in the hull of the other landing's boxes of its mode.
    fn is_within(&self, other: &Self) -> bool {
        self.parts.iter().all(|(mode, bounds)| {
            let same_mode = other.parts.iter().filter(|part| part.0 == *mode).map(|part| part.1.clone());
            same_mode.reduce(|a, b| hull(&a, &b)).is_some_and(|around| hull(&around, bounds) == around)
        })
    }
}

/// What the flow from a cell showed.
#[derive(Default)]
pub struct Examination {
    /// The steps of the flow and the bound that they prove, if it finished or landed in proved cells.
    pub proof: Option<(u32, u64)>,
    /// After 1, 2, 4, … ticks, and at the end.
    pub landings: Vec<Landing<Mode>>,
    pub doubt: Option<PathDoubt>,
    pub last_fork: Option<ExprId>,
    pub work: u64,
}

pub struct Examiner<'a> {
    pub cells: &'a Cells,
    pub scales: &'a [f64],
    pub meter: &'a Meter,
    /// Whether runs must end, so that ticks count.
    pub timed: bool,
    pub can_finish: bool,
    pub longest: u32,
}

impl Examiner<'_> {
    /// Follows a cell until its runs are done, or known to be within `good_enough`, or in doubt.
    pub fn examine(
        &self,
        flow: &mut Flow,
        mode: &Mode,
        bounds: &Bounds,
        only: Option<ExprId>,
        good_enough: u64,
    ) -> Examination {
        let (mut findings, work) = (Examination::default(), flow.work + flow.paths.matrix_work());
        findings.doubt = flow
            .start(mode, bounds, only)
            .and_then(|()| self.follow(flow, size(bounds, self.scales), good_enough, &mut findings))
            .err();
        Examination { last_fork: flow.paths.last_fork, work: flow.work + flow.paths.matrix_work() - work, ..findings }
    }

    fn follow(
        &self,
        flow: &mut Flow,
        start_size: f64,
        good_enough: u64,
        findings: &mut Examination,
    ) -> Result<(), PathDoubt> {
        let widest = (MOST_GROWTH * start_size).clamp(NEGLIGIBLE_SIZE, start_size + LARGE_SIZE);
        let landing = |flow: &Flow, steps| Landing {
            steps,
            parts: flow.pieces.iter().map(|piece| (piece.mode.clone(), piece.bounds.clone())).collect(),
        };
        for steps in 1..=self.longest {
            if let Err(doubt) = flow.tick() {
                findings
                    .landings
                    .extend((steps > 1 && !(steps - 1).is_power_of_two()).then(|| landing(flow, steps - 1)));
                return Err(doubt);
            }
            if flow.pieces.is_empty() {
                findings.proof = Some((steps, if self.timed { u64::from(steps - 1) } else { 0 }));
                break;
            }
            let is_last = steps == self.longest
                || (steps.is_power_of_two()
                    && findings
                        .landings
                        .last()
                        .is_some_and(|earlier| self.has_stalled(earlier, &landing(flow, steps))))
                || flow.pieces.iter().any(|piece| size(&piece.bounds, self.scales) > widest)
                || (steps.is_multiple_of(8) && self.meter.interruption().is_some());
            // Four times in each doubling of its length, the flow looks whether it has arrived.
            if is_last || steps >> steps.trailing_zeros() < 8 {
                let bound = self.bound_after(flow).map(|bound| if self.timed { bound + u64::from(steps) } else { 0 });
                findings.proof =
                    findings.proof.into_iter().chain(bound.map(|bound| (steps, bound))).min_by_key(|proof| proof.1);
                if bound.is_some_and(|bound| bound <= good_enough) {
                    break;
                }
            }
            if is_last || steps.is_power_of_two() {
                findings.landings.push(landing(flow, steps));
            }
            if is_last {
                break;
            }
        }
        Ok(())
    }

    /// Whether a flow, twice as long as it was, shows that going on would teach nothing more.
    fn has_stalled(&self, earlier: &Landing<Mode>, now: &Landing<Mode>) -> bool {
        let only_spreads = now.steps >= SHORTEST_STALL && earlier.is_within(now);
        // Settling down is progress only where runs must end.
        only_spreads || (!self.can_finish && now.steps >= SHORTEST_STALL / 2 && now.is_within(earlier))
    }

    /// The bound that is already proved of where the flow is.
    fn bound_after(&self, flow: &Flow) -> Option<u64> {
        flow.pieces.iter().try_fold(0, |floor, piece| {
            let root = self.cells.roots.get(&Space { mode: piece.mode.clone(), starts_only: false })?;
            self.cells.bound_over(*root, &piece.bounds, floor).ok()
        })
    }
}
