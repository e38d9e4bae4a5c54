//! Closes a tube on itself: wraps it in parallelotopes, a little wider, and follows those until they are back inside.

use nalgebra::{DMatrix, DVector};

use super::attempt::Follower;
use crate::expr::Interval;
use crate::kernel::tube::{ClosingSet, Course, Fineness, Section, Tube};
use crate::kernel::{Mode, hull};

/// A closing set is wider than what it wraps by each of these shares in turn.
const WIDENINGS: [f64; 2] = [0.2, 0.02];
/// It is at least this share of its greatest extent thick in every direction.
const THINNEST: f64 = 0.02;
/// About how many later sections of the tube it wraps too, to take in where the tube is heading.
const LATER_SECTIONS: u64 = 8;
/// From this tick on, a tube that still travels is given up.
const PATIENCE: u64 = 2048;

/// Why a tube has not closed.
pub enum Open {
    /// It may at a later tick.
    Hopeful,
    /// It is not coming back to where it was.
    Drifting,
}

/// Closing sets that hold the tube's sections, and into which the runs from each return.
pub fn close(follower: &Follower, tube: &Tube, fineness: Fineness) -> Result<Vec<(ClosingSet, Course)>, Open> {
    let system = follower.system;
    let mut by_mode: indexmap::IndexMap<Mode, Vec<Section>> = Default::default();
    tube.sections.iter().for_each(|section| by_mode.entry(section.mode.clone()).or_default().push(section.clone()));
    let (mut ahead, mut last_taken) = (Tube::new(system, fineness, tube.sections.clone()), None);
    ahead.ticks = tube.ticks;
    while ahead.ticks < 2 * tube.ticks && !ahead.sections.is_empty() {
        follower.tick(&mut ahead).and_then(Result::ok).ok_or(Open::Hopeful)?;
        let is_back = ahead.sections.iter().all(|section| by_mode.contains_key(&section.mode));
        if is_back && last_taken.is_none_or(|last| ahead.ticks >= last + tube.ticks / LATER_SECTIONS) {
            last_taken = Some(ahead.ticks);
            ahead.sections.iter().for_each(|section| by_mode[&section.mode].push(section.clone()));
        }
    }
    let unclosed = if tube.ticks >= PATIENCE { Open::Drifting } else { Open::Hopeful };
    if last_taken.is_none() || ahead.sections.is_empty() {
        return Err(unclosed);
    }
    let shapes = WIDENINGS.into_iter().flat_map(|widening| [(true, widening), (false, widening)]);
    let attempt = |(is_turned, widening)| {
        let sets = by_mode.values().map(|sections| wrapped(sections, &system.scales, is_turned, widening));
        let sets: Vec<ClosingSet> =
            sets.collect::<Option<_>>().filter(|sets: &Vec<_>| sets.iter().all(|set| set.fits(system)))?;
        let is_inside = |tube: &Tube| tube.sections.iter().all(|section| sets.iter().any(|set| set.holds(section)));
        let come_back = |set: &ClosingSet| {
            let mut round = Tube::new(system, fineness, vec![set.section(system, fineness)?]);
            while round.ticks == 0 || !is_inside(&round) {
                follower.tick(&mut round)?.ok().filter(|()| round.ticks <= 2 * tube.ticks)?;
            }
            Some((set.clone(), Course { ticks: round.ticks, fineness }))
        };
        is_inside(tube).then(|| sets.iter().map(come_back).collect::<Option<Vec<_>>>())?
    };
    shapes.into_iter().find_map(attempt).ok_or(unclosed)
}

/// A set round sections of one mode, along their principal axes if `is_turned`.
fn wrapped(sections: &[Section], scales: &[f64], is_turned: bool, widening: f64) -> Option<ClosingSet> {
    let around = sections.iter().map(Section::bounds).reduce(|a, b| hull(&a, &b))?;
    let (count, origin): (_, Vec<f64>) = (around.len(), around.iter().map(|range| range.middle()).collect());
    let widest = around.iter().zip(scales).map(|(range, scale)| range.width() / scale).fold(1e-9, f64::max);
    let units = DVector::from_fn(count, |axis, _| around[axis].width().max(THINNEST * widest * scales[axis]));
    let mut spread = DMatrix::zeros(count, count);
    for section in sections.iter().filter(|_| is_turned) {
        let axes = &section.zonotope.axes;
        let entry = |axis: usize, at: usize| {
            axes[axis].generators().get(at).copied().unwrap_or(axes[axis].centre - origin[axis])
        };
        let columns = DMatrix::from_fn(count, section.zonotope.width() + 1, |axis, at| entry(axis, at) / units[axis]);
        // Weighted so that many short generators in a line count as one long one.
        columns
            .column_iter()
            .filter(|column| column.norm() > 1e-100)
            .for_each(|column| spread += column * column.transpose() / column.norm());
    }
    let turn = if is_turned && count > 0 {
        spread.try_symmetric_eigen(1e-12, 1000)?.eigenvectors
    } else {
        DMatrix::identity(count, count)
    };
    let direction = |at: usize| -> Vec<f64> { (0..count).map(|axis| turn[(axis, at)] / units[axis]).collect() };
    let extent = |at: usize| {
        sections.iter().filter_map(|section| section.range_along(&direction(at), &origin)).reduce(Interval::hull)
    };
    let extents: Vec<Interval> = (0..count).map(extent).collect::<Option<_>>()?;
    let radii: Vec<f64> = extents.iter().map(|range| 0.5 * (1.0 + widening) * range.width().max(THINNEST)).collect();
    let edges: Vec<Vec<f64>> =
        (0..count).map(|axis| (0..count).map(|at| units[axis] * turn[(axis, at)] * radii[at]).collect()).collect();
    let shift = |axis: usize| (0..count).map(|at| units[axis] * turn[(axis, at)] * extents[at].middle()).sum::<f64>();
    let reach = |axis: usize| 0.5 * (1.0 + widening) * units[axis];
    Some(ClosingSet {
        mode: sections[0].mode.to_vec(),
        bounds: (0..count).map(|axis| [origin[axis] - reach(axis), origin[axis] + reach(axis)]).collect(),
        centre: (0..count).map(|axis| origin[axis] + shift(axis)).collect(),
        directions: (0..count).map(|at| direction(at).into_iter().map(|entry| entry / radii[at]).collect()).collect(),
        edges,
    })
}
