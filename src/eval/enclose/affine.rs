//! Affine forms with their rounding errors accounted for.
//!
//! A form is `centre + Σ coefficient_i · ε_i ± error`, with each symbol ε_i in [−1, 1]. A point of
//! the set fixes the symbols, and then lies in every enclosure at once.

use fearless_simd::Level;

use crate::expr::{ExprId, Interval, dispatch};

/// Bounds the rounding error of up to four operations, relative to the sum of their operands' sizes.
pub(super) const ROUNDING: f64 = 4.0 * f64::EPSILON;

/// An upper bound on a non-negative real that was computed as `x` by sums and products of
/// non-negative floats. It allows for thousands of roundings, and for underflow in each.
#[inline]
pub fn above(x: f64) -> f64 {
    x * (1.0 + 1e-12) + 1e-290
}

/// An upper bound on the sum of the absolute values.
#[inline]
pub fn sum_above(values: impl IntoIterator<Item = f64>) -> f64 {
    above(values.into_iter().map(f64::abs).sum())
}

/// A float in the interval, and a bound on its distance to either end.
#[inline]
pub(super) fn centred(range: Interval) -> (f64, f64) {
    let middle = range.middle();
    let (below, beyond) = (middle - range.lo, range.hi - middle);
    (middle, above(if below > beyond { below } else { beyond }))
}

/// What is known of one number over a set of points.
#[derive(Clone, Copy, Debug)]
pub struct Enclosure {
    pub range: Interval,
    pub centre: f64,
    pub error: f64,
    /// A bound on the sum of the coefficients' sizes.
    radius: f64,
    /// Where the coefficients start in the [`Forms`], unless they are all zero.
    form: Option<u32>,
    /// The constant that this is known to be. Two uses of 0.1 are equal, though no float is.
    pub(super) constant: Option<ExprId>,
}

impl Enclosure {
    /// Any number in `range`, unrelated to all others.
    #[inline]
    pub fn of(range: Interval) -> Self {
        let (centre, error) = centred(range);
        Self { range, centre, error, radius: 0.0, form: None, constant: None }
    }

    #[inline]
    pub fn of_constant(id: ExprId, bounds: Interval) -> Self {
        Self { constant: Some(id), ..Self::of(bounds) }
    }

    #[inline]
    pub(super) fn has_form(&self) -> bool {
        self.form.is_some()
    }

    /// This number where it lies in `range`, or `None` if it never does.
    #[inline]
    pub(super) fn within(self, range: Interval) -> Option<Self> {
        let range = self.range.meet(range)?;
        Some(if self.has_form() { Self { range, ..self } } else { Self { constant: self.constant, ..Self::of(range) } })
    }
}

/// The coefficients of many enclosures over the same symbols.
#[derive(Clone, Debug, Default)]
pub struct Forms {
    symbols: usize,
    /// The first row is zeros.
    coefficients: Vec<f64>,
}

impl Forms {
    pub fn reset(&mut self, symbols: usize) {
        self.symbols = symbols;
        self.coefficients.clear();
        self.coefficients.resize(symbols, 0.0);
    }

    #[inline]
    pub fn coefficients(&self, value: &Enclosure) -> &[f64] {
        &self.coefficients[value.form.unwrap_or(0) as usize..][..self.symbols]
    }

    /// The number `centre + coefficients · ε`, which also lies in `range`. `None` if nothing is both.
    #[inline]
    pub fn enclose(&mut self, centre: f64, coefficients: &[f64], range: Interval) -> Option<Enclosure> {
        self.coefficients.extend_from_slice(coefficients);
        self.seal(centre, 0.0, range)
    }

    /// Makes an enclosure of the last row, unless the interval alone says as much.
    #[inline]
    fn seal(&mut self, centre: f64, error: f64, range: Interval) -> Option<Enclosure> {
        let start = self.coefficients.len() - self.symbols;
        let radius = sum_above(self.coefficients[start..].iter().copied());
        let reach = above(radius + error + ROUNDING * centre.abs());
        if !(reach.is_finite() && 2.0 * error < range.width()) {
            self.coefficients.truncate(start);
            return Some(Enclosure::of(range));
        }
        let range = range.meet(Interval::new(centre - reach, centre + reach))?;
        Some(Enclosure { range, centre, error, radius, form: Some(start as u32), constant: None })
    }

    /// The number `Σ weight · term + offset ± slack`, which also lies in `range`. `None` if nothing is both.
    #[inline]
    pub(super) fn combine(
        &mut self,
        terms: [(f64, &Enclosure); 2],
        offset: f64,
        slack: f64,
        range: Interval,
    ) -> Option<Enclosure> {
        let [(alpha, a), (beta, b)] = terms;
        if !(a.has_form() || b.has_form()) {
            return Some(Enclosure::of(range));
        }
        let start = self.coefficients.len();
        self.coefficients.resize(start + self.symbols, 0.0);
        let (earlier, row) = self.coefficients.split_at_mut(start);
        let [a_row, b_row] = [a, b].map(|term| &earlier[term.form.unwrap_or(0) as usize..][..row.len()]);
        for ((sum, a), b) in row.iter_mut().zip(a_row).zip(b_row) {
            *sum = alpha * a + beta * b;
        }
        let size = alpha.abs() * (a.centre.abs() + a.radius) + beta.abs() * (b.centre.abs() + b.radius) + offset.abs();
        let error = above(alpha.abs() * a.error + beta.abs() * b.error + slack + ROUNDING * size);
        self.seal(alpha * a.centre + beta * b.centre + offset, error, range)
    }

    /// [`combine`](Self::combine) for any number of terms.
    pub(super) fn combine_all(
        &mut self,
        weights: &[f64],
        terms: &[Enclosure],
        offset: f64,
        slack: f64,
        range: Interval,
    ) -> Option<Enclosure> {
        let start = self.coefficients.len();
        self.coefficients.resize(start + self.symbols, 0.0);
        let (earlier, row) = self.coefficients.split_at_mut(start);
        let (mut centre, mut size, mut error) = (offset, offset.abs(), slack);
        dispatch!(Level::new(), _ => for (weight, term) in weights.iter().zip(terms) {
            centre += weight * term.centre;
            size += weight.abs() * (term.centre.abs() + term.radius);
            error += weight.abs() * term.error;
            if let Some(form) = term.form {
                row.iter_mut().zip(&earlier[form as usize..]).for_each(|(sum, part)| *sum += weight * part);
            }
        });
        // A long sum has more roundings than `ROUNDING` or `above` allows for. This is twice what each sum needs.
        let rounding = (terms.len() + 4) as f64 * f64::EPSILON;
        self.seal(centre, above(error + rounding * (size + error)), range)
    }

    /// The values that each symbol can take where `value` lies in `allowed`, whose ends may be infinite.
    /// `None` if it never does.
    pub(super) fn symbols_allowing(&self, value: &Enclosure, allowed: Interval) -> Option<Vec<Interval>> {
        let mut symbols = vec![Interval::new(-1.0, 1.0); self.symbols];
        for (sign, bound) in [(1.0, allowed.hi), (-1.0, -allowed.lo)].into_iter().filter(|side| side.1.is_finite()) {
            // sign · value exceeds its least possible value by Σ |a_i| (1 ± ε_i), and may do so by `room`.
            let least =
                Interval::point(sign * value.centre) - Interval::point(value.radius) - Interval::point(value.error);
            let room = (Interval::point(bound) - least).hi;
            if room < 0.0 {
                return None;
            }
            for (symbol, coefficient) in symbols.iter_mut().zip(self.coefficients(value)) {
                let reach = (above(room / coefficient.abs()) - 1.0).next_up();
                if reach < 1.0 {
                    *symbol = symbol.meet(if sign * coefficient > 0.0 {
                        Interval::new(-1.0, reach)
                    } else {
                        Interval::new(-reach, 1.0)
                    })?;
                }
            }
        }
        Some(symbols)
    }

    /// `value` over new symbols, each of which spans the given part of the old one. Every enclosure
    /// still in use must be moved with the same `parts`.
    pub(super) fn rescale(&mut self, value: &Enclosure, parts: &[Interval]) -> Option<Enclosure> {
        let Some(form) = value.form else { return Some(*value) };
        let (mut centre, mut moved) = (value.centre, 0.0);
        for (at, part) in parts.iter().enumerate() {
            let coefficient = self.coefficients[form as usize + at];
            let (middle, radius) = centred(*part);
            centre += coefficient * middle;
            moved += coefficient.abs() * (middle.abs() + radius);
            self.coefficients.push(coefficient * radius);
        }
        let rounding = ROUNDING * parts.len() as f64 * (value.centre.abs() + moved);
        self.seal(centre, above(value.error + rounding), value.range)
    }
}
