//! `btspace show`.

use btspace::{Outline, TreeFile};

use crate::options::ModelOptions;
use crate::output::OutputOptions;
use crate::{Finding, Problem, Result};

/// Print a model or a BehaviorTree.CPP file, and draw its trees
#[derive(clap::Args)]
#[command(after_help = "Example:\n  btspace show examples/models/waypoints.toml --out out")]
pub struct ShowArguments {
    #[command(flatten)]
    model: ModelOptions,
    /// Show only this tree [default: all]
    #[arg(long, value_name = "NAME")]
    tree: Option<String>,
    #[command(flatten)]
    output: OutputOptions,
}

impl ShowArguments {
    pub fn run(self) -> Result {
        let outline = if TreeFile::has_extension(&self.model.path) { self.of_tree_file()? } else { self.of_model()? };
        self.output.prepare()?;
        self.output.deliver(&outline, || Ok(outline.files()))?;
        Ok(Finding::Fine)
    }

    fn of_tree_file(&self) -> Result<Outline> {
        if !self.model.params.is_empty() {
            return Err(Problem::new("a tree file has no parameters for --set to change"));
        }
        let file = TreeFile::load(&self.model.path)?;
        Ok(self.tree.as_ref().map_or_else(|| Ok(file.outline()), |id| file.outline_of(id))?)
    }

    fn of_model(&self) -> Result<Outline> {
        let model = self.model.load()?;
        let mut outline = model.outline();
        if let Some(name) = &self.tree {
            let tree = model.tree(name)?;
            outline.trees.retain(|name, _| name == tree.name());
        }
        Ok(outline)
    }
}
