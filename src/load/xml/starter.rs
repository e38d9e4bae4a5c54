//! Writes a model for a tree file, to be filled in.

use std::path::Path;
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};

use super::nav2_conditions::Nav2Conditions;
use super::needs::TreeNeeds;
use crate::error::Result;
use crate::expr::Formula;
use crate::model::xml::{Completion, Direction, Document, Element, Expanded, PortKind, XmlForm, in_braces, model_name};
use crate::model::{FreeKind, Model, Node};

const HEADER: &str = "\
# The tree file is used as it is. Its leaves are free: they may do anything, until their tables say more.
dt = 0.1       # seconds from one tick to the next
horizon = 60   # seconds that a sampled run may last

[state]   # add the robot's own variables, such as battery = [0, 100]
";

const FOOTER: &str = "
[check.always_returns]   # with no obstacle, this claims only that no tick throws or loops for ever
avoids = false

# [check.in_order]
# avoids = \"started(Drive) and not once(succeeded(Undock))\"
";

pub fn model(document: &Arc<Document>, path: &Path) -> Result<String> {
    let mut forms = Vec::new();
    for id in document.entry_trees() {
        let mut form = XmlForm { id: Some(id.into()), free: Some(FreeKind::Action), ..XmlForm::new(document.clone()) };
        let guesses = form.guess_nodes()?;
        forms.push((id, form, guesses));
    }
    let (mut trees, mut leaves) = (Vec::new(), IndexMap::<&str, Vec<&Element>>::new());
    for (_, form, _) in &forms {
        let (expanded, root) = Expanded::of(form)?;
        let needs = TreeNeeds::of(&expanded, &root);
        needs.leaves.iter().for_each(|(id, uses)| leaves.entry(id).or_default().extend(uses));
        trees.push(needs);
    }
    let bare = forms.iter().fold(Model::builder(1), |model, (id, form, _)| model.tree(id, Node::xml(form.clone())));
    let entries = Completion::of(&bare)?;
    let variables: Vec<&str> = entries.state.iter().chain(&entries.disturbances).map(|each| each.0.text()).collect();
    let nav2 = Nav2Conditions::new(
        |id| trees.iter().map(|tree| tree.uses(id)).max().unwrap_or(0),
        |name| variables.contains(&name) || entries.constants.iter().any(|each| each.0.text() == name),
    );
    let mut text = HEADER.to_owned();
    if !variables.is_empty() {
        text += "# These blackboard entries need no declaring. `btspace show` prints the values that they are given.\n";
        text.extend(variables.chunks(6).map(|names| format!("#   {}\n", names.join(", "))));
    }
    text.extend(nav2.state.iter().map(String::as_str));
    if !nav2.plant.is_empty() {
        text += &format!("\n[plant]\n{}", nav2.plant);
    }
    for ((id, form, guesses), tree) in forms.iter().zip(&trees) {
        let mut name = if trees.len() == 1 { "main" } else { id }.to_owned();
        while leaves.contains_key(name.as_str()) {
            name += "_tree";
        }
        let (name, path) = (key(&name), quoted(&path.to_string_lossy()));
        text += &format!("\n[tree.{name}]\nxml = {path}   # as seen from this model's folder\nid = {}\n", quoted(id));
        text += &options(form, guesses, tree);
        text.extend(nav2.defaults.iter().filter(|line| line.1 <= tree.uses(line.0)).map(|line| line.2.as_str()));
    }
    for (id, uses) in &leaves {
        let known = nav2.tables.iter().find(|table| table.0 == *id);
        text += &known.map_or_else(|| leaf(id, uses, document), |table| table.1.clone());
    }
    Ok(text + FOOTER)
}

/// A TOML basic string, whose escapes include JSON's.
pub fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string().replace('\x7f', "\\u007f")
}

pub fn key(name: &str) -> String {
    let is_bare = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-');
    if is_bare { name.to_owned() } else { quoted(name) }
}

/// Text for a comment.
fn in_one_line(text: &str) -> String {
    text.replace(char::is_control, " ")
}

fn options(form: &XmlForm, guesses: &[(Formula, &str)], tree: &TreeNeeds) -> String {
    let mut text = "free = true   # so is every custom node, gate and entry that this model does not describe\n\
                    # driver = \"tickExactlyOnce\"   # if the program does not call tickOnce or tickWhileRunning\n\
                    # loop = true                  # if it goes on ticking once the tree has finished\n"
        .to_owned();
    if form.guesses_version {
        text += &format!(
            "# version = {}   # a guess, since the file does not say: uncomment it to confirm\n",
            form.version.number()
        );
    }
    for (id, like) in &form.aliases {
        text += &format!(
            "nodes.{} = \"{like}\"   # a guess at the built-in node that it behaves like: remove the ? to confirm\n",
            key(id.text())
        );
    }
    for (id, like) in guesses {
        text += &format!("# nodes.{} = \"{like}\"   # if it behaves like a built-in node, name that\n", key(id.text()));
    }
    for id in &tree.unsure_wrapping {
        text += &format!("# defaults.{}.wrap_around = true   # true up to Nav2 Kilted, false since\n", key(id));
    }
    for ((id, port), kind) in &tree.omitted {
        let value = match kind {
            PortKind::Script => "\"true\"",
            PortKind::Entry | PortKind::Output => "\"\"",
            _ => "1",
        };
        text += &format!("defaults.{}.{port} = {value}   # the file omits this port\n", key(id));
    }
    for (id, kind) in &tree.gates {
        let (what, example) = kind.needs();
        text += &format!("# {} reads {what}, as in\n# gates.{} = {example}\n", in_one_line(id), key(id));
    }
    text
}

fn leaf(id: &str, uses: &[&Element], document: &Document) -> String {
    let model = document.models.get(id);
    let mut text = format!("\n[leaf.{}]\n", key(id));
    let names: IndexSet<String> =
        uses.iter().filter_map(|each| each.name.as_deref().filter(|name| *name != id)).map(key).collect();
    if uses.len() > 1 && !names.is_empty() {
        text += &format!("# A table named for one use replaces this one there: {}\n", Vec::from_iter(names).join(", "));
    }
    if uses[0].has_subtree_tag() {
        text += "# No file defines this subtree, so it stands as a leaf.\n";
    }
    let mut ports: IndexMap<&str, IndexSet<&str>> = IndexMap::new();
    let given = uses.iter().flat_map(|each| &each.ports).map(|port| (port.name.text(), &port.value));
    let declared = model
        .into_iter()
        .flat_map(|model| &model.ports)
        .filter_map(|port| Some((port.name.as_str(), port.default.as_ref()?)));
    let is_usable = |(name, value): &(&str, &Formula)| {
        !name.starts_with('_') && model_name(name) == *name && !value.text().is_empty()
    };
    given
        .chain(declared)
        .filter(is_usable)
        .for_each(|(name, value)| _ = ports.entry(name).or_default().insert(value.text()));
    for (name, values) in &ports {
        text += &format!("# port {name}: {}\n", in_one_line(&Vec::from_iter(values.iter().copied()).join(", ")));
    }
    let is_number = |value: &&str| value.parse::<f64>().is_ok();
    let numeric: Vec<String> =
        ports.iter().filter(|port| port.1.iter().all(is_number)).map(|port| quoted(port.0)).collect();
    let from_entry =
        ports.iter().find(|port| port.1.iter().any(|value| in_braces(value).is_some())).map(|port| quoted(port.0));
    if let Some(args) = Some(numeric.join(", ")).filter(|args| !args.is_empty()).or(from_entry) {
        text += &format!("# args = [{args}]\n");
    }
    let outputs = model.into_iter().flat_map(|model| &model.ports).filter(|port| port.direction != Direction::Input);
    for port in outputs.filter(|port| ports.contains_key(port.name.as_str())) {
        text += &format!("# on_success.{} = 0   # writes the entry that this port is given\n", port.name);
    }
    let instead = if document.is_condition(uses[0]) { "`condition`" } else { "`success` and `failure`" };
    text + &format!("free = true   # or give {instead}\n")
}
