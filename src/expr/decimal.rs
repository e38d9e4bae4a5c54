//! The real number that a decimal literal denotes.

use std::cmp::Ordering;

use super::{Fraction, Interval};

/// The non-negative number 0.`digits` × 10^`exponent`, with no leading or trailing zero digit.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Decimal {
    digits: String,
    exponent: i64,
}

impl Decimal {
    /// Reads an unsigned literal. Returns `None` if it is malformed or beyond the range of `f64`.
    pub fn parse(text: &str) -> Option<Self> {
        text.parse::<f64>().ok().filter(|value| value.is_finite())?;
        let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let all = format!("{whole}{fraction}");
        let significant = all.trim_start_matches('0');
        let exponent = i64::from(exponent.parse::<i32>().ok()?) + significant.len() as i64 - fraction.len() as i64;
        let digits = significant.trim_end_matches('0').to_owned();
        Some(Self { exponent: if digits.is_empty() { 0 } else { exponent }, digits })
    }

    /// The exact decimal expansion of the magnitude of a finite float.
    pub fn of(value: f64) -> Self {
        // No float has more than 767 significant digits.
        let text = if value.fract() == 0.0 { format!("{:.0}", value.abs()) } else { format!("{:.770e}", value.abs()) };
        Self::parse(&text).expect("a finite float prints as a literal")
    }

    /// The shortest decimal that reads back as the magnitude of a finite float.
    pub fn shortest(value: f64) -> Self {
        Self::parse(&format!("{:e}", value.abs())).expect("a finite float prints as a literal")
    }

    pub fn fraction(&self) -> Option<Fraction> {
        let digits: i64 = if self.digits.is_empty() { 0 } else { self.digits.parse().ok()? };
        let shift = self.exponent - self.digits.len() as i64;
        let power = 10i64.checked_pow(shift.unsigned_abs().try_into().ok()?)?;
        if shift < 0 { Fraction::new(digits, power) } else { Fraction::new(digits.checked_mul(power)?, 1) }
    }

    /// The number as a literal.
    pub fn text(&self) -> String {
        format!("0.{}0e{}", self.digits, self.exponent)
    }

    /// The nearest float, and the tightest floats on either side.
    pub fn rounded(&self) -> (f64, Interval) {
        let nearest: f64 = self.text().parse().expect("digits form a literal");
        let key = |decimal: &Self| (!decimal.digits.is_empty(), decimal.exponent, decimal.digits.clone());
        let bounds = match key(self).cmp(&key(&Self::of(nearest))) {
            Ordering::Less => Interval::new(nearest.next_down(), nearest),
            Ordering::Equal => Interval::point(nearest),
            Ordering::Greater => Interval::new(nearest, nearest.next_up()),
        };
        (nearest, bounds)
    }

    /// The digits of a whole number, and the power of ten that scales it to this one.
    pub fn scaled(&self) -> (&str, i64) {
        (&self.digits, self.exponent - self.digits.len() as i64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bounds(text: &str) -> Interval {
        Decimal::parse(text).unwrap().rounded().1
    }

    #[test]
    fn exact_decimals_stay_points() {
        for text in ["0", "0.000", "0.5", "1e22", "12.375", ".25", "9007199254740992", "625e-4"] {
            assert_eq!(bounds(text), Interval::point(text.parse().unwrap()), "{text}");
        }
    }

    #[test]
    fn inexact_decimals_lie_between_neighbours() {
        // The float 0.1 is 0.1000000000000000055…, and the float 0.3 is 0.29999999999999998889….
        assert_eq!(bounds("0.1"), Interval::new(0.1f64.next_down(), 0.1));
        assert_eq!(bounds("0.3"), Interval::new(0.3, 0.3f64.next_up()));
        assert_eq!(bounds("1.00000000000000000000001"), Interval::new(1.0, 1f64.next_up()));
        assert_eq!(bounds("1e-400"), Interval::new(0.0, 5e-324));
    }
}
