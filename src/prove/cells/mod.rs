//! The method of cells, for wide starts in few variables.
//!
//! It cuts the state space into boxes, follows each for some ticks, and proves a box once its runs finish or land
//! in proved boxes. Boxes that resist are halved, as in the subdivision algorithm of Dellnitz and Hohmann (1997).
//! It ends with a proof, at a limit, or when the boxes that remain are too small to cut.

pub(crate) mod basin;
mod examine;
mod fit;
mod guide;
mod proposal;
mod refine;
mod remainder;
mod search;
mod solve;
mod tree;

use std::sync::Arc;

use guide::{Guide, Unfinished};
use search::Search;
use tree::NEVER;

use super::{Corners, Meter, Method, ProofLimit, Sampled, Setback, Turn};
use crate::kernel::cells::LONGEST_FLOW;
use crate::kernel::{Proof, System};
use crate::tick::Obligation;

/// With more continuous variables than this, cells seldom do what no other method can.
pub(super) const FEW_AXES: usize = 3;

/// The work for which they keep a fair share even then.
const FIRST_WORK: u64 = 100_000;

/// What is to be proved of the runs from a cell.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Goal {
    /// Every run ends well within so many ticks.
    Within(u64),
    /// No run ends badly.
    Safe,
}

impl Goal {
    /// The greatest bound that a start may have.
    fn deadline(self) -> u64 {
        match self {
            Self::Within(ticks) => ticks,
            Self::Safe => 0,
        }
    }
}

struct CellMethod {
    obligation: Obligation,
    search: Search,
    counts_ticks: bool,
    share: f64,
    work: u64,
    /// The volume of the unproved starts after each round, in units of the scales.
    unproved_volumes: Vec<f64>,
}

pub(super) fn begin(obligation: &Obligation, sampled: &Sampled) -> Result<Vec<Box<dyn Method>>, String> {
    let begin = |(counts_ticks, share): (bool, f64)| -> Result<Box<dyn Method>, String> {
        let machine = if counts_ticks { obligation.counting_machine() } else { obligation.machine() };
        let system = Arc::new(System::new(machine, &obligation.starts)?);
        let (goal, unfinished) = match obligation.deadline {
            _ if !obligation.must_end => (Goal::Safe, Unfinished::Good),
            deadline => (Goal::Within(deadline.unwrap_or(NEVER).min(NEVER - 1)), Unfinished::Hopeful),
        };
        let span = obligation.last_tick().filter(|_| obligation.must_end || counts_ticks).unwrap_or(sampled.horizon);
        // Where they apply, cells get about as much as all other methods, of which invariants ask most for all time.
        let share = if sampled.is_endless(obligation) && system.axes.len() <= FEW_AXES { 3.0 * share } else { share };
        let search = Search::new(system, goal, Guide { horizon: span.min(LONGEST_FLOW), unfinished }, false);
        let obligation = obligation.clone();
        Ok(Box::new(CellMethod { obligation, search, counts_ticks, share, work: 0, unproved_volumes: Vec::new() }))
    };
    // Counting the watched ticks suits a short span. Over a long one it is easier to show safety for ever.
    let searches = match obligation.watched_until.map(|last| last < LONGEST_FLOW) {
        Some(is_short) => vec![(is_short, 3.0), (!is_short, 1.0)],
        None => vec![(false, 3.0)],
    };
    searches.into_iter().map(begin).collect()
}

impl Method for CellMethod {
    fn advance(&mut self, meter: &mut Meter) -> Turn {
        let (search, began) = (&mut self.search, meter.work);
        loop {
            let ended = search.round(meter);
            if ended == Ok(true) || search.start_bound().is_some_and(|bound| bound <= search.goal.deadline()) {
                let used = proposal::used_cells(search);
                return Turn::Proposes(Proof::Cells(proposal::of_cells(search, &used, self.counts_ticks)));
            }
            match ended {
                Err(limit @ (ProofLimit::Memory | ProofLimit::Resolution)) => return Turn::GivesUp(Some(limit)),
                Ok(_) if !meter.is_turn_over() => {}
                _ => break,
            }
        }
        self.work += meter.work - began;
        self.unproved_volumes.push(search.unproved_volume());
        Turn::Paused
    }

    fn share(&self) -> f64 {
        match self.work {
            _ if self.search.system.axes.len() <= FEW_AXES => self.share,
            // In many variables, cells succeed soon or not at all.
            0..FIRST_WORK => self.share / 4.0,
            _ => self.share / 16.0,
        }
    }

    fn suspects(&self) -> Vec<Corners> {
        self.search.suspects()
    }

    fn setback(&self) -> Setback {
        let recent = &self.unproved_volumes[self.unproved_volumes.len().saturating_sub(3)..];
        let is_progressing = matches!(recent, [earlier, .., last] if *last < 0.95 * earlier);
        Setback { is_progressing, ..self.search.setback(&self.obligation) }
    }
}
