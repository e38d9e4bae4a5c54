//! A machine as a map on sets of states.

use super::piece::{Bounds, Mode, Piece, merge};
use crate::eval::enclose::{Doubt, Enclosure, Frame, Paths};
use crate::eval::{Block, Exit, Label, StopId};
use crate::expr::{Constant, ExprId, Interval, Slot};
use crate::model::{Domain, Extent, Region};
use crate::tick::{Machine, Stop};

/// A flow that falls into more pieces than this is given up.
const MOST_PIECES: usize = 128;
/// The most combinations of discrete values that the starts may have.
const MOST_START_MODES: usize = 1 << 16;

/// A machine with its starts. Runs that end in Success or [`Stop::Met`] are done; any other end is a doubt.
pub struct System<'a> {
    pub machine: &'a Machine,
    /// The slot of each continuous variable.
    pub axes: Vec<Slot>,
    /// The slot of each discrete variable, with its values and their bounds.
    discrete: Vec<(Slot, Vec<(ExprId, Interval)>)>,
    /// A length along each axis. It only guides choices that are sound either way.
    pub scales: Vec<f64>,
    pub start_bounds: Bounds,
    pub start_modes: Vec<Mode>,
    pub from: Option<ExprId>,
    continuous_disturbances: Vec<(Slot, Interval)>,
    discrete_disturbances: Vec<(Slot, Vec<ExprId>)>,
    /// What a tick reads that is new in the next one.
    renewed: u64,
}

fn span(ends: &[Constant]) -> Result<Interval, String> {
    let bounds: Option<Vec<Interval>> = ends.iter().map(|end| end.bounds).collect();
    bounds
        .and_then(|bounds| bounds.into_iter().reduce(Interval::hull))
        .ok_or_else(|| "a bound of a variable may be undefined in exact arithmetic".to_owned())
}

impl<'a> System<'a> {
    /// Fails, with the reason, where nothing can be proved of the machine.
    pub fn new(machine: &'a Machine, region: &Region) -> Result<Self, String> {
        if let Some(leaf) = machine.program.first_call() {
            return Err(format!("the leaf `{leaf}` is a Rust closure, which can only be sampled"));
        }
        let (axes, discrete, scales, start_bounds, continuous_disturbances, discrete_disturbances) = Default::default();
        let (start_modes, from, renewed) = (vec![Mode::new()], region.from, crate::expr::Choice::BIT);
        let mut system = Self {
            machine,
            axes,
            discrete,
            scales,
            start_bounds,
            start_modes,
            from,
            continuous_disturbances,
            discrete_disturbances,
            renewed,
        };
        for (variable, extent) in machine.model.state().iter().zip(&region.extents) {
            let starts = match extent {
                Extent::Pinned(value) => std::slice::from_ref(value),
                Extent::Range(ends) => ends,
                Extent::Values(values) => values,
            };
            let Domain::Values { values, ids } = &variable.domain else {
                let [lo, hi] = variable.range();
                system.axes.push(variable.slot);
                system.start_bounds.push(span(starts)?);
                system.scales.push(span(starts)?.width().max(hi - lo));
                continue;
            };
            let bounds = values.iter().map(|value| span(&[*value])).collect::<Result<Vec<_>, _>>()?;
            system.discrete.push((variable.slot, ids.iter().copied().zip(bounds).collect()));
            if system.start_modes.len() * starts.len() > MOST_START_MODES {
                return Err(format!("the starts have more than {MOST_START_MODES} combinations of discrete values"));
            }
            let indices: Vec<i64> =
                (0..).zip(values).filter(|(_, value)| starts.contains(value)).map(|(index, _)| index).collect();
            system.start_modes = system
                .start_modes
                .iter()
                .flat_map(|mode| indices.iter().map(|index| mode.iter().chain([index]).copied().collect()))
                .collect();
        }
        system.start_modes.iter_mut().for_each(|mode| mode.resize(mode.len() + machine.memory.len(), 0));
        for disturbance in machine.model.disturbances() {
            system.renewed |= disturbance.slot.bit();
            match &disturbance.domain {
                Domain::Range { ends, .. } => system.continuous_disturbances.push((disturbance.slot, span(ends)?)),
                Domain::Values { ids, .. } => system.discrete_disturbances.push((disturbance.slot, ids.clone())),
            }
        }
        Ok(system)
    }

    /// The length of a [`Mode`].
    pub fn mode_length(&self) -> usize {
        self.discrete.len() + self.machine.memory.len()
    }

    /// Whether this can be a mode of the system.
    pub fn has_mode(&self, mode: &Mode) -> bool {
        let is_index = |(index, (_, values)): (&i64, &(Slot, Vec<_>))| (0..values.len() as i64).contains(index);
        mode.len() == self.mode_length()
            && mode.iter().zip(&self.discrete).all(is_index)
            && mode.iter().all(|value| value.unsigned_abs() < 1 << 53)
    }

    /// The values of the state variables and then the memory, in floats, given those of the axes.
    pub fn point(&self, mode: &Mode, position: impl IntoIterator<Item = f64>) -> Vec<f64> {
        let mut point = vec![0.0; self.axes.len() + self.discrete.len()];
        self.axes.iter().zip(position).for_each(|(slot, value)| point[slot.index()] = value);
        for ((slot, values), index) in self.discrete.iter().zip(mode) {
            point[slot.index()] = self.machine.program.graph.value(values[*index as usize].0).unwrap_or(f64::NAN);
        }
        point.extend(mode[self.discrete.len()..].iter().map(|value| *value as f64));
        point
    }

    /// The mode and the position of a start.
    pub fn locate(&self, start: &[f64]) -> (Mode, Bounds) {
        let graph = &self.machine.program.graph;
        let index = |(slot, values): &(Slot, Vec<(ExprId, Interval)>)| {
            values.iter().position(|value| graph.value(value.0) == Some(start[slot.index()])).unwrap_or(0) as i64
        };
        let mode = self.discrete.iter().map(index).chain(self.machine.memory.iter().map(|_| 0)).collect();
        (mode, self.axes.iter().map(|slot| Interval::point(start[slot.index()])).collect())
    }

    /// The least and the greatest corner of a box, as states.
    pub fn corners(&self, mode: &Mode, bounds: &Bounds) -> [Vec<f64>; 2] {
        let mut corners = [
            self.point(mode, bounds.iter().map(|range| range.lo)),
            self.point(mode, bounds.iter().map(|range| range.hi)),
        ];
        corners.iter_mut().for_each(|corner| corner.truncate(self.axes.len() + self.discrete.len()));
        corners
    }

    /// Whether any path of the program ends a run well.
    pub fn can_finish(&self) -> bool {
        self.machine.program.blocks.iter().any(|block| matches!(block.exit, Exit::Stop(stop) if self.is_done(stop)))
    }

    pub fn is_done(&self, stop: StopId) -> bool {
        matches!(self.machine.stop(stop), Stop::Success | Stop::Met)
    }

    /// Fills a frame with a piece and with every disturbance. `None` if the piece is empty.
    pub fn load<'f>(&self, piece: &Piece, paths: &'f mut Paths) -> Option<&'f mut Frame> {
        let symbols = Piece::symbols(self.axes.len());
        let frame = paths.start(symbols);
        for (axis, slot) in self.axes.iter().enumerate() {
            frame.slots[slot.index()] = frame.forms.enclose(
                piece.centre[axis],
                &piece.generators[axis * symbols..][..symbols],
                piece.bounds[axis],
            )?;
        }
        for ((slot, values), index) in self.discrete.iter().zip(&piece.mode) {
            let (id, bounds) = values[*index as usize];
            frame.slots[slot.index()] = Enclosure::of_constant(id, bounds);
        }
        for (slot, value) in self.machine.memory.iter().zip(&piece.mode[self.discrete.len()..]) {
            frame.slots[slot.index()] = Enclosure::of(Interval::point(*value as f64));
        }
        self.continuous_disturbances.iter().for_each(|(slot, range)| frame.slots[slot.index()] = Enclosure::of(*range));
        frame.unsettled.clone_from(&self.discrete_disturbances);
        frame.decisions.extend_from_slice(&piece.decisions);
        Some(frame)
    }

    /// The states of a frame, as a piece.
    pub fn unload(&self, frame: &Frame) -> Result<Piece, Doubt> {
        let mut mode = Mode::new();
        for (slot, values) in &self.discrete {
            // The program has made sure that the variable holds one of its values.
            let mut possible =
                (0..).zip(values).filter(|(_, value)| value.1.meet(frame.slots[slot.index()].range).is_some());
            mode.push(possible.next().filter(|_| possible.next().is_none()).ok_or(Doubt::Scattered)?.0);
        }
        for slot in &self.machine.memory {
            let range = frame.slots[slot.index()].range;
            mode.push(
                Some(range.lo as i64)
                    .filter(|whole| range == Interval::point(*whole as f64))
                    .ok_or(Doubt::Scattered)?,
            );
        }
        let values: smallvec::SmallVec<[Enclosure; 4]> =
            self.axes.iter().map(|slot| frame.slots[slot.index()]).collect();
        let mut piece = Piece::of_values(mode, &values, &frame.forms, &self.scales);
        // A decision on a temporary or an input needs no removing: each is written before it is read.
        let graph = &self.machine.program.graph;
        piece
            .decisions
            .extend(frame.decisions.iter().copied().filter(|decision| graph.reads(decision.node) & self.renewed == 0));
        piece.route = frame.route;
        Ok(piece)
    }
}

/// The states that the unfinished runs from a set can be in, tick after tick.
///
/// It depends only on the system and the set, bit for bit, so a certificate need not store it.
pub struct Flow<'a> {
    system: &'a System<'a>,
    pub paths: Paths<'a>,
    pub pieces: Vec<Piece>,
    spare: Vec<Piece>,
    /// Pieces ticked so far, by every use of this flow.
    pub work: u64,
}

impl<'a> Flow<'a> {
    pub fn new(system: &'a System<'a>) -> Self {
        Self {
            system,
            paths: Paths::new(&system.machine.program.graph),
            pieces: Vec::new(),
            spare: Vec::new(),
            work: 0,
        }
    }

    /// Starts from a box, or from the part of it in which `only` holds.
    pub fn start(&mut self, mode: &Mode, bounds: &Bounds, only: Option<ExprId>) -> Result<(), Doubt> {
        self.pieces.clear();
        self.pieces.push(Piece::of_box(mode.clone(), bounds.clone()));
        self.paths.last_fork = None;
        only.map_or(Ok(()), |predicate| self.keep(predicate, true))
    }

    /// Keeps the states in which a predicate of the state has this truth.
    pub fn keep(&mut self, predicate: ExprId, truth: bool) -> Result<(), Doubt> {
        let (yes, no) = if truth { (Label(1), Label(2)) } else { (Label(2), Label(1)) };
        let sieve = [Exit::Branch { condition: predicate, yes, no }, Exit::Next, Exit::Stop(StopId(0))]
            .map(|exit| Block { steps: Vec::new(), exit });
        self.advance(&sieve, |_| {}, |_, _| Ok(()))
    }

    /// Takes one tick. Runs that end well leave the set.
    pub fn tick(&mut self) -> Result<(), Doubt> {
        let system = self.system;
        self.advance(
            &system.machine.program.blocks,
            |_| {},
            |_, stop| if system.is_done(stop) { Ok(()) } else { Err(Doubt::Stop(stop)) },
        )
    }

    /// Takes so many ticks.
    pub fn run(&mut self, ticks: u32) -> Result<(), Doubt> {
        (0..ticks).try_for_each(|_| self.tick())
    }

    /// Sends every piece through `blocks`, after `prepare` has seen its frame. Paths that stop leave the set.
    pub fn advance(
        &mut self,
        blocks: &[Block],
        prepare: impl Fn(&mut Frame),
        mut stopped: impl FnMut(&Frame, StopId) -> Result<(), Doubt>,
    ) -> Result<(), Doubt> {
        let Self { system, paths, pieces, spare: next, work } = self;
        next.clear();
        for piece in pieces.iter() {
            *work += 1;
            let Some(frame) = system.load(piece, paths) else { continue };
            prepare(frame);
            paths.follow(blocks, |frame, stop| match stop {
                Some(stop) => stopped(frame, stop),
                None if next.len() >= MOST_PIECES => Err(Doubt::Scattered),
                None => system.unload(frame).map(|piece| next.push(piece)),
            })?;
        }
        merge(next, &system.scales);
        std::mem::swap(pieces, next);
        Ok(())
    }
}
