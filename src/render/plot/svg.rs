//! A scene as SVG, with images embedded as PNG.
//!
//! Text is drawn as outlines, so that it looks the same with any fonts and in any program. The same text lies over
//! those unseen, to be searched, copied and read aloud.

use std::collections::BTreeSet;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use quick_xml::escape::partial_escape;
use tiny_skia::PathSegment;

use super::glyphs::{EM, Glyph, can_set, set_line};
use super::palette::Color;
use super::png::encode_image;
use super::scene::{Image, PagePoint, Primitive, Scene, Text};

pub(super) fn render(scene: &Scene) -> String {
    let [width, height] = [scene.bounds.right, scene.bounds.bottom].map(f64::ceil);
    let mut glyphs = BTreeSet::new();
    let shapes: String = scene.shapes.iter().map(|shape| element(shape, &mut glyphs) + "\n").collect();
    let glyphs: String = glyphs.into_iter().map(glyph_element).collect();
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" xmlns:xlink=\"http://www.w3.org/1999/xlink\" \
         width=\"{width}\" height=\"{height}\" viewBox=\"0 0 {width} {height}\" \
         stroke-linejoin=\"round\" font-family=\"DejaVu Sans, sans-serif\">\n<defs>\n{glyphs}</defs>\n\
         <rect width=\"{width}\" height=\"{height}\" fill=\"white\"/>\n{shapes}</svg>\n"
    )
}

fn element(shape: &Primitive, glyphs: &mut BTreeSet<Glyph>) -> String {
    match shape {
        Primitive::Fill { corners, color } => {
            format!("<polygon {} points=\"{}\"/>", paint("fill", *color), coordinates(corners))
        }
        Primitive::Stroke { points, color, width } => {
            let (stroke, points) = (paint("stroke", *color), coordinates(points));
            format!("<polyline fill=\"none\" {stroke} stroke-width=\"{width}\" points=\"{points}\"/>")
        }
        Primitive::Text { at, text } => text_element(*at, text, glyphs),
        Primitive::Image { top_left, image } => image_element(*top_left, image),
    }
}

fn rounded(length: f64) -> f64 {
    (length * 100.0).round() / 100.0
}

fn coordinates(points: &[PagePoint]) -> String {
    points.iter().map(|[x, y]| format!("{},{}", rounded(*x), rounded(*y))).collect::<Vec<_>>().join(" ")
}

fn paint(property: &str, Color([red, green, blue, alpha]): Color) -> String {
    let color = format!("{property}=\"#{red:02X}{green:02X}{blue:02X}\"");
    if alpha == u8::MAX { color } else { format!("{color} {property}-opacity=\"{:.2}\"", f64::from(alpha) / 255.0) }
}

/// A line that the embedded font cannot set is left to the reader's fonts.
fn text_element(at: PagePoint, text: &Text, glyphs: &mut BTreeSet<Glyph>) -> String {
    let (Text { content, font, .. }, [x, y]) = (text, text.origin(at).map(rounded));
    let (mut outlines, mut unseen) = (String::new(), "");
    if can_set(content) {
        let inked = set_line(content, font.bold).zip(content.chars()).filter(|(_, c)| *c != ' ');
        let uses = inked.map(|((glyph, [start, _]), _)| {
            glyphs.insert(glyph);
            format!("<use xlink:href=\"#{}\" x=\"{start}\"/>", id_of(glyph))
        });
        outlines = format!("<g transform=\"scale({0:.6} -{0:.6})\">{1}</g>", font.size / EM, uses.collect::<String>());
        unseen = " fill-opacity=\"0\"";
    }
    format!(
        "<g transform=\"translate({x} {y}){}\" {}>{outlines}<text font-size=\"{}\"{}{unseen} textLength=\"{}\" \
         lengthAdjust=\"spacingAndGlyphs\">{}</text></g>",
        if text.upright { " rotate(-90)" } else { "" },
        paint("fill", font.color),
        font.size,
        if font.bold { " font-weight=\"bold\"" } else { "" },
        rounded(font.width(content)),
        partial_escape(content),
    )
}

/// It means the same in every figure, so that several can share a page.
fn id_of(glyph: Glyph) -> String {
    format!("{}{}", if glyph.bold { "gb" } else { "gr" }, glyph.id)
}

fn glyph_element(glyph: Glyph) -> String {
    let command = |segment| match segment {
        PathSegment::MoveTo(to) => format!("M{} {}", to.x, to.y),
        PathSegment::LineTo(to) => format!("L{} {}", to.x, to.y),
        PathSegment::QuadTo(a, to) => format!("Q{} {} {} {}", a.x, a.y, to.x, to.y),
        PathSegment::CubicTo(a, b, to) => format!("C{} {} {} {} {} {}", a.x, a.y, b.x, b.y, to.x, to.y),
        PathSegment::Close => "Z".to_owned(),
    };
    let commands: String = glyph.outline().iter().flat_map(|path| path.segments()).map(command).collect();
    format!("<path id=\"{}\" d=\"{commands}\"/>\n", id_of(glyph))
}

fn image_element([x, y]: PagePoint, image: &Image) -> String {
    let ([width, height], data) = (image.size(), STANDARD.encode(encode_image(image)));
    format!(
        "<image x=\"{x}\" y=\"{y}\" width=\"{width}\" height=\"{height}\" \
         image-rendering=\"optimizeSpeed\" style=\"image-rendering:pixelated\" \
         xlink:href=\"data:image/png;base64,{data}\"/>"
    )
}
