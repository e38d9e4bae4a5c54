//! What a proof shows.

use std::fmt;

use crate::analysis::check::CertificateReport;
use crate::kernel::ProofMethod;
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
