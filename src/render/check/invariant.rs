//! The picture of an invariant, or of a hint that fails.

use crate::analysis::check::{HintReport, InvariantPlane, InvariantView};
use crate::model::OutOfRange;
use crate::render::Figure;
use crate::render::plane::axis_of_all;
use crate::render::plot::{Axis, GuideLine, Line, Marker, Markers, Panel, Raster, palette};
use crate::render::text::number;

impl InvariantView {
    pub(super) fn figure(&self, title: String, hint: Option<&HintReport>) -> Figure {
        let planes = self.planes();
        let (whole, is_hint) = (&planes[0], !self.wrong.is_empty());
        let first = self.panel(whole).title(if is_hint { "The hint" } else { "The invariant" });
        let second = match planes.get(1) {
            Some(near) => self.panel(near).title("The tick that it gets wrong"),
            None => self.courses(whole),
        };
        let mut caption = match hint.filter(|_| is_hint) {
            Some(hint) => format!("The hint: {}", hint.why),
            None => format!("Every start has `{}`, and no tick leads out of that.", self.invariant),
        };
        let hidden: Vec<String> =
            whole.hidden.iter().map(|(name, value)| format!("{name} = {}", number(value.as_f64()))).collect();
        if !hidden.is_empty() {
            caption += &format!(" The sets are cut at {}; the runs have other values of those.", hidden.join(", "));
        }
        Figure::grid(title, 2, [first, second]).caption(caption)
    }

    fn panel(&self, plane: &InvariantPlane) -> Panel {
        let along = |side: usize| {
            let variables = plane.paths.iter().filter_map(move |path| path.axes.get(side));
            variables.map(|variable| (variable.name.as_str(), variable.unit.as_deref().unwrap_or_default()))
        };
        let [x, y] = [0, 1].map(|side| {
            let axis =
                if along(side).next().is_some() { axis_of_all(along(side)) } else { Axis::new("time").unit("s") };
            axis.range(plane.ranges[side][0], plane.ranges[side][1])
        });
        let units: Vec<&str> = along(0).chain(along(1)).map(|(_, unit)| unit).collect();
        let is_to_scale =
            (units.len() > 2 || units.len() == 2 && !units[0].is_empty()) && units.iter().all(|unit| *unit == units[0]);
        let sets = [
            (plane.shadow.as_ref(), "invariant, in other cuts".to_owned(), palette::SUCCESS.opacity(0.12)),
            (
                Some(&plane.inside).filter(|_| self.invariant != "true"),
                "invariant".to_owned(),
                palette::SUCCESS.opacity(0.3),
            ),
            (Some(&plane.obstacle), format!("obstacle: {}", self.obstacle), palette::FAILURE.opacity(0.5)),
        ];
        let mut panel = Panel::new(x, y).drawn_to_scale(is_to_scale);
        for (cells, name, color) in sets {
            if let Some(cells) = cells.filter(|cells| cells.iter().any(|inside| *inside)) {
                panel = panel.layer(Raster::colored(cells, |inside| inside.then_some(color))).keys([(name, color)]);
            }
        }
        for (index, path) in plane.paths.iter().enumerate() {
            // A line must not cross the picture where an angle wraps.
            let is_step = |a: &[f64; 2], b: &[f64; 2]| {
                let mut wrapping = path.axes.iter().enumerate().filter(|(_, each)| each.bounds == OutOfRange::Wrap);
                wrapping.all(|(side, each)| 2.0 * (a[side] - b[side]).abs() < each.range()[1] - each.range()[0])
            };
            let (name, color) = match &path.axes[..] {
                [x, y] if plane.paths.len() > 1 => {
                    (format!("({}, {}) in the worst run", x.name, y.name), palette::path(index))
                }
                _ => ("runs".to_owned(), palette::MUTED),
            };
            let width = if path.runs.len() > 1 { 0.8 } else { 1.5 };
            let stretches = path.runs.iter().flat_map(|run| run.chunk_by(is_step));
            panel = panel
                .layers(stretches.map(|run| Line::new(run.iter().copied(), color).width(width).label(&name)))
                .layer(Markers::new(Marker::Dot, path.runs.iter().map(|run| run[0]), color));
        }
        if plane.paths.len() > 1 {
            let link = Line::new(plane.paths.iter().map(|path| path.through), palette::INK).dashed().width(1.0);
            let ends = Markers::new(Marker::Ring, plane.paths.iter().map(|path| path.through), palette::INK);
            panel = panel.layer(link).layer(ends.label("where the sets are cut"));
        }
        let marks = plane.wrong.iter().zip([(Marker::Star, "from"), (Marker::Cross, "a tick later")]);
        panel
            .layer(Line::new(plane.wrong.iter().copied(), palette::INK))
            .layers(marks.map(|(at, (marker, name))| Markers::new(marker, [*at], palette::INK).label(name)))
    }

    fn courses(&self, plane: &InvariantPlane) -> Panel {
        let (title, name) = match &self.decreases {
            Some(function) => {
                ("The function that decreases", if function.len() < 30 { function.as_str() } else { "function" })
            }
            None => ("How far the runs are inside it", "margin"),
        };
        let finite =
            |course: &Vec<[f64; 2]>| course.iter().copied().filter(|point| point[1].abs() < 1e100).collect::<Vec<_>>();
        let lines = plane.courses.iter().map(|course| Line::new(finite(course), palette::MUTED).width(0.8));
        let panel = Panel::new(Axis::new("time").unit("s"), Axis::new(name)).title(title).layers(lines);
        panel.layers(self.decreases.is_none().then(|| GuideLine::horizontal(0.0, palette::FAILURE)))
    }
}
