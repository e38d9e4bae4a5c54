//! Improves the figures of a proof, which are loose at first, by proving stricter obligations.

use super::schedule::{Attempt, Proved, take_turns};
use super::{METHODS, Meter, Sampled};
use crate::expr::Graph;
use crate::kernel::ProofMethod;
use crate::tick::Obligation;

/// Tightening a proof by cells may take this much work, or twice that of the proof if that is more.
const WORK_AFTER_CELLS: u64 = 1_500_000;
/// Other methods either manage a stricter obligation about as easily, or not at all.
const WORK_AFTER_OTHERS: u64 = 400_000;
/// How far short of the sampled figures each stricter obligation aims.
const SLACKS: [f64; 5] = [1.0, 0.5, 0.2, 0.05, 0.01];

/// `prepare` gives what is to be proved in place of a stricter obligation.
pub fn tighten(
    obligation: &Obligation,
    mut proved: Proved,
    sampled: &Sampled,
    meter: &mut Meter,
    prepare: impl Fn(Obligation) -> Option<Obligation>,
) -> Proved {
    let margin = sampled.margin.filter(|margin| *margin > 0.0 && *margin < Graph::FAR / 2.0);
    let by_cells = proved.verified.methods.contains(&ProofMethod::Cells);
    let work = (if by_cells { WORK_AFTER_CELLS } else { WORK_AFTER_OTHERS }).max(2 * meter.work);
    let mut aim_at = |slack: f64, meter: &mut Meter| {
        let mut stricter = obligation.clone();
        let aim = sampled.ticks.map(|ticks| ticks + ((ticks as f64 * slack) as u64).max(1));
        stricter.deadline = proved.verified.ticks.map(|ticks| ticks.min(aim.unwrap_or(ticks)));
        stricter.margin = margin.filter(|_| slack < 1.0).map(|margin| three_digits_below(margin * (1.0 - slack)));
        if stricter.margin.is_none() && stricter.deadline == proved.verified.ticks {
            return true;
        }
        let attempt = prepare(stricter).map(|stricter| take_turns(METHODS, &stricter, sampled, meter, &mut |_| false));
        let Some(Attempt::Proved(tighter)) = attempt else { return false };
        proved = tighter;
        true
    };
    // Writing down and verifying a proof can take twice as long again as finding it.
    meter.limited(1.0 / 3.0, work, |meter| {
        // A tube costs the same for any margin that it clears, so the middle of the ladder is the place to begin.
        let leaps = !by_cells && meter.limited(0.5, u64::MAX, |meter| aim_at(SLACKS[3], meter));
        SLACKS[if leaps { 4 } else { 0 }..].iter().all(|slack| aim_at(*slack, meter))
    });
    proved
}

/// A positive number cut to three significant digits, for reading.
fn three_digits_below(value: f64) -> f64 {
    let text = format!("{value:.9e}");
    text.split_once('e')
        .and_then(|(digits, exponent)| format!("{}e{exponent}", &digits[..4]).parse().ok())
        .unwrap_or(value)
}
