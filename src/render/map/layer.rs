//! The layers of a map's picture as data, for other plotting libraries.

use ndarray::Array2;
use serde::Serialize;

use super::panels::{Legend, obstacle_legend, operating_color, other_outcomes, status_legend, verdicts};
use crate::analysis::map::{Layers, Map, ProvedMap};
use crate::analysis::{Outcome, Plane};
use crate::render::plot::{Color, palette};

/// One layer of a map's picture, over the one or two variables that [`Sampling::axes`](crate::Sampling::axes) chose.
///
/// A cell of several starts holds the worst of them, or for probabilities and mean times their mean.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct MapLayer {
    /// `outcome`, `time`, `status` or `acting`; under a check `violated`, `margin` or `obstacle`; with several runs from
    /// each start `probability`, `mean_time` or `claim_probability`; or `proved`.
    pub name: String,
    /// What its values are, with their unit.
    pub label: String,
    /// The name and unit of each axis.
    pub axis_labels: Vec<String>,
    /// Where the cells begin and end along each axis. The values of a discrete variable are at 0, 1, 2, …
    pub edges: Vec<[f64; 2]>,
    /// Those values in words, and nothing for a continuous variable.
    pub axis_values: Vec<Vec<String>>,
    /// Indexed `[x, y]`: numbers, or else positions in `keys`. A cell with nothing to show is NaN.
    pub cells: Array2<f32>,
    /// The name of each kind of cell, with its red, green, blue and opacity. A layer of numbers has none.
    pub keys: Vec<(String, [u8; 4])>,
}

impl MapLayer {
    fn numbers(name: &str, label: &str, plane: &Plane, cells: Array2<f32>) -> Self {
        let sides = || 0..plane.axes.len();
        Self {
            name: name.to_owned(),
            label: label.to_owned(),
            axis_labels: sides().map(|side| plane.axis(side).label().to_owned()).collect(),
            edges: sides().map(|side| plane.edges(side)).collect(),
            axis_values: sides().map(|side| plane.axis(side).names()).collect(),
            cells,
            keys: Vec::new(),
        }
    }

    fn kinds<T: PartialEq>(name: &str, label: &str, plane: &Plane, cells: &Array2<T>, legend: Legend<T>) -> Self {
        let cells = cells.map(|cell| legend.iter().position(|key| key.0 == *cell).map_or(f32::NAN, |at| at as f32));
        let keys = legend.into_iter().map(|(_, name, Color(color))| (name, color)).collect();
        Self { keys, ..Self::numbers(name, label, plane, cells) }
    }
}

impl Map {
    /// What [`figure`](Self::figure) is made of, to draw it another way. A map of one start has no layers.
    pub fn picture_layers(&self) -> Vec<MapLayer> {
        if self.plane.axes.is_empty() {
            return Vec::new();
        }
        let Layers { plane, outcome, time, first_tick, check, chance, .. } = &self.layers();
        let numbers = |name, label, cells: &Array2<f32>| MapLayer::numbers(name, label, plane, cells.clone());
        let succeeds = (Some(Outcome::Success), "succeeds".to_owned(), palette::SUCCESS);
        let groups = first_tick.groups.iter().enumerate().map(|(at, name)| (name.clone(), operating_color(at).0));
        let acting = first_tick.acting.mapv(|group| group.map_or(f32::NAN, f32::from));
        let mut layers = vec![
            MapLayer::kinds("outcome", "outcome", plane, outcome, [vec![succeeds], other_outcomes()].concat()),
            numbers("time", "time to success (s)", time),
            MapLayer::kinds("status", "status of the root", &first_tick.plane, &first_tick.status, status_legend()),
            MapLayer { keys: groups.collect(), ..MapLayer::numbers("acting", "acting", &first_tick.plane, acting) },
        ];
        if let Some(check) = check {
            layers.push(MapLayer::kinds("violated", "check", plane, &check.violated, verdicts()));
            layers.extend(check.margin.iter().map(|margin| numbers("margin", "least margin", margin)));
            layers.extend(check.obstacle.iter().map(|obstacle| {
                MapLayer::kinds("obstacle", "obstacle", &obstacle.plane, &obstacle.inside, obstacle_legend())
            }));
        }
        if let Some(chance) = chance {
            layers.push(numbers("probability", "probability of success", &chance.success));
            layers.push(numbers("mean_time", "mean time to success (s)", &chance.mean_time));
            let held = |held| numbers("claim_probability", "probability that the claim holds", held);
            layers.extend(chance.held.iter().map(held));
        }
        layers
    }
}

impl ProvedMap {
    /// The [layers of the map](Map::picture_layers), and the proved time to Success.
    pub fn picture_layers(&self) -> Vec<MapLayer> {
        let ((plane, ticks), dt) = (self.proved_layer(), self.map.survey.tree.dt());
        let times = ticks.mapv(|ticks| ticks.map_or(f32::NAN, |ticks| (ticks as f64 * dt) as f32));
        let mut layers = self.map.picture_layers();
        if !layers.is_empty() {
            layers.push(MapLayer::numbers("proved", "proved time to success (s)", &plane, times));
        }
        layers
    }
}
