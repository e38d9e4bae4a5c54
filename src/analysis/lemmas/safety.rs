//! The safety lemma: a safeguarding first child keeps a Sequence safe, if the other children take short steps.

use super::regions::Experiment;
use super::steps::{Steps, Worst};
use super::{Premise, PremiseFailure, SafetyLemma};
use crate::analysis::Sampling;
use crate::analysis::check::{CheckOptions, Verdict};
use crate::analysis::memoryless::{Runner, admitted};
use crate::analysis::objection::Objection;
use crate::error::Result;
use crate::expr::ExprId;
use crate::model::{Claim, During, LeafUse, NodeId, ResolvedCheck, Shape, Status, Tree};
use crate::sample::{Disturbances, Starts};
use crate::tick::{ClaimMachine, Clearance, Obligation, Stop, Watch};

/// What makes two subtrees the same guard, whichever notation each is in. A label can hide a tree file's ports.
fn signature(tree: &Tree, top: NodeId) -> Vec<(Shape, usize, Option<&str>, Vec<ExprId>)> {
    let nodes = tree.under(top).into_iter().filter(|id| tree.unwrapped(*id) == *id).map(|id| &tree.nodes[id]);
    nodes
        .map(|node| {
            let name = node.leaf().map(|leaf| &*leaf.name).or((node.shape() == Shape::Other).then_some(&*node.label));
            (node.shape(), node.children.len(), name, node.leaf().map_or_else(|| node.guards(), LeafUse::expressions))
        })
        .collect()
}

impl Experiment<'_> {
    /// The lemma for each `safeguards` check whose tree is the first child of this Sequence.
    pub(super) fn safety(&self, id: NodeId) -> Result<Vec<SafetyLemma>> {
        let node = &self.tree.nodes[id];
        let Shape::Chain { goes_on: Status::Success, memory } = node.shape() else { return Ok(Vec::new()) };
        let mut lemmas = Vec::new();
        for check in &self.runner.model.0.checks {
            let Obligation { obstacle, clearance, .. } = Obligation::of(self.runner.model, check);
            let Some((obstacle, Clearance { step, inside })) = obstacle.zip(clearance) else { continue };
            if signature(&check.tree, check.tree.root) != signature(self.tree, node.children[0]) {
                continue;
            }
            let mut lemma = SafetyLemma { check: check.name.clone(), step: step.value, ..Default::default() };
            lemma.premises = self.structure(id, memory);
            if lemma.premises.iter().all(|premise| premise.holds) {
                let tree = self.cut(id);
                self.test_guard(&mut lemma)?;
                self.test_steps(&mut lemma, &self.steps(&tree, check, inside)?);
                let crash = self.crash(&tree, check, obstacle)?;
                lemma.premises.push(Premise::new("no run from the check's starts meets the obstacle", crash));
                if id != self.tree.root {
                    lemma
                        .assumptions
                        .push("nothing outside this Sequence moves the state or keeps it from being ticked".into());
                }
            }
            lemma.applies = lemma.premises.iter().all(|premise| premise.holds);
            lemmas.push(lemma);
        }
        Ok(lemmas)
    }

    fn structure(&self, sequence: NodeId, resumes: bool) -> Vec<Premise> {
        let (label, guard) = (&self.tree.nodes[sequence].label, self.tree.nodes[sequence].children[0]);
        let flaw = |detail| PremiseFailure { witness: None, detail };
        let unchecked = resumes.then(|| {
            format!("a {label} resumes at its running child, so `{}` is not rechecked", self.short_name(guard))
        });
        let stateful = Objection::to_memoryless(self.runner.model, self.tree, guard).map(|why| why.to_string());
        vec![
            Premise::new("the guard is rechecked on every tick", unchecked.map(flaw)),
            Premise::new("the guard depends on the state alone", stateful.map(flaw)),
        ]
    }

    fn test_guard(&self, lemma: &mut SafetyLemma) -> Result<()> {
        let Runner { model, progress, .. } = self.runner;
        let sampling = Sampling::new().horizon(model.clock().seconds(self.horizon)).seed(self.seed).progress(progress);
        let result = model.check(&lemma.check, &CheckOptions::new().sample_only().sampling(sampling))?;
        let flaw = match (result.verdict, result.witness) {
            (Verdict::Proved | Verdict::Unrefuted, _) => None,
            (_, Some(witness)) => Some(PremiseFailure { witness: Some(witness.start), detail: witness.account }),
            (_, None) => {
                let why = result.unknown.map(|doubt| doubt.why).unwrap_or_default();
                Some(PremiseFailure { witness: None, detail: format!("its verdict is unknown: {why}") })
            }
        };
        lemma.max_step = result.max_step;
        lemma.premises.push(Premise::new("the guard passes its check", flaw));
        Ok(())
    }

    fn test_steps(&self, lemma: &mut SafetyLemma, steps: &Steps) {
        let flaw = |worst: &Worst, what: &str| {
            self.flaw(&worst.before, format!("they step to {}, {what}", self.named(&worst.after)))
        };
        let too_long = match &steps.longest {
            Some(longest) => (longest.score >= lemma.step).then(|| flaw(longest, "which is d or further")),
            None => Some(PremiseFailure { witness: None, detail: "they were never seen to act inside X".to_owned() }),
        };
        lemma.largest_step = steps.longest.as_ref().map(|longest| longest.score);
        lemma.premises.push(Premise::new("the other children move less than d a tick", too_long));
        let escape = steps.escape.as_ref().map(|worst| flaw(worst, "outside X"));
        lemma.premises.push(Premise::new("they stay in X, the region that the check assumes", escape));
        // A step is measured in the continuous variables, so it does not bound a discrete one.
        if self.runner.model.state().iter().any(|variable| variable.is_discrete()) {
            let jump = steps.jump.as_ref().map(|worst| flaw(worst, "which is no start of the check"));
            lemma.premises.push(Premise::new("they step only to starts of the check", jump));
        }
        lemma.assumptions.extend(steps.guard_escape.as_ref().map(|Worst { before, after, .. }| {
            let (before, after) = (self.named(before), self.named(after));
            format!("no harm comes of the guard itself leaving X, as it does from {before} to {after}")
        }));
    }

    /// Runners for the nominal disturbances, and for extreme ones that change fast and slowly.
    pub(super) fn runners(&self) -> Vec<Runner<'_>> {
        let holds: &[u32] = if self.runner.model.disturbances().is_empty() { &[] } else { &[0, 6] };
        let extreme = |hold: &u32| Runner {
            disturbances: Disturbances::Extreme { seed: self.seed, hold: *hold },
            ..self.runner.clone()
        };
        std::iter::once(self.runner.clone()).chain(holds.iter().map(extreme)).collect()
    }

    /// The conclusion itself, tested on runs of the whole Sequence.
    fn crash(&self, tree: &Tree, check: &ResolvedCheck, obstacle: ExprId) -> Result<Option<PremiseFailure>> {
        const RUNS: u64 = 1 << 12;
        let model = self.runner.model;
        let starts = Starts::new(model, &check.region, &Starts::automatic(&check.region, RUNS))?;
        let Ok((_, states)) = admitted(model, &starts) else {
            return Ok(Some(PremiseFailure {
                witness: None,
                detail: "no sampled start meets the check's `from`".to_owned(),
            }));
        };
        let watch = ClaimMachine::new(model, tree, Claim::Avoids { obstacle, during: During::Forever }, Watch::Verdict);
        for runner in self.runners() {
            let ends =
                runner.each(&watch.machine, &states, self.horizon, |run| Some((run.stop?.clone(), run.ticks)))?;
            if let Some((start, (stop, ticks))) = states.iter().zip(ends).find_map(|(start, end)| Some((start, end?))) {
                let what = if matches!(stop, Stop::Diverged { .. }) { "diverges" } else { "meets it" };
                return Ok(Some(self.flaw(start, format!("a run {what} after {} s", model.clock().seconds(ticks)))));
            }
        }
        Ok(None)
    }
}
