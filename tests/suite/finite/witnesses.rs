//! Witnesses as logs, and verdicts as JUnit XML.

use btspace::{CheckOptions, Witness};

use super::{DOCKING, free_tree, load, settled};

fn witness(root: &str, predicate: &str) -> Witness {
    settled(&free_tree(root, &format!("avoids = '{predicate}'"))).witness.unwrap()
}

#[test]
fn a_witness_reads_like_a_log() {
    let result = settled(&free_tree(DOCKING, "avoids = 'halted(Drive)'"));
    let log = "  log      0 s  Low (line 3) fails
                Undock (line 5) succeeds
                Drive (line 6) starts
           1 s  Low (line 3) succeeds
                Dock (line 4) succeeds
                Drive (line 6) is halted
";
    assert!(result.to_string().contains(log), "{result}");
    let picture = result.figure().to_svg();
    assert!(["Undock", "Go out", "halted", "still running"].iter().all(|word| picture.contains(word)));
}

#[test]
fn only_the_choices_that_matter_are_listed_and_only_when_they_change() {
    let root = "<Sequence><ForceSuccess><Idle/></ForceSuccess><Timeout msec='50000'><Ask/></Timeout></Sequence>";
    let Witness { choices, events, ticks, .. } = witness(root, "halted(Ask)");
    let choices: Vec<_> = choices.iter().map(|choice| (choice.tick, &*choice.node, choice.does.join(" "))).collect();
    assert_eq!((ticks, choices), (50, vec![(0, "Ask", "running".to_owned())]));
    assert_eq!(events.iter().map(|event| event.tick).collect::<Vec<_>>(), [0, 0, 50, 50]);
}

#[test]
fn each_draw_of_one_tick_is_recorded() {
    let root = "<RetryUntilSuccessful num_attempts='5'><Try/></RetryUntilSuccessful>";
    assert_eq!(witness(root, "before(failed(Try), succeeded(Try))").choices[0].does, ["failure", "success"]);
}

#[test]
fn a_tick_that_need_never_return_is_a_witness() {
    let found = witness("<RetryUntilSuccessful num_attempts='-1'><Try/></RetryUntilSuccessful>", "false");
    assert!(found.account.contains("never returns") && found.choices[0].does == ["failure"] && found.events.len() < 20);
}

#[test]
fn the_log_names_the_applications_values() {
    let result = settled(&free_tree("<Go _while=\"mode == 'auto'\"/>", "avoids = 'ticked(Go)'"));
    assert!(result.to_string().contains("0 s  mode = auto"), "{result}");

    let kept = free_tree("<Go _while=\"mode == 'auto'\" _post=\"mode = 'off'\"/>", "avoids = 'running(Go)'");
    assert!(settled(&kept).to_string().contains("From mode = auto."));
    assert!(kept.outline().to_string().contains("{other, auto, off}"), "{}", kept.outline());
}

#[test]
fn a_witness_replays_on_the_mended_tree() {
    let guarded = |sequence: &str| format!("<{sequence}><Condition ID='Safe'/><Drive/></{sequence}>");
    let claim = "avoids = 'running(Drive) and not succeeded(Safe)'";
    let mut found = settled(&free_tree(&guarded("Sequence"), claim)).witness.unwrap();
    let mended = free_tree(&guarded("ReactiveSequence"), claim);
    assert!(!mended.replay_witness(&found).unwrap().replay.unwrap().reproduced);

    found.choices[0].does[0] = "runing".to_owned();
    assert!(mended.replay_witness(&found).unwrap_err().to_string().contains("did you mean `running`?"));
    found.choices[0].node = "Fly".to_owned();
    assert!(mended.replay_witness(&found).unwrap_err().message().contains("`Fly`"));
}

#[test]
fn junit_has_a_case_for_each_check() {
    let checks = "check.\"a <&> \\u0001\".avoids = 'halted(Drive)'\ncheck.b.avoids = 'running(Low)'";
    let text = load(DOCKING, "free = true", checks).unwrap().check_all(&CheckOptions::new()).unwrap().to_junit("dock");
    let document = roxmltree::Document::parse(&text).unwrap();
    let suite = document.root_element().first_element_child().unwrap();
    assert_eq!(["tests", "failures", "errors"].map(|key| suite.attribute(key).unwrap()), ["2", "1", "0"]);
    let cases: Vec<_> = suite.children().filter(roxmltree::Node::is_element).collect();
    assert_eq!(cases.iter().map(|case| case.attribute("name").unwrap()).collect::<Vec<_>>(), ["a <&> \u{fffd}", "b"]);
    let [failure, output] = [0, 1].map(|case| cases[case].first_element_child().unwrap());
    assert!(failure.has_tag_name("failure") && failure.text().unwrap().contains("Drive (line 6) is halted"));
    assert!(output.has_tag_name("system-out"));
}

#[cfg(feature = "cli")]
#[test]
fn the_command_writes_junit() {
    let folder = tempfile::tempdir().unwrap();
    let text = "dt = 1\nleaf.A.free = true\ntree.main = 'A'\ncheck.it.finishes = true";
    std::fs::write(folder.path().join("model.toml"), text).unwrap();
    for path in ["junit.xml", "reports/junit.xml"] {
        assert_eq!(crate::support::btspace_in(&folder, &["check", "model.toml", "--junit", path]).status, 1);
        assert!(std::fs::read_to_string(folder.path().join(path)).unwrap().contains("<failure"));
    }
}
