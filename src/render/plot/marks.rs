//! Layers drawn as vector shapes: lines, markers, arrows, rules and bars.

use super::axis::DataRange;
use super::frame::Viewport;
use super::layer::Drawable;
use super::legend::{LegendEntry, Swatch};
use super::palette::{Color, WHITE};
use super::polyline::{dashes, visible_pieces};
use super::raster::paint_box;
use super::scene::{Image, PagePoint, Scene, ellipse};

pub(super) const LINE_WIDTH: f64 = 1.5;

/// More markers than this overlap anyway, and become small squares in one image.
const MAX_VECTOR_MARKERS: usize = 3000;

fn include_points<'a>(points: impl IntoIterator<Item = &'a PagePoint>, x: &mut DataRange, y: &mut DataRange) {
    for point in points {
        x.include(point[0]);
        y.include(point[1]);
    }
}

/// A line through `[x, y]` points. A point that is not finite breaks it.
#[derive(Clone, Debug)]
pub(crate) struct Line {
    points: Vec<PagePoint>,
    color: Color,
    width: f64,
    dashed: bool,
    label: Option<String>,
}

impl Line {
    pub fn new(points: impl IntoIterator<Item = [f64; 2]>, color: Color) -> Self {
        let points = points.into_iter().collect();
        Self { points, color, width: LINE_WIDTH, dashed: false, label: None }
    }

    /// Holds each y until the next x.
    pub fn step(mut self) -> Self {
        let steps = self.points.windows(2).flat_map(|pair| [pair[0], [pair[1][0], pair[0][1]]]);
        self.points = steps.chain(self.points.last().copied()).collect();
        self
    }

    pub fn dashed(self) -> Self {
        Self { dashed: true, ..self }
    }

    /// In points; 1.5 by default.
    pub fn width(self, width: f64) -> Self {
        Self { width: width.clamp(0.25, 12.0), ..self }
    }

    pub fn label(self, label: impl Into<String>) -> Self {
        Self { label: Some(label.into()), ..self }
    }

    fn draw_projected(&self, points: &[PagePoint], frame: &Viewport, scene: &mut Scene) {
        for piece in visible_pieces(points, frame.size) {
            for stroke in if self.dashed { dashes(&piece) } else { vec![piece] } {
                scene.stroke(stroke, self.color, self.width);
            }
        }
    }
}

impl Drawable for Line {
    fn extend(&self, x: &mut DataRange, y: &mut DataRange) {
        include_points(&self.points, x, y);
    }

    fn draw(&self, frame: &Viewport, scene: &mut Scene) {
        let points: Vec<PagePoint> = self.points.iter().map(|&at| frame.project(at)).collect();
        self.draw_projected(&points, frame, scene);
    }

    fn keys(&self) -> Vec<LegendEntry> {
        LegendEntry::of(&self.label, self.color, if self.dashed { Swatch::Dashed } else { Swatch::Solid })
    }
}

/// A dashed line across the whole panel, such as a threshold or a deadline.
#[derive(Clone, Debug)]
pub(crate) struct GuideLine {
    value: f64,
    vertical: bool,
    style: Line,
}

impl GuideLine {
    pub fn horizontal(y: f64, color: Color) -> Self {
        Self { value: y, vertical: false, style: Line::new([], color).dashed().width(1.25) }
    }

    pub fn vertical(x: f64, color: Color) -> Self {
        Self { vertical: true, ..Self::horizontal(x, color) }
    }

    pub fn label(self, label: impl Into<String>) -> Self {
        Self { style: self.style.label(label), ..self }
    }
}

impl Drawable for GuideLine {
    fn extend(&self, x: &mut DataRange, y: &mut DataRange) {
        if self.vertical { x } else { y }.include(self.value);
    }

    fn draw(&self, frame: &Viewport, scene: &mut Scene) {
        let ([x, y], [width, height]) = (frame.project([self.value; 2]), frame.size);
        let ends = if self.vertical { [[x, 0.0], [x, height]] } else { [[0.0, y], [width, y]] };
        self.style.draw_projected(&ends, frame, scene);
    }

    fn keys(&self) -> Vec<LegendEntry> {
        self.style.keys()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Marker {
    Dot,
    Ring,
    Cross,
    Star,
}

impl Marker {
    /// Crosses and stars single a point out, so a white rim lifts them off any background.
    pub(super) fn draw(self, scene: &mut Scene, [x, y]: PagePoint, color: Color) {
        match self {
            Self::Dot => scene.fill(ellipse([x, y], [2.6; 2], 16), color),
            Self::Ring => {
                scene.fill(ellipse([x, y], [2.8; 2], 16), color);
                scene.fill(ellipse([x, y], [1.7; 2], 16), WHITE);
            }
            Self::Cross => {
                for (color, width, arm) in [(WHITE, 3.2, 4.2), (color, 1.7, 3.6)] {
                    scene.stroke(vec![[x - arm, y - arm], [x + arm, y + arm]], color, width);
                    scene.stroke(vec![[x - arm, y + arm], [x + arm, y - arm]], color, width);
                }
            }
            Self::Star => {
                let rings = [7.0, 2.9].map(|radius| ellipse([x, y], [radius; 2], 10));
                let corners: Vec<PagePoint> = (0..10).map(|i| rings[i % 2][i]).collect();
                scene.outline(corners.clone(), WHITE, 1.8);
                scene.fill(corners, color);
            }
        }
    }
}

/// A marker at each `[x, y]` point that lies in the panel.
#[derive(Clone, Debug)]
pub(crate) struct Markers {
    marker: Marker,
    points: Vec<PagePoint>,
    color: Color,
    label: Option<String>,
}

impl Markers {
    pub fn new(marker: Marker, points: impl IntoIterator<Item = [f64; 2]>, color: Color) -> Self {
        Self { marker, points: points.into_iter().collect(), color, label: None }
    }

    pub fn label(self, label: impl Into<String>) -> Self {
        Self { label: Some(label.into()), ..self }
    }
}

impl Drawable for Markers {
    fn extend(&self, x: &mut DataRange, y: &mut DataRange) {
        include_points(&self.points, x, y);
    }

    fn draw(&self, frame: &Viewport, scene: &mut Scene) {
        let visible = self.points.iter().map(|&at| frame.project(at)).filter(|&at| frame.contains(at));
        if self.points.len() <= MAX_VECTOR_MARKERS {
            visible.for_each(|at| self.marker.draw(scene, at, self.color));
        } else {
            let mut image = Image::clear(frame.size);
            for [x, y] in visible {
                paint_box(&mut image, [x - 1.0, y - 1.0], [x + 1.0, y + 1.0], self.color);
            }
            scene.image(image, [0.0; 2]);
        }
    }

    fn keys(&self) -> Vec<LegendEntry> {
        LegendEntry::of(&self.label, self.color, Swatch::Marker(self.marker))
    }
}

/// A flow field. Arrows show direction only, since speeds often differ by orders of magnitude.
/// About twenty to a side fill a panel.
#[derive(Clone, Debug)]
pub(crate) struct Arrows {
    arrows: Vec<(PagePoint, [f64; 2])>,
    color: Color,
    label: Option<String>,
}

impl Arrows {
    /// Each arrow is a position and a velocity. A zero velocity draws nothing.
    pub fn new(arrows: impl IntoIterator<Item = ([f64; 2], [f64; 2])>, color: Color) -> Self {
        Self { arrows: arrows.into_iter().collect(), color, label: None }
    }

    pub fn label(self, label: impl Into<String>) -> Self {
        Self { label: Some(label.into()), ..self }
    }
}

/// The tail, neck, tip and two barbs of an arrow centred on a point, along a unit vector.
fn arrow_points([x, y]: PagePoint, [dx, dy]: [f64; 2]) -> [PagePoint; 5] {
    [(-6.0, 0.0), (2.0, 0.0), (6.0, 0.0), (1.5, 2.0), (1.5, -2.0)]
        .map(|(along, aside)| [x + along * dx - aside * dy, y + along * dy + aside * dx])
}

pub(super) fn draw_arrow(scene: &mut Scene, centre: PagePoint, direction: [f64; 2], color: Color) {
    let [tail, neck, head @ ..] = arrow_points(centre, direction);
    scene.stroke(vec![tail, neck], color, 0.9);
    scene.fill(head.to_vec(), color.on_white());
}

impl Drawable for Arrows {
    fn extend(&self, x: &mut DataRange, y: &mut DataRange) {
        include_points(self.arrows.iter().map(|(at, _)| at), x, y);
    }

    fn draw(&self, frame: &Viewport, scene: &mut Scene) {
        for &(at, [vx, vy]) in &self.arrows {
            let dx = vx / (frame.x[1] - frame.x[0]) * frame.size[0];
            let dy = -vy / (frame.y[1] - frame.y[0]) * frame.size[1];
            let (centre, direction) = (frame.project(at), [dx, dy].map(|d| d / dx.hypot(dy)));
            // This also drops the NaN direction of a zero or infinite velocity.
            if arrow_points(centre, direction).into_iter().all(|at| frame.contains(at)) {
                draw_arrow(scene, centre, direction, self.color);
            }
        }
    }

    fn keys(&self) -> Vec<LegendEntry> {
        LegendEntry::of(&self.label, self.color, Swatch::Arrow)
    }
}
