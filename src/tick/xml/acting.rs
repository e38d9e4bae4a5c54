//! The acting leaves: those that are still Running after the tick's last pass.

use indexmap::IndexMap;

use super::Xml;
use crate::expr::{Choice, Graph, Slot};
use crate::model::NodeId;
use crate::tick::{Acting, Fault};

/// The most earlier leaves that a clash is traced back to, which keeps the program small.
const MOST_NAMED: usize = 16;

#[derive(Default)]
struct ActingWalk<'a> {
    /// The choices that lead to the present node, with the value of each.
    path: Vec<(Choice, u32)>,
    /// For each variable or input that several leaves may move at once, those passed so far,
    /// and a slot that holds the one that does, plus 1.
    movers: IndexMap<&'a str, (Vec<NodeId>, Slot)>,
    /// By node: whether it or one below can finish and leave a child Running.
    leaks: Vec<bool>,
}

impl<'a> Xml<'_, 'a> {
    pub(super) fn running_leaves(&mut self) -> Acting {
        let tree = self.tick.tree;
        let mut walk = ActingWalk { leaks: vec![false; tree.nodes.len()], ..ActingWalk::default() };
        let (mut counts, mut is_concurrent) = (IndexMap::<&str, usize>::new(), false);
        for id in tree.under(tree.root).into_iter().rev() {
            walk.leaks[id] =
                self.xml(id).rule.traits().abandons || self.children(id).iter().any(|child| walk.leaks[*child]);
            is_concurrent |= self.is_concurrent(id, &walk);
            self.moved(id).into_iter().for_each(|name| *counts.entry(name).or_default() += 1);
        }
        for (name, _) in counts.into_iter().filter(|(_, count)| is_concurrent && *count > 1) {
            walk.movers.insert(name, (Vec::new(), self.counter()));
        }
        self.one_of(tree.root, &mut walk)
    }

    /// The variables and inputs that the node moves while it is Running.
    fn moved(&self, id: NodeId) -> Vec<&'a str> {
        let (model, leaf) = (self.tick.model, self.tick.tree.nodes[id].leaf());
        let Some(leaf) = leaf.filter(|_| self.memory[id].may_run) else { return Vec::new() };
        let variables = leaf.moved().into_iter().map(|index| model.state()[index].name.as_str());
        variables.chain(leaf.motion.set.iter().map(|write| model.inputs()[write.0].name.as_str())).collect()
    }

    /// Whether leaves under two of the node's children can be Running together.
    fn is_concurrent(&self, id: NodeId, walk: &ActingWalk) -> bool {
        let by_rule = self.xml(id).rule.traits().is_concurrent;
        (by_rule || walk.leaks[id]) && self.children(id).iter().filter(|child| self.memory[**child].may_run).count() > 1
    }

    fn one_of(&mut self, id: NodeId, walk: &mut ActingWalk<'a>) -> Acting {
        let (choice, mut cases) = (self.graph().new_choice(), Vec::new());
        self.cases(id, choice, &mut cases, walk);
        Acting::OneOf(choice, cases)
    }

    fn cases(&mut self, id: NodeId, choice: Choice, cases: &mut Vec<(u32, Acting)>, walk: &mut ActingWalk<'a>) {
        let is_active = if walk.leaks[id] { Graph::TRUE } else { self.is_running(id) };
        self.when(is_active, |xml| {
            if xml.tick.tree.nodes[id].leaf().is_some() {
                xml.refuse_shared_motion(id, walk);
                for &(choice, value) in walk.path.iter().chain([&(choice, id as u32)]) {
                    xml.tick.program.choose(choice, value);
                }
                cases.push((id as u32, Acting::Leaf(id)));
            } else if xml.is_concurrent(id, walk) {
                walk.path.push((choice, id as u32));
                let parts = xml.children(id).iter().map(|child| xml.one_of(*child, walk));
                cases.push((id as u32, Acting::All(parts.filter(|part| part.width() > 0).collect())));
                walk.path.pop();
            } else {
                xml.children(id).iter().for_each(|child| xml.cases(*child, choice, cases, walk));
            }
        });
    }

    fn refuse_shared_motion(&mut self, id: NodeId, walk: &mut ActingWalk) {
        let names = if walk.path.is_empty() { Vec::new() } else { self.moved(id) };
        for name in names {
            let Some((earlier, slot)) = walk.movers.get_mut(name) else { continue };
            let fault = |other| Fault::SharedMotion { name: name.to_owned(), leaf: id, other };
            let ([free], is_free) = (self.labels(), self.equals(*slot, 0));
            self.jump_if(is_free, free);
            for &other in earlier.iter().rev().take(MOST_NAMED) {
                let is_other = self.equals(*slot, other + 1);
                self.when(is_other, |xml| xml.diverge(fault(Some(other))));
            }
            self.diverge(fault(None));
            self.place(free);
            let code = self.graph().number(id as f64 + 1.0);
            self.tick.program.set(*slot, code);
            earlier.push(id);
        }
    }
}
