//! The chattering test as text and as a picture.

mod figure;

use std::fmt;

use super::OutputFile;
use super::text::{count, number, table};
use crate::analysis::chatter::{Chatter, SwitchingBoundary};

impl Chatter {
    /// `chatter.png` and `chatter.svg`.
    pub fn files(&self) -> Vec<OutputFile> {
        OutputFile::pictures("chatter", &self.figure())
    }

    fn write_boundaries(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const MOST_ROWS: usize = 20;
        let between = |boundary: &SwitchingBoundary| boundary.between.join(" | ");
        let row = |each: &&SwitchingBoundary| {
            let counts = [each.points, each.crossing, each.chattering, each.repelling, each.undecided];
            std::iter::once(between(each)).chain(counts.map(count)).collect()
        };
        let mut shown: Vec<&SwitchingBoundary> = self.boundaries.iter().collect();
        shown.sort_by_key(|boundary| boundary.chattering == 0);
        let hidden = shown.split_off(shown.len().min(MOST_ROWS));
        let header = ["boundary", "points", "crossing", "chattering", "repelling", "undecided"].map(String::from);
        table(f, &std::iter::once(header.to_vec()).chain(shown.iter().map(row)).collect::<Vec<_>>())?;
        if !hidden.is_empty() {
            let chattering = hidden.iter().filter(|boundary| boundary.chattering > 0).count();
            writeln!(
                f,
                "… and {} more, {chattering} of them with chattering points; the JSON lists all",
                hidden.len()
            )?;
        }
        writeln!(f)?;
        for boundary in shown {
            if let (Some(witness), Some(lambda)) = (&boundary.witness, boundary.lambda) {
                let [first, second] = lambda.map(number);
                writeln!(f, "{} chatters at {witness}: λ1 = {first}, λ2 = {second}.", between(boundary))?;
            }
        }
        if !self.has_chattering_point() {
            writeln!(f, "No sampled point of a boundary chatters.")?;
        }
        if self.boundaries.iter().any(|boundary| boundary.undecided > 0) {
            writeln!(f, "Undecided: a field runs along the boundary (λ = 0), or the boundary has no normal there.")?;
        }
        Ok(())
    }

    fn has_chattering_point(&self) -> bool {
        self.boundaries.iter().any(|boundary| boundary.chattering > 0)
    }

    fn write_runs(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let runs = if self.runs == 1 { "1 run".to_owned() } else { format!("{} runs", count(self.runs)) };
        writeln!(f, "Measured in {runs} at Δt = {} s:", number(self.dt))?;
        writeln!(f, "  switches       at most {}, mean {}", count(self.max_switches), number(self.mean_switches))?;
        let Some((dwell, rest)) = self.min_dwell.zip(self.shortest_rest.as_ref()) else {
            return writeln!(f, "  shortest rest  none: no action stopped and then acted again");
        };
        let ticks = self.ticks(dwell);
        writeln!(
            f,
            "  shortest rest  {} s ({} tick{})",
            number(dwell),
            count(ticks),
            if ticks == 1 { "" } else { "s" }
        )?;
        write!(f, "                 {} acts again at {} s", rest.action, number(rest.time))?;
        if rest.start.iter().next().is_some() {
            write!(f, " in the run from {}", rest.start)?;
        }
        writeln!(f)
    }

    fn ticks(&self, seconds: f64) -> u64 {
        (seconds / self.dt).round() as u64
    }

    /// Says so where the test and the runs seem to disagree.
    fn write_disagreement(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // On a chattering boundary, the leaf with the weaker push rests for about one tick.
        const BRIEF: u64 = 3;
        match (self.has_chattering_point(), self.min_dwell.is_some_and(|dwell| self.ticks(dwell) <= BRIEF)) {
            (false, true) if self.not_applicable.is_none() => {
                writeln!(
                    f,
                    "\nThe λ test misses this: it speaks of short ticks, smooth boundaries and nominal disturbances."
                )
            }
            (true, false) => {
                writeln!(
                    f,
                    "\nNo action rests briefly: runs may not reach those points, or one tick may carry them clear."
                )
            }
            _ => Ok(()),
        }
    }
}

impl fmt::Display for Chatter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "Chattering in tree `{}` (sampled evidence)\n", self.tree)?;
        match &self.not_applicable {
            Some(reason) => writeln!(f, "The λ test does not apply: {reason}.")?,
            None if self.boundaries.is_empty() => writeln!(f, "No switching boundary was found.")?,
            None => self.write_boundaries(f)?,
        }
        writeln!(f)?;
        self.write_runs(f)?;
        self.write_disagreement(f)
    }
}
