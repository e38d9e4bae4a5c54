//! The witnesses that are hard to find, and what a refutation says of them.

use btspace::{CheckOptions, CheckResult, Model, Verdict};

use crate::support::{example, model};

#[track_caller]
fn refuted(model: &Model, name: &str) -> CheckResult {
    let result = model.check(name, &CheckOptions::new().sample_only()).unwrap();
    assert_eq!(result.verdict, Verdict::Refuted, "{result}");
    let witness = serde_json::from_str(&result.witness.as_ref().unwrap().to_json()).unwrap();
    assert!(model.replay_witness(&witness).unwrap().replay.unwrap().reproduced, "{result}");
    result
}

fn sampled_verdict(model: &Model, name: &str) -> Verdict {
    model.check(name, &CheckOptions::new().sample_only()).unwrap().verdict
}

/// A model with a `clock` that counts the ticks, and a horizon of 20.
fn with_clock(lines: &str) -> Model {
    model(&format!(
        "dt = 1\nhorizon = 20\nstate.clock = {{ range = [0, 1], start = 0 }}\nplant.next.clock = 'clock + 1'\n{lines}"
    ))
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

#[test]
fn a_violation_in_floats_alone_is_not_confirmed() {
    // 0.1 + 0.2 exceeds 0.3 in floats only, so each claim is true.
    let ties = model(
        "dt = 1
        state = { x = { range = [0, 1], start = 0.1 }, phase = { values = [0, 1], start = 0 } }
        leaf.Go.next.phase = '1 - phase'
        tree.main = 'Go'
        check.answers = { after = 'phase == 0', reaches = 'phase == 1 and x + 0.2 <= 0.3' }
        check.stays_odd = { reaches = 'phase == 1 or x + 0.2 <= 0.3', stays = true }
        check.stays_even = { reaches = 'phase == 0 or x + 0.2 <= 0.3', stays = true }",
    );
    let guard = model(
        "dt = 1
        state = { x = [0, 1], m.values = [0, 1] }
        leaf.Safe.condition = 'm == 0 or 0.1 + 0.2 > 0.3'
        tree.main = 'Safe'
        [check.guards]
        safeguards = 'm == 1'
        at.m = [0, 0]
        step = 0.1
        inside = '(m == 0 and 0 <= x <= 0.2) or (m == 1 and 0.8 <= x <= 1)'",
    );
    for (model, check) in [(&ties, "answers"), (&ties, "stays_odd"), (&ties, "stays_even"), (&guard, "guards")] {
        assert_eq!(refuted(model, check).confirmed, Some(false), "{check}");
    }
}

#[test]
fn a_cycle_need_not_repeat_what_does_not_matter() {
    let stuck = "state.x = [0, 4]\nleaf.Walk = { success = 'x >= 5', next.x = 'min(x + 1, 4)' }\n\
        leaf.Wait.success = 'clock >= 1000'";
    let cases = [
        ("Walk", "succeeds = true"),
        // The tree reads the clock, but only after the walk.
        ("Sequence(Walk, Wait)", "succeeds = true"),
        ("Walk", "reaches = 'x > 4'\nafter = 'x == 4'"),
        ("Walk", "reaches = 'x < 4'\nstays = true"),
    ];
    for (tree, claim) in cases {
        let result = refuted(&with_clock(&format!("{stuck}\ntree.main = '{tree}'\n[check.it]\n{claim}")), "it");
        let witness = result.witness.as_ref().unwrap();
        // From any start, x is 4 by tick 4, and a monitor knows that one tick later.
        assert!(witness.ticks <= 6 && witness.repeats_from == Some(witness.ticks - 1), "{result}");
        assert_eq!((&witness.ignored[..], result.confirmed), (&["clock".to_owned()][..], Some(true)), "{result}");
        assert!(witness.account.contains("but for `clock`"), "{result}");
    }
}

#[test]
fn a_standstill_that_something_slow_will_end_is_no_cycle() {
    // Each run stands still for far longer than it is followed, and then meets the claim.
    let relay = "state.a = { range = [0, 1], start = 0 }\nstate.b = { range = [0, 1], start = 0 }";
    let cases = [
        ("leaf.A.success = 'clock >= 1000'", "succeeds = true"),
        ("leaf.A.success = 'elapsed >= 1000'", "succeeds = true"),
        ("leaf.A = { success = 'b > 0', next.a = 'floor(clock / 1000)', next.b = 'a' }", "succeeds = true"),
        ("leaf.A = { success = 'b > 0', next.b = 'if(clock > 1000, 1, 0)' }", "finishes = true"),
        ("leaf.A = {}", "reaches = 'clock >= 1000'"),
        ("leaf.A = {}", "reaches = 'count(a == 0) >= 1000'"),
        ("leaf.A = {}", "reaches = 'clock >= 1000'\nafter = 'a == 0'"),
        ("leaf.A = {}", "reaches = 'clock >= 1000'\nstays = true"),
        // Here nothing is awaited, and the goal already stays.
        ("leaf.A = {}", "reaches = 'a > 0'\nafter = 'b > 0'"),
        ("leaf.A = {}", "reaches = 'a == 0'\nstays = true"),
    ];
    for (leaf, claim) in cases {
        let model = with_clock(&format!("{relay}\n{leaf}\ntree.main = 'A'\n[check.it]\n{claim}"));
        assert_ne!(sampled_verdict(&model, "it"), Verdict::Refuted, "{leaf}: {claim}");
    }
}

#[test]
fn a_disturbance_is_solved_for_that_holds_just_what_matters() {
    // No end or middle of the wind's range holds x: it takes −0.3.
    let model = with_clock(
        "state.x = [0, 1]\ndisturbance.wind = [-0.5, 0.5]\ntree.main = 'Go'\ncheck.it.succeeds = true\n\
         leaf.Go = { success = 'abs(x) > 2', next.x = 'x + 0.3 + wind' }",
    );
    assert_eq!(refuted(&model, "it").witness.unwrap().ignored, ["clock"]);
}

/// Two actions that each need two ticks in a row, and a guard whose noise must follow `sin(clock^2)` to flip it.
fn dithering(check: &str) -> Model {
    with_clock(&format!(
        "state.done = {{ values = [false, true], start = false }}\ndisturbance.noise = [-1, 1]\n\
         leaf.Done.condition = 'done'\nleaf.Left.condition = 'noise * sin(1 + clock^2) > 0'\n\
         leaf.A = {{ success = 'elapsed >= 1', on_success.done = true }}\n\
         leaf.B = {{ success = 'elapsed >= 1', on_success.done = true }}\n\
         tree.main = 'Fallback(Done, Sequence(Left, A), B)'\n[check.it]\n{check}"
    ))
}

#[test]
fn a_guard_is_flipped_in_every_tick() {
    assert_eq!(refuted(&dithering("succeeds = true\nwithin = 200"), "it").witness.unwrap().ticks, 200);
}

#[test]
fn a_run_that_makes_no_progress_is_followed_past_the_horizon() {
    assert_eq!(refuted(&dithering("avoids = 'clock >= 200'\nduring = 'run'"), "it").witness.unwrap().ticks, 200);
}

#[test]
fn checks_share_what_they_find() {
    // The margin of `near` leads to the needle, and nothing in `clear` does.
    let model = model(
        "dt = 1\nhorizon = 3\nstate.x = [0, 1]\nstate.hit = { values = [false, true], start = false }\n\
         leaf.A.next.hit = 'abs(x - pi / 10) < 1e-7'\ntree.main = 'A'\n\
         check.clear.avoids = 'hit'\ncheck.near.avoids = 'abs(x - pi / 10) < 1e-7'\n\
         check.elsewhere = { avoids = 'hit', at.x = [0.5, 1] }",
    );
    assert_eq!(sampled_verdict(&model, "clear"), Verdict::Unrefuted);
    let report = model.check_all(&CheckOptions::new().sample_only()).unwrap();
    let verdicts: Vec<Verdict> = report.checks.iter().map(|check| check.verdict).collect();
    assert_eq!(verdicts, [Verdict::Refuted, Verdict::Refuted, Verdict::Unrefuted]);
}
