//! Claims that are only just false, each beside a true one.

use btspace::{Model, Sampling, Verdict};

use super::{only_the_first_holds, options, proved, with_tree_file, work};
use crate::support::{example, example_path, model};

/// A model with a tick of 1 s and the check `it`. Its tree is the leaf `A` unless it says otherwise.
fn small(lines: &str) -> Model {
    let tree = if lines.contains("tree.main") { "" } else { "tree.main = 'A'" };
    model(&format!("dt = 1\nhorizon = 30\n{tree}\n{}", lines.replace("; ", "\n")))
}

/// In each case, the first filling of `#` makes the claim true and the second makes it false.
#[track_caller]
fn tell_apart(cases: &[(&str, &str, &str)]) {
    for (lines, right, wrong) in cases {
        println!("{lines}");
        only_the_first_holds(&small(&lines.replace('#', right)), &small(&lines.replace('#', wrong)), "it");
    }
}

#[test]
fn a_sliver_is_not_missed() {
    let walk = "state.x = [0, 10]; leaf.A.success = 'x >= 10'; check.it.succeeds = true";
    let halve = "state.x = [0, 1]; check.it.avoids = 'x > 2'";
    tell_apart(&[
        (&format!("{walk}; leaf.A.next.x = 'x + 1'; leaf.A.failure = 'abs(x - 3.1415926) < #'"), "0", "5e-10"),
        // The run stands still at one real number, which is no float.
        (&format!("{walk}; leaf.A.next.x = 'x + min(1, # + 1e9 * abs(x - 1 / 3))'"), "1", "0"),
        (&format!("{halve}; leaf.A.next.x = 'x / 2 + # * max(0, 5e-10 - abs(x - 0.7182818))'"), "1e8", "1e10"),
        (&format!("{halve}; leaf.A.next.x = 'x / 2 + # * exp(-((x - 0.7182818) / 1e-9)^2)'"), "0.5", "3"),
        (
            &format!("{halve}; disturbance.w = [0, 1]; leaf.A.next.x = 'if(abs(w - 0.4142135) < 5e-10, #, x / 2)'"),
            "1",
            "3",
        ),
        (
            "state.x = [-1, 1]; state.y = [-1, 1]; leaf.A.next = { x = 'x / 2 - y / 4', y = 'x / 4 + y / 2' }; \
             check.it.avoids = 'hypot(x - #, y - 0.2718281) < 5e-10'",
            "1.3141592",
            "0.3141592",
        ),
    ]);
}

#[test]
fn a_violation_after_a_billion_ticks_is_not_missed() {
    let creep = "state.x = [0, 1]; leaf.A.next.x = '#'; check.it.avoids = 'x > 2'";
    tell_apart(&[
        (creep, "x", "x + 1e-9"),
        (creep, "x", "x * (1 + 1e-9)"),
        // In floats these never move at all.
        (creep, "x", "x * (1 + 1e-30)"),
        (creep, "x", "x + 1e-400"),
        (&format!("{creep}; disturbance.w = [-1e-9, 1e-9]"), "x / 2 + w", "x + w"),
        (
            "state.x = [0, 1]; leaf.A.failure = '#'; leaf.B.next.x = 3; tree.main = 'Fallback(A, B)'; \
             check.it = { avoids = 'x > 2', during = 2e9 }",
            "false",
            "elapsed >= 1e9",
        ),
        (
            "state.x = [-1, 1]; state.y = [-1, 1]; params.r = '#'; check.it.avoids = 'hypot(x, y) > 3'; \
             leaf.A.next = { x = 'r * (0.6 * x - 0.8 * y)', y = 'r * (0.8 * x + 0.6 * y)' }",
            "0.9",
            "1 + 1e-9",
        ),
    ]);
}

#[test]
fn a_claim_that_holds_only_in_floats_is_not_proved() {
    let still = "state.x = { range = [0, 1], start = 0.3 }; leaf.A = {}; params = { a = 0.1, b = '3 * a' }; \
                 check.it.avoids = '#'";
    tell_apart(&[
        (still, "x >= b + 1e-12", "x >= b"),
        (still, "x == 0.4", "x == 0.1 + 0.2"),
        (still, "x < 0.2", "x < 0.30000000000000000001"),
        (still, "x < 1e3 + 0.25 - 1e3", "x < 1e16 + 1 - 1e16"),
        (still, "floor(0.29 / a) > 2", "floor(0.3 / a) > 2"),
        (still, "x * sin(3.14) <= 0", "x * sin(pi) <= 0"),
        (still, "if(b > 0.29, 1, 0) < x", "if(b > 0.3, 1, 0) < x"),
        // Three steps of 0.1 from 0.7 end on the seam, and in floats just short of it.
        (
            "state.x = { range = [0, 1], wrap = true, start = 0.7 }; leaf.A.next.x = 'x + 0.1'; \
             check.it = { avoids = 'x < 0.5', during = # }",
            "2",
            "3",
        ),
    ]);
}

#[test]
fn faces_are_open_or_closed_as_written() {
    let still = "state.x = [0, 1]; leaf.A = {}";
    tell_apart(&[
        (&format!("{still}; check.it.avoids = 'x # 1'"), ">", ">="),
        (&format!("{still}; check.it.avoids = 'x # 0'"), "<", "<="),
        (&format!("{still}; check.it = {{ from = 'x # 1 / 3', avoids = 'x >= 1 / 3', during = 3 }}"), "<", "<="),
        (
            "state.x = { range = [0, 1], clamp = true }; leaf.A.next.x = 'x + 0.3'; check.it = { at.x = 0, avoids = '#' }",
            "x > 1",
            "x >= 1",
        ),
        // A start is neither wrapped nor clamped.
        (
            "state.x = { range = [0, 1], clamp = true }; leaf.A = {}; check.it = { at.x = [0, #], avoids = 'x > 1' }",
            "1",
            "1.000000001",
        ),
        ("state.x = [0, 1]; leaf.A.next.x = 'x / 2'; check.it.avoids = 'sign(x) # 0'", "<", "<="),
        ("state.x = [0, 1]; leaf.A = {}; check.it.avoids = 'floor(x) == #'", "2", "1"),
        ("state.x = [0, 1]; leaf.A = {}; check.it = { at.x = [0.5, #], avoids = 'mod(x, 1) < 0.25' }", "0.875", "1"),
    ]);
}

#[test]
fn what_was_decided_in_one_tick_does_not_outlive_its_cause() {
    tell_apart(&[
        // Only a wind that changes sides pushes twice.
        (
            "state.x = { range = [0, 1], start = 0 }; state.side = { values = [false, true], start = false }; \
             disturbance.w = [-1, 1]; leaf.A.next = { side = 'w > 0', x = 'if(side == (w > 0), x, x + 1)' }; \
             check.it = { avoids = 'x > #', during = 3 }",
            "3.5",
            "2.5",
        ),
        (
            "state.x = { range = [0, 1], start = 0 }; state.last = { values = [0, 0.1, 0.2], start = 0 }; \
             disturbance.w.values = [0, 0.1, 0.2]; leaf.A.next = { last = 'w', x = 'x + abs(w - last)' }; \
             check.it = { avoids = 'x > #', during = 3 }",
            "0.61",
            "0.59",
        ),
        // The same guard is read before and after an instant effect.
        (
            "state.x = [0, 2]; leaf.A = { condition = 'x > 1', on_success.x = 'x - #' }; leaf.B.condition = 'x > 1'; \
             leaf.Low.condition = 'not x > 1'; tree.main = 'Fallback(Low, Sequence(A, B))'; check.it.succeeds = true",
            "-0.5",
            "1e-9",
        ),
    ]);
}

#[test]
fn an_undefined_operation_on_a_live_path_blocks_the_proof() {
    let halve = "state.x = [0, 1]; check.it.avoids = 'x > 2'; leaf.A.next.x";
    tell_apart(&[
        (&format!("{halve} = 'x / 2 + 0 / (x - #)'"), "-1", "1 / 3"),
        (&format!("{halve} = '(x - #) / (x - #) / 2'"), "-1", "pi / 4"),
        (&format!("{halve} = 'x / 2 + 0 * sqrt(abs(x - 0.7182818) - #)'"), "0", "1e-9"),
        (&format!("{halve} = 'x / 2 + 0 * ln(abs(x - pi / 4) + #)'"), "1e-3", "0"),
        (&format!("{halve} = 'clamp(tan(# * x), 0, 1)'"), "1.5", "1.6"),
        (&format!("{halve} = 'x / 2 + 0 * asin(x + #)'"), "0", "1e-30"),
        (&format!("{halve} = 'mod(x, abs(x - pi / 4) + #) / 2'"), "0.5", "0"),
        (&format!("{halve} = 'min(0.5, 1 / (0.1 + 0.2 - #))'"), "0.2", "0.3"),
        (&format!("{halve} = 'if(x > #, 0 * ln(abs(x - pi / 4)), 0)'"), "0.8", "0.7"),
        // The result of the guard does not matter, and nothing reads the input.
        (&format!("{halve} = 0; leaf.A.success = '1 / (x - #) > 0 or true'"), "-1", "pi / 4"),
        (&format!("{halve} = 0; leaf.A.success = '(x > 0.5 and 1 / (x - #) > 0) and x > 5'"), "-1", "pi / 4"),
        (&format!("{halve} = 0; input.u = 0; leaf.A.set.u = '1 / (x - #)'"), "-1", "pi / 4"),
        (
            "state.x = [0, 1]; state.n.values = [0, 1, 2]; leaf.A.next.n = 'if(abs(x - 0.7182818) < 1e-9, #, n)'; \
             check.it.avoids = 'x > 2'",
            "1 + 1",
            "1 + 2",
        ),
    ]);
}

#[test]
fn times_are_right_to_the_tick() {
    let walk = "state.x = [0, 10]; leaf.A = { success = 'x >= 9.5', next.x = 'x + 1' }";
    let wait = "state.x = [0, 1]; leaf.A.success = 'elapsed >= 3'";
    tell_apart(&[
        (&format!("{walk}; check.it = {{ succeeds = true, within = # }}"), "10", "9"),
        (&format!("{walk}; check.it = {{ reaches = 'x > 11.5', within = # }}"), "12", "11"),
        (&format!("{walk}; check.it = {{ avoids = 'x > 14.5', during = # }}"), "4", "5"),
        (&format!("{walk}; check.it = {{ avoids = 'x > #', during = 'run' }}"), "10.51", "10.49"),
        (&format!("{walk}; check.it = {{ succeeds = true, ensures = 'x < #' }}"), "10.51", "10.49"),
        (&format!("{wait}; check.it = {{ succeeds = true, within = # }}"), "3", "2"),
        // Each round takes ticks 0 to 3, and the next begins a tick later.
        (&format!("{wait}; tree.main = 'Repeat(3, A)'; check.it = {{ succeeds = true, within = # }}"), "11", "10"),
        (&format!("{wait}; tree.main = 'Timeout(#, A)'; check.it.succeeds = true"), "3", "2"),
        // Each leaf acts for three ticks while the other rests.
        (
            "state.n = { values = [0, 1, 2, 3, 4, 5] }; plant.next.n = 'mod(n + 1, 6)'; leaf.A.failure = 'n >= 3'; \
             leaf.B = {}; tree.main = 'Fallback(A, B)'; check.it.dwells = #",
            "3",
            "4",
        ),
    ]);
}

#[test]
fn the_examples_made_slightly_false_are_not_proved() {
    let edited = |name: &str, from: &str, to: &str| {
        let text = std::fs::read_to_string(example_path(name)).unwrap();
        assert!(text.contains(from));
        model(&text.replace(from, to))
    };
    // The battery's margin is 5, the thermostat's 1, and the humanoid needs 19 ticks.
    let battery =
        |level: &str| edited("battery", "avoids = \"battery <= 0\"", &format!("avoids = 'battery <= {level}'"));
    only_the_first_holds(&battery("4.9"), &battery("5.01"), "never_empty");
    only_the_first_holds(&example("battery"), &edited("battery", "step = 4.9", "step = 5.01"), "guard_holds");
    only_the_first_holds(&example("humanoid"), &edited("humanoid", "within = 24", "within = 18"), "gets_home");
    let thermostat = |level: &str| edited("thermostat", "temp < 18", &format!("temp < {level}"));
    only_the_first_holds(&thermostat("18.99"), &thermostat("19.01"), "comfortable");
}

#[test]
fn proved_figures_allow_for_what_the_samples_miss() {
    let slow = "state.x = [0, 10]; leaf.A = { success = 'x >= 9.5', next.x = 'if(abs(x - 8.1415926) < 5e-10, -20, x + 2.001)' }; \
                check.it = { succeeds = true, at.x = [7, 10] }";
    // One tick to −20, and 15 from there.
    assert!(proved(&small(slow), "it", 50_000).proved_tau.unwrap() >= 16.0);

    let near =
        "state.x = [0, 1]; leaf.A.next.x = 'if(abs(x - 0.7182818) < 5e-10, 1.75, x / 2)'; check.it.avoids = 'x > 2'";
    let result = proved(&small(near), "it", 50_000);
    assert!(result.margin.unwrap() > 0.9 && result.proved_margin.unwrap() <= 0.25, "{result}");
}

#[test]
fn proved_boxes_leave_out_a_sliver() {
    let tree = small(
        "state.x = [0, 10]; leaf.A = { success = 'x >= 9.5', next.x = 'x + 1', failure = 'abs(x - pi) < 5e-10' }",
    );
    let region = tree.default_tree().prove_region(&Sampling::new(), &work(20_000)).unwrap();
    assert!(region.fraction > 0.99 && region.fraction < 1.0, "{region:?}");
    for doomed in [0.0, 1.0, 2.0, 3.0].map(|ticks| std::f64::consts::PI - ticks) {
        assert!(region.lo.iter().zip(&region.hi).all(|(lo, hi)| doomed < *lo || *hi < doomed));
    }
}

#[test]
fn proved_boxes_hold_only_what_their_cells_do() {
    // The constant is 3, and 2 in floats, so it is enclosed by [2, 3]. Only from 2.5 up is there any success.
    for starts in ["{ range = [0, 4], start = 'floor(0.3 / 0.1)' }", "[0, 'floor(0.3 / 0.1)']"] {
        let model = small(&format!("state.x = {starts}; leaf.A.condition = 'x > 2.5'"));
        let region = model.default_tree().prove_region(&Sampling::new(), &work(5000)).unwrap();
        assert_eq!(region.ticks.len(), 0, "{region:?}");
    }
}

#[test]
fn a_loop_in_a_tree_file_is_followed_through_each_round() {
    let model = |bound: &str| {
        let script = "<Sequence><Script code='x := x + 1'/><ScriptCondition code='x > 5.5'/></Sequence>";
        let root = format!("<RetryUntilSuccessful num_attempts='6'>{script}</RetryUntilSuccessful>");
        with_tree_file(&root, &format!("state.x = [{bound}, 3]\ncheck.it = {{ succeeds = true, within = 0 }}"))
    };
    only_the_first_holds(&model("-0.49"), &model("-0.5"), "it");

    let endless = "<RetryUntilSuccessful num_attempts='-1'><ScriptCondition code='x != 1 / 3'/></RetryUntilSuccessful>";
    let model = with_tree_file(endless, "state.x = [0, 1]\ncheck.it.succeeds = true");
    assert_ne!(model.check("it", &options(40)).unwrap().verdict, Verdict::Proved);
}
