//! Tables with one summary in each row.

use super::chance::chance;
use super::text::{count, number, percent};
use crate::analysis::compare::{Contrast, Estimate, Switching};
use crate::analysis::map::Summary;

/// A title and the cells under it.
pub struct TextColumn(Vec<String>);

impl TextColumn {
    pub fn new(title: &str, cells: impl Iterator<Item = String>) -> Self {
        Self([title.to_owned()].into_iter().chain(cells).collect())
    }
}

fn optional(value: Option<f64>) -> String {
    value.map_or_else(|| "–".to_owned(), number)
}

/// The figures of the summaries, without the columns that would say nothing.
pub fn summary_columns(rows: &[&Summary]) -> Vec<TextColumn> {
    type Count = fn(&Summary) -> u64;
    type Measure = fn(&Summary) -> Option<f64>;
    let share = |title, runs: Count| {
        TextColumn::new(title, rows.iter().map(|row| percent(runs(row) as f64 / row.outcomes.total() as f64)))
    };
    let share_if_any = |title, runs: Count| rows.iter().any(|row| runs(row) > 0).then(|| share(title, runs));
    let measure = |title, value: Measure| {
        let cells = rows.iter().map(|row| optional(value(row)));
        rows.iter().any(|row| value(row).is_some()).then(|| TextColumn::new(title, cells))
    };
    let violated = TextColumn::new("violated", rows.iter().map(|row| count(row.violated.unwrap_or(0))));
    let has_outcomes = !rows.iter().all(|row| row.only_runs());
    let columns = [
        has_outcomes.then(|| share("success", |row| row.outcomes.success)),
        share_if_any("failure", |row| row.outcomes.failure),
        share_if_any("running", |row| row.outcomes.running).filter(|_| has_outcomes),
        share_if_any("diverged", |row| row.outcomes.diverged),
        measure("τ (s)", |row| row.tau),
        measure("mean (s)", |row| row.mean_time),
        rows.iter().all(|row| row.solution.is_some()).then(|| {
            TextColumn::new(
                "exact success",
                rows.iter().flat_map(|row| &row.solution).map(|exact| chance(exact.success)),
            )
        }),
        measure("exact mean (s)", |row| row.solution.as_ref()?.mean_time),
        rows.iter().any(|row| row.violated.is_some()).then_some(violated),
        share_if_any("undecided", |row| row.undecided.unwrap_or(0)),
        measure("margin", |row| row.margin),
    ];
    columns.into_iter().flatten().collect()
}

/// Each row against the first, if the runs were drawn.
pub fn contrast_columns(rows: &[Option<&Contrast>]) -> Vec<TextColumn> {
    let column = |title, scale: f64, part: fn(&Contrast) -> Option<Estimate>| {
        let cell = |Estimate { estimate, lo, hi }: Estimate| {
            // The digits that the width of the interval leaves meaningful.
            let decimals = (1.0 - ((hi - lo) * scale).log10().floor()).clamp(0.0, 6.0) as usize;
            let [estimate, lo, hi] = [estimate, lo, hi].map(|value| value * scale + 0.0);
            format!("{estimate:+.decimals$} ({lo:+.decimals$} to {hi:+.decimals$})")
        };
        let cells = rows.iter().map(|row| row.and_then(part).map(cell).unwrap_or_default());
        rows.iter().any(|row| row.and_then(part).is_some()).then(|| TextColumn::new(title, cells))
    };
    let columns =
        [column("Δ success (%)", 100.0, |row| Some(row.success)), column("Δ mean (s)", 1.0, |row| row.mean_time)];
    columns.into_iter().flatten().collect()
}

pub fn switching_columns(rows: &[Switching]) -> Vec<TextColumn> {
    let mut columns = vec![TextColumn::new("switches", rows.iter().map(|row| format!("{:.1}", row.mean_switches)))];
    if rows.iter().any(|row| row.min_dwell.is_some()) {
        columns.push(TextColumn::new("dwell (s)", rows.iter().map(|row| optional(row.min_dwell))));
    }
    columns
}

/// The titles, and then the cells of each row.
pub fn rows(columns: &[TextColumn]) -> Vec<Vec<String>> {
    let row = |at: usize| columns.iter().map(|column| column.0[at].clone()).collect();
    (0..columns[0].0.len()).map(row).collect()
}
