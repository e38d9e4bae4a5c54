//! A tube that ends in an invariant: it follows the transient, and the method of invariants starts from what is left.

use std::sync::atomic::AtomicU64;

use super::attempt::Follower;
use super::{FIRST_GENERATORS_AN_AXIS, FIRST_SECTIONS};
use crate::kernel::tube::handover::{Handover, holds, obligation_from};
use crate::kernel::tube::{Course, Fineness, Section, Tube, TubePart, TubeProof};
use crate::kernel::{Proof, ProofMethod, System, hull, size};
use crate::prove::{Hindrance, Meter, Method, Sampled, Setback, Turn, invariant};
use crate::tick::Obligation;

/// The tube is handed over at the power of two in this range at which it is smallest.
const TICKS: std::ops::RangeInclusive<u64> = 8..=512;

struct HandoverMethod {
    obligation: Obligation,
    sampled: Sampled,
    later: Option<AfterTube>,
}

/// The tube's course, the box at its end, and the search from there.
type AfterTube = (Course, Vec<[f64; 2]>, Box<dyn Method>);

pub fn begin(obligation: &Obligation, sampled: &Sampled) -> Result<Vec<Box<dyn Method>>, String> {
    // A claim with an end in time needs only the tube, and the kernel refuses a handover on a slice.
    let method = || {
        Box::new(HandoverMethod { obligation: obligation.clone(), sampled: *sampled, later: None }) as Box<dyn Method>
    };
    Ok((obligation.last_tick().is_none() && !obligation.is_sliced()).then(method).into_iter().collect())
}

impl HandoverMethod {
    fn follow(&self, meter: &Meter, work: &AtomicU64) -> Option<AfterTube> {
        let Self { obligation, sampled, .. } = self;
        let system =
            &System::new(obligation.machine(), &obligation.starts).ok().filter(|system| !system.axes.is_empty())?;
        let [mode] = &system.start_modes[..] else { return None };
        let generators = Fineness::FINEST.generators.min(FIRST_GENERATORS_AN_AXIS * system.axes.len());
        let fineness = Fineness { generators, sections: FIRST_SECTIONS };
        let follower = Follower { system, obligation, sampled, closing: &[], meter, work, trial_ticks: None };
        let (mut tube, mut best) = (Tube::of_starts(system, fineness, mode, &system.start_bounds).ok()?, None);
        let mut least = f64::INFINITY;
        while tube.ticks < *TICKS.end() && follower.tick(&mut tube) == Some(Ok(())) {
            let around = tube.sections.iter().map(Section::bounds).reduce(|a, b| hull(&a, &b))?;
            let bounds: Vec<[f64; 2]> = around.iter().map(|range| [range.lo, range.hi.next_up()]).collect();
            let is_due = tube.ticks.is_power_of_two()
                && TICKS.contains(&tube.ticks)
                && size(&around, &system.scales) < 1.01 * least;
            if is_due && tube.sections.iter().all(|section| holds(&bounds, section, system)) {
                (least, best) =
                    (least.min(size(&around, &system.scales)), Some((Course { ticks: tube.ticks, fineness }, bounds)));
            }
        }
        let (course, bounds) = best?;
        let method = invariant::begin(&obligation_from(&bounds, obligation, system)?, sampled).ok()?.pop()?;
        Some((course, bounds, method))
    }
}

impl Method for HandoverMethod {
    fn advance(&mut self, meter: &mut Meter) -> Turn {
        if self.later.is_none() {
            let work = AtomicU64::new(0);
            self.later = self.follow(meter, &work);
            meter.work += work.into_inner();
        }
        let Some((course, bounds, method)) = &mut self.later else { return Turn::GivesUp(None) };
        match method.advance(meter) {
            Turn::Proposes(proof) => {
                let handover = Some(Handover { bounds: bounds.clone(), proof: Box::new(proof) });
                Turn::Proposes(Proof::Tube(TubeProof {
                    parts: vec![TubePart::Follow(*course)],
                    closing: Vec::new(),
                    handover,
                }))
            }
            other => other,
        }
    }

    fn share(&self) -> f64 {
        0.3
    }

    fn setback(&self) -> Setback {
        Setback::new(ProofMethod::Invariant, Hindrance::NoInvariant)
    }
}
