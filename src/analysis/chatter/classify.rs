//! The λ test: whether the fields on the two sides of a boundary push towards it, away from it or across it.
//!
//! It is the test of Colledanchise and Ögren, *Behavior Trees in Robotics and AI*, chapter 5, with the sign that
//! `docs/theory.md` explains. A point is undecided where a field runs along the boundary or the boundary has a corner.

use super::BoundaryClass;
use super::normal::{Guards, scaled_length};
use super::search::{BoundarySearch, Crossing};
use crate::analysis::memoryless::Actors;
use crate::error::Result;

/// A λ counts as 0 if its step is within this angle of the boundary, which finite differences cannot resolve…
const GRAZING: f64 = 1e-7;
/// …or if it is under this share of a range, which the point's own error could cause.
const NEGLIGIBLE: f64 = 1e-12;

#[derive(Clone, Debug)]
pub struct Classified {
    pub state: Vec<f64>,
    pub between: [Actors; 2],
    pub is_start: bool,
    pub class: BoundaryClass,
    pub lambda: Option<[f64; 2]>,
    /// The gradient of s in the variables' scales, with length 1; empty where there is none.
    pub normal: Vec<f64>,
}

impl BoundarySearch<'_> {
    pub fn classify(&self, crossings: Vec<Crossing>) -> Result<Vec<Classified>> {
        let (guards, mut points, mut waiting) = (self.guards(), Vec::new(), crossings.into_iter());
        while waiting.len() > 0 {
            points.extend(self.classify_batch(&guards, waiting.by_ref().take(self.batch()).collect())?);
        }
        Ok(points)
    }

    fn classify_batch(&self, guards: &Guards, crossings: Vec<Crossing>) -> Result<Vec<Classified>> {
        let (gradients, scales) = (self.gradients(guards, &crossings)?, self.scales());
        let ticks = self.tick(crossings.iter().flat_map(|crossing| &crossing.sides))?;
        let mut points = Vec::new();
        for ((crossing, gradient), ticks) in crossings.into_iter().zip(gradients).zip(ticks.chunks(2)) {
            let steps = [0, 1].map(|side| self.displacement(&crossing.sides[side], &ticks[side].next));
            let lambda = gradient.as_ref().map(|gradient| steps.map(|step| lambda(gradient, &step, &scales)));
            let lambda = lambda.filter(|lambda| lambda.iter().all(|each| each.is_finite()));
            let class = match lambda {
                Some([first, second]) if first > 0.0 && second < 0.0 => BoundaryClass::Chattering,
                Some([first, second]) if first < 0.0 && second > 0.0 => BoundaryClass::Repelling,
                Some([first, second]) if first != 0.0 && second != 0.0 => BoundaryClass::Crossing,
                _ => BoundaryClass::Undecided,
            };
            let gradient = gradient.unwrap_or_default();
            let length = scaled_length(&gradient, &scales);
            let normal = gradient.iter().zip(&scales).map(|(slope, scale)| slope * scale / length).collect();
            let state = self.tidy(&crossing, &scales);
            points.push(Classified {
                state,
                between: crossing.between,
                is_start: crossing.is_start,
                class,
                lambda,
                normal,
            });
        }
        Ok(points)
    }

    /// The point, without the last digits that bisection leaves: 20 for 19.999999999999996.
    fn tidy(&self, crossing: &Crossing, scales: &[f64]) -> Vec<f64> {
        let [first, second] = &crossing.sides;
        let tidy = |((first, second), scale): ((&f64, &f64), &f64)| {
            let decimals = (12.0 - scale.log10()).max(0.0) as usize;
            let is_bisected = crossing.direction.is_some() && first != second;
            if is_bisected { format!("{first:.decimals$}").parse().unwrap_or(*first) + 0.0 } else { *first }
        };
        self.wrapped(&first.iter().zip(second).zip(scales).map(tidy).collect::<Vec<_>>())
    }
}

/// ∇sᵀ · step, for a gradient of length 1.
fn lambda(gradient: &[f64], step: &[f64], scales: &[f64]) -> f64 {
    let along: f64 = gradient.iter().zip(step).map(|(slope, step)| slope * step).sum();
    let size = step.iter().zip(scales).map(|(step, scale)| (step / scale).powi(2)).sum::<f64>().sqrt();
    if along.is_finite() && along.abs() <= scaled_length(gradient, scales) * (GRAZING * size + NEGLIGIBLE) {
        return 0.0;
    }
    along / gradient.iter().map(|slope| slope * slope).sum::<f64>().sqrt()
}

/// The chattering point at which the weaker of the two pushes is strongest. Those among the starts come first.
pub fn strongest<'a>(points: impl Iterator<Item = &'a Classified>) -> Option<&'a Classified> {
    let push = |point: &Classified| point.lambda.map_or(0.0, |[first, second]| first.min(-second));
    points
        .filter(|point| point.class == BoundaryClass::Chattering)
        .max_by(|a, b| a.is_start.cmp(&b.is_start).then(push(a).total_cmp(&push(b))))
}
