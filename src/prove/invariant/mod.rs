//! The method of invariants, for wide starts, wide disturbances and all time.
//!
//! A safety leaf nearly states its own proof, so invariants are guessed from the guards, from the obstacle and from the
//! linearised loop. Each [`Guess`] is put to a [`ConjectureTrial`], and mended after each state that it gets wrong
//! (counterexample-guided synthesis, Solar-Lezama, 2008). Several lines of guesses take turns, the simplest most
//! often. The method ends with a proof, or when no line has a guess left.

mod answer;
mod barrier;
mod blame;
mod coordinates;
mod descent;
mod exact;
mod guards;
mod guess;
pub(crate) mod hints;
mod lyapunov;
mod relax;
pub(crate) mod runs;
mod setting;
mod simplex;
#[cfg(test)]
mod tests;
mod text;
mod trial;

use std::collections::VecDeque;

use guess::{Guess, PartOrigin, Recipe};
use setting::GuessSetting;
use text::Tightness;
use trial::{ConjectureTrial, Rebuttal, TrialFinding};

use super::{Hindrance, Meter, Method, ProofLimit, Sampled, Setback, Turn};
use crate::expr::{Binary, Graph};
use crate::kernel::invariant::{ConjectureFlaw, Decrease, InvariantProof};
use crate::kernel::{Proof, ProofMethod};
use crate::tick::Obligation;

/// A line has a rival for each so much work that it has had.
const HEAD_START: u64 = 60_000;

/// Recipes, or what is needed to think of some. Each of the latter takes sampled runs, so it waits until it is needed.
enum GuessPlan {
    Ready(Recipe),
    Quadratics(Recipe),
    FallingGuards(Recipe),
    /// With no obstacle, what is to be ruled out is mostly a division by zero.
    Divisors(Recipe),
}

struct GuessLine {
    guess: Guess,
    trial: Option<ConjectureTrial>,
    last_flaw: Option<ConjectureFlaw>,
    work: u64,
}

struct InvariantSearch {
    obligation: Obligation,
    sampled: Sampled,
    /// It is made in the first turn, and stays `None` if the tick is too large.
    setting: Option<GuessSetting>,
    plans: VecDeque<GuessPlan>,
    lines: Vec<GuessLine>,
    /// Whether it tries the hints and nothing else.
    is_hinted: bool,
    /// What ended each line, with the origin of the part that failed.
    endings: Vec<(Rebuttal, Option<PartOrigin>)>,
}

pub(super) fn begin(obligation: &Obligation, sampled: &Sampled) -> Result<Vec<Box<dyn Method>>, String> {
    if obligation.model.state().iter().all(|variable| variable.is_discrete()) {
        return Ok(Vec::new());
    }
    let base = Recipe { hint: obligation.hints.invariant.clone(), ..Recipe::default() };
    let least = obligation.margin.unwrap_or(0.0);
    let with = |margin: f64, has_bounds, has_barriers| Recipe {
        margin: obligation.obstacle.map(|_| margin),
        has_bounds,
        has_barriers,
        ..base.clone()
    };
    let most = sampled.margin.filter(|margin| least < *margin && *margin < Graph::FAR / 2.0);
    let wider = |share: f64| most.map(|most| text::rounded(least + share * (most - least), 2));
    let plans: Vec<GuessPlan> = if obligation.must_end || obligation.stays {
        let mut recipes = vec![with(least, false, false), with(least, true, false)];
        recipes.extend(obligation.obstacle.map(|_| with(least, false, true)));
        recipes
            .into_iter()
            .flat_map(|recipe| [GuessPlan::FallingGuards(recipe.clone()), GuessPlan::Quadratics(recipe)])
            .collect()
    } else {
        let alone =
            [Some(least), wider(0.5), wider(0.9)].into_iter().flatten().map(|margin| with(margin, false, false));
        let mended = [with(least, false, true), with(least, true, false)];
        let last = [Some(with(least, true, true)), wider(0.5).map(|margin| with(margin, true, true))];
        let first = alone.chain(mended).map(GuessPlan::Ready).chain([GuessPlan::Quadratics(base.clone())]);
        let divisors = obligation.obstacle.is_none().then(|| GuessPlan::Divisors(base.clone()));
        divisors.into_iter().chain(first).chain(last.into_iter().flatten().map(GuessPlan::Ready)).collect()
    };
    Ok(vec![Box::new(InvariantSearch::new(obligation, sampled, plans, false))])
}

impl InvariantSearch {
    fn new(obligation: &Obligation, sampled: &Sampled, plans: Vec<GuessPlan>, is_hinted: bool) -> Self {
        let (obligation, lines, endings) = (obligation.clone(), Vec::new(), Vec::new());
        Self { obligation, sampled: *sampled, setting: None, plans: plans.into(), lines, is_hinted, endings }
    }

    /// Searches until the turn is over. An error says that no guess is left, or names the limit that was met.
    fn search(&mut self, meter: &mut Meter) -> Result<Option<InvariantProof>, Option<ProofLimit>> {
        if self.setting.is_none() {
            self.setting = GuessSetting::new(&self.obligation, &self.sampled);
            meter.work += self.setting.as_ref().map_or(0, |setting| setting.tick.translator.terms.count() as u64);
        }
        let setting = self.setting.as_mut().ok_or(None)?;
        while !meter.is_turn_over() {
            let head_start = if self.is_hinted { 20 * HEAD_START } else { HEAD_START };
            let handicap =
                |(rank, line): (usize, &GuessLine)| ((line.work + head_start * rank as u64) * (rank as u64 + 1), rank);
            let next = self.lines.iter().enumerate().map(handicap).min();
            let newcomer = head_start * (self.lines.len() * (self.lines.len() + 1)) as u64;
            let Some((_, rank)) = next.filter(|next| next.0 <= newcomer || self.plans.is_empty()) else {
                match self.plans.pop_front().ok_or(None)? {
                    GuessPlan::Ready(recipe) => {
                        let guess = Guess::new(setting, recipe, self.is_hinted);
                        self.lines.extend(guess.map(|guess| GuessLine {
                            guess,
                            trial: None,
                            last_flaw: None,
                            work: 0,
                        }));
                    }
                    plan => plan
                        .recipes(setting)
                        .into_iter()
                        .rev()
                        .for_each(|each| self.plans.push_front(GuessPlan::Ready(each))),
                }
                meter.work += 200;
                continue;
            };
            let (line, before) = (&mut self.lines[rank], meter.work);
            let finding = line.advance(setting, &mut meter.work);
            let goes_on = match finding {
                None => true,
                Some(TrialFinding::Holds(proof)) => return Ok(Some(*proof)),
                Some(TrialFinding::Unfit) => false,
                Some(TrialFinding::Fails(rebuttal)) => {
                    (line.trial, line.last_flaw) = (None, Some(rebuttal.flaw));
                    let (origin, has_more) =
                        (line.guess.origin(rebuttal.flaw), line.guess.learn(setting, &rebuttal, &mut meter.work));
                    self.endings.extend((!has_more).then_some((rebuttal, origin)));
                    has_more
                }
            };
            line.work += meter.work - before;
            if !goes_on {
                self.lines.remove(rank);
            }
            let bytes = self.lines.iter().filter_map(|line| line.trial.as_ref()).map(ConjectureTrial::bytes).sum();
            if meter.check(bytes) == Err(ProofLimit::Memory) {
                return Err(Some(ProofLimit::Memory));
            }
        }
        Ok(None)
    }
}

impl GuessLine {
    /// Takes a few steps of the trial of its latest guess.
    fn advance(&mut self, setting: &mut GuessSetting, work: &mut u64) -> Option<TrialFinding> {
        if self.trial.is_none() {
            let conjecture = self.guess.conjecture(setting);
            self.trial =
                conjecture.and_then(|conjecture| ConjectureTrial::new(setting, conjecture, self.last_flaw, work));
        }
        let Some(trial) = &mut self.trial else { return Some(TrialFinding::Unfit) };
        let until = *work + 200;
        loop {
            let finding = trial.step(setting, work);
            *work += 1;
            if finding.is_some() || *work >= until {
                return finding;
            }
        }
    }
}

impl GuessPlan {
    fn recipes(self, setting: &mut GuessSetting) -> Vec<Recipe> {
        let (functions, base) = match self {
            Self::Ready(recipe) => return vec![recipe],
            Self::Divisors(base) => {
                let clauses: Vec<String> =
                    base.hint.iter().map(|hint| format!("({hint})")).chain(guards::divisors_clear(setting)).collect();
                let hint = (clauses.len() > base.hint.iter().count()).then(|| clauses.join(" and "));
                return hint.map(|hint| Recipe { hint: Some(hint), ..base }).into_iter().collect();
            }
            Self::Quadratics(base) => (lyapunov::quadratics(setting), base),
            Self::FallingGuards(base) => {
                let mut functions = indexmap::IndexSet::new();
                for [a, b] in guards::comparisons(setting).into_iter().flat_map(|[a, b]| [[a, b], [b, a]]) {
                    let graph = &mut setting.scope.graph;
                    let function = if graph.constant(b).is_some() { a } else { graph.binary(Binary::Sub, a, b) };
                    functions.extend(setting.write(function, Tightness::Sum));
                }
                (functions.into_iter().collect(), base)
            }
        };
        let falls = setting.obligation.must_end || setting.obligation.stays;
        let with = |function| match falls {
            true => Recipe { falling: Some(function), ..base.clone() },
            false => Recipe { level_of: Some(function), ..base.clone() },
        };
        functions.into_iter().map(with).collect()
    }
}

/// A goal that may stay from any tick on does so from the one that the decrease gives.
fn whole_proof(obligation: &Obligation, proof: InvariantProof) -> Proof {
    match proof.conjecture.decrease.as_ref().and_then(Decrease::ticks).filter(|_| obligation.is_open_ended()) {
        Some(ticks) => Proof::Answered { ticks, proof: Box::new(Proof::Invariant(proof)) },
        None => Proof::Invariant(proof),
    }
}

impl Method for InvariantSearch {
    fn advance(&mut self, meter: &mut Meter) -> Turn {
        match self.search(meter) {
            Ok(Some(proof)) => Turn::Proposes(whole_proof(&self.obligation, proof)),
            Ok(None) => Turn::Paused,
            Err(limit) => Turn::GivesUp(limit),
        }
    }

    fn share(&self) -> f64 {
        if self.sampled.is_endless(&self.obligation) && !self.obligation.stays { 6.0 } else { 1.0 }
    }

    fn setback(&self) -> Setback {
        let hindrance = if self.setting.is_some() { Hindrance::NoInvariant } else { Hindrance::Scattered };
        Setback { is_progressing: !self.lines.is_empty(), ..Setback::new(ProofMethod::Invariant, hindrance) }
    }
}
