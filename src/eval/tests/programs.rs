//! Random programs, on which the lanes must match a point, and the simplified program the original.

use std::sync::Arc;

use fastrand::Rng;

use super::{bits, levels, masks};
use crate::eval::simplify::simplify;
use crate::eval::{Block, Call, Exit, LANES, Label, Lanes, Point, Program, Step, StopId, Tape};
use crate::expr::{Binary, Choice, ExprId, Graph, Lookup, Matrix, Node, Numbers, Slot, SlotKind, Unary};

const PROGRAMS: u64 = 300;
const TICKS: usize = 3;
/// Few and round, so that values often tie with bounds.
const CONSTANTS: [f64; 10] = [-3.0, -1.0, -0.5, 0.0, 0.1, 0.5, 1.0, 2.0, 3.0, 4.0];

struct Generator {
    rng: Rng,
    graph: Graph,
    slots: Vec<Slot>,
    /// Counts the backward branches of a tick.
    fuel: Slot,
    choices: [Choice; 2],
    /// Earlier numbers and predicates. Using them again exercises the reuse of results.
    numbers: Vec<ExprId>,
    predicates: Vec<ExprId>,
    blocks: Vec<Block>,
    length: usize,
}

impl Generator {
    fn new(seed: u64) -> Self {
        let (mut rng, mut graph) = (Rng::with_seed(seed), Graph::new());
        // Slots from the 32nd on share their bits in `Graph::reads`, 31 apart.
        let all: Vec<Slot> = (0..66).map(|_| graph.new_slot(SlotKind::Unchecked)).collect();
        let (choices, length) = ([graph.new_choice(), graph.new_choice()], rng.usize(1..90));
        let (slots, fuel) = ([0, 1, 2, 33, 64].map(|index| all[index]).into(), all[3]);
        let (numbers, predicates, blocks) = Default::default();
        Self { rng, graph, slots, fuel, choices, numbers, predicates, blocks, length }
    }

    fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.rng.usize(..options.len())]
    }

    fn constant(&mut self) -> ExprId {
        let value = self.pick(&CONSTANTS);
        self.graph.number(value)
    }

    fn number(&mut self, depth: u32) -> ExprId {
        use {Binary::*, Unary::*};
        let node = match self.rng.u32(..if depth == 0 { 4 } else { 18 }) {
            0 if !self.numbers.is_empty() => return self.numbers[self.rng.usize(..self.numbers.len().min(12))],
            0..=2 => Node::Read(self.slots[self.rng.usize(..self.slots.len())]),
            3 => return self.constant(),
            4 | 5 => Node::Binary(self.pick(&[Add, Sub, Mul, Div]), self.number(depth - 1), self.constant()),
            6 => Node::Binary(self.pick(&[Add, Sub, Mul]), self.constant(), self.number(depth - 1)),
            7..=9 => {
                let op = self.pick(&[Add, Add, Sub, Sub, Mul, Div, Min, Max, Mod, Hypot, Atan2]);
                Node::Binary(op, self.number(depth - 1), self.number(depth - 1))
            }
            10 => Node::Unary(self.pick(&[Neg, Neg, Abs, Sign, Floor, Power(2), Tanh]), self.number(depth - 1)),
            11 | 12 => Node::Unary(self.pick(&[Sin, Cos]), self.number(0)),
            13 => {
                let (value, lo, hi) = (self.number(depth - 1), self.constant(), self.constant());
                return self.graph.clamp(value, lo, hi);
            }
            14 => Node::Wrap { value: self.number(depth - 1), lo: Graph::ZERO, hi: Graph::ONE },
            15 => {
                // Few matrices and operands, so that one product is met again in other blocks.
                let (rows, columns) = self.pick(&[(1, 1), (2, 2), (13, 3)]);
                let weights = Numbers::exact((0..rows * columns).map(|at| 0.3 * at as f64 - 1.1).collect());
                let vector: Vec<ExprId> =
                    (0..columns).map(|at| self.number(if at == 2 { depth - 1 } else { 0 })).collect();
                let products = self.graph.dense(&Arc::new(Matrix::new(weights, columns)), &vector);
                let (a, b) = (self.pick(&products), self.pick(&products));
                Node::Binary(Sub, self.graph.unary(Activation(crate::expr::Activation::Relu), a), b)
            }
            16 => {
                let axes = [vec![-1.0, 0.0, 0.5, 3.0], vec![-2.0, 2.0]].map(Numbers::exact).into();
                let table = Lookup::new(axes, Numbers::exact(vec![0.1, 2.0, -1.0, 0.7, 3.0, 0.0, -2.5, 1.0]));
                let arguments = [self.number(depth - 1), self.number(0)];
                let value = self.graph.look_up(&Arc::new(table), &arguments);
                self.graph.node(value)
            }
            _ => Node::Select { condition: self.predicate(depth - 1), yes: self.number(0), no: self.number(depth - 1) },
        };
        let id = self.graph.add(node);
        self.numbers.push(id);
        id
    }

    fn predicate(&mut self, depth: u32) -> ExprId {
        let node = match self.rng.u32(..if depth == 0 { 7 } else { 11 }) {
            0 if !self.predicates.is_empty() => return self.predicates[self.rng.usize(..self.predicates.len())],
            0..=2 => Node::Less(self.number(depth), self.number(0)),
            3 => Node::Less(self.constant(), self.number(depth)),
            4 => Node::Equal(self.number(depth), self.number(0)),
            5 => Node::Chosen(self.choices[self.rng.usize(..2)], self.rng.u32(..3)),
            6 if self.rng.bool() => Node::IsNan(self.number(depth)),
            6 => Node::IsFinite(self.number(depth)),
            7 | 8 => Node::Not(self.predicate(depth - 1)),
            9 => Node::And(self.predicate(depth - 1), self.predicate(depth - 1)),
            _ => Node::Or(self.predicate(depth - 1), self.predicate(depth - 1)),
        };
        let id = self.graph.add(node);
        self.predicates.push(id);
        id
    }

    fn step(&mut self) -> Step {
        let mut slots = self.slots.clone();
        self.rng.shuffle(&mut slots);
        slots.truncate(self.rng.usize(1..=4));
        match self.rng.u32(..12) {
            0..=3 => Step::Choose(self.choices[self.rng.usize(..2)], self.rng.u32(..3)),
            4 => Step::Call(Call {
                name: "shift".into(),
                arguments: self.slots.clone(),
                results: vec![slots[0]],
                function: Arc::new(|x, results| results[0] = x[0] - 0.5 * x[4]),
            }),
            5 => {
                let sources = slots.iter().cycle().skip(1);
                Step::Assign(slots.iter().zip(sources).map(|(to, from)| (*to, self.graph.read(*from))).collect())
            }
            _ => Step::Assign(slots.into_iter().map(|slot| (slot, self.number(2))).collect()),
        }
    }

    /// A block at most `reach` ahead of the one being written. The last block ends the tick.
    fn ahead(&mut self, reach: usize) -> Label {
        Label((self.blocks.len() + self.rng.usize(1..=reach)).min(self.length))
    }

    /// A chain of comparisons of one value against rising or falling bounds, in every spelling.
    fn ladder(&mut self) {
        // A run diverges before it compares a NaN, so a ladder need not handle one.
        let number = self.number(1);
        let is_nan = self.graph.add(Node::IsNan(number));
        let value = self.graph.select(is_nan, Graph::ZERO, number);
        let (rises, mut size) = (self.rng.bool(), -3.0);
        for _ in 0..self.rng.usize(3..14).min(self.length - self.blocks.len()) {
            size += self.pick(&[0.0, 0.5, 0.5, 0.5, 1.0]);
            let bound = self.graph.number(if rises { size } else { -size });
            let (low, high) = if rises { (value, bound) } else { (bound, value) };
            let (mut yes, mut no) = (self.ahead(24), self.ahead(1));
            let mut condition =
                if self.rng.bool() { self.graph.less(low, high) } else { self.graph.at_most(low, high) };
            if self.rng.bool() {
                (condition, yes, no) = (self.graph.not(condition), no, yes);
            }
            self.blocks.push(Block { steps: Vec::new(), exit: Exit::Branch { condition, yes, no } });
        }
    }

    fn block(&mut self) {
        let mut steps: Vec<Step> = (0..self.pick(&[0, 0, 1, 1, 2, 3])).map(|_| self.step()).collect();
        let exit = match self.rng.u32(..40) {
            0 => Exit::Stop(StopId(self.rng.usize(..3))),
            1..=2 if !self.blocks.is_empty() => {
                let used = self.graph.read(self.fuel);
                steps.push(Step::Assign(vec![(self.fuel, self.graph.plus(used, 1.0))]));
                let (has_fuel, wanted) = (self.graph.below(used, 4.0), self.predicate(1));
                let back = Label(self.blocks.len().saturating_sub(self.rng.usize(..8)).max(1));
                Exit::Branch { condition: self.graph.and(has_fuel, wanted), yes: back, no: self.ahead(2) }
            }
            1..=12 => Exit::Jump(self.ahead(2)),
            13..=20 => Exit::Switch {
                choice: self.choices[self.rng.usize(..2)],
                cases: (self.rng.u32(..2)..self.rng.u32(2..5)).map(|value| (value, self.ahead(5))).collect(),
                otherwise: self.ahead(5),
            },
            _ => Exit::Branch { condition: self.predicate(1), yes: self.ahead(2), no: self.ahead(6) },
        };
        if !steps.is_empty() {
            steps.push(Step::Mark(self.blocks.len()));
        }
        self.blocks.push(Block { steps, exit });
    }

    fn program(&mut self) -> Program {
        while self.blocks.len() < self.length {
            if !self.blocks.is_empty() && self.rng.u32(..12) == 0 { self.ladder() } else { self.block() }
        }
        self.blocks.push(Block { steps: Vec::new(), exit: Exit::Next });
        self.blocks[0].steps.insert(0, Step::Assign(vec![(self.fuel, Graph::ZERO)]));
        Program { graph: self.graph.clone(), blocks: self.blocks.clone() }
    }

    fn starts(&mut self) -> Vec<Vec<f64>> {
        let mut value = || match self.rng.u32(..40) {
            0 => self.pick(&[f64::INFINITY, f64::NEG_INFINITY, f64::NAN, -0.0, 1e300]),
            1..=16 => f64::from(self.rng.i32(-8..=8)) / 2.0,
            _ => self.rng.f64() * 8.0 - 4.0,
        };
        (0..LANES).map(|_| (0..5).map(|_| value()).collect()).collect()
    }
}

/// The slots' bits, the stop and the exported choice after each tick. A run goes on after a stop.
fn history(program: &Program, generator: &Generator, start: &[f64]) -> Vec<(Vec<u64>, Option<StopId>, Option<u32>)> {
    let mut point = Point::new(&program.graph);
    point.set_all(&generator.slots, start);
    let tick = |_| {
        let stop = point.tick(program);
        (point.get_all(&generator.slots).into_iter().map(bits).collect(), stop, point.chosen(generator.choices[0]))
    };
    (0..TICKS).map(tick).collect()
}

fn simplified(program: &Program, generator: &Generator) -> Program {
    let mut program = program.clone();
    simplify(&mut program, &generator.choices[..1]);
    program
}

#[test]
fn simplifying_changes_no_result() {
    let (mut before, mut after) = (0, 0);
    for seed in 0..2 * PROGRAMS {
        let mut generator = Generator::new(seed);
        let program = generator.program();
        let shorter = simplified(&program, &generator);
        for start in &generator.starts()[..48] {
            assert_eq!(history(&shorter, &generator, start), history(&program, &generator, start), "seed {seed}");
        }
        (before, after) = (before + program.blocks.len(), after + shorter.blocks.len());
    }
    assert!(after < before && after > before / 4, "{after} of {before} blocks are left");
}

#[test]
fn lanes_match_a_point() {
    for seed in 0..PROGRAMS {
        let mut generator = Generator::new(seed);
        let mut program = generator.program();
        if seed % 2 == 1 {
            program = simplified(&program, &generator);
        }
        let (tape, starts) = (Tape::compile(&program), generator.starts());
        let expected: Vec<_> = starts.iter().map(|start| history(&program, &generator, start)).collect();
        for level in levels() {
            let mut lanes = Lanes::with_level(&tape, level);
            for (index, slot) in generator.slots.iter().enumerate() {
                lanes.fill(*slot, |lane| starts[lane][index]);
            }
            let (mut taken, mut order) = ([0; LANES], masks(&mut generator.rng));
            generator.rng.shuffle(&mut order);
            for live in order {
                lanes.tick(live);
                for lane in 0..LANES {
                    taken[lane] += usize::from(live.contains(lane));
                    let slots: Vec<u64> = generator.slots.iter().map(|slot| bits(lanes.get(*slot, lane))).collect();
                    let stop = lanes.stopped().iter().find(|stop| stop.1.contains(lane)).map(|stop| stop.0);
                    let wanted = match taken[lane].checked_sub(1).map(|tick| &expected[lane][tick]) {
                        Some((slots, stop, _)) => (slots.clone(), stop.filter(|_| live.contains(lane))),
                        None => (starts[lane].iter().copied().map(bits).collect(), None),
                    };
                    assert_eq!((slots, stop), wanted, "seed {seed}, lane {lane}, {level:?}");
                }
            }
        }
    }
}
