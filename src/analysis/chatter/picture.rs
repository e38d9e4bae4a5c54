//! What the plot shows: a slice through the boundaries, and the run that chatters most.

use indexmap::IndexSet;
use ndarray::Array2;

use super::classify::{Classified, strongest};
use super::measure::{Measured, RunFollower};
use super::search::BoundarySearch;
use super::{BoundaryClass, Chatter, name_of};
use crate::analysis::memoryless::{Probe, Runner};
use crate::behavior_tree::BehaviorTree;
use crate::error::Result;
use crate::expr::Constant;
use crate::model::{Extent, Model, NodeId, Region, ResolvedVariable, State, Status, Tree};
use crate::progress::Progress;
use crate::sample::{Density, Disturbances, Starts};

/// What the analysis keeps, so that a picture can be made when one is asked for.
#[derive(Clone, Debug)]
pub(super) struct ChatterFindings {
    pub tree: BehaviorTree,
    /// The starts that were searched for boundaries, unless the λ test does not apply.
    pub searched: Option<Starts>,
    pub points: Vec<Classified>,
    pub measured: Measured,
    pub disturbances: Disturbances,
    pub horizon: u64,
}

impl Chatter {
    pub(crate) fn picture(&self) -> ChatterPicture {
        let ChatterFindings { tree, searched, points, measured, disturbances, horizon } = &self.findings;
        let (model, tree, progress) = (&tree.model, &*tree.tree, &Progress::default());
        let (mut picture, nominal) = (ChatterPicture::new(model), Runner::nominal(model, progress));
        if let Some(starts) = searched {
            let search = BoundarySearch { probe: Probe::new(&nominal, tree), tree };
            picture.add_slice(&search, starts, points).expect("the slice is small, and nothing can cancel it");
        }
        let disturbed = Runner { disturbances: disturbances.clone(), ..nominal };
        picture.add_run(tree, &RunFollower::new(&disturbed, tree, *horizon), measured, points, model.dt());
        picture
    }
}

#[derive(Clone, Debug)]
pub struct ChatterPicture {
    pub variables: Vec<ResolvedVariable>,
    /// The names of the sets of acting leaves that the slice and the run refer to.
    pub actors: IndexSet<String>,
    pub slice: Option<StateSlice>,
    pub run: RunExcerpt,
}

/// A line or a plane through the state space.
#[derive(Clone, Debug)]
pub struct StateSlice {
    /// One or two variables, with their ranges.
    pub axes: Vec<(usize, [f64; 2])>,
    /// The values of the other variables.
    pub held: State,
    /// The cells in which the root is Running.
    pub cells: Array2<Option<SliceCell>>,
    pub points: Vec<([f64; 2], BoundaryClass)>,
}

/// Coordinates are along the slice's axes. With one axis the second is 0.
#[derive(Clone, Copy, Debug)]
pub struct SliceCell {
    pub centre: [f64; 2],
    pub actors: usize,
    pub step: [f64; 2],
}

/// Part of a run.
#[derive(Clone, Debug, Default)]
pub struct RunExcerpt {
    pub start: State,
    /// The variable that is drawn, if the model has any.
    pub variable: Option<usize>,
    /// The time, the state and the acting leaves of each tick.
    pub ticks: Vec<(f64, Vec<f64>, usize)>,
}

impl ChatterPicture {
    fn new(model: &Model) -> Self {
        Self { variables: model.state().to_vec(), actors: IndexSet::new(), slice: None, run: RunExcerpt::default() }
    }

    fn index_of(&mut self, tree: &Tree, leaves: &[NodeId]) -> usize {
        self.actors.insert_full(name_of(tree, leaves)).0
    }

    /// How much the boundaries face along each variable.
    fn weights(&self, points: &[Classified]) -> Vec<f64> {
        let weight = |axis| points.iter().filter_map(|point| point.normal.get(axis)).map(|part: &f64| part.abs()).sum();
        (0..self.variables.len()).map(weight).collect()
    }

    /// Cuts through the strongest chattering point, along the variables that the boundaries face most.
    fn add_slice(&mut self, search: &BoundarySearch, starts: &Starts, points: &[Classified]) -> Result<()> {
        let (model, weights) = (search.model(), self.weights(points));
        let is_spread = |axis: usize| matches!(starts.extents[axis], Extent::Range(_));
        let mut axes: Vec<usize> = (0..weights.len())
            .filter(|axis| !self.variables[*axis].is_discrete() && (is_spread(*axis) || weights[*axis] > 0.0))
            .collect();
        axes.sort_by(|a, b| weights[*b].total_cmp(&weights[*a]));
        axes.truncate(2);
        axes.sort_unstable();
        // A switch by a discrete variable lies between slices, not in one.
        let sloped: Vec<&Classified> = points.iter().filter(|point| !point.normal.is_empty()).collect();
        if axes.is_empty() || (sloped.is_empty() && !points.is_empty()) {
            return Ok(());
        }
        let focus = strongest(points.iter()).or(sloped.get(sloped.len() / 2).copied());
        let focus = focus.map_or_else(|| starts.state(starts.count() / 2), |point| point.state.clone());
        let axes: Vec<(usize, [f64; 2])> =
            axes.into_iter().map(|axis| (axis, self.span(axis, starts, points))).collect();
        let mut region = Region::new(focus.iter().map(|x| Extent::Pinned(Constant::of(*x))).collect(), None);
        axes.iter().for_each(|(axis, range)| region.extents[*axis] = Extent::Range(range.map(Constant::of)));
        let grid = |cells| Starts::new(model, &region, &Density::Grid(vec![cells]));
        let project = |state: &[f64]| [0, 1].map(|at| axes.get(at).map_or(0.0, |axis| state[axis.0]));

        let shape = if axes.len() == 2 { (260, 260) } else { (1040, 1) };
        let centres = grid(shape.0)?;
        let centres: Vec<Vec<f64>> = (0..centres.count()).map(|index| centres.state(index)).collect();
        let ticks = search.tick(&centres)?;
        let cells = Array2::from_shape_fn(shape, |(x, y)| {
            let (centre, ticked) = (&centres[x * shape.1 + y], &ticks[x * shape.1 + y]);
            (ticked.status == Some(Status::Running)).then(|| SliceCell {
                centre: project(centre),
                actors: self.index_of(search.tree, &ticked.actors),
                step: project(&search.displacement(centre, &ticked.next)),
            })
        });
        let is_held = |axis: &usize| axes.iter().all(|shown| shown.0 != *axis);
        let is_in_slice =
            |point: &&Classified| (0..focus.len()).filter(is_held).all(|axis| point.state[axis] == focus[axis]);
        let own = search.classify(search.among(&grid(128)?)?)?;
        let points = own.iter().chain(sloped.into_iter().filter(is_in_slice));
        let points = points.map(|point| (project(&point.state), point.class)).collect();
        let named = model.named_state(&focus);
        let held = State::new(named.entries().enumerate().filter(|(axis, _)| is_held(axis)).map(|(_, entry)| entry));
        self.slice = Some(StateSlice { axes, held, cells, points });
        Ok(())
    }

    /// The range of the starts, widened to take in the boundary points.
    fn span(&self, axis: usize, starts: &Starts, points: &[Classified]) -> [f64; 2] {
        let [lo, hi] = match &starts.extents[axis] {
            Extent::Range(ends) => ends.map(|end| end.value),
            _ => self.variables[axis].range(),
        };
        let values = || points.iter().map(|point| point.state[axis]);
        let (least, most) = (values().fold(lo, f64::min), values().fold(hi, f64::max));
        let margin = 0.05 * (most - least);
        [if least < lo { least - margin } else { lo }, if most > hi { most + margin } else { hi }]
    }

    /// Keeps the worst run: all of it, or the ticks round its shortest rest.
    fn add_run(&mut self, tree: &Tree, follower: &RunFollower, measured: &Measured, points: &[Classified], dt: f64) {
        let (first, last) = measured.rest.map_or((0, u64::MAX), |rest| {
            let reach = 40.max(3 * rest.ticks);
            (rest.ends_at.saturating_sub(reach), rest.ends_at + reach)
        });
        let shown = (0..=last).zip(follower.follow(&measured.worst, 0)).skip(first as usize);
        let ticks: Vec<_> =
            shown.map(|(tick, (state, actors))| (tick as f64 * dt, state, self.index_of(tree, &actors))).collect();
        let travel = |axis: usize| {
            let [lo, hi] = self.variables[axis].range();
            ticks.windows(2).map(|pair| (pair[1].1[axis] - pair[0].1[axis]).abs()).sum::<f64>() / (hi - lo).max(1e-300)
        };
        let weights = self.weights(points);
        let interest: Vec<(f64, f64)> =
            (0..weights.len()).map(|axis| (weights[axis] * travel(axis), travel(axis))).collect();
        let by_interest = |a: &usize, b: &usize| {
            interest[*b].0.total_cmp(&interest[*a].0).then(interest[*b].1.total_cmp(&interest[*a].1))
        };
        let variable = (0..weights.len()).min_by(by_interest);
        self.run = RunExcerpt { start: State::of(&self.variables, &measured.worst.state(0)), variable, ticks };
    }
}
