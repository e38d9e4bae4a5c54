//! What the chattering test and the lemmas share: a memoryless tree as a map on states.

use smallvec::SmallVec;

use super::Sampling;
use crate::error::{Error, Result};
use crate::eval::Point;
use crate::expr::{Graph, Period, Slot, SlotKind};
use crate::limits;
use crate::model::{Model, NodeId, OutOfRange, Region, ResolvedVariable, Status, Tree};
use crate::progress::Progress;
use crate::sample::{Density, Disturbances, Rollouts, Run, Starts};
use crate::tick::{Detail, Machine, Tick};

/// The starts that `sampling` asks for, or about `points` if it leaves their number open.
pub fn starts_or_about(model: &Model, sampling: &Sampling, points: u64) -> Result<Starts> {
    sampling.refuse_given_runs("this analysis")?;
    let region = sampling.region(model)?;
    let starts = match &sampling.density {
        Density::Automatic => Starts::new(model, &region, &Starts::automatic(&region, points))?,
        density => Starts::new(model, &region, density)?,
    };
    within_limit(starts.seeded(sampling.seed.unwrap_or(0)))
}

/// Refuses more runs than can be kept as states.
pub fn within_limit(starts: Starts) -> Result<Starts> {
    if starts.count() > limits::PROBED_POINTS {
        let error = Error::new(format!("this takes at most {} starts, not {}", limits::PROBED_POINTS, starts.count()));
        return Err(error.hint("use a coarser grid, fix some variables, or take samples"));
    }
    Ok(starts)
}

/// The indices of the starts at which `from` holds.
pub fn admitted_indices(model: &Model, starts: &Starts) -> Result<Vec<u64>> {
    let (mut point, slots) = (Point::new(model.graph()), model.state_slots());
    let is_admitted = |index: &u64| {
        starts.from.is_none_or(|from| {
            point.set_all(&slots, &starts.state(*index));
            point.holds(from)
        })
    };
    let indices: Vec<u64> = (0..starts.count()).filter(is_admitted).collect();
    if indices.is_empty() {
        return Err(Error::new("no sampled start meets the check's `from`").hint("use more starts"));
    }
    Ok(indices)
}

/// Those indices, and their states.
pub fn admitted(model: &Model, starts: &Starts) -> Result<(Vec<u64>, Vec<Vec<f64>>)> {
    let indices = admitted_indices(model, starts)?;
    let states = indices.iter().map(|index| starts.state(*index)).collect();
    Ok((indices, states))
}

/// The range that a variable wraps into, if it wraps.
pub fn period(variable: &ResolvedVariable) -> Option<Period> {
    let [lo, hi] = variable.range();
    (variable.bounds == OutOfRange::Wrap).then_some(Period { lo, hi })
}

/// Runs machines of one model from listed states.
#[derive(Clone)]
pub struct Runner<'a> {
    pub model: &'a Model,
    pub disturbances: Disturbances,
    pub progress: &'a Progress,
}

impl<'a> Runner<'a> {
    pub fn nominal(model: &'a Model, progress: &'a Progress) -> Self {
        Self { model, disturbances: Disturbances::seeded(model, None), progress }
    }

    /// What `read` makes of the run from each state.
    pub fn each<T: Send>(
        &self,
        machine: &Machine,
        states: &[Vec<f64>],
        horizon: u64,
        read: impl Fn(&Run) -> T + Sync,
    ) -> Result<Vec<T>> {
        self.each_of(machine, &Starts::list(&Region::whole(self.model.state()), states), horizon, read)
    }

    /// What `read` makes of each run of `starts`.
    pub fn each_of<T: Send>(
        &self,
        machine: &Machine,
        starts: &Starts,
        horizon: u64,
        read: impl Fn(&Run) -> T + Sync,
    ) -> Result<Vec<T>> {
        let rollouts = Rollouts { machine, starts, horizon, disturbances: &self.disturbances, progress: self.progress };
        Ok(rollouts.collect(read)?.into_iter().flatten().collect())
    }

    /// The state as a run left it.
    pub fn state(&self, run: &Run) -> Vec<f64> {
        self.model.state().iter().map(|variable| run.get(variable.slot)).collect()
    }
}

/// The acting leaves, from left to right.
pub type Actors = SmallVec<[NodeId; 2]>;

/// One tick of a tree.
pub struct Ticked {
    /// `None` if the tick diverged before its motion.
    pub status: Option<Status>,
    pub actors: Actors,
    pub next: Vec<f64>,
}

/// Ticks a tree once at each of many states.
pub struct Probe<'a> {
    pub runner: Runner<'a>,
    machine: Machine,
    status: Slot,
    seats: Vec<Slot>,
}

impl<'a> Probe<'a> {
    pub fn new(runner: &Runner<'a>, tree: &Tree) -> Self {
        let mut tick = Tick::decide(runner.model, tree, Detail::Plain);
        let code = Status::ALL.into_iter().fold(Graph::ZERO, |otherwise, status| {
            let (returned, code) = (tick.returned(status), tick.graph().number(f64::from(status as u8)));
            tick.graph().select(returned, code, otherwise)
        });
        let (status, seats) = (tick.temporary(SlotKind::Discrete, code), tick.record_acting());
        tick.set_inputs();
        Self { runner: runner.clone(), machine: tick.advance(), status, seats }
    }

    pub fn at(&self, states: &[Vec<f64>]) -> Result<Vec<Ticked>> {
        self.runner.each(&self.machine, states, 0, |run| Ticked {
            status: self.status(run),
            actors: self.actors(run),
            next: self.runner.state(run),
        })
    }

    /// The acting leaves at each state, unless the run ends there.
    pub fn acting_at(&self, states: &[Vec<f64>]) -> Result<Vec<Option<Actors>>> {
        let acting = |run: &Run| (self.status(run) == Some(Status::Running)).then(|| self.actors(run));
        self.runner.each(&self.machine, states, 0, acting)
    }

    fn status(&self, run: &Run) -> Option<Status> {
        run.stop.is_none().then(|| Status::ALL[run.get(self.status) as usize])
    }

    fn actors(&self, run: &Run) -> Actors {
        Tick::recorded_leaves(self.seats.iter().map(|seat| run.get(*seat))).into()
    }
}
