//! Every evaluator of floats must give the same bits.

mod draws;
mod operations;
mod programs;

use fearless_simd::Level;

use super::{LANES, Mask};

/// Each instruction set that this processor has.
fn levels() -> Vec<Level> {
    let best = Level::new();
    let mut levels = vec![best];
    #[cfg(target_arch = "x86_64")]
    levels.extend(best.as_avx2().map(Level::Avx2));
    levels.push(Level::baseline());
    levels.dedup_by_key(|level| std::mem::discriminant(level));
    levels
}

/// The kernels have one loop for whole spans, one for parts of spans and one for a few groups.
fn masks(rng: &mut fastrand::Rng) -> [Mask; 3] {
    [[1.0; 3], [1.0, 0.5, 0.0], [0.04; 3]].map(|shares| {
        let of_spans: Vec<f64> = (0..LANES / 32).map(|_| shares[rng.usize(..3)]).collect();
        let chosen: Vec<bool> = (0..LANES).map(|lane| rng.f64() < of_spans[lane / 32]).collect();
        Mask::from_fn(|lane| chosen[lane])
    })
}

/// No result depends on the sign or payload of a NaN, so all of them count as one.
fn bits(value: f64) -> u64 {
    if value.is_nan() { f64::NAN } else { value }.to_bits()
}
