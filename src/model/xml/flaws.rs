//! What btspace can run although the library refuses it or reads it otherwise, and what btspace has had to guess.

use indexmap::IndexSet;

use super::catalog::PortSpec;
use super::ports::STATUSES;
use super::survey::How;
use super::types::{Writer, advice_for_number, leading_integer, number};
use super::{Behavior, Builtin, Expanded, HOOKS, Instance, PortKind, Role, Target, Version, in_braces, script, truth};
use crate::error::Error;
use crate::expr::Formula;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FlawKind {
    /// No version of the library can run it.
    Broken,
    /// This version refuses the file, or throws at the node.
    Refused,
    /// The library loads it, but does not do what it seems to say.
    Misread,
    Misspelt,
    /// The files do not say, and the user has not yet.
    Guess,
}

#[derive(Clone)]
pub struct Flaw {
    pub kind: FlawKind,
    pub error: Error,
}

struct FlawSearch<'s, 'a> {
    expanded: &'s Expanded<'a>,
    version: Version,
    flaws: Vec<Flaw>,
}

impl<'a> Expanded<'a> {
    /// Whether the node is a RoundRobin whose rule depends on the release of Nav2.
    pub fn guesses_wrapping(&self, node: &Instance<'a>) -> bool {
        matches!(node.role, Role::Builtin(builtin) if builtin.behavior == Behavior::RoundRobin)
            && self.form.version == Version::V4
            && !self.ports(node).contains_key("wrap_around")
    }

    pub fn flaws(&self, root: &Instance<'a>) -> Vec<Flaw> {
        let mut search = FlawSearch { expanded: self, version: self.form.version, flaws: Vec::new() };
        search.file();
        let mut subtree_names = IndexSet::new();
        for node in root.all() {
            search.names(node);
            match node.role {
                Role::Builtin(builtin) => search.builtin(node, builtin),
                Role::SubTree => search.subtree(node, &mut subtree_names),
                Role::Leaf | Role::Custom => {}
            }
        }
        search.entries();
        search.flaws
    }
}

impl<'a> FlawSearch<'_, 'a> {
    fn add(&mut self, kind: FlawKind, error: Error) {
        self.flaws.push(Flaw { kind, error });
    }

    fn refuse(&mut self, at: &Formula, what: String, hint: String) {
        self.add(FlawKind::Refused, at.error(format!("BehaviorTree.CPP refuses {what}")).hint(hint));
    }

    fn file(&mut self) {
        let (form, version) = (self.expanded.form, self.version.number());
        if form.guesses_version {
            let message =
                format!("the file has no `BTCPP_format`, so version {version} of BehaviorTree.CPP is a guess");
            let hint = format!("confirm it with `version = {version}` in the tree's table, or give the other");
            self.add(FlawKind::Guess, form.document.place.error(message).hint(hint));
        }
        for (id, like) in form.aliases.iter().filter(|alias| alias.1.text().ends_with('?')) {
            let name = like.text().trim_end_matches('?');
            let error = like.error(format!("that `{id}` behaves like `{name}` is a guess"));
            self.add(FlawKind::Guess, error.hint("remove the `?` to confirm it, or name another built-in node"));
        }
        if self.version == Version::V4 {
            form.document.refusals.iter().for_each(|error| self.add(FlawKind::Refused, error.clone()));
        }
    }

    fn names(&mut self, node: &Instance<'a>) {
        let (element, id) = (node.element, &node.element.id);
        let is_confirmed = self.expanded.alias(id.text()).is_some_and(|like| !like.text().ends_with('?'));
        let near = self.expanded.near_miss(element).filter(|_| !is_confirmed && !matches!(node.role, Role::SubTree));
        if let Some(like) = near {
            let error = id.error(format!("`{id}` is not a built-in node")).hint(format!("did you mean `{like}`?"));
            self.add(FlawKind::Misspelt, error);
        } else if let Some(stray) = element.stray_id.as_ref().filter(|_| self.version == Version::V4) {
            self.refuse(stray, format!("an `ID` on <{id}>"), "to label a node, give it a `name`".to_owned());
        }
        for name in element.ports.iter().map(|port| &port.name) {
            if let Some(like) = self.expanded.near_attribute(element, name.text()) {
                let error = name.error(format!(
                    "`{name}` is not an attribute that BehaviorTree.CPP {} knows",
                    self.version.number()
                ));
                self.add(FlawKind::Misspelt, error.hint(format!("did you mean `{like}`?")));
            }
        }
        for (hook, code) in HOOKS.into_iter().filter_map(|hook| Some((hook, element.port(hook)?))) {
            if code.text().trim().is_empty() {
                self.refuse(code, format!("an empty `{hook}`"), "remove the attribute".to_owned());
            } else {
                self.script(code);
            }
        }
    }

    fn builtin(&mut self, node: &Instance<'a>, builtin: &Builtin) {
        let (element, id) = (node.element, &node.element.id);
        let is_custom = self.expanded.alias(id.text()).is_some();
        for port in builtin.ports.iter().filter(|_| !is_custom) {
            let Some(text) = element.port(port.name) else { continue };
            if Expanded::key_in(port.name, PortKind::Value, text).is_some() {
                continue;
            }
            match (port.kind, builtin.behavior) {
                (PortKind::Queue, Behavior::Loop(item)) => {
                    text.text().split_terminator(';').for_each(|each| self.literal(port.name, item, each, text));
                }
                (PortKind::Output, Behavior::Loop(PortKind::Text)) if text.text().is_empty() => {}
                (PortKind::Output, Behavior::Loop(item)) => {
                    let hint = format!("an entry is in braces, as in {}=\"{{{text}}}\"", port.name);
                    match item == PortKind::Text || number(text.text()).is_some() {
                        true => self
                            .add(FlawKind::Misread, text.error(format!("`{id}` writes its items nowhere")).hint(hint)),
                        false => self.refuse(text, format!("`{text}` for the output `{}`", port.name), hint),
                    }
                }
                (kind, _) => self.literal(port.name, kind, text.text(), text),
            }
        }
        builtin.ports.iter().for_each(|port| self.value(node, builtin, port));
        let retries = element.port("number_of_retries").filter(|_| builtin.behavior == Behavior::Recovery);
        if let Some(count) = retries.filter(|count| number(count.text()).is_some_and(|count| count < 0.0)) {
            let taken = if self.version == Version::V4 { "keeps its default of 1" } else { "retries for ever" };
            self.add(
                FlawKind::Misread,
                count.error(format!("the count of `{id}` is unsigned, so with {count} it {taken}")),
            );
        }
        if self.expanded.guesses_wrapping(node) {
            let error = id.error(format!("that `{id}` does not wrap is a guess: up to Nav2 Kilted it always does"));
            let hint = format!(
                "give the tree `defaults.{id}.wrap_around = true` for Jazzy or Kilted, and false for later releases"
            );
            self.add(FlawKind::Guess, error.hint(hint));
        }
    }

    fn script(&mut self, code: &Formula) {
        // The rest are btspace's own limits.
        let is_syntax =
            |error: &Error| !["cannot be modelled", "limit", "nest"].iter().any(|word| error.message().contains(word));
        if let Some(error) =
            script::parse(code).err().filter(|error| is_syntax(error) && in_braces(code.text()).is_none())
        {
            self.add(FlawKind::Broken, error);
        }
    }

    /// What the node throws at when it reads the port. Such a model does not load either.
    fn value(&mut self, node: &Instance<'a>, builtin: &Builtin, port: &PortSpec) {
        let (id, name, children) = (&node.element.id, port.name, node.children.len());
        let Some(text) = self.expanded.text(node, name) else {
            let is_needed =
                !builtin.is_nav2 && !matches!(builtin.behavior, Behavior::Switch | Behavior::BlackboardCheck(_));
            let error = id.error(format!("`{id}` throws without its port `{name}`")).hint(format!("add {name}=\"…\""));
            return self.flaws.extend(is_needed.then_some(Flaw { kind: FlawKind::Refused, error }));
        };
        let Target::Literal(value) = self.expanded.target(node, name, port.kind, &text) else { return };
        let count = leading_integer(value.text(), self.version).and_then(number);
        match (port.kind, builtin.behavior) {
            (PortKind::Script, _) => self.script(&value),
            (PortKind::Count, Behavior::Parallel | Behavior::ParallelAll) if count > Some(children as f64) => {
                let error =
                    text.error(format!("`{id}` throws, since `{name}` is {value} and it has {children} children"));
                self.add(FlawKind::Broken, error.hint("lower it; −1 stands for all of them"));
            }
            (PortKind::Status, _) if !value.text().is_empty() && !STATUSES.contains(&value.text()) => {
                let error =
                    text.error(format!("`{name}` must be a status, not `{value}`")).suggest(value.text(), STATUSES);
                self.add(if self.version == Version::V4 { FlawKind::Refused } else { FlawKind::Misread }, error);
            }
            _ => {}
        }
    }

    /// The library converts a typed port's literal as it loads the file.
    fn literal(&mut self, port: &str, kind: PortKind, text: &str, at: &Formula) {
        let digits = leading_integer(text, self.version);
        let is_read = match kind {
            PortKind::Count => digits.is_some(),
            PortKind::Millis => digits.is_some_and(|digits| !digits.starts_with('-')),
            PortKind::Real => digits.is_some() || text.trim_start_matches('-').starts_with('.'),
            PortKind::Flag => text.trim() == text && (truth(text).is_some() || matches!(text, "0" | "1")),
            PortKind::Status => !text.is_empty(),
            _ => true,
        };
        if !is_read && self.version == Version::V3 {
            // It reads a port only when it needs it, and can do without a status.
            let error = at.error(format!("BehaviorTree.CPP cannot read `{text}` for `{port}`, and throws"));
            let error = error.hint_if(advice_for_number(text));
            self.flaws.extend((kind != PortKind::Status).then_some(Flaw { kind: FlawKind::Refused, error }));
        } else if !is_read {
            let what = if text.is_empty() { "an empty text".to_owned() } else { format!("`{text}`") };
            let hint = match text {
                "" => "remove the attribute, or give it a value",
                _ => advice_for_number(text).unwrap_or("an entry is in braces"),
            };
            let what = format!("{what} for `{port}`, whose type is {}", kind.type_name().unwrap_or_default());
            self.refuse(at, what, hint.to_owned());
        } else if let Some(digits) = digits.filter(|_| matches!(kind, PortKind::Count | PortKind::Millis))
            && number(digits) != number(text)
        {
            let error = at.error(format!("BehaviorTree.CPP reads `{text}` as {digits}, since `{port}` is an integer"));
            self.add(FlawKind::Misread, error.hint("write it in plain digits"));
        } else if let Some(advice) = advice_for_number(text).filter(|_| kind == PortKind::Real) {
            let error = at
                .error(format!("`{text}` is not a number, and BehaviorTree.CPP reads only its beginning for `{port}`"));
            self.add(FlawKind::Misread, error.hint(advice));
        }
    }

    fn subtree(&mut self, node: &Instance<'a>, names: &mut IndexSet<(usize, &'a str)>) {
        let (element, id) = (node.element, &node.element.id);
        if self.version == Version::V3 {
            let is_remapped = element.tag != "SubTreePlus" && node.children[0].board != node.board;
            for text in element.ports.iter().map(|port| &port.value).filter(|_| is_remapped) {
                if let Some(key) = in_braces(text.text()) {
                    let error = text.error("in a SubTree of version 3, the braces are part of the key");
                    self.add(FlawKind::Misread, error.hint(format!("write \"{key}\", or use <SubTreePlus>")));
                }
            }
            return;
        }
        if element.tag != "SubTree" {
            self.refuse(id, format!("<{}> in version 4", element.tag), format!("write <SubTree ID=\"{id}\"/>"));
        }
        if let Some(name) = element.name.as_deref().filter(|name| !names.insert((node.board, name))) {
            self.refuse(
                id,
                format!("a second SubTree named `{name}` in one tree"),
                "give each its own name".to_owned(),
            );
        }
        let shares =
            element.port("_autoremap").is_some_and(|flag| flag.text() == "1" || truth(flag.text()) == Some(true));
        let model = self.expanded.form.document.models.get(id.text()).filter(|model| model.tag == "SubTree" && !shares);
        for port in model.into_iter().flat_map(|model| &model.ports) {
            if element.port(&port.name).is_none() && port.default.as_ref().is_none_or(|text| text.text().is_empty()) {
                let hint = "remap it here, or give it a default in <TreeNodesModel>".to_owned();
                self.refuse(id, format!("`{id}` without its port `{}`", port.name), hint);
            }
        }
    }

    fn entries(&mut self) {
        for (key, accesses) in &self.expanded.survey.entries {
            let mut typed = accesses.iter().filter_map(|access| match access.how {
                How::Input(kind) => Some((kind.type_name()?, access)),
                _ => None,
            });
            let first = typed.next().map(|first| first.0);
            if let Some(first) = first.filter(|first| *first != "string")
                && let Some((second, access)) = typed.find(|each| each.0 != first)
            {
                let message =
                    format!("BehaviorTree.CPP refuses `{}` for ports of two types, {first} and {second}", key.name);
                self.add(FlawKind::Refused, access.place.error(message));
            }
            let has_port = first.is_some() || accesses.iter().any(|access| matches!(access.how, How::Port(..)));
            let is_scripts = accesses.first().is_some_and(|first| matches!(first.how, How::Write(Writer::Creates, _)));
            let sets = accesses.iter().find(|access| matches!(access.how, How::Write(Writer::SetBlackboard, _)));
            if let Some(access) = sets.filter(|_| is_scripts && !has_port) {
                let message =
                    format!("SetBlackboard empties `{}` if it is given a text, since a script created it", key.name);
                self.add(FlawKind::Misread, access.place.error(message).hint("set it with a <Script> here too"));
            }
        }
    }
}
