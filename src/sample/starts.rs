//! Numbered starts: a grid, random samples or a list, each with one run or several.

use std::sync::Arc;

use ndarray::Array2;

use super::strata::Strata;
use super::{Disturbances, given};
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
    /// The caller's own states, one in each row, in place of the region's box.
    Given(Arc<Array2<f64>>),
}

#[derive(Clone, Debug)]
enum Layout {
    /// The cells of each variable; 1 for a pinned one. The last variable varies fastest.
    Grid(Vec<usize>),
    Samples(Strata),
    Given(Arc<Array2<f64>>),
    /// States, one after another, and the [`repeat`](Starts::repeat) of each.
    List(Vec<f64>, Vec<u64>),
}

/// Candidate runs, by index. The runs from one start come together. Those where `from` fails are skipped when they are rolled out.
#[derive(Clone, Debug)]
pub struct Starts {
    pub extents: Vec<Extent>,
    pub from: Option<ExprId>,
    layout: Layout,
    /// The number of starts.
    count: u64,
    /// The runs from each.
    runs: u64,
    /// Whether no two starts are the same state.
    are_distinct: bool,
    /// Whether a run's draws depend on its index alone, and not on its state.
    draws_by_index: bool,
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
            Density::Samples(count) => (Layout::Samples(Strata::new(*count, dimensions(&region.extents), 0)), *count),
            Density::Given(states) if states.nrows() == 0 => {
                return Err(Error::new("at least one start must be given"));
            }
            Density::Given(states) => {
                model.refuse_unfit_rows(states.view())?;
                let around = Region::new(given::extents(model, states.view()), region.from);
                return Ok(Self::of(&around, Layout::Given(states.clone()), states.nrows() as u64));
            }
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
            _ => Ok(Self::of(region, layout, count)),
        }
    }

    fn of(region: &Region, layout: Layout, count: u64) -> Self {
        // Floats tell the parts of a range apart if each holds very many of them.
        let is_resolved = |extent: &Extent, parts: u64| match extent {
            Extent::Range([lo, hi]) => {
                (hi.value - lo.value) / parts as f64 > 1e-10 * lo.value.abs().max(hi.value.abs())
            }
            _ => false,
        };
        let are_distinct = match &layout {
            Layout::Grid(cells) => (region.extents.iter().zip(cells))
                .all(|(extent, cells)| discrete_count(extent).is_some() || is_resolved(extent, *cells as u64)),
            Layout::Samples(_) => region.extents.iter().any(|extent| is_resolved(extent, count)),
            Layout::Given(_) | Layout::List(..) => false,
        };
        Self {
            extents: region.extents.clone(),
            from: region.from,
            layout,
            count,
            runs: 1,
            are_distinct,
            draws_by_index: false,
        }
    }

    /// Starts that are each uniform over the whole region, so that sampling may stop after any number of them.
    pub fn independent(region: &Region, count: u64, seed: u64) -> Self {
        let layout = Layout::Samples(Strata::none(dimensions(&region.extents), seed));
        Self { are_distinct: false, ..Self::of(region, layout, count) }
    }

    /// These starts, with so many runs from each.
    pub fn with_runs(self, runs: u64) -> Result<Self> {
        match self.count.saturating_mul(runs) {
            0 => Err(Error::new("each start needs at least one run")),
            all if all > limits::POINTS => {
                let error = Error::new(format!("that is more than {} runs, which is the limit", limits::POINTS));
                Err(error.hint("take fewer starts, or fewer runs from each"))
            }
            _ => Ok(Self { runs, ..self }),
        }
    }

    /// These starts, with draws that stay the same when the region moves.
    pub fn drawing_by_index(self) -> Self {
        Self { draws_by_index: true, are_distinct: false, ..self }
    }

    /// These starts, with samples drawn from `seed`.
    pub fn seeded(mut self, seed: u64) -> Self {
        if let Layout::Samples(strata) = &mut self.layout {
            *strata = Strata::new(self.count, dimensions(&self.extents), seed);
        }
        self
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
        let layout = Layout::List(states.concat(), (0..states.len() as u64).collect());
        Self { from: None, ..Self::of(region, layout, states.len() as u64) }
    }

    /// Some of these runs, each with the draws that it has here.
    pub fn subset(&self, indices: &[u64]) -> Self {
        let states = indices.iter().flat_map(|index| self.state(*index)).collect();
        let layout = Layout::List(states, indices.iter().map(|index| self.repeat(*index)).collect());
        Self { extents: self.extents.clone(), from: None, layout, count: indices.len() as u64, runs: 1, ..*self }
    }

    /// The number of runs.
    pub fn count(&self) -> u64 {
        self.count * self.runs
    }

    /// The number of starts.
    pub fn points(&self) -> u64 {
        self.count
    }

    pub fn runs_each(&self) -> u64 {
        self.runs
    }

    /// How many runs in a row share a random start, and so are not independent of each other.
    pub fn cluster(&self) -> u64 {
        if self.grid().is_none() && !self.are_given() && dimensions(&self.extents) > 0 { self.runs } else { 1 }
    }

    /// What tells a run from the others that start in the same state.
    ///
    /// It is 0 for the first run from a start that no other equals, so `simulate` can repeat that run from its state alone.
    fn repeat(&self, index: u64) -> u64 {
        match &self.layout {
            Layout::List(_, repeats) => repeats[index as usize],
            _ if self.are_distinct => index % self.runs,
            _ => index,
        }
    }

    /// The key of a run's draws.
    pub fn key(&self, disturbances: &Disturbances, index: u64) -> u64 {
        self.key_at(disturbances, index, &self.state(index))
    }

    /// The same, for a caller that has the run's state at hand.
    pub(super) fn key_at(&self, disturbances: &Disturbances, index: u64, state: &[f64]) -> u64 {
        disturbances.key(if self.draws_by_index { &[] } else { state }, self.repeat(index))
    }

    /// The number of values in a start.
    pub fn width(&self) -> usize {
        match &self.layout {
            Layout::List(states, _) if self.count > 0 => states.len() / self.count as usize,
            _ => self.extents.len(),
        }
    }

    /// Whether the caller listed them, so that they stand for no region.
    pub fn are_given(&self) -> bool {
        matches!(self.layout, Layout::Given(_))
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
        let index = if self.runs == 1 { index } else { index / self.runs };
        match &self.layout {
            Layout::Grid(shape) => {
                let mut rest = index;
                for ((value, extent), cells) in state.iter_mut().zip(&self.extents).zip(shape).rev() {
                    *value = Self::cell_centre(extent, (rest % *cells as u64) as usize, *cells);
                    rest /= *cells as u64;
                }
            }
            Layout::Samples(strata) => {
                let mut point = strata.point(index);
                let mut fraction = || point.next().unwrap_or_default();
                for (value, extent) in state.iter_mut().zip(&self.extents) {
                    *value = match extent {
                        Extent::Pinned(pinned) => pinned.value,
                        Extent::Range([lo, hi]) => lo.value + fraction() * (hi.value - lo.value),
                        Extent::Values(values) => values[(fraction() * values.len() as f64) as usize].value,
                    };
                }
            }
            Layout::Given(states) => {
                state.iter_mut().zip(states.row(index as usize)).for_each(|(to, from)| *to = *from)
            }
            Layout::List(states, _) => state.copy_from_slice(&states[index as usize * state.len()..][..state.len()]),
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

/// The number of variables that are not pinned.
fn dimensions(extents: &[Extent]) -> usize {
    extents.iter().filter(|extent| !matches!(extent, Extent::Pinned(_))).count()
}
