//! Corners of the libraries, and the warnings for what they refuse or leave open.

use btspace::Outcome::{Failure, Running, Success};

use super::{V4, file, v3, v4, with_subtree};

#[test]
fn a_skipped_root_ends_the_run_unless_it_loops() {
    let case = v4("<Sequence _while='t < 2 || t > 3'><Work id='1' n='3'/></Sequence>");
    case.ends(Failure, 2, 0);
    assert_eq!(case.option("loop = true").run().outcome, Running);
}

#[test]
fn a_halted_timeout_of_version_3_keeps_its_timer() {
    // The second branch is halted at tick 1, and comes back at tick `back`.
    let tree = |back: u8| {
        let dodge = format!(
            "<ReactiveSequence><Inverter><Before time='1'/></Inverter><Before time='{back}'/><Drive/></ReactiveSequence>"
        );
        format!("<ReactiveFallback>{dodge}<Timeout msec='3000'><Work id='1' n='99'/></Timeout></ReactiveFallback>")
    };
    v4(&tree(6)).ends(Failure, 9, 0);
    v3(&tree(6)).ends(Running, 20, 0);
    v3(&tree(2)).ends(Failure, 3, 0);
}

#[test]
fn timers_that_expire_within_one_tick_keep_their_order() {
    let race = |limit: u32, sleep: u32| v4(&format!("<Timeout msec='{limit}'><Sleep msec='{sleep}'/></Timeout>"));
    race(900, 200).ends(Success, 1, 0);
    race(200, 900).ends(Failure, 1, 0);
    race(2000, 2000).ends(Failure, 2, 0);
    assert_eq!(race(900, 200).warnings(), "");
    let then_more = "<Timeout msec='900'><Sequence><Sleep msec='200'/><Yes id='1'/><Drive/></Sequence></Timeout>";
    v4(then_more).warns("rounded up to whole ticks").ends(Failure, 1, 1);
}

#[test]
fn an_integer_port_reads_only_its_leading_digits() {
    for count in ["1e1", "1.9", "1x"] {
        v4(&format!("<Repeat num_cycles='{count}'><Yes id='1'/></Repeat>")).warns("as 1").ends(Success, 0, 1);
    }
    v4("<Sleep msec='2e3'/>").ends(Success, 1, 0);
    assert_eq!(v4("<Sleep msec='2000.0'/>").warnings(), "");
}

#[test]
fn a_negative_count_of_recoveries_is_unsigned() {
    let tree = "<RecoveryNode number_of_retries='-1'><Fail id='1' n='9'/><Yes id='2'/></RecoveryNode>";
    v4(tree).warns("keeps its default").ends(Failure, 18, 121);
    v3(tree).warns("for ever").ends(Running, 20, 1212);
}

#[test]
fn a_pause_halts_the_child_that_resumes() {
    let children = "<Work id='1' n='99'/><AlwaysSuccess/><AlwaysSuccess/><Work id='2' n='5' _onHalted='log = t'/>";
    v4(&format!("<PauseResumeController>{children}</PauseResumeController>"))
        .option("gates.PauseResumeController.open = 't < 1 or (t >= 3 and t < 5)'")
        .ends(Running, 20, 5);
}

#[test]
fn what_the_library_refuses_still_runs_with_a_warning() {
    let model = "</BehaviorTree><TreeNodesModel><SubTree ID='Sub'><input_port name='goal'/></SubTree></TreeNodesModel>";
    let mandatory = format!(
        "<root {V4} main_tree_to_execute='A'><BehaviorTree ID='A'><SubTree ID='Sub'/></BehaviorTree><BehaviorTree ID='Sub'><AlwaysSuccess/>{model}</root>"
    );
    let twice = "<Sequence><SubTree ID='Sub' name='a'/><SubTree ID='Sub' name='a'/></Sequence>";
    let cases = [
        (v4("<Parallel success_count=''><AlwaysSuccess/></Parallel>"), "an empty text for `success_count`"),
        (v4("<Repeat num_cycles='+1'><AlwaysSuccess/></Repeat>"), "`+1` for `num_cycles`"),
        (v4("<RunOnce then_skip='2'><AlwaysSuccess/></RunOnce>"), "whose type is bool"),
        (v4("<LoopInt queue='1' value='x'><AlwaysSuccess/></LoopInt>"), "`x` for the output"),
        (v4("<AlwaysSuccess _skipIf=''/>"), "an empty `_skipIf`"),
        (v4("<Sequence ID='all'><AlwaysSuccess/></Sequence>"), "an `ID` on <Sequence>"),
        (
            v4("<Repeat num_cycles='{n}'><Sleep msec='{n}'/></Repeat>").with("params.n = 1"),
            "`n` for ports of two types",
        ),
        (with_subtree(V4, "<Sub/>", "<AlwaysSuccess/>"), "<Sub> in version 4"),
        (with_subtree(V4, twice, "<AlwaysSuccess/>"), "a second SubTree named `a`"),
        (file(&mandatory), "`Sub` without its port `goal`"),
    ];
    for (case, words) in cases {
        assert_eq!(case.warns("BehaviorTree.CPP refuses").warns(words).run().outcome, Success);
    }
    assert_eq!(with_subtree("", "<Sub/>", "<AlwaysSuccess/>").option("version = 3").warnings(), "");
}

#[test]
fn near_misses_are_named() {
    v4("<Yes id='1' _skipif='true'/>").warns("did you mean `_skipIf`?").ends(Success, 0, 1);
    v4("<Yes id='1' onSuccess='x = 1'/>").warns("did you mean `_onSuccess`?");
    with_subtree(V4, "<SubTree ID='Sub' __shared_blackboard='1'/>", "<Drive/>").warns("did you mean `_autoremap`?");
    for (node, like) in [
        ("<Subtree ID='Sub'/>", "SubTree"),
        ("<inverter><Drive/></inverter>", "Inverter"),
        ("<Slep msec='1'/>", "Sleep"),
    ] {
        let error = with_subtree(V4, node, "<Drive/>").load().unwrap_err().to_string();
        assert!(error.contains(&format!("did you mean `{like}`?")), "{error}");
    }
    assert_eq!(v4("<Sweep _description='a'/>").with("leaf.Sweep = {}").warnings(), "");
}

#[test]
fn the_wrapping_of_a_round_robin_is_a_guess_until_it_is_given() {
    let case = v4("<RoundRobin><No id='1'/><Yes id='2'/></RoundRobin>");
    case.warns("Jazzy or Kilted").ends(Failure, 0, 12);
    let jazzy = case.option("defaults.RoundRobin.wrap_around = true");
    assert_eq!((jazzy.warnings().as_str(), jazzy.run().outcome), ("", Success));
}
