//! A model and its trees as plain descriptions, and what looks wrong in them.

mod misplaced;
mod outline;
mod tree_file;
mod warnings;

pub use outline::{NodeKind, NodeOutline};

use indexmap::IndexMap;
use serde::Serialize;

use crate::expr::Formula;
use crate::model::xml::Version;
use crate::model::{
    Check, ClaimForm, Domain, FreeKind, Input, Integrator, Leaf, Model, MotionForm, OutOfRange, ResolvedVariable,
    State, Value,
};

/// Trees, with the model that they act in if there is one.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Outline {
    /// Everything but the trees.
    #[serde(flatten)]
    pub model: Option<ModelOutline>,
    /// The root of each tree, by name.
    pub trees: IndexMap<String, NodeOutline>,
    /// For each tree of a tree file, the major version of BehaviorTree.CPP that it is read as.
    pub versions: IndexMap<String, u8>,
}

/// A model without its trees. Formulas are as written, under the keys of the model file, such as `rate.x`.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ModelOutline {
    /// The model's name.
    pub name: Option<String>,
    /// Its description.
    pub description: Option<String>,
    /// Seconds in a tick.
    pub dt: f64,
    /// Seconds that a sampled run may last.
    pub horizon: f64,
    /// `rk4` or `euler`.
    pub integrator: &'static str,
    /// Integration steps in a tick.
    pub substeps: u32,
    /// The value of each parameter, and of each element of a small array.
    pub params: State,
    /// The shape of each parameter that is an array.
    pub shapes: IndexMap<String, Vec<usize>>,
    /// The state variables, in axis order.
    pub state: IndexMap<String, VariableOutline>,
    /// The default of each input.
    pub inputs: IndexMap<String, String>,
    /// The disturbances.
    pub disturbances: IndexMap<String, VariableOutline>,
    /// The named expressions.
    pub defines: IndexMap<String, String>,
    /// What each table and network takes and gives, in words.
    pub functions: IndexMap<String, String>,
    /// The motion of what no acting leaf moves.
    pub plant: IndexMap<String, String>,
    /// The keys of each leaf.
    pub leaves: IndexMap<String, IndexMap<String, String>>,
    /// The keys of each check.
    pub checks: IndexMap<String, IndexMap<String, String>>,
    /// The tree that is analysed unless another is named.
    pub default_tree: String,
}

/// A state variable or a disturbance.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct VariableOutline {
    /// The range of a continuous variable.
    pub range: Option<[f64; 2]>,
    /// The values of a discrete one.
    pub values: Option<Vec<Value>>,
    /// The probability of each of those values, if it has `weights`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub weights: Option<Vec<f64>>,
    /// The mean and the standard deviation, if it is `normal`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub normal: Option<[f64; 2]>,
    /// Its unit.
    pub unit: Option<String>,
    /// Whether it wraps into its range.
    pub wrap: bool,
    /// Whether it is clamped to its range.
    pub clamp: bool,
    /// The value that it is pinned to at the start.
    pub start: Option<Value>,
    /// The names that its values were written as.
    #[serde(skip)]
    pub(crate) words: Vec<(Value, String)>,
}

impl Outline {
    /// Trees without a model.
    fn of_trees(version: Version, trees: impl IntoIterator<Item = (String, NodeOutline)>) -> Self {
        let trees: IndexMap<_, _> = trees.into_iter().collect();
        Self { model: None, versions: trees.keys().map(|name| (name.clone(), version.number())).collect(), trees }
    }
}

impl Model {
    /// The model and all its trees.
    pub fn outline(&self) -> Outline {
        let written = &self.0.written;
        let inline = written.trees.iter().flat_map(|(_, root)| root.inline_leaves());
        let checks =
            self.0.checks.iter().map(|check| (check.name.clone(), check_keys(&check.tree.name, &check.written)));
        let model = ModelOutline {
            name: written.name.clone(),
            description: written.description.clone(),
            dt: self.dt(),
            horizon: self.clock().seconds(self.0.horizon),
            integrator: match written.integrator {
                Integrator::Rk4 => "rk4",
                Integrator::Euler => "euler",
            },
            substeps: self.0.substeps,
            params: self.params(),
            shapes: self
                .param_tensors()
                .filter(|param| !param.1.shape().is_empty())
                .map(|(name, value)| (name.to_owned(), value.shape().to_vec()))
                .collect(),
            state: self.state().iter().map(variable).collect(),
            inputs: self.inputs().iter().map(|input| (input.name.clone(), self.default_of(input))).collect(),
            disturbances: self.disturbances().iter().map(variable).collect(),
            defines: keys("", &written.defines).collect(),
            functions: self
                .0
                .scope
                .functions
                .iter()
                .filter_map(|(name, function)| Some((name.clone(), function.summary()?)))
                .collect(),
            plant: motion_keys(&written.plant).collect(),
            leaves: written.leaves.iter().chain(inline).map(|leaf| (leaf.name.to_string(), leaf_keys(leaf))).collect(),
            checks: checks.collect(),
            default_tree: self.default_tree().name().to_owned(),
        };
        let trees = self.0.trees.iter().map(|tree| (tree.name.clone(), NodeOutline::of(tree, tree.root)));
        let versions =
            written.trees.iter().filter_map(|(name, root)| Some((name.to_string(), root.file()?.version.number())));
        Outline { model: Some(model), trees: trees.collect(), versions: versions.collect() }
    }

    /// As it is written, unless the input is part of a vector.
    fn default_of(&self, input: &Input) -> String {
        match self.0.written.inputs.iter().find(|written| written.0.text() == input.name) {
            Some((_, written)) => written.default.to_string(),
            None => Value::new(self.0.scope.value(input.default).value, input.boolean).to_string(),
        }
    }
}

fn variable(variable: &ResolvedVariable) -> (String, VariableOutline) {
    let value = |number: f64| Value::new(number, variable.boolean);
    let (range, values): (_, Option<Vec<Value>>) = match &variable.domain {
        Domain::Range { .. } => (Some(variable.range()), None),
        Domain::Values { values, .. } => (None, Some(values.iter().map(|each| value(each.value)).collect())),
    };
    let word = |each: &Value| Some((*each, variable.word(each.as_f64())?.to_owned()));
    let outline = VariableOutline {
        words: values.iter().flatten().filter_map(word).collect(),
        range,
        values,
        weights: variable.distribution.probabilities(),
        normal: variable.distribution.mean_and_deviation(),
        unit: variable.unit.clone(),
        wrap: variable.bounds == OutOfRange::Wrap,
        clamp: variable.bounds == OutOfRange::Clamp,
        start: variable.start.map(|start| value(start.value)),
    };
    (variable.name.clone(), outline)
}

fn keys(prefix: &str, formulas: &[(Formula, Formula)]) -> impl Iterator<Item = (String, String)> {
    formulas.iter().map(move |(name, formula)| (format!("{prefix}{name}"), formula.to_string()))
}

fn given<'a>(keys: impl IntoIterator<Item = (&'a str, &'a Option<Formula>)>) -> impl Iterator<Item = (String, String)> {
    keys.into_iter().filter_map(|(key, formula)| Some((key.to_owned(), formula.as_ref()?.to_string())))
}

fn motion_keys(motion: &MotionForm) -> impl Iterator<Item = (String, String)> {
    keys("next.", &motion.next).chain(keys("rate.", &motion.rate)).chain(keys("set.", &motion.set))
}

fn leaf_keys(leaf: &Leaf) -> IndexMap<String, String> {
    let args: Vec<&str> = leaf.args.iter().map(Formula::text).collect();
    let args = (!args.is_empty()).then(|| ("args".to_owned(), args.join(", ")));
    args.into_iter()
        .chain(given([
            ("condition", &leaf.condition),
            ("success", &leaf.success),
            ("failure", &leaf.failure),
            ("chance", &leaf.chance),
        ]))
        .chain(leaf.rust_part().map(|part| ("rust".to_owned(), part.to_owned())))
        .chain(motion_keys(&leaf.motion))
        .chain(keys("on_success.", &leaf.on_success))
        .chain(keys("on_failure.", &leaf.on_failure))
        .chain(keys("on_start.", &leaf.on_start))
        .chain(keys("on_halt.", &leaf.on_halt))
        .chain(
            leaf.free.map(|kind| {
                ("free".to_owned(), if kind == FreeKind::Condition { "condition" } else { "true" }.to_owned())
            }),
        )
        .chain(leaf.latches.map(|latches| ("latches".to_owned(), latches.to_string())))
        .collect()
}

fn check_keys(tree: &str, check: &Check) -> IndexMap<String, String> {
    let (claim, value) = match &check.claim {
        ClaimForm::Succeeds => ("succeeds", "true"),
        ClaimForm::Finishes => ("finishes", "true"),
        ClaimForm::Reaches(goal) => ("reaches", goal.text()),
        ClaimForm::Avoids(obstacle) => ("avoids", obstacle.text()),
        ClaimForm::Dwells(seconds) => ("dwells", seconds.text()),
        ClaimForm::Safeguards(obstacle) => ("safeguards", obstacle.text()),
    };
    let at = check.at.iter().map(|at| {
        let value = at.hi.as_ref().map_or(at.lo.to_string(), |hi| format!("[{}, {hi}]", at.lo));
        (format!("at.{}", at.variable), value)
    });
    let Check { after, within, ensures, during, step, inside, from, avoiding, stays, invariant, decreases, .. } = check;
    std::iter::once((claim.to_owned(), value.to_owned()))
        .chain(given([
            ("after", after),
            ("within", within),
            ("ensures", ensures),
            ("avoiding", avoiding),
            ("stays", stays),
            ("during", during),
            ("step", step),
            ("inside", inside),
            ("probability", &check.probability),
            ("confidence", &check.confidence),
        ]))
        .chain([("tree".to_owned(), tree.to_owned())])
        .chain(at)
        .chain(given([("from", from), ("invariant", invariant), ("decreases", decreases)]))
        .collect()
}
