//! The arithmetic of probabilities: in intervals, or exactly.

use dashu_ratio::RBig;

use crate::expr::{ExprId, Graph, Interval, rational};

/// A probability, or a weight that is not yet scaled to one. Nothing is ever subtracted, so nothing cancels.
pub trait Mass: Clone {
    fn zero() -> Self;

    /// The value of a constant, unless it is not known in this form or may be negative.
    fn of(graph: &Graph, constant: ExprId) -> Option<Self>;

    fn plus(&self, other: &Self) -> Self;

    fn times(&self, other: &Self) -> Self;

    /// This over the sum of this and `others`, which is positive.
    fn share(&self, others: &Self) -> Self;

    /// The chance to leave a vertex this way in the end, where the `others` leave it too and `stay` comes back to it.
    fn leaving(&self, others: &Self, _stay: &Self) -> Self {
        self.share(others)
    }

    /// This chance on an edge that begins a tick.
    fn ticked(self) -> Self {
        self
    }

    /// The work of an operation on it, where one on floats is 1.
    fn cost(&self) -> u64 {
        1
    }
}

/// A mass that can be held against a bound.
pub trait Certain: Mass {
    /// Whether it is less than `other`, if that is known.
    fn is_below(&self, other: &Self) -> Option<bool>;

    /// A float near it, and floats on either side.
    fn rounded(&self) -> (f64, Interval);
}

impl Mass for Interval {
    fn zero() -> Self {
        Self::ZERO
    }

    fn of(graph: &Graph, constant: ExprId) -> Option<Self> {
        Some(graph.tightest(constant)?.1)
            .filter(|bounds| bounds.is_finite() && (bounds.lo > 0.0 || *bounds == Self::ZERO))
    }

    fn plus(&self, other: &Self) -> Self {
        *self + *other
    }

    fn times(&self, other: &Self) -> Self {
        *self * *other
    }

    /// The share rises with its own mass and falls with the others', so each end comes from one corner.
    /// Plain division would count the own error twice, and a long chain would compound that.
    fn share(&self, others: &Self) -> Self {
        let at = |own: f64, others: f64| Self::point(own).divide(Self::point(own) + Self::point(others));
        let lo = at(self.lo, others.hi).map_or(0.0, |share| share.lo.max(0.0));
        Self::new(lo, at(self.hi, others.lo).map_or(1.0, |share| share.hi.min(1.0)))
    }
}

impl Certain for Interval {
    fn is_below(&self, other: &Self) -> Option<bool> {
        self.less(*other)
    }

    fn rounded(&self) -> (f64, Interval) {
        (self.middle(), *self)
    }
}

impl Mass for RBig {
    fn zero() -> Self {
        Self::ZERO
    }

    fn of(graph: &Graph, constant: ExprId) -> Option<Self> {
        graph.rational(constant).filter(|fraction| *fraction >= Self::ZERO)
    }

    fn plus(&self, other: &Self) -> Self {
        self + other
    }

    fn times(&self, other: &Self) -> Self {
        self * other
    }

    fn share(&self, others: &Self) -> Self {
        if self.is_zero() { Self::ZERO } else { self / (self + others) }
    }

    fn cost(&self) -> u64 {
        let words = (rational::bits(self) / 64) as u64;
        4 + 8 * words + words * words / 16
    }
}

impl Certain for RBig {
    fn is_below(&self, other: &Self) -> Option<bool> {
        Some(self < other)
    }

    fn rounded(&self) -> (f64, Interval) {
        rational::rounded(self)
    }
}
