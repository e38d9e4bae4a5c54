//! A map's arrays in NumPy's format.

use std::cell::RefCell;
use std::io::{self, Seek, Write};

use ndarray::arr0;
use ndarray_npy::npy::header::{Header, Layout};
use ndarray_npy::{NpzWriter, WritableElement, WriteNpyError, WriteNpyExt, WriteNpzError};

use crate::analysis::map::{Map, free_variables, shape_of};

/// The `outcome` of a point outside a check's `from`.
const NO_RUN: u8 = u8::MAX;
/// NumPy loads no array with more.
const MOST_AXES: usize = 64;

impl Map {
    /// Writes the arrays as an `.npz` file, without copying them.
    ///
    /// It holds `outcome` (0 to 3, or 255 where there is no run), `ticks`, `dt`, `axis_NAME` for each of
    /// the [`axes`](Self::axes), and `violated`, `margin`, `probability` and `claim_probability` if the map has them.
    /// A grid of more than 64
    /// axes is flattened to one, like samples.
    pub fn write_npz(&self, writer: impl Write + Seek) -> io::Result<()> {
        self.add_arrays(NpzWriter::new(writer)).map_err(io::Error::other)
    }

    fn add_arrays(&self, mut npz: NpzWriter<impl Write + Seek>) -> Result<(), WriteNpzError> {
        let (starts, is_flattened) = (&self.survey.starts, self.ticks.ndim() > MOST_AXES);
        let of_starts = &if is_flattened { vec![starts.points() as usize] } else { shape_of(starts) };
        let runs = Some(starts.runs_each() as usize).filter(|runs| *runs > 1);
        let shape: &Vec<usize> = &of_starts.iter().copied().chain(runs).collect();
        if self.summary.runs.is_some() {
            npz.add_array("probability", &Streamed::new(of_starts, self.probability().into_iter()))?;
        }
        if let Some(held) = self.claim_probability() {
            npz.add_array("claim_probability", &Streamed::new(of_starts, held.into_iter()))?;
        }
        let codes = self.outcome.iter().map(|outcome| outcome.map_or(NO_RUN, |outcome| outcome as u8));
        npz.add_array("outcome", &Streamed::new(shape, codes))?;
        npz.add_array("ticks", &Streamed::new(shape, self.ticks.iter().copied()))?;
        if let Some(violated) = &self.violated {
            npz.add_array("violated", &Streamed::new(shape, violated.iter().copied()))?;
        }
        if let Some(margin) = &self.margin {
            npz.add_array("margin", &Streamed::new(shape, margin.iter().copied()))?;
        }
        npz.add_array("dt", &arr0(self.survey.tree.dt()))?;
        for variable in free_variables(starts) {
            let name = format!("axis_{}", self.plane.variables[variable].name);
            if is_flattened {
                npz.add_array(name, &Streamed::new(of_starts, self.values_by_start(variable)))?;
            } else {
                let values = self.values(variable);
                npz.add_array(name, &Streamed::new(&[values.len()], values))?;
            }
        }
        npz.finish().map(drop)
    }
}

/// An array that is written once, as its values are computed.
struct Streamed<I> {
    shape: Vec<usize>,
    values: RefCell<I>,
}

impl<I> Streamed<I> {
    fn new(shape: &[usize], values: I) -> Self {
        Self { shape: shape.to_vec(), values: values.into() }
    }
}

impl<T: WritableElement, I: Iterator<Item = T>> WriteNpyExt for Streamed<I> {
    fn write_npy<W: Write>(&self, mut writer: W) -> Result<(), WriteNpyError> {
        let header =
            Header { type_descriptor: T::type_descriptor(), layout: Layout::Standard, shape: self.shape.clone() };
        header.write(&mut writer)?;
        // The archive updates its checksum at every write, which is slow for single values.
        let mut writer = io::BufWriter::new(writer);
        self.values.borrow_mut().try_for_each(|value| value.write(&mut writer))?;
        Ok(writer.flush()?)
    }
}
