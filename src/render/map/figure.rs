//! The page of a map: its panels, title and caption.

use super::{line, panels};
use crate::analysis::map::{Layers, Map};
use crate::model::ResolvedVariable;
use crate::render::chance::success_by_time;
use crate::render::plane::listed;
use crate::render::plot::{Axis, Line, Panel, palette};
use crate::render::text::{count, number, percent, reading};
use crate::render::{Figure, OutputFile};

impl Map {
    /// The root's status, the leaves' operating regions and the region of attraction, over the axes
    /// that [`Sampling::axes`](crate::Sampling::axes) chose. A check adds its obstacle, violations and margin.
    pub fn figure(&self) -> Figure {
        if self.plane.axes.is_empty() {
            return if self.survey.starts.runs_each() > 1 { self.single_start() } else { self.single_run() };
        }
        let layers = self.layers();
        let figure = match self.plane.axes.len() {
            1 => Figure::stack(self.title(), line::panels(&layers)),
            _ => {
                let panels = panels::panels(&layers, self.summary.only_runs());
                let columns = if layers.chance.is_some() && panels.len() == 4 { 2 } else { panels.len().min(3) };
                Figure::grid(self.title(), columns, panels)
            }
        };
        figure.caption(self.caption(&layers))
    }

    /// `map.png` and `map.svg`. The arrays can be large, so [`write_npz`](Self::write_npz) streams them.
    pub fn files(&self) -> Vec<OutputFile> {
        OutputFile::pictures("map", &self.figure())
    }

    fn title(&self) -> String {
        let summary = &self.summary;
        let model = self.survey.tree.model.name().map_or(String::new(), |name| format!("{name}, "));
        let tau = summary.tau.map_or(String::new(), |tau| format!(", within {} s", number(tau)));
        let check = summary.check.as_ref().zip(summary.violated).map_or(String::new(), |(check, violated)| {
            format!(
                "; {} of the runs violate check {check}",
                percent(violated as f64 / summary.outcomes.total() as f64)
            )
        });
        let ending = match summary.can_finish {
            true if summary.runs.is_some() => format!("{} of the runs succeed{tau}", percent(summary.success_fraction)),
            true => format!("{} of the starts succeed{tau}", percent(summary.success_fraction)),
            false => "always Running".to_owned(),
        };
        format!("{model}tree {}: {ending}{check}", summary.tree)
    }

    fn caption(&self, layers: &Layers) -> String {
        let runs = self.survey.starts.runs_each();
        let mut sentences = match runs {
            1 => vec![self.plane.caption("the worst run")],
            _ => vec![format!("Each start has {} runs.", count(runs)), self.plane.caption("the mean")],
        };
        let cut = layers.first_tick.plane.held().filter(|held| Some(held) != self.plane.held().as_ref());
        sentences.extend(cut.map(|held| format!("Status and operating regions are cut at {held}.")));
        let obstacle = layers.check.as_ref().and_then(|check| check.obstacle.as_ref());
        sentences.extend(
            obstacle.and_then(|obstacle| obstacle.plane.held()).map(|held| format!("The obstacle is cut at {held}.")),
        );
        if self.survey.tree.has_memory() {
            sentences
                .push("The tree has memory: all regions assume that it is empty, as on a run's first tick.".into());
        }
        let disturbances = self.survey.tree.model.disturbances();
        if !disturbances.is_empty() {
            let nominal =
                |each: &ResolvedVariable| format!("{} = {}", each.name, reading(each.nominal(), each.boolean));
            let nominal = listed(&disturbances.iter().map(nominal).collect::<Vec<_>>());
            sentences.push(match self.summary.seed {
                Some(seed) => format!("Runs draw their disturbances from seed {seed}; the rest is for {nominal}."),
                None => format!("Disturbances are nominal: {nominal}."),
            });
        }
        sentences.retain(|sentence| !sentence.is_empty());
        sentences.join(" ")
    }

    /// With many runs from one start, their successes are drawn against time.
    fn single_start(&self) -> Figure {
        let level = self.level().filter(|_| self.summary.check.is_none());
        let panel = success_by_time(Some(&self.success_curve()), self.summary.solution.as_ref(), level);
        let runs = count(self.summary.outcomes.total());
        Figure::single(self.title(), panel).caption(format!("There is only one start, with {runs} runs."))
    }

    /// With one start there are no regions, so its run is drawn against time.
    fn single_run(&self) -> Figure {
        const MOST_PANELS: usize = 8;
        let (tree, variables) = (&self.survey.tree, &self.plane.variables);
        let run = self.run(0);
        let panels = variables.iter().enumerate().take(MOST_PANELS).map(|(index, variable)| {
            let values = run.states.iter().enumerate().map(|(tick, state)| [tick as f64 * tree.dt(), state[index]]);
            let line = Line::new(values, palette::INK);
            Panel::new(
                Axis::new("time").unit("s"),
                Axis::new(&variable.name).unit(variable.unit.as_deref().unwrap_or_default()),
            )
            .layer(if variable.is_discrete() { line.step() } else { line })
        });
        let part = if run.is_cut_short { "the beginning of its run" } else { "its run" };
        let first = if variables.len() > MOST_PANELS {
            format!(", in the first {MOST_PANELS} variables")
        } else {
            String::new()
        };
        Figure::stack(self.title(), panels).caption(format!("There is only one start, so this is {part}{first}."))
    }
}
