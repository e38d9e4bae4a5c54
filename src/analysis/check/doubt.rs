//! Why a proof was not found, and what could help.

use serde::Serialize;

use super::CheckResult;
use crate::caller::{CallOption, Caller};
use crate::expr::{Binary, Node, Unary};
use crate::falsify::Judge;
use crate::model::{Extent, NodeId, State};
use crate::prove::{Corners, Hindrance, ProofLimit, Setback};
use crate::tick::{Breach, Stop};

/// Why a verdict is [`Unknown`](super::Verdict::Unknown).
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Doubt {
    /// The cause, as a word that scripts can rely on.
    pub cause: DoubtCause,
    /// What stands in the way of an answer.
    pub why: String,
    /// A start that shows it.
    #[serde(rename = "where")]
    pub place: Option<State>,
    /// What to try.
    #[serde(rename = "try")]
    pub advice: String,
}

/// The chief cause of a [`Doubt`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum DoubtCause {
    /// The budget's time ran out.
    Time,
    /// Its work ran out.
    Work,
    /// Its memory ran out.
    Memory,
    /// The check was cancelled.
    Interrupted,
    /// An operation may be undefined.
    Undefined,
    /// Every method gave up before the budget ran out.
    Stuck,
    /// No proof can be tried, as with a leaf made of closures.
    Unsupported,
    /// Some sampled runs had not ended by the horizon.
    Horizon,
    /// No start was found.
    NoStart,
    /// A sampled run did not repeat.
    Unrepeatable,
}

impl Doubt {
    pub(crate) fn new(
        cause: DoubtCause,
        why: impl Into<String>,
        place: Option<State>,
        advice: impl Into<String>,
    ) -> Self {
        Self { cause, why: why.into(), place, advice: advice.into() }
    }

    pub(super) fn unverified(caller: Caller) -> Self {
        let why = "a proof was found, but the time ran out before it was verified";
        Self::new(DoubtCause::Time, why, None, format!("a longer {}", caller.spell(&CallOption::Seconds)))
    }

    /// The method that has come furthest is the first. `sampled` is what the samples alone say.
    pub(super) fn of_setbacks(
        judge: &Judge,
        limit: Option<ProofLimit>,
        setbacks: &[Setback],
        sampled: &CheckResult,
        caller: Caller,
    ) -> Self {
        let mut why = match limit {
            None | Some(ProofLimit::Resolution) => "every method gave up".to_owned(),
            Some(limit) => format!("the proof stopped because {limit}"),
        };
        if setbacks.iter().any(|setback| setback.is_about_rest) {
            why += ". The claim holds unless a variable that it does not depend on diverges, which was not ruled out";
        }
        // A method that made two searches speaks once, of the one that came further.
        let mut methods = rustc_hash::FxHashSet::default();
        for setback in setbacks.iter().filter(|setback| methods.insert(setback.method)) {
            why += &format!(". By {}: {}", setback.method, describe(judge, setback));
        }
        let middle = |[lo, hi]: &Corners| {
            judge.model.named_state(&lo.iter().zip(hi).map(|(lo, hi)| lo.midpoint(*hi)).collect::<Vec<_>>())
        };
        let open_start =
            setbacks.iter().find_map(|setback| setback.unproved.get(setback.unproved.len() / 2)).map(middle);
        // Before any method has had a turn, every start is open.
        let open_start = open_start.or_else(|| setbacks.is_empty().then(|| sampled.trace.start.clone()));
        if let Some(doubt) = &sampled.unknown {
            let why = format!("{why}. In the samples, {}", doubt.why);
            return Self { why, place: doubt.place.clone().or(open_start), ..doubt.clone() };
        }
        let is_undefined =
            |setback: &Setback| matches!(&setback.hindrance, Hindrance::Undefined(node, _) if trouble(node).is_some());
        let is_progressing = setbacks.iter().any(|setback| setback.is_progressing);
        // A wide set is undefined somewhere sooner or later, so only a search that has closed in can tell.
        let has_closed_in = |setback: &Setback| is_undefined(setback) && setback.proved_share > 0.99;
        if setbacks.iter().any(has_closed_in)
            || (!is_progressing && !setbacks.is_empty() && setbacks.iter().all(is_undefined))
        {
            let advice = "guarding that operation, as in `x / max(r, 0.001)` or `sqrt(max(x, 0))`";
            return Self::new(DoubtCause::Undefined, why, open_start, advice);
        }
        let (cause, more) = match limit {
            Some(ProofLimit::Time) => {
                (DoubtCause::Time, Some(format!("a longer {}", caller.spell(&CallOption::Seconds))))
            }
            Some(ProofLimit::Work) => (DoubtCause::Work, Some(format!("more {}", caller.spell(&CallOption::Work)))),
            Some(ProofLimit::Memory) => {
                (DoubtCause::Memory, Some(format!("more {}", caller.spell(&CallOption::Memory))))
            }
            Some(ProofLimit::Cancelled) => (DoubtCause::Interrupted, Some("letting it run on".to_owned())),
            None | Some(ProofLimit::Resolution) => (DoubtCause::Stuck, None),
        };
        // More of the budget comes first where it is likely to help, and last where it merely might.
        let mut advice = remedies(judge, setbacks, sampled);
        more.into_iter().for_each(|more| advice.insert(if is_progressing { 0 } else { advice.len() }, more));
        advice.extend(advice.is_empty().then(|| caller.spell(&CallOption::SampleOnly) + ", to settle for the samples"));
        Self::new(cause, why, open_start, advice.join("; or "))
    }
}

/// The changes to a check that could lead to a proof, given what has stopped one.
fn remedies(judge: &Judge, setbacks: &[Setback], sampled: &CheckResult) -> Vec<String> {
    let (obligation, model) = (&judge.obligation, judge.model);
    let has_starts_to_spare = obligation.starts.extents.iter().any(|extent| matches!(extent, Extent::Range(_)));
    let has_axes = model.state().iter().any(|variable| !variable.is_discrete());
    let least_range =
        model.state().iter().map(|variable| variable.range()[1] - variable.range()[0]).fold(f64::INFINITY, f64::min);
    let is_near = sampled.margin.is_some_and(|margin| margin < 1e-4 * least_range);
    let is_hurried =
        obligation.deadline.zip(sampled.tau).is_some_and(|(last, tau)| tau > 0.5 * model.clock().seconds(last));
    let is_endless = !obligation.must_end && obligation.watched_until.is_none();
    let spreads = setbacks.iter().any(|setback| matches!(setback.hindrance, Hindrance::Grew { .. }));
    let is_disturbed = model.disturbances().iter().any(|each| !each.is_discrete());
    let remedies = [
        (is_near, "a smaller obstacle, since a claim with nothing to spare cannot be proved"),
        (is_hurried, "a longer `within`"),
        (has_axes && !obligation.must_end, "an `invariant` that the runs keep"),
        (has_axes && obligation.must_end, "a function that `decreases` in each tick"),
        (is_endless && obligation.outlasts_tree && obligation.obstacle.is_some(), "a `during` of some seconds"),
        (has_starts_to_spare, "fewer starts"),
        (spreads && is_disturbed, "narrower disturbances"),
    ];
    remedies.into_iter().filter(|remedy| remedy.0).map(|remedy| remedy.1.to_owned()).collect()
}

/// How an operation can be undefined. Any other can only overflow.
fn trouble(operation: &Node) -> Option<&'static str> {
    Some(match operation {
        Node::Binary(Binary::Div | Binary::Mod, ..) => "a division may be by zero",
        Node::Binary(Binary::Pow, ..) => "a power may be undefined",
        Node::Unary(Unary::Sqrt, _) => "`sqrt` may get a negative number",
        Node::Unary(Unary::Ln, _) => "`ln` may get a number that is not positive",
        Node::Unary(Unary::Asin | Unary::Acos, _) => "`asin` or `acos` may get a number beyond ±1",
        Node::Unary(Unary::Tan, _) => "`tan` may meet a pole",
        _ => return None,
    })
}

fn describe(judge: &Judge, setback: &Setback) -> String {
    let (model, tree) = (judge.model, &judge.check.tree);
    let label = |node: &NodeId| &tree.nodes[*node].label;
    let mut text = match &setback.hindrance {
        Hindrance::Undefined(operation, leaf) => {
            let trouble = trouble(operation).unwrap_or("a number may grow beyond the floats");
            leaf.map_or(trouble.to_owned(), |leaf| format!("{trouble} in `{}`", label(&leaf)))
        }
        Hindrance::MayStop(stop) => {
            let ending = match stop {
                Stop::Failure(Some(node)) => format!("`{}` ends a run in Failure", label(node)),
                Stop::Diverged { fault, .. } => fault.describe(model, tree),
                Stop::Broken(Breach::NotEnsured) => "a run ends where `ensures` fails".to_owned(),
                Stop::Broken(Breach::Strays) => "a run leaves the goal after its time".to_owned(),
                Stop::Broken(Breach::Unanswered) => "a trigger is not answered in time".to_owned(),
                Stop::Broken(Breach::Obstacle) => "a run meets the obstacle".to_owned(),
                Stop::Broken(Breach::ShortRest(node)) => format!("`{}` acts again too soon", label(node)),
                _ => "a run breaks the claim".to_owned(),
            };
            format!("it could not be ruled out that {ending}")
        }
        Hindrance::ManyStates => "there are more states than it has explored".to_owned(),
        Hindrance::MayGoOn => "it could not be ruled out that a run takes too long".to_owned(),
        Hindrance::RunsAway(variable) => format!("`{}` may grow beyond the floats", model.state()[*variable].name),
        Hindrance::Grew { variable, tick } => {
            format!(
                "the set grew too wide in `{}` from {} s on",
                model.state()[*variable].name,
                model.clock().seconds(*tick)
            )
        }
        Hindrance::NoInvariant => "no guess at one held".to_owned(),
        Hindrance::Scattered => "the runs part in too many ways to follow".to_owned(),
        Hindrance::NearViolation => "the sets take in states from which the claim fails".to_owned(),
        Hindrance::Unclosed => "the sets come neither to an end nor into a region that is proved".to_owned(),
    };
    text.extend(setback.guard.iter().map(|leaf| format!(", at a guard of `{}`", label(leaf))));
    if setback.is_progressing { text + "; it was still making progress" } else { text }
}
