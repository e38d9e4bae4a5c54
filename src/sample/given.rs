//! Starts and disturbances that the caller lists.

use ndarray::{Array3, ArrayView2};

use crate::error::{Error, Result};
use crate::expr::Constant;
use crate::model::{Domain, Extent, Model};

/// The least box that holds the states, for pictures of them.
pub(super) fn extents(model: &Model, states: ArrayView2<'_, f64>) -> Vec<Extent> {
    let extent = |(domain, column): (&Domain, ndarray::ArrayView1<'_, f64>)| {
        let ends = [f64::min, f64::max].map(|pick| Constant::of(column.iter().copied().fold(f64::NAN, pick)));
        match domain {
            _ if ends[0] == ends[1] => Extent::Pinned(ends[0]),
            Domain::Range { .. } => Extent::Range(ends),
            Domain::Values { values, .. } => Extent::Values(values.clone()),
        }
    };
    model.state().iter().map(|variable| &variable.domain).zip(states.columns()).map(extent).collect()
}

/// Refuses values, by run, tick and disturbance, unless they suit the model and so many runs.
pub fn refuse_unfit_disturbances(model: &Model, values: &Array3<f64>, runs: u64) -> Result<()> {
    let ((sequences, ticks, width), wanted) = (values.dim(), model.disturbances());
    if width != wanted.len() || ticks == 0 {
        let error =
            Error::new(format!("the model has {} disturbances, but {ticks} rows of {width} are given", wanted.len()));
        return Err(error.hint("give a row for each tick, with a column for each disturbance"));
    }
    if sequences != 1 && sequences as u64 != runs {
        return Err(Error::new(format!("the disturbances are for {sequences} runs, but there are {runs}")));
    }
    match values.indexed_iter().find(|((.., column), value)| !wanted[*column].admits(**value)) {
        Some(((_, tick, column), value)) => {
            Err(Error::new(format!("in tick {tick}, {value} is not a value of `{}`", wanted[column].name)))
        }
        None => Ok(()),
    }
}
