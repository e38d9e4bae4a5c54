//! Rules and findings.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use crate::error::{Error, Place, Result};
use crate::model::xml::Document;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LintRule {
    Invalid,
    Misspelt,
    Unreachable,
    EndlessTick,
    RetryBurst,
    Starved,
    ResetEachTick,
    TickedOnce,
    UnsetEntry,
    LostOutput,
    DiscardedSuccess,
    Incomplete,
}

impl LintRule {
    /// Each rule in order, with its name and what it finds.
    pub const ALL: [(Self, &str, &str); 12] = [
        (Self::Invalid, "invalid", "What the library refuses to load, or throws on"),
        (Self::Misspelt, "misspelt", "A node or attribute that nearly has a known name"),
        (Self::Unreachable, "unreachable", "A node that no run ticks"),
        (Self::EndlessTick, "endless-tick", "A tick that need never return"),
        (Self::RetryBurst, "retry-burst", "Retries that are all spent in one tick"),
        (Self::Starved, "starved", "An action that cannot finish, since an earlier one restarts and halts it"),
        (Self::ResetEachTick, "reset-each-tick", "A throttle, timer or odometer that is reset before it can work"),
        (Self::TickedOnce, "ticked-once", "A throttle that is not ticked again while its sibling runs"),
        (Self::UnsetEntry, "unset-entry", "A key that is read where nothing can have written it"),
        (Self::LostOutput, "lost-output", "A key that a subtree writes without a remap, and its parent reads"),
        (Self::DiscardedSuccess, "discarded-success", "A recovery whose Success is followed by giving up"),
        (Self::Incomplete, "incomplete", "A tree whose runs could not all be searched"),
    ];

    pub fn name(self) -> &'static str {
        Self::ALL[self as usize].1
    }

    pub(super) fn named(name: &str) -> Result<Self> {
        let unknown = || Error::new(format!("there is no rule `{name}`")).suggest(name, Self::ALL.map(|rule| rule.1));
        Self::ALL.iter().find(|rule| rule.1 == name).map(|rule| rule.0).ok_or_else(unknown)
    }
}

/// How sure a [`LintFinding`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum LintLevel {
    /// It rests on something that the files do not say, such as whether an action takes time.
    Note,
    /// It is most likely a bug.
    Warning,
    /// It is certain.
    Error,
}

/// Something that happens in the run which shows a [`LintFinding`].
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct LintStep {
    /// The tick, counted from 0. A wait of any length counts as one.
    pub tick: u64,
    /// The node's ID, or its label in a model.
    pub node: String,
    /// The node's line in its file.
    pub line: usize,
    /// `running`, `succeeded`, `failed` or `halted`.
    pub event: &'static str,
}

/// One thing that is wrong at one place.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct LintFinding {
    /// The rule's name, such as `unreachable`.
    pub rule: &'static str,
    /// How sure it is.
    pub level: LintLevel,
    /// The file that has the place.
    pub file: String,
    /// The line, counted from 1.
    pub line: usize,
    /// The column in characters, counted from 1.
    pub column: usize,
    /// The ID of the node there, if there is one.
    pub node: Option<String>,
    /// What is wrong.
    pub message: String,
    /// How to mend it.
    pub help: Option<String>,
    /// A short run that shows it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub witness: Vec<LintStep>,
    #[serde(skip)]
    pub(crate) source: Error,
}

/// A path without its `.` parts.
pub(super) fn shown(path: &Path) -> String {
    path.strip_prefix(".").unwrap_or(path).components().collect::<PathBuf>().display().to_string()
}

/// A place, by whichever path its file was reached.
type Spot = (PathBuf, usize);

/// The findings of one file, before they are merged with those of others.
#[derive(Default)]
pub(super) struct FileFindings {
    /// The file, for an error that has no place.
    path: PathBuf,
    /// The tree file that is being looked at.
    pub document: Option<Arc<Document>>,
    found: Vec<(LintRule, LintFinding)>,
    /// The nodes that some run may tick. Another use of their tree may not.
    reached: Vec<Place>,
    is_cut_short: bool,
}

impl FileFindings {
    pub fn of(path: &Path) -> Self {
        Self { path: path.to_owned(), ..Self::default() }
    }

    pub fn add(&mut self, rule: LintRule, level: LintLevel, error: Error) {
        self.show(rule, level, error, Vec::new());
    }

    pub fn show(&mut self, rule: LintRule, level: LintLevel, error: Error, witness: Vec<LintStep>) {
        self.is_cut_short |= rule == LintRule::Incomplete;
        let place = error.place();
        if place.is_some_and(|place| self.allows(rule, place)) {
            return;
        }
        let element = self.document.as_ref().zip(place).and_then(|(document, place)| document.element_at(place));
        let file = place.and_then(|place| place.source.file.as_deref()).map_or(&*self.path, Path::new);
        let finding = LintFinding {
            rule: rule.name(),
            level,
            file: shown(file),
            line: place.map_or(1, Place::line),
            column: place.map_or(1, Place::column),
            node: element.map(|element| element.id.to_string()),
            message: error.message().to_owned(),
            help: error.help(),
            witness,
            source: error,
        };
        self.found.push((rule, finding));
    }

    /// Whether a comment silences the rule there.
    pub fn allows(&self, rule: LintRule, place: &Place) -> bool {
        let element = self.document.as_ref().and_then(|document| document.element_at(place));
        element.is_some_and(|element| element.allowed.iter().any(|name| name == rule.name()))
    }

    /// Whether the rule has already found something in the node that is at this place.
    pub fn has(&self, rule: LintRule, place: &Place) -> bool {
        let start = |place: &Place| Some(self.document.as_ref()?.element_at(place)?.extent.range.start);
        let mut places = self.found.iter().filter(|each| each.0 == rule).filter_map(|each| each.1.source.place());
        places.any(|other| Arc::ptr_eq(&other.source, &place.source) && start(other) == start(place))
    }

    pub fn reach(&mut self, place: &Place) {
        self.reached.push(place.clone());
    }

    pub fn is_complete(&self) -> bool {
        !self.is_cut_short
    }

    /// One finding of each rule at each place, although many trees may use it.
    pub fn merge(all: Vec<Self>, allowed: &[LintRule]) -> Vec<LintFinding> {
        let mut real_paths = FxHashMap::<String, PathBuf>::default();
        let mut spot = |file: &str, place: Option<&Place>| -> Spot {
            let real = || Path::new(file).canonicalize().unwrap_or_else(|_| file.into());
            (real_paths.entry(file.to_owned()).or_insert_with(real).clone(), place.map_or(0, |place| place.range.start))
        };
        let reached = all.iter().flat_map(|findings| &findings.reached);
        let reached: FxHashSet<Spot> =
            reached.map(|place| spot(place.source.file.as_deref().unwrap_or(""), Some(place))).collect();
        let mut merged = IndexMap::<(Spot, usize), LintFinding>::new();
        for (rule, finding) in all.into_iter().flat_map(|findings| findings.found) {
            let spot = spot(&finding.file, finding.source.place());
            if allowed.contains(&rule) || (rule == LintRule::Unreachable && reached.contains(&spot)) {
                continue;
            }
            let kept = merged.entry((spot, rule as usize)).or_insert_with(|| finding.clone());
            if finding.level > kept.level {
                *kept = finding;
            }
        }
        merged.sort_keys();
        merged.into_values().collect()
    }
}
