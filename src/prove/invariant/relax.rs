//! Linear programs on the inequalities of a situation.

use super::simplex::LinearProgram;
use crate::expr::Interval;
use crate::kernel::invariant::{Enclosures, FormulaOutline, Taylor, Terms, position};

/// The sum of the inequalities that comes nearest to a contradiction.
pub struct Relaxation {
    pub weights: Vec<(usize, f64)>,
    /// The most by which the first inequality may hold where the others do. Below 0, they contradict each other.
    pub room: f64,
    /// The size of the first inequality's term.
    pub size: f64,
}

fn spread(model: &Taylor) -> f64 {
    model.coefficients[1..].iter().map(|each| each.abs()).sum()
}

/// The inequalities that have a model with some symbol and may fail in the box, each with its place and its sign.
fn open_inequalities<'a>(
    outline: &'a FormulaOutline,
    enclosures: &'a Enclosures,
) -> impl Iterator<Item = (usize, f64, &'a Taylor)> {
    outline.inequalities.iter().enumerate().filter_map(|(index, inequality)| {
        let enclosed = &enclosures.known[&inequality.term];
        let may_fail = if inequality.is_strict { enclosed.range.hi > 0.0 } else { enclosed.range.lo < 0.0 };
        let model = enclosed.model.as_ref().filter(|model| index == 0 || (may_fail && spread(model) > 0.0))?;
        Some((index, inequality.sign(), model))
    })
}

/// Takes each product of two symbols as a variable of its own (Sherali and Adams, 1990).
pub fn relax(outline: &FormulaOutline, enclosures: &Enclosures) -> Option<Relaxation> {
    let all: Vec<_> = open_inequalities(outline, enclosures).collect();
    let ((first, sign, goal), others) = (*all.first()?, &all[1..]);
    let mut ranges = vec![[-1.0, 1.0]; all.iter().map(|each| each.2.coefficients.len()).max()? - 1];
    for symbol in 1..=enclosures.symbols.len() {
        ranges.get_mut(position(symbol, symbol) - 1).into_iter().for_each(|square| square[0] = 0.0);
    }
    let unit = Some(spread(goal)).filter(|spread| *spread > 0.0).unwrap_or(1.0);
    let mut gains: Vec<f64> = goal.coefficients[1..].iter().map(|each| -sign * each / unit).collect();
    gains.resize(ranges.len(), 0.0);
    let mut program = LinearProgram::new(gains, ranges);
    for (_, sign, model) in others {
        let scale = sign / spread(model);
        let limit = model.error / spread(model) - scale * model.coefficients[0];
        program.require(model.coefficients[1..].iter().map(|each| scale * each), limit);
    }
    let optimum = program.solve();
    let priced = others.iter().zip(&optimum.multipliers).filter(|each| *each.1 > 1e-10);
    let priced = priced.map(|((index, _, model), price)| (*index, price * unit / spread(model)));
    let Some(point) = optimum.point else {
        return Some(Relaxation { weights: priced.collect(), room: -unit, size: unit });
    };
    let value = goal.coefficients[0] + goal.coefficients[1..].iter().zip(&point).map(|(a, y)| a * y).sum::<f64>();
    let weights = [(first, 1.0)].into_iter().chain(priced).collect();
    Some(Relaxation { weights, room: goal.error - sign * value, size: goal.size() })
}

/// A point of the box at which the inequalities are likely to hold, with the enclosures there.
/// It comes from a few steps of sequential linear programming. `usual` has a range for each variable.
pub fn likely_point(
    terms: &Terms,
    outline: &FormulaOutline,
    enclosures: &Enclosures,
    usual: &[Interval],
) -> Enclosures {
    const STEPS: usize = 4;
    // A face of the box may be left out of the set.
    const INSIDE: f64 = 1.0 - 1e-5;
    let inside = |(range, usual): (&Interval, &Interval)| match usual.middle() {
        _ if range.is_finite() && range.width() <= 1e3 * usual.width() => range.middle(),
        middle if range.lo < middle && middle < range.hi => middle,
        middle if middle <= range.lo => (range.lo + 0.1 * usual.width()).min(range.hi),
        _ => (range.hi - 0.1 * usual.width()).max(range.lo),
    };
    let mut point: Vec<Interval> = enclosures.bounds.iter().zip(usual).map(inside).map(Interval::point).collect();
    let (count, open) = (enclosures.symbols.len(), open_inequalities(outline, enclosures).collect::<Vec<_>>());
    let (mut symbols, mut there) = (vec![0.0; count], None::<Enclosures>);
    // If the polynomials leave no room, each inequality is given the benefit of its error.
    let mut is_lenient = false;
    for _ in 0..STEPS {
        // The last variable is the room that every inequality has.
        let gains = [vec![0.0; count], vec![1.0]].concat();
        let mut program = LinearProgram::new(gains, [vec![[-INSIDE, INSIDE]; count], vec![[-1e3, 1.0]]].concat());
        for (index, sign, model) in &open {
            let mut slopes = vec![0.0; count];
            for (j, row) in model.rows().enumerate() {
                slopes[j] += row[0];
                for (i, each) in row[1..].iter().enumerate() {
                    slopes[i] += each * symbols[j];
                    slopes[j] += each * symbols[i];
                }
            }
            let term = outline.inequalities[*index].term;
            let value = there.as_mut().map_or(model.coefficients[0], |there| there.range(terms, term).middle());
            let scale = sign / slopes.iter().map(|each| each.abs()).sum::<f64>();
            let limit = scale * (slopes.iter().zip(&symbols).map(|(a, y)| a * y).sum::<f64>() - value);
            let limit = limit + if is_lenient { 2.0 * scale.abs() * model.error } else { 0.0 };
            if limit.is_finite() {
                let need = if *index == 0 { 1.0 } else { 0.1 };
                program.require(slopes.iter().map(|each| scale * each).chain([need]), limit);
            }
        }
        let Some(found) = program.solve().point.filter(|found| found.iter().all(|each| each.is_finite())) else {
            break;
        };
        if found[count] < 0.0 && !is_lenient {
            is_lenient = true;
            continue;
        }
        symbols.copy_from_slice(&found[..count]);
        for (variable, symbol) in enclosures.symbols.iter().zip(&symbols) {
            let range = enclosures.bounds[*variable];
            point[*variable] =
                Interval::point((range.middle() + 0.5 * range.width() * symbol).clamp(range.lo, range.hi));
        }
        let at = there.insert(Enclosures::over(point.clone()));
        if found[count] < 0.0
            || open.iter().all(|each| at.truth(terms, outline.inequalities[each.0].conjunct) == Some(true))
        {
            break;
        }
    }
    there.unwrap_or_else(|| Enclosures::over(point))
}
