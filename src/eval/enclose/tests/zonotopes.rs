//! The bounds of a constrained zonotope, against its points.

use fastrand::Rng;

use crate::eval::enclose::{Combination, Row};
use crate::expr::Interval;

#[test]
fn a_range_holds_every_point_that_meets_the_constraints() {
    let (rng, mut tightened) = (&mut Rng::with_seed(0), 0);
    for _ in 0..2000 {
        // Small whole numbers and eighths keep the arithmetic here exact.
        let mut whole = |count: usize| (0..count).map(|_| f64::from(rng.i32(-4..=4))).collect::<Vec<f64>>();
        let (objective, rows) = (whole(6), [whole(6), whole(4), whole(5)]);
        let point: Vec<f64> = (0..6).map(|_| f64::from(rng.i32(-16..=16).clamp(-8, 8)) / 8.0).collect();
        let at_point = |row: &[f64]| 1.0 + row.iter().zip(&point).map(|(a, b)| a * b).sum::<f64>();
        let constraints = rows.map(|row| {
            let [below, above] = [(); 2].map(|()| rng.choice([0.0, 0.5, 100.0]).unwrap());
            let bounds = Interval::new(at_point(&row) - below, at_point(&row) + above);
            Row::new(1.0, row, bounds)
        });
        let sum = Combination::of(&Row::new(1.0, objective.clone(), Interval::ZERO));
        let range = sum.range(constraints.iter()).expect("the point meets the constraints");
        assert!(range.contains(at_point(&objective)), "{range:?}");
        tightened += u32::from(range.width() < 0.9 * sum.range([].iter()).unwrap().width());
    }
    assert!(tightened > 500, "only {tightened} ranges were tightened");
}

#[test]
fn one_constraint_is_used_in_full() {
    // With a + b ≤ 0, the greatest 3a + b is 2, at a = 1; the least is −4, as without it.
    let constraint = Row::new(0.0, vec![1.0, 1.0], Interval::new(-2.0, 0.0));
    let range = Combination::of(&Row::new(0.0, vec![3.0, 1.0], Interval::ZERO)).range([constraint].iter()).unwrap();
    assert!((range.lo + 4.0).abs() < 1e-9 && (range.hi - 2.0).abs() < 1e-9, "{range:?}");
}
