//! Tree diagrams in the usual notation: top-down, or left to right when that would be too wide.

use super::palette::{INK, MUTED, WHITE};
use super::scene::{Align, PagePoint, Rect, Scene, ellipse};
use super::text::Font;

const MAX_TOP_DOWN_WIDTH: f64 = 1000.0;
const MAX_LABEL_WIDTH: f64 = 240.0;
/// Nodes past these limits are counted as "+N more", which bounds the size of the page.
const MAX_LEAVES: usize = 128;
const MAX_DEPTH: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum NodeShape {
    /// A box, square when it holds just a symbol.
    Control,
    /// A rhombus.
    Decorator,
    /// A box.
    Action,
    /// An ellipse.
    Condition,
}

/// A node of a diagram, with everything below it.
#[derive(Clone, Debug)]
pub(crate) struct DiagramNode {
    pub label: String,
    pub shape: NodeShape,
    pub children: Vec<DiagramNode>,
}

impl DiagramNode {
    pub fn action(label: impl Into<String>) -> Self {
        Self { label: label.into(), shape: NodeShape::Action, children: Vec::new() }
    }

    pub fn control(label: impl Into<String>, children: impl IntoIterator<Item = Self>) -> Self {
        Self { label: label.into(), shape: NodeShape::Control, children: children.into_iter().collect() }
    }

    pub(super) fn draw(&self) -> Scene {
        let mut root = Placed::measure(self, 0, &mut { MAX_LEAVES });
        let flow =
            if root.breadth(Orientation::Down) <= MAX_TOP_DOWN_WIDTH { Orientation::Down } else { Orientation::Right };
        root.arrange(flow, 0.0, 0.0);
        let mut scene = Scene::default();
        root.draw(flow, &mut scene);
        scene
    }
}

/// The direction from a parent to its children.
#[derive(Clone, Copy, PartialEq)]
enum Orientation {
    Down,
    Right,
}

impl Orientation {
    /// The coordinate along which siblings follow each other.
    fn across(self) -> usize {
        usize::from(self == Self::Right)
    }

    fn sibling_gap(self) -> f64 {
        if self == Self::Down { 12.0 } else { 5.0 }
    }
}

/// A node with its size and position.
struct Placed {
    label: String,
    font: Font,
    /// `None` for the note that stands for omitted nodes.
    shape: Option<NodeShape>,
    size: [f64; 2],
    centre: PagePoint,
    children: Vec<Placed>,
}

impl Placed {
    fn new(label: &str, shape: Option<NodeShape>) -> Self {
        let symbol = shape == Some(NodeShape::Control) && !label.contains(char::is_alphabetic);
        let font = Font { size: if symbol { 16.0 } else { 11.5 }, bold: false, color: INK };
        let label = font.fit(label, MAX_LABEL_WIDTH);
        let text = font.width(&label);
        let size = match shape {
            Some(NodeShape::Control) => [(text + 12.0).max(28.0), 28.0],
            Some(NodeShape::Decorator) => [text * 1.4 + 16.0, 36.0],
            Some(NodeShape::Condition) => [text * 1.12 + 18.0, 26.0],
            Some(NodeShape::Action) | None => [text + 16.0, 22.0],
        };
        Self { label, font, shape, size, centre: [0.0; 2], children: Vec::new() }
    }

    fn measure(node: &DiagramNode, depth: usize, leaves_left: &mut usize) -> Self {
        let mut placed = Self::new(&node.label, Some(node.shape));
        for (i, child) in node.children.iter().enumerate() {
            if *leaves_left == 0 || depth == MAX_DEPTH {
                let note = format!("+{} more", node.children.len() - i);
                placed.children.push(Self::new(&note, None));
                break;
            }
            placed.children.push(Self::measure(child, depth + 1, leaves_left));
        }
        if node.children.is_empty() || depth == MAX_DEPTH {
            *leaves_left = leaves_left.saturating_sub(1);
        }
        placed
    }

    /// The room that this subtree needs between its siblings.
    fn breadth(&self, flow: Orientation) -> f64 {
        self.size[flow.across()].max(self.children_breadth(flow))
    }

    fn children_breadth(&self, flow: Orientation) -> f64 {
        let gap = flow.sibling_gap();
        self.children.iter().map(|child| child.breadth(flow) + gap).sum::<f64>() - gap
    }

    /// Gives each subtree a strip of its own, from `start`, so that none can overlap another.
    fn arrange(&mut self, flow: Orientation, start: f64, depth: f64) {
        let (across, breadth) = (flow.across(), self.breadth(flow));
        let (middle, next_depth) = match flow {
            Orientation::Down => (depth + 18.0, depth + 66.0),
            Orientation::Right => (depth + self.size[0] / 2.0, depth + self.size[0] + 28.0),
        };
        let mut next = start + (breadth - self.children_breadth(flow)) / 2.0;
        for child in &mut self.children {
            child.arrange(flow, next, next_depth);
            next += child.breadth(flow) + flow.sibling_gap();
        }
        let over_children = match (self.children.first(), self.children.last()) {
            (Some(first), Some(last)) => (first.centre[across] + last.centre[across]) / 2.0,
            _ => start,
        };
        let half = self.size[across] / 2.0;
        self.centre = [middle; 2];
        self.centre[across] = over_children.max(start + half).min(start + breadth - half);
    }

    fn draw(&self, flow: Orientation, scene: &mut Scene) {
        let ([x, y], bounds) = (self.centre, Rect::around(self.centre, self.size));
        for child in &self.children {
            let ([to_x, to_y], to) = (child.centre, Rect::around(child.centre, child.size));
            // Square corners, since straight edges to far children would cross near ones.
            let edge = if flow == Orientation::Down {
                vec![[x, bounds.bottom], [x, y + 33.0], [to_x, y + 33.0], [to_x, to.top]]
            } else {
                let bend = bounds.right + 14.0;
                vec![[bounds.right, y], [bend, y], [bend, to_y], [to.left, to_y]]
            };
            scene.stroke(edge, MUTED, 1.0);
            child.draw(flow, scene);
        }
        if let Some(shape) = self.shape {
            let radii = self.size.map(|side| side / 2.0);
            let corners = match shape {
                NodeShape::Control | NodeShape::Action => bounds.corners(),
                NodeShape::Decorator => ellipse(self.centre, radii, 4),
                NodeShape::Condition => ellipse(self.centre, radii, 64),
            };
            scene.fill(corners.clone(), WHITE);
            scene.outline(corners, INK, 1.0);
        }
        scene.text(self.label.clone(), self.centre, self.font, Align::Middle);
    }
}
