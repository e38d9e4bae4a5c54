//! The stored form of a proof.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::cells::{CellId, Cut, Space};
use super::obligation::Goal;
use super::search::Search;
use super::system::Flow;
use crate::error::{Error, Result};
use crate::model::{Extent, Model, ResolvedCheck};
use crate::tick::Demands;

/// The format that this version writes.
const FORMAT: u32 = 1;

/// A proof of a check, which [`Model::replay`] verifies without any search.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Certificate {
    btspace_certificate: u32,
    pub(super) check: String,
    pub(super) hash: String,
    pub(super) demands: Demands,
    /// A length along each continuous axis. The enclosures use it to choose among sound steps.
    pub(super) scales: Vec<f64>,
    pub(super) spaces: Vec<StoredSpace>,
}

/// The k-d tree of one mode.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct StoredSpace {
    pub mode: Vec<i64>,
    pub starts_only: bool,
    /// Each cell comes before its low half, and that with all under it before the high half.
    pub cells: Vec<StoredCell>,
}

/// The axis, place and `face_is_low` of the cell's cut; and the steps of its flow with its bound.
pub(super) type StoredCell = (Option<(usize, f64, bool)>, Option<(u32, u64)>);

impl Certificate {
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
            btspace_certificate: u32,
        }
        let text = text.trim_start_matches('\u{feff}');
        let damaged = |error: serde_json::Error| Error::new(format!("the certificate is damaged: {error}"));
        match serde_json::from_str::<Header>(text).map_err(damaged)?.btspace_certificate {
            FORMAT => serde_json::from_str(text).map_err(damaged),
            format => Err(Error::new(format!(
                "the certificate has format {format}, but this version of btspace reads format {FORMAT}"
            ))),
        }
    }

    /// Whether it was made for this very model, with these parameters and starts.
    pub(crate) fn is_for(&self, model: &Model, check: &ResolvedCheck) -> bool {
        self.hash == hash(model, check)
    }

    /// The part of a finished search that its starts rest on.
    pub(super) fn of(search: &Search, check: &ResolvedCheck, demands: Demands) -> Self {
        let used = used_cells(search);
        let mut kept = used.clone();
        for &id in &used {
            let mut id = id;
            while let Some(parent) = search.cells[id].parent.filter(|parent| kept.insert(*parent)) {
                id = parent;
            }
        }
        let store = |(space, root): (&Space, &CellId)| {
            let (mut cells, mut waiting) = (Vec::new(), vec![*root]);
            while let Some(id) = waiting.pop() {
                let cell = &search.cells[id];
                let halves = cell.halves.filter(|(_, low)| kept.contains(low) || kept.contains(&(low + 1)));
                waiting.extend(halves.iter().flat_map(|(_, low)| [low + 1, *low]));
                let cut = halves.map(|(Cut { axis, at, face_is_low }, _)| (axis, at, face_is_low));
                cells.push((cut, used.contains(&id).then_some((cell.steps, cell.bound))));
            }
            StoredSpace { mode: space.mode.to_vec(), starts_only: space.starts_only, cells }
        };
        Self {
            btspace_certificate: FORMAT,
            check: check.name.clone(),
            hash: hash(&search.system.machine.model, check),
            demands,
            scales: search.system.scales.clone(),
            spaces: search.cells.roots.iter().filter(|(_, root)| kept.contains(root)).map(store).collect(),
        }
    }
}

/// The cells that cover the starts, those that cover where these land, and so on.
fn used_cells(search: &Search) -> FxHashSet<CellId> {
    use rayon::prelude::*;
    let (cells, system) = (&search.cells, search.system);
    let mut frontier = Vec::new();
    let best = search.start_bound().unwrap_or(0);
    search
        .start_roots
        .iter()
        .for_each(|root| cells.cover(*root, &system.start_bounds, &|cell| cell.bound <= best, &mut frontier));
    let mut used = FxHashSet::default();
    while !frontier.is_empty() {
        frontier.retain(|id| used.insert(*id));
        let landed = |flow: &mut Flow, id: &CellId| {
            let (cell, space, mut found) = (&cells[*id], cells.space(*id), Vec::new());
            // Were a flow to go otherwise than in the search, the replay would refuse the certificate.
            let _ = flow
                .start(&space.mode, &cells.bounds(*id).0, system.from.filter(|_| space.starts_only))
                .and_then(|()| flow.run(cell.steps));
            let left = if search.goal == Goal::Safe { 0 } else { cell.bound.saturating_sub(cell.steps.into()) };
            for piece in &flow.pieces {
                let root = cells.roots.get(&Space { mode: piece.mode.clone(), starts_only: false });
                root.into_iter()
                    .for_each(|root| cells.cover(*root, &piece.bounds, &|cell| cell.bound <= left, &mut found));
            }
            found
        };
        frontier = frontier.par_iter().map_init(|| Flow::new(system), landed).flatten().collect();
    }
    used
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
