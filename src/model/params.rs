//! A model's parameters and data, as seen from outside.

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
        let mut params = State::default();
        for (name, value) in self.param_tensors().filter(|param| param.1.len() <= limits::LISTED_ELEMENTS) {
            let boolean = value.is_predicate(self.graph());
            for (at, element) in value.values(self.graph()).into_iter().flatten().enumerate() {
                params
                    .0
                    .insert(format!("{name}{}", tensor::subscript(value.shape(), at)), Value::new(element, boolean));
            }
        }
        params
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
        for (name, value) in params {
            let (name, value) = (name.as_ref(), value.into());
            if !written.params.iter().any(|param| param.0.text() == whole_name(name)) {
                let known = self.0.written.params.iter().map(|param| param.0.text());
                return Err(Error::new(format!("the model has no parameter `{name}`")).suggest(name, known));
            }
            // A whole array replaces the elements that were set before it.
            let stays = |other: &str| other == name || !is_part(other, name);
            written.params.retain(|param| stays(param.0.text()));
            written.changed_params.retain(|other, _| stays(other));
            if value.data().is_none_or(|data| data.len() <= limits::LISTED_ELEMENTS) {
                written.changed_params.insert(name.to_owned(), value.to_string());
            } else {
                written.changed_params.shift_remove(name);
            }
            match written.params.iter_mut().find(|param| param.0.text() == name) {
                Some(param) => param.1 = value,
                None => written.params.push((name.into(), value)),
            }
        }
        written.build()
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
