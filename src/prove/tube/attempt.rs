//! Follows one part of the starts, and records how far it came.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::closing;
use crate::eval::enclose::{PathDoubt, radius_above};
use crate::expr::ExprId;
use crate::kernel::tube::{ClosingSet, Course, Fineness, LONGEST_TUBE, Section, Tube};
use crate::kernel::{Bounds, Mode, System, hull};
use crate::prove::{Meter, Sampled};
use crate::tick::Obligation;

/// A tube for ever first tries to close at this tick, and then at twice that, and so on up to the last.
const FIRST_CLOSING: u64 = 16;
const LAST_CLOSING: u64 = 8192;
/// A tube whose errors are this many times the ranges is not followed further.
const HOPELESS: f64 = 1e6;

/// A box of starts, and how finely it is followed.
#[derive(Clone)]
pub struct StartsPart {
    pub mode: Mode,
    pub bounds: Bounds,
    pub fineness: Fineness,
}

pub enum Followed {
    /// With the closing sets that it has added.
    Proved(Course, Vec<(ClosingSet, Course)>),
    Failed(Failure),
    Interrupted,
}

/// A tube that has not proved its part.
#[derive(Clone, Default)]
pub struct Failure {
    /// Without one, its runs were neither done nor closed in time.
    pub doubt: Option<PathDoubt>,
    pub last_fork: Option<ExprId>,
    /// The box round the tube after each tick that it survived.
    pub boxes: Vec<Bounds>,
    /// How much of the tube's size at each of those ticks is not the linear image of its starts.
    pub errors: Vec<f64>,
    /// For each axis of the starts, how much it has added to the tube's size over all ticks.
    pub influence: Vec<f64>,
    pub has_joined: bool,
    pub has_run_out_of_generators: bool,
}

pub struct Follower<'a> {
    pub system: &'a System,
    pub obligation: &'a Obligation,
    pub sampled: &'a Sampled,
    pub closing: &'a [(ClosingSet, Course)],
    pub meter: &'a Meter,
    pub work: &'a AtomicU64,
    /// A trial of a remedy ends at this tick, if not before.
    pub trial_ticks: Option<u64>,
}

impl Follower<'_> {
    /// Where runs must end, a tube gets the deadline, or some more than the slowest sampled run.
    fn most_ticks(&self) -> u64 {
        let Obligation { must_end, deadline, watched_until, .. } = *self.obligation;
        let generous = self.sampled.ticks.map_or(self.sampled.horizon, |ticks| 3 * ticks + 50);
        let last =
            if must_end { deadline.unwrap_or(generous) } else { watched_until.unwrap_or(LAST_CLOSING.max(generous)) };
        last.saturating_add(1).min(LONGEST_TUBE)
    }

    /// Takes a tick and counts its work. `None` if the search must stop.
    pub fn tick(&self, tube: &mut Tube) -> Option<Result<(), PathDoubt>> {
        let (operations, matrix_work, joins) = (tube.paths.operations(), tube.paths.matrix_work(), tube.joins);
        let entries = |section: &Section| {
            let (zonotope, axes) = (&section.zonotope, self.system.axes.len());
            (zonotope.width() * axes * (axes + 16 + 150 * zonotope.constraints.len())) as u64
        };
        let mut work = tube.sections.iter().map(entries).sum::<u64>();
        let ticked = tube.tick();
        work = work / 5000
            + (tube.paths.operations() - operations) / 16
            + (tube.paths.matrix_work() - matrix_work)
            + (8 * self.system.axes.len() + tube.sections.len() / 4) as u64 * (tube.joins - joins)
            + 1;
        let work = self.work.fetch_add(work, Relaxed);
        (self.meter.interruption().is_none() && work < self.meter.work_left()).then_some(ticked)
    }

    pub fn follow(&self, part: &StartsPart) -> Followed {
        // Each part counts its own work, so that a limit stops it at the same tick on any number of threads.
        let work = AtomicU64::new(0);
        let followed = Follower { work: &work, ..*self }.follow_alone(part);
        self.work.fetch_add(work.into_inner(), Relaxed);
        followed
    }

    fn follow_alone(&self, StartsPart { mode, bounds, fineness }: &StartsPart) -> Followed {
        let mut failure = Failure { influence: vec![0.0; bounds.len()], ..Failure::default() };
        let mut tube = match Tube::of_starts(self.system, *fineness, mode, bounds) {
            Ok(tube) => tube,
            Err(doubt) => return Followed::Failed(Failure { doubt: Some(doubt), ..failure }),
        };
        let Obligation { must_end, watched_until, .. } = *self.obligation;
        let may_close =
            !must_end && self.trial_ticks.is_none() && watched_until.is_none_or(|last| last > LAST_CLOSING / 4);
        // Runs that all ended in the samples need no closing until long after that.
        let first_closing = self
            .sampled
            .ticks
            .filter(|_| self.system.can_finish())
            .map_or(FIRST_CLOSING, |ticks| 2 * ticks + FIRST_CLOSING);
        let most_ticks = self.most_ticks().min(self.trial_ticks.unwrap_or(u64::MAX));
        loop {
            let course = Course { ticks: tube.ticks, fineness: *fineness };
            let is_closed = |section: &Section| self.closing.iter().any(|(set, _)| set.holds(section));
            if tube.sections.iter().all(is_closed) || watched_until.is_some_and(|last| tube.ticks > last) {
                return Followed::Proved(course, Vec::new());
            }
            self.record(&tube, *fineness, &mut failure);
            let is_due = tube.ticks.is_power_of_two() && (first_closing..=LAST_CLOSING).contains(&tube.ticks);
            if may_close && is_due {
                match closing::close(self, &tube, *fineness) {
                    Ok(sets) => return Followed::Proved(course, sets),
                    Err(closing::Open::Hopeful) => {}
                    Err(closing::Open::Drifting) if watched_until.is_some() => {}
                    Err(closing::Open::Drifting) => break,
                }
            }
            if tube.ticks == most_ticks || self.is_hopeless(&failure.errors) {
                break;
            }
            match self.tick(&mut tube) {
                None => return Followed::Interrupted,
                Some(Ok(())) => {}
                Some(Err(doubt)) => {
                    failure.doubt = Some(doubt);
                    break;
                }
            }
        }
        Followed::Failed(Failure { last_fork: tube.paths.last_fork, has_joined: tube.joins > 0, ..failure })
    }

    /// Whether a tube's errors are huge, or have multiplied since the sampled runs all ended.
    fn is_hopeless(&self, errors: &[f64]) -> bool {
        let when_due =
            self.sampled.ticks.filter(|_| self.obligation.must_end).and_then(|ticks| errors.get(ticks as usize));
        errors.last().is_some_and(|error| *error > when_due.map_or(HOPELESS, |earlier| 4.0 * earlier + 1.0))
    }

    fn record(&self, tube: &Tube, fineness: Fineness, failure: &mut Failure) {
        let (count, mut worst) = (self.system.axes.len(), 0.0f64);
        for section in &tube.sections {
            let mut error = 0.0;
            for (row, scale) in section.zonotope.axes.iter().zip(&self.system.scales) {
                let of_starts = &row.generators()[..count];
                error += (row.radius() - radius_above(of_starts)).min(row.bounds.width()) / scale;
                failure.influence.iter_mut().zip(of_starts).for_each(|(sum, entry)| *sum += entry.abs() / row.radius());
            }
            worst = worst.max(error);
            failure.has_run_out_of_generators |= section.zonotope.width() >= fineness.generators;
        }
        failure.errors.push(worst);
        failure.boxes.extend(tube.sections.iter().map(Section::bounds).reduce(|a, b| hull(&a, &b)));
    }
}
