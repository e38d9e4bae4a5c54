//! What one tick does across a slice of the state space, with empty memory and nominal disturbances.

use indexmap::IndexSet;
use ndarray::Array2;

use super::path::{Path, step};
use crate::analysis::Plane;
use crate::analysis::refine::refined;
use crate::behavior_tree::BehaviorTree;
use crate::expr::{Graph, Slot};
use crate::model::{Extent, Model, NodeId, OutOfRange, Status, Tree};
use crate::progress::Progress;
use crate::sample::{Disturbances, Rollouts, Run};
use crate::tick::{ClaimMachine, Detail, Machine, Tick};

const ARROWS_TO_A_SIDE: usize = 20;
/// The cells of a slice that are ticked at first, times the size of the program: about a tenth of a second.
const SLICE_WORK: usize = 60_000_000;
/// However large the program, no region wider than this many cells is missed.
const WIDEST_STRIDE: usize = 16;

/// The regions of a tree, over a map's axes and through the middle of its other variables.
#[derive(Clone, Debug)]
pub(crate) struct FirstTick {
    pub plane: Plane,
    /// What the root returns, unless the tick diverges before that.
    pub status: Array2<Option<Status>>,
    /// Which of `groups` acts, if any action does.
    pub acting: Array2<Option<u16>>,
    /// The names of the sets of actions that act together, in the tree's order.
    pub groups: Vec<String>,
    /// Points with their velocities. A discrete axis has none.
    pub flow: Vec<([f64; 2], [f64; 2])>,
}

impl FirstTick {
    /// Where the `slowest` run succeeds outside the starts, the slice is widened to show that.
    pub fn new(tree: &BehaviorTree, over: &Plane, slowest: Option<&Path>) -> Self {
        let (model, middle) = (&tree.model, over.middle());
        let leaving = slowest.filter(|run| run.states.last().is_some_and(|end| over.cell(end).is_none()));
        let over = &widened(over, leaving.map_or(&[], |run| &run.states), false);
        let (machine, returned, seats) = recorder(model, &tree.tree);
        let plane = over.slice(model, &middle, Plane::MOST_CELLS);
        let (mut found, mut leaves) = (IndexSet::<Vec<NodeId>>::new(), Vec::new());
        let cells = regions(&machine, &plane, |run| {
            leaves.clear();
            leaves.extend(seats.iter().filter_map(|seat| (run.get(*seat) as NodeId).checked_sub(1)));
            let set = found.get_index_of(&leaves).unwrap_or_else(|| found.insert_full(leaves.clone()).0);
            let status = returned.iter().position(|flag| run.get(*flag) != 0.0)?;
            Some((Status::ALL[status], set as u32))
        });
        let (groups, group_of_set) = name_groups(&tree.tree, &found);

        let arrows = if plane.axes.len() == 2 { over.slice(model, &middle, ARROWS_TO_A_SIDE) } else { plane.clone() };
        let places: Vec<u64> = (0..arrows.starts.count()).collect();
        let flow = tick_once(&machine, &arrows, &places, |run| {
            let state = arrows.starts.state(run.index);
            let velocity =
                [0, 1].map(|side| match arrows.axes.get(side).map(|&axis| (axis, &arrows.variables[axis])) {
                    Some((axis, variable)) if !variable.is_discrete() => {
                        step(&arrows, axis, state[axis], run.get(variable.slot)) / model.dt()
                    }
                    _ => 0.0,
                });
            run.stop.is_none().then(|| (arrows.point(&state), velocity))
        });
        Self {
            status: cells.map(|cell| cell.map(|cell| cell.0)),
            acting: cells.map(|cell| cell.and_then(|cell| group_of_set[cell.1 as usize])),
            groups,
            flow: flow.into_iter().flatten().collect(),
            plane,
        }
    }
}

/// A machine that never finishes, with its tallies: a flag for each [`Status`], and the acting leaves' seats.
fn recorder(model: &Model, tree: &Tree) -> (Machine, [Slot; 3], Vec<Slot>) {
    let mut tick = Tick::decide(model, tree, Detail::Plain);
    let returned = Status::ALL.map(|status| {
        let (flag, has_returned) = (tick.new_tally(0.0), tick.returned(status));
        let after = tick.program.only_if(has_returned);
        tick.program.set(flag, Graph::ONE);
        tick.program.place(after);
        flag
    });
    let seats = tick.record_acting();
    let keep = |seat: Slot| {
        let (kept, leaf) = (tick.new_tally(0.0), tick.graph().read(seat));
        tick.program.set(kept, leaf);
        kept
    };
    let seats = seats.into_iter().map(keep).collect();
    tick.set_inputs();
    (tick.advance(), returned, seats)
}

/// The distinct names of sets of acting leaves, and the place of each set among them.
fn name_groups(tree: &Tree, sets: &IndexSet<Vec<NodeId>>) -> (Vec<String>, Vec<Option<u16>>) {
    let is_action = |node: &&NodeId| tree.nodes[**node].leaf().is_none_or(|leaf| !leaf.is_condition());
    let actions: Vec<Vec<NodeId>> = sets.iter().map(|set| set.iter().filter(is_action).copied().collect()).collect();
    let name = |set: &Vec<NodeId>| set.iter().map(|node| &*tree.nodes[*node].label).collect::<Vec<_>>().join(" + ");
    let mut in_order: Vec<&Vec<NodeId>> = actions.iter().filter(|set| !set.is_empty()).collect();
    in_order.sort_by_key(|set| (set.len(), *set));
    let names: IndexSet<String> = in_order.into_iter().map(name).collect();
    let place = |set| names.get_index_of(&name(set)).map(|place| u16::try_from(place).unwrap_or(u16::MAX));
    let places = actions.iter().map(place).collect();
    (names.into_iter().collect(), places)
}

/// What one tick shows in each cell of a slice. Of a large program, only the cells near edges are all ticked.
fn regions<T: Clone + PartialEq>(
    machine: &Machine,
    slice: &Plane,
    mut read: impl FnMut(&Run) -> Option<T>,
) -> Array2<Option<T>> {
    let size = machine.program.graph.len() + machine.program.blocks.len() + slice.variables.len();
    let (affordable, cells) = ((SLICE_WORK / size).max(1), slice.shape[0] * slice.shape[1]);
    let stride = (cells.div_ceil(affordable) as f64).sqrt().ceil() as usize;
    let strides = [0, 1].map(|side| match slice.axes.get(side).map(|axis| &slice.starts.extents[*axis]) {
        Some(Extent::Range(_)) => stride.next_power_of_two().min(WIDEST_STRIDE),
        _ => 1,
    });
    refined(slice.shape, strides, 4 * affordable, |cells| {
        tick_once(machine, slice, &cells.iter().map(|cell| slice.start_in(*cell)).collect::<Vec<_>>(), &mut read)
    })
}

/// Reads some of a slice's starts after one tick.
fn tick_once<T: Clone>(
    machine: &Machine,
    slice: &Plane,
    starts: &[u64],
    mut read: impl FnMut(&Run) -> Option<T>,
) -> Vec<Option<T>> {
    const AT_A_TIME: usize = 1 << 14;
    let (disturbances, progress) = (&Disturbances::seeded(&machine.model, None), &Progress::default());
    let mut values = vec![None; starts.len()];
    for (starts, values) in starts.chunks(AT_A_TIME).zip(values.chunks_mut(AT_A_TIME)) {
        let rollouts = Rollouts { machine, starts: &slice.starts.subset(starts), horizon: 0, disturbances, progress };
        for chunk in 0..rollouts.chunk_count() {
            let ran = rollouts.run_chunk(chunk, &mut |run| values[run.index as usize] = read(run));
            ran.expect("nothing can cancel this work");
        }
    }
    values
}

/// Where a check's obstacle is, in a slice that is wider than the starts and passes through the closest approach.
#[derive(Clone, Debug)]
pub(crate) struct Obstacle {
    pub plane: Plane,
    pub inside: Array2<bool>,
}

impl Obstacle {
    pub fn new(model: &Model, watcher: &ClaimMachine, over: &Plane, worst: Option<&Path>) -> Option<Self> {
        let hit = watcher.hit?;
        let closest = worst.and_then(|path| path.states.get(path.closest?).cloned()).unwrap_or_else(|| over.middle());
        let ends = |side: usize| over.variables.iter().map(|variable| variable.range()[side]).collect();
        // An obstacle often begins just where a range ends.
        let wider = widened(over, &[ends(0), ends(1), closest.clone()], true);
        let plane = wider.slice(model, &closest, Plane::MOST_CELLS);
        let inside = regions(&watcher.machine, &plane, |run| Some(run.get(hit) != 0.0));
        Some(Self { inside: inside.map(|inside| *inside == Some(true)), plane })
    }
}

/// A plane that also takes in `states`, with room to spare at each edge that moves, or at `every_edge`.
fn widened(plane: &Plane, states: &[Vec<f64>], every_edge: bool) -> Plane {
    const SPARE: f64 = 0.06;
    let mut wider = plane.clone();
    for &axis in &plane.axes {
        let Extent::Range([lo, hi]) = &mut wider.starts.extents[axis] else { continue };
        let values = || states.iter().map(|state| state[axis]);
        let (from, to) = (values().fold(lo.value, f64::min), values().fold(hi.value, f64::max));
        let is_free = plane.variables[axis].bounds == OutOfRange::Free;
        let spare = |has_moved: bool| if is_free && (every_edge || has_moved) { SPARE * (to - from) } else { 0.0 };
        let (from, to) = (from - spare(from < lo.value), to + spare(to > hi.value));
        if (to - from).is_finite() {
            (lo.value, hi.value) = (from, to);
        }
    }
    wider
}
