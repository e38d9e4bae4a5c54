//! The functions that a model declares: formulas with arguments, tables and networks.

use std::sync::Arc;

use super::Network;
use super::lower::Lowering;
use super::scope::Scope;
use crate::error::{Error, Result};
use crate::expr::syntax::{self, Form, Syntax, surplus_hint};
use crate::expr::tensor::{Tensor, describe};
use crate::expr::{Formula, Lookup, Numbers};
use crate::limits;

/// What a call counts as, in bytes of text, beside its body.
const CALL_BYTES: usize = 200;

#[derive(Clone, Debug)]
pub enum Declared {
    Formula { args: Vec<String>, body: Formula },
    Table(Arc<Lookup>),
    Network(Network),
}

impl Declared {
    /// What a table or a network takes and gives.
    pub fn summary(&self) -> Option<String> {
        match self {
            Self::Formula { .. } => None,
            Self::Table(table) => {
                let axes = table.axes().map(|points| {
                    format!("{} points from {} to {}", points.len(), points[0], points[points.len() - 1])
                });
                Some(format!("a table over {}", axes.collect::<Vec<_>>().join(", and ")))
            }
            Self::Network(network) => {
                let weights: usize = network.0.constants.values().map(Tensor::len).sum();
                Some(format!(
                    "a network from {} to {}, with {weights} weights",
                    describe(&[network.inputs()]),
                    describe(&[network.outputs()])
                ))
            }
        }
    }
}

/// The name of a define or a tree, with the arguments that its key declares, as in `sat(u, top)`.
#[derive(Clone, Debug)]
pub struct Signature<'a> {
    pub name: &'a str,
    pub args: Vec<&'a str>,
}

impl<'a> Signature<'a> {
    /// `None` if the key is not a name with names in brackets.
    pub fn of(key: &'a Formula) -> Option<Self> {
        let parsed = key.text().contains('(').then(|| syntax::parse(key).ok())??;
        let Form::Call(name) = parsed.form else { return None };
        let arg =
            |part: &Syntax| if let Form::Name(span) = &part.form { Some(&key.text()[span.clone()]) } else { None };
        Some(Self { name: &key.text()[name], args: parsed.parts.iter().map(arg).collect::<Option<_>>()? })
    }

    pub fn validate(&self, key: &Formula) -> Result<()> {
        if self.args.len() > limits::VARIABLES {
            return Err(key.error(format!(
                "`{}` has too many arguments; the limit is {}",
                self.name,
                limits::VARIABLES
            )));
        }
        match (0..self.args.len()).find(|at| self.args[..*at].contains(&self.args[*at])) {
            Some(at) => Err(key.error(format!("`{}` has two arguments named `{}`", self.name, self.args[at]))),
            None => Ok(()),
        }
    }
}

/// A table as it is written.
#[derive(Clone, Debug)]
pub(crate) struct TableForm {
    pub axes: Vec<Formula>,
    pub values: Formula,
}

impl TableForm {
    pub(super) fn formulas(&self) -> impl Iterator<Item = &Formula> {
        self.axes.iter().chain([&self.values])
    }

    pub(super) fn resolve(&self, name: &Formula, scope: &mut Scope) -> Result<Lookup> {
        if !(1..=limits::ARRAY_AXES).contains(&self.axes.len()) {
            return Err(name.error(format!("`{name}` needs between 1 and {} axes", limits::ARRAY_AXES)));
        }
        let mut axes = Vec::new();
        for formula in &self.axes {
            let (shape, points) = numbers(formula, scope)?;
            if shape.len() != 1 || shape[0] < 2 {
                let error =
                    formula.error(format!("an axis is a vector of two points or more, not {}", describe(&shape)));
                return Err(error.hint("`axes` has one list for each argument, as in axes = [[0, 10, 20]]"));
            }
            if let Some(at) = (0..points.len() - 1).find(|at| !Lookup::rises(&points, *at)) {
                let (before, after) = (points.values[at], points.values[at + 1]);
                return Err(formula.error(format!("the points of an axis must rise, but {after} follows {before}")));
            }
            axes.push(points);
        }
        let (wanted, (shape, values)) =
            (axes.iter().map(Numbers::len).collect::<Vec<_>>(), numbers(&self.values, scope)?);
        if shape != wanted {
            let (wanted, shape) = (describe(&wanted), describe(&shape));
            let error =
                self.values.error(format!("the axes of `{name}` call for {wanted}, but its values are {shape}"));
            return Err(
                error.hint("`values[i][j]` is the value at point i of the first axis and point j of the second")
            );
        }
        Ok(Lookup::new(axes, values))
    }
}

fn numbers(formula: &Formula, scope: &mut Scope) -> Result<(Vec<usize>, Numbers)> {
    let tensor = scope.constants(formula)?;
    let numbers = tensor.numbers(&scope.graph).filter(|numbers| {
        !tensor.is_predicate(&scope.graph) && numbers.values.iter().all(|value| value.abs() <= Lookup::LARGEST)
    });
    let unfit = || formula.error(format!("a table holds numbers, of a size up to {:e}", Lookup::LARGEST));
    Ok((tensor.shape().to_vec(), numbers.ok_or_else(unfit)?))
}

impl Lowering<'_> {
    pub(super) fn call_declared(&mut self, name: &str, function: &Declared, arguments: &[Syntax]) -> Result<Tensor> {
        let hint = surplus_hint(self.formula, arguments);
        let miscount = |wanted: usize| {
            Error::new(format!("`{name}` takes {wanted} argument(s), not {}", arguments.len())).hint_if(hint)
        };
        match function {
            Declared::Formula { args, .. } if args.len() != arguments.len() => Err(miscount(args.len())),
            Declared::Formula { args, body } => {
                let values = arguments.iter().map(|argument| self.tensor(argument)).collect::<Result<Vec<_>>>()?;
                let locals: Vec<(&str, Tensor)> = args.iter().map(String::as_str).zip(values).collect();
                self.scope.count_bytes(body, CALL_BYTES)?;
                self.scope.tensor(body, &locals).map_err(|error| error.or_hint(|| given(name, &locals)))
            }
            Declared::Table(table) => {
                let (values, graph) = (self.all(arguments, false)?, &mut self.scope.graph);
                match values.as_slice() {
                    _ if values.len() == table.dimensions() => {
                        graph.each(&values.iter().collect::<Vec<_>>(), |graph, at| graph.look_up(table, at))
                    }
                    [point] if point.shape() == [table.dimensions()] => {
                        graph.elements(point).map(|point| graph.look_up(table, &point).into())
                    }
                    _ => Err(miscount(table.dimensions())),
                }
            }
            Declared::Network(network) => {
                let values = self.all(arguments, false)?;
                let (wanted, count) = (network.inputs(), values.iter().map(Tensor::len).sum::<usize>());
                if count != wanted {
                    let (wanted, given) = (describe(&[wanted]), describe(&[count]));
                    return Err(
                        Error::new(format!("`{name}` takes {wanted}, but its arguments make {given}")).hint_if(hint)
                    );
                }
                let graph = &mut self.scope.graph;
                let input = values.iter().map(|value| graph.elements(value)).collect::<Result<Vec<_>>>()?;
                network.apply(&input.concat(), graph)
            }
        }
    }
}

/// Says what a function, a leaf or a tree was given, since an error inside it may be due to that.
pub(super) fn given(name: &str, locals: &[(&str, Tensor)]) -> Option<String> {
    let each: Vec<String> = locals.iter().map(|(arg, value)| format!("{} for `{arg}`", value.describe())).collect();
    locals.iter().any(|local| !local.1.shape().is_empty()).then(|| format!("`{name}` is given {}", each.join(", ")))
}
