//! Folders, projects, models, comments and the output formats.

use btspace::LintOptions;

use super::{finds, folder, summary, tree_file};

const BUSY: &str = "<RetryUntilSuccessful num_attempts='-1'><Ready/></RetryUntilSuccessful>";

fn root(body: &str) -> String {
    format!("<root BTCPP_format='4'>\n{body}</root>")
}

fn tree(id: &str, node: &str) -> String {
    format!("<BehaviorTree ID='{id}'>{node}</BehaviorTree>")
}

#[test]
fn a_folder_is_linted_whole_and_each_place_once() {
    let uses = |more: &str| root(&format!("{more}{}", tree("Main", "<SubTree ID='Wait'/>")));
    let project = root("<include path='trees/a.xml'/><TreeNodesModel><Condition ID='Ready'/></TreeNodesModel>");
    let folder = folder(&[
        ("all.btproj", &project),
        ("broken.xml", "<root><BehaviorTree>"),
        ("package.xml", "<!DOCTYPE package><package/>"),
        ("settings.xml", "<root><speed>1</speed></root>"),
        (".cache/old.xml", "<root><BehaviorTree>"),
        ("trees/a.xml", &uses("")),
        ("trees/b.xml", &uses("<include path='../trees/wait.xml'/>")),
        ("trees/wait.xml", &format!("\u{feff}{}", root(&tree("Wait", BUSY)).replace('\n', "\r\n"))),
    ]);
    let report = btspace::lint([folder.path()], &LintOptions::new()).unwrap();
    assert_eq!((summary(&report).as_str(), report.files.len()), ("invalid! endless-tick", 5), "{report}");
    let finding = &report.findings[1];
    assert!(
        finding.file.ends_with("wait.xml")
            && finding.line == 2
            && finding.node.as_deref() == Some("RetryUntilSuccessful")
    );
    assert_eq!(summary(&btspace::lint([folder.path().join("package.xml")], &LintOptions::new()).unwrap()), "invalid!");
    assert!(btspace::lint([folder.path().join("gone.xml")], &LintOptions::new()).is_err());
}

#[test]
fn include_folders_and_node_models_fill_in_what_a_file_lacks() {
    let main = tree("Main", "<Sequence><SubTree ID='A'/><SubTree ID='B'/></Sequence>");
    let folder = folder(&[
        ("app/main.xml", &root(&format!("<include ros_pkg='my_trees' path='a.xml'/>{main}"))),
        ("lib/my_trees/a.xml", &root(&tree("A", "<Go/>"))),
        ("lib/deep/b.xml", &root(&tree("B", BUSY))),
        ("nodes.xml", &root("<TreeNodesModel><Condition ID='Ready'/></TreeNodesModel>")),
    ]);
    let found = |options: &LintOptions| summary(&btspace::lint([folder.path().join("app")], options).unwrap());
    let with_library = LintOptions::new().include_dir(folder.path().join("lib"));
    assert_eq!(found(&LintOptions::new()), "invalid");
    assert_eq!(found(&with_library), "endless-tick?");
    assert_eq!(found(&with_library.clone().nodes_model(folder.path().join("nodes.xml"))), "endless-tick");
    assert_eq!(found(&with_library.allow("endless-tick")), "");
}

#[test]
fn a_comment_silences_the_next_element_only() {
    let pair =
        |comment: &str| format!("<Fallback><!-- {comment} --> <!-- why --><Sequence><Go/>{BUSY}</Sequence></Fallback>");
    finds(&pair("btspace: allow starved, endless-tick"), "", "");
    finds(&pair("btspace: allow starved"), "", "endless-tick");
    finds(&format!("<Sequence><!-- btspace: allow endless-tick -->{BUSY}{BUSY}</Sequence>"), "", "endless-tick");
}

#[test]
fn version_3_loops_within_the_tick() {
    let text = "<root><BehaviorTree><RetryUntilSuccesful num_attempts='-1'><Condition ID='A'/></RetryUntilSuccesful></BehaviorTree></root>";
    assert_eq!(
        summary(&btspace::lint([folder(&[("a.xml", text)]).path()], &LintOptions::new()).unwrap()),
        "endless-tick"
    );
}

#[test]
fn a_model_says_what_its_leaves_can_do() {
    let found = |tree: &str, a: &str, b: &str| {
        let model = format!("dt = 1\nstate.x = [0, 9]\ntree.main = {tree}\nleaf.A = {{ {a} }}\nleaf.B = {{ {b} }}");
        let folder =
            folder(&[("m.toml", &model), ("t.xml", &tree_file("<ReactiveSequence><A/><B/></ReactiveSequence>", ""))]);
        summary(&btspace::lint([folder.path().join("m.toml")], &LintOptions::new()).unwrap())
    };
    let (timed, moving) = ("success = 'elapsed >= 2'", "success = 'x > 20', rate.x = 1");
    for tree in ["{ xml = 't.xml' }", "'Sequence(A, B)'"] {
        assert_eq!(found(tree, timed, timed), "starved", "{tree}");
        assert_eq!(found(tree, moving, timed), "", "{tree}");
        assert_eq!(found(tree, "failure = 'x > 3'", timed), "unreachable", "{tree}");
    }
    assert_eq!(found("'C'", timed, timed), "invalid!");
}

#[cfg(feature = "cli")]
#[test]
fn the_command_has_its_exit_status_json_and_sarif() {
    let note = tree_file("<Repeat num_cycles='-1'><Mystery/></Repeat>", "");
    let folder = folder(&[("my trees/busy é.xml", &tree_file(BUSY, "")), ("note.xml", &note)]);
    let run = |arguments: &[&str]| crate::support::btspace_in(&folder, &[&["lint"], arguments].concat());
    let ran = run(&["my trees", "--json", "--sarif", "out/lint.sarif"]);
    let finding = &ran.json()["findings"][0];
    assert_eq!(
        (ran.status, &finding["level"], &finding["witness"][0]["node"]),
        (1, &"warning".into(), &"Ready".into())
    );
    let sarif: serde_json::Value =
        serde_json::from_slice(&std::fs::read(folder.path().join("out/lint.sarif")).unwrap()).unwrap();
    let result = &sarif["runs"][0]["results"][0];
    let place = &result["locations"][0]["physicalLocation"];
    assert_eq!(
        sarif["runs"][0]["tool"]["driver"]["rules"][result["ruleIndex"].as_u64().unwrap() as usize]["id"],
        "endless-tick"
    );
    assert_eq!(place["artifactLocation"]["uri"], "my%20trees/busy%20%C3%A9.xml");
    assert_eq!(place["region"], serde_json::json!({ "startLine": 2, "startColumn": 2, "endLine": 2, "endColumn": 22 }));
    assert_eq!([run(&["note.xml"]), run(&["gone"]), run(&[".", "--allow", "typo"])].map(|ran| ran.status), [0, 2, 2]);
}

#[test]
fn a_file_of_too_many_trees_is_refused() {
    let lint_trees = |count: usize, nodes: usize| {
        let root = format!("<Sequence>{}</Sequence>", "<A/>".repeat(nodes - 1));
        let trees = String::from_iter((0..count).map(|n| format!("<BehaviorTree ID='T{n}'>{root}</BehaviorTree>")));
        let folder = folder(&[("tree.xml", &format!("<root BTCPP_format='4'>{trees}</root>"))]);
        btspace::lint([folder.path()], &LintOptions::new()).unwrap()
    };
    assert_eq!(summary(&lint_trees(1000, 2)), "");
    for refused in [lint_trees(1001, 2), lint_trees(21, 10_000)] {
        assert_eq!(summary(&refused), "invalid!");
        assert!(refused.findings[0].message.contains("the linter's limit"));
    }
}
