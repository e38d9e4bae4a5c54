//! Proofs by tubes. This file is the whole argument, given that a [`Tube`] encloses its runs.
//!
//! A proof cuts the starts into parts, and gives each a number of ticks k. It is valid if, from each part:
//!
//! 1. no run can end badly in k ticks; and
//! 2. every run is done by then, or k ticks take in the last tick that is watched, or else the runs that are not
//!    done lie in closing sets, or in a box from which another proof takes over.
//!
//! Closing sets serve only where runs need not end. Each has a k ≥ 1 of its own, for which (1) and (2) must hold too,
//! so by induction no run from one ever ends badly. Where runs must end, all are done by tick k − 1, or
//! by k plus the bound of the proof that takes over.

mod closing;
mod draft;
mod flow;
pub mod handover;
mod section;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

pub use closing::ClosingSet;
pub use flow::{Fineness, Tube, load};
pub use section::Section;

use super::{Bounds, Cut, Mode, ProofMethod, System, Verified, verify_runs};
use crate::eval::enclose::PathDoubt;
use crate::progress::Progress;
use crate::tick::Obligation;

/// The most ticks of one tube.
pub const LONGEST_TUBE: u64 = 1_000_000;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TubeProof {
    /// A k-d tree for each mode of the starts, one after the other. A cut comes before its low and its high half.
    pub parts: Vec<TubePart>,
    pub closing: Vec<(ClosingSet, Course)>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub handover: Option<handover::Handover>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TubePart {
    /// The axis and the place.
    Cut(usize, f64),
    Follow(Course),
}

/// How one set is followed.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Course {
    pub ticks: u64,
    pub fineness: Fineness,
}

impl<'a> Tube<'a> {
    /// The tube from the starts that lie in a box.
    pub fn of_starts(system: &'a System, fineness: Fineness, mode: &Mode, bounds: &Bounds) -> Result<Self, PathDoubt> {
        let mut tube = Self::new(system, fineness, vec![Section::of_box(mode.clone(), bounds)]);
        system.from.map_or(Ok(()), |from| tube.keep(from, true))?;
        Ok(tube)
    }
}

impl TubeProof {
    /// The parts, which together are all the starts. `None` if the trees are malformed.
    pub fn leaves(&self, system: &System) -> Option<Vec<(Mode, Bounds, Course)>> {
        let mut waiting: Vec<_> =
            system.start_modes.iter().rev().map(|mode| (mode, system.start_bounds.clone())).collect();
        let mut leaves = Vec::new();
        for part in &self.parts {
            let (mode, bounds) = waiting.pop()?;
            match *part {
                TubePart::Follow(course) => leaves.push((mode.clone(), bounds, course)),
                TubePart::Cut(axis, at) => {
                    let cut = bounds.get(axis)?.contains(at).then_some(Cut { axis, at, face_is_low: false })?;
                    waiting.extend([true, false].map(|is_high| (mode, cut.half(&bounds, is_high))));
                }
            }
        }
        waiting.is_empty().then_some(leaves)
    }

    pub(super) fn verify(&self, obligation: &Obligation, progress: &Progress) -> Result<Verified, String> {
        let system = &System::new(obligation.machine(), &obligation.starts)?;
        let leaves = self.leaves(system).ok_or("its parts do not divide this check's starts")?;
        let is_allowed = |Course { ticks, fineness }: &Course| {
            *ticks <= LONGEST_TUBE
                && fineness.generators <= Fineness::FINEST.generators
                && fineness.sections <= Fineness::FINEST.sections
        };
        if !leaves.iter().map(|leaf| &leaf.2).chain(self.closing.iter().map(|set| &set.1)).all(is_allowed) {
            return Err("a tube is longer or finer than the limits allow".to_owned());
        }
        if !self.closing.iter().all(|(set, course)| set.fits(system) && course.ticks >= 1 && !obligation.must_end) {
            return Err("its closing sets do not fit this check".to_owned());
        }
        let mut later = None;
        if let Some(handover) = &self.handover {
            let from_there = handover::obligation_from(&handover.bounds, obligation, system);
            later = Some(verify_runs(
                &from_there.ok_or("its handover does not fit this check")?,
                &handover.proof,
                progress,
            )?);
        }
        let holds = |mut tube: Tube, ticks: u64, is_watched_further: bool| {
            let is_closed = |section: &Section| {
                self.closing.iter().any(|(set, _)| set.holds(section))
                    || self.handover.as_ref().is_some_and(|handover| handover::holds(&handover.bounds, section, system))
            };
            (0..ticks).all(|_| !progress.is_cancelled() && tube.tick().is_ok())
                && (!is_watched_further || tube.sections.iter().all(is_closed))
        };
        let fails = |(mode, bounds, Course { ticks, fineness }): &&(Mode, Bounds, Course)| {
            let is_watched_further = obligation.must_end || obligation.watched_until.is_none_or(|last| *ticks <= last);
            !Tube::of_starts(system, *fineness, mode, bounds).is_ok_and(|tube| holds(tube, *ticks, is_watched_further))
        };
        if let Some((mode, bounds, _)) = leaves.par_iter().find_first(fails) {
            let [lo, hi] = system.corners(mode, bounds).map(|corner| obligation.model.named_state(&corner));
            return Err(format!("its tube does not hold for the starts from ({lo}) to ({hi})"));
        }
        let closes = |(set, Course { ticks, fineness }): &(ClosingSet, Course)| {
            set.section(system, *fineness)
                .is_some_and(|first| holds(Tube::new(system, *fineness, vec![first]), *ticks, true))
        };
        if !self.closing.par_iter().all(closes) {
            return Err("its tube does not hold for a closing set".to_owned());
        }
        let longest = leaves.iter().map(|leaf| leaf.2.ticks).max().filter(|_| obligation.must_end);
        let sets = leaves.len() + self.closing.len();
        let mut verified = Verified { sets, methods: vec![ProofMethod::Tube], ..Verified::default() };
        verified.ticks = longest.map(|ticks| ticks.saturating_sub(1));
        if let Some(later) = later {
            verified.ticks = longest.zip(later.ticks).map(|(own, more)| own.saturating_add(more));
            verified.conjecture.clone_from(&later.conjecture);
            verified.include(later);
        }
        Ok(verified)
    }
}
