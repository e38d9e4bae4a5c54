//! A tree with its subtrees filled in and its nodes recognised. This needs no model.

use rustc_hash::FxHashMap;

use super::blackboard::{Blackboards, port_key};
use super::catalog::Builtin;
use super::survey::BlackboardSurvey;
use super::{Element, Flaw, FlawKind, HOOKS, PortKind, Target, Version, XmlForm};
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
    /// Its position among all nodes of the tree, each before its children.
    pub index: usize,
    /// Which use of its ID it is, counted from 1.
    pub ordinal: usize,
    pub children: Vec<Instance<'a>>,
}

impl Instance<'_> {
    /// The names by which a model's `defaults` and `gates` may refer to it, the more specific first.
    pub fn names(&self) -> Vec<String> {
        let numbered = format!("{}#{}", self.element.id, self.ordinal);
        [numbered].into_iter().chain(self.element.names().map(str::to_owned)).collect()
    }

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
    pub survey: BlackboardSurvey<'a>,
    /// What is wrong with single nodes. One with the wrong number of children stands as a custom one.
    pub errors: Vec<Flaw>,
    /// How many nodes there are so far, in all and of each ID.
    counts: (usize, FxHashMap<&'a str, usize>),
}

impl<'a> Expanded<'a> {
    /// The blackboards of the form's tree, and its root.
    pub fn of(form: &'a XmlForm) -> Result<(Self, Instance<'a>)> {
        let (expanded, root) = Self::despite_errors(form)?;
        match expanded.errors.first() {
            Some(flaw) => Err(flaw.error.clone()),
            None => Ok((expanded, root)),
        }
    }

    pub fn despite_errors(form: &'a XmlForm) -> Result<(Self, Instance<'a>)> {
        let (survey, errors, counts) = Default::default();
        let mut expanded = Self { form, boards: Blackboards::new(), survey, errors, counts };
        expanded.check_form()?;
        let root = expanded.instance(form.document.choose(form.id.as_ref(), &form.place)?, 0);
        expanded.survey = BlackboardSurvey::of(&expanded, &root);
        for (key, accesses) in &expanded.survey.entries {
            if accesses.iter().any(|access| access.changes()) {
                expanded.boards.note_write(key);
            }
        }
        Ok((expanded, root))
    }

    fn builtin_ids(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        Builtin::all(self.form.version).flat_map(|builtin| builtin.ids.iter().copied())
    }

    pub fn alias(&self, id: &str) -> Option<&'a Formula> {
        self.form.aliases.iter().find(|alias| alias.0.text() == id).map(|alias| &alias.1)
    }

    pub fn builtin(&self, id: &str) -> Option<&'static Builtin> {
        Builtin::find(self.alias(id).map_or(id, |like| like.text().trim_end_matches('?')), self.form.version)
    }

    /// Refuses options that name no node or port.
    fn check_form(&self) -> Result<()> {
        let XmlForm { document, aliases, defaults, gates, .. } = self.form;
        if let Some((_, like)) = aliases.iter().find(|alias| self.builtin(alias.0.text()).is_none()) {
            return Err(like
                .error(format!("`{like}` is not a built-in node"))
                .suggest(like.text(), self.builtin_ids()));
        }
        // It reads the whole file, which the linter would do again for each tree in it.
        let known = std::cell::LazyCell::new(|| {
            document.elements().flat_map(Element::names).chain(self.builtin_ids()).collect::<indexmap::IndexSet<&str>>()
        });
        let mut named = defaults.iter().map(|each| &each.0).chain(gates.iter().map(|each| &each.0));
        let is_known = |name: &str| {
            let numbered = name.rsplit_once('#').filter(|(_, count)| count.parse::<usize>().is_ok());
            known.contains(name) || numbered.is_some_and(|(id, _)| known.contains(id))
        };
        if let Some(node) = named.find(|node| !is_known(node.text())) {
            return Err(node
                .error(format!("the file has no node `{node}`"))
                .suggest(node.text(), known.iter().copied()));
        }
        for (node, ports) in defaults {
            if let Some(builtin) = self.builtin(node.text()) {
                ports.iter().try_for_each(|port| check_port(builtin, node.text(), &port.0))?;
            }
        }
        Ok(())
    }

    fn instance(&mut self, element: &'a Element, board: usize) -> Instance<'a> {
        let form = self.form;
        if let Some(hook) = HOOKS.iter().find_map(|hook| element.port(hook)).filter(|_| form.version == Version::V3) {
            let error = hook.error("BehaviorTree.CPP 3 has no pre- or postconditions");
            self.errors.push(Flaw { kind: FlawKind::Refused, error });
        }
        let ordinal = *self.counts.1.entry(element.id.text()).and_modify(|count| *count += 1).or_insert(1);
        let mut node =
            Instance { element, role: Role::SubTree, board, index: self.counts.0, ordinal, children: vec![] };
        self.counts.0 += 1;
        if let Some(root) = form.document.subtree(element) {
            let defaults = self.defaults(&node);
            let inner = self.boards.enter(board, element, form.version, &defaults);
            node.children.push(self.instance(root, inner));
            return node;
        }
        let builtin = self.builtin(element.id.text()).filter(|_| !element.has_subtree_tag() && !element.is_set_aside);
        node.role = match builtin.filter(|builtin| self.check_builtin(element, builtin)) {
            // The length of a queue on the blackboard is not known.
            Some(builtin) if form.free.is_some() && has_unknown_queue(element, builtin) => Role::Custom,
            Some(builtin) => Role::Builtin(builtin),
            None if element.children.is_empty() => Role::Leaf,
            None => Role::Custom,
        };
        node.children = element.children.iter().map(|child| self.instance(child, board)).collect();
        node
    }

    /// Notes what is wrong with the node, and returns whether it has the right number of children.
    fn check_builtin(&mut self, element: &Element, builtin: &Builtin) -> bool {
        let (id, count) = (&element.id, element.children.len());
        if !builtin.children.contains(&count) {
            let wanted = match (*builtin.children.start(), *builtin.children.end()) {
                (0, 0) => "no children".to_owned(),
                (1, 1) => "exactly one child".to_owned(),
                (least, usize::MAX) => format!("{least} or more children"),
                (least, most) if least == most => format!("exactly {least} children"),
                (least, most) => format!("{least} to {most} children"),
            };
            self.errors
                .push(Flaw { kind: FlawKind::Broken, error: id.error(format!("`{id}` takes {wanted}, not {count}")) });
            return false;
        }
        // A custom node has ports of its own.
        let is_custom = self.alias(id.text()).is_some();
        for name in
            element.ports.iter().map(|port| &port.name).filter(|name| !is_custom && !name.text().starts_with('_'))
        {
            let is_near = builtin.ports.iter().any(|port| super::is_near(name.text(), port.name, true));
            let kind = match () {
                () if is_near || self.near_attribute(element, name.text()).is_some() => FlawKind::Misspelt,
                // Its ports differ between releases.
                () if builtin.is_nav2 => FlawKind::Misread,
                () => FlawKind::Refused,
            };
            self.errors.extend(check_port(builtin, id.text(), name).err().map(|error| Flaw { kind, error }));
        }
        true
    }

    /// The values of omitted ports, from `<TreeNodesModel>` and then from the model. A later one prevails.
    fn defaults(&self, node: &Instance<'a>) -> Vec<(&'a str, &'a Formula)> {
        let (form, id) = (self.form, node.element.id.text());
        let declared = form.document.models.get(id).filter(|_| Builtin::find(id, form.version).is_none());
        let declared = declared.into_iter().flat_map(|model| &model.ports);
        let supplied = (node.names().into_iter().rev())
            .flat_map(|name| form.defaults.iter().filter(move |each| each.0.text() == name))
            .flat_map(|each| &each.1);
        declared
            .filter_map(|port| Some((port.name.as_str(), port.default.as_ref()?)))
            .chain(supplied.map(|(name, value)| (name.text(), value)))
            .collect()
    }

    /// The ports that the element or a default gives a text.
    pub fn ports(&self, node: &Instance<'a>) -> indexmap::IndexMap<&'a str, &'a Formula> {
        let given = node.element.ports.iter().map(|port| (port.name.text(), &port.value));
        self.defaults(node).into_iter().chain(given.filter(|port| !port.1.text().is_empty())).collect()
    }

    /// The text of a port, or of its default. Groot writes an unset port as an empty one.
    pub fn text(&self, node: &Instance<'a>, port: &str) -> Option<Formula> {
        let element = node.element;
        let built_in = || match node.role {
            Role::Builtin(builtin) => Some(Formula::located(builtin.port(port)?.default?, element.id.place().clone())),
            _ => None,
        };
        let default = || self.defaults(node).into_iter().rfind(|each| each.0 == port).map(|each| each.1.clone());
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

    /// The key that a port names, if it is no literal. An empty key is no entry.
    pub fn key_in<'t>(port: &'t str, kind: PortKind, text: &'t Formula) -> Option<&'t str> {
        let may_be_bare = matches!(kind, PortKind::Entry | PortKind::Output) && !text.text().is_empty();
        port_key(port, text.text()).or(may_be_bare.then(|| text.text()))
    }

    /// What a port stands for.
    pub fn target(&self, node: &Instance<'a>, port: &str, kind: PortKind, text: &Formula) -> Target {
        Self::key_in(port, kind, text)
            .map_or_else(|| Target::Literal(text.clone()), |key| self.boards.key(node.board, key))
    }

    /// The error for a [`Role::Custom`] node.
    pub fn unknown_node(&self, element: &Element) -> Error {
        let id = &element.id;
        let other = self.form.version.other();
        let (this, number) = (self.form.version.number(), other.number());
        match Builtin::find(id.text(), other) {
            Some(_) => id
                .error(format!(
                    "`{id}` is a node of BehaviorTree.CPP {number}, but this tree is read as version {this}"
                ))
                .hint(format!("give the tree `version = {number}`, or `nodes.{id}` with the node that replaces it")),
            None => id.error(format!("`{id}` is a custom node, so its rule is not known")).hint(
                match self.near_miss(element) {
                    Some(like) => format!("did you mean `{like}`? If it only behaves so, give nodes.{id} = \"{like}\""),
                    None => format!("name the built-in node that it behaves like, as in nodes.{id} = \"Sequence\", or give the tree `free = true`"),
                },
            ),
        }
    }
}

fn has_unknown_queue(element: &Element, builtin: &Builtin) -> bool {
    let mut queues = builtin.ports.iter().filter(|port| port.kind == PortKind::Queue);
    queues.any(|port| element.port(port.name).is_some_and(|text| port_key(port.name, text.text()).is_some()))
}

fn check_port(builtin: &Builtin, id: &str, name: &Formula) -> Result<()> {
    let unknown = || {
        name.error(format!("`{id}` has no port `{name}`"))
            .suggest(name.text(), builtin.ports.iter().map(|port| port.name))
    };
    builtin.port(name.text()).map(drop).ok_or_else(unknown)
}
