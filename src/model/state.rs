//! Values for variables and parameters.

use std::fmt;
use std::ops::Index;
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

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
#[derive(Clone, Default)]
pub struct State {
    /// Shared, since an analysis may return many thousands of states, and names are larger than values.
    names: Arc<IndexSet<String>>,
    values: Vec<Value>,
}

impl State {
    /// A later value replaces an earlier one of its name.
    pub(crate) fn new(entries: impl IntoIterator<Item = (String, Value)>) -> Self {
        let (names, values) = IndexMap::<_, _>::from_iter(entries).into_iter().unzip();
        Self { names: Arc::new(names), values }
    }

    pub(crate) fn of(variables: &[ResolvedVariable], values: &[f64]) -> Self {
        let entry = |(variable, value): (&ResolvedVariable, &f64)| {
            (variable.name.clone(), Value::new(*value, variable.boolean))
        };
        Self::new(variables.iter().zip(values).map(entry))
    }

    /// The same names and types, with other values.
    pub(crate) fn with_values(&self, values: &[f64]) -> Self {
        let value = |(own, value): (&Value, &f64)| Value::new(*value, matches!(own, Value::Bool(_)));
        Self { names: self.names.clone(), values: self.values.iter().zip(values).map(value).collect() }
    }

    pub(crate) fn entries(&self) -> impl Iterator<Item = (String, Value)> {
        self.iter().map(|(name, value)| (name.to_owned(), value))
    }

    /// The value of one name.
    pub fn get(&self, name: &str) -> Option<Value> {
        self.names.get_index_of(name).map(|at| self.values[at])
    }

    /// Each name with its value.
    pub fn iter(&self) -> impl Iterator<Item = (&str, Value)> {
        self.names.iter().map(String::as_str).zip(self.values.iter().copied())
    }

    /// The values alone, as numbers.
    pub fn to_vec(&self) -> Vec<f64> {
        self.values.iter().map(|value| value.as_f64()).collect()
    }
}

/// The order of the names does not count.
impl PartialEq for State {
    fn eq(&self, other: &Self) -> bool {
        self.values.len() == other.values.len() && self.iter().all(|(name, value)| other.get(name) == Some(value))
    }
}

impl fmt::Debug for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter()).finish()
    }
}

impl Serialize for State {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter())
    }
}

impl<'de> Deserialize<'de> for State {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        IndexMap::<String, Value>::deserialize(deserializer).map(Self::new)
    }
}

impl Index<&str> for State {
    type Output = f64;

    fn index(&self, name: &str) -> &f64 {
        match &self.values[self.names.get_index_of(name).expect("the state has this name")] {
            Value::Number(value) => value,
            Value::Bool(true) => &1.0,
            Value::Bool(false) => &0.0,
        }
    }
}
