//! What `--out` leaves in its folder.

use std::fs;
use std::path::Path;

use btspace::ndarray::{Array1, ArrayD};
use ndarray_npy::NpzReader;

use crate::support::btspace_in;

const WALK: &str = "dt = 1\nhorizon = 20\nparams.speed = 1\nstate.x = [0, 4]\ntree.main = 'Walk'
                    leaf.Walk = { success = 'x >= 4', next.x = 'x + speed' }\ncheck.it = { succeeds = true, within = 6 }";

fn folder_with(model: &str) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("model.toml"), model).unwrap();
    folder
}

/// Runs a command on the folder's model, and returns its status and the files in `out` other than pictures.
fn run(folder: &Path, command: &str, flags: &str) -> (i32, Vec<String>) {
    let arguments = [command, "model.toml", "--out", "out"].into_iter().chain(flags.split_whitespace());
    let ran = btspace_in(folder, &arguments.collect::<Vec<_>>());
    let names =
        fs::read_dir(folder.join("out")).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut names: Vec<String> = names.filter(|name| !name.ends_with(".png") && !name.ends_with(".svg")).collect();
    names.sort();
    (ran.status, names)
}

#[test]
fn a_check_removes_the_evidence_that_it_contradicts() {
    let folder = folder_with(WALK);
    let check = |flags: &str| run(folder.path(), "check", &format!("--samples 16 {flags}"));
    assert_eq!(check(""), (0, vec!["it.cert".into()]));
    assert_eq!(check("--set speed=0.5"), (1, vec!["it.witness.json".into()]));
    assert_eq!(check(""), (0, vec!["it.cert".into()]));
    assert_eq!(check("--sample"), (0, vec!["it.cert".into()]), "the proof still stands");
    assert_eq!(check("--set speed=2 --sample"), (0, vec![]));
}

#[test]
fn a_sampled_map_removes_proved_cells() {
    let folder = folder_with(WALK);
    assert!(run(folder.path(), "map", "--grid 8 --prove --work 1000").1.contains(&"cells.npz".into()));
    assert_eq!(run(folder.path(), "map", "--grid 8 --set speed=0").1, ["map.npz"]);
}

#[test]
fn files_that_others_wrote_stay() {
    let folder = folder_with(WALK);
    fs::create_dir(folder.path().join("out")).unwrap();
    for name in ["cells.npz", "it.cert", "it.witness.json"] {
        fs::write(folder.path().join("out").join(name), "{\"format\": 1}").unwrap();
    }
    run(folder.path(), "check", "--sample --samples 16");
    assert_eq!(run(folder.path(), "map", "--grid 8").1, ["cells.npz", "it.cert", "it.witness.json", "map.npz"]);
}

#[test]
fn a_grid_of_more_axes_than_numpy_allows_is_flattened() {
    let state: String = (0..65).map(|index| format!("state.x{index} = [0, 1]\n")).collect();
    let folder = folder_with(&format!("dt = 1\nhorizon = 1\n{state}leaf.A.condition = 'x0 < 0.5'\ntree.main = 'A'"));
    assert_eq!(run(folder.path(), "map", &format!("--grid 2{},2", ",1".repeat(63))).0, 0);
    let mut npz = NpzReader::new(fs::File::open(folder.path().join("out/map.npz")).unwrap()).unwrap();
    let (outcome, x0): (ArrayD<u8>, Array1<f64>) = (npz.by_name("outcome").unwrap(), npz.by_name("axis_x0").unwrap());
    assert_eq!((outcome.shape(), outcome.as_slice().unwrap()), ([4].as_slice(), [0, 0, 1, 1].as_slice()));
    assert_eq!(x0.to_vec(), [0.25, 0.25, 0.75, 0.75]);
}

#[cfg(unix)]
#[test]
fn an_interrupt_leaves_no_partial_file() {
    use std::process::{Command, Stdio};

    let folder = folder_with("dt = 1\nstate = { x = [0, 1], y = [0, 1] }\nleaf.A.condition = 'x < y'\ntree.main = 'A'");
    let mut command = Command::new(env!("CARGO_BIN_EXE_btspace"));
    command.args(["map", "model.toml", "--samples", "1000000", "--out", "out"]).current_dir(folder.path());
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let partial = || {
        let entries = fs::read_dir(folder.path().join("out")).into_iter().flatten().flatten();
        entries.filter(|entry| entry.file_name().to_string_lossy().starts_with('.')).count()
    };
    // The pictures are written first, and the arrays take a while.
    while partial() < 2 && child.try_wait().unwrap().is_none() {
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    if child.try_wait().unwrap().is_none() {
        Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap();
    }
    assert!(matches!(child.wait().unwrap().code(), Some(0 | 130)));
    assert_eq!(partial(), 0);
}

#[test]
fn a_model_with_no_state_has_a_picture_of_its_chatter() {
    let folder = folder_with("dt = 1\nleaf.Wait.success = 'elapsed >= 1'\ntree.main = 'Wait'");
    assert_eq!(run(folder.path(), "chatter", "").0, 0);
    assert!(fs::read_to_string(folder.path().join("out/chatter.svg")).unwrap().contains("Wait"));
}

#[test]
fn a_parameter_that_is_set_twice_is_pointed_out() {
    let folder = folder_with(WALK);
    let ran = btspace_in(folder.path(), &["show", "model.toml", "--json", "--set", "speed=2", "--set", "speed=3"]);
    assert_eq!(
        (&ran.json()["params"]["speed"], ran.stderr.matches("`speed` more than once").count()),
        (&3.0.into(), 1)
    );
}
