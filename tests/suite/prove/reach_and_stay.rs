//! Claims with `avoiding` and `stays`.

use btspace::{CheckOptions, CheckResult, Model, ProofMethod, Verdict};

use super::{only_the_first_holds, options, proved};
use crate::support::model;

/// It walks from 0 by steps of 1, and succeeds at 5.
fn walk(check: &str) -> Model {
    model(&format!(
        "dt = 1\nhorizon = 20\nstate.x = {{ range = [0, 10], start = 0 }}\nleaf.Walk = {{ success = 'x >= 5', next.x = 'x + 1' }}
        tree.main = 'Walk'\ncheck.it = {{ {check} }}"
    ))
}

/// x is multiplied by this in each tick, from anywhere in ±8.
fn scaled(factor: f64, check: &str) -> Model {
    model(&format!(
        "dt = 1\nhorizon = 40\nstate.x = [-8, 8]\nleaf.A.next.x = '{factor} * x'\ntree.main = 'A'\ncheck.it = {{ {check} }}"
    ))
}

#[track_caller]
fn refuted(model: &Model) -> CheckResult {
    let result = model.check("it", &options(20_000)).unwrap();
    assert_eq!(result.verdict, Verdict::Refuted, "{result}");
    result
}

#[test]
fn an_obstacle_counts_up_to_the_last_tick_and_no_further() {
    for claim in ["succeeds = true", "reaches = 'x >= 5'"] {
        let [beyond, last] = ["5.5", "4.5"].map(|edge| walk(&format!("{claim}, avoiding = 'x > {edge}'")));
        only_the_first_holds(&beyond, &last, "it");
        let result = proved(&beyond, "it", 50_000);
        assert_eq!((result.tau, result.margin), (Some(5.0), Some(0.5)));
        assert!(result.claim.ends_with("avoiding `x > 5.5`"), "{result}");
        assert!(refuted(&last).to_string().contains("At 5 s `x > 4.5` holds"));
        refuted(&walk(&format!("{claim}, avoiding = 'x > 5.5', within = 4")));
    }
}

#[test]
fn a_goal_must_stay_from_its_deadline_on() {
    // |x| is at most 8, 4, 2, 1, 0.5, …
    let [enough, short] =
        [3, 2].map(|within| scaled(0.5, &format!("reaches = 'abs(x) < 1.5', stays = true, within = {within}")));
    only_the_first_holds(&enough, &short, "it");
    assert_eq!(proved(&enough, "it", 100_000).tau, Some(3.0));
    assert!(refuted(&short).to_string().contains("At 2 s `abs(x) < 1.5` fails"));
}

#[test]
fn a_goal_that_is_passed_through_does_not_stay() {
    proved(&walk("reaches = 'abs(x - 3) < 1', stays = false"), "it", 50_000);
    refuted(&walk("reaches = 'abs(x - 3) < 1', stays = true, within = 3"));
    let result = walk("reaches = 'abs(x - 3) < 1', stays = true").check("it", &options(20_000)).unwrap();
    assert_eq!(result.verdict, Verdict::Unknown, "{result}");
    // It is in the goal in every other tick, for ever.
    let result = refuted(&scaled(-1.0, "reaches = 'x > 0', stays = true, at.x = [1, 8]"));
    assert!(result.to_string().contains("go round for ever"), "{result}");
}

#[test]
fn a_decrease_shows_that_a_goal_comes_to_stay() {
    for hint in ["", ", decreases = 'x^2'"] {
        let [settles, swings] =
            [-0.9, -1.0].map(|factor| scaled(factor, &format!("reaches = 'abs(x) < 1', stays = true{hint}")));
        only_the_first_holds(&settles, &swings, "it");
        let result = proved(&settles, "it", 200_000);
        // 8 · 0.9²⁰ is the first that is below 1.
        assert!(result.tau == Some(20.0) && result.proved_tau >= result.tau, "{result}");
        assert!(result.methods.contains(&ProofMethod::Decrease), "{result}");
        assert!(settles.replay(&result.certificate.unwrap().to_json(), &CheckOptions::new()).unwrap().valid);
    }
}

#[test]
fn a_finite_model_stays_or_goes_round() {
    let counter = |next: &str| {
        model(&format!(
            "dt = 1\nhorizon = 20\nstate.n.values = [0, 1, 2, 3]\nleaf.A.next.n = '{next}'\ntree.main = 'A'
            check.it = {{ reaches = 'n >= 2', stays = true }}"
        ))
    };
    only_the_first_holds(&counter("min(n + 1, 3)"), &counter("if(n == 3, 1, n + 1)"), "it");
    refuted(&counter("if(n == 3, 1, n + 1)"));
}

#[test]
fn the_keys_go_only_with_their_claims() {
    for check in [
        "avoids = 'x > 1', avoiding = 'x > 2'",
        "succeeds = true, stays = true",
        "reaches = 'x > 1', after = 'x > 0', stays = true",
    ] {
        let text = format!("dt = 1\nstate.x = [0, 1]\nleaf.A = {{}}\ntree.main = 'A'\ncheck.it = {{ {check} }}");
        assert!(Model::from_toml(&text).unwrap_err().to_string().contains("goes only with"), "{check}");
    }
}
