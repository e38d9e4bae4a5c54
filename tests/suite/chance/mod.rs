//! Probabilities against their closed forms.

mod runs;
mod sampled;
mod solved;

use btspace::{Budget, CheckOptions, CheckResult, Model};

/// The check `it`, under a limit of work.
fn checked(model: &Model) -> CheckResult {
    model.check("it", &CheckOptions::new().budget(Budget::new().work(200_000).seconds(600.0))).unwrap()
}

#[test]
fn bad_probabilities_say_what_is_wrong() {
    let cases = [
        ("disturbance.d = { values = [1, 2], weights = [1] }", "2 values, but 1 weights"),
        ("disturbance.d = { values = [1, 2], weights = [1, -1] }", "0 or more"),
        ("disturbance.d = { values = [1, 2], weights = [0, 0] }", "add up to"),
        ("disturbance.d = { range = [1, 2], weights = [1, 1] }", "takes no `weights`"),
        ("disturbance.d = { values = [1, 2], normal = [0, 1] }", "cannot be `normal`"),
        ("disturbance.d = { normal = [0, -1] }", "cannot be negative"),
        ("disturbance.d = { normal = [0] }", "a list of two"),
        ("disturbance.d = { normal = [0, 1], range = [50, 60] }", "too far from its mean"),
        ("leaf.B.chance = 80", "from 0 to 1"),
        ("state.x = [0, 1]\nleaf.B.chance = 'x'", "must be a constant"),
        ("check.it = { succeeds = true, probability = 1.5 }", "from 0 to 1"),
        ("check.it = { succeeds = true, probability = 0.5, confidence = 1 }", "between 0 and 1"),
        ("check.it = { succeeds = true, confidence = 0.9 }", "goes only with `probability`"),
        ("check.it = { reaches = 'true', after = 'true', probability = 0.5 }", "needs `within`"),
        ("leaf.B = { free = true, chance = 0.5 }", "is free"),
        ("check.it = { safeguards = 'false', step = 1, probability = 0.5 }", "not `safeguards`"),
    ];
    for (line, expected) in cases {
        let error = Model::from_toml(&format!("dt = 1\nleaf.A = {{}}\ntree.main = 'A'\n{line}")).unwrap_err();
        assert!(error.message().contains(expected) && error.line().is_some(), "{line}\n{error}");
    }
}
