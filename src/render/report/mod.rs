//! A report as one HTML page, and as text.
//!
//! The page is `page/page.html` with its style, its scripts and its data filled in. The scripts build it
//! from the data, and put a model's words only into text nodes.

mod findings;
mod layers;
mod view;

use std::fmt;
use std::io::Write;
use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::{Map, Value, json};

use super::OutputFile;
use crate::analysis::check::CheckReport;
use crate::analysis::report::Report;
use crate::error::Source;
use crate::model::At;

const SCRIPT: &str = concat!(
    include_str!("page/text.js"),
    include_str!("page/findings.js"),
    include_str!("page/plot.js"),
    include_str!("page/player.js"),
    include_str!("page/explorer.js"),
    include_str!("page/main.js"),
);

impl Report {
    /// One page that needs no other file and no network.
    pub fn to_html(&self) -> String {
        let fill = |(at, piece): (usize, &str)| match piece {
            _ if at % 2 == 0 => piece.to_owned(),
            "title" => escaped(&self.title()),
            "text" => escaped(&self.to_string()),
            "data" => packed(&self.page_data()),
            "style" => include_str!("page/page.css").to_owned(),
            "script" => SCRIPT.to_owned(),
            other => unreachable!("the page has no slot `{other}`"),
        };
        // One pass, so that nothing that is filled in can be taken for a slot.
        include_str!("page/page.html").split("@@").enumerate().map(fill).collect()
    }

    /// `report.html`.
    pub fn files(&self) -> Vec<OutputFile> {
        vec![OutputFile::new("report", "html", self.to_html())]
    }

    fn title(&self) -> String {
        let file = || self.exhibits.sources.first().map(|source| file_name(source));
        self.model.clone().or_else(file).unwrap_or_else(|| "model".to_owned())
    }

    fn page_data(&self) -> Value {
        let exhibits = &self.exhibits;
        let mut trees = Map::new();
        for name in exhibits.views.iter().map(|view| &view.summary.tree) {
            let root = &exhibits.outline.trees[name];
            trees.entry(name).or_insert_with(|| json!({ "root": root, "diagram": root.figure().to_svg() }));
        }
        let mut sources: Vec<Value> =
            exhibits.sources.iter().map(|source| json!({ "name": file_name(source), "text": source.text })).collect();
        if sources.is_empty() {
            sources.push(json!({ "name": "The model, as built in code", "text": exhibits.outline.to_string() }));
        }
        let moved = |at: &At| match &at.hi {
            Some(hi) => format!("{} from {} to {hi}", at.variable, at.lo),
            None => format!("{} = {}", at.variable, at.lo),
        };
        json!({
            "title": self.title(),
            "report": self,
            "findings": findings::of(self),
            "model": exhibits.outline.model,
            "moved": exhibits.sampling.at.iter().map(moved).collect::<Vec<_>>(),
            "seed": exhibits.sampling.seed.map(|seed| seed.to_string()),
            "warnings": exhibits.warnings,
            "sources": sources,
            "trees": trees,
            "views": exhibits.views.iter().enumerate().map(|(at, each)| view::data(self, each, at == 0)).collect::<Vec<_>>(),
        })
    }
}

/// Without its folder, which is the author's business.
fn file_name(source: &Source) -> String {
    let path = Path::new(source.file.as_deref().unwrap_or_default());
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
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
        self.omitted.iter().try_for_each(|omitted| writeln!(f, "{omitted}"))
    }
}
