//! Builds a model from its description.

use std::cell::LazyCell;
use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::declared::Signature;
use super::expand::{Expansion, Roots, is_node};
use super::node::NodeForm;
use super::{Clock, Leaf, Model, ModelBuilder, Motion, Reads, Resolved, Scope, Tree, names, xml};
use crate::error::{Error, Result};
use crate::expr::{Formula, syntax};
use crate::limits;

const DEFAULT_HORIZON_TICKS: u64 = 1000;

pub fn model(written: ModelBuilder) -> Result<Model> {
    let inline = written.trees.iter().flat_map(|(_, root)| root.inline_leaves());
    let completion = xml::Completion::of(&written)?;
    let leaf_names =
        written.leaves.iter().chain(inline).map(|leaf| leaf.name.to_string()).chain(completion.leaves.clone());
    let mut scope = names::scope(&written, &completion, leaf_names.collect())?;
    scope.unbound = completion.unbound;
    completion.warnings.into_iter().for_each(|warning| scope.warn(warning));
    let clock = Clock { dt: scope.value(scope.names["dt"]).value };
    let horizon = match &written.horizon {
        Some(seconds) => clock.horizon(scope.number(seconds)?).map_err(|error| error.at(seconds.place()))?,
        None => DEFAULT_HORIZON_TICKS,
    };
    let substeps = written.substeps.as_ref().map_or(Ok(1), |count| substeps(count, &mut scope))?;
    let plant = written.plant.resolve(&mut scope, &[], Reads::PLANT)?;
    let trees = trees(&written, &plant, clock, &mut scope)?;
    if let Some((name, _)) = written.checks.get(limits::CHECKS) {
        return Err(name.error(format!("the model has too many checks; the limit is {}", limits::CHECKS)));
    }
    by_name(written.checks.iter().map(|(name, check)| (name, check)), "check")?;
    let mut checks = Vec::new();
    for (name, check) in &written.checks {
        let tree = match &check.tree {
            Some(tree) => Tree::find(&trees, tree.text()).map_err(|error| error.at(tree.place()))?,
            None => Tree::default_of(&trees),
        };
        checks.push(check.resolve(name, tree.clone(), clock, &mut scope)?);
    }
    scope.observations.refuse_unknown_names(&trees, &scope.leaf_names)?;
    Ok(Model(Arc::new(Resolved { written, scope, clock, horizon, substeps, plant, trees, checks })))
}

fn substeps(count: &Formula, scope: &mut Scope) -> Result<u32> {
    match scope.number(count)? {
        value if value.fract() == 0.0 && (1.0..=limits::SUBSTEPS.into()).contains(&value) => Ok(value as u32),
        value => {
            Err(count.error(format!("`substeps` must be a whole number from 1 to {}, not {value}", limits::SUBSTEPS)))
        }
    }
}

fn by_name<'a, T>(items: impl Iterator<Item = (&'a Formula, T)>, what: &str) -> Result<IndexMap<&'a str, T>> {
    let mut found = IndexMap::new();
    for (name, item) in items {
        if found.insert(name.text(), item).is_some() {
            return Err(name.error(format!("there are two of the {what} `{name}`")));
        }
    }
    Ok(found)
}

fn trees(written: &ModelBuilder, plant: &Motion, clock: Clock, scope: &mut Scope) -> Result<Vec<Arc<Tree>>> {
    let leaves: IndexMap<&str, &Leaf> = by_name(written.leaves.iter().map(|leaf| (&leaf.name, leaf)), "leaf")?;
    let roots = roots(written, &leaves)?;
    let forms = roots.values().filter_map(|(root, _)| root.file());
    let with_outputs = xml::with_output_ports(leaves.values().copied(), forms, scope);
    with_outputs.iter().try_for_each(|leaf| leaf.validate(scope))?;
    let file_leaves = with_outputs.iter().map(|leaf| (leaf.name.text(), leaf)).collect();
    let (mut trees, mut size) = (Vec::new(), 0);
    for (name, root) in written.trees.iter().filter(|tree| roots.contains_key(tree.0.text())) {
        if leaves.contains_key(name.text()) {
            return Err(name.error(format!("`{name}` names both a leaf and a tree")));
        }
        let tree = match &root.0 {
            NodeForm::Xml(form) => xml::bind(name, form, &file_leaves, plant, clock, scope)?,
            _ => match (Expansion::new(scope, clock, &leaves, &roots).tree(name), Signature::of(name)) {
                (Err(_), Some(Signature { name: own, args })) if !args.is_empty() => {
                    let is_taken = leaves.contains_key(own) || roots.contains_key(own) || is_node(own);
                    if is_taken {
                        return Err(name.error(format!("`{own}` already names a leaf, a tree or a node")));
                    }
                    scope.warn(name.error(format!("no tree uses the tree `{own}`, so nothing gives it its arguments")));
                    continue;
                }
                (tree, _) => tree?,
            },
        };
        size += tree.nodes.len();
        if size > limits::MODEL_NODES {
            return Err(name.error(format!(
                "the model's trees expand to more than {} nodes, which is the limit",
                limits::MODEL_NODES
            )));
        }
        trees.push(Arc::new(tree));
    }
    if trees.is_empty() {
        return Err(Error::new("the model has no tree").hint("add one under `[tree]`, as in main = \"Fallback(A, B)\""));
    }
    Ok(trees)
}

/// Any text can name a tree, so a key such as `robot(p)` declares arguments only if some tree uses `robot(…)`.
fn roots<'a>(written: &'a ModelBuilder, leaves: &IndexMap<&str, &Leaf>) -> Result<Roots<'a>> {
    let keys = by_name(written.trees.iter().map(|(name, _)| (name, ())), "tree")?;
    let called = LazyCell::new(|| {
        let notations = written.trees.iter().flat_map(|tree| tree.1.notations());
        let calls = |notation: &'a Formula| {
            syntax::parse(notation).into_iter().flat_map(|parsed| parsed.calls()).map(|span| &notation.text()[span])
        };
        notations.flat_map(calls).collect::<FxHashSet<&str>>()
    });
    let is_free = |name: &str| !(leaves.contains_key(name) || keys.contains_key(name) || is_node(name));
    let mut roots = Roots::new();
    for (key, root) in &written.trees {
        let template =
            Signature::of(key).filter(|signature| is_free(signature.name) && called.contains(signature.name));
        let signature = template.unwrap_or(Signature { name: key.text(), args: Vec::new() });
        signature.validate(key)?;
        if roots.insert(signature.name, (root, signature.args)).is_some() {
            return Err(key.error(format!("there are two of the tree `{}`", signature.name)));
        }
    }
    Ok(roots)
}
