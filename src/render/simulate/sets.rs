//! What a proof adds to the picture of a run: its tube, other runs, and the starts that it has left.

use crate::analysis::simulate::{Column, ProofSets};
use crate::render::plot::{Boxes, Color, GuideLine, Line, Panel, Raster, palette};

const TUBE: Color = Color::hex(0x8FB4DE);

impl ProofSets {
    fn tube_key(&self) -> (&'static str, Color) {
        (if self.has_failed { "the tube that failed" } else { "tube: holds every run" }, TUBE)
    }

    fn run_lines<'a>(
        &'a self,
        point: impl Fn(usize, &[f64]) -> [f64; 2] + Copy + 'a,
        periods: [Option<f64>; 2],
    ) -> impl Iterator<Item = Line> + 'a {
        self.runs.iter().map(move |run| {
            let points: Vec<[f64; 2]> = run.iter().enumerate().map(|(tick, state)| point(tick, state)).collect();
            let wraps = |at: usize| {
                at > 0
                    && (0..2).any(|side| {
                        periods[side]
                            .is_some_and(|period| (points[at][side] - points[at - 1][side]).abs() > period / 2.0)
                    })
            };
            let broken =
                (0..points.len()).flat_map(|at| wraps(at).then_some([f64::NAN; 2]).into_iter().chain([points[at]]));
            Line::new(broken, palette::MUTED).width(0.6).label("sampled runs")
        })
    }

    /// Adds to the panel of one variable against time.
    pub(super) fn over_time(&self, mut panel: Panel, variable: usize, period: Option<f64>, dt: f64) -> Panel {
        let drawn = self.boxes.iter().enumerate().filter(|(_, [lo, _])| !lo[variable].is_nan());
        let time = |tick: usize, shift: f64| (tick as f64 + shift) * dt;
        let boxes: Vec<_> = drawn
            .map(|(tick, [lo, hi])| ([time(tick, -0.5), time(tick, 0.5)], [lo[variable], hi[variable]], TUBE))
            .collect();
        if !boxes.is_empty() {
            panel = panel.layer(Boxes::new(boxes)).keys([self.tube_key()]);
        }
        // A model of one variable has no plane to show its starts in.
        let unproved: Vec<_> = self
            .unproved
            .iter()
            .filter(|[lo, _]| lo.len() == 1)
            .map(|[lo, hi]| ([0.0, time(0, 0.5)], [lo[0], hi[0]], palette::RUNNING))
            .collect();
        if !unproved.is_empty() {
            panel = panel.layer(Boxes::new(unproved)).keys([("starts not proved", palette::RUNNING)]);
        }
        let fails = GuideLine::vertical(time(self.boxes.len(), -1.0), palette::FAILURE).label("the proof fails");
        panel
            .layers(self.run_lines(move |tick, state| [tick as f64 * dt, state[variable]], [None, period]))
            .layers(self.has_failed.then_some(fails))
    }

    /// Adds to the plane of some paths.
    pub(super) fn in_plane(&self, mut panel: Panel, paths: &[[usize; 2]], columns: &[Column]) -> Panel {
        let flat = |boxes: &[[Vec<f64>; 2]], color: Color| -> Vec<_> {
            let all = boxes.iter().flat_map(|[lo, hi]| paths.iter().map(|axes| axes.map(|axis| [lo[axis], hi[axis]])));
            all.filter(|[x, y]| !x[0].is_nan() && !y[0].is_nan()).map(|[x, y]| (x, y, color)).collect()
        };
        if let Some(shadow) = &self.shadow {
            panel = panel
                .layer(Raster::colored(shadow, |inside| inside.then_some(TUBE.opacity(0.8))))
                .keys([self.tube_key()]);
        }
        let failed = if self.has_failed && self.unproved.is_empty() { flat(&self.boxes, TUBE) } else { Vec::new() };
        if !failed.is_empty() {
            panel = panel.layer(Boxes::new(failed).opacity(0.6)).keys([self.tube_key()]);
        }
        if !self.unproved.is_empty() {
            panel = panel
                .layer(Boxes::new(flat(&self.unproved, palette::RUNNING)))
                .keys([("starts not proved", palette::RUNNING)]);
        }
        panel.layers(paths.iter().flat_map(|&axes| {
            self.run_lines(move |_, state| axes.map(|axis| state[axis]), axes.map(|axis| columns[axis].period))
        }))
    }
}
