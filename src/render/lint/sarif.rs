//! Findings as SARIF 2.1.0, the format of GitHub's code scanning.

use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use crate::analysis::lint::{LintFinding, LintReport, LintRule};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

/// Relative to the working directory, which code scanning takes for the repository's root.
fn uri(file: &str) -> String {
    let (path, here) = (Path::new(file).canonicalize().ok(), Path::new(".").canonicalize().ok());
    let relative = path.zip(here).and_then(|(path, here)| pathdiff::diff_paths(path, here));
    let text = relative.map_or_else(|| file.to_owned(), |path| path.display().to_string());
    utf8_percent_encode(&text.replace(std::path::MAIN_SEPARATOR, "/"), ESCAPED).to_string()
}

fn result(finding: &LintFinding) -> Value {
    let lines = [finding.message.clone()]
        .into_iter()
        .chain(finding.run())
        .chain(finding.help.iter().map(|help| format!("help: {help}")));
    // Braces and brackets mark arguments and links.
    let text =
        Vec::from_iter(lines).join("\n").replace('{', "{{").replace('}', "}}").replace('[', "\\[").replace(']', "\\]");
    let mut region = json!({ "startLine": finding.line, "startColumn": finding.column });
    if let Some(end) = finding.source.place().map(|place| place.end()) {
        (region["endLine"], region["endColumn"]) = (end.line().into(), end.column().into());
    }
    json!({
        "ruleId": finding.rule,
        "ruleIndex": LintRule::ALL.iter().position(|rule| rule.1 == finding.rule),
        "level": finding.level,
        "message": { "text": text },
        "locations": [{ "physicalLocation": { "artifactLocation": { "uri": uri(&finding.file) }, "region": region } }],
    })
}

impl LintReport {
    /// The text of a SARIF file with these findings.
    pub fn to_sarif(&self) -> String {
        let rule = |(_, name, finds): (LintRule, &str, &str)| {
            let text = json!({ "text": format!("{finds}.") });
            json!({ "id": name, "shortDescription": text, "fullDescription": text, "help": text })
        };
        let driver =
            json!({ "name": "btspace", "version": env!("CARGO_PKG_VERSION"), "rules": LintRule::ALL.map(rule) });
        let log = json!({
            "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
            "version": "2.1.0",
            "runs": [{
                "tool": { "driver": driver },
                "columnKind": "unicodeCodePoints",
                "results": Vec::from_iter(self.findings.iter().map(result)),
            }],
        });
        format!("{log:#}\n")
    }
}
