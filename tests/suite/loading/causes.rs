//! Mistakes whose message must name the cause, and not what follows from it.

use btspace::{CheckOptions, Model, ModelFiles, Result, Sampling, Vary, Witness};

use super::{GOOD, assert_each_refused, load};

fn with_tree(options: &str, node: &str) -> Result<Model> {
    let mut files = ModelFiles::default();
    let leaves = "leaf.AtDock.condition = 'x > 0.5'\nleaf.Go = { args = ['v'], rate.x = 'sum(v)' }";
    files.insert("model.toml", format!("{GOOD}{leaves}\ntree.file = {{ xml = 'tree.xml', {options} }}"));
    files.insert("tree.xml", format!("<root BTCPP_format='4'><BehaviorTree>{node}</BehaviorTree></root>"));
    files.load("model.toml")
}

#[track_caller]
fn assert_says<T>(result: Result<T>, words: &[&str]) {
    let text = result.map(drop).unwrap_err().to_string();
    assert!(words.iter().all(|word| text.contains(word)), "{text}");
}

#[test]
fn a_port_that_is_nearly_a_number() {
    for (value, hint) in [
        ("0,5", "with a point"),
        ("0,5;1,5", "with a point"),
        ("−0.5", "minus sign"),
        ("–2", "minus sign"),
        ("0.5 m/s", "without a unit"),
        ("1 000", "nothing between its digits"),
    ] {
        assert_says(with_tree("", &format!("<Go v='{value}'/>")), &[&format!("`{value}` is not a number"), hint]);
        assert_says(with_tree("", &format!("<RateController hz='{value}'><AtDock/></RateController>")), &[hint]);
    }
    assert_says(with_tree("", "<Go v='fast'/>"), &["add a constant `fast`"]);
}

#[test]
fn a_leaf_that_the_tree_file_spells_otherwise() {
    for id in ["atdock", "at_dock", "AtDok"] {
        let node = format!("<Sequence><Beep/><{id}/></Sequence>");
        assert_says(with_tree("", &node), &[id, "did you mean `AtDock`?"]);
        let warnings = with_tree("free = true", &node).unwrap().warnings();
        assert!(warnings.iter().any(|warning| warning.to_string().contains(&format!("has `{id}`, which is free"))));
    }
    assert_says(with_tree("", "<Sequence><AtDock/><AtDock2/></Sequence>"), &["[leaf.AtDock2]"]);
}

#[test]
fn a_path_with_a_backslash() {
    assert_each_refused(&[
        (r#"tree.t.xml = "trees\nav.xml""#, r"cannot read trees\nav.xml", "begins an escape"),
        (r#"params.K.file = "data\table.csv""#, r"cannot read data\table.csv", "begins an escape"),
        ("network.n.onnx = '~/policy.onnx'", "cannot read", "only a shell"),
    ]);
    if !cfg!(windows) {
        assert_each_refused(&[(r"tree.t.xml = 'trees\dock.xml'", "cannot read", "only on Windows")]);
    }
}

#[test]
fn a_value_of_the_wrong_type_for_a_parameter() {
    let model = load("params.on = true\nparams.K = [1, 2]\nplant.next.x = 'if(on, x, 0)'").unwrap();
    let sweep = |vary| model.default_tree().sweep(&[vary], &Sampling::new().samples(1));
    assert_says(sweep(Vary::values("speed", ["1", "true"])), &["`speed` is a number, so it cannot be `true`"]);
    assert_says(sweep(Vary::range("speed", false, true, 2)), &["`speed` is a number"]);
    assert_says(sweep(Vary::values("on", [0, 1])), &["`on` is a boolean, so it cannot be `0`"]);
    assert_says(sweep(Vary::values("on", ["True"])), &["in a value of `on`", "write `true` or `false`"]);
    assert_says(sweep(Vary::values("K", [1, 2])), &["`K` is a vector of 2", "`K[0]`"]);
    assert_says(model.with_params([("on", 1)]), &["`on` is a boolean, so it cannot be `1`"]);
    assert_says(model.with_params([("speed", true)]), &["`speed` is a number, so it cannot be `true`"]);
}

#[test]
fn a_file_that_is_no_certificate() {
    let model = load("").unwrap();
    let reason = |text: &str| model.replay(text, &CheckOptions::new()).unwrap().reason.unwrap();
    let wide = format!("\u{feff}{}", include_str!("../../frozen/0.1/docks.cert"));
    for order in [u16::to_le_bytes, u16::to_be_bytes] {
        let bytes: Vec<u8> = wide.encode_utf16().flat_map(order).collect();
        assert!(reason(&String::from_utf8_lossy(&bytes)).contains("UTF-16"));
    }
    assert!(reason(include_str!("../../frozen/0.1/hurries.witness.json")).contains("not a certificate"));
}

#[test]
fn a_witness_that_does_not_fit_or_is_not_utf_8() {
    let model = Model::load(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/frozen/0.1/cart.toml")).unwrap();
    let (plain, path) =
        (include_str!("../../frozen/0.1/hurries.witness.json"), tempfile::NamedTempFile::new().unwrap());
    let replay = |bytes: Vec<u8>| {
        std::fs::write(&path, bytes).unwrap();
        model.replay_witness(&Witness::load(&path)?)
    };
    assert_says(replay(plain.replace("hurries", "hurry").into()), &["no check `hurry`"]);
    assert_says(replay(plain.replace("false", "[0]").into()), &["expected a number, `true` or `false`"]);
    for mark in ["\u{feff}", ""] {
        assert_says(replay(format!("{mark}{plain}").encode_utf16().flat_map(u16::to_le_bytes).collect()), &["UTF-16"]);
    }
}

#[test]
fn the_account_of_a_model_with_no_state_has_no_gaps() {
    let text = "dt = 1\ndisturbance.w = [0, 1]\nleaf.Wait.failure = 'w > 0.7 and elapsed >= 1'\ntree.main = 'Wait'
                check.c = { succeeds = true, within = 5 }\ncheck.d.avoids = 'w > 0.9'";
    for check in ["c", "d"] {
        let result = Model::from_toml(text).unwrap().check(check, &CheckOptions::new().sample_only()).unwrap();
        let account = result.witness.unwrap().account;
        assert!(account.starts_with("Under ") && !account.contains(", at "), "{account}");
    }
}

#[cfg(feature = "cli")]
#[test]
fn two_assignments_in_one_flag() {
    for (command, flag, value, message) in [
        ("simulate", "--at", "th=1,w=0", "repeat the flag for `w`"),
        ("simulate", "--at", "th = 1 w = 0", "repeat the flag for `w`"),
        ("map", "--set", "a=1;b=2", "repeat the flag for `b`"),
        ("sweep", "--vary", "a=1,2,b=3,4", "repeat the flag for `b`"),
        ("map", "--at", "th=0..1", "LO:HI"),
    ] {
        let ran = crate::support::btspace(&[command, "examples/models/pendulum.toml", flag, value]);
        assert!(ran.status == 2 && ran.stderr.contains(message), "{}", ran.stderr);
    }
}
