//! The analyses of one tree.

use btspace::nalgebra::DVector;
use btspace::{BehaviorTree, MapShard, Progress, Result, Sampling, Status, SweepRow};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use rayon::prelude::*;
use serde::de::DeserializeOwned;

use crate::options::{Options, Varied, vary};
use crate::output::Output;
use crate::work::{decode, encode, exception, from_npy, run, to_npy};

#[pyclass(frozen, module = "btspace._native")]
pub struct Tree(pub BehaviorTree);

fn analyse<T: Into<Output>>(
    py: Python<'_>,
    options: &Options,
    analysis: impl FnOnce(&Sampling) -> Result<T> + Send,
) -> PyResult<Output> {
    run(py, |progress| Ok(analysis(&options.sampling(progress))?.into()))
}

fn decode_all<T: DeserializeOwned + Send>(py: Python<'_>, shards: &[PyBackedBytes]) -> PyResult<Vec<T>> {
    py.detach(|| shards.iter().map(|shard| decode(shard)).collect())
}

#[pymethods]
impl Tree {
    fn has_memory(&self) -> bool {
        self.0.has_memory()
    }

    fn f(&self, x: Vec<f64>) -> PyResult<Vec<f64>> {
        Ok(self.0.f(&DVector::from_vec(x)).map_err(exception)?.data.into())
    }

    fn r(&self, x: Vec<f64>) -> PyResult<&'static str> {
        Ok(match self.0.r(&DVector::from_vec(x)).map_err(exception)? {
            Status::Success => "success",
            Status::Failure => "failure",
            Status::Running => "running",
        })
    }

    fn f_batch(&self, py: Python<'_>, states: &[u8]) -> PyResult<Vec<u8>> {
        let states = from_npy(states)?;
        py.detach(|| self.0.f_batch(states.view()).map(|next| to_npy(&next))).map_err(exception)
    }

    /// The code of each status.
    fn r_batch(&self, py: Python<'_>, states: &[u8]) -> PyResult<Vec<u8>> {
        let states = from_npy(states)?;
        let statuses = py.detach(|| self.0.r_batch(states.view())).map_err(exception)?;
        Ok(statuses.into_iter().map(|status| status as u8).collect())
    }

    fn simulate(&self, py: Python<'_>, options: Options) -> PyResult<Output> {
        analyse(py, &options, |sampling| self.0.simulate(sampling))
    }

    fn map(&self, py: Python<'_>, options: Options) -> PyResult<Output> {
        analyse(py, &options, |sampling| self.0.map(sampling))
    }

    fn summary(&self, py: Python<'_>, options: Options) -> PyResult<Output> {
        analyse(py, &options, |sampling| self.0.summary(sampling))
    }

    fn proved_map(&self, py: Python<'_>, options: Options) -> PyResult<Output> {
        analyse(py, &options, |sampling| self.0.proved_map(sampling, &options.budget()))
    }

    fn prove_region(&self, py: Python<'_>, options: Options) -> PyResult<Output> {
        analyse(py, &options, |sampling| self.0.prove_region(sampling, &options.budget()))
    }

    fn chatter(&self, py: Python<'_>, options: Options) -> PyResult<Output> {
        analyse(py, &options, |sampling| self.0.chatter(sampling))
    }

    fn lemmas(&self, py: Python<'_>, options: Options) -> PyResult<Output> {
        analyse(py, &options, |sampling| self.0.lemmas(sampling))
    }

    fn compare_orderings(&self, py: Python<'_>, node: &str, options: Options) -> PyResult<Output> {
        analyse(py, &options, |sampling| self.0.compare_orderings(node, sampling))
    }

    fn sweep(&self, py: Python<'_>, varied: Vec<Varied>, options: Options) -> PyResult<Output> {
        analyse(py, &options, |sampling| self.0.sweep(&vary(&varied), sampling))
    }

    fn map_chunks(&self, py: Python<'_>, options: Options) -> PyResult<usize> {
        run(py, |progress| Ok(self.0.map_plan(&options.sampling(progress))?.chunk_count()))
    }

    fn map_shard(&self, py: Python<'_>, keep: bool, options: Options, start: usize, end: usize) -> PyResult<Vec<u8>> {
        run(py, |progress| {
            let plan = self.0.map_plan(&options.sampling(progress))?;
            Ok(encode(&if keep { plan.shard(start..end) } else { plan.summary_shard(start..end) }?))
        })?
    }

    fn assemble_map(
        &self,
        py: Python<'_>,
        keep: bool,
        options: Options,
        shards: Vec<PyBackedBytes>,
    ) -> PyResult<Output> {
        let shards: Vec<MapShard> = decode_all(py, &shards)?;
        analyse(py, &options, |sampling| {
            let plan = self.0.map_plan(sampling)?;
            if keep { plan.assemble(shards).map(Output::from) } else { plan.assemble_summary(shards).map(Output::from) }
        })
    }

    fn sweep_rows(&self, py: Python<'_>, varied: Vec<Varied>, options: Options) -> PyResult<usize> {
        run(py, |progress| Ok(self.0.sweep_plan(&vary(&varied), &options.sampling(progress))?.row_count()))
    }

    fn sweep_shard(
        &self,
        py: Python<'_>,
        varied: Vec<Varied>,
        options: Options,
        start: usize,
        end: usize,
    ) -> PyResult<Vec<u8>> {
        let rows = |progress: &Progress| {
            let plan = self.0.sweep_plan(&vary(&varied), &options.sampling(progress))?;
            // Gathered first, so that the error reported does not depend on the threads.
            let rows: Vec<_> = (start..end).into_par_iter().with_max_len(1).map(|index| plan.row(index)).collect();
            rows.into_iter().collect::<Result<Vec<_>>>()
        };
        encode(&run(py, rows)?)
    }

    fn assemble_sweep(
        &self,
        py: Python<'_>,
        varied: Vec<Varied>,
        options: Options,
        shards: Vec<PyBackedBytes>,
    ) -> PyResult<Output> {
        let rows = decode_all::<Vec<SweepRow>>(py, &shards)?.concat();
        analyse(py, &options, |sampling| self.0.sweep_plan(&vary(&varied), sampling)?.assemble(rows))
    }
}
