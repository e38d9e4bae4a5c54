//! The part of `safeguards` that is about states, not runs: how far the success region is from trouble.

use fastrand::Rng;

use super::judge::{Counterexample, Judge, Violation};
use super::space::{StartSpace, difference, last_where, nominal_disturbances};
use crate::eval::Point;
use crate::expr::{Constant, ExprId};
use crate::model::{Domain, Extent, Model, OutOfRange, Region, ResolvedVariable};
use crate::progress::Progress;
use crate::tick::{Clearance, Stop};

const POINTS: usize = 8192;
/// Points of each set among which the nearest pairs are sought.
const COMPARED: usize = 600;
const PAIRS: usize = 6;
const STEPS: usize = 1500;

pub struct SampledClearance {
    /// `None` if no success state, or no state but starts, was found.
    pub max_step: Option<f64>,
    pub counterexample: Option<Counterexample>,
}

/// The sets that the claim speaks of.
struct SampledSets<'a> {
    judge: &'a Judge<'a>,
    /// X, where later trees stay.
    inside: StartSpace<'a>,
    /// The check's own starts, against which a witness is replayed.
    starts: StartSpace<'a>,
    /// The starts as the options have moved them.
    moved: StartSpace<'a>,
    /// Once it is cancelled, no more states are found to be successes.
    progress: Progress,
}

impl Judge<'_> {
    fn sets(&self) -> Option<(SampledSets<'_>, f64)> {
        let Clearance { step, inside } = self.obligation.clearance?;
        let starts = &self.model.resolved_check(&self.check.name).ok()?.region;
        let extent = |(variable, start): (&ResolvedVariable, &Extent)| match (&variable.domain, start) {
            (Domain::Values { values, .. }, _) => Extent::Values(values.clone()),
            // `inside` may reach past the ranges, so the search does too.
            (Domain::Range { ends: [lo, hi], .. }, Extent::Range([first, last]))
                if inside.is_some() && variable.bounds == OutOfRange::Free =>
            {
                let beyond = (0.25 * (hi.value - lo.value)).max(2.0 * step.value);
                let ends = [lo.value.min(first.value) - beyond, hi.value.max(last.value) + beyond];
                Extent::Range(ends.map(|end| Constant { value: end.clamp(f64::MIN / 2.0, f64::MAX / 2.0), ..*lo }))
            }
            (Domain::Range { ends, .. }, _) => Extent::Range(*ends),
        };
        let extents = self.model.state().iter().zip(&starts.extents).map(extent).collect();
        let [inside, starts, moved] = [Region::new(extents, inside), starts.clone(), self.check.region.clone()]
            .map(|each| StartSpace::new(self.model, each));
        Some((SampledSets { judge: self, inside, starts, moved, progress: Progress::default() }, step.value))
    }

    /// `None` unless the claim is `safeguards`.
    pub fn clearance(&self, rng: &mut Rng, progress: &Progress) -> Option<SampledClearance> {
        let mut sets = SampledSets { progress: progress.clone(), ..self.sets()?.0 };
        let mut points = sets.inside.landmarks(POINTS, rng);
        points.extend(sets.starts.landmarks(POINTS / 4, rng));
        rng.shuffle(&mut points);
        let successes: Vec<&Vec<f64>> = points.iter().filter(|point| sets.is_success(point)).collect();
        let strays: Vec<&Vec<f64>> = points.iter().filter(|point| sets.is_stray(point)).collect();

        let nearest_stray = |success: &&Vec<f64>| {
            let pair = |stray: &&Vec<f64>| (distance(self.model, success, stray), [success.to_vec(), stray.to_vec()]);
            let gap = |stray| distance(self.model, success, stray);
            let gaps = strays.iter().take(COMPARED).map(|stray| (gap(stray), stray));
            gaps.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, stray)| pair(stray))
        };
        let mut pairs: Vec<_> = successes.iter().take(COMPARED).filter_map(nearest_stray).collect();
        pairs.extend(
            successes.iter().find(|each| sets.is_stray(each)).map(|both| (0.0, [both.to_vec(), both.to_vec()])),
        );
        pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
        let narrowed = pairs.into_iter().take(PAIRS).map(|(_, pair)| sets.narrow(pair, rng));
        let nearest = narrowed.min_by(|a, b| a.0.total_cmp(&b.0));

        let unsafe_success = sets.nearest_to_obstacle(&successes, self.obligation.obstacle?, rng);
        let hit = unsafe_success.and_then(|state| self.counterexample(&state, |_| nominal_disturbances(self.model), 0));
        Some(SampledClearance {
            max_step: if hit.is_some() { Some(0.0) } else { nearest.as_ref().map(|pair| pair.0) },
            counterexample: hit.or_else(|| sets.rounded(nearest?.1)),
        })
    }

    /// The two states as a counterexample, if one is a success, the other is no start, and a step joins them.
    pub fn exposure(&self, success: &[f64], neighbour: &[f64]) -> Option<Counterexample> {
        let (mut sets, step) = self.sets()?;
        let distance = distance(self.model, success, neighbour);
        (distance <= step && sets.is_success(success) && sets.is_stray(neighbour)).then(|| Counterexample {
            start: success.to_vec(),
            disturbances: vec![nominal_disturbances(self.model)],
            draws: vec![Default::default()],
            ticks: 0,
            violation: Violation::Exposed { neighbour: neighbour.to_vec(), distance },
            cycle_slice: None,
        })
    }
}

impl SampledSets<'_> {
    fn is_success(&mut self, state: &[f64]) -> bool {
        let machine = self.judge.tree.runs();
        !self.progress.is_cancelled()
            && self.inside.contains(state)
            && machine.tick(&mut machine.start(state)) == Some(&Stop::Success)
    }

    /// Whether a later tree may come to this state, although it is no start.
    fn is_stray(&mut self, state: &[f64]) -> bool {
        self.inside.contains(state) && !self.starts.contains(state) && !self.moved.contains(state)
    }

    /// Moves a success state and a stray one together: each towards the other, and both along their edges.
    fn narrow(&mut self, mut pair: [Vec<f64>; 2], rng: &mut Rng) -> (f64, [Vec<f64>; 2]) {
        let (model, extents) = (self.judge.model, self.inside.region.extents.clone());
        let mut least = distance(model, &pair[0], &pair[1]);
        for step in 0..STEPS {
            let mut moved = pair.clone();
            let (radius, seed) = (0.5f64.powi(rng.i32(1..20)), rng.u64(..));
            for side in [&[0][..], &[1], &[0, 1]][step % 3] {
                moved[*side] = self.inside.near(&pair[*side], radius, &mut Rng::with_seed(seed));
            }
            if !self.is_success(&moved[0]) || !self.is_stray(&moved[1]) {
                continue;
            }
            if step % 8 == 0 {
                moved[0] = last_where(&extents, &moved[0], &moved[1], |state| self.is_success(state));
                moved[1] = last_where(&extents, &moved[1], &moved[0], |state| self.is_stray(state));
            }
            let gap = distance(model, &moved[0], &moved[1]);
            if gap <= least {
                (least, pair) = (gap, moved);
            }
        }
        (least, pair)
    }

    /// The pair as a counterexample in numbers as round as will do, if it is one.
    fn rounded(&self, mut pair: [Vec<f64>; 2]) -> Option<Counterexample> {
        let mut found = self.judge.exposure(&pair[0], &pair[1])?;
        for (index, side) in (0..pair[0].len()).flat_map(|index| [(index, 0), (index, 1)]) {
            for rounded in self.inside.roundings(index, pair[side][index]) {
                let mut rounder = pair.clone();
                rounder[side][index] = rounded;
                if let Some(simpler) = self.judge.exposure(&rounder[0], &rounder[1]) {
                    (found, pair) = (simpler, rounder);
                    break;
                }
            }
        }
        Some(found)
    }

    /// The success state with the least margin that a local search finds.
    fn nearest_to_obstacle(&mut self, successes: &[&Vec<f64>], obstacle: ExprId, rng: &mut Rng) -> Option<Vec<f64>> {
        let (mut graph, slots) = (self.judge.model.graph().clone(), self.judge.model.state_slots());
        let margin = graph.margin(obstacle);
        let mut point = Point::new(&graph);
        let mut scored = |state: Vec<f64>| {
            point.set_all(&slots, &state);
            (if point.holds(obstacle) { f64::NEG_INFINITY } else { point.value(margin).min(f64::INFINITY) }, state)
        };
        let mut best = successes.iter().map(|state| scored(state.to_vec())).min_by(|a, b| a.0.total_cmp(&b.0))?;
        for _ in 0..STEPS {
            let next = scored(self.inside.near(&best.1, 0.5f64.powi(rng.i32(1..40)), rng));
            if next.0 < best.0 && self.is_success(&next.1) {
                best = next;
            }
        }
        Some(best.1)
    }
}

/// Euclidean over the continuous variables, the short way round a wrap.
fn distance(model: &Model, from: &[f64], to: &[f64]) -> f64 {
    let continuous = model.state().iter().enumerate().filter(|(_, variable)| !variable.is_discrete());
    continuous.fold(0.0, |sum, (index, each)| sum + difference(each, from[index], to[index]).powi(2)).sqrt()
}
