//! The checks of `examples/models` get the verdicts that their comments give.

use btspace::{CheckOptions, CheckResult, Sampling, Verdict};

use super::{options, work};
use crate::support::{example, example_path};

/// Runs each check of a model but the `slow` ones, and replays each proof.
fn settled(name: &str, slow: &[&str], ticks: u64) -> Vec<CheckResult> {
    let (model, text) = (example(name), std::fs::read_to_string(example_path(name)).unwrap());
    let settle = |check: &str| {
        let heading = text.lines().find(|line| line.starts_with(&format!("[check.{check}]"))).unwrap();
        let expected = if heading.contains("# false") { Verdict::Refuted } else { Verdict::Proved };
        let result = model.check(check, &options(ticks)).unwrap();
        assert_eq!(result.verdict, expected, "{name}: {result}");
        if let Some(certificate) = &result.certificate {
            let replayed = model.replay(&certificate.to_json(), &CheckOptions::new()).unwrap();
            assert!(replayed.valid && replayed.proved_tau == result.proved_tau, "{replayed}");
            assert!(result.proved_tau >= result.tau && result.proved_margin <= result.margin, "{result}");
        }
        result
    };
    model.check_names().into_iter().filter(|check| !slow.contains(check)).map(settle).collect()
}

#[test]
fn the_humanoid_is_home_in_21_ticks() {
    assert!((19.0..=21.0).contains(&settled("humanoid", &[], 200_000)[0].proved_tau.unwrap()));
}

#[test]
fn the_battery_keeps_nearly_five() {
    assert!((4.9..=5.0).contains(&settled("battery", &[], 2_000_000)[0].proved_margin.unwrap()));
}

#[test]
fn the_pitfalls_are_refuted_and_their_cures_proved() {
    for name in ["one_threshold", "slow_check", "stale_memory"] {
        assert_eq!(settled(&format!("pitfalls/{name}"), &[], 100_000).len(), 2);
    }
}

#[test]
fn trees_with_memory_get_their_verdicts() {
    for name in ["control_flow", "fruit_search", "loops", "nav/deliver", "thermostat", "waypoints"] {
        assert!(!settled(name, &[], 300_000).is_empty());
    }
}

#[test]
fn continuous_plants_get_their_verdicts() {
    let models: [(&str, &[&str]); 5] =
        [("climb", &[]), ("pendulum", &["swings_up"]), ("rendezvous", &[]), ("rover", &[]), ("vanderpol", &[])];
    for (name, slow) in models {
        assert!(!settled(name, slow, 300_000).is_empty());
    }
}

#[test]
fn a_guarded_network_and_two_robots_get_their_verdicts() {
    // The notebook proves `docks`.
    assert_eq!(settled("learned/dock", &["docks"], 600_000).len(), 2);
    assert_eq!(settled("two_robots", &[], 400_000).len(), 3);
}

#[test]
fn most_of_the_van_der_pol_basin_is_proved_and_no_more_than_it() {
    // Dense simulation gives the basin an area of 12.105.
    let region = example("vanderpol").default_tree().prove_region(&Sampling::new(), &work(200_000)).unwrap();
    assert!((0.95 * 12.105..12.106).contains(&region.volume), "{}", region.volume);
}
