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

type TableOf = fn(&mut ModelBuilder) -> &mut Vec<(Formula, Formula)>;

impl Model {
    /// A TOML key belongs to the table above it, so a setting that is added further down becomes a name that nothing reads.
    pub(super) fn misplaced_settings(&self) -> Vec<Warning> {
        let written = &self.0.written;
        let tables: [(&str, &[(Formula, Formula)], TableOf); 3] = [
            ("params", &written.params, |model| &mut model.params),
            ("define", &written.defines, |model| &mut model.defines),
            ("input", &written.inputs, |model| &mut model.inputs),
        ];
        let mut warnings = Vec::new();
        for (title, entries, table) in tables {
            for (at, (name, _)) in entries.iter().enumerate() {
                let Some((home, _)) = SETTINGS.iter().find(|setting| setting.1.contains(&name.text())) else {
                    continue;
                };
                let mut without = written.clone();
                table(&mut without).remove(at);
                if without.build().is_ok() {
                    let error = name.error(format!("`{name}` under `[{title}]` sets nothing, and nothing reads it"));
                    warnings.push(Warning(error.hint(format!("the setting `{name}` belongs {home}"))));
                }
            }
        }
        warnings
    }
}
