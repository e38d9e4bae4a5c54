//! The model's leaves at their places in a tree file, where ports give their arguments and take their outputs.

use indexmap::{IndexMap, IndexSet};

use super::ports::Ports;
use super::{Direction, Target, XmlForm};
use crate::error::Result;
use crate::expr::tensor::Tensor;
use crate::expr::{Formula, Graph};
use crate::model::scope::whole_name;
use crate::model::{Leaf, LeafUse, Reads, Scope};

/// The leaves, each with the ports that it assigns among its `args`, since the model need not list those.
pub fn with_output_ports<'a>(
    leaves: impl Iterator<Item = &'a Leaf>,
    forms: impl Iterator<Item = &'a XmlForm>,
    scope: &Scope,
) -> Vec<Leaf> {
    let mut ports: IndexMap<&str, IndexSet<&str>> = IndexMap::new();
    // The linter builds a model with no leaves for each tree of a file.
    let mut leaves = leaves.peekable();
    for form in forms.filter(|_| leaves.peek().is_some()) {
        for element in form.document.elements() {
            let declared = form.document.models.get(element.id.text()).into_iter().flat_map(|model| &model.ports);
            let given = element.ports.iter().map(|port| port.name.text());
            let names: Vec<&str> = given.chain(declared.map(|port| port.name.as_str())).collect();
            element.names().for_each(|name| ports.entry(name).or_default().extend(&names));
        }
    }
    let complete = |leaf: &Leaf| {
        let mut complete = leaf.clone();
        for (target, _) in leaf.assignments() {
            let target = Formula::located(whole_name(target.text()), target.place().clone());
            let is_port = ports.get(leaf.name.text()).is_some_and(|ports| ports.contains(target.text()));
            let is_listed = complete.args.iter().any(|arg| arg.text() == target.text());
            if is_port && !is_listed && !scope.is_assignable(target.text()) {
                complete.args.push(target);
            }
        }
        complete
    };
    leaves.map(complete).collect()
}

impl Ports<'_, '_, '_> {
    pub fn leaf(&mut self, leaf: &Leaf) -> Result<LeafUse> {
        let (mut arguments, mut outputs) = (Vec::new(), Vec::new());
        for port in leaf.args.iter().map(|arg| arg.text()) {
            let Some(target) = leaf.assigns(port) else {
                arguments.push(self.argument(port)?);
                continue;
            };
            let is_read = leaf.mentions(port);
            let value = if is_read { self.argument(port)? } else { Graph::ZERO.into() };
            arguments.push(value.clone());
            // A port that is read may be an input that only shares its name with a variable that the leaf assigns.
            if !self.entries.scope.is_assignable(port) || (self.has_key(port) && (!is_read || self.is_output(port))) {
                outputs.push((port, self.output(port)?));
            } else {
                let given = self.entries.scope.assignable(&value);
                leaf.warn_of_shadow(target, given.as_deref(), self.entries.scope);
            }
        }
        leaf.redirected(&outputs).resolve(&arguments, self.entries.scope)
    }

    /// A leaf's port may also hold an array: an entry, a constant of the model, or numbers as in `1;2`.
    fn argument(&mut self, port: &str) -> Result<Tensor> {
        let (target, place) = self.target(port)?;
        let name = match &target {
            Target::Entry(key) => self.entries.find(key, &place, false)?.0,
            Target::Literal(text)
                if text.text().contains(';')
                    && text.text().split(';').all(|item| item.trim().parse::<f64>().is_ok()) =>
            {
                return self
                    .entries
                    .scope
                    .constants(&Formula::located(&format!("[{}]", text.text().replace(';', ", ")), place));
            }
            Target::Literal(text) => text.to_string(),
        };
        let (scope, formula) = (&mut *self.entries.scope, Formula::located(&name, place));
        match (scope.arrays.get(&name).map(|array| array.is_predicate(&scope.graph)), target) {
            (Some(boolean), Target::Entry(_)) => scope.typed_tensor(&formula, boolean, &[], Reads::BLACKBOARD),
            (Some(_), Target::Literal(_)) => scope.constants(&formula),
            (None, _) => self.expression(port).map(Tensor::from),
        }
    }

    fn has_key(&self, port: &str) -> bool {
        matches!(self.target(port), Ok((Target::Entry(_), _)))
    }

    fn is_output(&self, port: &str) -> bool {
        let model = self.entries.expanded.form.document.models.get(self.node.element.id.text());
        model.and_then(|model| model.port(port)).is_some_and(|port| port.direction != Direction::Input)
    }

    /// The variable that a port writes. As in the library, an output that is given nothing is lost.
    fn output(&mut self, port: &str) -> Result<Option<String>> {
        if self.entries.expanded.text(self.node, port).is_none_or(|text| text.text().is_empty()) {
            return Ok(None);
        }
        match self.target(port)? {
            (Target::Entry(key), place) => self.entries.find(&key, &place, true).map(|found| Some(found.0)),
            (Target::Literal(text), place) => Err(place
                .error(format!("`{}` writes its port `{port}`, which is given no key", self.node.element.id))
                .hint(format!("a key is in braces, as in {port}=\"{{{text}}}\""))),
        }
    }
}
