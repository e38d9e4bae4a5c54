//! Files as people type and save them.

use btspace::{Model, TreeFile};

use super::{GOOD, assert_each_refused, assert_refused, load};
use crate::support::{example_path, model};

#[test]
fn what_is_not_toml_gets_a_hint() {
    assert_each_refused(&[
        ("name = “cart”", "", "straight quotes"),
        ("```", "", "Markdown fences"),
        ("horizon\u{a0}= 1", "", "special space"),
        ("horizon = 1\rsubsteps = 1", "", "line ends"),
        ("horizon = 0,5", "", "with a point"),
        ("horizon = −1", "", "minus sign"),
        ("state.θ = [0, 1]", "", "goes in quotes"),
        ("state.y = [−1,1]", "", "minus sign"),
        ("state.y = [0,5; 1,5]", "", "with a point"),
        ("state.y = { range = [0,1], start = 0,5 }", "", "with a point"),
        ("state.y = [.5, 1]", "", "each side of its point"),
        ("state.y = (0, 1)", "", "square brackets"),
        ("state.y = [-pi,pi]", "", "goes in quotes"),
        ("state.x = [0,2]", "", "only once"),
        ("horizon = 5 // seconds", "", "`#`"),
        (r#"tree.t.xml = "C:\Users\nav.xml""#, "", "single quotes"),
    ]);
}

#[test]
fn other_notations_get_a_hint() {
    for (expression, hint) in [
        ("x = 1", "`==`"),
        ("x <> 1", "`!=`"),
        ("2x", "to multiply"),
        ("(x + 1)(x - 1)", "to multiply"),
        ("x > 0 AND x < 1", "small letters"),
        ("NOT x > 0", "small letters"),
        ("1 if x > 0 else 2", "if(condition, a, b)"),
        ("x⁴", "x^2"),
        ("pow(x, 2)", "x^2"),
        ("2 * π", "write `pi`"),
        ("30°", "radians"),
        ("np.sin(x)", "no dot"),
        ("x – 1", "minus sign"),
        ("x\u{200b}", "invisible"),
    ] {
        assert_each_refused(&[(&format!("define.d = '{expression}'"), "", hint)]);
    }
    assert_each_refused(&[
        ("tree.t = 'sequence(Drive)'", "", "did you mean `Sequence`?"),
        ("tree.t = 'Timeout(5s, Drive)'", "", "in seconds"),
        ("tree.t = 'nav.xml'", "", "{ xml = "),
    ]);
}

#[test]
fn pasted_signs_mean_what_they_look_like() {
    let model = load("params.p = '−6\u{a0}×\u{202f}2 ÷ 4 · 5 ⋅ 7'\nparams.q = '1 ≤ 1 and 2 ≥ 1 and 1 ≠ 2'").unwrap();
    assert_eq!((model.params()["p"], model.params()["q"]), (-105.0, 1.0));
}

#[test]
fn a_decimal_comma_is_not_read_as_two_numbers() {
    assert_each_refused(&[
        ("define.d = 'x > 0,5'", "", "with a point"),
        ("define.d = 'min(x, 0,5)'", "`0,5` could be one number or two", "`0.5` with a point, or `0, 5`"),
        ("define.d = 'max(x - 12,25 * x, 0)'", "`12,25` could be", ""),
        ("state.y.values = [0,5, 1]", "`0,5` could be", ""),
        ("define.d = 'clamp(x, 0, 0,5)'", "three arguments, not 4", "with a point"),
        ("tree.t = 'Timeout(0,5, Drive)'", "takes one number", "with a point"),
        ("tree.t = 'Go(0,5)'\nleaf.Go.args = ['p']", "1 argument(s), not 2", "with a point"),
    ]);
    for expression in ["clamp(x, 0,1)", "min(x,0,5)", "hypot(3,4)", "min(x, 0.5,1)", "min(x, 1,0.5)", "min(x, 1,x)"] {
        load(&format!("define.d = '{expression}'")).unwrap();
    }
    load("state.y.values = [0,1,2, 10,11,12]\nstate.z.values = [0,1]\nstate.w = [0,5]").unwrap();
}

#[test]
fn a_bom_and_crlf_change_nothing() {
    let plain = std::fs::read_to_string(example_path("rover")).unwrap();
    let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    assert_eq!(model(&windows(&plain)).outline().to_string(), model(&plain).outline().to_string());
    assert_refused(&windows(&format!("{GOOD}define.d = 'sped'")), 6, "unknown name `sped`", "speed");
}

#[test]
fn another_encoding_is_named_as_the_cause() {
    let path = tempfile::NamedTempFile::new().unwrap().into_temp_path();
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>();
    for (bytes, words) in [
        (utf16(&format!("\u{feff}{GOOD}")), "line 1 is not UTF-8"),
        (utf16(GOOD), "as UTF-8"),
        ([GOOD.as_bytes(), b"# 20 \xb0C in Latin-1"].concat(), "line 6 is not UTF-8"),
    ] {
        std::fs::write(&path, bytes).unwrap();
        let error = Model::load(&path).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
}

#[test]
fn a_tree_file_from_windows_loads_in_a_folder_with_spaces_and_accents() {
    let folder = tempfile::Builder::new().prefix("mön dossier é").tempdir().unwrap();
    let path = folder.path().join("arbre à moi.XML");
    let write = |node: &str| {
        let text = format!("\u{feff}<root BTCPP_format='4'>\r\n<BehaviorTree>\r\n{node}\r\n</BehaviorTree></root>");
        std::fs::write(&path, text).unwrap();
        TreeFile::load(&path).and_then(|file| file.starter_model())
    };
    assert_eq!(model(&write("<Script code='état := 1'/>").unwrap()).variable_names()[0], "état");
    for (node, hint) in [
        ("<Go name=“far”/>", "straight quotes"),
        ("<Go\u{a0}name='far'/>", "no-break space"),
        ("<Script code='x := 0,5'/>", "take a point"),
        ("<ScriptCondition code='x ≤ 1'/>", "plain signs"),
    ] {
        let error = write(node).unwrap_err();
        assert!(error.to_string().contains(hint) && error.line() == Some(3), "{error}");
    }
}

#[test]
fn a_witness_from_windows_loads() {
    let plain = include_str!("../../frozen/0.1/hurries.witness.json");
    let path = tempfile::NamedTempFile::new().unwrap().into_temp_path();
    std::fs::write(&path, format!("\u{feff}{}", plain.replace('\n', "\r\n"))).unwrap();
    assert_eq!(btspace::Witness::load(&path).unwrap(), serde_json::from_str(plain).unwrap());
}
