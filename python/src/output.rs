//! Every result of the library, behind one class.

use std::fmt::Display;
use std::io::Cursor;
use std::path::PathBuf;
use std::sync::Arc;

use btspace::{
    CertificateReport, Chatter, CheckReport, CheckResult, Comparison, Lemmas, LintReport, Map, Outcome, OutdatedFile,
    Outline, OutputFile, ProvedMap, ProvedRegion, Report, Result, Status, Summary, Sweep, Trace,
};
use ndarray_npy::NpzWriter;
use pyo3::prelude::*;
use serde::Serialize;

use crate::work::{decode, encode, run};

const IN_MEMORY: &str = "arrays can be written to memory";

fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("results have text keys")
}

/// What a result has beside its text and its JSON.
pub trait Contents: Display + Send + Sync + 'static {
    fn output_files(&self) -> Result<Vec<OutputFile>> {
        Ok(Vec::new())
    }

    fn outdated(&self) -> Vec<OutdatedFile> {
        Vec::new()
    }

    /// Its arrays as an NPZ file, or nothing.
    fn arrays(&self) -> Vec<u8> {
        Vec::new()
    }

    /// The public fields that its record leaves out, as JSON.
    fn details(&self) -> String {
        json(&())
    }

    /// The layers of its picture, as JSON.
    fn layers(&self) -> String {
        json(&[(); 0])
    }

    /// The results inside it.
    fn parts(&self) -> Vec<Output> {
        Vec::new()
    }
}

#[pyclass(frozen, module = "btspace._native")]
pub struct Output {
    #[pyo3(get)]
    json: String,
    contents: Arc<dyn Contents>,
}

impl<T: Contents + Serialize> From<T> for Output {
    fn from(result: T) -> Self {
        Self { json: json(&result), contents: Arc::new(result) }
    }
}

#[pymethods]
impl Output {
    fn text(&self) -> String {
        self.contents.to_string()
    }

    fn details(&self, py: Python<'_>) -> String {
        py.detach(|| self.contents.details())
    }

    fn layers(&self, py: Python<'_>) -> String {
        py.detach(|| self.contents.layers())
    }

    fn arrays(&self, py: Python<'_>) -> Vec<u8> {
        py.detach(|| self.contents.arrays())
    }

    fn files(&self, py: Python<'_>) -> PyResult<Vec<(String, Vec<u8>)>> {
        let files = run(py, |_| self.contents.output_files())?;
        Ok(files.into_iter().map(|file| (file.name, file.bytes)).collect())
    }

    fn outdated(&self) -> PyResult<Vec<u8>> {
        encode(&self.contents.outdated())
    }

    fn parts(&self) -> Vec<Self> {
        self.contents.parts()
    }
}

/// Removes from a folder the files that [`Output::outdated`] gave.
#[pyfunction]
pub fn remove_outdated(folder: PathBuf, outdated: &[u8]) -> PyResult<()> {
    for file in decode::<Vec<OutdatedFile>>(outdated)? {
        file.remove_from(&folder)?;
    }
    Ok(())
}

impl Contents for Summary {}

impl Contents for LintReport {
    fn output_files(&self) -> Result<Vec<OutputFile>> {
        Ok(self.files())
    }

    fn details(&self) -> String {
        json(&self.to_sarif())
    }
}

impl Contents for CertificateReport {}

/// Implements [`Contents`] for results that have a method `files`.
macro_rules! drawn {
    ($($result:ty { $($method:item)* })*) => {$(
        impl Contents for $result {
            fn output_files(&self) -> Result<Vec<OutputFile>> {
                Ok(self.files())
            }
            $($method)*
        }
    )*};
}

drawn! {
    Outline {}
    Lemmas {}
    Sweep {}
    Map {
        fn layers(&self) -> String {
            json(&self.picture_layers())
        }

        fn outdated(&self) -> Vec<OutdatedFile> {
            self.outdated_files()
        }

        fn arrays(&self) -> Vec<u8> {
            let mut file = Cursor::new(Vec::new());
            self.write_npz(&mut file).expect(IN_MEMORY);
            file.into_inner()
        }
    }
    ProvedMap {
        fn layers(&self) -> String {
            json(&self.picture_layers())
        }

        fn arrays(&self) -> Vec<u8> {
            self.map.arrays()
        }

        fn parts(&self) -> Vec<Output> {
            vec![self.proved.clone().into()]
        }
    }
    ProvedRegion {
        fn arrays(&self) -> Vec<u8> {
            self.files().remove(0).bytes
        }
    }
    Chatter {
        fn details(&self) -> String {
            json(&self.boundaries.iter().map(|boundary| &boundary.samples).collect::<Vec<_>>())
        }
    }
    Comparison {
        fn details(&self) -> String {
            json(&self.trees.iter().map(|tree| &tree.success_curve).collect::<Vec<_>>())
        }
    }
    CheckResult {
        fn outdated(&self) -> Vec<OutdatedFile> {
            self.outdated_files()
        }

        fn details(&self) -> String {
            json(&self.certificate)
        }

        fn parts(&self) -> Vec<Output> {
            vec![self.trace.clone().into()]
        }
    }
    Report {
        fn details(&self) -> String {
            json(&self.verdict())
        }
    }
    CheckReport {
        fn outdated(&self) -> Vec<OutdatedFile> {
            self.outdated_files()
        }

        fn details(&self) -> String {
            json(&(self.verdict(), self.to_junit("btspace")))
        }

        fn parts(&self) -> Vec<Output> {
            self.checks.iter().cloned().map(Output::from).collect()
        }
    }
}

impl Contents for Trace {
    fn output_files(&self) -> Result<Vec<OutputFile>> {
        self.files()
    }

    fn arrays(&self) -> Vec<u8> {
        let code = |status| match status {
            Some(Status::Success) => Outcome::Success as u8,
            Some(Status::Failure) => Outcome::Failure as u8,
            Some(Status::Running) => Outcome::Running as u8,
            None => u8::MAX,
        };
        let mut npz = NpzWriter::new(Cursor::new(Vec::new()));
        npz.add_array("times", &self.times()).expect(IN_MEMORY);
        npz.add_array("states", &self.states()).expect(IN_MEMORY);
        npz.add_array("inputs", &self.inputs()).expect(IN_MEMORY);
        npz.add_array("disturbances", &self.disturbances()).expect(IN_MEMORY);
        npz.add_array("statuses", &self.statuses().mapv(code)).expect(IN_MEMORY);
        npz.add_array("acting", &self.acting()).expect(IN_MEMORY);
        npz.finish().expect(IN_MEMORY).into_inner()
    }

    fn details(&self) -> String {
        json(&self.node_names())
    }
}
