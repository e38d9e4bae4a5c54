//! A page: a title, panels in a grid or a stack, a shared legend and a caption.

use super::legend::{LegendEntry, legend};
use super::palette::Color;
use super::panel::{Panel, PanelArea};
use super::scene::{Align, Rect, Scene};
use super::text::Font;
use super::tree::DiagramNode;
use super::{png, svg};

const MARGIN: f64 = 14.0;
/// Leaves room for a title and a caption around a small diagram.
const MIN_WIDTH: f64 = 320.0;

/// A plot or diagram that can be written as PNG or SVG.
#[derive(Debug)]
pub struct Figure {
    title: String,
    caption: String,
    keys: Vec<LegendEntry>,
    cells: Vec<FigurePart>,
    columns: usize,
    stacked: bool,
    aside: Option<Box<Panel>>,
}

/// What one place in a figure's grid holds.
#[derive(Debug)]
pub(crate) enum FigurePart {
    Panel(Box<Panel>),
    Tree(DiagramNode),
}

impl From<Panel> for FigurePart {
    fn from(panel: Panel) -> Self {
        Self::Panel(Box::new(panel))
    }
}

impl From<DiagramNode> for FigurePart {
    fn from(root: DiagramNode) -> Self {
        Self::Tree(root)
    }
}

impl Figure {
    /// One panel or tree.
    pub(crate) fn single(title: impl Into<String>, cell: impl Into<FigurePart>) -> Self {
        Self::grid(title, 1, [cell])
    }

    /// Panels or trees, row by row. To mix them, wrap each in [`FigurePart::from`].
    pub(crate) fn grid(
        title: impl Into<String>,
        columns: usize,
        cells: impl IntoIterator<Item: Into<FigurePart>>,
    ) -> Self {
        Self {
            title: title.into(),
            caption: String::new(),
            keys: Vec::new(),
            cells: cells.into_iter().map(Into::into).collect(),
            columns: columns.max(1),
            stacked: false,
            aside: None,
        }
    }

    /// Wide panels over one x axis, which the last of them labels.
    pub(crate) fn stack(title: impl Into<String>, panels: impl IntoIterator<Item = Panel>) -> Self {
        let mut panels: Vec<Panel> = panels.into_iter().collect();
        Panel::share_x(&mut panels);
        Self { stacked: true, ..Self::grid(title, 1, panels) }
    }

    /// A panel of its own, to the left of the others.
    pub(crate) fn beside(self, panel: Panel) -> Self {
        Self { aside: Some(Box::new(panel)), ..self }
    }

    /// A note under the figure, wrapped to its width.
    pub(crate) fn caption(self, caption: impl Into<String>) -> Self {
        Self { caption: caption.into(), ..self }
    }

    /// Names fill colours in one legend under all panels.
    pub(crate) fn keys(mut self, keys: impl IntoIterator<Item = (impl Into<String>, Color)>) -> Self {
        self.keys.extend(keys.into_iter().map(|(name, color)| LegendEntry::filled(name, color)));
        self
    }

    /// The contents of a PNG file.
    pub fn to_png(&self) -> Vec<u8> {
        png::render(&self.page())
    }

    /// The contents of a self-contained SVG file.
    pub fn to_svg(&self) -> String {
        svg::render(&self.page())
    }

    fn page(&self) -> Scene {
        let body = self.body();
        let width = body.bounds.right.max(MIN_WIDTH);
        let centre = MARGIN + width / 2.0;
        let mut page = Scene::default();
        page.bounds.bottom = MARGIN;
        for line in Font::TITLE.wrap(&self.title, width, 3) {
            page.text(line, [centre, page.bounds.bottom + 10.0], Font::TITLE, Align::Middle);
        }
        for part in [body, legend(&self.keys, width, 1..=16)] {
            let origin = [centre - part.bounds.right / 2.0, page.bounds.bottom + 10.0];
            page.place(part, origin);
        }
        let top = page.bounds.bottom + 17.0;
        for (i, line) in Font::CAPTION.wrap(&self.caption, width, 12).into_iter().enumerate() {
            page.text(line, [MARGIN, top + 15.0 * i as f64], Font::CAPTION, Align::Start);
        }
        page.bounds.right = width + 2.0 * MARGIN;
        page.bounds.bottom += MARGIN;
        page
    }

    /// The cells, with their data areas lined up in rows and columns.
    fn body(&self) -> Scene {
        let scenes: Vec<Scene> = (0..self.cells.len()).map(|i| self.draw_cell(i)).collect();
        let mut columns = vec![Rect::default(); self.columns.min(scenes.len())];
        let mut rows = vec![Rect::default(); scenes.len().div_ceil(self.columns)];
        for (i, scene) in scenes.iter().enumerate() {
            for line in [&mut columns[i % self.columns], &mut rows[i / self.columns]] {
                *line = line.union(scene.bounds);
            }
        }
        let row_gap = if self.stacked { 8.0 } else { 20.0 };
        let (mut body, mut indent) = (Scene::default(), 0.0);
        if let Some(aside) = self.aside.as_ref().map(|panel| panel.draw(PanelArea::Grid)) {
            let origin = [-aside.bounds.left, -aside.bounds.top];
            indent = aside.bounds.width() + 22.0;
            body.place(aside, origin);
        }
        for (i, scene) in scenes.into_iter().enumerate() {
            let (column, row) = (i % self.columns, i / self.columns);
            let left: f64 = columns[..column].iter().map(|bounds| bounds.width() + 22.0).sum();
            let top: f64 = rows[..row].iter().map(|bounds| bounds.height() + row_gap).sum();
            body.place(scene, [indent + left - columns[column].left, top - rows[row].top]);
        }
        body
    }

    fn draw_cell(&self, index: usize) -> Scene {
        let last = index + 1 == self.cells.len();
        match &self.cells[index] {
            FigurePart::Panel(panel) if self.stacked => panel.draw(PanelArea::Stacked { last }),
            FigurePart::Panel(panel) => panel.draw(PanelArea::Grid),
            FigurePart::Tree(root) => root.draw(),
        }
    }
}
