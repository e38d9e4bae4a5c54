//! The options of an analysis, read from the dictionaries of `btspace/_options.py`.

use btspace::ndarray::{Array, Array2, Array3, Dimension};
use btspace::{Budget, Caller, CheckOptions, Progress, Sampling, Vary};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::work::from_npy;

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Options {
    at: Vec<(String, String, Option<String>)>,
    grid: Option<Vec<usize>>,
    samples: Option<u64>,
    runs: Option<u64>,
    #[pyo3(from_py_with = array)]
    starts: Option<Array2<f64>>,
    #[pyo3(from_py_with = array)]
    disturbances: Option<Array3<f64>>,
    horizon: Option<f64>,
    seed: Option<u64>,
    check: Option<String>,
    axes: Vec<String>,
    seconds: Option<f64>,
    work: Option<u64>,
    memory_mib: Option<u64>,
}

fn array<D: Dimension>(npy: &Bound<'_, PyAny>) -> PyResult<Option<Array<f64, D>>> {
    npy.extract::<Option<PyBackedBytes>>()?.map(|bytes| from_npy(&bytes)).transpose()
}

impl Options {
    pub fn sampling(&self, progress: &Progress) -> Sampling {
        let mut sampling = Sampling::new().caller(Caller::Python).progress(progress).axes(&self.axes);
        sampling = self.at.iter().fold(sampling, |sampling, (variable, lo, hi)| match hi {
            Some(hi) => sampling.between(variable, lo, hi),
            None => sampling.at(variable, lo),
        });
        sampling = self.grid.iter().cloned().fold(sampling, Sampling::grid);
        sampling = self.samples.into_iter().fold(sampling, Sampling::samples);
        sampling = self.runs.into_iter().fold(sampling, Sampling::runs);
        sampling = self.starts.iter().cloned().fold(sampling, Sampling::given_starts);
        sampling = self.disturbances.iter().cloned().fold(sampling, Sampling::given_disturbances);
        sampling = self.horizon.into_iter().fold(sampling, Sampling::horizon);
        sampling = self.seed.into_iter().fold(sampling, Sampling::seed);
        self.check.as_deref().into_iter().fold(sampling, Sampling::check)
    }

    pub fn budget(&self) -> Budget {
        let budget = self.seconds.into_iter().fold(Budget::new(), Budget::seconds);
        self.memory_mib.into_iter().fold(self.work.into_iter().fold(budget, Budget::work), Budget::memory_mib)
    }

    pub fn of_checks(&self, tree: Option<&str>, progress: &Progress) -> CheckOptions {
        let options = CheckOptions::new().sampling(self.sampling(progress)).budget(self.budget());
        tree.into_iter().fold(options, CheckOptions::tree)
    }
}

/// A parameter with its values, or with two ends and a count.
pub type Varied = (String, Vec<String>, Option<usize>);

pub fn vary(varied: &[Varied]) -> Vec<Vary> {
    let each = |(param, values, count): &Varied| match (values.as_slice(), count) {
        ([lo, hi], Some(count)) => Vary::range(param, lo, hi, *count),
        _ => Vary::values(param, values),
    };
    varied.iter().map(each).collect()
}
