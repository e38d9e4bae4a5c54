//! The sampler on one thread, beside plain scalar Rust on the same grids.

mod by_hand;

use std::hint::black_box;
use std::time::{Duration, Instant};

use btspace::{Model, Sampling};
use criterion::{Criterion, Throughput};

const CELLS: usize = 256;

/// Runs `work` so many times, and keeps the shortest time that one run has taken.
fn timed<T>(runs: u64, shortest: &mut Duration, work: impl Fn() -> T) -> Duration {
    let once = |_| {
        let started = Instant::now();
        black_box(work());
        let taken = started.elapsed();
        *shortest = taken.min(*shortest);
        taken
    };
    (0..runs).map(once).sum()
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    rayon::ThreadPoolBuilder::new().num_threads(1).build_global()?;
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    for name in ["pendulum", "climb", "corridor"] {
        let tree = Model::load(format!("{}/examples/models/{name}.toml", env!("CARGO_MANIFEST_DIR")))?.default_tree();
        let sampling = Sampling::new().grid([CELLS]);
        let (work, map) = (by_hand::map(name, CELLS), tree.map(&sampling)?);
        let ticks: u64 = map.ticks.iter().map(|ticks| u64::from(*ticks)).sum();
        // The two round their sines differently, which moves a few runs by a tick.
        assert!(work.successes == map.summary.outcomes.success && ticks.abs_diff(work.ticks) <= ticks / 10_000);

        let [mut scalar, mut lanes] = [Duration::MAX; 2];
        let mut group = criterion.benchmark_group(name);
        group.throughput(Throughput::Elements(ticks));
        group.bench_function("scalar", |bencher| {
            bencher.iter_custom(|runs| timed(runs, &mut scalar, || by_hand::map(name, black_box(CELLS))))
        });
        group.bench_function("btspace", |bencher| {
            bencher.iter_custom(|runs| timed(runs, &mut lanes, || tree.summary(&sampling)))
        });
        group.finish();
        if scalar.max(lanes) < Duration::MAX {
            println!("{name}: btspace is {:.1} times as fast as scalar Rust\n", scalar.div_duration_f64(lanes));
        }
    }
    chance(&mut criterion)
}

/// A million runs of a tree whose four actions fail by chance.
fn chance(criterion: &mut Criterion) -> Result<(), Box<dyn std::error::Error>> {
    const RUNS: u64 = 1_000_000;
    let tree =
        Model::load(format!("{}/examples/models/pick_and_place.toml", env!("CARGO_MANIFEST_DIR")))?.default_tree();
    let sampling = Sampling::new().runs(RUNS);
    assert!((tree.summary(&sampling)?.success_fraction - 0.914128).abs() < 0.001);
    let mut group = criterion.benchmark_group("pick_and_place");
    group.throughput(Throughput::Elements(RUNS));
    group.bench_function("btspace", |bencher| bencher.iter(|| tree.summary(&sampling)));
    group.finish();
    Ok(())
}
