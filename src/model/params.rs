//! A model's parameters and data, as seen from outside.

use indexmap::IndexMap;
use sha2::{Digest, Sha256};

use super::scope::{is_part, whole_name};
use super::{Model, State, TableForm, Value};
use crate::error::{Error, Result};
use crate::expr::Formula;
use crate::expr::tensor::{self, Tensor};
use crate::limits;

impl Model {
    /// The value of each parameter. An array of up to 256 elements is listed as those, as in `K[0][1]`;
    /// [`param_array`](Self::param_array) gives one of any size.
    pub fn params(&self) -> State {
        let mut params = Vec::new();
        for (name, value) in self.param_tensors().filter(|param| param.1.len() <= limits::LISTED_ELEMENTS) {
            let boolean = value.is_predicate(self.graph());
            for (at, element) in value.values(self.graph()).into_iter().flatten().enumerate() {
                params.push((format!("{name}{}", tensor::subscript(value.shape(), at)), Value::new(element, boolean)));
            }
        }
        State::new(params)
    }

    /// The value of a parameter in its shape, with 0 and 1 for booleans.
    pub fn param_array(&self, name: &str) -> Option<ndarray::ArrayD<f64>> {
        let (_, value) = self.param_tensors().find(|param| param.0 == name)?;
        ndarray::ArrayD::from_shape_vec(value.shape(), value.values(self.graph())?).ok()
    }

    pub(crate) fn param_tensors(&self) -> impl Iterator<Item = (&str, Tensor)> {
        self.0.written.params.iter().filter_map(|(name, _)| Some((name.text(), self.0.scope.named(name.text())?)))
    }

    /// This model with some parameters changed, or single elements such as `K[0][1]`. Whatever is derived from them follows.
    pub fn with_params<N: AsRef<str>, V: Into<Formula>>(
        &self,
        params: impl IntoIterator<Item = (N, V)>,
    ) -> Result<Self> {
        let mut written = self.0.written.clone();
        let mut by_name: IndexMap<String, _> =
            written.params.drain(..).map(|each| (each.0.to_string(), each)).collect();
        let mut given = Vec::new();
        for (name, value) in params {
            let (name, value) = (name.as_ref(), value.into());
            if !by_name.contains_key(whole_name(name)) {
                let known = self.0.written.params.iter().map(|param| param.0.text());
                return Err(Error::new(format!("the model has no parameter `{name}`")).suggest(name, known));
            }
            // A whole array replaces the elements that were set before it.
            if self.0.scope.arrays.contains_key(name) {
                let stays = |other: &str| other == name || !is_part(other, name);
                by_name.retain(|other, _| stays(other));
                written.changed_params.retain(|other, _| stays(other));
            }
            if value.data().is_none_or(|data| data.len() <= limits::LISTED_ELEMENTS) {
                written.changed_params.insert(name.to_owned(), value.to_string());
            } else {
                written.changed_params.shift_remove(name);
            }
            by_name.entry(name.to_owned()).or_insert_with(|| (name.into(), value.clone())).1 = value.clone();
            given.push((name.to_owned(), value));
        }
        written.params = by_name.into_values().collect();
        // A value of the wrong type shows where the parameter is used, far from its cause.
        written.build().map_err(|error| {
            let mut scope = self.0.scope.clone();
            let mut mistyped = given.iter().filter_map(|(name, value)| {
                let given = scope.tensor(value, &[]).ok()?.is_predicate(&scope.graph);
                self.refuse_other_type(name, value, given).err()
            });
            mistyped.next().unwrap_or(error)
        })
    }

    /// Refuses a `value` for a parameter, if only one of the two is a boolean.
    pub(crate) fn refuse_other_type(&self, param: &str, value: &Formula, is_boolean: bool) -> Result<()> {
        let own = self.0.scope.named(whole_name(param)).map(|own| own.is_predicate(self.graph()));
        match (own, is_boolean) {
            (Some(false), true) => Err(value.error(format!("`{param}` is a number, so it cannot be `{value}`"))),
            (Some(true), false) => Err(value
                .error(format!("`{param}` is a boolean, so it cannot be `{value}`"))
                .hint("write `true` or `false`")),
            _ => Ok(()),
        }
    }

    /// A digest of the numbers that are neither in the model's text nor among its [`params`](Self::params), if it has any.
    pub(crate) fn data_digest(&self) -> Option<Vec<u8>> {
        let written = &self.0.written;
        let large = self.param_tensors().map(|param| param.1).filter(|value| value.len() > limits::LISTED_ELEMENTS);
        let tabled = written.tables.iter().flat_map(|table| TableForm::formulas(&table.1)).filter_map(Formula::data);
        let arrays: Vec<Tensor> = large.chain(tabled.cloned()).collect();
        let mut digest = Sha256::new();
        for array in &arrays {
            digest.update(array.describe());
            array.values(self.graph()).into_iter().flatten().for_each(|value| digest.update(value.to_le_bytes()));
        }
        written.networks.iter().for_each(|(_, network)| digest.update(&network.0.digest));
        (arrays.len() + written.networks.len() > 0).then(|| digest.finalize().to_vec())
    }
}
