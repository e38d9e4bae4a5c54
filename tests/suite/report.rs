//! Reports, and the data that their pages hold. `tests/browser` tests the pages themselves.

use std::io::Read;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use btspace::{Budget, Leaf, LintOptions, Model, Report, ReportOptions, Sampling, Variable, Verdict};
use serde_json::{Value, json};

use crate::support::{example, model};

/// From x in (0, 8), Go takes ceil(x) ticks. It fails above 6.
const COUNTDOWN: &str = r#"
dt = 0.5
horizon = 10
state.x = [0, 8]
leaf.Go = { success = "x <= 0", failure = "x > 6", next.x = "x - 1" }
leaf.Ready = { condition = "true" }
tree.main = "Sequence(Ready, Go)"
check.low = { at.x = [0, 5.5], succeeds = true }
check.all = { succeeds = true }
"#;

fn sampled(model: &Model, cells: usize) -> Report {
    model.report(&ReportOptions::new().sample_only().sampling(Sampling::new().grid([cells]))).unwrap()
}

fn page_data(report: &Report) -> Value {
    data_in(&report.to_html())
}

fn data_in(html: &str) -> Value {
    let packed = html.split_once(r#"type="application/gzip">"#).unwrap().1.split_once('<').unwrap().0;
    let mut text = String::new();
    flate2::read::GzDecoder::new(&*STANDARD.decode(packed).unwrap()).read_to_string(&mut text).unwrap();
    serde_json::from_str(&text).unwrap()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

fn layer<'a>(view: &'a Value, id: &str) -> Option<&'a Value> {
    list(&view["layers"]).iter().find(|layer| layer["id"] == id)
}

#[test]
fn a_check_that_proves_success_of_all_starts_gives_the_proved_region() {
    // From 1, each variable is halved three times.
    let halving = |failure: &str, check: &str| {
        let text = format!(
            "dt = 1\nstate.x = {{ range = [-1, 1], size = 6 }}\nstate.m.values = [0, 1]
            leaf.Halve = {{ success = 'all(abs(x) < 0.2) and not ({failure})', failure = '{failure}', next.x = 'x / 2' }}\nleaf.Stay.condition = 'x[0] > 0'
            tree = {{ main = 'Halve', other = 'Stay' }}\ncheck.it = {{ {check} }}"
        );
        let options = ReportOptions::new().sampling(Sampling::new().samples(64)).budget(Budget::new().work(2000));
        let report =
            model(&text).report(&options.tree(if check.contains("within") { "other" } else { "main" })).unwrap();
        assert_eq!(report.verdict(), Some(Verdict::Proved), "{report}");
        (report.proved.unwrap(), report.omitted.concat())
    };
    let (all, _) = halving("false", "succeeds = true");
    assert_eq!((all.fraction, all.volume, all.tau, all.ticks.len()), (1.0, 128.0, Some(3.0), 2));
    // The starts of m = 1 never succeed here, so a check that leaves them out says nothing of the whole.
    for narrower in ["succeeds = true, at.m = 0", "succeeds = true, from = 'm == 0'", "finishes = true"] {
        assert!(halving("m == 1", narrower).0.fraction <= 0.5, "{narrower}");
    }
    let (other, omitted) = halving("false", "succeeds = true, within = 9");
    assert!(other.fraction <= 0.5 && omitted.contains("No verdict is about `other`"), "{omitted}");
}

#[test]
fn layers_and_runs_follow_the_countdown() {
    let data = page_data(&sampled(&model(COUNTDOWN), 8));
    let view = &data["views"][0];
    assert_eq!(layer(view, "outcome").unwrap()["grid"]["cells"], json!([0, 0, 0, 0, 0, 0, 1, 1]));
    assert_eq!(layer(view, "time").unwrap()["grid"]["cells"], json!([0.5, 1.0, 1.5, 2.0, 2.5, 3.0, null, null]));
    assert_eq!(list(&view["runs"]).len(), 8);
    let run = list(&view["runs"]).iter().find(|run| run["start"] == json!([1.5])).unwrap();
    assert_eq!(run["series"], json!([{ "values": [1.5, 0.5, -0.5], "bands": [] }]));
    let pattern = |at: &Value| view["patterns"][at.as_u64().unwrap() as usize].as_str().unwrap().to_owned();
    let patterns: Vec<String> = list(&run["nodes"]).iter().map(pattern).collect();
    // In base 32: 1 is Success and 4 is Running, and 16 more means that the node acts.
    assert_eq!(patterns[..2], ["41k", "41k"]);
    assert_eq!(patterns[2].replace('h', "1"), "111");
}

#[test]
fn samples_alone_prove_nothing() {
    let report = sampled(&model(COUNTDOWN), 8);
    let verdicts: Vec<Verdict> = report.checks.iter().map(|check| check.verdict).collect();
    assert_eq!(verdicts, [Verdict::Unrefuted, Verdict::Refuted]);
    assert!(report.proved.is_none() && report.comparison.is_none());
    let data = page_data(&report);
    assert!(layer(&data["views"][0], "proved").is_none());
    let witness = &data["views"][2]["runs"][0];
    assert_eq!(witness["role"], "The witness");
    assert!(witness["start"][0].as_f64().unwrap() > 6.0);
}

#[test]
fn the_proved_layer_claims_no_more_than_is_true() {
    let options = ReportOptions::new().budget(Budget::new().work(20_000)).sampling(Sampling::new().grid([8]));
    let report = model(COUNTDOWN).report(&options).unwrap();
    assert_eq!(report.checks[0].verdict, Verdict::Proved);
    let data = page_data(&report);
    let cells = list(&layer(&data["views"][0], "proved").unwrap()["grid"]["cells"]);
    let proved: Vec<(usize, f64)> = cells.iter().enumerate().filter_map(|(at, s)| Some((at, s.as_f64()?))).collect();
    assert!(proved.len() > cells.len() * 7 / 10);
    for (at, seconds) in proved {
        let x = 8.0 * (at as f64 + 0.5) / cells.len() as f64;
        assert!(x <= 6.0 && seconds >= 0.5 * x.ceil(), "{seconds} s from {x}");
    }
}

#[test]
fn a_run_goes_on_while_its_claim_is_open() {
    let drifting = r#"
        dt = 1
        horizon = 20
        state.x = [0, 1]
        plant.next.x = "x + 1"
        leaf.Done = { condition = "true" }
        tree.main = "Done"
        check.clear = { avoids = "x >= 10" }
    "#;
    let data = page_data(&sampled(&model(drifting), 2));
    let view = &data["views"][1];
    assert_eq!(layer(view, "margin").unwrap()["grid"]["cells"], json!([-10.25, -10.75]));
    let run = list(&view["runs"]).last().unwrap();
    assert_eq!((&run["finished"], &run["violated"], list(&run["ticks"]).len()), (&json!(0), &json!(true), 21));
}

#[test]
fn a_long_run_is_thinned_to_true_ticks() {
    let long = COUNTDOWN.replace("x - 1", "x - 1/1024").replace("horizon = 10", "horizon = 4000");
    let data = page_data(&sampled(&model(&long), 2));
    let run = list(&data["views"][0]["runs"]).iter().find(|run| run["start"] == json!([2.0])).unwrap();
    let ticks = list(&run["ticks"]);
    assert!(ticks.len() <= 160 && ticks[0] == 0 && ticks[ticks.len() - 1] == 2048);
    for (tick, x) in ticks.iter().zip(list(&run["series"][0]["values"])) {
        assert!((2.0 - tick.as_f64().unwrap() / 1024.0 - x.as_f64().unwrap()).abs() < 1e-4);
    }
}

/// The values of the signal of this name in each tick that is kept.
fn signal(view: &Value, run: &Value, name: &str) -> Vec<f64> {
    let at = list(&view["signals"]).iter().rposition(|signal| signal["name"] == name).expect(name);
    list(&run["series"][at]["values"]).iter().map(|value| value.as_f64().unwrap()).collect()
}

#[test]
fn a_cell_is_read_as_proved_only_if_its_own_starts_are() {
    // The edge at 6.1 lies within a cell of each of these maps.
    let model = model(&COUNTDOWN.replace("x > 6", "x > 6.1"));
    for (sampling, is_grid) in [(Sampling::new().grid([21]), true), (Sampling::new().samples(60), false)] {
        let options = ReportOptions::new().budget(Budget::new().work(20_000)).sampling(sampling);
        let data = page_data(&model.report(&options).unwrap());
        let cells = list(&layer(&data["views"][0], "proved").unwrap()["cells"]);
        for (at, seconds) in cells.iter().enumerate() {
            let furthest = 8.0 * (at as f64 + if is_grid { 0.5 } else { 1.0 }) / cells.len() as f64;
            assert_eq!(seconds.is_null(), furthest > 6.1, "{seconds} up to {furthest}");
            assert!(seconds.as_f64().is_none_or(|seconds| seconds >= 0.5 * furthest.ceil()));
        }
    }
}

#[test]
fn a_witness_has_the_terms_of_its_claim() {
    let counting = r#"
        dt = 1
        horizon = 20
        state.x = { range = [0, 9], start = 0 }
        define = { twice = "2 * x", late = "previously(x >= 3) and twice > 9" }
        leaf.Go = { success = "x >= 7", next.x = "x + 1", on_success.x = "0" }
        tree.main = "Go"
        check.early = { avoids = "late and ticked(Go)" }
        check.kept = { succeeds = true, ensures = "x + 1 > 5" }
    "#;
    let data = page_data(&sampled(&model(counting), 2));
    let (view, witness) = (&data["views"][1], &data["views"][1]["runs"][0]);
    assert_eq!(witness["broken"], 5);
    assert_eq!(signal(view, witness, "late and ticked(Go)"), [0., 0., 0., 0., 0., 1.]);
    assert_eq!(signal(view, witness, "x >= 3"), [0., 0., 0., 1., 1., 1.]);
    assert_eq!(signal(view, witness, "previously(x >= 3)"), [0., 0., 0., 0., 1., 1.]);
    assert_eq!(signal(view, witness, "twice"), [0., 2., 4., 6., 8., 10.]);
    assert_eq!(signal(view, witness, "ticked(Go)"), [1.; 6]);
    // A sampled run is marked too, and goes on.
    let run = list(&view["runs"]).last().unwrap();
    assert_eq!((&run["broken"], list(&run["ticks"]).len()), (&json!(5), 21));
    // `ensures` is read after the effect that puts x back.
    let (view, witness) = (&data["views"][2], &data["views"][2]["runs"][0]);
    assert_eq!((signal(view, witness, "x")[7], signal(view, witness, "x + 1")[7]), (7.0, 1.0));
}

#[test]
fn thinning_keeps_the_ticks_near_a_violation_and_the_range_of_what_swings() {
    let swinging = r#"
        dt = 1
        horizon = 6000
        state = { t = { range = [0, 1], start = 0 }, s = { range = [-1, 1], start = 1 } }
        leaf.Go = { next = { t = "t + 1", s = "-s" } }
        tree.main = "Go"
        check.short = { avoids = "t >= 5000" }
    "#;
    let data = page_data(&sampled(&model(swinging), 2));
    for (run, near) in list(&data["views"][1]["runs"]).iter().zip([160, 40]) {
        let ticks: Vec<u64> = list(&run["ticks"]).iter().map(|tick| tick.as_u64().unwrap()).collect();
        assert!(ticks.len() <= 640 && (5000 - near..=5000).all(|tick| ticks.contains(&tick)));
        let gaps = (1..ticks.len()).filter(|at| ticks[*at] - ticks[at - 1] > 1);
        assert_eq!(run["series"][1]["bands"], Value::from_iter(gaps.map(|at| json!([at - 1, -1.0, 1.0]))));
        assert_eq!(run["series"][0]["bands"], json!([]));
    }
}

#[test]
fn a_report_has_the_findings_of_lint() {
    let path = "examples/models/nav/deliver.toml";
    let linted = btspace::lint([path], &LintOptions::new()).unwrap();
    assert_eq!(json!(sampled(&Model::load(path).unwrap(), 3).lint), json!(linted));
    let report = sampled(&model(&COUNTDOWN.replace("Sequence(Ready", "Fallback(Ready")), 2);
    assert_eq!(Vec::from_iter(report.lint.findings.iter().map(|finding| finding.rule)), ["unreachable"]);
}

#[test]
fn a_tree_file_has_a_page_without_a_model() {
    let files = btspace::lint(["examples/models/nav/patrol.xml"], &LintOptions::new()).unwrap().files();
    let data = data_in(std::str::from_utf8(&files[0].bytes).unwrap());
    assert_eq!((&*files[0].name, &data["title"]), ("report.html", &json!("patrol.xml")));
    assert_eq!(data["lint"]["findings"][0]["place"], "patrol.xml, line 6");
    assert_eq!((list(&data["trees"]).len(), list(&data["sources"]).len()), (1, 1));
}

#[test]
fn the_chosen_tree_leads_the_comparison() {
    let options = ReportOptions::new().sample_only().tree("walk_only").sampling(Sampling::new().grid([8]));
    let report = example("humanoid").report(&options).unwrap();
    let trees = &report.comparison.as_ref().unwrap().trees;
    // Only the top row of 8 is above the 0.48 m that walking needs.
    assert_eq!((&*trees[0].name, &*trees[1].name, trees[1].gained), ("walk_only", "main", 56));
    assert_eq!(report.checks[0].tree, "main");
}

#[test]
fn the_page_holds_the_models_text() {
    let data = page_data(&sampled(&example("nav/deliver"), 3));
    let names: Vec<&Value> = list(&data["sources"]).iter().map(|source| &source["name"]).collect();
    assert_eq!(names, ["deliver.toml", "deliver.xml", "navigate.xml", "deliver_fixed.xml"]);
    assert_eq!(
        data["sources"][0]["text"],
        include_str!("../../examples/models/nav/deliver.toml").replace("\r\n", "\n")
    );
}

#[test]
fn names_stay_text() {
    let hostile = "</script></title><img src=x onerror=alert(1)>@@script@@";
    let builder = Model::builder(1).name(hostile).description(hostile).state("x", Variable::range(0, 1).unit(hostile));
    let report = sampled(&builder.tree("main", Leaf::condition("Low", "x < 0.5")).build().unwrap(), 4);
    let html = report.to_html();
    assert!(!html.contains("<img src=x"));
    assert_eq!((html.matches("</script>").count(), html.matches("</title>").count()), (2, 1));
    let data = page_data(&report);
    assert_eq!((&data["title"], &data["model"]["description"]), (&json!(hostile), &json!(hostile)));
    assert!(data["sources"][0]["text"].as_str().unwrap().contains("x < 0.5"));
}

#[test]
fn bad_options_are_refused() {
    let refusal = |options: ReportOptions| model(COUNTDOWN).report(&options).unwrap_err().message().to_owned();
    assert!(refusal(ReportOptions::new().tree("other")).contains("no tree `other`"));
    assert!(refusal(ReportOptions::new().budget(Budget::new().seconds(0.0))).contains("positive"));
    assert!(refusal(ReportOptions::new().sampling(Sampling::new().check("all"))).contains("every check"));
}

#[cfg(feature = "cli")]
#[test]
fn the_command_writes_the_page_whatever_the_verdict() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("model.toml"), COUNTDOWN).unwrap();
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_btspace"));
    let output = command.args(["report", "model.toml", "--sample", "--json"]).current_dir(&folder).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    let printed: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(
        (&printed["checks"][1]["verdict"], &printed["map"]["success_fraction"]),
        (&json!("refuted"), &json!(0.75))
    );
    assert!(std::fs::read_to_string(folder.path().join("report.html")).unwrap().contains("all: refuted"));
}

#[test]
fn a_report_takes_fewer_starts_to_keep_to_its_budget() {
    // So many runs that never end would take minutes.
    let model = crate::support::model(
        "dt = 1\nhorizon = 5000\nstate.x = [0, 1]\nleaf.A.next.x = 'x + sin(x)^2 + 1'\ntree.main = 'A'",
    );
    let options = btspace::ReportOptions::new().sampling(btspace::Sampling::new().samples(4_000_000));
    let report = model.report(&options.budget(btspace::Budget::new().seconds(0.01))).unwrap();
    assert!(report.map.points < 4_000_000 && report.chatter.is_some() && report.lemmas.is_some());
    assert!(report.to_html().contains("To keep to the budget, the first map"), "{:?}", report.omitted);
}
