//! A proof in parts, which separate processes can work on.

use serde::{Deserialize, Serialize};

use super::CheckOptions;
use crate::error::{Error, Result};
use crate::falsify::Judge;
use crate::kernel::{Certificate, Proof};
use crate::model::Model;
use crate::prove::schedule::Attempt;
use crate::prove::{Meter, Sampled, parts};
use crate::tick::Obligation;

/// What [`Model::prove_part`] has found. Give all the parts of a check to [`CheckOptions::part`].
///
/// It can be serialized, for the same version of btspace. Nothing in it is trusted.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ProofPart {
    fingerprint: String,
    halved: Vec<usize>,
    index: usize,
    proof: Option<Proof>,
}

impl CheckOptions {
    /// Has a check use this part of its proof. It searches only for the parts that it is not given.
    pub fn part(mut self, part: ProofPart) -> Self {
        self.parts.push(part);
        self
    }
}

impl Model {
    /// Cuts the starts of a check into at most `count` parts, and tries to prove the claim for the one of this index.
    ///
    /// Each part gets the whole budget. There may be fewer parts than `count`; the others are empty and cost nothing.
    pub fn prove_part(&self, check: &str, index: usize, count: usize, options: &CheckOptions) -> Result<ProofPart> {
        if index >= count {
            return Err(Error::new(format!("there is no part {index} among {count}, which are counted from 0")));
        }
        let check = self.check_under(check, options)?;
        let (obligation, mut meter) = (Obligation::of(self, &check), options.budget.start(&options.sampling.progress)?);
        let sampled = Sampled { horizon: self.horizon(options.sampling.horizon)?, ticks: None, margin: None };
        let halved = parts::halvings(&obligation, count);
        let attempt =
            (index < 1 << halved.len()).then(|| parts::prove_part(&obligation, &halved, index, &sampled, &mut meter));
        let proof = if let Some(Attempt::Proved(proved)) = attempt { Some(proved.proof) } else { None };
        Ok(ProofPart { fingerprint: Certificate::fingerprint(self, &check), halved, index, proof })
    }
}

/// `None` if the options have no part of this check.
pub(super) fn join(judge: &Judge, options: &CheckOptions, sampled: &Sampled, meter: &mut Meter) -> Option<Attempt> {
    let fingerprint = Certificate::fingerprint(judge.model, judge.check);
    let given = || options.parts.iter().filter(|part| part.fingerprint == fingerprint);
    let halved = given().next()?.halved.clone();
    let mut proofs =
        vec![None; 1 << Some(halved.len()).filter(|halvings| *halvings <= crate::kernel::parts::MOST_HALVINGS)?];
    for part in given().filter(|part| part.halved == halved) {
        proofs.get_mut(part.index).into_iter().for_each(|proof| proof.clone_from(&part.proof));
    }
    Some(parts::join(&judge.obligation, halved, proofs, sampled, meter))
}
