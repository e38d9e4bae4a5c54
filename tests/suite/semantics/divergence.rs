//! When a run diverges, and when it does not.

use btspace::Outcome::{self, Diverged, Failure, Running, Success};
use btspace::Sampling;

use crate::support::model;

/// The outcome, ticks and reason of the run from x = −1 and n = 0 of a tree over the leaf `A`.
fn run(tree: &str, leaf: &str) -> (Outcome, u32, String) {
    let text = format!(
        "dt = 1\nhorizon = 5\n[state]\nx = [-2, 2]\nn = {{ values = [0, 1, 2] }}\nz = {{ range = [0, 1], clamp = true }}\n\
         [leaf.Yes]\ncondition = 'x < 0'\n[leaf.A]\n{leaf}\n[tree]\nmain = '{tree}'"
    );
    let map = model(&text).default_tree().map(&Sampling::new().at("x", -1).at("n", 0).at("z", 0)).unwrap();
    let reason = map.summary.diverged_by.keys().next().cloned().unwrap_or_default();
    (map.outcome.first().unwrap().unwrap(), *map.ticks.first().unwrap(), reason)
}

#[test]
fn comparing_a_nan_diverges() {
    for predicate in [
        "sqrt(x) > 0",
        "sqrt(x) <= 0",
        "sqrt(x) == 0",
        "ln(x) != 0",
        "sqrt(-1) < 0",
        "min(sqrt(x), 1) < 2",
        "clamp(sqrt(x), 0, 1) < 2",
        "sqrt(x) > 0 or true",
        "sqrt(x) > 0 and false",
        "x < 0 and sqrt(x) > 0",
        "if(x < 0, sqrt(x), 1) > 0",
        "if(sqrt(x) > 0, 1, 1) > 0",
        "(x + 1) / (x + 1) > 0",
        "0 * exp(-1000 * x) < 1",
    ] {
        let expected = (Diverged, 0, "`A` compares a NaN".to_owned());
        assert_eq!(run("A", &format!("condition = '{predicate}'")), expected, "{predicate}");
    }
}

#[test]
fn what_is_skipped_cannot_diverge() {
    for (predicate, outcome) in [
        ("x < 0 or sqrt(x) > 0", Success),
        ("x > 0 and sqrt(x) > 0", Failure),
        ("0 < x < sqrt(x)", Failure),
        ("if(x > 0, sqrt(x), 1) > 0", Success),
        ("if(x > 0, sqrt(x) > 0, false)", Failure),
        ("1 / (x + 1) > 5", Success),
    ] {
        assert_eq!(run("A", &format!("condition = '{predicate}'")).0, outcome, "{predicate}");
    }
    assert_eq!(run("Fallback(Yes, A)", "condition = 'sqrt(x) > 0'").0, Success);
    assert_eq!(run("A", "success = 'x < 0'\nfailure = 'sqrt(x) > 0'").0, Success);
    assert_eq!(run("A", "next.x = 'if(x > 0, sqrt(x), x)'").0, Running);
    assert_eq!(run("Loop(Fallback(A, Yes))", "failure = 'true'\nnext.x = 'sqrt(x)'").0, Running);
}

#[test]
fn an_invalid_state_diverges_at_its_own_tick() {
    assert_eq!(run("A", "next.x = 'sqrt(x)'"), (Diverged, 1, "`x` is not finite".into()));
    assert_eq!(run("A", "next.x = 'x * 1e200'"), (Diverged, 2, "`x` is not finite".into()));
    assert_eq!(run("A", "next.z = 'sqrt(x)'"), (Diverged, 1, "`z` is not finite".into()));
    assert_eq!(run("A", "next.n = 'n + 1'"), (Diverged, 3, "`n` leaves its values".into()));
    assert_eq!(
        run("Loop(A)", "success = 'true'\non_success.n = 'n + 1'"),
        (Diverged, 2, "`n` leaves its values".into())
    );
}

#[test]
fn a_range_is_not_a_wall_and_the_horizon_is_the_last_tick() {
    assert_eq!(run("A", "success = 'x >= 4'\nnext.x = 'x + 1'"), (Success, 5, String::new()));
    assert_eq!(run("A", "success = 'x >= 5'\nnext.x = 'x + 1'"), (Running, 5, String::new()));
}
