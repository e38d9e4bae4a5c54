//! Values for variables and parameters.

use std::fmt;
use std::ops::Index;

use indexmap::IndexMap;
use serde::{Deserialize, Deserializer, Serialize, de};

use super::ResolvedVariable;
use crate::expr::Formula;

/// The value of one variable or parameter.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Value {
    /// A number.
    Number(f64),
    /// A boolean.
    Bool(bool),
}

impl Value {
    pub(crate) fn new(value: f64, boolean: bool) -> Self {
        if boolean { Self::Bool(value != 0.0) } else { Self::Number(value) }
    }

    /// The number, with 0 and 1 for a boolean.
    pub fn as_f64(self) -> f64 {
        match self {
            Self::Number(value) => value,
            Self::Bool(value) => value.into(),
        }
    }
}

// A derived one would read a whole list before it refused it, and not say what it expected.
impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ValueVisitor)
    }
}

struct ValueVisitor;

impl de::Visitor<'_> for ValueVisitor {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a number, `true` or `false`")
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(Value::Bool(value))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Value, E> {
        Ok(Value::Number(value as f64))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Value, E> {
        Ok(Value::Number(value as f64))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Value, E> {
        Ok(Value::Number(value))
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(value) => value.fmt(f),
            Self::Bool(value) => value.fmt(f),
        }
    }
}

impl From<Value> for Formula {
    fn from(value: Value) -> Self {
        match value {
            Value::Number(value) => value.into(),
            Value::Bool(value) => value.into(),
        }
    }
}

/// Values by name, in the model's order. `state["x"]` is a number, with 0 and 1 for a boolean.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct State(pub(crate) IndexMap<String, Value>);

impl State {
    pub(crate) fn of(variables: &[ResolvedVariable], values: &[f64]) -> Self {
        Self(
            variables
                .iter()
                .zip(values)
                .map(|(variable, value)| (variable.name.clone(), Value::new(*value, variable.boolean)))
                .collect(),
        )
    }

    /// The value of one name.
    pub fn get(&self, name: &str) -> Option<Value> {
        self.0.get(name).copied()
    }

    /// Each name with its value.
    pub fn iter(&self) -> impl Iterator<Item = (&str, Value)> {
        self.0.iter().map(|(name, value)| (name.as_str(), *value))
    }

    /// The values alone, as numbers.
    pub fn to_vec(&self) -> Vec<f64> {
        self.0.values().map(|value| value.as_f64()).collect()
    }
}

impl Index<&str> for State {
    type Output = f64;

    fn index(&self, name: &str) -> &f64 {
        match &self.0[name] {
            Value::Number(value) => value,
            Value::Bool(true) => &1.0,
            Value::Bool(false) => &0.0,
        }
    }
}
