//! Numbers, states and tables for people to read.

use std::fmt;

use crate::model::{State, Value};

/// Why runs that all keep a claim can belong to a check that is refuted.
pub const CHECK_TRIES_MORE: &str =
    "A verdict also tries the edges of the starts, and searches for the worst disturbances.";

/// A number to five significant digits, with no trailing zeros.
pub fn number(value: f64) -> String {
    let rounded: f64 = format!("{value:.4e}").parse().unwrap_or(value);
    if rounded == 0.0 {
        "0".to_owned()
    } else if (1e-4..1e9).contains(&rounded.abs()) || !rounded.is_finite() {
        rounded.to_string()
    } else {
        format!("{rounded:e}")
    }
}

/// The value of a variable, which may be a boolean.
pub fn reading(value: f64, boolean: bool) -> String {
    if boolean { (value != 0.0).to_string() } else { number(value) }
}

/// A share as a percentage that reads 0 or 100 only when it is exactly that.
pub fn percent(share: f64) -> String {
    match share * 100.0 {
        percent if percent == 0.0 || percent == 100.0 => format!("{percent} %"),
        percent if percent < 0.01 => "< 0.01 %".to_owned(),
        percent if percent > 99.99 => "> 99.99 %".to_owned(),
        percent if !(0.1..=99.9).contains(&percent) => format!("{percent:.2} %"),
        percent => format!("{percent:.1} %"),
    }
}

/// A count with its thousands set apart.
pub fn count(count: u64) -> String {
    if count < 1000 { count.to_string() } else { format!("{},{:03}", self::count(count / 1000), count % 1000) }
}

/// A label, and its text wrapped beside it. No line ends within `name = value`.
pub fn entry(f: &mut fmt::Formatter<'_>, mut label: &str, text: &str) -> fmt::Result {
    const WIDTH: usize = 88;
    let words: Vec<&str> = text.split_whitespace().collect();
    let mut line = String::new();
    for phrase in words.chunk_by(|a, b| *a == "=" || *b == "=").map(|words| words.join(" ")) {
        if !line.is_empty() && line.chars().count() + phrase.chars().count() > WIDTH {
            writeln!(f, "  {:<8}{}", std::mem::take(&mut label), std::mem::take(&mut line))?;
        }
        line.extend([" ", &phrase]);
    }
    writeln!(f, "  {label:<8}{line}")
}

/// Rows in columns. The first column is flush left, and the others are flush right.
pub fn table(f: &mut fmt::Formatter<'_>, rows: &[Vec<String>]) -> fmt::Result {
    let width = |column: usize| {
        rows.iter().filter_map(|row| row.get(column)).map(|cell| cell.chars().count()).max().unwrap_or(0)
    };
    let widths: Vec<usize> =
        (0..rows.iter().map(Vec::len).max().unwrap_or(0)).map(|column| width(column).min(200)).collect();
    for row in rows {
        let cell = |(column, (cell, width)): (usize, (&String, &usize))| {
            if column == 0 { format!("{cell:<width$}") } else { format!("{cell:>width$}") }
        };
        writeln!(f, "{}", row.iter().zip(&widths).enumerate().map(cell).collect::<Vec<_>>().join("  ").trim_end())?;
    }
    Ok(())
}

/// As in `x = 0.5, docked = true`, rounded for reading.
impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let each = |(name, value): (&str, Value)| match value {
            Value::Number(value) => format!("{name} = {}", number(value)),
            Value::Bool(value) => format!("{name} = {value}"),
        };
        let text = self.iter().map(each).collect::<Vec<_>>().join(", ");
        // A sentence about a model with no variables must not be left with a gap.
        f.write_str(if text.is_empty() { "the only state" } else { &text })
    }
}
