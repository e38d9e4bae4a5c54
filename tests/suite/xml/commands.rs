//! The command line on tree files, and on models that use them.

use super::v4;
use crate::support::btspace;

#[test]
fn show_prints_a_file_with_no_model() {
    let folder =
        v4("<Custom _skipIf='a &gt; 1'><Repeat num_cycles='3'><Condition ID='IsUp' name='up'/></Repeat><Go/></Custom>")
            .folder();
    let ran = btspace(&["show", folder.path().join("tree.xml").to_str().unwrap()]);
    let expected = "tree Main\n  Custom\n  │   _skipIf: a > 1\n  ├─ ◇ Repeat(3)\n  │  └─ (IsUp)  = up\n  └─ [Go]";
    assert_eq!((ran.status, ran.stdout.trim_end()), (0, expected));
}

#[test]
fn init_prints_a_model_that_loads_from_any_folder() {
    let (ran, folder) = (btspace(&["init", "examples/models/nav/deliver.xml"]), tempfile::tempdir().unwrap());
    let path = folder.path().join("model.toml");
    std::fs::write(&path, ran.stdout).unwrap();
    let shown = btspace(&["show", path.to_str().unwrap(), "--json"]).json();
    let leaves: Vec<&String> = shown["leaves"].as_object().unwrap().keys().collect();
    assert_eq!(leaves, ["IsBatteryLow", "ComputePathToPose", "FollowPath", "ClearEntireCostmap", "BackUp", "Recharge"]);
}

#[test]
fn other_commands_point_from_a_tree_file_to_init() {
    let ran = btspace(&["map", "examples/models/nav/deliver.xml"]);
    assert!(ran.status == 2 && ran.stderr.contains("btspace init"), "{}", ran.stderr);
}

#[test]
fn check_refutes_only_the_broken_tree() {
    let ran = btspace(&["check", "examples/models/nav/deliver.toml", "--sample", "--samples", "200", "--json"]);
    let verdicts: Vec<_> =
        ran.json()["checks"].as_array().unwrap().iter().map(|check| check["verdict"].clone()).collect();
    assert_eq!((ran.status, verdicts), (1, ["refuted", "unrefuted", "unrefuted"].map(Into::into).to_vec()));
}
