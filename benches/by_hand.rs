//! Three example models as plain scalar Rust, the way one would write them without btspace.

use std::f64::consts::{PI, TAU};

/// The number of runs that succeed, and the ticks of all runs together.
#[derive(Clone, Copy, Debug, Default)]
pub struct Work {
    pub successes: u64,
    pub ticks: u64,
}

/// Runs `run` from each cell centre of a square grid. It returns the ticks taken and whether it succeeded.
fn over_grid(cells: usize, [xs, ys]: [[f64; 2]; 2], run: impl Fn(f64, f64) -> (u64, bool)) -> Work {
    let centre = |[lo, hi]: [f64; 2], cell: usize| lo + (cell as f64 + 0.5) * (hi - lo) / cells as f64;
    let mut work = Work::default();
    for (i, j) in (0..cells).flat_map(|i| (0..cells).map(move |j| (i, j))) {
        let (ticks, succeeded) = run(centre(xs, i), centre(ys, j));
        work.ticks += ticks;
        work.successes += u64::from(succeeded);
    }
    work
}

fn pendulum(mut th: f64, mut w: f64) -> (u64, bool) {
    for tick in 0..=2000 {
        if th.abs() < 0.05 && w.abs() < 0.1 {
            return (tick, true);
        }
        let (sin, cos) = th.sin_cos();
        let wanted = if cos > 0.9 { -30.0 * th - 8.0 * w } else { -2.0 * w * (w * w / 2.0 + 9.81 * (cos - 1.0)) };
        (th, w) = (th + 0.01 * w, w + 0.01 * (9.81 * sin - 0.1 * w + wanted.clamp(-5.0, 5.0)));
        if !(-PI..PI).contains(&th) {
            th -= TAU * ((th + PI) / TAU).floor();
        }
    }
    (2000, false)
}

fn climb(mut x: f64, mut z: f64) -> (u64, bool) {
    for tick in 0..=3000 {
        match z {
            _ if z >= 0.48 && x <= 0.0 => return (tick, true),
            _ if z >= 0.48 => x -= 0.001,
            _ if z >= 0.3 => z += 0.0005,
            _ => z += 0.0003,
        }
    }
    (3000, false)
}

/// Each stage's end, speed, decay and drift.
fn corridor_stages() -> [[f64; 4]; 64] {
    std::array::from_fn(|index| {
        let stage = index as i32 + 1;
        let thousandths =
            [40 + stage % 17, 900 + stage, 4 * ((7 * stage) % 11 - 5)].map(|count| f64::from(count) / 1000.0);
        [stage.into(), thousandths[0], thousandths[1], thousandths[2]]
    })
}

fn corridor(stages: &[[f64; 4]], mut x: f64, mut y: f64) -> (u64, bool) {
    for tick in 0..=2000 {
        let Some([_, speed, decay, drift]) = stages.iter().find(|stage| x < stage[0]) else { return (tick, true) };
        (x, y) = (x + speed + 0.01 * y, decay * y + drift);
    }
    (2000, false)
}

/// Maps the example model of this name on a grid.
pub fn map(model: &str, cells: usize) -> Work {
    match model {
        "pendulum" => over_grid(cells, [[-PI, PI], [-8.0, 8.0]], pendulum),
        "climb" => over_grid(cells, [[0.0, 0.5], [0.0, 0.55]], climb),
        "corridor" => {
            let stages = corridor_stages();
            over_grid(cells, [[0.0, 64.0], [-1.0, 1.0]], |x, y| corridor(&stages, x, y))
        }
        _ => panic!("no loop is written for {model}"),
    }
}
