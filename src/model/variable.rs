//! Variables.

use std::ops::RangeInclusive;

use super::chance::DEVIATIONS;
use super::{Distribution, Scope, Value};
use crate::error::{Place, Result};
use crate::expr::tensor::{self, Dims, Tensor};
use crate::expr::{Binary, Constant, ExprId, Formula, Slot, SlotKind};
use crate::limits;

/// A state variable or a disturbance. `lo..=hi` is short for [`Variable::range`].
#[derive(Clone, Debug)]
#[must_use]
pub struct Variable {
    domain: DomainForm,
    bounds: OutOfRange,
    pub(crate) unit: Option<String>,
    pub(crate) start: Option<Formula>,
    pub(crate) size: Option<Formula>,
    pub(crate) weights: Option<Vec<Formula>>,
    /// The mean and the standard deviation.
    pub(crate) normal: Option<[Formula; 2]>,
}

#[derive(Clone, Debug)]
enum DomainForm {
    Range([Formula; 2]),
    Values(Vec<Formula>),
    /// A few deviations to each side of a normal mean.
    AroundMean,
}

/// What happens to a value that has left its range.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum OutOfRange {
    Free,
    Wrap,
    Clamp,
}

impl Variable {
    /// A continuous variable. Starts are drawn from the range, but a run may leave it.
    /// If an end is a vector, so is the variable.
    pub fn range(lo: impl Into<Formula>, hi: impl Into<Formula>) -> Self {
        Self::new(DomainForm::Range([lo.into(), hi.into()]))
    }

    /// A discrete variable, of numbers or of booleans.
    pub fn values(values: impl IntoIterator<Item = impl Into<Formula>>) -> Self {
        Self::new(DomainForm::Values(values.into_iter().map(Into::into).collect()))
    }

    /// A normal disturbance, cut off five deviations from its mean or at the ends that [`cut_off`](Self::cut_off) gives.
    pub fn normal(mean: impl Into<Formula>, deviation: impl Into<Formula>) -> Self {
        Self { normal: Some([mean.into(), deviation.into()]), ..Self::new(DomainForm::AroundMean) }
    }

    /// Gives a normal disturbance its range.
    pub fn cut_off(self, lo: impl Into<Formula>, hi: impl Into<Formula>) -> Self {
        Self { domain: DomainForm::Range([lo.into(), hi.into()]), ..self }
    }

    /// Says how often a discrete disturbance takes each of its values. Only their ratios matter.
    pub fn weights(self, weights: impl IntoIterator<Item = impl Into<Formula>>) -> Self {
        Self { weights: Some(weights.into_iter().map(Into::into).collect()), ..self }
    }

    pub(super) fn has_distribution(&self) -> bool {
        self.weights.is_some() || self.normal.is_some()
    }

    fn new(domain: DomainForm) -> Self {
        Self { domain, bounds: OutOfRange::Free, unit: None, start: None, size: None, weights: None, normal: None }
    }

    /// Wraps the value into `[lo, hi)` after each tick, as for an angle.
    pub fn wrap(self) -> Self {
        Self { bounds: OutOfRange::Wrap, ..self }
    }

    /// Clamps the value into `[lo, hi]` after each tick.
    pub fn clamp(self) -> Self {
        Self { bounds: OutOfRange::Clamp, ..self }
    }

    /// Names the unit, for plots.
    pub fn unit(self, unit: &str) -> Self {
        Self { unit: Some(unit.to_owned()), ..self }
    }

    /// Pins the starting value, as for a clock or a flag.
    pub fn start(self, value: impl Into<Formula>) -> Self {
        Self { start: Some(value.into()), ..self }
    }

    /// Makes it a vector of so many parts, which are named as in `p[0]`.
    pub fn size(self, parts: usize) -> Self {
        Self { size: Some(parts.into()), ..self }
    }

    /// The formulas that must be resolved before this variable can be.
    pub(super) fn formulas(&self) -> impl Iterator<Item = &Formula> {
        let domain = match &self.domain {
            DomainForm::Range(ends) => ends.as_slice(),
            DomainForm::Values(values) => values,
            DomainForm::AroundMean => &[],
        };
        domain
            .iter()
            .chain(self.weights.iter().flatten())
            .chain(self.normal.iter().flatten())
            .chain(&self.start)
            .chain(&self.size)
    }

    pub(super) fn slot_kind(&self) -> SlotKind {
        if matches!(self.domain, DomainForm::Values(_)) { SlotKind::Discrete } else { SlotKind::Finite }
    }

    /// Its shape and its parts, with the slots that `slots` gives for so many.
    pub(super) fn resolve(
        &self,
        name: &Formula,
        is_disturbance: bool,
        slots: impl FnOnce(usize, &mut Scope) -> Vec<Slot>,
        scope: &mut Scope,
    ) -> Result<(Dims, Vec<ResolvedVariable>)> {
        if self.has_distribution() && !is_disturbance {
            return Err(name.error(format!("`{name}` is a state variable, and only a disturbance has a distribution")));
        }
        let (shape, domains) = match &self.domain {
            DomainForm::AroundMean => {
                let written = self.normal.iter().flatten().map(|formula| scope.constant_numbers(formula));
                let shape = declared_shape(name, self.size.as_ref(), &written.collect::<Result<Vec<_>>>()?, scope)?;
                let mut domains = Vec::new();
                for [mean, deviation] in self.normal_parts(name, &shape, scope)? {
                    let times = scope.graph.number(DEVIATIONS);
                    let reach = scope.graph.binary(Binary::Mul, times, deviation);
                    let ids = [Binary::Sub, Binary::Add].map(|side| scope.graph.binary(side, mean, reach));
                    domains.push((range_domain(name.text(), name, ids, true, scope)?, false));
                }
                (shape, domains)
            }
            DomainForm::Range([lo, hi]) => {
                let ends = [scope.constant_numbers(lo)?, scope.constant_numbers(hi)?];
                let shape = declared_shape(name, self.size.as_ref(), &ends, scope)?;
                let (los, his) = (scope.fitted(lo, &ends[0], name, &shape)?, scope.fitted(hi, &ends[1], name, &shape)?);
                let part = |at: usize| {
                    let name = format!("{name}{}", tensor::subscript(&shape, at));
                    range_domain(&name, lo, [los[at], his[at]], is_disturbance, scope).map(|domain| (domain, false))
                };
                let domains = (0..los.len()).map(part).collect::<Result<_>>()?;
                (shape, domains)
            }
            DomainForm::Values(_) if self.bounds != OutOfRange::Free => {
                return Err(name.error(format!("`{name}` is discrete, so it cannot wrap or clamp")));
            }
            DomainForm::Values(values) => {
                let shape = declared_shape(name, self.size.as_ref(), &[], scope)?;
                let domains = vec![discrete_domain(name, values, scope)?; shape.iter().product()];
                (shape, domains)
            }
        };
        let slots = slots(domains.len(), scope);
        let labels: Vec<String> = match &self.domain {
            DomainForm::Values(values) => values.iter().map(Formula::to_string).collect(),
            DomainForm::Range(_) | DomainForm::AroundMean => Vec::new(),
        };
        let part = |(at, (domain, boolean)): (usize, (Domain, bool))| ResolvedVariable {
            name: format!("{name}{}", tensor::subscript(&shape, at)),
            unit: self.unit.clone(),
            slot: slots[at],
            domain,
            labels: labels.clone(),
            boolean,
            bounds: self.bounds,
            start: None,
            distribution: Distribution::Uniform,
        };
        let mut parts: Vec<ResolvedVariable> = domains.into_iter().enumerate().map(part).collect();
        for (part, ids) in parts.iter_mut().zip(self.normal_parts(name, &shape, scope)?) {
            part.distribution = Distribution::normal(name, ids.map(|id| scope.value(id).value), &part.domain)?;
        }
        if let Some(weights) = &self.weights {
            for part in &mut parts {
                part.distribution = Distribution::weighted(name, weights, part, scope)?;
            }
        }
        if let Some(start) = &self.start {
            let values = parts[0].constants(start, name, &shape, scope)?;
            for (part, value) in parts.iter_mut().zip(values) {
                part.start = Some(part.held(start, scope.value(value))?);
            }
        }
        Ok((shape, parts))
    }

    /// The mean and the deviation of each part, if it is normal.
    fn normal_parts(&self, name: &Formula, shape: &[usize], scope: &mut Scope) -> Result<Vec<[ExprId; 2]>> {
        let Some([mean, deviation]) = &self.normal else { return Ok(Vec::new()) };
        let mut parts =
            |formula| scope.constant_numbers(formula).and_then(|value| scope.fitted(formula, &value, name, shape));
        let (means, deviations) = (parts(mean)?, parts(deviation)?);
        match deviations.iter().map(|id| scope.value(*id).value).find(|value| *value < 0.0) {
            Some(value) => Err(deviation.error(format!("a standard deviation cannot be negative, as {value} is"))),
            None => Ok(means.into_iter().zip(deviations).map(Into::into).collect()),
        }
    }
}

/// The shape that `size` gives a variable or an input, or else the first of its `constants` that is an array.
pub(super) fn declared_shape(
    name: &Formula,
    size: Option<&Formula>,
    constants: &[Tensor],
    scope: &mut Scope,
) -> Result<Dims> {
    let most = limits::VARIABLES;
    if let Some(size) = size {
        return match scope.number(size)? {
            parts if parts.fract() == 0.0 && (1.0..=most as f64).contains(&parts) => Ok([parts as usize][..].into()),
            parts => Err(size.error(format!("`size` must be a whole number from 1 to {most}, not {parts}"))),
        };
    }
    match constants.iter().map(Tensor::shape).find(|shape| !shape.is_empty()).unwrap_or(&[]) {
        shape @ ([] | [..=limits::VARIABLES]) => Ok(shape.into()),
        shape => Err(name.error(format!(
            "`{name}` is {}, but it can only be a number or a vector of up to {most}",
            tensor::describe(shape)
        ))),
    }
}

fn range_domain(name: &str, written: &Formula, ids: [ExprId; 2], may_be_point: bool, scope: &Scope) -> Result<Domain> {
    let [lo, hi] = ids.map(|id| scope.value(id).value);
    if lo > hi || (lo == hi && !may_be_point) {
        let error = written.error(format!("the range of `{name}` is empty: {lo} is not below {hi}"));
        return Err(error.hint("write the lower end first; to fix a variable's start, give it `start`"));
    }
    if !(hi - lo).is_finite() {
        return Err(written.error(format!("the range of `{name}` is too wide to compute with")));
    }
    Ok(Domain::Range { ends: ids.map(|id| scope.value(id)), ids })
}

fn discrete_domain(name: &Formula, formulas: &[Formula], scope: &mut Scope) -> Result<(Domain, bool)> {
    if !(1..=limits::DISCRETE_VALUES).contains(&formulas.len()) {
        return Err(name.error(format!("`{name}` needs between 1 and {} values", limits::DISCRETE_VALUES)));
    }
    let (mut values, mut ids): (Vec<Constant>, Vec<ExprId>) = Default::default();
    let mut boolean = None;
    for formula in formulas {
        let id = scope.constant(formula)?;
        if *boolean.get_or_insert(scope.graph.is_predicate(id)) != scope.graph.is_predicate(id) {
            return Err(formula.error(format!("the values of `{name}` mix numbers and booleans")));
        }
        let value = scope.value(id);
        if values.iter().any(|other| other.value == value.value) {
            return Err(formula.error(format!("`{name}` has the value {formula} twice")));
        }
        values.push(value);
        ids.push(scope.graph.stored(id));
    }
    Ok((Domain::Values { values, ids }, boolean == Some(true)))
}

impl<T: Into<Formula>> From<RangeInclusive<T>> for Variable {
    fn from(range: RangeInclusive<T>) -> Self {
        let (lo, hi) = range.into_inner();
        Self::range(lo, hi)
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Domain {
    Range { ends: [Constant; 2], ids: [ExprId; 2] },
    Values { values: Vec<Constant>, ids: Vec<ExprId> },
}

#[derive(Clone, Debug)]
pub(crate) struct ResolvedVariable {
    pub name: String,
    pub unit: Option<String>,
    pub slot: Slot,
    pub domain: Domain,
    /// Each of its values as it was written.
    pub labels: Vec<String>,
    /// A boolean is held as 0 or 1.
    pub boolean: bool,
    pub bounds: OutOfRange,
    pub start: Option<Constant>,
    pub distribution: Distribution,
}

impl ResolvedVariable {
    pub fn is_discrete(&self) -> bool {
        matches!(self.domain, Domain::Values { .. })
    }

    /// The index of one of a discrete variable's values.
    pub fn position(&self, value: f64) -> Option<usize> {
        let Domain::Values { values, .. } = &self.domain else { return None };
        values.iter().position(|each| each.value == value)
    }

    /// The name that a value was written as, such as that of a string or of an enum value.
    pub fn word(&self, value: f64) -> Option<&str> {
        let label = &self.labels[self.position(value)?];
        let is_name = label.starts_with(char::is_alphabetic) && label.chars().all(|c| c.is_alphanumeric() || c == '_');
        is_name.then_some(label)
    }

    /// The least and the greatest value of the domain.
    pub fn range(&self) -> [f64; 2] {
        match &self.domain {
            Domain::Range { ends, .. } => ends.map(|end| end.value),
            Domain::Values { values, .. } => {
                [f64::min, f64::max].map(|pick| values.iter().map(|each| each.value).fold(f64::NAN, pick))
            }
        }
    }

    /// A disturbance's value when nothing disturbs.
    pub fn nominal(&self) -> f64 {
        match &self.domain {
            _ if let Some(likeliest) = self.distribution.mode(&self.domain) => likeliest,
            Domain::Range { ends: [lo, hi], .. } => 0.5 * lo.value + 0.5 * hi.value,
            Domain::Values { values, .. } => values[0].value,
        }
    }

    /// Whether the variable can ever hold `value`.
    pub fn admits(&self, value: f64) -> bool {
        match &self.domain {
            Domain::Range { .. } => value.is_finite(),
            Domain::Values { values, .. } => values.iter().any(|each| each.value == value),
        }
    }

    /// Reads a constant of its type for each part of `name`, which has this shape and this variable among its parts.
    pub fn constants(
        &self,
        formula: &Formula,
        name: &Formula,
        shape: &[usize],
        scope: &mut Scope,
    ) -> Result<Vec<ExprId>> {
        let value = if self.boolean { scope.constants(formula)? } else { scope.constant_numbers(formula)? };
        scope.fitted(formula, &value, name, shape)
    }

    /// A constant that `formula` gave, as the variable holds it.
    pub fn held(&self, formula: &Formula, constant: Constant) -> Result<Constant> {
        match &self.domain {
            Domain::Range { .. } => Ok(constant),
            Domain::Values { values, .. } => {
                values.iter().copied().find(|each| each.value == constant.value).ok_or_else(|| {
                    let known: Vec<String> =
                        values.iter().map(|each| Value::new(each.value, self.boolean).to_string()).collect();
                    formula
                        .error(format!("{formula} is not a value of `{}`", self.name))
                        .hint(format!("its values are {}", known.join(", ")))
                })
            }
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct InputForm {
    pub default: Formula,
    pub size: Option<Formula>,
}

#[derive(Clone, Debug)]
pub(crate) struct Input {
    pub name: String,
    pub place: Place,
    pub slot: Slot,
    pub default: ExprId,
    pub boolean: bool,
}
