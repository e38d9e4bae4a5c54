//! Samples that tell the search which cells are worth a flow. No proof rests on them.

use crate::eval::Point;
use crate::kernel::System;
use crate::kernel::{Bounds, Mode};
use crate::model::Region;
use crate::progress::Progress;
use crate::sample::{Disturbances, Rollouts, Run, Starts};
use crate::tick::Stop;

/// Besides the centre, so many corners of a cell are sampled at most.
const MOST_CORNERS: usize = 8;

/// How the sampled runs from a cell went.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Prospect {
    /// All well, the slowest in so many ticks.
    Good(u64),
    /// Some well and some not, so the cell as a whole cannot be proved.
    Mixed,
    Bad,
}

/// What counts as going well for a run that is not done at the horizon.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unfinished {
    Good,
    /// Unless it is caught in a cycle.
    Hopeful,
    Bad,
}

pub struct Guide {
    pub horizon: u64,
    pub unfinished: Unfinished,
}

impl Guide {
    /// The prospect of each cell, and the ticks that were sampled. A cell may stand only for its states in which `from` holds.
    pub fn prospects(
        &self,
        system: &System,
        cells: &[(&Mode, &Bounds, bool)],
        progress: &Progress,
    ) -> Option<(Vec<Prospect>, u64)> {
        let model = &system.machine.model;
        let (mut states, mut owners) = (Vec::new(), Vec::new());
        let (mut sieve, slots) = (Point::new(model.graph()), model.state_slots());
        for (owner, (mode, bounds, starts_only)) in cells.iter().enumerate() {
            let corner = |corner: usize| {
                // Beyond three axes, the corners taken are those of an orthogonal array.
                let end = move |(axis, range): (usize, &crate::expr::Interval)| {
                    if (corner & [1, 2, 4, 7, 3, 5, 6][axis % 7]).count_ones().is_multiple_of(2) {
                        range.lo
                    } else {
                        range.hi
                    }
                };
                system.point(mode, bounds.iter().enumerate().map(end))
            };
            let corners = (0..MOST_CORNERS.min(1 << bounds.len().min(8))).map(corner);
            for state in corners.chain([system.point(mode, bounds.iter().map(|range| range.middle()))]) {
                let is_start = |from| {
                    sieve.set_all(&slots, &state);
                    sieve.holds(from)
                };
                if system.from.filter(|_| *starts_only).is_none_or(is_start) {
                    states.push(state);
                    owners.push(owner);
                }
            }
        }
        let (starts, disturbances) =
            (Starts::list(&Region::whole(model.state()), &states), Disturbances::seeded(model, None));
        let rollouts = Rollouts {
            machine: &system.machine,
            starts: &starts,
            horizon: self.horizon,
            disturbances: &disturbances,
            progress,
        };
        let runs = rollouts.collect(|run| (self.goes_well(run), run.ticks)).ok()?;
        let mut seen = vec![(None, false); cells.len()];
        for (owner, run) in owners.into_iter().zip(&runs) {
            let ticks = run.and_then(|(goes_well, ticks)| goes_well.then_some(ticks));
            let (slowest, any_bad) = &mut seen[owner];
            (*slowest, *any_bad) = (ticks.max(*slowest), *any_bad || ticks.is_none());
        }
        let prospect = |(slowest, any_bad): (Option<u64>, bool)| match (slowest, any_bad) {
            (_, false) => Prospect::Good(slowest.unwrap_or(0)),
            (Some(_), true) => Prospect::Mixed,
            (None, true) => Prospect::Bad,
        };
        Some((seen.into_iter().map(prospect).collect(), runs.iter().flatten().map(|run| run.1 + 1).sum()))
    }

    fn goes_well(&self, run: &Run) -> bool {
        match (run.stop, self.unfinished) {
            (Some(stop), _) => matches!(stop, Stop::Success | Stop::Met),
            (None, unfinished) => unfinished == Unfinished::Good || (unfinished == Unfinished::Hopeful && !run.cycles),
        }
    }
}
