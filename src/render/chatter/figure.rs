//! The boundaries with the fields on both sides, beside the run that chatters most.

use crate::analysis::chatter::picture::{ChatterPicture, StateSlice};
use crate::analysis::chatter::{BoundaryClass, Chatter};
use crate::model::Value;
use crate::render::plot::{
    Arrows, Axis, Boxes, Color, Figure, GuideLine, Line, Marker, Markers, Panel, Raster, palette,
};

/// In the order of painting, so that chattering points lie on top.
const CLASSES: [(BoundaryClass, &str, Color); 4] = [
    (BoundaryClass::Undecided, "undecided", Color::hex(0x7A7A7A)),
    (BoundaryClass::Crossing, "crossing", palette::SUCCESS),
    (BoundaryClass::Repelling, "repelling", Color::hex(0x009E73)),
    (BoundaryClass::Chattering, "chattering", palette::FAILURE),
];
const MOST_KEYS: usize = 12;

fn tint(actors: usize) -> Color {
    palette::category(actors % MOST_KEYS).mix(palette::WHITE, 0.65)
}

impl Chatter {
    /// The boundaries coloured by class, over the field of each acting leaf, and the run with the shortest rest.
    pub fn figure(&self) -> Figure {
        let picture = self.picture();
        let mut caption =
            vec!["Sampled evidence. Backgrounds show the acting leaves; in white the run has ended.".to_owned()];
        let mut panels = Vec::new();
        if let Some(slice) = &picture.slice {
            panels.push(if slice.axes.len() == 2 { picture.plane(slice) } else { picture.line(slice) });
            if slice.held.iter().next().is_some() {
                caption.push(format!("The boundaries are cut at {}.", slice.held));
            }
        }
        let title =
            if self.min_dwell.is_some() { "The run with the shortest rest" } else { "The run with the most switches" };
        panels.push(picture.run_panel(self.dt).title(title));
        caption.extend(picture.run.variable.map(|_| format!("The run starts at {}.", picture.run.start)));
        if self.not_applicable.is_some() {
            caption.extend(self.boundary_notes());
        }
        let named = if picture.actors.len() <= MOST_KEYS { picture.actors.len() } else { 0 };
        let keys = picture.actors.iter().take(named).enumerate().map(|(index, name)| (name, tint(index)));
        Figure::grid(format!("Chattering in {}", self.tree), panels.len(), panels).keys(keys).caption(caption.join(" "))
    }
}

impl ChatterPicture {
    fn axis(&self, variable: usize) -> Axis {
        let variable = &self.variables[variable];
        let axis = Axis::new(&variable.name).unit(variable.unit.as_deref().unwrap_or(""));
        if variable.boolean {
            axis.ticks([false, true].map(|is| (is.into(), Value::Bool(is).to_string())))
        } else {
            axis
        }
    }

    fn slice_axis(&self, slice: &StateSlice, at: usize) -> Axis {
        let (variable, [lo, hi]) = slice.axes[at];
        self.axis(variable).range(lo, hi)
    }

    fn plane(&self, slice: &StateSlice) -> Panel {
        const CELLS_AN_ARROW: isize = 13;
        let sparse = slice.cells.slice_each_axis(|_| ndarray::Slice::new(CELLS_AN_ARROW / 2, None, CELLS_AN_ARROW));
        let arrows = sparse.iter().flatten().map(|cell| (cell.centre, cell.step));
        Panel::new(self.slice_axis(slice, 0), self.slice_axis(slice, 1))
            .title("Switching boundaries")
            .layer(Raster::colored(&slice.cells, |cell| cell.map(|cell| tint(cell.actors))))
            .layer(Arrows::new(arrows, palette::MUTED).label("direction of a tick"))
            .layers(classes(slice).map(|(points, name, color)| Markers::new(Marker::Dot, points, color).label(name)))
    }

    /// With one variable, the field is drawn as the step that a tick makes.
    fn line(&self, slice: &StateSlice) -> Panel {
        let (variable, [lo, hi]) = slice.axes[0];
        let half = 0.5 * (hi - lo) / slice.cells.len() as f64;
        let cells: Vec<_> = slice.cells.iter().copied().collect();
        let stretches = cells.chunk_by(|a, b| a.map(|cell| cell.actors) == b.map(|cell| cell.actors));
        let stretches: Vec<Vec<_>> = stretches.map(|cells| cells.iter().copied().flatten().collect()).collect();
        let bands = stretches.iter().filter_map(|cells| {
            Some(([cells.first()?.centre[0] - half, cells.last()?.centre[0] + half], tint(cells[0].actors)))
        });
        let fields = stretches
            .iter()
            .map(|cells| Line::new(cells.iter().map(|cell| [cell.centre[0], cell.step[0]]), palette::INK));
        let rules = classes(slice).flat_map(|(points, name, color)| {
            points.into_iter().map(move |[x, _]| GuideLine::vertical(x, color).label(name))
        });
        let step = Axis::new(format!("change of {} in a tick", self.variables[variable].name));
        Panel::new(self.slice_axis(slice, 0), step)
            .title("Switching boundaries")
            .layer(Boxes::bands(bands))
            .layer(GuideLine::horizontal(0.0, palette::MUTED))
            .layers(fields)
            .layers(rules)
    }

    fn run_panel(&self, dt: f64) -> Panel {
        let run = &self.run;
        let stretches = run.ticks.chunk_by(|a, b| a.2 == b.2);
        let bands = stretches.map(|ticks| ([ticks[0].0, ticks[ticks.len() - 1].0 + dt], tint(ticks[0].2)));
        let mut time = Axis::new("time").unit("s");
        if let Some((first, last)) = run.ticks.first().zip(run.ticks.last()) {
            time = time.range(first.0, last.0 + dt);
        }
        let Some(variable) = run.variable else {
            return Panel::new(time, Axis::rows(["acting"])).layer(Boxes::bands(bands));
        };
        let line = Line::new(run.ticks.iter().map(|(time, state, _)| [*time, state[variable]]), palette::INK);
        Panel::new(time, self.axis(variable))
            .layer(Boxes::bands(bands))
            .layer(if self.variables[variable].is_discrete() { line.step() } else { line })
    }
}

/// The points of each class that has any, with its name and colour.
fn classes(slice: &StateSlice) -> impl Iterator<Item = (Vec<[f64; 2]>, &'static str, Color)> {
    CLASSES.into_iter().filter_map(|(class, name, color)| {
        let points: Vec<[f64; 2]> = slice.points.iter().filter(|point| point.1 == class).map(|point| point.0).collect();
        (!points.is_empty()).then_some((points, name, color))
    })
}
