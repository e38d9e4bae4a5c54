//! `btspace lint`. What each tree does is worked out from the nodes' rules.

mod files;
mod rules;

use btspace::{LintLevel, LintOptions, LintReport};

/// A file whose main tree starts on line 2, and whose tree `Sub`, if it has one, on line 3.
fn tree_file(main: &str, sub: &str) -> String {
    let sub = if sub.is_empty() { String::new() } else { format!("<BehaviorTree ID='Sub'>{sub}</BehaviorTree>") };
    format!(
        "<root BTCPP_format='4' main_tree_to_execute='Main'><BehaviorTree ID='Main'>\n{main}</BehaviorTree>\n{sub}\n\
         <TreeNodesModel><Action ID='Detect'><output_port name='pose'/></Action>\
         <Action ID='MoveTo'><input_port name='pose'/></Action><Condition ID='Ready'/></TreeNodesModel></root>"
    )
}

fn folder(files: &[(&str, &str)]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    folder
}

fn lint(main: &str, sub: &str) -> LintReport {
    btspace::lint([folder(&[("tree.xml", &tree_file(main, sub))]).path()], &LintOptions::new()).unwrap()
}

/// Each finding's rule, with `!` after an error and `?` after a note.
fn summary(report: &LintReport) -> String {
    let mark = |level| match level {
        LintLevel::Error => "!",
        LintLevel::Note => "?",
        _ => "",
    };
    Vec::from_iter(report.findings.iter().map(|each| format!("{}{}", each.rule, mark(each.level)))).join(" ")
}

#[track_caller]
fn finds(main: &str, sub: &str, expected: &str) {
    let report = lint(main, sub);
    assert_eq!(summary(&report), expected, "{main}\n{report}");
}

#[test]
fn a_misspelt_key_is_shown_where_it_is_remapped() {
    let main = "<Sequence><Script code='station := 1'/><SubTree ID='Sub' goal='{staton}'/></Sequence>";
    let (report, text) = (lint(main, "<ScriptCondition code='goal == 1'/>"), tree_file(main, ""));
    let [finding] = &report.findings[..] else { panic!("{report}") };
    let line = text.lines().nth(finding.line - 1).unwrap();
    assert!(line.get(finding.column - 1..).is_some_and(|rest| rest.starts_with("{staton}")), "{report}");
}
