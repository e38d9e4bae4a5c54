//! The keys and tables of a model file.

use std::path::Path;
use std::sync::Arc;

use super::ModelFiles;
use super::data::DataFiles;
use super::table::{self, Entry, Table};
use crate::error::{Place, Result, Source};
use crate::expr::Formula;
use crate::model::{
    At, Check, ClaimForm, FreeKind, InputForm, Integrator, Leaf, ModelBuilder, MotionForm, Node, Variable,
};

/// The newest format that this version reads.
const FORMAT: &str = "1";

#[rustfmt::skip]
const TOP_KEYS: [&str; 18] = [
    "format", "name", "description", "dt", "horizon", "integrator", "substeps",
    "params", "state", "input", "disturbance", "define", "table", "network", "plant", "leaf", "tree", "check",
];
#[rustfmt::skip]
const LEAF_KEYS: [&str; 14] = [
    "condition", "success", "failure", "next", "rate", "set", "args",
    "on_success", "on_failure", "on_start", "on_halt", "latches", "free", "chance",
];
const CLAIMS: [&str; 6] = ["succeeds", "finishes", "reaches", "avoids", "dwells", "safeguards"];
const CHECK_KEYS: [&str; 15] = [
    "tree",
    "at",
    "from",
    "after",
    "within",
    "ensures",
    "during",
    "step",
    "inside",
    "probability",
    "confidence",
    "avoiding",
    "stays",
    "invariant",
    "decreases",
];

/// Reads a model file whose tree files are relative to `folder`.
pub fn read(source: &Arc<Source>, folder: &Path, files: &mut ModelFiles) -> Result<ModelBuilder> {
    let parsed = table::parse(source)?;
    let top = Table::new(&parsed, source);
    if let Some(format) = top.formula("format")?.filter(|format| format.text() != FORMAT) {
        return Err(
            format.error(format!("this file has format {format}, but this version of btspace reads format {FORMAT}"))
        );
    }
    let top = top.only(&TOP_KEYS)?;
    let missing_dt = || {
        Place::new(source, 0..0)
            .error("the model has no `dt`")
            .hint("give the seconds in a tick above the first table, as in dt = 0.1")
    };
    let plant = top.get("plant").map(|plant| motion(&plant.table()?.only(&["next", "rate"])?)).transpose()?;
    let mut data = DataFiles::new(folder, files);
    Ok(ModelBuilder {
        name: top.text("name")?.map(|name| name.to_string()),
        description: top.text("description")?.map(|description| description.to_string()),
        dt: top.formula("dt")?.ok_or_else(missing_dt)?,
        horizon: top.formula("horizon")?,
        integrator: top.get("integrator").map(integrator).transpose()?.unwrap_or_default(),
        substeps: top.formula("substeps")?,
        changed_params: Default::default(),
        params: top.each("params", |entry| data.array(entry))?,
        state: top
            .each("state", |entry| variable(entry, &["range", "values", "size", "unit", "wrap", "clamp", "start"]))?,
        inputs: top.each("input", input)?,
        disturbances: top
            .each("disturbance", |entry| variable(entry, &["range", "values", "weights", "normal", "size", "unit"]))?,
        defines: top.each("define", Entry::array)?,
        tables: top.each("table", |entry| data.table(entry))?,
        networks: top.each("network", |entry| data.network(entry))?,
        plant: plant.unwrap_or_default(),
        leaves: top.each("leaf", leaf)?.into_iter().map(|(_, leaf)| leaf).collect(),
        trees: top.each("tree", |entry| tree(entry, folder, files))?,
        checks: top.each("check", check)?,
    })
}

fn integrator(entry: &Entry) -> Result<Integrator> {
    let name = entry.text()?;
    match name.text() {
        "rk4" => Ok(Integrator::Rk4),
        "euler" => Ok(Integrator::Euler),
        other => Err(name.error(format!("unknown integrator `{other}`")).suggest(other, ["rk4", "euler"])),
    }
}

fn variable(entry: &Entry, keys: &[&str]) -> Result<Variable> {
    let range = |entry: &Entry| entry.ranges().map(|[lo, hi]| Variable::range(lo, hi));
    if entry.is_list() {
        return range(entry);
    }
    let table = entry
        .table()
        .map_err(|_| entry.expected("a range such as [0, 1], or a table with `range` or `values`"))?
        .only(keys)?;
    let normal =
        table.get("normal").map(|normal| match normal.list().map(|parts| <[Entry; 2]>::try_from(parts).ok()) {
            Ok(Some([mean, deviation])) => Ok([mean.array()?, deviation.array()?]),
            _ => Err(normal.place().error("`normal` is a list of two: the mean and the standard deviation")),
        });
    let normal = normal.transpose()?;
    let mut variable = match (table.get("range"), table.get("values")) {
        (None, None) if let Some([mean, deviation]) = normal.clone() => Variable::normal(mean, deviation),
        (Some(ends), None) => range(ends)?,
        (None, Some(values)) => Variable::values(values.formulas()?),
        _ => return Err(entry.key.error(format!("`{}` needs either `range` or `values`", entry.key))),
    };
    variable.normal = normal;
    variable.weights = table.get("weights").map(Entry::formulas).transpose()?;
    variable.unit = table.text("unit")?.map(|unit| unit.to_string());
    variable.start = table.get("start").map(Entry::array).transpose()?;
    variable.size = table.formula("size")?;
    match (table.flag("wrap")?, table.flag("clamp")?) {
        (true, true) => Err(entry.key.error(format!("`{}` cannot both wrap and clamp", entry.key))),
        (true, false) => Ok(variable.wrap()),
        (false, true) => Ok(variable.clamp()),
        (false, false) => Ok(variable),
    }
}

fn input(entry: &Entry) -> Result<InputForm> {
    if !entry.is_table() {
        return Ok(InputForm { default: entry.array()?, size: None });
    }
    let table = entry.table()?.only(&["default", "size"])?;
    let default = table.get("default").map_or_else(|| Ok(Formula::located("0", entry.place())), Entry::array)?;
    Ok(InputForm { default, size: table.formula("size")? })
}

fn motion(table: &Table) -> Result<MotionForm> {
    Ok(MotionForm {
        next: table.each("next", Entry::array)?,
        rate: table.each("rate", Entry::array)?,
        set: table.each("set", Entry::array)?,
    })
}

fn leaf(entry: &Entry) -> Result<Leaf> {
    let table = entry.table()?.only(&LEAF_KEYS)?;
    let mut leaf = Leaf::named(entry.key.clone());
    if let Some(args) = table.get("args") {
        leaf.args = args.list()?.iter().map(Entry::text).collect::<Result<_>>()?;
    }
    leaf.condition = table.formula("condition")?;
    leaf.success = table.formula("success")?;
    leaf.failure = table.formula("failure")?;
    leaf.motion = motion(&table)?;
    leaf.on_success = table.each("on_success", Entry::array)?;
    leaf.on_failure = table.each("on_failure", Entry::array)?;
    leaf.on_start = table.each("on_start", Entry::array)?;
    leaf.on_halt = table.each("on_halt", Entry::array)?;
    leaf.chance = table.formula("chance")?;
    leaf.latches = table.get("latches").map(Entry::flag).transpose()?;
    leaf.free = table.get("free").map(free_kind).transpose()?.flatten();
    Ok(leaf)
}

fn free_kind(entry: &Entry) -> Result<Option<FreeKind>> {
    match (entry.flag(), entry.text()) {
        (Ok(is_free), _) => Ok(is_free.then_some(FreeKind::Action)),
        (_, Ok(kind)) if kind.text() == "condition" => Ok(Some(FreeKind::Condition)),
        _ => Err(entry.expected("true, false or \"condition\"")),
    }
}

fn tree(entry: &Entry, folder: &Path, files: &mut ModelFiles) -> Result<Node> {
    if entry.is_table() { super::xml::tree(entry, folder, files) } else { entry.text().map(Node::from) }
}

fn check(entry: &Entry) -> Result<Check> {
    let table = entry.table()?.only(&[CLAIMS.as_slice(), &CHECK_KEYS].concat())?;
    let mut claims = table.entries.iter().filter(|entry| CLAIMS.contains(&entry.key.text()));
    let no_claim = || {
        entry
            .key
            .error(format!("the check `{}` claims nothing", entry.key))
            .hint(format!("give it one of: {}", CLAIMS.join(", ")))
    };
    let claim = claims.next().ok_or_else(no_claim)?;
    if let Some(second) = claims.next() {
        return Err(second.key.error(format!("a check has one claim, and this one already has `{}`", claim.key)));
    }
    let claim = match claim.key.text() {
        "succeeds" if claim.flag()? => ClaimForm::Succeeds,
        "finishes" if claim.flag()? => ClaimForm::Finishes,
        key @ ("succeeds" | "finishes") => return Err(claim.place().error(format!("`{key}` can only be true"))),
        "reaches" => ClaimForm::Reaches(claim.formula()?),
        "avoids" => ClaimForm::Avoids(claim.formula()?),
        "dwells" => ClaimForm::Dwells(claim.formula()?),
        _ => ClaimForm::Safeguards(claim.formula()?),
    };
    let ends = table.each("at", |entry| {
        let is_range = entry.is_nested() || entry.list().is_ok_and(|items| items.len() == 2);
        if is_range { entry.ranges().map(|[lo, hi]| (lo, Some(hi))) } else { Ok((entry.array()?, None)) }
    })?;
    Ok(Check {
        claim,
        tree: table.text("tree")?,
        at: ends.into_iter().map(|(variable, (lo, hi))| At { variable, lo, hi }).collect(),
        from: table.formula("from")?,
        after: table.formula("after")?,
        within: table.formula("within")?,
        ensures: table.formula("ensures")?,
        during: table.formula("during")?,
        step: table.formula("step")?,
        inside: table.formula("inside")?,
        probability: table.formula("probability")?,
        confidence: table.formula("confidence")?,
        avoiding: table.formula("avoiding")?,
        stays: if table.flag("stays")? { table.formula("stays")? } else { None },
        invariant: table.formula("invariant")?,
        decreases: table.formula("decreases")?,
    })
}
