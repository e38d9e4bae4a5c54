//! Copies of the model's graph, which serve one machine after another.
//!
//! Each child of each node gets a machine. A fresh copy for each would cost the size of the model every time.

use std::sync::{Mutex, MutexGuard};

use crate::expr::Graph;
use crate::model::{Model, Tree};
use crate::tick::{Detail, Listening, Machine, Tick};

pub struct SpareGraphs<'a> {
    model: &'a Model,
    spare: Mutex<Vec<Graph>>,
}

impl<'a> SpareGraphs<'a> {
    pub fn new(model: &'a Model) -> Self {
        Self { model, spare: Mutex::default() }
    }

    /// Starts a program, as [`Tick::decide`] does.
    pub fn decide<'t>(&'t self, tree: &'t Tree, detail: Detail) -> Tick<'t> {
        let spare = self.spare().pop();
        Tick::in_graph(
            spare.unwrap_or_else(|| self.model.graph().clone()),
            self.model,
            tree,
            detail,
            Listening::default(),
        )
    }

    /// Takes the graph of a machine that is no longer needed.
    pub fn take_back(&self, machine: Machine) {
        let mut graph = machine.program.graph;
        graph.revert_to(self.model.graph());
        self.spare().push(graph);
    }

    fn spare(&self) -> MutexGuard<'_, Vec<Graph>> {
        self.spare.lock().expect("nothing panics while it holds the lock")
    }
}
