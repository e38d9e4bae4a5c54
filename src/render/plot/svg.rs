//! A scene as SVG, with text kept as text and images embedded as PNG.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use plotters::prelude::{DrawingBackend, SVGBackend};
use plotters::style::text_anchor::{HPos, Pos, VPos};
use plotters::style::{Color, FontTransform};

use super::png::encode_image;
use super::scene::{Align, Image, PagePoint, Primitive, Scene, backend_color, snap};

/// plotters takes whole coordinates, so the view box is finer than a point.
const UNITS_PER_POINT: f64 = 10.0;

/// plotters divides a font's size by this when it writes SVG.
const FONT_SIZE_DIVISOR: f64 = 1.24;

pub(super) fn render(scene: &Scene) -> String {
    let [width, height] = [scene.bounds.right, scene.bounds.bottom].map(f64::ceil);
    let (right, bottom) = snap([width, height], UNITS_PER_POINT);
    let mut svg = format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" xmlns:xlink=\"http://www.w3.org/1999/xlink\" \
         width=\"{width}\" height=\"{height}\" viewBox=\"0 0 {right} {bottom}\" \
         stroke-linejoin=\"round\">\n<rect width=\"{right}\" height=\"{bottom}\" fill=\"white\"/>\n"
    );
    // plotters cannot embed an image, so what lies between two images is a nested document.
    for run in scene.shapes.split_inclusive(|shape| matches!(shape, Primitive::Image { .. })) {
        let mut backend = SVGBackend::with_string(&mut svg, (right as u32, bottom as u32));
        run.iter().for_each(|shape| draw_vector(&mut backend, shape));
        drop(backend);
        if let Some(Primitive::Image { top_left, image }) = run.last() {
            svg += &image_element(*top_left, image);
        }
    }
    svg + "</svg>\n"
}

fn draw_vector(backend: &mut SVGBackend<'_>, shape: &Primitive) {
    let to_units = |at: &PagePoint| snap(*at, UNITS_PER_POINT);
    // Writing to a string cannot fail.
    let _ = match shape {
        Primitive::Fill { corners, color } => {
            backend.fill_polygon(corners.iter().map(to_units), &backend_color(*color))
        }
        Primitive::Stroke { points, color, width } => {
            let style = backend_color(*color).stroke_width((width * UNITS_PER_POINT).round() as u32);
            backend.draw_path(points.iter().map(to_units), &style)
        }
        Primitive::Text { at, text } => {
            let align = match text.align {
                Align::Start => HPos::Left,
                Align::Middle => HPos::Center,
                Align::End => HPos::Right,
            };
            let turn = if text.upright { FontTransform::Rotate270 } else { FontTransform::None };
            let face = text.font.scaled(UNITS_PER_POINT * FONT_SIZE_DIVISOR).transform(turn);
            let style = face.color(&backend_color(text.font.color)).pos(Pos::new(align, VPos::Center));
            backend.draw_text(&text.content, &style, to_units(at))
        }
        Primitive::Image { .. } => Ok(()),
    };
}

fn image_element(top_left: PagePoint, image: &Image) -> String {
    let (x, y) = snap(top_left, UNITS_PER_POINT);
    let (width, height) = snap(image.size(), UNITS_PER_POINT);
    let data = STANDARD.encode(encode_image(image));
    format!(
        "<image x=\"{x}\" y=\"{y}\" width=\"{width}\" height=\"{height}\" \
         image-rendering=\"optimizeSpeed\" style=\"image-rendering:pixelated\" \
         xlink:href=\"data:image/png;base64,{data}\"/>\n"
    )
}
