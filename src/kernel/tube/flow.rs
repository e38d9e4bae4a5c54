//! Carries sections through the tick program, tick after tick.

use serde::{Deserialize, Serialize};

use super::draft::{Draft, Reduction};
use super::section::Section;
use crate::eval::enclose::{Combination, Enclosure, Frame, PathDoubt, Paths, Row};
use crate::eval::{Block, StopId};
use crate::expr::{ExprId, Interval};
use crate::kernel::{Bounds, System, hull, sieve};

/// A tube that falls into more sections than this in one tick is given up.
const MOST_SECTIONS: usize = 1024;
/// A section keeps so many constraints, and absorbs older ones.
const MOST_CONSTRAINTS: usize = 4;

/// How fine a tube is. With this, the system and the first sections, the tube is fixed bit for bit.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Fineness {
    /// The most generators of a section.
    pub generators: usize,
    /// Sections of one mode are joined until there are no more than this many.
    pub sections: usize,
}

impl Fineness {
    /// The bounds on rounding allow for this many generators.
    pub const FINEST: Self = Self { generators: 8192, sections: 256 };
}

/// The states that the unfinished runs from a set can be in, after `ticks` ticks.
pub struct Tube<'a> {
    system: &'a System,
    fineness: Fineness,
    pub paths: Paths<'a>,
    pub sections: Vec<Section>,
    pub ticks: u64,
    /// How often two sections have been joined.
    pub joins: u64,
}

impl<'a> Tube<'a> {
    pub fn new(system: &'a System, fineness: Fineness, sections: Vec<Section>) -> Self {
        Self { system, fineness, paths: Paths::new(&system.machine.program.graph), sections, ticks: 0, joins: 0 }
    }

    /// Keeps the states in which a predicate of the state has this truth.
    pub fn keep(&mut self, predicate: ExprId, truth: bool) -> Result<(), PathDoubt> {
        self.advance(&sieve(predicate, truth), |_| true)
    }

    /// Takes one tick. Runs that end well leave the tube. After a doubt, the sections are as they were.
    pub fn tick(&mut self) -> Result<(), PathDoubt> {
        let system = self.system;
        self.ticks += 1;
        self.advance(&system.machine.program.blocks, |stop| system.is_done(stop))
    }

    fn advance(&mut self, blocks: &[Block], is_harmless: impl Fn(StopId) -> bool) -> Result<(), PathDoubt> {
        let (system, mut next) = (self.system, Vec::new());
        let reduction =
            Reduction { most_generators: self.fineness.generators, scales: &system.scales, tick: self.ticks };
        for section in &self.sections {
            load(system, section, &mut self.paths);
            self.paths.follow(blocks, |frame, stop| match stop {
                Some(stop) if is_harmless(stop) => Ok(()),
                Some(stop) => Err(PathDoubt::Stop(stop)),
                None if next.len() == MOST_SECTIONS => Err(PathDoubt::Scattered),
                None => unload(system, section, frame, reduction).map(|section| next.extend(section)),
            })?;
        }
        while let pairs @ [_, ..] = &nearest_pairs(&next, next.len().saturating_sub(self.fineness.sections))[..] {
            for &(first, second) in pairs {
                next[first] = next[first].joined(&next[second], reduction).ok_or(PathDoubt::Scattered)?;
            }
            let is_kept = |(index, _): &(usize, Section)| pairs.iter().all(|pair| pair.1 != *index);
            next = next.into_iter().enumerate().filter(is_kept).map(|each| each.1).collect();
            self.joins += pairs.len() as u64;
        }
        self.sections = next;
        Ok(())
    }
}

/// Starts a frame with a section and with every disturbance.
pub fn load(system: &System, section: &Section, paths: &mut Paths) {
    let frame = paths.start(system.axes.len() + system.disturbance_symbols());
    frame.forms.tie(section.zonotope.clone());
    for (axis, slot) in system.axes.iter().enumerate() {
        let bounds = section.zonotope.axes[axis].bounds;
        let exact = section.exact[axis].or(bounds.is_point().then(|| Enclosure::of(bounds)));
        frame.slots[slot.index()] = exact.unwrap_or_else(|| frame.forms.symbol(axis, bounds));
    }
    system.load_mode(&section.mode, frame, system.axes.len());
    frame.decisions.extend_from_slice(&section.decisions);
}

/// The states at the end of a path from `before`, unless they are shown to be none.
fn unload(
    system: &System,
    before: &Section,
    frame: &Frame,
    reduction: Reduction,
) -> Result<Option<Section>, PathDoubt> {
    let values = || system.axes.iter().map(|slot| &frame.slots[slot.index()]);
    let Some(constraints) = useful_constraints(&before.zonotope.constraints, frame.forms.constraints()) else {
        return Ok(None);
    };
    let mut draft = Draft { axes: Vec::new(), constraints, labels: before.labels.clone() };
    for value in values() {
        let sum = frame.forms.lifted(value);
        let Some(bounds) = sum.range(draft.constraints.iter()).and_then(|range| range.meet(value.range)) else {
            return Ok(None);
        };
        draft.axes.push((sum, bounds));
    }
    if draft.constraints.is_empty() {
        draft.absorb_bounds();
    }
    while draft.constraints.len() > MOST_CONSTRAINTS {
        draft.absorb(0);
    }
    let mut section = draft.reduced(system.mode_of(frame)?, reduction).ok_or(PathDoubt::Scattered)?;
    section.exact = values().map(|value| value.is_exact().then(|| value.unrelated())).collect();
    section.decisions = system.lasting_decisions(frame);
    Ok(Some(section))
}

/// The old and the new constraints, without those that the others imply. `None` if they contradict each other.
fn useful_constraints(old: &[Row], new: &[Row]) -> Option<Vec<Row>> {
    let (mut all, mut at) = ([old, new].concat(), 0);
    while at < all.len() && !new.is_empty() {
        let implied = Combination::of(&all[at]).range(all[..at].iter().chain(&all[at + 1..]))?;
        let bounds = implied.meet(all[at].bounds)?;
        if bounds.width() < 0.999 * implied.width() {
            all[at].bounds = bounds;
            at += 1;
        } else {
            all.remove(at);
        }
    }
    Some(all)
}

/// Up to `count` pairs of sections of one mode, with none in two. The nearest are those whose common box is least larger
/// than the larger of their own, or whose zonotopes are most alike. At most half of the sections are paired, so that a far one waits for the next round.
fn nearest_pairs(sections: &[Section], count: usize) -> Vec<(usize, usize)> {
    let boxes: Vec<Bounds> = sections.iter().filter(|_| count > 0).map(Section::bounds).collect();
    let Some(around) = boxes.iter().cloned().reduce(|so_far, next| hull(&so_far, &next)) else { return Vec::new() };
    let growth = |(first, second): (usize, usize)| -> f64 {
        let along = |((a, b), all): ((&Interval, &Interval), &Interval)| {
            (a.hull(*b).width() - a.width().max(b.width())) / (all.width() + f64::MIN_POSITIVE)
        };
        let unlike = |((a, b), all): ((&Row, &Row), &Interval)| {
            (2.0 * (a.centre - b.centre).abs() + (a.radius() - b.radius()).abs()) / (all.width() + f64::MIN_POSITIVE)
        };
        let [a, b] = [first, second].map(|at| &sections[at].zonotope.axes);
        let apart: f64 = boxes[first].iter().zip(&boxes[second]).zip(&around).map(along).sum();
        apart.min(a.iter().zip(b).zip(&around).map(unlike).sum())
    };
    let pairs = (0..sections.len()).flat_map(|second| (0..second).map(move |first| (first, second)));
    let pairs = pairs.filter(|(first, second)| sections[*first].mode == sections[*second].mode);
    let mut pairs: Vec<(f64, (usize, usize))> = pairs.map(|pair| (growth(pair), pair)).collect();
    pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut is_taken = vec![false; sections.len()];
    let take = |&(first, second): &(usize, usize)| {
        let is_free = !is_taken[first] && !is_taken[second];
        (is_taken[first], is_taken[second]) = (is_taken[first] || is_free, is_taken[second] || is_free);
        is_free
    };
    pairs.into_iter().map(|each| each.1).filter(take).take(count.min(sections.len().div_ceil(4))).collect()
}
