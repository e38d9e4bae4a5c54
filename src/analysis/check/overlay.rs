//! Records the run that a check shows, with what its picture needs.

use crate::analysis::simulate::{Length, Log, Overlay, ProofSets, Trace};
use crate::error::Result;
use crate::expr::Graph;
use crate::falsify::{Counterexample, Judge, Violation};
use crate::progress::Progress;
use crate::prove::finite::is_finite;
use crate::tick::Environment;

impl Judge<'_> {
    /// Records a counterexample, with what its picture needs.
    pub(super) fn record(&self, found: &Counterexample, progress: &Progress) -> Result<Trace> {
        self.record_run(&found.start, |tick| found.environment_at(tick), found.ticks, Some(&found.violation), progress)
    }

    pub(super) fn record_run(
        &self,
        start: &[f64],
        environment: impl Fn(u64) -> Environment,
        ticks: u64,
        violation: Option<&Violation>,
        progress: &Progress,
    ) -> Result<Trace> {
        let mut trace = self.tree.record(start, &environment, Length::Exactly(ticks), progress)?;
        trace.recording.overlay = Some(self.overlay(&trace, &environment, violation));
        if self.has_log() && (violation.is_some() || is_finite(&self.obligation)) {
            trace.recording.log =
                Some(Log::of(self.model, &self.check.tree, start, &environment, trace.ticks, progress)?);
        }
        Ok(trace)
    }

    fn overlay(
        &self,
        trace: &Trace,
        environment: &dyn Fn(u64) -> Environment,
        violation: Option<&Violation>,
    ) -> Overlay {
        let margins = self.margins(trace, environment);
        Overlay {
            predicate: if self.obligation.obstacle.is_some() { self.obstacle_text() } else { self.predicate_text() }
                .to_owned(),
            is_goal: self.obligation.goal.is_some() && self.obligation.obstacle.is_none(),
            sets: ProofSets::default(),
            condition: self.obligation.obstacle.or(self.obligation.goal),
            starts: self.check.region.clone(),
            margins,
            deadline: self.obligation.deadline.or(self.obligation.stays_from),
            cycle_from: if let Some(Violation::Repeats { from }) = violation { Some(*from) } else { None },
            neighbour: if let Some(Violation::Exposed { neighbour, .. }) = violation {
                Some(neighbour.clone())
            } else {
                None
            },
        }
    }

    fn margins(&self, trace: &Trace, environment: &dyn Fn(u64) -> Environment) -> Vec<f64> {
        let Some(margin) = self.figures.margin else { return Vec::new() };
        let machine = &self.figures.machine;
        let (mut point, mut margins) = (machine.start(trace.recording.states.row(0)), Vec::new());
        for tick in 0..=trace.ticks {
            point.set(margin, f64::NAN);
            let stop = machine.tick_in(&mut point, &environment(tick));
            margins.push(Some(point.get(margin)).filter(|margin| margin.abs() < Graph::FAR).unwrap_or(f64::NAN));
            if stop.is_some() {
                break;
            }
        }
        margins
    }
}
