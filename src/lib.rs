//! State-space analysis of behavior trees.

pub mod render;
