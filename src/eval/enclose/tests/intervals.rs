//! Intervals hold every real value, are refused where there is none, and are no wider than they must be.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use fastrand::Rng;

use super::oracle::{Oracle, Precise, lies_in, real};
use super::{BINARY, UNARY};
use crate::expr::{Binary, Interval, Unary};

/// Where rounding, underflow, overflow, a pole or the end of a domain lies in wait.
fn edges() -> Vec<f64> {
    let small = [0.0, 5e-324, 1.5e-323, f64::MIN_POSITIVE, 1e-290, 1e-162, 1e-17, f64::EPSILON, 0.1, 0.5];
    let middling = [1f64.next_down(), 1.0, 1f64.next_up(), FRAC_PI_2, FRAC_PI_2.next_up(), 2.0, 3.0, PI, TAU, 19.1];
    let large = [709.78, 709.79, 745.2, 94906267.0, 2f64.powi(53) - 1.0, 2f64.powi(53), 1e22, 1.4e154, 1e300, f64::MAX];
    [small, middling, large].concat().into_iter().flat_map(|x| [x, -x]).collect()
}

fn any_number(rng: &mut Rng) -> f64 {
    match rng.u32(..8) {
        0 => rng.choice(edges()).unwrap(),
        1 => f64::from(rng.i32(-16..=16)) / 4.0,
        2 => (2.0 * rng.f64() - 1.0) * 10f64.powi(rng.i32(-20..20)),
        3 | 4 => 2.0 * rng.f64() - 1.0,
        _ => 16.0 * rng.f64() - 8.0,
    }
}

fn any_interval(rng: &mut Rng) -> Interval {
    let a = any_number(rng);
    let b = match rng.u32(..4) {
        0 => a,
        1 => a + rng.f64() * 0.5f64.powi(rng.i32(0..50)),
        2 => a + 2.0 * rng.f64(),
        _ => any_number(rng),
    };
    Interval::new(a.min(b), a.max(b))
}

/// The ends, a point between them, and some at which a function may turn or jump.
fn points(range: Interval, rng: &mut Rng) -> Vec<f64> {
    let share = rng.f64();
    let between = range.lo * share + range.hi * (1.0 - share);
    let mut points = vec![range.lo, range.hi, between, 0.0, between.round(), (between / FRAC_PI_2).round() * FRAC_PI_2];
    points.retain(|x| range.contains(*x));
    points.dedup();
    points
}

#[track_caller]
fn assert_encloses(range: Option<Interval>, value: impl FnOnce() -> Option<Precise>, case: impl std::fmt::Debug) {
    if let Some(range) = range {
        let value = value().unwrap_or_else(|| panic!("{case:?} has no value, but the range {range:?}"));
        assert!(lies_in(&value, range), "{case:?} is {value}, outside {range:?}");
    }
}

#[test]
fn edge_values_are_enclosed() {
    let mut oracle = Oracle::new();
    for x in edges() {
        for op in UNARY {
            assert_encloses(Interval::point(x).unary(op), || oracle.unary(op, &real(x)), (op, x));
        }
        for (y, op) in edges().into_iter().flat_map(|y| BINARY.map(|op| (y, op))) {
            let range = Interval::point(x).binary(op, Interval::point(y));
            assert_encloses(range, || oracle.binary(op, &real(x), &real(y)), (op, x, y));
        }
    }
}

#[test]
fn unary_operations_enclose_every_point() {
    let (mut oracle, rng) = (Oracle::new(), &mut Rng::with_seed(1));
    for op in UNARY.repeat(150) {
        let range = any_interval(rng);
        for x in points(range, rng) {
            assert_encloses(range.unary(op), || oracle.unary(op, &real(x)), (op, x, range));
        }
    }
}

#[test]
fn binary_operations_enclose_every_point() {
    let (mut oracle, rng) = (Oracle::new(), &mut Rng::with_seed(2));
    for op in BINARY.repeat(150) {
        let (a, b) = (any_interval(rng), any_interval(rng));
        let ys = points(b, rng);
        for (x, y) in points(a, rng).into_iter().flat_map(|x| ys.iter().map(move |y| (x, *y))) {
            assert_encloses(a.binary(op, b), || oracle.binary(op, &real(x), &real(y)), (op, x, y, a, b));
        }
    }
}

#[test]
fn wrapping_encloses_every_point() {
    let (mut oracle, rng) = (Oracle::new(), &mut Rng::with_seed(3));
    let pi = oracle.pi();
    for _ in 0..500 {
        let range = any_interval(rng);
        for x in points(range, rng) {
            let [by_pi, by_three] = [[-Interval::PI, Interval::PI], [-1.0, 2.0].map(Interval::point)];
            assert_encloses(range.wrap(by_pi[0], by_pi[1]), || oracle.wrap(&real(x), &pi.neg(), &pi), (x, range));
            let wrapped = || oracle.wrap(&real(x), &real(-1.0), &real(2.0));
            assert_encloses(range.wrap(by_three[0], by_three[1]), wrapped, (x, range));
        }
    }
}

#[test]
fn a_pole_between_the_ends_is_seen() {
    let around = |x: f64| Interval::new(x - 0.1, x + 0.1);
    for odd in [-3.0, -1.0, 1.0, 3.0, 1e9 + 1.0] {
        assert_eq!(around(odd * FRAC_PI_2).unary(Unary::Tan), None);
    }
    assert_eq!(Interval::new(FRAC_PI_2, FRAC_PI_2.next_up()).unary(Unary::Tan), None);
    assert_eq!(around(0.0).binary(Binary::Pow, Interval::point(-2.0)), None);
    assert_eq!(Interval::point(-2.0).binary(Binary::Pow, Interval::new(1.0, 2.0)), None);
}

#[test]
fn points_stay_narrow_and_exact_results_stay_points() {
    let rng = &mut Rng::with_seed(4);
    for _ in 0..100 {
        let [x, y] = [(); 2].map(|()| Interval::point(0.1 + 0.8 * rng.f64()));
        let erf = Unary::Activation(crate::expr::Activation::Erf);
        assert!(x.unary(erf).unwrap().width() < 2e-12);
        let others = UNARY.into_iter().filter(|op| *op != erf).map(|op| x.unary(op));
        for range in others.chain(BINARY.map(|op| x.binary(op, y))) {
            assert!(range.unwrap().width() < 1e-14, "{range:?} of {x:?} and {y:?}");
        }
    }
    let (six, three) = (Interval::point(6.0), Interval::point(3.0));
    let exact = [(Binary::Add, 9.0), (Binary::Mul, 18.0), (Binary::Div, 2.0), (Binary::Mod, 0.0), (Binary::Pow, 216.0)];
    for (op, value) in exact {
        assert_eq!(six.binary(op, three), Some(Interval::point(value)));
    }
}
