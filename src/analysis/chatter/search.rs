//! Finds points of switching boundaries, by bisecting segments whose ends have different acting leaves.
//!
//! Each start gives a segment across its cell along each axis. A segment is halved 44 times, and each half whose ends
//! differ is kept. A region that lies wholly inside one segment, with the same leaves on both sides, is missed.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::memoryless::{Actors, Probe, Ticked, admitted_indices, period};
use crate::error::Result;
use crate::model::{Extent, Model, Tree};
use crate::sample::Starts;

const HALVINGS: usize = 44;

/// The acting leaves at a state, or `None` where the run ends.
pub type ActingAt = Option<Actors>;

/// Two states. Variables that wrap may be outside their range, so that a segment can span the seam.
pub type Segment = [Vec<f64>; 2];

/// A point of a boundary.
pub struct Crossing {
    /// A state on each side, all but equal. T1's side is first.
    pub sides: Segment,
    /// The leaves that act on one side only.
    pub between: [Actors; 2],
    /// A way from the first side to the second. There is none if a discrete variable tells them apart.
    pub direction: Option<Vec<f64>>,
    /// Whether it lies in the box of the starts.
    pub is_start: bool,
}

impl Crossing {
    fn new(mut sides: Segment, modes: [ActingAt; 2], mut direction: Option<Vec<f64>>) -> Option<Self> {
        let [Some(first), Some(second)] = modes else { return None };
        let only = |own: &Actors, other: &Actors| own.iter().copied().filter(|leaf| !other.contains(leaf)).collect();
        let mut between: [Actors; 2] = [only(&first, &second), only(&second, &first)];
        let [first, second] = between.each_ref().map(|leaves| (leaves.is_empty(), leaves.first().copied()));
        if second < first {
            sides.reverse();
            between.reverse();
            direction.iter_mut().flatten().for_each(|part| *part = -*part);
        }
        (first != second).then_some(Self { sides, between, direction, is_start: true })
    }
}

/// A part of a segment whose ends have different modes.
struct SegmentPart {
    ends: Segment,
    modes: [ActingAt; 2],
    /// The index of the segment.
    whole: usize,
}

pub struct BoundarySearch<'a> {
    pub probe: Probe<'a>,
    pub tree: &'a Tree,
}

impl BoundarySearch<'_> {
    pub fn model(&self) -> &Model {
        self.probe.runner.model
    }

    /// The length of each variable's range, by which distances along different axes are compared.
    pub fn scales(&self) -> Vec<f64> {
        let length = |[lo, hi]: [f64; 2]| if hi > lo { hi - lo } else { 1.0 };
        self.model().state().iter().map(|variable| length(variable.range())).collect()
    }

    pub fn wrapped(&self, state: &[f64]) -> Vec<f64> {
        let each = self.model().state().iter().zip(state);
        each.map(|(variable, value)| period(variable).map_or(*value, |period| period.wrap(*value))).collect()
    }

    /// `to − from` in the continuous variables, the short way round a wrap.
    pub fn displacement(&self, from: &[f64], to: &[f64]) -> Vec<f64> {
        let each = self.model().state().iter().zip(from.iter().zip(to));
        each.map(|(variable, (from, to))| match period(variable) {
            Some(period) => to - from - period.length() * ((to - from) / period.length()).round(),
            None if variable.is_discrete() => 0.0,
            None => to - from,
        })
        .collect()
    }

    pub fn tick<'s>(&self, states: impl IntoIterator<Item = &'s Vec<f64>>) -> Result<Vec<Ticked>> {
        self.probe.at(&states.into_iter().map(|state| self.wrapped(state)).collect::<Vec<_>>())
    }

    pub fn modes<'s>(&self, states: impl IntoIterator<Item = &'s Vec<f64>>) -> Result<Vec<ActingAt>> {
        self.probe.acting_at(&states.into_iter().map(|state| self.wrapped(state)).collect::<Vec<_>>())
    }

    /// How many points to work on at a time, so that their states take little memory.
    pub fn batch(&self) -> usize {
        ((1 << 18) / self.model().state().len().max(1)).clamp(256, 1 << 15)
    }

    /// Shrinks each segment to a point at which the mode of its first end gives way to another.
    pub fn bisect(&self, segments: &mut [Segment]) -> Result<()> {
        let first = self.modes(segments.iter().map(|segment| &segment[0]))?;
        for _ in 0..HALVINGS {
            let middles: Vec<Vec<f64>> = segments.iter().map(middle).collect();
            let modes = self.modes(&middles)?;
            for ((segment, middle), (mode, first)) in segments.iter_mut().zip(middles).zip(modes.iter().zip(&first)) {
                segment[usize::from(mode != first)] = middle;
            }
        }
        Ok(())
    }

    /// The boundary points along `segments`, in order. At most about `alike` are searched that have the same two modes.
    fn along(&self, segments: Vec<Segment>, alike: usize) -> Result<Vec<Crossing>> {
        let modes = self.modes(segments.iter().flatten())?;
        let differing = segments.into_iter().zip(modes.chunks(2)).filter(|(_, modes)| modes[0] != modes[1]);
        let part = |((ends, modes), whole): ((Segment, &[ActingAt]), usize)| SegmentPart {
            ends,
            modes: [modes[0].clone(), modes[1].clone()],
            whole,
        };
        let mut parts: Vec<SegmentPart> = differing.zip(0..).map(part).collect();
        let direction = |SegmentPart { ends: [from, to], .. }: &SegmentPart| {
            to.iter().zip(from).map(|(to, from)| to - from).collect()
        };
        let directions: Vec<Vec<f64>> = parts.iter().map(direction).collect();
        // A guard such as `sin(1 / x) > 0` has no last boundary.
        let mut splits_left = vec![(2 * self.tree.nodes.len()).max(16); parts.len()];
        for _ in 0..HALVINGS {
            let middles: Vec<Vec<f64>> = parts.iter().map(|part| middle(&part.ends)).collect();
            let (modes, count) = (self.modes(&middles)?, parts.len());
            let mut halves = Vec::with_capacity(count);
            for ((mut part, middle), mode) in parts.into_iter().zip(middles).zip(modes) {
                let mut moved_end = usize::from(mode != part.modes[0]);
                if !part.modes.contains(&mode) && splits_left[part.whole] > 0 {
                    splits_left[part.whole] -= 1;
                    let (ends, modes) = ([part.ends[0].clone(), middle.clone()], [part.modes[0].clone(), mode.clone()]);
                    halves.push(SegmentPart { ends, modes, whole: part.whole });
                    moved_end = 0;
                }
                (part.ends[moved_end], part.modes[moved_end]) = (middle, mode);
                halves.push(part);
            }
            parts = if halves.len() > count { thinned(halves, alike) } else { halves };
        }
        let crossing = |part: SegmentPart| Crossing::new(part.ends, part.modes, Some(directions[part.whole].clone()));
        Ok(parts.into_iter().filter_map(crossing).collect())
    }

    /// The boundary points in the cells round the starts.
    pub fn among(&self, starts: &Starts) -> Result<Vec<Crossing>> {
        let range = |(axis, extent): (usize, &Extent)| match extent {
            Extent::Range([lo, hi]) => Some((axis, lo.value, hi.value)),
            _ => None,
        };
        let axes: Vec<(usize, f64, f64)> = starts.extents.iter().enumerate().filter_map(range).collect();
        let even_cells = (starts.count() as f64).powf(1.0 / axes.len() as f64).ceil();
        let through = |state: &Vec<f64>, &(axis, lo, hi): &(usize, f64, f64)| {
            let cells = starts.grid().map_or(even_cells, |cells| cells[axis] as f64);
            let cell = ((state[axis] - lo) / (hi - lo) * cells).floor();
            [cell, cell + 1.0].map(|face| {
                let mut end = state.clone();
                end[axis] = if face < cells { lo + (hi - lo) * face / cells } else { hi };
                end
            })
        };
        let mut found = Vec::new();
        for (batch, indices) in admitted_indices(self.model(), starts)?.chunks(self.batch()).enumerate() {
            let states: Vec<Vec<f64>> = indices.iter().map(|index| starts.state(*index)).collect();
            // Samples are for many variables, so each takes one axis in turn.
            let in_turn = axes.iter().cycle().skip(batch * self.batch() % axes.len().max(1));
            let segments = match starts.grid() {
                Some(_) => states.iter().flat_map(|state| axes.iter().map(|axis| through(state, axis))).collect(),
                None => states.iter().zip(in_turn).map(|(state, axis)| through(state, axis)).collect(),
            };
            found.extend(self.along(segments, self.points_each(states.len()))?);
        }
        Ok(self.distinct(found))
    }

    /// The points that each boundary may have among so many starts. Each point costs ticks of the whole tree, so a
    /// large tree shares a fixed number among its boundaries.
    fn points_each(&self, starts: usize) -> usize {
        const FEWEST: usize = 8;
        const SMALL_TREE: usize = 64;
        if self.tree.nodes.len() <= SMALL_TREE { usize::MAX } else { (starts / self.tree.nodes.len()).max(FEWEST) }
    }

    /// Adds the points that runs cross in `steps`, where they lie outside the starts or on a boundary not yet found.
    pub fn add_from_runs(&self, found: &mut Vec<Crossing>, starts: &Starts, steps: Vec<Segment>) -> Result<()> {
        let glide = |[from, to]: &Segment| -> Segment {
            [from.clone(), from.iter().zip(self.displacement(from, to)).map(|(from, step)| from + step).collect()]
        };
        let mut crossed = self.along(steps.iter().map(glide).collect(), usize::MAX)?;
        // What is left of each step is the jump of its discrete variables.
        let jump = |[from, to]: Segment| -> Segment {
            let each = self.model().state().iter().zip(from.iter().zip(&to));
            [each.map(|(variable, (from, to))| *if variable.is_discrete() { from } else { to }).collect(), to]
        };
        let jumps: Vec<Segment> = steps.into_iter().map(jump).collect();
        let modes = self.modes(jumps.iter().flatten())?;
        let jumped = jumps.into_iter().zip(modes.chunks(2));
        crossed.extend(
            jumped.filter_map(|(sides, modes)| Crossing::new(sides, [modes[0].clone(), modes[1].clone()], None)),
        );

        let known: FxHashSet<[Actors; 2]> = found.iter().map(|crossing| crossing.between.clone()).collect();
        let is_start = |state: &[f64]| {
            starts.extents.iter().zip(self.wrapped(state)).all(|(extent, value)| match extent {
                Extent::Pinned(pinned) => pinned.value == value,
                Extent::Range([lo, hi]) => (lo.value..=hi.value).contains(&value),
                Extent::Values(values) => values.iter().any(|each| each.value == value),
            })
        };
        crossed.iter_mut().for_each(|crossing| crossing.is_start = is_start(&crossing.sides[0]));
        crossed.retain(|crossing| !(crossing.is_start && known.contains(&crossing.between)));
        found.extend(crossed);
        *found = self.distinct(std::mem::take(found));
        Ok(())
    }

    fn distinct(&self, mut crossings: Vec<Crossing>) -> Vec<Crossing> {
        let (scales, mut seen) = (self.scales(), FxHashSet::default());
        crossings.retain(|crossing| {
            let place =
                crossing.sides[0].iter().zip(&scales).map(|(value, scale)| (value / scale * 1e9).round() as i64);
            seen.insert((crossing.between.clone(), place.collect::<Vec<_>>()))
        });
        crossings
    }
}

fn middle([from, to]: &Segment) -> Vec<f64> {
    from.iter().zip(to).map(|(from, to)| from.midpoint(*to)).collect()
}

/// Keeps an even spread of at most `most` of the parts that have the same two modes.
fn thinned(mut parts: Vec<SegmentPart>, most: usize) -> Vec<SegmentPart> {
    if parts.len() > most {
        let mut counts = FxHashMap::<[ActingAt; 2], (usize, usize)>::default();
        parts.iter().for_each(|part| counts.entry(part.modes.clone()).or_default().0 += 1);
        parts.retain(|part| {
            let (all, passed) = counts.get_mut(&part.modes).expect("each part was counted");
            *passed += 1;
            *all <= most || *passed * most % *all < most
        });
    }
    parts
}
