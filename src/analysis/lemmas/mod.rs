//! The composition and safety lemmas: their premises and their predictions, tested on samples.

mod chain;
mod coupling;
mod graphs;
mod parallel;
pub(crate) mod picture;
mod regions;
mod safety;
mod steps;

use std::cmp::Reverse;

use serde::Serialize;

use super::memoryless::{Runner, admitted, starts_or_about};
use super::objection::Objection;
use super::{Inapplicable, Outcome, Plane, Sampling};
use crate::behavior_tree::BehaviorTree;
use crate::error::{Error, Result};
use crate::limits;
use crate::model::{NodeId, Shape, State, Status};
use graphs::SpareGraphs;
use picture::{NodePicture, PictureSetup};
use regions::{Experiment, Membership, Subtree};

/// What the lemmas say of each node of a tree. It is sampled evidence, never a proof. Times are seconds.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Lemmas {
    /// The tree's name.
    pub tree: String,
    /// The number of starts.
    pub points: u64,
    /// How long a run may take and still count as a success.
    pub horizon: f64,
    /// Whether the model has disturbances, which the composition lemmas hold at their nominal values.
    pub nominal_disturbances: bool,
    /// Each node with two or more children, parents first.
    pub nodes: Vec<CompositionLemma>,
    #[serde(skip)]
    pub(crate) setup: PictureSetup,
}

/// The lemma of one node, taken as a tree of its own.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct CompositionLemma {
    /// The node in tree notation.
    pub node: String,
    /// The premises, the textbook's first. There are none for a node with memory.
    pub premises: Vec<Premise>,
    /// Whether every premise that is not the textbook's held, and the sampled runs bear out the conclusion.
    pub applies: bool,
    /// Why it does not apply.
    pub reason: Option<String>,
    /// The kind of that reason.
    pub cause: Option<Inapplicable>,
    /// The conditions of a Fallback that its later children are taken to work towards, if the lemma needs that.
    pub goals: Vec<String>,
    /// The predicted bound on the time from the predicted region, if the lemma applies.
    pub tau_bound: Option<f64>,
    /// For a `Parallel(1)`, the smaller bound that holds where every child succeeds.
    pub tau_bound_on_intersection: Option<f64>,
    /// The node's measured τ, over its whole region of attraction.
    pub tau: Option<f64>,
    /// The longest measured time from the predicted region, if the lemma applies.
    pub tau_on_predicted: Option<f64>,
    /// The starts that the lemma places in the node's region of attraction, if it applies.
    pub predicted: Option<u64>,
    /// The starts that were measured to be in it. There is no figure for a node with memory.
    pub attracted: Option<u64>,
    /// Each child, run alone.
    pub children: Vec<ChildRegions>,
    /// The safety lemma, once for each `safeguards` check on the first child of a Sequence.
    pub safety: Vec<SafetyLemma>,
    #[serde(skip)]
    pub(crate) picture: NodePicture,
}

/// How many starts lie in each region of a child that runs alone.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ChildRegions {
    /// The child's name as a tree, else its tree notation.
    pub node: String,
    /// Starts in R′: it is Running, and goes on to succeed.
    pub attracted: u64,
    /// Starts in S.
    pub success: u64,
    /// Starts in F.
    pub failure: u64,
    /// Its longest time to Success, from the starts and from where its siblings hand over to it.
    pub tau: Option<f64>,
}

/// One premise of a lemma.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Premise {
    /// What it asks.
    pub name: String,
    /// Whether this is the textbook's form, which is reported but decides nothing.
    pub textbook: bool,
    /// Whether it held in every sample.
    pub holds: bool,
    /// A state at which it fails, unless it fails by the tree's structure alone.
    pub witness: Option<State>,
    /// How it fails.
    pub detail: Option<String>,
}

/// Whether a guard keeps the rest of its Sequence safe.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct SafetyLemma {
    /// The `safeguards` check on the guard.
    pub check: String,
    /// The premises.
    pub premises: Vec<Premise>,
    /// Whether they all held.
    pub applies: bool,
    /// The step d that the check allows.
    pub step: f64,
    /// The largest d that the check would pass.
    pub max_step: Option<f64>,
    /// The longest step that the other children were seen to take.
    pub largest_step: Option<f64>,
    /// What the lemma takes on trust.
    pub assumptions: Vec<String>,
}

/// How a premise fails.
struct PremiseFailure {
    witness: Option<State>,
    detail: String,
}

impl Premise {
    fn new(name: &str, flaw: Option<PremiseFailure>) -> Self {
        let (holds, (witness, detail)) = (flaw.is_none(), flaw.map(|flaw| (flaw.witness, flaw.detail)).unzip());
        Self { name: name.to_owned(), textbook: false, holds, witness: witness.flatten(), detail }
    }

    fn textbook(name: &str, flaw: Option<PremiseFailure>) -> Self {
        Self { textbook: true, ..Self::new(name, flaw) }
    }
}

/// What a lemma would conclude, with its premises. Times are ticks.
struct Prediction {
    premises: Vec<Premise>,
    /// For each start in the predicted region, a child that is at work there.
    region: Vec<Option<usize>>,
    bound: u64,
    bound_on_intersection: Option<u64>,
}

/// One form of a node's lemma, tested.
struct TestedLemma {
    goals: Vec<NodeId>,
    children: Vec<Subtree>,
    prediction: Prediction,
    objection: Option<Objection>,
}

impl TestedLemma {
    /// More starts placed in R′ are better, and then a lower bound on the time.
    fn merit(&self) -> (u64, Reverse<Option<u64>>) {
        match self.objection {
            Some(_) => (0, Reverse(None)),
            None => (self.prediction.region.iter().flatten().count() as u64, Reverse(Some(self.prediction.bound))),
        }
    }
}

impl BehaviorTree {
    /// Tests the premises of the lemma of each Sequence, Fallback and Parallel, and sets its prediction beside
    /// the measured figures.
    ///
    /// Unless `sampling` gives a number of starts, there are about 4,000. Its seed serves only the safety lemma.
    pub fn lemmas(&self, sampling: &Sampling) -> Result<Lemmas> {
        const POINTS: u64 = 1 << 12;
        let (model, tree) = (&self.model, &*self.tree);
        let starts = starts_or_about(model, sampling, POINTS)?;
        let (indices, states) = admitted(model, &starts)?;
        let nodes: Vec<NodeId> =
            tree.under(tree.root).into_iter().filter(|id| tree.nodes[*id].children.len() > 1).collect();
        let widest = nodes.iter().map(|id| tree.nodes[*id].children.len() as u64).max().unwrap_or(0);
        if widest * starts.count() > limits::CHILD_RUNS {
            let most = limits::CHILD_RUNS / widest;
            return Err(Error::new(format!("a node with {widest} children takes at most {most} starts")));
        }
        let experiment = Experiment {
            runner: Runner::nominal(model, &sampling.progress),
            graphs: SpareGraphs::new(model),
            tree,
            plane: Plane::new(model, &starts, &[])?,
            indices,
            states,
            horizon: model.horizon(sampling.horizon)?,
            seed: sampling.seed.unwrap_or(0),
        };
        let nodes = nodes.into_iter().map(|id| experiment.lemma(id)).collect::<Result<_>>()?;
        Ok(Lemmas {
            tree: tree.name.clone(),
            points: experiment.states.len() as u64,
            horizon: model.clock().seconds(experiment.horizon),
            nominal_disturbances: !model.disturbances().is_empty() || model.has_draws(),
            nodes,
            setup: PictureSetup { tree: self.clone(), plane: experiment.plane, horizon: experiment.horizon },
        })
    }
}

impl Experiment<'_> {
    fn lemma(&self, id: NodeId) -> Result<CompositionLemma> {
        let node = &self.tree.nodes[id];
        let mut lemma =
            CompositionLemma { node: self.tree.notation(id), safety: self.safety(id)?, ..Default::default() };
        lemma.picture.label.clone_from(&node.label);
        lemma.picture.children = node.children.iter().map(|child| self.short_name(*child)).collect();
        let has_lemma = matches!(node.shape(), Shape::Chain { .. } | Shape::Parallel { .. });
        let uncovered = || (!has_lemma).then(|| Objection::UncoveredNode(node.label.clone()));
        if let Some(objection) = Objection::to_memoryless(self.runner.model, self.tree, id).or_else(uncovered) {
            let reason = objection.to_string() + &self.unchecked_condition(id).unwrap_or_default();
            return Ok(CompositionLemma { reason: Some(reason), cause: Some(objection.cause()), ..lemma });
        }
        let whole = self.subtree(id)?;
        let TestedLemma { goals, children, prediction, objection } = self.best_attempt(id, &whole)?;
        let clock = self.runner.model.clock();
        lemma.applies = objection.is_none();
        (lemma.reason, lemma.cause) = objection.map(|objection| (objection.to_string(), objection.cause())).unzip();
        lemma.goals = goals.iter().map(|goal| self.short_name(*goal)).collect();
        lemma.tau = whole.tau.map(|ticks| clock.seconds(ticks));
        lemma.attracted = Some(whole.count(Membership::is_attracted));
        lemma.children = children.iter().map(|child| child.regions(clock)).collect();
        if lemma.applies {
            let predicted = || whole.memberships.iter().zip(&prediction.region).filter(|(_, child)| child.is_some());
            lemma.predicted = Some(predicted().count() as u64);
            lemma.tau_on_predicted =
                predicted().filter_map(|(membership, _)| membership.ticks()).max().map(|t| clock.seconds(t));
            lemma.tau_bound = Some(clock.seconds(prediction.bound));
            lemma.tau_bound_on_intersection = prediction.bound_on_intersection.map(|ticks| clock.seconds(ticks));
        }
        lemma.picture.adds_times = matches!(node.shape(), Shape::Chain { .. });
        lemma.picture.measured = Some((id, goals));
        Ok(CompositionLemma { premises: prediction.premises, ..lemma })
    }

    /// What to add to a reason if the node has a condition that its memory passes over.
    fn unchecked_condition(&self, id: NodeId) -> Option<String> {
        let has_condition = |child: &&NodeId| self.tree.leaves(**child).any(|(_, leaf)| leaf.is_condition());
        let name = self.short_name(*self.tree.unchecked_children(id).first().filter(has_condition)?);
        let node = &self.tree.nodes[id];
        let is_sequence = matches!(node.shape(), Shape::Chain { goes_on: Status::Success, .. });
        let remedy = if node.xml().is_some() { format!(". A Reactive{} does", node.label) } else { String::new() };
        (is_sequence || node.xml().is_some())
            .then(|| format!("; it does not recheck `{name}` while a later child runs, so that is no guard{remedy}"))
    }

    /// The lemma with each child taken alone, unless a Fallback's conditions as goals give a better prediction.
    fn best_attempt(&self, id: NodeId, whole: &Subtree) -> Result<TestedLemma> {
        let (plain, goals) = (self.attempt(id, whole, Vec::new())?, self.goals(id));
        if goals.is_empty() || plain.merit() >= (whole.count(Membership::is_attracted).max(1), Reverse(whole.tau)) {
            return Ok(plain);
        }
        let directed = self.attempt(id, whole, goals)?;
        Ok(if directed.merit() > plain.merit() { directed } else { plain })
    }

    fn attempt(&self, id: NodeId, whole: &Subtree, goals: Vec<NodeId>) -> Result<TestedLemma> {
        let mut children = self.children(id, &goals)?;
        let mut prediction = match self.tree.nodes[id].shape() {
            Shape::Chain { goes_on, .. } => self.chain(whole, goes_on, &mut children)?,
            Shape::Parallel { needed, .. } => self.parallel(whole, needed, &children)?,
            _ => unreachable!("other nodes have no lemma"),
        };
        // The textbook's premises are about children that run alone.
        prediction.premises.retain(|premise| goals.is_empty() || !premise.textbook);
        let vacuous = prediction.region.iter().all(Option::is_none).then(|| PremiseFailure {
            witness: None,
            detail: "the children do not succeed on their own where they are ticked".to_owned(),
        });
        prediction.premises.push(Premise::new("the predicted region holds a start", vacuous));
        Ok(TestedLemma { objection: self.objection(&prediction, whole), goals, children, prediction })
    }

    /// Why the prediction cannot be made, if it cannot.
    fn objection(&self, prediction: &Prediction, whole: &Subtree) -> Option<Objection> {
        if let Some(premise) = prediction.premises.iter().find(|premise| !premise.holds && !premise.textbook) {
            return Some(Objection::FailedPremise(premise.name.clone()));
        }
        // Samples can miss where a premise fails, so the conclusion is tested too.
        let is_within_bound = |membership: Membership| match membership {
            Membership::Lost(Outcome::Running) => prediction.bound > self.horizon,
            _ => membership.ticks().is_some_and(|ticks| ticks <= prediction.bound),
        };
        let broken = (0..self.states.len())
            .find(|at| prediction.region[*at].is_some() && !is_within_bound(whole.memberships[*at]))?;
        Some(Objection::LateRun(self.named(&self.states[broken])))
    }
}
