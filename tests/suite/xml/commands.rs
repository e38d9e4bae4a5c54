//! The command line on tree files, and on models that use them.

use super::v4;
use crate::support::{btspace, btspace_in, example_path};

#[test]
fn show_prints_a_file_with_no_model() {
    let folder =
        v4("<Custom _skipIf='a &gt; 1'><Repeat num_cycles='3'><Condition ID='IsUp' name='up'/></Repeat><Go/></Custom>")
            .folder();
    let ran = btspace(&["show", folder.path().join("tree.xml").to_str().unwrap()]);
    let expected = "tree Main, BehaviorTree.CPP 4\n  Custom\n  │   _skipIf: a > 1\n  ├─ ◇ Repeat(3)\n  │  └─ (IsUp)  = up\n  └─ [Go]";
    assert_eq!((ran.status, ran.stdout.trim_end()), (0, expected));
}

#[test]
fn init_prints_a_model_with_a_relative_path() {
    let folder = tempfile::tempdir().unwrap();
    let ran = btspace_in(&folder, &["init", &example_path("nav/deliver").replace(".toml", ".xml")]);
    assert!(ran.stdout.contains("xml = \"../") && ran.stderr.is_empty(), "{}{}", ran.stdout, ran.stderr);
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

#[test]
fn rust_can_say_all_that_a_model_file_can_of_a_tree_file() {
    use btspace::{Leaf, Model, Sampling, TickDriver, TreeFile};

    let folder = tempfile::tempdir().unwrap();
    let xml =
        "<root BTCPP_format='4' main_tree_to_execute='Idle'><BehaviorTree ID='Idle'><AlwaysFailure/></BehaviorTree>
        <BehaviorTree ID='Count'><Again><DistanceController><Note/></DistanceController></Again></BehaviorTree></root>";
    std::fs::write(folder.path().join("tree.xml"), xml).unwrap();
    let text = "dt = 1\nhorizon = 12\nstate = { x = [0, 1], x0 = [0, 1], n = [0, 1] }\nplant.rate.x = 1
        leaf.Note = { success = 'true', on_success.n = 'n + 1' }
        [tree.main]\nxml = 'tree.xml'\nid = 'Count'\ndriver = 'tickExactlyOnce'\nloop = true\nnodes.Again = 'KeepRunningUntilFailure'
        defaults.DistanceController.distance = 3\ngates.DistanceController = { open = 'x - x0 >= distance', restart.x0 = 'x' }";
    std::fs::write(folder.path().join("model.toml"), text).unwrap();
    let file = (TreeFile::load(folder.path().join("tree.xml")).unwrap().id("Count").version(4).unwrap())
        .driver(TickDriver::TickExactlyOnce)
        .looping()
        .node("Again", "KeepRunningUntilFailure")
        .default_port("DistanceController", "distance", 3)
        .gate_open("DistanceController", "x - x0 >= distance")
        .gate_restart("DistanceController", "x0", "x");
    let built = ["x", "x0", "n"].into_iter().fold(Model::builder(1), |model, name| model.state(name, 0..=1));
    let note = Leaf::action("Note").success("true").on_success("n", "n + 1");
    let built = built.horizon(12).plant_rate("x", 1).leaf(note).tree("main", &file).build().unwrap();
    let [built, loaded] = [built, Model::load(folder.path().join("model.toml")).unwrap()]
        .map(|model| model.default_tree().simulate(&Sampling::new().at("x", 0).at("x0", 0).at("n", 0)).unwrap());
    assert_eq!(built.states(), loaded.states());
    assert!(built.ticks == 12 && built.final_state["n"] > 1.0);
    assert!(file.version(5).is_err());
}
