//! A scene as PNG. plotters does not smooth edges, so it draws large and the result is averaged.

use std::io::Write;
use std::ops::Range;

use plotters::prelude::{BitMapBackend, DrawingBackend};
use png::{BitDepth, ColorType, Encoder};
use rustc_hash::FxHashMap;

use super::palette::Color;
use super::scene::{Image, PIXELS_PER_POINT, PagePoint, Primitive, Scene, Text, backend_color, ellipse, snap};
use super::text::LINE_HEIGHT;

/// Larger pages give up supersampling, then resolution, to bound time.
const MAX_SAMPLES: f64 = 40e6;
/// A page is drawn in bands of this many rows, an even number, to bound memory.
const BAND_ROWS: usize = 128;

pub(super) fn render(scene: &Scene) -> Vec<u8> {
    let page = [scene.bounds.right, scene.bounds.bottom].map(f64::ceil);
    let affordable = (MAX_SAMPLES / (page[0] * page[1])).sqrt();
    let supersample = affordable >= 2.0 * PIXELS_PER_POINT;
    let scale = if supersample { 2.0 * PIXELS_PER_POINT } else { affordable.min(PIXELS_PER_POINT) };
    let [width, height] = page.map(|side| ((side * scale).ceil() as usize).max(1));
    let shrink = if supersample { 2 } else { 1 };
    let rows: Vec<Range<f64>> = scene.shapes.iter().map(rows_reached).collect();
    let bands = (0..height).step_by(BAND_ROWS).map(|top| {
        let height = BAND_ROWS.min(height - top);
        let mut canvas = Canvas { rgb: vec![255; width * height * 3], width, height, scale, top: top as i32 };
        let shapes = scene.shapes.iter().zip(&rows);
        let in_band =
            shapes.filter(|(_, rows)| rows.end * scale >= top as f64 && rows.start * scale <= (top + height) as f64);
        in_band.for_each(|(shape, _)| canvas.draw(shape));
        if supersample { canvas.halved() } else { canvas.rgb }
    });
    encode([width / shrink, height / shrink], bands, |encoder| {
        encoder.set_color(ColorType::Rgb);
    })
}

/// From above a shape to below it, in points.
fn rows_reached(shape: &Primitive) -> Range<f64> {
    let around = |points: &[PagePoint], reach: f64| {
        let ys = || points.iter().map(|point| point[1]);
        ys().fold(f64::INFINITY, f64::min) - reach..ys().fold(f64::NEG_INFINITY, f64::max) + reach
    };
    match shape {
        Primitive::Fill { corners, .. } => around(corners, 1.0),
        Primitive::Stroke { points, width, .. } => around(points, width + 1.0),
        Primitive::Text { at, text } if text.upright => around(&[*at], text.font.width(&text.content) + text.font.size),
        Primitive::Text { at, text } => around(&[*at], 2.0 * text.font.size),
        Primitive::Image { top_left: [_, top], image } => top - 1.0..top + image.size()[1] + 1.0,
    }
}

/// `image` as a PNG file, at one byte a pixel if it has few enough colours.
pub(super) fn encode_image(image: &Image) -> Vec<u8> {
    let size = [image.width, image.height];
    let Some((palette, indices)) = index_colors(&image.pixels) else {
        let rgba: Vec<u8> = image.pixels.iter().flat_map(|color| color.0).collect();
        return encode(size, [rgba], |encoder| encoder.set_color(ColorType::Rgba));
    };
    encode(size, [indices], |encoder| {
        encoder.set_color(ColorType::Indexed);
        encoder.set_palette(palette.iter().flat_map(|c| &c.0[..3]).copied().collect::<Vec<_>>());
        encoder.set_trns(palette.iter().map(|c| c.0[3]).collect::<Vec<_>>());
    })
}

fn index_colors(pixels: &[Color]) -> Option<(Vec<Color>, Vec<u8>)> {
    let mut palette = Vec::new();
    let mut known = FxHashMap::default();
    let mut indices = Vec::with_capacity(pixels.len());
    for run in pixels.chunk_by(|a, b| a == b) {
        let index = *known.entry(run[0]).or_insert_with(|| {
            palette.push(run[0]);
            palette.len() - 1
        });
        indices.resize(indices.len() + run.len(), u8::try_from(index).ok()?);
    }
    Some((palette, indices))
}

fn encode(
    [width, height]: [usize; 2],
    bands: impl IntoIterator<Item = Vec<u8>>,
    configure: impl FnOnce(&mut Encoder<'_, &mut Vec<u8>>),
) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = Encoder::new(&mut file, width as u32, height as u32);
    encoder.set_depth(BitDepth::Eight);
    configure(&mut encoder);
    encoder
        .write_header()
        .and_then(|mut writer| {
            let mut stream = writer.stream_writer()?;
            bands.into_iter().try_for_each(|band| stream.write_all(&band))?;
            stream.finish()?;
            writer.finish()
        })
        .expect("the data fills a non-empty image, and writing to memory cannot fail");
    file
}

/// Drawing to memory has no errors, so the backend's results are dropped.
struct Canvas {
    rgb: Vec<u8>,
    width: usize,
    height: usize,
    /// Samples in a point.
    scale: f64,
    /// The row of the page at which this band begins.
    top: i32,
}

impl Canvas {
    fn draw(&mut self, shape: &Primitive) {
        match shape {
            Primitive::Fill { corners, color } => self.fill(corners, *color),
            Primitive::Stroke { points, color, width } => self.stroke(points, *color, *width),
            Primitive::Text { at, text } => self.text(*at, text),
            Primitive::Image { top_left, image } => self.image(*top_left, image),
        }
    }

    /// The sample of this band at a point of the page.
    fn sample(&self, at: PagePoint) -> (i32, i32) {
        let (x, y) = snap(at, self.scale);
        (x, y - self.top)
    }

    fn backend(&mut self) -> BitMapBackend<'_> {
        BitMapBackend::with_buffer(&mut self.rgb, (self.width as u32, self.height as u32))
    }

    fn fill(&mut self, corners: &[PagePoint], color: Color) {
        let corners: Vec<_> = corners.iter().map(|&at| self.sample(at)).collect();
        if corners.iter().any(|corner| corner.1 >= 0) && corners.iter().any(|corner| corner.1 < self.height as i32) {
            let _ = self.backend().fill_polygon(corners, &backend_color(color));
        }
    }

    /// A quadrilateral a segment and round joints, since plotters' mitres spike at sharp turns.
    fn stroke(&mut self, points: &[PagePoint], color: Color, width: f64) {
        // A filled polygon includes its border, which adds one sample to the width.
        let radius = (width - 1.0 / self.scale).max(0.0) / 2.0;
        for (i, segment) in points.windows(2).enumerate() {
            let ([x0, y0], [x1, y1]) = (segment[0], segment[1]);
            let length = (x1 - x0).hypot(y1 - y0);
            if length > 0.0 {
                let (dx, dy) = ((y0 - y1) / length * radius, (x1 - x0) / length * radius);
                let sides = [[x0 + dx, y0 + dy], [x1 + dx, y1 + dy], [x1 - dx, y1 - dy], [x0 - dx, y0 - dy]];
                self.fill(&sides, color);
            }
            if i > 0 {
                self.fill(&ellipse([x0, y0], [radius; 2], 8), color);
            }
        }
    }

    /// Glyph by glyph: plotters drops side bearings, which spaces letters unevenly.
    /// Centring each glyph's ink in its advance restores them closely.
    fn text(&mut self, at: PagePoint, text: &Text) {
        let (font, scale) = (text.font, self.scale);
        let face = font.scaled(scale * LINE_HEIGHT);
        // plotters puts the baseline half a line down; capitals are centred 0.36 em above it.
        let drop = ((0.36 - LINE_HEIGHT / 2.0) * font.size * scale).round() as i32;
        let (x, y) = self.sample(at);
        let lead = text.lead();
        let mut backend = self.backend();
        for (start, c) in text.content.char_indices() {
            let end = start + c.len_utf8();
            let glyph = &text.content[start..end];
            let mut ink = Vec::new();
            let _ = face.draw(glyph, (0, 0), |along, down, coverage| {
                ink.push((along, down + drop, coverage));
                Ok::<(), ()>(())
            });
            let ink_width = ink.iter().map(|sample| sample.0 + 1).max().unwrap_or(0);
            let centre = font.width(&text.content[..end]) - font.width(glyph) / 2.0 - lead;
            let left = (centre * scale - f64::from(ink_width) / 2.0).round() as i32;
            for (along, down, coverage) in ink.into_iter().filter(|sample| sample.2 > 0.0) {
                let along = left + along;
                let sample = if text.upright { (x + down, y - along) } else { (x + along, y + down) };
                let color = backend_color(font.color.opacity(f64::from(coverage)));
                let _ = backend.draw_pixel(sample, plotters::style::Color::to_backend_color(&color));
            }
        }
    }

    /// Written to the buffer directly, because plotters can only copy opaque images.
    fn image(&mut self, top_left: PagePoint, image: &Image) {
        let (left, top) = self.sample(top_left);
        let zoom = self.scale / PIXELS_PER_POINT;
        let sources = |pixels: usize| -> Vec<usize> {
            (0..(pixels as f64 * zoom) as usize).map(|i| (i as f64 / zoom) as usize).collect()
        };
        let columns = sources(image.width);
        let rows = self.rgb.chunks_exact_mut(self.width * 3).skip(top.max(0) as usize);
        for (row, source_row) in rows.zip(sources(image.height).into_iter().skip((-top).max(0) as usize)) {
            let source = &image.pixels[source_row * image.width..];
            for (sample, &column) in row.chunks_exact_mut(3).skip(left as usize).zip(&columns) {
                let Color(over) = source[column];
                let alpha = u32::from(over[3]);
                for (under, over) in sample.iter_mut().zip(over) {
                    *under = ((u32::from(over) * alpha + u32::from(*under) * (255 - alpha) + 127) / 255) as u8;
                }
            }
        }
    }

    fn halved(&self) -> Vec<u8> {
        let (width, height) = (self.width / 2, self.height / 2);
        let mut rgb = Vec::with_capacity(width * height * 3);
        for two_rows in self.rgb.chunks_exact(self.width * 6) {
            let (upper, lower) = two_rows.split_at(self.width * 3);
            for (a, b) in upper.chunks_exact(6).zip(lower.chunks_exact(6)) {
                let sum = |i: usize| u16::from(a[i]) + u16::from(a[i + 3]) + u16::from(b[i]) + u16::from(b[i + 3]);
                rgb.extend_from_slice(&[(sum(0) / 4) as u8, (sum(1) / 4) as u8, (sum(2) / 4) as u8]);
            }
        }
        rgb
    }
}
