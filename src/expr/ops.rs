//! The arithmetic operations, and what they mean in `f64`.
//!
//! Every evaluator of floats gives the bits defined here, on every platform.

use fearless_simd::Level;

use super::{Activation, elementary, simd_level};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unary {
    Neg,
    Abs,
    Sign,
    Floor,
    Sqrt,
    /// A whole power of at least 2.
    Power(u32),
    Exp,
    Ln,
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Atan,
    Tanh,
    Activation(Activation),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binary {
    Add,
    Sub,
    Mul,
    Div,
    Min,
    Max,
    Mod,
    Hypot,
    Pow,
    Atan2,
}

impl Unary {
    /// The result, unless this is an elementary function, which has a vector kernel instead.
    #[inline(always)]
    pub(super) fn plain(self, x: f64) -> Option<f64> {
        Some(match self {
            Self::Neg => -x,
            Self::Abs => x.abs(),
            Self::Sign if x == 0.0 => 0.0,
            Self::Sign => x.signum(),
            Self::Floor => x.floor(),
            Self::Sqrt => x.sqrt(),
            Self::Activation(Activation::Relu) if x < 0.0 => 0.0,
            Self::Activation(Activation::Relu) => x,
            Self::Power(n) => (0..n.ilog2()).rev().fold(x, |y, bit| if n >> bit & 1 == 1 { y * y * x } else { y * y }),
            _ => return None,
        })
    }

    pub fn apply(self, x: f64) -> f64 {
        self.plain(x).unwrap_or_else(|| {
            let mut group = [[x; 8]];
            self.apply_to_groups(simd_level(), &mut group);
            group[0][0]
        })
    }

    pub fn apply_to_groups(self, level: Level, groups: &mut [[f64; 8]]) {
        elementary::unary(level, self, groups.as_flattened_mut());
    }
}

impl Binary {
    /// The result, unless this is an elementary function, which has a vector kernel instead.
    #[inline(always)]
    pub(super) fn plain(self, a: f64, b: f64) -> Option<f64> {
        Some(match self {
            Self::Add => a + b,
            Self::Sub => a - b,
            Self::Mul => a * b,
            Self::Div => a / b,
            // A NaN passes through, so that a clamp cannot hide it.
            Self::Min if b < a || b.is_nan() => b,
            Self::Max if b > a || b.is_nan() => b,
            Self::Min | Self::Max => a,
            Self::Mod => {
                let rest = a % b;
                if rest != 0.0 && (rest < 0.0) != (b < 0.0) { rest + b } else { rest }
            }
            Self::Hypot => hypot(a, b),
            Self::Pow | Self::Atan2 => return None,
        })
    }

    #[inline]
    pub fn apply(self, a: f64, b: f64) -> f64 {
        self.plain(a, b).unwrap_or_else(|| {
            let mut group = [[a; 8]];
            self.apply_to_groups(simd_level(), &mut group, &[[b; 8]]);
            group[0][0]
        })
    }

    pub fn apply_to_groups(self, level: Level, left: &mut [[f64; 8]], right: &[[f64; 8]]) {
        elementary::binary(level, self, left.as_flattened_mut(), right.as_flattened());
    }
}

/// Scales by a power of two where the squares would overflow or vanish.
#[inline(always)]
fn hypot(a: f64, b: f64) -> f64 {
    const UP: f64 = f64::from_bits((1023 + 600) << 52);
    const DOWN: f64 = 1.0 / UP;
    let size = a.abs() + b.abs();
    let (scale, unscale) = match size {
        _ if size > 1e150 => (DOWN, UP),
        _ if size < 1e-150 => (UP, DOWN),
        _ => (1.0, 1.0),
    };
    let (a, b) = (a * scale, b * scale);
    (a * a + b * b).sqrt() * unscale
}

/// The half-open range `[lo, hi)` into which a value is wrapped.
#[derive(Clone, Copy, Debug)]
pub struct Period {
    pub lo: f64,
    pub hi: f64,
}

impl Period {
    pub fn length(self) -> f64 {
        self.hi - self.lo
    }

    #[inline(always)]
    pub fn wrap(self, x: f64) -> f64 {
        if self.lo <= x && x < self.hi {
            return x;
        }
        let wrapped = x - self.length() * ((x - self.lo) / self.length()).floor();
        // Rounding can leave the result just outside, and both ends stand for `lo`.
        if wrapped < self.lo || wrapped >= self.hi { self.lo } else { wrapped }
    }
}
