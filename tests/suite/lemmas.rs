//! The lemmas against the humanoid, the battery, and a counterexample for each premise.

use std::fs;

use approx::assert_abs_diff_eq;
use btspace::nalgebra::dvector;
use btspace::{CompositionLemma, Inapplicable, Leaf, Model, Node, Premise, SafetyLemma, Sampling, Status};

use crate::support::{example, example_path, model, stages};

fn root_of(model: &Model, sampling: &Sampling) -> CompositionLemma {
    model.default_tree().lemmas(sampling).unwrap().nodes.remove(0)
}

/// The lemma of a tree over the leaves A and B, on a grid of 20 cells an axis.
fn root(state: &str, tree: &str, a: &str, b: &str) -> CompositionLemma {
    let text = format!(
        "dt = 1\nhorizon = 200\nstate = {{ {state} }}\ntree.main = '{tree}'\nleaf.A = {{ {a} }}\nleaf.B = {{ {b} }}"
    );
    root_of(&model(&text), &Sampling::new().grid([20]))
}

fn failing(premises: &[Premise]) -> Vec<&str> {
    premises.iter().filter(|premise| !premise.holds).map(|premise| premise.name.as_str()).collect()
}

fn witness(premises: &[Premise], variable: &str) -> f64 {
    premises.iter().find(|premise| !premise.holds && !premise.textbook).unwrap().witness.as_ref().unwrap()[variable]
}

#[test]
fn the_humanoid_breaks_the_textbook_premise_and_takes_19() {
    let lemmas = example("humanoid").default_tree().lemmas(&Sampling::new()).unwrap();
    let lemma = &lemmas.nodes[0];
    assert_eq!(failing(&lemma.premises), ["S2 ⊂ R1′"]);
    assert!(lemma.applies);
    assert_eq!(lemma.children.iter().map(|child| child.tau.unwrap()).collect::<Vec<_>>(), [5.0, 4.0, 10.0]);
    assert_eq!((lemma.tau_bound, lemma.tau), (Some(19.0), Some(19.0)));
    assert_eq!((lemma.predicted, lemma.attracted), (Some(lemmas.points), Some(lemmas.points)));
    let text = lemmas.to_string();
    assert!(text.contains("5 + 4 + 10 = 19") && text.contains("sampled") && !text.contains("proved"), "{text}");
}

#[test]
fn a_sequence_with_one_inclusion_only_is_caught() {
    let (a, b) = ("success = 'x >= 1', next.x = 'x + 1'", "success = 'x <= -1', next.x = 'x - 1'");
    let lemma = root("x = [-3, 3]", "Sequence(A, B)", a, b);
    assert_eq!(failing(&lemma.premises), ["S1 = R2′ ∪ S2", "f2(H) ⊆ H ∪ G"]);
    assert!((1.0..2.0).contains(&witness(&lemma.premises, "x")));
    assert_eq!((lemma.applies, lemma.tau_bound, lemma.tau), (false, None, None));
}

#[test]
fn a_fallback_that_runs_outside_its_basin_is_caught() {
    let a = "success = 'x >= 3', failure = 'x < 1', next.x = 'if(x < 2, x - 1, x + 1)'";
    let lemma = root("x = [0, 4]", "Fallback(A, B)", a, "success = '2 <= x < 3', next.x = 'x + 1'");
    assert_eq!(failing(&lemma.premises), ["R1 = R1′", "f2(H) ⊆ H ∪ R1′ ∪ S1"]);
    assert!((0.0..1.0).contains(&witness(&lemma.premises, "x")));
    assert!(!lemma.applies);
}

#[test]
fn parallel_one_takes_the_minimum_only_on_the_intersection() {
    let a = "success = 'x >= 10', failure = 'x < 0', next.x = 'x + 1'";
    let b = "success = 'y >= 1', failure = 'y < 0', next.y = 'y + 1'";
    let lemma = root("x = [0, 10], y = [-2, 2]", "Parallel(1, A, B)", a, b);
    assert_eq!((lemma.tau_bound, lemma.tau_bound_on_intersection, lemma.tau), (Some(10.0), Some(1.0), Some(10.0)));
    assert_eq!(lemma.predicted, Some(300));
}

#[test]
fn coupled_children_of_a_parallel_are_caught() {
    let (a, b) = ("success = 'x >= 2', next.x = 'x + 1 - y'", "success = 'y >= 2', next.y = 'y + 1 - x'");
    for tree in ["Parallel(1, A, B)", "Parallel(2, A, B)"] {
        let lemma = root("x = { range = [0, 2], start = 0 }, y = { range = [0, 2], start = 0 }", tree, a, b);
        assert_eq!(failing(&lemma.premises), ["no child reads what another moves"]);
        assert_eq!((witness(&lemma.premises, "x"), witness(&lemma.premises, "y")), (0.0, 0.0));
        assert_eq!((lemma.children[0].tau, lemma.children[1].tau, lemma.tau), (Some(2.0), Some(2.0), None));
    }
}

#[test]
fn coupling_through_the_plant_is_caught() {
    let text = "dt = 1\nstate = { x = [0, 2], y = [0, 2] }\ninput = { u = 0, v = 0 }\ntree.main = 'Parallel(2, A, B)'
                leaf.A = { success = 'x >= 2', set.u = 1 }\nleaf.B = { success = 'y >= 2', set.v = 1 }
                plant.rate = { x = 'u', y = 'v' }";
    let sampling = Sampling::new().grid([4]);
    assert_eq!(root_of(&model(text), &sampling).tau_bound, Some(2.0));
    let coupled = root_of(&model(&text.replace("y = 'v'", "y = 'v + 0.1 * x'")), &sampling);
    assert_eq!(coupled.premises[0].detail.as_deref(), Some("`B` reads `y`, which `A` moves"));
}

#[test]
fn coupled_closures_are_caught_and_separate_ones_pass() {
    let lemma = |pull: f64| {
        let status = |axis: usize| {
            move |x: &btspace::nalgebra::DVector<f64>| if x[axis] >= 2.0 { Status::Success } else { Status::Running }
        };
        let a = Leaf::from_fn("A", move |x| dvector![x[0] + 1.0 - pull * x[1], x[1]], status(0)).moves(["x"]);
        let b = Leaf::from_fn("B", |x| x + dvector![0.0, 0.5], status(1)).moves(["y"]);
        let builder = Model::builder(1).horizon(30).state("x", 0.0..=2.0).state("y", 0.0..=2.0).leaf(a).leaf(b);
        root_of(&builder.tree("main", Node::parallel(2, ["A", "B"])).build().unwrap(), &Sampling::new().grid([8]))
    };
    assert_eq!((lemma(0.0).tau_bound, lemma(0.0).tau), (Some(4.0), Some(4.0)));
    assert_eq!(failing(&lemma(0.01).premises), ["no child reads what another moves"]);
}

#[test]
fn a_success_that_is_not_kept_is_caught() {
    let a = "success = '1 <= x < 2', failure = 'x >= 2', next.x = 'x + 1'";
    let lemma = root("x = [0, 1], y = [0, 1]", "Parallel(2, A, B)", a, "success = 'y >= 2', next.y = 'y + 1'");
    assert_eq!(failing(&lemma.premises), ["f_i(S_i) ⊆ S_i"]);
    assert!((1.0..2.0).contains(&witness(&lemma.premises, "x")));
    assert_eq!((lemma.applies, lemma.attracted), (false, Some(0)));
}

/// B takes no time from any start, and 10 ticks from where A leaves off.
#[test]
fn handovers_outside_the_ranges_count() {
    let a = "success = 'x >= 10', next.x = 'x + 1'";
    let lemma = root("x = [0, 1]", "Sequence(A, B)", a, "success = 'x < 5 or x >= 20', next.x = 'x + 1'");
    assert_eq!((lemma.tau_bound, lemma.tau), (Some(20.0), Some(20.0)));
    let stranded = root("x = [0, 1]", "Sequence(A, B)", a, "success = 'x < 5', next.x = 'x + 1'");
    assert_eq!(failing(&stranded.premises), ["S1 = R2′ ∪ S2", "f1(R1′) ∩ S1 ⊆ H ∪ G"]);
}

#[test]
fn the_waypoints_are_reached_by_actions_that_never_succeed() {
    let lemmas = example("waypoints").default_tree().lemmas(&Sampling::new().grid([12])).unwrap();
    let summary: Vec<_> = lemmas.nodes.iter().map(|lemma| (lemma.tau_bound, lemma.tau)).collect();
    assert_eq!(summary, [(Some(20.0), Some(20.0)), (Some(10.0), Some(10.0)), (Some(10.0), Some(10.0))]);
}

/// From the least start, 0.1, it takes four steps to pass 4.
#[test]
fn a_condition_is_the_goal_of_the_action_after_it() {
    for success in ["false", "x >= 100", "x >= 4"] {
        let action = format!("success = '{success}', next.x = 'x + 1'");
        let lemma = root("x = [0, 4]", "Fallback(A, B)", "condition = 'x >= 4'", &action);
        assert_eq!((lemma.tau_bound, lemma.tau, lemma.predicted), (Some(4.0), Some(4.0), Some(20)));
        assert_eq!(lemma.goals.is_empty(), success == "x >= 4");
    }
    let early = root("x = [0, 4]", "Fallback(A, B)", "condition = 'x >= 9'", "success = 'x >= 4', next.x = 'x + 1'");
    assert_eq!((early.tau_bound, early.predicted), (Some(4.0), Some(20)));
    // Only the starts with a fraction below 0.4 land in the goal.
    let narrow = root("x = [0, 4]", "Fallback(A, B)", "condition = '4 <= x < 4.4'", "next.x = 'x + 1'");
    assert_eq!((narrow.predicted, narrow.attracted), (Some(8), Some(8)));
    assert_eq!(narrow.children[1].node, "B until A");
    let away = root("x = [0, 4]", "Fallback(A, B)", "condition = 'x >= 4'", "next.x = 'x - 1'");
    assert_eq!(failing(&away.premises).last(), Some(&"the predicted region holds a start"));
    assert_eq!(away.cause, Some(Inapplicable::FailedPremise));
}

/// The humanoid's tree, as a tree file with this body.
fn humanoid_file(body: &str, options: &str) -> Model {
    let folder = tempfile::tempdir().unwrap();
    let xml = format!("<root BTCPP_format='4'><BehaviorTree ID='Main'>{body}</BehaviorTree></root>");
    fs::write(folder.path().join("tree.xml"), xml).unwrap();
    let text = fs::read_to_string(example_path("humanoid")).unwrap();
    let text = text.replace("[tree]\n", &format!("[tree]\nfile = {{ xml = 'tree.xml'{options} }}\n"));
    fs::write(folder.path().join("model.toml"), text).unwrap();
    Model::load(folder.path().join("model.toml")).unwrap()
}

#[test]
fn a_reactive_tree_file_has_the_lemmas_and_boundaries_of_its_twin() {
    let sampling = Sampling::new().grid([20]);
    for options in ["", ", loop = true", ", version = 3"] {
        let model = humanoid_file("<ReactiveFallback><WalkHome/><StandUp/><SitUp/></ReactiveFallback>", options);
        let figures = |name: &str| {
            let lemma = model.tree(name).unwrap().lemmas(&sampling).unwrap().nodes.remove(0);
            (lemma.applies, lemma.tau_bound, lemma.tau, lemma.predicted)
        };
        assert_eq!(figures("file"), figures("main"), "{options}");
        assert!(figures("file").0);
        let boundaries = |name: &str| {
            let chatter = model.tree(name).unwrap().chatter(&sampling).unwrap();
            let between_actions = chatter.boundaries.into_iter().filter(|each| each.between[1] != "no leaf");
            between_actions.map(|each| (each.between, each.crossing, each.chattering)).collect::<Vec<_>>()
        };
        assert_eq!((boundaries("file"), boundaries("file").len()), (boundaries("main"), 2), "{options}");
    }
    let resuming = humanoid_file("<Fallback><WalkHome/><StandUp/><SitUp/></Fallback>", "").tree("file").unwrap();
    assert_eq!(resuming.lemmas(&sampling).unwrap().nodes[0].cause, Some(Inapplicable::Memory));
    assert_eq!(resuming.chatter(&sampling).unwrap().cause, Some(Inapplicable::Memory));
}

/// On finitely many states every state is a start, so the premises are decided exactly. The conclusion must follow.
#[test]
fn on_random_finite_trees_the_premises_give_the_conclusion() {
    let mut random = fastrand::Rng::with_seed(5);
    let mut applied = 0;
    for _ in 0..150 {
        let mut builder = Model::builder(1).horizon(40).state("x", btspace::Variable::values([0, 1, 2, 3, 4, 5]));
        for name in ["A", "B", "C"] {
            let next: [f64; 6] = std::array::from_fn(|_| f64::from(random.u8(..6)));
            let status: [Status; 6] =
                std::array::from_fn(|_| [Status::Success, Status::Failure, Status::Running][random.usize(..3)]);
            builder = builder.leaf(Leaf::from_fn(
                name,
                move |x| dvector![next[x[0] as usize]],
                move |x| status[x[0] as usize],
            ));
        }
        let tree = if random.bool() { Node::sequence(["A", "B", "C"]) } else { Node::fallback(["A", "B", "C"]) };
        let lemma = root_of(&builder.tree("main", tree).build().unwrap(), &Sampling::new());
        let holds = |textbook| lemma.premises.iter().all(|premise| premise.holds || premise.textbook != textbook);
        let is_vacuous = failing(&lemma.premises) == ["the predicted region holds a start"];
        assert!(holds(false) || is_vacuous || !holds(true), "the textbook's premise is the stronger");
        if holds(false) {
            assert!(lemma.applies && lemma.tau_on_predicted <= lemma.tau_bound, "{lemma:?}");
            applied += 1;
        }
    }
    assert!(applied >= 20, "{applied}");
}

#[test]
fn memory_gives_a_reason_and_no_number() {
    let sampling = Sampling::new().grid([8]);
    let lemmas = example("thermostat").tree("hysteresis").unwrap().lemmas(&sampling).unwrap();
    assert_eq!(lemmas.nodes.len(), 2);
    for lemma in &lemmas.nodes {
        assert_eq!((lemma.applies, lemma.tau_bound), (false, None));
        assert_eq!(lemma.reason.as_deref(), Some("`MemoryFallback` has memory"));
    }
    assert!(lemmas.figure().to_svg().contains("has memory"));
}

/// The battery example, with one piece of its text replaced.
fn battery(from: &str, to: &str) -> SafetyLemma {
    let text = fs::read_to_string(example_path("battery")).unwrap();
    assert!(text.contains(from));
    root_of(&model(&text.replace(from, to)), &Sampling::new().grid([50]).horizon(5000.0)).safety.remove(0)
}

/// The task's longest step inside the box is from an end of it: 1 m and 0.1 %.
#[test]
fn the_battery_guard_keeps_its_task_safe() {
    let lemma = battery("battery", "battery");
    assert!(lemma.applies, "{lemma:?}");
    assert_abs_diff_eq!(lemma.largest_step.unwrap(), 1f64.hypot(0.1), epsilon = 0.03);
    assert_abs_diff_eq!(lemma.max_step.unwrap(), 5.0, epsilon = 0.1);
    assert!(lemma.assumptions[0].contains("leaving X"));
}

#[test]
fn a_task_that_keeps_the_step_and_leaves_the_box_is_caught() {
    let lemma = battery("dist + (50 - dist) / 50", "dist + 1");
    assert!(lemma.largest_step.unwrap() < lemma.step);
    assert_eq!(
        failing(&lemma.premises),
        ["they stay in X, the region that the check assumes", "no run from the check's starts meets the obstacle"]
    );
    assert!(witness(&lemma.premises, "dist") > 99.0);
}

#[test]
fn a_long_step_or_a_failing_guard_is_caught() {
    let thirsty = battery("next.battery = \"battery - 0.1\"", "next.battery = \"battery - 6\"");
    assert_eq!(failing(&thirsty.premises)[0], "the other children move less than d a tick");
    assert_eq!(failing(&battery("step = 4.9", "step = 6").premises), ["the guard passes its check"]);
}

#[test]
fn a_guard_in_a_memory_sequence_is_not_rechecked() {
    let lemma = battery("\"Sequence(", "\"MemorySequence(");
    assert_eq!(failing(&lemma.premises), ["the guard is rechecked on every tick"]);
    assert_eq!((lemma.applies, lemma.largest_step), (false, None));
}

#[cfg(feature = "cli")]
#[test]
fn the_command_writes_json_and_a_plot() {
    let out = tempfile::tempdir().unwrap();
    let arguments = ["lemmas", "examples/models/humanoid.toml", "--json", "--out", out.path().to_str().unwrap()];
    let ran = crate::support::btspace(&arguments);
    let root = &ran.json()["nodes"][0];
    assert_eq!((ran.status, &root["node"]), (0, &"Fallback(WalkHome, StandUp, SitUp)".into()));
    assert_eq!((&root["applies"], &root["tau_bound"], &root["tau"]), (&true.into(), &19.0.into(), &19.0.into()));
    assert!(root["premises"][0]["witness"]["z"].as_f64().unwrap() >= 0.48);
    assert!(fs::read(out.path().join("lemmas.png")).unwrap().starts_with(b"\x89PNG"));
}

#[test]
fn each_child_of_a_wide_node_is_run_alone() {
    let root = root_of(&stages(200), &Sampling::new().grid([200, 1]));
    assert_eq!((root.attracted, root.tau), (Some(200), Some(399.0)));
    // The starts are 0.5, 1.5, …, and an action fails at those above its own stretch.
    assert!(root.children[1..].iter().map(|child| child.failure).eq((0..200).rev()));
}
