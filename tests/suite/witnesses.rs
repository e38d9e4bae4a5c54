//! What a refutation says of its witness.

use btspace::{CheckOptions, CheckResult, Model, Verdict};

use crate::support::{example, model};

#[track_caller]
fn refuted(model: &Model, name: &str) -> CheckResult {
    let result = model.check(name, &CheckOptions::new().sample_only()).unwrap();
    assert_eq!(result.verdict, Verdict::Refuted, "{result}");
    result
}

#[test]
fn the_account_of_a_finish_gives_the_state_after_its_instant_effects() {
    for (leaf, ending) in [
        ("condition = 'true', on_success.x = 5", "`ensures` does not hold, at x = 5."),
        ("success = 'x >= 1', next.x = 'x + 1', on_success.x = 5", "`ensures` does not hold, at x = 5."),
        ("failure = 'x >= 1', next.x = 'x + 1', on_failure.x = 7", "A fails, and the tree with it, at x = 7."),
    ] {
        let model = model(&format!(
            "dt = 1\nstate.x = {{ range = [0, 1], start = 0 }}\nleaf.A = {{ {leaf} }}\ntree.main = 'A'\n\
             check.it = {{ succeeds = true, ensures = 'x < 2' }}"
        ));
        let account = refuted(&model, "it").witness.unwrap().account;
        assert!(account.ends_with(ending), "{account}");
    }
}

#[test]
fn a_clear_violation_is_not_simplified_into_a_tie() {
    // From the round start (−2, 0), ten steps of 0.1 end exactly on the pillar's edge.
    let result = refuted(&example("rover"), "reckless_collides");
    assert_eq!(result.confirmed, Some(true), "{result}");
}
