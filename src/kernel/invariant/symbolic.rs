//! Runs a tick program on variables, which gives the next state as terms of this one.

use std::collections::BTreeMap;

use super::sizes;
use super::terms::{TermId, Terms};
use super::translate::{TermReading, TermStore, Translated, Translator, is_below};
use crate::eval::{Exit, Step, StopId};
use crate::expr::{ExprId, Graph};
use crate::model::{Domain, ResolvedVariable};
use crate::tick::{Machine, Stop};

/// Memory that counts no higher than this is taken to hold whole numbers. Any other may hold any real.
pub const MOST_LISTED_MEMORY: u32 = 16;
/// A program is given up after so many visits of its blocks, times the size of its store.
const MOST_WORK: usize = 20_000_000;
const MOST_VISITS: usize = 20_000;

/// The runs that have come to some block.
#[derive(Clone)]
struct SymbolicArrival {
    /// The formulas that hold of them, in the order in which they were tested.
    path: Vec<TermId>,
    store: TermStore,
}

/// One tick from any state. Variable i stands for state variable i, and those after them for the memory.
#[derive(Clone)]
pub struct SymbolicTick {
    pub translator: Translator,
    pub before: TermStore,
    /// What the slots hold afterwards, where the run `goes_on`.
    pub after: TermStore,
    pub goes_on: TermId,
    /// That each continuous disturbance lies in its range.
    pub disturbed: Vec<TermId>,
    /// Each way in which a tick can end badly. One without a stop takes an operation outside its domain, or overflows.
    pub breaches: Vec<(TermId, Option<StopId>)>,
}

impl SymbolicTick {
    /// `memory` is the most that each slot of the memory holds, where that is bounded.
    /// `None` if the program is too large, has a loop that does not end, or calls a closure.
    pub fn new(machine: &Machine, memory: &[Option<u32>]) -> Option<Self> {
        let (graph, model) = (&machine.program.graph, &machine.model);
        let mut translator = Translator::new();
        let variables: Vec<TermId> =
            (0..model.state().len() + memory.len()).map(|_| translator.new_variable()).collect();
        let store = TermStore {
            slots: vec![Terms::ZERO; graph.slot_count()],
            sizes: vec![sizes::OF_VARIABLES; graph.slot_count()],
            choices: vec![Vec::new(); graph.choice_count()],
        };
        let mut tick = Self {
            translator,
            before: store.clone(),
            after: store,
            goes_on: Terms::FALSE,
            disturbed: Vec::new(),
            breaches: Vec::new(),
        };
        for (declared, variable) in model.state().iter().zip(&variables) {
            tick.declare(graph, declared, *variable)?;
        }
        for ((slot, most), variable) in machine.memory.iter().zip(memory).zip(&variables[model.state().len()..]) {
            let listed = most.filter(|most| *most <= MOST_LISTED_MEMORY);
            let values =
                listed.map(|most| (0..=most).map(|value| tick.translator.terms.number(value)).collect::<Vec<_>>());
            tick.before.slots[slot.index()] =
                values.map_or(*variable, |values| tick.translator.one_of(*variable, 0, &values));
        }
        for declared in model.disturbances() {
            let variable = tick.translator.new_variable();
            tick.declare(graph, declared, variable)?;
            if let Domain::Range { ids, .. } = &declared.domain {
                let ends = tick.constants(graph, ids).filter(|ends| ends[0] == ends[1] || is_below(graph, *ids))?;
                let in_range = tick.translator.terms.between(ends[0], variable, ends[1]);
                tick.disturbed.push(in_range);
            }
        }
        tick.run(machine)?;
        Some(tick)
    }

    /// The program makes sure that a discrete variable always holds one of its values.
    fn declare(&mut self, graph: &Graph, declared: &ResolvedVariable, variable: TermId) -> Option<()> {
        declared.range().iter().all(|end| end.abs() < sizes::OF_VARIABLES).then_some(())?;
        self.before.slots[declared.slot.index()] = match &declared.domain {
            Domain::Range { .. } => variable,
            Domain::Values { ids, .. } => {
                let values = self.constants(graph, ids)?;
                self.translator.one_of(variable, 0, &values)
            }
        };
        Some(())
    }

    /// `None` if one of the constants may be undefined.
    pub fn constants(&mut self, graph: &Graph, ids: &[ExprId]) -> Option<Vec<TermId>> {
        let mut reading = TermReading::new(graph, &self.before);
        let mut constant = |id: &ExprId| {
            graph.constant(*id)?.bounds?;
            let translated = self.translator.translate(&mut reading, *id)?;
            // `Pow` stands for a power only where its base is not negative.
            let mut nowhere = super::Enclosures::over(vec![super::REALS; self.translator.variables]);
            (nowhere.truth(&self.translator.terms, translated.undefined) == Some(false)).then_some(translated.term)
        };
        ids.iter().map(&mut constant).collect()
    }

    /// Takes the blocks in order. The runs that come to a block by different ways are joined.
    fn run(&mut self, machine: &Machine) -> Option<()> {
        let (graph, blocks) = (&machine.program.graph, &machine.program.blocks);
        let mut waiting = BTreeMap::from([(0, vec![SymbolicArrival { path: Vec::new(), store: self.before.clone() }])]);
        for _ in 0..MOST_VISITS.min(MOST_WORK / (1 + graph.slot_count() + graph.choice_count())) {
            let Some((at, arrivals)) = waiting.pop_first() else { return Some(()) };
            let mut here = arrivals.into_iter().rev().reduce(|later, earlier| self.join(earlier, later))?;
            (!self.translator.terms.is_unwieldy).then_some(())?;
            let Some(block) = blocks.get(at) else {
                (self.goes_on, self.after) = (self.translator.terms.all(here.path.into_iter().rev()), here.store);
                continue;
            };
            block.steps.iter().try_for_each(|step| self.step(graph, step, &mut here))?;
            let ways = match &block.exit {
                Exit::Jump(to) => vec![(to.0, Terms::TRUE)],
                Exit::Next => vec![(blocks.len(), Terms::TRUE)],
                Exit::Branch { condition, yes, no } => {
                    let holds = self.evaluate(graph, &[*condition], &here)?[0].term;
                    vec![(yes.0, holds), (no.0, self.translator.terms.not(holds))]
                }
                Exit::Switch { choice, cases, otherwise } => {
                    let terms = &mut self.translator.terms;
                    let listed = |(value, holds): &(u32, TermId)| {
                        Some((cases.iter().find(|case| case.0 == *value)?.1.0, *holds))
                    };
                    let mut ways: Vec<_> = here.store.choices[choice.index()].iter().filter_map(listed).collect();
                    let is_listed = terms.any(ways.iter().map(|way| way.1));
                    ways.push((otherwise.0, terms.not(is_listed)));
                    ways
                }
                Exit::Stop(stop) => {
                    if !matches!(machine.stop(*stop), Stop::Success | Stop::Met) {
                        self.breach(Terms::TRUE, &here, Some(*stop));
                    }
                    Vec::new()
                }
            };
            for (to, holds) in ways {
                let (terms, mut way) = (&mut self.translator.terms, here.clone());
                way.path.extend(terms.conjuncts(holds).into_iter().filter(|each| !here.path.contains(each)));
                if terms.all(way.path.clone()) != Terms::FALSE {
                    waiting.entry(to).or_default().push(way);
                }
            }
        }
        None
    }

    fn step(&mut self, graph: &Graph, step: &Step, here: &mut SymbolicArrival) -> Option<()> {
        match step {
            Step::Assign(writes) => {
                let values = self.evaluate(graph, &writes.iter().map(|write| write.1).collect::<Vec<_>>(), here)?;
                for ((slot, _), value) in writes.iter().zip(values) {
                    (here.store.slots[slot.index()], here.store.sizes[slot.index()]) = (value.term, value.size);
                }
            }
            Step::Draw(draw) => {
                let (values, selector) = (self.evaluate(graph, &draw.values, here)?, self.translator.new_variable());
                let options: Vec<TermId> = values.iter().map(|value| value.term).collect();
                here.store.slots[draw.slot.index()] = self.translator.one_of(selector, 0, &options);
                here.store.sizes[draw.slot.index()] = values.iter().map(|value| value.size).fold(0.0, f64::max);
                // A loop that only a draw ends would never be done with.
                (!draw.steers_loop).then_some(())?;
            }
            Step::Choose(choice, value) => here.store.choices[choice.index()] = vec![(*value, Terms::TRUE)],
            Step::Mark(_) => {}
            Step::Call(_) => return None,
        }
        Some(())
    }

    fn evaluate(&mut self, graph: &Graph, ids: &[ExprId], here: &SymbolicArrival) -> Option<Vec<Translated>> {
        let (mut reading, mut values) = (TermReading::new(graph, &here.store), Vec::new());
        for id in ids {
            let translated = self.translator.translate(&mut reading, *id)?;
            for undefined in self.translator.terms.disjuncts(translated.undefined) {
                self.breach(undefined, here, None);
            }
            values.push(translated);
        }
        Some(values)
    }

    /// The latest test comes first, since it says what the breach is.
    fn breach(&mut self, condition: TermId, here: &SymbolicArrival, stop: Option<StopId>) {
        let formula = self.translator.terms.all([condition].into_iter().chain(here.path.iter().rev().copied()));
        self.breaches.push((formula, stop));
    }

    /// No run is in both, since they parted at some test.
    fn join(&mut self, mut a: SymbolicArrival, mut b: SymbolicArrival) -> SymbolicArrival {
        let terms = &mut self.translator.terms;
        let shared = a.path.iter().zip(&b.path).take_while(|(a, b)| a == b).count();
        let [is_a, is_b] = [&mut a, &mut b].map(|each| terms.all(each.path.split_off(shared)));
        let is_either = terms.any([is_a, is_b]);
        a.path.extend(terms.conjuncts(is_either));
        a.store.sizes.iter_mut().zip(b.store.sizes).for_each(|(own, other)| *own = own.max(other));
        for (own, other) in a.store.slots.iter_mut().zip(b.store.slots) {
            *own = terms.choose(is_a, *own, other);
        }
        for (own, other) in a.store.choices.iter_mut().zip(b.store.choices).filter(|(own, other)| *own != other) {
            let mut both: BTreeMap<u32, [TermId; 2]> =
                own.iter().map(|case| (case.0, [case.1, Terms::FALSE])).collect();
            other.iter().for_each(|case| both.entry(case.0).or_insert([Terms::FALSE; 2])[1] = case.1);
            *own = both.into_iter().map(|(value, [yes, no])| (value, terms.choose(is_a, yes, no))).collect();
        }
        a
    }
}
