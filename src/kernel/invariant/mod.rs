//! Verifies a proof by an invariant. This file is the argument, given that a [`SymbolicTick`] says what a tick does
//! and that a [`Refuter`] refutes only formulas that hold nowhere.
//!
//! A [`Conjecture`] names a set I of states. Its [`Questions`] ask for a state that shows one of these to be false:
//!
//! 1. every start is in I;
//! 2. no tick from I ends badly, or takes an operation outside its domain; and
//! 3. each tick from I after which the run goes on leads into I.
//!
//! If all are refuted, then by induction no run from a start ever ends badly. With a [`Decrease`] of V, I includes
//! that V ≤ `most`, and with W = V − `least`:
//!
//! 4. a run goes on only from states of I where W ≥ 0; and
//! 5. such a tick leaves W negative, or at most `factor` · W − `step`.
//!
//! So W is negative after a number of ticks that these figures bound, and the next tick ends the run. Where a goal must
//! stay, (4) is instead that the goal holds where W < 0, and by (5) W then stays negative. Last, I may be
//! unbounded, where exact arithmetic has no trouble but floats overflow. So:
//!
//! 6. far out, a tick from I adds at most 10⁻¹² of a variable's [`ceiling`] to its size; and
//! 7. below the ceilings, no operation of a tick from I comes near to overflowing.
//!
//! The starts and the ranges lie far below the ceilings, so no run reaches one in 10¹¹ ticks, which is more than
//! btspace can simulate.

mod enclose;
mod functions;
mod refute;
mod sizes;
mod symbolic;
mod taylor;
mod terms;
#[cfg(test)]
mod tests;
mod translate;

use dashu_ratio::RBig;
use serde::{Deserialize, Serialize};

pub(crate) use enclose::Enclosures;
pub(crate) use functions::REALS;
pub(crate) use refute::{Face, FormulaOutline, Inference, Refuter, Shear, Situation, sheared};
pub(crate) use symbolic::{MOST_LISTED_MEMORY, SymbolicTick};
pub(crate) use taylor::{Taylor, position};
pub(crate) use terms::{Term, TermId, Terms, bit, exactly};
use translate::{TermReading, is_below};

use super::{ProofMethod, Verified};
use crate::eval::StopId;
use crate::expr::{ExprId, Graph, Interval, Node, Slot};
use crate::model::{Domain, Extent, Reads, Region, Scope};
use crate::progress::Progress;
use crate::tick::{ClaimMachine, Machine, Obligation, Watch};

/// What is said to hold in every tick.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Conjecture {
    /// A predicate of the state, as in a model file.
    pub invariant: String,
    /// The state variables that also stay within their ranges.
    pub in_range: Vec<usize>,
    /// The most that each slot of the memory holds, where that is bounded. None is ever negative.
    pub memory: Vec<Option<u32>>,
    /// For each state variable, the level of its [`ceiling`]. It may grow as fast as those of lower levels are large.
    pub levels: Vec<u8>,
    pub decrease: Option<Decrease>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Decrease {
    /// V, as in a model file.
    pub function: String,
    pub least: f64,
    pub most: f64,
    pub factor: f64,
    pub step: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct InvariantProof {
    pub conjecture: Conjecture,
    /// One for each of the [`Questions::of_starts`], and one for each of the [`Questions::of_ticks`].
    pub starts: Vec<Vec<Inference>>,
    pub ticks: Vec<Vec<Inference>>,
}

/// What a state would show that answers a question. Parts of the invariant are counted as by [`parts`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ConjectureFlaw {
    StartsOutside(usize),
    StartsAbove,
    StartsOutOfRange,
    /// Without a stop, an operation is undefined or overflows.
    EndsBadly(Option<StopId>),
    Leaves(usize),
    LeavesRange,
    GoesOnBelow,
    Strays,
    DoesNotDecrease,
    /// The state variable of this index grows too fast.
    Grows(usize),
}

/// No start, and no end of a range that a variable keeps to, may be larger.
const FARTHEST: f64 = 1e19;

pub fn ceiling(level: u8) -> Option<f64> {
    [1e20, 1e40, 1e60, 1e80].get(usize::from(level)).copied()
}

/// The conjuncts of a predicate, each as a predicate and the truth that it must have.
pub fn parts(graph: &Graph, predicate: ExprId) -> Vec<(ExprId, bool)> {
    let (mut found, mut waiting) = (indexmap::IndexSet::new(), vec![(predicate, true)]);
    let mut seen = rustc_hash::FxHashSet::default();
    while let Some((id, truth)) = waiting.pop() {
        match (graph.node(id), truth) {
            _ if !seen.insert((id, truth)) => {}
            (Node::Not(a), _) => waiting.push((a, !truth)),
            (Node::And(a, b), true) | (Node::Or(a, b), false) => waiting.extend([(b, truth), (a, truth)]),
            _ => drop(found.insert((id, truth))),
        }
    }
    found.into_iter().collect()
}

impl Decrease {
    /// The first tick in which W must be negative. `None` if the figures show no such thing.
    pub fn ticks(&self) -> Option<u64> {
        const MOST_COUNTED: u64 = 1 << 22;
        let [least, most, factor, step] = [self.least, self.most, self.factor, self.step].map(Interval::point);
        let is_sound = self.least <= self.most && (0.0..=1.0).contains(&self.factor) && self.step > 0.0;
        let mut height = Some(most - least).filter(|height| is_sound && height.is_finite() && step.is_finite())?;
        let mut ticks = 0;
        while height.hi >= 0.0 && self.factor < 1.0 && ticks < MOST_COUNTED {
            (height, ticks) = (factor * Interval::point(height.hi) - step, ticks + 1);
        }
        let more = if height.hi < 0.0 { 0.0 } else { height.divide(step)?.hi.floor() + 1.0 };
        (more < 1e15).then(|| ticks + more as u64)
    }
}

impl InvariantProof {
    pub(super) fn verify(&self, obligation: &Obligation, progress: &Progress) -> Result<Verified, String> {
        let settles = obligation.stays && self.conjecture.decrease.is_some();
        let watched = if settles { obligation.staying_from(None) } else { obligation.clone() }.watching(Watch::Verdict);
        let verified = self.verify_from(&watched, Some(&obligation.starts), progress)?;
        if settles && verified.ticks.zip(obligation.stays_from).is_none_or(|(proved, asked)| proved > asked) {
            return Err("it does not show that the goal stays in time".to_owned());
        }
        Ok(Verified { ticks: verified.ticks.filter(|_| obligation.must_end), ..verified })
    }

    /// Without `starts`, what it returns holds of the runs from every state of I, and nothing is shown of any start.
    pub fn verify_from(
        &self,
        ClaimMachine { machine, straying, .. }: &ClaimMachine,
        starts: Option<&Region>,
        progress: &Progress,
    ) -> Result<Verified, String> {
        let too_large = || "its tick is too large to verify an invariant of".to_owned();
        let tick = SymbolicTick::new(machine, &self.conjecture.memory).ok_or_else(too_large)?;
        let mut questions = Questions::new(machine, tick, &self.conjecture)?;
        let mut lists =
            vec![(questions.of_ticks(machine, *straying, &self.conjecture).ok_or_else(too_large)?, &self.ticks)];
        if let Some(starts) = starts {
            lists.push((questions.of_starts(machine, starts).ok_or_else(too_large)?, &self.starts));
        }
        let (variables, mut sets) = (questions.tick.translator.variables, 0);
        let cut = self
            .ticks
            .iter()
            .flatten()
            .filter_map(|each| if let Inference::Cut(variable, _) = each { Some(bit(*variable)) } else { None });
        let read = questions.parts.iter().map(|part| part.0.before).chain([questions.is_low]);
        let needed = cut
            .chain(read.map(|formula| questions.tick.translator.terms.facts(formula).reads))
            .fold(0, |all, each| all | each);
        let ignored = (0..machine.model.state().len()).filter(|variable| needed & bit(*variable) == 0).collect();
        let mut refuter = Refuter::new(questions.tick.translator.terms);
        for (asked, answers) in lists {
            let mut holds = |((_, formula), answer): (&(ConjectureFlaw, TermId), &Vec<Inference>)| {
                sets += answer.iter().filter(|inference| matches!(inference, Inference::Close(_))).count();
                refuter.refutes(*formula, variables, answer, || !progress.is_cancelled())
            };
            if asked.len() != answers.len() || !asked.iter().zip(answers).all(&mut holds) {
                return Err(format!(
                    "it does not show that `{}` is an invariant that proves the claim",
                    self.conjecture.invariant
                ));
            }
        }
        let mut verified = Verified { sets, ignored, methods: vec![ProofMethod::Invariant], ..Verified::default() };
        if let Some(decrease) = &self.conjecture.decrease {
            verified.ticks = Some(decrease.ticks().ok_or("its decrease bounds no time")?);
            verified.methods.push(ProofMethod::Decrease);
        }
        Ok(Verified { conjecture: Some(self.conjecture.clone()), ..verified })
    }
}

/// A formula of the state before a tick, and the same of the state after it.
#[derive(Clone, Copy)]
pub struct Twice {
    pub before: TermId,
    pub after: TermId,
}

/// A conjecture in terms of a tick.
pub struct Questions {
    pub tick: SymbolicTick,
    graph: Graph,
    /// Each part of the invariant. For a comparison, also the number that is negative where it fails.
    pub parts: Vec<(Twice, Option<Twice>)>,
    ranges: Vec<Twice>,
    /// V.
    pub function: Option<Twice>,
    /// That V ≤ `most`.
    is_low: TermId,
}

impl Questions {
    /// `tick` is that of the machine with the conjecture's memory.
    pub fn new(machine: &Machine, tick: SymbolicTick, conjecture: &Conjecture) -> Result<Self, String> {
        // The program's graph begins with the model's.
        let mut scope: Scope = machine.model.0.scope.clone();
        scope.graph = machine.program.graph.clone();
        let mut read = |text: &String, boolean| {
            let id = scope.typed(&text.into(), boolean, &[], Reads::REGION);
            id.map_err(|error| format!("`{text}` is no expression of this model: {}", error.message()))
        };
        let invariant = read(&conjecture.invariant, true)?;
        let function = conjecture.decrease.as_ref().map(|decrease| read(&decrease.function, false)).transpose()?;
        let (ranges, is_low) = (Vec::new(), Terms::TRUE);
        let mut questions = Self { tick, graph: scope.graph, parts: Vec::new(), ranges, function: None, is_low };
        let fits =
            conjecture.memory.len() == machine.memory.len() && conjecture.levels.len() == machine.model.state().len();
        let filled = fits.then(|| questions.fill(machine, conjecture, invariant, function)).flatten();
        filled.map(|()| questions).ok_or_else(|| "its invariant does not fit this model".to_owned())
    }

    fn fill(
        &mut self,
        machine: &Machine,
        conjecture: &Conjecture,
        invariant: ExprId,
        function: Option<ExprId>,
    ) -> Option<()> {
        for (part, truth) in parts(&self.graph, invariant) {
            let holds = if truth { part } else { self.graph.not(part) };
            let room = match self.graph.node(part) {
                Node::Less(a, b) => {
                    let room = self.graph.binary(
                        crate::expr::Binary::Sub,
                        if truth { b } else { a },
                        if truth { a } else { b },
                    );
                    Some(self.twice(room)?)
                }
                _ => None,
            };
            let holds = self.twice(holds)?;
            self.parts.push((holds, room));
        }
        for index in &conjecture.in_range {
            let variable = machine.model.state().get(*index)?;
            let Domain::Range { ids, .. } = &variable.domain else { return None };
            variable.range().iter().all(|end| end.abs() <= FARTHEST).then_some(())?;
            let ends = self.tick.constants(&self.graph, ids)?;
            self.limit(variable.slot.index(), |terms, value| terms.between(ends[0], value, ends[1]));
        }
        for (slot, most) in machine.memory.iter().zip(&conjecture.memory) {
            self.limit(slot.index(), |terms, value| match *most {
                None => terms.at_most(Terms::ZERO, value),
                Some(most) if most > MOST_LISTED_MEMORY => {
                    let most = terms.number(most);
                    terms.between(Terms::ZERO, value, most)
                }
                Some(most) => {
                    let listed: Vec<TermId> = (0..=most).map(|each| terms.number(each)).collect();
                    is_among(terms, value, &listed)
                }
            });
        }
        if let Some((function, decrease)) = function.zip(conjecture.decrease.as_ref()) {
            let (function, most) = (self.twice(function)?, self.tick.translator.float(decrease.most)?);
            (self.function, self.is_low) = (Some(function), self.terms().at_most(function.before, most));
        }
        Some(())
    }

    fn terms(&mut self) -> &mut Terms {
        &mut self.tick.translator.terms
    }

    /// Where it is undefined, the expression has the value of its total functions. That is a set or a V as good as any.
    fn twice(&mut self, id: ExprId) -> Option<Twice> {
        let SymbolicTick { translator, before, after, .. } = &mut self.tick;
        let [before, after] =
            [before, after].map(|store| translator.translate(&mut TermReading::new(&self.graph, store), id));
        Some(Twice { before: before?.term, after: after?.term })
    }

    fn limit(&mut self, slot: usize, holds: impl Fn(&mut Terms, TermId) -> TermId) {
        let values = [self.tick.before.slots[slot], self.tick.after.slots[slot]];
        let [before, after] = values.map(|value| holds(self.terms(), value));
        self.ranges.push(Twice { before, after });
    }

    /// Puts what is `given` after each question's own formulas, and drops those that are plainly false.
    fn asked(
        &mut self,
        questions: Vec<(ConjectureFlaw, Vec<TermId>)>,
        given: Vec<TermId>,
    ) -> Option<Vec<(ConjectureFlaw, TermId)>> {
        let (given, mut seen) = ([given, self.tick.disturbed.clone()].concat(), rustc_hash::FxHashSet::default());
        let whole = |(flaw, own): (ConjectureFlaw, Vec<TermId>)| {
            (flaw, self.terms().all(own.into_iter().chain(given.iter().copied())))
        };
        let asked =
            questions.into_iter().map(whole).filter(|(_, formula)| *formula != Terms::FALSE && seen.insert(*formula));
        Some(asked.collect()).filter(|_| !self.terms().is_unwieldy)
    }

    /// The questions of (1).
    pub fn of_starts(&mut self, machine: &Machine, starts: &Region) -> Option<Vec<(ConjectureFlaw, TermId)>> {
        let mut given = Vec::new();
        for ((variable, extent), exact) in machine.model.state().iter().zip(&starts.extents).zip(&starts.exact_ends) {
            let value = self.tick.before.slots[variable.slot.index()];
            let constants = match extent {
                Extent::Pinned(only) => std::slice::from_ref(only),
                Extent::Range(ends) => ends,
                Extent::Values(values) => values,
            };
            let (first, last) = (*constants.first()?, *constants.last()?);
            let exact = exact.filter(|ids| ids.map(|id| self.graph.constant(id)) == [Some(first), Some(last)]);
            given.push(match &variable.domain {
                Domain::Values { values, ids } => {
                    let ids: Vec<ExprId> =
                        values.iter().zip(ids).filter(|each| constants.contains(each.0)).map(|each| *each.1).collect();
                    let listed = self.tick.constants(&self.graph, &ids)?;
                    is_among(self.terms(), value, &listed)
                }
                Domain::Range { .. } => {
                    let span = Some(first.bounds?.hull(last.bounds?)).filter(|span| span.magnitude() <= FARTHEST)?;
                    let ends = match exact.filter(|ids| ids[0] == ids[1] || is_below(&self.graph, *ids)) {
                        Some(ids) => self.tick.constants(&self.graph, &ids)?,
                        None => vec![self.tick.translator.float(span.lo)?, self.tick.translator.float(span.hi)?],
                    };
                    self.terms().between(ends[0], value, ends[1])
                }
            });
        }
        for slot in &machine.memory {
            let value = self.tick.before.slots[slot.index()];
            given.push(self.terms().equal(value, Terms::ZERO));
        }
        if let Some(from) = starts.from {
            let from = self.tick.translator.translate(&mut TermReading::new(&self.graph, &self.tick.before), from)?;
            given.push(self.terms().any([from.term, from.undefined]));
        }
        let parts =
            self.parts.iter().enumerate().map(|(index, part)| (ConjectureFlaw::StartsOutside(index), part.0.before));
        let ranges = self.ranges.iter().map(|range| (ConjectureFlaw::StartsOutOfRange, range.before));
        let wanted: Vec<(ConjectureFlaw, TermId)> =
            ranges.chain(parts).chain([(ConjectureFlaw::StartsAbove, self.is_low)]).collect();
        let questions = wanted.into_iter().map(|(flaw, holds)| (flaw, vec![self.terms().not(holds)])).collect();
        self.asked(questions, given)
    }

    /// The questions of (2) to (7).
    pub fn of_ticks(
        &mut self,
        machine: &Machine,
        straying: Option<Slot>,
        conjecture: &Conjecture,
    ) -> Option<Vec<(ConjectureFlaw, TermId)>> {
        let goes_on = self.tick.goes_on;
        let mut questions: Vec<(ConjectureFlaw, Vec<TermId>)> = Vec::new();
        let placeholder = self.tick.translator.is_below_ceilings();
        let terms = &mut self.tick.translator.terms;
        let state = machine.model.state().iter().zip(&conjecture.levels).enumerate();
        let continuous: Vec<_> = state.filter(|(_, (variable, _))| !variable.is_discrete()).collect();
        let mut below_ceilings = Vec::new();
        for (_, (variable, level)) in &continuous {
            let [lo, hi] = [exactly(-ceiling(**level)?)?, exactly(ceiling(**level)?)?].map(|end| terms.number(end));
            below_ceilings.push((**level, terms.between(lo, self.tick.before.slots[variable.slot.index()], hi)));
        }
        let below_all = terms.all(below_ceilings.iter().map(|each| each.1));
        for (index, (holds, room)) in self.parts.iter().enumerate() {
            // A comparison that holds before and fails after has lost room. Saying so lets what stays the same cancel.
            let loses_room = room.map_or(Terms::TRUE, |room| terms.less(room.after, room.before));
            questions.push((ConjectureFlaw::Leaves(index), vec![terms.not(holds.after), loses_room, goes_on]));
        }
        for (formula, stop) in &self.tick.breaches {
            let formula = terms.rewrite(*formula, |_, id, _| (id == placeholder).then_some(below_all))[formula];
            questions.push((ConjectureFlaw::EndsBadly(*stop), vec![formula]));
        }
        questions.extend(
            self.ranges.iter().map(|range| (ConjectureFlaw::LeavesRange, vec![terms.not(range.after), goes_on])),
        );
        if let Some((function, decrease)) = self.function.zip(conjecture.decrease.as_ref()) {
            let (least, factor, step) = (exactly(decrease.least)?, exactly(decrease.factor)?, exactly(decrease.step)?);
            let [before, after] = [function.before, function.after].map(|v| terms.sum(-&least, [(v, RBig::ONE)]));
            let allowed = terms.sum(-step, [(before, factor)]);
            let is_below = terms.negative(before);
            questions.push(match straying {
                Some(slot) => (
                    ConjectureFlaw::Strays,
                    vec![terms.less(Terms::ZERO, self.tick.after.slots[slot.index()]), is_below, goes_on],
                ),
                None => (ConjectureFlaw::GoesOnBelow, vec![is_below, goes_on]),
            });
            questions.push((
                ConjectureFlaw::DoesNotDecrease,
                vec![terms.less(allowed, after), terms.at_most(Terms::ZERO, after), goes_on],
            ));
        }
        for &(index, (variable, level)) in continuous.iter().filter(|each| !conjecture.in_range.contains(&each.0)) {
            let lower = below_ceilings.iter().filter(|other| other.0 < *level).map(|other| other.1);
            let given: Vec<TermId> = [goes_on].into_iter().chain(lower).collect();
            let [far, step] =
                [exactly(ceiling(*level)? / 2.0)?, exactly(ceiling(*level)? * 1e-12)?].map(|each| terms.number(each));
            for sign in [RBig::ONE, RBig::NEG_ONE] {
                let [before, after] = [&self.tick.before, &self.tick.after]
                    .map(|store| terms.scaled(store.slots[variable.slot.index()], sign.clone()));
                let outwards = terms.minus(after, before);
                questions.push((
                    ConjectureFlaw::Grows(index),
                    [vec![terms.less(step, outwards), terms.less(far, after)], given.clone()].concat(),
                ));
            }
        }
        let parts = self.parts.iter().map(|part| part.0.before);
        let given =
            [self.is_low].into_iter().chain(parts).chain(self.ranges.iter().map(|range| range.before)).collect();
        self.asked(questions, given)
    }
}

fn is_among(terms: &mut Terms, value: TermId, listed: &[TermId]) -> TermId {
    let is_each: Vec<TermId> = listed.iter().map(|each| terms.equal(value, *each)).collect();
    terms.any(is_each)
}
