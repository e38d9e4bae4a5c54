//! Recorded runs.

use btspace::{Outcome, Sampling, Status};

use crate::support::{example, model};

#[test]
fn a_trace_follows_the_leaves_tick_by_tick() {
    // Sitting up takes z from 0.25 to 0.31, standing to 0.51, and walking takes x below 0.
    let trace = example("humanoid").default_tree().simulate(&Sampling::new().at("x", 0.25).at("z", 0.25)).unwrap();
    assert_eq!((trace.outcome, trace.ticks, trace.switches), (Outcome::Success, 2 + 4 + 3, 2));
    assert_eq!(trace.node_names(), ["Fallback", "WalkHome", "StandUp", "SitUp"]);
    assert_eq!(
        trace.acting().columns().into_iter().map(|leaf| leaf.iter().filter(|acts| **acts).count()).collect::<Vec<_>>(),
        [0, 4, 4, 2]
    );
    let [running, failure] = [Status::Running, Status::Failure].map(Some);
    assert_eq!(trace.statuses().row(2).to_vec(), [running, failure, running, None]);
    assert_eq!(trace.states().row(1).to_vec(), [0.25, 0.25 + 0.03]);
}

#[test]
fn the_final_state_has_the_effects_but_not_the_motion() {
    let text = "dt = 1\nstate.x = [0, 1]\nleaf.A = { success = 'true', on_success.x = 5, next.x = 9 }\ntree.main = 'A'";
    let trace = model(text).default_tree().simulate(&Sampling::new().at("x", 0)).unwrap();
    assert_eq!((trace.ticks, trace.states()[[0, 0]], trace.final_state["x"]), (0, 0.0, 5.0));
}

#[test]
fn a_faulty_motion_counts_at_the_next_tick() {
    let tree = model("dt = 1\nstate.x = [0, 1]\nleaf.A.next.x = '1 / (x - 1)'\ntree.main = 'A'").default_tree();
    let trace = tree.simulate(&Sampling::new().at("x", 2)).unwrap();
    assert_eq!(
        (trace.outcome, trace.ticks, trace.reason.as_deref()),
        (Outcome::Diverged, 2, Some("`x` is not finite"))
    );
    assert!(trace.files().is_ok());
    assert_eq!(tree.simulate(&Sampling::new().at("x", 2).horizon(1.0)).unwrap().outcome, Outcome::Running);
}

#[test]
fn a_seeded_run_is_the_one_that_map_makes() {
    let tree = example("rover").default_tree();
    let map = tree.map(&Sampling::new().grid([4]).seed(7)).unwrap();
    for (cell, ticks) in map.ticks.indexed_iter() {
        let [x, y] = [0, 1].map(|axis| -3.75 + 2.5 * cell[axis] as f64);
        let trace = tree.simulate(&Sampling::new().at("x", x).at("y", y).seed(7)).unwrap();
        assert_eq!((Some(trace.outcome), trace.ticks), (map.outcome[&cell], u64::from(*ticks)));
        assert!(trace.disturbances().iter().all(|wind| *wind != 0.0 && wind.abs() <= 0.1));
    }
}

#[test]
fn a_variable_without_a_start_is_named() {
    let error = example("humanoid").default_tree().simulate(&Sampling::new().at("x", 0.1)).unwrap_err();
    assert_eq!(error.message(), "the run needs one starting value for `z`");
}

#[cfg(feature = "cli")]
#[test]
fn the_command_writes_a_row_for_each_tick() {
    let folder = tempfile::tempdir().unwrap();
    let ran = crate::support::btspace(&[
        "simulate",
        "examples/models/loops.toml",
        "--json",
        "--out",
        folder.path().to_str().unwrap(),
    ]);
    let json = ran.json();
    assert_eq!((json["final"]["tasks"].as_f64(), json["final"]["bodies"].as_f64()), (Some(3.0), Some(6.0)));
    let table = std::fs::read_to_string(folder.path().join("trace.csv")).unwrap();
    assert!(table.starts_with("time,tasks,stack,bodies,acting,status:Loop #1,"), "{table}");
    assert_eq!(table.lines().count() as u64, json["ticks"].as_u64().unwrap() + 2);
    assert!(std::fs::read(folder.path().join("trace.png")).unwrap().starts_with(b"\x89PNG"));
}

#[test]
fn the_summary_names_disturbances_only_if_they_are_steady() {
    let text =
        "dt = 1\nhorizon = 5\nstate.x = [0, 1]\ndisturbance.push = [1, 3]\nleaf.A.next.x = 'x + push'\ntree.main = 'A'";
    let summary = |sampling: Sampling| model(text).default_tree().simulate(&sampling.at("x", 0)).unwrap().to_string();
    assert!(summary(Sampling::new()).contains("under    push = 2\n"));
    assert!(!summary(Sampling::new().seed(1)).contains("push"));
}

const ROBOTS: &str = "dt = 1\nhorizon = 8\nstate.a = { range = [0, 1], size = 2 }\nstate.b = { range = [4, 5], size = 2 }\n\
    state.charge = [0, 1]\nleaf.Go.rate = { a = '[0.5, 0.5]', b = '[-0.5, -0.5]' }\ntree.main = 'Go'\n\
    check.apart = { avoids = 'norm(a - b) < 1', during = 8 }";

fn says(svg: &str, text: &str) -> bool {
    svg.contains(&format!(">{text}</text>"))
}

#[test]
fn chosen_axes_overlay_paths_and_leave_out_the_other_variables() {
    let start = Sampling::new().at("a", 0).at("b", 4).at("charge", 1);
    let picture = |axes: &[&str]| {
        let trace = model(ROBOTS).default_tree().simulate(&start.clone().axes(axes.iter().copied()));
        trace.map(|trace| trace.figure().to_svg())
    };
    let both = picture(&["a", "b"]).unwrap();
    assert!(["(a[0], a[1])", "(b[0], b[1])", "a[0], b[0]", "every 1 s"].iter().all(|text| says(&both, text)));
    assert!(!says(&both, "charge") && says(&picture(&[]).unwrap(), "charge"));
    assert_eq!(both, picture(&["a[0]", "a[1]", "b[0]", "b[1]"]).unwrap());
    let one = picture(&["charge"]).unwrap();
    assert!(says(&one, "charge") && !says(&one, "a[0]") && !says(&one, "start"));

    let refusal = |axes| picture(axes).unwrap_err().message().to_owned();
    assert_eq!(refusal(&["a", "charge"]), "the axes `a[0]`, `a[1]`, `charge` do not make pairs");
    assert_eq!(refusal(&["a", "charge", "charge"]), "`charge` cannot be both axes of a plot");
    assert_eq!(refusal(&["c"]), "`c` is not a state variable");
}

#[cfg(feature = "cli")]
#[test]
fn a_check_and_the_replay_of_its_witness_take_axes() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("m.toml"), ROBOTS).unwrap();
    let run = |line: &str| crate::support::btspace_in(&folder, &line.split(' ').collect::<Vec<_>>()).status;
    assert_eq!(run("check m.toml --sample --samples 64 --axes a --axes b[0],b[1] --out ."), 1);
    assert_eq!(run("simulate m.toml --witness apart.witness.json --axes a,b --out ."), 0);
    for file in ["apart.svg", "trace.svg"] {
        let svg = std::fs::read_to_string(folder.path().join(file)).unwrap();
        assert!(says(&svg, "(b[0], b[1])") && says(&svg, "at the least margin"), "{file}");
        assert!(svg.contains("The obstacle is drawn over (a[0], a[1])"), "{file}");
    }
    assert_eq!(run("check m.toml --axes a,c"), 2);
}

#[cfg(feature = "cli")]
#[test]
fn a_witness_can_be_tried_on_another_tree() {
    let folder = tempfile::tempdir().unwrap();
    let text =
        "dt = 1\nstate.x = [0, 1]\nleaf = { Up.next.x = 'x + 1', Stay = {} }\ntree = { main = 'Up', fixed = 'Stay' }
                check.low.avoids = 'x > 3'";
    std::fs::write(folder.path().join("m.toml"), text).unwrap();
    let run = |line: &str| crate::support::btspace_in(&folder, &line.split(' ').collect::<Vec<_>>());
    assert_eq!(run("check m.toml --sample --out .").status, 1);
    for (tree, is_reproduced) in [("main", true), ("fixed", false)] {
        let trace = run(&format!("simulate m.toml --witness low.witness.json --tree {tree} --json")).json();
        assert_eq!((&trace["tree"], &trace["replay"]["reproduced"]), (&tree.into(), &is_reproduced.into()));
    }
}
