//! A report as one HTML page, and as text.
//!
//! The page is `page/page.html` with its style, its scripts and its data filled in. The scripts build it
//! from the data, and put a model's words only into text nodes.

mod findings;
mod layers;
mod runs;
mod view;

use std::fmt;
use std::io::Write;
use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use flate2::Compression;
use flate2::write::GzEncoder;
use indexmap::{IndexMap, IndexSet};
use rayon::prelude::*;
use serde_json::{Value, json};

use super::{Figure, OutputFile};
use crate::analysis::check::CheckReport;
use crate::analysis::lint::LintReport;
use crate::analysis::report::Report;
use crate::analysis::show::{NodeOutline, Outline};
use crate::error::Source;
use crate::model::At;

const STYLE: &str =
    concat!(include_str!("page/page.css"), include_str!("page/explorer.css"), include_str!("page/print.css"),);

const SCRIPT: &str = concat!(
    include_str!("page/text.js"),
    include_str!("page/verdicts.js"),
    include_str!("page/findings.js"),
    include_str!("page/grid.js"),
    include_str!("page/legend.js"),
    include_str!("page/plot.js"),
    include_str!("page/story.js"),
    include_str!("page/strips.js"),
    include_str!("page/timeline.js"),
    include_str!("page/player.js"),
    include_str!("page/explorer.js"),
    include_str!("page/place.js"),
    include_str!("page/main.js"),
);

/// `data` has all but the `title` and the `version`. The `text` stands in for it where scripts do not run.
fn page(title: &str, text: &str, mut data: Value) -> String {
    (data["title"], data["version"]) = (title.into(), env!("CARGO_PKG_VERSION").into());
    let fill = |(at, piece): (usize, &str)| match piece {
        _ if at % 2 == 0 => piece.to_owned(),
        "title" => escaped(title),
        "text" => escaped(text),
        "data" => packed(&data),
        "style" => STYLE.to_owned(),
        "script" => SCRIPT.to_owned(),
        other => unreachable!("the page has no slot `{other}`"),
    };
    // One pass, so that nothing that is filled in can be taken for a slot.
    include_str!("page/page.html").split("@@").enumerate().map(fill).collect()
}

impl Report {
    /// One page that needs no other file and no network.
    pub fn to_html(&self) -> String {
        let file = || self.exhibits.sources.first().map(|source| file_name(source));
        let title = self.model.clone().or_else(file).unwrap_or_else(|| "model".to_owned());
        page(&title, &self.to_string(), self.page_data())
    }

    /// `report.html`.
    pub fn files(&self) -> Vec<OutputFile> {
        vec![OutputFile::new("report", "html", self.to_html())]
    }

    fn page_data(&self) -> Value {
        let exhibits = &self.exhibits;
        let names: IndexSet<&String> = exhibits.views.iter().map(|view| &view.summary.tree).collect();
        let mut sources: Vec<Value> = exhibits.sources.iter().map(|each| source(each)).collect();
        if sources.is_empty() {
            sources.push(json!({ "name": "The model, as built in code", "text": exhibits.outline.to_string() }));
        }
        let moved = |at: &At| match &at.hi {
            Some(hi) => format!("{} from {} to {hi}", at.variable, at.lo),
            None => format!("{} = {}", at.variable, at.lo),
        };
        json!({
            "findings": findings::of(self),
            "lint": findings::lint(&self.lint),
            "model": exhibits.outline.model,
            "horizon": self.map.horizon,
            "moved": exhibits.sampling.at.iter().map(moved).collect::<Vec<_>>(),
            "warnings": exhibits.warnings,
            "sources": sources,
            "trees": names.into_iter().map(|name| tree(name, &exhibits.outline.trees[name])).collect::<Vec<_>>(),
            "views": exhibits.views.par_iter().enumerate().map(|(at, each)| view::data(self, each, at == 0)).collect::<Vec<_>>(),
        })
    }
}

impl LintReport {
    /// `report.html`, a page with the findings, and with the trees and the text of the tree files.
    pub fn files(&self) -> Vec<OutputFile> {
        let outlines = self.documents.iter().flat_map(|document| Outline::of_document(document).trees);
        let roots = self
            .documents
            .iter()
            .flat_map(|document| [&document.place].into_iter().chain(document.trees.values().map(|root| &root.extent)));
        let sources: IndexMap<_, _> = roots.map(|place| (&place.source.file, &place.source)).collect();
        let data = json!({
            "lint": findings::lint(self),
            "sources": sources.into_values().map(|each| source(each)).collect::<Vec<_>>(),
            "trees": outlines.map(|(name, root)| tree(&name, &root)).collect::<Vec<_>>(),
        });
        let title = match &self.files[..] {
            [only] => without_folder(only),
            files => format!("{} files", files.len()),
        };
        vec![OutputFile::new("report", "html", page(&title, &self.to_string(), data))]
    }
}

fn tree(name: &str, root: &NodeOutline) -> Value {
    json!({ "name": name, "root": root, "diagram": image(&root.figure()) })
}

fn source(source: &Source) -> Value {
    json!({ "name": file_name(source), "text": source.text })
}

/// A figure as SVG, or as PNG if it has so many marks that this is far smaller.
fn image(figure: &Figure) -> Value {
    const MOST_SVG_BYTES: usize = 1 << 20;
    match figure.to_svg() {
        svg if svg.len() <= MOST_SVG_BYTES => json!({ "svg": svg }),
        _ => json!({ "png": STANDARD.encode(figure.to_png()) }),
    }
}

fn file_name(source: &Source) -> String {
    without_folder(source.file.as_deref().unwrap_or_default())
}

/// The folder is the author's business.
fn without_folder(path: &str) -> String {
    Path::new(path).file_name().unwrap_or_default().to_string_lossy().into_owned()
}

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

/// JSON, gzipped and in base 64, which also leaves no character that could end its element.
fn packed(data: &Value) -> String {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    let bytes = encoder.write_all(data.to_string().as_bytes()).and_then(|()| encoder.finish());
    STANDARD.encode(bytes.expect("memory can be written to"))
}

/// The verdicts and the map's figures.
impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.checks.is_empty() {
            true => writeln!(f, "The model has no checks.\n")?,
            false => writeln!(f, "{}", CheckReport { checks: self.checks.clone(), errors: Vec::new() })?,
        }
        write!(f, "{}", self.map)?;
        self.proved.iter().try_for_each(|proved| write!(f, "{proved}"))?;
        if !self.lint.findings.is_empty() {
            writeln!(f, "Lint: {}. The page and `btspace lint` show them.", self.lint.tally())?;
        }
        self.omitted.iter().try_for_each(|omitted| writeln!(f, "{omitted}"))
    }
}
