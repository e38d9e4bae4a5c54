//! Runs a program on one point. It is the plain reading that the other evaluators must match.

use nalgebra::DVector;

use super::{DrawCounts, Draws, Exit, Passed, Program, Step, StopId};
use crate::expr::{Choice, ExprId, Graph, Node, Period, Slot};

/// The slots and choices of one run.
#[derive(Clone, Debug)]
pub struct Point<'a> {
    /// Where the draws of the coming ticks get their options.
    pub draws: Draws,
    /// The marks and draws of the last tick, in order.
    pub passed: Vec<Passed>,
    drawn: DrawCounts,
    graph: &'a Graph,
    slots: Vec<f64>,
    choices: Vec<Option<u32>>,
    /// For each expression, its value and the `version` at which that was computed.
    known: Vec<(u64, f64)>,
    version: u64,
    /// The list that was evaluated last, with its `version` and its values. The rows of a layer share it.
    list: (ExprId, u64, Vec<f64>),
}

impl<'a> Point<'a> {
    /// A point with every slot 0.
    pub fn new(graph: &'a Graph) -> Self {
        Self {
            draws: Draws::default(),
            passed: Vec::new(),
            drawn: DrawCounts::default(),
            graph,
            slots: vec![0.0; graph.slot_count()],
            choices: vec![None; graph.choice_count()],
            known: vec![(0, 0.0); graph.len()],
            version: 1,
            list: (Graph::ZERO, 0, Vec::new()),
        }
    }

    pub fn get(&self, slot: Slot) -> f64 {
        self.slots[slot.index()]
    }

    pub fn get_all(&self, slots: &[Slot]) -> Vec<f64> {
        slots.iter().map(|slot| self.get(*slot)).collect()
    }

    pub fn set(&mut self, slot: Slot, value: f64) {
        self.slots[slot.index()] = value;
        self.version += 1;
    }

    pub fn set_all(&mut self, slots: &[Slot], values: &[f64]) {
        slots.iter().zip(values).for_each(|(slot, value)| self.set(*slot, *value));
    }

    /// The value that the last tick gave to an exported choice.
    pub fn chosen(&self, choice: Choice) -> Option<u32> {
        self.choices[choice.index()]
    }

    pub fn holds(&mut self, predicate: ExprId) -> bool {
        self.value(predicate) != 0.0
    }

    /// The value of an expression; a predicate's is 0 or 1.
    pub fn value(&mut self, id: ExprId) -> f64 {
        if let Some(value) = self.graph.value(id) {
            return value;
        }
        let (version, value) = self.known[id.index()];
        if version == self.version {
            return value;
        }
        let value = match self.graph.node(id) {
            Node::Literal(_) | Node::Pi | Node::Bool(_) => unreachable!("constants are known"),
            Node::Read(slot) => self.get(slot),
            Node::Unary(op, a) => op.apply(self.value(a)),
            Node::Binary(op, a, b) => op.apply(self.value(a), self.value(b)),
            Node::Wrap { value, lo, hi } => Period { lo: self.value(lo), hi: self.value(hi) }.wrap(self.value(value)),
            Node::Select { condition, yes, no } => {
                let taken = if self.holds(condition) { yes } else { no };
                self.value(taken)
            }
            Node::Dense { matrix, row, vector } => self.graph.matrix(matrix).apply(row, self.items(vector)),
            Node::Lookup { table, arguments } => self.graph.table(table).apply(self.items(arguments).iter().copied()),
            Node::List(..) => unreachable!("a list is read through its items"),
            Node::Less(a, b) => (self.value(a) < self.value(b)).into(),
            Node::Equal(a, b) => (self.value(a) == self.value(b)).into(),
            Node::IsNan(a) => self.value(a).is_nan().into(),
            Node::IsFinite(a) => self.value(a).is_finite().into(),
            Node::Chosen(choice, value) => (self.chosen(choice) == Some(value)).into(),
            Node::Not(a) => (!self.holds(a)).into(),
            Node::And(a, b) => (self.holds(a) && self.holds(b)).into(),
            Node::Or(a, b) => (self.holds(a) || self.holds(b)).into(),
        };
        self.known[id.index()] = (self.version, value);
        value
    }

    fn items(&mut self, list: ExprId) -> &[f64] {
        if (self.list.0, self.list.1) != (list, self.version) {
            let values = self.graph.items(list).into_iter().map(|item| self.value(item)).collect();
            self.list = (list, self.version, values);
        }
        &self.list.2
    }

    /// Runs one tick of a program over this point's graph. Returns how the run stopped, if it did.
    pub fn tick(&mut self, program: &Program) -> Option<StopId> {
        self.choices.fill(None);
        self.passed.clear();
        self.drawn = DrawCounts::default();
        self.version += 1;
        let mut block = &program.blocks[0];
        loop {
            block.steps.iter().for_each(|step| self.step(step));
            let next = match &block.exit {
                Exit::Jump(to) => *to,
                Exit::Branch { condition, yes, no } => *if self.holds(*condition) { yes } else { no },
                Exit::Switch { choice, cases, otherwise } => Exit::case(cases, *otherwise, self.chosen(*choice)),
                Exit::Stop(stop) => return Some(*stop),
                Exit::Next => return None,
            };
            block = &program.blocks[next.0];
        }
    }

    fn step(&mut self, step: &Step) {
        match step {
            Step::Assign(writes) => {
                let values: smallvec::SmallVec<[f64; 8]> = writes.iter().map(|write| self.value(write.1)).collect();
                writes.iter().zip(values).for_each(|(write, value)| self.set(write.0, value));
            }
            Step::Choose(choice, value) => {
                self.choices[choice.index()] = Some(*value);
                self.version += 1;
            }
            Step::Mark(mark) => self.passed.push(Passed::Mark(*mark)),
            Step::Draw(draw) => {
                let option = self.draws.next(draw, &mut self.drawn);
                self.passed.push(Passed::Draw { site: draw.site, option });
                let value = self.value(draw.values[option]);
                self.set(draw.slot, value);
            }
            Step::Call(call) => {
                let mut results = vec![0.0; call.results.len()];
                (call.function)(&DVector::from_vec(self.get_all(&call.arguments)), &mut results);
                self.set_all(&call.results, &results);
            }
        }
    }
}
