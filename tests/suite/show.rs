//! Outlines of models and trees, warnings, and the starter model.

use btspace::TreeFile;

use crate::support::{example, model};

fn warnings(rest: &str) -> Vec<String> {
    let leaves = r#"
        dt = 1
        state.x = [0, 1]
        leaf.Go = { success = "x > 1", next.x = "x + 1" }
    "#;
    model(&format!("{leaves}\n{rest}")).warnings().iter().map(|warning| warning.message().to_owned()).collect()
}

#[test]
fn a_tree_prints_in_the_usual_notation() {
    let model = model(
        r#"
        dt = 1
        state.x = [0, 1]
        leaf.Near.condition = "x > 1"
        leaf.GoTo = { args = ["p"], success = "x > p", next.x = "x + 1" }
        tree.main = "MemorySequence(Retry(3, reach), Parallel(1, Near, GoTo(5)))"
        tree.reach = "Selector(Near, GoTo(2))"
        "#,
    );
    let expected = "\
→* MemorySequence
├─ ◇ Retry(3)
│  └─ ? Fallback  = reach
│     ├─ (Near)
│     └─ [GoTo(2)]
└─ ⇉ Parallel(1)
   ├─ (Near)
   └─ [GoTo(5)]
";
    assert_eq!(model.default_tree().outline().to_string(), expected);
}

#[test]
fn trees_need_no_model() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("tree.xml");
    let tree = r#"<BehaviorTree ID="a/b"><Sequence><Action ID="&lt;A&amp;B>"/></Sequence></BehaviorTree>"#;
    std::fs::write(&path, format!(r#"<root BTCPP_format="4">{tree}</root>"#)).unwrap();
    let outline = TreeFile::load(path).unwrap().outline();
    assert_eq!(outline.to_string(), "tree a/b, BehaviorTree.CPP 4\n  →* Sequence\n  └─ [<A&B>]\n");
    let names: Vec<String> = outline.files().into_iter().map(|file| file.name).collect();
    assert_eq!(names, ["tree-a%2Fb.png", "tree-a%2Fb.svg"]);
    assert!(outline.figure("a/b").unwrap().to_svg().contains("&lt;A&amp;B&gt;"));
}

#[test]
fn warns_of_a_motion_that_can_never_apply() {
    let idle = ["the motion of `Other` can never apply in the tree `main`"];
    let other = "leaf.Other = { next.x = '0' }\n";
    assert_eq!(warnings(&format!("{other}tree.main = 'Fallback(Go, Other)'")), idle);
    assert!(warnings(&format!("{other}tree.main = 'Sequence(Go, Other)'")).is_empty());

    let done = "leaf.Other = { success = true, next.x = '0' }\n";
    assert_eq!(warnings(&format!("{done}tree.main = 'Sequence(Other, Go)'")), idle);
    assert_eq!(warnings(&format!("{done}tree.main = 'Sequence(Go, Other)'")), idle);
    // It does act where the tree is ticked on after its Success.
    assert!(warnings(&format!("{done}tree.main = 'Sequence(Go, Other)'\ncheck.safe.avoids = 'x > 9'")).is_empty());
    assert!(warnings(&format!("{done}tree.main = 'Loop(part)'\ntree.part = 'Sequence(Go, Other)'")).is_empty());
}

#[test]
fn warns_of_unused_leaves_and_unread_inputs() {
    assert_eq!(warnings("leaf.Spare.condition = 'x > 0'\ntree.main = 'Go'"), ["no tree uses the leaf `Spare`"]);
    assert_eq!(warnings("input.u = 0\ntree.main = 'Go'"), ["no motion reads the input `u`"]);
    assert!(warnings("input.u = 0\nplant.rate.x = 'u'\ntree.main = 'Go'").is_empty());
}

#[test]
fn sound_examples_give_no_warning() {
    for name in ["battery", "corridor", "humanoid", "loops", "pendulum", "rover", "thermostat", "waypoints"] {
        assert!(example(name).warnings().is_empty(), "{name}");
    }
}

#[cfg(feature = "cli")]
mod command {
    use btspace::Sampling;
    use serde_json::json;

    use crate::support::{btspace, model};

    #[test]
    fn json_gives_the_structure() {
        let ran =
            btspace(&["show", "examples/models/battery.toml", "--set", "reserve=30", "--tree", "guard", "--json"]);
        let json = ran.json();
        assert_eq!((&json["params"]["reserve"], &json["state"]["dist"]["range"]), (&json!(30.0), &json!([0.0, 100.0])));
        assert_eq!(json["leaves"]["DoOtherTask"]["next.battery"], "battery - 0.1");
        let guard = json!({ "label": "GuaranteePower", "kind": "action", "name": "guard", "children": [] });
        assert_eq!(json["trees"], json!({ "guard": guard }));
    }

    #[test]
    fn warnings_go_to_standard_error() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("model.toml");
        std::fs::write(&path, "dt = 1\nstate.x = [0, 1]\nleaf.A = {}\nleaf.B = {}\ntree.main = 'A'").unwrap();
        let ran = btspace(&["map", path.to_str().unwrap(), "--grid", "2", "--json"]);
        assert_eq!((ran.status, &ran.json()["points"]), (0, &json!(2)));
        assert!(ran.stderr.contains("warning: no tree uses the leaf `B`") && ran.stderr.contains("model.toml:4"));
    }

    #[test]
    fn the_starter_model_keeps_its_claims() {
        let model = model(&btspace(&["init"]).stdout);
        assert!(model.warnings().is_empty());
        let violated =
            |check| model.default_tree().summary(&Sampling::new().grid([16]).seed(1).check(check)).unwrap().violated;
        assert_eq!(["parks", "misses_wall"].map(violated), [Some(0); 2]);
    }
}

#[test]
fn a_diagram_tells_named_uses_apart() {
    let folder = tempfile::tempdir().unwrap();
    let tree = "<Sequence name='job'><Go name='out'/><Go/></Sequence>";
    let path = folder.path().join("t.xml");
    std::fs::write(&path, format!("<root BTCPP_format='4'><BehaviorTree ID='M'>{tree}</BehaviorTree></root>")).unwrap();
    let svg = TreeFile::load(path).unwrap().outline().figure("M").unwrap().to_svg();
    assert!(svg.contains(">out: Go<") && svg.contains(">Go<") && !svg.contains("job"));
}
