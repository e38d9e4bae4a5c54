//! What the page says in words. It is what the commands print, cut into pieces that the scripts only lay out.

use std::fmt::{self, Display};

use serde_json::{Value, json};

use crate::analysis::chatter::Chatter;
use crate::analysis::check::CheckResult;
use crate::analysis::compare::Comparison;
use crate::analysis::lemmas::{CompositionLemma, Lemmas};
use crate::analysis::report::Report;
use crate::render::lemmas::{seconds, shortened, write_premises, write_safety};

pub fn of(report: &Report) -> Value {
    json!({
        "checks": report.checks.iter().map(check).collect::<Vec<_>>(),
        "region": { "proved": report.proved.iter().flat_map(lines).collect::<Vec<_>>(), "sampled": lines(&report.map) },
        "chatter": report.chatter.as_ref().map(chatter),
        "lemmas": report.lemmas.as_ref().map(lemmas),
        "comparison": report.comparison.as_ref().map(comparison),
    })
}

fn lines(text: impl Display) -> Vec<String> {
    text.to_string().lines().map(str::trim).filter(|line| !line.is_empty()).map(str::to_owned).collect()
}

fn check(check: &CheckResult) -> Value {
    json!({
        "name": check.name,
        "verdict": check.verdict,
        "tree": check.tree,
        "claim": check.claim,
        "starts": check.starts,
        "proved": check.proved_phrases("τ"),
        "sampled": check.sampled_phrases("τ ="),
        "remarks": check.remarks(),
        "hasWitness": check.witness.is_some(),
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
