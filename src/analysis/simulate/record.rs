//! Ticks one run on the one-point evaluator, and writes down all that happens.

use rustc_hash::FxHashMap;

use super::trace::{Column, NodeRecord, Recording, Stretches, TickTable, Trace};
use crate::analysis::Outcome;
use crate::behavior_tree::BehaviorTree;
use crate::caller::CallOption;
use crate::error::{Error, Result};
use crate::eval::Draws;
use crate::expr::{Graph, Slot, SlotKind};
use crate::limits;
use crate::model::{Input, Model, NodeId, Status, Tree};
use crate::progress::Progress;
use crate::tick::{Detail, Environment, Machine, Stop, Tick};

/// The last tick of a run that does not diverge.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Length {
    /// The one at which the root finishes, or else this one.
    UntilFinished(u64),
    /// This one, whatever the root returns.
    Exactly(u64),
}

/// A machine that goes on when the root finishes, and leaves in slots what each tick decided.
pub(crate) struct Recorder {
    machine: Machine,
    /// 0 if the root goes on, else 1 more than the position in `endings`.
    ending: Slot,
    endings: Vec<Stop>,
    /// The state after the instant effects.
    decided: Vec<Slot>,
    seats: Vec<Slot>,
}

impl Recorder {
    pub fn new(model: &Model, tree: &Tree) -> Self {
        let mut tick = Tick::decide(model, tree, Detail::Traced);
        let copy = |slot| {
            let value = tick.graph().read(slot);
            tick.temporary(SlotKind::Unchecked, value)
        };
        let decided = model.state_slots().into_iter().map(copy).collect();
        let (ending, mut endings) = (tick.temporary(SlotKind::Unchecked, Graph::ZERO), Vec::new());
        tick.when_finished(|tick, status, culprit| {
            endings.push(if status == Status::Success { Stop::Success } else { Stop::Failure(culprit) });
            let code = tick.graph().number(endings.len() as f64);
            tick.program.set(ending, code);
        });
        let seats = tick.record_acting();
        tick.set_inputs();
        Self { machine: tick.advance(), ending, endings, decided, seats }
    }
}

impl BehaviorTree {
    /// Records the run from `start` in the environment that is given for each tick.
    pub(crate) fn record(
        &self,
        start: &[f64],
        environment: impl Fn(u64) -> Environment,
        length: Length,
        progress: &Progress,
    ) -> Result<Trace> {
        self.record_with(&Recorder::new(&self.model, &self.tree), start, environment, length, progress)
    }

    /// The same, for a caller that records many runs with one recorder of this tree.
    pub(crate) fn record_with(
        &self,
        recorder: &Recorder,
        start: &[f64],
        environment: impl Fn(u64) -> Environment,
        length: Length,
        progress: &Progress,
    ) -> Result<Trace> {
        let (Self { model, tree, .. }, Recorder { machine, ending, endings, decided, seats }) = (self, recorder);
        let (Length::UntilFinished(last) | Length::Exactly(last)) = length;
        let state_slots = model.state_slots();
        let input_slots: Vec<Slot> = model.inputs().iter().map(|input| input.slot).collect();
        let mut recording = empty_recording(model, tree);
        let positions: FxHashMap<NodeId, usize> = recording.nodes.iter().map(|node| node.id).zip(0..).collect();
        let mut point = machine.start(start);
        let (mut end, mut tick): (Option<Stop>, u64) = (None, 0);
        let final_state = loop {
            progress.fail_if_cancelled()?;
            if tick > limits::TRACE_TICKS {
                let error = format!("the run lasts more than {} ticks, which is the limit", limits::TRACE_TICKS);
                return Err(Error::new(error).advise("give a shorter", CallOption::Horizon));
            }
            let given = environment(tick);
            recording.states.push(&point.get_all(&state_slots));
            recording.disturbances.push(&given.disturbances);
            recording.draws.push(if machine.sites.is_empty() { Draws::default() } else { given.draws.clone() });
            // A tick that diverges on the way leaves these as they are.
            input_slots.iter().chain([ending]).for_each(|slot| point.set(*slot, f64::NAN));
            seats.iter().for_each(|seat| point.set(*seat, 0.0));

            let stop = machine.tick_in(&mut point, &given).filter(|stop| stop.tick(tick) <= last);
            recording.inputs.push(&point.get_all(&input_slots));
            let acting = Tick::recorded_leaves(point.get_all(seats));
            recording.acting.push(acting.iter().map(|leaf| positions[leaf]).collect());
            for node in &mut recording.nodes {
                let status = point.chosen(machine.node_statuses[node.id]);
                node.statuses.push(status.map(|status| Status::ALL[status as usize]));
            }

            let code = point.get(*ending);
            if end.is_none() && code >= 1.0 {
                (end, recording.finished) = (Some(endings[code as usize - 1].clone()), Some(tick));
            }
            let is_over = end.is_some() && matches!(length, Length::UntilFinished(_));
            if let Some(stop) = stop.filter(|_| !is_over) {
                end.get_or_insert_with(|| stop.clone());
                if stop.tick(tick) > tick {
                    tick += 1;
                    let state = point.get_all(&state_slots);
                    add_unticked(&mut recording, &state, &environment(tick).disturbances);
                    break state;
                }
            }
            if is_over || stop.is_some() || tick == last {
                break point.get_all(if code.is_nan() { &state_slots } else { decided });
            }
            tick += 1;
        };
        let reason = match &end {
            Some(Stop::Failure(culprit)) => Some(tree.nodes[culprit.unwrap_or(tree.root)].label.clone()),
            Some(Stop::Diverged { fault, .. }) => Some(fault.describe(model, tree)),
            _ => None,
        };
        let counted = recording.finished.unwrap_or(if end.is_some() { tick } else { tick + 1 });
        Ok(Trace {
            tree: tree.name.clone(),
            outcome: Outcome::of(end.as_ref()),
            reason,
            ticks: tick,
            time: model.clock().seconds(tick),
            start: model.named_state(start),
            final_state: model.named_state(&final_state),
            switches: recording.acting.0.iter().skip(1).filter(|(ticks, _)| ticks.start < counted).count() as u64,
            replay: None,
            recording,
        })
    }
}

/// Adds the state that a faulty motion led to, at which no node is ticked.
fn add_unticked(recording: &mut Recording, state: &[f64], disturbances: &[f64]) {
    recording.states.push(state);
    recording.disturbances.push(disturbances);
    recording.draws.push(Draws::default());
    recording.inputs.push(&vec![f64::NAN; recording.inputs.columns.len()]);
    recording.acting.push(Vec::new());
    recording.nodes.iter_mut().for_each(|node| node.statuses.push(None));
}

fn empty_recording(model: &Model, tree: &Tree) -> Recording {
    let input = |input: &Input| Column {
        name: input.name.clone(),
        unit: String::new(),
        boolean: input.boolean,
        stepped: true,
        period: None,
    };
    let disturbance = |variable| Column { stepped: true, period: None, ..Column::of(variable) };
    Recording {
        model: model.clone(),
        axes: Vec::new(),
        clock: model.clock(),
        states: TickTable::new(model.state().iter().map(Column::of)),
        inputs: TickTable::new(model.inputs().iter().map(input)),
        disturbances: TickTable::new(model.disturbances().iter().map(disturbance)),
        draws: Stretches::default(),
        nodes: empty_nodes(tree),
        acting: Stretches::default(),
        finished: None,
        overlay: None,
        log: None,
    }
}

fn empty_nodes(tree: &Tree) -> Vec<NodeRecord> {
    let order = tree.under(tree.root);
    let mut depths = vec![0; tree.nodes.len()];
    // For each label, how many nodes have it and how many of them are named so far.
    let mut uses: FxHashMap<&str, (usize, usize)> = FxHashMap::default();
    for id in &order {
        uses.entry(&tree.nodes[*id].label).or_default().0 += 1;
        tree.nodes[*id].children.iter().for_each(|child| depths[*child] = depths[*id] + 1);
    }
    let record = |id: NodeId| {
        let label = &tree.nodes[id].label;
        let (all, named) = uses.entry(label).or_default();
        *named += 1;
        let name = if *all == 1 { label.clone() } else { format!("{label} #{named}") };
        NodeRecord { id, name, depth: depths[id], statuses: Stretches::default() }
    };
    order.into_iter().map(record).collect()
}
