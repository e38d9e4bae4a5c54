//! The assignments of a motion or an instant effect: as written, and resolved.

use super::scope::{Locals, whole_name};
use super::{Reads, Scope};
use crate::error::Result;
use crate::expr::{ExprId, Formula};

/// Formulas by the name of what they assign.
pub(crate) type Assignments = Vec<(Formula, Formula)>;

#[derive(Clone, Debug, Default)]
pub(crate) struct MotionForm {
    pub next: Assignments,
    pub rate: Assignments,
    pub set: Assignments,
}

/// Expressions by the index of the variable or input that they assign.
pub(crate) type Writes = Vec<(usize, ExprId)>;

#[derive(Clone, Debug, Default)]
pub(crate) struct Motion {
    pub next: Writes,
    pub rate: Writes,
    pub set: Writes,
}

impl MotionForm {
    pub(super) fn resolve(&self, scope: &mut Scope, locals: Locals, reads: Reads) -> Result<Motion> {
        let next = state_assignments(&self.next, scope, locals, reads)?;
        for (target, _) in &self.rate {
            for name in scope.targets(target)?.1 {
                let index = scope.variable(&name)?;
                if scope.state[index].is_discrete() {
                    return Err(name
                        .error(format!("`{name}` is discrete, so it has no rate"))
                        .hint(format!("use `next.{target}`")));
                }
                refuse_both(&name, next.iter().any(|write| write.0 == index))?;
            }
        }
        let set = assignments(&self.set, input, scope, locals, Reads::SET)?;
        Ok(Motion { next, rate: state_assignments(&self.rate, scope, locals, reads)?, set })
    }
}

pub(super) fn refuse_both(name: &Formula, has_both: bool) -> Result<()> {
    if has_both { Err(name.error(format!("`{name}` has both a `next` and a `rate` here"))) } else { Ok(()) }
}

/// The index of the input of this name, and whether it is a boolean.
fn input(scope: &Scope, name: &Formula) -> Result<(usize, bool)> {
    let Some(index) = scope.inputs.iter().position(|input| input.name == name.text()) else {
        let (error, whole) = (name.error(format!("`{name}` is not an input")), whole_name(name.text()));
        return Err(match scope.variable(name) {
            Ok(_) => error.hint(format!("a state variable moves by `next.{whole}` or `rate.{whole}`")),
            Err(_) if scope.inputs.is_empty() => error.hint("declare it under `[input]`"),
            Err(_) => error.suggest(name.text(), scope.inputs.iter().map(|input| input.name.as_str())),
        });
    };
    Ok((index, scope.inputs[index].boolean))
}

pub(super) fn add_write(writes: &mut Writes, name: &Formula, index: usize, value: ExprId) -> Result<()> {
    if writes.iter().any(|write| write.0 == index) {
        return Err(name.error(format!("`{name}` is assigned twice here")));
    }
    writes.push((index, value));
    Ok(())
}

pub(super) fn state_assignments(
    written: &Assignments,
    scope: &mut Scope,
    locals: Locals,
    reads: Reads,
) -> Result<Writes> {
    let variable =
        |scope: &Scope, name: &Formula| scope.variable(name).map(|index| (index, scope.state[index].boolean));
    assignments(written, variable, scope, locals, reads)
}

/// `find` gives the index of one variable or input, and whether it is a boolean.
fn assignments(
    written: &Assignments,
    find: fn(&Scope, &Formula) -> Result<(usize, bool)>,
    scope: &mut Scope,
    locals: Locals,
    reads: Reads,
) -> Result<Writes> {
    let mut writes = Vec::new();
    for (target, formula) in written {
        let (shape, names) = scope.targets(target)?;
        let found = names.iter().map(|name| find(scope, name)).collect::<Result<Vec<_>>>()?;
        let value = scope.typed_tensor(formula, found[0].1, locals, reads)?;
        for ((name, (index, _)), value) in names.iter().zip(found).zip(scope.fitted(formula, &value, target, &shape)?) {
            add_write(&mut writes, name, index, scope.graph.stored(value))?;
        }
    }
    Ok(writes)
}
