//! The example models against the figures of a separate implementation of the model format.

use approx::assert_abs_diff_eq;
use btspace::Sampling;

use crate::support::example;

/// Model, tree, cells along an axis, [success, failure, running], tau, mean time.
type Row = (&'static str, &'static str, usize, [u64; 3], f64, f64);

const TABLE: [Row; 17] = [
    ("humanoid", "main", 64, [4096, 0, 0], 19.0, 8.9062),
    ("humanoid", "no_sit_up", 64, [1856, 2240, 0], 9.0, 4.6552),
    ("humanoid", "walk_only", 64, [512, 3584, 0], 5.0, 3.0),
    ("battery", "guard", 64, [4096, 0, 0], 2100.0, 296.0693),
    ("pendulum", "main", 64, [4096, 0, 0], 4.81, 1.8726),
    ("pendulum", "balance_only", 64, [128, 3968, 0], 1.9, 0.7992),
    ("vanderpol", "main", 64, [1410, 2686, 0], 13.5, 4.3687),
    ("vanderpol", "obstacle", 64, [1182, 2914, 0], 13.5, 4.0755),
    ("driven_pendulum", "main", 64, [628, 0, 3468], 64.0, 48.5833),
    ("rendezvous", "main", 8, [64, 0, 0], 264.95, 263.725),
    ("rover", "main", 64, [4096, 0, 0], 35.6, 5.7591),
    ("rover", "reckless", 64, [4096, 0, 0], 9.9, 4.9504),
    ("waypoints", "main", 64, [4096, 0, 0], 20.0, 9.1562),
    ("waypoints", "both", 64, [4096, 0, 0], 10.0, 6.4885),
    ("waypoints", "either", 64, [4096, 0, 0], 10.0, 2.6677),
    ("climb", "main", 64, [4096, 0, 0], 18.43, 7.7894),
    ("corridor", "main", 64, [4096, 0, 0], 13.42, 6.7171),
];

#[test]
fn maps_match_the_reference_table() {
    for (model, tree, cells, counts, tau, mean_time) in TABLE {
        let summary = example(model).tree(tree).unwrap().summary(&Sampling::new().grid([cells])).unwrap();
        let outcomes = summary.outcomes;
        assert_eq!([outcomes.success, outcomes.failure, outcomes.running], counts, "{model} {tree}");
        assert_eq!(summary.tau, Some(tau), "{model} {tree}");
        assert_abs_diff_eq!(summary.mean_time.unwrap(), mean_time, epsilon = 1e-4);
    }
}

/// bSTAB reports these shares from 10,000 random starts, so each has a standard error of up to 0.005.
#[test]
fn driven_pendulum_has_its_published_basin_stability() {
    for (drive, published) in [(0.5, 0.152), (0.16, 0.483)] {
        let tree = example("driven_pendulum").with_params([("drive", drive)]).unwrap().default_tree();
        let summary = tree.summary(&Sampling::new().samples(4000)).unwrap();
        assert_abs_diff_eq!(summary.success_fraction, published, epsilon = 0.015);
    }
}
