//! The picture of an invariant, or of a hint that fails.

use crate::analysis::check::{HintReport, InvariantPlane, InvariantView};
use crate::model::OutOfRange;
use crate::render::Figure;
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
        let [x, y] = [0, 1].map(|side| {
            let axis = plane.axes.get(side).map_or(Axis::new("time").unit("s"), |variable| {
                Axis::new(&variable.name).unit(variable.unit.as_deref().unwrap_or_default())
            });
            axis.range(plane.ranges[side][0], plane.ranges[side][1])
        });
        let sets = [
            (plane.shadow.as_ref(), "invariant, in other cuts".to_owned(), palette::SUCCESS.opacity(0.12)),
            (
                Some(&plane.inside).filter(|_| self.invariant != "true"),
                "invariant".to_owned(),
                palette::SUCCESS.opacity(0.3),
            ),
            (Some(&plane.obstacle), format!("obstacle: {}", self.obstacle), palette::FAILURE.opacity(0.5)),
        ];
        let mut panel = Panel::new(x, y);
        for (cells, name, color) in sets {
            if let Some(cells) = cells.filter(|cells| cells.iter().any(|inside| *inside)) {
                panel = panel.layer(Raster::colored(cells, |inside| inside.then_some(color))).keys([(name, color)]);
            }
        }
        // A line must not cross the picture where an angle wraps.
        let is_step = |a: &[f64; 2], b: &[f64; 2]| {
            let mut wrapping =
                plane.axes.iter().enumerate().filter(|(_, variable)| variable.bounds == OutOfRange::Wrap);
            wrapping.all(|(side, variable)| 2.0 * (a[side] - b[side]).abs() < variable.range()[1] - variable.range()[0])
        };
        let stretches = plane.runs.iter().flat_map(|run| run.chunk_by(is_step));
        let panel =
            panel.layers(stretches.map(|run| Line::new(run.iter().copied(), palette::MUTED).width(0.8).label("runs")));
        let marks = plane.wrong.iter().zip([(Marker::Star, "from"), (Marker::Cross, "a tick later")]);
        panel
            .layer(Markers::new(Marker::Dot, plane.runs.iter().map(|run| run[0]), palette::MUTED))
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
