//! The search for cells that prove a claim.
//!
//! Each round finds the cells that the starts need, follows those that are new, derives what can
//! be derived, and halves the needed cells that remain unproved.

use std::sync::Arc;

use rayon::prelude::*;

use super::Goal;
use super::examine::{Examination, Examiner, Landing};
use super::fit;
use super::guide::{Guide, Prospect};
use super::refine::Pace;
use super::tree::{Cell, CellId, Cells};
use crate::eval::enclose::PathDoubt;
use crate::expr::ExprId;
use crate::kernel::System;
use crate::kernel::cells::{Flow, LONGEST_FLOW, Space};
use crate::kernel::{Bounds, Cut, size};
use crate::prove::budget::{Meter, ProofLimit};

/// Cells that are followed in parallel before their results are used.
const BATCH: usize = 128;
/// Cells that are sampled together.
const SAMPLED_BATCH: usize = 16 * BATCH;
/// The most ticks of one flow where no run can end, so that there is nothing to wait for.
const LONGEST_ENDLESS_FLOW: u64 = 128;

/// What the search knows of a cell beside its bound.
#[derive(Default)]
pub struct Notes {
    pub prospect: Option<Prospect>,
    /// Each with the leaf that last kept it from being proved. They are dropped when no longer of use.
    pub landings: Vec<(Landing<CellId>, Option<CellId>)>,
    pub doubt: Option<PathDoubt>,
    pub last_fork: Option<ExprId>,
    /// The last round that needed the cell.
    pub round: u32,
}

/// A cell, and the bound that is needed of it.
type Need = (CellId, u64);

pub struct Search {
    pub system: Arc<System>,
    pub goal: Goal,
    guide: Guide,
    /// Those of the networks in a tick.
    weights: u64,
    /// Whether as much of the starts as possible is wanted, rather than all of them.
    pub(super) wants_volume: bool,
    /// Each cell that this round needs, with each unproved leaf that it lands in.
    pub(super) waits_on: Vec<(CellId, CellId)>,
    pub(super) pace: Pace,
    pub cells: Cells,
    pub notes: Vec<Notes>,
    /// The leaves that have landings.
    pub(super) open: Vec<CellId>,
    pub start_roots: Vec<CellId>,
    pub round: u32,
    landing_bytes: usize,
}

impl Search {
    pub fn new(system: Arc<System>, goal: Goal, guide: Guide, wants_volume: bool) -> Self {
        let cells = Cells::new(system.scales.len());
        let mut search = Self {
            system: system.clone(),
            goal,
            guide,
            weights: system.machine.program.weights(),
            wants_volume,
            waits_on: Vec::new(),
            pace: Pace::default(),
            cells,
            notes: Vec::new(),
            open: Vec::new(),
            start_roots: Vec::new(),
            round: 0,
            landing_bytes: 0,
        };
        for mode in &system.start_modes {
            let root = search.root(Space { mode: mode.clone(), starts_only: system.from.is_some() });
            search.start_roots.push(root);
            search.fit(root, &system.start_bounds, f64::INFINITY, &mut Vec::new());
        }
        search
    }

    fn root(&mut self, space: Space) -> CellId {
        let root = self.cells.root(space);
        self.notes.resize_with(self.cells.cells.len(), Notes::default);
        root
    }

    pub(super) fn cut(&mut self, id: CellId, cut: Cut) -> [CellId; 2] {
        self.drop_landings(id);
        self.notes.extend([Notes::default(), Notes::default()]);
        self.cells.cut(id, cut)
    }

    fn bytes_of(&self, id: CellId) -> usize {
        let part = size_of::<(CellId, Bounds)>() + 16 * self.system.scales.len();
        self.notes[id]
            .landings
            .iter()
            .map(|(landing, _)| 2 * size_of::<Landing<CellId>>() + landing.parts.len() * part)
            .sum()
    }

    pub(super) fn drop_landings(&mut self, id: CellId) {
        self.landing_bytes -= self.bytes_of(id);
        self.notes[id].landings = Vec::new();
    }

    pub(super) fn check(&self, meter: &mut Meter) -> Result<(), ProofLimit> {
        // A vector that grows holds up to twice its length, and a round keeps lists of cells too.
        let spaces = self.cells.roots.len() * 2 * (size_of::<Space>() + 8 * self.system.mode_length());
        meter.check(
            self.landing_bytes
                + spaces
                + self.waits_on.capacity() * size_of::<(CellId, CellId)>()
                + 2 * self.notes.len() * (size_of::<Cell>() + size_of::<Notes>() + size_of::<Need>()),
        )
    }

    /// The leaves among the starts that are not proved.
    pub fn unproved_starts(&self) -> Vec<CellId> {
        self.start_roots
            .iter()
            .flat_map(|root| self.cells.unproved(*root, &self.system.start_bounds, self.goal.deadline()))
            .collect()
    }

    /// The bound that is proved of all starts.
    pub fn start_bound(&self) -> Option<u64> {
        self.start_roots
            .iter()
            .try_fold(0, |floor, root| self.cells.bound_over(*root, &self.system.start_bounds, floor).ok())
    }

    /// Runs one round. Returns whether every start is proved.
    pub fn round(&mut self, meter: &mut Meter) -> Result<bool, ProofLimit> {
        self.round += 1;
        self.waits_on.clear();
        let needed = self.close(meter)?;
        self.solve(meter)?;
        if self.unproved_starts().is_empty() {
            return Ok(true);
        }
        let before = self.notes.len();
        let is_closed = needed.iter().all(|(id, _)| self.notes[*id].prospect.is_some());
        let unproved: Vec<CellId> =
            needed.into_iter().filter(|(id, deadline)| self.cells[*id].best > *deadline).map(|need| need.0).collect();
        meter.work += unproved.len() as u64;
        self.refine(&unproved, meter.work);
        if self.notes.len() == before && is_closed { Err(ProofLimit::Resolution) } else { Ok(false) }
    }

    /// Finds the cells that the starts need, and examines the new ones. A coarse cell can land ever
    /// further afield, so a round takes on a limited number beyond the starts.
    fn close(&mut self, meter: &mut Meter) -> Result<Vec<Need>, ProofLimit> {
        let mut frontier: Vec<Need> = self.unproved_starts().into_iter().map(|id| (id, self.goal.deadline())).collect();
        frontier.iter().for_each(|(id, _)| self.notes[*id].round = self.round);
        let most_cells = 2 * self.notes.len() + 256;
        let (mut needed, mut unsolved) = (Vec::new(), 0);
        while !frontier.is_empty() {
            let new: Vec<Need> = frontier
                .iter()
                .copied()
                .filter(|(id, _)| self.notes[*id].prospect.is_none() && self.cells[*id].halves.is_none())
                .collect();
            self.examine(&new, meter)?;
            unsolved += new.len();
            if 4 * unsolved > self.open.len() && self.goal != Goal::Safe {
                self.solve(meter)?;
                unsolved = 0;
            }
            let mut next = Vec::new();
            for &need in &frontier {
                if self.cells[need.0].best > need.1 {
                    self.expand(need, &mut next);
                }
            }
            needed.append(&mut frontier);
            if self.notes.len() > most_cells {
                needed.append(&mut next);
            }
            frontier = next;
            self.check(meter)?;
        }
        Ok(needed)
    }

    /// Adds to `next` the unproved leaves under the cell's most promising landing: the least width a tick.
    fn expand(&mut self, (id, deadline): Need, next: &mut Vec<Need>) {
        let system = &self.system.clone();
        let width = |landing: &Landing<CellId>| {
            landing.parts.iter().map(|part| size(&part.1, &system.scales)).fold(0.0, f64::max)
        };
        let left = |landing: &Landing<CellId>| {
            if self.goal == Goal::Safe { Some(0) } else { deadline.checked_sub(landing.steps.into()) }
        };
        let own_size = size(&self.cells.bounds(id).0, &system.scales);
        let promise = |landing: &Landing<CellId>| width(landing).max(own_size) / f64::from(landing.steps);
        let landings = self.notes[id].landings.iter().rev().filter_map(|(landing, _)| Some((landing, left(landing)?)));
        let Some((landing, left)) = landings.min_by(|a, b| promise(a.0).total_cmp(&promise(b.0))) else { return };
        let wanted = 1.001 * own_size.max(0.5 * width(landing));
        for (root, bounds) in landing.parts.clone() {
            let mut leaves = Vec::new();
            for leaf in self.cells.unproved(root, &bounds, left) {
                match self.notes[leaf].prospect {
                    None => self.fit(leaf, &bounds, wanted, &mut leaves),
                    Some(_) => leaves.push(leaf),
                }
            }
            for leaf in leaves {
                self.waits_on.push((id, leaf));
                if std::mem::replace(&mut self.notes[leaf].round, self.round) != self.round {
                    next.push((leaf, left));
                }
            }
        }
    }

    /// Cuts a leaf until the leaves in `target` are no larger than `wanted`, and adds those to `found`.
    fn fit(&mut self, leaf: CellId, target: &Bounds, wanted: f64, found: &mut Vec<CellId>) {
        const MOST_LEAVES: usize = 1024;
        let mut waiting = std::collections::VecDeque::from([leaf]);
        while let Some(id) = waiting.pop_front() {
            let cell = self.cells.bounds(id);
            let has_room = waiting.len() + found.len() < MOST_LEAVES;
            match fit::towards(&self.system, &cell, target, wanted).filter(|_| has_room) {
                Some(cut) => waiting.extend(
                    self.cut(id, cut).into_iter().zip(cut.needs(target)).filter(|half| half.1).map(|half| half.0),
                ),
                None if cell.0.iter().all(|range| range.is_finite()) => found.push(id),
                None => {}
            }
        }
    }

    /// Samples the cells, and follows those whose samples all go well, the quickest first.
    fn examine(&mut self, new: &[Need], meter: &mut Meter) -> Result<(), ProofLimit> {
        let mut hopeful = Vec::new();
        for batch in new.chunks(SAMPLED_BATCH) {
            let boxes: Vec<Bounds> = batch.iter().map(|(id, _)| self.cells.bounds(*id).0).collect();
            let spaces = batch.iter().map(|(id, _)| self.cells.space(*id));
            let cells: Vec<_> =
                spaces.zip(&boxes).map(|(space, bounds)| (&space.mode, bounds, space.starts_only)).collect();
            let (prospects, ticks) = (self.guide.prospects(&self.system, &cells, &meter.searching()))
                .ok_or_else(|| meter.interruption().unwrap_or(ProofLimit::Time))?;
            for (&(id, deadline), prospect) in batch.iter().zip(prospects) {
                match prospect {
                    Prospect::Good(ticks) => hopeful.push((ticks, id, deadline)),
                    _ => self.notes[id].prospect = Some(prospect),
                }
            }
            meter.work += batch.len() as u64 + Meter::work_of_sampling(ticks, self.weights);
            self.check(meter)?;
        }
        hopeful.sort_unstable();
        let can_finish = self.system.can_finish();
        let longest = if can_finish {
            self.guide.horizon.saturating_add(2).clamp(LONGEST_ENDLESS_FLOW, LONGEST_FLOW)
        } else {
            LONGEST_ENDLESS_FLOW
        } as u32;
        for batch in hopeful.chunks(BATCH) {
            let examiner = Examiner {
                cells: &self.cells,
                scales: &self.system.scales,
                meter,
                timed: self.goal != Goal::Safe,
                can_finish,
                longest,
            };
            let examine = |flow: &mut Flow, &(ticks, id, deadline): &(u64, CellId, u64)| {
                let space = self.cells.space(id);
                let good_enough = deadline.min(ticks.saturating_mul(4).saturating_add(16));
                examiner.examine(
                    flow,
                    &space.mode,
                    &self.cells.bounds(id).0,
                    self.system.from.filter(|_| space.starts_only),
                    good_enough,
                )
            };
            let all: Vec<Examination> = batch.par_iter().map_init(|| Flow::new(&self.system), examine).collect();
            for (&(ticks, id, _), findings) in batch.iter().zip(all) {
                meter.work += findings.work;
                self.record(id, ticks, findings);
            }
            self.check(meter)?;
        }
        Ok(())
    }

    fn record(&mut self, id: CellId, ticks: u64, Examination { proof, landings, doubt, last_fork, .. }: Examination) {
        if let Some((steps, bound)) = proof {
            self.cells.set_bound(id, bound, steps);
        }
        let useful = landings
            .into_iter()
            .filter(|_| proof.is_none_or(|(_, bound)| bound > self.goal.deadline()))
            .collect::<Vec<_>>();
        let mut locate = |(mode, bounds)| (self.root(Space { mode, starts_only: false }), bounds);
        let landings: Vec<_> = useful
            .into_iter()
            .map(|Landing { steps, parts }| {
                (Landing { steps, parts: parts.into_iter().map(&mut locate).collect() }, None)
            })
            .collect();
        self.open.extend((!landings.is_empty()).then_some(id));
        self.notes[id] =
            Notes { prospect: Some(Prospect::Good(ticks)), landings, doubt, last_fork, round: self.notes[id].round };
        self.landing_bytes += self.bytes_of(id);
    }
}
