//! Warns where `once` or `since` sees an event that comes, within a tick, after the event that the claim is about.

use crate::analysis::simulate::{Log, LogEntry};
use crate::expr::{ExprId, Graph};
use crate::falsify::{Findings, Judge, Trial};
use crate::model::{Event, NamedEvent, NodeId, Observation};
use crate::progress::Progress;
use crate::tick::Environment;

/// The ticks of each sampled run that are looked at.
const LONGEST: u64 = 200;

/// An event of any of these nodes.
struct Watched<'a> {
    named: &'a NamedEvent,
    nodes: Vec<NodeId>,
}

/// The events in one argument of a `once` or a `since`.
struct Recalled<'a> {
    events: Vec<Watched<'a>>,
    /// Whether only the first of them in the run counts, as for `once`.
    is_once: bool,
}

fn which<'a>(watched: &[Watched<'a>], entry: &LogEntry) -> Option<&'a NamedEvent> {
    let LogEntry::Node(node, event) = entry else { return None };
    watched.iter().find(|each| each.named.0 == *event && each.nodes.contains(node)).map(|each| each.named)
}

impl<'a> Recalled<'a> {
    /// The first tick from `first` on in which one of `present` comes before all of these events, and the two.
    fn follows(&self, present: &[Watched<'a>], log: &Log, first: u64) -> Option<(u64, [&'a NamedEvent; 2])> {
        for (ticks, entries) in &log.ticks.0 {
            let Some(at) = entries.iter().position(|entry| which(&self.events, entry).is_some()) else { continue };
            let earlier = entries[..at].iter().find_map(|entry| which(present, entry));
            let tick = if self.is_once { ticks.start } else { ticks.start.max(first) };
            match earlier.zip(which(&self.events, &entries[at])) {
                Some(pair) if (first..ticks.end).contains(&tick) => return Some((tick, pair.into())),
                _ if self.is_once => return None,
                _ => {}
            }
        }
        None
    }
}

impl Judge<'_> {
    pub(super) fn warning_of_same_tick(&self, findings: &Findings, progress: &Progress) -> Option<String> {
        let obstacle = self.obligation.obstacle?;
        let (present, mut recalled) = (self.events_in(obstacle), Vec::new());
        for observation in self.observations_in(obstacle) {
            match *observation {
                // The claim minds the order itself.
                Observation::Before(..) => return None,
                Observation::Since(p, q) => recalled
                    .extend([p, q].map(|part| Recalled { events: self.events_in(part), is_once: p == Graph::TRUE })),
                _ => {}
            }
        }
        recalled.retain(|each| !each.events.is_empty());
        if present.is_empty() || recalled.is_empty() {
            return None;
        }
        let seen_in = |start: &[f64], environment: &dyn Fn(u64) -> Environment, [first, last]: [u64; 2]| {
            let log = Log::of(self.model, &self.check.tree, start, environment, last, progress).ok()?;
            recalled.iter().find_map(|each| each.follows(&present, &log, first))
        };
        let (tick, pair) = if let Some(found) = &findings.counterexample {
            seen_in(&found.start, &|tick| found.environment_at(tick), [found.ticks; 2])?
        } else {
            let nominal = findings.spread.first().map(|start| Trial::nominal(self.model, start.clone()));
            let worst = findings.worst[0].iter().map(|(score, run)| (run, score.ticks));
            // Unless the claim outlasts the tree, only the hunt knows where a run ends.
            let nominal_end = if self.obligation.outlasts_tree { self.length } else { 0 };
            nominal.iter().map(|run| (run, nominal_end)).chain(worst).find_map(|(run, last)| {
                seen_in(&run.start, &|tick| run.environment_at(self.model, tick), [0, last.min(LONGEST)])
            })?
        };
        let [earlier, later] = pair.map(|(event, name)| format!("{}({name})", Event::function(*event)));
        Some(format!(
            "at {} s of a run, `{later}` comes after `{earlier}` within one tick, and `once` and `since` count it all \
             the same. To order the events of a tick, use `before`",
            self.model.clock().seconds(tick)
        ))
    }

    /// Those that the expression reads itself, and not through the past.
    fn observations_in(&self, expression: ExprId) -> impl Iterator<Item = &Observation> {
        let read = self.model.graph().slots_read([expression]);
        read.into_iter().filter_map(|slot| self.model.0.scope.observations.of(slot))
    }

    fn events_in(&self, expression: ExprId) -> Vec<Watched<'_>> {
        let watched = self.observations_in(expression).filter_map(|observation| match observation {
            Observation::Happened(named) => Some(Watched { named, nodes: self.check.tree.called(&named.1) }),
            _ => None,
        });
        watched.collect()
    }
}
