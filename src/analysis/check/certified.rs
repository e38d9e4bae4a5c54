//! Checking a stored proof.

use serde::Serialize;

use super::CheckOptions;
use crate::error::Result;
use crate::model::Model;
use crate::prove::{Certificate, replay};

/// What a certificate was found to prove.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct CertificateReport {
    /// Whether it proves the model's check.
    pub valid: bool,
    /// Why it does not.
    pub reason: Option<String>,
    /// The name of the check, unless the certificate could not be read.
    pub check: Option<String>,
    /// Seconds within which every run succeeds or reaches the goal.
    pub proved_tau: Option<f64>,
    /// A margin to the obstacle that every run keeps.
    pub proved_margin: Option<f64>,
    /// The number of cells that were verified.
    pub cells: usize,
}

impl Model {
    /// Verifies the text of a certificate against this model, with no search.
    ///
    /// A damaged certificate is not an error but a report that is not `valid`. The tree and the starts
    /// of `options` must be those under which the check was proved.
    pub fn replay(&self, certificate: &str, options: &CheckOptions) -> Result<CertificateReport> {
        let rejected = |check: Option<&str>, reason: &str| CertificateReport {
            reason: Some(reason.to_owned()),
            check: check.map(str::to_owned),
            ..Default::default()
        };
        let certificate = match Certificate::from_json(certificate) {
            Ok(certificate) => certificate,
            Err(error) => return Ok(rejected(None, error.message())),
        };
        let name = certificate.check();
        if let Err(error) = self.resolved_check(name) {
            return Ok(rejected(Some(name), error.message()));
        }
        let check = self.check_under(name, options)?;
        if !(options.ignores_hash || certificate.is_for(self, &check)) {
            return Ok(rejected(Some(name), "it was made for another model, or for other parameters, starts or tree"));
        }
        let verified = replay::verify(self, &check, &certificate, &options.sampling.progress);
        options.sampling.progress.fail_if_cancelled()?;
        Ok(match verified {
            Ok(verified) => CertificateReport {
                valid: true,
                reason: None,
                check: Some(name.to_owned()),
                proved_tau: verified.ticks.map(|ticks| self.clock().seconds(ticks)),
                proved_margin: verified.margin,
                cells: verified.cells,
            },
            Err(reason) => rejected(Some(name), &reason),
        })
    }
}
