//! `btspace._native`: the library's calls, with JSON for records and NPZ for arrays.
//!
//! `btspace/_native.pyi` gives the types of this module, and the package around it is the public API.

mod model;
mod options;
mod output;
mod tree;
mod work;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::model::{Model, lint, show_tree_file, starter_model};
    #[pymodule_export]
    use crate::output::{Output, remove_outdated};
    #[pymodule_export]
    use crate::tree::Tree;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
