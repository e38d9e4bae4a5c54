//! Finite models as Markov chains.

use approx::assert_relative_eq;
use btspace::{Check, CheckOptions, Leaf, Model, ModelFiles, Node, Sampling, Verdict};

use super::checked;
use crate::support::{example, model};

fn estimate(text: &str) -> f64 {
    let probability = checked(&model(text)).probability.unwrap();
    assert!(probability.exact && probability.lo <= probability.estimate && probability.estimate <= probability.hi);
    probability.estimate
}

#[test]
fn pick_and_place_is_solved_exactly() {
    let report = example("pick_and_place").check_all(&CheckOptions::new()).unwrap();
    let [enough, more] = &report.checks[..] else { panic!("{report}") };
    assert_eq!((enough.verdict, more.verdict), (Verdict::Proved, Verdict::Refuted));
    assert_eq!(enough.probability.as_ref().unwrap().estimate, 0.914128);

    // A retry begins a tick after the failure. Then come 3 s of moving, and 1 s of placing or 1 + 4 s.
    let solution = enough.solution.as_ref().unwrap();
    let picking = (0.8 * 2.0 + 0.16 * 4.1 + 0.032 * 6.2) / 0.992;
    assert_relative_eq!(solution.mean_time.unwrap(), picking + 3.0 + (0.7 + 0.27 * 5.0) / 0.97, max_relative = 1e-11);
    assert_eq!((solution.success, solution.failure, solution.running), (0.914128, 0.085872, 0.0));
    assert_eq!((solution.success_by[0], solution.success_by[5]), ([6.0, 0.532], [14.2, 0.914128]));
}

#[test]
fn a_certificate_proves_its_probability_and_no_more() {
    let text =
        |claim: &str| format!("dt = 1\nleaf.A.chance = 0.9\ntree.main = 'A'\ncheck.it = {{ succeeds = true{claim} }}");
    let certificate = checked(&model(&text(", probability = 0.9"))).certificate.unwrap().to_json();
    let is_valid = |claim| model(&text(claim)).replay(&certificate, &CheckOptions::new().ignore_hash()).unwrap().valid;
    assert!(is_valid(", probability = 0.9") && is_valid(", probability = 0.5"));
    assert!(!is_valid(", probability = 0.90000000000000000001") && !is_valid(""));
}

#[test]
fn sequences_and_fallbacks_match_their_closed_forms() {
    for n in [1, 2, 7, 50] {
        let solved = |node: fn(Vec<&'static str>) -> Node, chance: f64| {
            let leaf = Leaf::action("Try").success("elapsed >= 2").chance(chance);
            let builder = Model::builder(1).leaf(leaf).tree("main", node(vec!["Try"; n as usize]));
            let result = checked(&builder.check("it", Check::succeeds().probability(0.5)).build().unwrap());
            (result.probability.unwrap().estimate, result.solution.unwrap().mean_time.unwrap())
        };
        let (all, time) = solved(Node::memory_sequence, 0.97);
        assert_relative_eq!(all, 0.97f64.powi(n), max_relative = 1e-13);
        assert_relative_eq!(time, 2.0 * f64::from(n), max_relative = 1e-11);
        // The tries of a success follow a geometric law, cut off at n.
        let ((any, time), none) = (solved(Node::memory_fallback, 0.05), 0.95f64.powi(n));
        assert_relative_eq!(any, 1.0 - none, max_relative = 1e-13);
        assert_relative_eq!(time, 2.0 * (20.0 - f64::from(n) * none / (1.0 - none)), max_relative = 1e-10);
    }
}

#[test]
fn fifty_disturbances_in_one_tick_are_not_every_combination() {
    let coins: String = (0..50).map(|at| format!("d{at} = {{ values = [true, false], weights = [1, 3] }}\n")).collect();
    let leaves: Vec<String> = (0..50).map(|at| format!("Is(d{at})")).collect();
    let text = |level: &str| {
        format!(
            "dt = 1\nleaf.Is = {{ args = ['d'], condition = 'd' }}\ntree.main = 'Fallback({})'
             check.it = {{ succeeds = true, probability = '{level}' }}\n[disturbance]\n{coins}",
            leaves.join(", ")
        )
    };
    assert_relative_eq!(estimate(&text("0.5")), 1.0 - 0.75f64.powi(50), max_relative = 1e-15);
    assert_eq!(checked(&model(&text("1 - 0.75^50"))).verdict, Verdict::Proved);
    assert_eq!(checked(&model(&text("1 - 0.75^51"))).verdict, Verdict::Refuted);
}

/// A gambler wins a coin with the chance `p` and else loses one, until there are none or 60.
fn gambler(p: &str, start: &str, check: &str) -> String {
    let values: Vec<u32> = (0..=60).collect();
    format!(
        "dt = 1\nstate.x.values = {values:?}\ndisturbance.step = {{ values = [1, -1], weights = ['{p}', '1 - {p}'] }}
         leaf.Play = {{ success = 'x == 60', failure = 'x == 0', next.x = 'x + step' }}\ntree.main = 'Play'
         check.it = {{ {start}, probability = 0.5, {check} }}"
    )
}

#[test]
fn a_gamblers_ruin_has_its_closed_form() {
    let ruin = |odds: f64| (1.0 - odds.powi(20)) / (1.0 - odds.powi(60));
    assert_relative_eq!(
        estimate(&gambler("0.3", "at.x = 20", "succeeds = true")),
        ruin(7.0 / 3.0),
        max_relative = 1e-12
    );
    let avoiding = gambler("0.51", "at.x = 20", "avoids = 'x == 0', during = 'run'");
    assert_relative_eq!(estimate(&avoiding), ruin(49.0 / 51.0), max_relative = 1e-12);
    // A weight that is no fraction leaves only the intervals.
    let probability = checked(&model(&gambler("exp(-1)", "at.x = 20", "succeeds = true"))).probability.unwrap();
    assert_relative_eq!(probability.estimate, ruin(std::f64::consts::E - 1.0), max_relative = 1e-11);
    assert!(probability.hi - probability.lo < 1e-10 * probability.lo);

    // A fair game is won from x with the chance x / 60, and then takes (60² − x²) / 3 rounds.
    assert_eq!(estimate(&gambler("0.5", "from = 'x < 13'", "succeeds = true")), 0.1);
    let fair = checked(&model(&gambler("0.5", "at.x = 30", "succeeds = true")));
    assert_eq!(fair.verdict, Verdict::Proved, "exactly a half is at least a half");
    assert_relative_eq!(fair.solution.unwrap().mean_time.unwrap(), 900.0, max_relative = 1e-10);
}

#[test]
fn bounds_on_time_count_their_last_tick() {
    let coin = |claim: &str| {
        estimate(&format!(
            "dt = 1\ndisturbance.hit = {{ values = [false, true], weights = [3, 1] }}\nleaf.Wait.success = 'hit'
             tree.main = 'Wait'\ncheck.it = {{ {claim}, probability = 0.5 }}"
        ))
    };
    let none_in_four = 0.75f64.powi(4);
    assert_eq!(coin("succeeds = true, within = 3"), 1.0 - none_in_four);
    assert_eq!(coin("reaches = 'hit', within = 3"), 1.0 - none_in_four);
    assert_eq!(coin("avoids = 'hit', during = 3"), none_in_four);
    assert_eq!((coin("succeeds = true"), coin("avoids = 'hit'")), (1.0, 0.0));
}

#[test]
fn claims_about_events_have_probabilities_too() {
    let retried = |claim: &str| {
        model(&format!(
            "dt = 1\nleaf.A.chance = 0.8\ntree.main = 'Retry(3, A)'\ncheck.it = {{ {claim}, probability = 0.99 }}"
        ))
    };
    let solved = |claim: &str| checked(&retried(claim)).probability.unwrap().estimate;
    assert_eq!(solved("avoids = 'count(failed(A)) >= 2', during = 'run'"), 0.96);
    assert_eq!(solved("after = 'failed(A)', reaches = 'succeeded(A)', within = 1, during = 'run'"), 0.96);
    assert_eq!(solved("finishes = true, within = 0"), 0.8);
}

#[test]
fn rare_events_and_endless_runs_keep_their_digits() {
    let result = checked(&model(
        "dt = 1\nstate.stuck = { values = [false, true], start = false }\ntree.main = 'Wait'
         disturbance.d = { values = [0, 1, 2], weights = ['1 - 4e-15', 3e-15, 1e-15] }
         leaf.Wait = { success = 'd == 1 and not stuck', next.stuck = 'stuck or d == 2' }
         check.it = { succeeds = true, probability = 0.75 }",
    ));
    let solution = result.solution.unwrap();
    assert_eq!((result.verdict, solution.success, solution.running), (Verdict::Proved, 0.75, 0.25));
    assert_relative_eq!(solution.mean_time.unwrap(), 2.5e14, max_relative = 1e-9);

    let nearly =
        "dt = 1\nleaf.A.chance = '1 - 1e-30'\ntree.main = 'A'\ncheck.it = { succeeds = true, probability = 1 }";
    assert_eq!(checked(&model(nearly)).verdict, Verdict::Refuted);
}

#[test]
fn each_retry_within_one_tick_draws_again() {
    let mut files = ModelFiles::default();
    let body = "<RetryUntilSuccessful num_attempts='3'><Pick/></RetryUntilSuccessful>";
    files.insert("tree.xml", format!("<root BTCPP_format='4'><BehaviorTree ID='Main'>{body}</BehaviorTree></root>"));
    let text = "dt = 1\ntree.main.xml = 'tree.xml'\nleaf.Pick.chance = 0.8\ncheck.it = { succeeds = true, probability = 0.99 }";
    files.insert("model.toml", text);
    let model = files.load("model.toml").unwrap();
    assert_eq!(checked(&model).probability.unwrap().estimate, 0.992);
    let summary = model.default_tree().summary(&Sampling::new().runs(20_000)).unwrap();
    assert!((summary.success_fraction - 0.992).abs() < 0.003);
}

#[test]
fn claims_without_a_probability_stay_worst_case() {
    let worst = |lines: &str| model(&format!("dt = 1\ntree.main = 'A'\ncheck.it.succeeds = true\n{lines}"));
    let unlucky = worst("leaf.A.chance = 0.999999");
    let witness = checked(&unlucky).witness.unwrap();
    assert!(unlucky.replay_witness(&witness).unwrap().replay.unwrap().reproduced);
    assert_eq!(checked(&worst("leaf.A.chance = 1")).verdict, Verdict::Proved);
    let weighted = |last: &str| {
        format!("leaf.A.condition = 'd < 3'\ndisturbance.d = {{ values = [1, 2, 3], weights = [0.7, 0.3, '{last}'] }}")
    };
    assert_eq!(checked(&worst(&weighted("1e-12"))).verdict, Verdict::Refuted);
    assert_eq!(checked(&worst(&weighted("1 - 0.7 - 0.3"))).verdict, Verdict::Proved, "a weight of 0 cannot happen");
}
