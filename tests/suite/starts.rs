//! Which states are the starts of a check.

use btspace::{CheckOptions, Verdict};

use crate::support::model;

fn sampled(state: &str, check: &str) -> Verdict {
    let model =
        model(&format!("dt = 1\nhorizon = 3\n{state}\nleaf.A = {{}}\ntree.main = 'A'\ncheck.it = {{ {check} }}"));
    model.check("it", &CheckOptions::new().sample_only()).unwrap().verdict
}

#[test]
fn rounding_takes_no_discrete_value_from_a_range() {
    // In floats, 0.3 / 0.1 is below 3 and 3 * 0.1 is above 0.3.
    let state = "state.n.values = [0, 0.3, 1, 3, 4]";
    assert_eq!(sampled(state, "at.n = [0, '0.3 / 0.1'], avoids = 'n == 3'"), Verdict::Refuted);
    assert_eq!(sampled(state, "at.n = ['3 * 0.1', 1], avoids = 'n < 0.5'"), Verdict::Refuted);
    assert_eq!(sampled(state, "at.n = ['3 * 0.1', '0.3 / 0.1'], avoids = 'n == 0 or n == 4'"), Verdict::Unrefuted);
}

#[test]
fn a_state_where_from_compares_a_nan_is_no_start() {
    for from in ["sqrt(x) > 0.5", "sqrt(x) >= 0.5", "not sqrt(x) < 0.5"] {
        assert_eq!(sampled("state.x = [-1, 1]", &format!("from = '{from}', avoids = 'x < 0'")), Verdict::Unrefuted);
    }
    assert_eq!(sampled("state.x = [-1, 1]", "from = 'x < 0 or sqrt(x) >= 0.5', avoids = 'x < 0'"), Verdict::Refuted);
}

#[test]
fn a_verdict_names_its_starts() {
    let model = model(
        "dt = 1\nhorizon = 3\nstate = { x = [0, 4], y = [0, 1], on.values = [false, true] }\nleaf.A = {}\ntree.main = 'A'\n\
        check.all.avoids = 'x > 9'\ncheck.few = { avoids = 'x > 9', at = { x = [1, 2], on = true }, from = 'y < x' }",
    );
    let starts = |name| model.check(name, &CheckOptions::new().sample_only()).unwrap().starts;
    assert_eq!(starts("all"), None);
    assert_eq!(starts("few").unwrap(), "x from 1 to 2, on = true, where `y < x`");
}
