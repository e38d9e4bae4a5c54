//! The values that a sweep gives a parameter.

use crate::caller::CallOption;
use crate::error::{Error, Result};
use crate::expr::{Formula, tensor};
use crate::limits;
use crate::model::{Model, Value};

/// A parameter, and the values that a sweep gives it.
#[derive(Clone, Debug)]
#[must_use]
pub struct Vary {
    param: String,
    form: VariedValues,
}

#[derive(Clone, Debug)]
enum VariedValues {
    Range([Formula; 2], usize),
    Values(Vec<Formula>),
}

/// A varied parameter with its values worked out.
#[derive(Clone, Debug)]
pub(crate) struct SweepAxis {
    pub param: String,
    pub values: Vec<Value>,
    /// Whether the values are evenly spaced, and those between them count too.
    pub is_range: bool,
}

impl Vary {
    /// `count` evenly spaced values from `lo` to `hi`, both included.
    pub fn range(param: &str, lo: impl Into<Formula>, hi: impl Into<Formula>, count: usize) -> Self {
        Self { param: param.to_owned(), form: VariedValues::Range([lo.into(), hi.into()], count) }
    }

    /// These numbers or booleans, and nothing between them.
    pub fn values(param: &str, values: impl IntoIterator<Item = impl Into<Formula>>) -> Self {
        Self { param: param.to_owned(), form: VariedValues::Values(values.into_iter().map(Into::into).collect()) }
    }

    pub(super) fn count(&self) -> usize {
        match &self.form {
            VariedValues::Range(_, count) => *count,
            VariedValues::Values(values) => values.len(),
        }
    }

    /// The caller has held `count` to [`limits::SWEEP_ROWS`].
    pub(super) fn resolve(&self, model: &Model) -> Result<SweepAxis> {
        let (param, params) = (&self.param, model.params());
        let Some(written) = params.get(param) else {
            if let Some(array) = model.param_array(param) {
                let first = tensor::subscript(array.shape(), 0);
                let error = Error::new(format!(
                    "`{param}` is {}, and a sweep varies a number",
                    tensor::describe(array.shape())
                ));
                return Err(
                    error.hint(format!("name one element, as in `{param}{first}`, or scale it by another parameter"))
                );
            }
            let error = Error::new(format!("the model has no parameter `{param}`"));
            return Err(match params.iter().next() {
                None => error.hint("declare it under `[params]`"),
                Some(_) => error.suggest(param, params.iter().map(|param| param.0)),
            });
        };
        let (mut scope, is_boolean) = (model.0.scope.clone(), matches!(written, Value::Bool(_)));
        let mut value = |formula: &Formula| {
            let id = scope.constant(formula);
            let id = id.map_err(|error| error.reworded(|message| format!("in a value of `{param}`: {message}")))?;
            model.refuse_other_type(param, formula, scope.graph.is_predicate(id))?;
            Ok::<_, Error>(Value::new(scope.value(id).value, is_boolean))
        };
        let values = match &self.form {
            VariedValues::Range(..) if is_boolean => {
                let error = Error::new(format!("`{param}` is a boolean, so it has no range"));
                return Err(error.advise("list its values, as in", CallOption::VaryBoolean(param.clone())));
            }
            VariedValues::Range([lo, hi], count) => {
                let (lo, hi) = (value(lo)?.as_f64(), value(hi)?.as_f64());
                if *count < 2 && (*count, lo) != (1, hi) {
                    return Err(Error::new(format!("a range of `{param}` needs at least 2 values, not {count}")));
                }
                if *count > 1 && (lo == hi || !(hi - lo).is_finite()) {
                    return Err(Error::new(format!("`{param}` cannot range from {lo:?} to {hi:?}")));
                }
                (0..*count).map(|at| Value::Number(spaced(lo, hi, at, *count))).collect()
            }
            VariedValues::Values(values) if values.is_empty() => {
                return Err(Error::new(format!("`{param}` is given no values")));
            }
            VariedValues::Values(values) => values.iter().map(value).collect::<Result<_>>()?,
        };
        Ok(SweepAxis { param: param.clone(), values, is_range: matches!(self.form, VariedValues::Range(..)) })
    }
}

/// Value `at` of `count`, without the noise of its arithmetic: a third of the way to 0.9 is 0.3.
fn spaced(lo: f64, hi: f64, at: usize, count: usize) -> f64 {
    if at + 1 == count {
        return hi;
    }
    let value = lo + (hi - lo) * (at as f64 / (count - 1) as f64);
    let noise = (4.0 * f64::EPSILON * lo.abs().max(hi.abs())).min((hi - lo).abs() / (4 * limits::SWEEP_ROWS) as f64);
    if at == 0 { lo } else { roundest(value, noise) }
}

/// The number with the fewest digits within `slack` of `value`.
pub(super) fn roundest(value: f64, slack: f64) -> f64 {
    let rounded = (0..17).filter_map(|digits| format!("{value:.digits$e}").parse::<f64>().ok());
    [0.0].into_iter().chain(rounded).find(|rounded| (rounded - value).abs() <= slack).unwrap_or(value)
}
