//! Random runs are independent, and their intervals cover.

use approx::assert_abs_diff_eq;
use btspace::{Sampling, Vary};

use crate::support::model;

/// It succeeds with the chance (1 − 0.2³) · 0.95 · (1 − 0.3 · 0.1) = 0.914128.
const PICK_AND_PLACE: &str = "dt = 0.5\nhorizon = 60\nparams.p_pick = 0.8
    disturbance = { u1 = [0, 1], u2 = [0, 1], u3 = [0, 1], u4 = [0, 1] }
    leaf.Try = { args = ['T', 'p', 'u'], success = 'elapsed >= T and u < p', failure = 'elapsed >= T' }
    tree.main = 'MemorySequence(Retry(3, Try(2, p_pick, u1)), Try(3, 0.95, u2), MemoryFallback(Try(1, 0.7, u3), Try(4, 0.9, u4)))'";

#[test]
fn equal_starts_do_not_share_their_draws() {
    let sampling = Sampling::new().seed(1).samples(20_000);
    for state in ["", "state.on.values = [false, true]", "state.x = [1, 1.0000000000000004]"] {
        let model = model(&format!("{PICK_AND_PLACE}\n{state}"));
        let tree = model.default_tree();
        let summaries = [
            tree.summary(&sampling).unwrap(),
            model.compare(&[], &sampling).unwrap().trees.remove(0).summary,
            tree.sweep(&[Vary::values("p_pick", [0.8])], &sampling).unwrap().rows.remove(0).summary,
        ];
        // That is four standard errors.
        summaries.iter().for_each(|summary| assert_abs_diff_eq!(summary.success_fraction, 0.914128, epsilon = 0.008));
    }
}

#[test]
fn unfinished_runs_are_followed_with_their_own_draws() {
    // A run that is still going after its first tick has drawn `stuck` and stays so.
    let model = model(
        "dt = 1\nhorizon = 2\nstate.stuck = { values = [false, true], start = false }\ndisturbance.u = [0, 1]\ntree.main = 'A'
         leaf.A = { success = 'not stuck and u < 0.5', next.stuck = 'true' }",
    );
    let longer = model.default_tree().summary(&Sampling::new().seed(1).samples(500)).unwrap().longer_runs.unwrap();
    assert_eq!((longer.outcomes.success, longer.outcomes.running), (0, 64));
}

#[test]
fn the_interval_of_samples_covers_the_true_share() {
    // Stripes that a golden-ratio sequence would step in time with, a thin slice, and a disc.
    let regions =
        [("mod(610 * x, 1) < 0.5", 0.5), ("x < 0.001", 0.001), ("hypot(x, y) < 1", std::f64::consts::FRAC_PI_4)];
    for (region, share) in regions {
        let text =
            format!("dt = 1\nstate = {{ x = [0, 1], y = [0, 1] }}\nleaf.A.condition = '{region}'\ntree.main = 'A'");
        let tree = model(&text).default_tree();
        let covers = |seed: &u64| {
            let [lo, hi] = tree.summary(&Sampling::new().samples(170).seed(*seed)).unwrap().success_interval.unwrap();
            (lo..=hi).contains(&share)
        };
        assert!((0..400).filter(covers).count() >= 368, "{region}");
    }
}

#[test]
fn samples_are_spread_evenly() {
    let tree =
        model("dt = 1\nstate = { x = [0, 4], y = [0, 4] }\nleaf.A.condition = 'x < y'\ntree.main = 'A'").default_tree();
    let axes = tree.map(&Sampling::new().samples(16)).unwrap().axes();
    let cells = axes[0].values.iter().zip(&axes[1].values).map(|(x, y)| (*x as u8, *y as u8));
    assert_eq!(cells.collect::<std::collections::BTreeSet<_>>().len(), 16);
}
