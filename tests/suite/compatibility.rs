//! What users wrote or stored with a release must work in every later one. Nothing in `tests/frozen` is ever edited.

#[path = "../frozen/0.1/program.rs"]
mod program_0_1;
#[path = "../frozen/0.2/program.rs"]
mod program_0_2;

use std::fs;
use std::path::PathBuf;

use btspace::{CheckOptions, Model, Witness};

fn release(version: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "tests", "frozen", version].iter().collect()
}

#[test]
fn stored_certificates_and_witnesses_replay() {
    let folder = release("0.1");
    let model = |name: &str| Model::load(folder.join(format!("{name}.toml"))).unwrap();
    let proved = [
        ("cart", "docks"),
        ("cart", "gets_near"),
        ("cart", "stops_short"),
        ("cart", "keeps_driving"),
        ("guard", "guards"),
    ];
    for (name, check) in proved {
        let certificate = fs::read_to_string(folder.join(format!("{check}.cert"))).unwrap();
        let report = model(name).replay(&certificate, &CheckOptions::new()).unwrap();
        assert!(report.valid, "{check}: {report}");
    }
    let witness = Witness::load(folder.join("hurries.witness.json")).unwrap();
    assert!(model("cart").replay_witness(&witness).unwrap().replay.unwrap().reproduced);
}

#[test]
fn stored_certificates_and_witnesses_of_the_examples_replay() {
    let folder = release("0.1").join("examples");
    let model = |name: &str| Model::load(folder.join(format!("{name}.toml"))).unwrap();
    let proved = [
        ("pendulum", "catches"),
        ("rover", "no_collision"),
        ("rendezvous", "docks"),
        ("rendezvous", "line_of_sight"),
        ("rendezvous", "slow_when_close"),
        ("deliver", "fixed_keeps_charge"),
        ("deliver", "fixed_arrives"),
    ];
    for (name, check) in proved {
        let mut certificate: serde_json::Value =
            serde_json::from_str(&fs::read_to_string(folder.join(format!("{check}.cert"))).unwrap()).unwrap();
        // The scales only repeat what the model says.
        certificate["scales"][0] = (1.5 * certificate["scales"][0].as_f64().unwrap()).into();
        let options = CheckOptions::new().budget(btspace::Budget::new().seconds(1e6).work(2_000_000));
        let report = model(name).replay(&certificate.to_string(), &options).unwrap();
        assert!(report.valid && (name == "deliver" || !report.migrated), "{check}: {report}");
    }
    for (name, check) in [("rover", "reckless_collides"), ("deliver", "keeps_charge")] {
        let witness = Witness::load(folder.join(format!("{check}.witness.json"))).unwrap();
        assert!(model(name).replay_witness(&witness).unwrap().replay.unwrap().reproduced, "{check}");
    }
}

/// From 0.2 on, each is named for its model and its check.
#[test]
fn stored_files_of_every_method_replay() {
    let (folder, mut replayed) = (release("0.2"), 0);
    for file in fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap()) {
        let name = file.file_name().into_string().unwrap();
        let model = || Model::load(folder.join(name.split('.').next().unwrap()).with_extension("toml")).unwrap();
        if name.ends_with(".cert") {
            let report = model().replay(&fs::read_to_string(file.path()).unwrap(), &CheckOptions::new()).unwrap();
            assert!(report.valid && !report.migrated, "{name}: {report}");
            replayed += 1;
        } else if name.ends_with(".witness.json") {
            let witness = Witness::load(file.path()).unwrap();
            assert!(model().replay_witness(&witness).unwrap().replay.unwrap().reproduced, "{name}");
            replayed += 1;
        }
    }
    assert_eq!(replayed, 25);
}

#[cfg(feature = "cli")]
#[test]
fn commands_keep_their_flags_statuses_files_and_fields() {
    use rayon::prelude::*;
    use serde_json::Value;

    /// Figures may improve, so only the fields and their types are compared.
    fn assert_has_fields(now: &Value, then: &Value, path: &str) {
        match (now, then) {
            (_, Value::Null) => {}
            (Value::Object(now), Value::Object(then)) => then.iter().for_each(|(key, then)| {
                let path = format!("{path}.{key}");
                assert_has_fields(now.get(key).expect(&path), then, &path);
            }),
            (Value::Array(now), Value::Array(then)) => {
                assert!(then.is_empty() || !now.is_empty(), "{path} is empty");
                now.iter().zip(then).for_each(|(now, then)| assert_has_fields(now, then, path))
            }
            _ => assert_eq!(std::mem::discriminant(now), std::mem::discriminant(then), "{path}"),
        }
    }

    /// Each check with its verdict.
    fn verdicts(output: &Value) -> Vec<[&Value; 2]> {
        let checks = output["checks"].as_array().into_iter().flatten();
        checks.map(|check| [&check["name"], &check["verdict"]]).collect()
    }

    let results =
        ["0.1", "0.2"].map(release).map(|folder| (fs::read_to_string(folder.join("results.jsonl")).unwrap(), folder));
    let lines = results.par_iter().flat_map(|(text, folder)| text.par_lines().map(move |line| (line, folder)));
    lines.for_each(|(line, folder)| {
        let (then, out): (Value, _) = (serde_json::from_str(line).unwrap(), tempfile::tempdir().unwrap());
        let (command, files) = (then["command"].as_str().unwrap(), then["files"].as_array().unwrap());
        let mut arguments: Vec<&str> = command.split(' ').chain(["--json"]).collect();
        if !files.is_empty() {
            arguments.extend(["--out", out.path().to_str().unwrap()]);
        }
        let now = crate::support::btspace_in(folder, &arguments);
        assert_eq!(now.status, then["status"], "{command}\n{}", now.stderr);
        assert_has_fields(&now.json(), &then["output"], command);
        assert_eq!(verdicts(&now.json()), verdicts(&then["output"]), "{command}");
        files.iter().for_each(|file| assert!(out.path().join(file.as_str().unwrap()).exists(), "{command}: {file}"));
    });
}
