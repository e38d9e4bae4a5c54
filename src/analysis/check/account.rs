//! Claims and counterexamples in words.

use crate::analysis::simulate::Trace;
use crate::falsify::{Counterexample, Judge, Violation};
use crate::model::{Claim, ClaimForm, During, Extent, Region, ResolvedVariable, State};
use crate::tick::{Breach, Stop};

impl Judge<'_> {
    fn seconds(&self, ticks: u64) -> String {
        format!("{} s", self.model.clock().seconds(ticks))
    }

    /// The goal or the obstacle, as it was written.
    pub(super) fn predicate_text(&self) -> &str {
        match &self.check.written.claim {
            ClaimForm::Reaches(text) | ClaimForm::Avoids(text) | ClaimForm::Safeguards(text) => text.text(),
            ClaimForm::Succeeds | ClaimForm::Finishes | ClaimForm::Dwells(_) => "",
        }
    }

    pub(super) fn obstacle_text(&self) -> &str {
        self.check.written.avoiding.as_ref().map_or_else(|| self.predicate_text(), |obstacle| obstacle.text())
    }

    fn trigger_text(&self) -> &str {
        self.check.written.after.as_ref().map_or("", |trigger| trigger.text())
    }

    /// What the check says of its tree, as in "succeeds within 5 s".
    pub(super) fn claim_text(&self) -> String {
        let predicate = self.predicate_text();
        let within = self.obligation.deadline.or(self.obligation.patience).or(self.obligation.stays_from);
        let within = within.map_or(String::new(), |within| format!(" within {}", self.seconds(within)));
        let avoiding =
            self.check.written.avoiding.as_ref().map_or(String::new(), |each| format!(", avoiding `{each}`"));
        let claim = match self.check.claim {
            Claim::Stays { .. } => format!("reaches `{predicate}`{within} and stays there"),
            Claim::Succeeds { .. } => match &self.check.written.ensures {
                Some(ensures) => format!("succeeds{within} and ensures `{ensures}`"),
                None => format!("succeeds{within}"),
            },
            Claim::Finishes { .. } => format!("finishes{within}"),
            Claim::Responds { during, .. } => {
                let span = match during {
                    During::Forever => String::new(),
                    During::Run => ", before it finishes".to_owned(),
                    During::Ticks(ticks) => format!(" in the first {}", self.seconds(ticks)),
                };
                format!("reaches `{predicate}`{within} after each `{}`{span}", self.trigger_text())
            }
            Claim::Reaches { .. } => format!("reaches `{predicate}`{within}"),
            Claim::Avoids { during: During::Forever, .. } => format!("avoids `{predicate}` for ever"),
            Claim::Avoids { during: During::Run, .. } => format!("avoids `{predicate}` until it finishes"),
            Claim::Avoids { during: During::Ticks(ticks), .. } => {
                format!("avoids `{predicate}` for {}", self.seconds(ticks))
            }
            Claim::Dwells { ticks } => format!("rests each action for {} or more", self.seconds(ticks)),
            Claim::Safeguards { step, .. } => format!("safeguards `{predicate}` against steps of {}", step.value),
        };
        claim + &avoiding
    }

    /// How the starts differ from the model's own, as in "x from 0 to 1, where `y > x`".
    pub(super) fn starts_text(&self) -> Option<String> {
        let (region, whole) = (&self.check.region, Region::whole(self.model.state()));
        let corner = |side: usize| {
            let end = |extent: &Extent| match extent {
                Extent::Pinned(value) => value.value,
                Extent::Range(ends) => ends[side].value,
                Extent::Values(values) => {
                    values.iter().map(|each| each.value).fold(f64::NAN, [f64::min, f64::max][side])
                }
            };
            self.model.named_state(&region.extents.iter().map(end).collect::<Vec<_>>())
        };
        let [least, greatest] = [0, 1].map(corner);
        let ranges = least.iter().zip(greatest.iter()).enumerate();
        let moved =
            ranges.filter(|(at, _)| region.extents[*at] != whole.extents[*at]).map(|(_, ((name, lo), (_, hi)))| {
                if lo == hi { format!("{name} = {lo}") } else { format!("{name} from {lo} to {hi}") }
            });
        let parts: Vec<String> =
            moved.chain(self.check.written.from.iter().map(|from| format!("where `{from}`"))).collect();
        (!parts.is_empty()).then(|| parts.join(", "))
    }

    /// What a run that must end has yet to do, as in "the tree has not succeeded".
    pub(super) fn unmet_text(&self) -> String {
        match self.check.claim {
            Claim::Reaches { .. } => format!("`{}` has not held", self.predicate_text()),
            Claim::Responds { .. } => {
                format!("`{}` has not held since `{}` did", self.predicate_text(), self.trigger_text())
            }
            Claim::Stays { .. } => format!("`{}` has not come to stay", self.predicate_text()),
            Claim::Finishes { .. } => "the tree has not finished".to_owned(),
            _ => "the tree has not succeeded".to_owned(),
        }
    }

    /// What happens in a counterexample, of which `trace` is the record.
    pub(super) fn account(&self, found: &Counterexample, trace: &Trace) -> String {
        let (recording, start, time) = (&trace.recording, &trace.start, self.seconds(found.ticks));
        // The root returns, and `ensures` is read, after the tick's instant effects.
        let state = match found.violation {
            Violation::Stopped(Stop::Failure(_) | Stop::Broken(Breach::NotEnsured)) => trace.final_state.clone(),
            _ => self.model.named_state(recording.states.row(trace.ticks)),
        };
        let place = if state == *start && (found.ticks == 0 || self.has_log() || self.model.state().is_empty()) {
            String::new()
        } else {
            format!(", at {}", self.state_text(&state))
        };
        let acting = match recording.acting.at(trace.ticks) {
            leaves if leaves.is_empty() => "no leaf".to_owned(),
            leaves => recording.leaf_names(leaves),
        };
        let ending = match &found.violation {
            Violation::Exposed { neighbour, distance } => {
                let (neighbour, distance) = (self.model.named_state(neighbour), *distance as f32);
                return format!(
                    "The tree succeeds at {start}. A step of {distance} leads from there to {neighbour}, which is not a start."
                );
            }
            Violation::Stopped(Stop::Broken(Breach::Unanswered))
                if recording.finished == Some(trace.ticks) && !self.obligation.outlasts_tree =>
            {
                format!("At {time} the tree finishes, and {}{place}", self.unmet_text())
            }
            Violation::Late | Violation::Stopped(Stop::Broken(Breach::Unanswered)) => {
                format!("At {time} {}{place}", self.unmet_text())
            }
            Violation::Repeats { from } => format!(
                "At {time} {}, and the run is exactly where it was at {}{}, so it can go round for ever",
                self.unmet_text(),
                self.seconds(*from),
                self.drift_text(found, trace)
            ),
            Violation::Stopped(Stop::Failure(culprit)) => {
                let culprit = &self.check.tree.nodes[culprit.unwrap_or(self.check.tree.root)].label;
                format!("At {time} {culprit} fails, and the tree with it{place}")
            }
            Violation::Stopped(Stop::Diverged { fault, .. }) => {
                format!("At {time} the run diverges: {}", fault.describe(self.model, &self.check.tree))
            }
            Violation::Stopped(Stop::Broken(Breach::ShortRest(leaf))) => {
                let leaf = recording.nodes.iter().position(|node| node.id == *leaf).expect("every node is recorded");
                let earlier = (0..trace.ticks).rev().take_while(|tick| !recording.acting.at(*tick).contains(&leaf));
                let rest = self.seconds(earlier.count() as u64);
                format!("At {time} {} acts again after a rest of only {rest}{place}", recording.nodes[leaf].name)
            }
            Violation::Stopped(Stop::Broken(Breach::NotEnsured)) => {
                format!("At {time} the tree succeeds, but `ensures` does not hold{place}")
            }
            Violation::Stopped(Stop::Broken(Breach::Strays)) => {
                format!("At {time} `{}` fails{place}", self.predicate_text())
            }
            Violation::Stopped(_) => {
                let finished = recording.finished.filter(|tick| *tick < trace.ticks || !self.has_log());
                let finished = finished.map(|tick| format!(" The tree finished at {}", self.seconds(tick)));
                let acting = if self.node_names().is_empty() { format!(" while {acting} acts") } else { String::new() };
                let hit = format!("At {time} `{}` holds{acting}{place}", self.obstacle_text());
                finished.map_or(hit.clone(), |finished| format!("{hit}.{finished}"))
            }
        };
        // A log tells who acts, and the discrete disturbances.
        let are_logged = self.has_log() && self.model.disturbances().iter().all(|each| each.is_discrete());
        let under = if are_logged { String::new() } else { self.disturbances_text(found) };
        let course = if self.has_log() { under } else { under + &self.leaves_text(trace) };
        match (start.iter().next(), course.strip_prefix(", ")) {
            (Some(_), _) => format!("From {}{course}. {ending}.", self.state_text(start)),
            (None, Some(course)) if let Some(rest) = course.strip_prefix("under ") => {
                format!("Under {rest}. {ending}.")
            }
            (None, Some(course)) => format!("{course}. {ending}."),
            (None, None) => format!("{ending}."),
        }
    }

    /// The state variables that do not come back at the end of a cycle.
    pub(super) fn drifting(&self, found: &Counterexample, trace: &Trace) -> Vec<String> {
        let Violation::Repeats { from } = found.violation else { return Vec::new() };
        let [then, now] = [from, found.ticks].map(|tick| trace.recording.states.row(tick));
        let variables = self.model.state().iter().enumerate();
        variables
            .filter(|(at, _)| then[*at].to_bits() != now[*at].to_bits())
            .map(|(_, each)| each.name.clone())
            .collect()
    }

    fn drift_text(&self, found: &Counterexample, trace: &Trace) -> String {
        let names: Vec<String> = self.drifting(found, trace).iter().map(|name| format!("`{name}`")).collect();
        match found.cycle_slice {
            None => String::new(),
            Some(_) if names.is_empty() => ", but for memory on which its course does not depend".to_owned(),
            Some(_) => format!(", but for {}, on which its course does not depend", names.join(", ")),
        }
    }

    /// Beside a log, a value has the name that it has there.
    fn state_text(&self, state: &State) -> String {
        let each = |variable: &ResolvedVariable| {
            let value = state[&variable.name];
            match variable.word(value).filter(|_| self.has_log()) {
                Some(word) => format!("{} = {word}", variable.name),
                None => State::of(std::slice::from_ref(variable), &[value]).to_string(),
            }
        };
        self.model.state().iter().map(each).collect::<Vec<_>>().join(", ")
    }

    fn disturbances_text(&self, found: &Counterexample) -> String {
        let first = &found.disturbances[0];
        if found.disturbances.iter().any(|disturbances| disturbances != first) {
            ", under changing disturbances".to_owned()
        } else if first.is_empty() {
            String::new()
        } else if *first == crate::falsify::nominal_disturbances(self.model) {
            ", under nominal disturbances".to_owned()
        } else {
            format!(", under a steady {}", State::of(self.model.disturbances(), first))
        }
    }

    /// Who acts before the last tick, as in ", Walk acts for 2 s, then Sit for 1 s".
    fn leaves_text(&self, trace: &Trace) -> String {
        const MOST_LISTED: usize = 4;
        let recording = &trace.recording;
        let name =
            |leaves: &[usize]| if leaves.is_empty() { "no leaf".to_owned() } else { recording.leaf_names(leaves) };
        let stretches: Vec<_> = recording.acting.0.iter().filter(|(ticks, _)| ticks.start < trace.ticks).collect();
        let mut text = String::new();
        let listed = if stretches.len() > MOST_LISTED { 1 } else { MOST_LISTED };
        for (ticks, leaves) in stretches.iter().take(listed) {
            let (name, time) = (name(leaves), self.seconds(ticks.end.min(trace.ticks) - ticks.start));
            text += &if ticks.start == 0 {
                format!(", {name} acts for {time}")
            } else {
                format!(", then {name} for {time}")
            };
        }
        if let [.., (_, before), (_, last)] = stretches[listed.min(stretches.len())..] {
            let switches = stretches.len() - 1;
            text += &format!(", then come {switches} switches, the last from {} to {}", name(before), name(last));
        }
        text
    }
}
