//! Sweeps of one and two parameters. Each expected figure is derived beside its test.

use btspace::{BehaviorTree, Sampling, Sweep, SweepRow, Vary, Verdict};

use crate::support::{example, model};

/// A walk from x in [0, 1] to 12 takes ⌈(12 − x) / speed⌉ ticks, and the check allows `limit`.
const WALK: &str = "dt = 1\nhorizon = 40\n[params]\nspeed = 1\nlimit = 8\ntries = 1\ntired = false\n\
    [state]\nx = [0, 1]\n[leaf.Walk]\nsuccess = 'x >= 12'\nfailure = 'tired'\nnext.x = 'x + speed'\n\
    [leaf.Knock]\ncondition = 'x > 7'\non_failure.x = 'x + 2'\n\
    [tree]\nmain = 'Walk'\nknock = 'Retry(tries, Knock)'\n\
    [check.in_time]\nsucceeds = true\nwithin = 'limit'\n[check.opens]\ntree = 'knock'\nsucceeds = true\n\
    [check.arrives]\nsucceeds = true";

fn walk(tree: &str) -> BehaviorTree {
    model(WALK).tree(tree).unwrap()
}

fn each<T>(sweep: &Sweep, field: impl Fn(&SweepRow) -> T) -> Vec<T> {
    sweep.rows.iter().map(field).collect()
}

fn only_flip(sweep: &Sweep) -> ([f64; 2], [Verdict; 2]) {
    let [flip] = sweep.flips.as_deref().unwrap() else { panic!("{sweep}") };
    (flip.between.map(|value| value.as_f64()), flip.verdicts)
}

#[test]
fn each_row_is_the_map_at_its_parameters() {
    let (tree, sampling) = (walk("main"), Sampling::new().grid([8]));
    let sweep = tree.sweep(&[Vary::range("speed", 1, "2 * 2", 4), Vary::values("tired", [false, true])], &sampling);
    let sweep = sweep.unwrap();
    let expected = [Some(12.0), None, Some(6.0), None, Some(4.0), None, Some(3.0), None];
    assert_eq!(each(&sweep, |row| row.summary.tau), expected);
    for row in &sweep.rows {
        let alone = tree.model().with_params(row.params.iter()).unwrap().default_tree();
        assert_eq!(row.summary, alone.summary(&sampling).unwrap());
    }
    assert!(sweep.flips.is_none());
}

#[test]
fn values_are_the_decimals_that_a_person_would_write() {
    let speeds = |lo: f64, hi: f64, count| {
        let sweep = walk("main").sweep(&[Vary::range("speed", lo, hi, count)], &Sampling::new().grid([1]));
        each(&sweep.unwrap(), |row| row.params["speed"])
    };
    assert_eq!(speeds(-0.1, 0.4, 6), [-0.1, 0.0, 0.1, 0.2, 0.3, 0.4]);
    assert_eq!(speeds(0.9, 0.0, 4), [0.9, 0.6, 0.3, 0.0]);
    assert_eq!(speeds(2.0, 2.0, 1), [2.0]);
}

/// From x = 0, eight ticks cover 12 at a speed of 1.5.
#[test]
fn narrows_down_where_the_verdict_flips() {
    let sampling = Sampling::new().grid([8]).check("in_time");
    let ([from, to], verdicts) = only_flip(&walk("main").sweep(&[Vary::range("speed", 1, 4, 4)], &sampling).unwrap());
    assert_eq!(verdicts, [Verdict::Refuted, Verdict::Unrefuted]);
    assert!(from < 1.5 && 1.5 <= to && to - from < 0.02, "{from} to {to}");
}

/// In two parameters the verdict flips along speed × limit = 12.
#[test]
fn traces_the_flips_of_two_parameters() {
    let vary = [Vary::range("speed", 1, 4, 4), Vary::values("limit", [3, 6, 12])];
    let sweep = walk("main").sweep(&vary, &Sampling::new().grid([16]).check("in_time")).unwrap();
    for row in &sweep.rows {
        assert_eq!(row.verdict == Some(Verdict::Refuted), row.params["speed"] * row.params["limit"] < 12.0);
    }
    let flips = sweep.flips.unwrap();
    assert_eq!(flips.len(), 5);
    for flip in flips {
        let [below, above] = flip.between.map(|value| value.as_f64() * flip.held.to_vec()[0]);
        assert!(below < 12.0 && 12.0 <= above, "{flip}");
    }
}

/// From x = 0 the door opens after four failures, so at the fifth attempt.
#[test]
fn a_count_flips_between_whole_numbers() {
    let sweep = walk("knock").sweep(&[Vary::range("tries", 1, 9, 2)], &Sampling::new().grid([4]).check("opens"));
    assert_eq!(only_flip(&sweep.unwrap()), ([4.0, 5.0], [Verdict::Refuted, Verdict::Unrefuted]));
}

/// At rest the run repeats its state; at 0.1 it needs more than the horizon; at 1 it arrives.
#[test]
fn running_out_of_horizon_refutes_nothing() {
    let vary = [Vary::values("speed", [0.0, 0.1, 1.0])];
    let sweep = walk("main").sweep(&vary, &Sampling::new().grid([4]).check("arrives")).unwrap();
    assert_eq!(each(&sweep, |row| row.verdict.unwrap()), [Verdict::Refuted, Verdict::Unknown, Verdict::Unrefuted]);
}

/// The worst start is 100 m out with 15 %. Under a reserve of r < 15 the task first spends 15 − r, in 10 (15 − r)
/// ticks that close 2 % each of the way to 50 m, which leaves 57.9 m near r = 5.9. The way home is then 58 ticks
/// of 0.1, and the robot may turn up to 0.1 below the reserve. So it is safe from r = 5.9.
#[test]
fn finds_the_least_reserve_that_keeps_the_battery_safe() {
    let sampling = Sampling::new().grid([32]).horizon(6000.0).check("never_empty");
    let sweep = example("battery").default_tree().sweep(&[Vary::range("reserve", 0, 20, 3)], &sampling).unwrap();
    let ([from, to], verdicts) = only_flip(&sweep);
    assert_eq!(verdicts, [Verdict::Refuted, Verdict::Unrefuted]);
    assert!(5.8 < from && from < 5.91 && 5.85 < to && to < 6.0, "{from} to {to}");
}

#[test]
fn rows_computed_apart_assemble_to_the_same_sweep() {
    let (vary, sampling) = ([Vary::range("speed", 1, 2, 3)], Sampling::new().samples(50).check("in_time"));
    let plan = || walk("main").sweep_plan(&vary, &sampling).unwrap();
    let sent = |index| serde_json::to_string(&plan().row(index).unwrap()).unwrap();
    let mut rows: Vec<SweepRow> = (0..3).rev().map(|index| serde_json::from_str(&sent(index)).unwrap()).collect();
    assert!(plan().assemble(rows.clone()).is_err() && plan().row(3).is_err());
    rows.reverse();
    let (apart, whole) = (plan().assemble(rows).unwrap(), walk("main").sweep(&vary, &sampling).unwrap());
    assert_eq!((apart.rows, apart.flips), (whole.rows, whole.flips));
}

#[test]
fn bad_requests_say_what_is_wrong() {
    let speed = || Vary::range("speed", 1, 2, 3);
    for (vary, wanted) in [
        (vec![], "one or two parameters"),
        (vec![speed(), speed()], "varied twice"),
        (vec![Vary::range("sped", 1, 2, 3)], "`speed`"),
        (vec![Vary::range("speed", 1, 2, 1)], "at least 2 values"),
        (vec![Vary::range("speed", 1, 1, 3)], "cannot range"),
        (vec![Vary::range("speed", 1, "x", 3)], "constant"),
        (vec![speed(), Vary::range("limit", 1, 2, usize::MAX)], "the limit"),
        (vec![Vary::range("tired", 0, 1, 2)], "[false, true]"),
        (vec![Vary::range("tries", 1, 2, 3)], "tries = 1.5"),
    ] {
        let message = walk("main").sweep(&vary, &Sampling::new()).unwrap_err().to_string();
        assert!(message.contains(wanted), "{message}");
    }
}

/// A row of the floor takes a tick for each column and one more, and the tallest floor has 5 rows.
#[cfg(feature = "cli")]
#[test]
fn the_command_writes_a_table_json_and_a_figure() {
    use crate::support::{btspace, example_path};

    let (folder, path) = (tempfile::tempdir().unwrap(), example_path("control_flow"));
    let sweep = |more: &[&str]| btspace(&[&["sweep", &path, "--check", "paints_every_tile", "--vary"], more].concat());
    let json = sweep(&["columns=1:3:3", "--json", "--out", folder.path().to_str().unwrap()]).json();
    for (row, columns) in json["rows"].as_array().unwrap().iter().zip([1.0, 2.0, 3.0]) {
        assert_eq!((&row["params"]["columns"], &row["tau"]), (&columns.into(), &(5.0 * (columns + 1.0)).into()));
        assert_eq!((&row["violated"], &row["verdict"]), (&0.into(), &"unrefuted".into()));
    }
    let csv = std::fs::read_to_string(folder.path().join("sweep.csv")).unwrap();
    assert!(csv.starts_with("columns,points,success,failure,running,diverged,success_fraction,tau,mean_time,"));
    assert!(csv.lines().nth(3).unwrap().starts_with("3,6,6,0,0,0,1,20,10,"), "{csv}");
    assert!(std::fs::read(folder.path().join("sweep.png")).unwrap().starts_with(b"\x89PNG"));
    assert!(sweep(&["columns=2,4"]).stdout.contains("unrefuted in every row"));
    for bad in ["columns", "columns=", "columns=1:2", "columns=1:2:x", "columns=1:2:-3"] {
        assert_eq!(sweep(&[bad]).status, 2, "{bad}");
    }
}
