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
        if !self.boundaries.is_empty() {
            table(f, &self.boundary_table())?;
            writeln!(f)?;
        }
        self.boundary_notes().iter().try_for_each(|note| writeln!(f, "{note}"))
    }

    /// The boundaries that are listed, those that chatter first, and the others.
    fn listed(&self) -> [Vec<&SwitchingBoundary>; 2] {
        const MOST_ROWS: usize = 20;
        let mut shown: Vec<&SwitchingBoundary> = self.boundaries.iter().collect();
        shown.sort_by_key(|boundary| boundary.chattering == 0);
        let hidden = shown.split_off(shown.len().min(MOST_ROWS));
        [shown, hidden]
    }

    pub(super) fn boundary_table(&self) -> Vec<Vec<String>> {
        let row = |each: &&SwitchingBoundary| {
            let counts = [each.points, each.crossing, each.chattering, each.repelling, each.undecided];
            std::iter::once(each.between.join(" | ")).chain(counts.map(count)).collect()
        };
        let header = ["boundary", "points", "crossing", "chattering", "repelling", "undecided"].map(String::from);
        std::iter::once(header.to_vec()).chain(self.listed()[0].iter().map(row)).collect()
    }

    /// What the λ test found, or why it found nothing.
    pub(super) fn boundary_notes(&self) -> Vec<String> {
        match &self.not_applicable {
            Some(reason) => return vec![format!("The λ test does not apply: {reason}.")],
            None if self.boundaries.is_empty() => return vec!["No switching boundary was found.".to_owned()],
            None => {}
        }
        let ([shown, hidden], mut notes) = (self.listed(), Vec::new());
        if !hidden.is_empty() {
            let chattering = hidden.iter().filter(|boundary| boundary.chattering > 0).count();
            notes.push(format!(
                "… and {} more, {chattering} of them with chattering points; the JSON lists all",
                hidden.len()
            ));
        }
        for boundary in shown {
            if let (Some(witness), Some(lambda)) = (&boundary.witness, boundary.lambda) {
                let ([first, second], between) = (lambda.map(number), boundary.between.join(" | "));
                notes.push(format!("{between} chatters at {witness}: λ1 = {first}, λ2 = {second}."));
            }
        }
        if !self.has_chattering_point() {
            notes.push("No sampled point of a boundary chatters.".to_owned());
        }
        if self.boundaries.iter().any(|boundary| boundary.undecided > 0) {
            notes.push(
                "Undecided: a field runs along the boundary (λ = 0), or the boundary has no normal there.".into(),
            );
        }
        notes
    }

    fn has_chattering_point(&self) -> bool {
        self.boundaries.iter().any(|boundary| boundary.chattering > 0)
    }

    pub(super) fn write_runs(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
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
    pub(super) fn write_disagreement(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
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
        self.write_boundaries(f)?;
        writeln!(f)?;
        self.write_runs(f)?;
        self.write_disagreement(f)
    }
}
