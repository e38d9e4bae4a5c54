//! One tree of a model, as the map (f, r, Δt).

use std::sync::{Arc, OnceLock};

use nalgebra::DVector;
use ndarray::{Array2, ArrayView2};

use crate::error::{Error, Result};
use crate::eval::{LANES, Lanes, Mask};
use crate::expr::Slot;
use crate::model::{Model, Status, Tree};
use crate::tick::{Detail, Machine, Stop, Tick};

/// A tree with the model that it acts in. Every analysis of one tree is a method of this type.
///
/// Clones are cheap.
#[derive(Clone, Debug)]
pub struct BehaviorTree {
    pub(crate) model: Model,
    pub(crate) tree: Arc<Tree>,
    compiled: Arc<Compiled>,
}

#[derive(Debug, Default)]
struct Compiled {
    runs: OnceLock<Machine>,
    one_tick: OnceLock<(Machine, Slot)>,
}

impl Model {
    /// The tree of this name.
    pub fn tree(&self, name: &str) -> Result<BehaviorTree> {
        Tree::find(&self.0.trees, name).map(|tree| BehaviorTree::new(self, tree.clone()))
    }

    /// The tree that the check of this name is about.
    pub fn tree_of_check(&self, check: &str) -> Result<BehaviorTree> {
        self.resolved_check(check).map(|check| BehaviorTree::new(self, check.tree.clone()))
    }

    /// The tree `main`, else the first.
    pub fn default_tree(&self) -> BehaviorTree {
        BehaviorTree::new(self, Tree::default_of(&self.0.trees).clone())
    }
}

impl BehaviorTree {
    pub(crate) fn new(model: &Model, tree: Arc<Tree>) -> Self {
        Self { model: model.clone(), tree, compiled: Arc::default() }
    }

    /// The tree's name in its model.
    pub fn name(&self) -> &str {
        &self.tree.name
    }

    /// The model that the tree belongs to.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// Seconds in a tick.
    pub fn dt(&self) -> f64 {
        self.model.dt()
    }

    /// Whether the tree carries anything from tick to tick beside the state.
    pub fn has_memory(&self) -> bool {
        !self.runs().memory.is_empty()
    }

    /// The state one tick after `x`, whatever the root returns, with empty memory and nominal disturbances.
    ///
    /// It is an error if `x` is not a state of the model, or if the tick diverges.
    pub fn f(&self, x: &DVector<f64>) -> Result<DVector<f64>> {
        self.one_tick(x).1.map(DVector::from_vec)
    }

    /// The root's status at `x`, with empty memory and nominal disturbances.
    ///
    /// It is an error if `x` is not a state of the model, or if the tick diverges before the root returns.
    pub fn r(&self, x: &DVector<f64>) -> Result<Status> {
        match self.one_tick(x) {
            (Some(status), _) => Ok(status),
            (None, next) => next.map(|_| Status::Running),
        }
    }

    /// [`f`](Self::f) of each row, with the same bits. An error names the first row that it is about.
    pub fn f_batch(&self, states: ArrayView2<'_, f64>) -> Result<Array2<f64>> {
        let (mut next, slots) = (Array2::zeros(states.raw_dim()), self.model.state_slots());
        self.tick_rows(states, |row, get, has_stopped| {
            next.row_mut(row).iter_mut().zip(&slots).for_each(|(value, slot)| *value = get(*slot));
            !has_stopped
        })?;
        Ok(next)
    }

    /// [`r`](Self::r) of each row.
    pub fn r_batch(&self, states: ArrayView2<'_, f64>) -> Result<Vec<Status>> {
        let (mut statuses, returned) = (Vec::with_capacity(states.nrows()), self.single_tick().1);
        self.tick_rows(states, |_, get, has_stopped| {
            let status = status_of(get(returned)).or((!has_stopped).then_some(Status::Running));
            statuses.extend(status);
            status.is_some()
        })?;
        Ok(statuses)
    }

    /// Ticks the rows on the lanes, and has `read` take each in turn: its slots, and whether it diverged.
    /// If `read` returns false, the divergence is an error.
    fn tick_rows(
        &self,
        states: ArrayView2<'_, f64>,
        mut read: impl FnMut(usize, &dyn Fn(Slot) -> f64, bool) -> bool,
    ) -> Result<()> {
        let in_row = |row: usize, error: Error| error.reworded(|message| format!("in row {row}, {message}"));
        self.model.refuse_unfit_rows(states)?;
        let ((machine, _), slots) = (self.single_tick(), self.model.state_slots());
        let mut lanes = Lanes::new(machine.tape());
        self.model.disturbances().iter().for_each(|each| lanes.fill(each.slot, |_| each.nominal()));
        for first in (0..states.nrows()).step_by(LANES) {
            let count = LANES.min(states.nrows() - first);
            machine.memory.iter().for_each(|slot| lanes.fill(*slot, |_| 0.0));
            machine.tallies.iter().for_each(|(slot, initial)| lanes.fill(*slot, |_| *initial));
            for (column, slot) in slots.iter().enumerate() {
                lanes.fill(*slot, |lane| states[(first + lane % count, column)]);
            }
            lanes.tick(Mask::from_fn(|lane| lane < count));
            for lane in 0..count {
                let stop = lanes.stopped().iter().find(|stopped| stopped.1.contains(lane));
                let error = stop.and_then(|stopped| self.divergence(machine.stop(stopped.0)));
                if !read(first + lane, &|slot| lanes.get(slot, lane), error.is_some()) {
                    return error.map_or(Ok(()), |error| Err(in_row(first + lane, error)));
                }
            }
        }
        Ok(())
    }

    fn one_tick(&self, x: &DVector<f64>) -> (Option<Status>, Result<Vec<f64>>) {
        if let Err(error) = self.model.refuse_unfit_state(x.iter()) {
            return (None, Err(error));
        }
        let (machine, returned) = self.single_tick();
        let mut point = machine.start(x.as_slice());
        let error = machine.tick(&mut point).and_then(|stop| self.divergence(stop));
        (status_of(point.get(*returned)), error.map_or_else(|| Ok(point.get_all(&self.model.state_slots())), Err))
    }

    fn divergence(&self, stop: &Stop) -> Option<Error> {
        let Stop::Diverged { fault, .. } = stop else { return None };
        Some(Error::new(format!("the tick diverges: {}", fault.describe(&self.model, &self.tree))))
    }

    /// A machine that moves whatever the root returns, and the slot that holds the index of that status.
    fn single_tick(&self) -> &(Machine, Slot) {
        self.compiled.one_tick.get_or_init(|| {
            let mut tick = Tick::decide(&self.model, &self.tree, Detail::Plain);
            let returned = tick.new_tally(Status::ALL.len() as f64);
            for (index, status) in Status::ALL.into_iter().enumerate() {
                let (has_returned, index) = (tick.returned(status), tick.graph().number(index as f64));
                let after = tick.program.only_if(has_returned);
                tick.program.set(returned, index);
                tick.program.place(after);
            }
            tick.set_inputs();
            (tick.advance(), returned)
        })
    }

    /// The machine of plain runs.
    pub(crate) fn runs(&self) -> &Machine {
        self.compiled.runs.get_or_init(|| Machine::of_runs(&self.model, &self.tree))
    }
}

fn status_of(index: f64) -> Option<Status> {
    Status::ALL.get(index as usize).copied()
}

impl Model {
    fn refuse_unfit_state<'a>(&self, state: impl ExactSizeIterator<Item = &'a f64>) -> Result<()> {
        if state.len() != self.state().len() {
            return Err(Error::new(format!("the state has {} variables, not {}", self.state().len(), state.len())));
        }
        match self.state().iter().zip(state).find(|(variable, value)| !variable.admits(**value)) {
            Some((variable, value)) => Err(Error::new(format!("{value} is not a value of `{}`", variable.name))),
            None => Ok(()),
        }
    }

    /// Refuses the first row that is not a state.
    pub(crate) fn refuse_unfit_rows(&self, states: ArrayView2<'_, f64>) -> Result<()> {
        states.rows().into_iter().enumerate().try_for_each(|(row, state)| {
            self.refuse_unfit_state(state.iter())
                .map_err(|error| error.reworded(|message| format!("in row {row}, {message}")))
        })
    }
}
