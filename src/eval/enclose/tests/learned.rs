//! Dense rows, tables and the slopes of activations hold every real value, and are tight.

use fastrand::Rng;

use super::UNARY;
use super::oracle::{Oracle, Precise, add, divide, lies_in, multiply, real, subtract};
use crate::eval::enclose::{Enclosure, Forms};
use crate::expr::{Activation, Graph, Interval, Lookup, Matrix, Numbers, Unary};

const SYMBOLS: usize = 3;
const ANY: Interval = Interval::new(-1e300, 1e300);

fn signed(rng: &mut Rng) -> f64 {
    2.0 * rng.f64() - 1.0
}

/// Numbers over shared symbols, some with an error of their own and some with nothing else.
struct StartSet {
    forms: Forms,
    numbers: Vec<Enclosure>,
    /// The centre, the coefficients and the error from which each was made.
    parts: Vec<(f64, [f64; SYMBOLS], f64)>,
}

impl StartSet {
    fn new(rng: &mut Rng, count: usize, reach: f64) -> Self {
        let scale = reach * 0.5f64.powi(rng.choice([0, 0, 1, 2, 4, 8, 20, 45]).unwrap());
        let mut set = Self { forms: Forms::default(), numbers: Vec::new(), parts: Vec::new() };
        set.forms.reset(SYMBOLS);
        for _ in 0..count {
            let (centre, kind) = (reach * signed(rng), rng.u32(..8));
            let row = [(); SYMBOLS].map(|()| if kind == 0 { 0.0 } else { scale * signed(rng) });
            let error = if kind < 2 { scale * rng.f64() } else { 0.0 };
            let (line, noise) =
                (set.forms.enclose(centre, &row, ANY).unwrap(), Enclosure::of(Interval::new(-error, error)));
            let sum = set.forms.combine([(1.0, &line), (1.0, &noise)], 0.0, 0.0, line.range + noise.range);
            set.numbers.push(sum.unwrap());
            set.parts.push((centre, row, error));
        }
        set
    }

    /// The symbols at a point of the set, often a corner, and the numbers there.
    fn point(&self, rng: &mut Rng) -> ([f64; SYMBOLS], Vec<Precise>) {
        let is_corner = rng.bool();
        let mut draw = || if is_corner { signed(rng).signum() } else { signed(rng) };
        let symbols = [(); SYMBOLS].map(|()| draw());
        let value = |(centre, row, error): &(f64, [f64; SYMBOLS], f64)| {
            add(&on_line(*centre, row, &symbols), &multiply(&real(*error), &real(draw())))
        };
        (symbols, self.parts.iter().map(value).collect())
    }

    #[track_caller]
    fn assert_holds(&self, result: &Enclosure, symbols: &[f64], value: &Precise) {
        let miss = subtract(value, &on_line(result.centre, self.forms.coefficients(result), symbols));
        assert!(lies_in(value, result.range) && miss.abs() <= real(result.error), "{value} is outside {result:?}");
    }
}

fn on_line(centre: f64, row: &[f64], symbols: &[f64]) -> Precise {
    row.iter().zip(symbols).fold(real(centre), |sum, (a, b)| add(&sum, &multiply(&real(*a), &real(*b))))
}

/// Floats, and reals that lie as far from them as they may. Half of all calls give exact numbers.
fn blurred(rng: &mut Rng, values: Vec<f64>) -> (Numbers, Vec<Precise>) {
    let (mut numbers, blur) = (Numbers::default(), rng.choice([0.0, 0.0, 1e-16, 1e-3]).unwrap());
    let reals = values.into_iter().map(|value| {
        numbers.push(value, blur);
        add(&real(value), &real(blur * signed(rng).signum()))
    });
    let reals = reals.collect();
    (numbers, reals)
}

#[test]
fn a_dense_row_loses_no_point() {
    let rng = &mut Rng::with_seed(1);
    for columns in [1, 2, 3, 7, 40].repeat(60).into_iter().chain([5000]) {
        let (reach, size) = (rng.choice([1.0, 1e6, 1e-160]).unwrap(), rng.choice([1.0, 1e-160]).unwrap());
        let (mut set, weights) =
            (StartSet::new(rng, columns, reach), (0..2 * columns).map(|_| size * signed(rng)).collect());
        let (weights, reals) = blurred(rng, weights);
        let matrix = Matrix::new(weights, columns);
        let range = matrix.range(1, set.numbers.iter().map(|number| number.range)).unwrap();
        let result = set.forms.dense(&matrix, 1, &set.numbers, range).unwrap();
        for _ in 0..6 {
            let (symbols, vector) = set.point(rng);
            let value = reals[columns..].iter().zip(&vector).fold(real(0.0), |sum, (w, x)| add(&sum, &multiply(w, x)));
            set.assert_holds(&result, &symbols, &value);
        }
    }
}

#[test]
fn correlation_survives_a_layer() {
    // relu(x + 2) − relu(x + 3) is −1 wherever both are active.
    let mut forms = Forms::default();
    forms.reset(1);
    let hidden = [2.0, 3.0].map(|bias| {
        let sum = forms.enclose(bias, &[1.0], ANY).unwrap();
        forms.activation(Activation::Relu, &sum, sum.range).unwrap()
    });
    let result = forms.dense(&Matrix::new(Numbers::exact(vec![1.0, -1.0]), 2), 0, &hidden, ANY).unwrap();
    assert!(result.range.contains(-1.0) && result.range.width() < 1e-13, "{result:?}");
}

fn activations() -> impl Iterator<Item = Activation> {
    UNARY.into_iter().filter_map(|op| if let Unary::Activation(op) = op { Some(op) } else { None })
}

#[test]
fn activations_lose_no_point_and_stay_within_their_slopes() {
    let (mut oracle, rng) = (Oracle::new(), &mut Rng::with_seed(2));
    for op in activations().flat_map(|op| [op; 60]) {
        let reach = rng.choice([1e-9, 1.0, 4.0, 4.0, 50.0, 1000.0]).unwrap();
        let mut set = StartSet::new(rng, 1, reach);
        let x = set.numbers[0];
        let result = set.forms.activation(op, &x, op.range(x.range).unwrap()).unwrap();
        let points = [(); 6].map(|()| {
            let (symbols, mut at) = set.point(rng);
            let value = oracle.unary(Unary::Activation(op), &at[0]).unwrap();
            set.assert_holds(&result, &symbols, &value);
            (at.remove(0), value)
        });
        for pair in points.windows(2).filter(|pair| pair[0].0 != pair[1].0) {
            let secant = divide(&subtract(&pair[1].1, &pair[0].1), &subtract(&pair[1].0, &pair[0].0));
            // The oracle's own rounding shows where the slope is all but constant.
            assert!(lies_in(&secant, op.slope(x.range).unwrap().widened(1e-15)), "{op:?} over {:?}", x.range);
        }
    }
}

#[test]
fn an_activation_strays_from_its_chord_by_just_its_error() {
    for (op, (centre, radius)) in activations().flat_map(|op| [(0.2, 1.0), (-1.0, 0.5), (0.5, 3.0)].map(|x| (op, x))) {
        let mut forms = Forms::default();
        forms.reset(1);
        let x = forms.enclose(centre, &[radius], ANY).unwrap();
        let result = forms.activation(op, &x, op.range(x.range).unwrap()).unwrap();
        let miss = |at: f64| {
            Unary::Activation(op).apply(centre + radius * at) - result.centre - forms.coefficients(&result)[0] * at
        };
        let misses = (-3000..=3000).map(|step| miss(f64::from(step) / 3000.0));
        let (least, most) = misses.fold((0.0f64, 0.0f64), |(least, most), miss| (least.min(miss), most.max(miss)));
        for reached in [-least, most] {
            assert!((-1e-15..1e-6).contains(&(result.error - reached)), "{op:?} at {centre}: {reached}, {result:?}");
        }
    }
}

/// A table in reals, as the sum of each value times a hat function along each axis.
fn look_up(axes: &[Vec<Precise>], values: &[Precise], at: &[Precise]) -> Precise {
    let Some((points, rest)) = axes.split_first() else { return values[0].clone() };
    let x = at[0].clamp(&points[0], &points[points.len() - 1]);
    let slices = values.chunks(values.len() / points.len()).enumerate();
    slices.fold(real(0.0), |sum, (index, slice)| {
        let other = &points[if x < points[index] || index + 1 == points.len() { index - 1 } else { index + 1 }];
        let hat = divide(&subtract(&x, other), &subtract(&points[index], other));
        if hat > real(0.0) { add(&sum, &multiply(&hat, &look_up(rest, slice, &at[1..]))) } else { sum }
    })
}

#[test]
fn a_table_loses_no_point() {
    let rng = &mut Rng::with_seed(3);
    for dimensions in [1, 1, 2, 2, 3].repeat(80) {
        let axis = |_| {
            let points = (0..rng.u32(2..6)).map(|at| 0.6 * (f64::from(at) + 0.4 * signed(rng)) - 1.0).collect();
            blurred(rng, points)
        };
        let (axes, real_axes): (Vec<_>, Vec<_>) = (0..dimensions).map(axis).unzip();
        let values = (0..axes.iter().map(Numbers::len).product()).map(|_| 5.0 * signed(rng)).collect();
        let (values, real_values) = blurred(rng, values);
        let (table, mut set) = (Lookup::new(axes, values), StartSet::new(rng, dimensions, 1.5));
        let result = set.forms.look_up(&table, &set.numbers).unwrap();
        for _ in 0..6 {
            let (symbols, at) = set.point(rng);
            set.assert_holds(&result, &symbols, &look_up(&real_axes, &real_values, &at));
        }
    }
}

#[test]
fn a_table_is_tight_over_its_cells() {
    let table = Lookup::new(vec![Numbers::exact(vec![0.0, 10.0, 20.0])], Numbers::exact(vec![0.0, 1.0, 5.0]));
    let range = table.range(&[Interval::new(5.0, 15.0)]);
    assert!((range.lo - 0.5).abs() < 1e-13 && (range.hi - 3.0).abs() < 1e-13, "{range:?}");
    assert_eq!(table.range(&[Interval::new(-7.0, 70.0)]), Interval::new(0.0, 5.0));

    // Inside one cell it is a line, which keeps all of its argument's correlation.
    let mut forms = Forms::default();
    forms.reset(1);
    let x = forms.enclose(15.0, &[2.0], ANY).unwrap();
    let result = forms.look_up(&table, &[x]).unwrap();
    assert!((forms.coefficients(&result)[0] - 0.8).abs() < 1e-11 && result.error < 1e-12, "{result:?}");
}

#[test]
fn derivatives_pass_through_layers_and_tables() {
    let mut graph = Graph::new();
    let slot = graph.new_slot(crate::expr::SlotKind::Finite);
    let (x, matrix) = (graph.read(slot), Matrix::new(Numbers::exact(vec![2.0, 1.0, -1.0, 0.5]), 2));
    let sums = graph.dense(&matrix.into(), &[x, Graph::ONE]);
    let axes = [vec![-1.0, 0.3, 2.0], vec![-3.0, 3.0]].map(Numbers::exact).into();
    let table = Lookup::new(axes, Numbers::exact(vec![0.0, 1.0, 4.0, -2.0, 3.0, 7.0])).into();
    for op in activations() {
        let hidden = graph.unary(Unary::Activation(op), sums[0]);
        let value = graph.look_up(&table, &[hidden, sums[1]]);
        let slope = graph.derivative(value, slot);
        let mut point = crate::eval::Point::new(&graph);
        let mut at = |x, id| {
            point.set(slot, x);
            point.value(id)
        };
        for x in [-4.0, -0.7, -0.45, 0.2, 0.9] {
            let difference = (at(x + 1e-6, value) - at(x - 1e-6, value)) / 2e-6;
            assert!((at(x, slope) - difference).abs() < 1e-6, "{op:?} at {x}");
        }
    }
}
