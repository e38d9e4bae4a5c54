//! The part of `safeguards` that is about sets, not runs: within X, the success region misses the
//! obstacle, and every state within a step of it is a start.
//!
//! Boxes are halved until each can be dismissed. That takes no choices, so it needs no certificate.

use super::cells::Flow;
use super::{Bounds, Cut, Mode, System, hull, size};
use crate::eval::enclose::PathDoubt;
use crate::expr::{Binary, ExprId, Interval, Slot};
use crate::model::{self, Domain, Extent, Model, Region};
use crate::progress::Progress;
use crate::tick::{Clearance, Detail, Obligation, Stop, Tick};

/// No axis is cut below this share of its scale.
const SMALLEST: f64 = 1e-11;
/// The most boxes that are looked at.
const MOST_BOXES: u64 = 4_000_000;
/// `inside` is searched for within this distance of 0 on every axis, and must keep clear of the edge.
const FARTHEST: f64 = 1e100;

type ModeBox = (Mode, Bounds);

/// A set of states, each within X.
#[derive(Clone, Copy)]
enum Set {
    Any,
    Success,
    SuccessAnd(ExprId),
    Not(ExprId),
}

struct Sets<'a> {
    system: &'a System,
    flow: Flow<'a>,
    inside: Option<ExprId>,
    /// Without instant effects or scripts, the states at which a tick ends in Success are those at which it began.
    has_effects: bool,
    progress: &'a Progress,
    boxes: u64,
}

/// Succeeds at once for any other claim.
pub fn verify(obligation: &Obligation, progress: &Progress) -> Result<(), String> {
    let Obligation { model, tree, starts: region, obstacle, clearance, .. } = obligation;
    let Some((obstacle, Clearance { step, inside })) = obstacle.zip(*clearance) else { return Ok(()) };
    let step = step.bounds.ok_or("`step` may be undefined in exact arithmetic")?.hi;
    let mut tick = Tick::decide(model, tree, Detail::Plain);
    tick.stop_if_finished();
    tick.stop(Stop::Failure(None));
    let mut machine = tick.advance();
    let within_ends = |variable: &model::ResolvedVariable| {
        let (graph, Domain::Range { ids: [lo, hi], .. }) = (&mut machine.program.graph, &variable.domain) else {
            return None;
        };
        let value = graph.read(variable.slot);
        Some([graph.at_most(*lo, value), graph.at_most(value, *hi)])
    };
    let within_ends: Vec<Option<[ExprId; 2]>> = model.state().iter().map(within_ends).collect();
    let ranges = unpinned_ranges(model);
    let (system, starts) = (System::new(machine.clone(), &ranges)?, System::new(machine, region)?);
    let has_effects = tree.nodes.iter().any(|node| !node.affected().is_empty());
    let mut sets = Sets { system: &system, flow: Flow::new(&system), inside, has_effects, progress, boxes: 0 };

    // A variable that wraps or is clamped is beyond its range at most in a start, whatever `inside` allows.
    let is_free = |slot: &Slot| model.state()[slot.index()].bounds == model::OutOfRange::Free;
    let reach = |(axis, slot): (usize, &Slot)| match inside {
        None => system.start_bounds[axis],
        Some(_) if is_free(slot) => Interval::new(-FARTHEST, FARTHEST),
        Some(_) => system.start_bounds[axis].hull(starts.start_bounds[axis]),
    };
    let around: Bounds = system.axes.iter().enumerate().map(reach).collect();
    let x: Vec<ModeBox> =
        system.start_modes.iter().filter_map(|mode| sets.narrow(Set::Any, &(mode.clone(), around.clone()))).collect();
    if x.iter().flat_map(|part| &part.1).any(|range| range.magnitude() >= FARTHEST) {
        return Err("`inside` does not bound every variable on both sides".to_owned());
    }
    let mut outside: Vec<(Set, ModeBox)> = Vec::new();
    for (mode, bounds) in &x {
        sets.dismiss(Set::SuccessAnd(obstacle), (mode.clone(), bounds.clone()))
            .map_err(|at| format!("the success region may meet the obstacle near {at}"))?;
        let mut add = |set, bounds| outside.push((set, (mode.clone(), bounds)));
        if !starts.start_modes.contains(mode) {
            add(Set::Any, bounds.clone());
        }
        region.from.into_iter().for_each(|from| add(Set::Not(from), bounds.clone()));
        for (axis, slot) in system.axes.iter().enumerate() {
            let Extent::Range(ends) = &region.extents[slot.index()] else {
                return Err("a variable is pinned".to_owned());
            };
            let [lo, hi] = ends.map(|end| end.bounds.unwrap_or(bounds[axis]));
            let beyond = [Interval::new(bounds[axis].lo, lo.hi), Interval::new(hi.lo, bounds[axis].hi)];
            for (side, slab) in beyond.into_iter().enumerate().filter(|(_, slab)| slab.lo < slab.hi) {
                // An end that is the range's own is known exactly, although it may be no float.
                let own_end = within_ends[slot.index()].filter(|_| !region.moved_ends.contains(&(slot.index(), side)));
                if own_end.is_some() && (inside.is_none() || !is_free(slot)) {
                    continue;
                }
                let mut bounds = bounds.clone();
                bounds[axis] = slab;
                add(own_end.map_or(Set::Any, |within| Set::Not(within[side])), bounds);
            }
        }
    }
    for (part, (set, other)) in x.iter().flat_map(|part| outside.iter().map(move |other| (part, other))) {
        sets.keep_apart([(Set::Success, part.clone()), (*set, other.clone())], step)
            .map_err(|at| format!("a state near {at} may be within a step of the success region and no start"))?;
    }
    Ok(())
}

fn unpinned_ranges(model: &Model) -> Region {
    let variables: Vec<_> =
        model.state().iter().map(|variable| model::ResolvedVariable { start: None, ..variable.clone() }).collect();
    Region::whole(&variables)
}

impl Sets<'_> {
    /// A box round the states of `part` that may be in `set`, if there are any.
    fn narrow(&mut self, set: Set, part: &ModeBox) -> Option<ModeBox> {
        self.boxes += 1;
        let boxes = self.members(set, part).unwrap_or_else(|_| vec![part.1.clone()]);
        boxes.into_iter().reduce(|a, b| hull(&a, &b)).map(|bounds| (part.0.clone(), bounds))
    }

    fn members(&mut self, set: Set, (mode, bounds): &ModeBox) -> Result<Vec<Bounds>, PathDoubt> {
        let (system, flow) = (self.system, &mut self.flow);
        flow.start(mode, bounds, self.inside)?;
        match set {
            Set::Not(predicate) => flow.keep(predicate, false)?,
            Set::SuccessAnd(predicate) => flow.keep(predicate, true)?,
            Set::Any | Set::Success => {}
        }
        if matches!(set, Set::Any | Set::Not(_)) {
            return Ok(flow.pieces.iter().map(|piece| piece.bounds.clone()).collect());
        }
        let mut successes = Vec::new();
        flow.advance(
            &system.machine.program.blocks,
            |_| {},
            |frame, stop| {
                if system.is_done(stop) {
                    successes.push(if self.has_effects {
                        bounds.clone()
                    } else {
                        system.axes.iter().map(|slot| frame.slots[slot.index()].range).collect()
                    });
                }
                Ok(())
            },
        )?;
        Ok(successes)
    }

    /// The two halves of a box, or where it is if it may not be cut.
    fn halves(&self, (mode, bounds): &ModeBox) -> Result<[ModeBox; 2], String> {
        let width = |axis: &usize| bounds[*axis].width() / self.system.scales[*axis];
        let widest = (0..bounds.len()).rev().max_by(|a, b| width(a).total_cmp(&width(b)));
        let cut = (widest.filter(|axis| width(axis) > SMALLEST).and_then(|axis| Cut::through_middle(bounds, axis)))
            .filter(|_| self.boxes < MOST_BOXES && !self.progress.is_cancelled());
        let place = || {
            self.system
                .machine
                .model
                .named_state(&self.system.point(mode, bounds.iter().map(|range| range.middle())))
                .to_string()
        };
        cut.map(|cut| [false, true].map(|is_high| (mode.clone(), cut.half(bounds, is_high)))).ok_or_else(place)
    }

    /// Shows that no state of `part` is in `set`.
    fn dismiss(&mut self, set: Set, part: ModeBox) -> Result<(), String> {
        let mut waiting = vec![part];
        while let Some(part) = waiting.pop() {
            if let Some(part) = self.narrow(set, &part) {
                waiting.extend(self.halves(&part)?);
            }
        }
        Ok(())
    }

    /// Shows that the states of two sets, each in its box, are more than `step` apart.
    fn keep_apart(&mut self, [(a_set, a), (b_set, b)]: [(Set, ModeBox); 2], step: f64) -> Result<(), String> {
        let mut waiting: Vec<[ModeBox; 2]> =
            self.narrow(a_set, &a).zip(self.narrow(b_set, &b)).map(Into::into).into_iter().collect();
        while let Some(pair) = waiting.pop() {
            if self.distance(&pair[0].1, &pair[1].1) > step {
                continue;
            }
            let larger = usize::from(size(&pair[1].1, &self.system.scales) > size(&pair[0].1, &self.system.scales));
            for half in self.halves(&pair[larger])? {
                if let Some(half) = self.narrow([a_set, b_set][larger], &half) {
                    let mut pair = pair.clone();
                    pair[larger] = half;
                    waiting.push(pair);
                }
            }
        }
        Ok(())
    }

    /// A lower bound on the distance between two boxes, the short way round each wrap.
    fn distance(&self, a: &Bounds, b: &Bounds) -> f64 {
        let gap = |(axis, slot): (usize, &Slot)| {
            let (apart, variable) = (a[axis] - b[axis], &self.system.machine.model.state()[slot.index()]);
            let Domain::Range { ends: [lo, hi], .. } = &variable.domain else { return None };
            if variable.bounds != model::OutOfRange::Wrap {
                return Some(apart.abs());
            }
            let period = hi.bounds? - lo.bounds?;
            let round = apart.binary(Binary::Mod, period)?;
            round.binary(Binary::Min, period - round)
        };
        let gaps = self
            .system
            .axes
            .iter()
            .enumerate()
            .map(gap)
            .map(|gap| Interval::point(gap.map_or(0.0, |gap| gap.lo.max(0.0))));
        gaps.fold(Interval::ZERO, |so_far, gap| so_far.binary(Binary::Hypot, gap).unwrap_or(so_far)).lo
    }
}
