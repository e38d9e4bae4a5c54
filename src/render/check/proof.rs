//! What a proof shows, and what it has left.

use std::fmt;

use crate::analysis::check::{CertificateReport, Unproved};
use crate::model::Extent;
use crate::render::Figure;
use crate::render::plot::{Boxes, palette};
use crate::render::text::count;

/// The proved figures that exist, as in `tau ≤ 21 s`.
pub fn proved_figures(tau: Option<f64>, margin: Option<f64>) -> Vec<String> {
    // Rounding for reading could make a bound false, so bounds are printed in full.
    tau.map(|tau| format!("tau ≤ {tau} s"))
        .into_iter()
        .chain(margin.map(|margin| format!("margin ≥ {margin}")))
        .collect()
}

impl Unproved {
    pub(super) fn figure(&self, title: String, why: &str) -> Figure {
        let plane = &self.plane;
        let drawn = |corners: &[Vec<f64>; 2]| {
            let [lo, hi] = corners.each_ref().map(|corner| plane.point(corner));
            let [x, y] = [0, 1].map(|side| match plane.axes.get(side).map(|axis| &plane.starts.extents[*axis]) {
                Some(Extent::Range(_)) => [lo[side], hi[side]],
                _ => [lo[side] - 0.5, hi[side] + 0.5],
            });
            (x, y, palette::RUNNING)
        };
        let everything = (plane.edges(0), plane.edges(1), palette::SUCCESS.opacity(0.35));
        let panel = (plane.panel().title("Starts that the proof has left"))
            .layer(Boxes::new([everything].into_iter().chain(self.boxes.iter().map(drawn))))
            .keys([("not proved", palette::RUNNING), ("proved, or no start", everything.2)]);
        Figure::single(title, panel).caption(format!("Unknown: {why}. {}", plane.caption("the worst")))
    }
}

impl fmt::Display for CertificateReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.reason, &self.check) {
            (Some(reason), _) => writeln!(f, "rejected: {reason}"),
            (None, check) => {
                let figures: String = proved_figures(self.proved_tau, self.proved_margin)
                    .iter()
                    .map(|figure| format!(", {figure}"))
                    .collect();
                writeln!(
                    f,
                    "valid: {} is proved{figures} ({} cells verified)",
                    check.as_deref().unwrap_or_default(),
                    count(self.cells as u64)
                )
            }
        }
    }
}
