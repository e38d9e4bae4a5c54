//! What a model says of a tree file, in Rust.

use std::path::Path;
use std::sync::Arc;

use super::{TreeFile, read};
use crate::error::Result;
use crate::expr::Formula;
use crate::load::ModelFiles;
use crate::model::FreeKind;
use crate::model::xml::GateForm;

/// How the host program ticks a tree of version 4.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum TickDriver {
    /// `tickOnce`: a Running root is ticked again at once while a node asks to be woken.
    #[default]
    TickOnce,
    /// `tickExactlyOnce`: one pass in each tick.
    TickExactlyOnce,
}

/// The value under `name`, which is added if need be.
fn entry<'a, T: Default>(entries: &'a mut Vec<(Formula, T)>, name: &str) -> &'a mut T {
    let at = entries.iter().position(|entry| entry.0.text() == name).unwrap_or_else(|| {
        entries.push((name.into(), T::default()));
        entries.len() - 1
    });
    &mut entries[at].1
}

impl TreeFile {
    /// Chooses a tree of the file by its ID, in place of the main one.
    #[must_use]
    pub fn id(mut self, id: &str) -> Self {
        self.form.id = Some(id.into());
        self
    }

    /// Says which version of BehaviorTree.CPP runs the file. It is an error unless that is 3 or 4.
    pub fn version(mut self, version: u32) -> Result<Self> {
        self.form.version = read::version(&version.into())?;
        self.form.guesses_version = false;
        Ok(self)
    }

    /// Frees each leaf, custom node, gate and blackboard entry that the model does not describe.
    #[must_use]
    pub fn free(mut self) -> Self {
        self.form.free = Some(FreeKind::Action);
        self
    }

    /// Reads the kinds and the ports of further nodes from the `<TreeNodesModel>` in another file.
    pub fn nodes_model(mut self, path: impl AsRef<Path>) -> Result<Self> {
        let mut document = Arc::unwrap_or_clone(self.document);
        read::add_models(&mut document, path.as_ref(), &mut ModelFiles::default())?;
        self.document = Arc::new(document);
        self.form.document = self.document.clone();
        Ok(self)
    }

    /// Says how the root is ticked.
    #[must_use]
    pub fn driver(mut self, driver: TickDriver) -> Self {
        self.form.driver.passes_again = driver == TickDriver::TickOnce;
        self
    }

    /// Has runs go on whatever the root returns, as `loop = true` does.
    #[must_use]
    pub fn looping(mut self) -> Self {
        self.form.driver.loops = true;
        self
    }

    /// Gives the value of a port wherever this kind of node omits it.
    #[must_use]
    pub fn default_port(mut self, node: &str, port: &str, value: impl Into<Formula>) -> Self {
        entry(&mut self.form.defaults, node).push((port.into(), value.into()));
        self
    }

    /// Has a custom node behave like a built-in one.
    #[must_use]
    pub fn node(mut self, custom: &str, built_in: &str) -> Self {
        self.form.aliases.push((custom.into(), built_in.into()));
        self
    }

    /// Says when a Nav2 gate, such as a DistanceController, ticks its child. `node` is its name or ID.
    #[must_use]
    pub fn gate_open(mut self, node: &str, predicate: impl Into<Formula>) -> Self {
        self.gate(node).open = Some(predicate.into());
        self
    }

    /// Has a gate assign a variable whenever it starts over.
    #[must_use]
    pub fn gate_restart(mut self, node: &str, variable: &str, value: impl Into<Formula>) -> Self {
        self.gate(node).restart.push((variable.into(), value.into()));
        self
    }

    /// Gives a SpeedController the robot's speed.
    #[must_use]
    pub fn gate_speed(mut self, node: &str, speed: impl Into<Formula>) -> Self {
        self.gate(node).speed = Some(speed.into());
        self
    }

    fn gate(&mut self, node: &str) -> &mut GateForm {
        entry(&mut self.form.gates, node)
    }
}
