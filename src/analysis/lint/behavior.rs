//! Searches the runs of a tree, part by part, and asks each rule what it sees in them.

mod recoveries;
mod starvation;
mod throttles;

use std::cell::OnceCell;

use indexmap::IndexSet;

use super::finding::{FileFindings, LintLevel, LintRule};
use super::loops;
use super::runs::Runs;
use super::sketch::{Fidelity, SketchHints, Slow, Subject};
use crate::error::Error;
use crate::model::xml::XmlRule;
use crate::model::{Event, Model, NodeId, Status, Tree, TreeNode};
use crate::progress::Progress;
use crate::tick::Fault;

/// The conditions of Nav2 that take a new anchor, and fail, whenever they are idle.
const ANCHORED: [&str; 3] = ["DistanceTraveled", "TimeExpired", "GoalUpdated"];

/// One part of a tree, with its runs. All its sketches number their nodes alike.
pub struct Searched<'a> {
    subject: Subject<'a>,
    progress: &'a Progress,
    /// Those in which any action may finish at once, which are all.
    pub all: Runs,
    slowed: [OnceCell<Option<Runs>>; 2],
    /// The shortest of those in which every action takes time.
    shortest: OnceCell<Option<Runs>>,
    pub parents: Vec<Option<NodeId>>,
}

impl Searched<'_> {
    pub fn tree(&self) -> &Tree {
        self.all.tree()
    }

    /// The runs in which these actions take time.
    pub fn runs(&self, slow: Slow) -> &Runs {
        let hints = |origin: &(NodeId, bool)| self.subject.hints[origin.0];
        let has_declared = self.all.sketch.origins.iter().any(|each| hints(each).is_action);
        if slow == Slow::None || (slow == Slow::Declared && !has_declared) {
            return &self.all;
        }
        let runs = self.slowed[usize::from(slow == Slow::All)]
            .get_or_init(|| Runs::of(self.subject.sketch(slow), self.progress));
        runs.as_ref().expect("sketches of one subject have the same variables")
    }

    /// Whether `shows` finds what it seeks where every action takes time. The shortest runs often spare the rest.
    pub fn has_slow_run(&self, shows: impl Fn(&Runs) -> bool) -> bool {
        let first = || Runs::first(self.all.graph.vertices.len() / 4, self.subject.sketch(Slow::All), self.progress);
        self.shortest.get_or_init(first).as_ref().is_some_and(&shows) || shows(self.runs(Slow::All))
    }

    pub fn original(&self, id: NodeId) -> &TreeNode {
        &self.subject.tree.nodes[self.all.sketch.origins[id].0]
    }

    pub fn rule(&self, id: NodeId) -> Option<&XmlRule> {
        self.tree().nodes[id].xml().map(|node| &node.rule)
    }

    /// The nodes above one, the nearest first.
    pub fn ancestors(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(self.parents[id], |id| self.parents[*id])
    }

    /// The nodes at or under one. Each comes right after its children, so they are a range.
    pub fn span(&self, id: NodeId) -> std::ops::RangeInclusive<NodeId> {
        std::iter::successors(Some(id), |id| self.tree().nodes[*id].children.first().copied()).last().unwrap_or(id)..=id
    }

    /// `level`, or a note if a run through this node may rest on a test that was not followed.
    pub fn level_under(&self, id: NodeId, level: LintLevel) -> LintLevel {
        if self.span(id).any(|id| self.all.sketch.origins[id].1) { LintLevel::Note } else { level }
    }

    pub fn error(&self, id: NodeId, message: String) -> Error {
        self.tree().nodes[id].place.error(message)
    }
}

/// Unless it `knows_scripts`, one that writes entries has been set aside.
pub fn check(model: &Model, tree: &Tree, knows_scripts: bool, findings: &mut FileFindings, progress: &Progress) {
    let hint = |node: &TreeNode| {
        let document = findings.document.as_ref().filter(|_| node.leaf().is_some_and(|leaf| leaf.free.is_some()));
        let element = document.and_then(|document| Some((document, document.element_at(&node.place)?)));
        element.map_or_else(SketchHints::default, |(document, element)| SketchHints {
            is_action: document.models.get(element.id.text()).map_or(&element.tag, |model| &model.tag) == "Action",
            needs_anchor: ANCHORED.contains(&element.id.text()) && document.is_condition(element),
        })
    };
    let (hints, mut waiting): (Vec<SketchHints>, _) = (tree.nodes.iter().map(hint).collect(), vec![tree.root]);
    let mut gaps = IndexSet::new();
    while let Some(top) = waiting.pop() {
        let mut searched = None;
        let fidelities = [Fidelity::Entries, Fidelity::NoEntries, Fidelity::Parts];
        for fidelity in fidelities.into_iter().skip(usize::from(!knows_scripts)) {
            let subject = Subject { model, tree, hints: &hints, top, fidelity };
            searched = Runs::of(subject.sketch(Slow::None), progress).map(|runs| (subject, runs));
            if searched.as_ref().is_some_and(|each| each.1.is_whole) {
                break;
            }
        }
        let gap = match searched.as_ref().filter(|each| each.1.is_whole).map(|each| each.0.fidelity) {
            Some(Fidelity::Entries) => None,
            Some(Fidelity::NoEntries) if knows_scripts => {
                Some("the search of this tree did not follow its entries, which have too many values")
            }
            Some(Fidelity::NoEntries) => {
                Some("the search of this tree did not follow its entries, since a script cannot be modelled")
            }
            Some(Fidelity::Parts) => Some(
                "the search of this tree was cut short, so its subtrees and parallel branches were searched one at a time",
            ),
            None if progress.is_cancelled() => Some("the search of this tree was cut short, since its time was up"),
            None => Some("the search of this tree was cut short, since it has too many states"),
        };
        if let Some(gap) = gap.filter(|gap| gaps.insert(*gap)) {
            let error = tree.nodes[top].place.error(gap).hint("what is reported holds, but there may be more");
            findings.add(LintRule::Incomplete, LintLevel::Note, error);
        }
        let Some((subject, all)) = searched else { continue };
        let mut parents = vec![None; all.tree().nodes.len()];
        for (id, node) in all.tree().nodes.iter().enumerate() {
            node.children.iter().for_each(|child| parents[*child] = Some(id));
        }
        let searched =
            Searched { subject, progress, all, slowed: Default::default(), shortest: OnceCell::new(), parents };
        report(&searched, findings);
        let is_reached = |(id, origin): &(NodeId, &(NodeId, bool))| {
            searched.all.sketch.cut.contains(&origin.0)
                && (searched.all.ever(*id, Event::Ticked) || !searched.all.is_whole)
        };
        let cut = searched.all.sketch.origins.iter().enumerate().filter(is_reached);
        waiting.extend(cut.flat_map(|(_, origin)| &tree.nodes[origin.0].children));
    }
}

fn report(searched: &Searched, findings: &mut FileFindings) {
    let always_throws = throws(searched, findings);
    loops::endless_ticks(searched, findings);
    loops::retry_bursts(searched, findings);
    recoveries::check(searched, findings);
    // These say what no run does, so they need all runs, and none that an earlier mistake has cut off.
    let knows_all = searched.all.is_whole && !always_throws;
    let nodes = searched.tree().nodes.iter().enumerate();
    nodes
        .filter(|(id, _)| !knows_all || searched.all.ever(*id, Event::Ticked))
        .for_each(|(_, node)| findings.reach(&node.place));
    if knows_all {
        unreachable(searched, findings);
        starvation::check(searched, findings);
        throttles::check(searched, findings);
    }
}

/// Reports where the library throws, and returns whether some node always does.
fn throws(searched: &Searched, findings: &mut FileFindings) -> bool {
    let (runs, mut is_always) = (&searched.all, false);
    for (fault, run) in runs.throws() {
        let (id, reason) = match &fault {
            Fault::Throws { node, reason } => (*node, reason.as_str()),
            Fault::SkippedChild(node) => (*node, "a child is skipped"),
            _ => continue,
        };
        let returns =
            |id: NodeId| [Event::Succeeded, Event::Failed, Event::Ran].into_iter().any(|event| runs.ever(id, event));
        // Being skipped is no event, but it lets the parent go on.
        let may_skip = searched.tree().nodes[id].xml().is_some_and(|node| node.skips_by_itself());
        let gets_by = returns(id) || (may_skip && searched.parents[id].is_none_or(returns));
        let is_certain = !gets_by && runs.is_whole;
        is_always |= is_certain;
        let verb = if is_certain { "throws, since" } else { "throws in a run in which" };
        let error = searched.error(id, format!("`{}` {verb} {reason}", runs.name(id)));
        // C++ code can write a subtree's blackboard too, so an unset entry is never certain.
        let (rule, level) = match reason.contains("is not set") {
            true => (LintRule::UnsetEntry, LintLevel::Warning),
            false => (
                LintRule::Invalid,
                if is_certain { LintLevel::Error } else { searched.level_under(id, LintLevel::Warning) },
            ),
        };
        if !findings.has(rule, &searched.tree().nodes[id].place) {
            findings.show(rule, level, error, runs.steps(&run, &[]));
        }
    }
    is_always
}

/// Reports the topmost nodes that no run ticks. Of several in a row, the first stands for the rest.
fn unreachable(searched: &Searched, findings: &mut FileFindings) {
    let (runs, tree) = (&searched.all, searched.tree());
    let is_ticked = |id: NodeId| runs.ever(id, Event::Ticked);
    for id in (0..tree.nodes.len()).filter(|id| !is_ticked(*id) && searched.parents[*id].is_none_or(is_ticked)) {
        let siblings = searched.parents[id].map_or(&[][..], |parent| &tree.nodes[parent].children);
        let earlier = siblings.iter().copied().take_while(|sibling| *sibling != id).last();
        let goes_on = searched.parents[id].and_then(|parent| goes_on(&tree.nodes[parent]));
        let (why, hint) = match (earlier.zip(goes_on), searched.parents[id]) {
            (Some((earlier, _)), _) if !is_ticked(earlier) && !tree.nodes[earlier].has_hooks() => continue,
            (Some((earlier, status)), _)
                if !tree.nodes[id].has_hooks() || (is_ticked(earlier) && !runs.ever(earlier, Event::of(status))) =>
            {
                let verb = if status == Status::Success { "succeeds" } else { "fails" };
                (format!("{} never {verb}", runs.located(earlier)), "remove it, or let the node before it hand over")
            }
            (_, Some(parent)) if !tree.nodes[id].has_hooks() => {
                (format!("{} never comes to it", runs.located(parent)), "remove it, or mend what decides for that node")
            }
            _ => ("its precondition never lets it run".to_owned(), "remove it, or mend the condition"),
        };
        let error = searched.error(id, format!("no run ticks `{}`, since {why}", runs.name(id))).hint(hint);
        // A default branch has to be there.
        let is_filler = matches!(runs.name(id), "AlwaysFailure" | "AlwaysSuccess") && goes_on.is_none();
        if !is_filler {
            findings.add(LintRule::Unreachable, LintLevel::Warning, error);
        }
    }
}

/// The status of a child after which a node comes to the next.
fn goes_on(node: &TreeNode) -> Option<Status> {
    match (node.shape(), node.xml().map(|xml| &xml.rule)) {
        (crate::model::Shape::Chain { goes_on, .. }, _) | (_, Some(&XmlRule::Chain { goes_on, .. })) => Some(goes_on),
        (_, Some(XmlRule::Pipeline)) => Some(Status::Success),
        (_, Some(XmlRule::Recovery { .. })) => Some(Status::Failure),
        _ => None,
    }
}
