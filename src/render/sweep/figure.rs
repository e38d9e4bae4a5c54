//! The picture of a sweep: curves against one parameter, or heat maps over two.

use ndarray::Array2;

use super::reading;
use crate::analysis::check::Verdict;
use crate::analysis::sweep::{Sweep, SweepAxis, SweepRow, VerdictFlip};
use crate::model::Value;
use crate::render::Figure;
use crate::render::plot::{Axis, Boxes, Color, ColorScale, GuideLine, Line, Marker, Markers, Panel, Raster, palette};

/// A figure of a row, by its name. It is NaN where the row has none.
type Series = (&'static str, Color, fn(&SweepRow) -> f64);

fn share(runs: u64, row: &SweepRow) -> f64 {
    100.0 * runs as f64 / row.summary.outcomes.total() as f64
}

const SUCCESS: Series = ("success", palette::SUCCESS, |row| share(row.summary.outcomes.success, row));
const FAILURE: Series = ("failure", palette::FAILURE, |row| share(row.summary.outcomes.failure, row));
const RUNNING: Series = ("running", palette::MUTED, |row| share(row.summary.outcomes.running, row));
const DIVERGED: Series = ("diverged", palette::DIVERGED, |row| share(row.summary.outcomes.diverged, row));
const VIOLATED: Series = ("violated", palette::FAILURE, |row| share(row.summary.violated.unwrap_or(0), row));
const EXACT: Series = ("success, solved", palette::INK, |row| {
    row.summary.solution.as_ref().map_or(f64::NAN, |exact| 100.0 * exact.success)
});
const TAU: Series = ("τ", palette::INK, |row| row.summary.tau.unwrap_or(f64::NAN));
const MEAN_TIME: Series = ("mean time", palette::SUCCESS, |row| row.summary.mean_time.unwrap_or(f64::NAN));
const MARGIN: Series = ("margin", palette::INK, |row| row.summary.margin.filter(|m| m.is_finite()).unwrap_or(f64::NAN));
const SWITCHES: Series = ("mean switches", palette::INK, |row| row.switching.mean_switches);

impl SweepAxis {
    /// Where a value is drawn. Listed values stand at 0, 1, 2, ….
    fn place(&self, value: Value) -> f64 {
        match self.is_continuous() {
            true => value.as_f64(),
            false => self.values.iter().position(|each| *each == value).map_or(f64::NAN, |at| at as f64),
        }
    }

    fn is_continuous(&self) -> bool {
        self.is_range && self.values.len() > 1
    }

    /// Half a step beyond the first value and the last.
    fn edges(&self) -> [f64; 2] {
        let steps = self.values.len() - 1;
        if !self.is_continuous() {
            return [-0.5, steps as f64 + 0.5];
        }
        let [first, last] = [0, steps].map(|at| self.values[at].as_f64());
        let half = (last - first) / steps as f64 / 2.0;
        [first - half, last + half]
    }

    /// The first value and the last, with a little room for their markers.
    fn ends(&self) -> [f64; 2] {
        let [first, last] = [0, self.values.len() - 1].map(|at| self.place(self.values[at]));
        if self.is_continuous() {
            [first - (last - first) / 100.0, last + (last - first) / 100.0]
        } else {
            self.edges()
        }
    }

    fn axis(&self, [from, to]: [f64; 2]) -> Axis {
        match self.is_continuous() {
            true => Axis::new(&self.param).range(from, to),
            false => Axis::named(&self.param, self.values.iter().copied().map(reading)),
        }
    }

    fn middle(&self, flip: &VerdictFlip) -> f64 {
        match flip.held.get(&self.param) {
            Some(held) => self.place(held),
            None => (self.place(flip.between[0]) + self.place(flip.between[1])) / 2.0,
        }
    }
}

fn verdict_color(verdict: Verdict) -> Color {
    match verdict {
        Verdict::Refuted => palette::FAILURE,
        Verdict::Unknown => palette::RUNNING,
        _ => palette::SUCCESS,
    }
}

impl Sweep {
    /// The figures as curves against one parameter or as heat maps over two, with the verdicts of a check.
    pub fn figure(&self) -> Figure {
        let all = if self.always_succeeds() { ", and every run succeeds" } else { "" };
        let caption = format!("Each setting is run from {}{all}.", self.starts());
        let figure = match self.axes.as_slice() {
            [across, up] => {
                let panels = self.heat_maps(across, up);
                Figure::grid(self.heading(), if panels.len() == 4 { 2 } else { panels.len().min(3) }, panels)
            }
            axes => self.curves(&axes[0]),
        };
        figure.caption(caption)
    }

    fn always_succeeds(&self) -> bool {
        self.rows.iter().all(|row| row.summary.success_fraction == 1.0)
    }

    /// Whether the series is anything but 0 or missing.
    fn shows(&self, series: &Series) -> bool {
        self.rows.iter().any(|row| series.2(row).abs() > 0.0)
    }

    fn verdicts(&self) -> impl Iterator<Item = Verdict> {
        let all = [Verdict::Refuted, Verdict::Proved, Verdict::Unrefuted, Verdict::Unknown];
        all.into_iter().filter(|verdict| self.rows.iter().any(|row| row.verdict == Some(*verdict)))
    }

    fn curves(&self, axis: &SweepAxis) -> Figure {
        const BAND_OPACITY: f64 = 0.15;
        const MOST_MARKERS: usize = 50;
        let flips = self.flips.as_deref().unwrap_or_default();
        let borders = || flips.iter().map(|flip| axis.middle(flip));
        let spans = [axis.edges()[0]].into_iter().chain(borders()).zip(borders().chain([axis.edges()[1]]));
        let verdicts = self.rows[0].verdict.into_iter().chain(flips.iter().map(|flip| flip.verdicts[1]));
        let bands: Vec<_> =
            spans.zip(verdicts).map(|((a, b), each)| ([a.min(b), a.max(b)], verdict_color(each))).collect();
        let panel = |up: Axis, all: &[Series]| {
            let mut panel =
                Panel::new(axis.axis(axis.ends()), up).layer(Boxes::bands(bands.clone()).opacity(BAND_OPACITY));
            for (name, color, value) in all.iter().filter(|series| self.shows(series)) {
                let points = || axis.values.iter().zip(&self.rows).map(|(at, row)| [axis.place(*at), value(row)]);
                let line = Line::new(points(), *color);
                panel = panel.layer(if all.len() > 1 { line.label(*name) } else { line });
                panel = panel
                    .layers((self.rows.len() <= MOST_MARKERS).then(|| Markers::new(Marker::Dot, points(), *color)));
            }
            all.iter().any(|series| self.shows(series)).then_some(panel)
        };
        let mut panels: Vec<Panel> = [
            panel(Axis::new("time to success").unit("s"), &[TAU, MEAN_TIME]),
            panel(Axis::new("mean switches"), &[SWITCHES]),
            panel(Axis::new("violated").unit("%"), &[VIOLATED]),
            panel(Axis::new("margin"), &[MARGIN]).map(|panel| panel.layer(GuideLine::horizontal(0.0, palette::MUTED))),
        ]
        .into_iter()
        .flatten()
        .collect();
        if panels.is_empty() || !self.rows.iter().all(|row| row.summary.only_runs()) {
            let shares = Axis::new(if self.rows[0].summary.runs.is_some() { "runs" } else { "starts" })
                .unit("%")
                .range(-4.0, 104.0);
            panels.splice(..0, panel(shares, &[SUCCESS, FAILURE, RUNNING, DIVERGED, EXACT]));
        }
        panels.extend(self.differences(axis));
        let key = |verdict: Verdict| (verdict.to_string(), verdict_color(verdict).opacity(BAND_OPACITY));
        Figure::stack(self.heading(), panels).keys(self.verdicts().map(key))
    }

    /// Each row's probability of success minus the first's, with its interval.
    fn differences(&self, axis: &SweepAxis) -> Option<Panel> {
        let rows = axis.values.iter().zip(&self.rows);
        let known: Vec<_> = rows.filter_map(|(at, row)| Some((axis.place(*at), row.difference?.success))).collect();
        known.iter().find(|each| each.1.estimate != 0.0)?;
        let bars =
            known.iter().map(|(x, each)| Line::new([[*x, 100.0 * each.lo], [*x, 100.0 * each.hi]], palette::SUCCESS));
        let dots =
            Markers::new(Marker::Dot, known.iter().map(|(x, each)| [*x, 100.0 * each.estimate]), palette::SUCCESS);
        let panel = Panel::new(axis.axis(axis.ends()), Axis::new("Δ success").unit("%"));
        Some(panel.layer(GuideLine::horizontal(0.0, palette::MUTED)).layers(bars).layer(dots))
    }

    fn heat_maps(&self, across: &SweepAxis, up: &SweepAxis) -> Vec<Panel> {
        let shape = (across.values.len(), up.values.len());
        let rows = Array2::from_shape_fn(shape, |(x, y)| &self.rows[x * shape.1 + y]);
        let panel = |title: &str| Panel::new(across.axis(across.edges()), up.axis(up.edges())).title(title);
        let heat_map = |title, (series, label): (Series, &str)| {
            let values = rows.mapv(series.2);
            let (lo, hi) = values.fold((f64::INFINITY, f64::NEG_INFINITY), |(lo, hi), v| (v.min(lo), v.max(hi)));
            let scale = match series.0 {
                name if name == MARGIN.0 => ColorScale::of_margins(label, [lo, hi]),
                name if name == SUCCESS.0 && lo == hi => ColorScale::sequential(label, 0.0, 100.0),
                _ => ColorScale::fitted(label, [lo, hi]),
            };
            let is_shown = if series.0 == SUCCESS.0 {
                self.flips.is_none() || self.shows(&series) && !self.always_succeeds()
            } else {
                self.shows(&series)
            };
            is_shown.then(|| panel(title).layer(Raster::values(&values, &scale)).color_bar(scale))
        };
        let verdicts = self.flips.as_ref().map(|flips| {
            let places = flips.iter().map(|flip| [across.middle(flip), up.middle(flip)]);
            panel("Verdict")
                .layer(Raster::colored(&rows, |row| row.verdict.map(verdict_color)))
                .layers((!flips.is_empty()).then(|| Markers::new(Marker::Dot, places, palette::INK).label("flip")))
                .keys(self.verdicts().map(|verdict| (verdict.to_string(), verdict_color(verdict))))
        });
        let panels = [
            verdicts,
            heat_map("Least margin", (MARGIN, "margin")),
            heat_map("Violations", (VIOLATED, "starts (%)")),
            heat_map("Success", (SUCCESS, "starts (%)")),
            heat_map("Longest time to success", (TAU, "τ (s)")),
            heat_map("Mean time to success", (MEAN_TIME, "time (s)")),
            heat_map("Changes of acting leaves", (SWITCHES, "mean for a run")),
        ];
        panels.into_iter().flatten().collect()
    }
}
