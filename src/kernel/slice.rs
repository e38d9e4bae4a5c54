//! Cuts a program down to what can affect how a run ends, and says what must be remembered where.
//!
//! This is strong liveness, a backward data-flow analysis. A write is needed if its place is live after it.
//! A branch is needed if its sides come to different blocks once all that is not needed is skipped. A place is
//! live if something needed may read it before it is written again. Marks, draws and stops are always needed,
//! and so is an operation that may be undefined, since a proof must rule that out.

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use crate::eval::{Block, Exit, Label, Program, Step};
use crate::expr::{Binary, Choice, ExprId, Graph, Node, Slot, Unary};

/// Places are numbered: first the slots, then the choices.
pub fn place_of(graph: &Graph, choice: Choice) -> usize {
    graph.slot_count() + choice.index()
}

pub struct Slice {
    /// The program's blocks, without what is not needed.
    pub blocks: Vec<Block>,
    /// For each block, the places that are live just before its exit.
    pub live_at_exit: Vec<FixedBitSet>,
    /// The slots that are live between two ticks.
    pub carried: FixedBitSet,
}

impl Slice {
    /// Only `lasting` slots outlive a tick. Those that are `kept` count as read between any two ticks.
    pub fn of(program: &Program, lasting: &[Slot], kept: &[Slot]) -> Self {
        Self::evaluating(&program.graph, &program.blocks, lasting, kept, &partial_expressions(&program.graph))
    }

    /// The same, where the expressions that must be evaluated although nothing reads them are just the `partial` ones.
    pub fn evaluating(graph: &Graph, blocks: &[Block], lasting: &[Slot], kept: &[Slot], partial: &FixedBitSet) -> Self {
        let none = FixedBitSet::with_capacity(graph.slot_count() + graph.choice_count());
        let mut slice = Self { blocks: blocks.to_vec(), live_at_exit: vec![none.clone(); blocks.len()], carried: none };
        slice.carried.extend(kept.iter().map(|slot| slot.index()));
        let mut live_at_entry = slice.live_at_exit.clone();
        // For each block, the first from there on that does anything, or a later one that does the same.
        let mut effective: Vec<Label> = (0..blocks.len()).map(Label).collect();
        // The sets only grow. The last round changes none, so its blocks and sets agree.
        let mut has_grown = true;
        while std::mem::take(&mut has_grown) {
            // Blocks that only assign and then jump, by what they do.
            let mut twins = FxHashMap::default();
            for (at, block) in blocks.iter().enumerate().rev() {
                let mut exit = block.exit.clone();
                exit.retarget(|to| if to.0 > at { effective[to.0] } else { to });
                let targets = exit.targets();
                let must_test = matches!(exit, Exit::Branch { condition, .. } if partial[condition.index()]);
                if !must_test && !targets.is_empty() && targets.iter().all(|to| *to == targets[0]) {
                    exit = Exit::Jump(targets[0]);
                }
                let live = &mut slice.live_at_exit[at];
                targets.iter().for_each(|to| live.union_with(&live_at_entry[to.0]));
                match exit {
                    Exit::Branch { condition, .. } => add_reads(graph, [condition], live),
                    Exit::Switch { choice, .. } => live.insert(place_of(graph, choice)),
                    Exit::Next => live.union_with(&slice.carried),
                    Exit::Jump(_) | Exit::Stop(_) => {}
                }
                let mut live = live.clone();
                let mut steps: Vec<Step> =
                    block.steps.iter().rev().filter_map(|step| needed_part(graph, step, partial, &mut live)).collect();
                steps.reverse();
                let writes = |step: &Step| if let Step::Assign(writes) = step { Some(writes.clone()) } else { None };
                effective[at] = match exit {
                    Exit::Jump(to) if steps.is_empty() && to.0 > at => to,
                    Exit::Jump(to)
                        if to.0 > at
                            && let Some(writes) = steps.iter().map(writes).collect::<Option<Vec<_>>>() =>
                    {
                        *twins.entry((writes, to)).or_insert(Label(at))
                    }
                    _ => Label(at),
                };
                slice.blocks[at] = Block { steps, exit };
                has_grown |= !live.is_subset(&live_at_entry[at]);
                live_at_entry[at].union_with(&live);
            }
            slice.carried.extend(lasting.iter().map(|slot| slot.index()).filter(|slot| live_at_entry[0][*slot]));
        }
        slice
    }
}

/// The expressions that have an operation in them which is not defined for all numbers.
fn partial_expressions(graph: &Graph) -> FixedBitSet {
    let mut partial = FixedBitSet::with_capacity(graph.len());
    for id in (0..graph.len() as u32).map(ExprId::from_index) {
        let is_partial = match (graph.constant(id), graph.node(id)) {
            (Some(constant), _) => constant.bounds.is_none(),
            (_, Node::Unary(Unary::Sqrt | Unary::Ln | Unary::Tan | Unary::Asin | Unary::Acos, _)) => true,
            (_, Node::Binary(Binary::Div | Binary::Mod | Binary::Pow, ..)) => true,
            (_, node) => node.operands().iter().any(|operand| partial[operand.index()]),
        };
        partial.set(id.index(), is_partial);
    }
    partial
}

/// What is needed of a step. `live` goes from the places that are live after it to those that are before it.
fn needed_part(graph: &Graph, step: &Step, partial: &FixedBitSet, live: &mut FixedBitSet) -> Option<Step> {
    match step {
        Step::Assign(writes) => {
            let is_needed = |(slot, value): &(Slot, ExprId)| live[slot.index()] || partial[value.index()];
            let needed: Vec<(Slot, ExprId)> = writes.iter().copied().filter(is_needed).collect();
            needed.iter().for_each(|write| live.remove(write.0.index()));
            add_reads(graph, needed.iter().map(|write| write.1), live);
            (!needed.is_empty()).then_some(Step::Assign(needed))
        }
        Step::Choose(choice, _) => {
            let is_needed = live[place_of(graph, *choice)];
            live.remove(place_of(graph, *choice));
            is_needed.then(|| step.clone())
        }
        Step::Draw(draw) => {
            live.remove(draw.slot.index());
            Some(step.clone())
        }
        Step::Mark(_) | Step::Call(_) => Some(step.clone()),
    }
}

pub fn add_reads(graph: &Graph, expressions: impl IntoIterator<Item = ExprId>, live: &mut FixedBitSet) {
    for id in graph.walk(expressions) {
        match graph.node(id) {
            Node::Read(slot) => live.insert(slot.index()),
            Node::Chosen(choice, _) => live.insert(place_of(graph, choice)),
            _ => {}
        }
    }
}

/// The expressions that read some place beside these.
pub fn reading_beyond(graph: &Graph, places: &FixedBitSet) -> FixedBitSet {
    let mut beyond = FixedBitSet::with_capacity(graph.len());
    for id in (0..graph.len() as u32).map(ExprId::from_index).filter(|id| graph.constant(*id).is_none()) {
        let is_beyond = match graph.node(id) {
            Node::Read(slot) => !places[slot.index()],
            Node::Chosen(choice, _) => !places[place_of(graph, choice)],
            node => node.operands().iter().any(|operand| beyond[operand.index()]),
        };
        beyond.set(id.index(), is_beyond);
    }
    beyond
}
