//! Confidence intervals for what is measured on random runs.

/// The normal deviate with 2.5 % beyond it.
const Z: f64 = 1.959_963_984_540_054;

/// A 95 % interval of a share, from the hits among a fixed number of independent trials.
///
/// It is Wilson's score interval. That covers too seldom where about one hit is expected, so for one to three hits
/// the lower end is a Poisson bound instead (Brown, Cai and DasGupta, *Interval Estimation for a Binomial
/// Proportion*, 2001), and likewise for misses.
pub fn share_interval(hits: f64, trials: f64) -> [f64; 2] {
    /// The means at which a Poisson count reaches 0, 1, 2 and 3 with a chance of 5 %.
    const POISSON: [f64; 4] = [0.0, 0.0512, 0.355, 0.817];
    let lower = |hits: f64| match POISSON.get(hits as usize) {
        Some(mean) => mean / trials,
        None => (hits + Z * Z / 2.0 - Z * (hits * (trials - hits) / trials + Z * Z / 4.0).sqrt()) / (trials + Z * Z),
    };
    [lower(hits), 1.0 - lower(trials - hits)]
}
