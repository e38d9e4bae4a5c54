//! Models and trees as text and as diagrams.

mod model;
mod tree;

use std::fmt;

use super::{Figure, OutputFile};
use crate::analysis::show::Outline;

/// Each diagram takes a moment and two files.
const MOST_DRAWN_TREES: usize = 100;

impl Outline {
    /// The diagram of the tree of this name, if there is one.
    pub fn figure(&self, tree: &str) -> Option<Figure> {
        let title = match self.model.as_ref().and_then(|model| model.name.as_ref()) {
            Some(model) => format!("{model}: {tree}"),
            None => tree.to_owned(),
        };
        Some(Figure::single(title, self.trees.get(tree)?.diagram()))
    }

    /// `tree-NAME.png` and `tree-NAME.svg` for each of the first 100 trees.
    pub fn files(&self) -> Vec<OutputFile> {
        let figures = self.trees.keys().take(MOST_DRAWN_TREES).filter_map(|name| Some((name, self.figure(name)?)));
        figures.flat_map(|(name, figure)| OutputFile::pictures(&format!("tree-{name}"), &figure)).collect()
    }
}

impl fmt::Display for Outline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(model) = &self.model {
            writeln!(f, "{model}")?;
        }
        for (position, (name, root)) in self.trees.iter().enumerate() {
            let is_default =
                self.trees.len() > 1 && self.model.as_ref().is_some_and(|model| model.default_tree == *name);
            let gap = if position == 0 { "" } else { "\n" };
            let version = self.versions.get(name).map(|version| format!(", BehaviorTree.CPP {version}"));
            writeln!(
                f,
                "{gap}tree {name}{}{}",
                if is_default { " (default)" } else { "" },
                version.unwrap_or_default()
            )?;
            root.write(f, name, "  ", "  ")?;
        }
        Ok(())
    }
}
