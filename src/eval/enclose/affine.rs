//! Affine forms with their rounding errors accounted for.
//!
//! A form is `centre + Σ coefficient_i · ε_i ± error`, with each symbol ε_i in [−1, 1]. A point of
//! the set fixes the symbols, and then lies in every enclosure at once. See de Figueiredo and Stolfi, "Affine arithmetic", 2004.

use std::sync::Arc;

use super::zonotope::{Combination, Row, Zonotope};
use crate::expr::{ExprId, Fraction, Interval, dispatch, simd_level};

/// Bounds the rounding error of up to four operations, relative to the sum of their operands' sizes.
pub(super) const ROUNDING: f64 = 4.0 * f64::EPSILON;

/// An error is sizeable from this share of the rest of its form.
const SIZEABLE: f64 = 1.0 / 1024.0;
/// Symbols are added up to this many, which [`above`] allows for.
const MOST_SYMBOLS: usize = 4096;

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
    /// Where the coefficients start in the [`Forms`], and how many there are, unless they are all zero.
    form: Option<(u32, u32)>,
    /// Whether `range` has been cut down to what the zonotope of the [`Forms`] allows.
    is_tight: bool,
    /// The constant that this is known to be. Two uses of 0.1 are equal, though no float is.
    pub(super) constant: Option<ExprId>,
    /// The fraction that this is known to be.
    pub(super) fraction: Option<Fraction>,
}

impl Enclosure {
    /// Any number in `range`, unrelated to all others.
    #[inline]
    pub fn of(range: Interval) -> Self {
        let (centre, error) = centred(range);
        Self { range, centre, error, radius: 0.0, form: None, is_tight: true, constant: None, fraction: None }
    }

    #[inline]
    pub fn of_constant(id: ExprId, bounds: Interval) -> Self {
        Self { constant: Some(id), ..Self::of(bounds) }
    }

    pub(super) fn of_fraction(fraction: Fraction) -> Self {
        Self { fraction: Some(fraction), ..Self::of(fraction.bounds()) }
    }

    /// Whether this is one and the same number at every point of the set.
    pub fn is_exact(&self) -> bool {
        self.constant.is_some() || self.fraction.is_some() || self.range.is_point()
    }

    /// Whether the two are known to be one and the same number.
    pub fn is_exactly(&self, other: &Self) -> bool {
        (self.constant.is_some() && self.constant == other.constant)
            || (self.fraction.is_some() && self.fraction == other.fraction)
            || (self.range.is_point() && self.range == other.range)
    }

    /// The same range and exact value, with no symbols.
    pub fn unrelated(self) -> Self {
        Self { constant: self.constant, fraction: self.fraction, ..Self::of(self.range) }
    }

    #[inline]
    pub(super) fn has_form(&self) -> bool {
        self.form.is_some()
    }

    /// This number where it lies in `range`, or `None` if it never does.
    #[inline]
    pub(super) fn within(self, range: Interval) -> Option<Self> {
        let range = self.range.meet(range)?;
        Some(if self.has_form() { Self { range, ..self } } else { Self { range, ..self }.unrelated() })
    }
}

/// The coefficients of many enclosures over the same symbols.
#[derive(Clone, Debug, Default)]
pub struct Forms {
    pub(super) symbols: usize,
    /// The first row is zeros. A row that was made before a symbol is shorter.
    coefficients: Vec<f64>,
    /// The length of the first row.
    first_symbols: usize,
    /// If given, the first symbols are not free: each spans the bounds of one of its axes, and together they lie in it.
    /// A form over these few symbols is much cheaper than one over all its generators.
    zonotope: Option<Arc<Zonotope>>,
    /// What the forks of the path have added to the zonotope's constraints.
    constraints: Vec<Row>,
}

impl Forms {
    pub fn reset(&mut self, symbols: usize) {
        (self.symbols, self.first_symbols, self.zonotope) = (symbols, symbols, None);
        self.constraints.clear();
        self.coefficients.clear();
        self.coefficients.resize(symbols, 0.0);
    }

    #[inline]
    pub fn coefficients(&self, value: &Enclosure) -> &[f64] {
        &self.coefficients[self.place(value)]
    }

    #[inline]
    fn place(&self, value: &Enclosure) -> std::ops::Range<usize> {
        value.form.map_or(0..self.first_symbols, |(start, length)| start as usize..(start + length) as usize)
    }

    /// Any number in `range`, as a multiple of one of the first symbols.
    pub fn symbol(&mut self, symbol: usize, range: Interval) -> Enclosure {
        let (start, any) = (self.coefficients.len(), Enclosure::of(range));
        self.coefficients.resize(start + self.first_symbols, 0.0);
        self.coefficients[start + symbol] = any.error;
        Enclosure { error: 0.0, radius: any.error, form: Some((start as u32, self.first_symbols as u32)), ..any }
    }

    /// Ties the first symbols to a zonotope. Axis i must then be the [`symbol`](Self::symbol) i over its bounds.
    pub fn tie(&mut self, zonotope: Arc<Zonotope>) {
        self.zonotope = Some(zonotope);
    }

    #[inline]
    pub(super) fn is_tied(&self) -> bool {
        self.zonotope.is_some()
    }

    /// The constraints that the path has added to those of the zonotope.
    pub fn constraints(&self) -> &[Row] {
        &self.constraints
    }

    /// The value over the generators of the zonotope and then the free symbols. The forms must be tied.
    pub fn lifted(&self, value: &Enclosure) -> Combination {
        let zonotope = self.zonotope.as_ref().expect("the forms are tied");
        let (tied, free) = self.coefficients(value).split_at(zonotope.axes.len());
        let mut sum = Combination::new(value.centre, value.error, zonotope.width());
        for (coefficient, axis) in tied.iter().zip(&zonotope.axes).filter(|term| *term.0 != 0.0) {
            let (middle, radius) = centred(axis.bounds);
            sum.add(coefficient / radius, axis, middle);
        }
        sum.append(free);
        sum
    }

    /// The value with the least range that the zonotope and the constraints give. `None` if they allow no point.
    #[inline]
    pub(super) fn tightened(&self, value: Enclosure) -> Option<Enclosure> {
        let Some(zonotope) = &self.zonotope else { return Some(value) };
        if !value.has_form() || (value.is_tight && self.constraints.is_empty()) {
            return Some(value);
        }
        let range = self.lifted(&value).range(zonotope.constraints.iter().chain(&self.constraints))?;
        Some(Enclosure { is_tight: true, ..value.within(range)? })
    }

    /// Keeps only the points at which `value` is `allowed`. The forms must be tied. `None` if there are none.
    pub(super) fn constrain(&mut self, value: &Enclosure, allowed: Interval) -> Option<()> {
        let bounds = value.range.meet(allowed)?;
        if value.has_form() && bounds != value.range {
            self.constraints.push(self.lifted(value).into_constraint(bounds));
        }
        Some(())
    }

    /// Gives a sizeable error a symbol of its own, so that all uses of the value share it. Only tied forms can grow.
    #[inline]
    pub(super) fn with_error_symbol(&mut self, value: Enclosure) -> Enclosure {
        let is_sizeable = value.error > SIZEABLE * value.radius && value.error > 1e-12 * value.centre.abs();
        if !self.is_tied() || !is_sizeable || value.is_exact() || self.symbols >= MOST_SYMBOLS {
            return value;
        }
        let start = self.coefficients.len();
        self.coefficients.extend_from_within(self.place(&value));
        self.coefficients.resize(start + self.symbols, 0.0);
        self.coefficients.push(value.error);
        self.symbols += 1;
        let form = Some((start as u32, self.symbols as u32));
        Enclosure { error: 0.0, radius: above(value.radius + value.error), form, ..value }
    }

    /// The number `centre + coefficients · ε`, which also lies in `range`. `None` if nothing is both.
    #[inline]
    pub fn enclose(&mut self, centre: f64, coefficients: &[f64], range: Interval) -> Option<Enclosure> {
        let start = self.coefficients.len();
        self.coefficients.extend_from_slice(coefficients);
        self.coefficients.resize(start + self.symbols, 0.0);
        self.seal(start, centre, 0.0, range)
    }

    /// Makes an enclosure of the last row, which begins at `start`, unless the interval alone says as much.
    #[inline]
    fn seal(&mut self, start: usize, centre: f64, error: f64, range: Interval) -> Option<Enclosure> {
        let radius = sum_above(self.coefficients[start..].iter().copied());
        let reach = above(radius + error + ROUNDING * centre.abs());
        if !(reach.is_finite() && 2.0 * error < range.width()) {
            self.coefficients.truncate(start);
            return Some(Enclosure::of(range));
        }
        let range = range.meet(Interval::new(centre - reach, centre + reach))?;
        let form = Some((start as u32, (self.coefficients.len() - start) as u32));
        Some(Enclosure { range, centre, error, radius, form, is_tight: false, constant: None, fraction: None })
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
        let (start, a_row, b_row) = (self.coefficients.len(), self.place(a), self.place(b));
        self.coefficients.resize(start + a_row.len().max(b_row.len()), 0.0);
        let (earlier, row) = self.coefficients.split_at_mut(start);
        let (a_row, b_row) = (&earlier[a_row], &earlier[b_row]);
        for ((sum, a), b) in row.iter_mut().zip(a_row).zip(b_row) {
            *sum = alpha * a + beta * b;
        }
        let shared = a_row.len().min(b_row.len());
        if shared < row.len() {
            let (weight, longer) = if shared < a_row.len() { (alpha, a_row) } else { (beta, b_row) };
            row[shared..].iter_mut().zip(&longer[shared..]).for_each(|(sum, part)| *sum = weight * part);
        }
        let size = alpha.abs() * (a.centre.abs() + a.radius) + beta.abs() * (b.centre.abs() + b.radius) + offset.abs();
        let error = above(alpha.abs() * a.error + beta.abs() * b.error + slack + ROUNDING * size);
        self.seal(start, alpha * a.centre + beta * b.centre + offset, error, range)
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
        let longest = terms.iter().map(|term| self.place(term).len()).fold(self.first_symbols, usize::max);
        self.coefficients.resize(start + longest, 0.0);
        let (earlier, row) = self.coefficients.split_at_mut(start);
        let (mut centre, mut size, mut error) = (offset, offset.abs(), slack);
        dispatch!(simd_level(), _ => for (weight, term) in weights.iter().zip(terms) {
            centre += weight * term.centre;
            size += weight.abs() * (term.centre.abs() + term.radius);
            error += weight.abs() * term.error;
            if let Some((form, length)) = term.form {
                row.iter_mut().zip(&earlier[form as usize..][..length as usize]).for_each(|(sum, part)| *sum += weight * part);
            }
        });
        // A long sum has more roundings than `ROUNDING` or `above` allows for. This is twice what each sum needs.
        let rounding = (terms.len() + 4) as f64 * f64::EPSILON;
        self.seal(start, centre, above(error + rounding * (size + error)), range)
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
        let Some((form, _)) = value.form else { return Some(*value) };
        let start = self.coefficients.len();
        let (mut centre, mut moved) = (value.centre, 0.0);
        for (at, part) in parts.iter().enumerate() {
            let coefficient = self.coefficients[form as usize + at];
            let (middle, radius) = centred(*part);
            centre += coefficient * middle;
            moved += coefficient.abs() * (middle.abs() + radius);
            self.coefficients.push(coefficient * radius);
        }
        let rounding = ROUNDING * parts.len() as f64 * (value.centre.abs() + moved);
        self.seal(start, centre, above(value.error + rounding), value.range)
    }
}
