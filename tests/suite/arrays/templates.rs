//! Trees with arguments, and assigning through them.

use btspace::nalgebra::dvector;
use btspace::{Model, ModelFiles};

use crate::support::model;

const ROBOTS: &str = r#"dt = 1
state = { a = { range = [0, 9], size = 2 }, b = { range = [0, 9], size = 2 }, x = [0, 9], y = [0, 9] }
leaf.At = { args = ["p", "goal"], condition = "norm(p - goal) < 0.5" }
leaf.Go = { args = ["p", "goal"], next.p = "(p + goal) / 2" }
leaf.Lift = { args = ["p"], next."p[1]" = "p[0] + 1" }
tree."robot(p, goal)" = "Fallback(At(p, goal), Go(p, goal))"
"#;

fn with_main(main: &str) -> btspace::Result<Model> {
    Model::from_toml(&format!("{ROBOTS}{main}"))
}

#[test]
fn each_use_moves_the_variables_that_it_is_given() {
    let model = with_main("tree.main = 'Parallel(3, robot(a, [4, 0]), robot([y, x], a), Lift(b))'").unwrap();
    let next = model.default_tree().f(&dvector![2.0, 2.0, 5.0, 0.0, 6.0, 8.0]).unwrap();
    assert_eq!(next, dvector![3.0, 1.0, 5.0, 6.0, 4.0, 5.0]);
    assert_eq!(model.tree_names(), ["main"]);
}

#[test]
fn arguments_pass_on_and_show_in_labels() {
    let trees = "tree.'errand(p, t)' = 'Timeout(2 * t, robot(p, 2 * t))'\ntree.main = 'errand(b[0], 1 + 2)'";
    let text = with_main(trees).unwrap().outline().to_string();
    assert!(text.contains("Timeout(6)") && text.contains("Go(b[0], 2 * (1 + 2))"), "{text}");
}

#[test]
fn misuses_are_errors() {
    let cases = [
        ("'robot(a)'", "the tree `robot` takes 2 argument(s), not 1"),
        ("'robot(a, [1, 2, 3])'", "a vector of 2 and a vector of 3"),
        ("'robot(a + 1, 0)'", "is not given a variable"),
        ("'Parallel(2, robot(a, 0), robot(a, 1))'", "both move `a[0]`"),
        ("'robot([x, x], 0)'", "`x` is assigned twice"),
        ("'loop(a)'\ntree.'loop(p)' = 'loop(p)'", "contains itself"),
    ];
    for (main, message) in cases {
        let error = with_main(&format!("tree.main = {main}")).unwrap_err();
        assert!(error.message().contains(message), "{error}");
    }
}

#[test]
fn a_name_with_brackets_that_no_tree_calls_is_just_a_name() {
    let model = model("dt = 1\nstate.x = [0, 1]\nleaf.A = {}\ntree = { 'patrol (fast)' = 'A', main = 'A' }");
    assert_eq!(model.tree_names(), ["patrol (fast)", "main"]);
    let unused = with_main("tree.main = 'Lift(a)'").unwrap();
    assert!(unused.warnings().iter().any(|warning| warning.message().contains("no tree uses the tree `robot`")));
}

#[test]
fn the_ports_of_a_tree_file_take_vectors() {
    let mut files = ModelFiles::default();
    files.insert("model.toml", format!("{ROBOTS}tree.main.xml = 'tree.xml'"));
    files.insert("tree.xml", r#"<root BTCPP_format="4"><BehaviorTree><Go p="{b}" goal="1;3"/></BehaviorTree></root>"#);
    let next = files.load("model.toml").unwrap().default_tree().f(&dvector![0.0, 0.0, 5.0, 5.0, 0.0, 0.0]).unwrap();
    assert_eq!(next, dvector![0.0, 0.0, 3.0, 4.0, 0.0, 0.0]);
}
