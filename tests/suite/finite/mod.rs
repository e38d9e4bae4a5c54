//! Claims about order, free nodes, and the method for finite models.

mod brute_force;
mod claims;
mod events;
mod free;
mod witnesses;

use btspace::{Budget, CheckOptions, CheckResult, Model, ModelFiles, Result, Verdict};

/// A model over a tree file of version 4 whose root node is on line 2. `options` are further keys of the tree's table.
fn load(root: &str, options: &str, rest: &str) -> Result<Model> {
    let mut files = ModelFiles::default();
    files
        .insert("tree.xml", format!("<root BTCPP_format='4'><BehaviorTree ID='Main'>\n{root}\n</BehaviorTree></root>"));
    files.insert("model.toml", format!("dt = 1\n{rest}\n[tree.main]\nxml = 'tree.xml'\n{options}"));
    files.load("model.toml")
}

/// The model of a free tree with one check, `it`, which has these keys.
#[track_caller]
fn free_tree(root: &str, check: &str) -> Model {
    load(root, "free = true", &format!("check.it = {{ {check} }}")).unwrap()
}

/// The check `it`, whose certificate or witness must replay.
#[track_caller]
fn settled(model: &Model) -> CheckResult {
    let options = CheckOptions::new().budget(Budget::new().seconds(1e4).work(2_000_000));
    let result = model.check("it", &options).unwrap();
    if let Some(certificate) = &result.certificate {
        let report = model.replay(&certificate.to_json(), &options).unwrap();
        assert!(report.valid && report.proved_tau == result.proved_tau, "{report}");
    }
    if let Some(witness) = &result.witness {
        let read = serde_json::from_str(&witness.to_json()).unwrap();
        assert!(model.replay_witness(&read).unwrap().replay.unwrap().reproduced, "{result}");
    }
    result
}

/// The tick at which the witness breaks the claim, or `None` if the claim is proved.
#[track_caller]
fn broken_at(model: &Model) -> Option<u64> {
    let result = settled(model);
    assert!(matches!(result.verdict, Verdict::Proved | Verdict::Refuted), "{result}");
    result.witness.map(|witness| witness.ticks)
}

/// The first tick at which a predicate can hold in a free tree.
#[track_caller]
fn first(root: &str, predicate: &str) -> Option<u64> {
    broken_at(&free_tree(root, &format!("avoids = \"{predicate}\"")))
}

const DOCKING: &str = "<ReactiveFallback>
    <Sequence><Condition ID='Low'/>
      <Dock/></Sequence>
    <Sequence name='Go out'><Undock/>
      <Drive/></Sequence>
  </ReactiveFallback>";
