//! Inputs and motion: how the acting leaves and the plant move the state.

use std::sync::{Arc, OnceLock};

use super::acting::Candidates;
use super::{Machine, Tick};
use crate::eval::Call;
use crate::expr::{Binary, ExprId, Graph, Node, Slot, SlotKind};
use crate::model::{Domain, Integrator, Motion, OutOfRange, Rule};

/// The motion of one set of acting leaves, by state variable.
#[derive(PartialEq, Eq, Hash)]
struct Plan {
    /// The next value, with the predicate under which it applies.
    next: Vec<(usize, ExprId, ExprId)>,
    rates: Vec<(usize, ExprId)>,
}

/// The value of whichever guard holds, given that one does. It nests evenly, so that many stay shallow.
fn whichever(graph: &mut Graph, options: &[(ExprId, ExprId)]) -> (ExprId, ExprId) {
    let (left, right) = options.split_at(options.len() / 2);
    if left.is_empty() {
        return right[0];
    }
    let (left, right) = (whichever(graph, left), whichever(graph, right));
    (graph.or(left.0, right.0), graph.select(left.0, left.1, right.1))
}

/// `base + step * slope`.
fn along(graph: &mut Graph, base: ExprId, step: ExprId, slope: ExprId) -> ExprId {
    let change = graph.binary(Binary::Mul, step, slope);
    graph.binary(Binary::Add, base, change)
}

impl Tick<'_> {
    /// Where one of the candidates writes entry `index` of some part of its motion, and what it writes.
    fn written(
        &mut self,
        candidates: &Candidates,
        index: usize,
        part: fn(&Motion) -> &[(usize, ExprId)],
    ) -> Option<(ExprId, ExprId)> {
        let write = |(node, guard): &(usize, ExprId)| {
            part(&self.leaves[node].motion).iter().find(|write| write.0 == index).map(|write| (*guard, write.1))
        };
        let options: Vec<_> = candidates.iter().filter_map(write).collect();
        (!options.is_empty()).then(|| whichever(self.graph(), &options))
    }

    /// Gives each input the value that an acting leaf sets, else its default.
    pub fn set_inputs(&mut self) {
        let plan = |tick: &mut Self, candidates: &Candidates| -> Vec<(Slot, ExprId)> {
            let inputs = tick.model.inputs().iter().enumerate();
            inputs
                .map(|(index, input)| match tick.written(candidates, index, |motion| &motion.set) {
                    Some((guard, value)) => (input.slot, tick.graph().select(guard, value, input.default)),
                    None => (input.slot, input.default),
                })
                .collect()
        };
        self.for_each_plan(plan, |tick, writes| {
            tick.refuse_nan(&writes.iter().map(|write| write.1).collect::<Vec<_>>(), None, false);
            tick.program.assign(writes);
        });
    }

    /// Moves the state, and finishes the program.
    pub fn advance(mut self) -> Machine {
        self.for_each_acting(|tick, node, _| tick.call_closure(node));
        let mut doubtful = vec![false; self.model.state().len()];
        self.for_each_plan(Self::plan, |tick, plan| {
            for (variable, value) in tick.follow(plan) {
                doubtful[variable] |= !tick.is_surely_valid(variable, value);
            }
        });
        for (index, variable) in self.model.state().iter().enumerate() {
            if let Domain::Range { ids: [lo, hi], .. } = variable.domain {
                let graph = self.graph();
                let value = graph.read(variable.slot);
                let bounded = match variable.bounds {
                    OutOfRange::Free => value,
                    OutOfRange::Wrap => graph.add(Node::Wrap { value, lo, hi }),
                    OutOfRange::Clamp => graph.clamp(value, lo, hi),
                };
                self.program.set(variable.slot, bounded);
            }
            if doubtful[index] {
                self.refuse_invalid(index, true);
            }
        }
        let Self { model, program, stops, sites, memory, awaiting, tallies, node_statuses, .. } = self;
        let stops = stops.into_iter().collect();
        Machine {
            model: model.clone(),
            program: program.finish(),
            stops,
            sites: sites.into_iter().collect(),
            memory,
            awaiting,
            tallies,
            node_statuses,
            ignored: Vec::new(),
            tape: OnceLock::new(),
        }
    }

    fn call_closure(&mut self, node: usize) {
        let leaf = &self.leaves[&node];
        let Rule::Closures { closures, moves } = leaf.rule.clone() else { return };
        let results = moves.iter().map(|variable| self.closure_results[variable]).collect();
        let function = Arc::new(move |x: &nalgebra::DVector<f64>, results: &mut [f64]| {
            let next = (closures.f)(x);
            for (result, variable) in results.iter_mut().zip(&moves) {
                *result = if next.len() == x.len() { next[*variable] } else { f64::NAN };
            }
        });
        self.program.call(Call { name: leaf.name.clone(), arguments: self.model.state_slots(), results, function });
    }

    /// Each variable follows an acting leaf, else the plant. One that follows a `next` has rate 0, so it is held.
    fn plan(&mut self, candidates: &Candidates) -> Plan {
        let mut plan = Plan { next: Vec::new(), rates: Vec::new() };
        let plant = &self.model.0.plant;
        for index in 0..self.model.state().len() {
            let by_leaf = [
                self.written(candidates, index, |motion| &motion.next),
                self.written(candidates, index, |motion| &motion.rate),
            ];
            let graph = self.graph();
            let led = graph.any(&by_leaf.iter().flatten().map(|option| option.0).collect::<Vec<_>>());
            let unled = graph.not(led);
            let by_plant = [&plant.next, &plant.rate].map(|writes| {
                writes.iter().find(|write| write.0 == index && unled != Graph::FALSE).map(|write| (unled, write.1))
            });
            let [next, rate] = [0, 1].map(|part| {
                let options: Vec<_> = [by_leaf[part], by_plant[part]].into_iter().flatten().collect();
                (!options.is_empty()).then(|| whichever(graph, &options))
            });
            plan.next.extend(next.map(|(guard, value)| (index, guard, value)));
            plan.rates.extend(rate.map(|(guard, rate)| (index, graph.select(guard, rate, Graph::ZERO))));
        }
        plan
    }

    /// Writes the motion of a plan, and returns what the variables are given.
    fn follow(&mut self, plan: Plan) -> Vec<(usize, ExprId)> {
        let state = self.model.state();
        let stepped = self.integrate(&plan.rates);
        let mut next = plan.next;
        let assign = |tick: &mut Self, writes: &[(usize, ExprId)]| {
            tick.refuse_nan(&writes.iter().map(|write| write.1).collect::<Vec<_>>(), None, true);
            tick.program.assign(writes.iter().map(|(index, value)| (state[*index].slot, *value)).collect());
        };
        if self.model.0.substeps > 1 && !stepped.is_empty() {
            // Every `next` reads the state from before the first substep.
            for (_, guard, value) in &mut next {
                let guarded = self.graph().select(*guard, *value, Graph::ZERO);
                self.refuse_nan(&[guarded], None, true);
                let early = self.temporary(SlotKind::Unchecked, guarded);
                *value = self.graph().read(early);
            }
            (1..self.model.0.substeps).for_each(|_| assign(self, &stepped));
        }
        let mut writes = stepped;
        for (index, guard, value) in next {
            let integrated = writes.iter().position(|write| write.0 == index).map(|at| writes.remove(at).1);
            let otherwise = integrated.unwrap_or_else(|| self.graph().read(state[index].slot));
            writes.push((index, self.graph().select(guard, value, otherwise)));
        }
        assign(self, &writes);
        writes
    }

    /// The variables after one substep along `rates`.
    fn integrate(&mut self, rates: &[(usize, ExprId)]) -> Vec<(usize, ExprId)> {
        let model = self.model;
        let graph = self.graph();
        let part_of = |graph: &mut Graph, whole, parts: u32| {
            let divisor = graph.number(parts.into());
            if parts == 1 { whole } else { graph.binary(Binary::Div, whole, divisor) }
        };
        let step = part_of(graph, model.0.scope.names["dt"], model.0.substeps);
        let slots: Vec<Slot> = rates.iter().map(|(index, _)| model.state()[*index].slot).collect();
        let moved = |graph: &mut Graph, step, slopes: &[ExprId]| -> Vec<(Slot, ExprId)> {
            let each = |(slot, slope): (&Slot, &ExprId)| {
                let value = graph.read(*slot);
                (*slot, along(graph, value, step, *slope))
            };
            slots.iter().zip(slopes).map(each).collect()
        };
        let first: Vec<ExprId> = rates.iter().map(|rate| rate.1).collect();
        let result = match model.0.written.integrator {
            Integrator::Euler => moved(graph, step, &first),
            Integrator::Rk4 => {
                let (half, sixth, two) = (part_of(graph, step, 2), part_of(graph, step, 6), graph.number(2.0));
                let (mut slopes, mut sum) = (first.clone(), first.clone());
                for (length, is_doubled) in [(half, true), (half, true), (step, false)] {
                    let probe = moved(graph, length, &slopes);
                    slopes = graph.substitute(&first, &probe);
                    for (sum, slope) in sum.iter_mut().zip(&slopes) {
                        *sum = if is_doubled {
                            along(graph, *sum, two, *slope)
                        } else {
                            graph.binary(Binary::Add, *sum, *slope)
                        };
                    }
                }
                moved(graph, sixth, &sum)
            }
        };
        rates.iter().zip(result).map(|(rate, (_, value))| (rate.0, value)).collect()
    }
}
