//! What `free = true` leaves open in a tree file, and what it does not.

use btspace::{Model, ModelFiles};

use super::{broken_at, first, free_tree, load};

#[test]
fn a_condition_is_never_running() {
    let root = "<Sequence><Condition ID='Tagged'/><IsBatteryLow/><Listed/><Action ID='GoalReached'/></Sequence>";
    assert_eq!(first(root, "running(Tagged) or running(IsBatteryLow)"), None);
    assert_eq!([first(root, "running(Listed)"), first(root, "running(GoalReached)")], [Some(0); 2]);

    let mut files = ModelFiles::default();
    files.insert("tree.xml", format!("<root BTCPP_format='4'><BehaviorTree ID='Main'>{root}</BehaviorTree></root>"));
    files.insert("nodes.xml", "<root><TreeNodesModel><Condition ID='Listed'/></TreeNodesModel></root>");
    let tree = "tree.main = { xml = 'tree.xml', free = true, nodes_model = 'nodes.xml' }";
    files.insert("model.toml", format!("dt = 1\n{tree}\ncheck.it.avoids = 'running(Listed)'"));
    assert_eq!(broken_at(&files.load("model.toml").unwrap()), None);
}

#[test]
fn a_table_refines_one_leaf() {
    let root = "<Fallback><Pick/><Place/></Fallback>";
    let check = |options: &str, rest: &str| broken_at(&load(root, options, rest).unwrap());
    assert_eq!(check("free = true", "leaf.Pick.success = 'elapsed >= 2'\ncheck.it.avoids = 'ticked(Place)'"), None);
    let effects = "state.held = { values = [false, true], start = false }\nleaf.Place.condition = true
                   leaf.Pick = { free = true, on_success.held = true }";
    assert_eq!(check("", &format!("{effects}\ncheck.it.avoids = 'held and not once(succeeded(Pick))'")), None);
    assert_eq!(check("", &format!("{effects}\ncheck.it.avoids = 'held'")), Some(1));
    let error = load(root, "free = true", "leaf.Pick = { free = true, success = true }").unwrap_err();
    assert!(error.message().contains("is free, so no predicate"), "{error}");
}

#[test]
fn a_custom_node_does_as_it_likes() {
    let root = "<Sequence><Custom><A/><B/></Custom><Last/></Sequence>";
    for can_happen in
        ["before(ticked(B), ticked(A))", "succeeded(A) and failed(A)", "halted(A)", "running(A) and running(Last)"]
    {
        assert_eq!(first(root, can_happen), Some(0), "{can_happen}");
    }
    assert_eq!(first(root, "ticked(Last) and not once(succeeded(Custom))"), None);
    // However often it ticks a loop within one tick, it returns.
    let bounded = "<Timeout msec='2000'><Custom><RecoveryNode><A/><B/></RecoveryNode></Custom></Timeout>";
    assert_eq!(broken_at(&free_tree(bounded, "finishes = true, within = 2")), None);
    assert!(load(root, "", "leaf = { A = {}, B = {}, Last = {} }").is_err());
}

#[test]
fn a_gate_opens_when_it_likes() {
    let root =
        "<PipelineSequence><DistanceController><Condition ID='Plan'/></DistanceController><Follow/></PipelineSequence>";
    assert_eq!(first(root, "ticked(Plan) and previously(running(Follow))"), Some(1));
    assert_eq!(first(root, "ticked(Follow) and not ticked(Plan)"), Some(1));
}

#[test]
fn the_application_writes_between_ticks() {
    let root = "<Parallel><A _while=\"mode == 'a'\"/><B _while=\"mode == 'b'\"/><C _while=\"mode != 'a' &amp;&amp; mode != 'b'\"/></Parallel>";
    assert_eq!(first(root, "ticked(A) and ticked(B)"), None);
    assert_eq!(first(root, "halted(A) and ticked(B)"), Some(1));
    assert_eq!(first(root, "ticked(C)"), Some(0));
}

#[test]
fn an_undeclared_entry_has_every_value_that_a_script_could_tell_apart() {
    let passes =
        |code: &str| first(&format!("<ScriptCondition name='Test' code='{code}'/>"), "succeeded(Test)").is_some();
    let possible = [
        "1 &lt; x &lt; 2",
        "x &lt; -3",
        "x != 0 &amp;&amp; x != 1 &amp;&amp; x",
        "a != b &amp;&amp; b != c &amp;&amp; a != c",
        "s != IDLE &amp;&amp; s != BUSY",
    ];
    possible.into_iter().for_each(|code| assert!(passes(code), "{code}"));
    let impossible = [
        "x &lt; 1 &amp;&amp; x &gt;= 1",
        "a == b &amp;&amp; a == 2 &amp;&amp; b != 2",
        "s == IDLE &amp;&amp; s == BUSY",
    ];
    impossible.into_iter().for_each(|code| assert!(!passes(code), "{code}"));
}

#[test]
fn a_leaf_may_write_through_its_ports() {
    let root = |port: &str| {
        let test = |name, relation| format!("<ScriptCondition name='{name}' code=\"plan {relation} 'go'\"/>");
        format!("<Sequence>{}<Condition ID='Decide' {port}/>{}</Sequence>", test("Before", "=="), test("After", "!="))
    };
    assert_eq!(first(&root("out='{plan}'"), "succeeded(After)"), Some(0));
    assert_eq!(first(&root(""), "succeeded(After)"), None);
    let shown = "<Sequence><Show id='{RED}' _post='led := RED'/><Wait/><Alarm _skipIf='led == RED'/></Sequence>";
    assert_eq!(first(shown, "started(Alarm)"), None);
}

#[test]
fn the_trees_own_entries_keep_their_values() {
    let counted = "<Sequence><Script code='n := 0'/><RetryUntilSuccessful num_attempts='3'><Try _onFailure='n += 1'/>
        </RetryUntilSuccessful><Celebrate _skipIf='n &lt; 3'/></Sequence>";
    assert_eq!(first(counted, "ticked(Celebrate)"), None);
    let flagged = "<Sequence><Script code='ready := true'/><Wait/><Panic _skipIf='ready'/></Sequence>";
    assert_eq!(first(flagged, "ticked(Panic)"), None);
}

#[test]
fn what_must_be_guessed_is_a_warning() {
    let warnings = |model: Model| model.warnings().iter().map(ToString::to_string).collect::<String>();
    assert!(
        warnings(free_tree("<Repeat num_cycles='{laps}'><Go/></Repeat>", "finishes = true")).contains("taken to be 1")
    );
    assert!(warnings(free_tree("<Go _skipIf='a + b &gt; 1'/>", "finishes = true")).contains("a number within"));
    assert!(warnings(free_tree("<Go _skipIf='a &gt; 1 || a == ON'/>", "finishes = true")).contains("different values"));
    assert_eq!(warnings(free_tree("<Go _skipIf='a &gt; 1'/>", "finishes = true")), "");
}

#[test]
fn no_limit_on_variables_refuses_a_tree() {
    let leaves: String = (0..300).map(|n| format!("<A{n} _skipIf='skips{n}'/>")).collect();
    assert_eq!(first(&format!("<Sequence>{leaves}</Sequence>"), "started(A299) and skips299"), None);
}
