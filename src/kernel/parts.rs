//! Proofs that are put together from one for each part of the starts, so that the parts can be proved apart.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Proof, Verified, verify_runs};
use crate::expr::Constant;
use crate::model::Extent;
use crate::progress::Progress;
use crate::tick::Obligation;

/// The starts are halved at most this often.
pub const MOST_HALVINGS: usize = 20;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PartsProof {
    /// The state variables along which all parts are halved, in turn.
    pub halved: Vec<usize>,
    /// One for each part. Bit i of its index says which half it takes in halving i.
    pub proofs: Vec<Proof>,
}

/// The obligation for one part of the starts. `None` if they cannot be halved so.
pub fn part(obligation: &Obligation, halved: &[usize], index: usize) -> Option<Obligation> {
    let mut part = obligation.clone();
    for (halving, variable) in halved.iter().enumerate() {
        let Extent::Range(ends) = part.starts.extents.get_mut(*variable)? else { return None };
        let middle = ends[0].value.midpoint(ends[1].value);
        (ends[0].bounds?.hi < middle && middle < ends[1].bounds?.lo).then_some(())?;
        ends[1 - (index >> halving & 1)] = Constant::of(middle);
    }
    Some(part)
}

impl PartsProof {
    pub(super) fn verify(&self, obligation: &Obligation, progress: &Progress) -> Result<Verified, String> {
        let undivided = || "its parts do not divide this check's starts".to_owned();
        if self.halved.len() > MOST_HALVINGS || self.proofs.len() != 1 << self.halved.len() {
            return Err(undivided());
        }
        let verify = |(index, proof)| {
            verify_runs(&part(obligation, &self.halved, index).ok_or_else(undivided)?, proof, progress)
        };
        let parts: Vec<Result<Verified, String>> = self.proofs.par_iter().enumerate().map(verify).collect();
        let join = |mut all: Verified, next: Verified| {
            all.ticks = all.ticks.zip(next.ticks).map(|(one, other)| one.max(other));
            all.conjecture.take_if(|conjecture| Some(&*conjecture) != next.conjecture.as_ref());
            all.ignored.retain(|variable| next.ignored.contains(variable));
            all.include(next);
            all
        };
        parts.into_iter().collect::<Result<Vec<_>, _>>()?.into_iter().reduce(join).ok_or_else(undivided)
    }
}
