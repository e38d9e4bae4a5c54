//! What the disturbances are in each tick of a sampled run.

use std::sync::Arc;

use ndarray::Array3;

use crate::eval::{Dice, Draws, LANES, Lanes, mix};
use crate::expr::{dispatch, simd_level};
use crate::model::{Distribution, Domain, Model, ResolvedVariable};
use crate::tick::Environment;

/// A rule for the disturbances. Drawn ones depend only on the seed, the run and the tick.
#[derive(Clone, Debug, PartialEq)]
pub enum Disturbances {
    /// One value for each disturbance.
    Constant(Vec<f64>),
    /// Each is drawn anew in every tick, by its own distribution.
    Uniform { seed: u64 },
    /// Each continuous disturbance is at one end of its range, drawn anew every 2^`hold` ticks.
    Extreme { seed: u64, hold: u32 },
    /// The caller's own, by run, tick and disturbance. One run's may serve all, and the last tick's go on for ever.
    Given(Arc<Array3<f64>>),
}

const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;

/// A number in [0, 1) for one disturbance in one tick of the run with this key.
#[inline(always)]
fn fraction(key: u64, tick: u64, disturbance: usize) -> f64 {
    let counter = tick.wrapping_mul(crate::limits::VARIABLES as u64).wrapping_add(disturbance as u64);
    f64::from_bits(1f64.to_bits() | mix(key.wrapping_add(counter.wrapping_mul(GOLDEN))) >> 12) - 1.0
}

impl Disturbances {
    /// Uniform draws under a seed, else the nominal values.
    pub fn seeded(model: &Model, seed: Option<u64>) -> Self {
        match seed {
            Some(seed) if !model.disturbances().is_empty() || model.has_draws() => Self::Uniform { seed },
            _ => Self::Constant(model.disturbances().iter().map(ResolvedVariable::nominal).collect()),
        }
    }

    /// What tells the draws of a run from all others. Runs from equal starts differ in `repeat`.
    pub fn key(&self, start: &[f64], repeat: u64) -> u64 {
        match self {
            Self::Constant(_) => 0,
            Self::Given(_) => repeat,
            Self::Uniform { seed } | Self::Extreme { seed, .. } => {
                let key = start.iter().fold(mix(seed.wrapping_add(GOLDEN)), |key, value| mix(key ^ value.to_bits()));
                if repeat == 0 { key } else { mix(key ^ mix(repeat)) }
            }
        }
    }

    /// The disturbances in one tick of the run with this key.
    pub fn values(&self, model: &Model, key: u64, tick: u64) -> Vec<f64> {
        model.disturbances().iter().enumerate().map(|(index, each)| self.value(index, each, key, tick)).collect()
    }

    /// The dice for the draws of free nodes in that tick.
    pub fn dice(&self, key: u64, tick: u64) -> Dice {
        match self {
            Self::Constant(_) | Self::Given(_) => Dice::Nominal,
            Self::Uniform { .. } => Dice::Fresh(mix(key).wrapping_add(tick)),
            Self::Extreme { hold, .. } => Dice::Steady(mix(key).wrapping_add(tick >> hold)),
        }
    }

    pub fn environment(&self, model: &Model, key: u64, tick: u64) -> Environment {
        Environment { disturbances: self.values(model, key, tick), draws: Draws::Rolled(self.dice(key, tick)) }
    }

    /// One of the [`values`](Self::values).
    #[inline(always)]
    pub fn value(&self, index: usize, variable: &ResolvedVariable, key: u64, tick: u64) -> f64 {
        let domain = &variable.domain;
        match (self, domain) {
            (Self::Constant(values), _) => values[index],
            (Self::Given(values), _) => {
                let (runs, ticks, _) = values.dim();
                values[((key as usize).min(runs - 1), tick.min(ticks as u64 - 1) as usize, index)]
            }
            (Self::Uniform { .. }, _) => variable.distribution.quantile(domain, fraction(key, tick, index)),
            (Self::Extreme { hold, .. }, Domain::Range { ends, .. }) => {
                ends[usize::from(fraction(key, tick >> hold, index) >= 0.5)].value
            }
            // A hunt is for the worst case, however unlikely.
            (Self::Extreme { hold, .. }, _) => {
                Distribution::Uniform.quantile(domain, fraction(key, tick >> hold, index))
            }
        }
    }

    /// Sets the disturbances of every lane, whose run has a key and began at a tick of `clock`.
    pub(super) fn apply(
        &self,
        model: &Model,
        lanes: &mut Lanes,
        keys: &[u64; LANES],
        began: &[u64; LANES],
        clock: u64,
    ) {
        if model.has_draws() {
            (0..LANES).for_each(|lane| lanes.set_dice(lane, self.dice(keys[lane], clock - began[lane])));
        }
        // The common cases are told apart outside the loop over the lanes, which leaves it no branch and so vectorises.
        dispatch!(simd_level(), _ => for (index, each) in model.disturbances().iter().enumerate() {
            match (self, &each.domain, &each.distribution) {
                (Self::Uniform { .. }, Domain::Range { ends, .. }, Distribution::Uniform) => {
                    let [lo, hi] = ends.map(|end| end.value);
                    lanes.fill(each.slot, #[inline(always)] |lane| {
                        lo + fraction(keys[lane], clock - began[lane], index) * (hi - lo)
                    });
                }
                (Self::Uniform { .. }, Domain::Values { values, .. }, Distribution::Weighted { cumulative, .. }) if values.len() == 2 => {
                    let (first, second, bound) = (values[0].value, values[1].value, cumulative[0]);
                    lanes.fill(each.slot, #[inline(always)] |lane| {
                        if fraction(keys[lane], clock - began[lane], index) < bound { first } else { second }
                    });
                }
                (Self::Extreme { hold, .. }, Domain::Range { ends, .. }, _) => {
                    let ([lo, hi], hold) = (ends.map(|end| end.value), *hold);
                    lanes.fill(each.slot, #[inline(always)] |lane| {
                        if fraction(keys[lane], (clock - began[lane]) >> hold, index) < 0.5 { lo } else { hi }
                    });
                }
                _ => lanes.fill(each.slot, #[inline(always)] |lane| self.value(index, each, keys[lane], clock - began[lane])),
            }
        });
    }
}
