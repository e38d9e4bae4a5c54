//! Results as text, files and pictures.

pub(crate) mod plot;

pub use plot::Figure;
