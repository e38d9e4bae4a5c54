//! Proves parts of the starts apart, so that other processes can share a hard proof.

use super::schedule::{Attempt, lack_of_clearance, take_turns, verified};
use super::{METHODS, Meter, Sampled};
use crate::kernel::Proof;
use crate::kernel::ignoring::{IgnoringProof, Split};
use crate::kernel::parts::{MOST_HALVINGS, PartsProof, part};
use crate::model::Extent;
use crate::tick::Obligation;

/// The variables to halve in turn, for at most `count` parts: those that the claim depends on, the widest first.
pub fn halvings(obligation: &Obligation, count: usize) -> Vec<usize> {
    let ignored = Split::of(obligation).map_or(Vec::new(), |split| split.ignored);
    let share = |(index, extent): (usize, &Extent)| {
        let (Extent::Range([lo, hi]), [least, most]) = (extent, obligation.model.state()[index].range()) else {
            return None;
        };
        (!ignored.contains(&index)).then_some((index, (hi.value - lo.value) / (most - least)))
    };
    let mut shares: Vec<(usize, f64)> = obligation.starts.extents.iter().enumerate().filter_map(share).collect();
    let mut halved = Vec::new();
    while halved.len() < MOST_HALVINGS.min(count.max(1).ilog2() as usize)
        && let Some(widest) = shares.iter_mut().min_by(|a, b| b.1.total_cmp(&a.1))
    {
        halved.push(widest.0);
        widest.1 /= 2.0;
        if [0, usize::MAX].iter().any(|index| part(obligation, &halved, *index).is_none()) {
            halved.pop();
            break;
        }
    }
    halved
}

/// Searches for a proof of one part. Its figures are not tightened.
pub fn prove_part(
    obligation: &Obligation,
    halved: &[usize],
    index: usize,
    sampled: &Sampled,
    meter: &mut Meter,
) -> Attempt {
    let Some(part) = part(obligation, halved, index) else {
        return Attempt::Blocked("its starts cannot be halved".into());
    };
    let Some(split) = Split::of(&part).filter(|split| !split.has_rest()) else {
        return take_turns(METHODS, &part, sampled, meter, &mut |_| false);
    };
    match take_turns(METHODS, &split.claim, sampled, meter, &mut |_| false) {
        Attempt::Proved(claim) => {
            verified(&part, Proof::Ignoring(IgnoringProof { claim: Box::new(claim.proof), rest: None }), meter)
        }
        other => other,
    }
}

/// Puts the proofs of the parts together, after searching for those that are missing.
pub fn join(
    obligation: &Obligation,
    halved: Vec<usize>,
    proofs: Vec<Option<Proof>>,
    sampled: &Sampled,
    meter: &mut Meter,
) -> Attempt {
    if let Some(failed) = lack_of_clearance(obligation, meter) {
        return failed;
    }
    let (count, mut missing) = (proofs.len() as f64, proofs.iter().filter(|proof| proof.is_none()).count() as f64);
    let mut all = Vec::new();
    for (index, proof) in proofs.into_iter().enumerate() {
        if let Some(proof) = proof {
            all.push(proof);
            continue;
        }
        all.push(match prove_part(obligation, &halved, index, sampled, meter) {
            Attempt::Proved(proved) => {
                missing -= 1.0;
                proved.proof
            }
            Attempt::Unfinished(limit, mut setbacks) => {
                // The boxes of one part would make the other missing ones look proved.
                for setback in &mut setbacks {
                    setback.proved_share = (count - missing + setback.proved_share) / count;
                    setback.unproved.retain(|_| missing == 1.0);
                }
                return Attempt::Unfinished(limit, setbacks);
            }
            other => return other,
        });
    }
    verified(obligation, Proof::Parts(PartsProof { halved, proofs: all }), meter)
}
