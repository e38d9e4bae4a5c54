//! Trees side by side. Each expected figure is derived beside its test.

use approx::assert_abs_diff_eq;
use btspace::{ComparedTree, Comparison, Sampling};

use crate::support::{example, model};

fn each<T>(comparison: &Comparison, field: impl Fn(&ComparedTree) -> T) -> Vec<T> {
    comparison.trees.iter().map(field).collect()
}

/// Of 64 rows of head heights up to 0.55, 29 are at least 0.3 and 8 at least 0.48.
#[test]
fn counts_the_starts_gained_and_lost_against_the_first_tree() {
    let (humanoid, sampling) = (example("humanoid"), Sampling::new().grid([64]));
    let comparison = humanoid.compare(&["no_sit_up", "main", "walk_only"], &sampling).unwrap();
    assert_eq!(each(&comparison, |tree| (tree.gained, tree.lost)), [(0, 0), (64 * 35, 0), (0, 64 * 21)]);
    assert_eq!(each(&comparison, |tree| tree.switching.max_switches), [1, 2, 0]);
    // A start that sits up switches twice, and one that only stands up once.
    assert_eq!(comparison.trees[1].switching.mean_switches, f64::from(2 * 35 + 21) / 64.0);
    for tree in &comparison.trees {
        assert_eq!(tree.summary, humanoid.tree(&tree.name).unwrap().summary(&sampling).unwrap());
        assert_eq!(tree.success_curve.last(), Some(&[tree.summary.tau.unwrap(), tree.summary.success_fraction]));
    }
}

/// With memory the room cools from 22 to 20 °C in 20 ln(17/15) = 2.5 s, and warms again in 20 ln(25/23) = 1.67 s.
#[test]
fn memory_ends_the_chatter_of_the_thermostat() {
    let comparison = example("thermostat").compare(&[], &Sampling::new().grid([40]).check("calm")).unwrap();
    assert_eq!(each(&comparison, |tree| tree.name.clone()), ["main", "hysteresis"]);
    assert_eq!(each(&comparison, |tree| tree.summary.violated), [Some(40), Some(0)]);
    let [reactive, memory] = [0, 1].map(|at| comparison.trees[at].switching);
    assert_eq!(reactive.min_dwell, Some(0.1));
    assert!(reactive.mean_switches > 1000.0);
    assert!((1.6..2.0).contains(&memory.min_dwell.unwrap()));
    assert!(memory.max_switches as f64 <= 2.0 * 200.0 / (2.5 + 1.67) + 1.0 && memory.mean_switches > 70.0);
}

/// The reckless rover drives through the pillar of radius 1. The other turns at 1.5, a step of 0.1 late at worst.
#[test]
fn a_check_shows_the_runs_that_crash_on_their_way_to_success() {
    let sampling = Sampling::new().grid([48]).check("no_collision");
    let comparison = example("rover").compare(&["main", "reckless"], &sampling).unwrap();
    let [careful, reckless] = [0, 1].map(|at| &comparison.trees[at].summary);
    assert_eq!((careful.violated, reckless.success_fraction), (Some(0), 1.0));
    assert!(reckless.violated > Some(0) && careful.margin >= Some(0.3));
    assert_abs_diff_eq!(reckless.margin.unwrap(), -1.0, epsilon = 0.1);
}

const ROUTES: &str = "dt = 1\nhorizon = 20\n[state]\nx = [0, 4]\n[leaf.Go]\nargs = ['from', 'step']\n\
    success = 'x >= 8'\nfailure = 'x < from'\nnext.x = 'x + step'\n[leaf.Done]\ncondition = 'x >= 8'\n[tree]\n\
    main = 'Sequence(travel, Fallback(Done, Done))'\ntravel = 'Fallback(Go(0, 1), Go(2, 2), Go(4, 4))'\n\
    wide = 'Sequence(Done, Done, Done, Done, Done, Done, Done)'";

/// From x = 0.5, walking takes 8 ticks. Preferring steps of 2 takes 2 + 3, of 4 takes 4 + 1, and both 2 + 1 + 1.
#[test]
fn ranks_every_order_of_a_node() {
    let tree = model(ROUTES).default_tree();
    for node in ["travel", "Fallback #1", "Fallback#1"] {
        let comparison = tree.compare_orderings(node, &Sampling::new().at("x", 0.5)).unwrap();
        assert_eq!(each(&comparison, |tree| tree.summary.tau.unwrap()), [8.0, 4.0, 5.0, 5.0, 5.0, 8.0]);
        assert_eq!(each(&comparison, |tree| tree.rank.unwrap()), [5, 1, 2, 2, 2, 5]);
        assert_eq!(comparison.trees[0].name, "Go(0, 1), Go(2, 2), Go(4, 4)");
        assert_eq!(comparison.trees[1].name, "Go(4, 4), Go(2, 2), Go(0, 1)");
    }
    let twins = tree.compare_orderings("Fallback #2", &Sampling::new().grid([4])).unwrap();
    assert_eq!(twins.trees.len(), 1);
}

/// Adding 1 and then doubling turns 1 into 4; the other way round gives 3.
#[test]
fn xml_nodes_that_differ_only_in_their_ports_are_reordered() {
    let folder = tempfile::tempdir().unwrap();
    let xml = r#"<root BTCPP_format="4"><BehaviorTree ID="Main"><Sequence><Sequence name="sums">
        <Script code="x := x + 1"/><Script code="x := 2 * x"/></Sequence>
        <ScriptCondition code="x == 3"/></Sequence></BehaviorTree></root>"#;
    std::fs::write(folder.path().join("tree.xml"), xml).unwrap();
    let path = folder.path().join("model.toml");
    std::fs::write(&path, "dt = 1\n[state]\nx = [0, 2]\n[tree]\nmain = { xml = 'tree.xml' }").unwrap();
    let tree = btspace::Model::load(path).unwrap().default_tree();
    let comparison = tree.compare_orderings("sums", &Sampling::new().grid([1])).unwrap();
    assert_eq!(each(&comparison, |tree| (tree.rank.unwrap(), tree.gained)), [(2, 0), (1, 1)]);
}

#[test]
fn bad_requests_say_what_is_wrong() {
    let (routes, sampling) = (model(ROUTES), Sampling::new());
    let order = |tree, node| routes.tree(tree).unwrap().compare_orderings(node, &sampling);
    for (result, wanted) in [
        (routes.compare(&["main", "travl"], &sampling), "`travel`"),
        (routes.compare(&["main", "main"], &sampling), "named twice"),
        (order("main", "Fallback"), "`Fallback #2`"),
        (order("main", "wide"), "`Model::tree(\"wide\")`"),
        (order("main", "Go(0, 1)"), "fewer than two children"),
        (order("wide", "wide"), "at most 6"),
    ] {
        let message = result.unwrap_err().to_string();
        assert!(message.contains(wanted), "{message}");
    }
}

/// A fruit in room r is found after 4r seconds. The three trees take the least, the greatest and the sum of two such
/// times. Over rooms 1 to 3 those have the means 14/9, 22/9 and 4; a lone fruit, in 6 starts, has the mean 2.
#[test]
fn the_fruit_search_takes_the_least_the_greatest_or_the_sum() {
    let comparison = example("fruit_search").compare(&["in_order", "both", "either"], &Sampling::new()).unwrap();
    assert_eq!(each(&comparison, |tree| (tree.summary.outcomes.success, tree.gained)), [(9, 0), (9, 0), (15, 6)]);
    assert_eq!(each(&comparison, |tree| tree.summary.outcomes.failure), [7, 7, 1]);
    assert_eq!(each(&comparison, |tree| tree.summary.tau.unwrap()), [24.0, 12.0, 12.0]);
    for (tree, rooms) in comparison.trees.iter().zip([4.0, 22.0 / 9.0, (14.0 + 6.0 * 2.0) / 15.0]) {
        assert_abs_diff_eq!(tree.summary.mean_time.unwrap(), 4.0 * rooms, epsilon = 1e-12);
    }
}

/// In order, the two rooms' numbers add up to more than 3 in all but (1, 1), (1, 2) and (2, 1).
#[test]
fn the_checks_of_the_fruit_search_hold_as_marked() {
    let search = example("fruit_search");
    let violated = |check: &&str| {
        search.tree_of_check(check).unwrap().summary(&Sampling::new().check(check)).unwrap().violated.unwrap()
    };
    assert_eq!(search.check_names().iter().map(violated).collect::<Vec<_>>(), [0, 0, 0, 6]);
}

#[cfg(feature = "cli")]
#[test]
fn the_command_prints_a_table_or_json_and_draws_a_figure() {
    use crate::support::{btspace, example_path};

    let (folder, path) = (tempfile::tempdir().unwrap(), example_path("humanoid"));
    let json = btspace(&["compare", &path, "--grid", "64", "--json", "--out", folder.path().to_str().unwrap()]).json();
    let last = &json["trees"][2];
    assert_eq!((&last["name"], &last["gained"], &last["lost"]), (&"walk_only".into(), &0.into(), &(64 * 56).into()));
    assert_eq!((&last["points"], &last["outcomes"]["success"]), (&4096.into(), &512.into()));
    assert!(std::fs::read(folder.path().join("compare.png")).unwrap().starts_with(b"\x89PNG"));
    let svg = std::fs::read_to_string(folder.path().join("compare.svg")).unwrap();
    assert!(svg.contains("walk_only: 0 gained, 3,584 lost"));

    let ranked = btspace(&["compare", &path, "--grid", "8", "--orderings", "main"]);
    assert!(ranked.stdout.starts_with("6 orders") && ranked.stdout.contains("WalkHome, StandUp, SitUp *"));
    assert!(ranked.stdout.contains("their Success may mean less"));
    assert_eq!(btspace(&["compare", &path, "main", "--orderings", "main"]).status, 2);
    assert_eq!(btspace(&["compare", &path, "--tree", "main"]).status, 2);
}
