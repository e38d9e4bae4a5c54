//! `docs/model.schema.json` has the keys and the choices that the loader has.

use std::collections::BTreeSet;

use btspace::ModelFiles;
use serde_json::Value;

/// Near to no known word, so that the loader's hint lists them all.
const UNKNOWN: &str = "zzzzzzzz";

/// For each place where the schema allows only certain words, a line with another word there, and those words.
fn probes<'a>(root: &'a Value, schema: &'a Value, path: &[&str], found: &mut Vec<(String, BTreeSet<&'a str>)>) {
    let schema = schema["$ref"].as_str().map_or(schema, |target| root.pointer(&target[1..]).unwrap());
    for choice in schema["anyOf"].as_array().into_iter().flatten() {
        probes(root, choice, path, found);
    }
    if let Some(words) = schema["enum"].as_array().filter(|_| schema["type"] == "string") {
        found.push((format!("{} = '{UNKNOWN}'", path.join(".")), words.iter().filter_map(Value::as_str).collect()));
    }
    let to = |key| [path, &[key]].concat();
    if schema["additionalProperties"].is_object() {
        probes(root, &schema["additionalProperties"], &to("some"), found);
    }
    if let Some(properties) = schema["properties"].as_object() {
        assert_eq!(schema["additionalProperties"], false, "{path:?}");
        found.push((format!("{} = 1", to(UNKNOWN).join(".")), properties.keys().map(String::as_str).collect()));
        properties.iter().for_each(|(key, inner)| probes(root, inner, &to(key), found));
    }
}

#[test]
fn the_schema_allows_what_the_loader_expects() {
    let (schema, mut found) = (serde_json::from_str(include_str!("../../docs/model.schema.json")).unwrap(), Vec::new());
    probes(&schema, &schema, &[], &mut found);
    // The top, a variable, a disturbance, the plant, a leaf, a tree file, a gate and a check; `integrator` and `driver`.
    // An input, a table, a network, and a file as a parameter and as a table's values.
    assert_eq!(found.len(), 8 + 2 + 5);
    for (line, allowed) in found {
        let mut files = ModelFiles::default();
        files.insert("model.toml", format!("dt = 1\ntree.some.xml = 'tree.xml'\n{line}"));
        files.insert("tree.xml", "<root><BehaviorTree><AlwaysSuccess/></BehaviorTree></root>");
        let error = files.load("model.toml").unwrap_err().to_string();
        let (_, expected) = error.split_once("expected one of: ").unwrap_or_else(|| panic!("{error}"));
        assert_eq!(allowed, expected.trim().split(", ").collect(), "{line}");
    }
}
