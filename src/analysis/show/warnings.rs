//! What is legal in a model but probably a mistake.

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashSet;

use crate::error::{Warning, nearest};
use crate::model::{Leaf, LeafUse, Model, Motion, NodeId, Tree};
use crate::tick::{Detail, Machine, Obligation, Tick};

/// Each tree that is examined has to be compiled, so their number is bounded.
const MOST_EXAMINED_TREES: usize = 64;
/// So many of the unused leaves are each compared with every free one.
const MOST_SOUGHT_LEAVES: usize = 10;

impl Model {
    /// Settings under the wrong table, leaves whose motion can never apply, leaves that no tree uses, and inputs that nothing reads.
    pub fn warnings(&self) -> Vec<Warning> {
        let motions = self.whole_trees().take(MOST_EXAMINED_TREES).flat_map(|tree| self.idle_motions(tree));
        self.0
            .scope
            .warnings
            .values()
            .cloned()
            .chain(motions)
            .chain(self.misplaced_settings())
            .chain(self.unused_leaves())
            .chain(self.unread_inputs())
            .collect()
    }

    fn leaf_uses(&self) -> impl Iterator<Item = &LeafUse> {
        self.0.trees.iter().flat_map(|tree| tree.leaves(tree.root)).map(|(_, leaf)| leaf)
    }

    /// The trees that are not merely parts of others. A part may act in its whole although it never would alone.
    pub(crate) fn whole_trees(&self) -> impl Iterator<Item = &Tree> {
        let trees = || self.0.trees.iter().map(|tree| &**tree);
        let parts: FxHashSet<&str> = trees()
            .flat_map(|tree| {
                tree.nodes.iter().filter_map(|node| node.name.as_deref()).filter(|name| *name != tree.name)
            })
            .collect();
        let default = &Tree::default_of(&self.0.trees).name;
        trees().filter(move |tree| tree.name == *default || !parts.contains(tree.name.as_str()))
    }

    fn idle_motions(&self, tree: &Tree) -> Vec<Warning> {
        let acting = |machine: Machine| machine.program.marks().collect::<FxHashSet<NodeId>>();
        let before_finish = idle_leaves(tree, &acting(Machine::of_runs(self, tree)));
        if before_finish.is_empty() {
            return Vec::new();
        }
        let mut endless = Tick::decide(self, tree, Detail::Plain);
        endless.mark_acting();
        endless.set_inputs();
        let always = idle_leaves(tree, &acting(endless.advance()));
        let ticks_on =
            self.0.checks.iter().any(|check| check.tree.name == tree.name && Obligation::of(self, check).outlasts_tree);
        let warning = |(label, node): (&&str, &NodeId)| {
            let hint = match always.contains_key(label) {
                true => "no tick ends with it acting: see whether the nodes before it can hand over to it",
                false if ticks_on => return None,
                false => "it acts only in a tick in which the tree finishes, and a run ends before that tick's motion",
            };
            let message = format!("the motion of `{label}` can never apply in the tree `{}`", tree.name);
            Some(Warning(tree.nodes[*node].place.error(message).hint(hint)))
        };
        before_finish.iter().filter_map(warning).collect()
    }

    fn unused_leaves(&self) -> impl Iterator<Item = Warning> {
        let used: FxHashSet<&str> = self.leaf_uses().map(|leaf| leaf.name.as_str()).collect();
        let tables: FxHashSet<&str> = self.0.written.leaves.iter().map(|leaf| leaf.name.text()).collect();
        let free = self.leaf_uses().filter(|leaf| leaf.free.is_some()).map(|leaf| leaf.name.as_str());
        let without_table: IndexSet<&str> = free.filter(|name| !tables.contains(name)).collect();
        let unused = self.0.written.leaves.iter().filter(move |leaf| !used.contains(leaf.name.text()));
        unused.enumerate().map(move |(position, Leaf { name, .. })| {
            let meant = (position < MOST_SOUGHT_LEAVES).then(|| nearest(name.text(), without_table.iter().copied()));
            let hint = || {
                Some(format!("a tree file has `{}`, which is free since it has no table: spell them alike", meant??))
            };
            Warning(name.error(format!("no tree uses the leaf `{name}`")).or_hint(hint))
        })
    }

    fn unread_inputs(&self) -> impl Iterator<Item = Warning> {
        let motions = self.leaf_uses().map(|leaf| &leaf.motion).chain([&self.0.plant]);
        let moving = motions.flat_map(|Motion { next, rate, .. }| next.iter().chain(rate)).map(|write| write.1);
        let obligations = self.0.checks.iter().map(|check| Obligation::of(self, check));
        let claimed = obligations.flat_map(|obligation| obligation.obstacle.into_iter().chain(obligation.goal));
        let read = self.graph().slots_read(moving.chain(claimed));
        self.inputs().iter().filter(move |input| !read.contains(&input.slot)).map(|input| {
            let error = input.place.error(format!("no motion reads the input `{}`", input.name));
            Warning(error.hint("an input acts only through a `rate` or `next`, such as the plant's"))
        })
    }
}

/// The first use of each leaf that has a motion, where none of its uses is `acting`.
fn idle_leaves<'a>(tree: &'a Tree, acting: &FxHashSet<NodeId>) -> IndexMap<&'a str, NodeId> {
    let label = |node: NodeId| tree.nodes[node].label.as_str();
    let active: FxHashSet<&str> = acting.iter().map(|node| label(*node)).collect();
    let mut idle = IndexMap::new();
    for (node, leaf) in tree.leaves(tree.root) {
        if leaf.has_motion() && !active.contains(label(node)) {
            idle.entry(label(node)).or_insert(node);
        }
    }
    idle
}
