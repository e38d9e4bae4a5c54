//! Claims that any reader sees to be true, and that plain enclosures do not.

use btspace::Model;

use super::{only_the_first_holds, proved};
use crate::support::model;

#[test]
fn each_is_proved_with_little_work() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/suite/prove/easy_models");
    let files: Vec<_> = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert_eq!(files.len(), 8);
    for model in files.iter().map(|file| Model::load(file).unwrap()) {
        model.check_names().into_iter().for_each(|check| drop(proved(&model, check, 200_000)));
    }
}

#[test]
fn their_false_neighbours_are_not() {
    let cases = [
        (
            "state.x = [0, 1]\nleaf.A = { success = 'x > 0.3', next.x = 'x + 0.2' }\ncheck.it = { succeeds = true, ensures = '#' }",
            "x >= 0.3",
            "x >= 0.3 + 1e-13",
        ),
        (
            "state.x = [0, 1]\nleaf.A = { success = 'x >= 0.3', next.x = 'x + 0.2' }\ncheck.it = { succeeds = true, ensures = '#' }",
            "x > 0.3 or x == 0.3",
            "x > 0.3",
        ),
        (
            "state.x = { range = [0, 0.9], clamp = true }\nleaf.A = { success = '#', next.x = 'x + 0.2' }\ncheck.it.succeeds = true",
            "x >= 0.9",
            "x >= 0.90000000000000000001",
        ),
        (
            "state.x = { range = [0, 1], start = 0 }\nleaf.A.next.x = 'x + 0.1'\ncheck.it = { avoids = 'x # 0.2', during = 2 }",
            ">",
            ">=",
        ),
        // A heading controller that drives west, across the cut of atan2. On the cut the angle is ±π.
        (
            "state = { x = [-9, -8], y = [-1, 1] }\nleaf.A.next.x = 'x + 0.1 * cos(atan2(y, x))'\ncheck.it = { avoids = 'x < #', during = 5 }",
            "-9.52",
            "-9.4999999",
        ),
        (
            "state = { x = [-9, -8], y = [-1, 1] }\nleaf.A = {}\ncheck.it = { avoids = 'abs(atan2(y, x)) #', during = 1 }",
            "< 3",
            "> 3.1415926",
        ),
    ];
    for (lines, right, wrong) in cases {
        let [right, wrong] =
            [right, wrong].map(|filling| model(&format!("dt = 1\ntree.main = 'A'\n{}", lines.replace('#', filling))));
        only_the_first_holds(&right, &wrong, "it");
    }
}
