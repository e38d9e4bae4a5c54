//! Random trees of every node, on which the sampler's lanes must agree with single runs.

use btspace::{Outcome, Sampling};
use fastrand::Rng;

use super::v4;

/// Each with the fewest and the most children that it is given.
const INNER: [(&str, &str, usize, usize); 24] = [
    ("Sequence", "", 2, 3),
    ("AsyncFallback", "", 2, 3),
    ("SequenceWithMemory", "", 2, 3),
    ("ReactiveSequence", "", 2, 3),
    ("ReactiveFallback", "", 2, 3),
    ("Parallel", "success_count='2' failure_count='2'", 2, 3),
    ("ParallelAll", "", 2, 3),
    ("IfThenElse", "", 2, 3),
    ("WhileDoElse", "", 2, 3),
    ("TryCatch", "catch_on_halt='true'", 2, 3),
    ("Repeat", "num_cycles='3'", 1, 1),
    ("RetryUntilSuccessful", "num_attempts='4'", 1, 1),
    ("Timeout", "msec='2000'", 1, 1),
    ("Delay", "delay_msec='1000'", 1, 1),
    ("RunOnce", "", 1, 1),
    ("LoopInt", "queue='1;2' value='{x}'", 1, 1),
    ("PipelineSequence", "", 2, 3),
    ("NonblockingSequence", "", 2, 3),
    ("RecoveryNode", "number_of_retries='3'", 2, 2),
    ("RoundRobin", "", 2, 3),
    ("RoundRobin", "wrap_around='true'", 2, 3),
    ("RateController", "hz='0.5'", 1, 1),
    ("SingleTrigger", "", 1, 1),
    ("Inverter", "", 1, 1),
];
const HOOKS: [&str; 3] = ["_skipIf='seed < 150'", "_while='seed < 900'", "_onHalted='seed = 1009 - seed'"];

/// Each result of `Roll` changes `seed`, which decides the next.
const MODEL: &str = r#"
state.seed = [-0.5, 39.5]
leaf.Roll.args = ["salt"]
leaf.Roll.success = "mod(seed + salt + elapsed, 5) < 2"
leaf.Roll.failure = "mod(seed + salt + elapsed, 5) < 3.5"
leaf.Roll.on_success.seed = "mod(floor(31 * seed + 0.5) + salt, 1009)"
leaf.Roll.on_failure.seed = "mod(floor(17 * seed + 0.5) + salt, 1009)"
"#;

fn node(rng: &mut Rng, depth: usize) -> String {
    let hook = HOOKS.get(rng.usize(..20)).unwrap_or(&"");
    if depth == 0 {
        return format!("<Roll salt='{}' {hook}/>", rng.usize(..100));
    }
    let (tag, ports, fewest, most) = INNER[rng.usize(..INNER.len())];
    let children: String = (0..rng.usize(fewest..=most)).map(|_| node(rng, depth - 1)).collect();
    format!("<{tag} {ports} {hook}>{children}</{tag}>")
}

#[test]
fn lanes_agree_with_single_runs() {
    let (mut rng, mut late_finishes) = (Rng::with_seed(7), 0);
    for _ in 0..60 {
        let root = format!("<Repeat num_cycles='2'><ForceSuccess>{}</ForceSuccess></Repeat>", node(&mut rng, 3));
        let tree = v4(&root).with(MODEL).load().unwrap().default_tree();
        let map = tree.map(&Sampling::new().grid([40])).unwrap();
        let runs = map.outcome.iter().zip(&map.ticks);
        for (seed, (outcome, ticks)) in map.axes()[0].values.iter().zip(runs).step_by(4) {
            let run = tree.simulate(&Sampling::new().at("seed", *seed)).unwrap();
            assert_eq!((*outcome, u64::from(*ticks)), (Some(run.outcome), run.ticks), "{seed} {root}");
            late_finishes += usize::from(run.outcome == Outcome::Success && run.ticks > 0);
        }
    }
    assert!(late_finishes > 200, "{late_finishes}");
}
