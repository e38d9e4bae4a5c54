//! The lowered program against the naive tick, on random trees with every kind of node and leaf.

use btspace::nalgebra::DVector;
use btspace::{BehaviorTree, Sampling};

use super::naive::Naive;
use super::random::{NAMES, Tree, World};
use crate::support::example;

fn random_case(seed: u64) -> (World, Tree, BehaviorTree) {
    let mut world = World::new(seed, true);
    let tree = world.tree(2 + seed as u32 % 3, &[0, 1, 2, 3, 4]);
    let model = world.builder().tree("main", tree.notation().as_str()).build().unwrap();
    (world, tree, model.default_tree())
}

/// Only rounding may differ, in sines and in the order of a sum.
fn is_near(got: &[f64], expected: &[f64]) -> bool {
    got.iter().zip(expected).all(|(got, expected)| (got - expected).abs() <= 1e-8 * expected.abs().max(1.0))
}

#[test]
fn one_tick_matches() {
    for seed in 0..300 {
        let (mut world, tree, lowered) = random_case(seed);
        for _ in 0..20 {
            let start = world.start();
            let (x, mut naive) = (DVector::from_row_slice(&start), Naive::new(&world, &tree, start));
            let decision = naive.decide();
            assert_eq!(lowered.r(&x).ok(), decision.as_ref().map(|decision| decision.0), "seed {seed} at {start:?}");
            let expected = decision.and_then(|decision| naive.advance(&decision.1)).map(|()| naive.state);
            match (lowered.f(&x).ok(), expected) {
                (Some(got), Some(expected)) => assert!(is_near(got.as_slice(), &expected), "seed {seed} at {start:?}"),
                (got, expected) => assert_eq!(got.is_some(), expected.is_some(), "seed {seed} at {start:?}"),
            }
        }
    }
}

#[test]
fn maps_match() {
    const CELLS: usize = 5;
    let (mut outcomes, mut long_runs) = ([0; 4], 0);
    for seed in 1000..1500 {
        let (world, tree, lowered) = random_case(seed);
        let map = lowered.map(&Sampling::new().grid([CELLS])).unwrap();
        for (cell, outcome) in map.outcome.indexed_iter() {
            let centre = |axis: usize| -1.0 + (cell[axis] as f64 + 0.5) * 2.0 / CELLS as f64;
            let start = [centre(0), centre(1), centre(2), cell[3] as f64];
            let ending = Naive::new(&world, &tree, start).run();
            let (got, expected) = ((*outcome, map.ticks[&cell]), (Some(ending.outcome), ending.ticks));
            assert_eq!(got, expected, "seed {seed} from {start:?}: {}", tree.notation());
            outcomes[ending.outcome as usize] += 1;
            long_runs += u32::from(ending.switches > 2);
        }
    }
    assert!(outcomes.iter().all(|count| *count > 5000) && long_runs > 5000, "too tame: {outcomes:?}, {long_runs}");
}

#[test]
fn simulations_match() {
    for seed in 2000..2300 {
        let (mut world, tree, lowered) = random_case(seed);
        for _ in 0..6 {
            let start = world.start();
            let sampling = NAMES.iter().zip(start).fold(Sampling::new(), |sampling, (name, x)| sampling.at(name, x));
            let (trace, mut naive) = (lowered.simulate(&sampling).unwrap(), Naive::new(&world, &tree, start));
            let ending = naive.run();
            assert_eq!(
                (trace.outcome, trace.ticks),
                (ending.outcome, ending.ticks.into()),
                "seed {seed} from {start:?}"
            );
            assert_eq!(trace.switches, ending.switches, "seed {seed} from {start:?}");
            assert!(is_near(&trace.final_state.to_vec(), &naive.state), "seed {seed} from {start:?}");
            let switching = lowered.model().compare(&[], &sampling).unwrap().trees[0].switching;
            assert_eq!(switching.max_switches, ending.switches, "seed {seed} from {start:?}");
        }
    }
}

#[test]
fn results_do_not_depend_on_the_threads() {
    let sampling = Sampling::new().grid([72]).seed(7);
    for name in ["pendulum", "rover"] {
        let tree = example(name).default_tree();
        let [one, two, five] = [1, 2, 5].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            let map = pool.install(|| tree.map(&sampling)).unwrap();
            (map.summary, map.outcome, map.ticks)
        });
        assert!(one == two && one == five, "{name}");
    }
}
