//! Whether one child of a Parallel reads what another moves.

use indexmap::IndexMap;

use super::PremiseFailure;
use super::regions::{Experiment, Subtree};
use crate::analysis::memoryless::Probe;
use crate::error::Result;
use crate::expr::Slot;
use crate::model::{Rule, Tree};

impl Experiment<'_> {
    /// Expressions show what they read. Closures do not, so they are tried on states that differ in what others move.
    pub(super) fn coupling(&self, whole: &Subtree, children: &[Subtree]) -> Result<Option<PremiseFailure>> {
        let model = self.runner.model;
        // For each slot that is moved, its name and the positions of the children that move it.
        let mut movers = IndexMap::<Slot, (&str, Vec<usize>)>::new();
        for (position, child) in children.iter().enumerate() {
            for (slot, name) in self.influence(&child.tree) {
                movers.entry(slot).or_insert((name, Vec::new())).1.push(position);
            }
        }
        for (position, child) in children.iter().enumerate() {
            let mover = |slot: &Slot| {
                let (name, positions) = movers.get(slot)?;
                positions.iter().find(|other| **other != position).map(|other| (*name, &children[*other].name))
            };
            let leaves = || child.tree.leaves(child.tree.root).map(|(_, leaf)| leaf);
            let read = model.graph().slots_read(leaves().flat_map(|leaf| leaf.expressions())).iter().find_map(mover);
            if read.is_none() && !leaves().any(|leaf| matches!(leaf.rule, Rule::Closures { .. })) {
                continue;
            }
            let foreign: Vec<bool> = model.state_slots().iter().map(|slot| mover(slot).is_some()).collect();
            // One tick of the whole node moves even a variable that is pinned at the start.
            let stepped = Probe::new(&self.runner, &whole.tree).at(&self.states)?;
            let donors = stepped.iter().map(|ticked| &ticked.next).chain(self.states.iter().rev());
            let witness = self.influenced(&child.tree, &foreign, donors)?;
            let detail = match (read, witness) {
                (Some((name, other)), _) => format!("`{}` reads `{name}`, which `{other}` moves", child.name),
                (None, Some(_)) => format!("`{}` acts differently once what the others move is changed", child.name),
                (None, None) => continue,
            };
            return Ok(Some(PremiseFailure { witness: witness.map(|state| self.named(state)), detail }));
        }
        Ok(None)
    }

    /// The variables and inputs that a tree writes, and all that the plant passes them on to, with their names.
    fn influence(&self, tree: &Tree) -> IndexMap<Slot, &str> {
        let model = self.runner.model;
        let variable = |index: usize| (model.state()[index].slot, model.state()[index].name.as_str());
        let mut found = IndexMap::new();
        for (_, leaf) in tree.leaves(tree.root) {
            found.extend(leaf.moved().into_iter().map(variable));
            let inputs = leaf.motion.set.iter().map(|(index, _)| &model.inputs()[*index]);
            found.extend(inputs.map(|input| (input.slot, input.name.as_str())));
        }
        let plant = model.0.plant.next.iter().chain(&model.0.plant.rate);
        let plant: Vec<_> =
            plant.map(|(index, value)| (variable(*index), model.graph().slots_read([*value]))).collect();
        while let Some(((slot, name), _)) = plant
            .iter()
            .find(|((slot, _), read)| !found.contains_key(slot) && read.iter().any(|x| found.contains_key(x)))
        {
            found.insert(*slot, *name);
        }
        found
    }

    /// A start at which the tree's status or motion changes if the `foreign` variables take a donor's values.
    /// The donors are matched with the starts in turn.
    fn influenced<'s>(
        &self,
        tree: &Tree,
        foreign: &[bool],
        donors: impl Iterator<Item = &'s Vec<f64>>,
    ) -> Result<Option<&Vec<f64>>> {
        let mix = |(state, donor): (&Vec<f64>, &Vec<f64>)| {
            let is_taken = |axis: usize| foreign[axis] && self.runner.model.state()[axis].admits(donor[axis]);
            (0..state.len()).map(|axis| if is_taken(axis) { donor[axis] } else { state[axis] }).collect()
        };
        let mixed: Vec<Vec<f64>> = self.states.iter().cycle().zip(donors).map(mix).collect();
        let own: Vec<usize> = tree.leaves(tree.root).flat_map(|(_, leaf)| leaf.moved()).collect();
        let probe = Probe::new(&self.runner, tree);
        let (plain, changed) = (probe.at(&self.states)?, probe.at(&mixed)?);
        let mut pairs = self.states.iter().zip(&plain).cycle().zip(&changed);
        let influenced = pairs.find(|((_, plain), changed)| {
            plain.status != changed.status || own.iter().any(|x| plain.next[*x].total_cmp(&changed.next[*x]).is_ne())
        });
        Ok(influenced.map(|((state, _), _)| state))
    }
}
