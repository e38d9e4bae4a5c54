//! A tree with its subtrees filled in and its nodes recognised. This needs no model.

use super::blackboard::{Blackboards, in_braces};
use super::catalog::Builtin;
use super::{Element, HOOKS, PortKind, Target, Version, XmlForm};
use crate::error::{Error, Result};
use crate::expr::Formula;

#[derive(Clone, Copy, Debug)]
pub enum Role {
    Builtin(&'static Builtin),
    SubTree,
    /// The model says what it does. A SubTree that no file defines is one too.
    Leaf,
    /// An inner node whose rule is not known.
    Custom,
}

/// One use of an element.
pub struct Instance<'a> {
    pub element: &'a Element,
    pub role: Role,
    pub board: usize,
    pub children: Vec<Instance<'a>>,
}

impl Instance<'_> {
    /// This node and all under it, each before its children.
    pub fn all(&self) -> Vec<&Self> {
        let (mut found, mut waiting) = (Vec::new(), vec![self]);
        while let Some(node) = waiting.pop() {
            found.push(node);
            waiting.extend(node.children.iter().rev());
        }
        found
    }
}

pub struct Expanded<'a> {
    pub form: &'a XmlForm,
    pub boards: Blackboards,
}

impl<'a> Expanded<'a> {
    /// The blackboards of the form's tree, and its root.
    pub fn of(form: &'a XmlForm) -> Result<(Self, Instance<'a>)> {
        let mut expanded = Self { form, boards: Blackboards::new() };
        expanded.check_form()?;
        let root = expanded.instance(form.document.choose(form.id.as_ref(), &form.place)?, 0)?;
        Ok((expanded, root))
    }

    fn builtin_ids(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        Builtin::all(self.form.version).flat_map(|builtin| builtin.ids.iter().copied())
    }

    fn alias(&self, id: &str) -> Option<&'a Formula> {
        self.form.aliases.iter().find(|alias| alias.0.text() == id).map(|alias| &alias.1)
    }

    pub fn builtin(&self, id: &str) -> Option<&'static Builtin> {
        Builtin::find(self.alias(id).map_or(id, Formula::text), self.form.version)
    }

    /// Refuses options that name no node or port.
    fn check_form(&self) -> Result<()> {
        let XmlForm { document, aliases, defaults, gates, .. } = self.form;
        if let Some((_, like)) = aliases.iter().find(|alias| self.builtin(alias.0.text()).is_none()) {
            return Err(like
                .error(format!("`{like}` is not a built-in node"))
                .suggest(like.text(), self.builtin_ids()));
        }
        let known: indexmap::IndexSet<&str> =
            document.elements().flat_map(Element::names).chain(self.builtin_ids()).collect();
        let mut named = defaults.iter().map(|each| &each.0).chain(gates.iter().map(|each| &each.0));
        if let Some(node) = named.find(|node| !known.contains(node.text())) {
            return Err(node.error(format!("the file has no node `{node}`")).suggest(node.text(), known));
        }
        for (node, ports) in defaults {
            if let Some(builtin) = self.builtin(node.text()) {
                ports.iter().try_for_each(|port| check_port(builtin, node.text(), &port.0))?;
            }
        }
        Ok(())
    }

    fn instance(&mut self, element: &'a Element, board: usize) -> Result<Instance<'a>> {
        let form = self.form;
        if let Some(hook) = HOOKS.iter().find_map(|hook| element.port(hook)).filter(|_| form.version == Version::V3) {
            return Err(hook.error("BehaviorTree.CPP 3 has no pre- or postconditions"));
        }
        if let Some(root) = form.document.subtree(element) {
            let defaults: Vec<_> = self.defaults(element).collect();
            let inner = self.boards.enter(board, element, form.version, &defaults);
            return Ok(Instance { element, role: Role::SubTree, board, children: vec![self.instance(root, inner)?] });
        }
        let role = match self.builtin(element.id.text()).filter(|_| !element.has_subtree_tag()) {
            Some(builtin) => {
                self.check_builtin(element, builtin)?;
                Role::Builtin(builtin)
            }
            None if element.children.is_empty() => Role::Leaf,
            None => Role::Custom,
        };
        let children = element.children.iter().map(|child| self.instance(child, board)).collect::<Result<_>>()?;
        Ok(Instance { element, role, board, children })
    }

    fn check_builtin(&self, element: &Element, builtin: &Builtin) -> Result<()> {
        let (id, count) = (&element.id, element.children.len());
        if !builtin.children.contains(&count) {
            let wanted = match (*builtin.children.start(), *builtin.children.end()) {
                (0, 0) => "no children".to_owned(),
                (1, 1) => "exactly one child".to_owned(),
                (least, usize::MAX) => format!("{least} or more children"),
                (least, most) if least == most => format!("exactly {least} children"),
                (least, most) => format!("{least} to {most} children"),
            };
            return Err(id.error(format!("`{id}` takes {wanted}, not {count}")));
        }
        // A custom node has ports of its own.
        let checked = |name: &&Formula| self.alias(id.text()).is_none() && !name.text().starts_with('_');
        element
            .ports
            .iter()
            .map(|port| &port.name)
            .filter(checked)
            .try_for_each(|name| check_port(builtin, id.text(), name))
    }

    /// The values of omitted ports, from `<TreeNodesModel>` and then from the model. A later one prevails.
    fn defaults(&self, element: &'a Element) -> impl Iterator<Item = (&'a str, &'a Formula)> + use<'a> {
        let (form, id) = (self.form, element.id.text());
        let declared = form.document.models.get(id).filter(|_| Builtin::find(id, form.version).is_none());
        let declared = declared.into_iter().flat_map(|model| &model.ports);
        let supplied = [Some(id), element.name.as_deref()]
            .into_iter()
            .flat_map(|name| form.defaults.iter().filter(move |each| Some(each.0.text()) == name))
            .flat_map(|each| &each.1);
        declared
            .filter_map(|port| Some((port.name.as_str(), port.default.as_ref()?)))
            .chain(supplied.map(|(name, value)| (name.text(), value)))
    }

    /// The text of a port, or of its default. Groot writes an unset port as an empty one.
    pub fn text(&self, node: &Instance<'a>, port: &str) -> Option<Formula> {
        let element = node.element;
        let built_in = || match node.role {
            Role::Builtin(builtin) => Some(Formula::located(builtin.port(port)?.default?, element.id.place().clone())),
            _ => None,
        };
        let default = || self.defaults(element).filter(|each| each.0 == port).last().map(|each| each.1.clone());
        let given = element.port(port).cloned();
        given.clone().filter(|text| !text.text().is_empty()).or_else(default).or_else(built_in).or(given)
    }

    pub fn required(&self, node: &Instance<'a>, port: &str) -> Result<Formula> {
        let id = &node.element.id;
        self.text(node, port).ok_or_else(|| {
            id.error(format!("`{id}` needs a value for its port `{port}`"))
                .hint(format!("set it in the file, or give the tree `defaults.{id}.{port}`"))
        })
    }

    /// What a port of a built-in node stands for. An empty key is no entry.
    pub fn target(&self, node: &Instance<'a>, port: &str, kind: PortKind, text: &Formula) -> Target {
        let is_bare_key = kind == PortKind::Entry && !text.text().is_empty() && in_braces(text.text()).is_none();
        if is_bare_key { self.boards.key(node.board, text.text()) } else { self.boards.port(node.board, port, text) }
    }

    /// The error for a [`Role::Custom`] node.
    pub fn unknown_node(&self, element: &Element) -> Error {
        let id = &element.id;
        let (this, other, number) = match self.form.version {
            Version::V3 => (3, Version::V4, 4),
            Version::V4 => (4, Version::V3, 3),
        };
        match Builtin::find(id.text(), other) {
            Some(_) => id
                .error(format!(
                    "`{id}` is a node of BehaviorTree.CPP {number}, but this tree is read as version {this}"
                ))
                .hint(format!("give the tree `version = {number}`, or `nodes.{id}` with the node that replaces it")),
            None => id
                .error(format!("`{id}` is a custom node, so its rule is not known"))
                .hint(format!("name the built-in node that it behaves like, as in nodes.{id} = \"Sequence\"")),
        }
    }
}

fn check_port(builtin: &Builtin, id: &str, name: &Formula) -> Result<()> {
    let unknown = || {
        name.error(format!("`{id}` has no port `{name}`"))
            .suggest(name.text(), builtin.ports.iter().map(|port| port.name))
    };
    builtin.port(name.text()).map(drop).ok_or_else(unknown)
}
