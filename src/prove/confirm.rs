//! Whether a run that breaks a claim in floats also breaks it in exact arithmetic.

use super::obligation;
use super::piece::{Bounds, Mode};
use super::system::{Flow, System};
use crate::eval::enclose::{Doubt, Enclosure, Frame};
use crate::expr::{Constant, Interval};
use crate::model::{Domain, Extent, Model, ResolvedCheck};
use crate::tick::{Demands, Fault, Stop};

/// How a run breaks its claim.
#[derive(Clone, Copy, Debug)]
pub enum Ending {
    /// It ends badly in its last tick or before.
    Stops,
    /// It is not done after its last tick.
    Late,
    /// After its last tick it is where it was before this one, and repeats from there.
    Repeats(u64),
}

/// A real number of `[lo, hi]` near the float `value`. An end of the range stands for the real end.
fn real_within([lo, hi]: [Constant; 2], value: f64) -> Option<Interval> {
    let end = [lo, hi].into_iter().find(|end| end.value == value);
    end.map_or((lo.bounds?.hi <= value && value <= hi.bounds?.lo).then_some(Interval::point(value)), |end| end.bounds)
}

/// Follows ticks `0..ticks` from `start` under the given disturbances. False means only that it was not shown.
pub fn confirms(
    model: &Model,
    check: &ResolvedCheck,
    start: &[f64],
    ticks: u64,
    wind: impl Fn(u64) -> Vec<f64>,
    ending: Ending,
) -> bool {
    let machine = obligation::machine(model, check, Demands::default());
    System::new(&machine, &check.region)
        .ok()
        .and_then(|system| follow(&system, check, start, ticks, wind, ending))
        .is_some()
}

fn follow(
    system: &System,
    check: &ResolvedCheck,
    start: &[f64],
    ticks: u64,
    wind: impl Fn(u64) -> Vec<f64>,
    ending: Ending,
) -> Option<()> {
    let real_start = |slot: &crate::expr::Slot| match &check.region.extents[slot.index()] {
        Extent::Range(ends) => real_within(*ends, start[slot.index()]),
        Extent::Pinned(value) => value.bounds,
        Extent::Values(_) => None,
    };
    let (mode, bounds) = (system.locate(start).0, system.axes.iter().map(real_start).collect::<Option<Bounds>>()?);
    let mut flow = Flow::new(system);
    if let Some(from) = system.from {
        flow.start(&mode, &bounds, None)
            .and_then(|()| flow.keep(from, false))
            .ok()
            .filter(|()| flow.pieces.is_empty())?;
    }
    flow.start(&mode, &bounds, None).ok()?;
    let mut loop_start: Option<(Mode, Bounds)> = None;
    for tick in 0..ticks {
        if matches!(ending, Ending::Repeats(first) if first == tick) {
            // If a box is carried into itself, the real run stays in it under the same disturbances again.
            let [only] = flow.pieces.as_slice() else { return None };
            let (mode, bounds) = loop_start.insert((only.mode.clone(), only.bounds.clone()));
            flow.start(mode, bounds, None).ok()?;
        }
        let values = disturbances(&system.machine.model, &wind(tick))?;
        let prepare = |frame: &mut Frame| {
            frame.unsettled.clear();
            system
                .machine
                .model
                .disturbances()
                .iter()
                .zip(&values)
                .for_each(|(each, value)| frame.slots[each.slot.index()] = *value);
        };
        let breaks = |_: &Frame, stop| match system.machine.stop(stop) {
            Stop::Success | Stop::Met | Stop::Diverged { fault: Fault::NotFinite(_), .. } => Err(Doubt::Stop(stop)),
            _ => Ok(()),
        };
        flow.advance(&system.machine.program.blocks, prepare, breaks).ok()?;
    }
    let is_back = |piece: &super::piece::Piece| {
        loop_start
            .as_ref()
            .is_some_and(|(mode, bounds)| piece.mode == *mode && super::piece::hull(bounds, &piece.bounds) == *bounds)
    };
    match ending {
        Ending::Stops => flow.pieces.is_empty(),
        Ending::Late => true,
        Ending::Repeats(_) => flow.pieces.iter().all(is_back),
    }
    .then_some(())
}

fn disturbances(model: &Model, values: &[f64]) -> Option<Vec<Enclosure>> {
    let real = |(each, value): (&crate::model::ResolvedVariable, &f64)| match &each.domain {
        Domain::Range { ends, .. } => real_within(*ends, *value).map(Enclosure::of),
        Domain::Values { values, ids } => values
            .iter()
            .zip(ids)
            .find(|known| known.0.value == *value)
            .and_then(|(known, id)| Some(Enclosure::of_constant(*id, known.bounds?))),
    };
    model.disturbances().iter().zip(values).map(real).collect()
}
