//! The composition laws of Colledanchise and Ögren, on random subtrees.

use btspace::Status::{self, Failure, Running, Success};
use btspace::nalgebra::DVector;
use btspace::{Model, Sampling};

use super::random::World;

const EVERYTHING: &[usize] = &[0, 1, 2, 3, 4];

/// A model with random trees `A`, `B` and `C`, each moving its share of the variables, and trees named by their notation.
fn compose(world: &mut World, shares: [&[usize]; 3], notations: &[&str]) -> Model {
    let parts = shares.map(|share| world.tree(2, share).notation());
    let builder = ["A", "B", "C"]
        .iter()
        .zip(&parts)
        .fold(world.builder(), |builder, (name, part)| builder.tree(name, part.as_str()));
    notations
        .iter()
        .enumerate()
        .fold(builder, |builder, (at, tree)| builder.tree(&format!("t{at}"), *tree))
        .build()
        .unwrap()
}

/// The trees have the same f and r, and the same runs, whatever memory and effects their parts have.
fn assert_equivalent(notations: &[&str]) {
    for seed in 0..25 {
        let mut world = World::new(seed, true);
        let model = compose(&mut world, [EVERYTHING; 3], notations);
        let starts: Vec<_> = (0..10).map(|_| DVector::from_row_slice(&world.start())).collect();
        let behaviour = |at: usize| {
            let tree = model.tree(&format!("t{at}")).unwrap();
            let map = tree.map(&Sampling::new().grid([4])).unwrap();
            (starts.iter().map(|x| (tree.f(x).ok(), tree.r(x).ok())).collect::<Vec<_>>(), map.outcome, map.ticks)
        };
        let first = behaviour(0);
        for (at, notation) in notations.iter().enumerate().skip(1) {
            assert!(behaviour(at) == first, "seed {seed}: {notation} differs from {}", notations[0]);
        }
    }
}

#[test]
fn chains_are_associative() {
    for node in ["Sequence", "Fallback", "MemorySequence", "MemoryFallback"] {
        let shapes = ["N(A, B, C)", "N(A, N(B, C))", "N(N(A, B), C)"].map(|shape| shape.replace('N', node));
        assert_equivalent(&shapes.each_ref().map(String::as_str));
    }
}

#[test]
fn inverting_exchanges_sequence_and_fallback() {
    assert_equivalent(&["Fallback(A, B)", "Selector(A, B)", "Invert(Sequence(Invert(A), Invert(B)))"]);
    assert_equivalent(&["Sequence(A, B, C)", "Invert(Fallback(Invert(A), Invert(B), Invert(C)))"]);
    assert_equivalent(&["MemoryFallback(A, B)", "Invert(MemorySequence(Invert(A), Invert(B)))"]);
    assert_equivalent(&["Retry(3, A)", "Invert(Repeat(3, Invert(A)))"]);
    assert_equivalent(&["ForceFailure(A)", "Invert(ForceSuccess(A))"]);
}

#[test]
fn a_single_child_is_unchanged() {
    assert_equivalent(&[
        "A",
        "Invert(Invert(A))",
        "Sequence(A)",
        "MemoryFallback(A)",
        "Parallel(1, A)",
        "Repeat(1, A)",
    ]);
}

/// Calls `law` with the status and next state of `A`, `B`, `C` and the composed tree at many states.
fn for_memoryless(notation: &str, shares: [&[usize]; 3], law: impl Fn([(Status, DVector<f64>); 4])) {
    for seed in 0..40 {
        let mut world = World::new(seed, false);
        let model = compose(&mut world, shares, &[notation]);
        let trees = ["A", "B", "C", "t0"].map(|name| model.tree(name).unwrap());
        for _ in 0..30 {
            let x = DVector::from_row_slice(&world.start());
            law(trees.each_ref().map(|tree| (tree.r(&x).unwrap(), tree.f(&x).unwrap())));
        }
    }
}

/// S = S1 ∩ S2, F = F1 ∪ (S1 ∩ F2), R = R1 ∪ (S1 ∩ R2), and the second child acts on S1.
#[test]
fn regions_of_a_sequence() {
    for_memoryless("Sequence(A, B)", [EVERYTHING; 3], |[a, b, _, whole]| {
        assert_eq!(whole, if a.0 == Success { b } else { a });
    });
}

/// S = S1 ∪ (F1 ∩ S2), F = F1 ∩ F2, R = R1 ∪ (F1 ∩ R2), and the second child acts on F1.
#[test]
fn regions_of_a_fallback() {
    for_memoryless("Fallback(A, B)", [EVERYTHING; 3], |[a, b, _, whole]| {
        assert_eq!(whole, if a.0 == Failure { b } else { a });
    });
}

#[test]
fn regions_of_a_parallel() {
    for needed in 1..=3 {
        for_memoryless(&format!("Parallel({needed}, A, B, C)"), [&[0, 4], &[1, 2], &[3]], |[a, b, c, whole]| {
            let count = |status| [a.0, b.0, c.0].into_iter().filter(|each| *each == status).count();
            assert_eq!(whole.0 == Success, count(Success) >= needed);
            assert_eq!(whole.0 == Failure, count(Success) + count(Running) < needed);
            assert_eq!(whole.1[3], c.1[3], "only the third child moves `mode`");
        });
    }
}
