//! Several runs from each start: in maps, comparisons and sweeps.

use approx::{assert_abs_diff_eq, assert_relative_eq};
use btspace::{Estimate, Sampling, Vary, Verdict};

use crate::support::{example, example_path, model};

/// It succeeds with the chance x · `skill`.
const THROW: &str =
    "dt = 1\nparams = { skill = 1, reach = 1 }\nstate.x = [0, 'reach']\ndisturbance.u = [0, 1]\ntree.main = 'Throw'
    leaf.Throw.condition = 'u < skill * x / reach'\ncheck.it = { succeeds = true, probability = 0.4 }";

fn covers(interval: Estimate, truth: f64) -> bool {
    (interval.lo..=interval.hi).contains(&truth)
}

#[test]
fn a_map_has_the_probability_of_each_start() {
    let map = model(THROW).default_tree().map(&Sampling::new().grid([4]).runs(10_000).check("it")).unwrap();
    assert_eq!(
        (map.summary.points, map.summary.outcomes.total(), map.outcome.shape()),
        (4, 40_000, [4, 10_000].as_slice())
    );
    for (x, share) in map.axes()[0].values.iter().zip(map.probability()) {
        assert_abs_diff_eq!(*x, share, epsilon = 0.02);
    }
    assert_eq!(map.claim_probability().unwrap(), map.probability());
    assert!(map.figure().to_svg().contains("asked: 0.4"));

    let plane = example("crossing").default_tree().map(&Sampling::new().grid([12]).runs(16)).unwrap();
    assert!(plane.figure().to_svg().contains("edge of probability ≥ 0.7"));
}

#[test]
fn runs_from_one_sampled_start_are_not_counted_as_independent() {
    // The start alone decides, so more runs from it tell nothing more.
    let tree = model(&THROW.replace("u < skill", "0.5 < skill")).default_tree();
    let [one, many] =
        [1, 50].map(|runs| tree.summary(&Sampling::new().samples(100).runs(runs)).unwrap().success_interval);
    assert_eq!(one.unwrap(), many.unwrap());
}

/// The best order of a search is by chance for each second: 0.2 / 3, then 0.3 / 6, then 0.5 / 40.
#[test]
fn orderings_rank_by_probability_and_then_by_time() {
    let text = std::fs::read_to_string(example_path("search_and_grasp")).unwrap();
    let solved = model(&text).default_tree().compare_orderings("search", &Sampling::new()).unwrap();
    let (written, best) = (&solved.trees[0], &solved.trees[1]);
    assert_eq!((best.name.as_str(), best.rank, written.rank), ("Shelf, Table, Kitchen", Some(1), Some(6)));
    let (searching, grasping) = (0.2 * 3.0 + 0.3 * 9.0 + 0.5 * 49.0, (0.8 * 5.0 + 0.16 * 11.0) / 0.96);
    assert_relative_eq!(
        best.summary.solution.as_ref().unwrap().mean_time.unwrap(),
        searching + grasping,
        max_relative = 1e-11
    );

    // A continuous variable leaves only samples, whose noise must not rank orders that are equally likely to succeed.
    let tree = model(&text.replace("[state]", "[state]\nclock = { range = [0, 1], start = 0 }")).default_tree();
    let sampled = tree.compare_orderings("search", &Sampling::new().runs(2000)).unwrap();
    assert!(sampled.trees[1].name.ends_with("Kitchen") && sampled.trees[1].time_rank == Some(1));
    assert!(sampled.trees.iter().all(|tree| tree.probability_rank == Some(1) && tree.summary.solution.is_none()));
}

#[test]
fn differences_between_trees_are_covered() {
    let model = model(
        "dt = 1\nleaf.Try = { success = 'elapsed >= 2', chance = 0.6 }\nstate.x = { range = [0, 1], start = 0 }
         tree = { main = 'Try', twice = 'Retry(2, Try)', same = 'Retry(1, Try)' }",
    );
    let (mut success, mut time) = (0, 0);
    for seed in 0..100 {
        let trees = model.compare(&[], &Sampling::new().runs(300).seed(seed)).unwrap().trees;
        let twice = trees[1].difference.unwrap();
        success += usize::from(covers(twice.success, 0.24));
        time += usize::from(covers(twice.mean_time.unwrap(), 3.0 * 0.24 / 0.84));
        assert_eq!((trees[1].lost, trees[2].gained, trees[2].lost), (0, 0, 0), "each tree gets the same draws");
    }
    assert!(success >= 90 && time >= 90, "{success}, {time}");
}

#[test]
fn a_sweep_gives_each_row_the_same_draws() {
    let (tree, sampling) = (model(THROW).default_tree(), Sampling::new().grid([10]).runs(1000));
    let rows = tree.sweep(&[Vary::values("skill", [1.0, 0.99])], &sampling).unwrap().rows;
    let difference = rows[1].difference.unwrap().success;
    assert!(covers(difference, -0.005) && difference.hi < 0.0, "independent draws could not tell these apart");
    let moved = tree.sweep(&[Vary::values("reach", [1, 2])], &sampling).unwrap().rows;
    assert_eq!(moved[0].summary.outcomes, moved[1].summary.outcomes);
}

/// 0.95 · (1 − (1 − grip)²) is 0.9 at grip = 0.7706.
#[test]
fn a_sweep_finds_where_a_probability_comes_to_suffice() {
    let sampling = Sampling::new().check("usually").runs(10);
    let sweep =
        example("search_and_grasp").default_tree().sweep(&[Vary::range("grip", 0.7, 0.9, 2)], &sampling).unwrap();
    let flip = &sweep.flips.unwrap()[0];
    assert_eq!(flip.verdicts, [Verdict::Refuted, Verdict::Proved]);
    let edge = 1.0 - (1.0 - 0.9 / 0.95f64).sqrt();
    assert!(flip.between[0].as_f64() < edge && edge < flip.between[1].as_f64());
    assert_abs_diff_eq!(flip.between[0].as_f64(), edge, epsilon = 0.003);
}
