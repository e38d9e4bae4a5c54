//! Operations over runs of values, on the vectors of one instruction set.
//!
//! Only kernels whose result in one lane ignores the other lanes are used, so that a start
//! gets the same bits whichever starts it is rolled out with.

use elem_simd_math::f64x::u10;
use fearless_simd::{Level, prelude::*};

use super::sine::sin_or_cos;
use super::{Binary, Unary, dispatch};

/// Replaces each value by its result. The length is a multiple of 8.
pub fn unary(level: Level, op: Unary, values: &mut [f64]) {
    // The operation is named in each loop so that the compiler can vectorise it.
    macro_rules! plain {
        ($op:expr) => {
            dispatch!(level, _ => for value in values {
                *value = $op.plain(*value).unwrap_or(f64::NAN);
            })
        };
    }
    // Each kernel is a function of its own, since together they are very slow to compile.
    macro_rules! kernel {
        ($kernel:path) => {{
            #[inline(never)]
            fn run<S: Simd>(simd: S, values: &mut [f64]) {
                simd.vectorize(#[inline(always)] || for vector in values.chunks_exact_mut(S::f64s::LEN) {
                    $kernel(simd, S::f64s::from_slice(simd, vector)).store_slice(vector);
                });
            }
            dispatch!(level, simd => run(simd, values))
        }};
    }
    match op {
        Unary::Sign => plain!(Unary::Sign),
        Unary::Floor => plain!(Unary::Floor),
        Unary::Power(3) => plain!(Unary::Power(3)),
        Unary::Neg | Unary::Abs | Unary::Sqrt | Unary::Power(_) => plain!(op),
        Unary::Exp => kernel!(u10::exp),
        Unary::Ln => kernel!(u10::log),
        Unary::Sin | Unary::Cos => dispatch!(level, simd => for group in values.chunks_exact_mut(8) {
            sin_or_cos(simd, usize::from(op == Unary::Cos), group);
        }),
        Unary::Tan => kernel!(u10::tan_deterministic),
        Unary::Asin => kernel!(u10::asin),
        Unary::Acos => kernel!(u10::acos),
        Unary::Atan => kernel!(u10::atan),
        Unary::Tanh => kernel!(u10::tanh),
        Unary::Activation(activation) => activation.apply(level, values),
    }
}

/// Replaces each left value by its result. The lengths are equal, and a multiple of 8.
pub fn binary(level: Level, op: Binary, left: &mut [f64], right: &[f64]) {
    macro_rules! plain {
        ($op:expr) => {
            dispatch!(level, _ => for (a, b) in left.iter_mut().zip(right) {
                *a = $op.plain(*a, *b).unwrap_or(f64::NAN);
            })
        };
    }
    macro_rules! kernel {
        ($kernel:path) => {{
            #[inline(never)]
            fn run<S: Simd>(simd: S, left: &mut [f64], right: &[f64]) {
                let pairs = left.chunks_exact_mut(S::f64s::LEN).zip(right.chunks_exact(S::f64s::LEN));
                simd.vectorize(#[inline(always)] || for (a, b) in pairs {
                    $kernel(simd, S::f64s::from_slice(simd, a), S::f64s::from_slice(simd, b)).store_slice(a);
                });
            }
            dispatch!(level, simd => run(simd, left, right))
        }};
    }
    match op {
        Binary::Pow => kernel!(u10::pow),
        Binary::Atan2 => kernel!(u10::atan2),
        Binary::Hypot => plain!(Binary::Hypot),
        _ => plain!(op),
    }
}
