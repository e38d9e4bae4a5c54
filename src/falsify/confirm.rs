//! Whether a run that breaks a claim in floats also breaks it in exact arithmetic.

use super::cycle::OFF_COURSE;
use super::judge::{Counterexample, Judge, Violation};
use crate::eval::enclose::{Enclosure, Frame, PathDoubt};
use crate::expr::{Constant, Interval, Slot};
use crate::kernel::cells::{Flow, Piece};
use crate::kernel::{Bounds, Mode, System, hull};
use crate::model::{Domain, Extent, Model, Region};
use crate::progress::Progress;
use crate::tick::{Fault, Stop};

/// A real number of `[lo, hi]` near the float `value`. An end of the range stands for the real end.
fn real_within([lo, hi]: [Constant; 2], value: f64) -> Option<Interval> {
    let end = [lo, hi].into_iter().find(|end| end.value == value);
    end.map_or((lo.bounds?.hi <= value && value <= hi.bounds?.lo).then_some(Interval::point(value)), |end| end.bounds)
}

impl Judge<'_> {
    /// Whether a counterexample breaks the claim in exact arithmetic too. False means only that it was not shown.
    pub fn confirms(&self, found: &Counterexample, progress: &Progress) -> bool {
        let starts = &self.obligation.starts;
        System::new(self.obligation.machine(), starts)
            .is_ok_and(|system| follow(&system, starts, self.straying, found, progress).is_some())
    }
}

fn follow(
    system: &System,
    starts: &Region,
    straying: Option<Slot>,
    found: &Counterexample,
    progress: &Progress,
) -> Option<()> {
    let (start, repeats) = (&found.start, matches!(found.violation, Violation::Repeats { .. }));
    let real_start = |slot: &Slot| match &starts.extents[slot.index()] {
        Extent::Range(ends) => real_within(*ends, start[slot.index()]),
        Extent::Pinned(value) => value.bounds,
        Extent::Values(_) => None,
    };
    let (mode, bounds) = (system.locate(start).0, system.axes.iter().map(real_start).collect::<Option<Bounds>>()?);
    system.start_modes.contains(&mode).then_some(())?;
    let mut flow = Flow::new(system);
    if let Some(from) = system.from {
        flow.start(&mode, &bounds, None)
            .and_then(|()| flow.keep(from, false))
            .ok()
            .filter(|()| flow.pieces.is_empty())?;
    }
    flow.start(&mode, &bounds, None).ok()?;
    let mut loop_start: Option<(Mode, Bounds)> = None;
    let is_set_in_all =
        |flag: Slot, pieces: &[Piece]| pieces.iter().all(|piece| system.memory_in(&piece.mode, flag) != 0);
    let mut has_strayed = straying.is_none();
    let mut blocks = &system.machine.program.blocks;
    for tick in 0..found.ticks + u64::from(!repeats) {
        progress.fail_if_cancelled().ok()?;
        if found.violation == (Violation::Repeats { from: tick }) {
            // If a box is carried into itself, the real run stays in it under the same disturbances again.
            let [only] = flow.pieces.as_slice() else { return None };
            let (mode, bounds) = loop_start.insert((only.mode.clone(), only.bounds.clone()));
            flow.start(mode, bounds, None).ok()?;
            // A slice leaves what does not matter as it is.
            blocks = found.cycle_slice.as_ref().map_or(blocks, |slice| &slice.blocks);
        }
        let values = enclosed(&system.machine.model, &found.disturbances_at(tick))?;
        let prepare = |frame: &mut Frame| {
            frame.unsettled.clear();
            frame.draws = Some((found.draws[tick as usize].clone(), Default::default()));
            system
                .machine
                .model
                .disturbances()
                .iter()
                .zip(&values)
                .for_each(|(each, value)| frame.slots[each.slot.index()] = *value);
        };
        let breaks = |_: &Frame, stop| match (stop != OFF_COURSE).then(|| system.machine.stop(stop)) {
            None | Some(Stop::Success | Stop::Met | Stop::Diverged { fault: Fault::NotFinite(_), .. }) => {
                Err(PathDoubt::Stop(stop))
            }
            _ => Ok(()),
        };
        flow.advance(blocks, prepare, breaks).ok()?;
        // A trigger must wait all the way round, and a goal that should stay must fail somewhere on the way.
        if loop_start.is_some() {
            system.machine.awaiting.is_none_or(|flag| is_set_in_all(flag, &flow.pieces)).then_some(())?;
            has_strayed |= straying.is_some_and(|flag| is_set_in_all(flag, &flow.pieces));
        }
    }
    let is_back = |piece: &Piece| {
        loop_start.as_ref().is_some_and(|(mode, bounds)| piece.mode == *mode && hull(bounds, &piece.bounds) == *bounds)
    };
    match found.violation {
        Violation::Stopped(_) => flow.pieces.is_empty(),
        Violation::Late => true,
        Violation::Exposed { .. } => false,
        Violation::Repeats { .. } => has_strayed && flow.pieces.iter().all(is_back),
    }
    .then_some(())
}

fn enclosed(model: &Model, values: &[f64]) -> Option<Vec<Enclosure>> {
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
