//! Verdicts as text, witness files and pictures.

mod invariant;
mod junit;
mod log;
mod proof;

use std::fmt;

use rayon::prelude::*;

use super::chance::success_by_time;
use super::text::{count, entry, number, percent};
use super::{Figure, OutputFile};
use crate::analysis::check::{CheckReport, CheckResult, Verdict};

/// The label of the one remark whose lines stand as they are.
const LOG: &str = "log";

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Proved => "proved",
            Self::Refuted => "refuted",
            Self::Unrefuted => "unrefuted",
            Self::Unknown => "unknown",
        })
    }
}

impl CheckResult {
    /// The witness, or else the worst sampled run, against the obstacle or the goal. It shows the tube of a
    /// proof; or the tube that failed, and the starts that are left. An invariant, or a hint that fails, is drawn
    /// with some runs.
    ///
    /// For a probability, its value or its interval, with a finite model's outcomes and its success by each time.
    pub fn figure(&self) -> Figure {
        if let Some(probability) = &self.probability {
            let level = Some(probability.asked).filter(|_| self.claim.starts_with("succeeds"));
            let solved =
                self.solution.iter().flat_map(|each| [each.outcomes_panel(), success_by_time(None, Some(each), level)]);
            let panels: Vec<_> = [probability.panel()].into_iter().chain(solved).collect();
            return Figure::grid(self.headline(), panels.len(), panels)
                .caption(format!("The claim has {probability}."));
        }
        if let Some(view) = &self.invariant_view {
            return view.figure(self.headline(), self.hint.as_ref());
        }
        let mut caption = match &self.witness {
            Some(witness) => witness.account.clone(),
            None if self.samples == 0 => "No run was sampled.".to_owned(),
            None => {
                let is_ranked = self.tau.or(self.margin).or(self.dwell).is_some();
                let which = if is_ranked { "The worst" } else { "One" };
                format!("{which} of {} sampled runs, from {}.", count(self.samples), self.trace.start)
            }
        };
        caption.extend(self.unknown.iter().map(|doubt| format!(" Unknown: {}.", doubt.why)));
        self.trace_with_sets().as_ref().unwrap_or(&self.trace).titled_figure(self.headline(), caption)
    }

    /// The share of the starts that an unfinished proof covers, if it covers any.
    fn partly_proved(&self) -> Option<f64> {
        self.proved_fraction.filter(|share| *share > 0.0)
    }

    /// `NAME.png`, `NAME.svg`, and `NAME.witness.json` or `NAME.cert` if there is one.
    pub fn files(&self) -> Vec<OutputFile> {
        let witness = self.witness.iter().map(|witness| OutputFile::new(&self.name, "witness.json", witness.to_json()));
        let certificate = self.certificate.iter().map(|proof| OutputFile::new(&self.name, "cert", proof.to_json()));
        witness.chain(certificate).chain(OutputFile::pictures(&self.name, &self.figure())).collect()
    }

    fn headline(&self) -> String {
        format!("{}: {} (claim: tree {} {})", self.name, self.verdict, self.tree, self.claim)
    }

    /// The label of the [`proved_phrases`](Self::proved_phrases).
    pub(super) fn certainty(&self) -> &'static str {
        match self.verdict {
            _ if self.probability.is_some() => "exact",
            Verdict::Proved => "proved",
            _ => "so far",
        }
    }

    /// What is certain, a phrase at a time. Text and page spell τ differently.
    pub(super) fn proved_phrases(&self, tau: &str) -> Vec<String> {
        if let Some(probability) = &self.probability {
            return probability.exact.then(|| probability.to_string()).into_iter().collect();
        }
        if self.verdict != Verdict::Proved {
            let so_far = |share: f64| format!("about {} of the starts are proved", percent(share.min(0.99999)));
            return self.partly_proved().map(so_far).into_iter().collect();
        }
        let figures = proof::proved_figures(tau, self.proved_tau, self.proved_margin);
        ["for every start and disturbance".to_owned()].into_iter().chain(figures).collect()
    }

    /// What was only seen, a phrase at a time.
    pub(super) fn sampled_phrases(&self, tau: &str) -> Vec<String> {
        match &self.probability {
            Some(probability) if !probability.exact => {
                return vec![format!("{} runs", count(self.samples)), probability.to_string()];
            }
            _ if self.samples == 0 => return Vec::new(),
            _ => {}
        }
        let figures = [
            (tau, self.tau, " s"),
            ("margin", self.margin, ""),
            ("dwell", self.dwell, " s"),
            ("max_step", self.max_step, ""),
        ];
        let known =
            figures.iter().filter_map(|(name, value, unit)| Some(format!("{name} {}{unit}", number((*value)?))));
        let runs = format!("{} runs", count(self.samples));
        let runs = if self.verdict == Verdict::Unrefuted { format!("no violation in {runs}") } else { runs };
        [runs].into_iter().chain(known).collect()
    }

    /// All else that the text and the page say of a check, by label.
    pub(super) fn remarks(&self) -> Vec<(&'static str, String)> {
        let mut remarks = Vec::new();
        remarks.extend(
            self.cut_short.then(|| ("search", "the search for a witness was cut short, for lack of time".into())),
        );
        let methods: Vec<String> = self.methods.iter().map(ToString::to_string).collect();
        let ignoring =
            if self.ignored.is_empty() { String::new() } else { format!(", ignoring {}", self.ignored.join(", ")) };
        remarks.extend((!methods.is_empty()).then(|| ("method", methods.join(" and ") + &ignoring)));
        remarks.extend(self.solution.iter().map(|solution| ("runs", solution.to_string())));
        remarks.extend(self.witness.iter().map(|witness| ("witness", witness.account.clone())));
        remarks.extend(self.confirmed.map(|is_exact| match is_exact {
            true => ("", "It breaks the claim in exact arithmetic too.".to_owned()),
            false => ("", "This is a run in floats; it was not shown to break the claim in exact arithmetic.".into()),
        }));
        remarks.extend(
            self.witness.iter().filter(|witness| !witness.events.is_empty()).map(|witness| (LOG, witness.log())),
        );
        remarks.extend(self.invariant.iter().map(|invariant| ("keeps", format!("invariant = {invariant:?}"))));
        remarks.extend(self.decreases.iter().map(|function| ("lowers", format!("decreases = {function:?}"))));
        remarks.extend(self.hint.iter().map(|hint| ("hint", hint.why.clone())));
        if let Some(doubt) = &self.unknown {
            remarks.push(("why", doubt.why.clone()));
            remarks.extend(doubt.place.iter().map(|place| ("where", format!("from {place}"))));
            remarks.push(("try", doubt.advice.clone()));
        }
        remarks.extend(self.assumption.iter().map(|assumption| ("assumes", assumption.clone())));
        remarks.extend(self.warnings.iter().map(|warning| ("warning", warning.clone())));
        remarks
    }
}

impl fmt::Display for CheckResult {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.headline())?;
        self.starts.iter().try_for_each(|starts| entry(f, "starts", starts))?;
        let certain = self.certainty();
        for (label, phrases) in [("sampled", self.sampled_phrases("tau")), (certain, self.proved_phrases("tau"))] {
            if !phrases.is_empty() {
                entry(f, label, &phrases.join(", "))?;
            }
        }
        self.remarks().iter().try_for_each(|(label, text)| match *label {
            LOG => writeln!(f, "  {label:<8} {}", text.replace('\n', "\n           ")),
            _ => entry(f, label, text),
        })
    }
}

impl CheckReport {
    /// The files of every check.
    pub fn files(&self) -> Vec<OutputFile> {
        self.checks.par_iter().flat_map(CheckResult::files).collect()
    }

    /// The last line of its text, such as "2 proved, 1 refuted".
    pub fn summary(&self) -> String {
        let tally = |verdict: Verdict| {
            let checks = self.checks.iter().filter(|check| check.verdict == verdict).count();
            (checks > 0).then(|| format!("{checks} {verdict}"))
        };
        let all = [Verdict::Proved, Verdict::Unrefuted, Verdict::Unknown, Verdict::Refuted];
        all.into_iter().filter_map(tally).collect::<Vec<_>>().join(", ")
    }
}

impl fmt::Display for CheckReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.checks.iter().try_for_each(|check| writeln!(f, "{check}"))?;
        writeln!(f, "{}", self.summary())
    }
}
