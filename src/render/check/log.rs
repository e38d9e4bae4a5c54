//! A witness's log as text.

use crate::analysis::check::{Witness, WitnessEvent};
use crate::render::text::count;

/// The first and the last lines that are printed. The witness's file has all.
const SHOWN: [usize; 2] = [16, 24];

impl WitnessEvent {
    /// As in `Drive (line 12) is halted`.
    pub(in crate::render) fn phrase(&self) -> String {
        let node =
            self.node.as_ref().map(|node| self.line.map_or(node.clone(), |line| format!("{node} (line {line})")));
        match (node, &self.set) {
            (Some(node), Some([entry, value])) => format!("{node} sets {entry} = {value}"),
            (None, Some([entry, value])) => format!("{entry} = {value}"),
            (node, None) => {
                let verb = match self.event.as_str() {
                    "started" => "starts",
                    "running" => "is still running",
                    "succeeded" => "succeeds",
                    "failed" => "fails",
                    "halted" => "is halted",
                    other => other,
                };
                format!("{} {verb}", node.unwrap_or_default())
            }
        }
    }
}

impl Witness {
    /// A line for each event, with its time where that is new.
    pub(super) fn log(&self) -> String {
        let [first, last] = SHOWN;
        let hidden = Some(first..self.events.len().saturating_sub(last)).filter(|hidden| hidden.len() > 1);
        let (mut lines, mut tick) = (Vec::new(), None);
        for (at, event) in self.events.iter().enumerate() {
            match &hidden {
                Some(hidden) if at == hidden.start => {
                    lines.push((String::new(), format!("… {} more events …", count(hidden.len() as u64))));
                    tick = None;
                }
                Some(hidden) if hidden.contains(&at) => {}
                _ if tick.replace(event.tick) == Some(event.tick) => lines.push((String::new(), event.phrase())),
                _ => lines.push((format!("{} s", event.time), event.phrase())),
            }
        }
        let width = lines.iter().map(|line| line.0.len()).max().unwrap_or(0);
        let line = |(time, text): &(String, String)| format!("{time:<width$}  {}", text.replace(char::is_control, " "));
        lines.iter().map(line).collect::<Vec<_>>().join("\n")
    }
}
