//! Answers one question: finds a point at which its formula holds, or the inferences that refute it.
//!
//! This is branch and bound. Each situation is closed by a linear program if it can be. If not, the
//! variable is cut or the case is split that is most to blame for the error. Variables that the invariant does not
//! read are left alone, unbounded, until the others cannot account for what is missing.

use std::collections::VecDeque;
use std::ops::Range;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::blame::{Blame, Remedy, open_comparison};
use super::coordinates::Coordinates;
use super::exact;
use super::relax::{Relaxation, likely_point, relax};
use super::text::roundest;
use crate::expr::Interval;
use crate::kernel::invariant::{
    Enclosures, Face, FormulaOutline, Inference, REALS, Refuter, Situation, Term, TermId, Terms, bit, sheared,
};

/// How much [`Terms::effort`] makes one unit of work.
pub const EFFORT_IN_WORK: u64 = 8;
const FIRST_CREDIT: f64 = 1000.0;
const DEEPEST: u32 = 160;
/// No range is cut finer than this share of the usual one, nor farther out than its inverse.
const FINEST: f64 = 1e-7;

pub enum Answer {
    Refuted(Vec<Inference>),
    /// The formula holds at these values of the variables.
    Holds(Vec<f64>),
    /// It holds here or nearly does, and no cut can tell which.
    Stuck(Vec<f64>),
}

struct OpenBranch {
    situation: Situation,
    /// Its place in the tree of inferences.
    node: usize,
    /// The variables that are cut first.
    watched: u64,
    depth: u32,
    is_new_formula: bool,
}

pub struct Inquiry {
    formula: TermId,
    open: VecDeque<OpenBranch>,
    /// For each situation, the inferences that were made of it, and the places of what they left.
    tree: Vec<(Vec<Inference>, Range<usize>)>,
    own: u64,
    steps: usize,
    /// The work that may still go into exact attempts.
    credit: f64,
    /// A point at which it got stuck, and the step until which it looks for a clearer answer.
    stuck: Option<(Vec<f64>, usize)>,
    /// For each variable, the range in which its values mostly lie: as the question has them, and as they are now.
    first_usual: Vec<Interval>,
    usual: Vec<Interval>,
    /// The question's variables in terms of the present ones.
    old_variables: FxHashMap<usize, TermId>,
    coordinates: Option<Rc<Coordinates>>,
    repeated: FxHashMap<TermId, Option<TermId>>,
}

impl Inquiry {
    /// `own` are the variables that the question is about, and `watched` those that are cut first.
    pub fn new(
        formula: TermId,
        usual: &[Interval],
        [own, watched]: [u64; 2],
        coordinates: Option<Rc<Coordinates>>,
    ) -> Self {
        let situation = Situation { formula, bounds: vec![REALS; usual.len()] };
        Self {
            formula,
            open: [OpenBranch { situation, node: 0, watched, depth: 0, is_new_formula: true }].into(),
            tree: vec![Default::default()],
            own,
            steps: 0,
            credit: FIRST_CREDIT,
            stuck: None,
            first_usual: usual.to_vec(),
            usual: usual.to_vec(),
            old_variables: FxHashMap::default(),
            coordinates,
            repeated: FxHashMap::default(),
        }
    }

    pub fn size(&self) -> usize {
        self.tree.len()
    }

    /// Deals with one situation.
    pub fn step(&mut self, refuter: &mut Refuter, work: &mut u64) -> Option<Answer> {
        self.steps += 1;
        // A point shows soonest in a wide situation, and a lack of room in a deep one.
        let next = if self.steps.is_multiple_of(4) && self.stuck.is_none() {
            self.open.pop_back()
        } else {
            self.open.pop_front()
        };
        if let Some((point, _)) = self.stuck.take_if(|stuck| next.is_none() || stuck.1 < self.steps) {
            return Some(Answer::Stuck(point));
        }
        let Some(branch) = next else { return Some(Answer::Refuted(self.inferences())) };
        self.examine(refuter, branch, work).map(Answer::Holds)
    }

    fn inferences(&mut self) -> Vec<Inference> {
        let (mut all, mut waiting) = (Vec::new(), vec![0]);
        while let Some(node) = waiting.pop() {
            all.append(&mut self.tree[node].0);
            waiting.extend(self.tree[node].1.clone().rev());
        }
        all
    }

    /// Closes a situation or divides it, or else returns a point of it.
    fn examine(&mut self, refuter: &mut Refuter, branch: OpenBranch, work: &mut u64) -> Option<Vec<f64>> {
        let Some(mut enclosures) = refuter.enclose(&branch.situation) else {
            *work += 1;
            self.tree[branch.node].0.push(Inference::Close(Vec::new()));
            return None;
        };
        let cost = 4 + (enclosures.known.len() * (60 + enclosures.symbols.len().pow(2))) as u64 / 300;
        *work += cost;
        let outline = refuter.outline(branch.situation.formula);
        let relaxation = relax(&outline, &enclosures);
        let weights = relaxation.as_ref().map_or(&[][..], |relaxation| &relaxation.weights);
        if relaxation.as_ref().is_some_and(|relaxation| relaxation.room < 1e-3 * relaxation.size) {
            let short: Vec<_> =
                weights.iter().map(|(index, weight)| (*index, roundest(*weight, 1e-4 * weight))).collect();
            if let Some(weights) =
                [&short[..], weights].into_iter().find(|each| Refuter::contradicts(&outline, &enclosures, each))
            {
                self.tree[branch.node].0.push(Inference::Close(weights.to_vec()));
                return None;
            }
        }
        let has_goal = weights.first().is_some_and(|first| first.0 == 0);
        let is_tight = relaxation.as_ref().is_none_or(|each| each.room < 1e-9 * each.size || !has_goal);
        let may_rest = |face: &Face| self.own & bit(face.variable) != 0 && exact::touches(&enclosures, face);
        let is_due = branch.depth == 0
            || (branch.depth >= 12 && branch.depth.is_multiple_of(6))
            || (branch.depth >= 4 && outline.faces.iter().any(may_rest));
        // Exact arithmetic is dear, so the attempts that fail may take only a share of the work.
        self.credit += 0.2 * cost as f64;
        if (is_tight || is_due) && (self.credit > 0.0 || branch.depth >= 30) {
            let before = (*work + refuter.terms.effort / EFFORT_IN_WORK) as f64;
            if let Some(inferences) = exact::close(refuter, &branch.situation, weights, work) {
                self.tree[branch.node].0.extend(inferences);
                self.credit += FIRST_CREDIT / 4.0;
                return None;
            }
            self.credit -= (*work + refuter.terms.effort / EFFORT_IN_WORK) as f64 - before;
        }
        if let Some(coordinates) = self.coordinates.take() {
            self.change_coordinates(refuter, branch, &coordinates);
            return None;
        }
        let repeated = branch.is_new_formula.then(|| self.repeated(&refuter.terms, branch.situation.formula, &outline));
        let remedy = match repeated.flatten() {
            Some(term) => Ok(Remedy::Split(term)),
            None => self.remedy(&refuter.terms, &branch, &outline, &mut enclosures, relaxation.as_ref(), work),
        };
        let (inference, watched) = match remedy {
            Ok(Remedy::Cut(variable)) => {
                (self.cut(variable, &enclosures).map(|at| Inference::Cut(variable, at)), bit(variable))
            }
            Ok(Remedy::Split(term)) => (outline.terms.iter().position(|each| *each == term).map(Inference::Split), 0),
            Err(Some(point)) => return Some(self.tidied(&refuter.terms, &point)),
            Err(None) => (None, 0),
        };
        let inference = inference.filter(|_| branch.depth < DEEPEST);
        let Some((parts, inference)) =
            inference.and_then(|each| Some((refuter.infer(&branch.situation, &each)?, each)))
        else {
            if let Some(inferences) = exact::close(refuter, &branch.situation, weights, work) {
                self.tree[branch.node].0.extend(inferences);
            } else if self.stuck.is_none() {
                let point = likely_point(&refuter.terms, &outline, &enclosures, &self.usual);
                self.stuck = Some((self.in_old_variables(&refuter.terms, &point.bounds), 2 * self.steps + 200));
            }
            return None;
        };
        let (is_new_formula, nodes) =
            (matches!(inference, Inference::Split(_)), self.tree.len()..self.tree.len() + parts.len());
        let (watched, depth) = (branch.watched | watched, branch.depth + 1);
        let mut parts: Vec<_> = parts.into_iter().zip(nodes.clone()).collect();
        // A dive keeps to the usual ranges.
        if matches!(inference, Inference::Cut(variable, at) if at > self.usual[variable].middle()) {
            parts.reverse();
        }
        self.open.extend(parts.into_iter().map(|(situation, node)| OpenBranch {
            situation,
            node,
            watched,
            depth,
            is_new_formula,
        }));
        self.tree.resize(nodes.end, Default::default());
        self.tree[branch.node].0.push(inference);
        self.tree[branch.node].1 = nodes;
        None
    }

    fn change_coordinates(&mut self, refuter: &mut Refuter, mut branch: OpenBranch, coordinates: &Coordinates) {
        let mut infer = |refuter: &mut Refuter, situation: &mut Situation, inference: Inference| {
            if let Some(new) = refuter.infer(situation, &inference).and_then(|mut new| new.pop()) {
                *situation = new;
                self.tree[branch.node].0.push(inference);
            }
        };
        let situation = &mut branch.situation;
        infer(refuter, situation, Inference::Shear(coordinates.shears.clone()));
        let count = if coordinates.is_quadratic { refuter.outline(situation.formula).inequalities.len() } else { 0 };
        for index in 0..count {
            let atoms = |refuter: &mut Refuter, formula| {
                let inequality = refuter.outline(formula).inequalities.get(index).copied();
                inequality.map_or(Vec::new(), |each| refuter.terms.linear(each.term).parts)
            };
            if atoms(refuter, situation.formula).iter().filter(|part| refuter.terms.factors(part.0).is_some()).count()
                > 1
            {
                infer(refuter, situation, Inference::Expand(index));
                if atoms(refuter, situation.formula)
                    .iter()
                    .all(|part| super::coordinates::monomial(&refuter.terms, part.0).is_some())
                {
                    infer(refuter, situation, Inference::Squares(index));
                }
            }
        }
        self.old_variables =
            sheared(&mut refuter.terms, &coordinates.shears, &mut self.usual.clone()).unwrap_or_default();
        self.usual.clone_from(&coordinates.usual);
        self.open.push_back(OpenBranch { watched: branch.watched & !coordinates.unwatched, depth: 1, ..branch });
    }

    /// The term of an inequality that is also tested within another conjunct. Splitting on it costs nothing.
    fn repeated(&mut self, terms: &Terms, formula: TermId, outline: &FormulaOutline) -> Option<TermId> {
        *self.repeated.entry(formula).or_insert_with(|| {
            let inner = outline
                .terms
                .iter()
                .filter(|id| **id != formula && !outline.inequalities.iter().any(|each| each.conjunct == **id));
            inner.flat_map(|id| terms.term(*id).operands()).find_map(|operand| {
                let comparison = if let Term::Not(inner) = terms.term(operand) { *inner } else { operand };
                let Term::Negative(term) = *terms.term(comparison) else { return None };
                outline.inequalities.iter().any(|each| each.term == term).then_some(term)
            })
        })
    }

    /// What to cut or split. An error is a point at which the formula holds, or else says that nothing would help.
    fn remedy(
        &self,
        terms: &Terms,
        branch: &OpenBranch,
        outline: &FormulaOutline,
        enclosures: &mut Enclosures,
        relaxation: Option<&Relaxation>,
        work: &mut u64,
    ) -> Result<Remedy, Option<Vec<Interval>>> {
        let conjuncts = terms.conjuncts(branch.situation.formula);
        let inequality = |conjunct: &TermId| outline.inequalities.iter().find(|each| each.conjunct == *conjunct);
        let goal = conjuncts.first().filter(|goal| inequality(goal).is_none());
        if let Some(term) = goal.and_then(|goal| open_comparison(terms, enclosures, *goal)) {
            return Ok(Remedy::Split(term));
        }
        let signed = |(index, weight): &(usize, f64)| {
            (weight * outline.inequalities[*index].sign(), outline.inequalities[*index].term)
        };
        let (sum, room): (Vec<_>, f64) = match (relaxation, outline.inequalities.first()) {
            (_, Some(goal)) if enclosures.model(goal.term).is_none() => (vec![(1.0, goal.term)], f64::INFINITY),
            (Some(relaxation), _) => (relaxation.weights.iter().map(signed).collect(), relaxation.room),
            (None, _) => (Vec::new(), f64::INFINITY),
        };
        let blame = self.weighed(Blame::of(terms, enclosures, &sum), enclosures);
        let is_watched = |remedy: &Remedy| match remedy {
            Remedy::Cut(variable) => branch.watched & bit(*variable) != 0,
            Remedy::Split(term) => terms.facts(*term).reads & !branch.watched == 0,
        };
        let best = |blame: &Blame, only_watched: bool, least: f64| {
            let remedies = || blame.0.iter().filter(|each| !only_watched || is_watched(&each.0));
            remedies()
                .max_by(|a, b| a.1.total_cmp(&b.1))
                .filter(|_| remedies().map(|each| each.1).sum::<f64>() > least)
                .map(|each| each.0)
        };
        let first_choice = best(&blame, true, 0.5 * room);
        if let Some(remedy) = first_choice.filter(|_| !branch.depth.is_multiple_of(4)) {
            return Ok(remedy);
        }
        let mut point = likely_point(terms, outline, enclosures, &self.usual);
        *work += 4 + enclosures.known.len() as u64 / 8;
        // A conjunct that is too close to call counts as true, as on a face, if the first is true by far more.
        let is_clear = outline.inequalities.first().zip(relaxation).is_none_or(|(goal, relaxation)| {
            point.range(terms, goal.term).magnitude() > 1e-9 * relaxation.size.max(1.0)
        });
        let fails = |(at, conjunct): &(usize, &TermId)| {
            point.truth(terms, **conjunct).map_or(*at == 0 || !is_clear, |holds| !holds)
        };
        let failing: Vec<TermId> = conjuncts.iter().enumerate().filter(fails).map(|each| *each.1).collect();
        if failing.is_empty() {
            return Err(Some(point.bounds));
        }
        let is_unbounded = room == f64::INFINITY;
        let mut compound = failing.iter().filter(|conjunct| inequality(conjunct).is_none());
        let case = compound.find_map(|conjunct| open_comparison(terms, enclosures, *conjunct)).map(Remedy::Split);
        let unbounded = best(&blame, true, 0.0).filter(|_| is_unbounded);
        let watched_case = case.filter(|case| is_watched(case) || branch.depth > 60);
        let likely = watched_case.or(first_choice).or(unbounded).or(best(
            &blame,
            false,
            if is_unbounded { 0.0 } else { 0.5 * room },
        ));
        let of_failing = || {
            failing.iter().find_map(|conjunct| match inequality(conjunct) {
                Some(each) => {
                    let blame = self.weighed(Blame::of(terms, enclosures, &[(1.0, each.term)]), enclosures);
                    let missed = point.range(terms, each.term).magnitude();
                    best(&blame, false, if enclosures.model(each.term).is_some() { 0.01 * missed } else { 0.0 })
                }
                None => open_comparison(terms, enclosures, *conjunct).map(Remedy::Split),
            })
        };
        let chosen = likely.or_else(of_failing);
        let of_all = || {
            let all: Vec<_> = outline.inequalities.iter().map(|each| (1.0, each.term)).collect();
            best(&self.weighed(Blame::of(terms, enclosures, &all), enclosures), false, 0.0)
        };
        chosen.or(best(&blame, false, 0.0)).or_else(of_all).ok_or(None)
    }

    /// Drops the cuts that cannot be made. Among unbounded variables, one that has been cut far out counts for less.
    fn weighed(&self, mut blame: Blame, enclosures: &Enclosures) -> Blame {
        blame.0.retain_mut(|(remedy, amount)| {
            let Remedy::Cut(variable) = *remedy else { return true };
            let (range, usual) = (enclosures.bounds[variable], self.usual[variable]);
            if !range.is_finite() {
                *amount /=
                    1.0 + 100.0 * ((range.lo - usual.middle()).max(usual.middle() - range.hi).max(0.0) / usual.width());
            }
            self.cut(variable, enclosures).is_some()
        });
        blame
    }

    /// The middle of a range, rounded. One that is far wider than the usual range is cut at its ends, and then ever farther out.
    fn cut(&self, variable: usize, enclosures: &Enclosures) -> Option<f64> {
        let (range, usual) = (enclosures.bounds[variable], self.usual[variable]);
        let outwards = |end: f64| usual.middle() + 4.0 * (end - usual.middle());
        let is_inside = |at: &f64| range.lo < *at && *at < range.hi;
        if range.width() > 8.0 * usual.width() {
            let is_clear = |at: &f64| range.lo + 0.01 * usual.width() < *at && *at < range.hi - 0.01 * usual.width();
            let far = outwards(if range.hi < usual.middle() { range.hi } else { range.lo });
            let found = [usual.lo, usual.hi, far].into_iter().find(is_clear);
            if found.is_some() || !range.is_finite() {
                return found.filter(|at| (at - usual.middle()).abs() * FINEST < usual.width());
            }
        }
        let at = roundest(range.middle(), 0.06 * range.width());
        Some(at).filter(is_inside).filter(|_| range.width() > FINEST * usual.width())
    }

    fn in_old_variables(&self, terms: &Terms, point: &[Interval]) -> Vec<f64> {
        let mut there = Enclosures::over(point.to_vec());
        let old = |index: usize| {
            self.old_variables.get(&index).map_or(point[index], |term| there.range(terms, *term)).middle()
        };
        (0..point.len()).map(old).collect()
    }

    /// A point of the formula in the question's own variables, with as few digits as it can have.
    fn tidied(&self, terms: &Terms, point: &[Interval]) -> Vec<f64> {
        let point = self.in_old_variables(terms, point);
        let within = |share: f64| -> Vec<f64> {
            point.iter().zip(&self.first_usual).map(|(value, usual)| roundest(*value, share * usual.width())).collect()
        };
        let holds = |point: &Vec<f64>| {
            Enclosures::over(point.iter().copied().map(Interval::point).collect()).truth(terms, self.formula)
                == Some(true)
        };
        [1e-3, 1e-5].into_iter().map(within).find(holds).unwrap_or(point)
    }
}
