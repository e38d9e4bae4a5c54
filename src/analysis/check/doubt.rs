//! Why a proof was not found, and what could help.

use super::Doubt;
use crate::caller::{CallOption, Caller};
use crate::expr::{Binary, Node, Unary};
use crate::falsify::Judge;
use crate::model::{NodeId, State};
use crate::prove::{Corners, Hindrance, ProofLimit, Setback};
use crate::tick::{Breach, Stop};

impl Doubt {
    pub(super) fn new(why: impl Into<String>, place: Option<State>, advice: impl Into<String>) -> Self {
        Self { why: why.into(), place, advice: advice.into() }
    }

    /// The method that has come furthest is the first.
    pub(super) fn of_setbacks(
        judge: &Judge,
        limit: Option<ProofLimit>,
        setbacks: &[Setback],
        of_samples: Option<&Doubt>,
        caller: Caller,
    ) -> Self {
        let mut why =
            limit.map_or("no method found a proof".to_owned(), |limit| format!("the proof stopped because {limit}"));
        setbacks.iter().for_each(|setback| why += &format!(". By {}: {}", setback.method, describe(judge, setback)));
        of_samples.into_iter().for_each(|doubt| why += &format!(". In the samples, {}", doubt.why));
        let slack = match judge.obligation.deadline {
            Some(_) => "a longer `within`, or fewer starts",
            None => "fewer starts, or a claim with more slack",
        };
        let advice = match (of_samples, limit) {
            (Some(doubt), _) => doubt.advice.clone(),
            _ if setbacks.iter().any(|setback| matches!(setback.hindrance, Hindrance::Undefined(..))) => {
                "guarding that operation, as in `x / max(r, 0.001)` or `sqrt(max(x, 0))`".to_owned()
            }
            (_, None | Some(ProofLimit::Resolution)) => {
                format!("{slack}: a claim that holds with nothing to spare cannot be proved")
            }
            (_, Some(ProofLimit::Memory)) => format!("more {}, {slack}", caller.spell(&CallOption::Memory)),
            (_, Some(ProofLimit::Work)) => format!("more {}, {slack}", caller.spell(&CallOption::Work)),
            (_, Some(ProofLimit::Time | ProofLimit::Cancelled)) => {
                format!("a longer {}, {slack}", caller.spell(&CallOption::Seconds))
            }
        };
        let middle = |[lo, hi]: &Corners| {
            judge.model.named_state(&lo.iter().zip(hi).map(|(lo, hi)| lo.midpoint(*hi)).collect::<Vec<_>>())
        };
        let open_start =
            setbacks.iter().find_map(|setback| setback.unproved.get(setback.unproved.len() / 2)).map(middle);
        Self::new(why, of_samples.and_then(|doubt| doubt.place.clone()).or(open_start), advice)
    }
}

fn describe(judge: &Judge, setback: &Setback) -> String {
    let (model, tree) = (judge.model, &judge.check.tree);
    let label = |node: &NodeId| &tree.nodes[*node].label;
    let mut text = match &setback.hindrance {
        Hindrance::Undefined(operation, leaf) => {
            let trouble = match operation {
                Node::Binary(Binary::Div | Binary::Mod, ..) => "a division may be by zero",
                Node::Binary(Binary::Pow, ..) => "a power may be undefined",
                Node::Unary(Unary::Sqrt, _) => "`sqrt` may get a negative number",
                Node::Unary(Unary::Ln, _) => "`ln` may get a number that is not positive",
                Node::Unary(Unary::Asin | Unary::Acos, _) => "`asin` or `acos` may get a number beyond ±1",
                Node::Unary(Unary::Tan, _) => "`tan` may meet a pole",
                _ => "a number may grow beyond the floats",
            };
            leaf.map_or(trouble.to_owned(), |leaf| format!("{trouble} in `{}`", label(&leaf)))
        }
        Hindrance::MayStop(stop) => {
            let ending = match stop {
                Stop::Failure(Some(node)) => format!("`{}` ends a run in Failure", label(node)),
                Stop::Diverged { fault, .. } => fault.describe(model, tree),
                Stop::Broken(Breach::NotEnsured) => "a run ends where `ensures` fails".to_owned(),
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
        Hindrance::Scattered => "the runs part in too many ways to follow".to_owned(),
        Hindrance::NearViolation => "the sets take in states from which the claim fails".to_owned(),
        Hindrance::Unclosed => "the sets come neither to an end nor into a region that is proved".to_owned(),
    };
    text.extend(setback.guard.iter().map(|leaf| format!(", at a guard of `{}`", label(leaf))));
    if setback.is_progressing { text + "; it was still making progress" } else { text }
}
