//! The part of the region of attraction that is certain.

use std::collections::BTreeMap;

use ndarray::{Array1, Array2};
use serde::Serialize;

use super::Map;
use crate::analysis::Sampling;
use crate::analysis::check::{CheckResult, Verdict};
use crate::behavior_tree::BehaviorTree;
use crate::error::Result;
use crate::model::{Claim, Extent, Region};
use crate::prove::cells::basin::{self, Basin, ProvedBox};
use crate::prove::{Budget, ProofLimit};
use crate::tick::Obligation;

/// Boxes of starts from which the tree succeeds within the horizon, under any disturbances.
///
/// Their interiors are disjoint. The arrays have a row for each box and a column for each state variable.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ProvedRegion {
    /// The product of a box's lengths along the continuous axes, summed over the boxes.
    pub volume: f64,
    /// That volume as a share of the starts'.
    pub fraction: f64,
    /// Seconds within which every start in the boxes succeeds, if there is any.
    pub tau: Option<f64>,
    /// The limit that ended the search. Without one, more time would add next to nothing.
    pub stopped_by: Option<ProofLimit>,
    /// Why no proof could be tried, if so.
    pub blocked_by: Option<String>,
    /// The least corner of each box.
    #[serde(skip)]
    pub lo: Array2<f64>,
    /// The greatest corner of each box.
    #[serde(skip)]
    pub hi: Array2<f64>,
    /// The ticks within which every start in each box succeeds.
    #[serde(skip)]
    pub ticks: Array1<u64>,
    /// Seconds, and the share of the starts that is proved to succeed within them.
    #[serde(skip)]
    pub(crate) growth: Vec<[f64; 2]>,
}

/// A sampled map with the region that is proved. It serializes as the map's summary with a field `proved`.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ProvedMap {
    /// What the samples show.
    #[serde(flatten)]
    pub map: Map,
    /// What is certain.
    pub proved: ProvedRegion,
}

impl BehaviorTree {
    /// Proves as much of the region of attraction as the budget allows. Of `sampling`, it uses the
    /// ranges of the starts, the horizon and the progress. A check gives only its starts, not its claim.
    pub fn prove_region(&self, sampling: &Sampling, budget: &Budget) -> Result<ProvedRegion> {
        self.prove_region_after(&[], sampling, budget)
    }

    /// The same, but with no search if one of these checks, made under this `sampling`, has proved it of all starts.
    pub(crate) fn prove_region_after(
        &self,
        checks: &[CheckResult],
        sampling: &Sampling,
        budget: &Budget,
    ) -> Result<ProvedRegion> {
        sampling.refuse_given_runs("a proof")?;
        let (region, horizon) = (sampling.region(&self.model)?, self.model.horizon(sampling.horizon)?);
        let obligation = Obligation::of_success(&self.model, &self.tree, region.clone(), horizon);
        let known = checks.iter().filter_map(|check| self.ticks_for_all_starts(check)).min();
        let known = known.filter(|ticks| *ticks <= horizon).and_then(|ticks| basin::whole(&obligation, ticks));
        let mut meter = budget.start(&sampling.progress)?;
        let (Basin { boxes, start_volume: whole, limit: stopped_by }, blocked_by) =
            match known.map_or_else(|| basin::prove(&obligation, horizon, &mut meter), Ok) {
                Ok(found) => (found, None),
                Err(reason) => (Basin { boxes: Vec::new(), start_volume: 1.0, limit: None }, Some(reason)),
            };
        let mut by_ticks: BTreeMap<u64, f64> = BTreeMap::new();
        boxes.iter().for_each(|each| *by_ticks.entry(each.ticks).or_default() += basin::volume(&region, &each.corners));
        let mut volume = 0.0;
        let mut grow = |(ticks, more)| {
            volume += more;
            [self.model.clock().seconds(ticks), f64::min(volume / whole, 1.0)]
        };
        let growth: Vec<[f64; 2]> = by_ticks.into_iter().map(&mut grow).collect();
        let corners = |side: usize| {
            Array2::from_shape_fn((boxes.len(), region.extents.len()), |(row, column)| boxes[row].corners[side][column])
        };
        Ok(ProvedRegion {
            volume,
            fraction: growth.last().map_or(0.0, |last| last[1]),
            tau: growth.last().map(|last| last[0]),
            stopped_by,
            blocked_by,
            lo: corners(0),
            hi: corners(1),
            ticks: boxes.iter().map(|ProvedBox { ticks, .. }| *ticks).collect(),
            growth,
        })
    }

    /// The ticks within which a check has proved that this tree succeeds, if its starts are all of the model's.
    fn ticks_for_all_starts(&self, result: &CheckResult) -> Option<u64> {
        let check = self.model.resolved_check(&result.name).ok()?;
        let is_success = matches!(check.claim, Claim::Succeeds { .. }) && check.level.is_none();
        let has_all_starts = check.written.at.is_empty() && check.region.from.is_none();
        let applies = result.verdict == Verdict::Proved && result.tree == self.name() && is_success && has_all_starts;
        result.proved_tau.filter(|_| applies).map(|tau| self.model.clock().ticks_up(tau))
    }

    /// [`map`](Self::map) and [`prove_region`](Self::prove_region) on the same starts.
    pub fn proved_map(&self, sampling: &Sampling, budget: &Budget) -> Result<ProvedMap> {
        Ok(ProvedMap { map: self.map(sampling)?, proved: self.prove_region(sampling, budget)? })
    }
}

fn whole_volume(region: &Region) -> f64 {
    let measure = |extent: &Extent| match extent {
        Extent::Pinned(_) => 1.0,
        Extent::Range([lo, hi]) => hi.value - lo.value,
        Extent::Values(values) => values.len() as f64,
    };
    region.extents.iter().map(measure).product()
}

impl ProvedMap {
    /// For each cell of the map's picture, the proved ticks at its centre, over all of the other
    /// variables. `None` where some of those starts are not proved.
    pub(crate) fn proved_layer(&self) -> (crate::analysis::Plane, Array2<Option<u64>>) {
        const CELLS: usize = 512;
        let region = Region::new(self.map.plane.starts.extents.clone(), None);
        let plane = self.map.plane.slice(&self.map.survey.tree.model, &self.map.plane.middle(), CELLS);
        let mut hidden = region;
        plane.axes.iter().for_each(|axis| hidden.extents[*axis] = Extent::Pinned(crate::expr::Constant::of(0.0)));
        let mut covered = Array2::from_elem(plane.shape, (0.0, 0));
        for (row, ticks) in self.proved.ticks.iter().enumerate() {
            let corners = [&self.proved.lo, &self.proved.hi].map(|corner| corner.row(row).to_vec());
            let ([lo, hi], depth) =
                (corners.each_ref().map(|corner| plane.point(corner)), basin::volume(&hidden, &corners));
            // A centre on a shared face belongs to the higher box; a discrete value is its cell's centre.
            let spans = [0, 1].map(|side| {
                let [first, last] = plane.edges(side);
                let index =
                    |at: f64| ((at - first) / (last - first) * plane.shape[side] as f64 - 0.5).ceil().max(0.0) as usize;
                let is_value =
                    !matches!(plane.axes.get(side).map(|axis| &plane.starts.extents[*axis]), Some(Extent::Range(_)));
                if is_value {
                    lo[side] as usize..lo[side] as usize + 1
                } else {
                    index(lo[side])..index(hi[side]).min(plane.shape[side])
                }
            });
            covered
                .slice_each_axis_mut(|axis| spans[axis.axis.index()].clone().into())
                .mapv_inplace(|(so_far, most): (f64, u64)| (so_far + depth, most.max(*ticks)));
        }
        let full = whole_volume(&hidden) * (1.0 - 1e-9);
        (plane, covered.mapv(|(depth, ticks)| (depth >= full).then_some(ticks)))
    }
}
