//! Results as text, files and pictures. Nothing here computes a result.
//!
//! A result's `Display` form is its text, its `Serialize` form is its JSON, its `figure` method is
//! its picture, and its `files` method is what saving it writes.

mod chance;
mod chatter;
mod check;
mod columns;
mod compare;
mod file;
mod lemmas;
mod lint;
mod map;
mod outdated;
mod plane;
pub(crate) mod plot;
mod report;
mod show;
mod simulate;
mod sweep;
mod text;

pub use file::OutputFile;
pub use map::MapLayer;
pub use outdated::OutdatedFile;
pub use plot::Figure;
