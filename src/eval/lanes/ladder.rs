//! Finds the rung that a value takes on a long chain of comparisons.

use crate::eval::Label;

/// A chain of comparisons of one value. A lane takes the target at the index of the first
/// bound that `value * sign` is below, or the last target if there is none.
#[derive(Clone, Debug)]
pub struct Ladder {
    pub sign: f64,
    pub targets: Vec<Label>,
    /// They rise, and infinities follow them so that a search needs no test for the end.
    bounds: Vec<f64>,
    /// For each of some equal parts of the bounds' range, the lowest rung that a value in it may take.
    lowest_rungs: Vec<u32>,
    parts_per_unit: f64,
    /// A power of two above the number of bounds in any part.
    reach: usize,
}

impl Ladder {
    /// The bounds are finite, and do not fall.
    pub fn new(sign: f64, bounds: Vec<f64>, targets: Vec<Label>) -> Self {
        let parts = 2 * bounds.len();
        let parts_per_unit = parts as f64 / (bounds[bounds.len() - 1] - bounds[0]);
        let mut ladder = Self { sign, targets, bounds, lowest_rungs: vec![0; parts], parts_per_unit, reach: 0 };
        let mut counts = vec![0; parts];
        ladder.bounds.iter().for_each(|bound| counts[ladder.part(*bound)] += 1);
        (1..parts).for_each(|part| ladder.lowest_rungs[part] = ladder.lowest_rungs[part - 1] + counts[part - 1]);
        ladder.reach = (counts.into_iter().fold(0, u32::max) + 1).next_power_of_two() as usize;
        ladder.bounds.resize(ladder.bounds.len() + ladder.reach, f64::INFINITY);
        ladder
    }

    /// This never falls as the value rises, however it rounds. So only the bounds in a value's own part can lie on either side of it.
    #[inline(always)]
    fn part(&self, value: f64) -> usize {
        (((value - self.bounds[0]) * self.parts_per_unit) as u32 as usize).min(self.lowest_rungs.len() - 1)
    }

    /// The index of the target for `value`.
    #[inline(always)]
    pub fn rung(&self, value: f64) -> usize {
        let value = value * self.sign;
        let (mut rung, mut step) = (self.lowest_rungs[self.part(value)] as usize, self.reach / 2);
        while step > 0 {
            rung += std::hint::select_unpredictable(self.bounds[rung + step - 1] <= value, step, 0);
            step /= 2;
        }
        rung.min(self.targets.len() - 1)
    }

    /// The least `value * sign` on a rung, and the least above it.
    #[inline(always)]
    pub fn range(&self, rung: usize) -> [f64; 2] {
        [rung.checked_sub(1).map_or(f64::NEG_INFINITY, |below| self.bounds[below]), self.bounds[rung]]
    }
}

#[cfg(test)]
mod tests {
    use super::{Label, Ladder};

    #[test]
    fn a_rung_counts_the_bounds_that_are_not_above_the_value() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let spread = [0, 1, 4, 1020][rng.usize(..4)];
            let mut bounds: Vec<f64> = (0..rng.usize(1..70))
                .map(|_| f64::from(rng.i32(-9..9)) * 2f64.powi(rng.i32(-spread..=spread)))
                .collect();
            bounds.sort_by(f64::total_cmp);
            let ladder = Ladder::new(1.0, bounds.clone(), (0..=bounds.len()).map(Label).collect());
            let near = bounds.iter().flat_map(|bound| [bound.next_down(), *bound, bound.next_up(), bound * 1.3]);
            for value in near.chain([f64::NEG_INFINITY, f64::INFINITY]) {
                assert_eq!(
                    ladder.rung(value),
                    bounds.iter().filter(|bound| **bound <= value).count(),
                    "{value} {bounds:?}"
                );
            }
        }
    }
}
