//! Gives every name its meaning, in an order in which each finds what it uses.

use indexmap::{IndexMap, IndexSet};

use super::{Input, ModelBuilder, Scope, Variable};
use crate::error::Result;
use crate::expr::{Binary, Formula, Graph, Slot, SlotKind, syntax};
use crate::limits;

pub(super) const BUILT_IN: [&str; 5] = ["pi", "dt", "true", "false", "elapsed"];

#[derive(Clone, Copy)]
enum Meaning<'a> {
    Dt,
    Param(&'a Formula),
    Define(&'a Formula),
    State(&'a Variable, Slot),
    Disturbance(&'a Variable, Slot),
    Input(&'a Formula, Slot),
}

type Declarations<'a> = IndexMap<&'a str, (&'a Formula, Meaning<'a>)>;

/// The state variables get the first slots, in order.
pub fn scope(written: &ModelBuilder, leaf_names: IndexSet<String>) -> Result<Scope> {
    let mut graph = Graph::new();
    let declarations = declarations(written, &mut graph)?;
    let mut scope = Scope::new(graph, leaf_names);
    // A misspelt name is matched against all names, not only those resolved so far.
    for name in declarations.keys().chain(&["elapsed"]) {
        scope.names.insert((*name).to_owned(), Graph::ZERO);
    }
    for index in dependency_order(written, &declarations)? {
        let (key, (name, meaning)) = declarations.get_index(index).expect("the order lists declarations");
        let id = match *meaning {
            Meaning::Dt => {
                let dt = scope.constant_number(name)?;
                if scope.value(dt).value <= 0.0 {
                    return Err(name.error(format!("`dt` must be positive, not {}", scope.value(dt).value)));
                }
                let ticks = scope.graph.read(scope.elapsed_ticks);
                scope.names["elapsed"] = scope.graph.binary(Binary::Mul, ticks, dt);
                dt
            }
            Meaning::Param(value) => scope.constant(value)?,
            Meaning::Define(value) => scope.lower(value, &[])?,
            Meaning::State(variable, slot) | Meaning::Disturbance(variable, slot) => {
                let resolved = variable.resolve(name, slot, &mut scope)?;
                let id = if resolved.boolean { scope.graph.flag(slot) } else { scope.graph.read(slot) };
                if matches!(meaning, Meaning::State(..)) { &mut scope.state } else { &mut scope.disturbances }
                    .push(resolved);
                id
            }
            Meaning::Input(default, slot) => {
                let default = scope.constant(default)?;
                let boolean = scope.graph.is_predicate(default);
                scope.inputs.push(Input {
                    name: name.to_string(),
                    slot,
                    default: scope.graph.stored(default),
                    boolean,
                });
                if boolean { scope.graph.flag(slot) } else { scope.graph.read(slot) }
            }
        };
        scope.names[*key] = id;
    }
    scope.state.sort_by_key(|variable| variable.slot);
    scope.disturbances.sort_by_key(|variable| variable.slot);
    scope.inputs.sort_by_key(|input| input.slot);
    Ok(scope)
}

fn declarations<'a>(written: &'a ModelBuilder, graph: &mut Graph) -> Result<Declarations<'a>> {
    let surplus = [
        (written.state.get(limits::VARIABLES).map(|each| &each.0), "state variables"),
        (written.inputs.get(limits::VARIABLES).map(|each| &each.0), "inputs"),
        (written.disturbances.get(limits::VARIABLES).map(|each| &each.0), "disturbances"),
    ];
    if let Some((name, what)) = surplus.into_iter().find_map(|(name, what)| Some((name?, what))) {
        return Err(name.error(format!("the model has too many {what}; the limit is {}", limits::VARIABLES)));
    }
    let mut listed: Vec<(&Formula, Meaning)> = Vec::new();
    listed.extend(
        written
            .state
            .iter()
            .map(|(name, variable)| (name, Meaning::State(variable, graph.new_slot(variable.slot_kind())))),
    );
    listed.extend(
        written
            .inputs
            .iter()
            .map(|(name, default)| (name, Meaning::Input(default, graph.new_slot(SlotKind::Unchecked)))),
    );
    listed.extend(
        written
            .disturbances
            .iter()
            .map(|(name, variable)| (name, Meaning::Disturbance(variable, graph.new_slot(variable.slot_kind())))),
    );
    listed.extend(written.params.iter().map(|(name, value)| (name, Meaning::Param(value))));
    listed.extend(written.defines.iter().map(|(name, value)| (name, Meaning::Define(value))));

    let mut declarations = Declarations::from([("dt", (&written.dt, Meaning::Dt))]);
    for (name, meaning) in listed {
        if BUILT_IN.contains(&name.text()) {
            return Err(name.error(format!("`{name}` is built in, so it cannot be declared")));
        }
        if !syntax::is_name(name.text()) {
            return Err(name
                .error(format!("`{name}` cannot be used in expressions"))
                .hint("a name is letters, digits and `_`, starts with no digit, and is not `and`, `or` or `not`"));
        }
        if declarations.insert(name.text(), (name, meaning)).is_some() {
            return Err(name.error(format!("`{name}` is declared twice")));
        }
    }
    Ok(declarations)
}

/// The indices of the declarations, each after those that it uses.
fn dependency_order(written: &ModelBuilder, declarations: &Declarations) -> Result<Vec<usize>> {
    let mut uses: Vec<Vec<usize>> = Vec::new();
    for (_, meaning) in declarations.values() {
        let formulas: Vec<&Formula> = match *meaning {
            Meaning::Dt => vec![&written.dt],
            Meaning::Param(formula) | Meaning::Define(formula) | Meaning::Input(formula, _) => vec![formula],
            Meaning::State(variable, _) | Meaning::Disturbance(variable, _) => variable.formulas().collect(),
        };
        let mut used = Vec::new();
        for formula in formulas {
            let names = syntax::parse(formula)?.names().into_iter().map(|span| &formula.text()[span]);
            used.extend(
                names.filter_map(|name| declarations.get_index_of(if name == "elapsed" { "dt" } else { name })),
            );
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
