//! Sets of starts.

use super::{Domain, Model, ResolvedVariable, Scope};
use crate::error::Result;
use crate::expr::{Constant, ExprId, Formula, Interval};

/// A variable held at a value, or moved to a range.
#[derive(Clone, Debug)]
pub struct At {
    pub variable: Formula,
    pub lo: Formula,
    pub hi: Option<Formula>,
}

/// The starting values of one variable.
#[derive(Clone, Debug, PartialEq)]
pub enum Extent {
    Pinned(Constant),
    Range([Constant; 2]),
    Values(Vec<Constant>),
}

/// A closed box of states, cut by a predicate.
#[derive(Clone, Debug)]
pub struct Region {
    /// One for each state variable.
    pub extents: Vec<Extent>,
    pub from: Option<ExprId>,
    /// The variable and the side, 0 or 1, of each end that may be another number than that of the variable's range.
    pub moved_ends: Vec<(usize, usize)>,
}

impl Region {
    /// The ranges, with each variable that has a `start` pinned.
    pub fn whole(state: &[ResolvedVariable]) -> Self {
        let extent = |variable: &ResolvedVariable| match (variable.start, &variable.domain) {
            (Some(start), _) => Extent::Pinned(start),
            (None, Domain::Range { ends, .. }) => Extent::Range(*ends),
            (None, Domain::Values { values, .. }) => Extent::Values(values.clone()),
        };
        Self::new(state.iter().map(extent).collect(), None)
    }

    pub fn new(extents: Vec<Extent>, from: Option<ExprId>) -> Self {
        Self { extents, from, moved_ends: Vec::new() }
    }

    /// This region with the named variables moved.
    pub fn at(&self, model: &Model, at: &[At]) -> Result<Self> {
        if at.is_empty() { Ok(self.clone()) } else { self.clone().moved(&mut model.0.scope.clone(), at) }
    }

    pub(super) fn moved(mut self, scope: &mut Scope, at: &[At]) -> Result<Self> {
        for (position, each) in at.iter().enumerate() {
            let index = scope.variable(&each.variable)?;
            if at[..position].iter().any(|earlier| earlier.variable.text() == each.variable.text()) {
                return Err(each.variable.error(format!("`{}` is given twice", each.variable)));
            }
            self.extents[index] = each.extent(&scope.state[index].clone(), scope)?;
            self.moved_ends.retain(|end| end.0 != index);
            if let Domain::Range { ids, .. } = scope.state[index].domain {
                for (side, end) in [&each.lo, each.hi.as_ref().unwrap_or(&each.lo)].into_iter().enumerate() {
                    self.moved_ends.extend((scope.constant(end)? != ids[side]).then_some((index, side)));
                }
            }
        }
        Ok(self)
    }
}

impl At {
    fn extent(&self, variable: &ResolvedVariable, scope: &mut Scope) -> Result<Extent> {
        let Some(hi) = &self.hi else { return variable.value(&self.lo, scope).map(Extent::Pinned) };
        let mut end = |formula| if variable.boolean { scope.constant(formula) } else { scope.constant_number(formula) };
        let ids = [end(&self.lo)?, end(hi)?];
        let [lo, hi] = ids.map(|id| scope.value(id));
        let name = &variable.name;
        let empty = || self.lo.error(format!("`{name}` has no value from {} to {}", lo.value, hi.value));
        match &variable.domain {
            Domain::Values { values, .. } => {
                // An end such as 0.3 / 0.1 is 3, although its float falls short of that.
                let bounds = |constant: Constant| constant.bounds.unwrap_or(Interval::point(constant.value));
                let span = Interval::new(bounds(lo).lo, bounds(hi).hi);
                let inside: Vec<Constant> =
                    values.iter().copied().filter(|each| bounds(*each).meet(span).is_some()).collect();
                if inside.is_empty() { Err(empty()) } else { Ok(Extent::Values(inside)) }
            }
            _ if lo.value > hi.value => Err(empty().hint("write the lower end first")),
            _ if !(hi.value - lo.value).is_finite() => {
                Err(self.lo.error(format!("the range of `{name}` is too wide to compute with")))
            }
            // Two reals may round to one float, so the bounds of both ends count.
            _ if lo.value == hi.value => {
                Ok(Extent::Pinned(Constant { bounds: lo.bounds.zip(hi.bounds).map(|(lo, hi)| lo.hull(hi)), ..lo }))
            }
            _ => Ok(Extent::Range([lo, hi])),
        }
    }
}
