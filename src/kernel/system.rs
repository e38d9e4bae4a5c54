//! A machine's variables and starts, as proofs see them.

use smallvec::SmallVec;

use super::Bounds;
use crate::eval::enclose::{Decision, Enclosure, EnclosureRule, Frame, PathDoubt};
use crate::eval::{Block, Exit, Label, StopId};
use crate::expr::{Constant, ExprId, Interval, Slot};
use crate::model::{Domain, Extent, Region};
use crate::tick::{Machine, Stop};

/// The discrete part of a state: each discrete variable's index among its values, then the memory.
pub type Mode = SmallVec<[i64; 2]>;

/// The most combinations of discrete values that the starts may have.
const MOST_START_MODES: usize = 1 << 16;

/// A machine with its starts. Runs that end in Success or [`Stop::Met`] are done; any other end is a doubt.
pub struct System {
    pub machine: Machine,
    /// The slot of each continuous variable.
    pub axes: Vec<Slot>,
    /// The slot of each discrete variable, with its values and their bounds.
    discrete: Vec<(Slot, Vec<(ExprId, Interval)>)>,
    /// The slot of each variable that the machine ignores, with the range of its starts.
    ignored: Vec<(Slot, Interval)>,
    /// A length along each axis. It only guides choices that are sound either way.
    pub scales: Vec<f64>,
    pub rule: EnclosureRule,
    pub start_bounds: Bounds,
    pub start_modes: Vec<Mode>,
    pub from: Option<ExprId>,
    continuous_disturbances: Vec<(Slot, Interval)>,
    discrete_disturbances: Vec<(Slot, Vec<ExprId>)>,
    /// What a tick reads that is new in the next one.
    renewed: u64,
}

/// A program that stops every state in which the predicate lacks this truth.
pub fn sieve(predicate: ExprId, truth: bool) -> [Block; 3] {
    let (yes, no) = if truth { (Label(1), Label(2)) } else { (Label(2), Label(1)) };
    [Exit::Branch { condition: predicate, yes, no }, Exit::Next, Exit::Stop(StopId(0))]
        .map(|exit| Block { steps: Vec::new(), exit })
}

fn span(ends: &[Constant]) -> Result<Interval, String> {
    let bounds: Option<Vec<Interval>> = ends.iter().map(|end| end.bounds).collect();
    bounds
        .and_then(|bounds| bounds.into_iter().reduce(Interval::hull))
        .ok_or_else(|| "a bound of a variable may be undefined in exact arithmetic".to_owned())
}

impl System {
    /// Fails, with the reason, where nothing can be proved of the machine.
    pub fn new(machine: Machine, region: &Region) -> Result<Self, String> {
        if let Some(leaf) = machine.program.first_call() {
            return Err(format!("the leaf `{leaf}` is a Rust closure, which can only be sampled"));
        }
        let (axes, discrete, scales, start_bounds, continuous_disturbances, discrete_disturbances) = Default::default();
        let (start_modes, from, renewed) = (vec![Mode::new()], region.from, crate::expr::Choice::BIT);
        let mut system = Self {
            machine,
            axes,
            discrete,
            ignored: Vec::new(),
            scales,
            rule: EnclosureRule::Second,
            start_bounds,
            start_modes,
            from,
            continuous_disturbances,
            discrete_disturbances,
            renewed,
        };
        let machine = &system.machine;
        let read_by_from = machine.model.graph().slots_read(region.from);
        for (variable, extent) in machine.model.state().iter().zip(&region.extents) {
            let starts = match extent {
                Extent::Pinned(value) => std::slice::from_ref(value),
                Extent::Range(ends) => ends,
                Extent::Values(values) => values,
            };
            if machine.ignored.contains(&variable.slot) && !read_by_from.contains(&variable.slot) {
                system.ignored.push((variable.slot, span(if variable.is_discrete() { &starts[..1] } else { starts })?));
                continue;
            }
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

    /// What a slot of the memory holds in a mode. Any other slot holds 0.
    pub fn memory_in(&self, mode: &Mode, slot: Slot) -> i64 {
        self.machine.memory.iter().position(|each| *each == slot).map_or(0, |at| mode[self.discrete.len() + at])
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
        let mut point = vec![0.0; self.machine.model.state().len()];
        self.ignored.iter().for_each(|(slot, range)| point[slot.index()] = range.middle());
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
        corners.iter_mut().for_each(|corner| corner.truncate(self.machine.model.state().len()));
        for (slot, range) in &self.ignored {
            [corners[0][slot.index()], corners[1][slot.index()]] = [range.lo, range.hi];
        }
        corners
    }

    /// The corners of a box as states, in which any variable that is no axis is NaN.
    pub fn axis_corners(&self, bounds: &Bounds) -> [Vec<f64>; 2] {
        let mut corners = [(); 2].map(|()| vec![f64::NAN; self.machine.model.state().len()]);
        for (slot, range) in self.axes.iter().zip(bounds) {
            [corners[0][slot.index()], corners[1][slot.index()]] = [range.lo, range.hi];
        }
        corners
    }

    /// Whether any path of the program ends a run well.
    pub fn can_finish(&self) -> bool {
        self.machine.program.blocks.iter().any(|block| matches!(block.exit, Exit::Stop(stop) if self.is_done(stop)))
    }

    pub fn is_done(&self, stop: StopId) -> bool {
        matches!(self.machine.stop(stop), Stop::Success | Stop::Met)
    }

    /// The symbols that the disturbances of one tick take, so that two uses of one can cancel.
    pub fn disturbance_symbols(&self) -> usize {
        if self.rule == EnclosureRule::First { 0 } else { self.continuous_disturbances.len() }
    }

    /// Gives a frame the discrete state and the memory of a mode, and every value of the disturbances,
    /// whose symbols begin at `first_symbol`.
    pub fn load_mode(&self, mode: &Mode, frame: &mut Frame, first_symbol: usize) {
        for ((slot, values), index) in self.discrete.iter().zip(mode) {
            let (id, bounds) = values[*index as usize];
            frame.slots[slot.index()] = Enclosure::of_constant(id, bounds);
        }
        for (slot, value) in self.machine.memory.iter().zip(&mode[self.discrete.len()..]) {
            frame.slots[slot.index()] = Enclosure::of(Interval::point(*value as f64));
        }
        for (symbol, (slot, range)) in (first_symbol..).zip(&self.continuous_disturbances) {
            let has_symbol = symbol < first_symbol + self.disturbance_symbols() && !range.is_point();
            frame.slots[slot.index()] =
                if has_symbol { frame.forms.symbol(symbol, *range) } else { Enclosure::of(*range) };
        }
        frame.unsettled.clone_from(&self.discrete_disturbances);
    }

    /// The mode in which a path has ended.
    pub fn mode_of(&self, frame: &Frame) -> Result<Mode, PathDoubt> {
        let mut mode = Mode::new();
        for (slot, values) in &self.discrete {
            // The program has made sure that the variable holds one of its values.
            let mut possible =
                (0..).zip(values).filter(|(_, value)| value.1.meet(frame.slots[slot.index()].range).is_some());
            mode.push(possible.next().filter(|_| possible.next().is_none()).ok_or(PathDoubt::Scattered)?.0);
        }
        for slot in &self.machine.memory {
            let range = frame.slots[slot.index()].range;
            mode.push(
                Some(range.lo as i64)
                    .filter(|whole| range == Interval::point(*whole as f64))
                    .ok_or(PathDoubt::Scattered)?,
            );
        }
        Ok(mode)
    }

    /// The decisions of a path that still hold in the next tick.
    /// One on a temporary or an input needs no removing: each is written before it is read.
    pub fn lasting_decisions(&self, frame: &Frame) -> SmallVec<[Decision; 4]> {
        let graph = &self.machine.program.graph;
        frame.decisions.iter().copied().filter(|decision| graph.reads(decision.node) & self.renewed == 0).collect()
    }
}
