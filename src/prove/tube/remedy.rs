//! What to change about a part whose tube has failed. Each change is tried, and the one that helps most is taken.

use rayon::prelude::*;

use super::attempt::{Failure, Followed, Follower, StartsPart};
use crate::expr::Interval;
use crate::kernel::Cut;
use crate::kernel::tube::Fineness;

/// Of the axes, only so many with the most influence on the tube are tried.
const MOST_AXES: usize = 6;
/// No axis is cut below this share of its scale.
const SMALLEST: f64 = 1e-9;
/// A tube whose errors end above this many times the ranges, and are still growing, is lost.
const LOST: f64 = 4.0;
/// A section has at most about this many numbers.
const MOST_ENTRIES: usize = 1 << 18;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TubeRemedy {
    Halve(usize),
    MoreGenerators,
    MoreSections,
    /// Where a set slides along a guard, its two sides are best joined at once.
    OneSection,
}

impl TubeRemedy {
    /// The parts that take this one's place, unless the remedy cannot be applied.
    pub fn applied(self, part: &StartsPart, scales: &[f64]) -> Option<Vec<StartsPart>> {
        let Fineness { generators, sections } = part.fineness;
        let fineness = match self {
            Self::Halve(axis) => {
                let cut = Cut::through_middle(&part.bounds, axis)
                    .filter(|_| part.bounds[axis].width() > SMALLEST * scales[axis])?;
                return Some(
                    [false, true]
                        .map(|is_high| StartsPart { bounds: cut.half(&part.bounds, is_high), ..part.clone() })
                        .into(),
                );
            }
            Self::MoreGenerators => {
                let most = Fineness::FINEST.generators.min(MOST_ENTRIES / scales.len().max(1)).max(generators);
                Fineness { generators: most.min(4 * generators), sections }
            }
            Self::MoreSections => Fineness { generators, sections: Fineness::FINEST.sections.min(4 * sections) },
            Self::OneSection => Fineness { generators, sections: 1 },
        };
        (fineness != part.fineness).then(|| vec![StartsPart { fineness, ..part.clone() }])
    }
}

/// The remedy that shrinks the error most for its cost, or `None` if none can be applied or helps at all.
pub fn best(follower: &Follower, part: &StartsPart, failure: &Failure) -> Option<TubeRemedy> {
    let scales = &follower.system.scales;
    let mut axes: Vec<usize> = (0..part.bounds.len()).collect();
    axes.sort_by(|a, b| failure.influence[*b].total_cmp(&failure.influence[*a]));
    let halvings = axes.into_iter().map(TubeRemedy::Halve).filter(|remedy| remedy.applied(part, scales).is_some());
    let others = [
        (TubeRemedy::MoreGenerators, failure.has_run_out_of_generators),
        (TubeRemedy::MoreSections, failure.has_joined),
    ];
    let remedies: Vec<TubeRemedy> =
        halvings.take(MOST_AXES).chain(others.into_iter().filter(|each| each.1).map(|each| each.0)).collect();
    // Once a tube is lost, following it further tells nothing and costs most.
    let worst = failure.errors.iter().copied().fold(0.0, f64::max);
    let is_lost = failure.errors.last().is_some_and(|last| *last > LOST && *last > 0.9 * worst);
    let ticks = failure
        .errors
        .iter()
        .position(|error| is_lost && *error > LOST.max(worst / 16.0))
        .map_or(failure.errors.len(), |tick| tick + 1);
    let follower = Follower { trial_ticks: is_lost.then_some(ticks as u64), ..*follower };
    let before = badness(failure, failure, ticks, scales);
    let tried = |remedy: &TubeRemedy| {
        let after = match follower.follow(&remedy.applied(part, scales)?[0]) {
            Followed::Proved(..) => 0.0,
            Followed::Failed(after) => badness(&after, failure, ticks, scales),
            Followed::Interrupted => before,
        };
        // A finer tube costs four times as much, which is twice what two halves do. One section costs least of all.
        let gain = after / before;
        match remedy {
            TubeRemedy::Halve(_) => Some((*remedy, gain)),
            TubeRemedy::OneSection => (gain < 0.8).then_some((*remedy, gain)),
            TubeRemedy::MoreGenerators | TubeRemedy::MoreSections => (gain < 0.97).then_some((*remedy, gain.sqrt())),
        }
    };
    if failure.has_joined && tried(&TubeRemedy::OneSection).is_some() {
        return Some(TubeRemedy::OneSection);
    }
    let tried: Vec<(TubeRemedy, f64)> = remedies.par_iter().filter_map(tried).collect();
    tried.into_iter().min_by(|a, b| a.1.total_cmp(&b.1)).map(|best| best.0)
}

/// The geometric mean of a tube's error, and a little of its size, over the later half of so many ticks.
/// Where it has failed sooner than an `earlier` one, it counts as much worse than that.
fn badness(failure: &Failure, earlier: &Failure, ticks: usize, scales: &[f64]) -> f64 {
    let at = |failure: &Failure, tick: usize| {
        let widths =
            |bounds: &[Interval]| bounds.iter().zip(scales).map(|(range, scale)| range.width() / scale).sum::<f64>();
        Some(failure.errors.get(tick)? + 0.01 * widths(failure.boxes.get(tick)?) + 1e-12)
    };
    let logarithm = |tick| at(failure, tick).or_else(|| Some(4.0 * at(earlier, tick)?)).map_or(0.0, pxfm::f_log);
    pxfm::f_exp((ticks / 2..ticks).map(logarithm).sum::<f64>() / (ticks - ticks / 2).max(1) as f64)
}
