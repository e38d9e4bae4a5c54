//! One line of guesses: a conjecture that is mended after each state that it gets wrong.
//!
//! Its invariant is a conjunction of a hint, the claim itself, bounds on single variables, the level set of a quadratic
//! and [`Barrier`]s, as far as its [`Recipe`] allows each. It ends when nothing can be mended, or after many rounds.

use super::barrier::{Barrier, Lesson};
use super::descent::Descent;
use super::guards::{self, Multiples};
use super::setting::GuessSetting;
use super::text::{self, Tightness};
use super::trial::Rebuttal;
use crate::expr::{Graph, Node};
use crate::kernel::invariant::{Conjecture, ConjectureFlaw, bit, parts};

const MOST_ROUNDS: usize = 250;
const MOST_BARRIERS: usize = 8;
/// How many guards may turn out to be of no use.
const MOST_DISCARDED: usize = 3;
/// How far a bound lies beyond the sampled runs at each try, as a share of their range.
const WIDENINGS: [f64; 4] = [0.05, 0.25, 1.0, 4.0];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Recipe {
    pub hint: Option<String>,
    /// The margin to the obstacle that is conjoined.
    pub margin: Option<f64>,
    pub has_bounds: bool,
    pub has_barriers: bool,
    /// A function whose level set is conjoined.
    pub level_of: Option<String>,
    /// A function that falls.
    pub falling: Option<String>,
}

/// Where a part of the invariant comes from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PartOrigin {
    Hint,
    Claim,
    Level,
    Barrier(usize),
    Bound(usize),
}

struct SideBound {
    variable: usize,
    is_upper: bool,
    /// The place in [`WIDENINGS`]. Past their end, the bound is dropped.
    widenings: usize,
}

pub struct Guess {
    recipe: Recipe,
    claim: Vec<String>,
    bounds: Vec<SideBound>,
    /// The level, and how often it has been raised.
    level: (f64, usize),
    barriers: Vec<Barrier>,
    /// The guards that are not yet in use, the likeliest first.
    spare_guards: Vec<Multiples>,
    discarded: usize,
    descent: Option<Descent>,
    /// For each part of the last conjecture.
    origins: Vec<PartOrigin>,
    rounds: usize,
}

impl Guess {
    pub fn new(setting: &mut GuessSetting, recipe: Recipe, is_hinted: bool) -> Option<Self> {
        let descent = match &recipe.falling {
            Some(text) if is_hinted => Some(Descent::new(setting, text)?.forgiving()),
            Some(text) => Some(Descent::new(setting, text).filter(Descent::is_plausible)?),
            None => None,
        };
        let mut level = 0.0;
        if let Some(text) = &recipe.level_of {
            let function = setting.parse(text, false)?;
            level = setting.values(&[function], setting.runs().states()).concat().into_iter().fold(1e-100, f64::max);
        }
        Some(Self {
            claim: recipe.margin.map(|margin| claim(setting, margin)).unwrap_or_default(),
            spare_guards: if recipe.has_barriers { likely_guards(setting) } else { Vec::new() },
            recipe,
            bounds: Vec::new(),
            level: (1.05 * level, 0),
            barriers: Vec::new(),
            discarded: 0,
            descent,
            origins: Vec::new(),
            rounds: 0,
        })
    }

    pub fn conjecture(&mut self, setting: &mut GuessSetting) -> Option<Conjecture> {
        let mut clauses: Vec<(PartOrigin, String)> =
            self.recipe.hint.iter().map(|hint| (PartOrigin::Hint, hint.clone())).collect();
        let level = text::number(text::rounded(self.level.0, 3));
        clauses
            .extend(self.recipe.level_of.iter().map(|function| (PartOrigin::Level, format!("{function} <= {level}"))));
        clauses.extend(self.barriers.iter().enumerate().map(|(at, each)| (PartOrigin::Barrier(at), each.text.clone())));
        clauses.extend(self.claim.iter().map(|each| (PartOrigin::Claim, each.clone())));
        for (at, bound) in self.bounds.iter().enumerate() {
            let (name, sign) =
                (&setting.model().state()[bound.variable].name, if bound.is_upper { "<=" } else { ">=" });
            clauses.extend(
                bound
                    .value(setting)
                    .map(|value| (PartOrigin::Bound(at), format!("{name} {sign} {}", text::number(value)))),
            );
        }
        let (mut origins, mut texts, is_alone) = (indexmap::IndexMap::new(), Vec::new(), clauses.len() == 1);
        for (origin, clause) in clauses {
            let (id, known) = (setting.parse(&clause, true)?, origins.len());
            parts(&setting.scope.graph, id).into_iter().for_each(|part| _ = origins.entry(part).or_insert(origin));
            let needs_brackets = !is_alone && (clause.contains("or") || clause.contains('|'));
            let needs_brackets = needs_brackets && matches!(setting.scope.graph.node(id), Node::Or(..));
            texts.extend((origins.len() > known).then(|| if needs_brackets { format!("({clause})") } else { clause }));
        }
        let invariant = if texts.is_empty() { "true".to_owned() } else { texts.join(" and ") };
        let whole = setting.parse(&invariant, true)?;
        self.origins = parts(&setting.scope.graph, whole)
            .iter()
            .map(|part| *origins.get(part).unwrap_or(&PartOrigin::Hint))
            .collect();
        let decrease = match &self.descent {
            Some(descent) => Some(descent.figures(setting.obligation.deadline.or(setting.obligation.stays_from))?),
            None => None,
        };
        let (in_range, memory) = (setting.in_range.clone(), setting.memory.clone());
        Some(Conjecture { invariant, in_range, memory, levels: vec![0; setting.model().state().len()], decrease })
    }

    /// The origin of the part that a flaw is about.
    pub fn origin(&self, flaw: ConjectureFlaw) -> Option<PartOrigin> {
        if let ConjectureFlaw::StartsOutside(part) | ConjectureFlaw::Leaves(part) = flaw {
            self.origins.get(part).copied()
        } else {
            None
        }
    }

    /// Returns whether there is another guess.
    pub fn learn(&mut self, setting: &mut GuessSetting, rebuttal: &Rebuttal, work: &mut u64) -> bool {
        let Rebuttal { flaw, state, next, .. } = rebuttal;
        self.rounds += 1;
        if self.rounds > MOST_ROUNDS || !state.iter().all(|value| value.is_finite()) {
            return false;
        }
        let is_start = matches!(
            flaw,
            ConjectureFlaw::StartsOutside(_) | ConjectureFlaw::StartsAbove | ConjectureFlaw::StartsOutOfRange
        );
        let of_descent = matches!(
            flaw,
            ConjectureFlaw::StartsAbove
                | ConjectureFlaw::GoesOnBelow
                | ConjectureFlaw::Strays
                | ConjectureFlaw::DoesNotDecrease
        );
        if (!is_start && self.add_bound(setting, state))
            || (of_descent && self.descent.as_mut().is_some_and(|each| each.learn(setting, rebuttal)))
        {
            return true;
        }
        match self.origin(*flaw) {
            Some(PartOrigin::Bound(at)) => {
                self.bounds[at].widenings += 1;
                true
            }
            Some(PartOrigin::Level) => {
                self.level = (self.level.0 * if is_start { 1.2 } else { 1.5 }, self.level.1 + 1);
                self.level.1 <= 10
            }
            Some(PartOrigin::Barrier(at)) if is_start => {
                self.barriers[at].learn(setting, Lesson::Inside(state.clone()), work) || self.discard(at)
            }
            Some(PartOrigin::Barrier(at)) => {
                // Where the guard fails, the tree acts to mend it. Where it holds, one tick must not lead too far.
                let mut lessons = [Lesson::Rises(state.clone(), next.clone()), Lesson::Inside(next.clone())];
                lessons.rotate_left(self.barriers[at].guard_holds(setting, state).into());
                let [first, second] = lessons;
                self.barriers[at].learn(setting, first, work)
                    || self.exclude(setting, state, work)
                    || self.barriers[at].learn(setting, second, work)
                    || self.discard(at)
            }
            _ => !is_start && self.exclude(setting, state, work),
        }
    }

    fn discard(&mut self, at: usize) -> bool {
        self.barriers.remove(at);
        self.discarded += 1;
        self.discarded < MOST_DISCARDED
    }

    /// Bounds the variable in which a state lies farthest beyond the sampled runs, if there is one.
    fn add_bound(&mut self, setting: &GuessSetting, state: &[f64]) -> bool {
        let is_new = |new: &SideBound| {
            !self.bounds.iter().any(|old| (old.variable, old.is_upper) == (new.variable, new.is_upper))
        };
        let continuous =
            (0..state.len()).filter(|at| self.recipe.has_bounds && !setting.model().state()[*at].is_discrete());
        let sides = continuous
            .flat_map(|variable| [false, true].map(|is_upper| SideBound { variable, is_upper, widenings: 0 }));
        let excess = |bound: SideBound| {
            let beyond = (state[bound.variable] - bound.value(setting)?) / bound.span(setting);
            Some((if bound.is_upper { beyond } else { -beyond }, bound)).filter(|each| each.0 > 0.0)
        };
        let farthest = sides.filter(is_new).filter_map(excess).max_by(|a, b| a.0.total_cmp(&b.0));
        farthest.map(|(_, bound)| self.bounds.push(bound)).is_some()
    }

    /// Has a barrier leave out a state: one whose guard fails there, or else a new one, or else any.
    fn exclude(&mut self, setting: &mut GuessSetting, state: &Vec<f64>, work: &mut u64) -> bool {
        let mut by_old = |barriers: &mut [Barrier], setting: &GuessSetting, holds: bool| {
            let mut willing = barriers.iter_mut().filter(|barrier| barrier.guard_holds(setting, state) == holds);
            willing.any(|barrier| barrier.learn(setting, Lesson::Outside(state.clone()), work))
        };
        if by_old(&mut self.barriers, setting, false) {
            return true;
        }
        let fails =
            |setting: &GuessSetting, guard: &Multiples| guard.of(&setting.values(&guard.ids(), [state])[0]) <= 0.0;
        while let Some(at) = self
            .spare_guards
            .iter()
            .position(|guard| fails(setting, guard))
            .filter(|_| self.barriers.len() < MOST_BARRIERS)
        {
            let mut new: Vec<Barrier> = Barrier::new(setting, self.spare_guards.remove(at)).into_iter().collect();
            if by_old(&mut new, setting, false) {
                self.barriers.append(&mut new);
                return true;
            }
        }
        by_old(&mut self.barriers, setting, true)
    }
}

impl SideBound {
    fn span(&self, setting: &GuessSetting) -> f64 {
        let [lo, hi] = setting.model().state()[self.variable].range();
        setting.runs().hull[self.variable].width().max(0.01 * (hi - lo))
    }

    fn value(&self, setting: &GuessSetting) -> Option<f64> {
        let (hull, beyond) = (setting.runs().hull[self.variable], WIDENINGS.get(self.widenings)? * self.span(setting));
        // A speed or a level that never changes its sign may owe that to a clamp.
        let (end, outwards) = if self.is_upper { (hull.hi, 1.0) } else { (hull.lo, -1.0) };
        let value = if self.widenings == 0 && (-beyond..=0.0).contains(&(end * outwards)) {
            0.0
        } else {
            text::roundest(end + outwards * beyond, 0.5 * beyond)
        };
        // Where the obstacle takes over, the claim is a better bound.
        let moved = |start: &Vec<f64>| [&start[..self.variable], &[value], &start[self.variable + 1..]].concat();
        let is_in_obstacle =
            setting.obligation.obstacle.filter(|id| setting.variables_of(*id).is_some()).is_some_and(|obstacle| {
                let states: Vec<Vec<f64>> = setting.runs().starts.iter().take(16).map(moved).collect();
                !setting.values(&[obstacle], &states).concat().contains(&0.0)
            });
        Some(value).filter(|value| value.is_finite() && !is_in_obstacle)
    }
}

/// That the obstacle does not hold, and has this margin, as far as that is about the state alone.
fn claim(setting: &mut GuessSetting, margin: f64) -> Vec<String> {
    let Some(obstacle) = setting.obligation.obstacle else { return Vec::new() };
    let clear = setting.scope.graph.not(obstacle);
    let all = parts(&setting.scope.graph, clear);
    let clause = |(part, truth)| {
        let graph = &mut setting.scope.graph;
        let (holds, fails) = if truth { (part, graph.not(part)) } else { (graph.not(part), part) };
        let score = graph.margin(fails);
        // A little more than the margin, with few digits.
        let beyond = |end: f64, side: f64| text::number(text::roundest(end + side * 1.002 * margin, 0.001 * margin));
        let with_margin = match setting.scope.graph.node(score) {
            _ if margin <= 0.0 || setting.scope.graph.is_discrete(part) => None,
            Node::Binary(crate::expr::Binary::Sub, a, b) if let Some(end) = setting.scope.graph.value(b) => {
                setting.write(a, Tightness::Sum).map(|a| format!("{a} >= {}", beyond(end, 1.0)))
            }
            Node::Binary(crate::expr::Binary::Sub, a, b) if let Some(end) = setting.scope.graph.value(a) => {
                setting.write(b, Tightness::Sum).map(|b| format!("{b} <= {}", beyond(end, -1.0)))
            }
            _ => setting.write(score, Tightness::Sum).map(|score| format!("{score} >= {}", beyond(0.0, 1.0))),
        };
        with_margin.or_else(|| setting.write(holds, Tightness::Or).filter(|_| holds != Graph::TRUE))
    };
    all.into_iter().filter_map(clause).collect()
}

/// Each side of each guard. Those come first that read all that some way to end badly does, and that often hold.
fn likely_guards(setting: &mut GuessSetting) -> Vec<Multiples> {
    let comparisons = guards::comparisons(setting);
    let terms = &setting.tick.translator.terms;
    let dangers = setting.tick.breaches.iter().flat_map(|breach| terms.conjuncts(breach.0).first().copied());
    let dangers: Vec<u64> = dangers.map(|danger| terms.facts(danger).reads).collect();
    let states: Vec<&Vec<f64>> = setting.runs().states().step_by(8).collect();
    let mut ranked = Vec::new();
    for [a, b] in comparisons {
        let sides = setting.values(&[a, b], states.iter().copied());
        let share = sides.iter().filter(|sides| sides[0] < sides[1]).count() as f64 / sides.len().max(1) as f64;
        let read =
            [a, b].into_iter().filter_map(|id| setting.variables_of(id)).flatten().fold(0, |all, at| all | bit(at));
        let unread =
            dangers.iter().filter(|danger| *danger & read != 0).map(|danger| (danger & !read).count_ones()).min();
        for (lesser, greater, share) in [(a, b, share), (b, a, 1.0 - share)] {
            ranked.extend(
                guards::pieces(setting, lesser, greater)
                    .into_iter()
                    .map(|piece| ((unread.unwrap_or(u32::MAX), share < 0.2), piece)),
            );
        }
    }
    ranked.sort_by_key(|each| each.0);
    let mut guards: Vec<Multiples> = Vec::new();
    for (_, guard) in ranked {
        // Guards that differ only in their constants give the same barriers.
        guards.extend((!guards.iter().any(|old| old.terms == guard.terms)).then_some(guard));
    }
    guards
}
