//! Puts a conjecture to the test: answers its questions, one situation at a time.

use std::rc::Rc;

use super::answer::{Answer, EFFORT_IN_WORK, Inquiry};
use super::coordinates::{Coordinates, values_at};
use super::setting::GuessSetting;
use crate::expr::Interval;
use crate::kernel::invariant::{
    Conjecture, ConjectureFlaw, Inference, InvariantProof, Questions, Refuter, TermId, Terms, bit, ceiling,
};

/// A variable that is not shown to grow slowly within so many inferences is taken to grow fast.
const MOST_FOR_GROWTH: usize = 2000;
const MOST_AT_ONCE: usize = 32;

/// A state that a conjecture gets wrong.
#[derive(Clone, Debug)]
pub struct Rebuttal {
    pub flaw: ConjectureFlaw,
    pub state: Vec<f64>,
    /// The state after the tick, if the run goes on, and the disturbances in that tick.
    pub next: Vec<f64>,
    pub disturbances: Vec<f64>,
    /// Otherwise the conjecture may be right there, with too little to spare.
    pub is_certain: bool,
}

pub enum TrialFinding {
    Holds(Box<InvariantProof>),
    Fails(Rebuttal),
    /// Its questions cannot be put.
    Unfit,
}

pub struct ConjectureTrial {
    conjecture: Conjecture,
    refuter: Refuter,
    /// Those of the starts come first.
    questions: Vec<(ConjectureFlaw, TermId)>,
    of_starts: usize,
    answers: Vec<Option<Vec<Inference>>>,
    /// The questions that are being answered, each with the work that it has had.
    inquiries: Vec<(usize, Inquiry, u64)>,
    /// The flaw that is most likely, and so is looked for first.
    suspected: Option<ConjectureFlaw>,
    /// The state before and after the tick, and the disturbances.
    observed: [Vec<TermId>; 3],
    /// The variables that each part of the invariant reads, those that V does, and the continuous disturbances.
    reads: (Vec<u64>, u64, u64),
    usual: Vec<Interval>,
    coordinates: Option<Rc<Coordinates>>,
}

impl ConjectureTrial {
    pub fn new(
        setting: &GuessSetting,
        conjecture: Conjecture,
        suspected: Option<ConjectureFlaw>,
        work: &mut u64,
    ) -> Option<Self> {
        let (machine, model) = (&setting.machine, setting.model());
        let mut asked = Questions::new(machine, setting.tick.clone(), &conjecture).ok()?;
        let of_ticks = asked.of_ticks(machine, setting.straying, &conjecture)?;
        let of_starts = asked.of_starts(machine, &setting.obligation.starts)?;
        let tick = &mut asked.tick;
        let observed =
            [(&tick.before, model.state()), (&tick.after, model.state()), (&tick.before, model.disturbances())].map(
                |(store, variables)| variables.iter().map(|each| store.slots[each.slot.index()]).collect::<Vec<_>>(),
            );
        let (terms, usual) = (&mut tick.translator.terms, setting.usual(tick.translator.variables));
        let mut rooms: Vec<TermId> = asked.parts.iter().filter_map(|part| Some(part.1?.before)).collect();
        if let Some((function, decrease)) = asked.function.zip(conjecture.decrease.as_ref()) {
            let most = terms.number(crate::kernel::invariant::exactly(decrease.most)?);
            rooms.insert(0, terms.minus(most, function.before));
        }
        if rooms.is_empty() {
            let dangers = tick.breaches.iter().flat_map(|breach| terms.conjuncts(breach.0).first().copied());
            rooms.extend(
                dangers.take(1).flat_map(|danger| terms.walk(danger).into_iter().rfind(|id| !terms.is_formula(*id))),
            );
        }
        let coordinates = Coordinates::choose(terms, &rooms, &observed[1], &usual, &conjecture.in_range).map(Rc::new);
        let first_disturbance = model.state().len() + setting.memory.len();
        let continuous = model.disturbances().iter().enumerate().filter(|each| !each.1.is_discrete());
        let reads = (
            asked.parts.iter().map(|part| terms.facts(part.0.before).reads).collect(),
            asked.function.map_or(0, |function| terms.facts(function.before).reads),
            continuous.fold(0, |all, (index, _)| all | bit(first_disturbance + index)),
        );
        *work += 100 + terms.count() as u64 / 4;
        Some(Self {
            conjecture,
            refuter: Refuter::new(asked.tick.translator.terms),
            answers: vec![None; of_starts.len() + of_ticks.len()],
            of_starts: of_starts.len(),
            questions: [of_starts, of_ticks].concat(),
            inquiries: Vec::new(),
            suspected,
            observed,
            reads,
            usual,
            coordinates,
        })
    }

    /// Roughly the bytes that it holds.
    pub fn bytes(&self) -> usize {
        let inferences = self.answers.iter().flatten().map(Vec::len).sum::<usize>();
        300 * self.refuter.terms.count()
            + 120 * (inferences + self.inquiries.iter().map(|each| each.1.size()).sum::<usize>())
    }

    /// Takes a step in the question that has had least work. So a flaw that is easy to find is not kept waiting
    /// by a question that is hard to refute.
    pub fn step(&mut self, setting: &GuessSetting, work: &mut u64) -> Option<TrialFinding> {
        if self.inquiries.is_empty() {
            let open = || (0..self.questions.len()).filter(|index| self.answers[*index].is_none());
            let stage = |index: &usize| match self.questions[*index].0 {
                _ if *index < self.of_starts => 0,
                ConjectureFlaw::EndsBadly(None) | ConjectureFlaw::LeavesRange => 2,
                ConjectureFlaw::Grows(_) => 3,
                _ => 1,
            };
            let Some(first) = open().map(|index| stage(&index)).min() else {
                let mut starts: Vec<Vec<Inference>> = self.answers.drain(..).flatten().collect();
                let ticks = starts.split_off(self.of_starts);
                return Some(TrialFinding::Holds(Box::new(InvariantProof {
                    conjecture: self.conjecture.clone(),
                    starts,
                    ticks,
                })));
            };
            let due = open().filter(|index| stage(index) == first).take(if first == 3 { 1 } else { MOST_AT_ONCE });
            self.inquiries = due.map(|index| (index, self.inquiry(index), 0)).collect();
        }
        let had = |at: &usize| {
            let (index, _, work) = &self.inquiries[*at];
            if Some(self.questions[*index].0) == self.suspected { *work } else { 3 * work + 100 }
        };
        let at = (0..self.inquiries.len()).min_by_key(had)?;
        let (index, inquiry, own_work) = &mut self.inquiries[at];
        let (index, flaw, effort, before) = (*index, self.questions[*index].0, self.refuter.terms.effort, *work);
        let answer = inquiry.step(&mut self.refuter, work);
        *work += (self.refuter.terms.effort - effort) / EFFORT_IN_WORK;
        *own_work += *work - before;
        let (point, is_certain) = match answer {
            Some(Answer::Refuted(inferences)) => {
                self.answers[index] = Some(inferences);
                self.inquiries.remove(at);
                return None;
            }
            _ if self.refuter.terms.is_unwieldy => return Some(TrialFinding::Unfit),
            Some(Answer::Holds(point)) => (point, true),
            Some(Answer::Stuck(point)) => (point, false),
            None if matches!(flaw, ConjectureFlaw::Grows(_)) && inquiry.size() > MOST_FOR_GROWTH => {
                (self.usual.iter().map(|range| range.middle()).collect(), false)
            }
            None => return None,
        };
        if matches!(flaw, ConjectureFlaw::Grows(variable) if self.raise(setting, variable, work).is_some()) {
            return None;
        }
        let [state, next, disturbances] =
            self.observed.each_ref().map(|ids| values_at(&self.refuter.terms, ids, &point));
        Some(TrialFinding::Fails(Rebuttal { flaw, state, next, disturbances, is_certain }))
    }

    fn inquiry(&self, index: usize) -> Inquiry {
        let ((flaw, formula), (parts, function, disturbances)) = (self.questions[index], &self.reads);
        let watched = match flaw {
            ConjectureFlaw::Leaves(part) => [parts[part], parts[part] | disturbances],
            ConjectureFlaw::DoesNotDecrease | ConjectureFlaw::GoesOnBelow | ConjectureFlaw::Strays => {
                [*function, function | disturbances]
            }
            ConjectureFlaw::Grows(_) => [0, parts.iter().fold(*function, |all, part| all | part)],
            _ => [0, u64::MAX],
        };
        // What a formula does not read need not be moved.
        let is_read = |terms: &Terms, each: &Coordinates| {
            each.shears.iter().any(|shear| terms.facts(formula).reads & bit(shear.0) != 0)
        };
        let coordinates =
            self.coordinates.clone().filter(|each| index >= self.of_starts && is_read(&self.refuter.terms, each));
        Inquiry::new(formula, &self.usual, watched, coordinates)
    }

    /// Lets a variable grow as fast as all others are large. The answers that do not depend on that stand.
    fn raise(&mut self, setting: &GuessSetting, variable: usize, work: &mut u64) -> Option<()> {
        let mut conjecture = self.conjecture.clone();
        let others = conjecture.levels.iter().enumerate().filter(|each| each.0 != variable).map(|each| each.1 + 1);
        conjecture.levels[variable] =
            others.max().filter(|level| *level > conjecture.levels[variable] && ceiling(*level).is_some())?;
        let mut raised = Self::new(setting, conjecture, None, work)?;
        // The questions of overflow read the ceilings too.
        let stands = |flaw: ConjectureFlaw| !matches!(flaw, ConjectureFlaw::Grows(_) | ConjectureFlaw::EndsBadly(None));
        let mut answered = self.questions.iter().zip(self.answers.drain(..)).filter(|each| stands(each.0.0));
        for (_, answer) in raised.questions.iter().zip(&mut raised.answers).filter(|each| stands(each.0.0)) {
            *answer = answered.next()?.1;
        }
        drop(answered);
        *self = raised;
        Some(())
    }
}
