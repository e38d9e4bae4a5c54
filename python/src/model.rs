//! A model, with the files that it was read from.

use std::path::PathBuf;

use btspace::ndarray::IxDyn;
use btspace::{CheckOptions, Formula, LintOptions, ModelFiles, ProofPart, ReportOptions, TreeFile, Witness};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::options::Options;
use crate::output::Output;
use crate::tree::Tree;
use crate::work::{Error, decode, encode, exception, from_npy, run, to_npy};

#[pyclass(frozen, module = "btspace._native")]
pub struct Model {
    model: btspace::Model,
    files: ModelFiles,
    #[pyo3(get)]
    text: String,
}

/// The new value of a parameter.
#[derive(FromPyObject)]
enum Param {
    Text(String),
    Npy(PyBackedBytes),
}

impl Param {
    fn formula(self) -> PyResult<Formula> {
        match self {
            Self::Text(text) => Ok(text.into()),
            Self::Npy(bytes) => from_npy::<IxDyn>(&bytes).map(Formula::from),
        }
    }
}

#[pymethods]
impl Model {
    /// Loads `path`, or `text` as if it stood there. What `files` holds is not read from the disk, nor is `data`, which stands beside it.
    #[new]
    fn new(
        py: Python<'_>,
        path: PathBuf,
        text: Option<&str>,
        files: Option<&[u8]>,
        params: Vec<(String, Param)>,
        data: Vec<(String, PyBackedBytes)>,
    ) -> PyResult<Self> {
        let mut files: ModelFiles = files.map(decode).transpose()?.unwrap_or_default();
        text.into_iter().for_each(|text| files.insert(&path, text));
        data.iter().for_each(|(name, bytes)| files.insert_data(path.with_file_name(name), bytes.to_vec()));
        let params =
            params.into_iter().map(|(name, value)| Ok((name, value.formula()?))).collect::<PyResult<Vec<_>>>()?;
        run(py, |_| {
            let model = files.load(&path)?;
            let model = if params.is_empty() { model } else { model.with_params(params)? };
            Ok(Self { model, text: files.get(&path).unwrap_or_default().to_owned(), files })
        })
    }

    fn files(&self) -> PyResult<Vec<u8>> {
        encode(&self.files)
    }

    fn data(&self, path: PathBuf) -> Option<&[u8]> {
        self.files.get_data(path)
    }

    fn param_array(&self, name: &str) -> Option<Vec<u8>> {
        self.model.param_array(name).as_ref().map(to_npy)
    }

    fn warnings(&self, py: Python<'_>) -> PyResult<Vec<String>> {
        run(py, |_| Ok(self.model.warnings().iter().map(ToString::to_string).collect()))
    }

    fn tree(&self, name: &str) -> PyResult<Tree> {
        self.model.tree(name).map(Tree).map_err(exception)
    }

    fn show(&self, py: Python<'_>, tree: Option<&str>) -> PyResult<Output> {
        run(py, |_| {
            let mut outline = self.model.outline();
            if let Some(tree) = tree {
                self.model.tree(tree)?;
                outline.trees.retain(|name, _| name == tree);
            }
            Ok(outline.into())
        })
    }

    #[expect(clippy::too_many_arguments, reason = "they are those of the Python method")]
    fn check(
        &self,
        py: Python<'_>,
        only: Vec<String>,
        tree: Option<&str>,
        prove: bool,
        options: Options,
        shards: Vec<Vec<u8>>,
        announce: Option<Py<PyAny>>,
    ) -> PyResult<Output> {
        let shards: Vec<Vec<ProofPart>> = shards.iter().map(|shard| decode(shard)).collect::<PyResult<_>>()?;
        let mut announced: PyResult<()> = Ok(());
        let report = run(py, |progress| {
            let options = only.iter().fold(options.of_checks(tree, progress), |options, name| options.only(name));
            let options = shards.into_iter().flatten().fold(options, CheckOptions::part);
            let report = self.model.check_each(&if prove { options } else { options.sample_only() }, |result| {
                if let Some(announce) = announce.as_ref().filter(|_| announced.is_ok()) {
                    let result = Output::from(result.clone());
                    announced = Python::attach(|py| announce.call1(py, (result,)).map(drop));
                    if announced.is_err() {
                        progress.cancel();
                    }
                }
            });
            Ok(Output::from(report?))
        });
        announced.and(report)
    }

    /// Searches for the proofs of some consecutive parts of a check's starts: from the first up to the second of `parts`,
    /// among as many as the third.
    fn proof_shard(
        &self,
        py: Python<'_>,
        check: &str,
        tree: Option<&str>,
        options: Options,
        parts: [usize; 3],
    ) -> PyResult<Vec<u8>> {
        let [start, end, count] = parts;
        let parts: Vec<ProofPart> = run(py, |progress| {
            let options = options.of_checks(tree, progress);
            (start..end).map(|index| self.model.prove_part(check, index, count, &options)).collect()
        })?;
        encode(&parts)
    }

    fn replay(
        &self,
        py: Python<'_>,
        certificate: &str,
        tree: Option<&str>,
        ignore_hash: bool,
        options: Options,
    ) -> PyResult<Output> {
        run(py, |progress| {
            let options = options.of_checks(tree, progress);
            Ok(self.model.replay(certificate, &if ignore_hash { options.ignore_hash() } else { options })?.into())
        })
    }

    fn replay_witness(&self, py: Python<'_>, json: &str, axes: Vec<String>) -> PyResult<Output> {
        let witness = serde_json::from_str(json).map_err(|error| Error::new_err(format!("not a witness: {error}")))?;
        run(py, |_| Ok(self.model.replay_witness(&witness)?.with_axes(axes)?.into()))
    }

    fn replay_witness_file(&self, py: Python<'_>, path: PathBuf, axes: Vec<String>) -> PyResult<Output> {
        run(py, |_| Ok(self.model.replay_witness(&Witness::load(path)?)?.with_axes(axes)?.into()))
    }

    fn compare(&self, py: Python<'_>, trees: Vec<String>, options: Options) -> PyResult<Output> {
        let trees: Vec<&str> = trees.iter().map(String::as_str).collect();
        run(py, |progress| Ok(self.model.compare(&trees, &options.sampling(progress))?.into()))
    }

    fn report(&self, py: Python<'_>, tree: Option<&str>, prove: bool, options: Options) -> PyResult<Output> {
        run(py, |progress| {
            let options = ReportOptions::new().sampling(options.sampling(progress)).budget(options.budget());
            let options = tree.into_iter().fold(options, ReportOptions::tree);
            Ok(self.model.report(&if prove { options } else { options.sample_only() })?.into())
        })
    }
}

#[pyfunction]
pub fn show_tree_file(py: Python<'_>, path: PathBuf, id: Option<&str>) -> PyResult<Output> {
    run(py, |_| {
        let file = TreeFile::load(path)?;
        Ok(id.map_or_else(|| Ok(file.outline()), |id| file.outline_of(id))?.into())
    })
}

#[pyfunction]
pub fn starter_model(py: Python<'_>, path: PathBuf, folder: Option<PathBuf>) -> PyResult<String> {
    run(py, |_| match folder {
        Some(folder) => Ok(TreeFile::load(path)?.starter_model_in(folder)?.0),
        None => TreeFile::load(path)?.starter_model(),
    })
}

#[pyfunction]
pub fn lint(
    py: Python<'_>,
    paths: Vec<PathBuf>,
    nodes_models: Vec<PathBuf>,
    include_dirs: Vec<PathBuf>,
    allowed: Vec<String>,
) -> PyResult<Output> {
    let mut options = nodes_models.into_iter().fold(LintOptions::new(), LintOptions::nodes_model);
    options = include_dirs.into_iter().fold(options, LintOptions::include_dir);
    options = allowed.iter().fold(options, |options, rule| options.allow(rule));
    run(py, |progress| Ok(btspace::lint(paths, &options.progress(progress))?.into()))
}
