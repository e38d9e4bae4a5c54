//! The enclosures of dense layers, activations and tables. None of them forks.
//!
//! Each returns `None` only where the operands describe no point at all.

use std::f64::consts::FRAC_2_SQRT_PI;

use super::affine::{Enclosure, Forms, centred};
use crate::expr::{Activation, Interval, Lookup, Matrix};

/// Over less than this, a difference of two values is too much rounding to give a slope.
const SHORTEST_CHORD: f64 = 1e-6;

impl Forms {
    /// One row of `matrix` times `vector`, which is known to lie in `range`.
    pub(super) fn dense(
        &mut self,
        matrix: &Matrix,
        row: u32,
        vector: &[Enclosure],
        range: Interval,
    ) -> Option<Enclosure> {
        let doubts = vector.iter().enumerate().map(|(column, x)| matrix.radius(row, column) * x.range.magnitude());
        self.combine_all(matrix.row(row), vector, 0.0, doubts.sum::<f64>() * (1.0 + matrix.rounding()), range)
    }

    /// The activation's chord over the range of `a`, and the most that it strays from that.
    pub(super) fn activation(&mut self, op: Activation, a: &Enclosure, range: Interval) -> Option<Enclosure> {
        let x = a.range;
        if matches!(op, Activation::Relu | Activation::Elu) && x.lo >= 0.0 {
            return Some(*a);
        }
        if x.is_point() || range.is_point() {
            return Some(Enclosure::of(range));
        }
        let Some((slope, rest)) = chord(op, x, range).filter(|chord| chord.1.is_finite()) else {
            return Some(Enclosure::of(range));
        };
        let (offset, slack) = centred(rest);
        self.combine([(slope, a), (0.0, &Enclosure::of(Interval::ZERO))], offset, slack, range)
    }

    /// The table's secants through the middle of the arguments' box, and the most that it strays from their plane.
    pub(super) fn look_up(&mut self, table: &Lookup, arguments: &[Enclosure]) -> Option<Enclosure> {
        let ranges: Vec<Interval> = arguments.iter().map(|argument| argument.range).collect();
        let secant = |along: usize| {
            let at = |x| {
                table.apply(ranges.iter().enumerate().map(|(axis, all)| if axis == along { x } else { all.middle() }))
            };
            let slope = (at(ranges[along].hi) - at(ranges[along].lo)) / ranges[along].width();
            if slope.is_finite() { slope } else { 0.0 }
        };
        let slopes: Vec<f64> = (0..arguments.len()).map(secant).collect();
        let [range, rest] = table.linearised(&ranges, &slopes);
        if !rest.is_finite() {
            return Some(Enclosure::of(range));
        }
        let (offset, slack) = centred(rest);
        self.combine_all(&slopes, arguments, offset, slack, range)
    }
}

/// A slope w, and the range of `op(x) − w·x` over `x`, where `op` has this `range`.
///
/// Where that difference is convex or concave, it lies between its chord and any tangent. The
/// tangent that is nearly level gives the tightest bound, but a badly placed one is still sound.
fn chord(op: Activation, x: Interval, range: Interval) -> Option<(f64, Interval)> {
    let slope = if op == Activation::Relu || x.width() > SHORTEST_CHORD * (1.0 + x.magnitude()) {
        range.width() / x.width()
    } else {
        op.slope(Interval::point(x.middle()))?.middle()
    };
    let line = Interval::point(if slope.is_finite() { slope } else { return None });
    let rest = |x: f64| Some(op.range(Interval::point(x))? - line * Interval::point(x));
    let mut rests = rest(x.lo)?.hull(rest(x.hi)?);
    if x.contains(0.0) {
        rests = rests.hull(rest(0.0)?);
    }
    if op == Activation::Relu {
        return Some((slope, rests));
    }
    for (sign, side) in [(-1.0, Interval::new(x.lo, x.hi.min(0.0))), (1.0, Interval::new(x.lo.max(0.0), x.hi))] {
        if side.lo < side.hi {
            let level = where_slope_is(op, slope, sign);
            let at = if level.is_nan() { side.middle() } else { level.clamp(side.lo, side.hi) };
            let tilt = op.slope(Interval::point(at))? - line;
            rests = rests.hull(rest(at)? + tilt * (side - Interval::point(at)));
        }
    }
    Some((slope, rests))
}

/// About where `op` has this slope; of two such places, the one of this `sign`. It may be NaN.
fn where_slope_is(op: Activation, slope: f64, sign: f64) -> f64 {
    // Where tanh has the slope w, which is 1 − tanh².
    let of_tanh = |w: f64| sign * pxfm::f_log((1.0 + (1.0 - w).sqrt()) / w.sqrt());
    match op {
        Activation::Relu => 0.0,
        Activation::Sigmoid => 2.0 * of_tanh(4.0 * slope),
        Activation::Tanh => of_tanh(slope),
        Activation::Softplus => pxfm::f_log(slope / (1.0 - slope)),
        Activation::Elu => pxfm::f_log(slope),
        Activation::Erf => sign * pxfm::f_log(FRAC_2_SQRT_PI / slope).sqrt(),
    }
}
