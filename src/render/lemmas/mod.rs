//! The lemmas as text and as a picture.

mod figure;

use std::fmt;

use super::OutputFile;
use super::text::{count, number, percent, table};
use crate::analysis::lemmas::{ChildRegions, CompositionLemma, Lemmas, Premise, SafetyLemma};

/// The most children that are listed one by one.
const MOST_CHILDREN: usize = 10;
const APPLIES: &str = "applies, as far as the samples show";

/// The beginning of a long name.
pub(super) fn shortened(name: &str, most: usize) -> String {
    if name.chars().count() <= most { name.to_owned() } else { name.chars().take(most - 1).chain(['…']).collect() }
}

pub(super) fn seconds(time: Option<f64>) -> String {
    time.map_or_else(|| "-".to_owned(), |time| format!("{} s", number(time)))
}

/// A table, two spaces in.
fn indented(f: &mut fmt::Formatter<'_>, mut rows: Vec<Vec<String>>) -> fmt::Result {
    rows.iter_mut().for_each(|row| row[0].insert_str(0, "  "));
    table(f, &rows)
}

pub(super) fn write_premises(f: &mut fmt::Formatter<'_>, premises: &[Premise]) -> fmt::Result {
    for premise in premises {
        let verdict = if premise.holds { "holds" } else { "fails" };
        writeln!(f, "  {verdict}  {}{}", premise.name, if premise.textbook { "  (textbook; not needed)" } else { "" })?;
        match (&premise.witness, &premise.detail) {
            (Some(witness), Some(detail)) => writeln!(f, "         at {witness}: {detail}")?,
            (None, Some(detail)) => writeln!(f, "         {detail}")?,
            (_, None) => {}
        }
    }
    Ok(())
}

impl CompositionLemma {
    pub(super) fn conclusion(&self) -> String {
        self.reason.as_ref().map_or(APPLIES.to_owned(), |reason| format!("does not apply: {reason}"))
    }
}

impl Lemmas {
    pub(super) fn heading(&self) -> String {
        let (points, horizon) = (count(self.points), number(self.horizon));
        let starts = if self.points == 1 { "start" } else { "starts" };
        let nominal = if self.nominal_disturbances { ", nominal disturbances" } else { "" };
        format!("Lemmas of tree `{}` (sampled evidence: {points} {starts}, horizon {horizon} s{nominal})", self.tree)
    }

    /// What follows the nodes.
    pub(super) fn footnote(&self) -> Option<&'static str> {
        if self.nodes.is_empty() {
            return Some("No node has two children, so there is nothing to compose.");
        }
        self.nodes.iter().flat_map(|lemma| &lemma.premises).any(|premise| premise.name.contains("(H)")).then_some(
            "1 is a child and 2 the children after it. R′ is where one is Running and goes on to succeed.\n\
             H is the part of R2′ in which 2 is ticked, and G = S1 ∩ S2.",
        )
    }

    /// `lemmas.png` and `lemmas.svg`.
    pub fn files(&self) -> Vec<OutputFile> {
        OutputFile::pictures("lemmas", &self.figure())
    }

    pub(super) fn share(&self, starts: u64) -> String {
        percent(starts as f64 / self.points as f64)
    }

    fn write_children(&self, f: &mut fmt::Formatter<'_>, children: &[ChildRegions]) -> fmt::Result {
        let row = |child: &ChildRegions| {
            let shares = [child.attracted, child.success, child.failure].map(|starts| self.share(starts));
            [shortened(&child.node, 48)].into_iter().chain(shares).chain([seconds(child.tau)]).collect()
        };
        let header = ["child, run alone", "R′", "S", "F", "τ"].map(String::from).to_vec();
        indented(f, [header].into_iter().chain(children.iter().take(MOST_CHILDREN).map(row)).collect())?;
        if children.len() > MOST_CHILDREN {
            writeln!(f, "  … and {} more, which the JSON lists", children.len() - MOST_CHILDREN)?;
        }
        writeln!(f)
    }

    fn write_prediction(&self, f: &mut fmt::Formatter<'_>, lemma: &CompositionLemma) -> fmt::Result {
        let Some((bound, predicted)) = lemma.tau_bound.zip(lemma.predicted) else { return Ok(()) };
        let taus: Vec<String> = lemma.children.iter().map(|child| number(child.tau.unwrap_or(0.0))).collect();
        let working = match lemma.picture.adds_times {
            _ if taus.len() > MOST_CHILDREN => String::new(),
            true => format!("{} = ", taus.join(" + ")),
            false => format!("max({}) = ", taus.join(", ")),
        };
        writeln!(f, "  predicted  R′ ⊇ {} of the starts, τ ≤ {working}{} s", self.share(predicted), number(bound))?;
        if let Some(bound) = lemma.tau_bound_on_intersection {
            writeln!(f, "             τ ≤ {} s only where every child succeeds", number(bound))?;
        }
        Ok(())
    }

    fn write_node(&self, f: &mut fmt::Formatter<'_>, lemma: &CompositionLemma) -> fmt::Result {
        writeln!(f, "{}", shortened(&lemma.node, 100))?;
        if !lemma.children.is_empty() {
            self.write_children(f, &lemma.children)?;
            write_premises(f, &lemma.premises)?;
            writeln!(f)?;
        }
        writeln!(f, "  The composition lemma {}.", lemma.conclusion())?;
        self.write_prediction(f, lemma)?;
        if let Some(attracted) = lemma.attracted {
            write!(f, "  measured   R′ = {} of the starts", self.share(attracted))?;
            lemma.tau.iter().try_for_each(|tau| write!(f, ", τ = {} s", number(*tau)))?;
            if lemma.applies && lemma.tau_on_predicted != lemma.tau {
                write!(f, " ({} from the predicted region)", seconds(lemma.tau_on_predicted))?;
            }
            writeln!(f)?;
            if lemma.predicted.is_some_and(|predicted| predicted > attracted) {
                writeln!(f, "             Some predicted runs outlast the horizon, which is below the bound.")?;
            }
        }
        lemma.safety.iter().try_for_each(|safety| write_safety(f, safety))
    }
}

pub(super) fn write_safety(f: &mut fmt::Formatter<'_>, safety: &SafetyLemma) -> fmt::Result {
    writeln!(f, "\n  Safety, from check `{}` with step d = {}:", safety.check, number(safety.step))?;
    write_premises(f, &safety.premises)?;
    let verdict = if safety.applies { APPLIES } else { "does not apply" };
    writeln!(f, "  The safety lemma {verdict}.")?;
    if let Some(largest) = safety.largest_step {
        writeln!(f, "  measured   the other children step at most {}", number(largest))?;
    }
    if let Some(most) = safety.max_step {
        writeln!(f, "             the guard would allow steps up to {}", number(most))?;
    }
    safety.assumptions.iter().try_for_each(|assumption| writeln!(f, "  assumed    {assumption}"))
}

impl fmt::Display for Lemmas {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.heading())?;
        for lemma in &self.nodes {
            writeln!(f)?;
            self.write_node(f, lemma)?;
        }
        self.footnote().map_or(Ok(()), |footnote| writeln!(f, "\n{footnote}"))
    }
}
