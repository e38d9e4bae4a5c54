//! Compiles a program to a tape. Every fused form gives the bits of the plain one.

use rustc_hash::FxHashMap;

use super::bulk::{Bulk, BulkKind};
use super::flow::{ControlShape, Versions};
use super::ladder::Ladder;
use super::registers::allocate;
use super::tape::{Jump, Number, Op, Predicate, Reg, ScaledRegister, Tape, TapeBlock, Test};
use crate::eval::{Exit, Label, Program, Step};
use crate::expr::{Binary, Choice, ExprId, Graph, MatrixId, Node, Period, Slot, Unary};

/// Shorter chains of comparisons are faster one by one.
const SHORTEST_LADDER: usize = 4;

/// An expression, and the latest write that it reads.
type ValueKey = (ExprId, u32);

struct Compiler<'a> {
    program: &'a Program,
    graph: &'a Graph,
    flow: ControlShape,
    /// Blocks that a ladder jumps over. No lane enters them, so they must compute nothing.
    bypassed: Vec<bool>,
    block: usize,
    versions: Versions,
    clock: u32,
    /// The register or mask that holds a result, and the block that filled it.
    results: FxHashMap<ValueKey, (usize, usize)>,
    /// The pair of registers for the sine and cosine of an angle, its memo, and the first block that filled them.
    angles: FxHashMap<ValueKey, (Reg, usize, usize)>,
    /// The register of the first row of a matrix times a vector, and the block that filled it.
    products: FxHashMap<(MatrixId, ValueKey), (Reg, usize)>,
    /// Each matrix as the kernel wants it, which all its uses share.
    matrices: FxHashMap<MatrixId, BulkKind>,
    tape: Tape,
}

impl Tape {
    pub fn compile(program: &Program) -> Self {
        let graph = &program.graph;
        let tape = Self {
            ops: Vec::new(),
            blocks: Vec::new(),
            // The register after the slots holds zeros.
            registers: graph.slot_count() + 1,
            masks: Test::SCRATCH + 1,
            memos: 0,
            choices: graph.choice_count(),
            marks: program.marks().max().map_or(0, |last| last + 1),
        };
        let flow = ControlShape::of(&program.blocks);
        let (results, angles, products, matrices) = Default::default();
        let mut compiler = Compiler {
            program,
            graph,
            flow,
            bypassed: vec![false; program.blocks.len()],
            block: 0,
            versions: Versions::START,
            clock: 0,
            results,
            angles,
            products,
            matrices,
            tape,
        };
        compiler.blocks();
        allocate(&mut compiler.tape, graph.slot_count() + 1);
        compiler.tape
    }
}

impl Compiler<'_> {
    fn blocks(&mut self) {
        let mut on_entry: Vec<Option<Versions>> = vec![None; self.program.blocks.len()];
        for (at, block) in self.program.blocks.iter().enumerate() {
            self.block = at;
            self.versions = on_entry[at].take().unwrap_or(Versions::START);
            if self.flow.in_loop[at] {
                self.versions.write(u64::MAX, &mut self.clock);
            }
            let first = self.tape.ops.len();
            block.steps.iter().for_each(|step| self.step(step));
            let jump = if self.bypassed[at] { Jump::Next } else { self.exit(&block.exit) };
            let only_computes =
                self.tape.ops[first..].iter().all(|op| matches!(op, Op::Compute(..) | Op::Store(..) | Op::Mark(_)));
            let suits_one_lane =
                only_computes && matches!(block.exit, Exit::Jump(to) if !self.flow.may_reuse(at, to.0));
            self.tape.blocks.push(TapeBlock { ops: first..self.tape.ops.len(), jump, suits_one_lane });
            for to in block.exit.targets() {
                match &mut on_entry[to.0] {
                    Some(versions) => versions.join(&self.versions, &mut self.clock),
                    empty => *empty = Some(self.versions.clone()),
                }
            }
        }
    }

    fn step(&mut self, step: &Step) {
        let written = match step {
            Step::Assign(writes) => {
                self.assign(writes);
                writes.iter().fold(0, |bits, write| bits | write.0.bit())
            }
            Step::Choose(choice, value) => {
                self.tape.ops.push(Op::Choose(*choice, *value));
                Choice::BIT
            }
            Step::Mark(mark) => {
                self.tape.ops.push(Op::Mark(*mark));
                0
            }
            Step::Draw(draw) => {
                let values = draw.values.iter().map(|id| self.graph.value(*id).expect("an option is a constant"));
                self.tape.ops.push(Op::Draw(Box::new((draw.clone(), values.collect()))));
                draw.slot.bit()
            }
            Step::Call(call) => {
                self.tape.ops.push(Op::Call(Box::new(call.clone())));
                call.results.iter().fold(0, |bits, slot| bits | slot.bit())
            }
        };
        self.versions.write(written, &mut self.clock);
    }

    /// Writes each slot in place once no other write still reads it, and breaks cycles with a temporary.
    fn assign(&mut self, writes: &[(Slot, ExprId)]) {
        let mut waiting: Vec<(Reg, Number)> =
            writes.iter().map(|(slot, value)| (slot.index(), self.number(*value))).collect();
        let mut copies = Vec::new();
        while !waiting.is_empty() {
            let mut readers: FxHashMap<Reg, usize> = FxHashMap::default();
            for (slot, number) in &mut waiting {
                number
                    .operands()
                    .into_iter()
                    .filter(|read| *read != slot)
                    .for_each(|read| *readers.entry(*read).or_default() += 1);
            }
            let free: Vec<_> = waiting.extract_if(.., |(slot, _)| !readers.contains_key(slot)).collect();
            if free.is_empty() {
                let (slot, number) = waiting.remove(0);
                copies.push(Op::Store(slot, Number::Copy(ScaledRegister::plain(self.compute(number)))));
            }
            self.tape.ops.extend(free.into_iter().map(|(slot, number)| Op::Store(slot, number)));
        }
        self.tape.ops.extend(copies);
    }

    fn exit(&mut self, exit: &Exit) -> Jump {
        match exit {
            Exit::Jump(to) if self.program.blocks[to.0].does_nothing() => Jump::Next,
            Exit::Jump(to) => Jump::To(*to),
            Exit::Branch { .. } if let Some(ladder) = self.ladder() => ladder,
            Exit::Branch { condition, yes, no } => Jump::Branch { test: self.test(*condition), yes: *yes, no: *no },
            Exit::Switch { choice, cases, otherwise } => {
                Jump::Switch { choice: *choice, cases: cases.clone(), otherwise: *otherwise }
            }
            Exit::Stop(stop) => Jump::Stop(*stop),
            Exit::Next => Jump::Next,
        }
    }

    /// Reads a block's exit as `if value < bound { below } else { above }`.
    fn rung(&self, block: usize) -> Option<(ExprId, f64, [Label; 2])> {
        let Exit::Branch { mut condition, mut yes, mut no } = self.program.blocks[block].exit else { return None };
        if let Node::Not(inner) = self.graph.node(condition) {
            (condition, yes, no) = (inner, no, yes);
        }
        let Node::Less(a, b) = self.graph.node(condition) else { return None };
        match (self.graph.value(a), self.graph.value(b)) {
            (None, Some(bound)) => Some((a, bound, [yes, no])),
            (Some(bound), None) => Some((b, bound.next_up(), [no, yes])),
            _ => None,
        }
        .filter(|(_, bound, _)| bound.is_finite())
    }

    /// The chain of ever looser comparisons of one value that starts at this block, if it is long.
    fn ladder(&mut self) -> Option<Jump> {
        let (value, ..) = self.rung(self.block)?;
        let (sign, bounds, targets, rungs) = [1.0, -1.0].into_iter().find_map(|sign: f64| {
            let (mut bounds, mut targets, mut rungs) = (Vec::new(), Vec::new(), Vec::new());
            let mut block = self.block;
            while let Some((_, bound, [below, above])) = self.rung(block).filter(|rung| rung.0 == value) {
                // `x >= b` is `-x < next_up(-b)`.
                let (bound, leaves, goes_on) =
                    if sign > 0.0 { (bound, below, above) } else { ((-bound).next_up(), above, below) };
                let only_compares = block == self.block
                    || (self.program.blocks[block].steps.is_empty() && self.flow.entries[block] == 1);
                if !only_compares || goes_on.0 <= block || bounds.last().is_some_and(|last| *last > bound) {
                    break;
                }
                bounds.push(bound);
                targets.push(leaves);
                rungs.push(block);
                block = goes_on.0;
            }
            targets.push(Label(block));
            (bounds.len() >= SHORTEST_LADDER).then_some((sign, bounds, targets, rungs))
        })?;
        rungs[1..].iter().for_each(|rung| self.bypassed[*rung] = true);
        Some(Jump::Ladder(self.register(value), Box::new(Ladder::new(sign, bounds, targets))))
    }

    fn key(&self, id: ExprId) -> ValueKey {
        (id, self.versions.latest(self.graph.reads(id)))
    }

    fn reusable(&self, id: ExprId) -> Option<usize> {
        self.results
            .get(&self.key(id))
            .filter(|(_, block)| self.flow.may_reuse(*block, self.block))
            .map(|(result, _)| *result)
    }

    fn compute(&mut self, number: Number) -> Reg {
        let register = self.tape.registers;
        self.tape.registers += 1;
        self.tape.ops.push(Op::Compute(register, number));
        register
    }

    fn register(&mut self, id: ExprId) -> Reg {
        if let Some(register) = self.reusable(id) {
            return register;
        }
        match self.number(id) {
            Number::Copy(term) if term.is_plain() => term.register,
            number => {
                let register = self.compute(number);
                self.results.insert(self.key(id), (register, self.block));
                register
            }
        }
    }

    /// `id` as `factor * scale`, where that takes one multiplication by a constant.
    fn scaled(&self, id: ExprId) -> Option<(ExprId, f64)> {
        let has_exact_reciprocal = |x: &f64| x.to_bits() << 12 == 0 && x.is_normal() && x.recip().is_normal();
        match self.graph.node(id) {
            Node::Unary(Unary::Neg, a) => Some(self.scaled(a).map_or((a, -1.0), |(factor, scale)| (factor, -scale))),
            Node::Binary(Binary::Mul, a, b) => {
                self.graph.value(b).map(|scale| (a, scale)).or(self.graph.value(a).map(|scale| (b, scale)))
            }
            Node::Binary(Binary::Div, a, b) => {
                self.graph.value(b).filter(has_exact_reciprocal).map(|divisor| (a, divisor.recip()))
            }
            _ => None,
        }
    }

    /// `id` as a term, if its last steps fit in one.
    fn fused(&mut self, id: ExprId) -> Option<ScaledRegister> {
        if let Some(offset) = self.graph.value(id) {
            return Some(ScaledRegister { register: self.graph.slot_count(), scale: -0.0, offset });
        }
        let (part, sign, offset) = match self.graph.node(id) {
            Node::Binary(Binary::Add, a, b) if let Some(offset) = self.graph.value(b) => (a, 1.0, offset),
            Node::Binary(Binary::Add, a, b) if let Some(offset) = self.graph.value(a) => (b, 1.0, offset),
            Node::Binary(Binary::Sub, a, b) if let Some(offset) = self.graph.value(b) => (a, 1.0, -offset),
            Node::Binary(Binary::Sub, a, b) if let Some(offset) = self.graph.value(a) => (b, -1.0, offset),
            _ => self.scaled(id).map(|_| (id, 1.0, -0.0))?,
        };
        let (factor, scale) = self.scaled(part).unwrap_or((part, 1.0));
        Some(ScaledRegister { register: self.register(factor), scale: sign * scale, offset })
    }

    fn term(&mut self, id: ExprId) -> ScaledRegister {
        self.fused(id).unwrap_or_else(|| ScaledRegister::plain(self.register(id)))
    }

    /// The last operation of `id`, with everything that it needs already on the tape.
    fn number(&mut self, id: ExprId) -> Number {
        if let Some(term) = self.reusable(id).map(ScaledRegister::plain).or_else(|| self.fused(id)) {
            return Number::Copy(term);
        }
        let constant = |id| self.graph.value(id).filter(|value| !value.is_nan());
        match self.graph.node(id) {
            Node::Read(slot) => Number::Copy(ScaledRegister::plain(slot.index())),
            Node::Unary(op @ (Unary::Sin | Unary::Cos), angle) => {
                Number::Copy(ScaledRegister::plain(self.sin_cos(angle) + usize::from(op == Unary::Cos)))
            }
            Node::Unary(Unary::Power(2), a) => {
                let term = self.term(a);
                Number::Binary(Binary::Mul, term, term)
            }
            Node::Unary(op, a) => Number::Unary(op, self.term(a)),
            Node::Binary(Binary::Min, raised, hi)
                if let Node::Binary(Binary::Max, value, lo) = self.graph.node(raised)
                    && let (Some(lo), Some(hi)) = (constant(lo), constant(hi)) =>
            {
                Number::Clamp(self.term(value), lo, hi)
            }
            Node::Binary(op, a, b) => Number::Binary(op, self.term(a), self.term(b)),
            Node::Wrap { value, lo, hi } => {
                let [lo, hi] = [lo, hi].map(|end| constant(end).unwrap_or(f64::NAN));
                Number::Wrap(self.term(value), Period { lo, hi })
            }
            Node::Select { condition, yes, no } => Number::Select(self.test(condition), self.term(yes), self.term(no)),
            Node::Dense { matrix, row, vector } => {
                Number::Copy(ScaledRegister::plain(self.product(matrix, vector) + row as usize))
            }
            Node::Lookup { table, arguments } => {
                let result = self.bulk(BulkKind::Lookup(self.graph.table(table).clone()), arguments, 1);
                self.results.insert(self.key(id), (result, self.block));
                Number::Copy(ScaledRegister::plain(result))
            }
            node => unreachable!("{node:?} is a constant, a list or a predicate"),
        }
    }

    /// Computes all the rows at once, and returns the register of the first.
    fn product(&mut self, id: MatrixId, vector: ExprId) -> Reg {
        let (key, matrix) = ((id, self.key(vector)), self.graph.matrix(id));
        if let Some((first, _)) = self.products.get(&key).filter(|known| self.flow.may_reuse(known.1, self.block)) {
            return *first;
        }
        let kind = self.matrices.entry(id).or_insert_with(|| BulkKind::dense(matrix)).clone();
        let first = self.bulk(kind, vector, matrix.rows());
        self.products.insert(key, (first, self.block));
        first
    }

    fn bulk(&mut self, kind: BulkKind, list: ExprId, results: usize) -> Reg {
        let operands = self.graph.items(list).into_iter().map(|item| self.term(item)).collect();
        let first = self.tape.registers;
        self.tape.registers += results;
        self.tape.ops.push(Op::Bulk(Box::new(Bulk { operands, results: (first..first + results).collect(), kind })));
        first
    }

    /// Guards and motion often need one angle in blocks that different lanes reach, so its
    /// results are remembered for the tick, lane by lane.
    fn sin_cos(&mut self, id: ExprId) -> Reg {
        let key = self.key(id);
        if let Some((results, ..)) = self.angles.get(&key).filter(|known| self.flow.may_reuse(known.2, self.block)) {
            return *results;
        }
        let angle = self.term(id);
        let (results, memo, _) = *self.angles.entry(key).or_insert_with(|| {
            self.tape.registers += 2;
            self.tape.memos += 1;
            (self.tape.registers - 2, self.tape.memos - 1, self.block)
        });
        self.tape.ops.push(Op::SinCos { angle, results, memo: (!self.flow.in_loop[self.block]).then_some(memo) });
        results
    }

    fn test(&mut self, id: ExprId) -> Test {
        if let Some(value) = self.graph.value(id) {
            return Test { negated: value != 0.0, ..Test::NEVER };
        }
        let node = self.graph.node(id);
        if let Node::Not(inner) = node {
            return self.test(inner).negate();
        }
        let mask = self.reusable(id).unwrap_or_else(|| {
            let predicate = self.predicate(node);
            self.tape.ops.push(Op::Test(self.tape.masks, predicate));
            self.results.insert(self.key(id), (self.tape.masks, self.block));
            self.tape.masks += 1;
            self.tape.masks - 1
        });
        Test { mask, negated: matches!(node, Node::Or(..) | Node::IsNan(_)) }
    }

    /// The predicate that computes `node`, or its complement for `Or` and `IsNan`.
    fn predicate(&mut self, node: Node) -> Predicate {
        match node {
            Node::Less(a, b) => match (self.graph.value(a), self.graph.node(a), self.graph.value(b)) {
                (None, Node::Unary(Unary::Abs, inner), Some(bound)) => Predicate::AbsBelow(self.register(inner), bound),
                (None, _, Some(bound)) => Predicate::Below(self.register(a), bound),
                (Some(bound), _, None) => Predicate::Above(self.register(b), bound),
                _ => Predicate::Less(self.term(a), self.term(b)),
            },
            Node::Equal(a, b) => Predicate::Equal(self.term(a), self.term(b)),
            Node::IsNan(a) => {
                let term = ScaledRegister::plain(self.register(a));
                Predicate::Equal(term, term)
            }
            Node::IsFinite(a) => Predicate::AbsBelow(self.register(a), f64::INFINITY),
            Node::Chosen(choice, value) => Predicate::Chosen(choice, value),
            Node::And(a, b) => Predicate::And(self.test(a), self.test(b)),
            Node::Or(a, b) => Predicate::And(self.test(a).negate(), self.test(b).negate()),
            node => unreachable!("{node:?} is a constant or a number"),
        }
    }
}
