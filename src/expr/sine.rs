//! The sine and cosine of eight angles, to about two ulps and with the same bits on every instruction set.
//!
//! Mechanical models spend most of a tick here. The kernel of `elem-simd-math` takes twice as long,
//! because it rounds and converts the quadrant in many steps and branches on every vector.

use std::f64::consts::{FRAC_2_PI, FRAC_PI_2};

use fearless_simd::{f64x8, mask64x8, prelude::*, u64x8};

/// Three floats that add up to π/2, within 10⁻⁴⁹.
const QUARTER_TURN: [f64; 3] = [FRAC_PI_2, 6.123233995736766e-17, -1.4973849048591698e-33];
/// Below this, those three reduce an angle to full precision.
const LARGEST_ANGLE: f64 = 1e9;
/// Adding this rounds to a whole number, and leaves it in the lowest bits.
const ROUNDER: f64 = 1.5 * (1u64 << 52) as f64;
const SIGN: u64 = 1 << 63;

/// A Chebyshev fit of (sin r − r) / r³ in r², for |r| ≤ π/4, highest power first.
const SINE: [f64; 6] = [
    1.591810123027412e-10,
    -2.5051131455427946e-8,
    2.755731610068303e-6,
    -0.0001984126983675497,
    0.008333333333330946,
    -0.16666666666666666,
];
/// Likewise for cos r, whose last two terms are those of its series.
const COSINE: [f64; 8] = [
    -1.1382614868556325e-11,
    2.0876146024689747e-9,
    -2.7557317270560326e-7,
    2.4801587298763433e-5,
    -0.0013888888888887395,
    0.041666666666666664,
    -0.5,
    1.0,
];

#[inline(always)]
pub(super) fn polynomial<S: Simd>(coefficients: &[f64], x: f64x8<S>) -> f64x8<S> {
    let mut sum = f64x8::splat(x.simd, coefficients[0]);
    for coefficient in &coefficients[1..] {
        sum = sum.mul_add_precise(x, *coefficient);
    }
    sum
}

/// Angles as whole quarter turns and a rest.
#[derive(Clone, Copy)]
pub struct ReducedAngles<S: Simd> {
    /// The lowest bits count the quarter turns, and the sign is the angle's.
    pub quadrant: f64x8<S>,
    pub rest: f64x8<S>,
}

impl<S: Simd> ReducedAngles<S> {
    /// Also says which angles are small enough for that. The others need [`of_large_angle`].
    #[inline(always)]
    pub fn of(angle: f64x8<S>) -> (Self, mask64x8<S>) {
        let size = angle.abs();
        let rounded = size.mul_add_precise(FRAC_2_PI, ROUNDER);
        let (quarters, mut rest) = (rounded - ROUNDER, size);
        for part in QUARTER_TURN {
            rest = quarters.mul_add_precise(-part, rest);
        }
        let quadrant = f64x8::from_bits(rounded.to_bits() | (angle.to_bits() & SIGN));
        (Self { quadrant, rest }, size.simd_lt(LARGEST_ANGLE))
    }

    #[inline(always)]
    pub fn sin_cos(self) -> [f64x8<S>; 2] {
        let (rest, quadrant, square) = (self.rest, self.quadrant.to_bits(), self.rest * self.rest);
        let (sin, cos) =
            ((rest * square).mul_add_precise(polynomial(&SINE, square), rest), polynomial(&COSINE, square));
        let is_even = (quadrant & 1).simd_eq(u64x8::splat(rest.simd, 0));
        let signs = [(quadrant << 62) ^ quadrant, (quadrant + 1) << 62];
        [
            f64x8::from_bits(is_even.select(sin, cos).to_bits() ^ (signs[0] & SIGN)),
            f64x8::from_bits(is_even.select(cos, sin).to_bits() ^ (signs[1] & SIGN)),
        ]
    }
}

/// The sine and cosine, if the angle is too large for [`ReducedAngles`] or is not a number.
#[cold]
#[inline(never)]
pub fn of_large_angle(angle: f64) -> Option<[f64; 2]> {
    if angle.abs() < LARGEST_ANGLE { None } else { Some(pxfm::f_sincos(angle).into()) }
}

/// Replaces eight angles by their sines, if `which` is 0, or by their cosines.
#[inline(always)]
pub(super) fn sin_or_cos<S: Simd>(simd: S, which: usize, angles: &mut [f64]) {
    let (reduced, is_small) = ReducedAngles::of(f64x8::from_slice(simd, angles));
    let (results, are_small) = (reduced.sin_cos()[which].to_array(), is_small.all_true());
    for (angle, result) in angles.iter_mut().zip(results) {
        *angle = if are_small { result } else { of_large_angle(*angle).map_or(result, |both| both[which]) };
    }
}

#[cfg(test)]
mod tests {
    use std::f64::consts::FRAC_PI_2;

    use crate::expr::Unary;

    #[test]
    fn is_within_two_floats_of_the_correctly_rounded_result() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..100_000 {
            let anywhere = (rng.f64() - 0.5) * 2f64.powi(rng.i32(-30..40));
            // Next to a zero, nearly all of the angle cancels.
            for angle in [anywhere, anywhere.round() * FRAC_PI_2] {
                let (sin, cos) = pxfm::f_sincos(angle);
                for (op, expected) in [(Unary::Sin, sin), (Unary::Cos, cos)] {
                    assert!(op.apply(angle).to_bits().abs_diff(expected.to_bits()) <= 2, "{op:?} of {angle:e}");
                }
            }
        }
    }
}
