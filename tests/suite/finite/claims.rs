//! `finishes` and `after`, timers, continuous state, and certificates.

use btspace::{Check, CheckOptions, Leaf, Model, ProofMethod, Verdict};
use serde_json::{Value, json};

use super::{DOCKING, broken_at, first, free_tree, settled};
use crate::support::model;

const PATIENT: &str = "<Sequence><Timeout msec='300000'><Ask/></Timeout><Condition ID='Done'/></Sequence>";

#[test]
fn a_timer_is_counted_where_it_matters() {
    assert_eq!(settled(&free_tree(PATIENT, "finishes = true")).proved_tau, Some(300.0));
    assert_eq!(broken_at(&free_tree(PATIENT, "finishes = true, within = 299")), Some(299));
    assert_eq!(first(PATIENT, "halted(Ask)"), Some(300));
    let race = |outer| format!("<Timeout msec='{outer}000'><Sequence><Sleep msec='40000'/><Go/></Sequence></Timeout>");
    assert_eq!([39, 41].map(|outer| first(&race(outer), "ticked(Go)")), [None, Some(40)]);
}

#[test]
fn timers_that_do_not_matter_cost_nothing() {
    let timers: String = (1..=4).map(|n| format!("<Timeout msec='{n}000000'><Act{n}/></Timeout>")).collect();
    let root = format!("<Sequence><Parallel>{timers}</Parallel><Last/></Sequence>");
    assert_eq!(first(&root, "running(Last) and running(Act1)"), None);
}

#[test]
fn a_row_of_free_leaves_costs_what_its_length_does() {
    let sets = |count: usize| {
        let leaves: String = (0..count).map(|n| format!("<ForceSuccess><A{n}/></ForceSuccess>")).collect();
        let model = free_tree(&format!("<Sequence>{leaves}</Sequence>"), "avoids = 'running(A0) and running(A1)'");
        model.replay(&settled(&model).certificate.unwrap().to_json(), &CheckOptions::new()).unwrap().cells
    };
    assert!(sets(100) < 3 * sets(50));
}

#[test]
fn a_run_that_can_go_on_for_ever_is_a_witness() {
    let witness = settled(&free_tree(DOCKING, "finishes = true")).witness.unwrap();
    assert_eq!((witness.repeats_from, witness.ticks), (Some(1), 2));
    let unanswered = settled(&free_tree(DOCKING, "after = 'started(Dock)', reaches = 'succeeded(Dock)'"));
    assert!(unanswered.witness.unwrap().repeats_from.is_some());
}

#[test]
fn after_is_watched_for_as_long_as_during_says() {
    let root = "<Sequence><Sleep msec='3000'/><Condition ID='Ready'/><Sleep msec='2000'/><AlwaysSuccess name='Go'/></Sequence>";
    let check = |keys: &str| broken_at(&free_tree(root, &format!("reaches = 'ticked(Go)', {keys}")));
    assert_eq!(check("after = 'succeeded(Ready)', within = 2"), None);
    assert_eq!(check("after = 'succeeded(Ready)', within = 1"), Some(4));
    // A trigger in the last watched tick must still be answered.
    assert_eq!(check("after = 'succeeded(Ready)', within = 1, during = 3"), Some(4));
    assert_eq!(check("after = 'succeeded(Ready)', within = 1, during = 2"), None);
    assert_eq!(check("after = 'succeeded(Ready)', during = 'run'"), None);
    assert_eq!(check("after = 'ticked(Ready)', during = 'run'"), Some(3));
}

#[test]
fn starts_are_cut_by_from_and_by_at() {
    let check = |keys: &str| {
        let state = "a.values = [0, 1, 2]\nb.values = [0, 1, 2]";
        let text = format!(
            "dt = 1\nleaf.A.next = {{ a = 'b', b = 'a' }}\ntree.main = 'A'\ncheck.it = {{ {keys} }}\n[state]\n{state}"
        );
        broken_at(&model(&text))
    };
    assert_eq!(check("avoids = 'a > b', from = 'a < b'"), Some(1));
    assert_eq!(check("avoids = 'a == b', from = 'a < b'"), None);
    assert_eq!(check("avoids = 'a == 2', at = { a = [0, 1], b = 1 }"), None);
}

/// A battery that drains as `drain` says, under a tree whose order does not depend on it.
fn draining(drain: &str, check: &str) -> Model {
    model(&format!(
        "dt = 0.5\nhorizon = 5\nstate = {{ battery = [20, 100], speed = [0, 1] }}\ncheck.it = {{ {check} }}
         leaf.Low.condition = 'battery < 30'\nleaf.Undock.free = true\nleaf.Dock.rate.battery = 10
         leaf.Drive = {{ {drain} }}\ntree.main = 'Fallback(Sequence(Low, Dock), MemorySequence(Undock, Drive))'"
    ))
}

#[test]
fn continuous_guards_are_free_at_first() {
    let order = "avoids = 'started(Drive) and not once(succeeded(Undock)) or running(Dock) and battery >= 30'";
    let options = CheckOptions::new().budget(btspace::Budget::new().seconds(1e4).work(5_000));
    for drain in ["rate.battery = -1", "rate.battery = '-battery / 10'", "rate = { battery = '-speed', speed = 1 }"] {
        let result = draining(drain, order).check("it", &options).unwrap();
        assert_eq!(result.methods, [ProofMethod::Finite], "{drain}");
    }
}

#[test]
fn a_variable_that_may_diverge_is_not_ignored() {
    let options = CheckOptions::new().budget(btspace::Budget::new().work(20_000));
    for drain in
        ["next.speed = '1.5 * speed'", "next.speed = 'speed * speed + 0.3'", "next.speed = '1 / (battery - 77.7)'"]
    {
        let result = draining(drain, "avoids = 'running(Dock) and running(Drive)'").check("it", &options).unwrap();
        assert_ne!(result.verdict, Verdict::Proved, "{drain}");
    }
}

#[test]
fn other_methods_prove_an_answer_that_depends_on_the_motion() {
    let text = |goal: &str| {
        format!(
            "dt = 1\nhorizon = 40\nstate.x = {{ range = [0, 4], clamp = true }}\nleaf.Back.rate.x = -1\ntree.main = 'Back'
             check.it = {{ after = 'x > 3', reaches = '{goal}' }}"
        )
    };
    let result = settled(&model(&text("x < 0.5")));
    assert!(
        result.tau == Some(4.0) && result.proved_tau >= result.tau && result.methods != [ProofMethod::Finite],
        "{result}"
    );
    assert!(settled(&model(&text("x < -1"))).witness.unwrap().repeats_from.is_some());

    // Without its bound the proof shows only that nothing diverges.
    let mut certificate: Value = serde_json::from_str(&result.certificate.unwrap().to_json()).unwrap();
    certificate["proof"] = certificate["proof"]["answered"]["proof"].take();
    let report = model(&text("x < -1")).replay(&certificate.to_string(), &CheckOptions::new().ignore_hash()).unwrap();
    assert!(report.reason.unwrap().contains("does not bound a wait"));
}

#[test]
fn a_certificate_proves_nothing_false_whatever_it_says() {
    let proof = settled(&free_tree(PATIENT, "finishes = true, within = 300")).certificate.unwrap().to_json();
    let claims =
        ["finishes = true, within = 299", "avoids = 'halted(Ask)'", "after = 'started(Ask)', reaches = 'ticked(Done)'"];
    for (claim, loose) in
        claims.into_iter().flat_map(|claim| [json!([]), json!([0, 1, 2, 3]), json!([99])].map(|loose| (claim, loose)))
    {
        let mut certificate: Value = serde_json::from_str(&proof).unwrap();
        certificate["proof"]["finite"]["abstraction"]["loose"] = loose;
        assert!(
            !free_tree(PATIENT, claim)
                .replay(&certificate.to_string(), &CheckOptions::new().ignore_hash())
                .unwrap()
                .valid
        );
    }
}

#[test]
fn sampling_draws_at_random_and_finds_a_witness_too() {
    let sampled = |predicate: &str| {
        let options = CheckOptions::new().sample_only().sampling(btspace::Sampling::new().horizon(6.0).samples(64));
        free_tree(DOCKING, &format!("avoids = '{predicate}'")).check("it", &options).unwrap()
    };
    assert_eq!(sampled("running(Dock) and running(Drive)").verdict, Verdict::Unrefuted);
    assert_eq!(sampled("halted(Drive) and count(failed(Undock)) >= 2").confirmed, Some(true));
}

#[test]
fn rust_can_say_all_of_it() {
    let model = Model::builder(1)
        .leaf(Leaf::free_condition("Low"))
        .leaf(Leaf::free("Dock"))
        .tree("main", "Sequence(Low, Timeout(3, Dock))")
        .check("it", Check::finishes().within(3))
        .check("answers", Check::reaches("ticked(Dock)").after("succeeded(Low)").within(0));
    let report = model.build().unwrap().check_all(&CheckOptions::new()).unwrap();
    assert_eq!(report.verdict(), Verdict::Proved, "{report}");
}

#[test]
fn the_past_warns_of_an_event_that_comes_later_in_the_tick() {
    let warns = |children: &str, predicate: &str| {
        let result =
            settled(&free_tree(&format!("<Sequence>{children}</Sequence>"), &format!("avoids = '{predicate}'")));
        (result.verdict, result.warnings.concat().contains("within one tick"))
    };
    let [early, late] = ["<AlwaysSuccess name='Go'/><Condition ID='Test'/>", "<Condition ID='Test'/><Go/>"];
    let untested = "started(Go) and not once(succeeded(Test) or failed(Test))";
    assert_eq!(warns(early, untested), (Verdict::Proved, true));
    assert_eq!(warns(late, untested), (Verdict::Proved, false));
    let strict = "started(Go) and not previously(once(ticked(Test))) and not before(ticked(Test), started(Go))";
    assert_eq!([early, late].map(|tree| warns(tree, strict)), [(Verdict::Refuted, false), (Verdict::Proved, false)]);
    let tested = "started(Go) and once(failed(Test))";
    assert_eq!(warns(early, tested), (Verdict::Refuted, true));
    assert_eq!(warns(late, tested), (Verdict::Refuted, false));
}

#[test]
fn one_use_of_a_node_has_the_name_that_logs_give_it() {
    let root = "<Sequence><Go/><Sleep msec='3000'/><Go/></Sequence>";
    assert_eq!(["Go", "'Go #1'", "'Go #2'"].map(|name| first(root, &format!("started({name})"))), [0, 0, 3].map(Some));
    let error = super::load(root, "free = true", "check.it.avoids = \"started('Go #3')\"").unwrap_err();
    assert!(error.message().contains("`Go #3`"), "{error}");
}

#[test]
fn the_log_has_the_start_that_breaks_the_claim() {
    let witness = settled(&free_tree("<Go/>", "avoids = 'started(Go)'")).witness.unwrap();
    assert_eq!(witness.events.iter().map(|each| &each.event).collect::<Vec<_>>(), ["started", "succeeded"]);
}
