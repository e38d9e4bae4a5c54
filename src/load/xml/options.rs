//! A model file's entry for a tree file, as in `main = { xml = "nav.xml" }`.

use std::path::Path;
use std::sync::Arc;

use super::read;
use crate::error::Result;
use crate::load::ModelFiles;
use crate::load::table::Entry;
use crate::model::xml::{Driver, GateForm, Version, XmlForm};
use crate::model::{FreeKind, Node};

const KEYS: [&str; 10] =
    ["xml", "id", "free", "nodes_model", "version", "driver", "loop", "defaults", "nodes", "gates"];
const DRIVERS: [&str; 2] = ["tickOnce", "tickExactlyOnce"];

pub fn tree(entry: &Entry, folder: &Path, files: &mut ModelFiles) -> Result<Node> {
    let table = entry.table()?.only(&KEYS)?;
    let file = table
        .text("xml")?
        .ok_or_else(|| entry.key.error(format!("`{}` needs `xml`, the path of a tree file", entry.key)))?;
    let mut document = read::document(&folder.join(file.text()), files).map_err(|error| error.at(file.place()))?;
    if let Some(entry) = table.get("nodes_model") {
        for file in if entry.is_list() {
            entry.list()?.iter().map(Entry::text).collect::<Result<_>>()?
        } else {
            vec![entry.text()?]
        } {
            read::add_models(&mut document, &folder.join(file.text()), files)
                .map_err(|error| error.at(file.place()))?;
        }
    }
    let version = table.formula("version")?.map_or(Ok(document.version()), |number| read::version(&number))?;
    let passes_again = match table.text("driver")? {
        Some(name) if !DRIVERS.contains(&name.text()) => {
            return Err(name.error(format!("unknown driver `{name}`")).suggest(name.text(), DRIVERS));
        }
        name => version == Version::V4 && name.is_none_or(|name| name.text() == DRIVERS[0]),
    };
    let ports =
        |node: &Entry| node.table()?.entries.iter().map(|port| Ok((port.key.clone(), port.formula()?))).collect();
    let form = XmlForm {
        guesses_version: document.format.is_none() && table.get("version").is_none(),
        document: Arc::new(document),
        place: file.place().clone(),
        id: table.text("id")?,
        version,
        driver: Driver { passes_again, loops: table.flag("loop")?, is_untimed: false },
        defaults: table.each("defaults", ports)?,
        aliases: table.each("nodes", Entry::text)?,
        gates: table.each("gates", gate)?,
        free: table.flag("free")?.then_some(FreeKind::Action),
    };
    Ok(Node::xml(form))
}

fn gate(entry: &Entry) -> Result<GateForm> {
    let table = entry.table()?.only(&["open", "restart", "speed"])?;
    Ok(GateForm {
        open: table.formula("open")?,
        restart: table.each("restart", Entry::formula)?,
        speed: table.formula("speed")?,
    })
}
