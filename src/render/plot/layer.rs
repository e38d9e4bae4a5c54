//! What a panel asks of anything drawn in it.

use std::fmt::Debug;

use super::axis::Extent;
use super::frame::Frame;
use super::legend::Key;
use super::scene::Scene;

/// Data that draws itself in a panel's frame.
pub(super) trait Draw: Debug + Send + Sync {
    /// Widens the x and y extents that axes without a range will show.
    fn extend(&self, x: &mut Extent, y: &mut Extent);

    /// Adds shapes, clipped to the frame.
    fn draw(&self, frame: &Frame, scene: &mut Scene);

    /// This layer's legend entries.
    fn keys(&self) -> Vec<Key> {
        Vec::new()
    }
}

/// Anything that [`Panel::layer`](super::Panel::layer) takes.
#[derive(Debug)]
pub(crate) struct Layer(pub(super) Box<dyn Draw>);

impl<T: Draw + 'static> From<T> for Layer {
    fn from(layer: T) -> Self {
        Self(Box::new(layer))
    }
}
