//! One table of operations, run on a point and on lanes, against the standard library.

use std::f64::consts::PI;

use fastrand::Rng;

use super::{bits, levels, masks};
use crate::eval::{LANES, Lanes, Point, ProgramBuilder, Tape};
use crate::expr::{Activation, Binary, ExprId, Graph, Node, SlotKind, Unary};

/// The vector sine and cosine promise 3.5 units in the last place, and the reference is off by up to 1.
const ULPS: u64 = 5;

type Reference = fn(f64, f64) -> f64;

const UNARY: [(Unary, Reference, u64); 22] = [
    (Unary::Neg, |x, _| -x, 0),
    (Unary::Abs, |x, _| x.abs(), 0),
    (Unary::Sign, |x, _| if x == 0.0 { 0.0 } else { x.signum() }, 0),
    (Unary::Floor, |x, _| x.floor(), 0),
    (Unary::Sqrt, |x, _| x.sqrt(), 0),
    (Unary::Power(2), |x, _| x * x, 0),
    (Unary::Power(3), |x, _| x.powf(3.0), ULPS),
    (Unary::Power(6), |x, _| x.powf(6.0), ULPS),
    (Unary::Exp, |x, _| x.exp(), ULPS),
    (Unary::Ln, |x, _| x.ln(), ULPS),
    (Unary::Sin, |x, _| x.sin(), ULPS),
    (Unary::Cos, |x, _| x.cos(), ULPS),
    (Unary::Tan, |x, _| x.tan(), ULPS),
    (Unary::Asin, |x, _| x.asin(), ULPS),
    (Unary::Acos, |x, _| x.acos(), ULPS),
    (Unary::Atan, |x, _| x.atan(), ULPS),
    (Unary::Tanh, |x, _| x.tanh(), ULPS),
    (Unary::Activation(Activation::Relu), |x, _| if x < 0.0 { 0.0 } else { x }, 0),
    (Unary::Activation(Activation::Sigmoid), |x, _| if x < -708.0 { 0.0 } else { 1.0 / (1.0 + (-x).exp()) }, ULPS),
    (Unary::Activation(Activation::Tanh), |x, _| x.tanh(), ULPS),
    (Unary::Activation(Activation::Softplus), |x, _| if x > 40.0 { x } else { x.exp().ln_1p() }, ULPS),
    (Unary::Activation(Activation::Elu), |x, _| if x < 0.0 { x.exp_m1() } else { x }, ULPS),
];

const BINARY: [(Binary, Reference, u64); 10] = [
    (Binary::Add, |a, b| a + b, 0),
    (Binary::Sub, |a, b| a - b, 0),
    (Binary::Mul, |a, b| a * b, 0),
    (Binary::Div, |a, b| a / b, 0),
    (Binary::Min, |a, b| if a.is_nan() || b.is_nan() { f64::NAN } else { a.min(b) }, 0),
    (Binary::Max, |a, b| if a.is_nan() || b.is_nan() { f64::NAN } else { a.max(b) }, 0),
    (Binary::Mod, |a, b| if b < 0.0 { -(-a).rem_euclid(-b) } else { a.rem_euclid(b) }, 0),
    // Unlike the C library's, ours lets a NaN through even beside an infinity.
    (Binary::Hypot, |a, b| if a.is_nan() || b.is_nan() { f64::NAN } else { a.hypot(b) }, ULPS),
    (Binary::Pow, f64::powf, ULPS),
    (Binary::Atan2, f64::atan2, ULPS),
];

/// Every pair of edge values, shuffled among ordinary pairs of all sizes. The length is a multiple of `LANES`.
fn arguments(rng: &mut Rng) -> Vec<[f64; 2]> {
    let sizes = [0.0, 5e-324, f64::MIN_POSITIVE, 1e-160, 1e-9, 0.5, 1.0, 2.0, 3.0, PI / 2.0, PI, 15.0, 709.0, 745.0];
    let sizes = sizes.into_iter().chain([1e14, 2f64.powi(53), 1e160, f64::MAX, f64::INFINITY]);
    let edges: Vec<f64> = sizes.flat_map(|size| [size, -size]).chain([f64::NAN]).collect();
    let mut pairs: Vec<[f64; 2]> = edges.iter().flat_map(|a| edges.iter().map(|b| [*a, *b])).collect();
    let mut ordinary = || (rng.f64() * 2.0 - 1.0) * 10f64.powi(rng.choice([-20, -3, 0, 0, 0, 1, 1, 2, 7, 30]).unwrap());
    pairs.resize_with(12 * LANES, || [ordinary(), ordinary()]);
    rng.shuffle(&mut pairs);
    pairs
}

/// Runs an expression of two slots on every evaluator, and returns the results on which they all agree.
fn evaluate(name: &str, write: impl Fn(&mut Graph, ExprId, ExprId) -> ExprId) -> Vec<([f64; 2], f64)> {
    const UNTOUCHED: f64 = 12345.0;
    let mut program = ProgramBuilder::new(Graph::new());
    let [a, b, result] = [(); 3].map(|()| program.graph.new_slot(SlotKind::Unchecked));
    let [left, right] = [a, b].map(|slot| program.graph.read(slot));
    let value = write(&mut program.graph, left, right);
    let value = program.graph.stored(value);
    program.set(result, value);
    let (program, mut rng) = (program.finish(), Rng::with_seed(1));
    let (tape, mut point) = (Tape::compile(&program), Point::new(&program.graph));
    let on_point = |pair: [f64; 2]| {
        point.set_all(&[a, b], &pair);
        point.tick(&program);
        (pair, point.get(result))
    };
    let results: Vec<_> = arguments(&mut rng).into_iter().map(on_point).collect();

    for level in levels() {
        let (mut lanes, mut shuffled) = (Lanes::with_level(&tape, level), results.clone());
        rng.shuffle(&mut shuffled);
        for (batch, live) in shuffled.chunks(LANES).flat_map(|batch| masks(&mut rng).map(|live| (batch, live))) {
            lanes.fill(a, |lane| batch[lane].0[0]);
            lanes.fill(b, |lane| batch[lane].0[1]);
            lanes.fill(result, |_| UNTOUCHED);
            lanes.tick(live);
            for (lane, (pair, expected)) in batch.iter().enumerate() {
                let (got, expected) =
                    (lanes.get(result, lane), if live.contains(lane) { *expected } else { UNTOUCHED });
                assert_eq!(bits(got), bits(expected), "{name} of {pair:?} on {level:?}: {got:e}, not {expected:e}");
            }
        }
    }
    results
}

fn check(name: &str, write: impl Fn(&mut Graph, ExprId, ExprId) -> ExprId, reference: Reference, ulps: u64) {
    let is_wrong = |([a, b], got): &([f64; 2], f64)| {
        let expected = reference(*a, *b);
        // The vector kernels lose digits on subnormal arguments. Every evaluator still loses the same ones.
        let is_excused = ulps > 0 && (a.is_subnormal() || b.is_subnormal());
        *got != expected && bits(*got).abs_diff(bits(expected)) > ulps && !is_excused
    };
    let wrong: Vec<_> = evaluate(name, write).into_iter().filter(is_wrong).collect();
    assert!(wrong.is_empty(), "{name}: {wrong:?}");
}

#[test]
fn unary_operations() {
    for (op, reference, ulps) in UNARY {
        check(&format!("{op:?}"), |graph, a, _| graph.unary(op, a), reference, ulps);
    }
}

#[test]
fn binary_operations() {
    for (op, reference, ulps) in BINARY {
        check(&format!("{op:?}"), |graph, a, b| graph.binary(op, a, b), reference, ulps);
    }
}

#[test]
fn predicates() {
    check("less", Graph::less, |a, b| (a < b).into(), 0);
    check("equal", Graph::equal, |a, b| (a == b).into(), 0);
    check("is NaN", |graph, a, _| graph.add(Node::IsNan(a)), |a, _| a.is_nan().into(), 0);
    check("is finite", |graph, a, _| graph.add(Node::IsFinite(a)), |a, _| a.is_finite().into(), 0);
    check("below", |graph, a, _| graph.below(a, 1.0), |a, _| (a < 1.0).into(), 0);
    check("above", |graph, a, _| graph.less(Graph::ONE, a), |a, _| (a > 1.0).into(), 0);
    let is_small = |graph: &mut Graph, a, _| {
        let size = graph.unary(Unary::Abs, a);
        graph.below(size, 2.0)
    };
    check("small", is_small, |a, _| (a.abs() < 2.0).into(), 0);
}

#[test]
fn clamp_lets_a_nan_through() {
    check("clamp", |graph, a, _| graph.clamp(a, Graph::ZERO, Graph::ONE), |a, _| a.clamp(0.0, 1.0), 0);
}

#[test]
fn wrap_lands_in_its_range_whole_periods_away() {
    let wrap = |graph: &mut Graph, value, _| {
        let (lo, hi) = (graph.number(-1.0), graph.number(2.0));
        graph.add(Node::Wrap { value, lo, hi })
    };
    for ([x, _], wrapped) in evaluate("wrap", wrap) {
        if !x.is_finite() {
            assert!(wrapped.is_nan(), "{x} wraps to {wrapped}");
            continue;
        }
        assert!((-1.0..2.0).contains(&wrapped), "{x:e} wraps to {wrapped}");
        let periods = (x - wrapped) / 3.0;
        assert!((periods - periods.round()).abs() <= 1e-15 * x.abs(), "{x:e} wraps to {wrapped}");
    }
}
