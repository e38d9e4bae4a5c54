//! Checks by sampling, and their witnesses.

use approx::assert_abs_diff_eq;
use btspace::nalgebra::dvector;
use btspace::{Check, CheckOptions, CheckResult, Leaf, Model, Sampling, Status, Verdict};

use crate::support::{example, model};

/// Runs a check, and replays its witness if it has one.
fn sampled(model: &Model, name: &str) -> CheckResult {
    let options = CheckOptions::new().sample_only().sampling(Sampling::new().samples(256));
    let result = model.check(name, &options).unwrap();
    assert_eq!(result.witness.is_some(), result.verdict == Verdict::Refuted);
    if let Some(witness) = &result.witness {
        let trace = model.replay_witness(&serde_json::from_str(&witness.to_json()).unwrap()).unwrap();
        assert_eq!(trace.ticks, witness.ticks);
        assert!(trace.replay.unwrap().reproduced, "{result}");
    }
    result
}

/// A walk from [0, 10] up to 10, at 1 a tick.
fn walk(more: &str, check: &str) -> Model {
    model(&format!(
        "dt = 1\nhorizon = 20\nstate.x = [0, 10]\nleaf.Walk = {{ success = 'x >= 10', next.x = 'x + 1' }}\n\
         tree.main = 'Walk'\n{more}\n[check.it]\n{check}"
    ))
}

#[test]
fn the_examples_get_their_verdicts() {
    let pairs = [
        ("thermostat", "calm", "calm_with_memory"),
        ("pitfalls/one_threshold", "calm", "calm_fixed"),
        ("pitfalls/slow_check", "finishes", "finishes_fixed"),
        ("pitfalls/stale_memory", "evades", "evades_fixed"),
        ("rover", "reckless_collides", "no_collision"),
    ];
    for (name, wrong, right) in pairs {
        let verdicts = [wrong, right].map(|check| sampled(&example(name), check).verdict);
        assert_eq!(verdicts, [Verdict::Refuted, Verdict::Unrefuted], "{name}");
    }
}

#[test]
fn the_battery_has_five_to_spare() {
    // From 15 % it uses 0.1 on each of 100 m, and the reserve of 20 lies 5 above the lowest start.
    let battery = example("battery");
    assert_abs_diff_eq!(sampled(&battery, "never_empty").margin.unwrap(), 5.0, epsilon = 0.05);
    let guard = sampled(&battery, "guard_holds");
    assert_eq!((guard.verdict, guard.tau), (Verdict::Unrefuted, Some(1950.0)));
    assert_abs_diff_eq!(guard.max_step.unwrap(), 5.0, epsilon = 0.01);
    assert!(guard.assumption.unwrap().contains("stays in the ranges"));

    let witness = sampled(&battery.with_params([("reserve", 18)]).unwrap(), "guard_holds").witness.unwrap();
    assert!(witness.start["battery"] > 18.0 && witness.neighbour.as_ref().unwrap()["battery"] < 15.0);
    assert!(battery.replay_witness(&witness).unwrap().replay.unwrap().reproduced, "it carries its parameters");
}

#[test]
fn a_guard_must_not_succeed_in_its_obstacle() {
    // No run from the starts comes to 30.
    let check = "safeguards = 'x >= 30'\nstep = 1\ninside = '0 <= x <= 40'\nat.x = [0, 40]\nfrom = 'x < 29'";
    let result = sampled(&walk("", check), "it");
    assert_eq!(result.max_step, Some(0.0));
    assert!(result.witness.unwrap().start["x"] >= 30.0);
}

#[test]
fn the_wind_holds_the_rover_in_an_exact_cycle() {
    let rover = example("rover");
    let result = sampled(&rover, "arrives");
    let witness = result.witness.unwrap();
    let trace = rover.replay_witness(&witness).unwrap();
    let states = trace.states();
    assert_eq!(states.row(witness.repeats_from.unwrap() as usize), states.row(witness.ticks as usize));
    assert!(trace.disturbances().iter().all(|wind| wind.abs() <= 0.1));
    assert_eq!(result.tau, None);
}

#[test]
fn deadlines_are_exact_at_corners_and_on_the_edge_of_from() {
    for (from, ticks) in [("true", 10), ("x >= 3.9999999", 7), ("x > 3.9999999 and x < 3.99999991", 7)] {
        let result =
            |within: u32| sampled(&walk("", &format!("succeeds = true\nfrom = '{from}'\nwithin = {within}")), "it");
        assert_eq!((result(ticks).verdict, result(ticks).tau), (Verdict::Unrefuted, Some(ticks.into())), "{from}");
        assert_eq!(result(ticks - 1).witness.unwrap().ticks, u64::from(ticks - 1), "{from}");
    }
}

#[test]
fn the_horizon_is_no_witness_but_within_is_run_to() {
    let far = |claim: &str| sampled(&walk("", &format!("at.x = [-90, 0]\n{claim}")), "it");
    let doubt = far("succeeds = true").unknown.unwrap();
    assert!(doubt.place.unwrap()["x"] < -10.0 && doubt.advice.contains("`Sampling::horizon`"));
    assert_eq!(far("succeeds = true\nwithin = 100").verdict, Verdict::Unrefuted);
    assert_eq!(far("reaches = 'x >= 10'\nwithin = 99").verdict, Verdict::Refuted);
}

#[test]
fn during_and_ensures_bound_the_claim() {
    let claims = [
        ("avoids = 'x >= 15'", Verdict::Refuted),
        ("avoids = 'x >= 15'\nduring = 'run'", Verdict::Unrefuted),
        ("avoids = 'x >= 50'\nduring = 39", Verdict::Unrefuted),
        ("avoids = 'x >= 50'\nduring = 40", Verdict::Refuted),
        ("succeeds = true\nensures = 'x <= 11'", Verdict::Unrefuted),
        ("succeeds = true\nensures = 'x < 10.9'", Verdict::Refuted),
    ];
    for (claim, verdict) in claims {
        assert_eq!(sampled(&walk("", claim), "it").verdict, verdict, "{claim}");
    }
}

#[test]
fn a_disturbance_that_must_keep_time_is_found() {
    // Only a push whose sign follows that of s, in all 40 ticks, takes x past 39.5.
    let text = "dt = 1\nhorizon = 40\nstate.x = { range = [0, 1], start = 0 }\nstate.s = { values = [1, -1], start = 1 }\n\
        disturbance.d = [-1, 1]\nleaf.A = { next.x = 'x + s * d', next.s = 'if(mod(x, 7) < 1, -s, s)' }\n\
        tree.main = 'A'\ncheck.it.avoids = 'x > 39.5'";
    assert_eq!(sampled(&model(text), "it").witness.unwrap().ticks, 40);
}

#[test]
fn closures_are_hunted_too() {
    let status = |x: f64| if x < 0.1 { Status::Success } else { Status::Running };
    let square = Leaf::from_fn("Square", |x| dvector![x[0] * x[0]], move |x| status(x[0]));
    let builder = Model::builder(1.0).state("x", 0.0..=1.0).tree("main", square).check("it", Check::succeeds());
    let witness = sampled(&builder.build().unwrap(), "it").witness.unwrap();
    assert_eq!((witness.start["x"], witness.repeats_from), (1.0, Some(0)));
}

#[test]
fn doubtful_obstacles_and_guards_are_pointed_out() {
    let warnings = |claim: &str| sampled(&walk("", &format!("at.x = [0, 0.1]\n{claim}")), "it").warnings.join("\n");
    assert!(warnings("avoids = '4.4 < x < 4.6'").contains("passes through it"));
    assert!(warnings("avoids = 'x == -1'").contains("thinner than one step"));
    assert_eq!(warnings("avoids = 'x < -1'"), "");

    let guarded = |node: &str| {
        let more = format!("leaf.Safe.condition = 'x < 5'\ntree.other = '{node}(Safe, Walk)'");
        sampled(&walk(&more, "tree = 'other'\nat.x = [0, 4]\navoids = 'x > 7'"), "it")
    };
    assert!(guarded("MemorySequence").warnings[0].starts_with("`Safe` is not ticked again"));
    assert!(guarded("Sequence").warnings.is_empty());
}

#[test]
fn a_check_without_a_start_is_an_error() {
    let error = walk("", "succeeds = true\nfrom = 'x > 11'").check("it", &CheckOptions::new()).unwrap_err();
    assert_eq!(error.message(), "no start was found for the check `it`");
}

#[cfg(feature = "cli")]
#[test]
fn the_command_writes_witnesses_and_refuses_damaged_ones() {
    use serde_json::json;

    use crate::support::btspace;

    let (folder, file) = (tempfile::tempdir().unwrap(), "examples/models/pitfalls/stale_memory.toml");
    let out = folder.path().to_str().unwrap();
    let check = |threads| {
        btspace(&["check", file, "--sample", "--json", "--threads", threads, "--only", "evades", "--out", out])
    };
    let ran = check("1");
    assert_eq!((ran.status, &ran.stdout), (1, &check("3").stdout));
    assert!(folder.path().join("evades.png").exists());

    let path = format!("{out}/evades.witness.json");
    let replay = || btspace(&["simulate", file, "--witness", &path, "--json"]);
    assert_eq!(replay().json()["replay"]["reproduced"], true);
    let damages = [
        ("format", json!(2), "format 2"),
        ("tree", json!("mian"), "did you mean `main`"),
        ("start", json!({}), "no value for the variable `gap`"),
        ("start", json!({"gap": true}), "cannot have"),
        ("params", json!({"k": 1}), "no parameter `k`"),
        ("ticks", json!(-1), "is not a witness"),
        ("ticks", json!(u64::MAX), "the limit"),
        ("disturbances", json!([{"tick": 0, "values": {"threat": 3}}]), "cannot have"),
    ];
    for (key, value, message) in damages {
        let mut witness = ran.json()["checks"][0]["witness"].clone();
        witness[key] = value;
        std::fs::write(&path, witness.to_string()).unwrap();
        let refused = replay();
        assert!(refused.status == 2 && refused.stderr.contains(message), "{key}: {}", refused.stderr);
    }
}
