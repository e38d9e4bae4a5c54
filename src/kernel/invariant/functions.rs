//! Ranges of functions over intervals whose ends may be infinite. An interval holds only reals.

use crate::expr::{Binary, Interval, Unary};

pub const REALS: Interval = Interval::new(f64::NEG_INFINITY, f64::INFINITY);
const NOT_NEGATIVE: Interval = Interval::new(0.0, f64::INFINITY);
const UNIT: Interval = Interval::new(-1.0, 1.0);

/// The product of two intervals. Zero times any real is zero.
#[inline]
pub fn times(a: Interval, b: Interval) -> Interval {
    if a.is_finite() && b.is_finite() {
        return a * b;
    }
    let corner = |x, y| if x == 0.0 || y == 0.0 { Interval::ZERO } else { Interval::point(x) * Interval::point(y) };
    corner(a.lo, b.lo).hull(corner(a.lo, b.hi)).hull(corner(a.hi, b.lo)).hull(corner(a.hi, b.hi))
}

/// A function of one real that is smooth nearly everywhere.
///
/// Each is total. Outside their domains `sqrt`, `asin` and `acos` take their value at the nearest end, and the others
/// are 0. A proof shows separately that no run evaluates them there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Smooth {
    Reciprocal,
    Of(Unary),
}

impl Smooth {
    pub const SQUARE: Self = Self::Of(Unary::Power(2));

    /// A number that tells the functions apart, and that stays the same in every release.
    pub fn code(self) -> u64 {
        use Unary::*;
        match self {
            Self::Reciprocal => 0,
            Self::Of(Power(n)) => 16 + u64::from(n),
            Self::Of(op) => {
                let listed = [Floor, Sqrt, Exp, Ln, Sin, Cos, Tan, Asin, Acos, Atan, Tanh];
                let activations =
                    [crate::expr::Activation::Softplus, crate::expr::Activation::Elu, crate::expr::Activation::Erf];
                listed
                    .into_iter()
                    .chain(activations.map(Activation))
                    .position(|each| each == op)
                    .map_or(15, |at| at as u64 + 1)
            }
        }
    }

    pub fn range(self, x: Interval) -> Interval {
        let Self::Of(op) = self else {
            let end = |x: f64| {
                if x.is_finite() { Interval::ONE.divide(Interval::point(x)).unwrap_or(REALS) } else { Interval::ZERO }
            };
            return if x.contains(0.0) { REALS } else { end(x.lo).hull(end(x.hi)) };
        };
        let rising = |x: Interval, all: Interval| {
            let end = |x: f64| x.is_finite().then(|| Interval::point(x).unary(op)).flatten().unwrap_or(all);
            Interval::new(end(x.lo).lo, end(x.hi).hi)
        };
        let moved_into = |to: Interval| Interval::new(x.lo.clamp(to.lo, to.hi), x.hi.clamp(to.lo, to.hi));
        match op {
            Unary::Power(n) if n % 2 == 0 => rising(x.abs(), NOT_NEGATIVE),
            Unary::Power(_) | Unary::Floor | Unary::Activation(_) => rising(x, REALS),
            Unary::Sqrt => rising(moved_into(NOT_NEGATIVE), NOT_NEGATIVE),
            Unary::Exp => rising(x, NOT_NEGATIVE),
            Unary::Ln if x.lo > 0.0 => rising(x, REALS),
            Unary::Atan => rising(x, Interval::new(-1.571, 1.571)),
            Unary::Tanh => rising(x, UNIT),
            Unary::Asin | Unary::Acos => moved_into(UNIT).unary(op).unwrap_or(REALS),
            Unary::Sin | Unary::Cos | Unary::Tan if x.is_finite() => x.unary(op).unwrap_or(REALS),
            Unary::Sin | Unary::Cos => UNIT,
            _ => REALS,
        }
    }

    /// The ranges of the function and of its first three derivatives, if it is smooth all over `x`.
    pub fn derivatives(self, x: Interval) -> Option<[Interval; 4]> {
        let (one, by) = (Interval::ONE, |factor: f64, x: Interval| times(Interval::point(factor), x));
        let power = |x: Interval, n: u32| x.binary(Binary::Pow, Interval::point(n.into()));
        let inverse = |x: Interval| one.binary(Binary::Div, x);
        x.is_finite().then_some(())?;
        let Self::Of(op) = self else {
            let y = inverse(x)?;
            return Some([y, -power(y, 2)?, by(2.0, power(y, 3)?), by(-6.0, power(y, 4)?)]);
        };
        if let Unary::Sin | Unary::Cos = op {
            let (sin, cos) = x.sin_cos();
            return Some(if op == Unary::Sin { [sin, cos, -sin, -cos] } else { [cos, -sin, -cos, sin] });
        }
        let y = x.unary(op)?;
        Some(match op {
            Unary::Floor if y.is_point() => [y, Interval::ZERO, Interval::ZERO, Interval::ZERO],
            Unary::Power(n) => {
                let nth = |k: u32| Some((0..k).fold(power(x, n.saturating_sub(k))?, |y, i| by((n - i).into(), y)));
                [y, nth(1)?, nth(2)?, nth(3)?]
            }
            Unary::Sqrt => {
                let r = inverse(y)?;
                [y, by(0.5, r), by(-0.25, power(r, 3)?), by(0.375, power(r, 5)?)]
            }
            Unary::Exp => [y; 4],
            Unary::Ln => {
                let r = inverse(x)?;
                [y, r, -power(r, 2)?, by(2.0, power(r, 3)?)]
            }
            Unary::Tan | Unary::Tanh => {
                let sign = if op == Unary::Tan { 1.0 } else { -1.0 };
                let slope = one + by(sign, power(y, 2)?);
                let third = times(slope, by(2.0 * sign, one) + by(6.0, power(y, 2)?));
                [y, slope, by(2.0 * sign, times(y, slope)), third]
            }
            Unary::Atan => {
                let r = inverse(one + power(x, 2)?)?;
                [y, r, by(-2.0, times(x, power(r, 2)?)), times(by(6.0, power(x, 2)?) - by(2.0, one), power(r, 3)?)]
            }
            Unary::Asin | Unary::Acos => {
                let size = inverse((one - power(x, 2)?).unary(Unary::Sqrt)?)?;
                let r = if op == Unary::Asin { size } else { -size };
                [y, r, times(x, power(r, 3)?), times(one + by(2.0, power(x, 2)?), power(r, 5)?)]
            }
            _ => return None,
        })
    }
}

pub fn hypot(a: Interval, b: Interval) -> Interval {
    Smooth::Of(Unary::Sqrt).range(Smooth::SQUARE.range(a) + Smooth::SQUARE.range(b))
}

/// Whether atan2 is smooth over a box: it holds no point of the cut, nor the origin.
pub fn is_off_the_cut(y: Interval, x: Interval) -> bool {
    y.is_finite() && x.is_finite() && !(y.contains(0.0) && x.lo <= 0.0)
}

pub fn angle(y: Interval, x: Interval) -> Interval {
    is_off_the_cut(y, x).then(|| y.binary(Binary::Atan2, x)).flatten().unwrap_or(Interval::PI.hull(-Interval::PI))
}

/// The range of a power, whose base counts as 0 where it is below that. The power of 0 is 0.
pub fn pow(base: Interval, exponent: Interval) -> Interval {
    let base = Interval::new(base.lo.max(0.0), base.hi.max(0.0));
    let is_regular = base.is_finite() && exponent.is_finite() && (base.lo > 0.0 || exponent.lo > 0.0);
    is_regular.then(|| base.binary(Binary::Pow, exponent)).flatten().unwrap_or(NOT_NEGATIVE)
}
