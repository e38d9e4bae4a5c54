//! A model without its trees, as text.

use std::fmt;

use indexmap::IndexMap;

use crate::analysis::show::{ModelOutline, VariableOutline};
use crate::expr::tensor;
use crate::model::Value;
use crate::render::text::number;

/// Longer names push their own line out, and no other.
const WIDEST_ALIGNED_NAME: usize = 32;

impl fmt::Display for ModelOutline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let heading: Vec<&str> = self.name.iter().chain(&self.description).map(|text| text.trim()).collect();
        if !heading.is_empty() {
            writeln!(f, "{}", heading.join(": "))?;
        }
        write!(f, "dt {} s, horizon {} s", number(self.dt), number(self.horizon))?;
        if self.leaves.values().chain([&self.plant]).flat_map(IndexMap::keys).any(|key| key.starts_with("rate.")) {
            write!(f, ", integrator {}", self.integrator)?;
            if self.substeps > 1 {
                write!(f, " in {} substeps", self.substeps)?;
            }
        }
        writeln!(f)?;
        let numbers = self
            .params
            .iter()
            .filter(|param| !param.0.contains('['))
            .map(|(name, value)| (name, vec![reading(&value)]));
        section(f, "params", numbers.chain(self.shapes.iter().map(|(name, shape)| (&**name, self.rows(name, shape)))))?;
        section(f, "state", single(&self.state))?;
        section(f, "inputs", self.inputs.iter().map(|(name, value)| (&**name, vec![format!("default {value}")])))?;
        section(f, "disturbances", single(&self.disturbances))?;
        section(f, "defines", single(&self.defines))?;
        section(f, "functions", single(&self.functions))?;
        section(f, "plant", single(&self.plant))?;
        section(f, "leaves", keyed(&self.leaves))?;
        section(f, "checks", keyed(&self.checks))
    }
}

impl ModelOutline {
    /// An array parameter row by row, or its shape alone if it is large.
    fn rows(&self, name: &str, shape: &[usize]) -> Vec<String> {
        let element = |at| self.params.get(&format!("{name}{}", tensor::subscript(shape, at))).as_ref().map(reading);
        match (0..shape.iter().product()).map(element).collect::<Option<Vec<_>>>() {
            Some(elements) if shape.len() <= 2 => {
                elements.chunks(shape[shape.len() - 1]).map(|row| format!("[{}]", row.join(", "))).collect()
            }
            _ => vec![tensor::describe(shape)],
        }
    }
}

impl fmt::Display for VariableOutline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let reading = |value: &Value| {
            self.words.iter().find(|word| word.0 == *value).map_or_else(|| reading(value), |word| word.1.clone())
        };
        self.range.iter().try_for_each(|[lo, hi]| write!(f, "[{}, {}]", number(*lo), number(*hi)))?;
        for values in self.values.iter() {
            write!(f, "{{{}}}", values.iter().map(reading).collect::<Vec<_>>().join(", "))?;
        }
        self.unit.iter().try_for_each(|unit| write!(f, " {unit}"))?;
        if let Some(weights) = &self.weights {
            write!(f, ", with probabilities {}", weights.iter().copied().map(number).collect::<Vec<_>>().join(", "))?;
        }
        if let Some([mean, deviation]) = self.normal {
            write!(f, ", normal with mean {} and deviation {}", number(mean), number(deviation))?;
        }
        f.write_str(if self.wrap { ", wraps" } else { "" })?;
        f.write_str(if self.clamp { ", clamped" } else { "" })?;
        self.start.iter().try_for_each(|start| write!(f, ", starts at {}", reading(start)))
    }
}

fn reading(value: &Value) -> String {
    match value {
        Value::Number(value) => number(*value),
        Value::Bool(value) => value.to_string(),
    }
}

fn single(items: &IndexMap<String, impl ToString>) -> impl Iterator<Item = (&str, Vec<String>)> {
    items.iter().map(|(name, item)| (&**name, vec![item.to_string()]))
}

fn keyed(items: &IndexMap<String, IndexMap<String, String>>) -> impl Iterator<Item = (&str, Vec<String>)> {
    items.iter().map(|(name, keys)| (&**name, keys.iter().map(|(key, value)| format!("{key}: {value}")).collect()))
}

/// A heading, then each name with its lines beside it. An empty section is left out.
fn section<'a>(
    f: &mut fmt::Formatter<'_>,
    heading: &str,
    items: impl Iterator<Item = (&'a str, Vec<String>)>,
) -> fmt::Result {
    let items: Vec<_> = items.collect();
    let Some(width) = items.iter().map(|(name, _)| name.chars().count().min(WIDEST_ALIGNED_NAME)).max() else {
        return Ok(());
    };
    writeln!(f, "\n{heading}")?;
    for (name, lines) in items {
        if lines.is_empty() {
            writeln!(f, "  {name}")?;
        }
        for (position, line) in lines.iter().enumerate() {
            let (name, words) = (if position == 0 { name } else { "" }, line.split_whitespace().collect::<Vec<_>>());
            writeln!(f, "  {name:width$}  {}", words.join(" "))?;
        }
    }
    Ok(())
}
