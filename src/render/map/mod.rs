//! A map as text, pictures and arrays.

mod figure;
mod line;
mod npz;
mod panels;
mod proved;
mod text;
