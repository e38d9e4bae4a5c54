//! The draws of a witness, by the names of nodes and options, so that they still replay once the tree is edited.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::eval::Draws;
use crate::model::{Model, Tree};
use crate::tick::{Freedom, Site};

const STATUSES: [&str; 3] = ["success", "failure", "running"];

/// What one free node does in a [`Witness`](super::Witness), from one tick on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct WitnessChoice {
    /// The first tick with this choice.
    pub tick: u64,
    /// The node's name. Nodes that share one are numbered, as in `Drive #2`.
    pub node: String,
    /// The node's line in its file.
    #[serde(default)]
    pub line: usize,
    /// The blackboard entry that the node writes, if that is what it chooses.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub entry: Option<String>,
    /// What it does each time that one tick asks, such as `"running"`.
    pub does: Vec<String>,
}

/// The sites of a tree's machines, with their names.
pub(super) struct NamedSites<'a> {
    model: &'a Model,
    tree: &'a Tree,
    sites: &'a [Site],
    names: Vec<String>,
}

impl<'a> NamedSites<'a> {
    pub fn new(model: &'a Model, tree: &'a Tree, sites: &'a [Site]) -> Self {
        Self { model, tree, sites, names: tree.distinct_names() }
    }

    fn entry(&self, site: &Site) -> Option<String> {
        if let Freedom::Entry(index) = site.freedom { Some(self.model.state()[index].name.clone()) } else { None }
    }

    fn option(&self, site: &Site, option: usize) -> String {
        match site.freedom {
            Freedom::Move if option >= STATUSES.len() => {
                let (child, is_halt) = ((option - STATUSES.len()) / 2, (option - STATUSES.len()) % 2 == 1);
                let child = &self.names[self.tree.nodes[site.node].children[child]];
                format!("{} {child}", if is_halt { "halt" } else { "tick" })
            }
            Freedom::Status | Freedom::Move | Freedom::Chance(_) => STATUSES[option].to_owned(),
            Freedom::Gate => ["open", "closed"][option].to_owned(),
            Freedom::Entry(index) => self.model.state()[index].labels[option].clone(),
        }
    }

    /// Each change of the listed draws of a run.
    pub fn choices(&self, draws: &[Draws]) -> Vec<WitnessChoice> {
        let (mut choices, nominal) = (Vec::new(), Draws::default());
        for (tick, (before, now)) in [&nominal].into_iter().chain(draws).zip(draws).enumerate() {
            for (index, site) in self.sites.iter().enumerate().filter(|_| before != now) {
                if before.listed(index) != now.listed(index) {
                    choices.push(WitnessChoice {
                        tick: tick as u64,
                        node: self.names[site.node].clone(),
                        line: self.tree.nodes[site.node].place.line(),
                        entry: self.entry(site),
                        does: now.listed(index).iter().map(|option| self.option(site, *option)).collect(),
                    });
                }
            }
        }
        choices
    }

    /// The draws from each tick on at which they change. A choice of a node that is no longer free is left out.
    pub fn draws(&self, choices: &[WitnessChoice]) -> Result<Vec<(u64, Draws)>> {
        if !choices.is_sorted_by_key(|choice| choice.tick) {
            return Err(Error::new("the ticks of the witness's choices must not fall"));
        }
        let key = |site: &Site| (self.names[site.node].as_str(), self.entry(site));
        let indices: FxHashMap<_, usize> = self.sites.iter().map(key).zip(0..).collect();
        let (mut changes, mut lists) = (vec![(0, Draws::default())], vec![Vec::new(); self.sites.len()]);
        for together in choices.chunk_by(|a, b| a.tick == b.tick) {
            for WitnessChoice { node, entry, does, .. } in together {
                let Some(&index) = indices.get(&(node.as_str(), entry.clone())) else {
                    if self.names.contains(node) {
                        continue;
                    }
                    let error =
                        Error::new(format!("the witness names the node `{node}`, which the tree does not have"));
                    return Err(error.suggest(node, self.names.iter().map(String::as_str)));
                };
                let site = &self.sites[index];
                let options: Vec<String> = (0..site.options).map(|option| self.option(site, option)).collect();
                let option = |given: &String| {
                    options.iter().position(|option| option == given).ok_or_else(|| {
                        Error::new(format!("the witness gives `{node}` the choice `{given}`, which it does not have"))
                            .suggest(given, options.iter().map(String::as_str))
                    })
                };
                lists[index] = does.iter().map(option).collect::<Result<_>>()?;
            }
            changes.push((together[0].tick, Draws::Listed(Arc::new(lists.clone()))));
        }
        Ok(changes)
    }
}
