//! The summary of a map, in a few lines.

use std::fmt;

use indexmap::IndexMap;

use crate::analysis::map::{LongerRuns, Map, Summary};
use crate::render::plane::listed;
use crate::render::text::{CHECK_TRIES_MORE, count, number, percent};

impl fmt::Display for Map {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.summary.fmt(f)
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (tree, starts) = (&self.tree, some(self.points, "start"));
        if let Some(runs) = self.runs.filter(|_| self.can_finish) {
            let (share, each) = (percent(self.success_fraction), if self.points == 1 { "" } else { "each of " });
            write!(f, "Tree `{tree}` succeeds in {share} of {} from {each}{starts}", some(runs, "run"))?;
        } else if self.can_finish {
            write!(f, "Tree `{tree}` succeeds from {} of {starts}", percent(self.success_fraction))?;
        } else {
            write!(f, "Tree `{tree}` was run for {} s from {starts}", number(self.horizon))?;
        }
        if let Some([lo, hi]) = self.success_interval.filter(|_| self.can_finish) {
            write!(f, " (95 % confidence: {} to {})", percent(lo), percent(hi))?;
        }
        self.seed.iter().try_for_each(|seed| write!(f, ", with disturbances from seed {seed}"))?;
        writeln!(f, ".")?;
        self.write_outcomes(f)?;
        if let Some(longer) = &self.longer_runs {
            writeln!(f, "{longer}")?;
        }
        if let Some(start) = self.slowest.as_ref().filter(|start| start.iter().next().is_some()) {
            writeln!(f, "Slowest start: {start}")?;
        }
        if !self.never_acted.is_empty() {
            writeln!(f, "Never acted: {}", listed(&self.never_acted))?;
        }
        self.note.iter().try_for_each(|note| writeln!(f, "{note}."))?;
        self.solution.iter().try_for_each(|solution| writeln!(f, "Solved exactly: {solution}."))?;
        self.write_check(f)
    }
}

impl Summary {
    /// Whether the outcomes say nothing, because the tree is built to run for ever and does.
    pub(in crate::render) fn only_runs(&self) -> bool {
        !self.can_finish && self.outcomes.diverged == 0
    }

    fn write_outcomes(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let times = self
            .tau
            .zip(self.mean_time)
            .map(|(tau, mean)| format!("after {} s at worst, {} s on average", number(tau), number(mean)));
        let (cycling, horizon) = (self.cycling, number(self.horizon));
        let running = match self.outcomes.running - cycling {
            _ if !self.can_finish => "the tree has no way to finish: its root is always Running".to_owned(),
            0 => "stuck in a cycle".to_owned(),
            _ if cycling == 0 => format!("not finished after {horizon} s"),
            others => format!("{} stuck in a cycle, {} not finished after {horizon} s", count(cycling), count(others)),
        };
        let rows = [
            ("success", self.outcomes.success, times.unwrap_or_default()),
            ("failure", self.outcomes.failure, format!("ended by {}", causes(&self.failed_by))),
            ("running", self.outcomes.running, running),
            ("diverged", self.outcomes.diverged, causes(&self.diverged_by)),
        ];
        let width = count(self.outcomes.total()).len();
        for (outcome, runs, detail) in rows.into_iter().filter(|row| row.1 > 0) {
            writeln!(f, "  {outcome:8}  {:>width$}  {:>7}  {detail}", count(runs), self.share(runs))?;
        }
        Ok(())
    }

    fn write_check(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Some(check), Some(violated)) = (&self.check, self.violated) else { return Ok(()) };
        match (violated, self.violated_successes.unwrap_or(0)) {
            (0, _) => write!(f, "Check `{check}` is violated in none of these runs, which is no proof")?,
            (_, successes) => {
                write!(f, "Check `{check}` is violated in {} ({})", some(violated, "run"), self.share(violated))?;
                if successes > 0 {
                    write!(f, "; the tree succeeds in {} of them all the same", count(successes))?;
                }
            }
        }
        writeln!(f, ".")?;
        if let Some(undecided) = self.undecided.filter(|runs| *runs > 0) {
            writeln!(f, "  undecided at the horizon: {}", some(undecided, "run"))?;
        }
        match (self.margin.filter(|margin| margin.is_finite()), &self.worst) {
            (Some(margin), Some(start)) => writeln!(f, "  least margin {}, from {start}", number(margin))?,
            (None, Some(start)) if violated > 0 => writeln!(f, "  such as from {start}")?,
            _ => {}
        }
        if violated == 0 { writeln!(f, "{CHECK_TRIES_MORE}") } else { Ok(()) }
    }

    fn share(&self, runs: u64) -> String {
        percent(runs as f64 / self.outcomes.total() as f64)
    }
}

impl fmt::Display for LongerRuns {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ends = &self.outcomes;
        let fates = [
            (ends.success, "only slow to succeed"),
            (ends.failure, "slow to fail"),
            (ends.diverged, "diverged"),
            (self.cycling, "stuck in a cycle"),
            (ends.running - self.cycling, "still running"),
        ];
        let fates = fates.into_iter().filter(|fate| fate.0 > 0).map(|(runs, fate)| format!("{runs} {fate}"));
        let runs = some(ends.total(), "unfinished run");
        write!(f, "Of {runs} followed up to {} s: {}.", number(self.horizon), fates.collect::<Vec<_>>().join(", "))
    }
}

fn some(how_many: u64, noun: &str) -> String {
    format!("{} {noun}{}", count(how_many), if how_many == 1 { "" } else { "s" })
}

/// The only cause, or each with its count.
fn causes(counts: &IndexMap<String, u64>) -> String {
    let each = |(cause, runs): (&String, &u64)| {
        if counts.len() == 1 { cause.clone() } else { format!("{cause} ({})", count(*runs)) }
    };
    listed(&counts.iter().map(each).collect::<Vec<_>>())
}
