//! The method of tubes, for many variables and starts in a box.
//!
//! It follows all the starts as one set, tick by tick, to the end of the claim (Althoff, "Reachability analysis and
//! its application to the safety assessment of autonomous cars", 2010). Where that fails it halves the starts or
//! makes the tube finer, depth first. It gives up once not even the runs from one point can be followed.

mod attempt;
mod closing;
pub(super) mod handover;
pub(super) mod margin;
mod remedy;

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rayon::prelude::*;

use attempt::{Failure, Followed, Follower, StartsPart};
use remedy::TubeRemedy;

use super::cells::FEW_AXES;
use super::setback::leaf_with;
use super::{Corners, Hindrance, Meter, Method, ProofLimit, Sampled, Setback, Turn};
use crate::eval::enclose::PathDoubt;
use crate::expr::Interval;
use crate::kernel::tube::{ClosingSet, Course, Fineness, TubePart, TubeProof};
use crate::kernel::{Proof, ProofMethod, System};
use crate::tick::Obligation;

/// The most parts that are followed in parallel before their results are used.
const BATCH: usize = 64;
/// After this many remedies in a row a part is given up.
const MOST_REMEDIES: usize = 64;
/// With more modes among the starts than this, other methods do better.
const MOST_START_MODES: usize = 256;
const FIRST_GENERATORS_AN_AXIS: usize = 20;
const FIRST_SECTIONS: usize = 4;

/// A part that is still to be proved.
struct Waiting {
    part: StartsPart,
    /// The index of its mode, and then the halves that lead to it. Sorted by this, parts are in the order of a proof.
    path: (usize, Vec<bool>),
    remedies: usize,
}

/// What has become of the parts that have had a certain number of remedies.
#[derive(Clone, Copy, Default)]
struct Level {
    proved: usize,
    failed: usize,
    /// The last remedy that was chosen by trial.
    habit: Option<TubeRemedy>,
}

struct TubeMethod {
    obligation: Obligation,
    sampled: Sampled,
    system: System,
    waiting: Vec<Waiting>,
    settled: BTreeMap<(usize, Vec<bool>), TubePart>,
    closing: Vec<(ClosingSet, Course)>,
    levels: Vec<Level>,
    proved_parts: usize,
    proved_share: f64,
    /// The work so far, and that by which the last part was proved.
    work: u64,
    work_at_last_proof: u64,
    last_failure: Failure,
}

pub(super) fn begin(obligation: &Obligation, sampled: &Sampled) -> Result<Vec<Box<dyn Method>>, String> {
    let system = System::new(obligation.machine(), &obligation.starts)?;
    if system.axes.is_empty() || system.start_modes.len() > MOST_START_MODES {
        return Ok(Vec::new());
    }
    let generators = (FIRST_GENERATORS_AN_AXIS * system.axes.len()).min(Fineness::FINEST.generators);
    let whole = |(index, mode): (usize, &crate::kernel::Mode)| {
        let fineness = Fineness { generators, sections: FIRST_SECTIONS };
        let part = StartsPart { mode: mode.clone(), bounds: system.start_bounds.clone(), fineness };
        Waiting { part, path: (index, Vec::new()), remedies: 0 }
    };
    Ok(vec![Box::new(TubeMethod {
        obligation: obligation.clone(),
        sampled: *sampled,
        waiting: system.start_modes.iter().enumerate().map(whole).collect(),
        system,
        settled: BTreeMap::new(),
        closing: Vec::new(),
        levels: vec![Level::default(); MOST_REMEDIES + 1],
        proved_parts: 0,
        proved_share: 0.0,
        work: 0,
        work_at_last_proof: 0,
        last_failure: Failure::default(),
    })])
}

impl TubeMethod {
    fn follower<'a>(&'a self, meter: &'a Meter, work: &'a AtomicU64) -> Follower<'a> {
        let Self { system, obligation, sampled, closing, .. } = self;
        Follower { system, obligation, sampled, closing, meter, work, trial_ticks: None }
    }

    /// Follows some parts, and replaces those that fail. Returns whether there is still hope.
    fn step(&mut self, meter: &Meter, work: &AtomicU64) -> bool {
        // Until parts begin to be proved, going deep matters more than going wide.
        let batch = self.waiting.split_off(self.waiting.len().saturating_sub((self.proved_parts / 2).clamp(1, BATCH)));
        // Where no part has ever been proved, following another would only waste time.
        let (passed, batch): (Vec<_>, Vec<_>) = batch.into_iter().partition(|each| self.is_sure_to_fail(each));
        for each in passed {
            let level = &mut self.levels[each.remedies];
            level.failed += 1;
            let habit = level.habit.expect("a level that is passed over has a habit");
            self.apply(habit, each);
        }
        let follower = self.follower(meter, work);
        let results: Vec<Followed> = batch.par_iter().map(|each| follower.follow(&each.part)).collect();
        let mut has_hope = true;
        for (each, result) in batch.into_iter().zip(results) {
            match result {
                Followed::Proved(course, closing) => {
                    self.proved_parts += 1;
                    self.levels[each.remedies].proved += 1;
                    self.proved_share += 0.5f64.powi(each.path.1.len() as i32) / self.system.start_modes.len() as f64;
                    self.work_at_last_proof = self.work + work.load(Relaxed);
                    self.closing.extend(closing);
                    self.settled.insert(each.path, TubePart::Follow(course));
                }
                Followed::Failed(failure) if has_hope => {
                    self.last_failure = failure;
                    match self.remedy(&each, meter, work) {
                        _ if meter.interruption().is_some() || work.load(Relaxed) >= meter.work_left() => {
                            self.waiting.push(each)
                        }
                        Some(remedy) => self.apply(remedy, each),
                        None => {
                            has_hope = false;
                            self.waiting.push(each);
                        }
                    }
                }
                _ => self.waiting.push(each),
            }
        }
        has_hope
    }

    fn is_sure_to_fail(&self, Waiting { part, remedies, .. }: &Waiting) -> bool {
        let Level { proved, failed, habit } = self.levels[*remedies];
        let is_spot_check = failed.is_power_of_two();
        proved == 0
            && failed > 2
            && !is_spot_check
            && habit.is_some_and(|habit| habit.applied(part, &self.system.scales).is_some())
    }

    /// Trials are dear, so parts at one depth mostly get what helped the last.
    fn remedy(
        &mut self,
        Waiting { part, remedies, .. }: &Waiting,
        meter: &Meter,
        work: &AtomicU64,
    ) -> Option<TubeRemedy> {
        let Level { failed: earlier, habit, .. } = *self.levels[..MOST_REMEDIES].get(*remedies)?;
        self.levels[*remedies].failed += 1;
        let is_trial_due = earlier >= 32 && earlier.is_power_of_two();
        if habit.is_some_and(|habit| !is_trial_due && habit.applied(part, &self.system.scales).is_some()) {
            return habit;
        }
        let follower = self.follower(meter, work);
        let mut chosen = remedy::best(&follower, part, &self.last_failure);
        // No halving can do better than one point does.
        if matches!(chosen, Some(TubeRemedy::Halve(_))) && remedies % 4 == 3 {
            let point = StartsPart {
                bounds: part.bounds.iter().map(|range| Interval::point(range.middle())).collect(),
                ..part.clone()
            };
            if let Followed::Failed(failure) = follower.follow(&point) {
                chosen = remedy::best(&follower, &point, &failure);
                self.last_failure = failure;
            }
        }
        self.levels[*remedies].habit = chosen;
        chosen
    }

    fn apply(&mut self, remedy: TubeRemedy, Waiting { part, path, remedies }: Waiting) {
        let parts = remedy.applied(&part, &self.system.scales).expect("a chosen remedy applies");
        if let TubeRemedy::Halve(axis) = remedy {
            self.settled.insert(path.clone(), TubePart::Cut(axis, parts[0].bounds[axis].hi));
        }
        for (index, part) in parts.into_iter().enumerate() {
            let mut path = path.clone();
            path.1.extend(matches!(remedy, TubeRemedy::Halve(_)).then_some(index == 1));
            self.waiting.push(Waiting { part, path, remedies: remedies + 1 });
        }
    }

    fn unproved(&self) -> impl Iterator<Item = Corners> {
        self.waiting.iter().rev().map(|each| self.system.corners(&each.part.mode, &each.part.bounds))
    }

    /// The variable in which the failed tube had grown most, and the tick from which it did, if it had grown much.
    fn growth(&self) -> Option<(usize, u64)> {
        const MUCH: f64 = 3.0;
        let (boxes, scales) = (&self.last_failure.boxes, &self.system.scales);
        let last = boxes.last()?;
        let axis = (0..last.len())
            .max_by(|a, b| (last[*a].width() / scales[*a]).total_cmp(&(last[*b].width() / scales[*b])))?;
        let tick = boxes.iter().rposition(|earlier| MUCH * earlier[axis].width() < last[axis].width())?;
        Some((self.system.axes[axis].index(), tick as u64))
    }
}

impl Method for TubeMethod {
    fn advance(&mut self, meter: &mut Meter) -> Turn {
        while !self.waiting.is_empty() {
            let work = AtomicU64::new(1);
            let has_hope = self.step(meter, &work);
            self.work += work.load(Relaxed);
            meter.work += work.into_inner();
            if !has_hope {
                return Turn::GivesUp(None);
            }
            let part_bytes = size_of::<Waiting>() + size_of_val(&*self.system.start_bounds) + MOST_REMEDIES;
            if meter.check(part_bytes * (self.waiting.len() + self.settled.len())) == Err(ProofLimit::Memory) {
                return Turn::GivesUp(Some(ProofLimit::Memory));
            }
            if meter.is_turn_over() && !self.waiting.is_empty() {
                return Turn::Paused;
            }
        }
        let parts = std::mem::take(&mut self.settled).into_values().collect();
        Turn::Proposes(Proof::Tube(TubeProof { parts, closing: std::mem::take(&mut self.closing), handover: None }))
    }

    /// More while the pace so far promises a proof within a minute or so, and less once it does not.
    fn share(&self) -> f64 {
        const PROMISING_WORK: f64 = 3e7;
        match self.work as f64 {
            work if work < PROMISING_WORK / 100.0 => 1.0,
            work if work < self.proved_share * PROMISING_WORK => {
                if self.system.axes.len() > FEW_AXES {
                    4.0
                } else {
                    1.5
                }
            }
            _ => 0.3,
        }
    }

    fn is_promising(&self) -> bool {
        self.system.axes.len() > FEW_AXES && self.share() >= 1.0
    }

    fn suspects(&self) -> Vec<Corners> {
        self.unproved().take(8).collect()
    }

    fn setback(&self) -> Setback {
        let (Failure { doubt, last_fork, boxes, .. }, tree) = (&self.last_failure, &self.obligation.tree);
        let machine = &self.system.machine;
        let hindrance = match (*doubt, self.growth()) {
            (None | Some(PathDoubt::Stop(_)), Some((variable, tick))) => Hindrance::Grew { variable, tick },
            (Some(PathDoubt::Undefined(_)), Some((variable, tick))) if self.last_failure.errors.last() > Some(&8.0) => {
                Hindrance::Grew { variable, tick }
            }
            (Some(doubt), _) => Hindrance::of(doubt, machine, tree),
            (None, None) => Hindrance::Unclosed,
        };
        Setback {
            guard: last_fork.and_then(|fork| leaf_with(fork, machine, tree)),
            proved_share: self.proved_share,
            is_progressing: 2 * self.work_at_last_proof > self.work && self.share() >= 1.0,
            unproved: self.unproved().collect(),
            sets: boxes.iter().map(|bounds| self.system.axis_corners(bounds)).collect(),
            ..Setback::new(ProofMethod::Tube, hindrance)
        }
    }
}
