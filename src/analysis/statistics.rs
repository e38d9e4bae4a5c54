//! Confidence intervals for what is measured on random runs.

/// The normal deviate with 2.5 % beyond it.
pub const Z: f64 = 1.959_963_984_540_054;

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

/// A 95 % interval of a difference of two shares, from paired trials of which some were `gained` and some `lost`.
///
/// It is the adjusted Wald interval of Bonett and Price (2012), which adds one trial of each kind.
pub fn paired_interval(gained: f64, lost: f64, trials: f64) -> [f64; 2] {
    let [up, down] = [gained, lost].map(|count| (count + 1.0) / (trials + 2.0));
    let radius = Z * ((up + down - (up - down).powi(2)) / (trials + 2.0)).sqrt();
    [(up - down - radius).max(-1.0), (up - down + radius).min(1.0)]
}

/// An interval of a probability that may be looked at after every trial: with a chance of at least 1 − `risk`, it
/// holds the truth at all times. So sampling may stop whenever the interval decides a question.
///
/// This is Robbins's method of mixtures (1970). If p is the truth, the likelihood averaged over Jeffreys's prior,
/// divided by that of p, is a martingale with mean 1. By Ville's inequality it ever reaches 1 / `risk` with a chance
/// of at most `risk`. The interval is the p at which it is below that. Nothing is approximated, so it holds near 0 and 1.
pub fn anytime_interval(hits: u64, trials: u64, risk: f64) -> [f64; 2] {
    let lower = |hits: f64, misses: f64| {
        let gamma = libm::lgamma;
        let mixture = gamma(hits + 0.5) + gamma(misses + 0.5) - gamma(hits + misses + 1.0) - 2.0 * gamma(0.5);
        let is_excluded = |p: f64| mixture - hits * libm::log(p) - misses * libm::log1p(-p) >= -libm::log(risk);
        let (mut excluded, mut included) = (0.0, if hits == 0.0 { 0.0 } else { hits / (hits + misses) });
        for _ in 0..if hits == 0.0 { 0 } else { 80 } {
            let middle = f64::midpoint(excluded, included);
            *if is_excluded(middle) { &mut excluded } else { &mut included } = middle;
        }
        excluded
    };
    let (hits, misses) = (hits as f64, (trials - hits) as f64);
    [lower(hits, misses), 1.0 - lower(misses, hits)]
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The chance of each count is carried forward exactly, and the counts whose interval misses p are taken out.
    #[test]
    fn the_anytime_interval_seldom_misses_although_it_is_looked_at_after_every_trial() {
        const RISK: f64 = 0.05;
        let intervals: Vec<Vec<[f64; 2]>> =
            (1..=120).map(|trials| (0..=trials).map(|hits| anytime_interval(hits, trials, RISK)).collect()).collect();
        for p in [0.001, 0.02, 0.3, 0.5, 0.9, 0.995] {
            let mut covered = vec![1.0];
            for intervals in &intervals {
                let earlier = |hits: Option<usize>| hits.and_then(|hits| covered.get(hits)).copied().unwrap_or(0.0);
                let chance = |(hits, [lo, hi]): (usize, &[f64; 2])| {
                    f64::from((*lo..=*hi).contains(&p))
                        * (earlier(hits.checked_sub(1)) * p + earlier(Some(hits)) * (1.0 - p))
                };
                covered = intervals.iter().enumerate().map(chance).collect();
            }
            let missed = 1.0 - covered.iter().sum::<f64>();
            assert!((RISK / 100.0..=RISK).contains(&missed), "{p}: {missed}");
        }
    }
}
