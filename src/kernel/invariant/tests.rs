//! Terms, their enclosures and the inferences, against plain evaluation in floats.

use fastrand::Rng;

use super::translate::{TermReading, TermStore, Translated, Translator};
use super::*;
use crate::eval::Point;
use crate::model::Model;

const UNARY: [&str; 24] = [
    "-A",
    "abs(A)",
    "sign(A)",
    "floor(A)",
    "sqrt(A)",
    "A^2",
    "A^3",
    "A^4",
    "A^-2",
    "A^1.5",
    "exp(A)",
    "ln(A)",
    "sin(A)",
    "cos(A)",
    "tan(A)",
    "asin(A / 3)",
    "acos(A / 3)",
    "atan(A)",
    "tanh(A)",
    "wrap(3 * A)",
    "mod(A, 0.7)",
    "relu(A)",
    "sigmoid(A)",
    "hill(A)",
];
const BINARY: [&str; 13] = [
    "A + B",
    "A - B",
    "A * B",
    "A * B",
    "A / B",
    "min(A, B)",
    "max(A, B)",
    "hypot(A, B)",
    "atan2(A, B)",
    "mod(A, B)",
    "abs(A)^B",
    "if(A < B, B, x + A)",
    "if(A >= 0.1 and B != 0, x, x + B)",
];

fn random_text(rng: &mut Rng, depth: u32) -> String {
    match rng.u32(..5) {
        _ if depth == 0 => rng.choice(["x", "y", "z", "x", "y", "0.3", "pi", "(2 * x - 0.1 * y)"]).unwrap().to_owned(),
        0 | 1 => rng.choice(UNARY).unwrap().replace('A', &format!("({})", random_text(rng, depth - 1))),
        _ => {
            let [a, b] = [depth - 1, rng.u32(..depth)].map(|depth| format!("({})", random_text(rng, depth)));
            rng.choice(BINARY).unwrap().replace('A', &a).replace('B', &b)
        }
    }
}

/// Expressions of x, y and z, which are the variables 0, 1 and 2.
struct RefuterBench {
    model: Model,
    scope: Scope,
    translator: Translator,
    store: TermStore,
}

impl RefuterBench {
    fn new() -> Self {
        let text = "dt = 1\nstate = { x = [0, 1], y = [0, 1], z = [0, 1] }\nleaf.A = {}\ntree.main = 'A'
            table.hill = { axes = [[-1, 0.3, 2]], values = [0, 1.7, -0.4] }";
        let (model, mut translator) = (Model::from_toml(text).unwrap(), Translator::new());
        let mut store = TermStore {
            slots: vec![Terms::ZERO; model.graph().slot_count()],
            sizes: vec![sizes::OF_VARIABLES; model.graph().slot_count()],
            choices: Vec::new(),
        };
        model.state().iter().for_each(|variable| store.slots[variable.slot.index()] = translator.new_variable());
        Self { scope: model.0.scope.clone(), model, translator, store }
    }

    fn read(&mut self, text: &str, boolean: bool) -> (ExprId, Translated) {
        let id = self.scope.typed(&text.into(), boolean, &[], Reads::REGION).unwrap();
        (id, self.translator.translate(&mut TermReading::new(&self.scope.graph, &self.store), id).unwrap())
    }

    fn in_floats(&self, id: ExprId, at: &[f64]) -> f64 {
        let mut point = Point::new(&self.scope.graph);
        point.set_all(&self.model.state_slots(), at);
        point.value(id)
    }
}

fn at(point: &[f64]) -> Enclosures {
    Enclosures::over(point.iter().copied().map(Interval::point).collect())
}

/// A box round a point, which may be on its face. Some sides are unbounded.
fn around(point: &[f64], rng: &mut Rng) -> Vec<Interval> {
    let size = rng.choice([1e-4, 0.01, 0.1, 0.3, 2.0]).unwrap();
    let mut reach = || {
        rng.choice([0.0, size, size, size * 0.37, size * 0.37, size * 0.8, size * 0.1, size * 0.6, f64::INFINITY])
            .unwrap()
    };
    point.iter().map(|x| Interval::new(x - reach(), x + reach())).collect()
}

fn random_point(rng: &mut Rng) -> Vec<f64> {
    (0..3).map(|_| 5.0 * rng.f64() - 2.5).collect()
}

#[test]
fn a_term_is_its_expression_and_is_undefined_where_that_is() {
    let (mut rng, mut compared) = (Rng::with_seed(1), 0);
    for _ in 0..1500 {
        let (mut bench, text, point) = (RefuterBench::new(), random_text(&mut rng, 3), random_point(&mut rng));
        let (id, Translated { term, undefined, .. }) = bench.read(&text, false);
        let (value, terms) = (bench.in_floats(id, &point), &bench.translator.terms);
        let (range, is_undefined) = (at(&point).range(terms, term), at(&point).truth(terms, undefined));
        assert!(value.is_finite() || is_undefined != Some(false) || range.magnitude() > 1e300, "{text} at {point:?}");
        // Where an exact result lies on a jump, as that of `mod(x, x)` does, floats may fall on either side.
        if is_undefined == Some(false) && range.width() < 1e-9 && !text.contains("0.3") && !text.contains("pi") {
            assert!((value - range.lo).abs() <= 1e-6 * (1.0 + value.abs()), "{text} at {point:?}: {value}, {range:?}");
            compared += 1;
        }
    }
    assert!(compared > 400, "{compared}");
}

#[test]
fn enclosures_hold_every_point_of_their_box() {
    let (mut rng, mut models, mut slopes) = (Rng::with_seed(2), 0, 0);
    for _ in 0..2500 {
        let (mut bench, depth) = (RefuterBench::new(), rng.u32(1..=3));
        let text = random_text(&mut rng, depth);
        let (term, terms) = (bench.read(&text, false).1.term, &bench.translator.terms);
        for _ in 0..6 {
            let point = random_point(&mut rng);
            let (bounds, value) = (around(&point, &mut rng), at(&point).range(terms, term));
            let mut over = Enclosures::over(bounds.clone());
            assert!(over.range(terms, term).meet(value).is_some(), "{text} at {point:?} in {bounds:?}");
            if let Some(model) = over.model(term) {
                let symbol = |variable: &usize| {
                    (point[*variable] - bounds[*variable].middle()) / (bounds[*variable].width() / 2.0)
                };
                let symbols: Vec<f64> = [1.0].into_iter().chain(over.symbols.iter().map(symbol)).collect();
                let monomials = (0..symbols.len()).flat_map(|j| (0..=j).map(move |i| (i, j)));
                let there: f64 =
                    monomials.zip(&model.coefficients).map(|((i, j), each)| each * symbols[i] * symbols[j]).sum();
                let error = model.error + 1e-10 * model.size();
                assert!(
                    value.meet(Interval::new(there - error, there + error)).is_some(),
                    "{text} at {point:?} in {bounds:?}"
                );
                models += usize::from(model.coefficients.len() > 1);
            }
            let mut moved = point.clone();
            moved[0] = if rng.bool() { bounds[0].lo } else { bounds[0].hi }.clamp(-9.0, 9.0);
            let (slope, step) = (over.slope(terms, term, 0), Interval::point(moved[0]) - Interval::point(point[0]));
            let change = at(&moved).range(terms, term) - value;
            assert!(
                functions::times(slope, step).meet(change).is_some(),
                "the slope of {text} at {point:?} in {bounds:?}"
            );
            slopes += usize::from(slope.is_finite() && slope != Interval::ZERO);
        }
    }
    assert!(models > 3000 && slopes > 3000, "{models} {slopes}");
}

#[test]
fn derivatives_agree_with_differences() {
    use crate::expr::Unary::*;
    let unary =
        [Sqrt, Power(2), Power(3), Power(5), Exp, Ln, Sin, Cos, Tan, Asin, Acos, Atan, Tanh].map(functions::Smooth::Of);
    for function in unary.into_iter().chain([functions::Smooth::Reciprocal]) {
        for x in [0.2, 0.75, -0.6] {
            let [Some(low), Some(middle), Some(high)] =
                [x - 1e-6, x, x + 1e-6].map(|x| function.derivatives(Interval::point(x)))
            else {
                assert!(x < 0.0);
                continue;
            };
            for order in 0..3 {
                let difference = (high[order].lo - low[order].lo) / 2e-6;
                assert!(
                    (difference - middle[order + 1].lo).abs() < 1e-5 * (1.0 + difference.abs()),
                    "{function:?} {order} {x}"
                );
            }
        }
    }
}

/// Whatever inferences are tried, some situation that is left still holds at a point at which the first did.
#[test]
fn no_inference_loses_a_point() {
    let (mut rng, mut applied) = (Rng::with_seed(3), rustc_hash::FxHashSet::default());
    for _ in 0..500 {
        let (mut bench, mut point) = (RefuterBench::new(), random_point(&mut rng));
        // Each inequality holds at the point, some of them by a sliver.
        let mut inequality = |text: String, rng: &mut Rng| {
            let term = bench.read(&text, false).1.term;
            let value =
                Some(at(&point).range(&bench.translator.terms, term)).filter(|value| value.magnitude() < 1e6)?;
            let room = rng.choice([1e-9, 1e-3, 0.5]).unwrap();
            Some(if rng.bool() {
                format!("{text} < {:.12}", value.hi + room)
            } else {
                format!("{text} >= {:.12}", value.lo - room)
            })
        };
        let quadratic = "x^2 + 3 * y^2 - x * y + (z - x) * (y + 1)".to_owned();
        let texts =
            [random_text(&mut rng, 2), random_text(&mut rng, 2), quadratic, "x".into(), "y".into(), "2 * z".into()];
        let all: Vec<String> = texts.into_iter().filter_map(|text| inequality(text, &mut rng)).collect();
        let formula = bench.read(&all.join(" and "), true).1.term;
        let (mut situation, mut refuter) =
            (Situation { formula, bounds: around(&point, &mut rng) }, Refuter::new(bench.translator.terms));
        for _ in 0..12 {
            let outline = refuter.outline(situation.formula);
            let [i, j] = [(); 2].map(|()| rng.usize(..=outline.inequalities.len()));
            let (variable, face) = (rng.usize(..3), rng.usize(..=outline.faces.len()));
            let inference = match rng.u32(..10) {
                0 => Inference::Close(vec![(i, rng.f64()), (j, rng.f64() - 0.2)]),
                1 => Inference::Cut(variable, point[variable] + 0.01 * (rng.f64() - 0.5)),
                2 => Inference::Split(rng.usize(..outline.terms.len())),
                3 => Inference::Settle,
                4 => Inference::Shear(
                    (0..3)
                        .map(|_| (rng.usize(..3), rng.choice([None, Some(0), Some(1), Some(2)]).unwrap(), 0.5))
                        .collect(),
                ),
                5 => Inference::Anchor(face),
                6 => Inference::Expand(i),
                7 => Inference::Add(vec![(i, rng.u64(..4), 3), (j, 1, rng.u64(..3))]),
                8 => Inference::Squares(i),
                _ => Inference::Face(i, face),
            };
            let Some(left) = refuter.infer(&situation, &inference) else { continue };
            match &inference {
                Inference::Shear(all) => {
                    all.iter().for_each(|(i, j, by)| point[*i] -= by * j.map_or(1.0, |j| point[j]))
                }
                Inference::Anchor(face) => point[outline.faces[*face].variable] -= outline.faces[*face].range.lo,
                _ => {}
            }
            let near: Vec<Interval> = point.iter().map(|x| Interval::new(x - 1e-14, x + 1e-14)).collect();
            let holds = |new: &Situation| {
                let is_inside = new.bounds.iter().zip(&near).all(|(range, x)| range.meet(*x).is_some());
                is_inside.then(|| Enclosures::over(near.clone()).truth(&refuter.terms, new.formula))
            };
            let sure = left.iter().find(|new| holds(new) == Some(Some(true)));
            assert!(
                sure.is_some() || left.iter().any(|new| holds(new) == Some(None)),
                "{inference:?} of {all:?} at {point:?}"
            );
            applied.insert(std::mem::discriminant(&inference));
            let Some(sure) = sure else { break };
            situation = sure.clone();
        }
    }
    assert_eq!(applied.len(), 9, "every inference but the one that closes has applied");
}

#[test]
fn decimals_cancel_exactly_and_slivers_do_not() {
    let mut bench = RefuterBench::new();
    assert_eq!(bench.read("0.1 * x + 0.2 * x + sin(y) - 0.3 * x - sin(y) == 0", true).1.term, Terms::TRUE);
    assert_eq!(bench.read("clamp(x * y, 0.1, 0.9) <= 0.9", true).1.term, Terms::TRUE);
    assert_ne!(bench.read("0.1 * x + 0.2 * x == 0.30000000000000000001 * x", true).1.term, Terms::TRUE);
    assert_ne!(bench.read("clamp(x * y, 0.1, 0.9) <= 0.89999999999999999999", true).1.term, Terms::TRUE);
}

#[test]
fn on_the_cut_an_angle_may_be_either_end() {
    let mut bench = RefuterBench::new();
    let term = bench.read("atan2(y, x)", false).1.term;
    let range = at(&[-1.0, 0.0, 0.0]).range(&bench.translator.terms, term);
    assert!(range.lo <= -std::f64::consts::PI && range.hi >= std::f64::consts::PI, "{range:?}");
}

#[test]
fn a_decrease_bounds_the_ticks() {
    let ticks = |most, factor, step| Decrease { function: String::new(), least: 1.0, most, factor, step }.ticks();
    // W is 8, 6, 4, 2, 0 and then negative; or 8, 3, 0.5 and then negative.
    assert_eq!([ticks(9.0, 1.0, 2.0), ticks(9.0, 0.5, 1.0)], [Some(5), Some(3)]);
    for (most, factor, step) in
        [(9.0, 1.0, 0.0), (9.0, 1.5, 1.0), (0.0, 1.0, 1.0), (9.0, f64::NAN, 1.0), (9.0, 1.0, 1e-300)]
    {
        assert_eq!(ticks(most, factor, step), None);
    }
}
