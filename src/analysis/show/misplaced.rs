//! Settings that stand under the wrong table, where they only declare a name.

use crate::error::Warning;
use crate::expr::Formula;
use crate::model::{Model, ModelBuilder};

/// Keys that take a number, a boolean or a bare word, by where they belong.
const SETTINGS: [(&str, &[&str]); 3] = [
    ("above the first table", &["horizon", "substeps", "integrator", "format", "name", "description"]),
    ("in a check", &["within", "during", "probability", "confidence"]),
    ("in the table of a tree file", &["loop", "version", "driver"]),
];

type Removal = fn(&mut ModelBuilder, usize);

impl Model {
    /// A TOML key belongs to the table above it, so a setting that is added further down becomes a name that nothing reads.
    pub(super) fn misplaced_settings(&self) -> Vec<Warning> {
        let written = &self.0.written;
        let tables: [(&str, Vec<&Formula>, Removal); 3] = [
            ("params", written.params.iter().map(|each| &each.0).collect(), |model, at| drop(model.params.remove(at))),
            ("define", written.defines.iter().map(|each| &each.0).collect(), |model, at| {
                drop(model.defines.remove(at))
            }),
            ("input", written.inputs.iter().map(|each| &each.0).collect(), |model, at| drop(model.inputs.remove(at))),
        ];
        let mut warnings = Vec::new();
        for (title, names, remove) in tables {
            for (at, name) in names.into_iter().enumerate() {
                let Some((home, _)) = SETTINGS.iter().find(|setting| setting.1.contains(&name.text())) else {
                    continue;
                };
                let mut without = written.clone();
                remove(&mut without, at);
                if without.build().is_ok() {
                    let error = name.error(format!("`{name}` under `[{title}]` sets nothing, and nothing reads it"));
                    warnings.push(Warning(error.hint(format!("the setting `{name}` belongs {home}"))));
                }
            }
        }
        warnings
    }
}
