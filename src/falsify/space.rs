//! Picking and moving points in a region: its corners, its faces, the edge of `from`, and round numbers.

use fastrand::Rng;

use crate::eval::Point;
use crate::expr::{Constant, Slot};
use crate::model::{Domain, Extent, Model, OutOfRange, Region, ResolvedVariable};

/// A box of states, and the predicate that cuts it.
pub struct StartSpace<'a> {
    pub region: Region,
    point: Point<'a>,
    slots: Vec<Slot>,
}

impl<'a> StartSpace<'a> {
    pub fn new(model: &'a Model, region: Region) -> Self {
        Self { region, point: Point::new(model.graph()), slots: model.state_slots() }
    }

    pub fn contains(&mut self, state: &[f64]) -> bool {
        let admits = |(extent, value): (&Extent, &f64)| match extent {
            Extent::Pinned(only) => only.value == *value,
            Extent::Range([lo, hi]) => (lo.value..=hi.value).contains(value),
            Extent::Values(values) => values.iter().any(|each| each.value == *value),
        };
        self.point.set_all(&self.slots, state);
        self.region.extents.iter().zip(state).all(admits) && self.region.from.is_none_or(|from| self.point.holds(from))
    }

    /// Points of the box: lattices that take in its corners, then points on its faces and inside it.
    pub fn landmarks(&self, count: usize, rng: &mut Rng) -> Vec<Vec<f64>> {
        let mut points = Vec::new();
        // Guards are mostly at round numbers, which decimal lattices meet.
        for parts in [1, 2, 10, 20] {
            let axes: Vec<Vec<f64>> = self.region.extents.iter().map(|extent| marks(extent, parts)).collect();
            points.extend(product(&axes, count / 2).into_iter().flatten());
        }
        points.extend((0..count / 2).map(|index| self.draw([0.0, 0.3, 0.6, 1.0][index % 4], rng)));
        points.sort_by(|a, b| a.partial_cmp(b).expect("the box is finite"));
        points.dedup();
        points
    }

    /// A point of the box, each of whose coordinates is at an end with the chance `on_face`.
    fn draw(&self, on_face: f64, rng: &mut Rng) -> Vec<f64> {
        let value = |extent: &Extent| match extent {
            Extent::Pinned(only) => only.value,
            Extent::Range(ends) if rng.f64() < on_face => ends[usize::from(rng.bool())].value,
            Extent::Range([lo, hi]) => (lo.value + rng.f64() * (hi.value - lo.value)).min(hi.value),
            Extent::Values(values) => values[rng.usize(..values.len())].value,
        };
        self.region.extents.iter().map(value).collect()
    }

    /// A point of the box within `radius` of its width from `state`. Some coordinates stay, so that it can follow a face.
    pub fn near(&self, state: &[f64], radius: f64, rng: &mut Rng) -> Vec<f64> {
        let value = |(extent, value): (&Extent, &f64)| match extent {
            Extent::Range([lo, hi]) if rng.f64() < 0.7 => {
                (value + (2.0 * rng.f64() - 1.0) * radius * (hi.value - lo.value)).clamp(lo.value, hi.value)
            }
            Extent::Values(values) if rng.f64() < 0.1 => values[rng.usize(..values.len())].value,
            _ => *value,
        };
        self.region.extents.iter().zip(state).map(value).collect()
    }

    /// The last point on the way from `inside` to `target` that is still in the region.
    pub fn towards(&mut self, inside: &[f64], target: &[f64]) -> Vec<f64> {
        let extents = self.region.extents.clone();
        last_where(&extents, inside, target, |state| self.contains(state))
    }

    /// Round numbers near one coordinate of a state, the roundest first.
    pub fn roundings(&self, index: usize, value: f64) -> Vec<f64> {
        let Extent::Range([lo, hi]) = &self.region.extents[index] else { return Vec::new() };
        let coarsest = (hi.value - lo.value).log10().floor() as i32;
        let at = |power: i32| {
            let (units, nearest) = (value / 10f64.powi(power), (value / 10f64.powi(power)).round());
            let other = if units < nearest { nearest - 1.0 } else { nearest + 1.0 };
            [nearest, other].map(|units| format!("{units}e{power}").parse().unwrap_or(value) + 0.0)
        };
        (0..13).flat_map(|finer| at(coarsest - finer)).take_while(|rounded| *rounded != value).collect()
    }
}

/// Bisects from `inside` towards `target` for the last point where `holds`. Discrete values are those of `inside`.
pub fn last_where(
    extents: &[Extent],
    inside: &[f64],
    target: &[f64],
    mut holds: impl FnMut(&[f64]) -> bool,
) -> Vec<f64> {
    if holds(target) {
        return target.to_vec();
    }
    let (mut inside, mut outside) = (inside.to_vec(), target.to_vec());
    for _ in 0..60 {
        let between = |index: usize| match extents[index] {
            Extent::Range(_) => inside[index].midpoint(outside[index]),
            _ => inside[index],
        };
        let middle: Vec<f64> = (0..extents.len()).map(between).collect();
        if holds(&middle) { inside = middle } else { outside = middle }
    }
    inside
}

fn marks(extent: &Extent, parts: u32) -> Vec<f64> {
    match extent {
        Extent::Pinned(only) => vec![only.value],
        Extent::Values(values) => values.iter().map(|each| each.value).collect(),
        Extent::Range([lo, hi]) => {
            let (lo, hi) = (lo.value, hi.value);
            let inner = (1..parts).map(|part| lo + (hi - lo) / f64::from(parts) * f64::from(part));
            let tidy = inner.map(|value| format!("{value:.13e}").parse().unwrap_or(value).clamp(lo, hi));
            // Equilibria and singularities are often at 0.
            tidy.chain([lo, hi]).chain((parts > 1 && lo < 0.0 && 0.0 < hi).then_some(0.0)).collect()
        }
    }
}

/// Every way to take one value from each axis, unless there are more than `most`.
fn product(axes: &[Vec<f64>], most: usize) -> Option<Vec<Vec<f64>>> {
    axes.iter().try_fold(vec![Vec::new()], |points: Vec<Vec<f64>>, axis| {
        let longer = points.iter().flat_map(|point| axis.iter().map(|value| [point.as_slice(), &[*value]].concat()));
        (points.len() * axis.len() <= most).then(|| longer.collect())
    })
}

pub fn nominal_disturbances(model: &Model) -> Vec<f64> {
    model.disturbances().iter().map(ResolvedVariable::nominal).collect()
}

/// The nominal disturbances, then at most `most` with each at an end of its range or at one of its values.
pub fn plain_disturbances(model: &Model, most: usize) -> Vec<Vec<f64>> {
    let extremes = |variable: &ResolvedVariable| match &variable.domain {
        Domain::Range { .. } => variable.range().to_vec(),
        Domain::Values { values, .. } => values.iter().map(|each| each.value).collect(),
    };
    let axes: Vec<Vec<f64>> = model.disturbances().iter().map(extremes).collect();
    let corners = product(&axes, most).unwrap_or_else(|| {
        let mut rng = Rng::with_seed(0);
        let mut corner = |index: usize| match index {
            0 => axes.iter().map(|axis| axis[0]).collect(),
            1 => axes.iter().map(|axis| axis[axis.len() - 1]).collect(),
            _ => axes.iter().map(|axis| axis[rng.usize(..axis.len())]).collect(),
        };
        (0..most).map(&mut corner).collect()
    });
    let nominal = nominal_disturbances(model);
    [nominal.clone()].into_iter().chain(corners.into_iter().filter(|corner| *corner != nominal)).collect()
}

/// `to - from`, the short way round if the variable wraps.
pub fn difference(variable: &ResolvedVariable, from: f64, to: f64) -> f64 {
    let change = to - from;
    if variable.bounds == OutOfRange::Wrap {
        change - width(variable) * (change / width(variable)).round()
    } else {
        change
    }
}

pub fn width(variable: &ResolvedVariable) -> f64 {
    let [lo, hi] = variable.range();
    hi - lo
}

/// The squared distance over the continuous variables, each in widths of its range.
pub fn scaled_gap(model: &Model, from: &[f64], to: &[f64]) -> f64 {
    let continuous = model.state().iter().enumerate().filter(|(_, variable)| !variable.is_discrete());
    continuous.map(|(index, each)| (difference(each, from[index], to[index]) / width(each)).powi(2)).sum()
}

/// The part of a region that lies in a box, if there is any. Its ends are for sampling only, not for proofs.
pub fn part_of(region: &Region, ends: &[[f64; 2]]) -> Option<Region> {
    let cut = |(extent, [from, to]): (&Extent, &[f64; 2])| match extent {
        Extent::Pinned(_) => Some(extent.clone()),
        Extent::Range([lo, hi]) => {
            let [from, to] = [lo.value.max(*from), hi.value.min(*to)];
            (from <= to).then_some(Extent::Range([from, to].map(|value| Constant { value, ..*lo })))
        }
        Extent::Values(values) => {
            let inside: Vec<_> = values.iter().copied().filter(|each| (*from..=*to).contains(&each.value)).collect();
            (!inside.is_empty()).then_some(Extent::Values(inside))
        }
    };
    Some(Region::new(region.extents.iter().zip(ends).map(cut).collect::<Option<_>>()?, region.from))
}
