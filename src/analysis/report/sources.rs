//! The files that a model was read from.

use std::sync::Arc;

use indexmap::IndexMap;

use crate::error::Source;
use crate::model::Model;

/// The model file, then each tree file that gave a node. A model that was built in code has none.
pub fn of(model: &Model) -> Vec<Arc<Source>> {
    let nodes = model.0.trees.iter().flat_map(|tree| &tree.nodes).map(|node| node.place.source.clone());
    let mut by_file = IndexMap::new();
    for source in std::iter::once(model.0.written.dt.place().source.clone()).chain(nodes) {
        if let Some(file) = source.file.clone() {
            by_file.entry(file).or_insert(source);
        }
    }
    by_file.into_values().collect()
}
