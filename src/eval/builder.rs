//! Writes a program from top to bottom.

use super::simplify::simplify;
use super::{Block, Call, Draw, Exit, Label, Program, Step};
use crate::expr::{Choice, ExprId, Graph, Slot};

/// Steps go to the block placed last. Labels may be used before they are placed.
#[derive(Debug)]
pub struct ProgramBuilder {
    pub graph: Graph,
    blocks: Vec<Block>,
    /// Steps of the block being written, or `None` after its exit.
    open: Option<Vec<Step>>,
    positions: Vec<Option<usize>>,
    exported: Vec<Choice>,
}

impl ProgramBuilder {
    pub fn new(graph: Graph) -> Self {
        Self { graph, blocks: Vec::new(), open: Some(Vec::new()), positions: Vec::new(), exported: Vec::new() }
    }

    pub fn label(&mut self) -> Label {
        self.positions.push(None);
        Label(self.positions.len() - 1)
    }

    /// Starts the block of `label`. An open block runs on into it.
    pub fn place(&mut self, label: Label) {
        self.jump(label);
        self.positions[label.0] = Some(self.blocks.len());
        self.open = Some(Vec::new());
    }

    /// Ends the open block. After an exit nothing is written until a label is placed.
    pub fn exit(&mut self, exit: Exit) {
        if let Some(steps) = self.open.take() {
            self.blocks.push(Block { steps, exit });
        }
    }

    pub fn jump(&mut self, to: Label) {
        self.exit(Exit::Jump(to));
    }

    pub fn branch(&mut self, condition: ExprId, yes: Label, no: Label) {
        self.exit(match condition {
            Graph::TRUE => Exit::Jump(yes),
            Graph::FALSE => Exit::Jump(no),
            _ => Exit::Branch { condition, yes, no },
        });
    }

    pub fn jump_if(&mut self, condition: ExprId, to: Label) {
        let rest = self.label();
        self.branch(condition, to, rest);
        self.place(rest);
    }

    pub fn switch(&mut self, choice: Choice, mut cases: Vec<(u32, Label)>, otherwise: Label) {
        cases.sort_unstable();
        self.exit(Exit::Switch { choice, cases, otherwise });
    }

    /// Starts steps that only runs with `condition` take. Placing the returned label ends them.
    #[must_use]
    pub fn only_if(&mut self, condition: ExprId) -> Label {
        let (body, after) = (self.label(), self.label());
        self.branch(condition, body, after);
        self.place(body);
        after
    }

    fn push(&mut self, step: Step) {
        if let Some(steps) = &mut self.open {
            steps.push(step);
        }
    }

    /// Evaluates every value, then writes every slot.
    pub fn assign(&mut self, mut writes: Vec<(Slot, ExprId)>) {
        writes.retain(|(slot, value)| *value != self.graph.read(*slot));
        if !writes.is_empty() {
            self.push(Step::Assign(writes));
        }
    }

    pub fn set(&mut self, slot: Slot, value: ExprId) {
        self.assign(vec![(slot, value)]);
    }

    pub fn choose(&mut self, choice: Choice, value: u32) {
        self.push(Step::Choose(choice, value));
    }

    pub fn mark(&mut self, mark: usize) {
        self.push(Step::Mark(mark));
    }

    pub fn call(&mut self, call: Call) {
        self.push(Step::Call(call));
    }

    pub fn draw(&mut self, draw: Draw) {
        self.push(Step::Draw(draw));
    }

    /// Keeps `choice` up to date even where the program does not read it, for a caller that does.
    pub fn export(&mut self, choice: Choice) {
        self.exported.push(choice);
    }

    /// Ends the tick and simplifies the program.
    pub fn finish(mut self) -> Program {
        self.exit(Exit::Next);
        for block in &mut self.blocks {
            block.exit.retarget(|label| Label(self.positions[label.0].expect("every label in use is placed")));
        }
        let mut program = Program { graph: self.graph, blocks: self.blocks };
        simplify(&mut program, &self.exported);
        program
    }
}
