//! Pictures of values that belong to starts, over at most two of the variables.

use ndarray::Array2;

use crate::caller::CallOption;
use crate::error::{Error, Result};
use crate::expr::Constant;
use crate::model::{Extent, Model, Region, ResolvedVariable};
use crate::sample::{Density, Starts};

/// Sorts starts into the cells of a picture. Its arrays are indexed `[x, y]`, and a missing axis has one cell.
///
/// To show all starts, [`gather`](Self::gather) their values. To show a cut through them, roll out the
/// `starts` of a [`slice`](Self::slice) and gather those. `render` adds `panel` and `caption`.
#[derive(Clone, Debug)]
pub struct Plane {
    pub starts: Starts,
    /// The state variables.
    pub variables: Vec<ResolvedVariable>,
    /// The variables across and up: two, unless fewer vary or only one was chosen.
    pub axes: Vec<usize>,
    pub shape: [usize; 2],
}

impl Plane {
    /// About the pixels across a panel.
    pub const MOST_CELLS: usize = 720;
    /// Enough that few cells stay empty.
    const SAMPLES_IN_A_CELL: f64 = 3.0;

    /// Over the `chosen` variables, or else the first two that vary, continuous ones first.
    pub fn new(model: &Model, starts: &Starts, chosen: &[String]) -> Result<Self> {
        Ok(Self::over(model, starts.clone(), axes(model, &starts.extents, chosen)?))
    }

    fn over(model: &Model, starts: Starts, axes: Vec<usize>) -> Self {
        let values = |axis: &usize| match &starts.extents[*axis] {
            Extent::Values(values) => Some(values.len()),
            _ => None,
        };
        let continuous = axes.iter().filter(|axis| values(axis).is_none()).count();
        // The worst over a hidden variable shows only if a cell has samples all along it.
        let free = starts.extents.iter().filter(|extent| !matches!(extent, Extent::Pinned(_))).count();
        let in_a_cell = Self::SAMPLES_IN_A_CELL * 5f64.powi((free - axes.len()).min(2) as i32);
        let room = starts.points() as f64 / in_a_cell / axes.iter().filter_map(values).product::<usize>() as f64;
        let bins = if continuous == 2 { room.sqrt() } else { room } as usize;
        let cells = |axis: &usize| {
            values(axis).unwrap_or_else(|| starts.grid().map_or(bins, |grid| grid[*axis]).clamp(1, Self::MOST_CELLS))
        };
        let shape = [0, 1].map(|side| axes.get(side).map_or(1, cells));
        Self { variables: model.state().to_vec(), starts, axes, shape }
    }

    /// The same axes with `cells` along each continuous one, and every other variable held as in `through`.
    /// Every cell has one start, whether or not `from` holds there.
    pub fn slice(&self, model: &Model, through: &[f64], cells: usize) -> Self {
        let extent = |(variable, extent): (usize, &Extent)| match self.axes.contains(&variable) {
            true => extent.clone(),
            false => Extent::Pinned(Constant { value: through[variable], bounds: None }),
        };
        let region = Region::new(self.starts.extents.iter().enumerate().map(extent).collect(), None);
        let starts = Starts::new(model, &region, &Density::Grid(vec![cells.clamp(1, Self::MOST_CELLS)]));
        Self::over(model, starts.expect("a picture is within the limit on starts"), self.axes.clone())
    }

    /// The middle of each range of the starts, and the first value of each discrete variable.
    pub fn middle(&self) -> Vec<f64> {
        self.starts.extents.iter().map(|extent| Starts::cell_centre(extent, 0, 1)).collect()
    }

    /// The index of the start in a cell of a [`slice`](Self::slice).
    pub fn start_in(&self, [x, y]: [usize; 2]) -> u64 {
        (if self.axes.is_sorted() { x * self.shape[1] + y } else { y * self.shape[0] + x }) as u64
    }

    /// The values of the starts, in their order, by cell. `combine` joins those that share one.
    pub fn gather<T: Clone>(
        &self,
        values: impl IntoIterator<Item = Option<T>>,
        combine: impl Fn(T, T) -> T,
    ) -> Array2<Option<T>> {
        let mut cells = Array2::from_elem(self.shape, None);
        let mut state = self.middle();
        for (index, value) in (0..self.starts.count()).zip(values) {
            let Some(value) = value else { continue };
            self.starts.write_state(index, &mut state);
            if let Some(cell) = self.cell(&state) {
                let cell: &mut Option<T> = &mut cells[cell];
                *cell = Some(match cell.take() {
                    Some(earlier) => combine(earlier, value),
                    None => value,
                });
            }
        }
        cells
    }

    /// The cell that holds a state, unless that lies outside the picture.
    pub fn cell(&self, state: &[f64]) -> Option<[usize; 2]> {
        let point = self.point(state);
        let along = |side: usize| {
            let ([lo, hi], cells) = (self.edges(side), self.shape[side]);
            let share = (point[side] - lo) / (hi - lo);
            (0.0..=1.0).contains(&share).then(|| ((share * cells as f64) as usize).min(cells - 1))
        };
        Some([along(0)?, along(1)?])
    }

    /// Where a state is drawn. A discrete axis has its values at 0, 1, 2, …, and a missing axis is 0.
    pub fn point(&self, state: &[f64]) -> [f64; 2] {
        [0, 1].map(|side| match self.axes.get(side).map(|axis| (&self.starts.extents[*axis], state[*axis])) {
            Some((Extent::Values(values), value)) => {
                values.iter().position(|each| each.value == value).map_or(f64::NAN, |at| at as f64)
            }
            Some((_, value)) => value,
            None => 0.0,
        })
    }

    /// Where the middle of a cell is drawn.
    pub fn centre(&self, cell: [usize; 2]) -> [f64; 2] {
        [0, 1].map(|side| {
            let [lo, hi] = self.edges(side);
            lo + (cell[side] as f64 + 0.5) * (hi - lo) / self.shape[side] as f64
        })
    }

    /// Where the picture begins and ends, across (side 0) or up (side 1).
    pub fn edges(&self, side: usize) -> [f64; 2] {
        match self.axes.get(side).map(|axis| &self.starts.extents[*axis]) {
            Some(Extent::Range(ends)) => ends.map(|end| end.value),
            _ => [-0.5, self.shape[side] as f64 - 0.5],
        }
    }
}

fn axes(model: &Model, extents: &[Extent], chosen: &[String]) -> Result<Vec<usize>> {
    if chosen.is_empty() {
        let mut free: Vec<usize> = (0..extents.len()).filter(|at| !matches!(extents[*at], Extent::Pinned(_))).collect();
        free.sort_by_key(|at| matches!(extents[*at], Extent::Values(_)));
        free.truncate(2);
        return Ok(free);
    }
    let axes = named_axes(model, chosen)?;
    if axes.len() > 2 {
        return Err(Error::new(format!("a plot has one or two axes, not {}", axes.len())));
    }
    if let Some(&pinned) = axes.iter().find(|axis| matches!(extents[**axis], Extent::Pinned(_))) {
        let name = &model.state()[pinned].name;
        let error = Error::new(format!("`{name}` has one starting value, so it cannot be an axis of a plot"));
        return Err(error.advise("give it a range, as in", CallOption::StartBetween(name.clone())));
    }
    Ok(axes)
}

/// The state variables of these names, across and up in turn. A vector stands for its parts.
fn named_axes(model: &Model, chosen: &[String]) -> Result<Vec<usize>> {
    let mut axes = Vec::new();
    for name in chosen {
        axes.extend(model.0.scope.variables(&name.trim().into())?.1);
    }
    match axes.chunks_exact(2).find(|pair| pair[0] == pair[1]) {
        Some(pair) => Err(Error::new(format!("`{}` cannot be both axes of a plot", model.state()[pair[0]].name))),
        None => Ok(axes),
    }
}

/// The variables that are chosen for the picture of a run: none, one, or a pair for each path.
pub(super) fn axes_of_paths(model: &Model, chosen: &[String]) -> Result<Vec<usize>> {
    let axes = named_axes(model, chosen)?;
    if axes.len() > 1 && axes.len() % 2 == 1 {
        let names: Vec<String> = axes.iter().map(|axis| format!("`{}`", model.state()[*axis].name)).collect();
        let error = Error::new(format!("the axes {} do not make pairs", names.join(", ")));
        return Err(error.hint("name one variable to draw against time, or two for each path in the plane"));
    }
    Ok(axes)
}
