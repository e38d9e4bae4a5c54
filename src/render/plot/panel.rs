//! One pair of axes with its layers, legend and colour bar.

use indexmap::IndexSet;

use super::axis::{Axis, DataRange, drawable_range};
use super::frame::{TICK_PITCH, Viewport};
use super::layer::Layer;
use super::legend::{LegendEntry, ROW_HEIGHT, color_bar, legend};
use super::palette::{Color, ColorScale};
use super::scene::{Align, Scene};
use super::text::Font;

pub(super) const GRID_SIZE: [f64; 2] = [360.0, 320.0];
const MAX_HEIGHT: f64 = 1400.0;
const MAX_LEGEND_ROWS: usize = 18;

/// A plot. Layers are painted in the order they are added.
#[derive(Debug)]
pub(crate) struct Panel {
    title: String,
    x: Axis,
    y: Axis,
    layers: Vec<Layer>,
    pub(super) keys: IndexSet<LegendEntry>,
    color_bar: Option<ColorScale>,
    is_to_scale: bool,
}

/// Where a panel is in its figure.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum PanelArea {
    Grid,
    /// With the size of its data area, unless it has named rows.
    Stacked {
        size: [f64; 2],
        last: bool,
    },
}

impl Panel {
    pub fn new(x: Axis, y: Axis) -> Self {
        Self {
            title: String::new(),
            x,
            y,
            layers: Vec::new(),
            keys: IndexSet::new(),
            color_bar: None,
            is_to_scale: false,
        }
    }

    pub fn title(self, title: impl Into<String>) -> Self {
        Self { title: title.into(), ..self }
    }

    /// Adds a layer, and its legend entries unless they repeat earlier ones.
    pub fn layer(mut self, layer: impl Into<Layer>) -> Self {
        let layer = layer.into();
        layer.0.keys().into_iter().for_each(|key| self.add_key(key));
        self.layers.push(layer);
        self
    }

    pub fn layers(self, layers: impl IntoIterator<Item: Into<Layer>>) -> Self {
        layers.into_iter().fold(self, Self::layer)
    }

    /// Names fill colours in the legend. For a translucent layer, give them its opacity too.
    pub fn keys(mut self, keys: impl IntoIterator<Item = (impl Into<String>, Color)>) -> Self {
        keys.into_iter().for_each(|(name, color)| self.add_key(LegendEntry::filled(name, color)));
        self
    }

    pub fn color_bar(self, scale: ColorScale) -> Self {
        Self { color_bar: Some(scale), ..self }
    }

    /// Gives both axes the same scale, so that a circle looks round, unless the panel would be a sliver.
    pub fn drawn_to_scale(self, is_to_scale: bool) -> Self {
        Self { is_to_scale, ..self }
    }

    fn add_key(&mut self, key: LegendEntry) {
        if !key.name.is_empty() {
            self.keys.insert(key);
        }
    }

    /// Gives all panels the first x range that one states, else the range of all their data.
    pub(super) fn share_x(panels: &mut [Self]) {
        let (mut x, mut y) = Default::default();
        panels.iter().for_each(|panel| panel.extend(&mut x, &mut y));
        let range = panels.iter().find_map(|panel| panel.x.range).unwrap_or(x.padded(0.0));
        panels.iter_mut().for_each(|panel| panel.x.range = Some(range));
    }

    fn extend(&self, x: &mut DataRange, y: &mut DataRange) {
        self.layers.iter().for_each(|layer| layer.0.extend(x, y));
    }

    pub(super) fn frame(&self, slot: PanelArea) -> Viewport {
        let (mut x, mut y) = Default::default();
        if self.x.range.is_none() || self.y.range.is_none() {
            self.extend(&mut x, &mut y);
        }
        let x = self.x.range.map_or(x.padded(0.03), drawable_range);
        let y = self.y.range.map_or(y.padded(0.05), drawable_range);
        let [mut width, mut height] = if let PanelArea::Stacked { size, .. } = slot { size } else { GRID_SIZE };
        let aspect = (y[1] - y[0]) / (x[1] - x[0]);
        if let Some(rows) = &self.y.named_ticks {
            let least = if slot == PanelArea::Grid { height } else { 2.0 * ROW_HEIGHT };
            height = (rows.len() as f64 * (TICK_PITCH + 4.0)).clamp(least, MAX_HEIGHT);
        } else if self.is_to_scale && (0.25..3.0).contains(&aspect) {
            [width, height] = [width.min(width / aspect), width.min(width * aspect)].map(f64::round);
        }
        Viewport { size: [width, height], x, y }
    }

    /// The origin of the result is the top left corner of the data area.
    pub(super) fn draw(&self, slot: PanelArea) -> Scene {
        let frame = self.frame(slot);
        let [width, height] = frame.size;
        let mut scene = Scene::default();
        frame.draw_grid(&mut scene, &self.x, &self.y);
        self.layers.iter().for_each(|layer| layer.0.draw(&frame, &mut scene));
        frame.draw_border(&mut scene);
        frame.draw_y_axis(&mut scene, &self.y);
        frame.draw_x_axis(&mut scene, &self.x, !matches!(slot, PanelArea::Stacked { last: false, .. }));
        let (keys, top) = (self.keys.iter().collect::<Vec<_>>(), scene.bounds.top.min(-5.0));
        for (i, line) in Font::LABEL.wrap(&self.title, width, 2).into_iter().rev().enumerate() {
            scene.text(line, [width / 2.0, top - 8.0 - 16.0 * i as f64], Font::LABEL, Align::Middle);
        }
        if let Some(scale) = &self.color_bar {
            scene.place(color_bar(scale, height), [width + 14.0, 0.0]);
        }
        let legend = legend(&keys, width, MAX_LEGEND_ROWS);
        let spare = width - legend.bounds.width();
        let origin = match slot {
            PanelArea::Grid => [spare / 2.0, scene.bounds.bottom + 8.0],
            PanelArea::Stacked { .. } => [spare, scene.bounds.top.min(-3.0) - legend.bounds.bottom],
        };
        scene.place(legend, origin);
        scene
    }
}
