//! Tables with one summary in each row.

use std::fmt;

use super::text::{count, number, percent, table};
use crate::analysis::compare::Switching;
use crate::analysis::map::Summary;

/// A title and the cells under it.
pub struct Column(Vec<String>);

impl Column {
    pub fn new(title: &str, cells: impl Iterator<Item = String>) -> Self {
        Self([title.to_owned()].into_iter().chain(cells).collect())
    }
}

fn optional(value: Option<f64>) -> String {
    value.map_or_else(|| "–".to_owned(), number)
}

/// The figures of the summaries, without the columns that would say nothing.
pub fn summary_columns(rows: &[&Summary]) -> Vec<Column> {
    type Count = fn(&Summary) -> u64;
    type Measure = fn(&Summary) -> Option<f64>;
    let share =
        |title, runs: Count| Column::new(title, rows.iter().map(|row| percent(runs(row) as f64 / row.points as f64)));
    let share_if_any = |title, runs: Count| rows.iter().any(|row| runs(row) > 0).then(|| share(title, runs));
    let measure = |title, value: Measure| {
        let cells = rows.iter().map(|row| optional(value(row)));
        rows.iter().any(|row| value(row).is_some()).then(|| Column::new(title, cells))
    };
    let violated = Column::new("violated", rows.iter().map(|row| count(row.violated.unwrap_or(0))));
    let has_outcomes = !rows.iter().all(|row| row.only_runs());
    let columns = [
        has_outcomes.then(|| share("success", |row| row.outcomes.success)),
        share_if_any("failure", |row| row.outcomes.failure),
        share_if_any("running", |row| row.outcomes.running).filter(|_| has_outcomes),
        share_if_any("diverged", |row| row.outcomes.diverged),
        measure("τ (s)", |row| row.tau),
        measure("mean (s)", |row| row.mean_time),
        rows.iter().any(|row| row.violated.is_some()).then_some(violated),
        share_if_any("undecided", |row| row.undecided.unwrap_or(0)),
        measure("margin", |row| row.margin),
    ];
    columns.into_iter().flatten().collect()
}

pub fn switching_columns(rows: &[Switching]) -> Vec<Column> {
    let mut columns = vec![Column::new("switches", rows.iter().map(|row| format!("{:.1}", row.mean_switches)))];
    if rows.iter().any(|row| row.min_dwell.is_some()) {
        columns.push(Column::new("dwell (s)", rows.iter().map(|row| optional(row.min_dwell))));
    }
    columns
}

pub fn write_columns(f: &mut fmt::Formatter<'_>, columns: &[Column]) -> fmt::Result {
    let row = |at: usize| columns.iter().map(|column| column.0[at].clone()).collect();
    table(f, &(0..columns[0].0.len()).map(row).collect::<Vec<_>>())
}
