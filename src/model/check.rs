//! Checks: a claim about every run from a set of starts.

use std::sync::Arc;

use super::{At, Chance, Clock, Extent, Reads, Region, Scope, Tree};
use crate::error::{Place, Result};
use crate::expr::{Constant, ExprId, Formula, Graph};

/// A claim that must hold for every start and every disturbance sequence, or with some [probability](Self::probability).
#[derive(Clone, Debug)]
#[must_use]
pub struct Check {
    pub(crate) claim: ClaimForm,
    pub(crate) tree: Option<Formula>,
    pub(crate) at: Vec<At>,
    pub(crate) from: Option<Formula>,
    pub(crate) after: Option<Formula>,
    pub(crate) within: Option<Formula>,
    pub(crate) ensures: Option<Formula>,
    pub(crate) during: Option<Formula>,
    pub(crate) step: Option<Formula>,
    pub(crate) inside: Option<Formula>,
    pub(crate) probability: Option<Formula>,
    pub(crate) confidence: Option<Formula>,
    pub(crate) avoiding: Option<Formula>,
    pub(crate) stays: Option<Formula>,
    pub(crate) invariant: Option<Formula>,
    pub(crate) decreases: Option<Formula>,
}

#[derive(Clone, Debug)]
pub(crate) enum ClaimForm {
    Succeeds,
    Finishes,
    Reaches(Formula),
    Avoids(Formula),
    Dwells(Formula),
    Safeguards(Formula),
}

impl Check {
    pub(crate) fn new(claim: ClaimForm) -> Self {
        Self {
            claim,
            tree: None,
            at: Vec::new(),
            from: None,
            after: None,
            within: None,
            ensures: None,
            during: None,
            step: None,
            inside: None,
            probability: None,
            confidence: None,
            avoiding: None,
            stays: None,
            invariant: None,
            decreases: None,
        }
    }

    /// Every run ends in Success, within one bound for all starts.
    pub fn succeeds() -> Self {
        Self::new(ClaimForm::Succeeds)
    }

    /// Every run ends in Success or Failure, within one bound for all starts.
    pub fn finishes() -> Self {
        Self::new(ClaimForm::Finishes)
    }

    /// `goal` comes to hold, whatever the root returns.
    pub fn reaches(goal: impl Into<Formula>) -> Self {
        Self::new(ClaimForm::Reaches(goal.into()))
    }

    /// `obstacle` never holds.
    pub fn avoids(obstacle: impl Into<Formula>) -> Self {
        Self::new(ClaimForm::Avoids(obstacle.into()))
    }

    /// An action that stops acting rests at least this long before it acts again.
    pub fn dwells(seconds: impl Into<Formula>) -> Self {
        Self::new(ClaimForm::Dwells(seconds.into()))
    }

    /// The tree succeeds and avoids `obstacle`, and every state within `step` of its success region is a start.
    pub fn safeguards(obstacle: impl Into<Formula>, step: impl Into<Formula>) -> Self {
        Self { step: Some(step.into()), ..Self::new(ClaimForm::Safeguards(obstacle.into())) }
    }

    /// Names the tree. The default is `main`, else the first.
    pub fn tree(self, name: &str) -> Self {
        Self { tree: Some(name.into()), ..self }
    }

    /// Starts a variable at one value.
    pub fn at(mut self, variable: &str, value: impl Into<Formula>) -> Self {
        self.at.push(At { variable: variable.into(), lo: value.into(), hi: None });
        self
    }

    /// Starts a variable anywhere in a range.
    pub fn between(mut self, variable: &str, lo: impl Into<Formula>, hi: impl Into<Formula>) -> Self {
        self.at.push(At { variable: variable.into(), lo: lo.into(), hi: Some(hi.into()) });
        self
    }

    /// Keeps only the starts where `predicate` holds.
    pub fn from(self, predicate: impl Into<Formula>) -> Self {
        Self { from: Some(predicate.into()), ..self }
    }

    /// Makes `reaches` ask that whenever `trigger` holds, the goal holds then or later.
    pub fn after(self, trigger: impl Into<Formula>) -> Self {
        Self { after: Some(trigger.into()), ..self }
    }

    /// Bounds the time of `succeeds`, `finishes` or `reaches`.
    pub fn within(self, seconds: impl Into<Formula>) -> Self {
        Self { within: Some(seconds.into()), ..self }
    }

    /// Adds to `succeeds` that `predicate` holds at the end.
    pub fn ensures(self, predicate: impl Into<Formula>) -> Self {
        Self { ensures: Some(predicate.into()), ..self }
    }

    /// Says how long `avoids` must hold, or `after` is watched: `"forever"` (the default), `"run"`, or seconds.
    pub fn during(self, span: impl Into<Formula>) -> Self {
        Self { during: Some(span.into()), ..self }
    }

    /// Gives `safeguards` the region that later trees stay in. The default is the ranges.
    pub fn inside(self, predicate: impl Into<Formula>) -> Self {
        Self { inside: Some(predicate.into()), ..self }
    }

    /// Asks only that the claim hold at least this often, from a uniformly drawn start and under random draws.
    pub fn probability(self, at_least: impl Into<Formula>) -> Self {
        Self { probability: Some(at_least.into()), ..self }
    }

    /// Says how sure a sampled verdict on a [`probability`](Self::probability) must be. The default is 0.99.
    pub fn confidence(self, level: impl Into<Formula>) -> Self {
        Self { confidence: Some(level.into()), ..self }
    }

    fn resolve_probability(&self, scope: &mut Scope) -> Result<(Option<Chance>, f64)> {
        let level = self.probability.as_ref().map(|formula| {
            if self.after.is_some() && self.within.is_none() {
                return Err(formula.error(
                    "`probability` with `after` needs `within`, so that a run can show a trigger to be unanswered",
                ));
            }
            if self.stays.is_some() && self.within.is_none() {
                return Err(formula
                    .error("`probability` with `stays` needs `within`, so that a run can show the goal to be left"));
            }
            let id = scope.constant_number(formula)?;
            Chance::new("probability", formula, id, &mut scope.graph)
        });
        let confidence = self.confidence.as_ref().map_or(Ok(0.99), |formula| match scope.number(formula)? {
            value if 0.0 < value && value < 1.0 => Ok(value),
            value => Err(formula.error(format!("`confidence` must lie between 0 and 1, as 0.99 does, not {value}"))),
        });
        Ok((level.transpose()?, confidence?))
    }

    /// Adds to `succeeds` or `reaches` that `obstacle` holds at no tick until then, the last included.
    pub fn avoiding(self, obstacle: impl Into<Formula>) -> Self {
        Self { avoiding: Some(obstacle.into()), ..self }
    }

    /// Adds to `reaches` that from some tick on the goal holds for ever.
    pub fn stays(self) -> Self {
        Self { stays: Some("true".into()), ..self }
    }

    /// Hints at a proof: `predicate` holds at the starts, and each tick keeps it while the claim is open.
    /// It is verified, never trusted.
    pub fn invariant(self, predicate: impl Into<Formula>) -> Self {
        Self { invariant: Some(predicate.into()), ..self }
    }

    /// Hints at a proof that runs end: `function` is bounded below, and falls by some fixed amount in each tick.
    pub fn decreases(self, function: impl Into<Formula>) -> Self {
        Self { decreases: Some(function.into()), ..self }
    }

    fn refuse_foreign_keys(&self) -> Result<()> {
        use ClaimForm::*;
        let keys = [
            (
                &self.within,
                "within",
                matches!(self.claim, Succeeds | Finishes | Reaches(_)),
                "`succeeds`, `finishes` or `reaches`",
            ),
            (&self.after, "after", matches!(self.claim, Reaches(_)), "`reaches`"),
            (&self.ensures, "ensures", matches!(self.claim, Succeeds), "`succeeds`"),
            (&self.during, "during", matches!(self.claim, Avoids(_)) || self.after.is_some(), "`avoids` or `after`"),
            (
                &self.decreases,
                "decreases",
                !matches!(self.claim, Avoids(_) | Dwells(_)) && self.after.is_none(),
                "a claim that runs end",
            ),
            (
                &self.avoiding,
                "avoiding",
                matches!(self.claim, Succeeds | Reaches(_)) && self.after.is_none(),
                "`succeeds`, or `reaches` without `after`",
            ),
            (
                &self.stays,
                "stays",
                matches!(self.claim, Reaches(_)) && self.after.is_none(),
                "`reaches` without `after`",
            ),
            (&self.step, "step", matches!(self.claim, Safeguards(_)), "`safeguards`"),
            (
                &self.probability,
                "probability",
                !matches!(self.claim, Safeguards(_)),
                "claims about runs, not `safeguards`",
            ),
            (&self.confidence, "confidence", self.probability.is_some(), "`probability`"),
            (&self.inside, "inside", matches!(self.claim, Safeguards(_)), "`safeguards`"),
        ];
        for (value, key, belongs, claims) in keys {
            if let Some(value) = value.as_ref().filter(|_| !belongs) {
                return Err(value.error(format!("`{key}` goes only with {claims}")));
            }
        }
        Ok(())
    }

    pub(super) fn resolve(
        &self,
        name: &Formula,
        tree: Arc<Tree>,
        clock: Clock,
        scope: &mut Scope,
    ) -> Result<ResolvedCheck> {
        self.refuse_foreign_keys()?;
        let mut region = Region::whole(&scope.state).moved(scope, &self.at)?;
        let mut optional = |formula: &Option<Formula>, reads| {
            formula.as_ref().map(|formula| scope.predicate(formula, reads)).transpose()
        };
        let from = optional(&self.from, Reads::REGION)?;
        let (ensures, inside) = (optional(&self.ensures, Reads::ENSURES)?, optional(&self.inside, Reads::REGION)?);
        let [from, inside] = [from, inside].map(|set| set.map(|set| where_defined(set, &mut scope.graph)));
        region.from = from;
        for (hint, boolean) in [(&self.invariant, true), (&self.decreases, false)] {
            hint.iter().try_for_each(|hint| scope.typed(hint, boolean, &[], Reads::HINT).map(drop))?;
        }
        let duration = |formula: &Formula, scope: &mut Scope| match scope.number(formula)? {
            seconds if seconds < 0.0 => Err(formula.error(format!("a duration cannot be negative, as {seconds} is"))),
            seconds => Ok(clock.ticks_down(seconds)),
        };
        let within = self.within.as_ref().map(|within| duration(within, scope)).transpose()?;
        let during = match self.during.as_ref().map(|during| (during, during.text())) {
            None | Some((_, "forever")) => During::Forever,
            Some((_, "run")) => During::Run,
            Some((during, _)) => During::Ticks(
                duration(during, scope).map_err(|error| error.hint("`during` is \"forever\", \"run\" or seconds"))?,
            ),
        };
        let avoiding = self.avoiding.as_ref().map(|obstacle| scope.predicate(obstacle, Reads::CLAIM)).transpose()?;
        let claim = match &self.claim {
            ClaimForm::Finishes => Claim::Finishes { within },
            ClaimForm::Reaches(goal) if let Some(trigger) = &self.after => {
                let (trigger, goal) = (scope.predicate(trigger, Reads::CLAIM)?, scope.predicate(goal, Reads::CLAIM)?);
                Claim::Responds { trigger, goal, within, during }
            }
            ClaimForm::Succeeds => Claim::Succeeds { within, ensures, avoiding },
            ClaimForm::Reaches(goal) if self.stays.is_some() => {
                Claim::Stays { goal: scope.predicate(goal, Reads::CLAIM)?, within, avoiding }
            }
            ClaimForm::Reaches(goal) => Claim::Reaches { goal: scope.predicate(goal, Reads::CLAIM)?, within, avoiding },
            ClaimForm::Avoids(obstacle) => Claim::Avoids { obstacle: scope.predicate(obstacle, Reads::CLAIM)?, during },
            ClaimForm::Dwells(seconds) => match clock.ticks_up(scope.number(seconds)?) {
                0 | 1 => {
                    return Err(seconds.error(format!(
                        "`dwells` must be longer than one tick of {} s, which every rest lasts",
                        clock.dt
                    )));
                }
                ticks => Claim::Dwells { ticks },
            },
            ClaimForm::Safeguards(obstacle) => {
                let step = self.step.as_ref().ok_or_else(|| {
                    obstacle.error("`safeguards` needs `step`, the most that a later tree moves in a tick")
                })?;
                let length = scope.constant_number(step).map(|id| scope.value(id))?;
                if length.value <= 0.0 {
                    return Err(step.error("`step` must be positive"));
                }
                refuse_unfit_guard(&tree, &region, scope)
                    .map_err(|reason| obstacle.error(format!("`safeguards` does not apply: {reason}")))?;
                Claim::Safeguards { obstacle: scope.predicate(obstacle, Reads::REGION)?, step: length, inside }
            }
        };
        let (level, confidence) = self.resolve_probability(scope)?;
        Ok(ResolvedCheck {
            level,
            confidence,
            name: name.to_string(),
            place: name.place().clone(),
            written: self.clone(),
            tree,
            region,
            claim,
        })
    }
}

/// A set without the states at which its predicate compares a NaN, which `a >= b` would let in.
fn where_defined(set: ExprId, graph: &mut Graph) -> ExprId {
    let undefined = graph.compares_nan(&[set]);
    let defined = graph.not(undefined);
    graph.and(set, defined)
}

/// The safety lemma needs the guard's success region to be a set of states.
pub(crate) fn refuse_unfit_guard(tree: &Tree, region: &Region, scope: &Scope) -> Result<(), String> {
    if let Some(node) = tree.first_with_memory(tree.root, scope) {
        return Err(format!("`{}` has memory", tree.nodes[node].label));
    }
    for (id, leaf) in tree.leaves(tree.root) {
        if leaf.chance.is_some_and(|chance| chance.certain.is_none()) {
            return Err(format!("the status of `{}` is left to chance", tree.nodes[id].label));
        }
        // An instant effect passes what it reads on to later statuses.
        let effects = leaf.effects().map(|write| write.1);
        let read = scope.graph.slots_read(leaf.guards().into_iter().chain(effects));
        if let Some(disturbance) = scope.disturbances.iter().find(|each| read.contains(&each.slot)) {
            return Err(format!(
                "the status of `{}` reads the disturbance `{}`",
                tree.nodes[id].label, disturbance.name
            ));
        }
    }
    match region.extents.iter().position(|extent| matches!(extent, Extent::Pinned(_))) {
        Some(pinned) => Err(format!("`{}` is pinned", scope.state[pinned].name)),
        None => Ok(()),
    }
}

/// How long an obstacle must be avoided, or a trigger is watched for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum During {
    Forever,
    /// Up to and including the tick at which the tree finishes.
    Run,
    /// Up to and including this tick.
    Ticks(u64),
}

/// Durations are in ticks.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Claim {
    Succeeds { within: Option<u64>, ensures: Option<ExprId>, avoiding: Option<ExprId> },
    Reaches { goal: ExprId, within: Option<u64>, avoiding: Option<ExprId> },
    Stays { goal: ExprId, within: Option<u64>, avoiding: Option<ExprId> },
    Avoids { obstacle: ExprId, during: During },
    Finishes { within: Option<u64> },
    Responds { trigger: ExprId, goal: ExprId, within: Option<u64>, during: During },
    Dwells { ticks: u64 },
    Safeguards { obstacle: ExprId, step: Constant, inside: Option<ExprId> },
}

impl Claim {
    /// Those of its predicates that may read events and the past.
    pub fn predicates(self) -> Vec<ExprId> {
        match self {
            Self::Succeeds { ensures, avoiding, .. } => ensures.into_iter().chain(avoiding).collect(),
            Self::Reaches { goal, avoiding, .. } | Self::Stays { goal, avoiding, .. } => {
                [goal].into_iter().chain(avoiding).collect()
            }
            Self::Avoids { obstacle, .. } => vec![obstacle],
            Self::Responds { trigger, goal, .. } => vec![trigger, goal],
            Self::Finishes { .. } | Self::Dwells { .. } | Self::Safeguards { .. } => Vec::new(),
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct ResolvedCheck {
    pub name: String,
    pub place: Place,
    pub written: Check,
    pub tree: Arc<Tree>,
    pub region: Region,
    pub claim: Claim,
    /// The probability with which the claim must hold, if not always.
    pub level: Option<Chance>,
    pub confidence: f64,
}
