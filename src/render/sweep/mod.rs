//! A sweep as a table, a CSV file and a picture.

mod figure;

use std::fmt;

use super::OutputFile;
use super::columns::{self, TextColumn, contrast_columns, summary_columns, switching_columns};
use super::text::{CHECK_TRIES_MORE, count, table};
use crate::analysis::check::Verdict;
use crate::analysis::sweep::{Sweep, SweepRow, VerdictFlip};
use crate::model::Value;

impl Sweep {
    /// `sweep.csv`, `sweep.png` and `sweep.svg`.
    pub fn files(&self) -> Vec<OutputFile> {
        let mut files = vec![self.csv()];
        files.extend(OutputFile::pictures("sweep", &self.figure()));
        files
    }

    fn csv(&self) -> OutputFile {
        // A parameter keeps its name, so a column of ours gives way to it.
        let own =
            |name: &str| if self.rows[0].params.get(name).is_some() { format!("row:{name}") } else { name.into() };
        let titles = csv_cells(&self.rows[0]).into_iter().map(|cell| own(cell.0));
        let header = self.axes.iter().map(|axis| axis.param.clone()).chain(titles).collect();
        let row = |row: &SweepRow| {
            let params = row.params.iter().map(|param| param.1.to_string());
            params.chain(csv_cells(row).into_iter().map(|cell| cell.1)).collect()
        };
        OutputFile::csv("sweep", [header].into_iter().chain(self.rows.iter().map(row)))
    }

    fn heading(&self) -> String {
        let params: Vec<&str> = self.axes.iter().map(|axis| axis.param.as_str()).collect();
        let check = self.rows[0].summary.check.as_ref().map(|check| format!(", under check {check}"));
        format!("Tree {} against {}{}", self.tree, params.join(" and "), check.unwrap_or_default())
    }

    /// The starts of a row, whose number a check's `from` can vary.
    fn starts(&self) -> String {
        let points = || self.rows.iter().map(|row| row.summary.points);
        let seed = self.rows[0].summary.seed.map(|seed| format!(", with seed {seed}")).unwrap_or_default();
        let runs = self.rows[0].summary.runs.map(|runs| format!(" with {} runs each", count(runs)));
        let seed = runs.unwrap_or_default() + &seed;
        match (points().min().unwrap_or(0), points().max().unwrap_or(0)) {
            (1, 1) => format!("1 start{seed}"),
            (fewest, most) if fewest == most => format!("{} starts{seed}", count(most)),
            (fewest, most) => format!("{} to {} starts{seed}", count(fewest), count(most)),
        }
    }
}

fn csv_cells(SweepRow { summary, switching, verdict, difference, .. }: &SweepRow) -> Vec<(&'static str, String)> {
    fn optional(value: Option<impl ToString>) -> String {
        value.map(|value| value.to_string()).unwrap_or_default()
    }
    let mut cells = vec![
        ("points", summary.points.to_string()),
        ("success", summary.outcomes.success.to_string()),
        ("failure", summary.outcomes.failure.to_string()),
        ("running", summary.outcomes.running.to_string()),
        ("diverged", summary.outcomes.diverged.to_string()),
        ("success_fraction", summary.success_fraction.to_string()),
        ("tau", optional(summary.tau)),
        ("mean_time", optional(summary.mean_time)),
        ("mean_switches", switching.mean_switches.to_string()),
        ("max_switches", switching.max_switches.to_string()),
        ("min_dwell", optional(switching.min_dwell)),
    ];
    if summary.check.is_some() {
        cells.extend([("violated", optional(summary.violated)), ("undecided", optional(summary.undecided))]);
        cells.extend([("margin", optional(summary.margin)), ("verdict", optional(*verdict))]);
    }
    if let Some(runs) = summary.runs {
        let (success, time) = (difference.map(|each| each.success), difference.and_then(|each| each.mean_time));
        let exact = summary.solution.as_ref();
        cells.extend([
            ("runs", runs.to_string()),
            ("success_difference", optional(success.map(|each| each.estimate))),
            ("success_difference_lo", optional(success.map(|each| each.lo))),
            ("success_difference_hi", optional(success.map(|each| each.hi))),
            ("mean_time_difference", optional(time.map(|each| each.estimate))),
            ("mean_time_difference_lo", optional(time.map(|each| each.lo))),
            ("mean_time_difference_hi", optional(time.map(|each| each.hi))),
            ("exact_success", optional(exact.map(|exact| exact.success))),
            ("exact_mean_time", optional(exact.and_then(|exact| exact.mean_time))),
        ]);
    }
    cells
}

/// With digits enough to tell the two sides of a flip apart.
fn reading(value: Value) -> String {
    match value {
        Value::Number(value) => format!("{value:.7e}").parse().unwrap_or(value).to_string(),
        boolean => boolean.to_string(),
    }
}

impl fmt::Display for VerdictFlip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ([before, after], [from, to]) = (self.verdicts, self.between.map(reading));
        write!(f, "{before} at {} = {from}, {after} at {to}", self.param)?;
        self.held.iter().try_for_each(|(name, value)| write!(f, ", where {name} = {}", reading(value)))
    }
}

impl fmt::Display for Sweep {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rows = || self.rows.iter();
        let param = |name: &str| TextColumn::new(name, rows().filter_map(|row| row.params.get(name)).map(reading));
        let mut columns: Vec<TextColumn> = self.axes.iter().map(|axis| param(&axis.param)).collect();
        columns.extend(summary_columns(&rows().map(|row| &row.summary).collect::<Vec<_>>()));
        columns.extend(switching_columns(&rows().map(|row| row.switching).collect::<Vec<_>>()));
        columns.extend(contrast_columns(&rows().map(|row| row.difference.as_ref()).collect::<Vec<_>>()));
        let verdicts = rows().map(|row| row.verdict.map(|verdict| verdict.to_string()).unwrap_or_default());
        columns.extend(self.flips.as_ref().map(|_| TextColumn::new("verdict", verdicts)));
        writeln!(f, "{}, each row from {}:\n", self.heading(), self.starts())?;
        table(f, &columns::rows(&columns))?;
        if rows().any(|row| row.difference.is_some()) {
            writeln!(f, "\nEvery row gets the same draws. Δ is against the first, with its 95 % interval.")?;
        }
        self.rows[0].summary.note.iter().try_for_each(|note| writeln!(f, "\n{note}."))?;
        if rows().any(|row| row.verdict == Some(Verdict::Refuted) && row.summary.violated == Some(0)) {
            writeln!(
                f,
                "\nA row can be refuted although none of its own runs violates the check.\n{CHECK_TRIES_MORE}"
            )?;
        }
        match (self.flips.as_deref(), self.rows[0].verdict) {
            (Some([]), Some(verdict)) => writeln!(f, "\nThe check is {verdict} in every row."),
            (Some(flips), _) => {
                writeln!(f, "\nThe verdict flips:")?;
                flips.iter().try_for_each(|flip| writeln!(f, "  {flip}"))
            }
            (None, _) => Ok(()),
        }
    }
}
