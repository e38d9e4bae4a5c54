//! Numbered starts: a grid, a low-discrepancy sequence or a list.

use crate::error::{Error, Result};
use crate::expr::ExprId;
use crate::limits;
use crate::model::{Extent, Model, Region};

/// How to spread starts over a region.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Density {
    /// A grid of about [`Starts::DEFAULT_POINTS`], or as many samples where that would be too coarse.
    #[default]
    Automatic,
    /// Cells along each continuous axis, or one number for all.
    Grid(Vec<usize>),
    Samples(u64),
}

#[derive(Clone, Debug)]
enum Layout {
    /// The cells of each variable; 1 for a pinned one. The last variable varies fastest.
    Grid(Vec<usize>),
    /// The step of each variable, as a fraction of 2⁶⁴.
    Sequence(Vec<u64>),
    /// States, one after another.
    List(Vec<f64>),
}

/// Candidate starts, by index. Those where `from` fails are skipped when they are rolled out.
#[derive(Clone, Debug)]
pub struct Starts {
    pub extents: Vec<Extent>,
    pub from: Option<ExprId>,
    layout: Layout,
    count: u64,
}

impl Starts {
    pub const DEFAULT_POINTS: u64 = 1 << 16;
    /// The fewest and the most cells along an axis of an automatic grid.
    const AUTOMATIC_CELLS: [usize; 2] = [12, 4096];

    pub fn new(model: &Model, region: &Region, density: &Density) -> Result<Self> {
        let is_continuous = |extent: &&Extent| matches!(extent, Extent::Range(_));
        let continuous = region.extents.iter().filter(is_continuous).count();
        let (layout, count) = match density {
            Density::Automatic => return Self::new(model, region, &Self::automatic(region, Self::DEFAULT_POINTS)),
            Density::Samples(count) => (Layout::Sequence(sequence_steps(&region.extents)), *count),
            Density::Grid(cells) if cells.len() != 1 && cells.len() != continuous => {
                let names: Vec<&str> = model
                    .variable_names()
                    .into_iter()
                    .zip(&region.extents)
                    .filter(|(_, extent)| is_continuous(extent))
                    .map(|pair| pair.0)
                    .collect();
                let error = Error::new(format!(
                    "the grid has {} sizes, but there are {continuous} continuous axes",
                    cells.len()
                ));
                return Err(error.hint(format!("give one size for all, or one for each of: {}", names.join(", "))));
            }
            Density::Grid(cells) => {
                let mut sizes = cells.iter().copied().cycle();
                let shape: Vec<usize> = region
                    .extents
                    .iter()
                    .map(|extent| discrete_count(extent).or_else(|| sizes.next()).unwrap_or(0))
                    .collect();
                let count = shape.iter().fold(1, |count: u64, cells| count.saturating_mul(*cells as u64));
                (Layout::Grid(shape), count)
            }
        };
        match count {
            0 => Err(Error::new("a grid or a sample needs at least one point")),
            _ if count > limits::POINTS => {
                let error = Error::new(format!("that is more than {} starts, which is the limit", limits::POINTS));
                Err(error.hint("use a coarser grid, fix some variables, or take samples"))
            }
            _ => Ok(Self { extents: region.extents.clone(), from: region.from, layout, count }),
        }
    }

    /// A grid of at most `points`, or that many samples where the grid would be too coarse.
    pub fn automatic(region: &Region, points: u64) -> Density {
        let [fewest, most] = Self::AUTOMATIC_CELLS;
        let size = |cells: usize| {
            region
                .extents
                .iter()
                .fold(1, |count: u64, extent| count.saturating_mul(discrete_count(extent).unwrap_or(cells) as u64))
        };
        (fewest..=most)
            .take_while(|cells| size(*cells) <= points)
            .last()
            .map_or(Density::Samples(points), |cells| Density::Grid(vec![cells]))
    }

    /// These states, whether or not `from` holds there. All may go on with values for a machine's memory.
    pub fn list(region: &Region, states: &[Vec<f64>]) -> Self {
        Self {
            extents: region.extents.clone(),
            from: None,
            layout: Layout::List(states.concat()),
            count: states.len() as u64,
        }
    }

    pub fn count(&self) -> u64 {
        self.count
    }

    /// The number of values in a start.
    pub fn width(&self) -> usize {
        match &self.layout {
            Layout::List(states) if self.count > 0 => states.len() / self.count as usize,
            _ => self.extents.len(),
        }
    }

    /// The cells along each variable of a grid; 1 for a pinned one.
    pub fn grid(&self) -> Option<&[usize]> {
        if let Layout::Grid(cells) = &self.layout { Some(cells) } else { None }
    }

    pub fn state(&self, index: u64) -> Vec<f64> {
        let mut state = vec![0.0; self.width()];
        self.write_state(index, &mut state);
        state
    }

    #[inline]
    pub fn write_state(&self, index: u64, state: &mut [f64]) {
        match &self.layout {
            Layout::Grid(shape) => {
                let mut rest = index;
                for ((value, extent), cells) in state.iter_mut().zip(&self.extents).zip(shape).rev() {
                    *value = Self::cell_centre(extent, (rest % *cells as u64) as usize, *cells);
                    rest /= *cells as u64;
                }
            }
            Layout::Sequence(steps) => {
                for ((value, extent), step) in state.iter_mut().zip(&self.extents).zip(steps) {
                    let fraction = (step.wrapping_mul(index).wrapping_add(1 << 63) >> 11) as f64 / (1u64 << 53) as f64;
                    *value = match extent {
                        Extent::Pinned(pinned) => pinned.value,
                        Extent::Range([lo, hi]) => lo.value + fraction * (hi.value - lo.value),
                        Extent::Values(values) => values[(fraction * values.len() as f64) as usize].value,
                    };
                }
            }
            Layout::List(states) => state.copy_from_slice(&states[index as usize * state.len()..][..state.len()]),
        }
    }

    /// The value of a variable in one of `cells` cells along its axis.
    #[inline]
    pub fn cell_centre(extent: &Extent, cell: usize, cells: usize) -> f64 {
        match extent {
            Extent::Pinned(pinned) => pinned.value,
            Extent::Range([lo, hi]) => lo.value + (cell as f64 + 0.5) * (hi.value - lo.value) / cells as f64,
            Extent::Values(values) => values[cell].value,
        }
    }
}

fn discrete_count(extent: &Extent) -> Option<usize> {
    match extent {
        Extent::Pinned(_) => Some(1),
        Extent::Range(_) => None,
        Extent::Values(values) => Some(values.len()),
    }
}

/// The steps of an additive recurrence: the powers of 1/φ, where φ solves φ^(d+1) = φ + 1 in d
/// dimensions. With d = 1 that is the golden ratio.
fn sequence_steps(extents: &[Extent]) -> Vec<u64> {
    let is_free = |extent: &Extent| !matches!(extent, Extent::Pinned(_));
    let dimensions = extents.iter().filter(|extent| is_free(extent)).count();
    // Bisection uses no library function, so the steps are the same on every platform.
    let (mut low, mut high) = (1.0f64, 2.0f64);
    for _ in 0..60 {
        let middle = 0.5 * (low + high);
        if (0..=dimensions).map(|_| middle).product::<f64>() < middle + 1.0 { low = middle } else { high = middle }
    }
    let mut step = 1.0;
    let mut next = || {
        step /= low;
        (step * 2f64.powi(64)) as u64
    };
    extents.iter().map(|extent| if is_free(extent) { next() } else { 0 }).collect()
}
