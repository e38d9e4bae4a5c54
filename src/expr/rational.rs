//! Constants as exact fractions of any size. With them 1 − 0.7 − 0.3 is 0, and a probability can equal its bound.

use std::collections::BTreeSet;

use dashu_int::UBig;
use dashu_int::ops::BitTest;
use dashu_ratio::RBig;
use rustc_hash::FxHashMap;

use super::{Binary, ExprId, Graph, Interval, Node, Unary};

/// A constant that needs more is left to intervals.
const MOST_BITS: usize = 1 << 12;

/// The bits of a fraction's numerator and denominator.
pub fn bits(fraction: &RBig) -> usize {
    fraction.numerator().bit_len() + fraction.denominator().bit_len()
}

/// The nearest float, and floats on either side of the fraction.
pub fn rounded(fraction: &RBig) -> (f64, Interval) {
    let nearest = fraction.to_f64().value();
    match RBig::try_from(nearest).map(|float| float.cmp(fraction)) {
        Ok(std::cmp::Ordering::Equal) => (nearest, Interval::point(nearest)),
        Ok(std::cmp::Ordering::Less) => (nearest, Interval::new(nearest, nearest.next_up())),
        Ok(std::cmp::Ordering::Greater) => (nearest, Interval::new(nearest.next_down(), nearest)),
        Err(_) => (nearest, Interval::new(f64::NEG_INFINITY, f64::INFINITY)),
    }
}

impl Graph {
    /// The value of a constant that is made of decimals, `+ − × ÷`, whole powers, `min` and `max`.
    pub fn rational(&self, constant: ExprId) -> Option<RBig> {
        let mut known: FxHashMap<ExprId, RBig> = FxHashMap::default();
        let (mut parts, mut waiting) = (BTreeSet::new(), vec![constant]);
        while let Some(id) = waiting.pop() {
            if parts.insert(id) {
                waiting.extend(self.node(id).operands());
            }
        }
        // Operands have lower ids than their users.
        for id in parts {
            let value = match self.node(id) {
                Node::Literal(index) => {
                    let (digits, power) = self.literals[index as usize].scaled();
                    let tens =
                        usize::try_from(power.unsigned_abs()).ok().filter(|tens| tens + digits.len() < MOST_BITS)?;
                    let (whole, scale) =
                        (RBig::from(format!("0{digits}").parse::<UBig>().ok()?), UBig::from(10u8).pow(tens));
                    if power < 0 { whole / RBig::from(scale) } else { whole * RBig::from(scale) }
                }
                Node::Unary(Unary::Neg, a) => -known[&a].clone(),
                Node::Unary(Unary::Power(n), a) => (0..n).fold(RBig::ONE, |power, _| power * &known[&a]),
                Node::Binary(operation, a, b) => match (operation, &known[&a], &known[&b]) {
                    (Binary::Add, a, b) => a + b,
                    (Binary::Sub, a, b) => a - b,
                    (Binary::Mul, a, b) => a * b,
                    (Binary::Div, a, b) if !b.is_zero() => a / b,
                    (Binary::Min, a, b) => a.min(b).clone(),
                    (Binary::Max, a, b) => a.max(b).clone(),
                    _ => return None,
                },
                _ => return None,
            };
            known.insert(id, Some(value).filter(|value| bits(value) <= MOST_BITS)?);
        }
        known.remove(&constant)
    }

    /// The nearest float to a constant, and the tightest bounds on it that are known.
    pub fn tightest(&self, constant: ExprId) -> Option<(f64, Interval)> {
        let of_floats = || self.constant(constant).and_then(|known| Some((known.value, known.bounds?)));
        self.rational(constant).map(|fraction| rounded(&fraction)).or_else(of_floats)
    }
}
