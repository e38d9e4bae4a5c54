//! What a proof shows, and what it has left.

use std::fmt;

use crate::analysis::check::{CertificateReport, Doubt, Unproved};
use crate::kernel::ProofMethod;
use crate::model::Extent;
use crate::render::Figure;
use crate::render::plot::{Boxes, Marker, Markers, palette};
use crate::render::text::{count, entry};

/// The proved figures that exist, as in `tau ≤ 21 s`. A margin of 0 adds nothing to the claim.
pub fn proved_figures(tau_name: &str, tau: Option<f64>, margin: Option<f64>) -> Vec<String> {
    // Rounding for reading could make a bound false, so bounds are printed in full.
    tau.map(|tau| format!("{tau_name} ≤ {tau} s"))
        .into_iter()
        .chain(margin.filter(|margin| *margin > 0.0).map(|margin| format!("margin ≥ {margin}")))
        .collect()
}

impl fmt::Display for ProofMethod {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

impl Unproved {
    pub(super) fn figure(&self, title: String, doubt: &Doubt) -> Figure {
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
        let example = doubt.place.iter().map(|place| {
            let state: Vec<f64> = place.iter().map(|(_, value)| value.as_f64()).collect();
            Markers::new(Marker::Star, [plane.point(&state)], palette::INK).label("an open start")
        });
        let panel = (plane.panel().title("Starts that are not yet proved"))
            .layer(Boxes::new([everything].into_iter().chain(self.boxes.iter().map(drawn))))
            .layers(example)
            .keys([("not proved", palette::RUNNING), ("proved, or not a start", everything.2)]);
        Figure::single(title, panel).caption(format!("Unknown: {}. {}", doubt.why, plane.caption("the worst")))
    }
}

impl fmt::Display for CertificateReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.reason, &self.check) {
            (Some(reason), _) => writeln!(f, "rejected: {reason}"),
            (None, check) => {
                let figures: String = proved_figures("tau", self.proved_tau, self.proved_margin)
                    .iter()
                    .map(|figure| format!(", {figure}"))
                    .collect();
                writeln!(
                    f,
                    "valid: {} is proved{figures} ({} sets verified)",
                    check.as_deref().unwrap_or_default(),
                    count(self.cells as u64)
                )?;
                let params: Vec<String> = self.params.iter().map(|(name, value)| format!("{name} = {value}")).collect();
                self.tree.iter().try_for_each(|tree| entry(f, "tree", tree))?;
                self.starts.iter().try_for_each(|starts| entry(f, "starts", starts))?;
                if !params.is_empty() {
                    entry(f, "with", &params.join(", "))?;
                }
                if self.migrated {
                    entry(
                        f,
                        "note",
                        "the tree file's leaves have more memory than format 1 knew of, so its claim was proved afresh",
                    )?;
                }
                Ok(())
            }
        }
    }
}
