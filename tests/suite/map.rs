//! Maps: their figures, arrays, pictures and command.

use std::io::Cursor;

use approx::assert_abs_diff_eq;
use btspace::ndarray::{ArrayD, arr1};
use btspace::{Map, Model, Outcome, Sampling, Summary};
use ndarray_npy::NpzReader;

use crate::support::{example, model};

/// From the cell centres 0.5 … 9.5, a walk to the left succeeds after 1 … 10 ticks.
const WALK: &str = r#"
dt = 1
horizon = 20
state.x = [0, 10]
leaf.Walk = { success = "x <= 0", next.x = "x - 1" }
tree.main = "Walk"
"#;

fn walk_checking(claim: &str) -> Model {
    model(&format!("{WALK}[check.it]\n{claim}"))
}

fn map_of_check(claim: &str, horizon: f64) -> Map {
    walk_checking(claim).default_tree().map(&Sampling::new().grid([10]).check("it").horizon(horizon)).unwrap()
}

fn summary(model: &Model, sampling: Sampling) -> Summary {
    model.default_tree().summary(&sampling).unwrap()
}

fn svg(model: &Model, sampling: Sampling) -> String {
    model.default_tree().map(&sampling).unwrap().figure().to_svg()
}

#[test]
fn arrays_follow_the_axes() {
    let model = model(
        r#"
        dt = 0.5
        state = { x = { range = [0, 4], unit = "m" }, clock = { range = [0, 1], start = 0 }, step = { values = [1, 2] } }
        leaf.Walk = { success = "x <= 0", next.x = "x - step" }
        tree.main = "Walk"
        "#,
    );
    let map = model.default_tree().map(&Sampling::new().grid([4])).unwrap();
    let axes = map.axes();
    assert_eq!((&*axes[0].name, axes[0].unit.as_deref(), &*axes[1].name), ("x", Some("m"), "step"));
    assert_eq!((&*axes[0].values, &*axes[1].values), (&[0.5, 1.5, 2.5, 3.5][..], &[1.0, 2.0][..]));
    assert_eq!(map.ticks.shape(), [4, 2]);
    assert_eq!(map.ticks.as_slice().unwrap(), [1, 1, 2, 1, 3, 2, 4, 2]);
    assert_eq!((map.summary.tau, map.summary.mean_time), (Some(2.0), Some(1.0)));
    assert_eq!(map.summary.slowest.unwrap().to_vec(), [3.5, 0.0, 1.0]);
}

#[test]
fn samples_give_their_starts_and_an_interval() {
    let map = model(WALK).default_tree().map(&Sampling::new().samples(100).horizon(5.0)).unwrap();
    for (x, outcome) in map.axes()[0].values.iter().zip(&map.outcome) {
        assert_eq!(*outcome, Some(if *x <= 5.0 { Outcome::Success } else { Outcome::Running }));
    }
    // Each end p of Wilson's interval lies 1.96 of its own standard errors from the share.
    let (share, [lo, hi]) = (map.summary.success_fraction, map.summary.success_interval.unwrap());
    assert_abs_diff_eq!((share - lo) / (lo * (1.0 - lo) / 100.0).sqrt(), 1.96, epsilon = 1e-3);
    assert_abs_diff_eq!((hi - share) / (hi * (1.0 - hi) / 100.0).sqrt(), 1.96, epsilon = 1e-3);
    assert_eq!(summary(&model(WALK), Sampling::new().samples(100)).success_interval.unwrap()[1], 1.0);
    assert_eq!(summary(&model(WALK), Sampling::new().grid([100])).success_interval, None);
}

#[test]
fn each_claim_counts_its_violations() {
    // The claim, the horizon, then the violated and the undecided runs.
    let cases = [
        ("succeeds = true", 20.0, 0, 0),
        ("succeeds = true", 6.0, 0, 4),
        ("succeeds = true\nwithin = 7", 20.0, 3, 0),
        ("succeeds = true\nwithin = 6", 6.0, 4, 0),
        ("succeeds = true\nwithin = 7", 6.0, 0, 4),
        ("succeeds = true\nensures = 'x == 0'", 20.0, 10, 0),
        ("reaches = 'x < -3'\nwithin = 8", 20.0, 5, 0),
        ("avoids = '6 < x < 7'", 20.0, 4, 0),
        ("avoids = '6 < x < 7'\nduring = 1", 20.0, 2, 0),
        ("avoids = 'x < -1'", 20.0, 10, 0),
        ("avoids = 'x < -1'\nduring = 'run'", 20.0, 0, 0),
        ("avoids = 'sqrt(x) > 5'\nduring = 2", 20.0, 2, 0),
        ("safeguards = '8 < x < 9'\nstep = 1", 20.0, 2, 0),
        ("dwells = 3", 20.0, 0, 0),
    ];
    for (claim, horizon, violated, undecided) in cases {
        let map = map_of_check(claim, horizon);
        assert_eq!((map.summary.violated, map.summary.undecided), (Some(violated), Some(undecided)), "{claim}");
        assert_eq!(map.violated.unwrap().iter().filter(|violated| **violated).count() as u64, violated, "{claim}");
    }
}

#[test]
fn a_crash_on_the_way_to_success_shows() {
    let map = map_of_check("avoids = 'abs(x - 6.25) <= 0.5'\nfrom = 'x > 2'", 20.0);
    let Summary { points, outcomes, violated_successes, margin, worst, .. } = &map.summary;
    assert_eq!((*points, outcomes.success, *violated_successes, *margin), (8, 8, Some(4), Some(-0.25)));
    assert_eq!(worst.as_ref().unwrap()["x"], 6.5);
    let margins = map.margin.as_ref().unwrap().as_slice().unwrap();
    assert!(margins[1].is_nan() && map.outcome[[1]].is_none());
    assert_eq!(margins[2..], [3.25, 2.25, 1.25, 0.25, -0.25, -0.25, -0.25, -0.25]);
    assert!(map.to_string().contains("violated in 4 runs (50.0 %); the tree succeeds in 4 of them"), "{map}");
}

#[test]
fn a_discrete_obstacle_has_an_infinite_margin() {
    for (obstacle, margin) in [("acting(Walk)", f64::NEG_INFINITY), ("not acting(Walk)", f64::INFINITY)] {
        let map = map_of_check(&format!("avoids = '{obstacle}'"), 20.0);
        assert_eq!(map.summary.margin, Some(margin));
        assert_eq!(serde_json::to_value(&map).unwrap().get("margin"), Some(&serde_json::Value::Null));
    }
}

#[test]
fn a_check_without_starts_is_an_error() {
    let tree = walk_checking("succeeds = true\nfrom = 'x > 11'").default_tree();
    assert!(tree.summary(&Sampling::new().check("it")).unwrap_err().message().contains("none of the sampled starts"));
}

#[test]
fn cycles_are_told_from_slow_runs() {
    // Starts below 3 swing between x and 3 - x for ever; the others count down to 3.
    let model = model(
        r#"
        dt = 1
        horizon = 9
        state.x = [0, 14]
        leaf.Swing = { success = "x > 3", next.x = "3 - x" }
        leaf.Walk = { success = "x < 4", next.x = "x - 1" }
        tree.main = "Sequence(Swing, Walk)"
        check.ends.succeeds = true
        "#,
    );
    let summary = summary(&model, Sampling::new().grid([14]).check("ends"));
    assert_eq!((summary.outcomes.running, summary.cycling), (4, 3));
    assert_eq!((summary.violated, summary.undecided), (Some(3), Some(1)));
    let text = summary.to_string();
    assert!(text.contains("3 stuck in a cycle, 1 not finished after 9 s"), "{text}");
    assert!(text.contains("Of 1 unfinished run followed up to 90 s: 1 only slow to succeed."), "{text}");
}

#[test]
fn chatter_violates_a_dwell() {
    let model = model(
        r#"
        dt = 1
        state.x = [0, 4]
        leaf.Up = { success = "x > 2", next.x = "x + 1" }
        leaf.Down = { next.x = "x - 1" }
        tree.main = "Sequence(Up, Down)"
        check.calm.dwells = 2
        "#,
    );
    let summary = summary(&model, Sampling::new().grid([4]).check("calm"));
    assert_eq!((summary.violated, summary.can_finish), (Some(4), false));
}

#[test]
fn the_summary_names_culprits_and_idle_leaves() {
    let text = |tree, z| {
        let tree = example("humanoid").tree(tree).unwrap();
        tree.summary(&Sampling::new().grid([4]).at("z", z)).unwrap().to_string()
    };
    assert!(text("no_sit_up", 0.1).contains("ended by StandUp"));
    assert!(text("main", 0.4).contains("Never acted: SitUp"));
}

#[test]
fn threads_and_kept_arrays_change_nothing() {
    let tree = example("rover").tree("reckless").unwrap();
    let sampling = Sampling::new().grid([70]).seed(3).horizon(6.0).check("reckless_collides");
    let pool = |threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
    let map = pool(3).install(|| tree.map(&sampling)).unwrap();
    assert!(map.summary.violated > Some(0) && map.summary.longer_runs.is_some());
    assert_eq!(pool(1).install(|| tree.summary(&sampling)).unwrap(), map.summary);
}

#[test]
fn shards_assemble_into_the_same_map_or_are_refused() {
    let tree = example("rover").tree("reckless").unwrap();
    let sampling = Sampling::new().grid([70]).seed(3).horizon(6.0).check("reckless_collides");
    let (plan, whole) = (tree.map_plan(&sampling).unwrap(), tree.map(&sampling).unwrap());
    let count = plan.chunk_count();
    let [head, tail] = [0..2, 2..count].map(|chunks| plan.shard(chunks).unwrap());
    let map = plan.assemble(vec![head.clone(), tail.clone()]).unwrap();
    assert_eq!((&map.summary, &map.outcome, &map.ticks), (&whole.summary, &whole.outcome, &whole.ticks));
    let bits = |map: &Map| map.margin.as_ref().unwrap().mapv(f64::to_bits);
    assert_eq!((bits(&map), &map.violated), (bits(&whole), &whole.violated));

    let totals_only = plan.summary_shard(2..count).unwrap();
    assert_eq!(plan.assemble_summary(vec![head.clone(), totals_only.clone()]).unwrap(), whole.summary);
    for wrong in [vec![], vec![head.clone()], vec![tail, head.clone()], vec![head, totals_only]] {
        assert!(plan.assemble(wrong).is_err());
    }
    assert!(plan.shard(0..count + 1).is_err());
}

#[test]
fn the_npz_file_holds_the_arrays() {
    let mut file = Cursor::new(Vec::new());
    map_of_check("avoids = 'x >= 9'\nfrom = 'x > 1'", 8.0).write_npz(&mut file).unwrap();
    let mut npz = NpzReader::new(file).unwrap();
    let (outcome, ticks): (ArrayD<u8>, ArrayD<u32>) = (npz.by_name("outcome").unwrap(), npz.by_name("ticks").unwrap());
    assert_eq!(outcome, arr1(&[255, 0, 0, 0, 0, 0, 0, 0, 2, 2]).into_dyn());
    assert_eq!(ticks, arr1(&[0, 2, 3, 4, 5, 6, 7, 8, 8, 8]).into_dyn());
    let (x, margin): (ArrayD<f64>, ArrayD<f64>) = (npz.by_name("axis_x").unwrap(), npz.by_name("margin").unwrap());
    let violated: ArrayD<bool> = npz.by_name("violated").unwrap();
    assert_eq!((x[[9]], margin[[9]], violated[[9]], violated[[8]]), (9.5, -0.5, true, false));
}

#[test]
fn pictures_say_how_they_were_made() {
    let model = model(
        r#"
        dt = 1
        state = { x = { range = [0, 4], unit = "m" }, y = [0, 2], on = { values = [false, true] } }
        leaf.Walk = { success = "x <= 0", failure = "on and y > 1", next.x = "x - 1" }
        tree.main = "Timeout(9, Walk)"
        check.it.avoids = "x > 3"
        "#,
    );
    let grid = || Sampling::new().grid([4]);
    let cases = [
        (grid(), &["x (m)", "over all on", "cut at on = false", "memory", "Walk", "fails", "slowest run"][..]),
        (grid().axes(["on", "x"]).check("it"), &["over all y", "cut at y = 1", "true", "obstacle", "margin"]),
        (Sampling::new().samples(50).axes(["y"]), &["50 samples", "over all x, on", "rate of y"]),
        (grid().at("x", 2).at("y", 0), &["Starts have x = 2, y = 0", "time to success"]),
        (grid().at("x", 2).at("y", 0).at("on", true), &["only one start"]),
    ];
    for (sampling, words) in cases {
        let svg = svg(&model, sampling);
        words.iter().for_each(|word| assert!(svg.contains(word), "no `{word}`"));
    }
}

#[test]
fn a_summary_says_when_its_disturbances_were_nominal() {
    let note = |name: &str, sampling: Sampling| example(name).default_tree().summary(&sampling.grid([4])).unwrap().note;
    assert!(note("rover", Sampling::new()).unwrap().contains("`Sampling::seed`"));
    assert_eq!([note("rover", Sampling::new().seed(1)), note("humanoid", Sampling::new())], [None, None]);
}

#[test]
fn bad_axes_are_refused() {
    let tree = example("humanoid").default_tree();
    let cases: [(&[&str], &str); 4] = [
        (&["y"], "not a state variable"),
        (&["z"], "one starting value"),
        (&["x", "x"], "both axes"),
        (&["x", "z", "x"], "not 3"),
    ];
    for (axes, message) in cases {
        let error = tree.map(&Sampling::new().at("z", 0).axes(axes.to_vec())).unwrap_err();
        assert!(error.message().contains(message), "{error}");
    }
}

#[cfg(feature = "cli")]
mod command {
    use crate::support::btspace;

    const HUMANOID: &str = "examples/models/humanoid.toml";

    fn names(folder: &std::path::Path) -> Vec<String> {
        let entries = std::fs::read_dir(folder).unwrap();
        let mut names: Vec<String> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    #[test]
    fn prints_the_same_json_with_and_without_files() {
        let folder = tempfile::tempdir().unwrap();
        let arguments = ["map", HUMANOID, "--grid", "64", "--check", "gets_home", "--json"];
        let json = btspace(&arguments).json();
        assert_eq!((&json["points"], &json["tau"], &json["violated"]), (&4096.into(), &19.0.into(), &0.into()));
        let ran = btspace(&[&arguments[..], &["--out", folder.path().to_str().unwrap()]].concat());
        assert_eq!((ran.status, ran.json()), (0, json));
        assert_eq!(names(folder.path()), ["map.npz", "map.png", "map.svg"]);
    }

    #[test]
    fn unwritable_output_leaves_nothing_behind() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::create_dir(folder.path().join("map.npz")).unwrap();
        for out in [folder.path().to_str().unwrap(), "Cargo.toml/out"] {
            let ran = btspace(&["map", HUMANOID, "--at", "x=0", "--grid", "4", "--out", out]);
            assert_eq!((ran.status, &*ran.stdout), (2, ""));
            assert!(ran.stderr.contains("cannot write to"), "{}", ran.stderr);
        }
        assert_eq!(names(folder.path()), ["map.npz"]);
    }
}

#[test]
fn a_tree_that_cannot_finish_has_no_share_of_successes() {
    let endless = model(
        "dt = 1\nhorizon = 5\nstate = { x = [0, 1], y = [0, 1] }\ndisturbance.push = [1, 3]\n\
         leaf.Drift.next.x = 'x + push'\ntree.main = 'Drift'",
    );
    let text = summary(&endless, Sampling::new().grid([2])).to_string();
    assert!(text.starts_with("Tree `main` was run for 5 s from 4 starts."), "{text}");
    let svg = svg(&endless, Sampling::new().grid([2]));
    assert!(svg.contains("Operating regions") && svg.contains("push = 2") && !svg.contains("Region of attraction"));
}
