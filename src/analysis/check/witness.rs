//! A counterexample as a file, and its replay.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::choices::{NamedSites, WitnessChoice};
use super::events::WitnessEvent;
use crate::analysis::simulate::{Trace, WitnessReplay};
use crate::caller::CallOption;
use crate::error::{Error, Result};
use crate::falsify::{Counterexample, Judge, Violation};
use crate::falsify::{StartSpace, nominal_disturbances};
use crate::limits;
use crate::load::read_text;
use crate::model::{Model, ResolvedVariable, State, Value};
use crate::progress::Progress;
use crate::tick::{Environment, Machine};

const FORMAT: u32 = 1;

/// A run that breaks a claim, with all that [`Model::replay_witness`] needs to repeat it bit for bit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Witness {
    format: u32,
    /// The check that it refutes.
    pub check: String,
    /// The tree that runs.
    pub tree: String,
    /// What happens, in words.
    #[serde(default)]
    pub account: String,
    /// The value of each parameter.
    pub params: State,
    /// The first state.
    pub start: State,
    /// The tick at which the claim is broken.
    pub ticks: u64,
    /// The time of that tick, in seconds.
    #[serde(default)]
    pub time: f64,
    /// For a run that can go round for ever, the earlier tick that has the state and memory of the last, as far as
    /// its course depends on them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub repeats_from: Option<u64>,
    /// The state variables that differ between those two ticks. A replay does not need them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ignored: Vec<String>,
    /// For `safeguards`, a state that is no start, within a step of `start`, where the tree succeeds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub neighbour: Option<State>,
    /// Each change of the disturbances. They are nominal until the first.
    pub disturbances: Vec<WitnessDisturbances>,
    /// Each change of what a free node does. Until its first, a node succeeds at once.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub choices: Vec<WitnessChoice>,
    /// What is new in each tick, as a log. A replay does not need it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub events: Vec<WitnessEvent>,
}

/// The disturbances of a [`Witness`] from one tick on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct WitnessDisturbances {
    /// The first tick with these values.
    pub tick: u64,
    /// The value of each disturbance.
    pub values: State,
}

fn cycle_start(found: &Counterexample) -> Option<u64> {
    if let Violation::Repeats { from } = found.violation { Some(from) } else { None }
}

impl Witness {
    pub(super) fn of(judge: &Judge, found: &Counterexample, trace: &Trace) -> Self {
        let model = judge.model;
        let changes = |tick: &u64| *tick == 0 || found.disturbances_at(tick - 1) != found.disturbances_at(*tick);
        let change =
            |tick| WitnessDisturbances { tick, values: State::of(model.disturbances(), &found.disturbances_at(tick)) };
        let ticks = (0..=found.ticks).filter(|_| !model.disturbances().is_empty());
        Self {
            format: FORMAT,
            check: judge.check.name.clone(),
            tree: judge.check.tree.name.clone(),
            account: judge.account(found, trace),
            params: model.params(),
            start: model.named_state(&found.start),
            ticks: found.ticks,
            time: model.clock().seconds(found.ticks),
            repeats_from: cycle_start(found),
            ignored: judge.drifting(found, trace),
            neighbour: match &found.violation {
                Violation::Exposed { neighbour, .. } => Some(model.named_state(neighbour)),
                _ => None,
            },
            disturbances: ticks.filter(changes).map(change).collect(),
            choices: NamedSites::new(model, &judge.check.tree, &judge.verdict.sites).choices(&found.draws),
            events: trace.recording.log.iter().flat_map(|log| judge.events(log)).collect(),
        }
    }

    /// Reads a witness file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        /// Read first, since another format may have other fields.
        #[derive(Deserialize)]
        struct WitnessHeader {
            format: u32,
        }
        let path = path.as_ref();
        let text = read_text(path, limits::WITNESS_BYTES)?;
        let text = text.trim_start_matches('\u{feff}');
        let damaged = |error: serde_json::Error| {
            if text.contains('\0') {
                return Error::new(format!("cannot read {}: it is UTF-16 text", path.display()))
                    .hint("save it as UTF-8");
            }
            Error::new(format!("{} is not a witness: {error}", path.display()))
                .advise("NAME.witness.json is written for each refuted check by", CallOption::SaveChecks)
        };
        match serde_json::from_str::<WitnessHeader>(text).map_err(damaged)?.format {
            FORMAT => serde_json::from_str(text).map_err(damaged),
            other => Err(Error::new(format!(
                "cannot read {}: it is a witness of format {other}, and only {FORMAT} is known",
                path.display()
            ))),
        }
    }

    /// The contents of a witness file.
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("a witness has only text keys") + "\n"
    }

    /// Each change of the disturbances, checked against the model.
    fn disturbance_rows(&self, model: &Model) -> Result<Vec<(u64, Vec<f64>)>> {
        if !self.disturbances.is_sorted_by(|a, b| a.tick < b.tick) {
            return Err(Error::new("the ticks of the witness's disturbances must increase"));
        }
        let mut disturbance_rows = vec![(0, nominal_disturbances(model))];
        for WitnessDisturbances { tick, values } in &self.disturbances {
            let disturbances = values_of(values, model.disturbances(), "disturbance")?;
            for (variable, value) in model.disturbances().iter().zip(&disturbances) {
                let ([lo, hi], name) = (variable.range(), &variable.name);
                if !(lo..=hi).contains(value) {
                    let error = format!("the witness has `{name}` = {value} at tick {tick}, outside {lo} to {hi}");
                    return Err(Error::new(error));
                }
            }
            disturbance_rows.push((*tick, disturbances));
        }
        Ok(disturbance_rows)
    }
}

/// The value of each of `variables`, which must be just those that `given` names.
fn values_of(given: &State, variables: &[ResolvedVariable], kind: &str) -> Result<Vec<f64>> {
    let names = || variables.iter().map(|variable| variable.name.as_str());
    if let Some((name, _)) = given.iter().find(|(name, _)| names().all(|known| known != *name)) {
        let error = Error::new(format!("the witness names the {kind} `{name}`, which the model does not have"));
        return Err(error.suggest(name, names()));
    }
    let value = |variable @ ResolvedVariable { name, .. }: &ResolvedVariable| match given.get(name) {
        None => Err(Error::new(format!("the witness has no value for the {kind} `{name}`"))),
        Some(value) if matches!(value, Value::Bool(_)) != variable.boolean || !variable.admits(value.as_f64()) => {
            Err(Error::new(format!("the witness gives `{name}` the value {value}, which it cannot have")))
        }
        Some(value) => Ok(value.as_f64()),
    };
    variables.iter().map(value).collect()
}

impl Model {
    /// Runs a witness under its own tree, parameters and disturbances, to its last tick even if the root finishes.
    ///
    /// [`Trace::replay`] says whether it still breaks the claim. It is an error if the witness does not fit the model.
    pub fn replay_witness(&self, witness: &Witness) -> Result<Trace> {
        if witness.ticks > limits::TRACE_TICKS {
            return Err(Error::new(format!(
                "the witness is longer than {} ticks, which is the limit",
                limits::TRACE_TICKS
            )));
        }
        self.resolved_check(&witness.check)
            .map_err(|error| error.reworded(|message| format!("the witness does not fit: {message}")))?;
        let model =
            &if self.params() == witness.params { self.clone() } else { self.with_params(witness.params.iter())? };
        let tree = model.tree(&witness.tree)?;
        let state = |given| values_of(given, model.state(), "variable");
        let (start, neighbour) = (state(&witness.start)?, witness.neighbour.as_ref().map(state).transpose()?);
        let (disturbance_rows, progress) = (witness.disturbance_rows(model)?, &Progress::default());
        let sites = if witness.choices.is_empty() { Vec::new() } else { Machine::of_runs(model, &tree.tree).sites };
        let draws = NamedSites::new(model, &tree.tree, &sites).draws(&witness.choices)?;
        let environment = |tick: u64| Environment {
            disturbances: disturbance_rows[disturbance_rows.partition_point(|change| change.0 <= tick) - 1].1.clone(),
            draws: draws[draws.partition_point(|change| change.0 <= tick) - 1].1.clone(),
        };
        let mut replay = WitnessReplay {
            check: witness.check.clone(),
            reproduced: false,
            account: String::new(),
            repeats_from: None,
        };
        let check = model.check_of_tree(&witness.check, Some(&witness.tree))?;
        let judge = Judge::new(model, &check, witness.ticks);
        let found = match &neighbour {
            Some(neighbour) => judge.exposure(&start, neighbour),
            None => judge.counterexample(&start, environment, witness.ticks),
        };
        let violation = found.as_ref().map(|found| &found.violation);
        let trace = judge.record_run(&start, environment, witness.ticks, violation, progress)?;
        replay.account = match &found {
            Some(found) if found.ticks == trace.ticks => judge.account(found, &trace),
            Some(found) => judge.account(found, &judge.record(found, progress)?),
            None => format!("Nothing in this run denies that the tree {}.", judge.claim_text()),
        };
        if !StartSpace::new(model, check.region.clone()).contains(&start) {
            replay.account += " Its start is not one of the check's own.";
        }
        (replay.reproduced, replay.repeats_from) = (found.is_some(), found.as_ref().and_then(cycle_start));
        Ok(Trace { replay: Some(replay), ..trace })
    }
}
