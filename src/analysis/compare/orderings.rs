//! Every order of one node's children.

use std::sync::Arc;

use indexmap::IndexMap;

use super::{Comparison, ranks};
use crate::analysis::Sampling;
use crate::behavior_tree::BehaviorTree;
use crate::caller::CallOption;
use crate::error::{Error, Result};
use crate::limits;
use crate::model::{NodeId, Tree};

impl BehaviorTree {
    /// Compares this tree with every other order of one node's children, and ranks them.
    ///
    /// `node` is the name of this tree or of one that it uses, which means its root in every use, or else a node's
    /// label, such as `Fallback`. Nodes that share a label are numbered from the top left, as in `Fallback #2`.
    pub fn compare_orderings(&self, node: &str, sampling: &Sampling) -> Result<Comparison> {
        let mut comparison = Comparison::of(&self.model, &self.orderings(node)?, sampling)?;
        ranks::rank(&mut comparison.trees);
        comparison.trees[1..].sort_by_key(|tree| tree.rank);
        Ok(Comparison { orderings: Some(node.to_owned()), ..comparison })
    }

    /// The written order first. Orders that only exchange identical children count once.
    fn orderings(&self, node: &str) -> Result<Vec<Arc<Tree>>> {
        let uses = find(&self.tree, node).map_err(|error| match self.model.tree_names().contains(&node) {
            true => error
                .advise(format!("to reorder the tree `{node}` itself, choose it with"), CallOption::Tree(node.into())),
            false => error,
        })?;
        let children = &self.tree.nodes[uses[0]].children;
        if children.len() < 2 {
            return Err(Error::new(format!("`{node}` has fewer than two children, so there is nothing to reorder")));
        }
        if children.len() > limits::REORDERED_CHILDREN {
            let (count, most) = (children.len(), limits::REORDERED_CHILDREN);
            let error = Error::new(format!("`{node}` has {count} children, and at most {most} can be reordered"));
            return Err(error.hint("group some of them in a node of their own"));
        }
        let (mut orders, names) = (IndexMap::new(), child_names(&self.tree, children));
        for order in permutations(children.len()) {
            orders.entry(order.iter().map(|at| &*names[*at]).collect::<Vec<_>>().join(", ")).or_insert(order);
        }
        let reordered = |(name, order): (String, Vec<usize>)| {
            let mut tree = Tree { name, ..Tree::clone(&self.tree) };
            for &id in &uses {
                tree.nodes[id].children = order.iter().map(|at| self.tree.nodes[id].children[*at]).collect();
            }
            Arc::new(tree)
        };
        Ok(orders.into_iter().map(reordered).collect())
    }
}

/// The nodes that `wanted` names: at least one, and all alike.
fn find(tree: &Tree, wanted: &str) -> Result<Vec<NodeId>> {
    let all = tree.under(tree.root);
    let mut known: IndexMap<String, Vec<NodeId>> = IndexMap::from([(tree.name.clone(), vec![tree.root])]);
    for &id in all.iter().filter(|id| tree.nodes[**id].name.as_ref() != Some(&tree.name)) {
        tree.nodes[id].name.iter().for_each(|name| known.entry(name.clone()).or_default().push(id));
    }
    // An XML file may give one name to different nodes.
    known.retain(|_, uses| uses.iter().all(|id| tree.notation(*id) == tree.notation(uses[0])));
    let mut by_label: IndexMap<&str, Vec<NodeId>> = IndexMap::new();
    all.iter().for_each(|id| by_label.entry(&tree.nodes[*id].label).or_default().push(*id));
    for (label, nodes) in by_label {
        for (at, id) in nodes.iter().enumerate() {
            let name = if nodes.len() == 1 { label.to_owned() } else { format!("{label} #{}", at + 1) };
            known.entry(name).or_insert_with(|| vec![*id]);
        }
    }
    let squeezed = |name: &str| name.replace(' ', "");
    known.iter().find(|entry| squeezed(entry.0) == squeezed(wanted)).map(|entry| entry.1.clone()).ok_or_else(|| {
        const MOST_LISTED: usize = 12;
        let choices = known.iter().filter(|entry| tree.nodes[entry.1[0]].children.len() > 1);
        let choices: Vec<String> = choices.take(MOST_LISTED).map(|entry| format!("`{}`", entry.0)).collect();
        Error::new(format!("the tree `{}` has no node called `{wanted}`", tree.name)).hint(match choices.is_empty() {
            true => "none of its nodes has several children".to_owned(),
            false => format!("these have several children: {}", choices.join(", ")),
        })
    })
}

/// Only identical children share a name. Notation hides the ports of XML nodes, so those are numbered.
fn child_names(tree: &Tree, children: &[NodeId]) -> Vec<String> {
    let names: Vec<String> =
        children.iter().map(|id| tree.nodes[*id].name.clone().unwrap_or_else(|| tree.notation(*id))).collect();
    let distinct = |(at, name): (usize, &String)| {
        let namesakes = |among: &[String]| among.iter().filter(|other| *other == name).count();
        match tree.nodes[children[at]].xml().is_some() && namesakes(&names) > 1 {
            true => format!("{name} #{}", namesakes(&names[..=at])),
            false => name.clone(),
        }
    };
    names.iter().enumerate().map(distinct).collect()
}

/// Every order of `0..count`, the rising one first.
fn permutations(count: usize) -> Vec<Vec<usize>> {
    (0..count).fold(vec![Vec::new()], |orders: Vec<Vec<usize>>, _| {
        let mut longer = Vec::new();
        for order in orders {
            longer.extend((0..count).filter(|next| !order.contains(next)).map(|next| [&order[..], &[next]].concat()));
        }
        longer
    })
}
