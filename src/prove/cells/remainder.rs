//! What an unfinished search has left, and why.

use indexmap::IndexMap;

use super::guide::Prospect;
use super::search::Search;
use super::tree::CellId;
use crate::eval::Point;
use crate::eval::enclose::PathDoubt;
use crate::kernel::ProofMethod;
use crate::kernel::cells::Space;
use crate::model::Region;
use crate::prove::setback::leaf_with;
use crate::prove::{Corners, Hindrance, Setback};
use crate::sample::{Density, Starts};
use crate::tick::Obligation;

/// The most boxes of starts that are kept for a picture, and that are offered to a hunt.
const MOST_BOXES: usize = 100_000;
const MOST_SUSPECTS: usize = 64;
const SHARE_SAMPLES: u64 = 10_000;

impl Search {
    fn corners(&self, id: CellId) -> Corners {
        self.system.corners(&self.cells.space(id).mode, &self.cells.bounds(id).0)
    }

    pub(super) fn unproved_volume(&self) -> f64 {
        let volume = |id: CellId| -> f64 {
            let sides = self.cells.bounds(id).0.into_iter().zip(&self.system.scales);
            sides.filter(|(range, _)| !range.is_point()).map(|(range, scale)| range.width() / scale).product()
        };
        self.unproved_starts().into_iter().map(volume).sum()
    }

    /// The unproved boxes of starts that most likely hold a counterexample.
    pub(super) fn suspects(&self) -> Vec<Corners> {
        let mut unproved = self.unproved_starts();
        let is_tainted = |id: CellId| {
            [Some(id), self.cells[id].parent]
                .into_iter()
                .flatten()
                .any(|id| matches!(self.notes[id].prospect, Some(Prospect::Mixed | Prospect::Bad)))
        };
        let tainted: Vec<CellId> = unproved.extract_if(.., |id| is_tainted(*id)).collect();
        let spread = |ids: Vec<CellId>| {
            ids.iter()
                .step_by(ids.len().div_ceil(MOST_SUSPECTS / 2).max(1))
                .map(|id| self.corners(*id))
                .collect::<Vec<_>>()
        };
        [spread(tainted), spread(unproved)].concat()
    }

    pub(super) fn setback(&self, obligation: &Obligation) -> Setback {
        let tree = &obligation.tree;
        let recent = || {
            (0..self.notes.len())
                .filter(|id| self.notes[*id].round + 1 >= self.round && self.cells[*id].best > self.goal.deadline())
        };
        let doubts = || recent().filter_map(|id| self.notes[id].doubt);
        let undefined = commonest(doubts().filter(|doubt| matches!(doubt, PathDoubt::Undefined(_))));
        let machine = &self.system.machine;
        let is_tainted = |id: CellId| matches!(self.notes[id].prospect, Some(Prospect::Mixed | Prospect::Bad));
        let hindrance = match undefined.or(commonest(doubts())) {
            Some(doubt) => Hindrance::of(doubt, machine, tree),
            None if recent().any(is_tainted) => Hindrance::NearViolation,
            None => Hindrance::Unclosed,
        };
        let fork = commonest(recent().filter_map(|id| self.notes[id].last_fork));
        let guard = fork.and_then(|fork| leaf_with(fork, machine, tree)).filter(|_| undefined.is_none());
        let mut unproved = self.unproved_starts().into_iter().map(|id| self.corners(id));
        let mut boxes: Vec<_> = unproved.by_ref().take(MOST_BOXES).collect();
        // One box round the rest, lest they be drawn as proved.
        boxes.extend(unproved.reduce(|[lo, hi], [other_lo, other_hi]| {
            let each = |a: Vec<f64>, b: Vec<f64>, pick: fn(f64, f64) -> f64| {
                a.into_iter().zip(b).map(|(a, b)| pick(a, b)).collect()
            };
            [each(lo, other_lo, f64::min), each(hi, other_hi, f64::max)]
        }));
        let proved_share = proved_share(self, &obligation.starts);
        Setback { guard, proved_share, unproved: boxes, ..Setback::new(ProofMethod::Cells, hindrance) }
    }
}

fn commonest<T: std::hash::Hash + Eq>(items: impl Iterator<Item = T>) -> Option<T> {
    let mut counts: IndexMap<T, usize> = IndexMap::new();
    items.for_each(|item| *counts.entry(item).or_default() += 1);
    counts.into_iter().max_by_key(|count| count.1).map(|count| count.0)
}

fn proved_share(search: &Search, region: &Region) -> f64 {
    let (system, model) = (&search.system, &search.system.machine.model);
    let Ok(starts) = Starts::new(model, region, &Density::Samples(SHARE_SAMPLES)) else { return 0.0 };
    let (mut sieve, mut counts) = (Point::new(model.graph()), [0u32; 2]);
    for start in (0..starts.count()).map(|index| starts.state(index)) {
        sieve.set_all(&model.state_slots(), &start);
        if region.from.is_none_or(|from| sieve.holds(from)) {
            let (mode, position) = system.locate(&start);
            let root = search.cells.roots.get(&Space { mode, starts_only: system.from.is_some() });
            let bound = root.and_then(|root| search.cells.bound_over(*root, &position, 0).ok());
            counts[usize::from(bound.is_some_and(|bound| bound <= search.goal.deadline()))] += 1;
        }
    }
    f64::from(counts[1]) / f64::from((counts[0] + counts[1]).max(1))
}
