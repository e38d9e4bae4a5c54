//! Watches the steps that a guarded Sequence takes from inside X, the region that a `safeguards` check assumes.

use super::regions::{Experiment, returned};
use crate::analysis::memoryless::period;
use crate::error::Result;
use crate::expr::{Binary, ExprId, Graph, Node, Slot};
use crate::model::{Extent, Model, Region, ResolvedCheck, Status, Tree};
use crate::sample::Run;
use crate::tick::{Detail, Tick};

/// The step that scores highest by some measure.
#[derive(Clone)]
pub struct Worst {
    pub score: f64,
    pub before: Vec<f64>,
    pub after: Vec<f64>,
}

/// All but `guard_escape` are steps of the children after the guard.
pub struct Steps {
    pub longest: Option<Worst>,
    /// A step out of X.
    pub escape: Option<Worst>,
    /// A step to a state of X that is no start of the check.
    pub jump: Option<Worst>,
    /// A step of the guard from a start of the check out of X.
    pub guard_escape: Option<Worst>,
}

/// The tallies that keep a run's [`Worst`].
struct WorstTallies {
    score: Slot,
    before: Vec<Slot>,
    after: Vec<Slot>,
}

impl WorstTallies {
    /// Keeps the step from `before` to `after` if it `counts` and beats the score so far.
    fn keep(tick: &mut Tick, counts: ExprId, score: ExprId, [before, after]: [&[ExprId]; 2]) -> Self {
        let mut tallies = || before.iter().map(|_| tick.new_tally(0.0)).collect();
        let record = Self { before: tallies(), after: tallies(), score: tick.new_tally(-1.0) };
        let graph = tick.graph();
        let so_far = graph.read(record.score);
        let is_higher = graph.less(so_far, score);
        let is_kept = graph.and(counts, is_higher);
        let slots = record.before.iter().chain(&record.after).chain([&record.score]).copied();
        let done = tick.program.only_if(is_kept);
        tick.program.assign(slots.zip(before.iter().chain(after).copied().chain([score])).collect());
        tick.program.place(done);
        record
    }

    fn read(&self, run: &Run) -> Option<Worst> {
        let values = |slots: &[Slot]| slots.iter().map(|slot| run.get(*slot)).collect();
        let score = run.get(self.score);
        (score >= 0.0).then(|| Worst { score, before: values(&self.before), after: values(&self.after) })
    }
}

impl Experiment<'_> {
    /// Runs the Sequence from every start, on past its own end. Each tick scores the step that led to it.
    pub(super) fn steps(&self, tree: &Tree, check: &ResolvedCheck, inside: Option<ExprId>) -> Result<Steps> {
        let model = self.runner.model;
        let mut tick = Tick::decide(model, tree, Detail::Traced);
        let guard_succeeds = returned(&mut tick, tree.nodes[tree.root].children[0], Status::Success);
        let last: Vec<Slot> = model.state().iter().map(|_| tick.new_tally(0.0)).collect();
        let [by_others, by_guard] = [(); 2].map(|()| tick.new_tally(0.0));

        let graph = tick.graph();
        let [before, state] =
            [&last, &model.state_slots()].map(|slots| slots.iter().map(|slot| graph.read(*slot)).collect::<Vec<_>>());
        let inside = inside.unwrap_or_else(|| contains(graph, model, &Region::whole(model.state())));
        let is_start = contains(graph, model, &check.region);
        let now: Vec<ExprId> = state.into_iter().map(|value| tick.observe(value)).collect();
        let [inside, is_start] = [inside, is_start].map(|predicate| tick.observe(predicate));

        let graph = tick.graph();
        let [others_stepped, guard_stepped] = [by_others, by_guard].map(|slot| graph.flag(slot));
        let [outside, is_no_start, guard_acts] = [inside, is_start, guard_succeeds].map(|each| graph.not(each));
        let strays = graph.and(inside, is_no_start);
        let watches = [
            (others_stepped, distance(graph, model, &before, &now)),
            (graph.and(others_stepped, outside), Graph::ONE),
            (graph.and(others_stepped, strays), Graph::ONE),
            (graph.and(guard_stepped, outside), Graph::ONE),
        ];
        let guards_a_start = graph.and(guard_acts, is_start);
        let flags = [(by_others, guard_succeeds), (by_guard, guards_a_start)].map(|(slot, acts)| {
            let acts_inside = graph.and(inside, acts);
            (slot, graph.stored(acts_inside))
        });
        let records = watches.map(|(counts, score)| WorstTallies::keep(&mut tick, counts, score, [&before, &now]));
        tick.program.assign(last.into_iter().zip(now).chain(flags).collect());
        tick.set_inputs();
        let machine = tick.advance();

        let mut worst: [Option<Worst>; 4] = Default::default();
        for runner in self.runners() {
            let runs =
                runner.each(&machine, &self.states, self.horizon, |run| records.each_ref().map(|r| r.read(run)))?;
            for (at, found) in runs.into_iter().flat_map(|run| run.into_iter().enumerate()) {
                if found.as_ref().map(|step| step.score) > worst[at].as_ref().map(|step| step.score) {
                    worst[at] = found;
                }
            }
        }
        let [longest, escape, jump, guard_escape] = worst;
        Ok(Steps { longest, escape, jump, guard_escape })
    }
}

/// Whether the state lies in `region`, which pins no variable.
fn contains(graph: &mut Graph, model: &Model, region: &Region) -> ExprId {
    let mut all = region.from.unwrap_or(Graph::TRUE);
    for (variable, extent) in model.state().iter().zip(&region.extents) {
        let value = graph.read(variable.slot);
        let within = match extent {
            Extent::Pinned(_) => continue,
            Extent::Range(ends) => {
                let [lo, hi] = ends.map(|end| graph.number(end.value));
                let (above, below) = (graph.at_most(lo, value), graph.at_most(value, hi));
                graph.and(above, below)
            }
            Extent::Values(values) => {
                let matches: Vec<ExprId> = values.iter().map(|each| graph.is(value, each.value)).collect();
                graph.any(&matches)
            }
        };
        all = graph.and(all, within);
    }
    all
}

/// Euclidean over the continuous variables, the short way round a wrap.
fn distance(graph: &mut Graph, model: &Model, from: &[ExprId], to: &[ExprId]) -> ExprId {
    let continuous = model.state().iter().zip(from.iter().zip(to)).filter(|(variable, _)| !variable.is_discrete());
    continuous.fold(Graph::ZERO, |length, (variable, (from, to))| {
        let value = graph.binary(Binary::Sub, *to, *from);
        let change = period(variable).map_or(value, |period| {
            let [lo, hi] = [-0.5, 0.5].map(|half| graph.number(half * period.length()));
            graph.add(Node::Wrap { value, lo, hi })
        });
        graph.binary(Binary::Hypot, length, change)
    })
}
