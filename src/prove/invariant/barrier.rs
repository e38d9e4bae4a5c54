//! Tilts and loosens a guard until it is an invariant.
//!
//! A barrier B is a weighted sum of the guard's terms, some variables and 1. Each state that a guess got wrong gives
//! a linear inequality in the weights, and the next guess is the analytic centre of them all (Goffin and Vial, 2002),
//! rounded. Where they contradict each other, it tries more terms, and in the end gives up.

use nalgebra::{DMatrix, DVector};

use super::guards::Multiples;
use super::setting::GuessSetting;
use super::simplex::LinearProgram;
use super::text::{self, Tightness};
use crate::expr::{ExprId, Unary};
use crate::kernel::invariant::bit;

/// Inequalities that leave less room than this are taken to contradict each other.
const LEAST_ROOM: f64 = 2e-5;
const MOST_TERMS: usize = 16;

#[derive(Clone, Debug)]
pub enum Lesson {
    Inside(Vec<f64>),
    Outside(Vec<f64>),
    /// B is no lower in the second state than in the first.
    Rises(Vec<f64>, Vec<f64>),
}

#[derive(Clone)]
pub struct Barrier {
    pub guard: Multiples,
    /// The sets of terms that are still to be tried. The last is in use.
    bases: Vec<Vec<(ExprId, String)>>,
    lessons: Vec<Lesson>,
    pub text: String,
}

impl Barrier {
    /// It has no text until it has learnt something.
    pub fn new(setting: &mut GuessSetting, guard: Multiples) -> Option<Self> {
        let own = guard.ids();
        let continuous = |index: &usize| !setting.model().state()[*index].is_discrete();
        let read: Vec<usize> =
            own.iter().filter_map(|id| setting.variables_of(*id)).flatten().filter(continuous).collect();
        // A variable that moves one of these, as a speed does a position, may have to count too.
        let terms = &setting.tick.translator.terms;
        let next = |index: &usize| setting.tick.after.slots[setting.model().state()[*index].slot.index()];
        let moving = read.iter().fold(0, |all, index| all | terms.facts(next(index)).reads);
        let is_moving = |index: &usize| read.contains(index) || moving & bit(*index) != 0;
        let near: Vec<usize> = (0..setting.model().state().len()).filter(continuous).filter(is_moving).collect();
        let feared = setting.obligation.obstacle.and_then(|id| setting.variables_of(id)).unwrap_or_default();
        let slots = setting.model().state_slots();
        let graph = &mut setting.scope.graph;
        let [read, near, feared] =
            [read, near, feared].map(|all| all.iter().map(|index| graph.read(slots[*index])).collect::<Vec<_>>());
        // A brake carries a robot as far as the square of its speed, and a damper as far as its size.
        let [squares, sizes] = [Unary::Power(2), Unary::Abs]
            .map(|op| near.iter().filter(|id| !feared.contains(id)).map(|id| graph.unary(op, *id)).collect::<Vec<_>>());
        let mut bases: Vec<Vec<(ExprId, String)>> = Vec::new();
        for ids in [vec![&own], vec![&own, &read], vec![&own, &near], vec![&own, &near, &squares], vec![&own, &sizes]] {
            let ids: indexmap::IndexSet<ExprId> = ids.into_iter().flatten().copied().collect();
            let is_new = bases.iter().all(|old| ids.iter().any(|id| old.iter().all(|term| term.0 != *id)));
            if is_new && ids.len() <= MOST_TERMS {
                bases.insert(
                    0,
                    ids.iter().map(|id| Some((*id, setting.write(*id, Tightness::Product)?))).collect::<Option<_>>()?,
                );
            }
        }
        Some(Self { guard, bases, lessons: Vec::new(), text: String::new() })
    }

    pub fn guard_holds(&self, setting: &GuessSetting, state: &Vec<f64>) -> bool {
        self.guard.of(&setting.values(&self.guard.ids(), [state])[0]) > 0.0
    }

    /// Takes in a lesson and guesses anew. If no guess fits, or it is the old one, nothing changes.
    pub fn learn(&mut self, setting: &GuessSetting, lesson: Lesson, work: &mut u64) -> bool {
        let mut wiser = self.clone();
        wiser.lessons.push(lesson);
        while !wiser.bases.is_empty() {
            *work += 400 + 10 * wiser.lessons.len() as u64;
            match wiser.fit(setting) {
                Some(text) if text == self.text => return false,
                Some(text) => {
                    *self = Self { text, ..wiser };
                    return true;
                }
                None => drop(wiser.bases.pop()),
            }
        }
        false
    }

    fn fit(&mut self, setting: &GuessSetting) -> Option<String> {
        let basis = self.bases.last()?;
        let (ids, n) = (basis.iter().map(|term| term.0).collect::<Vec<_>>(), basis.len());
        let reached: Vec<&Vec<f64>> = setting.runs().states().collect();
        let values = setting.values(&ids, reached.iter().copied());
        // Each term is scaled to about ±1 over the sampled runs.
        let scale = |term: usize| {
            let finite = || values.iter().map(|each| each[term]).filter(|value| value.is_finite());
            let (lo, hi) = (finite().fold(f64::INFINITY, f64::min), finite().fold(f64::NEG_INFINITY, f64::max));
            if lo < hi { (lo.midpoint(hi), (hi - lo) / 2.0) } else { (finite().next().unwrap_or(0.0), 1.0) }
        };
        let scales: Vec<(f64, f64)> = (0..n).map(scale).collect();
        let scaled = |values: &[f64]| {
            DVector::from_iterator(
                n + 1,
                values.iter().zip(&scales).map(|(value, by)| (value - by.0) / by.1).chain([1.0]),
            )
        };
        let row = |lesson: &Lesson| {
            let at = |state| scaled(&setting.values(&ids, [state])[0]);
            let row = match lesson {
                Lesson::Inside(state) => at(state),
                Lesson::Outside(state) => -at(state),
                Lesson::Rises(from, to) => at(to) - at(from),
            };
            row.try_normalize(1e-13).filter(|row| row.iter().all(|each| each.is_finite()))
        };
        let mut rows: Vec<DVector<f64>> = self.lessons.iter().filter_map(row).collect();
        // The guard's weightiest term keeps its sign.
        let heft = |term: &usize| (self.guard.terms[*term] * scales[*term].1).abs();
        let lead = (0..self.guard.terms.len()).max_by(|a, b| heft(a).total_cmp(&heft(b)))?;
        rows.push(DVector::from_fn(n + 1, |term, _| if term == lead { self.guard.terms[lead].signum() } else { 0.0 }));
        let reached_rows: Vec<DVector<f64>> = values.iter().map(|values| scaled(values).normalize()).collect();
        let centre = loop {
            let centre = analytic_centre(&rows)?;
            let lowest = reached_rows.iter().map(|row| row.dot(&centre)).enumerate().min_by(|a, b| a.1.total_cmp(&b.1));
            let Some((index, _)) = lowest.filter(|lowest| lowest.1 <= 0.0) else { break centre };
            rows.push(reached_rows[index].clone());
            self.lessons.push(Lesson::Inside(reached[index].clone()));
        };

        // The first term keeps the guard's weight, unless it has dropped out.
        let kept = (0..=lead)
            .find(|term| centre[*term] * self.guard.terms[*term].signum() > 0.1 * centre[lead].abs())
            .unwrap_or(lead);
        let unit = text::rounded((self.guard.terms[kept] / self.guard.terms[0]).abs(), 6) * scales[kept].1
            / centre[kept].abs();
        let weights = shortened(&rows, &(centre * unit), &scales, kept, &self.guard);
        let sign = weights.iter().find(|weight| **weight != 0.0)?.signum();
        let left = text::sum(weights.iter().zip(basis).map(|(weight, term)| (sign * weight, term.1.as_str())));
        Some(format!("{left} {} {}", if sign > 0.0 { ">=" } else { "<=" }, text::number(-sign * weights[n])))
    }
}

/// The weights of the unscaled terms and of 1, each with few digits, that leave each row much of the room that
/// `centre` does. As each is fixed, the constant follows so that the middle of the runs keeps its value.
fn shortened(
    rows: &[DVector<f64>],
    centre: &DVector<f64>,
    scales: &[(f64, f64)],
    kept: usize,
    guard: &Multiples,
) -> Vec<f64> {
    let (n, mut now) = (scales.len(), centre.clone());
    let mut weights = vec![0.0; n + 1];
    for (turn, term) in (0..n).rev().chain([n]).enumerate() {
        let share = 1.0 - 0.6 * (turn + 1) as f64 / (n + 1) as f64;
        let (mut below, mut above) = (f64::INFINITY, f64::INFINITY);
        for row in rows {
            let reach = (row.dot(&now) - share * row.dot(centre)).max(0.0) / row[term].abs();
            if row[term] > 0.0 { below = below.min(reach) } else { above = above.min(reach) }
        }
        let (offset, scale) = match scales.get(term) {
            Some(by) => (0.0, by.1),
            None => (weights.iter().zip(scales).map(|(weight, by)| weight * by.0).sum(), 1.0),
        };
        let most = centre.amax();
        let (lo, hi) = ((now[term] - below.min(most) - offset) / scale, (now[term] + above.min(most) - offset) / scale);
        let own = guard.terms.get_index(term).map(|own| text::rounded(own.1 / guard.terms[0].abs(), 6));
        weights[term] = match own.filter(|own| term == kept || (lo..=hi).contains(own)) {
            Some(own) => own,
            None => text::roundest(lo.midpoint(hi), (hi - lo) / 2.0),
        };
        now[term] = weights[term] * scale + offset;
    }
    weights
}

/// The direction that is farthest inside all the half-spaces, by the sum of the logarithms. `None` if they leave no room.
fn analytic_centre(rows: &[DVector<f64>]) -> Option<DVector<f64>> {
    let n = rows[0].len();
    let mut program = LinearProgram::new([vec![0.0; n], vec![1.0]].concat(), vec![[-1.0, 1.0]; n + 1]);
    rows.iter().for_each(|row| program.require(row.iter().map(|each| -each).chain([1.0]), 0.0));
    let mut centre = DVector::from_column_slice(&program.solve().point?[..n]);
    rows.iter().all(|row| row.dot(&centre) > LEAST_ROOM).then_some(())?;
    // Damped Newton steps on m |θ|² / 2 − Σ ln(row · θ), which is least on the unit sphere.
    for _ in 0..60 {
        let (mut gradient, mut hessian) = (&centre * rows.len() as f64, DMatrix::identity(n, n) * rows.len() as f64);
        for row in rows {
            let room = row.dot(&centre);
            gradient.axpy(-1.0 / room, row, 1.0);
            hessian.ger(1.0 / (room * room), row, row, 1.0);
        }
        let Some(step) = hessian.cholesky().map(|factored| factored.solve(&gradient)) else { break };
        let decrement = step.dot(&gradient).sqrt();
        if decrement.is_nan() || decrement < 0.05 {
            break;
        }
        centre -= step / (1.0 + decrement);
    }
    Some(centre)
}
