//! Where in the state space a tree does better or worse than another.

use ndarray::Array2;

use crate::analysis::Outcome;
use crate::analysis::map::Map;

/// How a start fares under a tree, against the first tree. A cell shows the greatest of its starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Change {
    GoodInBoth,
    BadInBoth,
    Better,
    Worse,
}

impl Change {
    fn new(was_good: bool, is_good: bool) -> Self {
        match (was_good, is_good) {
            (true, true) => Self::GoodInBoth,
            (false, false) => Self::BadInBoth,
            (false, true) => Self::Better,
            (true, false) => Self::Worse,
        }
    }

    /// For each start that has a run, with Success as the good outcome.
    pub(super) fn of_successes<'a>(first: &'a Map, other: &'a Map) -> impl Iterator<Item = Option<Self>> + 'a {
        let outcomes = first.outcome.iter().zip(&other.outcome);
        outcomes.map(|(was, is)| Some(Self::new((*was)? == Outcome::Success, (*is)? == Outcome::Success)))
    }
}

/// Pictures over the comparison's plane. One that would show no difference is left out.
#[derive(Clone, Debug)]
pub(crate) struct Difference {
    pub successes: Option<Array2<Option<Change>>>,
    pub violations: Option<Array2<Option<Change>>>,
    /// The seconds saved where both succeed, and NaN elsewhere. A cell shows the largest change.
    pub time_saved: Option<Array2<f64>>,
    /// With several runs from each start, the change in the probability of success. It replaces the others,
    /// and is left out if it is all noise.
    pub probability: Option<Array2<f64>>,
}

impl Difference {
    pub(super) fn new(first: &Map, other: &Map) -> Self {
        let (plane, dt) = (&first.plane, first.survey.tree.dt());
        if first.survey.starts.runs_each() > 1 {
            // So many standard errors that noise hardly makes them in any cell.
            const SIGNIFICANT: f64 = 5.0;
            let count = |change| [f64::from(change == Change::Better), f64::from(change == Change::Worse), 1.0];
            let counts = Change::of_successes(first, other).map(|change| change.map(count));
            let sums = plane.gather(counts, |a, b| [a[0] + b[0], a[1] + b[1], a[2] + b[2]]);
            let means = sums.mapv(|sum| sum.map_or(f64::NAN, |[gained, lost, runs]| (gained - lost) / runs));
            let differs = |[gained, lost, _]: &[f64; 3]| (gained - lost).abs() > SIGNIFICANT * (gained + lost).sqrt();
            let whole = sums.iter().flatten().fold([0.0; 3], |all, sum| [all[0] + sum[0], all[1] + sum[1], 0.0]);
            let is_shown = !plane.axes.is_empty() && (differs(&whole) || sums.iter().flatten().any(differs));
            return Self {
                successes: None,
                violations: None,
                time_saved: None,
                probability: is_shown.then_some(means),
            };
        }
        let differs = |cells: &Array2<Option<Change>>| cells.iter().any(|cell| *cell >= Some(Change::Better));
        let violations = first.violated.as_ref().zip(other.violated.as_ref()).map(|(was, is)| {
            let runs = first.outcome.iter().zip(was.iter().zip(is));
            plane.gather(runs.map(|(run, (was, is))| run.map(|_| Change::new(!was, !is))), Ord::max)
        });
        let saved =
            Change::of_successes(first, other).zip(first.ticks.iter().zip(&other.ticks)).map(|(change, (was, is))| {
                (change? == Change::GoodInBoth).then(|| (f64::from(*was) - f64::from(*is)) * dt)
            });
        let saved = plane.gather(saved, |a, b| if b.abs() > a.abs() { b } else { a });
        Self {
            probability: None,
            successes: Some(plane.gather(Change::of_successes(first, other), Ord::max)).filter(differs),
            violations: violations.filter(differs),
            time_saved: saved
                .iter()
                .flatten()
                .any(|saved| *saved != 0.0)
                .then(|| saved.mapv(|s| s.unwrap_or(f64::NAN))),
        }
    }
}
