//! A certificate is accepted only where it is a proof.

use btspace::{CertificateReport, CheckOptions, Model, Sampling};
use serde_json::{Value, json};

use super::proved;
use crate::support::{example, model};

/// A walk from [0, 4] to 3.5, at `speed` a tick.
fn walk(check: &str) -> Model {
    model(&format!(
        "dt = 1\nparams.speed = 1\nstate.x = [0, 4]\nleaf.A = {{ success = 'x >= 3.5', next.x = 'x + speed' }}\n\
         leaf.B.condition = 'x > 1'\ntree = {{ main = 'A', other = 'B' }}\ncheck.it = {{ {check} }}"
    ))
}

/// A certificate whose cells lie between these cuts, each with its `[steps, bound]`.
fn written(cuts: &[f64], proofs: &[Value]) -> Value {
    let below = |(cut, proof): (&f64, &Value)| [json!([[0, cut, false], null]), json!([null, proof])];
    let proofs = [&Value::Null].into_iter().chain(proofs);
    let cells: Vec<Value> = cuts.iter().zip(proofs).flat_map(below).chain([json!([null, null])]).collect();
    json!({
        "btspace_certificate": 1, "check": "it", "hash": "", "demands": {"margin": null, "counts_ticks": false},
        "scales": [4.0], "spaces": [{"mode": [], "starts_only": false, "cells": cells}],
    })
}

fn replayed(model: &Model, certificate: &Value) -> CertificateReport {
    model.replay(&certificate.to_string(), &CheckOptions::new().ignore_hash()).unwrap()
}

#[track_caller]
fn assert_rejected(report: CertificateReport, words: &str) {
    assert!(!report.valid && report.reason.as_ref().unwrap().contains(words), "{report}");
}

#[test]
fn each_rule_of_the_argument_is_enforced() {
    let model = walk("succeeds = true, within = 5");
    // From 0, Success comes at tick 4, which is the fifth.
    assert_eq!(replayed(&model, &written(&[0.0, 4.0], &[json!([5, 4])])).proved_tau, Some(4.0));
    assert_eq!(replayed(&model, &written(&[0.0, 2.0, 4.0], &[json!([2, 4]), json!([3, 2])])).proved_tau, Some(4.0));
    let flawed = [
        (written(&[0.0, 4.0], &[json!([5, 3])]), "does not hold"),
        (written(&[0.0, 4.0], &[json!([4, 4])]), "does not hold"),
        (written(&[0.0, 4.0], &[json!([5, 6])]), "the check allows 5"),
        (written(&[0.0, 4.0], &[json!([0, 4])]), "do not divide"),
        (written(&[0.0, 2.0, 4.0], &[json!([2, 3]), json!([3, 2])]), "does not hold"),
        (written(&[1e-300, 4.0], &[json!([5, 4])]), "every start"),
        (written(&[0.0, 4f64.next_down()], &[json!([5, 4])]), "every start"),
        (written(&[0.0, 2.0, 2f64.next_up(), 4.0], &[json!([5, 4]), Value::Null, json!([5, 4])]), "every start"),
        (written(&[0.0, 5.0, 4.0], &[json!([5, 4]), json!([5, 4])]), "do not divide"),
    ];
    for (certificate, words) in flawed {
        assert_rejected(replayed(&model, &certificate), words);
    }
}

#[test]
fn a_cell_may_rest_on_itself_only_where_runs_need_not_end() {
    let still = |check: &str| walk(check).with_params([("speed", 0)]).unwrap();
    assert!(replayed(&still("avoids = 'x > 5'"), &written(&[0.0, 4.0], &[json!([1, 0])])).valid);
    for bound in [0, 1, u64::MAX - 1, u64::MAX] {
        assert!(!replayed(&still("succeeds = true"), &written(&[0.0, 4.0], &[json!([1, bound])])).valid);
    }
}

#[test]
fn a_cell_of_starts_is_no_place_to_land() {
    let model = walk("avoids = 'x > 3.75', from = 'x < 1', during = 'run'");
    let mut certificate = written(&[0.0, 4.0], &[json!([1, 0])]);
    certificate["spaces"][0]["starts_only"] = json!(true);
    assert_rejected(replayed(&model, &certificate), "does not hold");
}

#[test]
fn a_margin_is_verified_too() {
    let battery = example("battery");
    let certificate = proved(&battery, "never_empty", 300_000).certificate.unwrap();
    let mut certificate: Value = serde_json::from_str(&certificate.to_json()).unwrap();
    certificate["margin"] = json!(5.01);
    assert!(!replayed(&battery, &certificate).valid);
}

#[test]
fn a_certificate_carries_its_tree_parameters_and_starts() {
    let model = walk("succeeds = true, tree = 'other'");
    let moved = Sampling::new().samples(64).between("x", "1 / 3", 2);
    let options = CheckOptions::new().tree("main").sampling(moved).budget(super::work(10_000));
    let result = model.with_params([("speed", "1 / 2")]).unwrap().check("it", &options).unwrap();
    let text = result.certificate.unwrap().to_json();
    let report = model.replay(&text, &CheckOptions::new()).unwrap();
    // From 1/3, seven steps of 1/2 pass 3.5.
    assert_eq!((report.valid, report.proved_tau, report.tree.as_deref()), (true, Some(7.0), Some("main")));
    assert!(report.to_string().contains("speed = 1 / 2") && report.starts.unwrap().contains("to 2"));
    assert_rejected(model.with_params([("speed", 1)]).unwrap().replay(&text, &CheckOptions::new()).unwrap(), "other");
    assert_rejected(model.replay(&text.replace("1 / 2", "1 / 4"), &CheckOptions::new()).unwrap(), "other");
    assert_rejected(model.replay(&text.replace("speed", "sped"), &CheckOptions::new()).unwrap(), "no parameter");
}

#[test]
fn damage_is_rejected() {
    let model = walk("succeeds = true");
    let text = proved(&model, "it", 10_000).certificate.unwrap().to_json();
    for length in 0..text.trim_end().len() {
        assert_rejected(model.replay(&text[..length], &CheckOptions::new()).unwrap(), "damaged");
    }
    let damages = [
        ("/btspace_certificate", json!(3), "format 3"),
        ("/check", json!("ti"), "no check `ti`"),
        ("/demands/margin", json!(1), "margin"),
        ("/scales", json!([]), "axes"),
        ("/scales/0", json!(0), "axes"),
        ("/spaces", json!([]), "every start"),
        ("/spaces/0/mode", json!([0]), "do not divide"),
        ("/spaces/0/starts_only", json!(true), "every start"),
        ("/spaces/0/cells", json!([]), "do not divide"),
        ("/spaces/0/cells", json!([[null, [1, 0]]]), "do not divide"),
        ("/spaces/0/cells", json!([[null, null], [null, null]]), "do not divide"),
        ("/spaces/0/cells", json!(vec![json!([[0, 0.0, false], null]); 100_000]), "do not divide"),
        ("/spaces/0/cells/0/0/0", json!(1), "do not divide"),
        ("/spaces/0/cells/0/0/1", json!("0"), "damaged"),
    ];
    for (place, value, words) in damages {
        let mut certificate = written(&[0.0, 4.0], &[json!([5, 4])]);
        *certificate.pointer_mut(place).unwrap() = value;
        assert_rejected(replayed(&model, &certificate), words);
    }
    assert_rejected(replayed(&model, &written(&[0.0, 4.0], &[json!([u32::MAX, 4])])), "do not divide");
}

#[test]
fn another_model_needs_ignore_hash_and_a_proof_that_still_holds() {
    let model = walk("succeeds = true");
    let text = proved(&model, "it", 10_000).certificate.unwrap().to_json();
    let speed = |speed: f64| model.with_params([("speed", speed)]).unwrap();
    let starts = |lo: f64| CheckOptions::new().sampling(Sampling::new().between("x", lo, 4));
    let others = [
        (walk("succeeds = true, within = 9"), CheckOptions::new(), true),
        (walk("succeeds = true, within = 3"), CheckOptions::new(), false),
        (walk("avoids = 'x > 9'"), CheckOptions::new(), false),
        (speed(1.01), CheckOptions::new(), true),
        (speed(0.0), CheckOptions::new(), false),
        (model.clone(), starts(1.0), true),
        (model.clone(), starts(-1e3), false),
        (model.clone(), CheckOptions::new().tree("other"), false),
    ];
    for (other, options, still_holds) in others {
        assert_rejected(other.replay(&text, &options).unwrap(), "another model");
        assert_eq!(other.replay(&text, &options.ignore_hash()).unwrap().valid, still_holds);
    }
}

#[cfg(feature = "cli")]
#[test]
fn the_commands_write_and_replay_a_certificate() {
    use crate::support::btspace;

    let (folder, file) = (tempfile::tempdir().unwrap(), "examples/models/humanoid.toml");
    let out = folder.path().to_str().unwrap();
    let checked = btspace(&["check", file, "--work", "100000", "--budget", "1e6", "--out", out, "--json"]);
    let certificate = format!("{out}/gets_home.cert");
    let replayed = btspace(&["replay", file, &certificate, "--json"]);
    assert_eq!((checked.status, replayed.status), (0, 0));
    assert_eq!(replayed.json()["proved_tau"], checked.json()["checks"][0]["proved_tau"]);

    let climb = "examples/models/climb.toml";
    for arguments in [
        &["replay", climb, &certificate][..],
        &["replay", climb, &certificate, "--ignore-hash"],
        &["replay", file, file],
    ] {
        let refused = btspace(arguments);
        assert!(refused.status == 1 && refused.stdout.starts_with("rejected: "), "{}", refused.stdout);
    }
}
