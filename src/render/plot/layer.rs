//! What a panel asks of anything drawn in it.

use std::fmt::Debug;

use super::axis::DataRange;
use super::frame::Viewport;
use super::legend::LegendEntry;
use super::scene::Scene;

/// Data that draws itself in a panel's frame.
pub(super) trait Drawable: Debug + Send + Sync {
    /// Widens the x and y extents that axes without a range will show.
    fn extend(&self, x: &mut DataRange, y: &mut DataRange);

    /// Adds shapes, clipped to the frame.
    fn draw(&self, frame: &Viewport, scene: &mut Scene);

    /// This layer's legend entries.
    fn keys(&self) -> Vec<LegendEntry> {
        Vec::new()
    }
}

/// Anything that [`Panel::layer`](super::Panel::layer) takes.
#[derive(Debug)]
pub(crate) struct Layer(pub(super) Box<dyn Drawable>);

impl<T: Drawable + 'static> From<T> for Layer {
    fn from(layer: T) -> Self {
        Self(Box::new(layer))
    }
}
