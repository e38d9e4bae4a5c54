//! Each rule, in several shapes and at several depths.

use super::{finds, lint, summary};

#[test]
fn the_manuals_pairs_are_told_apart_at_any_depth() {
    let page = include_str!("../../../docs/commands/lint.md").replace("\r\n", "\n");
    let sections: Vec<&str> = page.split("### `").skip(1).collect();
    assert_eq!(sections.len(), 11);
    for section in sections {
        let between = |start: &str, end: char| section.split_once(start).and_then(|rest| rest.1.split(end).next());
        let (rule, sub) = (section.split('`').next().unwrap(), between("`Sub` is `", '`').unwrap_or(""));
        let deep = "<ReactiveFallback><Ready/><Timeout msec='90000'><Sequence><Start/>_</Sequence></Timeout></ReactiveFallback>";
        for place in ["_", deep, "<Sequence><Custom><Wait/>_</Custom></Sequence>"] {
            let [bad, good] =
                ["bad:  ", "good: "].map(|start| lint(&place.replace('_', between(start, '\n').unwrap()), sub));
            assert!(summary(&bad).trim_end_matches('!') == rule && !bad.passes(), "{rule} in {place}\n{bad}");
            assert_eq!(summary(&good), "", "{rule} in {place}\n{good}");
        }
    }
}

#[test]
fn every_mistake_of_a_file_is_reported_and_the_rest_is_still_searched() {
    let mistakes = "<Repeat><Go/></Repeat><Script code='x := '/><Inverter><Go/><Go/></Inverter><Sequence speed='1'><Go/></Sequence>";
    finds(
        &format!("<Sequence>{mistakes}<AlwaysFailure/><Go/></Sequence>"),
        "",
        "incomplete? invalid! invalid! invalid! invalid! unreachable",
    );
    finds("<SequenceStar><Go/></SequenceStar>", "", "invalid!");
    finds("<Precondition if='true' else='Failure'><Go/></Precondition>", "", "incomplete? invalid!");
    finds(
        "<Sequence><inverter><Go/></inverter><Detect pos='{p}'/><MoveTO/></Sequence>",
        "",
        "misspelt misspelt misspelt",
    );
    finds("<SubTree ID='Elsewhere'/>", "", "invalid");
}

#[test]
fn a_script_that_throws_is_an_error_only_if_it_always_does() {
    finds("<Sequence><Script code='n := 0'/><Script code='n += 0.5'/><Go/></Sequence>", "", "invalid!");
    finds(
        "<Sequence><Script code='n := 1'/><ForceSuccess><Go _onFailure='n += 2'/></ForceSuccess><Go _skipIf='n'/></Sequence>",
        "",
        "invalid unreachable",
    );
    finds("<IfThenElse><Ready _skipIf='off'/><Go/></IfThenElse>", "", "invalid");
    finds("<ScriptCondition code='(flags &amp; 4) != 0'/>", "", "incomplete?");
}

#[test]
fn only_entries_that_the_tree_creates_are_known() {
    finds("<Sequence><Script code='mode := 1'/><Go _while='mode == 2'/></Sequence>", "", "unreachable");
    finds("<Sequence><Script code='mode = 1'/><Go _while='mode == 2'/></Sequence>", "", "");
    finds("<Sequence><Script code='mode := 1'/><Choose out='{mode}'/><Go _while='mode == 2'/></Sequence>", "", "");
    finds("<Sequence _while='x > 5'><Go _while='x &lt; 3'/></Sequence>", "", "unreachable");
    let count = "<Script code='n := 0'/><Repeat num_cycles='20'><Script code='n += 1'/></Repeat>";
    finds(&format!("<Sequence>{count}<Go _while='n == 20'/></Sequence>"), "", "");
    // It is reached in one of its two uses.
    let uses = |second: u8| format!("<Sequence><SubTree ID='Sub' on='0'/><SubTree ID='Sub' on='{second}'/></Sequence>");
    finds(&uses(1), "<Go _while='on'/>", "");
    finds(&uses(0), "<Go _while='on'/>", "unreachable");
}

#[test]
fn what_rests_on_a_leaf_taking_no_time_is_a_note() {
    let retry =
        |count: i8, child: &str| format!("<RetryUntilSuccessful num_attempts='{count}'>{child}</RetryUntilSuccessful>");
    for (count, rule) in [(-1, "endless-tick"), (4, "retry-burst")] {
        finds(&retry(count, "<Sequence><Ready/><MoveTo/></Sequence>"), "", rule);
        finds(&retry(count, "<SubTree ID='Sub'/>"), "<Inverter><ScriptCondition code='@busy'/></Inverter>", rule);
        finds(&retry(count, "<Mystery/>"), "", &format!("{rule}?"));
        finds(&retry(count, "<MoveTo/>"), "", "");
        finds(&retry(count, "<Sequence><Sleep msec='5'/><Ready/></Sequence>"), "", "");
    }
    finds("<Repeat num_cycles='-1'><AlwaysSuccess/></Repeat>", "", "endless-tick!");
    finds(
        &format!(
            "<Sequence><Script code='n := 0'/>{}</Sequence>",
            retry(-1, "<ScriptCondition code='n += 1; n > 30'/>")
        ),
        "",
        "",
    );
    finds("<RecoveryNode number_of_retries='3'><Ready/><AlwaysSuccess/></RecoveryNode>", "", "retry-burst");
    finds("<ReactiveSequence><Detect/><MoveTo/></ReactiveSequence>", "", "starved?");
    finds("<ReactiveSequence><Mystery/><MoveTo/></ReactiveSequence>", "", "");
    finds(
        "<ReactiveFallback><Inverter><Sleep msec='1'/></Inverter><Sleep msec='9'/></ReactiveFallback>",
        "",
        "starved",
    );
    finds("<ReactiveSequence><RunOnce><Sleep msec='1'/></RunOnce><Sleep msec='9'/></ReactiveSequence>", "", "");
}

#[test]
fn a_throttle_works_only_right_under_a_node_that_does_not_reset_it() {
    let rate = "<RateController><Plan/></RateController>";
    finds(
        &format!("<PipelineSequence><ForceSuccess>{rate}</ForceSuccess><Go/></PipelineSequence>"),
        "",
        "reset-each-tick",
    );
    finds("<PipelineSequence><SubTree ID='Sub'/><Go/></PipelineSequence>", rate, "reset-each-tick");
    finds(&format!("<KeepRunningUntilFailure>{rate}</KeepRunningUntilFailure>"), "", "reset-each-tick");
    finds(&format!("<Repeat num_cycles='-1'><Sequence>{rate}<MoveTo/></Sequence></Repeat>"), "", "ticked-once");
    finds("<ReactiveFallback><TimeExpired/><Go/></ReactiveFallback>", "", "reset-each-tick");
    finds("<WhileDoElse><DistanceTraveled/><Stop/><Go/></WhileDoElse>", "", "");
}

#[test]
fn keys_are_followed_through_the_blackboards() {
    let (call, read) = ("<SubTree ID='Sub'/>", "<MoveTo pose='{p}'/>");
    finds(&format!("<Sequence><Detect pose='{{p}}'/>{call}</Sequence>"), read, "unset-entry");
    finds(&format!("<Sequence><Script code='p := 1'/>{call}</Sequence>"), "<Mystery in='{p}'/>", "unset-entry?");
    finds(call, &format!("<Sequence>{read}<Detect pose='{{p}}'/></Sequence>"), "unset-entry");
    finds(call, "<Sequence><Script code='n := 1' _skipIf='@off'/><Go _skipIf='n'/></Sequence>", "unset-entry");
    finds(call, "<Go _skipIf='@mode == IDLE'/>", "");
    finds("<SubTree ID='Sub' _autoremap='true'/>", read, "");
    finds(&format!("<Sequence>{call}{read}</Sequence>"), "<Detect pose='{p}'/>", "lost-output");
    let both = format!("<Detect pose='{{p}}'/>{read}");
    finds(&format!("<Sequence>{call}{both}</Sequence>"), &format!("<Sequence>{both}</Sequence>"), "");
    finds("<Sequence><Detect pose='{target}'/><MoveTo pose='{traget}'/></Sequence>", "", "unset-entry");
    finds("<Sequence><Detect pose='{goals}'/><MoveTo pose='{goal}'/></Sequence>", "", "");
}

#[test]
fn a_recovery_that_reports_its_failure_discards_nothing() {
    let recovery = |remedy: &str| format!("<RecoveryNode number_of_retries='3'><MoveTo/>{remedy}</RecoveryNode>");
    finds(&recovery("<ForceFailure><Spin/></ForceFailure>"), "", "discarded-success");
    finds(&recovery("<Fallback><Spin/><ForceFailure><Report/></ForceFailure></Fallback>"), "", "");
    finds(&recovery("<ForceSuccess><RoundRobin><Spin/><Wait/></RoundRobin></ForceSuccess>"), "", "");
}

#[test]
fn a_witness_tells_the_run() {
    let report = lint("<ReactiveSequence><Sleep msec='1'/>\n<Sleep msec='2'/></ReactiveSequence>", "");
    let steps: Vec<_> = report.findings[0].witness.iter().map(|step| (step.tick, step.line, step.event)).collect();
    assert_eq!(steps, [(0, 2, "running"), (1, 2, "succeeded"), (1, 3, "running"), (1, 2, "running"), (1, 3, "halted")]);
}

#[test]
fn many_keys_are_no_limit_and_a_search_that_is_cut_short_says_so() {
    let guarded = |key: usize| format!("<Go _skipIf='key{key} == 2' _onSuccess='done{key} := true'/>");
    finds(
        &format!("<Sequence>{}<AlwaysFailure/><Go/></Sequence>", String::from_iter((0..600).map(guarded))),
        "",
        "unreachable",
    );
    let report = lint(
        &format!("<ParallelAll>{}<Fallback><AlwaysSuccess/><Go/></Fallback></ParallelAll>", "<Go/>".repeat(14)),
        "",
    );
    assert_eq!((summary(&report).as_str(), report.complete), ("incomplete? unreachable", false));
    assert!(report.to_string().contains("cut short"));
}
