//! Writes a model for a tree file, to be filled in.

use std::path::Path;
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};

use super::nav2_conditions::Nav2Conditions;
use super::needs::{EntryUse, Needs, TreeNeeds};
use crate::error::Result;
use crate::expr::Formula;
use crate::model::xml::{
    Direction, Document, Element, Expanded, GateKind, PortKind, XmlForm, in_braces, is_constant_name, model_name,
};

const HEADER: &str = "\
# The tree file is used as it is. This model adds what its leaves do.
# Every value below is a placeholder.
dt = 0.1       # seconds from one tick to the next
horizon = 60   # seconds that a sampled run may last
";

const FOOTER: &str = "
[check.finishes]
succeeds = true
";

pub fn model(document: &Arc<Document>, path: &Path) -> Result<String> {
    let mut forms: IndexMap<&str, XmlForm> = IndexMap::new();
    for id in document.entry_trees() {
        forms.entry(id).or_insert(XmlForm { id: Some(id.into()), ..XmlForm::new(document.clone()) }).guess_nodes()?;
    }
    let (mut needs, mut trees) = (Needs::default(), Vec::new());
    for (id, form) in &forms {
        let (expanded, root) = Expanded::of(form)?;
        trees.push((*id, needs.add(&expanded, &root)?));
    }
    let uses = |tree: &TreeNeeds, id: &str| tree.uses.get(id).copied().unwrap_or(0);
    let nav2 = Nav2Conditions::new(
        |id| trees.iter().map(|tree| uses(&tree.1, id)).max().unwrap_or(0),
        |name| needs.entries.contains_key(name) || needs.labels.contains(name),
    );
    let mut text = HEADER.to_owned() + &variables(&needs);
    text.extend(nav2.state.iter().map(String::as_str));
    if !nav2.plant.is_empty() {
        text += &format!("\n[plant]\n{}", nav2.plant);
    }
    for (id, tree) in &trees {
        let mut name = if trees.len() == 1 { "main" } else { id }.to_owned();
        while needs.leaves.contains_key(name.as_str()) {
            name += "_tree";
        }
        let path = quoted(&path.to_string_lossy());
        text += &format!(
            "\n[tree.{}]\nxml = {path}   # as seen from this model's folder\nid = {}\n",
            key(&name),
            quoted(id)
        );
        text += &options(&forms[id], tree);
        text.extend(nav2.defaults.iter().filter(|line| line.1 <= uses(tree, line.0)).map(|line| line.2.as_str()));
    }
    for (id, uses) in &needs.leaves {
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

fn variables(needs: &Needs) -> String {
    let is_param = |name: &str, used: &EntryUse| !used.is_state && (used.is_setting || is_constant_name(name));
    let params = needs.entries.iter().filter(|(name, used)| is_param(name, used)).map(|entry| entry.0);
    let constants: IndexSet<&String> = params.chain(&needs.labels).collect();
    let mut text = String::new();
    if !constants.is_empty() {
        text += "\n[params]   # constants; each string or enum value needs a number of its own\n";
    }
    for (position, name) in constants.iter().enumerate() {
        let is_setting = needs.entries.get(*name).is_some_and(|used| used.is_setting);
        text += &format!("{} = {}\n", key(name), if is_setting { 1 } else { position + 2 });
    }
    text += "\n[state]   # add the robot's own variables, such as battery = [0, 100]\n";
    let entries: Vec<_> = needs.entries.iter().filter(|entry| !constants.contains(entry.0)).collect();
    for (name, used) in &entries {
        let labels: Vec<String> =
            used.labels.iter().filter(|label| constants.contains(label)).map(|label| quoted(label)).collect();
        let is_label = |label: &String| needs.entries.get(label).is_none_or(|used| !used.is_setting);
        let domain = match used {
            EntryUse { positions: count @ 1.., .. } => {
                format!("values = {:?}, start = 0", (0..*count).collect::<Vec<_>>())
            }
            EntryUse { is_setting: true, .. } => "values = [1], start = 1".to_owned(),
            EntryUse { is_computed: false, .. } if !labels.is_empty() && used.labels.iter().all(is_label) => {
                format!("values = [{}], start = {}", labels.join(", "), labels[0])
            }
            EntryUse { is_computed: false, is_tested: true, .. } => "values = [false, true], start = false".to_owned(),
            _ => "range = [0, 1], start = 0".to_owned(),
        };
        text += &format!("{} = {{ {domain} }}\n", key(name));
    }
    text
}

fn options(form: &XmlForm, tree: &TreeNeeds) -> String {
    let mut text = "# driver = \"tickExactlyOnce\"   # if the program does not call tickOnce or tickWhileRunning\n\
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
        let placeholder = if *kind == GateKind::Speed { "speed = 0" } else { "open = \"true\"" };
        text += &format!("# {id} reads {what}, as in\n# {example}\ngates.{} = {{ {placeholder} }}\n", key(id));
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
    let is_condition = uses[0].tag == "Condition" || model.is_some_and(|model| model.tag == "Condition");
    text + if is_condition { "condition = \"true\"\n" } else { "success = \"true\"\nfailure = \"false\"\n" }
}
