//! A map as text, pictures and arrays.

mod figure;
mod layer;
mod line;
mod npz;
mod panels;
mod proved;
mod text;

pub use layer::MapLayer;
