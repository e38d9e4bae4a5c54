//! The values of a claim's parts in each tick of a run, for a reader who asks why it holds or fails there.

use super::{Detail, Environment, Listening, Machine, Tick};
use crate::expr::{ExprId, Slot, SlotKind};
use crate::model::{Model, Tree};

/// A machine that goes on whatever the root returns, and leaves the value of each term in a slot.
#[derive(Debug)]
pub struct TermMachine {
    machine: Machine,
    slots: Vec<Slot>,
}

impl TermMachine {
    /// Each term comes with whether it is read after the tick's instant effects, as `ensures` is.
    pub fn new(model: &Model, tree: &Tree, terms: &[(ExprId, bool)]) -> Self {
        let claims: Vec<ExprId> = terms.iter().map(|term| term.0).collect();
        let mut tick = Tick::listening(model, tree, Detail::Watched, Listening { claims: &claims, marks: &[] });
        tick.set_inputs();
        let keep = |&(term, after_effects): &(ExprId, bool)| {
            let value = if after_effects { tick.recall(term) } else { tick.observe(term) };
            let value = tick.graph().stored(value);
            tick.temporary(SlotKind::Unchecked, value)
        };
        let slots = terms.iter().map(keep).collect();
        Self { machine: tick.advance(), slots }
    }

    /// The values of each term in the ticks up to `last`. They are NaN once the run has diverged.
    pub fn follow(&self, start: &[f64], environment: impl Fn(u64) -> Environment, last: u64) -> Vec<Vec<f64>> {
        let (mut point, mut terms) = (self.machine.start(start), vec![Vec::new(); self.slots.len()]);
        for tick in 0..=last {
            self.slots.iter().for_each(|slot| point.set(*slot, f64::NAN));
            let has_diverged = self.machine.tick_in(&mut point, &environment(tick)).is_some();
            terms.iter_mut().zip(&self.slots).for_each(|(values, slot)| values.push(point.get(*slot)));
            if has_diverged {
                break;
            }
        }
        terms.iter_mut().for_each(|values| values.resize(last as usize + 1, f64::NAN));
        terms
    }
}
