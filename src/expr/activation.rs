//! The activations of networks, in floats and in intervals.

use std::f64::consts::{FRAC_2_SQRT_PI, LN_2, LOG2_E};

use fearless_simd::{Level, f64x8, prelude::*};

use super::{Interval, Unary, dispatch};

/// A rising function that is defined everywhere, and is convex or concave on each side of 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Activation {
    Relu,
    Sigmoid,
    /// The function of [`Unary::Tanh`], whose bits stored results rest on, with a faster kernel and a tighter enclosure.
    Tanh,
    /// ln(1 + eˣ).
    Softplus,
    /// x above 0, and eˣ − 1 below.
    Elu,
    Erf,
}

impl Activation {
    /// Replaces each value by its result. The length is a multiple of 8.
    pub(super) fn apply(self, level: Level, values: &mut [f64]) {
        let mut each = |f: fn(f64) -> f64| values.iter_mut().for_each(|x| *x = f(*x));
        match self {
            Self::Relu => each(|x| if x < 0.0 { 0.0 } else { x }),
            Self::Softplus => each(|x| x.max(0.0) + pxfm::f_log1p(pxfm::f_exp(-x.abs()))),
            Self::Erf => each(erf),
            Self::Sigmoid | Self::Tanh | Self::Elu => dispatch!(level, simd => self.by_decay(simd, values)),
        }
    }

    /// The activations that follow from e^−|x|, which cannot overflow.
    #[inline(always)]
    fn by_decay<S: Simd>(self, simd: S, values: &mut [f64]) {
        let (zero, one) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, 1.0));
        for group in values.chunks_exact_mut(8) {
            let x = f64x8::from_slice(simd, group);
            let (scale, rest) = exponential(x.abs() * if self == Self::Tanh { -2.0 } else { -1.0 });
            let result = if self == Self::Sigmoid {
                let decay = scale * rest + scale;
                x.simd_lt(zero).select(decay, one) / (decay + one)
            } else {
                let less_one = scale * rest + (scale - one);
                if self == Self::Tanh {
                    (less_one / (less_one + 2.0)).copysign(x)
                } else {
                    x.simd_lt(zero).select(less_one, x)
                }
            };
            result.store_slice(group);
        }
    }

    /// The range over `x`.
    pub fn range(self, x: Interval) -> Option<Interval> {
        let least = self.at(x.lo)?;
        Some(if x.is_point() { least } else { least.hull(self.at(x.hi)?) })
    }

    fn at(self, x: f64) -> Option<Interval> {
        let (point, decay) = (Interval::point(x), || Interval::point(-x.abs()).unary(Unary::Exp));
        Some(match self {
            Self::Relu => Interval::point(x.max(0.0)),
            Self::Sigmoid => {
                let decay = decay()?;
                let share = if x < 0.0 { decay } else { Interval::ONE }.divide(Interval::ONE + decay)?;
                share.within(Interval::new(0.0, 1.0))
            }
            Self::Tanh => point.unary(Unary::Tanh)?,
            Self::Softplus => Interval::point(x.max(0.0)) + (Interval::ONE + decay()?).unary(Unary::Ln)?,
            Self::Elu if x < 0.0 => decay()? - Interval::ONE,
            Self::Elu => point,
            Self::Erf => {
                let y = erf(x);
                Interval::point(y).widened(1e-12 * y.abs() + 1e-300).within(Interval::new(-1.0, 1.0))
            }
        })
    }

    /// Bounds the slope over `x`. At the kink of `Relu` that is both 0 and 1.
    pub fn slope(self, x: Interval) -> Option<Interval> {
        if self == Self::Relu {
            return Some(Interval::new((x.lo > 0.0).into(), (x.hi >= 0.0).into()));
        }
        // The slope is monotone on each side of 0.
        let mut slope = self.slope_at(x.lo)?;
        if !x.is_point() {
            slope = slope.hull(self.slope_at(x.hi)?).hull(self.slope_at(0.0f64.clamp(x.lo, x.hi))?);
        }
        Some(slope.within(Interval::new(0.0, 2.0)))
    }

    fn slope_at(self, x: f64) -> Option<Interval> {
        Some(match self {
            Self::Relu => Interval::new(0.0, 1.0),
            Self::Sigmoid => self.at(x).map(|y| y * (Interval::ONE - y))?,
            Self::Tanh => Interval::ONE - self.at(x)?.unary(Unary::Power(2))?,
            Self::Softplus => Self::Sigmoid.at(x)?,
            Self::Elu => Interval::point(x.min(0.0)).unary(Unary::Exp)?,
            Self::Erf => {
                let factor = Interval::new(FRAC_2_SQRT_PI.next_down(), FRAC_2_SQRT_PI.next_up());
                factor * (-Interval::point(x).unary(Unary::Power(2))?).unary(Unary::Exp)?
            }
        })
    }
}

/// The error function, by Abramowitz and Stegun's series 7.1.6. Its terms have one sign and number
/// under 120, so fewer than a thousand roundings add up: the relative error is below 10⁻¹².
fn erf(x: f64) -> f64 {
    if x.abs() >= 6.0 {
        return x.signum();
    }
    let (mut sum, mut term, mut divisor) = (x, x, 1.5);
    while term.abs() > 1e-18 * sum.abs() {
        term *= x * x / divisor;
        (sum, divisor) = (sum + term, divisor + 1.0);
    }
    (FRAC_2_SQRT_PI * pxfm::f_exp(-x * x) * sum).clamp(-1.0, 1.0)
}

/// eˣ for x ≤ 0 as `scale * (1 + rest)`, where `scale` is a power of two, or 0 below the normal floats.
#[inline(always)]
fn exponential<S: Simd>(x: f64x8<S>) -> (f64x8<S>, f64x8<S>) {
    /// Adding this rounds to a whole number k, and leaves the exponent of 2ᵏ in the lowest bits.
    const ROUNDER: f64 = 1.5 * (1u64 << 52) as f64 + 1023.0;
    /// What the float `LN_2` lacks.
    const LN_2_REST: f64 = 2.3190468138462996e-17;
    /// 1/13!, 1/12!, … 1/2!: the series of (eʳ − 1 − r) / r², which is exact enough for |r| ≤ ln 2 / 2.
    const SERIES: [f64; 12] = {
        let (mut series, mut factorial, mut n) = ([0.0; 12], 1.0, 2);
        while n <= 13 {
            factorial *= n as f64;
            series[13 - n] = 1.0 / factorial;
            n += 1;
        }
        series
    };
    let (least, zero) = (f64x8::splat(x.simd, -708.0), f64x8::splat(x.simd, 0.0));
    let vanishes = x.simd_lt(least);
    let x = vanishes.select(least, x);
    let rounded = x * LOG2_E + ROUNDER;
    let halvings = rounded - ROUNDER;
    let r = halvings.mul_add_precise(-LN_2, x) - halvings * LN_2_REST;
    let rest = (r * r).mul_add_precise(super::sine::polynomial(&SERIES, r), r);
    (vanishes.select(zero, f64x8::from_bits(rounded.to_bits() << 52)), rest)
}
