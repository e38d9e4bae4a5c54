//! What each draw of a tick program stands for, and what a single run is given in each tick.

use std::sync::Arc;

use super::{Machine, Stop, Tick};
use crate::eval::{Draw, Draws, Passed, Point};
use crate::expr::{ExprId, Graph, Slot, SlotKind};
use crate::model::{Chance, Domain, NodeId};

/// What a node is free to choose.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Freedom {
    /// What a leaf returns. The options are numbered like `Status`, and a condition has the first two.
    Status,
    /// The value that it gives the state variable of this index, among that variable's own.
    Entry(usize),
    /// Whether a gate is open or closed.
    Gate,
    /// What an inner node does next: it returns a `Status`, or from option 3 on ticks and halts each child in turn.
    Move,
    /// Whether a leaf's Success stays one or becomes a Failure, with the weights of these two.
    Chance([ExprId; 2]),
}

/// A place at which runs part. Every machine of one tree numbers its sites alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Site {
    pub node: NodeId,
    pub freedom: Freedom,
    pub options: usize,
}

/// All that one run is given in one tick.
#[derive(Clone, Debug, PartialEq)]
pub struct Environment {
    pub disturbances: Vec<f64>,
    pub draws: Draws,
}

impl From<Vec<f64>> for Environment {
    /// With nominal draws.
    fn from(disturbances: Vec<f64>) -> Self {
        Self { disturbances, draws: Draws::default() }
    }
}

impl Tick<'_> {
    /// Draws any whole number below `options`, and returns it.
    pub(super) fn draw(&mut self, node: NodeId, freedom: Freedom, options: usize) -> ExprId {
        let slot = self.model.0.scope.drawn.expect("a model with a free node has the slot");
        let values = (0..options).map(|option| self.graph().number(option as f64)).collect();
        self.draw_among(node, freedom, values, slot);
        self.graph().read(slot)
    }

    /// Whether a leaf that would succeed fails by chance.
    pub(super) fn draw_chance(&mut self, node: NodeId, chance: Chance) -> ExprId {
        if let Some(works) = chance.certain {
            return if works { Graph::FALSE } else { Graph::TRUE };
        }
        let fails = self.graph().new_slot(SlotKind::Discrete);
        self.draw_among(node, Freedom::Chance(chance.weights), vec![Graph::ZERO, Graph::ONE], fails);
        self.graph().flag(fails)
    }

    /// Has the node give a discrete variable any of its values.
    pub(super) fn draw_entry(&mut self, node: NodeId, index: usize) {
        let variable = &self.model.state()[index];
        if let Domain::Values { ids, .. } = &variable.domain {
            self.draw_among(node, Freedom::Entry(index), ids.clone(), variable.slot);
        }
    }

    pub(super) fn draw_among(&mut self, node: NodeId, freedom: Freedom, values: Vec<ExprId>, slot: Slot) {
        let (site, _) = self.sites.insert_full(Site { node, freedom, options: values.len() });
        let chance = if let Freedom::Chance([works, _]) = freedom {
            self.graph().tightest(works).map(|known| known.0)
        } else {
            None
        };
        self.program.draw(Draw { site, slot, values, steers_loop: freedom == Freedom::Move, chance });
    }
}

impl Machine {
    /// Ticks one run, and says how it ended if it did.
    pub fn tick_in(&self, point: &mut Point, environment: &Environment) -> Option<&Stop> {
        let disturbances = self.model.disturbances().iter().zip(&environment.disturbances);
        disturbances.for_each(|(each, value)| point.set(each.slot, *value));
        point.draws.clone_from(&environment.draws);
        self.tick(point)
    }

    /// The list that gives the draws among `passed`, and is otherwise that of the tick `before`.
    pub fn list_draws(&self, before: &Draws, passed: &[Passed]) -> Draws {
        if self.sites.is_empty() {
            return Draws::default();
        }
        let mut drawn: Vec<Vec<usize>> = vec![Vec::new(); self.sites.len()];
        for passed in passed {
            if let Passed::Draw { site, option } = passed {
                drawn[*site].push(*option);
            }
        }
        let mut is_new = false;
        for (site, options) in drawn.iter_mut().enumerate() {
            let repeats = self.sites[site].freedom != Freedom::Move;
            let earlier = before.listed(site);
            let gives = |turn: usize| earlier.get(turn).or(earlier.last().filter(|_| repeats)).copied().unwrap_or(0);
            if options.iter().enumerate().all(|(turn, option)| gives(turn) == *option) {
                *options = earlier.to_vec();
                continue;
            }
            is_new = true;
            while repeats && matches!(options[..], [.., a, b] if a == b) {
                options.pop();
            }
        }
        if is_new { Draws::Listed(Arc::new(drawn)) } else { before.clone() }
    }
}
