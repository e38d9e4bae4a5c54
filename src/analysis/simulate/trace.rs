//! What a recorded run holds.

use std::ops::Range;

use ndarray::{Array1, Array2, ArrayView2};
use serde::Serialize;

use super::Overlay;
use crate::analysis::Outcome;
use crate::analysis::plane::axes_of_paths;
use crate::error::Result;
use crate::eval::Draws;
use crate::model::{Clock, Model, NodeId, OutOfRange, ResolvedVariable, State, Status};
use crate::tick::Environment;

/// One run, tick by tick. Times are seconds.
///
/// The arrays have a row for each tick from 0 to [`ticks`](Self::ticks). Booleans are 0 and 1.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Trace {
    /// The name of the tree.
    pub tree: String,
    /// How the run ended. A witness may go on after that.
    pub outcome: Outcome,
    /// The leaf or node that caused a Failure, or why the run diverged.
    pub reason: Option<String>,
    /// The last tick.
    pub ticks: u64,
    /// The time of the last tick.
    pub time: f64,
    /// The first state.
    pub start: State,
    /// The state after the last tick's instant effects, before its motion.
    #[serde(rename = "final")]
    pub final_state: State,
    /// The changes of acting leaves before the tick at which the tree finishes.
    pub switches: u64,
    /// What the replay of a witness showed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replay: Option<WitnessReplay>,
    #[serde(skip)]
    pub(crate) recording: Recording,
}

/// What the replay of a [`Witness`](crate::Witness) showed.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct WitnessReplay {
    /// The check that the witness names.
    pub check: String,
    /// Whether the run breaks that check's claim, as the model now states it.
    pub reproduced: bool,
    /// What happens, in words.
    pub account: String,
    /// The earlier tick whose state and memory came back bit for bit, if that is what breaks the claim.
    pub repeats_from: Option<u64>,
}

/// A state variable, input or disturbance, as tables and plots need it.
#[derive(Clone, Debug)]
pub(crate) struct Column {
    pub name: String,
    pub unit: String,
    pub boolean: bool,
    /// Whether a value holds until the next tick, so that a line between two would mislead.
    pub stepped: bool,
    /// The length of a wrapped variable's range.
    pub period: Option<f64>,
}

impl Column {
    pub fn of(variable: &ResolvedVariable) -> Self {
        let [lo, hi] = variable.range();
        Self {
            name: variable.name.clone(),
            unit: variable.unit.clone().unwrap_or_default(),
            boolean: variable.boolean,
            stepped: variable.is_discrete(),
            period: (variable.bounds == OutOfRange::Wrap).then_some(hi - lo),
        }
    }
}

/// Values by tick and column.
#[derive(Clone, Debug)]
pub(crate) struct TickTable {
    pub columns: Vec<Column>,
    values: Vec<f64>,
    rows: usize,
}

impl TickTable {
    pub fn new(columns: impl IntoIterator<Item = Column>) -> Self {
        Self { columns: columns.into_iter().collect(), values: Vec::new(), rows: 0 }
    }

    pub fn push(&mut self, row: &[f64]) {
        self.values.extend(row);
        self.rows += 1;
    }

    pub fn row(&self, tick: u64) -> &[f64] {
        &self.values[tick as usize * self.columns.len()..][..self.columns.len()]
    }

    pub fn view(&self) -> ArrayView2<'_, f64> {
        ArrayView2::from_shape((self.rows, self.columns.len()), &self.values).expect("every row is whole")
    }
}

/// A value for each tick, kept as the stretches over which it does not change.
#[derive(Clone, Debug, Default)]
pub(crate) struct Stretches<T>(pub Vec<(Range<u64>, T)>);

impl<T: PartialEq> Stretches<T> {
    pub fn push(&mut self, value: T) {
        let tick = self.0.last().map_or(0, |last| last.0.end);
        match self.0.last_mut() {
            Some((ticks, last)) if *last == value => ticks.end += 1,
            _ => self.0.push((tick..tick + 1, value)),
        }
    }

    pub fn at(&self, tick: u64) -> &T {
        &self.0[self.0.partition_point(|stretch| stretch.0.end <= tick)].1
    }
}

#[derive(Clone, Debug)]
pub(crate) struct NodeRecord {
    pub id: NodeId,
    /// Its label, numbered where several nodes share one.
    pub name: String,
    pub depth: usize,
    pub statuses: Stretches<Option<Status>>,
}

#[derive(Clone, Debug)]
pub(crate) struct Recording {
    pub model: Model,
    /// The state variables that were chosen for the picture: none, one, or a pair for each path.
    pub axes: Vec<usize>,
    pub clock: Clock,
    pub states: TickTable,
    pub inputs: TickTable,
    pub disturbances: TickTable,
    pub draws: Stretches<Draws>,
    /// Each node before its children.
    pub nodes: Vec<NodeRecord>,
    /// Positions in `nodes`.
    pub acting: Stretches<Vec<usize>>,
    /// The tick at which the root first returned Success or Failure.
    pub finished: Option<u64>,
    /// What a check adds to the picture.
    pub overlay: Option<Overlay>,
    /// The order of events, where that tells a check's run best.
    pub log: Option<super::Log>,
}

impl Recording {
    /// What the run was given in a tick, with which another machine can follow it.
    pub fn environment(&self, tick: u64) -> Environment {
        Environment { disturbances: self.disturbances.row(tick).to_vec(), draws: self.draws.at(tick).clone() }
    }

    /// Leaves that act together, as in `Walk + Talk`.
    pub fn leaf_names(&self, leaves: &[usize]) -> String {
        leaves.iter().map(|leaf| self.nodes[*leaf].name.as_str()).collect::<Vec<_>>().join(" + ")
    }

    /// Whether a variable wraps round between this tick and the next.
    pub fn wraps(&self, tick: u64, variable: usize) -> bool {
        let change = self.states.row(tick + 1)[variable] - self.states.row(tick)[variable];
        self.states.columns[variable].period.is_some_and(|period| change.abs() > period / 2.0)
    }

    /// The variables of each path in the plane: the chosen ones, or else two continuous ones. Those are the
    /// `preferred` ones, else those that move, else the first.
    pub fn paths(&self, preferred: &[usize]) -> Vec<[usize; 2]> {
        if !self.axes.is_empty() {
            return self.axes.as_chunks().0.to_vec();
        }
        let (states, columns) = (self.states.view(), &self.states.columns);
        let is_still = |index: usize| states.column(index).iter().all(|value| *value == states[[0, index]]);
        let mut continuous: Vec<usize> = (0..columns.len()).filter(|index| !columns[*index].stepped).collect();
        continuous.sort_by_cached_key(|index| (!preferred.contains(index), is_still(*index)));
        continuous.first_chunk().map(|&[a, b]| [a.min(b), a.max(b)]).into_iter().collect()
    }
}

impl Trace {
    /// Chooses the variables of its [`figure`](Self::figure), as [`Sampling::axes`](crate::Sampling::axes) does.
    pub fn with_axes(mut self, variables: impl IntoIterator<Item = impl Into<String>>) -> Result<Self> {
        let names: Vec<String> = variables.into_iter().map(Into::into).collect();
        self.recording.axes = axes_of_paths(&self.recording.model, &names)?;
        Ok(self)
    }

    /// The time of each tick.
    pub fn times(&self) -> Array1<f64> {
        (0..=self.ticks).map(|tick| self.recording.clock.seconds(tick)).collect()
    }

    /// The state at the start of each tick, with a column for each variable in the model's order.
    pub fn states(&self) -> ArrayView2<'_, f64> {
        self.recording.states.view()
    }

    /// The inputs in each tick, in the model's order. They are NaN where a tick diverged before it set them.
    pub fn inputs(&self) -> ArrayView2<'_, f64> {
        self.recording.inputs.view()
    }

    /// The disturbances in each tick, in the model's order.
    pub fn disturbances(&self) -> ArrayView2<'_, f64> {
        self.recording.disturbances.view()
    }

    /// The tree's nodes, each before its children. Nodes that share a label are numbered, as in `Sequence #2`.
    pub fn node_names(&self) -> Vec<&str> {
        self.recording.nodes.iter().map(|node| node.name.as_str()).collect()
    }

    /// What each of the [nodes](Self::node_names) returned in each tick, or `None` where it was not ticked.
    pub fn statuses(&self) -> Array2<Option<Status>> {
        self.by_node(|tick, node| *self.recording.nodes[node].statuses.at(tick))
    }

    /// Whether each of the [nodes](Self::node_names) is an acting leaf in each tick.
    pub fn acting(&self) -> Array2<bool> {
        self.by_node(|tick, node| self.recording.acting.at(tick).contains(&node))
    }

    fn by_node<T>(&self, cell: impl Fn(u64, usize) -> T) -> Array2<T> {
        let shape = (self.ticks as usize + 1, self.recording.nodes.len());
        Array2::from_shape_fn(shape, |(tick, node)| cell(tick as u64, node))
    }
}
