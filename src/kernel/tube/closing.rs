//! The sets in which a tube for ever closes on itself.

use serde::{Deserialize, Serialize};

use super::draft::{Draft, Reduction};
use super::flow::Fineness;
use super::section::Section;
use crate::eval::enclose::{Combination, Enclosure};
use crate::expr::Interval;
use crate::kernel::System;

/// The states x of one mode that lie in a box and in a parallelotope: |directions · (x − centre)| ≤ 1 in each row.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ClosingSet {
    pub mode: Vec<i64>,
    pub bounds: Vec<[f64; 2]>,
    pub centre: Vec<f64>,
    pub directions: Vec<Vec<f64>>,
    /// About the inverse of `directions`. It need not be exactly that.
    pub edges: Vec<Vec<f64>>,
}

impl ClosingSet {
    pub fn fits(&self, system: &System) -> bool {
        let count = system.axes.len();
        let rows = || self.directions.iter().chain(&self.edges).chain([&self.centre]);
        system.has_mode(&self.mode.as_slice().into())
            && [self.bounds.len(), self.directions.len(), self.edges.len()] == [count; 3]
            && rows().all(|row| row.len() == count && row.iter().all(|entry| entry.is_finite()))
            && self.bounds.iter().all(|[lo, hi]| lo <= hi && (hi - lo).is_finite())
    }

    pub fn holds(&self, section: &Section) -> bool {
        let is_within = |range: Interval, [lo, hi]: [f64; 2]| lo <= range.lo && range.hi <= hi;
        *section.mode == *self.mode
            && section.zonotope.axes.iter().zip(&self.bounds).all(|(axis, bounds)| is_within(axis.bounds, *bounds))
            && (self.directions.iter())
                .all(|row| section.range_along(row, &self.centre).is_none_or(|range| is_within(range, [-1.0, 1.0])))
    }

    /// A section that holds this set. `None` if a number overflows.
    ///
    /// With d = x − centre, d is edges · (directions · d) + (I − edges · directions) · d, and the box bounds the last term.
    pub fn section(&self, system: &System, fineness: Fineness) -> Option<Section> {
        let count = self.centre.len();
        let bounds = |axis: usize| Interval::new(self.bounds[axis][0], self.bounds[axis][1]);
        let axis = |row: usize| {
            let mut rest = Interval::point(self.centre[row]);
            for column in 0..count {
                let term =
                    |at: usize| Interval::point(self.edges[row][at]) * Interval::point(self.directions[at][column]);
                let residue = (0..count).fold(Interval::point((row == column).into()), |sum, at| sum - term(at));
                rest = rest + residue * (bounds(column) - Interval::point(self.centre[column]));
            }
            let any = Enclosure::of(Some(rest).filter(|rest| rest.is_finite())?);
            let mut sum = Combination::new(any.centre, any.error, 0);
            sum.append(&self.edges[row]);
            Some((sum, bounds(row)))
        };
        let draft =
            Draft { axes: (0..count).map(axis).collect::<Option<_>>()?, constraints: Vec::new(), labels: Vec::new() };
        let reduction = Reduction { most_generators: fineness.generators, scales: &system.scales, tick: 0 };
        draft.reduced(self.mode.as_slice().into(), reduction)
    }
}
