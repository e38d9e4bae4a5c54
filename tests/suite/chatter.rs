//! The λ test and the measured switches, against figures derived on paper.

use approx::assert_abs_diff_eq;
use btspace::nalgebra::dvector;
use btspace::{BoundaryClass, Chatter, Leaf, Model, Node, Sampling, Status};

use crate::support::{example, model, stages};

/// `Sequence(A, B)` on x in [−1, 1], where A succeeds at `guard` and B never ends.
fn on_a_line(guard: &str, first: &str, second: &str) -> Chatter {
    let text = format!(
        "dt = 1\nhorizon = 60\nstate.x = [-1, 1]\ntree.main = 'Sequence(A, B)'
         leaf.A = {{ success = '{guard}', next.x = '{first}' }}\nleaf.B.next.x = '{second}'"
    );
    model(&text).default_tree().chatter(&Sampling::new().grid([20])).unwrap()
}

/// The same on the square, with A moving by `first` and B by `second`.
fn in_a_square(guard: &str, first: [f64; 2], second: [f64; 2]) -> Chatter {
    let moves = |[x, y]: [f64; 2]| format!("next.x = 'x + {x}', next.y = 'y + {y}'");
    let text = format!(
        "dt = 1\nhorizon = 0\nstate = {{ x = [0.1, 0.9], y = [0.1, 0.9] }}\ntree.main = 'Sequence(A, B)'
         leaf.A = {{ success = '{guard}', {} }}\nleaf.B = {{ {} }}",
        moves(first),
        moves(second)
    );
    model(&text).default_tree().chatter(&Sampling::new().grid([16])).unwrap()
}

/// With the sign of s that the book prints, this case passes.
#[test]
fn the_textbook_sign_case_chatters() {
    let chatter = on_a_line("x <= 0", "x - 0.01", "x + 0.01");
    let [boundary] = &chatter.boundaries[..] else { panic!("{chatter}") };
    assert_eq!(boundary.between, ["A", "B"]);
    assert_eq!((boundary.points, boundary.chattering), (1, 1));
    assert_eq!(boundary.witness.as_ref().unwrap()["x"], 0.0);
    assert_abs_diff_eq!(boundary.lambda.unwrap()[..], [0.01, -0.01], epsilon = 1e-12);
    assert_eq!(chatter.min_dwell, Some(1.0));
}

#[test]
fn each_pair_of_signs_has_its_class() {
    for (first, second, class) in [
        ("x + 0.1", "x + 0.2", BoundaryClass::Crossing),
        ("x - 0.1", "x - 0.2", BoundaryClass::Crossing),
        ("x + 0.1", "x - 0.2", BoundaryClass::Chattering),
        ("x - 0.1", "x + 0.2", BoundaryClass::Repelling),
        ("x + 0.1", "x", BoundaryClass::Undecided),
        ("x + 0.1", "x + 0.5 * (0.33 - x)", BoundaryClass::Undecided),
    ] {
        assert_eq!(on_a_line("x >= 0.33", first, second).boundaries[0].samples[0].class, class, "{first}, {second}");
    }
}

/// From −0.05 the run alternates with 0.05.
#[test]
fn an_overshoot_passes_the_test_and_shows_in_the_runs() {
    let chatter = on_a_line("x >= 0", "x + 0.1", "x + 0.1 * (1 - 40 * x)");
    assert_eq!((chatter.boundaries[0].crossing, chatter.boundaries[0].chattering), (1, 0));
    assert_eq!(chatter.min_dwell, Some(1.0));
    assert!(chatter.max_switches >= 20);
    assert!(chatter.to_string().contains("The λ test misses this"));
}

/// A moves along x and B along y, so the two λ are the parts of the unit normal.
#[test]
fn normals_match_differences_of_the_guard_for_every_function() {
    type Guard = fn(f64, f64) -> f64;
    let guards: [(&str, Guard); 12] = [
        ("x * y - x / (y + 2)", |x, y| x * y - x / (y + 2.0)),
        ("x^2 + y^3 - 1 / (x + 3)^2", |x, y| x * x + y.powi(3) - (x + 3.0).powi(-2)),
        ("sin(x) - cos(y)", |x, y| x.sin() - y.cos()),
        ("tan(x) + tanh(y)", |x, y| x.tan() + y.tanh()),
        ("asin(x) + acos(y)", |x, y| x.asin() + y.acos()),
        ("atan(x) + sqrt(y)", |x, y| x.atan() + y.sqrt()),
        ("exp(-x) + ln(y)", |x, y| (-x).exp() + y.ln()),
        ("hypot(x, 2 * y) + atan2(x, y)", |x, y| x.hypot(2.0 * y) + x.atan2(y)),
        ("x^y + (x - 2)^100 * 1e-30", |x, y| x.powf(y) + (x - 2.0).powi(100) * 1e-30),
        ("abs(x - 1) + min(y, 2) + max(-1, 3 * y)", |x, y| 1.0 - x + 4.0 * y),
        ("mod(x + 25, y + 10) + floor(x) + sign(y)", |x, y| x + 25.0 - 2.0 * (y + 10.0) + 1.0),
        ("wrap(x + 7) + if(x < 2, 2 * y, y)", |x, y| x + 7.0 - std::f64::consts::TAU + 2.0 * y),
    ];
    for (text, guard) in guards {
        let chatter = in_a_square(&format!("{text} > {}", guard(0.47, 0.52)), [1.0, 0.0], [0.0, 1.0]);
        assert!(chatter.boundaries[0].points >= 10, "{text}");
        for point in &chatter.boundaries[0].samples {
            let (x, y, h) = (point.state["x"], point.state["y"], 1e-6);
            let slope = [guard(x + h, y) - guard(x - h, y), guard(x, y + h) - guard(x, y - h)];
            let normal = slope.map(|part| part / slope[0].hypot(slope[1]));
            assert_abs_diff_eq!(point.lambda.unwrap()[..], normal, epsilon = 1e-7);
        }
    }
}

/// On the unit circle, with T2 outside, λ1 = 0.1 x and λ2 = 0.1 y.
#[test]
fn closures_get_their_normals_from_finite_differences() {
    let inside = Leaf::from_fn(
        "A",
        |x| x + dvector![0.1, 0.0],
        |x| [Status::Running, Status::Success][usize::from(x.norm() >= 1.0)],
    );
    let outside = Leaf::from_fn("B", |x| x + dvector![0.0, 0.1], |_| Status::Running);
    let builder = Model::builder(1).horizon(5).state("x", -2.0..=2.0).state("y", -1.5..=1.5);
    let model = builder.leaf(inside).leaf(outside).tree("main", Node::sequence(["A", "B"])).build().unwrap();
    let chatter = model.default_tree().chatter(&Sampling::new().grid([24])).unwrap();
    assert!(chatter.boundaries[0].points >= 50);
    for point in &chatter.boundaries[0].samples {
        let (x, y) = (point.state["x"], point.state["y"]);
        assert_abs_diff_eq!(point.lambda.unwrap()[..], [0.1 * x, 0.1 * y], epsilon = 1e-6);
        assert_eq!(point.class == BoundaryClass::Chattering, x > 0.0 && y < 0.0);
    }
}

#[test]
fn a_guard_that_jumps_still_has_a_normal() {
    let boundary = &in_a_square("floor(2 * x + y) >= 2", [0.1, 0.0], [0.0, -0.1]).boundaries[0];
    assert_eq!(boundary.chattering, boundary.points);
    assert_abs_diff_eq!(boundary.lambda.unwrap()[..], [0.2 / 5f64.sqrt(), -0.1 / 5f64.sqrt()], epsilon = 1e-7);
}

#[test]
fn the_seam_of_a_wrap_is_a_boundary() {
    let text = "dt = 1\nhorizon = 9\nstate.a = { range = [-1, 1], wrap = true }\ntree.main = 'Sequence(A, B)'
                leaf.A = { success = 'a > 0', next.a = 'a - 0.1' }\nleaf.B.next.a = 'a + 0.1'";
    let boundary = &model(text).default_tree().chatter(&Sampling::new().grid([10])).unwrap().boundaries[0];
    assert_eq!((boundary.points, boundary.chattering, boundary.repelling), (2, 1, 1));
    assert_abs_diff_eq!(boundary.witness.as_ref().unwrap()["a"].abs(), 1.0, epsilon = 1e-9);
}

/// At 20 °C a tick of Heat adds 0.1 (2 − 0.75), and one of Idle takes 0.1 × 0.75.
#[test]
fn the_thermostat_chatters_until_it_has_memory() {
    let (model, sampling) = (example("thermostat"), Sampling::new().grid([50]));
    let reactive = model.default_tree().chatter(&sampling).unwrap();
    assert_eq!(reactive.boundaries[0].between, ["Heat", "Idle"]);
    assert_abs_diff_eq!(reactive.boundaries[0].lambda.unwrap()[..], [0.125, -0.075], epsilon = 1e-9);
    assert_eq!(reactive.min_dwell, Some(0.1));

    // Heating from 20 to 22 takes 20 ln(25 / 23) = 1.67 s, and cooling back takes longer.
    let hysteresis = model.tree("hysteresis").unwrap().chatter(&sampling).unwrap();
    assert_eq!(hysteresis.not_applicable.as_deref(), Some("`MemoryFallback` has memory"));
    assert!(hysteresis.boundaries.is_empty());
    assert_abs_diff_eq!(hysteresis.min_dwell.unwrap(), 1.7, epsilon = 0.11);
}

#[test]
fn instant_effects_and_clocks_rule_out_the_test() {
    let reason = |name| example(name).default_tree().chatter(&Sampling::new().grid([4])).unwrap().not_applicable;
    assert!(reason("pitfalls/slow_check").unwrap().contains("`Check` reads `elapsed`"));
    let text = "dt = 1\nstate.x = [0, 1]\ntree.main = 'A'\nleaf.A = { success = 'true', on_success.x = 0 }";
    let chatter = model(text).default_tree().chatter(&Sampling::new().grid([4])).unwrap();
    assert_eq!(chatter.not_applicable.as_deref(), Some("`A` has an instant effect"));
}

#[test]
fn boundaries_closer_than_a_cell_are_all_found() {
    let chatter = example("corridor").default_tree().chatter(&Sampling::new().grid([4, 2]).horizon(0.0)).unwrap();
    assert_eq!(chatter.boundaries.len(), 63);
    for (index, boundary) in chatter.boundaries.iter().enumerate() {
        assert_eq!(boundary.between, [1, 2].map(|next| format!("Stage{}", index + next)));
        assert_eq!((boundary.points, boundary.crossing), (2, 2));
    }
}

#[test]
fn runs_lead_to_a_boundary_outside_the_starts() {
    let chatter = example("rendezvous").default_tree().chatter(&Sampling::new().grid([2])).unwrap();
    let boundary = &chatter.boundaries[0];
    assert_eq!((boundary.points, boundary.crossing), (4, 4));
    boundary.samples.iter().for_each(|point| assert_abs_diff_eq!(point.state["x"], -100.0, epsilon = 1e-6));
    assert_eq!((chatter.max_switches, chatter.min_dwell), (1, None));
}

#[test]
fn a_boundary_under_a_parallel_names_only_the_leaves_that_change() {
    let chatter = example("waypoints").tree("both").unwrap().chatter(&Sampling::new().grid([12])).unwrap();
    let names: Vec<_> = chatter.boundaries.iter().map(|boundary| boundary.between.join(" ")).collect();
    assert_eq!(names[..], ["AtA MoveToA", "AtB MoveToB"]);
}

#[test]
fn a_switch_by_a_discrete_variable_is_undecided_and_measured() {
    let text = "dt = 1\nhorizon = 10\nstate.on.values = [false, true]\ntree.main = 'Sequence(A, B)'
                leaf.A = { success = 'on', next.on = 'true' }\nleaf.B.next.on = 'false'";
    let chatter = model(text).default_tree().chatter(&Sampling::new()).unwrap();
    assert_eq!(chatter.boundaries[0].undecided, chatter.boundaries[0].points);
    assert_eq!((chatter.max_switches, chatter.min_dwell), (10, Some(1.0)));
    assert!(chatter.figure().to_svg().contains("true"));
}

#[test]
fn too_many_starts_are_refused() {
    let error = example("rover").default_tree().chatter(&Sampling::new().grid([10_000])).unwrap_err();
    assert!(error.to_string().contains("at most"), "{error}");
}

#[cfg(feature = "cli")]
#[test]
fn the_command_writes_json_and_a_plot_on_any_number_of_threads() {
    let out = tempfile::tempdir().unwrap();
    let run = |threads| {
        let flags = ["--grid", "40", "--seed", "3", "--horizon", "5", "--json", "--threads", threads, "--out"];
        let arguments = [&["chatter", "examples/models/rover.toml"], &flags[..], &[out.path().to_str().unwrap()]];
        crate::support::btspace(&arguments.concat())
    };
    let (ran, json) = (run("1"), run("3").json());
    assert_eq!((ran.status, &ran.json()), (0, &json));
    let boundary = &json["boundaries"][0];
    assert_eq!(boundary["between"], serde_json::json!(["Skirt", "GoToGoal"]));
    let [x, y] = ["x", "y"].map(|name| boundary["witness"][name].as_f64().unwrap());
    assert_abs_diff_eq!(x.hypot(y), 1.5, epsilon = 1e-9);
    assert!(x < 0.0, "the goal pulls into the pillar only from behind it");
    assert_eq!(json["min_dwell"], 0.1);
    assert!(std::fs::read(out.path().join("chatter.png")).unwrap().starts_with(b"\x89PNG"));
}

#[test]
fn every_boundary_of_a_wide_tree_is_found_with_a_share_of_the_points() {
    let chatter = stages(200).default_tree().chatter(&Sampling::new().grid([16, 64]).horizon(1.0)).unwrap();
    assert_eq!(chatter.boundaries.len(), 199);
    for (at, boundary) in chatter.boundaries.iter().enumerate() {
        assert_eq!(boundary.between, [format!("A{at}"), format!("A{}", at + 1)]);
        assert!((8..64).contains(&boundary.points) && boundary.crossing == boundary.points, "{boundary:?}");
        boundary
            .samples
            .iter()
            .for_each(|point| assert_abs_diff_eq!(point.state["x"], at as f64 + 1.0, epsilon = 1e-9));
    }
}
