//! Assigning through a leaf's arguments and ports, as in `rate.p` where `p` is given a state variable.

use super::motion::Assignments;
use super::scope::{is_part, whole_name};
use super::{Leaf, Scope};
use crate::error::{Result, Warning};
use crate::expr::tensor::{Dims, Tensor};
use crate::expr::{ExprId, Formula, Graph, Node, syntax};

impl Leaf {
    /// Every assignment of its motion and its instant effects.
    pub(super) fn assignments(&self) -> impl Iterator<Item = &(Formula, Formula)> {
        let Self { motion, on_success, on_failure, on_start, on_halt, .. } = self;
        [&motion.next, &motion.rate, &motion.set, on_success, on_failure, on_start, on_halt].into_iter().flatten()
    }

    fn assignments_mut(&mut self) -> [&mut Assignments; 7] {
        let Self { motion, on_success, on_failure, on_start, on_halt, .. } = self;
        [&mut motion.next, &mut motion.rate, &mut motion.set, on_success, on_failure, on_start, on_halt]
    }

    /// Where the leaf first assigns `name`, if it does.
    pub(crate) fn assigns(&self, name: &str) -> Option<&Formula> {
        self.assignments().map(|pair| &pair.0).find(|target| is_part(target.text(), name))
    }

    /// Whether one of its expressions uses `name`.
    pub(super) fn mentions(&self, name: &str) -> bool {
        self.formulas().any(|formula| {
            syntax::parse(formula).is_ok_and(|parsed| parsed.names().into_iter().any(|at| formula.text()[at] == *name))
        })
    }

    /// The leaf with each name replaced, as a target, by its variable. Without a variable the assignment is dropped.
    pub(super) fn redirected(&self, variables: &[(&str, Option<String>)]) -> Self {
        let mut leaf = self.clone();
        for assignments in leaf.assignments_mut() {
            assignments.retain_mut(|(target, _)| match variables.iter().find(|each| is_part(target.text(), each.0)) {
                Some((name, Some(variable))) => {
                    *target = Formula::located(
                        &format!("{variable}{}", &target.text()[name.len()..]),
                        target.place().clone(),
                    );
                    true
                }
                Some((_, None)) => false,
                None => true,
            });
        }
        leaf
    }

    /// The leaf that assigns the variables which its arguments are given.
    pub(super) fn through_arguments(&self, arguments: &[Tensor], scope: &mut Scope) -> Result<Self> {
        let mut variables = Vec::new();
        for (arg, given) in self.args.iter().zip(arguments) {
            let Some(target) = self.assigns(arg.text()) else { continue };
            match scope.assignable(given) {
                variable if scope.is_assignable(arg.text()) => self.warn_of_shadow(target, variable.as_deref(), scope),
                Some(variable) => variables.push((arg.text(), Some(variable))),
                None => {
                    let name = &self.name;
                    return Err(target
                        .error(format!("`{name}` assigns its argument `{arg}`, but is not given a variable for it"))
                        .hint("give it the name of a state variable or an input"));
                }
            }
        }
        Ok(self.redirected(&variables))
    }

    /// A target that names a variable of the model means that one, even if an argument of that name is `given` another.
    pub(super) fn warn_of_shadow(&self, target: &Formula, given: Option<&str>, scope: &mut Scope) {
        if let Some(given) = given.filter(|given| *given != whole_name(target.text())) {
            let message = format!("`{}` assigns the model's `{target}`, not the `{given}` that it is given", self.name);
            let hint = "to assign through the argument, give it a name that no variable has";
            scope.warn(target.error(message).hint(hint));
        }
    }
}

impl Scope {
    /// Whether `name` is a state variable or an input.
    pub(super) fn is_assignable(&self, name: &str) -> bool {
        self.state.iter().any(|each| is_part(&each.name, name))
            || self.inputs.iter().any(|each| is_part(&each.name, name))
    }

    /// The shape of the target of an assignment, and the name of each of its parts.
    pub(super) fn targets(&mut self, target: &Formula) -> Result<(Dims, Vec<Formula>)> {
        if !(self.arrays.contains_key(target.text()) || target.text().contains('[')) {
            return Ok((Dims::new(), vec![target.clone()]));
        }
        let read = self.tensor(target, &[])?;
        let name = |id: &ExprId| self.variable_read(*id).map(|name| Formula::located(&name, target.place().clone()));
        match read.ids().iter().map(name).collect::<Option<Vec<_>>>() {
            Some(names) if !names.is_empty() => Ok((read.shape().into(), names)),
            _ => Err(target.error(format!("`{target}` is not a state variable or an input"))),
        }
    }

    /// The target that names the state variables or inputs which `value` reads, if that is all it does.
    pub(super) fn assignable(&self, value: &Tensor) -> Option<String> {
        let names = value.ids().iter().map(|id| self.variable_read(*id)).collect::<Option<Vec<_>>>()?;
        let (first, whole) = names.first().map(|first| (first, whole_name(first)))?;
        match value.shape().len() {
            0 => Some(first.clone()),
            1 if self.arrays.get(whole).is_some_and(|vector| vector.ids() == value.ids()) => Some(whole.to_owned()),
            1 => Some(format!("[{}]", names.join(", "))),
            _ => None,
        }
    }

    /// The state variable or input that `id` reads, if that is all it does.
    fn variable_read(&self, id: ExprId) -> Option<String> {
        let state = self.state.iter().map(|each| (&each.name, each.slot, each.boolean));
        let mut variables = state.chain(self.inputs.iter().map(|each| (&each.name, each.slot, each.boolean)));
        let (read, is_flag) = match self.graph.node(id) {
            Node::Not(test) if let Node::Equal(value, Graph::ZERO) = self.graph.node(test) => (value, true),
            _ => (id, false),
        };
        let found = variables.find(|each| self.graph.node(read) == Node::Read(each.1) && each.2 == is_flag);
        found.map(|each| each.0.clone())
    }

    /// Keeps a warning for [`Model::warnings`](super::Model::warnings), once for each place.
    pub(super) fn warn(&mut self, warning: crate::Error) {
        let line = warning.line();
        self.warnings.entry((warning.message().to_owned(), line)).or_insert(Warning(warning));
    }
}
