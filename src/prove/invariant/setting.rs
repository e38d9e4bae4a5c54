//! What every guess at an invariant starts from: the tick, some sampled runs, and a scope to write expressions in.

use std::cell::OnceCell;

use super::runs::{SampledRuns, span};
use super::text::{Tightness, Wording};
use crate::eval::Point;
use crate::expr::{ExprId, Interval, Slot};
use crate::kernel::invariant::{Enclosures, MOST_LISTED_MEMORY, REALS, SymbolicTick};
use crate::model::{Domain, Model, OutOfRange, Reads, ResolvedVariable, Scope};
use crate::prove::Sampled;
use crate::tick::{ClaimMachine, Machine, Obligation, Watch};

pub struct GuessSetting {
    pub obligation: Obligation,
    pub sampled: Sampled,
    pub machine: Machine,
    /// Its [`ClaimMachine::straying`].
    pub straying: Option<Slot>,
    pub tick: SymbolicTick,
    pub memory: Vec<Option<u32>>,
    /// The variables that wrap or clamp, and start within their ranges.
    pub in_range: Vec<usize>,
    pub scope: Scope,
    pub wording: Wording,
    runs: OnceCell<SampledRuns>,
}

impl GuessSetting {
    /// `None` if the tick is too large to be written as terms.
    pub fn new(obligation: &Obligation, sampled: &Sampled) -> Option<Self> {
        let (model, ClaimMachine { machine, straying, .. }) =
            (&obligation.model, obligation.staying_from(None).watching(Watch::Verdict));
        let memory = memory_bounds(&machine)?;
        let stays = |index: &usize| {
            let (variable, [lo, hi]) = (&model.state()[*index], span(&obligation.starts.extents[*index]));
            variable.bounds != OutOfRange::Free && variable.range()[0] <= lo && hi <= variable.range()[1]
        };
        Some(Self {
            obligation: obligation.clone(),
            sampled: *sampled,
            tick: SymbolicTick::new(&machine, &memory)?,
            machine,
            straying,
            memory,
            in_range: (0..model.state().len()).filter(stays).collect(),
            scope: model.0.scope.clone(),
            wording: Wording::new(model),
            runs: OnceCell::new(),
        })
    }

    pub fn model(&self) -> &Model {
        &self.obligation.model
    }

    /// For each of so many variables of the terms, the range in which its values mostly lie.
    pub fn usual(&self, variables: usize) -> Vec<Interval> {
        let of = |variable: &ResolvedVariable| match &variable.domain {
            Domain::Range { ends, .. } => Interval::new(ends[0].value, ends[1].value),
            Domain::Values { values, .. } => Interval::new(0.0, values.len() as f64),
        };
        let memory = self.memory.iter().map(|most| Interval::new(0.0, f64::from(most.unwrap_or(99)) + 1.0));
        let declared =
            self.model().state().iter().map(of).chain(memory).chain(self.model().disturbances().iter().map(of));
        declared.chain(std::iter::repeat(Interval::new(-1.0, 2.0))).take(variables).collect()
    }

    /// The predicate or number that a text is, if it reads only the state.
    pub fn parse(&mut self, text: &str, boolean: bool) -> Option<ExprId> {
        self.scope.typed(&text.into(), boolean, &[], Reads::REGION).ok()
    }

    pub fn write(&self, id: ExprId, least: Tightness) -> Option<String> {
        self.wording.write(&self.scope.graph, id, least)
    }

    /// The state variables that an expression reads. `None` if it reads anything else.
    pub fn variables_of(&self, id: ExprId) -> Option<Vec<usize>> {
        let slots = self.model().state_slots();
        self.scope.graph.slots_read([id]).into_iter().map(|slot| slots.iter().position(|each| *each == slot)).collect()
    }

    /// The values of some expressions in each of some states.
    pub fn values<'a>(&self, ids: &[ExprId], states: impl IntoIterator<Item = &'a Vec<f64>>) -> Vec<Vec<f64>> {
        let (mut point, slots) = (Point::new(&self.scope.graph), self.model().state_slots());
        let at = |state: &Vec<f64>| {
            point.set_all(&slots, state);
            ids.iter().map(|id| point.value(*id)).collect()
        };
        states.into_iter().map(at).collect()
    }

    pub fn value(&self, id: ExprId, state: &Vec<f64>) -> f64 {
        self.values(&[id], [state])[0][0]
    }

    pub fn runs(&self) -> &SampledRuns {
        self.runs.get_or_init(|| SampledRuns::new(&self.obligation, &self.machine, self.sampled.horizon))
    }
}

/// The most that each slot of the memory comes to, by raising the bounds until no tick exceeds them.
fn memory_bounds(machine: &Machine) -> Option<Vec<Option<u32>>> {
    let (first, count) = (machine.model.state().len(), machine.memory.len());
    let mut bounds = vec![Some(0); count];
    if count == 0 {
        return Some(bounds);
    }
    let tick = SymbolicTick::new(machine, &vec![None; count])?;
    let range = |most: &Option<u32>| Interval::new(0.0, most.map_or(f64::INFINITY, f64::from));
    loop {
        let before = bounds.clone();
        for (index, slot) in machine.memory.iter().enumerate() {
            let highest = |own: Interval| {
                let mut ranges = vec![REALS; tick.translator.variables];
                ranges[first..].iter_mut().zip(&bounds).for_each(|(each, most)| *each = range(most));
                ranges[first + index] = own;
                Enclosures::over(ranges).range(&tick.translator.terms, tick.after.slots[slot.index()]).hi
            };
            let Some(most) = bounds[index] else { continue };
            let listed = (0..=most.min(MOST_LISTED_MEMORY)).map(|value| highest(Interval::point(value.into())));
            let mut next = listed.fold(f64::from(most), f64::max);
            if next > MOST_LISTED_MEMORY.into() {
                next = next.max(highest(range(&None)));
            }
            // A count that another feeds on could rise for ever.
            let is_settled = next == f64::from(most) || most <= MOST_LISTED_MEMORY;
            bounds[index] = (next < 1e9 && is_settled).then(|| next.ceil() as u32);
        }
        if bounds == before {
            return Some(bounds);
        }
    }
}
