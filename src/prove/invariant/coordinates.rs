//! Chooses coordinates in which boxes fit an invariant well.
//!
//! For an ellipsoid they are the axes in which both it and its image under the linearised tick are aligned.
//! Otherwise each combination of variables that the invariant reads, such as `x2 - x1`, becomes a variable.

use nalgebra::{DMatrix, DVector};

use crate::expr::Interval;
use crate::kernel::invariant::{Enclosures, Shear, Term, TermId, Terms, bit, sheared};

pub struct Coordinates {
    pub shears: Vec<Shear>,
    /// For each new variable, the range in which its values mostly lie.
    pub usual: Vec<Interval>,
    pub is_quadratic: bool,
    /// The variables that the invariant no longer reads.
    pub unwatched: u64,
}

/// The one or two variables of which an atom is the product.
pub fn monomial(terms: &Terms, atom: TermId) -> Option<(usize, Option<usize>)> {
    let variable = |id| if let Term::Variable(index) = terms.term(id) { Some(*index) } else { None };
    match terms.factors(atom) {
        Some([a, b]) => Some((variable(a)?, Some(variable(b)?))),
        None => Some((variable(atom)?, None)),
    }
}

/// The values of some terms at a point.
pub fn values_at(terms: &Terms, ids: &[TermId], point: &[f64]) -> Vec<f64> {
    let mut there = Enclosures::over(point.iter().copied().map(Interval::point).collect());
    ids.iter()
        .map(|id| Some(there.range(terms, *id)).filter(|range| range.is_finite()).map_or(f64::NAN, Interval::middle))
        .collect()
}

/// The derivatives of some terms by some variables, from central differences.
pub fn jacobian(terms: &Terms, ids: &[TermId], by: &[usize], point: &[f64], usual: &[Interval]) -> DMatrix<f64> {
    let column = |variable: &usize| {
        let step = 1e-6 * usual[*variable].width().max(1e-100);
        let [lo, hi] = [-step, step].map(|step| {
            let mut moved = point.to_vec();
            moved[*variable] += step;
            values_at(terms, ids, &moved)
        });
        hi.into_iter().zip(lo).map(move |(hi, lo)| (hi - lo) / (2.0 * step))
    };
    DMatrix::from_iterator(ids.len(), by.len(), by.iter().flat_map(column))
}

impl Coordinates {
    /// `rooms` are numbers that the invariant keeps from being negative, and `next` is the state after a tick.
    pub fn choose(
        terms: &mut Terms,
        rooms: &[TermId],
        next: &[TermId],
        usual: &[Interval],
        bounded: &[usize],
    ) -> Option<Self> {
        let quadratic = rooms.iter().find_map(|room| Self::of_ellipsoid(terms, *room, next, usual));
        quadratic.or_else(|| Self::of_combinations(terms, rooms, usual, bounded))
    }

    fn of_ellipsoid(terms: &mut Terms, room: TermId, next: &[TermId], usual: &[Interval]) -> Option<Self> {
        // Each level of brackets takes one round.
        let room = (0..3).fold(room, |room, _| terms.multiplied_out(room));
        let Term::Sum(sum) = terms.term(room) else { return None };
        let monomials: Vec<_> = sum.parts.iter().map(|part| monomial(terms, part.0)).collect::<Option<_>>()?;
        let mut variables: Vec<usize> = monomials.iter().flat_map(|(i, j)| [Some(*i), *j]).flatten().collect();
        variables.sort_unstable();
        variables.dedup();
        let n = Some(variables.len()).filter(|n| *n > 1 && variables[n - 1] < next.len())?;
        // The room is constant + 2 bᵀx − xᵀPx.
        let (mut p, mut b, numbers) =
            (DMatrix::<f64>::zeros(n, n), DVector::<f64>::zeros(n), &terms.facts(room).numbers);
        let at = |variable: usize| variables.partition_point(|each| *each < variable);
        for ((i, j), weight) in monomials.into_iter().zip(numbers[1..].iter().map(|each| each.lo / 2.0)) {
            match j {
                Some(j) => [(at(i), at(j)), (at(j), at(i))].into_iter().for_each(|place| p[place] -= weight),
                None => b[at(i)] += weight,
            }
        }
        let factored = p.clone().cholesky()?;
        let centre = factored.solve(&b);
        let radius = Some((numbers[0].lo + b.dot(&centre)).sqrt()).filter(|radius| *radius > 0.0)?;
        let mut point: Vec<f64> = usual.iter().map(|range| range.middle()).collect();
        variables.iter().zip(&centre).for_each(|(variable, value)| point[*variable] = *value);
        let moved: Vec<TermId> = variables.iter().map(|variable| next[*variable]).collect();
        let (a, to_ball) =
            (jacobian(terms, &moved, &variables, &point, usual), factored.l().transpose().try_inverse()?);
        let image = Some((&a * &to_ball).transpose() * p * (a * &to_ball))
            .filter(|image| image.iter().all(|each| each.is_finite()));
        let turn = image.and_then(|image| image.try_symmetric_eigen(1e-12, 1000));
        let mut axes = turn.map_or(to_ball.clone(), |turn| to_ball * turn.eigenvectors);

        // Elimination writes the axes as a product of shears, up to their order and their lengths.
        let short = |factor: f64| super::text::rounded(factor, 8);
        let mut shears: Vec<Shear> = variables.iter().zip(&centre).map(|(i, by)| (*i, None, short(*by))).collect();
        for k in 0..n {
            axes.swap_columns(k, (k..n).max_by(|a, b| axes[(k, *a)].abs().total_cmp(&axes[(k, *b)].abs()))?);
            for i in k + 1..n {
                let factor = axes[(i, k)] / axes[(k, k)];
                (0..n).for_each(|j| axes[(i, j)] -= factor * axes[(k, j)]);
                shears.push((variables[i], Some(variables[k]), short(factor)));
            }
        }
        let mut usual = usual.to_vec();
        for k in (0..n).rev() {
            shears.extend((0..k).map(|i| (variables[i], Some(variables[k]), short(axes[(i, k)] / axes[(k, k)]))));
            let reach = super::text::rounded(1.02 * radius * axes[(k, k)].abs(), 3);
            usual[variables[k]] = Interval::new(-reach, reach);
        }
        shears.retain(|shear| shear.2 != 0.0);
        let is_sound = shears.iter().all(|shear| shear.2.is_finite()) && usual.iter().all(|range| range.is_finite());
        is_sound.then_some(Self { shears, usual, is_quadratic: true, unwatched: 0 })
    }

    fn of_combinations(terms: &mut Terms, rooms: &[TermId], usual: &[Interval], bounded: &[usize]) -> Option<Self> {
        let is_free = |index: &usize| !bounded.contains(index);
        let free_part = |id: TermId| -> Vec<(usize, f64)> {
            let Term::Sum(sum) = terms.term(id) else { return Vec::new() };
            let each = sum.parts.iter().zip(&terms.facts(id).numbers[1..]);
            let variables = each.filter_map(|(part, weight)| match monomial(terms, part.0)? {
                (index, None) if is_free(&index) => Some((index, super::text::rounded(weight.lo, 12))),
                _ => None,
            });
            variables.collect()
        };
        let all: Vec<Vec<TermId>> = rooms.iter().map(|room| terms.walk(*room)).collect();
        // A variable that some part bounds on its own is best left as it is.
        let alone = rooms
            .iter()
            .map(|room| terms.facts(*room).reads)
            .filter(|reads| reads.is_power_of_two())
            .fold(0, |a, b| a | b);
        let mut combinations: Vec<_> = all.concat().into_iter().map(free_part).collect();
        combinations.iter_mut().for_each(|each| each.retain(|part| alone & bit(part.0) == 0));
        combinations.iter_mut().for_each(|each| each.sort_by_key(|part| part.0));
        combinations.sort_by_key(Vec::len);
        let (mut shears, mut usual, mut pivots, mut others) = (Vec::new(), usual.to_vec(), 0, 0);
        for combination in combinations.iter().filter(|each| each.len() > 1) {
            let pivot = combination.iter().rfind(|part| others & bit(part.0) == 0);
            let Some(&(pivot, weight)) = pivot.filter(|_| combination.iter().all(|part| pivots & bit(part.0) == 0))
            else {
                continue;
            };
            for &(other, factor) in combination.iter().filter(|part| part.0 != pivot) {
                shears.push((pivot, Some(other), -factor / weight));
                usual[pivot] = usual[pivot] + Interval::point(factor / weight) * usual[other];
                others |= bit(other);
            }
            pivots |= bit(pivot);
        }
        let values = sheared(terms, &shears, &mut usual.clone()).filter(|_| !shears.is_empty())?;
        let read = rooms.iter().fold(0, |read, room| {
            let room = terms.substitute(*room, &values);
            read | terms.facts(room).reads
        });
        // Boxes gain nothing unless some variable drops out.
        (others & !read != 0).then_some(Self { shears, usual, is_quadratic: false, unwatched: others & !read })
    }
}
