//! Checking a stored proof.

use indexmap::IndexMap;
use serde::Serialize;

use super::CheckOptions;
use crate::error::Result;
use crate::falsify::Judge;
use crate::kernel::{self, Certificate, ProofMethod, Verified};
use crate::model::Model;
use crate::prove::Sampled;
use crate::prove::schedule::{self, Attempt};
use crate::tick::Obligation;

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
    /// The number of cells, or other sets of states, that were verified.
    pub cells: usize,
    /// What proves the check.
    pub methods: Vec<ProofMethod>,
    /// The tree of which the check is proved.
    pub tree: Option<String>,
    /// The starts from which it is, in words, unless they are all of the model's.
    pub starts: Option<String>,
    /// The parameters that differ from those in the model's file, as they were given.
    pub params: IndexMap<String, String>,
    /// Whether a certificate of format 1 no longer fitted a tree file's memory, so that its claim was proved afresh.
    pub migrated: bool,
}

impl Model {
    /// Verifies the text of a certificate against this model, with no search.
    ///
    /// A damaged certificate is not an error but a report that is not `valid`. The certificate gives the tree, the
    /// starts and the changed parameters, except where `options` or this model do. One of format 1 gives none.
    pub fn replay(&self, certificate: &str, options: &CheckOptions) -> Result<CertificateReport> {
        let rejected = |check: Option<&str>, reason: &str| CertificateReport {
            reason: Some(reason.to_owned()),
            check: check.map(str::to_owned),
            ..Default::default()
        };
        let mut certificate = match Certificate::from_json(certificate) {
            Ok(certificate) => certificate,
            Err(error) => return Ok(rejected(None, error.message())),
        };
        let name = &certificate.check().to_owned();
        if let Err(error) = self.resolved_check(name) {
            return Ok(rejected(Some(name), error.message()));
        }
        self.check_under(name, options)?;
        let stated = self.as_stated_in(&certificate, options);
        let (model, check) =
            match stated.and_then(|(model, options)| Ok((model.clone(), model.check_under(name, &options)?))) {
                Ok(stated) => stated,
                Err(error) => {
                    return Ok(rejected(Some(name), &format!("it was made for another model: {}", error.message())));
                }
            };
        let is_for_model = certificate.is_for(&model, &check);
        if !(is_for_model || options.ignores_hash) {
            return Ok(rejected(Some(name), "it was made for another model, or for other parameters, starts or tree"));
        }
        if is_for_model {
            certificate.forget_scales();
        }
        let (mut obligation, progress) = (Obligation::of(&model, &check), &options.sampling.progress);
        obligation.margin = certificate.margin;
        let mut verified = kernel::verify(&obligation, &certificate.proof, progress);
        let is_tree_file = check.tree.nodes[check.tree.root].xml().is_some();
        let migrated = verified.is_err() && is_for_model && is_tree_file && certificate.is_format_1();
        if migrated && let Some(afresh) = prove_afresh(&obligation, options)? {
            verified = Ok(afresh);
        }
        progress.fail_if_cancelled()?;
        Ok(match verified {
            Ok(verified) => CertificateReport {
                valid: true,
                reason: None,
                check: Some(name.to_owned()),
                proved_tau: verified.ticks.map(|ticks| model.clock().seconds(ticks)),
                proved_margin: certificate.margin,
                cells: verified.sets,
                methods: verified.methods,
                tree: Some(check.tree.name.clone()),
                starts: Judge::new(&model, &check, 0).starts_text(),
                params: model.0.written.changed_params.clone(),
                migrated,
            },
            Err(reason) => rejected(Some(name), &reason),
        })
    }

    /// This model and these options, with the parameters, tree and starts of the certificate where they give none.
    fn as_stated_in(&self, certificate: &Certificate, options: &CheckOptions) -> Result<(Self, CheckOptions)> {
        let mut options = options.clone();
        options.tree = options.tree.or(certificate.tree.clone());
        let mut moved = certificate.moved_starts();
        moved.retain(|at| options.sampling.at.iter().all(|given| given.variable.text() != at.variable.text()));
        options.sampling.at.extend(moved);
        let params: Vec<_> =
            certificate.params.iter().filter(|(name, _)| !self.0.written.changed_params.contains_key(*name)).collect();
        Ok((if params.is_empty() { self.clone() } else { self.with_params(params)? }, options))
    }
}

/// The migration of a format 1 certificate about a tree file, whose cells do not list the memory that leaves have now.
fn prove_afresh(obligation: &Obligation, options: &CheckOptions) -> Result<Option<Verified>> {
    let sampled = Sampled { horizon: obligation.model.0.horizon, ticks: None, margin: None };
    let mut meter = options.budget.start(&options.sampling.progress)?;
    let attempt = schedule::prove(obligation, &sampled, &mut meter, &mut |_| false);
    let Attempt::Proved(proved) = attempt else { return Ok(None) };
    Ok(kernel::verify(obligation, &proved.proof, &options.sampling.progress).ok())
}
