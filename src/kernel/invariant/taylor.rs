//! Taylor models of the second order (Makino and Berz), with their rounding errors accounted for.
//!
//! A model is a polynomial of degree 2 in symbols ε₁, ε₂, … in [−1, 1], give or take an error. A point of the box
//! fixes the symbols, and each term's value there lies within its model's. So when the value of an invariant before
//! a tick is taken from that after it, all that they share up to the second order cancels.

use smallvec::{SmallVec, smallvec};

use super::functions::{Smooth, times};
use crate::expr::{Binary, Interval, Unary};

/// More symbols than this would make each model too long.
pub const MOST_SYMBOLS: usize = 20;

#[derive(Clone, Debug)]
pub struct Taylor {
    /// The coefficient of each εᵢεⱼ, at its [`position`]. They are cut off after the last symbol that is used.
    pub coefficients: SmallVec<[f64; 15]>,
    pub error: f64,
    /// Bounds on the sums of the sizes of the linear coefficients, and of the quadratic ones.
    linear: f64,
    quadratic: f64,
}

/// The place of εᵢεⱼ, where i ≤ j and ε₀ = 1.
#[inline]
pub fn position(i: usize, j: usize) -> usize {
    j * (j + 1) / 2 + i
}

/// An upper bound on a real that was computed as `x` by up to a thousand sums and products of floats that are not negative.
#[inline]
fn above(x: f64) -> f64 {
    x * (1.0 + 1e-12) + 1e-150
}

/// A float in the interval, and a bound on its distance to either end.
#[inline]
fn centred(range: Interval) -> (f64, f64) {
    let middle = range.middle();
    (middle, if range.is_point() { 0.0 } else { above((middle - range.lo).max(range.hi - middle)) })
}

impl Taylor {
    /// `None` if anything has overflowed.
    fn new(coefficients: SmallVec<[f64; 15]>, error: f64) -> Option<Self> {
        let mut model = Self { coefficients, error, linear: 0.0, quadratic: 0.0 };
        let (mut linear, mut quadratic) = (0.0, 0.0);
        for row in model.rows() {
            linear += row[0].abs();
            quadratic += row[1..].iter().map(|each| each.abs()).sum::<f64>();
        }
        (model.linear, model.quadratic) = (above(linear), above(quadratic));
        (model.size() + error < 1e150).then_some(model)
    }

    /// Any number in `range`, unrelated to all others.
    pub fn of(range: Interval) -> Option<Self> {
        let (middle, radius) = centred(range);
        Self::new(smallvec![middle], radius).filter(|_| range.is_finite())
    }

    /// A variable that spans `range` as its symbol goes from −1 to 1.
    pub fn of_symbol(symbol: usize, range: Interval) -> Option<Self> {
        let mut coefficients: SmallVec<[f64; 15]> = smallvec![0.0; position(symbol, symbol) + 1];
        (coefficients[0], coefficients[position(0, symbol)]) = centred(range);
        Self::new(coefficients, 0.0)
    }

    /// For each symbol εⱼ, the coefficients of εⱼ, ε₁εⱼ, …, εⱼ².
    pub fn rows(&self) -> impl Iterator<Item = &[f64]> {
        (1..).map_while(|j| self.coefficients.get(position(0, j)..=position(j, j)))
    }

    /// A bound on the polynomial's size.
    #[inline]
    pub fn size(&self) -> f64 {
        above(self.coefficients[0].abs() + self.linear + self.quadratic)
    }

    /// `offset + Σ weight · model`, for any offset and weights in their intervals.
    pub fn sum<'a>(offset: Interval, multiples: impl IntoIterator<Item = (Interval, &'a Self)>) -> Option<Self> {
        offset.is_finite().then_some(())?;
        let (middle, mut error) = centred(offset);
        let (mut coefficients, mut size): (SmallVec<[f64; 15]>, _) = (smallvec![middle], middle.abs());
        for (weight, model) in multiples {
            weight.is_finite().then_some(())?;
            let (weight, radius) = centred(weight);
            if coefficients.len() < model.coefficients.len() {
                coefficients.resize(model.coefficients.len(), 0.0);
            }
            coefficients.iter_mut().zip(&model.coefficients).for_each(|(sum, each)| *sum += weight * each);
            size = above(size + weight.abs() * model.size());
            // Each coefficient is rounded twice, by half an epsilon each time.
            let rounding = 2.0 * f64::EPSILON * size;
            error = above(error + weight.abs() * model.error + radius * (model.size() + model.error) + rounding);
        }
        Self::new(coefficients, error)
    }

    /// The product. Its terms of degree 3 and 4 go to the error.
    pub fn times(&self, other: &Self) -> Option<Self> {
        let (a, b) = (&self.coefficients, &other.coefficients);
        let mut coefficients: SmallVec<[f64; 15]> = smallvec![0.0; a.len().max(b.len())];
        coefficients.iter_mut().zip(a).for_each(|(sum, each)| *sum = b[0] * each);
        coefficients.iter_mut().zip(b).skip(1).for_each(|(sum, each)| *sum += a[0] * each);
        for (i, left) in (1..).zip(self.rows()).filter(|(_, row)| row[0] != 0.0) {
            for (j, right) in (1..).zip(other.rows()) {
                coefficients[position(usize::min(i, j), i.max(j))] += left[0] * right[0];
            }
        }
        let dropped = self.linear * other.quadratic + self.quadratic * (other.linear + other.quadratic);
        let carried = self.error * (other.size() + other.error) + other.error * self.size();
        // Each coefficient is a sum of up to four products.
        let rounding = 4.0 * f64::EPSILON * self.size() * other.size();
        Self::new(coefficients, above(dropped + carried + rounding))
    }

    /// A function of this number, which lies in `range`: Taylor's theorem at the middle, with Lagrange's remainder.
    pub fn through(&self, function: Smooth, range: Interval) -> Option<Self> {
        let (middle, third) = (Interval::point(range.middle()), function.derivatives(range)?[3]);
        let [value, slope, curvature, _] = function.derivatives(middle)?;
        let remainder =
            times(third, (range - middle).unary(Unary::Power(3))?).binary(Binary::Div, Interval::point(6.0))?;
        let step = Self::sum(-middle, [(Interval::ONE, self)])?;
        Self::sum(value + remainder, [(slope, &step), (times(Interval::point(0.5), curvature), &step.times(&step)?)])
    }

    pub fn range(&self) -> Interval {
        // The most that lε + qε² comes to is at an end, or else at its vertex.
        let most = |l: f64, q: f64| if l.abs() < -2.0 * q { l * (l / (-4.0 * q)) } else { l.abs() + q };
        let (mut below, mut beyond, mut mixed) = (0.0, 0.0, 0.0);
        for row in self.rows() {
            let (l, q) = (row[0], row[row.len() - 1]);
            (below, beyond) = (below + most(l, -q), beyond + most(l, q));
            mixed += row[1..row.len() - 1].iter().map(|each| each.abs()).sum::<f64>();
        }
        let rest = mixed + self.error + 2.0 * f64::EPSILON * self.size();
        Interval::point(self.coefficients[0]) + Interval::new(-above(below + rest), above(beyond + rest))
    }
}
