//! Where the runs of a Markov chain end: for ever, or tick by tick.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::{Chain, Mass, Spend, Unsolved};
use crate::expr::{ExprId, Graph};
use crate::kernel::finite::{Fork, Successor, ValueSource, VertexId};
use crate::limits;
use crate::tick::Stop;

/// The classes that a caller sorts stops into are 0 to `OPEN - 1`. This one is of the runs that have not stopped.
pub const OPEN: usize = 3;
/// The class of the starts outside `from`.
const EXCLUDED: usize = 4;
const CLASSES: usize = 5;

/// The mass of each class. They add up to the share of the box of starts in which `from` holds.
pub type Masses<M> = [M; OPEN + 1];

/// The edges of a vertex, sorted by target: first the classes, then `CLASSES` plus each vertex.
type Edges<M> = Vec<(usize, M)>;

/// The sum of all masses but each one in turn.
fn others<M: Mass>(masses: &[&M]) -> Vec<M> {
    let mut sums = vec![M::zero(); masses.len()];
    for order in [(0..masses.len()).collect::<Vec<_>>(), (0..masses.len()).rev().collect()] {
        let mut passed = M::zero();
        for at in order {
            sums[at] = sums[at].plus(&passed);
            passed = passed.plus(masses[at]);
        }
    }
    sums
}

/// The edges in order, with those to one target added up.
fn merged<M: Mass>(mut row: Edges<M>) -> Edges<M> {
    row.sort_by_key(|edge| edge.0);
    row.dedup_by(|later, kept| {
        if later.0 == kept.0 {
            kept.1 = kept.1.plus(&later.1);
        }
        later.0 == kept.0
    });
    row
}

/// The chance of each option of each fork.
struct Odds<M> {
    certain: M,
    by_source: FxHashMap<ValueSource, Vec<M>>,
}

impl Chain {
    fn odds<M: Mass>(&self) -> Result<Odds<M>, Unsolved> {
        let mass = |id: &ExprId| M::of(&self.graph.machine.program.graph, *id).ok_or(Unsolved::Inexact);
        let mut by_source = FxHashMap::default();
        for (source, weights) in &self.weights {
            let weights: Vec<M> = weights.iter().map(mass).collect::<Result<_, _>>()?;
            let others = others(&weights.iter().collect::<Vec<_>>());
            by_source.insert(*source, weights.iter().zip(&others).map(|(own, others)| own.share(others)).collect());
        }
        Ok(Odds { certain: mass(&Graph::ONE)?, by_source })
    }

    fn row<M: Mass>(&self, vertex: VertexId, odds: &Odds<M>, class: impl Fn(&Stop) -> usize) -> Edges<M> {
        let edge = |(option, successor): (usize, &Successor)| {
            let target = match successor {
                Successor::Vertex(next) => CLASSES + next,
                Successor::Stop(stop) => class(self.graph.machine.stop(*stop)),
                Successor::Excluded => EXCLUDED,
            };
            let chance = match self.graph.vertices[vertex].fork {
                Fork::Open(_, source) => odds.by_source[&source][option].clone(),
                Fork::Tick => odds.certain.clone().ticked(),
                Fork::Begin | Fork::Comparison(_) => odds.certain.clone(),
            };
            (target, chance)
        };
        self.graph.successors(vertex).iter().enumerate().map(edge).collect()
    }

    /// Where runs end in the long run. The graph must be whole.
    ///
    /// Vertices are taken out from the last to the first, and each edge into one is replaced by that vertex's own.
    /// This is Gaussian elimination in the form of Grassmann, Taksar and Heyman (1985), which finds the chance to
    /// leave a vertex as a sum. So it is accurate however seldom a loop is left. It ends unless `spend` stops it.
    pub fn ends<M: Mass>(&self, class: impl Fn(&Stop) -> usize, spend: Spend) -> Result<Masses<M>, Unsolved> {
        let (odds, count) = (self.odds::<M>()?, self.graph.vertices.len());
        let mut rows: Vec<Edges<M>> = (0..count).map(|vertex| merged(self.row(vertex, &odds, &class))).collect();
        // The vertices whose last edge leads to each vertex.
        let mut waiting: Vec<Vec<VertexId>> = vec![Vec::new(); count];
        let last_vertex = |row: &Edges<M>| row.last().and_then(|edge| edge.0.checked_sub(CLASSES));
        rows.iter()
            .enumerate()
            .for_each(|(vertex, row)| last_vertex(row).iter().for_each(|to| waiting[*to].push(vertex)));
        let mut edges: usize = rows.iter().map(Vec::len).sum();
        for vertex in (0..count).rev() {
            let mut own = std::mem::take(&mut rows[vertex]);
            edges -= own.len();
            if let Some((_, stay)) = own.pop_if(|edge| edge.0 == CLASSES + vertex) {
                let others = others(&own.iter().map(|edge| &edge.1).collect::<Vec<_>>());
                own.iter_mut().zip(others).for_each(|(edge, others)| edge.1 = edge.1.leaving(&others, &stay));
            }
            if own.is_empty() {
                own.push((OPEN, odds.certain.clone()));
            }
            for from in std::mem::take(&mut waiting[vertex]).into_iter().filter(|from| *from < vertex) {
                let mut row = std::mem::take(&mut rows[from]);
                edges -= row.len();
                let (_, chance) = row.pop().expect("it waits for this vertex");
                row.extend(own.iter().map(|(target, onward)| (*target, chance.times(onward))));
                spend(row.iter().map(|edge| edge.1.cost()).sum(), 0)?;
                rows[from] = merged(row);
                edges += rows[from].len();
                last_vertex(&rows[from]).iter().for_each(|to| waiting[*to].push(from));
                if (edges * size_of::<(usize, M)>()) as u64 > limits::GRAPH_BYTES {
                    return Err(Unsolved::TooLarge);
                }
            }
            if vertex == 0 {
                rows[0] = own;
            }
        }
        Ok(std::array::from_fn(|class| {
            rows[0].iter().find(|edge| edge.0 == class).map_or_else(M::zero, |edge| edge.1.clone())
        }))
    }

    /// Where runs have ended after tick `last`. `watch` is shown that after each tick, and may stop early with `false`.
    pub fn ends_by<M: Mass>(
        &self,
        last: u64,
        class: impl Fn(&Stop, u64) -> usize,
        mut watch: impl FnMut(u64, &Masses<M>) -> bool,
        spend: Spend,
    ) -> Result<Masses<M>, Unsolved> {
        let (odds, ranks) = (self.odds::<M>()?, self.ranks()?);
        let mut ended: Masses<M> = std::array::from_fn(|_| M::zero());
        let mut present = BTreeMap::from([((ranks[0], 0), odds.certain.clone())]);
        // The first round only picks the starts.
        for tick in [None].into_iter().chain((0..=last).map(Some)) {
            let mut next = BTreeMap::new();
            while let Some(((_, vertex), mass)) = present.pop_first() {
                spend(4 * mass.cost(), 0)?;
                for (target, chance) in self.row(vertex, &odds, |stop| class(stop, tick.unwrap_or(0))) {
                    let sum = match target.checked_sub(CLASSES) {
                        Some(to) => {
                            let round =
                                if self.graph.vertices[to].fork == Fork::Tick { &mut next } else { &mut present };
                            round.entry((ranks[to], to)).or_insert_with(M::zero)
                        }
                        None if target == EXCLUDED => continue,
                        None => &mut ended[target],
                    };
                    *sum = sum.plus(&mass.times(&chance));
                }
            }
            present = next;
            ended[OPEN] = present.values().fold(M::zero(), |sum, mass| sum.plus(mass));
            if tick.is_some_and(|tick| !watch(tick, &ended)) || present.is_empty() {
                break;
            }
        }
        Ok(ended)
    }

    /// A place for each vertex, such that every edge inside a tick leads to a later one.
    fn ranks(&self) -> Result<Vec<usize>, Unsolved> {
        let (graph, count) = (&self.graph, self.graph.vertices.len());
        let onward = |vertex: VertexId| {
            graph.successors(vertex).iter().filter_map(|successor| match successor {
                Successor::Vertex(next) if graph.vertices[*next].fork != Fork::Tick => Some(*next),
                _ => None,
            })
        };
        let mut unplaced = vec![0usize; count];
        (0..count).flat_map(onward).for_each(|next| unplaced[next] += 1);
        let mut ready: Vec<VertexId> = (0..count).filter(|vertex| unplaced[*vertex] == 0).collect();
        let mut ranks = vec![0; count];
        for rank in 0..count {
            // Without a vertex that is ready, the rest lie on a loop inside one tick.
            let vertex = ready.pop().ok_or(Unsolved::Inexact)?;
            ranks[vertex] = rank;
            for next in onward(vertex) {
                unplaced[next] -= 1;
                ready.extend((unplaced[next] == 0).then_some(next));
            }
        }
        Ok(ranks)
    }
}
