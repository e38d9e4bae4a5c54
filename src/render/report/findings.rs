//! What the page says in words. It is what the commands print, cut into pieces that the scripts only lay out.

use std::fmt::{self, Display};

use rayon::prelude::*;
use serde_json::{Value, json};

use super::view::sampling_note;
use super::{file_name, image};
use crate::analysis::chatter::Chatter;
use crate::analysis::check::{CheckResult, Verdict};
use crate::analysis::compare::Comparison;
use crate::analysis::lemmas::{CompositionLemma, Lemmas};
use crate::analysis::lint::{LintFinding, LintReport};
use crate::analysis::map::Summary;
use crate::analysis::report::Report;
use crate::kernel::ProofMethod;
use crate::render::lemmas::{seconds, shortened, write_premises, write_safety};

pub fn of(report: &Report) -> Value {
    let has_view =
        |check: &CheckResult| report.exhibits.views.iter().any(|view| view.summary.check.as_ref() == Some(&check.name));
    let mut sampled = lines(Summary { solution: None, ..report.map.clone() });
    sampled.extend(sampling_note(&report.exhibits.views[0]).filter(|_| report.map.note.is_none()));
    json!({
        "checks": report.checks.par_iter().map(|each| check(each, has_view(each))).collect::<Vec<_>>(),
        "region": {
            "tree": report.map.tree,
            "proved": report.proved.iter().flat_map(lines).collect::<Vec<_>>(),
            "exact": Vec::from_iter(report.map.solution.iter().map(ToString::to_string)),
            "sampled": sampled,
        },
        "omitted": report.omitted,
        "chatter": report.chatter.as_ref().map(chatter),
        "lemmas": report.lemmas.as_ref().map(lemmas),
        "comparison": report.comparison.as_ref().map(comparison),
    })
}

/// The lines of a command's text. A page has no columns, so those of a line become a label and a list.
fn lines(text: impl Display) -> Vec<String> {
    let line = |line: &str| {
        let columns: Vec<&str> = line.split("  ").map(str::trim).filter(|column| !column.is_empty()).collect();
        let (label, rest) = columns.split_first()?;
        Some(if rest.is_empty() {
            (*label).to_owned()
        } else {
            format!("{label}: {}", rest.join(", ").replace(", (", " ("))
        })
    };
    text.to_string().lines().filter_map(line).collect()
}

fn check(check: &CheckResult, has_picture: bool) -> Value {
    json!({
        "name": check.name,
        "verdict": check.verdict,
        "tree": check.tree,
        "claim": check.claim,
        "starts": check.starts,
        "certainty": check.certainty(),
        "proved": check.proved_phrases("τ"),
        "sampled": check.sampled_phrases("τ ="),
        "remarks": check.remarks(),
        "picture": has_picture.then(|| picture(check)).flatten(),
    })
}

/// What `check --out` draws, with its subject. One of a mere sample is folded away, since the player has that run.
fn picture(check: &CheckResult) -> Option<Value> {
    let (title, open) = match &check.invariant_view {
        _ if check.probability.is_some() => ("The probability", true),
        Some(view) if view.wrong.is_empty() => ("The invariant", true),
        Some(_) => ("The hint", true),
        None if check.witness.is_some() => ("The timeline of the witness", true),
        None if check.methods.contains(&ProofMethod::Tube) => ("The tube", true),
        None if check.samples == 0 => return None,
        None if check.verdict == Verdict::Unknown => ("The worst run, and how far a proof came", true),
        None => ("The worst run", false),
    };
    Some(json!({ "title": title, "open": open, "image": image(&check.figure()) }))
}

pub fn lint(report: &LintReport) -> Value {
    let finding = |finding: &LintFinding| {
        let place = finding.source.place().filter(|place| place.source.file.is_some());
        let code = place.and_then(|place| place.source.text.lines().nth(finding.line - 1));
        json!({
            "rule": finding.rule,
            "level": finding.level,
            "place": place.map(|place| format!("{}, line {}", file_name(&place.source), finding.line)),
            "code": code.map(|code| shortened(code.trim(), 240)),
            "message": finding.message,
            "run": finding.run().join("\n"),
            "help": finding.help,
        })
    };
    json!({
        "tally": report.tally(),
        "level": report.findings.iter().map(|finding| finding.level).max(),
        "findings": report.findings.iter().map(finding).collect::<Vec<_>>(),
    })
}

fn chatter(chatter: &Chatter) -> Value {
    let mut notes = chatter.boundary_notes();
    notes.extend(lines(fmt::from_fn(|f| chatter.write_disagreement(f))));
    json!({
        "runs": lines(fmt::from_fn(|f| chatter.write_runs(f))),
        "table": chatter.boundary_table(),
        "notes": notes,
    })
}

fn lemmas(lemmas: &Lemmas) -> Value {
    let node = |lemma: &CompositionLemma| {
        let [predicted, measured] =
            [lemma.predicted, lemma.attracted].map(|starts| starts.map_or("-".into(), |starts| lemmas.share(starts)));
        let safety = fmt::from_fn(|f| lemma.safety.iter().try_for_each(|safety| write_safety(f, safety)));
        json!({
            "node": shortened(&lemma.node, 160),
            "conclusion": lemma.conclusion(),
            "premises": lines(fmt::from_fn(|f| write_premises(f, &lemma.premises))),
            "safety": lines(safety),
            "figures": [predicted, measured, seconds(lemma.tau_bound), seconds(lemma.tau_on_predicted.or(lemma.tau))],
        })
    };
    json!({
        "heading": lemmas.heading(),
        "nodes": lemmas.nodes.iter().map(node).collect::<Vec<_>>(),
        "footnote": lemmas.footnote(),
    })
}

fn comparison(comparison: &Comparison) -> Value {
    json!({
        "heading": comparison.introduction(),
        "table": comparison.table(),
        "notes": lines(fmt::from_fn(|f| comparison.write_notes(f))),
    })
}
