//! Claims and settings that are legal, but do not say what they seem to.

use btspace::{Caller, CheckOptions, Model, ModelFiles, Sampling, Verdict};

use crate::support::model;

/// A model whose tree `main` is a tree file with this body.
fn with_tree_file(body: &str, rest: &str) -> Model {
    let mut files = ModelFiles::default();
    files.insert("tree.xml", format!("<root BTCPP_format='4'><BehaviorTree ID='Main'>{body}</BehaviorTree></root>"));
    files.insert("model.toml", format!("dt = 1\nhorizon = 20\ntree.main = {{ xml = 'tree.xml' }}\n{rest}"));
    files.load("model.toml").unwrap()
}

fn warnings(model: &Model) -> String {
    let options = CheckOptions::new().sample_only().sampling(Sampling::new().samples(16));
    model.check("it", &options).unwrap().warnings.join("\n")
}

#[test]
fn a_leaf_that_cannot_act_is_pointed_out() {
    let fire = |success: &str, obstacle: &str| {
        let rest = format!("state.x = [0, 1]\nleaf.Fire.success = '{success}'\ncheck.it.avoids = '{obstacle}'");
        warnings(&with_tree_file("<Fire/>", &rest))
    };
    assert!(fire("true", "acting(Fire)").starts_with("`Fire` can never act"));
    assert!(fire("x > -1", "acting(Fire)").starts_with("`Fire` is ticked, but acted in no sampled run"));
    assert_eq!(fire("elapsed >= 2", "acting(Fire) and x > 2"), "");

    let native = |tree: &str, obstacle: &str| {
        warnings(&model(&format!(
            "dt = 1\nhorizon = 9\nstate.x = [0, 1]\ntree.main = '{tree}'\ntree.other = 'Fire'\ncheck.it.avoids = '{obstacle}'
             leaf = {{ Fire = {{}}, Wait = {{}}, Far.condition = 'x > 5' }}"
        )))
    };
    assert!(native("Sequence(Wait, Fire)", "acting(Fire)").starts_with("`Fire` can never act"));
    assert!(native("Wait", "acting(Fire)").contains("does not use it"));
    assert!(native("Sequence(Far, Fire)", "acting(Fire) and x < 0").contains("for that reason alone"));
    assert_eq!(native("Sequence(Far, Fire)", "acting(Fire)"), "", "that it never acts is the claim");
}

#[test]
fn a_variable_that_is_read_before_its_effect_is_pointed_out() {
    let order = |obstacle: &str| {
        let rest = format!(
            "state.undocked = {{ values = [false, true], start = false }}\nleaf.Drive.success = 'elapsed >= 2'
             leaf.Undock = {{ success = 'elapsed >= 2', on_success.undocked = 'true' }}
             check.it = {{ avoids = '{obstacle}', during = 'run' }}"
        );
        warnings(&with_tree_file("<Sequence><Undock/><Drive/></Sequence>", &rest))
    };
    let stale = order("acting(Drive) and not undocked");
    assert!(stale.starts_with("`undocked` is read before") && !stale.contains("guards nothing"), "{stale}");
    assert_eq!(order("acting(Drive) and acting(Undock)"), "");
    assert_eq!(order("undocked"), "");
}

#[test]
fn a_setting_under_the_wrong_table_is_pointed_out() {
    let warnings = |top: &str, table: &str| {
        let model = model(&format!("dt = 1\n{top}\nleaf.A = {{}}\ntree.main = 'A'\n{table}"));
        model.warnings().iter().map(|warning| warning.message().to_owned()).collect::<String>()
    };
    assert_eq!(warnings("", "[params]\nhorizon = 20"), "`horizon` under `[params]` sets nothing, and nothing reads it");
    assert!(warnings("", "[define]\nsubsteps = 4").starts_with("`substeps` under `[define]`"));
    assert_eq!(warnings("horizon = 'horizon'", "[params]\nhorizon = 20"), "");
}

const ONE_EMPTY_CHECK: &str = "dt = 1\nstate.x = [0, 4]\nleaf.A = { success = 'x >= 4', next.x = 'x + 1' }\ntree.main = 'A'
    check = { empty = { succeeds = true, from = 'x > 11' }, ends.succeeds = true, quick = { succeeds = true, within = 1 } }";

#[test]
fn a_check_without_starts_hides_no_other_verdict() {
    let report = model(ONE_EMPTY_CHECK).check_all(&CheckOptions::new().sampling(Sampling::new().samples(16))).unwrap();
    let verdicts: Vec<Verdict> = report.checks.iter().map(|check| check.verdict).collect();
    assert_eq!(verdicts, [Verdict::Unknown, Verdict::Proved, Verdict::Refuted]);
    assert_eq!(report.errors[0].message(), "no start was found for the check `empty`");
}

#[cfg(feature = "cli")]
#[test]
fn a_check_without_starts_is_still_bad_input() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("model.toml"), ONE_EMPTY_CHECK).unwrap();
    let ran = crate::support::btspace_in(folder.path(), &["check", "model.toml", "--sample", "--samples", "16"]);
    assert!(ran.status == 2 && ran.stderr.contains("`empty`") && ran.stdout.contains("quick: refuted"));
}

#[test]
fn advice_names_options_as_the_caller_writes_them() {
    let model = model(
        "dt = 1\nhorizon = 2\nstate.x = [0, 4]\nleaf.A = { success = 'x > 99', next.x = 'x + 1' }\ntree.main = 'A'\n\
         check.it.succeeds = true",
    );
    let spellings = [
        (Caller::Rust, "`Sampling::at(\"x\", …)`", "`Sampling::horizon`"),
        (Caller::Python, "`at={\"x\": …}`", "`horizon=`"),
        (Caller::CommandLine, "--at x=VALUE", "--horizon"),
    ];
    for (caller, at, horizon) in spellings {
        assert!(
            model.default_tree().simulate(&Sampling::new()).unwrap_err().for_caller(caller).to_string().contains(at)
        );
        let options = CheckOptions::new().sample_only().sampling(Sampling::new().samples(4).caller(caller));
        assert!(model.check("it", &options).unwrap().unknown.unwrap().advice.contains(horizon));
    }
}
