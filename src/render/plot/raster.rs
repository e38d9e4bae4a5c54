//! Layers that become one image, so that their cost does not grow with the number of cells.

use std::ops::Range;

use ndarray::{Array2, ArrayRef2};

use super::axis::DataRange;
use super::frame::Viewport;
use super::layer::Drawable;
use super::legend::{LegendEntry, Swatch};
use super::palette::{CLEAR, Color, ColorScale};
use super::scene::{Image, PIXELS_PER_POINT, PagePoint, Scene};

/// A grid of equal cells, indexed `[x, y]`. Each pixel shows the cell under its centre.
#[derive(Clone, Debug)]
pub(crate) struct Raster {
    cells: Array2<Color>,
    extent: Option<[[f64; 2]; 2]>,
    outline: Option<Color>,
    label: Option<String>,
}

impl Raster {
    /// Cells of any kind. `None` is transparent.
    pub fn colored<T>(cells: &ArrayRef2<T>, color: impl Fn(&T) -> Option<Color>) -> Self {
        let cells = cells.map(|cell| color(cell).unwrap_or(CLEAR));
        Self { cells, extent: None, outline: None, label: None }
    }

    /// Numbers on a colour scale. NaN is transparent.
    pub fn values(cells: &ArrayRef2<f64>, scale: &ColorScale) -> Self {
        Self::colored(cells, |&value| Some(scale.color(value)))
    }

    /// The border between true and false cells, with its name in the legend unless that is empty.
    pub fn outline(cells: &ArrayRef2<bool>, color: Color, label: impl Into<String>) -> Self {
        let filled = Self::colored(cells, |inside| inside.then_some(color));
        Self { outline: Some(color), label: Some(label.into()), ..filled }
    }

    /// The outer edges of the grid. By default it fills the panel.
    pub fn over(mut self, x: [f64; 2], y: [f64; 2]) -> Self {
        self.extent = Some([x, y]);
        self
    }

    /// The left and right edges of a grid that is as high as the panel.
    pub fn across(self, x: [f64; 2]) -> Self {
        self.over(x, [f64::NAN; 2])
    }

    fn resample(&self, frame: &Viewport) -> Image {
        let mut image = Image::clear(frame.size);
        let [across, up] = self.extent.unwrap_or([frame.x, frame.y]);
        let extent = [across, if up[0].is_nan() { frame.y } else { up }];
        let cell_under = |pixel: usize, axis: usize| {
            let value = frame.unproject([(pixel as f64 + 0.5) / PIXELS_PER_POINT; 2])[axis];
            let ([from, to], count) = (extent[axis], self.cells.shape()[axis] as f64);
            let index = (value - from) / (to - from) * count;
            (0.0..count).contains(&index).then_some(index as usize)
        };
        let columns: Vec<_> = (0..image.width).map(|pixel| cell_under(pixel, 0)).collect();
        for (row, pixels) in image.pixels.chunks_exact_mut(image.width).enumerate() {
            let Some(y) = cell_under(row, 1) else {
                continue;
            };
            for (pixel, column) in pixels.iter_mut().zip(&columns) {
                *pixel = column.map_or(CLEAR, |x| self.cells[[x, y]]);
            }
        }
        image
    }
}

impl Drawable for Raster {
    fn extend(&self, x: &mut DataRange, y: &mut DataRange) {
        if let Some([across, up]) = self.extent {
            across.into_iter().for_each(|edge| x.include_edge(edge));
            up.into_iter().for_each(|edge| y.include_edge(edge));
        }
    }

    fn draw(&self, frame: &Viewport, scene: &mut Scene) {
        let image = self.resample(frame);
        scene.image(if self.outline.is_some() { edges(&image) } else { image }, [0.0; 2]);
    }

    fn keys(&self) -> Vec<LegendEntry> {
        self.outline.map_or(Vec::new(), |color| LegendEntry::of(&self.label, color, Swatch::Solid))
    }
}

/// A line three pixels wide wherever a filled pixel meets a transparent one.
fn edges(filled: &Image) -> Image {
    let (width, height) = (filled.width, filled.height);
    let mut lines = Image::clear(filled.size());
    for y in 1..height - 1 {
        for x in 1..width - 1 {
            let at = y * width + x;
            let (color, neighbours) = (filled.pixels[at], [at - 1, at + 1, at - width, at + width]);
            if color != CLEAR && neighbours.iter().any(|&i| filled.pixels[i] == CLEAR) {
                neighbours.into_iter().chain([at]).for_each(|i| lines.pixels[i] = color);
            }
        }
    }
    lines
}

/// Filled rectangles, by the million if need be. Each covers at least one pixel.
#[derive(Clone, Debug)]
pub(crate) struct Boxes(Vec<([f64; 2], [f64; 2], Color)>);

impl Boxes {
    /// Each box is an x interval, a y interval and a colour. Later ones replace earlier ones.
    pub fn new(boxes: impl IntoIterator<Item = ([f64; 2], [f64; 2], Color)>) -> Self {
        Self(boxes.into_iter().collect())
    }

    /// Intervals of x, coloured over the panel's whole height.
    pub fn bands(spans: impl IntoIterator<Item = ([f64; 2], Color)>) -> Self {
        let everywhere = [f64::NEG_INFINITY, f64::INFINITY];
        Self::new(spans.into_iter().map(|(x, color)| (x, everywhere, color)))
    }

    /// Intervals of x, each coloured in one of the [`Axis::rows`](super::Axis::rows).
    pub fn rows(spans: impl IntoIterator<Item = (usize, [f64; 2], Color)>) -> Self {
        Self::new(spans.into_iter().map(|(row, x, color)| (x, [row as f64 - 0.4, row as f64 + 0.4], color)))
    }

    pub fn opacity(mut self, share: f64) -> Self {
        self.0.iter_mut().for_each(|(_, _, color)| *color = color.opacity(share));
        self
    }
}

impl Drawable for Boxes {
    fn extend(&self, x: &mut DataRange, y: &mut DataRange) {
        for (across, up, _) in &self.0 {
            across.iter().for_each(|&edge| x.include_edge(edge));
            up.iter().for_each(|&edge| y.include_edge(edge));
        }
    }

    fn draw(&self, frame: &Viewport, scene: &mut Scene) {
        let mut image = Image::clear(frame.size);
        for &(x, y, color) in &self.0 {
            paint_box(&mut image, frame.project([x[0], y[0]]), frame.project([x[1], y[1]]), color);
        }
        scene.image(image, [0.0; 2]);
    }
}

/// Colours the pixels between two opposite corners, given in points.
pub(super) fn paint_box(image: &mut Image, from: PagePoint, to: PagePoint, color: Color) {
    let columns = pixels_between(from[0], to[0], image.width);
    for row in pixels_between(from[1], to[1], image.height) {
        image.pixels[row * image.width..][columns.clone()].fill(color);
    }
}

fn pixels_between(a: f64, b: f64, count: usize) -> Range<usize> {
    let (lo, hi) = (a.min(b) * PIXELS_PER_POINT, a.max(b) * PIXELS_PER_POINT);
    if a.is_nan() || b.is_nan() || hi < 0.0 || lo > count as f64 {
        return 0..0;
    }
    let first = ((lo + 0.5) as usize).min(count - 1);
    first..((hi + 0.5) as usize).clamp(first + 1, count)
}
