//! Cycles that repeat only in the variables that matter, while a clock or an odometer runs on.
//!
//! Take the blocks of the tick program that some ticks of a run pass, and slice them: what is *carried* is the state
//! and memory that their branches can come to read. Suppose that those values are, after the ticks, bit for bit what
//! they were before. Under the same disturbances and draws the slice then computes the same again, so it passes the
//! same blocks, and by induction it does so for ever. The slice leaves out the tests for divergence, so the rest may
//! yet overflow; but that breaks the claim too. Either way the run never comes to a good end.

use std::sync::Arc;

use fixedbitset::FixedBitSet;

use super::judge::{GivenRun, Judge};
use crate::eval::{Block, Exit, Passed, Step, StopId};
use crate::kernel::ignoring::divergence_test;
use crate::kernel::slice::Slice;
use crate::tick::Machine;

/// The longest period that is looked for. An exact cycle may have any.
const LONGEST_CYCLE: u64 = 4096;
/// Where a sliced program stops if a run leaves the blocks that it was made from.
pub const OFF_COURSE: StopId = StopId(usize::MAX);

/// What decides the course of a run, for as long as that keeps to some blocks.
#[derive(Debug)]
pub struct CycleSlice {
    /// The positions, among the state and the memory, of what matters.
    pub carried: Vec<usize>,
    /// The program that computes just that.
    pub blocks: Vec<Block>,
}

impl CycleSlice {
    pub fn agrees(&self, a: &[f64], b: &[f64]) -> bool {
        self.carried.iter().all(|at| a[*at].to_bits() == b[*at].to_bits())
    }
}

/// The last ticks of a run.
pub struct Trail {
    /// The state and memory before each of them, and after the last unless the run stops there.
    pub states: Vec<Vec<f64>>,
    /// For each block, the last of those ticks that passed it, counted from their first.
    visits: Vec<Option<usize>>,
}

/// What the search for such cycles makes once for a claim.
pub struct CycleTools {
    /// The machine of verdicts, in which each block marks that it is passed.
    marking: Machine,
    /// The slice of the whole program. It can drop a branch of which a run takes only one side.
    whole: Arc<CycleSlice>,
}

impl Judge<'_> {
    fn cycle_tools(&self) -> &CycleTools {
        self.cycles.get_or_init(|| {
            let mut program = self.verdict.program.clone();
            for (index, block) in program.blocks.iter_mut().enumerate() {
                block.steps.retain(|step| !matches!(step, Step::Mark(_)));
                block.steps.push(Step::Mark(index));
            }
            CycleTools { marking: self.verdict.with_program(program, Clone::clone), whole: self.slice(|_| true) }
        })
    }

    fn slice(&self, is_passed: impl Fn(usize) -> bool) -> Arc<CycleSlice> {
        let (machine, lasting) = (&self.verdict, self.carried());
        let (graph, mut blocks) = (&machine.program.graph, machine.program.blocks.clone());
        // A slice does not see what a closure reads.
        if machine.program.first_call().is_some() {
            return Arc::new(CycleSlice { carried: (0..lasting.len()).collect(), blocks });
        }
        for (index, block) in blocks.iter_mut().enumerate() {
            if !is_passed(index) {
                *block = Block { steps: Vec::new(), exit: Exit::Stop(OFF_COURSE) };
            } else if let Some((_, on)) = divergence_test(machine, &block.exit) {
                block.exit = Exit::Jump(on);
            }
        }
        let waits: Vec<_> = machine.awaiting.into_iter().chain(self.straying).collect();
        let slice = Slice::evaluating(graph, &blocks, &lasting, &waits, &FixedBitSet::with_capacity(graph.len()));
        let carried = (0..lasting.len()).filter(|at| slice.carried[lasting[*at].index()]).collect();
        Arc::new(CycleSlice { carried, blocks: slice.blocks })
    }

    /// What decides the course of a trail from one of its ticks on.
    pub(super) fn slice_from(&self, trail: &Trail, first: usize) -> Arc<CycleSlice> {
        let (own, whole) = (self.slice(|block| trail.visits[block] >= Some(first)), &self.cycle_tools().whole);
        if whole.carried.len() < own.carried.len() { whole.clone() } else { own }
    }

    /// The ticks of a run from `first` until `end`, or until it stops. `None` if it is interrupted.
    pub(super) fn trail(&self, run: &GivenRun, first: u64, end: u64) -> Option<Trail> {
        let (machine, carried) = (&self.cycle_tools().marking, self.carried());
        let mut trail = Trail { states: Vec::new(), visits: vec![None; machine.program.blocks.len()] };
        let mut point = machine.start(run.start);
        for tick in 0..=end {
            run.may_take(tick).then_some(())?;
            trail.states.extend((tick >= first).then(|| point.get_all(&carried)));
            if tick == end || machine.tick_in(&mut point, &(run.environment)(tick)).is_some() {
                break;
            }
            for passed in point.passed.iter().filter(|_| tick >= first) {
                if let Passed::Mark(block) = passed {
                    trail.visits[*block] = Some((tick - first) as usize);
                }
            }
        }
        Some(trail)
    }

    /// For a run that is still going at tick `last`, an early cycle: its first tick, its end, and what repeats.
    pub(super) fn partial_cycle(&self, run: &GivenRun, last: u64) -> Option<(u64, u64, Arc<CycleSlice>)> {
        let (mut best, mut too_early) = (self.cycle_ending_at(run, last)?, 0);
        // By doubling and then by bisection, since a run that has come into a cycle mostly stays there.
        while too_early + 1 < best.1 {
            let end = (2 * too_early + 1).min(too_early.midpoint(best.1));
            match self.cycle_ending_at(run, end) {
                Some(earlier) => best = earlier,
                None => too_early = end,
            }
        }
        Some(best)
    }

    fn cycle_ending_at(&self, run: &GivenRun, end: u64) -> Option<(u64, u64, Arc<CycleSlice>)> {
        let first = end.saturating_sub(LONGEST_CYCLE);
        let trail = self.trail(run, first, end)?;
        let (now, earlier) = trail.states.split_last().filter(|split| split.1.len() as u64 == end - first)?;
        let carried = self.carried();
        let [awaiting, straying] =
            [self.verdict.awaiting, self.straying].map(|wanted| carried.iter().position(|slot| Some(*slot) == wanted));
        let mut adds_blocks = vec![false; earlier.len()];
        trail.visits.iter().flatten().for_each(|tick| adds_blocks[*tick] = true);
        let (mut slice, mut is_stale, mut has_strayed) = (None::<Arc<CycleSlice>>, true, false);
        for (from, then) in earlier.iter().enumerate().rev() {
            // A trigger must wait all the way round, and a goal that should stay must fail somewhere.
            if awaiting.is_some_and(|at| then[at] == 0.0) {
                break;
            }
            has_strayed |= straying.is_none_or(|at| then[at] != 0.0);
            is_stale |= adds_blocks[from];
            // More blocks only make more matter, so a stale slice is enough to rule a tick out.
            if !has_strayed || slice.as_ref().is_some_and(|slice| !slice.agrees(then, now)) {
                continue;
            }
            if std::mem::take(&mut is_stale) {
                slice = Some(self.slice_from(&trail, from));
            }
            if let Some(slice) = slice.as_ref().filter(|slice| slice.agrees(then, now)) {
                return Some((first + from as u64, end, slice.clone()));
            }
        }
        None
    }
}
