//! Findings as a compiler would show them.

mod sarif;

use std::fmt;

use annotate_snippets::Level;

use crate::analysis::lint::{LintFinding, LintLevel, LintReport, LintStep};

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

impl LintStep {
    fn text(&self) -> String {
        let verb = match self.event {
            "succeeded" => "succeeds",
            "failed" => "fails",
            "halted" => "is halted",
            _ => "runs",
        };
        format!("{} {verb}", self.node)
    }
}

impl LintFinding {
    /// A line for each tick of the witness.
    pub(super) fn run(&self) -> Vec<String> {
        let tick = |steps: &[LintStep]| {
            format!("tick {}: {}", steps[0].tick, Vec::from_iter(steps.iter().map(LintStep::text)).join(", "))
        };
        self.witness.chunk_by(|a, b| a.tick == b.tick).map(tick).collect()
    }
}

impl fmt::Display for LintFinding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let level = match self.level {
            LintLevel::Error => Level::ERROR,
            LintLevel::Warning => Level::WARNING,
            LintLevel::Note => Level::NOTE,
        };
        let run = (!self.witness.is_empty()).then(|| self.run().join("\n"));
        f.write_str(&self.source.report(level, Some(self.rule), run.as_deref()))
    }
}

impl LintReport {
    /// As in `1 error, 2 notes`.
    pub(super) fn tally(&self) -> String {
        let levels = [(LintLevel::Error, "error"), (LintLevel::Warning, "warning"), (LintLevel::Note, "note")];
        let counts = levels.into_iter().filter(|each| self.count(each.0) > 0);
        let mut parts: Vec<String> = counts.map(|(level, noun)| counted(self.count(level), noun)).collect();
        if !self.complete {
            parts.push("but the search was cut short, so there may be more".to_owned());
        }
        match (&parts[..], self.findings.is_empty()) {
            ([], _) => "no findings".to_owned(),
            (_, true) => format!("nothing reported, {}", parts.join(", ")),
            _ => parts.join(", "),
        }
    }
}

impl fmt::Display for LintReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.findings.iter().try_for_each(|finding| writeln!(f, "{finding}\n"))?;
        writeln!(f, "{}: {}", counted(self.files.len(), "file"), self.tally())
    }
}
