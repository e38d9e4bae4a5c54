//! Scripts, ports and remapping.

use btspace::Outcome::{Failure, Success};

use super::{Case, V4, file, v4, with_subtree};

fn script(code: &str) -> Case {
    v4(&format!("<Script code=\"{code}\"/>"))
}

#[test]
fn scripts_compute_as_the_library_does() {
    let cases = [
        ("x := 1 + 2 * 3 - 8 / 16", 6.5),
        ("x = 10 - 3 - 2; x *= -2; x /= 4; x -= 0x10;", -18.5),
        ("x = 1 < 2 < 2", 0.0),
        ("x = true || false && false", 1.0),
        ("x = !0 + !5 + (3 > 2)", 2.0),
        ("x = t > 0 ? 1 : t == 0 ? 2e1 : 3", 20.0),
        ("x = 1.0000001; x = (x == 1) + 2 * (x == 1.000001)", 1.0),
        ("x = ('a' == 'a') + 2 * ('a' != 'b')", 3.0),
    ];
    for (code, expected) in cases {
        assert_eq!(script(code).run().final_state["x"], expected, "{code}");
    }
}

#[test]
fn what_a_script_cannot_model_is_named() {
    let cases = [
        ("x = t & 1", "bitwise operator `&`"),
        ("x = 'a' .. 'b'", "joining strings"),
        ("x = 'a' < 'b'", "strings can only be"),
        ("x = (log = 1)", "assignment inside an expression"),
        ("x = speed", "does not declare the blackboard entry `speed`"),
        ("limit = 2", "`limit` is not a state variable"),
        ("x = 'fast'", "gives the string `fast` no number"),
        ("x = u", "may not read the input `u`"),
        ("x = 1 +", "ends where a value"),
        ("{code}", "read from the blackboard"),
    ];
    for (code, words) in cases {
        script(code).with("params.limit = 1\ninput.u = 0").refused(words, 2);
    }
    script(&format!("x = {}1", "(".repeat(4000))).refused("nest", 2);
    script(&format!("x = 1{}", "+t".repeat(4000))).refused("nest", 2);
    v4("<SetBlackboard output_key='{x}' value='1'/>").refused("takes the key from the blackboard", 2);
    v4("<UnsetBlackboard key='t'/>").refused("`UnsetBlackboard` cannot be modelled", 2);
}

#[test]
fn strings_and_enums_are_the_models_constants() {
    let switch =
        "<Switch2 variable='{mode}' case_1='IDLE' case_2='go home'><Yes id='1'/><Yes id='2'/><Yes id='3'/></Switch2>";
    let steps = format!(
        "{switch}<Script code=\"mode = 'go home'\"/>{switch}<SetBlackboard output_key='mode' value='7'/>{switch}"
    );
    v4(&format!("<Sequence>{steps}<ScriptCondition code='mode == IDLE'/></Sequence>"))
        .with("params = { IDLE = 4, go_home = 5 }\nstate.mode = { values = ['IDLE', 'go_home', 7], start = 'IDLE' }")
        .ends(Failure, 0, 123);
}

#[test]
fn a_leaf_binds_by_its_name_and_else_by_its_id() {
    v4("<Sequence><Action ID='Yes' name='first' id='1' other='{ignored}'/><Unknown name='No' id='2'/></Sequence>")
        .ends(Failure, 0, 12);
    let error = v4("<Sequence><Grasp/><Drive/><Lift name='up'/><Grasp/></Sequence>").refused("no leaf", 2);
    assert!(error.message().ends_with("`Grasp`, `Lift`"), "{error}");
}

#[test]
fn an_omitted_port_takes_its_default() {
    let text = "<root BTCPP_format='4'><BehaviorTree><Yes/></BehaviorTree>\
                <TreeNodesModel><Condition ID='Yes'><input_port name='id' default='4'/></Condition></TreeNodesModel></root>";
    file(text).ends(Success, 0, 4);
    file(text).option("defaults.Yes.id = 5").ends(Success, 0, 5);
    v4("<Yes id='6'/>").option("defaults.Yes.id = 5").ends(Success, 0, 6);
    v4("<Yes/>").refused("port `id`", 2);
    v4("<Repeat cycles='2'><Drive/></Repeat>").refused("no port `cycles`", 2);
}

#[test]
fn a_count_may_be_a_parameter_or_a_discrete_variable() {
    let repeat = v4("<Repeat num_cycles='{n}'><Work id='1' n='1'/></Repeat>");
    repeat.clone().with("state.n = { values = [1, 3], start = 3 }").ends(Success, 3, 111);
    repeat.clone().with("state.n = [1, 3]").refused("a constant or a discrete variable", 2);
    let changed = repeat.with("params.n = 2").load().unwrap().with_params([("n", 4)]).unwrap();
    assert_eq!(changed.default_tree().simulate(&btspace::Sampling::new()).unwrap().ticks, 4);
}

#[test]
fn subtrees_remap_their_keys() {
    let main = "<Sequence><SubTree ID='Sub' out='{x}' id='3'/><SubTree ID='Sub' out='{log}' id='{x}'/></Sequence>";
    with_subtree(V4, main, "<Yes id='{=}' _post='out += 2 + @t'/>").ends(Success, 0, 34);
    with_subtree(V4, "<SubTree ID='Sub' _autoremap='true' _onSuccess='log += 1'/>", "<Script code='log = 4'/>")
        .ends(Success, 0, 5);
    with_subtree(V4, "<Sequence><Sub/><Sub/></Sequence>", "<Work id='1' n='2'/>").ends(Success, 4, 11);

    let set = "<SetBlackboard output_key='out' value='8'/>";
    with_subtree("", "<SubTree ID='Sub' out='log'/>", set).ends(Success, 0, 8);
    with_subtree("", "<SubTreePlus ID='Sub' out='{log}'/>", set).ends(Success, 0, 8);
    with_subtree("", "<SubTree ID='Sub' __shared_blackboard='true'/>", &set.replace("'out'", "'log'"))
        .ends(Success, 0, 8);
}

#[test]
fn a_subtrees_own_entry_is_not_merged_with_another() {
    let main = "<Sequence><Script code='x = 1'/><SubTree ID='Sub'/><Yes id='{x}'/></Sequence>";
    let case = with_subtree(V4, main, "<Script code='x := 2'/>");
    case.refused("two blackboards", 3);
    assert_eq!(case.with("state.Sub_x = { range = [0, 1], start = 0 }").ends(Success, 0, 1).final_state["Sub_x"], 2.0);
}

#[test]
fn only_instant_writes_count_as_updates() {
    let look = "<SkipUnlessUpdated entry='log'><Script code='x += 1'/></SkipUnlessUpdated>";
    let case = v4(&format!(
        "<Repeat num_cycles='6'><Sequence>{look}<Yes id='0' _skipIf='x > 2'/><AlwaysSuccess/></Sequence></Repeat>"
    ));
    assert_eq!(case.ends(Success, 0, 0).final_state["x"], 3.0);
    v4("<WasEntryUpdated entry='t'/>").refused("cannot tell when `t` is written", 2);
}

#[test]
fn a_child_that_an_update_started_runs_on_until_it_is_halted() {
    let watcher = "<WaitValueUpdate entry='log'><Drive/></WaitValueUpdate>";
    let case = v4(&format!("<Timeout msec='3000'>{watcher}</Timeout>")).option("loop = true");
    assert_eq!(case.run().final_state["x"], 3.0);
}

#[test]
fn a_subtree_that_is_skipped_after_finishing_is_not_halted() {
    let main = "<PipelineSequence><SubTree ID='Sub' _onHalted='log = 9'/><Work id='2' n='1'/></PipelineSequence>";
    with_subtree(V4, main, "<Yes id='1' _skipIf='@t > 0'/>").ends(Success, 1, 12);
    with_subtree(V4, main, "<Yes id='1' _skipIf='true'/>").ends(Success, 1, 9);
}
