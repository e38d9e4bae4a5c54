//! Solves a finite model's claim of a probability, in the cheapest arithmetic that decides it.

use std::cell::Cell;

use dashu_ratio::RBig;

use super::Meter;
use crate::expr::Interval;
use crate::kernel::chain::{Chain, ChainProof, Solved, Unsolved};
use crate::tick::Obligation;

/// Operations on floats in one unit of the budget's work.
const OPERATIONS_A_UNIT: u64 = 32;
/// What fractions may cost where they would only polish the last digits.
const POLISH: u64 = 1 << 20;

/// The probability, with the proof to hand to the kernel if it suffices.
pub fn solve(obligation: &Obligation, meter: &mut Meter) -> Result<(Solved, ChainProof), Unsolved> {
    const OPERATIONS_BETWEEN_CHECKS: u64 = 1 << 12;
    let (work, most, mut charged) = (Cell::new(0), Cell::new(u64::MAX), 0);
    let mut spend = |more: u64, bytes: usize| {
        work.set(work.get() + more);
        if work.get() - charged >= OPERATIONS_BETWEEN_CHECKS {
            meter.work += (work.get() - charged) / OPERATIONS_A_UNIT;
            charged = work.get();
            meter.check(bytes).map_err(|_| Unsolved::TooLarge)?;
        }
        if work.get() > most.get() { Err(Unsolved::TooLarge) } else { Ok(()) }
    };
    let chain = Chain::of(obligation, &mut spend)?;
    let rounded = chain.solve::<Interval>(obligation, &mut spend);
    let is_decided = rounded.is_ok_and(|solved| solved.suffices.is_some());
    let cheap = ChainProof { in_fractions: false, work: work.get() };
    if is_decided {
        most.set(work.get() + POLISH);
    }
    match chain.solve::<RBig>(obligation, &mut spend) {
        Ok(exact) if is_decided => Ok((exact, cheap)),
        Ok(exact) => Ok((exact, ChainProof { in_fractions: true, work: work.get() })),
        Err(_) => Ok((rounded?, cheap)),
    }
}
