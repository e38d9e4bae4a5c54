//! One pair of axes with its layers, legend and colour bar.

use super::axis::{Axis, DataRange, drawable_range};
use super::frame::{TICK_PITCH, Viewport};
use super::layer::Layer;
use super::legend::{LegendEntry, ROW_HEIGHT, color_bar, legend};
use super::palette::{Color, ColorScale};
use super::scene::{Align, Scene};
use super::text::Font;

const GRID_SIZE: [f64; 2] = [360.0, 320.0];
const STACKED_SIZE: [f64; 2] = [640.0, 130.0];
const MAX_HEIGHT: f64 = 1400.0;
const SIDE_LEGEND_WIDTH: f64 = 280.0;
const MAX_LEGEND_ROWS: usize = 18;

/// A plot. Layers are painted in the order they are added.
#[derive(Debug)]
pub(crate) struct Panel {
    title: String,
    x: Axis,
    y: Axis,
    layers: Vec<Layer>,
    keys: Vec<LegendEntry>,
    color_bar: Option<ColorScale>,
}

/// Where a panel is in its figure.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum PanelArea {
    Grid,
    Stacked { last: bool },
}

impl Panel {
    pub fn new(x: Axis, y: Axis) -> Self {
        Self { title: String::new(), x, y, layers: Vec::new(), keys: Vec::new(), color_bar: None }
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

    fn add_key(&mut self, key: LegendEntry) {
        if !key.name.is_empty() && !self.keys.contains(&key) {
            self.keys.push(key);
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

    fn frame(&self, slot: PanelArea) -> Viewport {
        let (mut x, mut y) = Default::default();
        if self.x.range.is_none() || self.y.range.is_none() {
            self.extend(&mut x, &mut y);
        }
        let [width, mut height] = if slot == PanelArea::Grid { GRID_SIZE } else { STACKED_SIZE };
        if let Some(rows) = &self.y.named_ticks {
            let least = if slot == PanelArea::Grid { height } else { 3.0 * ROW_HEIGHT };
            height = (rows.len() as f64 * (TICK_PITCH + 4.0)).clamp(least, MAX_HEIGHT);
        }
        Viewport {
            size: [width, height],
            x: self.x.range.map_or(x.padded(0.03), drawable_range),
            y: self.y.range.map_or(y.padded(0.05), drawable_range),
        }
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
        frame.draw_x_axis(&mut scene, &self.x, slot != PanelArea::Stacked { last: false });
        for (i, line) in Font::LABEL.wrap(&self.title, width, 2).into_iter().rev().enumerate() {
            scene.text(line, [width / 2.0, -13.0 - 16.0 * i as f64], Font::LABEL, Align::Middle);
        }
        let mut beside = width + 14.0;
        if let Some(scale) = &self.color_bar {
            scene.place(color_bar(scale, height), [beside, 0.0]);
            beside = scene.bounds.right + 14.0;
        }
        if slot == PanelArea::Grid {
            let legend = legend(&self.keys, width, 1..=MAX_LEGEND_ROWS);
            let origin = [(width - legend.bounds.width()) / 2.0, scene.bounds.bottom + 8.0];
            scene.place(legend, origin);
        } else {
            let rows = ((height / ROW_HEIGHT) as usize).max(4);
            scene.place(legend(&self.keys, SIDE_LEGEND_WIDTH, rows..=rows), [beside, 0.0]);
        }
        scene
    }
}
