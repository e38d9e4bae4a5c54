//! Reads off the margin that a tube keeps. The sampled margin is no guide to it: the worst disturbances are seldom found.

use std::sync::atomic::AtomicU64;

use rayon::prelude::*;

use super::attempt::Follower;
use crate::eval::enclose::Paths;
use crate::eval::{Block, Exit, Step};
use crate::expr::SlotKind;
use crate::kernel::System;
use crate::kernel::tube::{Course, Fineness, Tube, TubePart, TubeProof, load};
use crate::prove::{Meter, Sampled};
use crate::tick::Obligation;

/// The proof with so many times its generators, and the least margin over its tubes.
/// `None` if the obstacle reads more than the state, or the budget ends first.
pub fn least(
    obligation: &Obligation,
    proof: &TubeProof,
    finer: usize,
    sampled: &Sampled,
    meter: &mut Meter,
) -> Option<(TubeProof, f64)> {
    let system = &System::new(obligation.machine(), &obligation.starts).ok()?;
    let (mut graph, state) = (system.machine.program.graph.clone(), obligation.model.state_slots());
    let obstacle = obligation.obstacle.filter(|id| graph.slots_read([*id]).iter().all(|slot| state.contains(slot)))?;
    let (slot, margin) = (graph.new_slot(SlotKind::Unchecked), graph.margin(obstacle));
    let gauge = [Block { steps: vec![Step::Assign(vec![(slot, margin)])], exit: Exit::Next }];

    let mut proof = Some(proof.clone()).filter(|proof| proof.handover.is_none())?;
    for part in &mut proof.parts {
        if let TubePart::Follow(Course { fineness, .. }) = part {
            fineness.generators = Fineness::FINEST.generators.min(finer * fineness.generators);
        }
    }
    let starts = proof.leaves(system)?.into_iter().map(|(mode, bounds, course)| {
        Some((Tube::of_starts(system, course.fineness, &mode, &bounds).ok()?.sections, course))
    });
    let closing =
        proof.closing.iter().map(|(set, course)| Some((vec![set.section(system, course.fineness)?], *course)));
    let firsts: Vec<_> = starts.chain(closing).collect::<Option<_>>()?;
    let follow = |(sections, Course { ticks, fineness })| {
        let (work, mut least) = (AtomicU64::new(0), f64::INFINITY);
        let follower = Follower { system, obligation, sampled, closing: &[], meter, work: &work, trial_ticks: None };
        let (mut tube, mut paths) = (Tube::new(system, fineness, sections), Paths::new(&graph));
        while tube.ticks < ticks {
            for section in &tube.sections {
                load(system, section, &mut paths);
                let gauged = paths.follow(&gauge, |frame, _| {
                    let value = &frame.slots[slot.index()];
                    let range = frame.forms.lifted(value).range(section.zonotope.constraints.iter());
                    least = least.min(range.map_or(f64::INFINITY, |range| range.lo.max(value.range.lo)));
                    Ok(())
                });
                gauged.ok()?;
            }
            follower.tick(&mut tube)?.ok()?;
        }
        Some((least, work.into_inner()))
    };
    let followed: Vec<(f64, u64)> = firsts.into_par_iter().map(follow).collect::<Option<_>>()?;
    meter.work += followed.iter().map(|each| each.1).sum::<u64>();
    Some((proof, followed.iter().map(|each| each.0).fold(f64::INFINITY, f64::min)))
}
