//! A scene as PNG.

use std::collections::BTreeMap;
use std::io::Write;

use png::{BitDepth, ColorType, Encoder};
use rustc_hash::FxHashMap;
use tiny_skia::{FillRule, LineJoin, Paint, Path, PathBuilder, Pixmap, Stroke, Transform};

use super::glyphs::{EM, Glyph, set_line};
use super::palette::Color;
use super::scene::{Image, PIXELS_PER_POINT, PagePoint, Primitive, Scene, Text};

/// Larger pages give up resolution, to bound time and memory.
const MAX_PIXELS: f64 = 20e6;
/// Filling an outline is quadratic where it crosses itself, so a line is stroked so many points at a time.
const POINTS_IN_A_STROKE: usize = 2048;

pub(super) fn render(scene: &Scene) -> Vec<u8> {
    let page = [scene.bounds.right, scene.bounds.bottom].map(f64::ceil);
    let scale = (MAX_PIXELS / (page[0] * page[1])).sqrt().min(PIXELS_PER_POINT);
    let [width, height] = page.map(|side| ((side * scale).ceil() as usize).max(1));
    let mut pixels = Pixmap::new(width as u32, height as u32).expect("a page is neither empty nor huge");
    pixels.data_mut().fill(u8::MAX);
    let mut canvas = Canvas { pixels, scale, outlines: BTreeMap::new() };
    scene.shapes.iter().for_each(|shape| canvas.draw(shape));
    let rows = canvas.pixels.data().chunks(4 * width).map(|row| {
        let mut rgb = Vec::with_capacity(3 * width);
        row.chunks_exact(4).for_each(|pixel| rgb.extend_from_slice(&pixel[..3]));
        rgb
    });
    encode([width, height], rows, |encoder| encoder.set_color(ColorType::Rgb))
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
    rows: impl IntoIterator<Item = Vec<u8>>,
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
            rows.into_iter().try_for_each(|row| stream.write_all(&row))?;
            stream.finish()?;
            writer.finish()
        })
        .expect("the data fills a non-empty image, and writing to memory cannot fail");
    file
}

struct Canvas {
    pixels: Pixmap,
    /// Pixels in a point.
    scale: f64,
    outlines: BTreeMap<Glyph, Option<Path>>,
}

fn brush(Color([red, green, blue, alpha]): Color) -> Paint<'static> {
    let mut paint = Paint::default();
    paint.set_color_rgba8(red, green, blue, alpha);
    paint
}

fn path_through(points: &[PagePoint]) -> Option<Path> {
    let (&[x, y], rest) = points.split_first()?;
    let mut path = PathBuilder::new();
    path.move_to(x as f32, y as f32);
    rest.iter().for_each(|&[x, y]| path.line_to(x as f32, y as f32));
    path.finish()
}

impl Canvas {
    fn draw(&mut self, shape: &Primitive) {
        let page = Transform::from_scale(self.scale as f32, self.scale as f32);
        match shape {
            Primitive::Fill { corners, color } => {
                if let Some(path) = path_through(corners) {
                    self.pixels.fill_path(&path, &brush(*color), FillRule::Winding, page, None);
                }
            }
            Primitive::Stroke { points, color, width } => {
                let stroke = Stroke { width: *width as f32, line_join: LineJoin::Round, ..Stroke::default() };
                // Pieces share a segment, so that no joint is left out.
                let firsts = (0..points.len().saturating_sub(2).max(1)).step_by(POINTS_IN_A_STROKE - 2);
                let pieces = firsts.map(|first| &points[first..points.len().min(first + POINTS_IN_A_STROKE)]);
                for path in pieces.filter_map(path_through) {
                    self.pixels.stroke_path(&path, &brush(*color), &stroke, page, None);
                }
            }
            Primitive::Text { at, text } => self.text(*at, text, page),
            Primitive::Image { top_left, image } => self.image(*top_left, image),
        }
    }

    fn text(&mut self, at: PagePoint, text: &Text, page: Transform) {
        // A baseline between two pixels would be blurred.
        let [x, y] = text.origin(at).map(|along| ((along * self.scale).round() / self.scale) as f32);
        let (size, turn) = ((text.font.size / EM) as f32, if text.upright { -90.0 } else { 0.0 });
        let line = page.pre_translate(x, y).pre_rotate(turn).pre_scale(size, -size);
        for (glyph, [start, _]) in set_line(&text.content, text.font.bold) {
            if let Some(outline) = self.outlines.entry(glyph).or_insert_with(|| glyph.outline()) {
                let place = line.pre_translate(start as f32, 0.0);
                self.pixels.fill_path(outline, &brush(text.font.color), FillRule::Winding, place, None);
            }
        }
    }

    /// Most of an image is clear or opaque, which makes this faster than a general pattern.
    fn image(&mut self, top_left: PagePoint, image: &Image) {
        let [left, top] = top_left.map(|along| (along * self.scale).round() as usize);
        let zoom = self.scale / PIXELS_PER_POINT;
        let sources = |pixels: usize| (0..(pixels as f64 * zoom) as usize).map(|i| (i as f64 / zoom) as usize);
        let (columns, width): (Vec<usize>, _) = (sources(image.width).collect(), self.pixels.width() as usize);
        for (row, source) in self.pixels.data_mut().chunks_exact_mut(4 * width).skip(top).zip(sources(image.height)) {
            let source = &image.pixels[source * image.width..];
            for (pixel, &column) in row.chunks_exact_mut(4).skip(left).zip(&columns) {
                match source[column].0 {
                    [.., 0] => {}
                    opaque @ [.., u8::MAX] => pixel.copy_from_slice(&opaque),
                    [over @ .., alpha] => {
                        let alpha = u32::from(alpha);
                        for (under, over) in pixel.iter_mut().zip(over) {
                            *under = ((u32::from(over) * alpha + u32::from(*under) * (255 - alpha) + 127) / 255) as u8;
                        }
                    }
                }
            }
        }
    }
}
