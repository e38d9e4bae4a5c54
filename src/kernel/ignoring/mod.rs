//! Proofs that ignore the variables on which a claim does not depend.
//!
//! Whatever is ignored can still break the claim, by diverging. So the program is cut in two:
//!
//! 1. The *claim's slice* has all that can affect how a run ends, given that nothing else diverges.
//! 2. The *rest* has each [hazard](hazards) that the first lacks, and all that it depends on. Often there is none.
//!
//! Until a run diverges or ends, each slice computes what the whole program does. By induction over the ticks, if the
//! first meets the claim and the rest cannot diverge for as long as the claim is open, the whole program meets it.

mod hazards;

use fixedbitset::FixedBitSet;
use serde::{Deserialize, Serialize};

use super::slice::{Slice, add_reads, reading_beyond};
use super::{Proof, Verified, verify_runs};
use crate::eval::{Block, Exit, Label, Program};
use crate::expr::{Slot, Unary};
use crate::progress::Progress;
use crate::tick::{Fault, Machine, Obligation, Stop};
pub(crate) use hazards::divergence_test;
use hazards::{hazards, in_loops};

/// Where ignored variables are driven by others, the claim's slice also shows that those stay within this of 0.
const BOUND: f64 = 1e20;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct IgnoringProof {
    pub claim: Box<Proof>,
    pub rest: Option<Box<Proof>>,
}

/// An obligation as two smaller ones.
pub struct Split {
    pub claim: Obligation,
    rest: Option<Machine>,
    /// The indices of the state variables that the claim's slice does without.
    pub ignored: Vec<usize>,
}

impl IgnoringProof {
    pub(super) fn verify(&self, obligation: &Obligation, progress: &Progress) -> Result<Verified, String> {
        let split = Split::of(obligation).ok_or("it ignores variables, but the claim depends on all")?;
        let mut verified = verify_runs(&split.claim, &self.claim, progress)?;
        if let Some(rest) = split.rest(&verified) {
            let proof = self.rest.as_ref().ok_or("it does not show that the ignored variables cannot diverge")?;
            verified.include(verify_runs(&rest, proof, progress)?);
        }
        verified.ignored.extend(split.ignored);
        Ok(verified)
    }
}

impl Split {
    /// `None` if no state variable can be ignored.
    pub fn of(obligation: &Obligation) -> Option<Self> {
        let machine = &obligation.machine();
        let (graph, state) = (&machine.program.graph, machine.model.state_slots());
        if machine.program.first_call().is_some() || !machine.ignored.is_empty() {
            return None;
        }
        // The claim's slice takes on each hazard that reads only what it computes anyway.
        let mut hazards = hazards(machine, &obligation.starts, &[], 0.0);
        let mut taken = FixedBitSet::with_capacity(graph.len());
        let slice = loop {
            let slice = sliced(machine, &taken, false);
            let mut computed = slice.carried.clone();
            add_reads(graph, slice.blocks.iter().flat_map(Block::expressions), &mut computed);
            let lacking = reading_beyond(graph, &computed);
            let more: Vec<usize> = hazards.difference(&taken).filter(|id| !lacking[*id]).collect();
            if more.is_empty() {
                break slice;
            }
            taken.extend(more);
        };
        let (kept, ignored): (Vec<Slot>, Vec<Slot>) = state.iter().partition(|slot| slice.carried[slot.index()]);
        if ignored.is_empty() {
            return None;
        }
        let mut claim =
            machine.with_program(Program { graph: graph.clone(), blocks: slice.blocks }, |stop| stop.clone());
        claim.ignored.clone_from(&ignored);
        hazards.difference_with(&taken);
        let while_bounded = self::hazards(machine, &obligation.starts, &kept, BOUND);
        if !hazards.is_subset(&while_bounded) {
            hazards.intersect_with(&while_bounded);
            refuse_beyond_bound(&mut claim, &kept);
        }
        let rest = (!hazards.is_clear()).then(|| {
            let slice = sliced(machine, &hazards, true);
            let only_divergence =
                |stop: &Stop| if matches!(stop, Stop::Diverged { .. }) { stop.clone() } else { Stop::Met };
            let mut rest =
                machine.with_program(Program { graph: graph.clone(), blocks: slice.blocks }, only_divergence);
            rest.ignored = state.iter().copied().filter(|slot| !slice.carried[slot.index()]).collect();
            rest
        });
        Some(Self { claim: obligation.on(claim), rest, ignored: ignored.iter().map(|slot| slot.index()).collect() })
    }

    pub fn has_rest(&self) -> bool {
        self.rest.is_some()
    }

    /// That the rest does not diverge for as long as the claim was shown to stay open.
    pub fn rest(&self, claim: &Verified) -> Option<Obligation> {
        Some(
            self.claim
                .only_safety(claim.ticks.filter(|_| self.claim.must_end).or(self.claim.watched_until))
                .on(self.rest.clone()?),
        )
    }
}

/// The slice that evaluates these hazards and no others. One that is `only_for_hazards` does not care how else runs end.
fn sliced(machine: &Machine, hazards: &FixedBitSet, only_for_hazards: bool) -> Slice {
    let (mut blocks, in_loops) = (machine.program.blocks.clone(), in_loops(machine));
    // Whether a block comes to such an end without meeting any of the hazards. A run may as well go another way.
    let mut is_idle = vec![false; blocks.len()];
    for at in (0..blocks.len()).rev().filter(|at| !in_loops[*at]) {
        let block = &mut blocks[at];
        if let Some((_, on)) = divergence_test(machine, &block.exit).filter(|test| !hazards[test.0.index()]) {
            block.exit = Exit::Jump(on);
        }
        let busy = block.exit.targets().into_iter().find(|to| !is_idle[to.0]);
        let is_hazardous = block.expressions().any(|id| hazards[id.index()]);
        is_idle[at] = match block.exit {
            _ if is_hazardous || !only_for_hazards => false,
            Exit::Stop(stop) => !matches!(machine.stop(stop), Stop::Diverged { .. }),
            Exit::Next => false,
            _ => busy.is_none(),
        };
        // A test for divergence keeps both its sides, or every run would seem to diverge.
        if let Some(busy) = busy.filter(|to| !matches!(machine.program.blocks[to.0].exit, Exit::Stop(_))) {
            block.exit.retarget(|to| if is_idle[to.0] { busy } else { to });
        }
    }
    let lasting = [machine.model.state_slots(), machine.memory.clone()].concat();
    Slice::evaluating(&machine.program.graph, &blocks, &lasting, &[], hazards)
}

/// Has each tick begin by ending a run in which one of these variables is beyond [`BOUND`].
fn refuse_beyond_bound(machine: &mut Machine, variables: &[Slot]) {
    for slot in variables {
        let stop = machine.new_stop(Stop::Diverged { fault: Fault::NotFinite(slot.index()), in_motion: false });
        let Program { graph, blocks } = &mut machine.program;
        let value = graph.read(*slot);
        let size = graph.unary(Unary::Abs, value);
        let condition = graph.below(size, BOUND);
        blocks.iter_mut().for_each(|block| block.exit.retarget(|to| Label(to.0 + 2)));
        let exits = [Exit::Branch { condition, yes: Label(2), no: Label(1) }, Exit::Stop(stop)];
        blocks.splice(..0, exits.map(|exit| Block { steps: Vec::new(), exit }));
    }
}
