//! Exact arithmetic on small fractions, so that 0.1 + 0.1 is known to be 0.2.

use num_rational::Ratio;

use super::{Binary, Interval, Unary};

/// No numerator or denominator is larger, so one operation cannot overflow 64 bits.
const LARGEST: i64 = 1 << 30;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fraction(Ratio<i32>);

impl Fraction {
    /// `None` if it is too large even in lowest terms. The denominator must not be 0.
    pub fn new(numerator: i64, denominator: i64) -> Option<Self> {
        Self::narrowed(Ratio::new(numerator, denominator))
    }

    pub fn of_float(value: f64) -> Option<Self> {
        let scaled = value * LARGEST as f64;
        (value.abs() <= LARGEST as f64 && scaled.fract() == 0.0).then(|| Self::new(scaled as i64, LARGEST))?
    }

    fn narrowed(wide: Ratio<i64>) -> Option<Self> {
        let (numerator, denominator) = wide.into_raw();
        (numerator.abs() <= LARGEST && denominator <= LARGEST)
            .then(|| Self(Ratio::new_raw(numerator as i32, denominator as i32)))
    }

    fn wide(self) -> Ratio<i64> {
        Ratio::new_raw(i64::from(*self.0.numer()), i64::from(*self.0.denom()))
    }

    pub fn bounds(self) -> Interval {
        let [numerator, denominator] = [self.0.numer(), self.0.denom()].map(|part| Interval::point((*part).into()));
        numerator.divide(denominator).expect("a denominator is not 0")
    }

    pub fn unary(self, op: Unary) -> Option<Self> {
        let x = self.wide();
        Self::narrowed(match op {
            Unary::Neg => -x,
            Unary::Abs => x.max(-x),
            Unary::Floor => x.floor(),
            Unary::Power(2) => x * x,
            _ => return None,
        })
    }

    pub fn binary(self, op: Binary, other: Self) -> Option<Self> {
        let (a, b) = (self.wide(), other.wide());
        Self::narrowed(match op {
            Binary::Add => a + b,
            Binary::Sub => a - b,
            Binary::Mul => a * b,
            Binary::Div if *b.numer() != 0 => a / b,
            Binary::Min => a.min(b),
            Binary::Max => a.max(b),
            _ => return None,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tenths_add_up_and_large_parts_are_refused() {
        let tenths = |count| Fraction::new(count, 10).unwrap();
        assert_eq!(tenths(1).binary(Binary::Add, tenths(2)), Some(tenths(3)));
        assert_eq!(tenths(-15).unary(Unary::Floor), Fraction::of_float(-2.0));
        assert_eq!(tenths(1).binary(Binary::Div, tenths(0)), None);
        assert_eq!([0.1, 1e300, 1e-300, f64::NAN].map(Fraction::of_float), [None; 4]);
        let [tiny, other] = [LARGEST, LARGEST - 1].map(|denominator| Fraction::new(1, denominator).unwrap());
        assert_eq!(tiny.binary(Binary::Sub, other), None);
    }
}
