//! A run in a plane: one path in the colours of its acting leaves, or several paths in a colour each.

use super::figure::{Painter, axis, predicate_key};
use crate::render::plane::axis_of_all;
use crate::render::plot::{Line, Marker, Markers, Panel, Raster, palette};
use crate::render::text::number;

/// Of the marks that show which points of several paths belong together.
const MOST_TIME_MARKS: u64 = 12;

impl Painter<'_> {
    pub fn plane(&self) -> Option<Panel> {
        let panel = match self.paths[..] {
            [] => return None,
            [axes] => self.backdrop().layers(self.by_acting_leaves(axes)),
            _ => self.with_several_paths(self.backdrop()),
        };
        Some(
            panel
                .layer(Markers::new(Marker::Dot, self.points(0), palette::INK).label("start"))
                .layer(Markers::new(Marker::Cross, self.points(self.last), palette::INK).label("end")),
        )
    }

    /// Where the sets in the plane are cut, if that matters.
    pub fn plane_caption(&self) -> Option<String> {
        let (backdrop, overlay) = (self.backdrop.as_ref()?, self.recording.overlay.as_ref()?);
        let (role, time) = (if overlay.is_goal { "goal" } else { "obstacle" }, number(self.time(backdrop.cut_at?)));
        let names = self.names(backdrop.predicate_axes);
        Some(format!(" The {role} is drawn over {names}, with the other variables as they are at {time} s."))
    }

    fn names(&self, axes: [usize; 2]) -> String {
        let [x, y] = axes.map(|index| &self.recording.states.columns[index].name);
        format!("({x}, {y})")
    }

    fn point(&self, axes: [usize; 2], tick: u64) -> [f64; 2] {
        axes.map(|index| self.recording.states.row(tick)[index])
    }

    /// Where each path is at a tick.
    fn points(&self, tick: u64) -> Vec<[f64; 2]> {
        self.paths.iter().map(|axes| self.point(*axes, tick)).collect()
    }

    /// One line for each set of leaves, however often they take turns.
    fn by_acting_leaves(&self, axes: [usize; 2]) -> impl Iterator<Item = Line> {
        let mut lines = indexmap::IndexMap::<_, Vec<[f64; 2]>>::new();
        for (ticks, leaves) in &self.recording.acting.0 {
            let stretch = self.path(ticks.start..ticks.end.min(self.last) + 1, &axes, |tick| self.point(axes, tick));
            lines.entry(self.color(leaves)).or_default().extend(stretch.into_iter().chain([[f64::NAN; 2]]));
        }
        lines.into_iter().map(|(color, points)| Line::new(points, color).width(2.0))
    }

    fn with_several_paths(&self, mut panel: Panel) -> Panel {
        let round = (0..).flat_map(|power| [1, 2, 5].map(|digit| digit * 10u64.pow(power)));
        let step = round.into_iter().find(|step| step * MOST_TIME_MARKS >= self.last).unwrap_or(1);
        let marked = || (step..self.last).step_by(step as usize);
        for (index, &axes) in self.paths.iter().enumerate() {
            let (point, color) = (|tick| self.point(axes, tick), palette::path(index));
            let line = Line::new(self.path(0..self.last + 1, &axes, point), color).width(2.0);
            panel =
                panel.layer(line.label(self.names(axes))).layer(Markers::new(Marker::Ring, marked().map(point), color));
        }
        let marks = Markers::new(Marker::Ring, [], palette::INK).label(format!("every {} s", number(self.time(step))));
        let nearest =
            self.recording.overlay.as_ref().filter(|overlay| !overlay.is_goal).and_then(|each| each.nearest());
        let link = |tick| Line::new(self.points(tick), palette::INK).dashed().width(1.0).label("at the least margin");
        panel.layers(marked().next().map(|_| marks)).layers(nearest.map(link))
    }

    /// The axes, with a check's starts, its obstacle or goal, and the sets of its proof.
    fn backdrop(&self) -> Panel {
        let columns = &self.recording.states.columns;
        let along = |side: usize| self.paths.iter().map(move |axes| &columns[axes[side]]);
        let [x, y] = [0, 1].map(|side| match self.paths[..] {
            [only] => axis(&columns[only[side]]),
            _ => axis_of_all(along(side).map(|column| (column.name.as_str(), column.unit.as_str()))),
        });
        let unit = &columns[self.paths[0][0]].unit;
        let is_to_scale =
            (self.paths.len() > 1 || !unit.is_empty()) && along(0).chain(along(1)).all(|each| each.unit == *unit);
        let (Some(overlay), Some(plane)) = (&self.recording.overlay, &self.backdrop) else {
            return Panel::new(x, y).drawn_to_scale(is_to_scale);
        };
        let [[left, right], [bottom, top]] = plane.ranges;
        let mut panel = Panel::new(x.range(left, right), y.range(bottom, top)).drawn_to_scale(is_to_scale);
        let sets = [(&plane.starts, ("starts".to_owned(), palette::FAINT)), (&plane.predicate, predicate_key(overlay))];
        for (cells, (name, color)) in sets.into_iter().filter(|(cells, _)| cells.iter().any(|inside| *inside)) {
            panel = panel.layer(Raster::colored(cells, |inside| inside.then_some(color))).keys([(name, color)]);
        }
        overlay.sets.in_plane(panel, &self.paths, columns).layers(overlay.neighbour.iter().map(|state| {
            let points = self.paths.iter().map(|axes| axes.map(|index| state[index]));
            Markers::new(Marker::Star, points, palette::FAILURE).label("not a start")
        }))
    }
}
