//! Figures as plain data, drawn to PNG and SVG without system fonts.
//!
//! A [`Figure`] arranges [`Panel`]s and [`DiagramNode`] diagrams. A panel has two [`Axis`] values
//! and layers, painted in the order given: [`Raster`], [`Boxes`], [`Line`], [`Markers`],
//! [`Arrows`] and [`GuideLine`]. An axis without a range fits the data. A layer with a
//! `label` enters the legend; [`Panel::keys`] names the colours of rasters and boxes.
//!
//! Layout happens once, into a `Scene` of primitive shapes measured in points. The two formats
//! only write those shapes out, so they cannot disagree.

mod axis;
mod figure;
mod frame;
mod glyphs;
mod layer;
mod legend;
mod marks;
pub(crate) mod palette;
mod panel;
mod png;
mod polyline;
mod raster;
mod scene;
mod stack;
mod svg;
#[cfg(test)]
mod tests;
mod text;
mod tree;

pub use figure::Figure;
pub(crate) use {
    axis::Axis,
    marks::{Arrows, GuideLine, Line, Marker, Markers},
    palette::{Color, ColorScale},
    panel::Panel,
    raster::{Boxes, Raster},
    tree::{DiagramNode, NodeShape},
};
