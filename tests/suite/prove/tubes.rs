//! Proofs by tubes, of systems with too many variables for cells.

use btspace::{CheckOptions, CheckResult, Model, ProofMethod, Verdict};
use nalgebra::{DMatrix, DVector};
use serde_json::{Value, json};

use super::{only_the_first_holds, options, proved};
use crate::support::model;

#[track_caller]
fn by_tube(model: &Model) -> CheckResult {
    let result = proved(model, "it", 300_000);
    assert_eq!(result.methods, [ProofMethod::Tube], "{result}");
    result
}

/// x ← A x + b w, where A turns and shrinks, from the box ±0.1 with |w| ≤ 1.
fn linear_loop(a: &DMatrix<f64>, claim: &str) -> Model {
    let row = |i: usize| (0..a.ncols()).map(|j| format!("{:?} * x{j}", a[(i, j)])).collect::<Vec<_>>().join(" + ");
    let lines =
        (0..a.nrows()).map(|i| format!("state.x{i} = [-0.1, 0.1]\nleaf.A.next.x{i} = '{} + 0.01 * w'\n", row(i)));
    model(&format!(
        "dt = 1\nhorizon = 50\ndisturbance.w = [-1, 1]\ntree.main = 'A'\ncheck.it = {{ {claim} }}\n{}",
        lines.collect::<String>()
    ))
}

fn turning(size: usize) -> DMatrix<f64> {
    DMatrix::from_fn(size, size, |i, j| if i == j { 0.9 } else { 0.12 * (j as f64 - i as f64).signum() })
}

/// The greatest x0 of any run up to this tick, by the support function of the linear system.
fn peak(a: &DMatrix<f64>, ticks: usize) -> f64 {
    let (mut direction, mut pushed, mut peak) = (DVector::from_fn(a.nrows(), |i, _| f64::from(i == 0)), 0.0, 0.0);
    for _ in 0..=ticks {
        peak = f64::max(peak, 0.1 * direction.abs().sum() + pushed);
        pushed += 0.01 * direction.sum().abs();
        direction = a.transpose() * direction;
    }
    peak
}

#[test]
fn a_linear_loop_is_followed_to_within_a_millionth() {
    let a = turning(5);
    let [right, wrong] = [1.0 + 1e-6, 1.0 - 1e-9]
        .map(|factor| linear_loop(&a, &format!("avoids = 'x0 >= {:?}', during = 60", factor * peak(&a, 60))));
    by_tube(&right);
    only_the_first_holds(&right, &wrong, "it");
}

#[test]
fn a_tube_for_ever_closes_on_itself() {
    let a = turning(4);
    let model = linear_loop(&a, &format!("avoids = 'x0 >= {:?}'", 3.0 * peak(&a, 1000)));
    let result = by_tube(&model);
    assert!(result.proved_margin.unwrap() <= 2.0 * peak(&a, 1000));
    let certificate: Value = serde_json::from_str(&result.certificate.unwrap().to_json()).unwrap();
    let replays = |model: &Model, certificate: &Value| {
        model.replay(&certificate.to_string(), &CheckOptions::new().ignore_hash()).unwrap().valid
    };
    assert!(replays(&model, &certificate));
    assert!(!replays(&linear_loop(&(&a * 1.08), "avoids = 'x0 >= 1e9'"), &certificate));
    assert!(!replays(&linear_loop(&a, "reaches = 'x0 >= 1e9'"), &certificate));
    let damages = [
        ("/closing", json!([])),
        ("/closing/0/1/ticks", json!(0)),
        ("/closing/0/0/mode", json!([1])),
        ("/closing/0/0/bounds", json!([])),
        ("/closing/0/0/bounds/0", json!([-1e9, 1e9])),
        ("/parts", json!([])),
        ("/parts/0", json!({"cut": [0, 0.0]})),
        ("/parts/0/follow/fineness/generators", json!(1 << 20)),
    ];
    for (place, value) in damages {
        let mut damaged = certificate.clone();
        *damaged.pointer_mut(&format!("/proof/tube{place}")).unwrap() = value;
        // With no directions, only the box is left to bound the set.
        if place.ends_with("bounds/0") {
            damaged["proof"]["tube"]["closing"][0][0]["directions"] = json!(vec![[0.0; 4]; 4]);
        }
        assert!(!replays(&model, &damaged), "{place}");
    }
}

#[test]
fn a_set_crosses_a_guard_over_several_ticks() {
    // The sum s = a + b + c + d rises by 0.1 in each tick until it is 3 or more, and then stands: it ends below 3.1.
    let text = "dt = 1\nstate = { a = [0, 0.2], b = [0, 0.2], c = [0, 0.2], d = [0, 0.2] }\ntree.main = 'A'\n\
        leaf.A = { success = 'a + b + c + d >= 3', next = { a = 'a + 0.04', b = 'b + 0.03', c = 'c + 0.02', d = 'd + 0.01' } }\n\
        check.it = { succeeds = true, ensures = 'a + b + c + d <= #' }";
    let [right, wrong] = ["3.101", "3.0999999"].map(|end| model(&text.replace('#', end)));
    assert!((30.0..=31.0).contains(&by_tube(&right).proved_tau.unwrap()));
    only_the_first_holds(&right, &wrong, "it");
}

#[test]
fn a_ball_bounces() {
    // It lands at about 4.5 m/s and leaves at 0.7 of that, so it never comes back above 0.7 m.
    let text = "dt = 0.01\nhorizon = 2\nstate = { x = [0, 0.2], vx = [1, 1.2], z = [1, 1.1], vz = [-0.1, 0.1] }\n\
        plant.rate = { x = 'vx', vx = '-0.1 * vx', z = 'vz', vz = -9.81 }\nleaf.Fly = {}\n\
        leaf.Bounce = { condition = 'z <= 0 and vz < 0', on_success = { vz = '-0.7 * vz', vx = '0.9 * vx' } }\n\
        tree.main = 'Sequence(ForceSuccess(Bounce), Fly)'\ncheck.it = { avoids = 'x > 0.85 and z > 0.7', during = 1.3 }";
    let result = by_tube(&model(text));
    let picture = result.figure().to_svg();
    assert!(
        picture.contains("tube: holds every run") && picture.contains("obstacle") && picture.contains("sampled runs")
    );
}

#[test]
fn a_set_slides_along_a_guard() {
    // On x + v = 0, x falls as e^−t. The relay keeps |x + v| below 0.05, so x never falls below −0.05.
    let text = "dt = 0.02\nhorizon = 2\nstate = { x = [0.9, 1.1], v = [-0.1, 0.1], y = [0.9, 1.1], u = [-0.1, 0.1] }\n\
        plant.rate = { x = 'v', y = 'u', u = 'x - y - 2 * u' }\nleaf.Above.condition = 'x + v > 0'\n\
        leaf.Down.rate.v = -2\nleaf.Up.rate.v = 2\ntree.main = 'Fallback(Sequence(Above, Down), Up)'\n\
        check.it = { avoids = 'y < -0.5 or x < -0.3', during = 4 }";
    by_tube(&model(text));
}

#[test]
fn a_tiny_multiple_of_a_huge_variable_is_not_lost() {
    let text = "dt = 1\nstate = { x = [-1e200, 1e200], y = [0, 1e-300] }\nleaf.A.next.y = 'x * 1e-200 * 1e-200'\n\
        tree.main = 'A'\ncheck.it = { avoids = 'y * 1e200 > 0.5', during = 1 }";
    let course = json!({"follow": {"ticks": 2, "fineness": {"generators": 40, "sections": 4}}});
    let certificate = json!({
        "btspace_certificate": 2, "check": "it", "tree": null, "params": {}, "at": [], "hash": "", "margin": null,
        "proof": {"tube": {"parts": [course], "closing": []}},
    });
    let report = model(text).replay(&certificate.to_string(), &CheckOptions::new().ignore_hash()).unwrap();
    assert!(report.reason.unwrap().contains("its tube does not hold"));
}

#[test]
fn parts_of_the_starts_are_proved_apart_and_put_together() {
    let (model, options) = (linear_loop(&turning(4), "avoids = 'x0 >= 1', during = 20"), options(50_000));
    let parts: Vec<_> = (0..5).map(|index| model.prove_part("it", index, 5, &options).unwrap()).collect();
    // The last is empty, since five parts are made four; and the first is left to the check itself.
    let result = model.check("it", &parts.into_iter().skip(1).fold(options, CheckOptions::part)).unwrap();
    assert_eq!(result.verdict, Verdict::Proved, "{result}");
    let mut certificate: Value = serde_json::from_str(&result.certificate.unwrap().to_json()).unwrap();
    assert_eq!(model.replay(&certificate.to_string(), &CheckOptions::new()).unwrap().cells, 4);
    certificate["proof"]["parts"]["proofs"].as_array_mut().unwrap().pop();
    assert!(!model.replay(&certificate.to_string(), &CheckOptions::new()).unwrap().valid);
    assert!(model.prove_part("it", 5, 5, &CheckOptions::new()).is_err());
}

#[test]
fn each_part_needs_a_proof_of_its_own_starts() {
    // From x, Success takes ⌈x − 0.5⌉ moves and one more tick to show.
    let model = model(
        "dt = 1\nstate.x = [0, 4]\nleaf.Go = { success = 'x <= 0.5', next.x = 'x - 1' }\ntree.main = 'Go'\ncheck.it.succeeds = true",
    );
    let is_valid = |halved: &[usize], ticks: &[u64]| {
        let tube = |ticks| {
            let course = json!({ "ticks": ticks, "fineness": { "generators": 8, "sections": 4 } });
            json!({ "tube": { "parts": [{ "follow": course }], "closing": [] } })
        };
        let certificate = json!({
            "btspace_certificate": 2, "check": "it", "tree": "main", "params": {}, "at": [], "hash": "", "margin": null,
            "proof": { "parts": { "halved": halved, "proofs": ticks.iter().map(tube).collect::<Vec<_>>() } },
        });
        model.replay(&certificate.to_string(), &CheckOptions::new().ignore_hash()).unwrap().valid
    };
    assert!(is_valid(&[0], &[3, 5]) && is_valid(&[0, 0], &[2, 4, 3, 5]));
    assert!(!is_valid(&[0], &[5, 3]) && !is_valid(&[0], &[3]) && !is_valid(&[0, 0], &[2, 3, 4, 5]));
}
