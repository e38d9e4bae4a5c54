//! Finds the expressions of a program at which a run might diverge, by one pass of interval arithmetic.
//!
//! A variable has bounds here only if they need no proof: it is discrete, wraps or clamps, or it *drifts*. One that
//! drifts is at most scaled by 1 and moved by a bounded amount at each write, so it stays finite for 2⁶⁴ rounds of writes.

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use crate::eval::{Exit, Label, Step};
use crate::expr::{Binary, ExprId, Graph, Interval, Node, Slot, Unary};
use crate::model::{Domain, Extent, OutOfRange, Region};
use crate::tick::{Machine, Stop};

/// More ticks than any run can have.
const TICKS: f64 = 18_446_744_073_709_551_616.0;
/// A variable may drift at the speed of one that drifts, in a chain of so many.
const LONGEST_CHAIN: usize = 4;
const TRUTH: Interval = Interval::new(0.0, 1.0);

fn either_sign(size: f64) -> Interval {
    Interval::new(-size, size)
}

/// The condition of a branch that does nothing but end a diverging run, and the label at which other runs go on.
pub fn divergence_test(machine: &Machine, exit: &Exit) -> Option<(ExprId, Label)> {
    let Exit::Branch { condition, yes, no } = *exit else { return None };
    let block = &machine.program.blocks[yes.0];
    let diverges = matches!(block.exit, Exit::Stop(stop) if matches!(machine.stop(stop), Stop::Diverged { .. }));
    (diverges && block.steps.is_empty()).then_some((condition, no))
}

/// Whether each block lies in a loop.
pub fn in_loops(machine: &Machine) -> Vec<bool> {
    let mut is_inside = vec![false; machine.program.blocks.len()];
    for (at, block) in machine.program.blocks.iter().enumerate() {
        block.exit.targets().into_iter().filter(|to| to.0 <= at).for_each(|to| is_inside[to.0..=at].fill(true));
    }
    is_inside
}

/// The expressions that may be undefined or overflow, and the tests for divergence that may hold.
/// The variables of `bounded` are taken to begin each tick within `bound` of 0.
pub fn hazards(machine: &Machine, starts: &Region, bounded: &[Slot], bound: f64) -> FixedBitSet {
    let state = machine.model.state();
    let start_size = |index: usize| {
        let ends = match &starts.extents[index] {
            Extent::Pinned(only) => std::slice::from_ref(only),
            Extent::Range(ends) => ends,
            Extent::Values(values) => values,
        };
        ends.iter().try_fold(0.0, |most: f64, end| Some(most.max(end.bounds?.magnitude())))
    };
    let known = |index: usize| match state[index].bounds {
        _ if bounded.contains(&state[index].slot) => Some(either_sign(bound)),
        OutOfRange::Free if !state[index].is_discrete() => None,
        _ => Some(range_of(&state[index].domain)?.hull(either_sign(start_size(index)?))),
    };
    let mut lasting: Vec<Lasting> = (0..state.len())
        .map(|index| Lasting {
            slot: state[index].slot,
            start_size: start_size(index),
            range: known(index),
            drifts: known(index).is_none(),
        })
        .chain(machine.memory.iter().map(|slot| Lasting {
            slot: *slot,
            start_size: Some(0.0),
            range: None,
            drifts: true,
        }))
        .collect();
    let mut pass = Pass::over(machine, &lasting);
    for _ in 0..LONGEST_CHAIN {
        for each in lasting.iter_mut().filter(|each| each.range.is_none()) {
            let size = pass.drifts[&each.slot].zip(each.start_size).map(|(drift, start)| 2.0 * (start + TICKS * drift));
            each.range = size.filter(|size| size.is_finite()).map(either_sign);
        }
        pass = Pass::over(machine, &lasting);
    }
    pass.hazards
}

/// A state variable, or a slot of the memory.
struct Lasting {
    slot: Slot,
    start_size: Option<f64>,
    /// Where it is when a tick begins.
    range: Option<Interval>,
    /// Whether that range is, or may become, one of drifting, which holds within a tick too.
    drifts: bool,
}

fn range_of(domain: &Domain) -> Option<Interval> {
    let ends = match domain {
        Domain::Range { ends, .. } => ends.as_slice(),
        Domain::Values { values, .. } => values,
    };
    ends.iter().try_fold(ends.first()?.bounds?, |so_far, end| Some(so_far.hull(end.bounds?)))
}

/// Takes the blocks in order. Since any may be skipped, a write only ever widens what a slot may hold.
struct Pass<'a> {
    graph: &'a Graph,
    /// `None` where a slot has no known bounds.
    slots: Vec<Option<Interval>>,
    ranges: FxHashMap<ExprId, Option<Interval>>,
    /// For each slot that may drift, the most that its writes together add to its size, unless it does not drift.
    drifts: FxHashMap<Slot, Option<f64>>,
    hazards: FixedBitSet,
}

impl<'a> Pass<'a> {
    fn over(machine: &'a Machine, lasting: &[Lasting]) -> Self {
        let graph = &machine.program.graph;
        // Any other slot is written before it is read.
        let mut slots = vec![Some(Interval::ZERO); graph.slot_count()];
        lasting.iter().for_each(|each| slots[each.slot.index()] = each.range);
        machine.model.disturbances().iter().for_each(|each| slots[each.slot.index()] = range_of(&each.domain));
        let drifts = lasting.iter().filter(|each| each.drifts).map(|each| (each.slot, Some(0.0))).collect();
        let hazards = FixedBitSet::with_capacity(graph.len());
        let mut pass = Self { graph, slots, ranges: FxHashMap::default(), drifts, hazards };
        // A loop may write a slot after it has read it, and any number of times.
        let looped = machine.program.blocks.iter().zip(in_loops(machine)).filter(|each| each.1);
        for (slot, value) in looped.flat_map(|each| &each.0.steps).flat_map(writes) {
            if !pass.drifts.contains_key(&slot) {
                pass.widen(slot, graph.constant(value).and_then(|constant| constant.bounds));
            }
        }
        for block in &machine.program.blocks {
            for step in &block.steps {
                let ranges: Vec<_> =
                    writes(step).into_iter().map(|(slot, value)| (slot, pass.written(slot, value))).collect();
                ranges.into_iter().for_each(|(slot, range)| pass.widen(slot, range));
            }
            if let Exit::Branch { condition, .. } = block.exit {
                let is_test = divergence_test(machine, &block.exit).is_some();
                if pass.range(condition).is_none_or(|truth| is_test && truth != Interval::ZERO) {
                    pass.hazards.insert(condition.index());
                }
            }
        }
        pass
    }

    fn widen(&mut self, slot: Slot, range: Option<Interval>) {
        self.slots[slot.index()] = self.slots[slot.index()].zip(range).map(|(old, new)| old.hull(new));
        self.ranges.clear();
    }

    fn written(&mut self, slot: Slot, value: ExprId) -> Option<Interval> {
        if let Some(&so_far) = self.drifts.get(&slot) {
            let step =
                self.linear_in(slot, value, &mut FxHashMap::default()).filter(|[slope, _]| slope.magnitude() <= 1.0);
            self.drifts.insert(slot, so_far.zip(step).map(|(so_far, [_, rest])| so_far + rest.magnitude()));
        }
        let range = self.range(value);
        self.hazards.extend(range.is_none().then_some(value.index()));
        range
    }

    /// `None` if the expression may be undefined or unbounded. A predicate's values are 0 and 1.
    fn range(&mut self, id: ExprId) -> Option<Interval> {
        if let Some(constant) = self.graph.constant(id) {
            return constant.bounds;
        }
        if let Some(known) = self.ranges.get(&id) {
            return *known;
        }
        let range = self.range_anew(self.graph.node(id));
        self.ranges.insert(id, range);
        range
    }

    fn range_anew(&mut self, node: Node) -> Option<Interval> {
        let graph = self.graph;
        let operands = match node {
            Node::Dense { vector: list, .. } | Node::Lookup { arguments: list, .. } => {
                graph.items(list).into_iter().collect()
            }
            _ => node.operands(),
        };
        let x: Vec<Interval> = operands.into_iter().map(|operand| self.range(operand)).collect::<Option<_>>()?;
        match node {
            Node::Read(slot) => self.slots[slot.index()],
            Node::Unary(op, _) => x[0].unary(op),
            Node::Binary(op, ..) => x[0].binary(op, x[1]),
            Node::Wrap { .. } | Node::Select { .. } => Some(x[1].hull(x[2])),
            Node::Dense { matrix, row, .. } => graph.matrix(matrix).range(row, x),
            Node::Lookup { table, .. } => Some(graph.table(table).range(&x)).filter(|range| range.is_finite()),
            Node::IsNan(_) => Some(Interval::ZERO),
            Node::IsFinite(_) => Some(Interval::ONE),
            Node::Not(_) => Some(Interval::ONE - x[0]),
            Node::And(..) => x[0].binary(Binary::Min, x[1]),
            Node::Or(..) => x[0].binary(Binary::Max, x[1]),
            Node::Less(..) | Node::Equal(..) | Node::Chosen(..) => Some(TRUTH),
            _ => None,
        }
    }

    /// Intervals for s and r such that the expression, if it is defined, is s · z + r, where z is in `slot`.
    fn linear_in(
        &mut self,
        slot: Slot,
        id: ExprId,
        known: &mut FxHashMap<ExprId, Option<[Interval; 2]>>,
    ) -> Option<[Interval; 2]> {
        if let Some(range) = self.range(id) {
            return Some([Interval::ZERO, range]);
        }
        if let Some(known) = known.get(&id) {
            return *known;
        }
        let (graph, node) = (self.graph, self.graph.node(id));
        let mut part = |id| self.linear_in(slot, id, known);
        let mut anew = || match node {
            Node::Read(read) if read == slot => Some([Interval::ONE, Interval::ZERO]),
            Node::Unary(Unary::Neg, a) => part(a).map(|parts| parts.map(|each| -each)),
            Node::Unary(Unary::Sin | Unary::Cos | Unary::Tanh | Unary::Atan | Unary::Sign, _) => {
                Some([Interval::ZERO, either_sign(2.0)])
            }
            Node::Select { yes: a, no: b, .. } | Node::Binary(Binary::Min | Binary::Max, a, b) => {
                let ([s, r], [t, q]) = (part(a)?, part(b)?);
                Some([s.hull(t), r.hull(q)])
            }
            Node::Binary(op, a, b) => match (op, part(a)?, part(b)?) {
                (Binary::Add | Binary::Sub, [s, r], [t, q]) => Some([s.binary(op, t)?, r.binary(op, q)?]),
                (Binary::Mul | Binary::Div, [s, r], [Interval::ZERO, by])
                | (Binary::Mul, [Interval::ZERO, by], [s, r]) => Some([s.binary(op, by)?, r.binary(op, by)?]),
                _ => None,
            },
            _ => None,
        };
        let parts = clamped(graph, node).map(|range| [Interval::ZERO, range]).or_else(&mut anew);
        known.insert(id, parts);
        parts
    }
}

/// The bounds of a `clamp` between two constants.
fn clamped(graph: &Graph, node: Node) -> Option<Interval> {
    let Node::Binary(Binary::Min, raised, hi) = node else { return None };
    let Node::Binary(Binary::Max, _, lo) = graph.node(raised) else { return None };
    Some(graph.constant(lo)?.bounds?.hull(graph.constant(hi)?.bounds?))
}

fn writes(step: &Step) -> Vec<(Slot, ExprId)> {
    match step {
        Step::Assign(writes) => writes.clone(),
        Step::Draw(draw) => draw.values.iter().map(|value| (draw.slot, *value)).collect(),
        Step::Choose(..) | Step::Mark(_) | Step::Call(_) => Vec::new(),
    }
}
