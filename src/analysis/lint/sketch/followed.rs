//! Which entries a sketch follows exactly.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Fidelity, Subject};
use crate::expr::{ExprId, Slot};
use crate::model::xml::{Effect, XmlNode, XmlRule};

fn effects(node: &XmlNode) -> impl Iterator<Item = &Effect> {
    node.scripts().into_iter().flatten()
}

fn tests(node: &XmlNode) -> Vec<ExprId> {
    let hooks = node.hooks.overrides.iter().map(|each| &each.0).chain(&node.hooks.only_while).map(|test| test.holds);
    let own = match &node.rule {
        XmlRule::Script(test) | XmlRule::Precondition { test, .. } => vec![test.holds],
        XmlRule::Switch(cases) => cases.clone(),
        XmlRule::BlackboardCheck { equal, .. } => vec![*equal],
        _ => Vec::new(),
    };
    hooks.chain(own).collect()
}

/// The slots that are followed, and those that scripts write.
///
/// An entry is followed if it has one start, and only scripts of the sketch write it, from others that are followed.
/// So is one of the application's with few values, if two tests could disagree about it.
pub fn slots(subject: &Subject) -> (FxHashSet<Slot>, FxHashSet<Slot>) {
    let Subject { model, tree, .. } = *subject;
    let (scope, inside) = (&model.0.scope, FxHashSet::from_iter(subject.nodes()));
    let (mut writes, mut readers, mut foreign) =
        (Vec::new(), FxHashMap::<Slot, usize>::default(), FxHashSet::default());
    foreign.extend(model.0.plant.next.iter().chain(&model.0.plant.rate).map(|write| write.0));
    let mut followed = FxHashSet::default();
    for (id, node) in tree.nodes.iter().enumerate() {
        foreign.extend(node.leaf().into_iter().flat_map(|leaf| leaf.moved().into_iter().chain(leaf.affected())));
        let Some(xml) = node.xml() else { continue };
        foreign.extend(xml.liberties.writes.iter().chain(&xml.liberties.given).map(|write| write.variable));
        match &xml.rule {
            XmlRule::Gate(gate) => foreign.extend(gate.restart.iter().map(|write| write.0)),
            XmlRule::Persistent { variable } => _ = foreign.insert(*variable),
            _ => {}
        }
        for effect in effects(xml) {
            let (value, record) = match *effect {
                Effect::Assign { variable, value, record } => (Some((scope.state[variable].slot, value)), record),
                Effect::Record(slot, code) => (None, Some((slot, code))),
                Effect::Throw(..) | Effect::Draw(_) => continue,
            };
            writes.extend(value.into_iter().chain(record).map(|write| (write, inside.contains(&id))));
        }
        followed.extend(&xml.records);
        for test in tests(xml).into_iter().filter(|_| inside.contains(&id)) {
            let comparisons = scope.graph.walk([test]).into_iter().map(|id| scope.graph.node(id));
            for comparison in
                comparisons.filter(|node| matches!(node, crate::expr::Node::Less(..) | crate::expr::Node::Equal(..)))
            {
                scope
                    .graph
                    .slots_read(comparison.operands())
                    .into_iter()
                    .for_each(|slot| *readers.entry(slot).or_default() += 1);
            }
        }
    }
    let written = writes.iter().map(|((slot, _), _)| *slot).collect();
    if subject.fidelity > Fidelity::Entries {
        return (FxHashSet::default(), written);
    }
    let pinned =
        scope.state.iter().enumerate().filter(|(index, each)| each.start.is_some() && !foreign.contains(index));
    followed.extend(pinned.map(|(_, each)| each.slot));
    // Other parts of the tree have run before this one.
    if subject.top != tree.root {
        followed.clear();
    }
    let shared = scope.disturbances.iter().filter(|each| each.is_discrete() && readers.get(&each.slot) > Some(&1));
    followed.extend(shared.map(|each| each.slot));
    loop {
        let is_lost = |((slot, value), is_inside): &&((Slot, ExprId), bool)| {
            followed.contains(slot)
                && !(*is_inside && scope.graph.slots_read([*value]).iter().all(|read| followed.contains(read)))
        };
        let lost: Vec<Slot> = writes.iter().filter(is_lost).map(|((slot, _), _)| *slot).collect();
        if lost.is_empty() {
            return (followed, written);
        }
        followed.retain(|slot| !lost.contains(slot));
    }
}
