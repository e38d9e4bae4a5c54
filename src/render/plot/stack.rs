//! Panels over one x axis, such as time, perhaps with a plane beside them.

use indexmap::IndexSet;

use super::legend::LegendEntry;
use super::panel::{GRID_SIZE, Panel, PanelArea};
use super::scene::Scene;

const GAP: f64 = 6.0;
const LEAST_HEIGHT: f64 = 76.0;
/// More panels than this go on under the plane.
const MOST_BESIDE: usize = 5;
/// About what the labels of an x axis take.
const AXIS_HEIGHT: f64 = 50.0;

#[derive(Debug)]
pub(super) struct PanelStack {
    aside: Option<Box<Panel>>,
    panels: Vec<Panel>,
}

impl PanelStack {
    pub fn new(aside: Option<Panel>, mut panels: Vec<Panel>) -> Self {
        Panel::share_x(&mut panels);
        Self { aside: aside.map(Box::new), panels }
    }

    /// Takes away the keys of the plane and those that several panels have, for one legend under all.
    pub fn take_shared_keys(&mut self) -> IndexSet<LegendEntry> {
        let mut shared = self.aside.as_mut().map(|aside| std::mem::take(&mut aside.keys)).unwrap_or_default();
        let mut seen = IndexSet::new();
        shared.extend(self.panels.iter().flat_map(|panel| &panel.keys).filter(|key| !seen.insert(*key)).cloned());
        self.panels.iter_mut().for_each(|panel| panel.keys.retain(|key| !shared.contains(key)));
        shared
    }

    pub fn draw(&self) -> Scene {
        let count = self.panels.len();
        let sharing = |height: f64| (height / count as f64).round().clamp(LEAST_HEIGHT, 130.0);
        let columns = match &self.aside {
            None => vec![column(Scene::default(), &self.panels, [640.0, sharing(520.0)])],
            Some(aside) if count <= MOST_BESIDE => {
                vec![aside.draw(PanelArea::Grid), column(Scene::default(), &self.panels, [460.0, sharing(330.0)])]
            }
            Some(aside) => {
                let size = [GRID_SIZE[0], LEAST_HEIGHT];
                let (beside, under) = self.panels.split_at(self.even_split(aside, size));
                vec![column(aside.draw(PanelArea::Grid), under, size), column(Scene::default(), beside, size)]
            }
        };
        let top = columns.iter().map(|column| column.bounds.top).fold(0.0, f64::min);
        let (mut body, mut left) = (Scene::default(), 0.0);
        for column in columns {
            let origin = [left - column.bounds.left, -top];
            body.place(column, origin);
            left = body.bounds.right + 22.0;
        }
        body
    }

    /// How many panels to put beside the plane, with the rest under it, for the lowest figure.
    fn even_split(&self, aside: &Panel, size: [f64; 2]) -> usize {
        let area = PanelArea::Stacked { size, last: false };
        let heights: Vec<f64> = self.panels.iter().map(|panel| panel.frame(area).size[1] + 2.0 * GAP).collect();
        let plane = aside.frame(PanelArea::Grid).size[1] + AXIS_HEIGHT;
        let height =
            |split: usize| heights[..split].iter().sum::<f64>().max(plane + heights[split..].iter().sum::<f64>());
        (1..=heights.len()).rev().min_by_key(|split| height(*split) as u64).unwrap_or_default()
    }
}

/// Adds `panels` under what is in `scene`, with the left edges of their data areas at its origin.
fn column(mut scene: Scene, panels: &[Panel], size: [f64; 2]) -> Scene {
    for (i, panel) in panels.iter().enumerate() {
        let drawn = panel.draw(PanelArea::Stacked { size, last: i + 1 == panels.len() });
        let top = if scene.shapes.is_empty() { 0.0 } else { scene.bounds.bottom + GAP - drawn.bounds.top };
        scene.place(drawn, [0.0, top]);
    }
    scene
}
