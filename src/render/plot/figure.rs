//! A page: a title, panels in a grid or a stack, a shared legend and a caption.

use indexmap::IndexSet;

use super::legend::{LegendEntry, legend};
use super::palette::Color;
use super::panel::{Panel, PanelArea};
use super::scene::{Align, Rect, Scene};
use super::stack::PanelStack;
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
    keys: IndexSet<LegendEntry>,
    body: FigureBody,
}

#[derive(Debug)]
enum FigureBody {
    Grid { columns: usize, cells: Vec<FigurePart> },
    Stack(PanelStack),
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
        let body = FigureBody::Grid { columns: columns.max(1), cells: cells.into_iter().map(Into::into).collect() };
        Self { title: title.into(), caption: String::new(), keys: IndexSet::new(), body }
    }

    /// Wide panels over one x axis, which the last of them labels.
    pub(crate) fn stack(title: impl Into<String>, panels: impl IntoIterator<Item = Panel>) -> Self {
        Self::stack_beside(title, None, panels)
    }

    /// A stack, with a panel of its own to the left if there is one.
    pub(crate) fn stack_beside(
        title: impl Into<String>,
        aside: Option<Panel>,
        panels: impl IntoIterator<Item = Panel>,
    ) -> Self {
        let mut stack = PanelStack::new(aside, panels.into_iter().collect());
        Self {
            title: title.into(),
            caption: String::new(),
            keys: stack.take_shared_keys(),
            body: FigureBody::Stack(stack),
        }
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
        let body = match &self.body {
            FigureBody::Grid { columns, cells } => draw_grid(*columns, cells),
            FigureBody::Stack(stack) => stack.draw(),
        };
        let width = body.bounds.right.max(MIN_WIDTH);
        let centre = MARGIN + width / 2.0;
        let mut page = Scene::default();
        page.bounds.bottom = MARGIN;
        for line in Font::TITLE.wrap(&self.title, width, 6) {
            page.text(line, [centre, page.bounds.bottom + 10.0], Font::TITLE, Align::Middle);
        }
        for part in [body, legend(&self.keys.iter().collect::<Vec<_>>(), width, 16)] {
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
}

/// The cells, with their data areas lined up in rows and columns.
fn draw_grid(in_a_row: usize, cells: &[FigurePart]) -> Scene {
    let draw = |cell: &FigurePart| match cell {
        FigurePart::Panel(panel) => panel.draw(PanelArea::Grid),
        FigurePart::Tree(root) => root.draw(),
    };
    let scenes: Vec<Scene> = cells.iter().map(draw).collect();
    let mut columns = vec![Rect::default(); in_a_row.min(scenes.len())];
    let mut rows = vec![Rect::default(); scenes.len().div_ceil(in_a_row)];
    for (i, scene) in scenes.iter().enumerate() {
        for line in [&mut columns[i % in_a_row], &mut rows[i / in_a_row]] {
            *line = line.union(scene.bounds);
        }
    }
    let mut body = Scene::default();
    for (i, scene) in scenes.into_iter().enumerate() {
        let (column, row) = (i % in_a_row, i / in_a_row);
        let left: f64 = columns[..column].iter().map(|bounds| bounds.width() + 22.0).sum();
        let top: f64 = rows[..row].iter().map(|bounds| bounds.height() + 20.0).sum();
        body.place(scene, [left - columns[column].left, top - rows[row].top]);
    }
    body
}
