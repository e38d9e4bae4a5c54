//! The life of a leaf: latching, `idle`, `on_start`, `on_halt` and output ports.

use btspace::Outcome::{Failure, Running, Success};

use super::{file, v4};

#[test]
fn an_action_that_has_run_repeats_its_result_until_it_is_reset() {
    let pipeline = |first: &str| v4(&format!("<PipelineSequence>{first}<Work id='2' n='3'/></PipelineSequence>"));
    pipeline("<Work id='1' n='1'/>").ends(Success, 4, 12);
    // One that finishes at once is tested in each tick, and the hooks of a latched one run again.
    pipeline("<Work id='1' n='0'/>").ends(Success, 3, 11112);
    pipeline("<Work id='1' n='1' _onSuccess='log = 10 * log + 5'/>").ends(Success, 4, 155552);
    let plan =
        |keys: &str| pipeline("<Plan/>").with(&format!("leaf.Plan = {{ {keys}, on_start.log = '10 * log + 1' }}"));
    plan("success = 'true', on_success.log = '10 * log + 7', latches = true").ends(Success, 3, 172);
    // It starts at ticks 0, 2 and 4.
    plan("success = 'elapsed >= 1', latches = false").ends(Success, 4, 1112);
    v4("<Repeat num_cycles='2'><PipelineSequence><Work id='1' n='1'/><Work id='2' n='1'/></PipelineSequence></Repeat>")
        .ends(Success, 4, 1212);
}

#[test]
fn a_latched_test_never_stops_the_work() {
    let case = |latches| {
        v4("<WhileDoElse><Look/><Drive/><AlwaysFailure/></WhileDoElse>")
            .with(&format!("leaf.Look = {{ success = 't < 2', failure = 'true', latches = {latches} }}"))
    };
    case(true).ends(Running, 20, 0);
    case(false).ends(Failure, 2, 0);
    // Nothing resets the condition of an IfThenElse that fails for want of a third child.
    v4("<RetryUntilSuccessful num_attempts='3'><IfThenElse><Fail id='1' n='1'/><Drive/></IfThenElse></RetryUntilSuccessful>")
        .ends(Failure, 1, 1);
}

#[test]
fn a_condition_is_idle_only_after_a_reset() {
    let timer = "state.since = { range = [0, 1], start = 0 }\nleaf.Late = { condition = 'not idle and t - since >= 3', \
                 on_start.since = 't' }";
    v4("<WhileDoElse><Late/><Yes id='1'/><Drive/></WhileDoElse>").with(timer).ends(Success, 3, 1);
    v4("<ReactiveFallback><Late/><Drive/></ReactiveFallback>").with(timer).ends(Running, 20, 0);
}

#[test]
fn a_leaf_hears_of_its_start_and_its_halt() {
    let leaf = "leaf.Arm = { on_start.log = '10 * log + 1', on_halt.log = '10 * log + elapsed', next.x = 'if(idle, 7, x + 1)' }";
    let trace =
        v4("<Fallback><Timeout msec='3000'><Arm _onHalted='log = 10 * log + 8'/></Timeout><Yes id='9'/></Fallback>")
            .with(leaf)
            .ends(Success, 3, 1389);
    assert_eq!(trace.final_state["x"], 9.0);
}

#[test]
fn btspaces_own_trees_start_and_halt_their_leaves_too() {
    let leaf = "leaf.Arm = { args = ['id'], on_start.log = '10 * log + id', on_halt.log = '10 * log + id + elapsed' }";
    let cases = [
        ("Fallback(Sequence(Before(2), Arm(1)), Yes(9))", 2, 139),
        ("Fallback(Timeout(2, Arm(1)), Yes(9))", 2, 139),
        ("Parallel(1, Arm(1), Work(9, 3))", 3, 194),
        (
            "Sequence(Fallback(Before(1), Work(9, 1)), Fallback(Before(2), Yes(8)), Parallel(1, Arm(1), Invert(Before(2))))",
            2,
            129811,
        ),
    ];
    for (tree, ticks, log) in cases {
        let model = crate::support::model(&format!("{}{leaf}\ntree.main = '{tree}'", super::BASE));
        let trace = model.default_tree().simulate(&btspace::Sampling::new()).unwrap();
        assert_eq!((trace.outcome, trace.ticks, trace.final_state["log"]), (Success, ticks, f64::from(log)), "{tree}");
    }
}

#[test]
fn an_output_port_writes_through_the_remapping() {
    let text = "<root BTCPP_format='4' main_tree_to_execute='Main'><BehaviorTree ID='Main'>\n<Sequence>\
        <Locate pose='{x}'/><Locate/><SubTree ID='Sub' out='{log}'/></Sequence></BehaviorTree>\
        <BehaviorTree ID='Sub'><Locate pose='{out}'/></BehaviorTree></root>";
    let locate =
        |more: &str| file(text).with(&format!("leaf.Locate = {{ success = 'true', on_success.pose = 4{more} }}"));
    assert_eq!(locate("").ends(Success, 0, 4).final_state["x"], 4.0);
    let trace = locate(", args = ['pose']").with("state.pose = { range = [0, 1], start = 0 }").ends(Success, 0, 4);
    assert_eq!(trace.final_state["x"], 4.0);
    v4("<Locate pose='x'/>").with("leaf.Locate.on_success.pose = 4").refused("is given no key", 2);
}

#[test]
fn an_argument_is_assigned_through_unless_a_variable_has_its_name() {
    let run = |arg: &str| {
        let leaf = format!("leaf.Go = {{ args = ['{arg}'], success = 't >= 2', next.{arg} = '{arg} + 1' }}");
        let model = crate::support::model(&format!("{}{leaf}\ntree.main = 'Go(log)'", super::BASE));
        let state = model.default_tree().simulate(&btspace::Sampling::new()).unwrap().final_state;
        (state["log"], state["x"], model.warnings().iter().any(|each| each.message().contains("not the `log`")))
    };
    assert_eq!(run("p"), (2.0, 0.0, false));
    assert_eq!(run("x"), (0.0, 1.0, true));
    let error = btspace::Model::from_toml(
        "dt = 1\nstate.x = [0, 1]\nleaf.Go = { args = ['p'], rate.p = 1 }\ntree.main = 'Go(2)'",
    );
    assert!(error.unwrap_err().message().contains("is not given a variable"));
}
