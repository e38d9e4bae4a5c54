//! The model that `init` writes for a tree file.

use btspace::{Model, Outcome, Sampling, TreeFile};

use super::files::{root, tree};
use super::{Case, file, v3, v4, with_subtree};

fn starter(case: &Case) -> (String, Model) {
    let folder = case.folder();
    let text = TreeFile::load(folder.path().join("tree.xml")).unwrap().starter_model().unwrap();
    let model = Model::from_toml(&text).unwrap_or_else(|error| panic!("{error}\n{text}"));
    (text, model)
}

#[test]
fn the_starter_model_leaves_free_all_that_a_tree_needs() {
    let main = r#"<Sequence _skipIf="stopped || health != FINE">
        <Script code="mode := 'go home'; laps += 1; x := 2"/>
        <Switch2 variable="{mode}" case_1="idle" case_2="go home"><Dock/><Action ID="Go to" speed="2"/><Dock/></Switch2>
        <Throttle><RetryUntilSuccessful num_attempts="{robot.tries}"><Condition ID="IsNear"/></RetryUntilSuccessful></Throttle>
        <DistanceController><SpeedController><Timeout><Dock/></Timeout></SpeedController></DistanceController>
        <PersistentSequence current_child_idx="{step}"><SubTree ID="Lap"/><SubTree ID="Lap"/><SubTree ID="Elsewhere"/></PersistentSequence>
        <LoopString queue="a;b" value="{letter}"><main/></LoopString>
    </Sequence>"#;
    let (text, model) = starter(&file(&root(&(tree("Main", main) + &tree("Lap", "<Script code='laps := 0'/>")))));
    assert_eq!(model.variable_names(), ["mode", "laps", "x", "step", "Lap_laps", "Lap_2_laps", "letter"]);
    for line in [
        "[leaf.IsNear]\nfree = true   # or give `condition`",
        "[leaf.\"Go to\"]",
        "# nodes.Throttle = ",
        "stopped, health",
    ] {
        assert!(text.contains(line), "{line}\n{text}");
    }
    assert_eq!(model.default_tree().summary(&Sampling::new().samples(4)).unwrap().outcomes.diverged, 0);
}

#[test]
fn the_starter_model_has_each_tree_that_no_other_uses() {
    let trees = [tree("A", "<SubTree ID='B'/>"), tree("B", "<Go/>"), tree("C", "<Stop/>")];
    assert_eq!(starter(&file(&root(&trees.concat()))).1.tree_names(), ["A", "C"]);
}

fn warnings(model: &Model) -> String {
    model.warnings().iter().map(ToString::to_string).collect()
}

#[test]
fn a_near_miss_keeps_its_logic_and_every_guess_warns_until_it_is_confirmed() {
    let case = v3("<Sequence><Patient><sleep/></Patient><inverter><Docked/></inverter></Sequence>");
    let model = starter(&case).1;
    assert!(model.variable_names().is_empty());
    assert_eq!(model.default_tree().simulate(&Sampling::new()).unwrap().outcome, Outcome::Failure);
    for words in ["did you mean `Inverter`?", "version 3"] {
        assert!(warnings(&model).contains(words), "{}", warnings(&model));
    }
    let (folder, confirmed) = (case.folder(), |text: String| text.replace("?\"", "\"").replace("# version", "version"));
    let text = confirmed(TreeFile::load(folder.path().join("tree.xml")).unwrap().starter_model().unwrap());
    assert_eq!(warnings(&Model::from_toml(&text).unwrap()), "");
}

#[test]
fn braces_do_not_outweigh_the_nodes_of_version_3() {
    let main = "<SequenceStar><SubTree ID='Sub' __shared_blackboard='true' to='{spot}'/><Speak/></SequenceStar>";
    let (text, model) = starter(&with_subtree("", main, "<Drive/>"));
    assert!(!text.contains("nodes.") && model.outline().versions["main"] == 3, "{text}");
    assert_eq!(
        starter(&with_subtree("", "<SubTree ID='Sub' to='{spot}'/>", "<Drive/>")).1.outline().versions["main"],
        4
    );
}

#[test]
fn odd_and_numerous_keys_load() {
    let set = |key: &str, value: &str| format!("<SetBlackboard output_key='{key}' value='{value}'/>");
    let odd = [set("-1", "-1"), set("1", "1"), set("a b", "a.b"), set("a_b", "a_b"), set("dt", "pi")].concat();
    let model = starter(&v3(&format!("<Sequence>{odd}</Sequence>"))).1;
    assert_eq!(model.variable_names().len(), 5);
    assert_eq!(model.default_tree().simulate(&Sampling::new()).unwrap().outcome, Outcome::Success);
    let (uses, keys) = ("<SubTree ID='Sub'/>".repeat(200), ["a", "b", "c"].map(|key| set(key, "1")).concat());
    let many = with_subtree("", &format!("<Sequence>{uses}</Sequence>"), &format!("<Sequence>{keys}</Sequence>"));
    assert_eq!(starter(&many).1.variable_names().len(), 600);
}

#[test]
fn nav2s_conditions_are_ready_to_use() {
    // Nothing resets the test of a WhileDoElse. `motion` is added to the plant.
    let ticks = |root: &str, motion: &str| {
        let folder = v4(root).folder();
        let text = TreeFile::load(folder.path().join("tree.xml")).unwrap().starter_model().unwrap();
        let model = Model::from_toml(&format!("{motion}\n{text}")).unwrap_or_else(|error| panic!("{error}"));
        model.default_tree().simulate(&Sampling::new()).unwrap().ticks
    };
    let until = |test: &str| format!("<WhileDoElse>{test}<AlwaysSuccess/><Sleep msec='9000'/></WhileDoElse>");
    assert_eq!(ticks(&until("<TimeExpired seconds='0.7'/>"), ""), 7);
    assert_eq!(ticks(&until("<PathExpiringTimer/>"), ""), 10);
    assert_eq!(ticks(&until("<DistanceTraveled distance='2'/>"), "plant.next.robot_y = 'robot_y + 0.5'"), 4);
    assert_eq!(ticks(&until("<GoalUpdated/>"), "plant.next.goal_number = 1"), 1);
    assert_eq!(ticks(&until("<GlobalUpdatedGoal/>"), ""), 0);
    // Each use has its own timer, and a reactive parent resets it before it can expire.
    let (slow, quick) = (until("<TimeExpired seconds='0.5'/>"), until("<TimeExpired seconds='0.2'/>"));
    assert_eq!(ticks(&format!("<Parallel>{slow}{quick}</Parallel>"), ""), 5);
    assert_eq!(ticks("<ReactiveFallback><TimeExpired/><Sleep msec='3000'/></ReactiveFallback>", ""), 30);
}
