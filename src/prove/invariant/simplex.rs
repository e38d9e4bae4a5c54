//! Small dense linear programs with bounded variables, by the dual simplex method (Lemke, 1954).
//!
//! One is solved for each box of a search, with a few rows, so setting it up must cost next to nothing.

const TINY: f64 = 1e-11;

/// Maximise `gains · y` subject to `rows · y ≤ limits`, with each y in its `ranges`.
#[derive(Default)]
pub struct LinearProgram {
    pub gains: Vec<f64>,
    pub ranges: Vec<[f64; 2]>,
    rows: Vec<f64>,
    limits: Vec<f64>,
}

pub struct Optimum {
    /// `None` if no point meets the rows.
    pub point: Option<Vec<f64>>,
    /// For each row, its price at the optimum, or its weight in a sum of rows that no point meets.
    pub multipliers: Vec<f64>,
}

impl LinearProgram {
    pub fn new(gains: Vec<f64>, ranges: Vec<[f64; 2]>) -> Self {
        Self { gains, ranges, ..Self::default() }
    }

    /// A row that is too short ends in zeros. It should be scaled to a size of about 1.
    pub fn require(&mut self, row: impl IntoIterator<Item = f64>, limit: f64) {
        self.rows.extend(row.into_iter().chain(std::iter::repeat(0.0)).take(self.gains.len()));
        self.limits.push(limit);
    }

    /// Ends at the optimum, at a row that cannot be met, or with the point that it has after many pivots.
    pub fn solve(self) -> Optimum {
        let (n, m) = (self.gains.len(), self.limits.len());
        // Variable n + i is the slack of row i. Each basic variable changes by its row of `table` times the others.
        let range = |variable: usize| self.ranges.get(variable).copied().unwrap_or([0.0, f64::INFINITY]);
        let mut table: Vec<f64> = self.rows.iter().map(|each| -each).collect();
        let (mut basic, mut others): (Vec<usize>, Vec<usize>) = ((n..n + m).collect(), (0..n).collect());
        // Unequal gains keep the pivots from going round in a circle.
        let nudged = |(j, gain): (usize, &f64)| gain + (1e-13 * (1.0 + j as f64 / n as f64)).copysign(*gain);
        let mut gains: Vec<f64> = self.gains.iter().enumerate().map(nudged).collect();
        let mut values: Vec<f64> = (0..n).map(|j| range(j)[usize::from(gains[j] > 0.0)]).collect();
        for (i, limit) in self.limits.iter().enumerate() {
            values.push(limit + table[i * n..][..n].iter().zip(&values).map(|(a, y)| a * y).sum::<f64>());
        }
        let mut multipliers = vec![0.0; m];
        for _ in 0..20 + 6 * (n + m) {
            let shortfall =
                |variable: usize| values[variable].clamp(range(variable)[0], range(variable)[1]) - values[variable];
            let worst = (0..m).map(|row| (row, shortfall(basic[row]))).max_by(|a, b| a.1.abs().total_cmp(&b.1.abs()));
            let Some((row, needed)) = worst.filter(|worst| worst.1.abs() > TINY) else { break };
            let pivots = table[row * n..][..n].to_vec();
            let helps = |k: &usize| {
                let can_rise = values[others[*k]] < range(others[*k])[1];
                pivots[*k] * needed.signum() * if can_rise { 1.0 } else { -1.0 } > TINY
            };
            let costs = (0..n).filter(helps).map(|k| (k, (gains[k] / pivots[k]).abs()));
            let Some((column, _)) = costs.min_by(|a, b| a.1.total_cmp(&b.1)) else {
                let weights = others.iter().zip(&pivots).map(|(variable, pivot)| (*variable, -pivot * needed.signum()));
                for (variable, weight) in weights.chain([(basic[row], 1.0)]).filter(|each| each.0 >= n) {
                    multipliers[variable - n] = weight.max(0.0);
                }
                return Optimum { point: None, multipliers };
            };
            let (pivot, leaving) = (pivots[column], basic[row]);
            values[others[column]] += needed / pivot;
            (0..m).for_each(|i| values[basic[i]] += table[i * n + column] * needed / pivot);
            values[leaving] = range(leaving)[usize::from(needed < 0.0)];
            for line in table.chunks_exact_mut(n).chain([gains.as_mut_slice()]) {
                let factor = line[column] / pivot;
                line.iter_mut().zip(&pivots).for_each(|(each, by)| *each -= factor * by);
                line[column] = factor;
            }
            table[row * n..][..n].iter_mut().zip(&pivots).for_each(|(each, old)| *each = -old / pivot);
            table[row * n + column] = 1.0 / pivot;
            std::mem::swap(&mut basic[row], &mut others[column]);
        }
        for (variable, gain) in others.iter().zip(&gains).filter(|each| *each.0 >= n) {
            multipliers[variable - n] = (-gain).max(0.0);
        }
        values.truncate(n);
        Optimum { point: Some(values), multipliers }
    }
}

#[cfg(test)]
mod tests {
    use approx::assert_abs_diff_eq;

    use super::*;

    fn corner(more: Option<([f64; 2], f64)>) -> Optimum {
        let mut program = LinearProgram::new(vec![3.0, 2.0], vec![[0.0, 10.0]; 2]);
        for (row, limit) in [([1.0, 1.0], 4.0), ([1.0, -1.0], 2.0)].into_iter().chain(more) {
            program.require(row, limit);
        }
        program.solve()
    }

    #[test]
    fn it_finds_the_corner_and_its_prices() {
        // The rows meet at (3, 1), and 2.5 (1, 1) + 0.5 (1, −1) = (3, 2).
        let Optimum { point, multipliers } = corner(None);
        assert_abs_diff_eq!(point.unwrap()[..], [3.0, 1.0][..], epsilon = 1e-9);
        assert_abs_diff_eq!(multipliers[..], [2.5, 0.5][..], epsilon = 1e-9);
    }

    #[test]
    fn it_names_the_rows_that_contradict_each_other() {
        let Optimum { point, multipliers } = corner(Some(([-1.0, -1.0], -5.0)));
        assert!(point.is_none());
        assert!(multipliers[0] > 0.0 && 4.0 * multipliers[0] + 2.0 * multipliers[1] < 5.0 * multipliers[2]);
    }
}
