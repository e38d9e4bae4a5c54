//! Constants in bulk, which would be too many to be nodes of the graph.

use super::{Constant, Interval};

/// Finite real numbers, each as the float that runs use and a bound on its distance from the real.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Numbers {
    pub values: Vec<f64>,
    /// Empty if every float is the real itself.
    radii: Vec<f64>,
}

impl Numbers {
    pub fn exact(values: Vec<f64>) -> Self {
        Self { values, radii: Vec::new() }
    }

    /// The shortest decimals that read back as these floats.
    pub fn decimals(values: &[f64]) -> Self {
        // With few bits on each side of the point, a float is a decimal of at most 15 digits.
        let is_short = |value: f64| value.abs() < 1e9 && (value * 64.0).fract() == 0.0;
        let mut numbers = Self::default();
        for value in values {
            numbers.push(*value, if is_short(*value) { 0.0 } else { value.abs().next_up() - value.abs() });
        }
        numbers
    }

    /// `None` if some constant may be undefined or beyond the floats.
    pub fn of(constants: impl IntoIterator<Item = Constant>) -> Option<Self> {
        let mut numbers = Self::default();
        for Constant { value, bounds } in constants {
            let radius = (bounds? - Interval::point(value)).magnitude();
            (value.is_finite() && radius.is_finite()).then(|| numbers.push(value, radius))?;
        }
        Some(numbers)
    }

    pub fn push(&mut self, value: f64, radius: f64) {
        if radius != 0.0 || !self.radii.is_empty() {
            self.radii.resize(self.values.len(), 0.0);
            self.radii.push(radius);
        }
        self.values.push(value);
    }

    pub fn len(&self) -> usize {
        self.values.len()
    }

    #[inline]
    pub fn radius(&self, index: usize) -> f64 {
        self.radii.get(index).copied().unwrap_or(0.0)
    }

    /// Bounds on one of the reals.
    pub fn bounds(&self, index: usize) -> Interval {
        Interval::point(self.values[index]).widened(self.radius(index))
    }
}
