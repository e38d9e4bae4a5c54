//! The part of `safeguards` that is about sets, which the samples and the proof must read alike.

use btspace::{Model, Sampling, Verdict};

use super::{only_the_first_holds, options, with_tree_file};
use crate::support::model;

/// A guard that succeeds above x = 6, and brings x there from the starts, which are above 4.
fn guard(state: &str, check: &str) -> Model {
    model(&format!(
        "dt = 1\nhorizon = 30\nstate = {{ {state} }}\nleaf.A = {{ success = 'x > 6', next.x = 'x + 0.7' }}\n\
         tree.main = 'A'\ncheck.it = {{ safeguards = 'x < 1', {check} }}"
    ))
}

fn verdict(model: &Model) -> Verdict {
    model.check("it", &options(50_000)).unwrap().verdict
}

#[test]
fn the_step_must_stay_among_the_starts() {
    for starts in ["from = 'x >= 4'", "at.x = [4, 10]"] {
        let [short, long] =
            ["1.99", "2.000000001"].map(|step| guard("x = [0, 10]", &format!("{starts}, step = {step}")));
        only_the_first_holds(&short, &long, "it");
    }
    let [far, near] = ["4.2", "5.4142135"]
        .map(|hole| guard("x = [0, 10]", &format!("from = 'x >= 4 and abs(x - {hole}) > 5e-10', step = 1")));
    only_the_first_holds(&far, &near, "it");
}

#[test]
fn the_step_crosses_seams_and_discrete_values() {
    let [free, wrapped] = ["", ", wrap = true"]
        .map(|bounds| guard(&format!("x = {{ range = [0, 10]{bounds} }}"), "from = 'x >= 4', step = 1"));
    only_the_first_holds(&free, &wrapped, "it");
    let [both, one] = ["", ", at.m = [0, 0]"]
        .map(|at| guard("x = [0, 10], m.values = [0, 1]", &format!("from = 'x >= 4', step = 1{at}")));
    only_the_first_holds(&both, &one, "it");
}

#[test]
fn inside_replaces_the_ranges() {
    let inside = |x: &str| guard("x = [0, 10]", &format!("from = 'x >= 4', step = 1, inside = '{x}'"));
    // Above 10 there are states of X that succeed and are no starts.
    only_the_first_holds(&inside("-5 <= x <= 10"), &inside("-5 <= x <= 10.001"), "it");
    assert_eq!(verdict(&inside("x >= 0")), Verdict::Refuted);
    // No sample goes as far as this.
    assert_eq!(verdict(&inside("0 <= x <= 10 or 500 < x < 501")), Verdict::Unknown);
    assert_eq!(verdict(&inside("0 <= x <= 10 or x > 500")), Verdict::Unknown);
}

#[test]
fn inside_need_not_bound_a_variable_that_cannot_leave_its_range() {
    for (bounds, expected) in [("wrap", Verdict::Proved), ("clamp", Verdict::Proved), ("", Verdict::Refuted)] {
        let y = if bounds.is_empty() { String::new() } else { format!(", {bounds} = true") };
        let state = format!("x = [0, 10], y = {{ range = ['-pi', 'pi']{y} }}");
        assert_eq!(verdict(&guard(&state, "from = 'x >= 4', step = 1, inside = '0 <= x <= 10'")), expected, "{bounds}");
    }
}

#[test]
fn moved_starts_are_the_starts_of_the_whole_claim() {
    let model = guard("x = [0, 10]", "at.x = [4, 10], step = 2.5");
    let from = |lo: f64| {
        let sampling = Sampling::new().samples(64).between("x", lo, 10);
        model.check("it", &options(50_000).sampling(sampling)).unwrap().verdict
    };
    assert_eq!([from(3.0), from(4.0)], [Verdict::Proved, Verdict::Refuted]);
}

#[test]
fn the_success_region_is_where_a_tick_begins_whatever_its_scripts_assign() {
    // The guard succeeds above 6 and in a window that holds no start, and a script then moves x far from any trouble.
    let guard = |window: &str| {
        let test = format!("<ScriptCondition code='x > 6 || (x > 2.7182818 &amp;&amp; x &lt; {window})'/>");
        let root = format!(
            "<ReactiveFallback><ReactiveSequence>{test}<Script code='x := 9'/></ReactiveSequence><A/></ReactiveFallback>"
        );
        let check = "check.it = { safeguards = 'x < 1', from = 'x >= 4', step = 1 }";
        with_tree_file(&root, &format!("state.x = [0, 10]\nleaf.A.next.x = 'x + 0.7'\n{check}"))
    };
    only_the_first_holds(&guard("0"), &guard("2.718281801"), "it");
}
