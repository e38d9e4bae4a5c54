//! Figures as plain data, drawn to PNG and SVG without system fonts.
//!
//! A [`Figure`] arranges [`Panel`]s and [`TreeNode`] diagrams. A panel has two [`Axis`] values
//! and layers, painted in the order given: [`Raster`], [`Boxes`], [`Line`], [`Markers`],
//! [`Arrows`], [`Rule`] and [`Bars`]. An axis without a range fits the data. A layer with a
//! `label` enters the legend; [`Panel::keys`] names the colours of rasters and boxes.
//!
//! ```text
//! use crate::render::plot::*;
//!
//! // Arrays are indexed [x, y]. A raster fills the axes unless `over` places it.
//! let scale = ColorScale::sequential("time to success (s)", 0.0, tau);
//! let angle = Axis::new("θ").unit("rad").range(-PI, PI);
//! let basin = Panel::new(angle, Axis::new("ω").range(-8.0, 8.0))
//!     .title("Region of attraction")
//!     .layer(Raster::colored(&failed, |&failed| failed.then_some(palette::FAILURE)))
//!     .layer(Raster::values(&times, &scale))
//!     .layer(Line::new(trajectory, palette::INK).label("slowest run"))
//!     .keys([("failure", palette::FAILURE)])
//!     .color_bar(scale);
//! let png = Figure::single("pendulum", basin).caption("Other variables held at z = 0.").to_png();
//!
//! // Stacked panels share the time axis.
//! let time = Axis::new("time").unit("s");
//! let height = Panel::new(time.clone(), Axis::new("z").unit("m"))
//!     .layer(Boxes::bands([([0.0, 2.5], palette::category(0))]).opacity(0.3))
//!     .layer(Line::new(samples, palette::INK))
//!     .layer(Rule::horizontal(0.48, palette::FAILURE).label("guard"));
//! let status = Panel::new(time, Axis::rows(["Stand", "Walk"]))
//!     .layer(Boxes::rows([(0, [0.0, 2.5], palette::RUNNING)]));
//! let svg = Figure::stack("humanoid", [height, status]).to_svg();
//!
//! let leaves = [TreeNode::condition("Upright"), TreeNode::action("Stand")];
//! let tree = TreeNode::control(TreeNode::FALLBACK, leaves);
//! let svg = Figure::single("main", tree).to_svg();
//! ```
//!
//! Layout happens once, into a `Scene` of primitive shapes measured in points. The two formats
//! only translate those shapes for their plotters backend, so they cannot disagree.

mod axis;
mod figure;
mod frame;
mod layer;
mod legend;
mod marks;
pub(crate) mod palette;
mod panel;
mod png;
mod polyline;
mod raster;
mod scene;
mod svg;
#[cfg(test)]
mod tests;
mod text;
mod tree;

pub use figure::Figure;
pub(crate) use {
    axis::Axis,
    figure::Cell,
    marks::{Arrows, Bars, Line, Marker, Markers, Rule},
    palette::{Color, ColorScale},
    panel::Panel,
    raster::{Boxes, Raster},
    tree::{NodeShape, TreeNode},
};
