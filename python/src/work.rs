//! Running the library without the GIL, and bringing back its errors.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use btspace::ndarray::{Array, Dimension};
use btspace::{Caller, Progress};
use ndarray_npy::{ReadNpyExt, WriteNpyExt};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

pyo3::import_exception!(btspace._errors, Error);

/// How soon Ctrl-C is noticed.
const POLL: Duration = Duration::from_millis(50);
/// Room for the deepest tree that the limits allow.
const STACK_BYTES: usize = 16 << 20;

pub fn exception(error: btspace::Error) -> PyErr {
    let error = error.for_caller(Caller::Python);
    Error::new_err((error.to_string(), error.message().to_owned(), error.line()))
}

/// Does `work` on other threads, while this one lets Python handle signals. One that raises cancels the work.
///
/// Each call has a pool of its own: rayon's global one would hang in a process forked by `multiprocessing`.
pub fn run<T: Send>(py: Python<'_>, work: impl FnOnce(&Progress) -> btspace::Result<T> + Send) -> PyResult<T> {
    let progress = &Progress::default();
    py.detach(|| {
        let pool = rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES).build().map_err(std::io::Error::other)?;
        let (sender, receiver) = mpsc::channel();
        pool.in_place_scope(|scope| {
            scope.spawn(move |_| drop(sender.send(work(progress))));
            loop {
                match receiver.recv_timeout(POLL) {
                    Ok(result) => return result.map_err(exception),
                    // The scope goes on to raise the panic that lost the result.
                    Err(RecvTimeoutError::Disconnected) => return Err(std::io::Error::other("no result").into()),
                    Err(RecvTimeoutError::Timeout) => {
                        let handled = Python::try_attach(|py| py.check_signals());
                        handled.unwrap_or(Ok(())).inspect_err(|_| progress.cancel())?
                    }
                }
            }
        })
    })
}

/// The form in which values travel between processes. It is CBOR, since JSON would lose an infinite margin.
pub fn encode(value: &impl Serialize) -> PyResult<Vec<u8>> {
    let mut bytes = Vec::new();
    ciborium::into_writer(value, &mut bytes).map_err(|error| PyValueError::new_err(error.to_string()))?;
    Ok(bytes)
}

pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> PyResult<T> {
    ciborium::from_reader(bytes).map_err(|error| PyValueError::new_err(format!("damaged data: {error}")))
}

/// Arrays cross as the contents of `.npy` files, so the extension is tied to no version of NumPy.
pub fn from_npy<D: Dimension>(bytes: &[u8]) -> PyResult<Array<f64, D>> {
    Array::read_npy(bytes).map_err(|error| PyValueError::new_err(format!("damaged array: {error}")))
}

pub fn to_npy(array: &impl WriteNpyExt) -> Vec<u8> {
    let mut bytes = Vec::new();
    array.write_npy(&mut bytes).expect("an array can be written to memory");
    bytes
}
