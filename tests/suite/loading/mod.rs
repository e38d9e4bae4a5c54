//! Bad input: what the message says, and where it points.

mod causes;
mod habits;
mod limits;

use btspace::{Error, Model};

/// Five lines, so that what a case adds begins on line 6.
const GOOD: &str = r#"dt = 0.1
params.speed = 2
state.x = [0, 1]
leaf.Drive = { success = "x > 1", rate.x = "speed" }
tree.main = "Drive"
"#;

fn load(more: &str) -> Result<Model, Error> {
    Model::from_toml(&format!("{GOOD}{more}"))
}

#[track_caller]
fn assert_refused(text: &str, line: usize, message: &str, hint: &str) {
    let Err(error) = Model::from_toml(text) else { panic!("this loads:\n{text}") };
    assert!(error.message().contains(message) && error.to_string().contains(hint), "{error}");
    assert_eq!(error.line(), Some(line), "{error}");
}

/// Each case is what line 6 holds, part of the message, and part of the hint.
#[track_caller]
fn assert_each_refused(cases: &[(&str, &str, &str)]) {
    cases.iter().for_each(|(line, message, hint)| assert_refused(&format!("{GOOD}{line}"), 6, message, hint));
}

#[test]
fn unknown_keys_and_names() {
    assert_each_refused(&[
        ("horizn = 5", "unknown key `horizn`", "did you mean `horizon`?"),
        ("leaf.A.sucess = 'x > 0'", "unknown key `sucess`", "did you mean `success`?"),
        ("state.y = { range = [0, 1], units = 'm' }", "unknown key `units`", "did you mean `unit`?"),
        ("check.c = { succeeds = true, witin = 1 }", "unknown key `witin`", "did you mean `within`?"),
        ("plant.set.x = 1", "unknown key `set`", "next, rate"),
        ("integrator = 'Euler'", "unknown integrator `Euler`", "did you mean `euler`?"),
        ("define.d = 'x * sped'", "unknown name `sped`", "did you mean `speed`?"),
        ("define.d = 'sqr(x)'", "unknown function `sqr`", "did you mean `sqrt`?"),
        ("define.d = 'speed(x + 1)'", "unknown function `speed`", "speed * (…)"),
        ("leaf.A.next.X = 1", "`X` is not a state variable", "did you mean `x`?"),
        ("leaf.A.set.x = 1", "`x` is not an input", "next.x"),
        ("tree.t = 'Fallback(Drve)'", "unknown leaf or tree `Drve`", "did you mean `Drive`?"),
        ("tree.t = 'Sequense(Drive)'", "unknown node or leaf `Sequense`", "did you mean `Sequence`?"),
        ("check.c = { succeeds = true, tree = 'man' }", "no tree `man`", "did you mean `main`?"),
        ("check.c.avoids = 'acting(drive)'", "`drive` is not the name of a leaf", "did you mean `Drive`?"),
    ]);
}

#[test]
fn the_underline_is_on_the_name() {
    let text = load("define.d = 'x * sped + 1'").unwrap_err().to_string();
    let column = |mark: &str| text.lines().skip(1).find_map(|line| line.find(mark));
    assert_eq!(column("^^^^"), column("sped"), "{text}");
    assert!(text.contains("--> model:6:17") && !text.contains("tree.main"), "{text}");
}

#[test]
fn wrong_types() {
    assert_each_refused(&[
        ("leaf.A.success = 'x - 1'", "expected a condition, found a number", "compare it"),
        ("leaf.A.condition = 1", "expected a condition, found a number", "compare it"),
        ("leaf.A.next.x = 'x > 1'", "expected a number, found a condition", "if(condition, 1, 0)"),
        ("params.p = 'x'", "must be a constant", ""),
        ("params.p = inf", "must be finite", ""),
        ("params.p = '1 / 0'", "must be a finite number", ""),
        ("horizon = [1]", "not a list", ""),
        ("define.d = 'atan2(x)'", "takes two arguments, not 1", ""),
        ("leaf.A = { condition = 'x > 0', rate.x = 1 }", "`A` is a condition", "`success`"),
        ("leaf.A = { next.x = 1, rate.x = 1 }", "both a `next` and a `rate`", ""),
        ("leaf.A.success = 'u > 0'\ninput.u = 0", "a status may not read the input `u`", ""),
    ]);
}

#[test]
fn cycles_and_clashes() {
    assert_each_refused(&[
        ("define = { a = 'b + 1', b = 'a' }", "a → b → a", ""),
        ("params.p = 'p'", "`p` is defined in terms of itself", ""),
        ("tree.t = 'Sequence(Drive, t)'", "the tree `t` contains itself", ""),
        ("define.x = 1", "`x` is declared twice", ""),
        ("params.pi = 3", "`pi` is built in", ""),
        ("tree.Drive = 'main'", "names both a leaf and a tree", ""),
        ("tree.t = 'Parallel(1, Drive, Drive)'", "both move `x`", ""),
        ("tree.t = 'Parallel(1, A, A)'\nleaf.A.set.u = 1\ninput.u = 0", "both set `u`", ""),
    ]);
}

#[test]
fn bad_ranges_and_times() {
    assert_each_refused(&[
        ("state.y = [1, 1]", "the range of `y` is empty", "lower end first"),
        ("disturbance.y = [2, 1]", "the range of `y` is empty", "lower end first"),
        ("state.y = [0, 1,5]", "this list has 3 entries", "decimals take a point"),
        ("state.y = { values = [] }", "needs between 1 and 1024 values", ""),
        ("state.y = { values = [0, true] }", "mix numbers and booleans", ""),
        ("state.y = { values = [0, 1], start = 2 }", "2 is not a value of `y`", "its values are 0, 1"),
        ("state.y = { range = [0, 1], wrap = true, clamp = true }", "cannot both wrap and clamp", ""),
        ("horizon = -1", "0 seconds or more", ""),
        ("check.c = { succeeds = true, at.x = [1, 0] }", "no value from 1 to 0", "lower end first"),
        ("check.c.dwells = 0.1", "longer than one tick", ""),
        ("check.c.within = 1", "claims nothing", "succeeds, finishes, reaches"),
        ("check.c = { avoids = 'x > 2', within = 1 }", "`within` goes only with", ""),
        ("format = 2", "has format 2", ""),
    ]);
    for dt in ["0", "-0.1"] {
        assert_refused(&GOOD.replace("0.1", dt), 1, "`dt` must be positive", "");
    }
    assert_refused(&GOOD.replace("dt = 0.1", ""), 1, "no `dt`", "dt = 0.1");
    assert_refused("dt = 1", 1, "no tree", "[tree]");
}

#[test]
fn bad_counts() {
    for count in ["0", "-1", "1.5"] {
        for node in ["Repeat", "Retry", "Parallel", "MemoryParallel"] {
            assert_each_refused(&[(&format!("tree.t = '{node}({count}, Drive)'"), "needs a whole number", count)]);
        }
    }
    assert_each_refused(&[
        ("tree.t = 'Parallel(2, Drive)'", "from 1 to 1, not 2", ""),
        ("tree.t = 'Parallel(Drive)'", "takes a number before its children", "Parallel(2, Drive"),
        ("tree.t = 'Timeout(0, Drive)'", "a positive number of seconds", ""),
        ("tree.t = 'Invert(Drive, Drive)'", "exactly one child, not 2", ""),
        ("tree.t = 'Sequence()'", "at least one child", ""),
        ("tree.t = 'Drive(1)'", "takes 0 argument(s), not 1", ""),
    ]);
}

#[cfg(feature = "cli")]
#[test]
fn the_command_exits_with_2_and_prints_only_the_error() {
    let battery = "examples/models/battery.toml";
    let cases: [(&[&str], &str); 9] = [
        (&["no_such_model.toml"], "cannot read no_such_model.toml"),
        (&["Cargo.toml"], "unknown key `package`"),
        (&[battery, "--set", "resrve=1"], "did you mean `reserve`?"),
        (&[battery, "--tree", "gaurd"], "did you mean `guard`?"),
        (&[battery, "--check", "never_emty"], "did you mean `never_empty`?"),
        (&[battery, "--at", "batery=1"], "did you mean `battery`?"),
        (&[battery, "--horizon", "-1"], "0 seconds or more"),
        (&[battery, "--horizon", "0,5"], "with a point"),
        (&[battery, "--set", "reserve=0,5"], "with a point"),
    ];
    for (arguments, message) in cases {
        let ran = crate::support::btspace(&[&["map", "--json"], arguments].concat());
        assert_eq!((ran.status, &*ran.stdout), (2, ""));
        assert!(ran.stderr.contains(message), "{}", ran.stderr);
    }
}
