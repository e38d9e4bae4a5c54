//! Random models that mostly settle, with all that a proof can trip over: seams, clamps, jumps, memory and disturbances.

use fastrand::Rng;

use crate::Model;

const TERMS: [&str; 12] = [
    "sin(3 * x + y)",
    "cos(2 * y) * x",
    "x * y",
    "y^2 - x^3",
    "abs(x - y)",
    "tanh(4 * y)",
    "hypot(x, y - 0.3)",
    "sign(y) * x",
    "mod(x + y, 0.7)",
    "min(x, y) / (2 + x^2)",
    "if(x > y, x, -y)",
    "atan2(y, 3 + x) * mode",
];

const TREES: [&str; 6] = [
    "Sequence(Approach, Settle)",
    "Sequence(Clear, Fallback(Near, Approach), Settle)",
    "MemorySequence(Approach, Pause, Settle)",
    "Sequence(Clear, Parallel(2, Approach, Settle))",
    "Retry(2, MemorySequence(Pause, Timeout(0.7, Approach), Settle))",
    "MemoryFallback(Sequence(Clear, Approach), MemorySequence(Settle, Repeat(2, Pause)))",
];

/// Its checks are `ends`, `reaches`, `safe`, `safe_until_done` and `calm`. Any of them may be false.
pub fn random_model(seed: u64) -> Model {
    let rng = &mut Rng::with_seed(seed);
    let [drift, coupling, jump] = [(); 3].map(|()| rng.choice(TERMS).unwrap());
    let [x_bounds, y_bounds] = [(); 2].map(|()| rng.choice(["", "", ", wrap = true", ", clamp = true"]).unwrap());
    let (integrator, tree) = (rng.choice(["euler", "rk4"]).unwrap(), TREES[seed as usize % TREES.len()]);
    let mut between = |lo: f64, hi: f64| format!("{:.3}", lo + (hi - lo) * rng.f64());
    let (gust, kick, gain, keep) = (between(0.0, 0.3), between(0.001, 0.03), between(1.0, 4.0), between(0.5, 0.85));
    let (near, settled, edge, far) = (between(0.2, 0.4), between(0.2, 0.4), between(0.7, 1.3), between(0.75, 1.2));
    let (a, b, c, within) = (between(-0.1, 0.1), between(-0.8, 0.8), between(-0.3, 0.3), between(0.6, 2.5));
    let text = format!(
        r#"
        dt = 0.1
        horizon = 4
        integrator = "{integrator}"
        state.x = {{ range = [-1, 1.1]{x_bounds} }}
        state.y = {{ range = [-1.1, 1]{y_bounds} }}
        state.mode.values = [0, 0.1]
        input.u = 0
        disturbance.gust = [-{gust}, {gust}]
        disturbance.kick.values = [0, {kick}, -{kick}]
        plant.rate.y = "u - 0.7 * y + {b} * ({coupling}) + gust"
        leaf.Clear.condition = "hypot(x - 0.2, y) < {edge} + kick"
        leaf.Near.condition = "abs(x) + mode < {near}"
        leaf.Approach = {{ success = "x^2 < {near}^2", next.x = "{keep} * x + {a} * ({drift}) + kick" }}
        leaf.Settle = {{ success = "-{settled} < y + 0.1 * gust <= {settled}", set.u = "clamp(-{gain} * y, -2, 2)" }}
        tree.main = "{tree}"
        check.ends = {{ succeeds = true, from = "x^2 + y^2 <= 0.3", ensures = "abs(y) < 0.7" }}
        check.reaches = {{ reaches = "abs(y) < 0.4 and not acting(Pause)", at.x = [-0.6, 0.6], within = {within} }}
        check.safe = {{ avoids = "abs(y) > {far}", at.y = [-0.7, 0.7], at.x = [-0.7, 0.7] }}
        check.safe_until_done = {{ avoids = "x + y > {far}", from = "x + y < 0.7", during = "run" }}
        check.calm = {{ dwells = 0.3, at.x = [0, 0.6], at.y = [-0.5, 0.5] }}

        [leaf.Pause]
        success = "elapsed >= 0.2"
        rate.x = "{c} * elapsed"
        on_success = {{ mode = "if(mode == 0, 0.1, 0)", y = "y + {c} * ({jump})" }}
        "#
    );
    Model::from_toml(&text).unwrap_or_else(|error| panic!("{error}"))
}
