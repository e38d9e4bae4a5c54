//! The sets that a proof has followed or left, for its picture. They are computed only when that is asked for.

use ndarray::{Array2, ArrayViewMut2, Slice};
use rayon::prelude::*;

use super::CheckResult;
use crate::analysis::refine::SET_CELLS;
use crate::analysis::simulate::{Overlay, ProofSets, Trace};
use crate::expr::Interval;
use crate::falsify::{Findings, Judge, plain_disturbances};
use crate::kernel::ignoring::Split;
use crate::kernel::tube::{Course, Section, Tube};
use crate::kernel::{Proof, System, hull, parts};
use crate::model::{Model, ResolvedCheck};
use crate::prove::{Corners, Setback};
use crate::tick::Obligation;

const RUNS: usize = 16;
/// About how many sections are drawn in the plane.
const MOST_SECTIONS: u64 = 6000;
/// A section is drawn as the polygon with sides across so many directions.
const DIRECTIONS: usize = 8;

/// What a result keeps, so that [`ProofSets`] can be made later.
#[derive(Clone, Debug)]
pub(super) struct Evidence {
    model: Model,
    check: ResolvedCheck,
    starts: Vec<Vec<f64>>,
    /// How long the sampled runs were followed.
    length: u64,
    failed_tube: Vec<Corners>,
    unproved: Vec<Corners>,
}

impl Evidence {
    pub fn new(judge: &Judge, findings: &Findings) -> Self {
        let starts = findings.spread.iter().take(RUNS).cloned().collect();
        let (model, check) = (judge.model.clone(), judge.check.clone());
        Self { model, check, starts, length: judge.length, failed_tube: Vec::new(), unproved: Vec::new() }
    }

    /// The method that has come furthest is the first.
    pub fn after(mut self, setbacks: Vec<Setback>) -> Self {
        self.unproved.extend(
            setbacks
                .first()
                .filter(|first| first.proved_share > 0.0)
                .into_iter()
                .flat_map(|first| first.unproved.clone()),
        );
        self.failed_tube =
            setbacks.into_iter().map(|setback| setback.sets).find(|sets| !sets.is_empty()).unwrap_or_default();
        self
    }
}

/// A section, with the state variable of each of its axes.
type PlacedSection = (Vec<usize>, Section);

impl CheckResult {
    /// The worst sampled run, with the sets of the proof in its overlay. `None` if the proof has none to show.
    pub(crate) fn trace_with_sets(&self) -> Option<Trace> {
        let Evidence { model, check, starts, length, failed_tube, unproved } = self.evidence.as_ref()?;
        let (judge, mut trace) = (Judge::new(model, check, *length), self.trace.clone());
        let (mut boxes, mut sections) = (failed_tube.clone(), Vec::new());
        if let Some(certificate) = &self.certificate {
            let mut obligation = judge.obligation.clone();
            obligation.margin = certificate.margin;
            follow(&obligation, &certificate.proof, trace.ticks, &mut boxes, &mut sections)?;
        }
        // A failed tube ends far too wide to draw, so its last boxes do not set the scales.
        let is_drawn = |[lo, hi]: &&Corners| {
            let is_narrow = |(index, variable): (usize, &crate::model::ResolvedVariable)| {
                lo[index].is_nan() || hi[index] - lo[index] <= 4.0 * (variable.range()[1] - variable.range()[0])
            };
            failed_tube.is_empty() || model.state().iter().enumerate().all(is_narrow)
        };
        let mut overlay = trace.recording.overlay.take()?;
        let around: Vec<&Vec<f64>> = boxes.iter().filter(is_drawn).chain(unproved).flatten().collect();
        overlay.sets.extent = Some(around.iter().copied().cloned().collect());
        let (plane, strip) = overlay.backdrops(&trace);
        let shadow = plane
            .as_ref()
            .filter(|_| !sections.is_empty())
            .and_then(|plane| shadow(&sections, &plane.paths, plane.ranges));
        let (choices, last) = (plain_disturbances(model, RUNS), trace.ticks.max(boxes.len() as u64));
        let run = |(start, steady): (&Vec<f64>, &Vec<f64>)| judge.path(start, |_| steady.clone(), last);
        let runs = starts.iter().zip(choices.iter().cycle()).map(run).collect();
        let range = |index: usize| {
            let of_run = trace.recording.states.view().index_axis_move(ndarray::Axis(1), index);
            let of_strip = strip.iter().filter(|strip| strip.0 == index).flat_map(|strip| strip.1);
            let values = around.iter().map(|state| state[index]).chain(of_run.into_iter().copied()).chain(of_strip);
            let [lo, hi] = values.fold(model.state()[index].range(), |[lo, hi], value| [lo.min(value), hi.max(value)]);
            [lo - 0.05 * (hi - lo), hi + 0.05 * (hi - lo)]
        };
        let ranges = (0..model.state().len()).filter(|_| !failed_tube.is_empty()).map(range).collect();
        let sets = ProofSets {
            boxes,
            shadow,
            ranges,
            has_failed: !failed_tube.is_empty(),
            unproved: unproved.clone(),
            runs,
            ..overlay.sets
        };
        trace.recording.overlay = Some(Overlay { sets, ..overlay });
        Some(trace)
    }
}

/// Follows the tubes of a proof again, for at least `length` ticks if they close. Widens `boxes` by them, and adds some of their sections to `sections`.
fn follow(
    obligation: &Obligation,
    proof: &Proof,
    length: u64,
    boxes: &mut Vec<Corners>,
    sections: &mut Vec<PlacedSection>,
) -> Option<()> {
    let proof = match proof {
        Proof::Tube(proof) => proof,
        Proof::Ignoring(proof) => return follow(&Split::of(obligation)?.claim, &proof.claim, length, boxes, sections),
        Proof::Parts(proof) => {
            let mut each = proof.proofs.iter().enumerate();
            return each.try_for_each(|(index, part)| {
                follow(&parts::part(obligation, &proof.halved, index)?, part, length, boxes, sections)
            });
        }
        _ => return None,
    };
    let system = &System::new(obligation.machine(), &obligation.starts).ok()?;
    let (leaves, variables) = (proof.leaves(system)?, system.axes.iter().map(|slot| slot.index()).collect::<Vec<_>>());
    let courses = leaves.iter().map(|leaf| &leaf.2).chain(proof.closing.iter().map(|set| &set.1));
    let stride = courses.map(|course| course.ticks).sum::<u64>().div_ceil(MOST_SECTIONS).max(1);
    let follow = |index: usize, first: Vec<Section>, course: &Course| {
        let (mut tube, mut boxes, mut drawn) = (Tube::new(system, course.fineness, first), Vec::new(), Vec::new());
        while let Some(around) = tube.sections.iter().map(Section::bounds).reduce(|a, b| hull(&a, &b)) {
            boxes.push(system.axis_corners(&around));
            drawn.extend(tube.sections.iter().filter(|_| (tube.ticks + index as u64).is_multiple_of(stride)).cloned());
            if tube.ticks == course.ticks || tube.tick().is_err() {
                break;
            }
        }
        (boxes, drawn)
    };
    // Once a tube has closed, its runs stay within the tubes of the closing sets.
    let mut closed = None;
    for (index, (set, course)) in proof.closing.iter().enumerate() {
        let (own, drawn) = follow(index, vec![set.section(system, course.fineness)?], course);
        closed = own.into_iter().chain(closed).reduce(around_both);
        sections.extend(drawn.into_iter().map(|section| (variables.clone(), section)));
    }
    let follow_leaf = |(index, (mode, bounds, course)): (usize, &(_, _, Course))| {
        Some(follow(index, Tube::of_starts(system, course.fineness, mode, bounds).ok()?.sections, course))
    };
    let length = leaves.iter().map(|leaf| leaf.2.ticks).fold(length, u64::max) as usize;
    for batch in leaves.chunks(64) {
        for (own, drawn) in batch.par_iter().enumerate().map(follow_leaf).collect::<Option<Vec<_>>>()? {
            for (tick, corners) in own.into_iter().chain(closed.iter().cycle().cloned()).take(length + 1).enumerate() {
                match boxes.get_mut(tick) {
                    Some(so_far) => *so_far = around_both(std::mem::take(so_far), corners),
                    None => boxes.push(corners),
                }
            }
            sections.extend(drawn.into_iter().map(|section| (variables.clone(), section)));
        }
    }
    Some(())
}

fn around_both([mut least, mut most]: Corners, [lo, hi]: Corners) -> Corners {
    least.iter_mut().zip(lo).for_each(|(least, lo)| *least = least.min(lo));
    most.iter_mut().zip(hi).for_each(|(most, hi)| *most = most.max(hi));
    [least, most]
}

/// The cells of a plane that some section covers, in the variables of any path. `None` if the tube ignores all paths.
fn shadow(sections: &[PlacedSection], paths: &[[usize; 2]], ranges: [[f64; 2]; 2]) -> Option<Array2<bool>> {
    let (mut covered, mut is_drawn) = (Array2::from_elem((SET_CELLS, SET_CELLS), false), false);
    for path in paths {
        let axes = |(variables, _): &PlacedSection| {
            let [x, y] = path.map(|variable| variables.iter().position(|each| *each == variable));
            Some([x?, y?])
        };
        let Some(axes) = sections.iter().map(axes).collect::<Option<Vec<_>>>() else { continue };
        for (section, axes) in sections.iter().zip(axes) {
            cover(covered.view_mut(), section, axes, ranges);
        }
        is_drawn = true;
    }
    is_drawn.then_some(covered)
}

/// Marks the cells in a polygon round a section, over two of its axes.
fn cover(
    mut covered: ArrayViewMut2<bool>,
    (variables, section): &PlacedSection,
    axes: [usize; 2],
    ranges: [[f64; 2]; 2],
) -> Option<()> {
    let cell = ranges.map(|[lo, hi]| (hi - lo) / SET_CELLS as f64);
    // In cells from the plane's corner, and widened by one so that a thin section is seen.
    let slab = |turn: usize| {
        let (sin, cos) = (std::f64::consts::PI * turn as f64 / DIRECTIONS as f64).sin_cos();
        let (mut weights, mut origin) = (vec![0.0; variables.len()], vec![0.0; variables.len()]);
        for (side, along) in [cos, sin].into_iter().enumerate() {
            (weights[axes[side]], origin[axes[side]]) = (along / cell[side], ranges[side][0]);
        }
        Some((cos, sin, section.range_along(&weights, &origin)? + Interval::new(-1.0, 1.0)))
    };
    let slabs = (0..DIRECTIONS).map(slab).collect::<Option<Vec<_>>>()?;
    let cells = |lo: f64, hi: f64| {
        let [first, end] = [lo, hi].map(|at| (at.round() as usize).min(SET_CELLS));
        first..end.max(first)
    };
    for column in cells(slabs[0].2.lo, slabs[0].2.hi) {
        let x = column as f64 + 0.5;
        let [lo, hi] = slabs[1..].iter().fold([0.0, f64::INFINITY], |[lo, hi]: [f64; 2], (cos, sin, range)| {
            [lo.max((range.lo - cos * x) / sin), hi.min((range.hi - cos * x) / sin)]
        });
        covered.row_mut(column).slice_axis_mut(ndarray::Axis(0), Slice::from(cells(lo, hi))).fill(true);
    }
    Some(())
}
