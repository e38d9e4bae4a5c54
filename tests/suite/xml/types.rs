//! The types of blackboard entries. `tests/differential` compares random scripts with the library itself.

use btspace::Outcome::{Failure, Success};

use super::{Case, V4, v3, v4, with_subtree};

fn holds(steps: &str, test: &str) -> Case {
    v4(&format!("<Sequence>{steps}<ScriptCondition code=\"{test}\"/></Sequence>"))
}

fn script(code: &str) -> String {
    format!("<Script code=\"{code}\"/>")
}

const SET: &str = "<SetBlackboard output_key='x' value='1'/>";

#[test]
fn an_entry_keeps_the_type_of_its_first_value() {
    holds(&script("x := 0"), "x += 0.5").throws("`x` holds an integer, and is given a fraction");
    holds(&script("x := 3; x /= 2"), "true").throws("fraction");
    holds(&script("x := 4; x /= 2"), "x == 2").ends(Success, 0, 0);
    holds(&script("x := 0.0; x += 0.5"), "x").ends(Success, 0, 0);
    holds(&script("x := -1; x += 0.5"), "true").ends(Success, 0, 0);
    holds(SET, "x := 2").throws("holds a string");
    holds(SET, "x + 1 == 2").throws("`x` is a string, not a number");
    holds(SET, "x == 1").ends(Success, 0, 0);
    holds(&(script("x := 0") + SET), "x == 1").warns("SetBlackboard empties `x`").throws("`x` is not set");
    // An entry that is read first is the application's, and so is its type.
    holds(&script("x += 0.5; x := 1; x += 0.5"), "x == 1.5").ends(Success, 0, 0);
}

#[test]
fn the_type_follows_the_run() {
    let case =
        |first: u8| holds(&format!("<Script code='x := 1' _skipIf='t < {first}'/>{}", script("x := 1.0")), "x /= 2");
    case(0).throws("fraction");
    case(1).ends(Success, 0, 0);
}

#[test]
fn only_some_values_are_booleans() {
    holds(&script("x := 3"), "x").throws("`x` is an integer above 1");
    holds(&script("x := 3"), "false && x").throws("integer above 1");
    holds("", "t - 1").throws("negative");
    holds(SET, "x").throws("`x` is a string, not a boolean");
    holds(&script("x := 3"), "!!x && (x ? true : false) && x + 0").ends(Success, 0, 0);
    holds("", "n").with("state.n = { values = [0, 3], start = 3 }").warns("if `n` is an integer above 1");
}

#[test]
fn strings_are_compared_as_text() {
    holds(&script("x := '1.10'"), "x == '1.1'").ends(Failure, 0, 0);
    holds(&script("x := '1.10'"), "x == 1.1 && x == '1.10' && '10' < '9'").ends(Success, 0, 0);
    holds(&script("x := '1.10'; x := '1.1'"), "x == '1.1'").ends(Success, 0, 0);
}

#[test]
fn a_switch_compares_the_text_of_its_variable() {
    let switch = |first: &str, cases: [&str; 2]| {
        let branches = "<Yes id='1'/><Yes id='2'/><Yes id='3'/>";
        format!(
            "<Sequence>{first}<Switch2 variable='{{x}}' case_1='{}' case_2='{}'>{branches}</Switch2></Sequence>",
            cases[0], cases[1]
        )
    };
    v4(&switch(&script("x := true"), ["true", "false"])).warns("this never matches").ends(Success, 0, 3);
    v4(&switch(&script("x := true"), ["true", "1"])).ends(Success, 0, 2);
    v4(&switch(&script("x := 'true'"), ["1", "true"])).ends(Success, 0, 2);
    v4(&switch(SET, ["1.0", "1"])).ends(Success, 0, 1);
    v3(&switch(SET, ["1.0", "1"])).ends(Success, 0, 2);
}

#[test]
fn a_subtrees_own_entry_is_unset_until_it_is_written() {
    let alone = |subtree: &str| with_subtree(V4, "<SubTree ID='Sub'/>", subtree);
    alone("<ScriptCondition code='t >= 0'/>").throws("`t` is not set on the subtree's blackboard");
    alone("<Script code='x = 1'/>").throws("only `:=` creates");
    alone("<Sleep msec='{wait}'/>").throws("which its port `msec` reads");
    alone("<Switch2 variable='{x}' case_1='0' case_2='1'><Yes id='1'/><Yes id='2'/><Yes id='3'/></Switch2>")
        .ends(Success, 0, 3);
    alone("<Yes id='{t}'/>").warns("cannot read `t`");
    alone("<ScriptCondition code='t >= 0'/>").with("define.Sub_t = 't'").ends(Success, 0, 0);
    alone("<Sequence><Yes id='1' out='{t}'/><ScriptCondition code='t >= 0'/></Sequence>").ends(Success, 0, 1);
    let late = |first: u8| {
        alone(&format!(
            "<Sequence><Script code='x := 1' _skipIf='@t < {first}'/><ScriptCondition code='x'/></Sequence>"
        ))
    };
    late(0).ends(Success, 0, 0);
    late(1).throws("`x` is not set");
    holds(&(script("x := 1") + "<UnsetBlackboard key='x'/>"), "x").throws("`x` is not set");
    holds(&(script("x := 1") + "<UnsetBlackboard key='x'/>"), "x := 0.5").ends(Success, 0, 0);
}

#[test]
fn a_literal_is_only_the_first_value_of_a_subtrees_entry() {
    let count = "<Repeat num_cycles='2'><Script code='x += 1; @log = 10 * @log + x'/></Repeat>";
    with_subtree(V4, "<SubTree ID='Sub' x='6'/>", count).ends(Success, 0, 78);
    with_subtree(V4, "<SubTree ID='Sub' x='6'/>", "<Script code='x /= 4'/>").throws("fraction");
    with_subtree(V4, "<SubTree ID='Sub' flag='true'/>", "<Drive _skipIf='flag'/>").throws("is a string");
}

#[test]
fn braces_are_part_of_the_key_in_a_subtree_of_version_3() {
    let check = "<BlackboardCheckInt value_A='{n}' value_B='1'><Yes id='1'/></BlackboardCheckInt>";
    let case = |key: &str| with_subtree("", &format!("<Sequence>{SET}<SubTree ID='Sub' n='{key}'/></Sequence>"), check);
    case("x").option("version = 3").ends(Success, 0, 1);
    case("{x}").option("version = 3").warns("the braces are part of the key").ends(Failure, 0, 0);
}
