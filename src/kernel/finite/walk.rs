//! Follows a run from one fork to the next.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::store::{Pause, Real, Store, ValueSource};
use super::{Abstraction, Obstruction, Reach};
use crate::eval::{Block, Exit, Label, Passed, Step, StopId};
use crate::expr::{Choice, Constant, ExprId, Graph, Interval, Slot};
use crate::kernel::slice::Slice;
use crate::model::{Domain, Extent, Region};
use crate::tick::Machine;

/// A loose counter is exact up to this size.
const COUNTED: f64 = 8.0;
/// Beyond it, it is any number. It moves by one at a time, so no run takes it out of this interval.
pub const ANY_COUNT: Interval = Interval::new(-1e30, 1e30);
/// A drifting variable may gain this share of its bound in one step, so it needs over 10¹⁹ steps to gain half.
const DRIFT: f64 = 1e-20;

/// A moment at which a run can go on in several ways, or from which its next tick starts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fork {
    /// Before the first tick. It has one option.
    Begin,
    /// Between two ticks. It has one option.
    Tick,
    /// An open value is read. Its options are those of [`Walker::values`].
    Open(Slot, ValueSource),
    /// A comparison may be false, which is option 0, or true.
    Comparison(ExprId),
}

/// Where a walk ends.
pub enum Arrival {
    /// At a fork, with the moment that [`Walker::moment`] now gives.
    Fork(Fork),
    Stop(StopId),
    /// The start is not one of the region's.
    Excluded,
}

/// How a slot is written.
#[derive(Clone, Copy)]
enum Treatment {
    Exact,
    Loose,
    /// As the variable of this index, which stays within this bound.
    Drifting(usize, f64),
}

pub struct Walker {
    machine: Arc<Machine>,
    slice: Slice,
    pub store: Store,
    /// By slot.
    treatments: Vec<Treatment>,
    /// Each continuous variable, with an interval that it is in between any two ticks.
    boxes: Vec<(usize, Interval)>,
    values: FxHashMap<ValueSource, Vec<ExprId>>,
    from: ExprId,
    /// The block and the step to run next. The block after the last stands for the test of `from`.
    position: (usize, usize),
    /// The marks and draws of the last walk. A draw's option is not known yet, and reads 0.
    pub passed: Vec<Passed>,
    /// Blocks entered by all walks.
    pub blocks_run: u64,
}

fn span(ends: &[Constant]) -> Result<Interval, Obstruction> {
    let bounds: Option<Vec<Interval>> = ends.iter().map(|end| end.bounds).collect();
    bounds.and_then(|bounds| bounds.into_iter().reduce(Interval::hull)).ok_or(Obstruction::UndefinedBound)
}

impl Walker {
    /// A walker at the moment before the first tick.
    pub fn new(
        machine: &Arc<Machine>,
        region: &Region,
        abstraction: &Abstraction,
        kept: &[Slot],
    ) -> Result<Self, Obstruction> {
        let Machine { model, program, memory, .. } = &**machine;
        let mut walker = Self {
            machine: machine.clone(),
            slice: Slice::of(program, &[model.state_slots(), memory.clone()].concat(), kept),
            store: Store::new(machine.clone()),
            treatments: vec![Treatment::Exact; program.graph.slot_count()],
            boxes: Vec::new(),
            values: FxHashMap::default(),
            from: region.from.unwrap_or(Graph::TRUE),
            position: (program.blocks.len(), 0),
            passed: Vec::new(),
            blocks_run: 0,
        };
        for index in &abstraction.loose {
            walker.treatments[memory.get(*index).ok_or(Obstruction::Misfit)?.index()] = Treatment::Loose;
        }
        let mut reaches = abstraction.reaches.iter();
        for (index, (variable, extent)) in model.state().iter().zip(&region.extents).enumerate() {
            let starts = match extent {
                Extent::Pinned(value) => std::slice::from_ref(value),
                Extent::Range(ends) => ends,
                Extent::Values(values) => values,
            };
            match &variable.domain {
                Domain::Values { values, ids } => {
                    let ids = values.iter().zip(ids).filter(|each| starts.contains(each.0)).map(|each| *each.1);
                    walker.values.insert(ValueSource::Start(index), ids.collect());
                    walker.store.open(variable.slot, ValueSource::Start(index));
                }
                Domain::Range { ends, .. } => {
                    let range = match *reaches.next().ok_or(Obstruction::Misfit)? {
                        Reach::Exact => {
                            walker.store.set(variable.slot, span(starts)?.into());
                            continue;
                        }
                        Reach::Range => span(ends)?.hull(span(starts)?),
                        Reach::Drifts(bound) if bound.is_finite() && 2.0 * span(starts)?.magnitude() < bound => {
                            walker.treatments[variable.slot.index()] = Treatment::Drifting(index, bound);
                            Interval::new(-bound, bound)
                        }
                        Reach::Drifts(_) => return Err(Obstruction::Escapes(index)),
                    };
                    walker.boxes.push((index, range));
                    walker.store.set(variable.slot, range.into());
                }
            }
        }
        for (index, disturbance) in model.disturbances().iter().enumerate() {
            if let Domain::Values { ids, .. } = &disturbance.domain {
                walker.values.insert(ValueSource::Disturbance(index), ids.clone());
            }
        }
        for step in program.steps() {
            if let Step::Draw(draw) = step {
                walker.values.insert(ValueSource::Draw(draw.site), draw.values.clone());
            }
        }
        Ok(walker)
    }

    /// The constants that an open value may be.
    pub fn values(&self, source: ValueSource) -> &[ExprId] {
        &self.values[&source]
    }

    pub fn options(&self, fork: Fork) -> usize {
        match fork {
            Fork::Begin | Fork::Tick => 1,
            Fork::Open(_, source) => self.values(source).len(),
            Fork::Comparison(_) => 2,
        }
    }

    /// Whether the first tick has yet to begin.
    pub fn is_at_start(&self) -> bool {
        self.position.0 == self.slice.blocks.len()
    }

    /// All that the future of the run depends on: the entries of the store, and then the position.
    /// Equal moments have equal forks.
    pub fn moment(&mut self, fork: Fork) -> &[(u32, u32)] {
        let position = match fork {
            Fork::Begin => (u32::MAX, 0),
            Fork::Tick => (u32::MAX, 1),
            Fork::Open(..) | Fork::Comparison(_) => (self.position.0 as u32, self.position.1 as u32),
        };
        self.store.entries.push(position);
        &self.store.entries
    }

    /// Takes one option of the fork at a moment, and goes on to the next fork.
    pub fn walk(&mut self, moment: &[(u32, u32)], fork: Fork, option: usize) -> Result<Arrival, Obstruction> {
        let (&(block, step), entries) = moment.split_last().expect("a moment ends with its position");
        self.store.load(entries);
        self.position = (block as usize, step as usize);
        self.passed.clear();
        let fork = match self.take(fork, option).and_then(|()| self.run()) {
            Ok(arrival) => return Ok(arrival),
            Err(Pause::Obstructed(obstruction)) => return Err(obstruction),
            Err(Pause::Open(slot, source)) => Fork::Open(slot, source),
            Err(Pause::Undecided(comparison)) => Fork::Comparison(comparison),
        };
        // Runs that differ only in what is dead come together here.
        let (block, step) = self.position;
        if self.slice.blocks.get(block).is_some_and(|block| step == block.steps.len()) {
            let live = &self.slice.live_at_exit[block];
            self.store.entries.retain(|entry| entry.0 as usize >= live.len() || live[entry.0 as usize]);
        }
        Ok(Arrival::Fork(fork))
    }

    fn take(&mut self, fork: Fork, option: usize) -> Result<(), Pause> {
        match fork {
            Fork::Begin => self.position = (self.slice.blocks.len(), 0),
            Fork::Tick => {
                self.position = (0, 0);
                for (index, disturbance) in self.machine.model.disturbances().iter().enumerate() {
                    match &disturbance.domain {
                        Domain::Values { .. } => self.store.open(disturbance.slot, ValueSource::Disturbance(index)),
                        Domain::Range { ends, .. } => {
                            self.store.set(disturbance.slot, span(ends).map_err(Pause::Obstructed)?.into())
                        }
                    }
                }
            }
            Fork::Open(slot, source) => {
                let value = self.store.number(self.values(source)[option])?;
                self.store.set(slot, value);
            }
            Fork::Comparison(comparison) => self.store.decide(comparison, option == 1),
        }
        Ok(())
    }

    /// A step that pauses has changed nothing, so it can be run again.
    fn run(&mut self) -> Result<Arrival, Pause> {
        loop {
            let Some(Block { steps, exit }) = self.slice.blocks.get(self.position.0) else {
                return if self.store.holds(self.from)? { self.end_tick() } else { Ok(Arrival::Excluded) };
            };
            for step in &steps[self.position.1..] {
                let written = perform(step, &mut self.store, &self.treatments, &mut self.passed)?;
                self.store.end_step(written);
                self.position.1 += 1;
            }
            let Label(next) = match exit {
                Exit::Jump(to) => *to,
                Exit::Branch { condition, yes, no } => *if self.store.holds(*condition)? { yes } else { no },
                Exit::Switch { choice, cases, otherwise } => Exit::case(cases, *otherwise, self.store.chosen(*choice)),
                Exit::Stop(stop) => return Ok(Arrival::Stop(*stop)),
                Exit::Next => return self.end_tick(),
            };
            self.store.end_step(0);
            self.position = (next, 0);
            self.blocks_run += 1;
        }
    }

    /// Forgets where in its box each continuous variable is, and all that the next tick does not need.
    fn end_tick(&mut self) -> Result<Arrival, Pause> {
        let carried = &self.slice.carried;
        for &(index, range) in &self.boxes {
            let slot = self.machine.model.state()[index].slot;
            if carried[slot.index()] && range.hull(self.store.read(&self.store.entries, slot)?.range) != range {
                return Err(Pause::Obstructed(Obstruction::Escapes(index)));
            }
            self.store.set(slot, range.into());
        }
        self.store.entries.retain(|entry| carried.contains(entry.0 as usize));
        Ok(Arrival::Fork(Fork::Tick))
    }
}

/// Whether a counter of this size is to be [`ANY_COUNT`]. A step from its end is rounded out by a few floats.
fn is_large_count(size: f64) -> bool {
    COUNTED < size && size <= ANY_COUNT.hi * (1.0 + 8.0 * f64::EPSILON)
}

/// Runs a step, and returns the bits of [`Graph::reads`] that it has written.
fn perform(step: &Step, store: &mut Store, treatments: &[Treatment], passed: &mut Vec<Passed>) -> Result<u64, Pause> {
    Ok(match step {
        Step::Assign(writes) => {
            let mut values: SmallVec<[Real; 4]> = SmallVec::new();
            for &(slot, id) in writes {
                let value = store.number(id)?;
                values.push(match treatments[slot.index()] {
                    Treatment::Loose if is_large_count(value.range.magnitude()) => ANY_COUNT.into(),
                    Treatment::Exact | Treatment::Loose => value,
                    Treatment::Drifting(index, bound) => {
                        let [factor, gain] = store.linear_in(slot, id, &mut FxHashMap::default())?;
                        if factor.magnitude() > 1.0 || gain.magnitude() > DRIFT * bound {
                            return Err(Pause::Obstructed(Obstruction::Escapes(index)));
                        }
                        Interval::new(-bound, bound).into()
                    }
                });
            }
            writes.iter().zip(values).for_each(|(write, value)| store.set(write.0, value));
            writes.iter().fold(0, |bits, write| bits | write.0.bit())
        }
        Step::Choose(choice, value) => {
            store.choose(*choice, *value);
            Choice::BIT
        }
        Step::Draw(draw) => {
            passed.push(Passed::Draw { site: draw.site, option: 0 });
            store.open(draw.slot, ValueSource::Draw(draw.site));
            draw.slot.bit()
        }
        Step::Mark(mark) => {
            passed.push(Passed::Mark(*mark));
            0
        }
        Step::Call(_) => return Err(Pause::Obstructed(Obstruction::Closure)),
    })
}
