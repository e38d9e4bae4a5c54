//! Which of several orderings is better.

use std::cmp::{Ordering, Reverse};

use super::ComparedTree;
use crate::analysis::map::Summary;

/// Gives each tree its ranks. Trees that do equally well share one.
///
/// Better means fewer violations, more successes, a shorter τ, a shorter mean time and fewer switches, in that order.
/// Under chance, shares that the runs cannot tell apart count as equal, and τ, which is then mere luck, is left out.
pub fn rank(trees: &mut [ComparedTree]) {
    let summaries: Vec<&Summary> = trees.iter().map(|tree| &tree.summary).collect();
    let is_solved = summaries.iter().all(|summary| summary.solution.is_some());
    if !is_solved && summaries[0].runs.is_none() {
        let key = |ComparedTree { summary, switching, .. }: &ComparedTree| {
            let successes = Reverse(summary.outcomes.success);
            (summary.violated, successes, summary.tau, summary.mean_time, switching.mean_switches)
        };
        let ranks = places(&trees.iter().map(key).collect::<Vec<_>>());
        return trees.iter_mut().zip(ranks).for_each(|(tree, rank)| tree.rank = Some(rank));
    }
    let kept = tiers(&summaries, |summary| summary.outcomes.total() - summary.violated.unwrap_or(0));
    let solutions = || summaries.iter().flat_map(|summary| &summary.solution);
    let (likely, times): (_, Vec<Option<f64>>) = match is_solved {
        true => (
            places(&solutions().map(|exact| -exact.success).collect::<Vec<_>>()),
            solutions().map(|exact| exact.mean_time).collect(),
        ),
        false => (
            tiers(&summaries, |summary| summary.outcomes.success),
            summaries.iter().map(|summary| summary.mean_time).collect(),
        ),
    };
    let quick = places(&times.iter().map(|time| time.unwrap_or(f64::INFINITY)).collect::<Vec<_>>());
    let overall = places(&(0..trees.len()).map(|at| (kept[at], likely[at], quick[at])).collect::<Vec<_>>());
    for (at, tree) in trees.iter_mut().enumerate() {
        (tree.rank, tree.probability_rank, tree.time_rank) = (Some(overall[at]), Some(likely[at]), Some(quick[at]));
    }
}

/// For each key, 1 more than the number of lesser ones.
fn places<K: PartialOrd>(keys: &[K]) -> Vec<usize> {
    let place = |key| 1 + keys.iter().filter(|other| (*other).partial_cmp(key) == Some(Ordering::Less)).count();
    keys.iter().map(place).collect()
}

/// Places by a count of good runs, most first. A tree shares the place of a better one that it is within noise of.
fn tiers(summaries: &[&Summary], good: fn(&Summary) -> u64) -> Vec<usize> {
    let (runs, trees) = (summaries[0].outcomes.total() as f64, summaries.len() as f64);
    // So many standard errors that hardly any pair of equals is told apart.
    let deviations = (2.0 * (20.0 * trees * trees).ln()).sqrt();
    let shares: Vec<f64> = summaries.iter().map(|summary| good(summary) as f64 / runs).collect();
    let mut order: Vec<usize> = (0..shares.len()).collect();
    order.sort_by(|a, b| shares[*b].total_cmp(&shares[*a]));
    let (mut places, mut leader) = (vec![0; shares.len()], 0);
    for (position, &at) in order.iter().enumerate() {
        let (best, own) = (shares[order[leader]], shares[at]);
        let is_drawn = summaries[at].seed.is_some();
        let noise = if is_drawn { deviations * ((best * (1.0 - best) + own * (1.0 - own)) / runs).sqrt() } else { 0.0 };
        if best - own > noise {
            leader = position;
        }
        places[at] = leader + 1;
    }
    places
}
