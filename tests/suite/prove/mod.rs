//! Proofs. The random models are in `src/prove/tests`, and the enclosures in `src/eval/enclose/tests`.

mod certificates;
mod easy;
mod examples;
mod false_claims;
mod ignoring;
mod invariants;
mod limits;
mod reach_and_stay;
mod safeguards;
mod tubes;

use btspace::{Budget, CheckOptions, CheckResult, Model, Sampling, Verdict};

/// Only work ends a proof, so that a slow machine gets the same result.
fn work(ticks: u64) -> Budget {
    Budget::new().seconds(1e6).work(ticks)
}

fn options(ticks: u64) -> CheckOptions {
    CheckOptions::new().sampling(Sampling::new().samples(64)).budget(work(ticks))
}

#[track_caller]
fn proved(model: &Model, name: &str, ticks: u64) -> CheckResult {
    let result = model.check(name, &options(ticks)).unwrap();
    assert_eq!(result.verdict, Verdict::Proved, "{result}");
    result
}

/// A check is true of one model and false of another, of which neither a search nor the first proof may prove it.
/// No sample takes part in a replay, so there the enclosures alone must tell the two apart.
#[track_caller]
fn only_the_first_holds(right: &Model, wrong: &Model, name: &str) {
    let certificate = proved(right, name, 200_000).certificate.unwrap().to_json();
    let replayed = wrong.replay(&certificate, &CheckOptions::new().ignore_hash()).unwrap();
    assert!(!replayed.valid, "{replayed}");
    let result = wrong.check(name, &options(10_000)).unwrap();
    assert_ne!(result.verdict, Verdict::Proved, "{result}");
    assert!(!result.to_string().contains("a bug in btspace"), "{result}");
}

/// A model with a tick of 1 s, whose tree is a file with this root node.
fn with_tree_file(root: &str, lines: &str) -> Model {
    let folder = tempfile::tempdir().unwrap();
    let [tree, model] = ["tree.xml", "model.toml"].map(|name| folder.path().join(name));
    std::fs::write(tree, format!("<root BTCPP_format='4'><BehaviorTree ID='Main'>{root}</BehaviorTree></root>"))
        .unwrap();
    std::fs::write(&model, format!("dt = 1\nhorizon = 30\ntree.main.xml = 'tree.xml'\n{lines}")).unwrap();
    Model::load(model).unwrap()
}
