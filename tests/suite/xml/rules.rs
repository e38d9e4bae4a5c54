//! The library's own nodes. Each expected run is worked out from the node's rule.

use btspace::Outcome::{Diverged, Failure, Running, Success};
use btspace::Sampling;

use super::{v3, v4};

const EXACTLY_ONCE: &str = "driver = 'tickExactlyOnce'";

#[test]
fn a_plain_sequence_has_memory_and_a_reactive_one_has_none() {
    let tree = |tag| v4(&format!("<{tag}><Before time='2'/><Work id='1' n='5'/></{tag}>"));
    tree("Sequence").ends(Success, 5, 1);
    tree("ReactiveSequence").ends(Failure, 2, 0);
}

#[test]
fn a_tree_of_reactive_nodes_is_memoryless() {
    let case = v4("<ReactiveFallback><Inverter><Before time='3'/></Inverter><Drive/></ReactiveFallback>");
    assert!(!case.load().unwrap().default_tree().has_memory());
    assert_eq!(case.ends(Success, 3, 0).final_state["x"], 3.0);
}

#[test]
fn a_yield_costs_a_tick_only_under_tick_exactly_once() {
    let repeat = "<Repeat num_cycles='3'><Yes id='1'/></Repeat>";
    v4(repeat).ends(Success, 0, 111);
    v4(repeat).option(EXACTLY_ONCE).ends(Success, 2, 111);
    v3(repeat).option(EXACTLY_ONCE).ends(Success, 0, 111);
    // Each pass tests the reactive ancestor again.
    v4(&format!("<ReactiveSequence><Yes id='2'/>{repeat}</ReactiveSequence>")).ends(Success, 0, 212121);
    v3(&format!("<ReactiveSequence><Yes id='2'/>{repeat}</ReactiveSequence>")).ends(Success, 0, 2111);
}

#[test]
fn further_passes_take_no_time() {
    let case = v4("<Parallel><Work id='1' n='2'/><Repeat num_cycles='4'><Yes id='2'/></Repeat></Parallel>");
    case.ends(Success, 2, 22221);
}

#[test]
fn a_tick_that_never_returns_diverges_and_names_its_nodes() {
    let retry =
        "<RetryUntilSuccessful num_attempts='-1'><Inverter><Before time='3'/></Inverter></RetryUntilSuccessful>";
    for case in [v4(retry), v3(retry)] {
        let reason = case.ends(Diverged, 0, 0).reason.unwrap();
        for words in ["never returns", "`RetryUntilSuccessful(-1)` (line 2)", "`Before`"] {
            assert!(reason.contains(words), "{reason}");
        }
    }
    v4(retry).option(EXACTLY_ONCE).ends(Success, 3, 0);
}

#[test]
fn a_long_counted_loop_does_return() {
    let case = v4("<Repeat num_cycles='30000'><Script code='x += 1'/></Repeat>");
    assert_eq!(case.ends(Success, 0, 0).final_state["x"], 30000.0);
}

#[test]
fn lanes_that_loop_for_different_lengths_stay_apart() {
    // From a, it takes ceil(40 − a) attempts, of which 25 are allowed: so the starts above 15 succeed.
    let case =
        v4("<RetryUntilSuccessful num_attempts='25'><ScriptCondition code='a += 1; a >= 40'/></RetryUntilSuccessful>");
    let tree = case.with("state.a = [0, 40]").load().unwrap().default_tree();
    let outcomes = tree.summary(&Sampling::new().grid([800])).unwrap().outcomes;
    assert_eq!((outcomes.success, outcomes.failure), (500, 300));
}

#[test]
fn timers_count_ticks_rounded_up() {
    v4("<Sleep msec='2001'/>").ends(Success, 3, 0);
    v4("<Delay delay_msec='2000'><Work id='1' n='1'/></Delay>").ends(Success, 3, 1);
    v4("<Timeout msec='3000'><Work id='1' n='2'/></Timeout>").ends(Success, 2, 1);
    v4("<Timeout msec='0'><Work id='1' n='9'/></Timeout>").ends(Success, 9, 1);
    // The child is halted between ticks, so it does not get the tick at which it would succeed.
    let late = v4("<Timeout msec='2500'><Work id='1' n='3' _onHalted='log = 7'/></Timeout>").ends(Failure, 3, 7);
    assert_eq!(late.reason.unwrap(), "Timeout(2500)");
}

#[test]
fn a_timer_runs_while_its_node_is_not_ticked() {
    // From tick 1 to 4 the condition is Running, so the branch is neither ticked nor halted.
    let test = "<Fallback><Before time='1'/><Work id='1' n='4'/></Fallback>";
    let case = v4(&format!("<WhileDoElse>{test}<Timeout msec='2000'><Drive/></Timeout></WhileDoElse>"));
    assert_eq!(case.ends(Failure, 5, 1).final_state["x"], 2.0);
}

#[test]
fn an_expired_timer_asks_for_another_pass() {
    let case = v4("<KeepRunningUntilFailure><Sleep msec='4000' _onSuccess='x += 1'/></KeepRunningUntilFailure>");
    assert_eq!(case.ends(Running, 20, 0).final_state["x"], 5.0);
    assert_eq!(case.option(EXACTLY_ONCE).ends(Running, 20, 0).final_state["x"], 4.0);
}

#[test]
fn only_leaves_that_are_still_running_act() {
    let case = v4("<Parallel success_count='1'><Drive/><Work id='1' n='3'/></Parallel>").option("loop = true");
    // Drive is halted at the ticks 3, 7, 11, 15 and 19.
    assert_eq!(case.ends(Running, 20, 11111).final_state["x"], 15.0);
}

#[test]
fn two_acting_leaves_may_not_move_one_variable() {
    let case = v4("<Parallel>\n<Drive/>\n<Delay delay_msec='2000'>\n<Drive/></Delay></Parallel>");
    assert_eq!(case.ends(Diverged, 2, 0).reason.unwrap(), "`Drive` (line 3) and `Drive` (line 5) both move `x`");
}

#[test]
fn skipping() {
    v4("<Sequence><No id='1' _skipIf='true'/><Yes id='2'/></Sequence>").ends(Success, 0, 2);
    v4("<Sequence><Drive _while='t < 2' _onHalted='log = 5' _post='log = 6'/><Yes id='2'/></Sequence>")
        .ends(Success, 2, 52);
    v4("<Yes id='1' _successIf='true' _failureIf='true' _onFailure='log = 3' _post='log *= 2'/>").ends(Failure, 0, 6);
    let thrown = v4("<IfThenElse><Yes id='1' _skipIf='true'/><Drive/></IfThenElse>").ends(Diverged, 0, 0);
    assert!(thrown.reason.unwrap().contains("`IfThenElse` (line 2) throws"));
}

#[test]
fn the_two_sequences_that_keep_their_place_differ_on_a_halt() {
    let tree = |tag| {
        let steps = format!("<Timeout msec='2000'><{tag}><Yes id='1'/><Drive/></{tag}></Timeout>");
        format!("<RetryUntilSuccessful num_attempts='2'>{steps}</RetryUntilSuccessful>")
    };
    v4(&tree("SequenceWithMemory")).ends(Failure, 4, 1);
    v3(&tree("SequenceStar")).ends(Failure, 4, 11);
    let failing = "<RetryUntilSuccessful num_attempts='3'><SequenceStar><Yes id='1'/><No id='2'/></SequenceStar></RetryUntilSuccessful>";
    v3(failing).ends(Failure, 0, 1222);
}

#[test]
fn parallel_decides_after_each_child() {
    v4("<Parallel success_count='1'><No id='1'/><Yes id='2'/></Parallel>").ends(Failure, 0, 1);
    v4("<Parallel success_count='1' failure_count='2'><No id='1'/><Yes id='2'/></Parallel>").ends(Success, 0, 12);
    v4("<ParallelAll><No id='1'/><Work id='2' n='2'/></ParallelAll>").ends(Failure, 2, 12);
    // Version 3 has not counted the last child's earlier Success when the second one fails.
    let children = "<Work id='1' n='1'/><Fail id='2' n='1'/><Yes id='3'/></Parallel>";
    v4(&format!("<Parallel success_count='2'>{children}")).ends(Success, 1, 31);
    v3(&format!("<Parallel success_threshold='2'>{children}")).ends(Failure, 1, 312);
}

#[test]
fn try_catch() {
    v4("<TryCatch><Yes id='1'/><Work id='2' n='1'/><Yes id='3'/></TryCatch>").ends(Success, 1, 12);
    v4("<TryCatch><No id='1'/><Yes id='2'/><Work id='3' n='2'/></TryCatch>").ends(Failure, 2, 13);
    let halted = |flag| {
        format!(
            "<ReactiveSequence><Before time='2'/><TryCatch {flag}><Drive/><Yes id='3'/></TryCatch></ReactiveSequence>"
        )
    };
    v4(&halted("")).ends(Failure, 2, 0);
    v4(&halted("catch_on_halt='true'")).ends(Failure, 2, 3);
}

#[test]
fn blackboard_check_halts_its_child_on_a_mismatch() {
    let tree =
        |more| v3(&format!("<BlackboardCheckInt value_A='{{t}}' value_B='0' {more}><Drive/></BlackboardCheckInt>"));
    assert_eq!(tree("").ends(Failure, 1, 0).final_state["x"], 1.0);
    tree("return_on_mismatch='SUCCESS'").ends(Success, 1, 0);
    assert_eq!(tree("return_on_mismatch='RUNNING'").ends(Running, 20, 0).final_state["x"], 1.0);
}

#[test]
fn a_queue_gives_one_item_a_round() {
    v4("<LoopInt queue='4;2;7' value='{x}'><Yes id='{x}'/></LoopInt>").ends(Success, 3, 427);
    v4("<LoopInt queue='{x}' value='{x}'><Drive/></LoopInt>").refused("queue on the blackboard", 2);
}

#[test]
fn a_custom_node_needs_a_likeness() {
    let case = v4("<Patience seconds='2'><Drive/></Patience>");
    case.refused("`Patience` is a custom node", 2);
    case.option("nodes.Patience = 'Timeout'\ndefaults.Patience.msec = '2 * 1000'").ends(Failure, 2, 0);
    v4("<SequenceStar><Drive/></SequenceStar>").refused("BehaviorTree.CPP 3", 2);
}

#[test]
fn sleep_repeats_its_result_until_it_is_reset() {
    let tree = |hook| {
        v4(&format!("<WhileDoElse><Sleep msec='1000' {hook}/><Work id='1' n='3'/><Work id='2' n='3'/></WhileDoElse>"))
    };
    tree("").ends(Success, 4, 1);
    tree("_failureIf='t == 0'").ends(Success, 3, 2);
}
