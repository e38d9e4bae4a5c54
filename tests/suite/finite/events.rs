//! What each event and each operator of the past means.

use super::{DOCKING, broken_at, first, free_tree, load, settled};
use crate::support::model;

/// A counter `t` that stops at 9, under a native tree.
fn counting(rest: &str, predicate: &str) -> String {
    format!(
        "dt = 0.5\nhorizon = 6\nstate.t = {{ values = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9], start = 0 }}
         plant.next.t = 'min(t + 1, 9)'\n{rest}\ncheck.it.avoids = \"{predicate}\""
    )
}

/// The ticks up to 8 in which a predicate holds.
fn ticks(rest: &str, predicate: &str) -> Vec<u64> {
    let holds = |tick: &u64| broken_at(&model(&counting(rest, &format!("({predicate}) and t == {tick}")))).is_some();
    (0..=8).filter(holds).collect()
}

#[test]
fn the_past_looks_back_from_this_tick() {
    let rest = "leaf.Idle = {}\ntree.main = 'Idle'\ndefine.p = 't == 1 or (t >= 3 and t <= 6)'";
    assert_eq!(ticks(rest, "previously(p)"), [2, 4, 5, 6, 7]);
    assert_eq!(ticks(rest, "not previously(true)"), [0]);
    assert_eq!(ticks(rest, "once(t == 6)"), [6, 7, 8]);
    assert_eq!(ticks(rest, "since(p, t == 2)"), [2, 3, 4, 5, 6]);
    assert_eq!(ticks(rest, "held(p, 1)"), [5, 6]);
    assert_eq!(ticks(rest, "count(p) == 2 or 4 < count(p)"), [3, 6, 7, 8]);
    assert_eq!(ticks(rest, "previously(previously(p) and not p)"), [3, 8]);
}

#[test]
fn a_native_tree_has_events_too() {
    // Work runs in ticks 0 and 1, is halted in 2, starts again in 4 and succeeds in 6, and then starts over.
    let rest = "leaf.Alarm.condition = 't == 2 or t == 3'\nleaf.Work.success = 'elapsed >= 1'
                tree = { main = 'Fallback(Alarm, job)', job = 'task', task = 'Sequence(Work)' }";
    assert_eq!(ticks(rest, "ticked(Work)"), [0, 1, 4, 5, 6, 7, 8]);
    assert_eq!(ticks(rest, "started(Work)"), [0, 4, 7]);
    assert_eq!(ticks(rest, "running(job)"), [0, 1, 4, 5, 7, 8]);
    assert_eq!(ticks(rest, "halted(task) and before(succeeded(Alarm), halted(Work))"), [2]);
    assert_eq!(ticks(rest, "succeeded(main) and failed(Alarm)"), [6]);
}

#[test]
fn after_effects_is_the_state_that_goes_with_acting() {
    let rest = "state.armed = { values = [false, true], start = false }\ntree.main = 'Sequence(Arm, Fire)'
                leaf = { Arm = { condition = 't >= 2', on_success.armed = true }, Fire = {} }";
    assert_eq!(ticks(rest, "acting(Fire) and not armed"), [2]);
    assert_eq!(ticks(rest, "acting(Fire) and not after_effects(armed)"), [0u64; 0]);
}

#[test]
fn claims_about_order_in_a_tree_file() {
    assert_eq!(first(DOCKING, "started(Drive) and not once(succeeded(Undock))"), None);
    assert_eq!(first(DOCKING, "running(Dock) and running(Drive)"), None);
    assert_eq!(first(DOCKING, "halted('Go out')"), Some(1));
    // The library ticks the new branch before it halts the old one.
    assert_eq!(first(DOCKING, "before(started(Dock), halted(Drive))"), Some(1));
    assert_eq!(first(DOCKING, "before(halted(Drive), ticked(Dock))"), None);
}

#[test]
fn an_event_counts_in_any_pass_but_not_where_a_precondition_answers() {
    let twice = "<Repeat num_cycles='2'><ForceSuccess><Condition ID='Try'/></ForceSuccess></Repeat>";
    assert_eq!(first(twice, "succeeded(Try) and failed(Try)"), Some(0));
    assert_eq!(first("<Go _skipIf='late'/>", "started(Go) and late"), None);
    assert_eq!(first("<Go _successIf='done'/>", "succeeded(Go) and not ticked(Go)"), Some(0));
}

#[test]
fn a_tree_without_memory_still_knows_what_it_halts() {
    let rest = "disturbance.low.values = [false, true]\nleaf = { Low.condition = 'low', Drive = {} }";
    let check = |predicate: &str| {
        let rest = format!("{rest}\ncheck.it.avoids = '{predicate}'");
        broken_at(&load("<ReactiveFallback><Low/><Drive/></ReactiveFallback>", "", &rest).unwrap())
    };
    assert_eq!(check("halted(Drive)"), Some(1));
    assert_eq!(check("started(Drive) and previously(running(Drive))"), None);
}

#[test]
fn mistakes_are_named() {
    let cases = [
        ("avoids = 'ticked(Drvie)'", "did you mean `Drive`?"),
        ("avoids = 'ticked(Go out)'", "expected"),
        ("avoids = 'count(failed(Dock)) > count(ticked(Low))'", "only with a constant"),
        ("avoids = 'once(count(failed(Dock)) + 1 > 2)'", "only with a constant"),
        ("avoids = 'before(running(Dock), ticked(Low))'", "two events"),
        ("avoids = 'held(ticked(Low), -1)'", "seconds, 0 or more"),
        ("avoids = 'since(ticked(Low))'", "two arguments"),
        ("avoids = false, from = 'once(true)'", "may not read events"),
        ("avoids = false, after = 'true'", "only with `reaches`"),
    ];
    for (check, words) in cases {
        let error = load(DOCKING, "free = true", &format!("check.it = {{ {check} }}")).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
}

#[test]
fn a_name_of_two_kinds_of_node_means_both_and_says_so() {
    let result = settled(&free_tree("<ForceSuccess name='Go'>\n<Go/></ForceSuccess>", "avoids = 'failed(Go)'"));
    assert!(result.witness.is_some() && result.warnings[0].contains("ForceSuccess in line 2 and the leaf in line 3"));
}

#[test]
fn a_models_own_name_wins() {
    let rest = "leaf.Idle = {}\ntree.main = 'Idle'\ndefine = { 'once(x)' = 'x > 6', count = 't' }";
    assert_eq!(ticks(rest, "once(count)"), [7, 8]);
}
