//! Gives every name its meaning, in an order in which each finds what it uses.

use indexmap::{IndexMap, IndexSet};

use super::declared::{Declared, Signature};
use super::scope::whole_name;
use super::variable::declared_shape;
use super::xml::Completion;
use super::{Input, InputForm, ModelBuilder, Network, Scope, TableForm, Variable};
use crate::error::{Error, Result};
use crate::expr::tensor::{self, Tensor};
use crate::expr::{Binary, ExprId, Formula, Graph, Slot, SlotKind, syntax};
use crate::limits;

pub(super) const BUILT_IN: [&str; 5] = ["pi", "dt", "true", "false", "elapsed"];

#[derive(Clone)]
enum Meaning<'a> {
    Dt,
    /// Its value, and those of single elements that replace its own.
    Param(&'a Formula, Vec<&'a (Formula, Formula)>),
    Define(&'a Formula),
    State(&'a Variable),
    Disturbance(&'a Variable),
    Input(&'a InputForm),
    Function(Vec<&'a str>, &'a Formula),
    Table(&'a TableForm),
    Network(&'a Network),
}

type Declarations<'a> = IndexMap<&'a str, (&'a Formula, Meaning<'a>)>;

impl<'a> Meaning<'a> {
    fn slot_kind(&self) -> Option<SlotKind> {
        match self {
            Self::State(variable) | Self::Disturbance(variable) => Some(variable.slot_kind()),
            Self::Input(_) => Some(SlotKind::Unchecked),
            _ => None,
        }
    }

    fn is_called(&self) -> bool {
        matches!(self, Self::Function(..) | Self::Table(_) | Self::Network(_))
    }

    fn formulas(&self, name: &'a Formula) -> Vec<&'a Formula> {
        match self {
            Self::Dt => vec![name],
            Self::Param(value, parts) => [*value].into_iter().chain(parts.iter().map(|part| &part.1)).collect(),
            Self::Define(formula) | Self::Function(_, formula) => vec![formula],
            Self::State(variable) | Self::Disturbance(variable) => variable.formulas().collect(),
            Self::Input(input) => [&input.default].into_iter().chain(&input.size).collect(),
            Self::Table(table) => table.formulas().collect(),
            Self::Network(_) => Vec::new(),
        }
    }
}

/// The state variables get the first slots, in order.
pub fn scope(written: &ModelBuilder, completion: &Completion, leaf_names: IndexSet<String>) -> Result<Scope> {
    let declarations = declarations(written, completion)?;
    // What is added for free tree files counts towards no limit.
    let spare = completion.state.len() + completion.disturbances.len();
    let order = dependency_order(&declarations)?;
    // The size of a vector may be a parameter, so it takes one pass to learn how many slots to set aside.
    let mut sizes = vec![1; declarations.len()];
    let scope = resolve(&declarations, &order, &mut sizes, spare, leaf_names.clone())?;
    if sizes.iter().all(|size| *size == 1) {
        Ok(scope)
    } else {
        resolve(&declarations, &order, &mut sizes, spare, leaf_names)
    }
}

fn resolve(
    declarations: &Declarations,
    order: &[usize],
    sizes: &mut [usize],
    spare: usize,
    leaf_names: IndexSet<String>,
) -> Result<Scope> {
    let mut graph = Graph::new();
    let new_slots = |graph: &mut Graph, meaning: &Meaning, count: usize| -> Vec<Slot> {
        meaning.slot_kind().map_or_else(Vec::new, |kind| (0..count).map(|_| graph.new_slot(kind)).collect())
    };
    let set_aside: Vec<_> =
        declarations.values().zip(&*sizes).map(|(each, size)| new_slots(&mut graph, &each.1, *size)).collect();
    let mut scope = Scope::new(graph, leaf_names);
    // A misspelt name is matched against all names, not only those resolved so far.
    for name in declarations.iter().filter(|each| !each.1.1.is_called()).map(|each| each.0).chain(&["elapsed"]) {
        scope.names.insert((*name).to_owned(), Graph::ZERO);
    }
    for &index in order {
        let (key, (name, meaning)) = declarations.get_index(index).expect("the order lists declarations");
        let slots = |count: usize, scope: &mut Scope| {
            sizes[index] = count;
            if count == set_aside[index].len() {
                set_aside[index].clone()
            } else {
                new_slots(&mut scope.graph, meaning, count)
            }
        };
        scope.declare(key, name, meaning, slots)?;
        let pinned = scope.state.iter().filter(|variable| variable.start.is_some()).count();
        let counts = [
            (scope.state.len() - pinned, "state variables", limits::VARIABLES),
            (pinned, "pinned variables", limits::PINNED_VARIABLES),
            (scope.inputs.len(), "inputs", limits::VARIABLES),
            (scope.disturbances.len(), "disturbances", limits::VARIABLES),
        ];
        if let Some((_, what, most)) = counts.into_iter().find(|count| count.0 > count.2 + spare) {
            return Err(name.error(format!("the model has too many {what}; the limit is {most}")));
        }
    }
    scope.state.sort_by_key(|variable| variable.slot);
    scope.disturbances.sort_by_key(|variable| variable.slot);
    scope.inputs.sort_by_key(|input| input.slot);
    Ok(scope)
}

impl Scope {
    fn declare(
        &mut self,
        key: &str,
        name: &Formula,
        meaning: &Meaning,
        slots: impl FnOnce(usize, &mut Self) -> Vec<Slot>,
    ) -> Result<()> {
        let value = match meaning {
            Meaning::Dt => self.declare_dt(name)?.into(),
            Meaning::Param(value, parts) => {
                parts.iter().try_fold(self.constants(value)?, |whole, part| self.with_part(&whole, part))?
            }
            Meaning::Define(value) => self.tensor(value, &[])?,
            Meaning::State(variable) | Meaning::Disturbance(variable) => {
                let (shape, parts) = variable.resolve(name, matches!(meaning, Meaning::Disturbance(_)), slots, self)?;
                let reads = parts.iter().map(|part| self.held_in(part.slot, part.boolean)).collect();
                if matches!(meaning, Meaning::State(_)) { &mut self.state } else { &mut self.disturbances }
                    .extend(parts);
                Tensor::new(&shape, reads)
            }
            Meaning::Input(input) => self.declare_input(name, input, slots)?,
            Meaning::Function(args, body) => {
                self.refuse_unknown_names(body, args)?;
                let args = args.iter().map(|arg| (*arg).to_owned()).collect();
                return self.declare_function(key, Declared::Formula { args, body: (*body).clone() });
            }
            Meaning::Table(table) => {
                let table = table.resolve(name, self)?;
                return self.declare_function(key, Declared::Table(table.into()));
            }
            Meaning::Network(network) => return self.declare_function(key, Declared::Network((*network).clone())),
        };
        if value.shape().is_empty() {
            self.names[key] = self.graph.elements(&value)?[0];
        } else {
            self.names.swap_remove(key);
            self.arrays.insert(key.to_owned(), value);
        }
        Ok(())
    }

    fn declare_function(&mut self, name: &str, function: Declared) -> Result<()> {
        self.functions.insert(name.to_owned(), function);
        Ok(())
    }

    fn declare_dt(&mut self, written: &Formula) -> Result<ExprId> {
        let dt = self.constant_number(written)?;
        if self.value(dt).value <= 0.0 {
            return Err(written.error(format!("`dt` must be positive, not {}", self.value(dt).value)));
        }
        let ticks = self.graph.read(self.elapsed_ticks);
        self.names["elapsed"] = self.graph.binary(Binary::Mul, ticks, dt);
        Ok(dt)
    }

    fn declare_input(
        &mut self,
        name: &Formula,
        input: &InputForm,
        slots: impl FnOnce(usize, &mut Self) -> Vec<Slot>,
    ) -> Result<Tensor> {
        let default = self.constants(&input.default)?;
        let shape = declared_shape(name, input.size.as_ref(), std::slice::from_ref(&default), self)?;
        let (boolean, defaults) =
            (default.is_predicate(&self.graph), self.fitted(&input.default, &default, name, &shape)?);
        let mut reads = Vec::new();
        for (at, slot) in slots(defaults.len(), self).into_iter().enumerate() {
            let (part, default) = (format!("{name}{}", tensor::subscript(&shape, at)), self.graph.stored(defaults[at]));
            self.inputs.push(Input { name: part, place: name.place().clone(), slot, default, boolean });
            reads.push(self.held_in(slot, boolean));
        }
        Ok(Tensor::new(&shape, reads))
    }

    fn held_in(&mut self, slot: Slot, boolean: bool) -> ExprId {
        if boolean { self.graph.flag(slot) } else { self.graph.read(slot) }
    }

    /// A parameter with the element that `name` picks, as in `K[0][1]`, replaced.
    fn with_part(&mut self, whole: &Tensor, (name, value): &(Formula, Formula)) -> Result<Tensor> {
        let (mut elements, param) =
            (self.graph.elements(whole).map_err(|error| error.at(name.place()))?, whole_name(name.text()));
        let part = |at: usize| format!("{param}{}", tensor::subscript(whole.shape(), at));
        let Some(at) = (0..elements.len()).find(|at| part(*at) == name.text()) else {
            let error = name.error(format!("`{param}` is {}, which has no element `{name}`", whole.describe()));
            return Err(error.hint(format!("its last is `{}`", part(elements.len() - 1))));
        };
        elements[at] = self.constant(value)?;
        if self.graph.is_predicate(elements[at]) != whole.is_predicate(&self.graph) {
            return Err(value.error(format!("the elements of `{param}` would mix numbers and booleans")));
        }
        Ok(Tensor::new(whole.shape(), elements))
    }
}

fn declarations<'a>(written: &'a ModelBuilder, completion: &'a Completion) -> Result<Declarations<'a>> {
    let (parts, params): (Vec<_>, Vec<_>) = written.params.iter().partition(|param| param.0.text().contains('['));
    let mut listed: Vec<(&Formula, Meaning)> = Vec::new();
    listed
        .extend(written.state.iter().chain(&completion.state).map(|(name, variable)| (name, Meaning::State(variable))));
    listed.extend(written.inputs.iter().map(|(name, input)| (name, Meaning::Input(input))));
    let disturbances = written.disturbances.iter().chain(&completion.disturbances);
    listed.extend(disturbances.map(|(name, variable)| (name, Meaning::Disturbance(variable))));
    listed.extend(params.into_iter().map(|(name, value)| (name, Meaning::Param(value, Vec::new()))));
    listed.extend(
        written.defines.iter().chain(&completion.constants).map(|(name, value)| (name, Meaning::Define(value))),
    );
    listed.extend(written.tables.iter().map(|(name, table)| (name, Meaning::Table(table))));
    listed.extend(written.networks.iter().map(|(name, network)| (name, Meaning::Network(network))));

    let mut declarations = Declarations::from([("dt", (&written.dt, Meaning::Dt))]);
    for (name, meaning) in listed {
        let (key, meaning) = match (meaning, Signature::of(name)) {
            (Meaning::Define(body), Some(signature)) => {
                signature.validate(name)?;
                (signature.name, Meaning::Function(signature.args, body))
            }
            (meaning, _) => (name.text(), meaning),
        };
        if BUILT_IN.contains(&key) {
            return Err(name.error(format!("`{key}` is built in, so it cannot be declared")));
        }
        if !syntax::is_name(key) {
            return Err(not_a_name(name));
        }
        if declarations.insert(key, (name, meaning)).is_some() {
            return Err(name.error(format!("`{key}` is declared twice")));
        }
    }
    for part in parts {
        match declarations.get_mut(whole_name(part.0.text())) {
            Some((_, Meaning::Param(_, parts))) => parts.push(part),
            _ => return Err(not_a_name(&part.0)),
        }
    }
    Ok(declarations)
}

fn not_a_name(name: &Formula) -> Error {
    name.error(format!("`{name}` cannot be used in expressions"))
        .hint("a name is letters, digits and `_`, starts with no digit, and is not `and`, `or` or `not`")
}

/// The indices of the declarations, each after those that it uses.
fn dependency_order(declarations: &Declarations) -> Result<Vec<usize>> {
    let mut uses: Vec<Vec<usize>> = Vec::new();
    for (name, meaning) in declarations.values() {
        let (args, mut used) =
            (if let Meaning::Function(args, _) = meaning { args.as_slice() } else { &[] }, Vec::new());
        for formula in meaning.formulas(name) {
            let (parsed, text) = (syntax::parse(formula)?, |span| &formula.text()[span]);
            let names = parsed.names().into_iter().map(text).filter(|name| !args.contains(name));
            used.extend(
                names.filter_map(|name| declarations.get_index_of(if name == "elapsed" { "dt" } else { name })),
            );
            // A number may share its name with a built-in function.
            let called = parsed.calls().into_iter().filter_map(|span| declarations.get_index_of(text(span)));
            used.extend(called.filter(|index| declarations[*index].1.is_called()));
        }
        uses.push(used);
    }

    let mut order = IndexSet::new();
    for first in 0..uses.len() {
        let mut path = IndexSet::from([first]);
        while let Some(&last) = path.last() {
            let Some(used) = uses[last].pop() else {
                order.extend(path.pop());
                continue;
            };
            if let Some(start) = path.get_index_of(&used) {
                let name = |index: &usize| *declarations.get_index(*index).expect("the path lists declarations").0;
                let cycle: Vec<&str> = path[start..].iter().chain([&used]).map(name).collect();
                return Err(declarations[used].0.error(format!(
                    "`{}` is defined in terms of itself: {}",
                    name(&used),
                    cycle.join(" → ")
                )));
            }
            if !order.contains(&used) {
                path.insert(used);
            }
        }
    }
    Ok(order.into_iter().collect())
}
