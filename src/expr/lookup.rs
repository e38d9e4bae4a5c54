//! Lookup tables: multilinear between the points of a grid, and constant beyond them.

use std::ops::RangeInclusive;
use std::sync::Arc;

use smallvec::SmallVec;

use super::{Binary, ExprId, Graph, Interval, Node, Numbers, Unary};

/// A table's values, with the last axis running fastest.
#[derive(Debug, PartialEq)]
pub struct Lookup {
    axes: Vec<GridAxis>,
    values: Numbers,
}

/// The index of a [`Lookup`] in its graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LookupId(u32);

#[derive(Debug, PartialEq)]
struct GridAxis {
    points: Numbers,
    /// The farthest that a point's float lies from the real point.
    radius: f64,
    /// How far apart the values of neighbouring points are stored.
    stride: usize,
}

/// A place on an axis: the point at or before it, and the share of the way to the next.
type Position = (usize, f64);

impl GridAxis {
    #[inline]
    fn locate(&self, x: f64) -> Position {
        let points = self.points.values.as_slice();
        let last = points.len() - 1;
        if x <= points[0] || x >= points[last] {
            return (if x <= points[0] { 0 } else { last }, 0.0);
        }
        // Most axes are evenly spaced. A NaN lands in the first cell, and its share is NaN.
        let guess = (((x - points[0]) / (points[last] - points[0]) * last as f64) as usize).min(last - 1);
        let is_wrong = x < points[guess] || x >= points[guess + 1];
        let at = if is_wrong { points.partition_point(|point| *point <= x) - 1 } else { guess };
        (at, (x - points[at]) / (points[at + 1] - points[at]))
    }

    /// The points that bound the cells which `range` overlaps.
    fn covering(&self, range: Interval) -> RangeInclusive<usize> {
        let points = &self.points.values;
        let first = points.partition_point(|point| *point <= range.lo).saturating_sub(1);
        first..=points.partition_point(|point| *point < range.hi).min(points.len() - 1)
    }
}

impl Lookup {
    /// No point or value may be larger, so that no difference overflows.
    pub const LARGEST: f64 = 1e150;

    /// Whether the reals surely rise from each point to the next.
    pub fn rises(points: &Numbers, at: usize) -> bool {
        points.bounds(at).hi < points.bounds(at + 1).lo
    }

    /// Each axis has two points or more, which [rise](Self::rises), and `values` has one for each point of the grid.
    pub fn new(axes: Vec<Numbers>, values: Numbers) -> Self {
        assert_eq!(axes.iter().map(Numbers::len).product::<usize>(), values.len(), "the caller checks shapes");
        let mut stride = values.len();
        let axis = |points: Numbers| {
            stride /= points.len();
            GridAxis { radius: (0..points.len()).map(|at| points.radius(at)).fold(0.0, f64::max), points, stride }
        };
        Self { axes: axes.into_iter().map(axis).collect(), values }
    }

    pub fn dimensions(&self) -> usize {
        self.axes.len()
    }

    /// The points of each axis.
    pub fn axes(&self) -> impl Iterator<Item = &[f64]> {
        self.axes.iter().map(|axis| axis.points.values.as_slice())
    }

    /// The value in floats.
    #[inline]
    pub fn apply(&self, arguments: impl IntoIterator<Item = f64>) -> f64 {
        let positions: SmallVec<[Position; 4]> =
            self.axes.iter().zip(arguments).map(|(axis, x)| axis.locate(x)).collect();
        self.interpolate(&positions, 0)
    }

    /// Interpolates along the last axes, one for each position, in the values from `offset` on.
    fn interpolate(&self, positions: &[Position], offset: usize) -> f64 {
        let Some((&(at, share), rest)) = positions.split_first() else { return self.values.values[offset] };
        let stride = self.axes[self.axes.len() - positions.len()].stride;
        let low = self.interpolate(rest, offset + at * stride);
        if share == 0.0 { low } else { low + share * (self.interpolate(rest, offset + (at + 1) * stride) - low) }
    }

    /// The range over a box.
    pub fn range(&self, arguments: &[Interval]) -> Interval {
        self.linearised(arguments, &vec![0.0; arguments.len()])[0]
    }

    /// The ranges over a box of the table, and of the table less `Σ slope · argument`.
    ///
    /// The grid cuts the box into parts on which both are multilinear, so their extremes lie at the parts' corners.
    pub fn linearised(&self, arguments: &[Interval], slopes: &[f64]) -> [Interval; 2] {
        // Moving the real points to their floats is the same as moving an argument by at most as much.
        let reach: Vec<Interval> = self.axes.iter().zip(arguments).map(|(axis, x)| x.widened(axis.radius)).collect();
        let cells: Vec<_> = self.axes.iter().zip(&reach).map(|(axis, x)| axis.covering(*x)).collect();
        let (mut hull, mut radius) = (Interval::NOTHING, 0.0f64);
        each_index(&cells, |index| {
            let at = self.offset(index);
            (hull, radius) = (hull.hull(Interval::point(self.values.values[at])), radius.max(self.values.radius(at)));
        });

        let cuts = |(axis, x): (&GridAxis, &Interval)| -> Vec<(f64, Position)> {
            let inner = axis.points.values[axis.covering(*x)].iter().filter(|point| x.lo < **point && **point < x.hi);
            let ends = [x.lo, x.hi];
            ends[..if x.is_point() { 1 } else { 2 }].iter().chain(inner).map(|x| (*x, axis.locate(*x))).collect()
        };
        let cuts: Vec<_> = self.axes.iter().zip(&reach).map(cuts).collect();
        let (mut values, mut rests, mut positions) = (Interval::NOTHING, Interval::NOTHING, Vec::new());
        each_index(&cuts.iter().map(|cuts| 0..=cuts.len() - 1).collect::<Vec<_>>(), |index| {
            positions.clear();
            positions.extend(cuts.iter().zip(index).map(|(cuts, at)| cuts[*at].1));
            let value = self.interpolate(&positions, 0);
            let line: f64 = cuts.iter().zip(index).zip(slopes).map(|((cuts, at), slope)| slope * cuts[*at].0).sum();
            (values, rests) = (values.hull(Interval::point(value)), rests.hull(Interval::point(value - line)));
        });

        // Each axis costs six roundings of at most twice the largest value, and two of the line.
        let rounding = 16.0 * f64::EPSILON * self.axes.len() as f64;
        let error = rounding * hull.magnitude() + radius * (1.0 + rounding) + 1e-290 * (1.0 + hull.magnitude());
        let off_line = |((axis, x), slope): ((&GridAxis, &Interval), &f64)| {
            slope.abs() * (rounding * x.magnitude() + 2.0 * axis.radius)
        };
        let line_error: f64 = self.axes.iter().zip(&reach).zip(slopes).map(off_line).sum();
        [values.widened(error).within(hull.widened(radius)), rests.widened(error).widened(line_error)]
    }

    fn offset(&self, index: &[usize]) -> usize {
        self.axes.iter().zip(index).map(|(axis, at)| axis.stride * at).sum()
    }
}

/// Visits every index in a box of them.
fn each_index(ranges: &[RangeInclusive<usize>], mut visit: impl FnMut(&[usize])) {
    let mut index: Vec<usize> = ranges.iter().map(|range| *range.start()).collect();
    loop {
        visit(&index);
        let Some(axis) = (0..index.len()).rfind(|axis| index[*axis] < *ranges[*axis].end()) else { return };
        index[axis] += 1;
        (axis + 1..index.len()).for_each(|later| index[later] = *ranges[later].start());
    }
}

impl Graph {
    /// The value of `table` at `arguments`, one for each axis.
    pub fn look_up(&mut self, table: &Arc<Lookup>, arguments: &[ExprId]) -> ExprId {
        assert_eq!(table.dimensions(), arguments.len(), "the caller checks shapes");
        let known = self.tables.iter().position(|known| Arc::ptr_eq(known, table) || known == table);
        let index = known.unwrap_or_else(|| {
            self.tables.push(table.clone());
            self.tables.len() - 1
        });
        let arguments = self.list(arguments);
        self.add(Node::Lookup { table: LookupId(index as u32), arguments })
    }

    pub fn table(&self, id: LookupId) -> &Arc<Lookup> {
        &self.tables[id.0 as usize]
    }

    /// The derivative along one axis: the secant across the cell that holds the argument, and 0 beyond the grid.
    pub(super) fn table_slope(&mut self, table: LookupId, arguments: &[ExprId], along: usize) -> ExprId {
        let (table, x) = (self.table(table).clone(), arguments[along]);
        let points = &table.axes[along].points;
        let indices = Numbers::exact((0..points.len()).map(|index| index as f64).collect());
        let [index_of, point_at] = [(points, &indices), (&indices, points)]
            .map(|(from, to)| Arc::new(Lookup::new(vec![from.clone()], to.clone())));
        let (index, last_cell) = (self.look_up(&index_of, &[x]), self.number(points.len() as f64 - 2.0));
        let cell = self.unary(Unary::Floor, index);
        let cell = self.binary(Binary::Min, cell, last_cell);
        let [(lo, low), (hi, high)] = [cell, self.plus(cell, 1.0)].map(|index| {
            let mut moved = arguments.to_vec();
            moved[along] = self.look_up(&point_at, &[index]);
            (moved[along], self.look_up(&table, &moved))
        });
        let (rise, run) = (self.binary(Binary::Sub, high, low), self.binary(Binary::Sub, hi, lo));
        let secant = self.binary(Binary::Div, rise, run);
        let ends = [0, points.len() - 1].map(|index| self.number(index as f64));
        let [first, last] = ends.map(|index| self.look_up(&point_at, &[index]));
        let (before, after) = (self.less(x, first), self.less(last, x));
        let beyond = self.or(before, after);
        self.select(beyond, Self::ZERO, secant)
    }
}
