//! Sets of starts.

use super::{Domain, Model, ResolvedVariable, Scope};
use crate::error::Result;
use crate::expr::syntax::{self, Form, Syntax};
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
    /// For each variable, the ends of its extent as expressions of the model, where they are known.
    pub exact_ends: Vec<Option<[ExprId; 2]>>,
}

impl Region {
    /// The ranges, with each variable that has a `start` pinned.
    pub fn whole(state: &[ResolvedVariable]) -> Self {
        let extent = |variable: &ResolvedVariable| match (variable.start, &variable.domain) {
            (Some(start), _) => Extent::Pinned(start),
            (None, Domain::Range { ends, .. }) => Extent::Range(*ends),
            (None, Domain::Values { values, .. }) => Extent::Values(values.clone()),
        };
        let ends = |variable: &ResolvedVariable| match (variable.start, &variable.domain) {
            (None, Domain::Range { ids, .. }) => Some(*ids),
            _ => None,
        };
        Self { exact_ends: state.iter().map(ends).collect(), ..Self::new(state.iter().map(extent).collect(), None) }
    }

    pub fn new(extents: Vec<Extent>, from: Option<ExprId>) -> Self {
        Self { exact_ends: vec![None; extents.len()], extents, from, moved_ends: Vec::new() }
    }

    /// This region with the named variables moved.
    pub fn at(&self, model: &Model, at: &[At]) -> Result<Self> {
        if at.is_empty() {
            return Ok(self.clone());
        }
        let mut moved = self.clone().moved(&mut model.0.scope.clone(), at)?;
        for ends in &mut moved.exact_ends {
            // An expression that the model lacks was made in the copy of its scope.
            ends.take_if(|ids| ids.iter().any(|id| id.index() >= model.graph().len()));
        }
        Ok(moved)
    }

    pub(super) fn moved(mut self, scope: &mut Scope, at: &[At]) -> Result<Self> {
        for (position, each) in at.iter().enumerate() {
            let (name, (shape, parts)) = (&each.variable, scope.variables(&each.variable)?);
            if at[..position].iter().any(|earlier| earlier.variable.text() == name.text()) {
                return Err(name.error(format!("`{name}` is given twice")));
            }
            let each = &if shape.is_empty() { each.with_pair_as_range() } else { each.clone() };
            let first = scope.state[parts[0]].clone();
            let los = first.constants(&each.lo, name, &shape, scope)?;
            let his = each.hi.as_ref().map_or(Ok(los.clone()), |hi| first.constants(hi, name, &shape, scope))?;
            if parts.len() == 2
                && each.hi.is_some()
                && each.lo.place().source.file.is_some()
                && !each.lo.text().starts_with('[')
            {
                let error = name.error(format!(
                    "both parts of `{name}` start anywhere from {} to {}",
                    each.lo,
                    each.hi.as_ref().unwrap_or(&each.lo)
                ));
                scope.warn(
                    error.hint("one point is \"[a, b]\", in quotes; a range for each part is [[lo, hi], [lo, hi]]"),
                );
            }
            for (index, ends) in parts.into_iter().zip(los.into_iter().zip(his).map(<[ExprId; 2]>::from)) {
                self.extents[index] = each.extent(&scope.state[index], ends.map(|id| scope.value(id)))?;
                self.exact_ends[index] = Some(ends);
                self.moved_ends.retain(|end| end.0 != index);
                if let Domain::Range { ids, .. } = scope.state[index].domain {
                    self.moved_ends.extend((0..2).filter(|side| ends[*side] != ids[*side]).map(|side| (index, side)));
                }
            }
        }
        Ok(self)
    }
}

impl At {
    /// A number cannot start at `[a, b]`, so that is its range, as in the model file.
    fn with_pair_as_range(&self) -> Self {
        match syntax::parse(&self.lo) {
            Ok(Syntax { form: Form::List, parts, .. }) if self.hi.is_none() && parts.len() == 2 => {
                let end =
                    |end: &Syntax| Formula::located(&self.lo.text()[end.span.clone()], self.lo.part(end.span.clone()));
                Self { variable: self.variable.clone(), lo: end(&parts[0]), hi: Some(end(&parts[1])) }
            }
            _ => self.clone(),
        }
    }

    fn extent(&self, variable: &ResolvedVariable, [lo, hi]: [Constant; 2]) -> Result<Extent> {
        if self.hi.is_none() {
            return variable.held(&self.lo, lo).map(Extent::Pinned);
        }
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
