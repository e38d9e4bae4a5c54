//! Intervals of reals with outward rounding: what each operation means in exact arithmetic.
//!
//! An exact result is not widened, so counters and flags stay points. Elementary functions come
//! from `pxfm`, which rounds them to half a unit in the last place; they are widened by two.

use std::f64::consts::{FRAC_PI_2, PI};
use std::ops::{Add, Mul, Neg, Sub};

use super::{Binary, Unary};

/// The closed interval `[lo, hi]`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    pub lo: f64,
    pub hi: f64,
}

/// Encloses `a + b`. The rounding error of a sum is a float, and its sign tells the direction.
#[inline]
fn sum(a: f64, b: f64) -> Interval {
    let sum = a + b;
    let b_part = sum - a;
    let error = (a - (sum - b_part)) + (b - b_part);
    // After an overflow the error is NaN, and both ends step outwards.
    Interval {
        lo: if error >= 0.0 { sum } else { sum.next_down() },
        hi: if error <= 0.0 { sum } else { sum.next_up() },
    }
}

/// Whether `a * b` is certainly a float: the significands fit in 53 bits together.
#[inline]
fn multiplies_exactly(a: f64, b: f64) -> bool {
    let bits = |x: f64| 53 - (x.to_bits() | 1 << 52).trailing_zeros();
    let fits = bits(a) + bits(b) <= 53 || bits(a) == 1 || bits(b) == 1;
    a == 0.0 || b == 0.0 || (fits && (1e-290..=f64::MAX).contains(&(a * b).abs()))
}

/// Encloses a real whose nearest float is `nearest`, keeping its sign.
#[inline]
fn rounded(nearest: f64, exact: bool) -> Interval {
    match nearest {
        _ if exact => Interval::point(nearest),
        0.0 if nearest.is_sign_positive() => Interval::new(0.0, nearest.next_up()),
        0.0 => Interval::new(nearest.next_down(), 0.0),
        _ => Interval::new(nearest.next_down(), nearest.next_up()),
    }
}

#[inline]
fn product(a: f64, b: f64) -> Interval {
    rounded(a * b, multiplies_exactly(a, b))
}

fn quotient(a: f64, b: f64) -> Interval {
    let q = a / b;
    rounded(q, multiplies_exactly(q, b) && q * b == a)
}

fn root(x: f64) -> Interval {
    let r = x.sqrt();
    rounded(r, multiplies_exactly(r, r) && r * r == x)
}

/// Encloses the value of an elementary function, given the library's result.
fn around(value: f64) -> Interval {
    Interval { lo: value.next_down().next_down(), hi: value.next_up().next_up() }
}

/// Encloses `f(x)`, where `f` is known to take the exact value `known.1` at `known.0`.
fn elementary(f: fn(f64) -> f64, x: f64, known: (f64, f64)) -> Interval {
    if x == known.0 { Interval::point(known.1) } else { around(f(x)) }
}

impl Interval {
    pub const ZERO: Self = Self::point(0.0);
    pub const ONE: Self = Self::point(1.0);
    /// The float `PI` is just below π.
    pub const PI: Self = Self::new(PI, PI.next_up());
    /// Holds no number, so that a hull can start from it.
    pub(super) const NOTHING: Self = Self::new(f64::INFINITY, f64::NEG_INFINITY);
    const UNIT: Self = Self::new(-1.0, 1.0);

    #[inline]
    pub const fn new(lo: f64, hi: f64) -> Self {
        Self { lo, hi }
    }

    #[inline]
    pub const fn point(x: f64) -> Self {
        Self::new(x, x)
    }

    #[inline]
    pub fn is_point(self) -> bool {
        self.lo == self.hi
    }

    #[inline]
    pub fn is_finite(self) -> bool {
        self.lo.is_finite() && self.hi.is_finite()
    }

    #[inline]
    pub fn contains(self, x: f64) -> bool {
        self.lo <= x && x <= self.hi
    }

    /// The width, rounded to nearest: for heuristics only.
    #[inline]
    pub fn width(self) -> f64 {
        self.hi - self.lo
    }

    /// A float in the interval, near its middle.
    #[inline]
    pub fn middle(self) -> f64 {
        let middle = 0.5 * self.lo + 0.5 * self.hi;
        if self.contains(middle) { middle } else { self.lo }
    }

    /// The largest absolute value.
    #[inline]
    pub fn magnitude(self) -> f64 {
        self.lo.abs().max(self.hi.abs())
    }

    #[inline]
    pub fn hull(self, other: Self) -> Self {
        // After an overflow an end may be NaN, which must not be lost.
        let lo = if other.lo < self.lo || other.lo.is_nan() { other.lo } else { self.lo };
        Self::new(lo, if other.hi > self.hi || other.hi.is_nan() { other.hi } else { self.hi })
    }

    #[inline]
    pub fn meet(self, other: Self) -> Option<Self> {
        let lo = if other.lo > self.lo { other.lo } else { self.lo };
        let hi = if other.hi < self.hi { other.hi } else { self.hi };
        (lo <= hi).then_some(Self::new(lo, hi))
    }

    /// Cuts off what lies outside a range that the true value cannot leave.
    pub(super) fn within(self, range: Self) -> Self {
        self.meet(range).unwrap_or(self)
    }

    /// With all that lies within `radius` of it.
    #[inline]
    pub fn widened(self, radius: f64) -> Self {
        self + Self::new(-radius, radius)
    }

    pub fn abs(self) -> Self {
        let least = if self.contains(0.0) { 0.0 } else { self.lo.abs().min(self.hi.abs()) };
        Self::new(least, self.magnitude())
    }

    pub fn divide(self, by: Self) -> Option<Self> {
        (!by.contains(0.0)).then(|| self.corners(by, quotient))
    }

    /// Whether every value is below every value of `other`, or none is.
    pub fn less(self, other: Self) -> Option<bool> {
        (self.hi < other.lo || self.lo >= other.hi).then_some(self.hi < other.lo)
    }

    /// Whether the two are one and the same point, or share none.
    pub fn equal(self, other: Self) -> Option<bool> {
        let same = self.is_point() && self == other;
        (same || self.meet(other).is_none()).then_some(same)
    }

    /// The range of a function that is monotone in each argument.
    #[inline]
    fn corners(self, other: Self, f: impl Fn(f64, f64) -> Self) -> Self {
        let along = |a| if other.is_point() { f(a, other.lo) } else { f(a, other.lo).hull(f(a, other.hi)) };
        if self.is_point() { along(self.lo) } else { along(self.lo).hull(along(self.hi)) }
    }

    /// The range of a monotone function.
    fn ends(self, f: impl Fn(f64) -> Self) -> Self {
        if self.is_point() { f(self.lo) } else { f(self.lo).hull(f(self.hi)) }
    }

    fn power(self, n: u32) -> Self {
        let raise = |x: f64| {
            let x = Self::point(x);
            (0..n.ilog2()).rev().fold(x, |y, bit| if n >> bit & 1 == 1 { y * y * x } else { y * y })
        };
        if n.is_multiple_of(2) { self.abs().ends(raise) } else { self.ends(raise) }
    }

    /// The ranges of the sine and the cosine.
    pub fn sin_cos(self) -> (Self, Self) {
        if self.width() >= 7.0 {
            return (Self::UNIT, Self::UNIT);
        }
        let at = |x: f64| {
            let (sin, cos) = pxfm::f_sincos(x);
            if x == 0.0 { (Self::ZERO, Self::ONE) } else { (around(sin), around(cos)) }
        };
        let (mut sin, mut cos) = at(self.lo);
        if !self.is_point() {
            let (sin_hi, cos_hi) = at(self.hi);
            (sin, cos) = (sin.hull(sin_hi), cos.hull(cos_hi));
            // The extremes lie at whole numbers of quarter turns.
            let quarters = self.corners(Self::new(FRAC_PI_2, FRAC_PI_2.next_up()), quotient);
            if quarters.magnitude() > 1e15 {
                return (Self::UNIT, Self::UNIT);
            }
            for quarter in quarters.lo.ceil() as i64..=quarters.hi.floor() as i64 {
                match quarter.rem_euclid(4) {
                    0 => cos.hi = 1.0,
                    1 => sin.hi = 1.0,
                    2 => cos.lo = -1.0,
                    _ => sin.lo = -1.0,
                }
            }
        }
        (sin.within(Self::UNIT), cos.within(Self::UNIT))
    }

    /// The range of `op`, or `None` where it may be undefined or beyond the floats.
    pub fn unary(self, op: Unary) -> Option<Self> {
        let monotone = |f, known| self.ends(|x| elementary(f, x, known));
        let in_unit = self.magnitude() <= 1.0;
        let range = match op {
            Unary::Neg => -self,
            Unary::Abs => self.abs(),
            Unary::Sign | Unary::Floor => Self::new(op.apply(self.lo), op.apply(self.hi)),
            Unary::Power(n) => self.power(n),
            Unary::Sqrt if self.lo >= 0.0 => self.ends(root),
            Unary::Exp => monotone(pxfm::f_exp, (0.0, 1.0)).within(Self::new(0.0, f64::INFINITY)),
            Unary::Ln if self.lo > 0.0 => monotone(pxfm::f_log, (1.0, 0.0)),
            Unary::Sin => self.sin_cos().0,
            Unary::Cos => self.sin_cos().1,
            Unary::Tan if !self.sin_cos().1.contains(0.0) => monotone(pxfm::f_tan, (0.0, 0.0)),
            Unary::Asin if in_unit => monotone(pxfm::f_asin, (0.0, 0.0)),
            Unary::Acos if in_unit => monotone(pxfm::f_acos, (1.0, 0.0)),
            Unary::Atan => monotone(pxfm::f_atan, (0.0, 0.0)),
            Unary::Tanh => monotone(pxfm::f_tanh, (0.0, 0.0)).within(Self::UNIT),
            Unary::Activation(activation) => activation.range(self)?,
            Unary::Sqrt | Unary::Ln | Unary::Tan | Unary::Asin | Unary::Acos => return None,
        };
        range.is_finite().then_some(range)
    }

    /// The range of `op`, or `None` where it may be undefined or beyond the floats.
    pub fn binary(self, op: Binary, other: Self) -> Option<Self> {
        let range = match op {
            Binary::Add => self + other,
            Binary::Sub => self - other,
            Binary::Mul => self * other,
            Binary::Div => self.divide(other)?,
            Binary::Min | Binary::Max => Self::new(op.apply(self.lo, other.lo), op.apply(self.hi, other.hi)),
            Binary::Mod => self.modulo(other)?,
            Binary::Hypot => (self.unary(Unary::Power(2))? + other.unary(Unary::Power(2))?).unary(Unary::Sqrt)?,
            Binary::Pow => self.pow(other)?,
            Binary::Atan2 => self.atan2(other),
        };
        range.is_finite().then_some(range)
    }

    fn modulo(self, by: Self) -> Option<Self> {
        let periods = self.divide(by)?.unary(Unary::Floor)?;
        let any = by.hull(Self::ZERO);
        Some(if periods.is_point() { (self - by * periods).within(any) } else { any })
    }

    fn pow(self, exponent: Self) -> Option<Self> {
        if exponent.is_point() && exponent.lo.fract() == 0.0 && exponent.lo.abs() <= f64::from(u32::MAX) {
            return match exponent.lo {
                0.0 => Some(Self::ONE),
                n if n > 0.0 => self.unary(Unary::Power(n as u32)),
                n => Self::ONE.divide(self.unary(Unary::Power(-n as u32))?),
            };
        }
        let defined = self.lo > 0.0 || (self.lo == 0.0 && exponent.lo > 0.0);
        let at = |x: f64, y| if x == 0.0 || x == 1.0 { Self::point(x.abs()) } else { around(pxfm::f_pow(x, y)) };
        defined.then(|| self.corners(exponent, at).within(Self::new(0.0, f64::INFINITY)))
    }

    /// On the cut, floats give π or −π by the sign of zero, so both are enclosed.
    fn atan2(self, x: Self) -> Self {
        if self.contains(0.0) && x.lo <= 0.0 {
            return Self::PI.hull(-Self::PI);
        }
        self.corners(x, |y, x| if y == 0.0 { Self::ZERO } else { around(pxfm::f_atan2(y, x)) })
    }

    /// The range of the value wrapped into `[lo, hi)`.
    pub fn wrap(self, lo: Self, hi: Self) -> Option<Self> {
        if self.lo >= lo.hi && self.hi < hi.lo {
            return Some(self);
        }
        let periods = (self - lo).divide(hi - lo)?.unary(Unary::Floor)?;
        let any = lo.hull(hi);
        Some(if periods.is_point() { (self - (hi - lo) * periods).within(any) } else { any })
    }
}

impl Neg for Interval {
    type Output = Self;

    #[inline]
    fn neg(self) -> Self {
        Self::new(-self.hi, -self.lo)
    }
}

impl Add for Interval {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self::new(sum(self.lo, other.lo).lo, sum(self.hi, other.hi).hi)
    }
}

impl Sub for Interval {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        self + -other
    }
}

impl Mul for Interval {
    type Output = Self;

    #[inline]
    fn mul(self, other: Self) -> Self {
        let (a, b) = (self, other);
        let between = |least: Self, most: Self| Self::new(least.lo, most.hi);
        // Where a factor has one sign, the signs of the other tell which corners matter.
        let positive_times = |a: Self, b: Self| {
            between(
                product(if b.lo >= 0.0 { a.lo } else { a.hi }, b.lo),
                product(if b.hi >= 0.0 { a.hi } else { a.lo }, b.hi),
            )
        };
        if a.lo >= 0.0 {
            positive_times(a, b)
        } else if a.hi <= 0.0 {
            -positive_times(-a, b)
        } else {
            a.corners(b, product)
        }
    }
}
