//! Rolls out many starts: threads take chunks, and a chunk's runs take lanes as these come free.
//!
//! The chunks depend only on the number of starts, so no result depends on the number of threads.

use std::collections::VecDeque;
use std::ops::Range;

use rayon::prelude::*;

use super::cycles::CycleSearch;
use super::{Disturbances, Starts};
use crate::error::Result;
use crate::eval::{LANES, Lanes, Mask, Point};
use crate::expr::{ExprId, Slot, dispatch, simd_level};
use crate::progress::Progress;
use crate::tick::{Machine, Stop};

/// One run that has ended.
pub struct Run<'a> {
    pub index: u64,
    /// `None` if the run was still going at the horizon.
    pub stop: Option<&'a Stop>,
    /// The tick at which it ended.
    pub ticks: u64,
    /// Whether it was seen to repeat a state and its memory exactly, so that it can never end.
    pub cycles: bool,
    lanes: &'a Lanes<'a>,
    lane: usize,
}

impl Run<'_> {
    /// A slot as the run left it. A run that was still going has made the motion of its last tick,
    /// unless it `cycles`: then it is somewhere on its cycle.
    pub fn get(&self, slot: Slot) -> f64 {
        self.lanes.get(slot, self.lane)
    }
}

/// Runs of one machine. Each takes ticks 0 to `horizon`, unless it stops.
#[derive(Clone, Copy)]
pub struct Rollouts<'a> {
    pub machine: &'a Machine,
    pub starts: &'a Starts,
    pub horizon: u64,
    pub disturbances: &'a Disturbances,
    pub progress: &'a Progress,
}

impl Rollouts<'_> {
    /// Large enough that lanes are seldom idle, and small enough to keep every thread busy.
    pub fn chunk_length(&self) -> u64 {
        (self.starts.count() / 64).clamp(4 * LANES as u64, 64 * LANES as u64).next_multiple_of(LANES as u64)
    }

    pub fn chunk_count(&self) -> usize {
        self.starts.count().div_ceil(self.chunk_length()) as usize
    }

    pub fn chunk(&self, chunk: usize) -> Range<u64> {
        let first = chunk as u64 * self.chunk_length();
        first..self.starts.count().min(first + self.chunk_length())
    }

    /// Adds every run to an accumulator. `merge` must be exactly associative, and the order of `add` must not matter.
    pub fn fold<A: Default + Send>(
        &self,
        add: impl Fn(&mut A, &Run) + Sync,
        merge: impl Fn(A, A) -> A + Sync,
    ) -> Result<A> {
        self.progress.plan(self.starts.count());
        let chunks = (0..self.chunk_count()).into_par_iter().with_max_len(1).map(|chunk| {
            let mut total = A::default();
            self.run_chunk(chunk, &mut |run| add(&mut total, run))?;
            Ok(total)
        });
        chunks.try_reduce(A::default, |left, right| Ok(merge(left, right)))
    }

    /// One value for each candidate start; `None` for those outside `from`.
    pub fn collect<T: Send>(&self, read: impl Fn(&Run) -> T + Sync) -> Result<Vec<Option<T>>> {
        self.progress.plan(self.starts.count());
        let mut results: Vec<Option<T>> = (0..self.starts.count()).map(|_| None).collect();
        results.par_chunks_mut(self.chunk_length() as usize).with_max_len(1).enumerate().try_for_each(
            |(chunk, results)| {
                let first = self.chunk(chunk).start;
                self.run_chunk(chunk, &mut |run| results[(run.index - first) as usize] = Some(read(run))).map(drop)
            },
        )?;
        Ok(results)
    }

    /// Rolls out one chunk on this thread. Returns, for each mark, whether some run passed it.
    pub fn run_chunk(&self, chunk: usize, ended: &mut dyn FnMut(&Run)) -> Result<Vec<bool>> {
        const TICKS_BETWEEN_CANCEL_CHECKS: u64 = 16;
        let mut pool = Pool::new(self, self.chunk(chunk));
        // The masks are then written as wide as the lanes read them.
        dispatch!(simd_level(), _simd => {
            while pool.refill() {
                if pool.clock.is_multiple_of(TICKS_BETWEEN_CANCEL_CHECKS) {
                    self.progress.fail_if_cancelled()?;
                }
                pool.tick(ended);
            }
            Result::Ok(())
        })?;
        self.progress.advance(self.chunk(chunk).count() as u64);
        Ok(pool.lanes.marked().to_vec())
    }
}

/// The runs that share one set of lanes.
struct Pool<'a> {
    job: &'a Rollouts<'a>,
    lanes: Lanes<'a>,
    unstarted: Range<u64>,
    live: Mask,
    clock: u64,
    index: [u64; LANES],
    began: [u64; LANES],
    keys: [u64; LANES],
    /// The lanes that began at each tick, oldest first, so that no run needs a counter of its own.
    cohorts: VecDeque<(u64, Mask)>,
    /// The state, then the memory, then the tallies.
    carried: Vec<Slot>,
    start: Vec<f64>,
    /// The condition on the starts, and a point to test it at, which is as large as the model.
    from: Option<(ExprId, Point<'a>)>,
    cycles: Option<CycleSearch>,
}

impl<'a> Pool<'a> {
    fn new(job: &'a Rollouts<'a>, unstarted: Range<u64>) -> Self {
        let Machine { model, memory, tallies, .. } = job.machine;
        let mut lanes = Lanes::new(job.machine.tape());
        job.disturbances.apply(model, &mut lanes, &[0; LANES], &[0; LANES], 0);
        Self {
            job,
            lanes,
            unstarted,
            live: Mask::NONE,
            clock: 0,
            index: [0; LANES],
            began: [0; LANES],
            keys: [0; LANES],
            cohorts: VecDeque::new(),
            carried: model
                .state_slots()
                .into_iter()
                .chain(memory.iter().copied())
                .chain(tallies.iter().map(|tally| tally.0))
                .collect(),
            start: vec![0.0; job.starts.width()],
            from: job.starts.from.map(|from| (from, Point::new(model.graph()))),
            cycles: matches!(job.disturbances, Disturbances::Constant(_)).then(|| CycleSearch::new(job.horizon)),
        }
    }

    /// Puts the next start in `self.start`, and returns its index.
    fn next_start(&mut self) -> Option<u64> {
        self.unstarted.find(|index| {
            self.job.starts.write_state(*index, &mut self.start);
            self.from.as_mut().is_none_or(|(from, point)| {
                point.set_all(&self.carried, &self.start);
                point.holds(*from)
            })
        })
    }

    /// Gives each free lane a start. Returns whether any lane has a run.
    #[inline(always)]
    fn refill(&mut self) -> bool {
        if self.unstarted.is_empty() || !(!self.live).any() {
            return self.live.any();
        }
        let mut cohort = !self.live;
        for lane in cohort.lanes() {
            let Some(index) = self.next_start() else {
                cohort &= Mask::from_fn(|earlier| earlier < lane);
                break;
            };
            self.carried.iter().zip(&self.start).for_each(|(slot, value)| self.lanes.set(*slot, lane, *value));
            (self.index[lane], self.began[lane], self.keys[lane]) =
                (index, self.clock, self.job.starts.key_at(self.job.disturbances, index, &self.start));
        }
        // Slot by slot, since a slot's lanes lie together and a large tree has thousands of slots.
        let Machine { model, memory, tallies, .. } = self.job.machine;
        let empty_memory = memory.iter().skip(self.start.len().saturating_sub(model.state().len()));
        for (slot, initial) in empty_memory.map(|slot| (*slot, 0.0)).chain(tallies.iter().copied()) {
            cohort.lanes().for_each(|lane| self.lanes.set(slot, lane, initial));
        }
        self.cycles.iter_mut().for_each(|search| search.forget(cohort));
        self.cohorts.push_back((self.clock, cohort));
        self.live |= cohort;
        self.live.any()
    }

    #[inline(always)]
    fn tick(&mut self, ended: &mut dyn FnMut(&Run)) {
        let Rollouts { machine, horizon, disturbances, .. } = *self.job;
        if !matches!(disturbances, Disturbances::Constant(_)) {
            disturbances.apply(&machine.model, &mut self.lanes, &self.keys, &self.began, self.clock);
        }
        self.lanes.tick(self.live);
        for &(stop, lanes) in self.lanes.stopped() {
            self.report(lanes, Some(machine.stop(stop)), ended);
            self.live &= !lanes;
        }
        let mut unfinished = Mask::NONE;
        if let Some(search) = self.cycles.as_mut().filter(|search| search.is_due(self.clock)) {
            let steering = self.carried.len() - machine.tallies.len();
            unfinished = search.endless(&mut self.lanes, self.live, &self.carried, steering, self.clock);
        }
        if let Some((began, cohort)) = self.cohorts.pop_front_if(|cohort| self.clock - cohort.0 == horizon) {
            (cohort & self.live)
                .lanes()
                .filter(|lane| self.began[*lane] == began)
                .for_each(|lane| unfinished.insert(lane));
        }
        if unfinished.any() {
            self.report(unfinished, None, ended);
            self.live &= !unfinished;
        }
        self.clock += 1;
    }

    #[inline(always)]
    fn report(&self, lanes: Mask, stop: Option<&Stop>, ended: &mut dyn FnMut(&Run)) {
        let horizon = self.job.horizon;
        for lane in lanes.lanes() {
            let end = stop.map(|stop| (stop, stop.tick(self.clock - self.began[lane]))).filter(|end| end.1 <= horizon);
            let cycles = self.cycles.as_ref().is_some_and(|search| search.found.contains(lane));
            ended(&Run {
                index: self.index[lane],
                stop: end.map(|end| end.0),
                ticks: end.map_or(horizon, |end| end.1),
                cycles,
                lanes: &self.lanes,
                lane,
            });
        }
    }
}
