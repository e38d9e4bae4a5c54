//! The stored form of a proof.

use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::Proof;
use super::cells::{CellProof, StoredSpace};
use crate::error::{Error, Result};
use crate::eval::enclose::EnclosureRule;
use crate::limits;
use crate::model::{At, Extent, Model, ResolvedCheck};

/// The format that this version writes.
const FORMAT: u32 = 2;

/// A proof of a check, which [`Model::replay`] verifies without any search.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Certificate {
    btspace_certificate: u32,
    check: String,
    /// Format 1 does not say.
    pub(crate) tree: Option<String>,
    /// The parameters that were changed from the model's own.
    pub(crate) params: IndexMap<String, String>,
    /// The starts that were moved from the check's own: a variable with its value, or with its two ends.
    at: Vec<(String, String, Option<String>)>,
    hash: String,
    pub(crate) margin: Option<f64>,
    pub(crate) proof: Proof,
}

/// A certificate as 0.1.0 wrote it.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct FirstFormat {
    btspace_certificate: u32,
    check: String,
    hash: String,
    demands: FirstDemands,
    scales: Vec<f64>,
    spaces: Vec<StoredSpace>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct FirstDemands {
    margin: Option<f64>,
    counts_ticks: bool,
}

impl From<FirstFormat> for Certificate {
    fn from(FirstFormat { btspace_certificate, check, hash, demands, scales, spaces }: FirstFormat) -> Self {
        let proof = Proof::Cells(CellProof {
            counts_ticks: demands.counts_ticks,
            enclosures: EnclosureRule::First,
            spaces,
            scales: Some(scales),
        });
        let (tree, params, at) = Default::default();
        Self { btspace_certificate, check, tree, params, at, hash, margin: demands.margin, proof }
    }
}

impl Certificate {
    /// `at` is how the check's own starts were moved to give those of `check`.
    pub(crate) fn new(model: &Model, check: &ResolvedCheck, at: &[At], margin: Option<f64>, proof: Proof) -> Self {
        let written = |at: &At| (at.variable.to_string(), at.lo.to_string(), at.hi.as_ref().map(ToString::to_string));
        Self {
            btspace_certificate: FORMAT,
            check: check.name.clone(),
            tree: Some(check.tree.name.clone()),
            params: model.0.written.changed_params.clone(),
            at: at.iter().map(written).collect(),
            hash: hash(model, check),
            margin,
            proof,
        }
    }

    pub(crate) fn moved_starts(&self) -> Vec<At> {
        let read = |(variable, lo, hi): &(String, String, Option<String>)| At {
            variable: variable.into(),
            lo: lo.into(),
            hi: hi.as_ref().map(Into::into),
        };
        self.at.iter().map(read).collect()
    }

    /// Format 1 stored what the model gives anyway, unless it has been edited since.
    pub(crate) fn forget_scales(&mut self) {
        if let Proof::Cells(cells) = &mut self.proof {
            cells.scales = None;
        }
    }

    pub(crate) fn is_format_1(&self) -> bool {
        self.btspace_certificate == 1
    }

    /// The most bytes of a certificate that [`Model::replay`] reads.
    #[doc(hidden)]
    pub const MOST_BYTES: u64 = limits::CERTIFICATE_BYTES;

    /// The name of the check that it proves.
    pub fn check(&self) -> &str {
        &self.check
    }

    /// The contents of a `.cert` file.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a certificate holds only numbers and text") + "\n"
    }

    /// Reads the contents of a `.cert` file.
    pub(crate) fn from_json(text: &str) -> Result<Self> {
        #[derive(Deserialize)]
        struct Header {
            btspace_certificate: Option<u32>,
        }
        if text.len() as u64 > limits::CERTIFICATE_BYTES {
            let most = limits::CERTIFICATE_BYTES >> 20;
            return Err(Error::new(format!("the certificate is larger than {most} MiB, which is the limit")));
        }
        let text = text.trim_start_matches('\u{feff}');
        if text.chars().take(8).filter(|c| *c == '\0').count() > 1 {
            return Err(Error::new("the certificate is UTF-16 text; save it as UTF-8"));
        }
        let damaged = |error: serde_json::Error| Error::new(format!("the certificate is damaged: {error}"));
        let other_file =
            || Error::new("this is not a certificate: a proved check's is NAME.cert, beside any witnesses");
        match serde_json::from_str::<Header>(text).map_err(damaged)?.btspace_certificate.ok_or_else(other_file)? {
            1 => serde_json::from_str::<FirstFormat>(text).map(Self::from).map_err(damaged),
            FORMAT => serde_json::from_str(text).map_err(damaged),
            format => Err(Error::new(format!(
                "the certificate has format {format}, but this version of btspace reads formats 1 to {FORMAT}"
            ))),
        }
    }

    /// The hash that a certificate of this check has.
    pub(crate) fn fingerprint(model: &Model, check: &ResolvedCheck) -> String {
        hash(model, check)
    }

    /// Whether it was made for this very model, with these parameters and starts.
    pub(crate) fn is_for(&self, model: &Model, check: &ResolvedCheck) -> bool {
        self.hash == hash(model, check)
    }
}

/// Names what was proved: the text of the model and its tree files, the parameters, the tree and the starts.
fn hash(model: &Model, check: &ResolvedCheck) -> String {
    let mut digest = Sha256::new();
    let mut add = |bytes: &[u8]| {
        digest.update((bytes.len() as u64).to_le_bytes());
        digest.update(bytes);
    };
    let mut seen = FxHashSet::default();
    let places = [&check.place]
        .into_iter()
        .chain(check.tree.under(check.tree.root).into_iter().map(|id| &check.tree.nodes[id].place));
    places.filter(|place| seen.insert(Arc::as_ptr(&place.source))).for_each(|place| add(place.source.text.as_bytes()));
    add(check.name.as_bytes());
    add(check.tree.name.as_bytes());
    model.params().to_vec().into_iter().for_each(|value| add(&value.to_le_bytes()));
    model.data_digest().into_iter().for_each(|digest| add(&digest));
    for extent in &check.region.extents {
        let values = match extent {
            Extent::Pinned(value) => std::slice::from_ref(value),
            Extent::Range(ends) => ends,
            Extent::Values(values) => values,
        };
        add(&values.iter().flat_map(|value| value.value.to_le_bytes()).collect::<Vec<u8>>());
    }
    digest.finalize().iter().map(|byte| format!("{byte:02x}")).collect()
}
