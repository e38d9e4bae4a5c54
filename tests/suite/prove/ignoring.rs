//! A proof does without the variables that its claim does not depend on, but never overlooks that they diverge.

use btspace::{CheckOptions, Model, Verdict};
use serde_json::json;

use super::{only_the_first_holds, options, proved};
use crate::support::model;

/// x settles and stays below 2, beside whatever else the lines add.
fn beside(lines: &str) -> Model {
    let tree = if lines.contains("tree.main") { "" } else { "tree.main = 'A'" };
    let own = "dt = 0.1\nhorizon = 1\nstate.x = [0, 1]\nleaf.A.rate.x = '-x'\ncheck.it.avoids = 'x > 2'";
    model(&format!("{own}\n{tree}\n{}", lines.replace("; ", "\n")))
}

#[test]
fn clocks_batteries_and_other_robots_are_ignored() {
    let cases = [
        ("state.t = [0, 1]; plant.rate.t = 1", vec!["t"]),
        ("state.battery = [0, 100]; plant.rate.battery = '-0.1 - x^2'", vec!["battery"]),
        ("state.p = [0, 1]; state.v = [0, 1]; plant.rate = { p = 'v', v = 'sin(p)' }", vec!["p", "v"]),
        (
            "state.p = [0, 1]; state.v = [0, 1]; state.t = [0, 1]; plant.rate = { p = 'v', v = '-p - v', t = 1 }",
            vec!["p", "v", "t"],
        ),
        (
            "state.y = [0, 9]; leaf.There.condition = 'y > 5'; leaf.Go.rate.y = 'clamp(9 - y, -1, 1)'; \
             tree.main = 'Parallel(2, A, Fallback(There, Go))'",
            vec!["y"],
        ),
    ];
    for (lines, ignored) in cases {
        let result = proved(&beside(lines), "it", 100_000);
        assert_eq!(result.ignored, ignored, "{result}");
    }
}

#[test]
fn thirty_other_robots_cost_nothing() {
    let robot = |i| format!("state.y{i} = [0, 9]; leaf.At{i}.condition = 'y{i} > 5'; leaf.Go{i}.rate.y{i} = 1; ");
    let trees: Vec<String> = (0..30).map(|i| format!("Fallback(At{i}, Go{i})")).collect();
    let lines =
        format!("{}tree.main = 'Parallel(31, A, {})'", (0..30).map(robot).collect::<String>(), trees.join(", "));
    assert_eq!(proved(&beside(&lines), "it", 5_000).ignored.len(), 30);
}

#[test]
fn an_ignored_variable_that_diverges_breaks_the_claim() {
    let cases = [
        ("state.z = [0, 1]; plant.next.z = '# * z'", "1", "1.0000001"),
        ("state.z = [0, 1]; plant.next.z = 'z + #'", "1", "1e305"),
        ("state.z = [0, 1]; plant.next.z = 'z * #'", "0.5", "(z + 1e-12)"),
        (
            "state.t = [0, 1]; state.z = [0, 1]; plant.next = { t = 't + 1', z = '#' }",
            "sqrt(abs(1e6 - t))",
            "sqrt(1e6 - t)",
        ),
        ("state.z = [0, 1]; plant.next.z = 'z + 1 / (x + #)'", "1", "-1 / 3"),
        ("state.z = [0, 1]; state.m.values = [0, 1]; plant.next.m = 'if(abs(z - 0.31415926) < 1e-12, #, 0)'", "1", "2"),
    ];
    for (lines, right, wrong) in cases {
        println!("{lines}");
        only_the_first_holds(&beside(&lines.replace('#', right)), &beside(&lines.replace('#', wrong)), "it");
    }
}

#[test]
fn a_tube_that_ignores_a_variable_cannot_hand_its_start_value_on() {
    // z is 1 from the first tick on, so the root's operand falls below 0 after 20,000 ticks. It would not if z stayed 0.
    let diverging = model(
        "dt = 1\ntree.main = 'Go'\nleaf.Go = {}\ncheck.it.avoids = 'x < -1 or t < -1'
         plant.next = { t = 'min(t + 1, 9)', x = 'x + 1e16', z = 'if(t < 2, 1, z)', w = 'sqrt(2e20 - x * z)' }
         [state]
         t = { range = [0, 1], start = 0 }
         x = { range = [0, 1], start = 0 }
         z = { range = [0, 1], start = 0, clamp = true }
         w = { range = [0, 1], start = 0 }",
    );
    let closed = |questions| vec![json!([{ "close": [] }]); questions];
    let conjecture = json!({
        "invariant": "t >= 4 and z == 0 and x >= 0", "in_range": [2], "memory": [], "levels": [0, 1, 0, 0], "decrease": null
    });
    let later = json!({ "invariant": { "conjecture": conjecture, "starts": closed(4), "ticks": closed(7) } });
    let tube = json!({
        "parts": [{ "follow": { "ticks": 8, "fineness": { "generators": 8, "sections": 4 } } }],
        "closing": [],
        "handover": { "bounds": [[7, 9], [7e16, 9e16]], "proof": later },
    });
    let certificate = json!({
        "btspace_certificate": 2, "check": "it", "tree": "main", "params": {}, "at": [], "hash": "", "margin": null,
        "proof": { "ignoring": { "claim": { "tube": tube }, "rest": null } },
    });
    let replayed = diverging.replay(&certificate.to_string(), &CheckOptions::new().ignore_hash()).unwrap();
    assert!(!replayed.valid && replayed.to_string().contains("handover"), "{replayed}");
}

#[test]
fn a_variable_that_decides_who_acts_is_not_ignored() {
    let lines = "state.t = [0, 1]; plant.rate.t = 1; leaf.Late.condition = 't > 1e5'; leaf.Flee.rate.x = 1; \
                 tree.main = 'Fallback(Sequence(Late, Flee), A)'";
    assert_ne!(beside(lines).check("it", &options(50_000)).unwrap().verdict, Verdict::Proved);
}

#[test]
fn a_robot_that_gives_way_is_ignored_once_it_cannot_divide_by_zero() {
    let model = Model::load(concat!(env!("CARGO_MANIFEST_DIR"), "/benches/suite/two_robots.toml")).unwrap();
    let result = proved(&model, "r1_arrives", 1_000_000);
    assert_eq!(result.ignored, ["x2", "y2"], "{result}");
}
