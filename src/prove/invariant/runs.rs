//! A few sampled runs, which guesses are fitted to and pictures show.

use fastrand::Rng;

use crate::eval::Point;
use crate::expr::Interval;
use crate::model::Extent;
use crate::tick::{Machine, Obligation};

const STARTS: usize = 200;
const RUNS: usize = 48;
const MOST_TICKS: u64 = 400;
const MOST_STEPS: usize = 1500;

pub struct SampledRuns {
    pub starts: Vec<Vec<f64>>,
    /// The states of some runs, tick by tick.
    pub paths: Vec<Vec<Vec<f64>>>,
    /// The range of each variable over all those.
    pub hull: Vec<Interval>,
}

/// The least and the greatest starting value.
pub fn span(extent: &Extent) -> [f64; 2] {
    match extent {
        Extent::Pinned(only) => [only.value; 2],
        Extent::Range(ends) => ends.map(|end| end.value),
        Extent::Values(values) => {
            [f64::min, f64::max].map(|pick| values.iter().map(|each| each.value).fold(f64::NAN, pick))
        }
    }
}

impl SampledRuns {
    /// The disturbances are extreme, and are held for a tick, for some ticks or for ever.
    pub fn new(obligation: &Obligation, machine: &Machine, horizon: u64) -> Self {
        let (model, mut rng) = (&obligation.model, Rng::with_seed(0));
        let (starts, slots) = (starts(obligation, &mut rng), model.state_slots());
        let follow = |(index, start): (usize, &Vec<f64>)| {
            let (mut point, mut path) = (machine.start(start), vec![start.clone()]);
            for tick in 0..horizon.min(MOST_TICKS) {
                if tick == 0 || rng.f64() < [1.0, 0.05, 0.0][index % 3] {
                    model
                        .disturbances()
                        .iter()
                        .for_each(|each| point.set(each.slot, each.range()[usize::from(rng.bool())]));
                }
                if machine.tick(&mut point).is_some() {
                    break;
                }
                path.push(point.get_all(&slots));
            }
            path
        };
        let paths: Vec<Vec<Vec<f64>>> = starts.iter().take(RUNS).enumerate().map(follow).collect();
        let range = |(at, extent): (usize, &Extent)| {
            let values = starts.iter().chain(paths.iter().flatten()).map(|state| Interval::point(state[at]));
            values.reduce(Interval::hull).unwrap_or(Interval::new(span(extent)[0], span(extent)[1]))
        };
        Self { hull: obligation.starts.extents.iter().enumerate().map(range).collect(), starts, paths }
    }

    /// The states before and after some of the ticks after which a run went on, the last of each run among them.
    pub fn steps(&self) -> impl Iterator<Item = &[Vec<f64>]> {
        let stride = self.paths.iter().map(Vec::len).sum::<usize>() / MOST_STEPS + 1;
        self.paths.iter().flat_map(move |path| path.windows(2).rev().step_by(stride))
    }

    pub fn states(&self) -> impl Iterator<Item = &Vec<f64>> {
        self.starts.iter().chain(self.steps().map(|step| &step[1]))
    }
}

/// Starts, many of them on the faces of their box and at the edge of `from`.
fn starts(obligation: &Obligation, rng: &mut Rng) -> Vec<Vec<f64>> {
    let (region, slots) = (&obligation.starts, obligation.model.state_slots());
    let mut point = Point::new(obligation.model.graph());
    let mut is_start = |state: &[f64]| {
        point.set_all(&slots, state);
        region.from.is_none_or(|from| point.holds(from))
    };
    let mut starts: Vec<Vec<f64>> = Vec::new();
    for index in 0..20_000 {
        let on_face = [0.0, 0.3, 0.6, 1.0][index % 4];
        let value = |extent: &Extent| match (extent, span(extent)) {
            (Extent::Values(values), _) => values[rng.usize(..values.len())].value,
            (_, [lo, hi]) if index == 0 => lo.midpoint(hi),
            (_, ends) if rng.f64() < on_face => ends[usize::from(rng.bool())],
            (_, [lo, hi]) => (lo + rng.f64() * (hi - lo)).min(hi),
        };
        let mut outside: Vec<f64> = region.extents.iter().map(value).collect();
        if is_start(&outside) {
            starts.push(outside);
        } else if let Some(mut inside) = rng.choice(&starts[..starts.len().min(8)]).cloned() {
            for _ in 0..30 {
                let between = |at: usize| match region.extents[at] {
                    Extent::Range(_) => inside[at].midpoint(outside[at]),
                    _ => inside[at],
                };
                let middle: Vec<f64> = (0..inside.len()).map(between).collect();
                if is_start(&middle) { inside = middle } else { outside = middle }
            }
            starts.push(inside);
        }
        if starts.len() == STARTS {
            break;
        }
    }
    starts
}
