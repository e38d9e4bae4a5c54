//! What the page shows of a run against time: the terms of a claim, the state, the inputs and the disturbances.

use crate::analysis::simulate::Trace;
use crate::behavior_tree::BehaviorTree;
use crate::expr::syntax::{self, Form, Syntax};
use crate::expr::{ExprId, Formula};
use crate::model::{ClaimForm, Model, Observation, Reads, ResolvedCheck, ResolvedVariable, Scope};
use crate::tick::TermMachine;

/// Of the inputs, of the disturbances, and of the terms under each predicate of a claim.
const MOST_OF_A_KIND: usize = 16;
/// The functions of a claim whose arguments are predicates, each with a value in every tick.
const OF_PREDICATES: [&str; 6] = ["before", "previously", "once", "since", "held", "count"];

#[derive(Clone, Debug)]
pub(crate) enum SignalKind {
    /// A whole predicate of the claim, with its key in the check.
    Predicate(&'static str),
    /// A part of the last predicate.
    Term,
    State(ResolvedVariable),
    Input,
    Disturbance(ResolvedVariable),
}

#[derive(Clone, Debug)]
pub(crate) struct Signal {
    pub name: String,
    pub boolean: bool,
    pub kind: SignalKind,
}

/// The signals of one view. The state variables come first.
#[derive(Debug)]
pub(crate) struct Signals {
    pub all: Vec<Signal>,
    /// The inputs and disturbances that are left out.
    pub omitted: usize,
    terms: Option<TermMachine>,
}

impl Signals {
    pub(super) fn new(tree: &BehaviorTree, check: Option<&ResolvedCheck>) -> Self {
        let model = &tree.model;
        let of = |kind: fn(ResolvedVariable) -> SignalKind| {
            move |each: &ResolvedVariable| Signal {
                name: each.name.clone(),
                boolean: each.boolean,
                kind: kind(each.clone()),
            }
        };
        let mut all: Vec<Signal> = model.state().iter().map(of(SignalKind::State)).collect();
        let inputs = model.inputs().iter().take(MOST_OF_A_KIND);
        all.extend(inputs.map(|each| Signal {
            name: each.name.clone(),
            boolean: each.boolean,
            kind: SignalKind::Input,
        }));
        all.extend(model.disturbances().iter().take(MOST_OF_A_KIND).map(of(SignalKind::Disturbance)));
        let omitted = model.state().len() + model.inputs().len() + model.disturbances().len() - all.len();

        let mut terms = Vec::new();
        for (key, predicate) in check.map(predicates).unwrap_or_default() {
            let mut parts = ClaimParts { model, scope: model.0.scope.clone(), found: Vec::new() };
            parts.add(predicate.text());
            parts.split(predicate);
            for (at, (id, name)) in parts.found.into_iter().enumerate() {
                let kind = if at == 0 { SignalKind::Predicate(key) } else { SignalKind::Term };
                all.push(Signal { name, boolean: model.graph().is_predicate(id), kind });
                terms.push((id, key == "ensures"));
            }
        }
        Self { all, omitted, terms: (!terms.is_empty()).then(|| TermMachine::new(model, &tree.tree, &terms)) }
    }

    /// The values of each signal in every tick of a run.
    pub(super) fn along(&self, trace: &Trace) -> Vec<Vec<f64>> {
        let tables =
            [(trace.states(), usize::MAX), (trace.inputs(), MOST_OF_A_KIND), (trace.disturbances(), MOST_OF_A_KIND)];
        let columns = tables.iter().flat_map(|(table, most)| table.columns().into_iter().take(*most));
        let environment = |tick| trace.recording.environment(tick);
        let terms = self.terms.iter().flat_map(|terms| terms.follow(&trace.start.to_vec(), environment, trace.ticks));
        columns.map(|column| column.to_vec()).chain(terms).collect()
    }
}

/// The predicates of a check as they were written, by key.
fn predicates(check: &ResolvedCheck) -> Vec<(&'static str, &Formula)> {
    let written = &check.written;
    let own = match &written.claim {
        ClaimForm::Reaches(goal) => ("reaches", Some(goal)),
        ClaimForm::Avoids(obstacle) => ("avoids", Some(obstacle)),
        ClaimForm::Safeguards(obstacle) => ("safeguards", Some(obstacle)),
        ClaimForm::Succeeds | ClaimForm::Finishes | ClaimForm::Dwells(_) => ("ensures", written.ensures.as_ref()),
    };
    let all = [("after", written.after.as_ref()), own, ("avoiding", written.avoiding.as_ref())];
    all.into_iter().filter_map(|(key, predicate)| Some((key, predicate?))).collect()
}

/// Takes a predicate apart at its connectives, its comparisons, its functions of the past and its defines.
struct ClaimParts<'a> {
    model: &'a Model,
    scope: Scope,
    found: Vec<(ExprId, String)>,
}

impl ClaimParts<'_> {
    /// Returns whether the text was a new term.
    fn add(&mut self, text: &str) -> bool {
        let (formula, graph) = (Formula::from(text), self.model.graph());
        let id = [true, false].into_iter().find_map(|is| self.scope.typed(&formula, is, &[], Reads::CLAIM).ok());
        // Every part of a claim is in the model's graph, unless it was simplified away.
        let Some(id) = id.filter(|id| id.index() < graph.len()) else { return false };
        // A count stops once no comparison can change, so its value would mislead.
        let observations = self.scope.observations.under(graph, &[id]);
        let counts = observations.iter().any(|(_, each)| matches!(each, Observation::Count(_)));
        let has_row = self.model.variable_names().contains(&text);
        let tells = graph.value(id).is_none() && (graph.is_predicate(id) || !(counts || has_row));
        let is_new = self.found.len() <= MOST_OF_A_KIND && self.found.iter().all(|found| found.0 != id);
        let is_added = self.found.is_empty() || tells && is_new;
        self.found.extend(is_added.then(|| (id, text.to_owned())));
        is_added
    }

    fn split(&mut self, formula: &Formula) {
        syntax::parse(formula).iter().for_each(|syntax| self.visit(formula.text(), syntax, true));
    }

    fn visit(&mut self, text: &str, syntax: &Syntax, is_whole: bool) {
        let own = &text[syntax.span.clone()];
        let is_connective = matches!(syntax.form, Form::And | Form::Or | Form::Not);
        let is_new = is_whole || !is_connective && self.add(own);
        match &syntax.form {
            Form::Name(_) if is_new => {
                let is_predicate = self.scope.names.get(own).is_some_and(|id| self.scope.graph.is_predicate(*id));
                let mut defines = self.model.0.written.defines.iter().filter(|_| is_predicate);
                defines.find(|define| define.0.text() == own).iter().for_each(|define| self.split(&define.1));
            }
            Form::Call(name) if !OF_PREDICATES.contains(&&text[name.clone()]) => {}
            Form::And | Form::Or | Form::Not | Form::Compare(_) | Form::Call(_) => {
                syntax.parts.iter().for_each(|part| self.visit(text, part, false));
            }
            _ => {}
        }
    }
}
