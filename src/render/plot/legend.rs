//! Legends and colour bars.

use super::axis::Axis;
use super::frame::{AXIS_WIDTH, TICK_LENGTH, Viewport};
use super::marks::{LINE_WIDTH, Marker, draw_arrow};
use super::palette::{Color, ColorScale, INK, MUTED};
use super::scene::{Align, Image, PIXELS_PER_POINT, PagePoint, Rect, Scene};
use super::text::Font;

pub(super) const ROW_HEIGHT: f64 = 16.0;
const SWATCH_WIDTH: f64 = 22.0;
const COLUMN_GAP: f64 = 12.0;
const MAX_NAME_WIDTH: f64 = 420.0;
/// Names are cut to make room for more columns, but no shorter than this.
const MIN_NAME_WIDTH: f64 = 110.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Swatch {
    Filled,
    Solid,
    Dashed,
    Marker(Marker),
    Arrow,
}

/// One entry of a legend.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct LegendEntry {
    pub name: String,
    pub color: Color,
    swatch: Swatch,
}

impl LegendEntry {
    pub fn filled(name: impl Into<String>, color: Color) -> Self {
        Self { name: name.into(), color, swatch: Swatch::Filled }
    }

    /// The entry of a layer, if it has a label.
    pub fn of(label: &Option<String>, color: Color, swatch: Swatch) -> Vec<Self> {
        label.iter().map(|name| Self { name: name.clone(), color, swatch }).collect()
    }

    fn draw_swatch(&self, scene: &mut Scene, [x, y]: PagePoint) {
        let mut line = |from: f64, to: f64| {
            scene.stroke(vec![[x + from, y], [x + to, y]], self.color, LINE_WIDTH);
        };
        match self.swatch {
            Swatch::Solid => line(-8.0, 8.0),
            Swatch::Dashed => {
                line(-8.0, -2.0);
                line(2.0, 8.0);
            }
            Swatch::Filled => {
                let corners = Rect::around([x, y], [14.0, 10.0]).corners();
                scene.fill(corners.clone(), self.color.on_white());
                scene.outline(corners, MUTED, 0.5);
            }
            Swatch::Marker(marker) => marker.draw(scene, [x, y], self.color),
            Swatch::Arrow => draw_arrow(scene, [x, y], [1.0, 0.0], self.color),
        }
    }
}

/// Keys in columns, with the fewest rows that `width` allows. Past `max_rows`, names are cut, and then the rest become
/// "+N more".
pub(super) fn legend(keys: &[&LegendEntry], width: f64, max_rows: usize) -> Scene {
    let longest = MAX_NAME_WIDTH.min(width - SWATCH_WIDTH);
    let names: Vec<f64> = keys.iter().map(|key| Font::SMALL.widest([&key.name]).min(longest)).collect();
    let column = |names: &[f64]| SWATCH_WIDTH + names.iter().copied().fold(0.0, f64::max) + COLUMN_GAP;
    let fitting = (1..=max_rows).find(|rows| names.chunks(*rows).map(column).sum::<f64>() <= width + COLUMN_GAP);
    let (rows, columns, name_width) = match fitting {
        Some(rows) => (rows, keys.len().div_ceil(rows), longest),
        None => {
            let most = ((width + COLUMN_GAP) / column(&[MIN_NAME_WIDTH])) as usize;
            let columns = keys.len().div_ceil(max_rows).min(most).max(1);
            (max_rows, columns, (width + COLUMN_GAP) / columns as f64 - COLUMN_GAP - SWATCH_WIDTH)
        }
    };
    let shown = if keys.len() > rows * columns { rows * columns - 1 } else { keys.len() };

    let mut scene = Scene::default();
    let mut left = 0.0;
    for (i, key) in keys.iter().enumerate().take(shown + 1) {
        if i > 0 && i % rows == 0 {
            left = (scene.bounds.right + COLUMN_GAP).round();
        }
        let y = ((i % rows) as f64 + 0.5) * ROW_HEIGHT;
        if i == shown {
            scene.text(format!("+{} more", keys.len() - shown), [left, y], Font::CAPTION, Align::Start);
        } else {
            key.draw_swatch(&mut scene, [left + 8.0, y]);
            let name = Font::SMALL.fit(&key.name, name_width);
            scene.text(name, [left + SWATCH_WIDTH, y], Font::SMALL, Align::Start);
        }
    }
    scene
}

/// An upright bar with ticks and the scale's label on its right.
pub(super) fn color_bar(scale: &ColorScale, height: f64) -> Scene {
    const WIDTH: f64 = 13.0;
    let frame = Viewport { size: [WIDTH, height], x: [0.0, 1.0], y: scale.range };
    let mut image = Image::clear(frame.size);
    for (row, pixels) in image.pixels.chunks_exact_mut(image.width).enumerate() {
        pixels.fill(scale.color(frame.unproject([0.0, (row as f64 + 0.5) / PIXELS_PER_POINT])[1]));
    }
    let mut scene = Scene::default();
    scene.image(image, [0.0; 2]);
    frame.draw_border(&mut scene);
    for (y, number) in frame.y_ticks(&Axis::default()) {
        scene.stroke(vec![[WIDTH, y], [WIDTH + TICK_LENGTH, y]], INK, AXIS_WIDTH);
        scene.text(number, [WIDTH + TICK_LENGTH + 3.0, y], Font::SMALL, Align::Start);
    }
    let at = [scene.bounds.right + 12.0, height / 2.0];
    scene.upright_text(Font::LABEL.fit(&scale.label, height), at, Font::LABEL, Align::Middle);
    scene
}
