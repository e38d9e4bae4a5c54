//! Improves the figures of a proof, which are loose at first, by proving stricter obligations.

use super::cells::FEW_AXES;
use super::schedule::{Attempt, Proved, take_turns, verified};
use super::{Begin, METHODS, Meter, Sampled, cells, tube};
use crate::expr::Graph;
use crate::kernel::{Proof, ProofMethod};
use crate::tick::Obligation;

/// Tightening by cells may take this much work, or twice that of the proof if that is more.
const WORK_FOR_CELLS: u64 = 1_500_000;
/// For the other methods, a stricter obligation is either about as easy or far harder.
const WORK_FOR_OTHERS: u64 = 150_000;
/// How far short of the sampled figures each stricter obligation aims.
const SLACKS: [f64; 4] = [1.0, 0.5, 0.1, 0.01];

/// `prepare` gives what is to be proved in place of a stricter obligation.
pub fn tighten(
    obligation: &Obligation,
    proved: Proved,
    sampled: &Sampled,
    meter: &mut Meter,
    prepare: impl Fn(Obligation) -> Option<Obligation>,
) -> Proved {
    if obligation.awaits || obligation.stays || meter.interruption().is_some() {
        return proved;
    }
    meter.without_overtime(|meter| tightest(obligation, proved, sampled, meter, prepare))
}

fn tightest(
    obligation: &Obligation,
    mut proved: Proved,
    sampled: &Sampled,
    meter: &mut Meter,
    prepare: impl Fn(Obligation) -> Option<Obligation>,
) -> Proved {
    let margin = sampled.margin.filter(|margin| *margin > 0.0 && *margin < Graph::FAR / 2.0);
    let by_cells = proved.verified.methods.contains(&ProofMethod::Cells);
    let is_small = obligation.model.state().len() <= FEW_AXES;
    let work_for_cells = WORK_FOR_CELLS.max(2 * meter.work);
    // Writing down and verifying a proof can take twice as long again as finding it.
    let share = 1.0 / 3.0;
    if let (Some(sampled_margin), Proof::Tube(proof)) = (margin, proved.proof.clone()) {
        let mut read_off = |finer: usize, to_beat: f64| {
            let of_proof = prepare(obligation.clone())?;
            let (proof, least) = meter
                .limited(share, u64::MAX, |meter| tube::margin::least(&of_proof, &proof, finer, sampled, meter))?;
            let mut stricter = obligation.clone();
            stricter.margin = Some(three_digits_below(
                Some(0.9999 * least).filter(|least| (to_beat..Graph::FAR / 2.0).contains(least))?,
            ));
            if let Attempt::Proved(tighter) = verified(&prepare(stricter)?, Proof::Tube(proof), meter) {
                Some(tighter)
            } else {
                None
            }
        };
        proved = read_off(1, f64::MIN_POSITIVE).unwrap_or(proved);
        // More generators help a few long tubes, and cost too much for many short ones.
        let so_far = proved.margin.unwrap_or(f64::MIN_POSITIVE);
        if so_far < (1.0 - SLACKS[3]) * sampled_margin && proved.verified.sets <= 4 {
            proved = read_off(4, so_far).unwrap_or(proved);
        }
    }
    let mut aim_at = |slack: f64, methods: &[Begin], meter: &mut Meter| {
        let mut stricter = obligation.clone();
        let aim = sampled.ticks.map(|ticks| ticks + ((ticks as f64 * slack) as u64).max(1));
        stricter.deadline = proved.verified.ticks.map(|ticks| ticks.min(aim.unwrap_or(ticks)));
        stricter.margin = margin.filter(|_| slack < 1.0).map(|margin| three_digits_below(margin * (1.0 - slack)));
        stricter.margin = stricter.margin.filter(|margin| Some(*margin) > proved.margin).or(proved.margin);
        if stricter.margin == proved.margin && stricter.deadline == proved.verified.ticks {
            return true;
        }
        let attempt = prepare(stricter).map(|stricter| take_turns(methods, &stricter, sampled, meter, &mut |_| false));
        let Some(Attempt::Proved(tighter)) = attempt else { return false };
        proved = tighter;
        true
    };
    if !by_cells {
        meter.limited(share, WORK_FOR_OTHERS, |meter| SLACKS.iter().all(|slack| aim_at(*slack, METHODS, meter)));
    }
    // With few variables, cells come nearest to the truth.
    if by_cells || is_small {
        meter.limited(share, work_for_cells, |meter| SLACKS.iter().all(|slack| aim_at(*slack, &[cells::begin], meter)));
    }
    proved
}

/// A positive number cut to three significant digits, for reading.
fn three_digits_below(value: f64) -> f64 {
    let text = format!("{value:.9e}");
    text.split_once('e')
        .and_then(|(digits, exponent)| format!("{}e{exponent}", &digits[..4]).parse().ok())
        .unwrap_or(value)
}
