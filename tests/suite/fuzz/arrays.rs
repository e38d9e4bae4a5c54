//! Expressions of vectors, matrices, functions and tables.

use fastrand::Rng;

use super::grammar::{number, pick};
use super::{edited, fuzz, mutate, uses_data};

const DECLARED: &str = r#"
params = { A = [[1, 2], [3, 4]], w = [0.5, -2], on = [true, false], n = 2, row = [[1, 0]], wide.file = "wide.csv" }
input.u = { size = "n" }
disturbance.d = { range = [-0.1, 0.1], size = 2 }
define.p = "[x, y]"
define."sat(v, top)" = "clamp(v, -top, top)"
table.drag = { axes = [[0, 1, 2]], values = [0, 1, 5] }
table.hill = { axes = [[0, 2], [0, 1]], values = [[0, 1], [4, 7]] }
"#;

fn array(rng: &mut Rng, depth: u8) -> String {
    let parts =
        |rng: &mut Rng, count, separator| Vec::from_iter((0..count).map(|_| array(rng, depth - 1))).join(separator);
    match rng.u8(..if depth == 0 { 4 } else { 14 }) {
        0 => number(rng).to_owned(),
        1..4 => pick(rng, "x y p p p A A w u d row wide wide[0] on[0]").to_owned(),
        4 | 5 => {
            let operator = pick(rng, "+ - * / ^ @ @ @");
            format!("({})", parts(rng, 2, operator))
        }
        6 | 7 => {
            format!("{}({})", pick(rng, "- norm sum transpose relu sigmoid abs min max drag hill"), parts(rng, 1, ""))
        }
        8 => format!("{}({})", pick(rng, "dot sat hill min hypot atan2"), parts(rng, 2, ", ")),
        9 | 10 => {
            let count = rng.choice([0, 1, 2, 2, 2, 3]).unwrap();
            format!("[{}]", parts(rng, count, ", "))
        }
        11 => {
            format!("({})[{}]", parts(rng, 1, ""), if rng.bool() { number(rng) } else { pick(rng, "0,1 n-1 x w 0][1") })
        }
        _ => format!("if({}({}), {})", pick(rng, "any all not"), parts(rng, 2, " < "), parts(rng, 2, ", ")),
    }
}

#[test]
fn expressions() {
    let wide = Vec::from_iter((0..40).map(|at| format!("{at}, 0.1\n"))).concat();
    let make = |rng: &mut Rng| {
        let text = format!("{DECLARED}plant.{}.x = \"sum({})\"", pick(rng, "next rate"), array(rng, 3));
        edited(&text, rng.usize(..6).saturating_sub(3), rng, mutate::any_text)
    };
    fuzz(300, make, |text, _| uses_data(text, "wide.csv", wide.as_bytes()).is_some());
}
