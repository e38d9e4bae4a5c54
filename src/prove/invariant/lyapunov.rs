//! Quadratic functions that fall along the linearisation of a loop that settles.

use nalgebra::{DMatrix, DVector};

use super::coordinates::{jacobian, values_at};
use super::setting::GuessSetting;
use super::text;
use crate::kernel::invariant::{TermId, bit};

const MOST_VARIABLES: usize = 12;

/// Two such functions, as text, or none if the runs settle nowhere. The first has the shape of the set that the
/// starts and the disturbances reach, and the second falls as evenly as it can.
pub fn quadratics(setting: &GuessSetting) -> Vec<String> {
    linearised(setting).and_then(|linear| linear.quadratics(setting)).unwrap_or_default()
}

struct Linearised {
    variables: Vec<usize>,
    centre: Vec<f64>,
    /// The derivatives by the variables, and by the disturbances in units of their half ranges.
    by_state: DMatrix<f64>,
    by_disturbances: DMatrix<f64>,
}

/// The tick around a state that it keeps, which Newton's method finds from where the sampled runs end.
fn linearised(setting: &GuessSetting) -> Option<Linearised> {
    let (model, tick, terms) = (setting.model(), &setting.tick, &setting.tick.translator.terms);
    let next = |index: &usize| tick.after.slots[model.state()[*index].slot.index()];
    let watched = setting.straying.map(|slot| tick.after.slots[slot.index()]).into_iter().chain([tick.goes_on]);
    let mut read = watched.fold(0, |all, id| all | terms.facts(id).reads);
    for _ in model.state() {
        let known = read;
        read |= (0..model.state().len())
            .filter(|index| known & bit(*index) != 0)
            .fold(0, |all, index| all | terms.facts(next(&index)).reads);
    }
    let moves = |index: &usize| next(index) != tick.before.slots[model.state()[*index].slot.index()];
    let matters = |index: &usize| !model.state()[*index].is_discrete() && read & bit(*index) != 0;
    let variables: Vec<usize> = (0..model.state().len()).filter(matters).filter(moves).collect();
    (1..=MOST_VARIABLES).contains(&variables.len()).then_some(())?;
    let (n, moved) = (variables.len(), variables.iter().map(next).collect::<Vec<TermId>>());
    let usual = setting.usual(tick.translator.variables);
    let mut point: Vec<f64> = usual.iter().map(|range| range.middle()).collect();
    let speed = |step: &[Vec<f64>]| {
        variables.iter().map(|at| (step[1][*at] - step[0][*at]).abs() / usual[*at].width()).sum::<f64>()
    };
    let slowest = setting.runs().steps().min_by(|a, b| speed(a).total_cmp(&speed(b)))?;
    variables.iter().for_each(|at| point[*at] = slowest[0][*at]);
    // Between the sampled state and the fixed one, a guard may stop the motion.
    let mut by_state = jacobian(terms, &moved, &variables, &point, &usual);
    for _ in 0..8 {
        let change = DVector::from_iterator(
            n,
            values_at(terms, &moved, &point).into_iter().zip(&variables).map(|(to, at)| to - point[*at]),
        );
        let Some(step) = (DMatrix::identity(n, n) - &by_state).lu().solve(&change) else { break };
        variables.iter().zip(&step).for_each(|(at, step)| point[*at] += step);
        point.iter().all(|each| each.is_finite()).then_some(())?;
        let there = jacobian(terms, &moved, &variables, &point, &usual);
        by_state = if (DMatrix::identity(n, n) - &there).lu().is_invertible() { there } else { by_state };
    }
    let is_near = |at: &usize| {
        (point[*at] - setting.runs().hull[*at].middle()).abs()
            <= setting.runs().hull[*at].width() + 0.1 * usual[*at].width()
    };
    variables.iter().all(is_near).then_some(())?;
    let first = model.state().len() + setting.memory.len();
    let continuous = model.disturbances().iter().enumerate().filter(|each| !each.1.is_discrete());
    let disturbances: Vec<usize> = continuous.map(|each| first + each.0).collect();
    let mut by_disturbances = jacobian(terms, &moved, &disturbances, &point, &usual);
    by_disturbances
        .column_iter_mut()
        .zip(&disturbances)
        .for_each(|(mut column, at)| column *= usual[*at].width() / 2.0);
    let centre = variables.iter().map(|at| text::roundest(point[*at], 1e-7 * usual[*at].width())).collect();
    Some(Linearised { variables, centre, by_state, by_disturbances })
}

/// Σ Aᵏ Q (Aᵏ)ᵀ over all k, by doubling (Smith, 1968). `None` unless A is stable.
fn gramian(mut a: DMatrix<f64>, mut sum: DMatrix<f64>) -> Option<DMatrix<f64>> {
    for _ in 0..24 {
        sum += &a * &sum * a.transpose();
        a = &a * &a;
    }
    (a.iter().all(|each| each.abs() < 1e-9) && sum.iter().all(|each| each.is_finite())).then_some(sum)
}

impl Linearised {
    fn quadratics(&self, setting: &GuessSetting) -> Option<Vec<String>> {
        let (a, b, n) = (&self.by_state, &self.by_disturbances, self.variables.len());
        // The slowest decay, to within a factor of 2.
        let is_stable = |rate: &f64| gramian(a / (1.0 - rate), DMatrix::identity(n, n)).is_some();
        let rate = (1..18).map(|halvings| 0.5f64.powi(halvings)).find(is_stable)?;
        let reach = |(at, centre): (&usize, &f64)| {
            let hull = setting.runs().hull[*at];
            let [lo, hi] = setting.model().state()[*at].range();
            (hull.hi - centre).max(centre - hull.lo).max(1e-3 * (hi - lo))
        };
        let reaches = DVector::from_iterator(n, self.variables.iter().zip(&self.centre).map(reach));
        let mut spread = DMatrix::from_diagonal(&reaches.map(|reach| 0.01 * reach * reach));
        for (k, (at, centre)) in self.variables.iter().zip(&self.centre).enumerate() {
            spread[(k, k)] +=
                setting.runs().starts.iter().map(|start| (start[*at] - centre).powi(2)).fold(0.0, f64::max);
        }
        let reached = gramian(a / (1.0 - rate / 2.0), spread * rate + b * b.transpose() / rate)?.try_inverse();
        let even =
            gramian(a.transpose() / (1.0 - rate / 2.0), DMatrix::from_diagonal(&reaches.map(|reach| reach.powi(-2))));
        Some([reached, even].into_iter().flatten().take(n).filter_map(|p| self.written(setting, &p)).collect())
    }

    /// With the fewest digits that change its value nowhere by more than a small share.
    fn written(&self, setting: &GuessSetting, p: &DMatrix<f64>) -> Option<String> {
        let p = p / p[(0, 0)];
        let to_ball = p.clone().cholesky()?.l().try_inverse()?;
        let short = |digits| {
            DMatrix::from_fn(p.nrows(), p.ncols(), |i, j| {
                let factor = if i == j { 1.0 } else { 2.0 };
                let is_negligible = p[(i, j)].powi(2) < 1e-16 * p[(i, i)] * p[(j, j)];
                if is_negligible { 0.0 } else { text::rounded(factor * p[(i.min(j), i.max(j))], digits) / factor }
            })
        };
        let p = (2..12).map(short).find(|short| (&to_ball * (short - &p) * to_ball.transpose()).norm() < 0.005)?;
        let offset = |(at, centre): (&usize, &f64)| match &setting.model().state()[*at].name {
            name if *centre == 0.0 => name.clone(),
            name => format!("({name} {} {})", if *centre < 0.0 { "+" } else { "-" }, text::number(centre.abs())),
        };
        let offsets: Vec<String> = self.variables.iter().zip(&self.centre).map(offset).collect();
        let pairs = (0..offsets.len()).flat_map(|i| (i..offsets.len()).map(move |j| (i, j)));
        let monomial = |(i, j): (usize, usize)| {
            if i == j {
                (p[(i, i)], format!("{}^2", offsets[i]))
            } else {
                (2.0 * p[(i, j)], format!("{} * {}", offsets[i], offsets[j]))
            }
        };
        let monomials: Vec<(f64, String)> = pairs.map(monomial).collect();
        Some(text::sum(monomials.iter().map(|each| (each.0, each.1.as_str()))))
    }
}
