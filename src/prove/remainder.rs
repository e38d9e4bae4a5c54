//! What an unfinished search has left, and why.

use indexmap::IndexMap;

use super::budget::ProofLimit;
use super::cells::CellId;
use super::guide::Prospect;
use super::search::Search;
use crate::eval::Point;
use crate::eval::enclose::Doubt;
use crate::expr::{Binary, ExprId, Node, Slot, Unary};
use crate::model::{ResolvedCheck, Tree};
use crate::sample::{Density, Starts};
use crate::tick::{Breach, Machine, Stop};

/// The most boxes of starts that are kept for a picture, and that are offered to a hunt.
const MOST_BOXES: usize = 100_000;
const MOST_SUSPECTS: usize = 64;
/// A variable has run away once it is this many of its ranges from the starts.
const RUNAWAY_RANGES: f64 = 16.0;
const SHARE_SAMPLES: u64 = 10_000;

pub struct Remainder {
    pub limit: ProofLimit,
    /// The share of the starts that is proved, estimated from samples of them.
    pub proved_share: f64,
    /// Boxes that hold the starts that are not, each as its least and greatest corner.
    pub boxes: Vec<[Vec<f64>; 2]>,
    /// What stopped most of the last flows.
    pub hindrance: String,
    /// Whether that was an operation that may be undefined.
    pub is_undefined: bool,
    /// A variable along which the last flows were far beyond the starts.
    pub runaway: Option<Slot>,
}

impl Search<'_> {
    fn corners(&self, id: CellId) -> [Vec<f64>; 2] {
        self.system.corners(&self.cells.space(id).mode, &self.cells.bounds(id).0)
    }

    /// The first variable in which a cell lies far from the starts.
    fn runaway(&self, id: CellId) -> Option<Slot> {
        let (system, bounds) = (self.system, self.cells.bounds(id).0);
        let is_far = |axis: &usize| {
            let (range, starts) = (bounds[*axis], system.start_bounds[*axis]);
            f64::max(range.lo - starts.hi, starts.lo - range.hi) > RUNAWAY_RANGES * system.scales[*axis]
        };
        (0..bounds.len()).find(is_far).map(|axis| system.axes[axis])
    }

    /// The unproved boxes of starts that most likely hold a counterexample.
    pub(super) fn suspects(&self) -> Vec<[Vec<f64>; 2]> {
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
}

impl Remainder {
    pub(super) fn of(search: &Search, check: &ResolvedCheck, limit: ProofLimit) -> Self {
        let recent = || {
            (0..search.notes.len()).filter(|id| {
                search.notes[*id].round + 1 >= search.round && search.cells[*id].best > search.goal.deadline()
            })
        };
        let doubts = || recent().filter_map(|id| search.notes[id].doubt);
        let undefined = commonest(doubts().filter(|doubt| matches!(doubt, Doubt::Undefined(_))));
        let machine = search.system.machine;
        let mut hindrance = match undefined.or(commonest(doubts())) {
            Some(doubt) => describe(doubt, machine, &check.tree),
            None if recent().any(|id| matches!(search.notes[id].prospect, Some(Prospect::Mixed | Prospect::Bad))) => {
                "their runs pass close to states from which the claim fails".to_owned()
            }
            None => "their runs do not come into a region that is already proved".to_owned(),
        };
        let guard = commonest(recent().filter_map(|id| search.notes[id].last_fork))
            .and_then(|fork| leaf_with(fork, machine, &check.tree));
        if let Some(leaf) = guard.filter(|_| undefined.is_none()) {
            hindrance += &format!(", and they straddle a guard of `{leaf}`");
        }
        let mut unproved = search.unproved_starts().into_iter().map(|id| search.corners(id));
        let mut boxes: Vec<_> = unproved.by_ref().take(MOST_BOXES).collect();
        // One box round the rest, lest they be drawn as proved.
        boxes.extend(unproved.reduce(|[lo, hi], [other_lo, other_hi]| {
            let each = |a: Vec<f64>, b: Vec<f64>, pick: fn(f64, f64) -> f64| {
                a.into_iter().zip(b).map(|(a, b)| pick(a, b)).collect()
            };
            [each(lo, other_lo, f64::min), each(hi, other_hi, f64::max)]
        }));
        let runaway = commonest(recent().filter_map(|id| search.runaway(id)));
        let (proved_share, is_undefined) = (proved_share(search, check), undefined.is_some());
        Self { limit, proved_share, boxes, hindrance, is_undefined, runaway }
    }
}

fn commonest<T: std::hash::Hash + Eq>(items: impl Iterator<Item = T>) -> Option<T> {
    let mut counts: IndexMap<T, usize> = IndexMap::new();
    items.for_each(|item| *counts.entry(item).or_default() += 1);
    counts.into_iter().max_by_key(|count| count.1).map(|count| count.0)
}

fn proved_share(search: &Search, check: &ResolvedCheck) -> f64 {
    let (system, model) = (search.system, &search.system.machine.model);
    let Ok(starts) = Starts::new(model, &check.region, &Density::Samples(SHARE_SAMPLES)) else { return 0.0 };
    let (mut sieve, mut counts) = (Point::new(model.graph()), [0u32; 2]);
    for start in (0..starts.count()).map(|index| starts.state(index)) {
        sieve.set_all(&model.state_slots(), &start);
        if check.region.from.is_none_or(|from| sieve.holds(from)) {
            let (mode, position) = system.locate(&start);
            let root = search.cells.roots.get(&super::cells::Space { mode, starts_only: system.from.is_some() });
            let bound = root.and_then(|root| search.cells.bound_over(*root, &position, 0).ok());
            counts[usize::from(bound.is_some_and(|bound| bound <= search.goal.deadline()))] += 1;
        }
    }
    f64::from(counts[1]) / f64::from((counts[0] + counts[1]).max(1))
}

/// The first leaf that has this expression in it.
fn leaf_with<'a>(expression: ExprId, machine: &Machine, tree: &'a Tree) -> Option<&'a str> {
    let mut leaves = tree.leaves(tree.root);
    leaves
        .find(|(_, leaf)| machine.program.graph.walk(leaf.expressions()).contains(&expression))
        .map(|(id, _)| tree.nodes[id].label.as_str())
}

fn describe(doubt: Doubt, machine: &Machine, tree: &Tree) -> String {
    let label = |node: &usize| &tree.nodes[*node].label;
    match doubt {
        Doubt::Undefined(id) => {
            let trouble = match machine.program.graph.node(id) {
                Node::Binary(Binary::Div | Binary::Mod, ..) => "a division may be by zero",
                Node::Binary(Binary::Pow, ..) => "a power may be undefined",
                Node::Unary(Unary::Sqrt, _) => "`sqrt` may get a negative number",
                Node::Unary(Unary::Ln, _) => "`ln` may get a number that is not positive",
                Node::Unary(Unary::Asin | Unary::Acos, _) => "`asin` or `acos` may get a number beyond ±1",
                Node::Unary(Unary::Tan, _) => "`tan` may meet a pole",
                _ => "a number may grow beyond the floats",
            };
            leaf_with(id, machine, tree).map_or(trouble.to_owned(), |leaf| format!("{trouble} in `{leaf}`"))
        }
        Doubt::Stop(stop) => match machine.stop(stop) {
            Stop::Failure(Some(node)) => {
                format!("it could not be ruled out that `{}` ends a run in Failure", label(node))
            }
            Stop::Diverged { fault, .. } => {
                format!("it could not be ruled out that {}", fault.describe(&machine.model, tree))
            }
            Stop::Broken(Breach::NotEnsured) => "their runs end too near to where `ensures` fails".to_owned(),
            Stop::Broken(Breach::Obstacle) => "their runs pass too near to the obstacle".to_owned(),
            Stop::Broken(Breach::ShortRest(node)) => {
                format!("it could not be ruled out that `{}` acts again too soon", label(node))
            }
            _ => "it could not be ruled out that a run ends in Failure".to_owned(),
        },
        Doubt::Scattered | Doubt::Opaque => "their runs part in too many ways to follow".to_owned(),
    }
}
