//! Proofs by invariants, as a user meets them. Claims that are false by a sliver are in `src/prove/invariant/tests.rs`.

use btspace::{Check, CheckOptions, CheckResult, Leaf, Model, Node, ProofMethod, Variable, Verdict};

use super::{only_the_first_holds, options, proved};
use crate::support::model;

/// A model of the benchmarks, with more lines in one of its checks.
fn benchmark(name: &str, check: &str, lines: &str) -> Model {
    let text = std::fs::read_to_string(format!("{}/benches/suite/{name}.toml", env!("CARGO_MANIFEST_DIR"))).unwrap();
    model(&text.replace(&format!("[check.{check}]\n"), &format!("[check.{check}]\n{lines}\n")))
}

#[track_caller]
fn by_invariant(model: &Model, check: &str) -> CheckResult {
    let result = proved(model, check, 500_000);
    assert_eq!(result.methods, [ProofMethod::Invariant], "{result}");
    result
}

#[test]
fn a_guessed_invariant_can_be_pasted_into_the_check() {
    for (name, check) in [("cruise", "safe"), ("two_robots", "separated")] {
        let guessed = by_invariant(&benchmark(name, check, ""), check);
        assert_eq!(guessed.hint, None);
        let hinted = by_invariant(
            &benchmark(name, check, &format!("invariant = {:?}", guessed.invariant.as_ref().unwrap())),
            check,
        );
        assert_eq!((hinted.hint.unwrap().holds, hinted.invariant), (Some(true), guessed.invariant));
    }
}

#[test]
fn a_hint_gives_the_margin_that_it_has() {
    let model = benchmark("cruise", "safe", "invariant = 'gap - need - 0.3 * v >= 1'");
    let result = by_invariant(&model, "safe");
    // The hint lets in a car at rest with a gap of 1.
    assert!((0.9..=1.0).contains(&result.proved_margin.unwrap()), "{result}");
    assert!(model.replay(&result.certificate.as_ref().unwrap().to_json(), &CheckOptions::new()).unwrap().valid);
    assert!(result.figure().to_svg().contains("The invariant"));
}

#[test]
fn a_weaker_brake_is_not_proved_safe() {
    let right = benchmark("cruise", "safe", "invariant = 'gap - need - 0.3 * v >= 1'");
    let text = std::fs::read_to_string(format!("{}/benches/suite/cruise.toml", env!("CARGO_MANIFEST_DIR"))).unwrap();
    only_the_first_holds(&right, &model(&text.replace("set.a = \"-brake\"", "set.a = \"-4\"")), "safe");
}

#[test]
fn a_wrong_hint_gets_a_state_and_refutes_nothing() {
    let result = proved(&benchmark("cruise", "safe", "invariant = 'gap >= 2'"), "safe", 500_000);
    let hint = result.hint.as_ref().unwrap();
    assert_eq!(hint.holds, Some(false));
    let (from, to) = (hint.from.as_ref().unwrap(), hint.to.as_ref().unwrap());
    let next = (from["gap"] + 0.1 * (from["vl"] - from["v"])).max(0.0);
    assert!(from["gap"] >= 2.0 && next < 2.0 && (to["gap"] - next).abs() < 1e-9, "{result}");
    assert!(result.figure().to_svg().contains("The tick that it gets wrong"));

    let result = proved(&benchmark("cruise", "safe", "invariant = 'gap >= 50'"), "safe", 500_000);
    let hint = result.hint.unwrap();
    assert!(hint.holds == Some(false) && hint.to.is_none() && hint.from.unwrap()["gap"] < 50.0);
}

fn walking(check: Check) -> btspace::Result<Model> {
    let walk = Leaf::action("Walk").success("x <= 1").next("x", "x - 0.5");
    Model::builder(1)
        .state("x", Variable::range(0, 10))
        .leaf(walk)
        .tree("main", Node::from("Walk"))
        .check("it", check)
        .build()
}

#[test]
fn a_function_that_decreases_gives_a_time() {
    let result = proved(&walking(Check::succeeds().decreases("x").within(19)).unwrap(), "it", 100_000);
    assert_eq!(result.methods, [ProofMethod::Invariant, ProofMethod::Decrease]);
    // From 10, it takes 18 steps to come to 1.
    assert!((18.0..=19.0).contains(&result.proved_tau.unwrap()), "{result}");
    assert_eq!(result.decreases.as_deref(), Some("x"));

    let result = walking(Check::succeeds().decreases("abs(x - 5)")).unwrap().check("it", &options(100_000)).unwrap();
    let hint = result.hint.unwrap();
    assert!(result.verdict == Verdict::Proved && hint.holds == Some(false) && hint.from.unwrap()["x"] < 5.26);
}

#[test]
fn a_hint_of_the_wrong_kind_is_refused() {
    let refused = [
        (Check::succeeds().invariant("x"), "expected a condition"),
        (Check::succeeds().decreases("x > 1"), "expected a number"),
        (Check::succeeds().invariant("acting(Walk)"), "a hint may not read"),
        (Check::avoids("x > 11").decreases("x"), "goes only with"),
    ];
    for (check, message) in refused {
        let error = walking(check).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}
