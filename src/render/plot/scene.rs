//! The primitive shapes that a figure is laid out into, in points with y downwards.

use super::palette::{CLEAR, Color};
use super::text::Font;

/// The resolution of the PNG, and of the images inside the SVG.
pub(super) const PIXELS_PER_POINT: f64 = 2.0;

pub(super) type PagePoint = [f64; 2];

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Rect {
    pub left: f64,
    pub top: f64,
    pub right: f64,
    pub bottom: f64,
}

impl Rect {
    pub fn new([left, top]: PagePoint, [width, height]: [f64; 2]) -> Self {
        Self { left, top, right: left + width, bottom: top + height }
    }

    pub fn around([x, y]: PagePoint, [width, height]: [f64; 2]) -> Self {
        Self::new([x - width / 2.0, y - height / 2.0], [width, height])
    }

    pub fn width(self) -> f64 {
        self.right - self.left
    }

    pub fn height(self) -> f64 {
        self.bottom - self.top
    }

    pub fn corners(self) -> Vec<PagePoint> {
        let Self { left, top, right, bottom } = self;
        vec![[left, top], [right, top], [right, bottom], [left, bottom]]
    }

    pub fn union(self, other: Self) -> Self {
        Self {
            left: self.left.min(other.left),
            top: self.top.min(other.top),
            right: self.right.max(other.right),
            bottom: self.bottom.max(other.bottom),
        }
    }
}

/// Pixels in rows from the top, [`PIXELS_PER_POINT`] to a point.
pub(super) struct Image {
    pub width: usize,
    pub height: usize,
    pub pixels: Vec<Color>,
}

impl Image {
    /// A transparent image of `size` points.
    pub fn clear(size: [f64; 2]) -> Self {
        let [width, height] = size.map(|side| ((side * PIXELS_PER_POINT) as usize).max(1));
        Self { width, height, pixels: vec![CLEAR; width * height] }
    }

    pub fn size(&self) -> [f64; 2] {
        [self.width, self.height].map(|side| side as f64 / PIXELS_PER_POINT)
    }
}

/// Which part of a text lies at its position. Across the line it is always centred.
#[derive(Clone, Copy, Debug)]
pub(super) enum Align {
    Start,
    Middle,
    End,
}

pub(super) struct Text {
    pub content: String,
    pub font: Font,
    pub align: Align,
    /// Reads from bottom to top.
    pub upright: bool,
}

impl Text {
    /// Where the baseline begins, for a text at this position.
    pub fn origin(&self, [x, y]: PagePoint) -> PagePoint {
        // Half the height of a capital.
        let drop = 0.36 * self.font.size;
        if self.upright { [x + drop, y + self.lead()] } else { [x - self.lead(), y + drop] }
    }

    /// How far before its position the text starts.
    fn lead(&self) -> f64 {
        match self.align {
            Align::Start => 0.0,
            Align::Middle => self.font.width(&self.content) / 2.0,
            Align::End => self.font.width(&self.content),
        }
    }

    fn bounds(&self, [x, y]: PagePoint) -> Rect {
        let (length, height) = (self.font.width(&self.content), self.font.size * 1.2);
        if self.upright {
            Rect::new([x - height / 2.0, y + self.lead() - length], [height, length])
        } else {
            Rect::new([x - self.lead(), y - height / 2.0], [length, height])
        }
    }
}

pub(super) enum Primitive {
    Fill { corners: Vec<PagePoint>, color: Color },
    Stroke { points: Vec<PagePoint>, color: Color, width: f64 },
    Text { at: PagePoint, text: Text },
    Image { top_left: PagePoint, image: Image },
}

/// Shapes in painting order. Parts of a figure are drawn first and placed by their bounds
/// afterwards, so no margin has to be guessed.
#[derive(Default)]
pub(super) struct Scene {
    pub shapes: Vec<Primitive>,
    /// Encloses the origin and every shape.
    pub bounds: Rect,
}

impl Scene {
    pub fn fill(&mut self, corners: Vec<PagePoint>, color: Color) {
        self.push(Primitive::Fill { corners, color });
    }

    /// A translucent stroke is drawn paler instead, since its pieces overlap at the joints.
    pub fn stroke(&mut self, points: Vec<PagePoint>, color: Color, width: f64) {
        self.push(Primitive::Stroke { points, color: color.on_white(), width });
    }

    pub fn outline(&mut self, mut corners: Vec<PagePoint>, color: Color, width: f64) {
        // Overlapping the first side gives the first corner a joint like the others.
        corners.extend_from_within(..corners.len().min(2));
        self.stroke(corners, color, width);
    }

    /// Text from a user must have been through [`Font::fit`] or [`Font::wrap`].
    pub fn text(&mut self, content: String, at: PagePoint, font: Font, align: Align) {
        self.push(Primitive::Text { at, text: Text { content, font, align, upright: false } });
    }

    pub fn upright_text(&mut self, content: String, at: PagePoint, font: Font, align: Align) {
        self.push(Primitive::Text { at, text: Text { content, font, align, upright: true } });
    }

    pub fn image(&mut self, image: Image, top_left: PagePoint) {
        self.push(Primitive::Image { top_left, image });
    }

    /// Adds `other` with its origin at the whole point nearest `origin`, to keep images sharp.
    pub fn place(&mut self, other: Self, origin: PagePoint) {
        let [dx, dy] = origin.map(f64::round);
        let shift = |point: &mut PagePoint| *point = [point[0] + dx, point[1] + dy];
        for mut shape in other.shapes {
            match &mut shape {
                Primitive::Fill { corners: points, .. } | Primitive::Stroke { points, .. } => {
                    points.iter_mut().for_each(shift);
                }
                Primitive::Text { at, .. } | Primitive::Image { top_left: at, .. } => shift(at),
            }
            self.push(shape);
        }
    }

    fn push(&mut self, shape: Primitive) {
        self.bounds = match &shape {
            Primitive::Fill { corners: points, .. } | Primitive::Stroke { points, .. } => {
                points.iter().map(|&at| Rect::new(at, [0.0; 2])).fold(self.bounds, Rect::union)
            }
            Primitive::Text { text, .. } if text.content.is_empty() => return,
            Primitive::Text { at, text } => self.bounds.union(text.bounds(*at)),
            Primitive::Image { top_left, image } => self.bounds.union(Rect::new(*top_left, image.size())),
        };
        self.shapes.push(shape);
    }
}

/// The `corners` of a polygon inscribed in an ellipse, the first at the top.
pub(super) fn ellipse([x, y]: PagePoint, radii: [f64; 2], corners: usize) -> Vec<PagePoint> {
    (0..corners)
        .map(|i| (std::f64::consts::TAU * i as f64 / corners as f64).sin_cos())
        .map(|(sin, cos)| [x + radii[0] * sin, y - radii[1] * cos])
        .collect()
}
