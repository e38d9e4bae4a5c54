//! Damaged and odd input gets a result or a located error, and never a panic.
//!
//! `BTSPACE_FUZZ=1000..50000` runs those seeds in place of the first few. With `--nocapture`, the last seed that is
//! printed is the one that hangs or aborts.

mod arrays;
mod certificates;
mod data;
mod grammar;
mod lint;
mod mutate;
mod networks;

use std::fmt::{Debug, Display};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::channel;
use std::time::Duration;

use btspace::{Budget, CheckOptions, Model, ModelFiles, Progress, Result, Sampling, TreeFile, Witness};
use fastrand::Rng;
use serde::Serialize;

use crate::support::example_path;

const SEEDS: &str = "BTSPACE_FUZZ";
const CART: &str = include_str!("../../frozen/0.1/cart.toml");
const CART_TREE: &str = include_str!("../../frozen/0.1/cart.xml");
const GUARD: &str = include_str!("../../frozen/0.1/guard.toml");

/// Tries the input that `make` gives for each seed. `accepts` says whether it got past the parser, as some must.
fn fuzz<T: Debug>(usual: u64, make: impl Fn(&mut Rng) -> T, accepts: impl Fn(&T, &mut Rng) -> bool) {
    let seeds = std::env::var(SEEDS).map_or(0..usual, |range| {
        let (first, end) = range.split_once("..").expect("the seeds are FIRST..END");
        first.parse().unwrap()..end.parse().unwrap()
    });
    let (mut accepted, mut failures) = (0, Vec::new());
    for seed in seeds.clone() {
        println!("seed {seed}");
        let rng = &mut Rng::with_seed(seed);
        let input = make(rng);
        match catch_unwind(AssertUnwindSafe(|| accepts(&input, rng))) {
            Ok(is_accepted) => accepted += usize::from(is_accepted),
            Err(_) => failures.push((seed, input)),
        }
    }
    println!("accepted {accepted} of {}", seeds.clone().count());
    if let Some((seed, input)) = failures.first() {
        panic!("{} inputs failed. The first has the seed {seed}:\n{input:?}", failures.len());
    }
    assert!(accepted >= seeds.count() / 20, "only {accepted} inputs were accepted");
}

fn edited(text: &str, edits: usize, rng: &mut Rng, edit: fn(&str, &mut Rng) -> String) -> String {
    (0..edits).fold(text.to_owned(), |text, _| edit(&text, rng))
}

fn load(model: &str, tree: &str) -> Option<Model> {
    let mut files = ModelFiles::default();
    files.insert("cart.toml", model);
    files.insert("cart.xml", tree);
    let assert_located = |error: &btspace::Error| assert!(error.to_string().contains("--> cart."), "{error}");
    files.load("cart.toml").inspect_err(assert_located).ok()
}

/// Loads a model of `x` and `y` that ends with `more` and names this file of data, and puts it to some use.
fn uses_data(more: &str, name: &str, bytes: &[u8]) -> Option<Model> {
    const HEAD: &str = "dt = 1\nhorizon = 3\nstate = { x = [0, 1], y = [-1, 1] }\nleaf.A = {}\ntree.main = 'A'\n\
                        check.c = { avoids = 'x > 1e6', during = 2 }";
    let mut files = ModelFiles::default();
    files.insert("cart.toml", format!("{HEAD}\n{more}"));
    files.insert_data(name, bytes.to_vec());
    let assert_located = |error: &btspace::Error| assert!(error.to_string().contains("--> cart."), "{error}");
    let model = files.load("cart.toml").inspect_err(assert_located).ok()?;
    printed(Ok(model.outline()));
    briefly(|progress| {
        let few = Sampling::new().samples(8).progress(progress);
        printed(model.default_tree().summary(&few));
        printed(model.check("c", &CheckOptions::new().sampling(few).budget(Budget::new().work(20))));
    });
    Some(model)
}

/// Puts a result into words and into JSON, or its error into words.
fn printed<T: Display + Serialize>(result: Result<T>) -> Option<T> {
    let text = match &result {
        Ok(value) => value.to_string() + &serde_json::to_string(value).unwrap(),
        Err(error) => error.to_string(),
    };
    assert!(!text.is_empty());
    result.ok()
}

/// Among many seeds, some mutants rightly ask for millions of ticks. Those are cancelled, which must work too.
fn briefly(work: impl FnOnce(&Progress)) {
    let progress = &Progress::default();
    if std::env::var_os(SEEDS).is_none() {
        return work(progress);
    }
    std::thread::scope(|scope| {
        let (_working, ended) = channel::<()>();
        scope.spawn(move || {
            _ = ended.recv_timeout(Duration::from_millis(500));
            progress.cancel();
        });
        work(progress);
    });
}

/// A little of each analysis, on the named tree or on any.
fn analyse(model: &Model, tree: Option<&str>, rng: &mut Rng) {
    printed(Ok(model.outline()));
    assert!(model.warnings().iter().all(|warning| warning.to_string().contains("--> cart.")));
    let name = tree.unwrap_or_else(|| rng.choice(model.tree_names()).unwrap());
    let tree = model.tree(name).unwrap();
    briefly(|progress| {
        let short = Sampling::new().horizon(12.0 * model.dt()).seed(1).progress(progress);
        let few = short.clone().samples(8);
        let start = model.variable_names().iter().fold(short, |start, variable| {
            start.at(variable, if *variable == "docked" { "false" } else { grammar::number(rng) })
        });
        let trace = printed(tree.simulate(&start));
        let map = tree.map(&few).ok();
        printed(tree.summary(&few));
        match rng.u8(..64) {
            0 => assert!(trace.and_then(|trace| trace.files().ok()).is_none_or(|files| !files.is_empty())),
            1 => assert!(map.is_none_or(|map| !map.files().is_empty())),
            2..8 => _ = printed(tree.chatter(&few)),
            8..14 => _ = printed(tree.lemmas(&few)),
            _ => {
                let Some(check) = rng.choice(model.check_names()) else { return };
                let options = CheckOptions::new().tree(name).sampling(few).budget(Budget::new().work(50));
                printed(model.check(check, &options));
            }
        }
    });
}

#[test]
fn model_files() {
    let examples = ["battery", "control_flow", "loops", "rover", "thermostat", "waypoints"];
    let examples = examples.map(|name| std::fs::read_to_string(example_path(name)).unwrap());
    let make = |rng: &mut Rng| {
        let original = if rng.bool() { rng.choice([CART, GUARD]).unwrap() } else { rng.choice(&examples).unwrap() };
        edited(original, rng.usize(1..4), rng, mutate::any_text)
    };
    fuzz(100, make, |text, rng| load(text, CART_TREE).inspect(|model| analyse(model, None, rng)).is_some());
}

#[test]
fn expressions_and_tree_notation() {
    let make = |rng: &mut Rng| edited(CART, rng.usize(1..4), rng, mutate::formula);
    fuzz(100, make, |text, rng| load(text, CART_TREE).inspect(|model| analyse(model, None, rng)).is_some());
}

#[test]
fn tree_files_and_scripts() {
    let model = CART.replace("version = 4,", "gates.DistanceController.open = 'x > distance',");
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("cart.xml");
    let make =
        |rng: &mut Rng| edited(&grammar::tree_file(rng), rng.usize(..4).saturating_sub(1), rng, mutate::any_text);
    fuzz(200, make, |text, rng| {
        std::fs::write(&path, text).unwrap();
        if let Ok(file) = TreeFile::load(&path) {
            printed(Ok(file.outline()));
            if let Ok(starter) = file.starter_model() {
                assert!(starter.parse::<toml::Table>().is_ok(), "{starter}");
            }
        }
        load(&model, text).inspect(|model| analyse(model, Some("file"), rng)).is_some()
    });
}

#[test]
fn witnesses() {
    let (model, folder) = (load(CART, CART_TREE).unwrap(), tempfile::tempdir().unwrap());
    let (original, path) = (include_str!("../../frozen/0.1/hurries.witness.json"), folder.path().join("witness.json"));
    let make = |rng: &mut Rng| {
        let check = grammar::pick(rng, "hurries docks gets_near stops_short keeps_driving");
        let extra = grammar::pick(
            rng,
            r#""time" "repeats_from":2,"time" "neighbour":{"x":1,"heading":0,"docked":true},"time""#,
        );
        edited(&original.replace("hurries", check).replace("\"time\"", extra), rng.usize(1..3), rng, mutate::any_text)
    };
    fuzz(500, make, |text, _| {
        std::fs::write(&path, text).unwrap();
        printed(Witness::load(&path).and_then(|witness| model.replay_witness(&witness))).is_some()
    });
}

#[test]
fn certificates_of_format_1() {
    let (cart, guard) = (load(CART, CART_TREE).unwrap(), load(GUARD, "").unwrap());
    let docks = include_str!("../../frozen/0.1/docks.cert");
    let originals = [
        docks,
        &docks.replace("docks", "hurries"),
        include_str!("../../frozen/0.1/gets_near.cert"),
        include_str!("../../frozen/0.1/guards.cert"),
        include_str!("../../frozen/0.1/keeps_driving.cert"),
        include_str!("../../frozen/0.1/stops_short.cert"),
    ];
    let make = |rng: &mut Rng| edited(rng.choice(originals).unwrap(), rng.usize(1..4), rng, mutate::any_text);
    fuzz(1000, make, |text, _| {
        let model = if text.contains("guards") { &guard } else { &cart };
        let report = printed(model.replay(text, &CheckOptions::new().ignore_hash())).unwrap();
        // A cart that slips back all the way takes 4 s, so `hurries` is false and `docks` has no better bound.
        match report.check.as_deref() {
            Some("hurries") => assert!(!report.valid),
            Some("docks") if report.valid => assert!(report.proved_tau.unwrap() >= 4.0),
            _ => {}
        }
        report.check.is_some()
    });
}
