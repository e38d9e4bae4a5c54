//! A recorded run as text, a table and a picture.

mod figure;
mod plane;
mod sets;
mod timeline;

use std::fmt;

use super::OutputFile;
use super::text::{count, entry, number, reading};
use crate::analysis::Outcome;
use crate::analysis::simulate::{Column, Trace};
use crate::caller::CallOption;
use crate::error::{Error, Result};
use crate::limits;
use crate::model::{Status, Value};

impl Trace {
    /// `trace.csv`, `trace.png` and `trace.svg`. It is an error if the table would be too large.
    pub fn files(&self) -> Result<Vec<OutputFile>> {
        let mut files = vec![self.csv()?];
        files.extend(OutputFile::pictures("trace", &self.figure()));
        Ok(files)
    }

    fn csv(&self) -> Result<OutputFile> {
        let recording = &self.recording;
        let tables = [&recording.states, &recording.inputs, &recording.disturbances];
        let variables = || tables.iter().flat_map(|table| &table.columns).map(|column| column.name.clone());
        // A variable keeps its name, so a column of ours gives way to it.
        let own = |name: &str| if variables().any(|each| each == name) { format!("run:{name}") } else { name.into() };
        let mut header = vec![own("time")];
        header.extend(variables().chain([own("acting")]));
        header.extend(recording.nodes.iter().map(|node| format!("status:{}", node.name)));
        if header.len() as u64 * self.ticks > limits::TRACE_CELLS {
            let error = format!("trace.csv would have more than {} cells, which is the limit", limits::TRACE_CELLS);
            return Err(Error::new(error).advise("give a shorter", CallOption::Horizon));
        }
        let cell = |(column, value): (&Column, &f64)| match Value::new(*value, column.boolean && !value.is_nan()) {
            Value::Number(value) => format!("{value:?}"),
            boolean => boolean.to_string(),
        };
        let row = |tick| {
            let mut row = vec![recording.clock.seconds(tick).to_string()];
            row.extend(tables.iter().flat_map(|table| table.columns.iter().zip(table.row(tick))).map(cell));
            row.push(recording.leaf_names(recording.acting.at(tick)));
            row.extend(recording.nodes.iter().map(|node| node.statuses.at(tick).map_or("", status_name).to_owned()));
            row
        };
        Ok(OutputFile::csv("trace", [header].into_iter().chain((0..=self.ticks).map(row))))
    }

    /// How the run ended, as in "succeeds at 1.2 s".
    fn ending(&self) -> String {
        let time = number(self.recording.finished.map_or(self.time, |tick| self.recording.clock.seconds(tick)));
        let reason = self.reason.as_deref().unwrap_or_default();
        match self.outcome {
            Outcome::Success => format!("succeeds at {time} s"),
            Outcome::Failure => format!("fails at {time} s, because {reason} fails"),
            Outcome::Running => format!("is still running at {time} s"),
            Outcome::Diverged => format!("diverges at {time} s: {reason}"),
        }
    }

    /// The disturbances, if there are any and they keep their values throughout.
    fn steady_disturbances(&self) -> Option<String> {
        let table = &self.recording.disturbances;
        let each = |(column, value): (&Column, &f64)| format!("{} = {}", column.name, reading(*value, column.boolean));
        let is_steady = !table.columns.is_empty() && (0..=self.ticks).all(|tick| table.row(tick) == table.row(0));
        is_steady.then(|| table.columns.iter().zip(table.row(0)).map(each).collect::<Vec<_>>().join(", "))
    }

    fn write_stretches(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN_AT_EACH_END: usize = 6;
        let recording = &self.recording;
        let stretches = &recording.acting.0;
        let hidden = SHOWN_AT_EACH_END..stretches.len().saturating_sub(SHOWN_AT_EACH_END);
        let is_hidden = |index: usize| hidden.len() > 1 && hidden.contains(&index);
        let mut rows = vec![["from".to_owned(), "ticks".to_owned(), "acting".to_owned()]];
        for (index, (ticks, leaves)) in stretches.iter().enumerate() {
            if !is_hidden(index) {
                let names = if leaves.is_empty() { "(no leaf)".to_owned() } else { recording.leaf_names(leaves) };
                let from = format!("{} s", number(recording.clock.seconds(ticks.start)));
                rows.push([from, count(ticks.end - ticks.start), names]);
            } else if index == hidden.start {
                rows.push([String::new(), String::new(), format!("… {} more", count(hidden.len() as u64))]);
            }
        }
        let [first, second] = [0, 1].map(|column| rows.iter().map(|row| row[column].len()).max().unwrap_or(0));
        rows.iter().try_for_each(|[from, ticks, names]| writeln!(f, "  {from:>first$}  {ticks:>second$}  {names}"))
    }
}

fn status_name(status: Status) -> &'static str {
    match status {
        Status::Success => "success",
        Status::Failure => "failure",
        Status::Running => "running",
    }
}

impl fmt::Display for Trace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "Tree {} {}.", self.tree, self.ending())?;
        if let Some(replay) = &self.replay {
            let verb = if replay.reproduced { "breaks" } else { "does not break" };
            writeln!(f, "The witness {verb} the check {}.", replay.check)?;
            entry(f, "witness", &replay.account)?;
        }
        let has_state = self.start.iter().next().is_some();
        has_state.then_some(&self.start).iter().try_for_each(|state| entry(f, "start", &state.to_string()))?;
        self.steady_disturbances().iter().try_for_each(|values| entry(f, "under", values))?;
        has_state.then_some(&self.final_state).iter().try_for_each(|state| entry(f, "final", &state.to_string()))?;
        entry(f, "ticks", &format!("0 to {} ({} s)", count(self.ticks), number(self.time)))?;
        entry(f, "switches", &count(self.switches))?;
        writeln!(f)?;
        self.write_stretches(f)
    }
}
