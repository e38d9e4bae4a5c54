//! Models that are sampled until their interval decides.

use approx::assert_abs_diff_eq;
use btspace::{Budget, CheckOptions, Model, Sampling, Verdict};

use super::checked;
use crate::support::{example, model};

/// It succeeds at once where `condition` holds, and else fails. The long horizon makes the first batches small.
fn at_once(lines: &str, condition: &str, level: f64) -> Model {
    model(&format!(
        "dt = 1\nhorizon = 100000\n{lines}\nleaf.A.condition = '{condition}'\ntree.main = 'A'
         check.it = {{ succeeds = true, probability = {level}, confidence = 0.9 }}"
    ))
}

#[test]
fn a_continuous_model_is_never_proved() {
    // x + u < 1.5 leaves out a corner of 1/8 of the square.
    let result = |level| checked(&at_once("state.x = [0, 1]\ndisturbance.u = [0, 1]", "x + u < 1.5", level));
    assert_eq!([0.86, 0.89].map(|level| result(level).verdict), [Verdict::Unrefuted, Verdict::Refuted]);
    let probability = result(0.86).probability.unwrap();
    assert!(!probability.exact && 0.86 <= probability.lo && probability.lo < 0.875 && 0.875 < probability.hi);
}

/// The level is the truth, so every verdict but `unknown` comes from an interval that misses it.
#[test]
fn the_interval_covers_wherever_the_sampling_stops() {
    for truth in [0.002, 0.5, 0.998] {
        let model = at_once("disturbance.u = [0, 1]", &format!("u < {truth}"), truth);
        let is_wrong = |seed: &u64| {
            let options = CheckOptions::new().sampling(Sampling::new().seed(*seed)).budget(Budget::new().work(120));
            model.check("it", &options.sample_only()).unwrap().verdict != Verdict::Unknown
        };
        assert!((0..40).filter(is_wrong).count() <= 4, "{truth}");
    }
}

#[test]
fn no_number_of_runs_shows_a_probability_of_one() {
    let options = CheckOptions::new().budget(Budget::new().work(100));
    let result = at_once("disturbance.u = [0, 1]\nstate.x = [0, 1]", "u < 2", 1.0).check("it", &options).unwrap();
    assert_eq!((result.verdict, result.probability.unwrap().hi), (Verdict::Unknown, 1.0));
    assert_eq!(checked(&at_once("disturbance.u = [0, 1]", "u < 0.999", 1.0)).verdict, Verdict::Refuted);
}

#[test]
fn runs_that_outlast_the_horizon_count_neither_way() {
    let slow = |level: f64| {
        checked(&model(&format!(
            "dt = 1\nhorizon = 5\nstate.x = [0, 10]\nleaf.A = {{ success = 'x <= 0', next.x = 'x - 1' }}\ntree.main = 'A'
             check.it = {{ succeeds = true, probability = {level} }}"
        )))
    };
    assert_eq!(slow(0.4).verdict, Verdict::Unrefuted);
    assert!(slow(0.9).unknown.unwrap().advice.contains("horizon"));
}

#[test]
fn draws_follow_their_distributions() {
    // Φ(1) = 0.841345, Φ(2) = 0.977250, and the tails beyond 8 and 8.1 are 6.22096e-16 and 2.74796e-16.
    let cases = [
        ("{ normal = [3, 2] }", "d < 5", 0.841345),
        ("{ normal = [0, 1], range = [0, 2] }", "d < 1", 0.341345 / 0.477250),
        ("{ normal = [0, 1], range = [8, 20] }", "d > 8.1", 2.74796 / 6.22096),
        ("{ normal = [0, 1], range = [-20, -8] }", "d < -8.1", 2.74796 / 6.22096),
        ("{ normal = [[0, 1], 1] }", "d[0] < 0 and d[1] < 2", 0.5 * 0.841345),
        ("{ values = [1, 2, 3], weights = [1, 2, 5] }", "d == 2", 0.25),
    ];
    for (disturbance, condition, share) in cases {
        let tree = at_once(&format!("disturbance.d = {disturbance}"), condition, 0.5).default_tree();
        assert_abs_diff_eq!(
            tree.summary(&Sampling::new().runs(40_000)).unwrap().success_fraction,
            share,
            epsilon = 0.01
        );
    }
}

#[test]
fn noise_can_be_set_to_zero() {
    for gust in
        ["{ normal = [0, 'noise'] }", "['-noise', 'noise']", "{ normal = [0, 'noise'], range = ['-noise', 'noise'] }"]
    {
        let model = model(&format!(
            "dt = 1\nhorizon = 30\nparams.noise = 2\nstate.x = [0, 4]\ndisturbance.gust = {gust}\ntree.main = 'Go'
             leaf.Go = {{ success = 'x >= 4', next.x = 'x + 1 + gust' }}\ncheck.it = {{ succeeds = true, within = 5 }}"
        ));
        let calm = model.with_params([("noise", 0)]).unwrap();
        assert_eq!((checked(&model).verdict, checked(&calm).verdict), (Verdict::Refuted, Verdict::Proved), "{gust}");
        assert_eq!(calm.default_tree().summary(&Sampling::new().grid([8]).runs(3)).unwrap().tau, Some(4.0));
    }
}

#[test]
fn samples_agree_with_the_solution() {
    let report = example("pick_and_place").check_all(&CheckOptions::new().sample_only()).unwrap();
    for (check, verdict) in report.checks.iter().zip([Verdict::Unrefuted, Verdict::Refuted]) {
        let probability = check.probability.as_ref().unwrap();
        assert!(check.verdict == verdict && (probability.lo..probability.hi).contains(&0.914128), "{check}");
    }
}
