//! What a picture of a map shows, as plain arrays indexed `[x, y]`.

use ndarray::Array2;

use super::first_tick::{FirstTick, Obstacle};
use super::path::Path;
use super::{ChanceLayers, Map, Survey};
use crate::analysis::{Outcome, Plane};

/// A map over its two axes. A cell of several starts holds the worst of them, and one of none is `None` or NaN.
#[derive(Clone, Debug)]
pub(crate) struct Layers {
    pub plane: Plane,
    pub outcome: Array2<Option<Outcome>>,
    /// Seconds to Success, where that is the outcome.
    pub time: Array2<f32>,
    pub slowest: Option<Path>,
    pub first_tick: FirstTick,
    pub check: Option<CheckLayers>,
    /// With several runs from each start.
    pub chance: Option<ChanceLayers>,
}

#[derive(Clone, Debug)]
pub(crate) struct CheckLayers {
    pub violated: Array2<Option<bool>>,
    pub margin: Option<Array2<f32>>,
    /// The run from the summary's `worst` start.
    pub worst: Option<Path>,
    pub obstacle: Option<Obstacle>,
}

impl Map {
    pub(crate) fn layers(&self) -> Layers {
        let Self { plane, survey, .. } = self;
        let badness = |(outcome, ticks): &(Outcome, u32)| match outcome {
            Outcome::Success => (0, *ticks),
            Outcome::Running => (1, 0),
            Outcome::Failure => (2, 0),
            Outcome::Diverged => (3, 0),
        };
        let ends = self.outcome.iter().zip(&self.ticks).map(|(outcome, ticks)| Some(((*outcome)?, *ticks)));
        let ends = plane.gather(ends, |a, b| std::cmp::max_by_key(a, b, badness));
        let seconds = |end: &Option<(Outcome, u32)>| match end {
            Some((Outcome::Success, ticks)) => (f64::from(*ticks) * survey.tree.dt()) as f32,
            _ => f32::NAN,
        };
        let slowest = self.notable.slowest.map(|index| self.run(index));
        Layers {
            plane: plane.clone(),
            outcome: ends.map(|end| end.map(|end| end.0)),
            time: ends.map(seconds),
            first_tick: FirstTick::new(&survey.tree, plane, slowest.as_ref()),
            slowest,
            check: self.check_layers(),
            chance: self.chance_layers(),
        }
    }

    /// The plain run of this index.
    pub(crate) fn run(&self, index: u64) -> Path {
        Path::new(&self.survey.rollouts(), index, None)
    }

    fn check_layers(&self) -> Option<CheckLayers> {
        let (Self { plane, survey, .. }, violated) = (self, self.violated.as_ref()?);
        let Survey { judge, tree, .. } = &**survey;
        let watcher = &judge.as_ref()?.watcher;
        let watched = survey.watched_rollouts()?;
        let worst = self.notable.worst.map(|index| Path::new(&watched, index, watcher.least_margin));
        let violated = violated.iter().zip(&self.outcome).map(|(violated, outcome)| outcome.map(|_| *violated));
        let margin = self.margin.as_ref().map(|margin| {
            let margins = margin.iter().map(|margin| (!margin.is_nan()).then_some(*margin as f32));
            plane.gather(margins, f32::min).map(|least| least.unwrap_or(f32::NAN))
        });
        Some(CheckLayers {
            violated: plane.gather(violated, |a, b| a || b),
            margin,
            obstacle: Obstacle::new(&tree.model, watcher, plane, worst.as_ref()),
            worst,
        })
    }
}
