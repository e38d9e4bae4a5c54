//! The gradient of s at a point of a boundary, where s is zero on the boundary and positive on T2's side.

use rayon::prelude::*;

use super::search::{BoundarySearch, Crossing, Segment};
use crate::error::Result;
use crate::eval::{LANES, Lanes, Mask, Point, ProgramBuilder, Tape};
use crate::expr::syntax::Relation;
use crate::expr::{Binary, ExprId, Graph, Node, Slot};
use crate::model::{Rule, TreeNode};

/// What the guards say of a point.
enum Reading {
    Gradient(Vec<f64>),
    Corner,
    /// No smooth comparison changes there, as with `floor(x) > 2`, at the seam of a wrap, or in a closure.
    Silent,
}

/// A comparison in a guard.
struct GuardComparison {
    holds: ExprId,
    /// Positive where the comparison holds.
    s: ExprId,
    gradient: Vec<ExprId>,
}

/// The comparisons in a tree's guards.
pub struct Guards {
    graph: Graph,
    comparisons: Vec<GuardComparison>,
    /// It marks each comparison that differs between the two states in `sides`.
    differences: Tape,
    sides: [Vec<Slot>; 2],
}

/// The length of a gradient once every variable is measured in its own scale.
pub fn scaled_length(gradient: &[f64], scales: &[f64]) -> f64 {
    gradient.iter().zip(scales).map(|(slope, scale)| (slope * scale).powi(2)).sum::<f64>().sqrt()
}

impl BoundarySearch<'_> {
    /// The gradient at each point that has one. Its length is arbitrary.
    pub fn gradients(&self, guards: &Guards, crossings: &[Crossing]) -> Result<Vec<Option<Vec<f64>>>> {
        let scales = self.scales();
        let read = |crossings: &[Crossing]| {
            let (mut point, changing) = (Point::new(&guards.graph), self.changing(guards, crossings));
            crossings.iter().map(|crossing| self.read(&mut point, &changing, &scales, crossing)).collect::<Vec<_>>()
        };
        let readings: Vec<Reading> = crossings.par_chunks(LANES).flat_map_iter(read).collect();
        let silent = crossings.iter().zip(&readings).filter(|(_, reading)| matches!(reading, Reading::Silent));
        let silent: Vec<(&Segment, &[f64])> =
            silent.filter_map(|(crossing, _)| Some((&crossing.sides, crossing.direction.as_deref()?))).collect();
        let mut estimates = self.finite_differences(&silent)?.into_iter();
        let gradient = |reading| match reading {
            Reading::Gradient(gradient) => Some(gradient),
            Reading::Corner => None,
            Reading::Silent => estimates.next().flatten(),
        };
        Ok(readings.into_iter().map(gradient).collect())
    }

    pub fn guards(&self) -> Guards {
        let mut graph = self.model().graph().clone();
        let (comparisons, own) = (self.comparisons(&mut graph), self.model().state_slots());
        let others: Vec<Slot> = own.iter().map(|slot| graph.new_slot(graph.slot_kind(*slot))).collect();
        let moved: Vec<_> = own.iter().zip(&others).map(|(own, other)| (*own, graph.read(*other))).collect();
        let here: Vec<ExprId> = comparisons.iter().map(|each| each.holds).collect();
        let there = graph.substitute(&here, &moved);
        let mut program = ProgramBuilder::new(graph);
        for (mark, (here, there)) in here.into_iter().zip(there).enumerate() {
            let differs = program.graph.compare(here, Relation::Unequal, there);
            let after = program.only_if(differs);
            program.mark(mark);
            program.place(after);
        }
        let program = program.finish();
        Guards { differences: Tape::compile(&program), graph: program.graph, comparisons, sides: [own, others] }
    }

    /// The comparisons that change at any of these points, of which there is one for each lane at most.
    fn changing<'g>(&self, guards: &'g Guards, crossings: &[Crossing]) -> Vec<&'g GuardComparison> {
        let (mut lanes, mut live) = (Lanes::new(&guards.differences), Mask::NONE);
        for (lane, crossing) in crossings.iter().enumerate() {
            live.insert(lane);
            self.model().disturbances().iter().for_each(|each| lanes.set(each.slot, lane, each.nominal()));
            for (slots, side) in guards.sides.iter().zip(&crossing.sides) {
                slots.iter().zip(self.wrapped(side)).for_each(|(slot, value)| lanes.set(*slot, lane, value));
            }
        }
        lanes.tick(live);
        guards.comparisons.iter().zip(lanes.marked()).filter(|(_, is_marked)| **is_marked).map(|each| each.0).collect()
    }

    /// The comparisons in the guards. With a closure in the tree they do not tell the whole story, so there are none.
    fn comparisons(&self, graph: &mut Graph) -> Vec<GuardComparison> {
        let leaves = || self.tree.leaves(self.tree.root).map(|(_, leaf)| leaf);
        if leaves().any(|leaf| matches!(leaf.rule, Rule::Closures { .. })) {
            return Vec::new();
        }
        let ids = graph.walk(self.tree.nodes.iter().flat_map(TreeNode::guards));
        let comparison = |holds| {
            let Node::Less(a, b) = graph.node(holds) else { return None };
            let s = graph.binary(Binary::Sub, b, a);
            let variables = self.model().state().iter();
            let gradient =
                variables.map(|each| if each.is_discrete() { Graph::ZERO } else { graph.derivative(s, each.slot) });
            Some(GuardComparison { holds, s, gradient: gradient.collect() })
        };
        ids.into_iter().filter_map(comparison).collect()
    }

    fn read(
        &self,
        point: &mut Point,
        comparisons: &[&GuardComparison],
        scales: &[f64],
        crossing: &Crossing,
    ) -> Reading {
        /// A comparison whose s is further from zero than this share of a range has jumped.
        const NEAR: f64 = 1e-9;
        if crossing.direction.is_none() {
            return Reading::Corner;
        }
        let slots = self.model().state_slots();
        self.model().disturbances().iter().for_each(|each| point.set(each.slot, each.nominal()));
        let [before, after] = crossing.sides.each_ref().map(|side| {
            point.set_all(&slots, &self.wrapped(side));
            comparisons.iter().map(|each| (point.holds(each.holds), point.value(each.s))).collect::<Vec<_>>()
        });
        let mut found: Option<Vec<f64>> = None;
        for (comparison, (before, after)) in comparisons.iter().zip(before.into_iter().zip(after)) {
            if before.0 == after.0 {
                continue;
            }
            let gradient: Vec<f64> = comparison.gradient.iter().map(|slope| point.value(*slope)).collect();
            let length = scaled_length(&gradient, scales);
            if !(length.is_normal() && (before.1 - after.1).abs() <= NEAR * length) {
                continue;
            }
            let unit: Vec<f64> = gradient.iter().map(|slope| slope / if after.0 { length } else { -length }).collect();
            let turn = |other: &Vec<f64>| unit.iter().zip(other).map(|(a, b)| a - b).collect::<Vec<_>>();
            if found.as_ref().is_some_and(|other| scaled_length(&turn(other), scales) > 1e-6) {
                return Reading::Corner;
            }
            found = Some(unit);
        }
        found.map_or(Reading::Silent, Reading::Gradient)
    }

    /// Moves each point a little to either side along each axis, and finds the boundary again along its
    /// direction. How far the boundary has shifted gives the slope.
    fn finite_differences(&self, points: &[(&Segment, &[f64])]) -> Result<Vec<Option<Vec<f64>>>> {
        /// The move, and the reach of the search, as shares of a range.
        const MOVE: f64 = 1e-6;
        const REACH: f64 = 3e-4;
        let scales = self.scales();
        let modes = self.modes(points.iter().flat_map(|point| point.0))?;
        // Each direction, with a length of 1 in the variables' scales, and the axis of its largest part.
        let unit = |(_, direction): &(&Segment, &[f64])| {
            let size = |axis: &usize| (direction[*axis] / scales[*axis]).abs();
            let main = (0..scales.len()).max_by(|a, b| size(a).total_cmp(&size(b))).unwrap_or(0);
            (direction.iter().map(|part| part / size(&main)).collect::<Vec<f64>>(), main)
        };
        let directions: Vec<(Vec<f64>, usize)> = points.iter().map(unit).collect();
        let mut gradients = vec![Some(vec![0.0; scales.len()]); points.len()];
        for axis in (0..scales.len()).filter(|axis| !self.model().state()[*axis].is_discrete()) {
            let moves = [-MOVE * scales[axis], MOVE * scales[axis]];
            let mut segments: Vec<Segment> = Vec::new();
            for ((sides, _), (direction, _)) in points.iter().zip(&directions) {
                segments.extend(moves.map(|step| {
                    [-REACH, REACH].map(|reach| {
                        let mut end: Vec<f64> = sides[0].iter().zip(direction).map(|(x, u)| x + reach * u).collect();
                        end[axis] += step;
                        end
                    })
                }));
            }
            self.bisect(&mut segments)?;
            let found = self.modes(segments.iter().flatten())?;
            for (at, (direction, main)) in directions.iter().enumerate() {
                let [back, forth] = [0, 1].map(|side| {
                    let moved = points[at].0[0][*main] + if axis == *main { moves[side] } else { 0.0 };
                    (moved - segments[2 * at + side][0][*main]) / direction[*main]
                });
                let is_same_boundary = found[4 * at..][..4].chunks(2).all(|sides| sides == &modes[2 * at..][..2]);
                let is_smooth = (back + forth).abs() <= 1e-2 * (MOVE + (forth - back).abs());
                match &mut gradients[at] {
                    Some(gradient) if is_same_boundary && is_smooth => {
                        gradient[axis] = (forth - back) / (2.0 * moves[1])
                    }
                    gradient => *gradient = None,
                }
            }
        }
        Ok(gradients)
    }
}
