//! The continuous operations on enclosures.
//!
//! Each is a linear function of its operands plus a remainder that is bounded over their ranges.
//! The caller supplies the result's `range`, and has thereby shown the operation to be defined.
//! Each returns `None` only where the operands describe no point at all.

use super::affine::{Enclosure, Forms, ROUNDING, above, centred};
use crate::expr::{Binary, Interval, Unary};

const HALF: Interval = Interval::point(0.5);
const TWO: Interval = Interval::point(2.0);

/// A function's value and slope at a point, and its second derivative over a range.
type TaylorTerms = [Interval; 3];

/// The expansion of a smooth `op` at `m` over `x`, where its range is `y`. `None` if it is unbounded.
fn expansion(op: Unary, m: Interval, x: Interval, y: Interval) -> Option<TaylorTerms> {
    let square = |x: Interval| x.unary(Unary::Power(2));
    let reciprocal = |x: Interval| Interval::ONE.divide(x);
    let value = m.unary(op)?;
    let (slope, curvature) = match op {
        Unary::Power(n) => {
            let power = |x: Interval, n: u32| x.binary(Binary::Pow, Interval::point(n.into()));
            let [n_0, n_1] = [n, n - 1].map(|n| Interval::point(n.into()));
            (n_0 * power(m, n - 1)?, n_0 * n_1 * power(x, n - 2)?)
        }
        Unary::Sqrt => (HALF.divide(value)?, -Interval::point(0.25).divide(x * y)?),
        Unary::Exp => (value, y),
        Unary::Ln => (reciprocal(m)?, -reciprocal(square(x)?)?),
        Unary::Tan => (Interval::ONE + square(value)?, TWO * y * (Interval::ONE + square(y)?)),
        Unary::Tanh => (Interval::ONE - square(value)?, -TWO * y * (Interval::ONE - square(y)?)),
        Unary::Atan => {
            (reciprocal(Interval::ONE + square(m)?)?, -(TWO * x).divide(square(Interval::ONE + square(x)?)?)?)
        }
        Unary::Asin | Unary::Acos => {
            let cosine = |x| (Interval::ONE - square(x)?).unary(Unary::Sqrt);
            let (slope, curvature) = (reciprocal(cosine(m)?)?, x.divide(cosine(x)?.unary(Unary::Power(3))?)?);
            if op == Unary::Asin { (slope, curvature) } else { (-slope, -curvature) }
        }
        Unary::Activation(_) => return None,
        Unary::Neg | Unary::Abs | Unary::Sign | Unary::Floor | Unary::Sin | Unary::Cos => return None,
    };
    Some([value, slope, curvature])
}

impl Forms {
    /// `weight · a + remainder`.
    fn scaled(&mut self, weight: f64, a: &Enclosure, remainder: Interval, range: Interval) -> Option<Enclosure> {
        let (offset, slack) = centred(remainder);
        self.combine([(weight, a), (0.0, &Enclosure::of(Interval::ZERO))], offset, slack, range)
    }

    /// Taylor's theorem at the middle of `a`'s range.
    pub(super) fn expanded(
        &mut self,
        a: &Enclosure,
        [value, slope, curvature]: TaylorTerms,
        range: Interval,
    ) -> Option<Enclosure> {
        let (middle, weight) = (Interval::point(a.range.middle()), slope.middle());
        let distance = a.range - middle;
        let Some(square) = distance.unary(Unary::Power(2)).filter(|_| slope.is_finite() && curvature.is_finite())
        else {
            return Some(Enclosure::of(range));
        };
        let line = Interval::point(weight);
        self.scaled(weight, a, value - line * middle + (slope - line) * distance + HALF * curvature * square, range)
    }

    pub(super) fn unary(&mut self, op: Unary, a: &Enclosure, range: Interval) -> Option<Enclosure> {
        let x = a.range;
        match op {
            Unary::Activation(activation) => self.activation(activation, a, range),
            _ if !a.has_form() => Some(Enclosure::of(range)),
            Unary::Neg => self.scaled(-1.0, a, Interval::ZERO, range),
            Unary::Abs if !x.contains(0.0) => self.scaled(x.hi.signum(), a, Interval::ZERO, range),
            Unary::Abs if !x.is_point() => {
                // |x| − wx is convex and, for |w| ≤ 1, least at 0.
                let weight = ((x.hi + x.lo) / x.width()).clamp(-1.0, 1.0);
                let gap = |x: f64| (Interval::point(x.abs()) - Interval::point(weight) * Interval::point(x)).hi;
                self.scaled(weight, a, Interval::new(0.0, gap(x.lo).max(gap(x.hi))), range)
            }
            Unary::Power(2) => {
                // x² = 2mx − m² + (x − m)².
                let (middle, radius) = centred(x);
                let half = 0.5 * above(radius * radius);
                let slack = half + ROUNDING * (half + middle * middle);
                self.combine([(middle, a), (middle, a)], half - middle * middle, slack, range)
            }
            _ => match expansion(op, Interval::point(x.middle()), x, range) {
                Some(expansion) => self.expanded(a, expansion, range),
                None => Some(Enclosure::of(range)),
            },
        }
    }

    pub(super) fn binary(&mut self, op: Binary, a: &Enclosure, b: &Enclosure, range: Interval) -> Option<Enclosure> {
        match op {
            Binary::Min | Binary::Max => self.extreme(op == Binary::Max, a, b, range),
            _ if !(a.has_form() || b.has_form()) => Some(Enclosure::of(range)),
            Binary::Add => self.combine([(1.0, a), (1.0, b)], 0.0, 0.0, range),
            Binary::Sub => self.combine([(1.0, a), (-1.0, b)], 0.0, 0.0, range),
            Binary::Mul => self.product(a, b, range),
            Binary::Div => self.quotient(a, b, range),
            Binary::Hypot => self.hypot(a, b, range),
            Binary::Pow | Binary::Atan2 | Binary::Mod => match gradient(op, a.range, b.range, range) {
                Some(gradient) => self.mean_value(op, [a, b], gradient, range),
                None => Some(Enclosure::of(range)),
            },
        }
    }

    /// xy = qx + py − pq + (x − p)(y − q).
    #[inline]
    fn product(&mut self, a: &Enclosure, b: &Enclosure, range: Interval) -> Option<Enclosure> {
        let ((p, a_radius), (q, b_radius)) = (centred(a.range), centred(b.range));
        let (most, ratio) = (a_radius * b_radius, a_radius / b_radius);
        if !(self.is_tied()
            && a.has_form()
            && b.has_form()
            && (1e-50..1e50).contains(&ratio)
            && (1e-100..1e100).contains(&most))
        {
            return self.combine([(q, a), (p, b)], -p * q, most, range);
        }
        // Where u and v move together, uv = ((u + kv)² − (u − kv)²) / 4k keeps to one sign, which halves its range.
        let mut square_above = |k: f64| {
            let (reach, slack) = (above(a_radius + k.abs() * b_radius), ROUNDING * (p.abs() + (k * q).abs()));
            let sum = self.combine([(1.0, a), (k, b)], -p - k * q, slack, Interval::new(-reach, reach))?;
            let size = self.tightened(sum)?.range.magnitude();
            Some(above(size * size / (4.0 * ratio)))
        };
        let (offset, slack) = centred(Interval::new(-square_above(-ratio)?, square_above(ratio)?));
        self.combine([(q, a), (p, b)], offset - p * q, slack + ROUNDING * (p * q).abs(), range)
    }

    fn quotient(&mut self, a: &Enclosure, b: &Enclosure, range: Interval) -> Option<Enclosure> {
        let Some(inverse) = Interval::ONE.binary(Binary::Div, b.range) else { return Some(Enclosure::of(range)) };
        let at_middle = Interval::ONE.binary(Binary::Div, Interval::point(b.range.middle())).filter(|_| b.has_form());
        let inverse = match at_middle.zip(inverse.unary(Unary::Power(3))) {
            Some((value, cube)) => self.expanded(b, [value, -(value * value), TWO * cube], inverse)?,
            None => Enclosure::of(inverse),
        };
        self.product(a, &inverse, range)
    }

    /// max(a, b) = (a + b + |a − b|) / 2, and min likewise.
    fn extreme(&mut self, is_max: bool, a: &Enclosure, b: &Enclosure, range: Interval) -> Option<Enclosure> {
        let Some(apart) = a.range.binary(Binary::Sub, b.range) else { return Some(Enclosure::of(range)) };
        let difference = self.binary(Binary::Sub, a, b, apart)?;
        let difference = self.tightened(difference)?;
        let d = difference.range;
        if d.lo >= 0.0 || d.hi <= 0.0 {
            return if (d.lo >= 0.0) == is_max { a } else { b }.within(range);
        }
        // With w in [0, 1], max(a, b) − wa − (1 − w)b is max((1 − w)d, −wd), and min is its mirror.
        // Rounding w to few bits makes 1 − w exact.
        let weight = ((d.hi / d.width()).clamp(0.0, 1.0) * 1024.0).round() / 1024.0;
        let gap = above(((1.0 - weight) * d.hi).max(-weight * d.lo));
        let (weight, offset) = if is_max { (weight, 0.5 * gap) } else { (1.0 - weight, -0.5 * gap) };
        self.combine([(weight, a), (1.0 - weight, b)], offset, 0.5 * gap, range)
    }

    /// A norm lies above its projection on a unit vector, and the gap, being convex, is widest at a corner.
    fn hypot(&mut self, a: &Enclosure, b: &Enclosure, range: Interval) -> Option<Enclosure> {
        let (x, y) = (a.range.middle(), b.range.middle());
        let length = (x * x + y * y).sqrt();
        if !(1e-100..1e100).contains(&length) || range.hi > 1e100 {
            return Some(Enclosure::of(range));
        }
        let (u, v) = (x / length, y / length);
        let gap = |x: f64, y: f64| (x * x + y * y).sqrt() - (u * x + v * y);
        let corners = [a.range.lo, a.range.hi].map(|x| gap(x, b.range.lo).max(gap(x, b.range.hi)));
        let half = 0.5 * corners[0].max(corners[1]).max(0.0);
        // The length of (u, v) and each gap are off by a few roundings of the longest corner.
        self.combine([(u, a), (v, b)], half, half + 8.0 * ROUNDING * range.hi, range)
    }

    fn mean_value(
        &mut self,
        op: Binary,
        operands: [&Enclosure; 2],
        gradient: [Interval; 2],
        range: Interval,
    ) -> Option<Enclosure> {
        let middles = operands.map(|operand| Interval::point(operand.range.middle()));
        let Some(mut remainder) = middles[0].binary(op, middles[1]) else { return Some(Enclosure::of(range)) };
        let weights = gradient.map(Interval::middle);
        for at in 0..2 {
            let line = Interval::point(weights[at]);
            remainder = remainder - line * middles[at] + (gradient[at] - line) * (operands[at].range - middles[at]);
        }
        let (offset, slack) = centred(remainder);
        self.combine([(weights[0], operands[0]), (weights[1], operands[1])], offset, slack, range)
    }
}

/// The partial derivatives of `op` over a box on which it is smooth and has this `range`.
fn gradient(op: Binary, a: Interval, b: Interval, range: Interval) -> Option<[Interval; 2]> {
    let gradient = match op {
        Binary::Pow => [(b * range).divide(a)?, range * a.unary(Unary::Ln)?],
        Binary::Atan2 if !(a.contains(0.0) && b.lo <= 0.0) => {
            let squared = a.unary(Unary::Power(2))? + b.unary(Unary::Power(2))?;
            [b.divide(squared)?, -a.divide(squared)?]
        }
        Binary::Mod => [Interval::ONE, -a.divide(b)?.unary(Unary::Floor).filter(|periods| periods.is_point())?],
        _ => return None,
    };
    gradient.iter().all(|part| part.is_finite()).then_some(gradient)
}
