//! Vectors, matrices, functions, tables, networks and trees with arguments.

mod files;
pub mod networks;
mod templates;

use btspace::nalgebra::{DVector, dmatrix, dvector};
use btspace::ndarray::array;
use btspace::{Budget, Check, CheckOptions, Leaf, Model, Sampling, Variable, Verdict};

use crate::support::model;

/// Nine lines, so that what a case adds begins on line 10.
const BASE: &str = r#"dt = 1
params = { A = [[1, 2, 3], [4, 5, 6]], n = 2, w = ["1 / 4", -2] }
state.p = { range = [-9, 9], size = "n" }
state.q = { range = [[0, 1], [0, 2], [0, 3]] }
define."sat(u, top)" = "clamp(u, -top, top)"
table.drag = { axes = [[0, 10, 20]], values = [0, 1, 5] }
table.hill = { axes = [[0, 2], [0, 1, 3]], values = [[0, 1, 3], [4, 7, 1]] }
leaf.Idle = {}
tree.idle = "Idle"
"#;

/// `expression` as the next value of `p`, where p is [3, −4] and q is [1, 0, 2].
fn next_p(expression: &str) -> [f64; 2] {
    let tree = model(&format!("{BASE}plant.next.p = '{expression}'")).default_tree();
    let next = tree.f(&dvector![3.0, -4.0, 1.0, 0.0, 2.0]).unwrap();
    [next[0], next[1]]
}

pub fn verdict(model: &Model, check: &str) -> Verdict {
    let options = CheckOptions::new().budget(Budget::new().work(200_000)).sampling(Sampling::new().samples(512));
    model.check(check, &options).unwrap().verdict
}

#[test]
fn expressions_have_the_values_of_linear_algebra() {
    let cases = [
        ("A @ q", [7.0, 16.0]),
        ("-A @ q + 1", [-6.0, -15.0]),
        ("q @ transpose(A)", [7.0, 16.0]),
        ("(A @ transpose(A)) @ p", [-86.0, -212.0]),
        ("[p, w] @ [p, [1, 0]] @ [1, 1]", [-7.0, -2.25]),
        ("[A[1][2], A[0, n - 1]]", [6.0, 2.0]),
        ("[dot(A[1], q), sum(A)]", [16.0, 21.0]),
        ("[norm(p), norm(q - [0, 2, 0])]", [5.0, 3.0]),
        ("norm([p[1]])", [4.0, 4.0]),
        ("p * w", [0.75, 8.0]),
        ("2^p", [8.0, 0.0625]),
        ("relu(p) + sigmoid(0 * p)", [3.5, 0.5]),
        ("[min(p), max(q)]", [-4.0, 2.0]),
        ("max(p, [5, -9], -4.5)", [5.0, -4.0]),
        ("if(p > 0, w, 7)", [0.25, 7.0]),
        ("[if(any(p > 0), 1, 0), if(all(-5 < p < 3), 1, 0)]", [1.0, 0.0]),
        ("sat(p, [1, 2]) + sat(3, 2)", [3.0, 0.0]),
        ("drag(5 * p)", [3.0, 0.0]),
        ("[drag(99), drag(10)]", [5.0, 1.0]),
        ("[hill(q[0], q[2]), hill(p)]", [3.0, 4.0]),
    ];
    for (expression, expected) in cases {
        assert_eq!(next_p(expression), expected, "{expression}");
    }
}

#[test]
fn mistakes_are_underlined_with_both_shapes() {
    let cases = [
        ("define.d = '1 + (p + q)'", "a vector of 2 and a vector of 3", " ^^^^^\n"),
        ("define.d = 'A @ p'", "cannot multiply a 2 × 3 matrix by a vector of 2", "columns"),
        ("define.d = 'A * q'", "a 2 × 3 matrix and a vector of 3", "`@`"),
        ("define.d = 'dot(p, q)'", "not a vector of 2 and a vector of 3", ""),
        ("define.d = 'p[2]'", "a vector of 2 has no index 2", "from 0 to 1"),
        ("define.d = 'p[0.5]'", "has no index 0.5", ""),
        ("define.d = 'p[q[0]]'", "an index must be a constant", ""),
        ("define.d = 'n[0]'", "`n` is a number, so it takes no index", ""),
        ("define.d = 'p(1)'", "unknown function `p`", "`p[…]`"),
        ("define.d = 'norm(A)'", "takes a vector, not a 2 × 3 matrix", ""),
        ("define.d = '[p, 1]'", "this is a number, but the first item of the list is a vector of 2", ""),
        ("define.d = [[1, 2], [3]]", "this is a vector of 1, but the first item of the list is a vector of 2", ""),
        ("define.d = [1, 'pp + 1']", "unknown name `pp`", " ^^\n"),
        ("define.d = []", "at least one element", ""),
        ("define.d = [1, 0,5]", "could be one number or two", ""),
        ("define.d = 'sat(p)'", "`sat` takes 2 argument(s), not 1", ""),
        ("define.d = 'hill(q)'", "`hill` takes 2 argument(s), not 1", ""),
        ("define.d = 'drag'", "unknown name `drag`", "is a function"),
        ("define.'f(x)' = 'x + y'", "unknown name `y`", ""),
        ("define.'f(x)' = 'f(x)'", "defined in terms of itself", ""),
        ("define.'f(x, x)' = 'x'", "two arguments named `x`", ""),
        ("define.'p(x)' = 'x'", "declared twice", ""),
        ("plant.rate.p = 'q'", "`p` is a vector of 2, but this is a vector of 3", ""),
        ("plant.rate.'p[1]' = 'p'", "`p[1]` is a number, but this is a vector of 2", ""),
        ("plant.rate = { p = 1, 'p[1]' = 2 }", "`p[1]` is assigned twice", ""),
        ("plant.rate.A = 1", "`A` is not a state variable", ""),
        ("leaf.Near.condition = 'p < 1'", "expected one condition, found a vector of 2", "`all(…)`"),
        ("state.z = { range = [[0, 1], [0, 1]], size = 3 }", "`z` is a vector of 3, but this is a vector of 2", ""),
        ("state.z = [[0, 1], [1, 1]]", "the range of `z[1]` is empty", ""),
        ("state.z = { range = [0, 1], size = 0 }", "`size` must be a whole number", ""),
        ("state.z = { range = [0, 1], size = 252 }", "too many state variables", ""),
        ("table.t = { axes = [[0, 2, 1]], values = [0, 1, 2] }", "must rise, but 1 follows 2", ""),
        (
            "table.t = { axes = [[0, 1], [0, 1, 2]], values = [0, 1] }",
            "a 2 × 3 matrix, but its values are a vector of 2",
            "",
        ),
        ("table.t = { axes = [0, 1], values = [0, 1] }", "an axis is a vector", "axes = [["),
        ("table.t = { axes = ['p'], values = [0, 1] }", "must be a constant", ""),
    ];
    for (line, message, shown) in cases {
        let Err(error) = Model::from_toml(&format!("{BASE}{line}")) else { panic!("this loads: {line}") };
        assert!(error.message().contains(message) && format!("{error}\n").contains(shown), "{error}");
        assert_eq!(error.line(), Some(10), "{error}");
    }
}

#[test]
fn a_declared_name_wins_over_a_built_in() {
    let text = "dt = 1\nstate.x = [0, 9]\nparams = { sum = 'sum([1, 2])', norm = 4 }\ndefine.'relu(u)' = 'u + 100'
        leaf.A.next.x = 'relu(x) + sum * norm + norm([3, 4])'\ntree.main = 'A'";
    assert_eq!(model(text).default_tree().f(&dvector![1.0]).unwrap()[0], 101.0 + 12.0 + 5.0);
}

#[test]
fn functions_that_call_each_other_without_end_are_refused_quickly() {
    let chain = |count: usize, body: fn(usize) -> String| {
        let defines: String = (1..=count).map(|at| format!("define.'f{at}(x)' = '{}'\n", body(at - 1))).collect();
        let text = format!("{BASE}define.'f0(x)' = 'x'\n{defines}plant.rate.p = 'f{count}(p)'");
        Model::from_toml(&text).unwrap_err().message().to_owned()
    };
    assert!(chain(5000, |before| format!("f{before}(x)")).contains("nested"));
    assert!(chain(60, |before| format!("f{before}(f{before}(x))")).contains("limit"));
}

#[test]
fn the_parts_of_vectors_have_names() {
    let model = model(&format!(
        "{BASE}input.u = {{ size = 2, default = 1 }}\ndisturbance.d = {{ range = [0, 4], size = 2 }}
        state.on = {{ values = [false, true], size = 2, start = [true, false] }}
        plant.next.p = 'if(on, p + u + d, w)'"
    ));
    assert_eq!(model.variable_names(), ["p[0]", "p[1]", "q[0]", "q[1]", "q[2]", "on[0]", "on[1]"]);
    let start = Sampling::new().at("p", [5.0, 6.0]).at("q", 0).at("q[2]", 1).horizon(1.0);
    let end = model.default_tree().simulate(&start).unwrap().final_state;
    assert_eq!((end["p[0]"], end["p[1]"], end["q[1]"], end["q[2]"]), (8.0, -2.0, 0.0, 1.0));
    assert_eq!(model.outline().model.unwrap().inputs["u[1]"], "1");
}

#[test]
fn a_parameter_changes_whole_or_by_element() {
    let model = model(&format!("{BASE}plant.next.'p[0]' = 'sum(A)'"));
    assert_eq!(model.params()["A[1][0]"], 4.0);
    let sum = |model: &Model| model.default_tree().f(&DVector::zeros(model.variable_names().len())).unwrap()[0];
    let one_changed = model.with_params([("A[1][0]", "n * 7")]).unwrap();
    assert_eq!(sum(&one_changed), 31.0);
    assert_eq!(sum(&one_changed.with_params([("A", dmatrix![1.0, 1.0; 1.0, 1.0])]).unwrap()), 4.0);
    assert_eq!(model.with_params([("n", 4)]).unwrap().variable_names().len(), 7);
    assert!(model.with_params([("A[2][0]", 1)]).unwrap_err().message().contains("has no element"));
}

#[test]
fn starts_of_a_vector_are_a_point_or_ranges() {
    let range_of = |at: &str| {
        let model = model(&format!("{BASE}check.c = {{ avoids = 'p[1] > 2.5', during = 0, at.p = {at} }}"));
        (verdict(&model, "c"), model.warnings().len())
    };
    assert_eq!(range_of("'[3, 2]'"), (Verdict::Proved, 0));
    assert_eq!(range_of("[[0, 3], 2]"), (Verdict::Proved, 0));
    assert_eq!(range_of("[3, [0, 3]]"), (Verdict::Refuted, 0));
    assert_eq!(range_of("[2, 3]"), (Verdict::Refuted, 1));
}

#[test]
fn rust_takes_nalgebra_values() {
    // x ↦ (A − BK) x halves the first part and adds a quarter of the second, which itself halves.
    let model = Model::builder(1)
        .param("A", dmatrix![0.5, 0.25; 1.0, 1.0])
        .param("B", dmatrix![0.0; 1.0])
        .param("K", dmatrix![1.0, 0.5])
        .state("x", Variable::range(dvector![-1.0, -2.0], dvector![1.0, 2.0]))
        .input("u", [0.0])
        .plant_next("x", "A @ x + B @ u")
        .tree("main", Leaf::action("Regulate").success("norm(x) < 0.1").set("u", "-K @ x"))
        .check("settles", Check::succeeds().within(7))
        .check("hurries", Check::succeeds().within(6))
        .build()
        .unwrap();
    assert_eq!(model.default_tree().f(&dvector![1.0, 2.0]).unwrap(), dvector![1.0, 1.0]);
    // From [1, 2] the state at tick k is [k + 1, 2] / 2ᵏ, whose norm is 0.114 at 6 and 0.064 at 7.
    assert_eq!([verdict(&model, "settles"), verdict(&model, "hurries")], [Verdict::Proved, Verdict::Refuted]);
}

#[test]
fn wide_layers_and_large_tables_meet_no_nesting_limit() {
    let points: Vec<f64> = (0..300).map(|at| f64::from(at) / 100.0).collect();
    let heights = btspace::ndarray::Array2::from_shape_fn((300, 300), |(row, column)| points[row] * points[column]);
    let model = Model::builder(1)
        .param("W", btspace::nalgebra::DMatrix::from_fn(500, 2, |row, _| if row % 2 == 0 { 0.1 } else { -0.1 }))
        .param("v", DVector::from_element(500, 0.02))
        .table("product", [points.clone(), points], heights)
        .state("p", Variable::range(1, 2).size(2))
        // The layers give (p[0] + p[1]) / 2, whose square exceeds the product by at most 1/4.
        .define("excess", "(v @ relu(W @ p))^2 - product(p)")
        .tree("main", Leaf::action("Wait"))
        .check("true", Check::avoids("excess > 0.251").during(0))
        .check("false", Check::avoids("excess > 0.249").during(0))
        .build()
        .unwrap();
    assert_eq!([verdict(&model, "true"), verdict(&model, "false")], [Verdict::Proved, Verdict::Refuted]);
}

#[test]
fn given_starts_and_disturbances_are_run_but_never_judged() {
    let model = model(
        "dt = 1\nstate.x = [0, 1]\ndisturbance.w = [0, 1]\nleaf.A = { success = 'x >= 6', next.x = 'x + w' }
        tree.main = 'A'\ncheck.c.avoids = 'x < -1'",
    );
    let starts = Sampling::new().given_starts(array![[-2.0], [0.0], [0.0]]);
    let gusts = array![[[0.0], [4.0]], [[5.0], [0.5]], [[1.0], [1.0]]];
    let map = model.default_tree().map(&starts.clone().given_disturbances(gusts)).unwrap();
    assert_eq!((map.ticks, map.summary.success_interval), (array![3, 3, 6].into_dyn(), None));
    assert!(model.check("c", &CheckOptions::new().sampling(starts)).is_err());
}
