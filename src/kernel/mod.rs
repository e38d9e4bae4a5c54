//! Certificates and their verification. Every `proved` rests on this folder and the floors below it.
//!
//! Nothing here searches. A [`Proof`] states its choices or names a frozen rule for them, so that tuning a
//! search cannot spoil a stored one. Each method's file opens with its whole argument.

mod boxes;
pub(crate) mod cells;
mod certificate;
pub(crate) mod chain;
pub(crate) mod clearance;
pub(crate) mod finite;
pub(crate) mod ignoring;
pub(crate) mod invariant;
pub(crate) mod parts;
pub(crate) mod slice;
mod system;
pub(crate) mod tube;

use serde::{Deserialize, Serialize};

pub(crate) use boxes::{Bounds, Cut, everywhere, hull, size};
pub use certificate::Certificate;
pub(crate) use system::{Mode, System, sieve};

use crate::limits;
use crate::progress::Progress;
use crate::tick::Obligation;

/// A way to prove a claim.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ProofMethod {
    /// The states are cut into cells, and the runs from each finish or come into other cells.
    Cells,
    /// Every run is followed, through finitely many states.
    Finite,
    /// Each part of the starts is followed as one set of states, tick by tick.
    Tube,
    /// A set of states holds the starts, and no tick leads out of it.
    Invariant,
    /// A number that is bounded below falls in each tick.
    Decrease,
}

/// An argument that the runs of an [`Obligation`] meet it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Proof {
    Cells(cells::CellProof),
    /// It shows a probability, and so is no part of any other proof.
    Chain(chain::ChainProof),
    Finite(finite::FiniteProof),
    /// Every trigger is answered, since each is within so many ticks.
    Answered {
        ticks: u64,
        proof: Box<Proof>,
    },
    Tube(tube::TubeProof),
    Ignoring(ignoring::IgnoringProof),
    Parts(parts::PartsProof),
    Invariant(invariant::InvariantProof),
}

/// What a valid proof shows.
#[derive(Clone, Debug, Default)]
pub(crate) struct Verified {
    /// The tick by which every run is done, if runs must end; or the longest wait for an answer.
    pub ticks: Option<u64>,
    /// The number of sets of states that were verified.
    pub sets: usize,
    pub methods: Vec<ProofMethod>,
    /// What was shown to hold in every tick, if the proof is by an invariant.
    pub conjecture: Option<invariant::Conjecture>,
    /// The indices of the state variables that the proof does without.
    pub ignored: Vec<usize>,
}

impl Verified {
    /// Counts the sets and the methods of another proof that this one rests on.
    fn include(&mut self, mut other: Self) {
        other.methods.retain(|method| !self.methods.contains(method));
        self.methods.extend(other.methods);
        self.sets += other.sets;
    }
}

/// Returns what the proof shows of the obligation, or why it is not a proof of it.
pub(crate) fn verify(obligation: &Obligation, proof: &Proof, progress: &Progress) -> Result<Verified, String> {
    if obligation.margin.is_some_and(|margin| obligation.obstacle.is_none() || !margin.is_finite()) {
        return Err("it claims a margin that this check does not have".to_owned());
    }
    if let Proof::Chain(proof) = proof {
        return proof.verify(obligation, progress);
    }
    let verified = verify_runs(obligation, proof, progress)?;
    clearance::verify(obligation, progress)?;
    Ok(verified)
}

/// The part of [`verify`] that is about runs.
pub(crate) fn verify_runs(obligation: &Obligation, proof: &Proof, progress: &Progress) -> Result<Verified, String> {
    let verified = match proof {
        Proof::Chain(_) => return Err("a probability says nothing of every run".to_owned()),
        Proof::Finite(proof) if !obligation.stays => proof.verify(obligation, progress)?,
        Proof::Answered { ticks, proof } if obligation.is_open_ended() && *ticks <= limits::TICKS => {
            Verified { ticks: Some(*ticks), ..verify_runs(&obligation.bounded_by(*ticks), proof, progress)? }
        }
        Proof::Answered { .. } => return Err("it bounds a wait that this check does not have".to_owned()),
        _ if obligation.is_open_ended() => return Err("it does not bound a wait that must end".to_owned()),
        Proof::Finite(proof) => proof.verify(obligation, progress)?,
        Proof::Cells(proof) => proof.verify(obligation, progress)?,
        Proof::Invariant(proof) => proof.verify(obligation, progress)?,
        Proof::Tube(proof) => proof.verify(obligation, progress)?,
        Proof::Ignoring(proof) => proof.verify(obligation, progress)?,
        Proof::Parts(proof) => proof.verify(obligation, progress)?,
    };
    match (verified.ticks, obligation.deadline) {
        (None, _) if obligation.must_end => Err("it does not show that runs end".to_owned()),
        (Some(ticks), Some(deadline)) if ticks > deadline => {
            Err(format!("it bounds the time by {ticks} ticks, but the check allows {deadline}"))
        }
        _ => Ok(verified),
    }
}
