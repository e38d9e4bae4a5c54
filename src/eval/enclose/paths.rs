//! Follows every path that a set of points can take through one tick.

use smallvec::SmallVec;

use super::affine::Enclosure;
use super::frame::{EnclosureRule, Evaluator, Frame, Halt};
use crate::eval::{Block, Exit, Step, StopId};
use crate::expr::{Choice, ExprId, Graph, Interval};

/// A set that forks more often than this in one tick is too wide to be worth following.
const MOST_FORKS: usize = 2048;

/// Why the paths of a set could not all be followed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PathDoubt {
    /// This operation may be undefined, or beyond the floats.
    Undefined(ExprId),
    /// Some points may end this way.
    Stop(StopId),
    /// The set falls into too many parts.
    Scattered,
    /// A closure is called.
    Opaque,
}

/// Runs blocks over enclosures. Each thread has its own.
pub struct Paths<'a> {
    evaluator: Evaluator<'a>,
    frame: Frame,
    waiting: Vec<Frame>,
    /// The last comparison on which a set forked.
    pub last_fork: Option<ExprId>,
}

impl<'a> Paths<'a> {
    pub fn new(graph: &'a Graph) -> Self {
        Self { evaluator: Evaluator::new(graph), frame: Frame::default(), waiting: Vec::new(), last_fork: None }
    }

    pub fn under(mut self, rule: EnclosureRule) -> Self {
        self.evaluator.rule = rule;
        self
    }

    /// How many numbers have been computed so far.
    pub fn operations(&self) -> u64 {
        self.evaluator.operations
    }

    /// What networks and other matrices have cost so far, in ticks of a small set of states.
    pub fn matrix_work(&self) -> u64 {
        const PRODUCTS_A_TICK: u64 = 8000;
        self.evaluator.products / PRODUCTS_A_TICK
    }

    /// An empty frame, with every slot 0, for the caller to fill before [`follow`](Self::follow).
    pub fn start(&mut self, symbols: usize) -> &mut Frame {
        let (frame, graph) = (&mut self.frame, self.evaluator.graph);
        frame.forms.reset(symbols);
        frame.slots.clear();
        frame.slots.resize(graph.slot_count(), Enclosure::of(Interval::ZERO));
        frame.choices.clear();
        frame.choices.resize(graph.choice_count(), None);
        frame.decisions.clear();
        frame.unsettled.clear();
        frame.draws = None;
        (frame.route, frame.position) = (0, (0, 0));
        frame
    }

    /// Calls `ended` at the end of each path, with its stop if it has one. Every point of the
    /// started frame is in one of those frames, unless this returns a doubt.
    pub fn follow(
        &mut self,
        blocks: &[Block],
        mut ended: impl FnMut(&Frame, Option<StopId>) -> Result<(), PathDoubt>,
    ) -> Result<(), PathDoubt> {
        self.waiting.clear();
        for _ in 0..MOST_FORKS {
            self.evaluator.forget(u64::MAX);
            let halt = match self.run(blocks)? {
                Ok(stop) => ended(&self.frame, stop).map(|()| None)?,
                Err(Halt::Fork(node)) => {
                    self.last_fork = Some(node);
                    self.evaluator.fork(&mut self.frame, node, &mut self.waiting).err()
                }
                Err(halt) => Some(halt),
            };
            if let Some(Halt::Undefined(node) | Halt::Fork(node)) = halt {
                return Err(PathDoubt::Undefined(node));
            }
            let Some(next) = self.waiting.pop() else { return Ok(()) };
            self.frame = next;
        }
        Err(PathDoubt::Scattered)
    }

    /// Runs the frame until its path ends or halts. A step that halts has changed nothing, so it can be run again.
    fn run(&mut self, blocks: &[Block]) -> Result<Result<Option<StopId>, Halt>, PathDoubt> {
        loop {
            let (block, step) = self.frame.position;
            let next = match (blocks[block].steps.get(step), &blocks[block].exit) {
                (Some(Step::Call(_)), _) => return Err(PathDoubt::Opaque),
                (Some(next), _) => self.step(next).map(|()| (block, step + 1)),
                (None, Exit::Jump(to)) => Ok((to.0, 0)),
                (None, Exit::Branch { condition, yes, no }) => {
                    self.evaluator.holds(&mut self.frame, *condition).map(|holds| (if holds { yes.0 } else { no.0 }, 0))
                }
                (None, Exit::Switch { choice, cases, otherwise }) => {
                    Ok((Exit::case(cases, *otherwise, self.frame.choices[choice.index()]).0, 0))
                }
                (None, Exit::Stop(stop)) => return Ok(Ok(Some(*stop))),
                (None, Exit::Next) => return Ok(Ok(None)),
            };
            match next {
                Ok(position) => self.frame.position = position,
                Err(halt) => return Ok(Err(halt)),
            }
        }
    }

    fn step(&mut self, step: &Step) -> Result<(), Halt> {
        let frame = &mut self.frame;
        let written = match step {
            Step::Assign(writes) => {
                let mut values: SmallVec<[Enclosure; 4]> = SmallVec::new();
                for (_, value) in writes {
                    values.push(self.evaluator.number(frame, *value)?);
                }
                writes.iter().zip(values).for_each(|(write, value)| frame.slots[write.0.index()] = value);
                frame.route = frame.route.wrapping_mul(0x0100_0000_01b3) ^ frame.position.0 as u64;
                writes.iter().fold(0, |bits, write| bits | write.0.bit())
            }
            Step::Choose(choice, value) => {
                frame.choices[choice.index()] = Some(*value);
                Choice::BIT
            }
            Step::Draw(draw) => {
                let options = match &mut frame.draws {
                    Some((draws, counts)) => std::slice::from_ref(&draw.values[draws.next(draw, counts)]),
                    None => &draw.values,
                };
                let values: Vec<Enclosure> =
                    options.iter().map(|id| self.evaluator.number(frame, *id)).collect::<Result<_, _>>()?;
                frame.unsettled.retain(|each| each.0 != draw.slot);
                frame.decisions.retain(|decision| self.evaluator.graph.reads(decision.node) & draw.slot.bit() == 0);
                for value in &values[1..] {
                    let mut side = frame.clone();
                    (side.slots[draw.slot.index()], side.position.1) = (*value, frame.position.1 + 1);
                    self.waiting.push(side);
                }
                frame.slots[draw.slot.index()] = values[0];
                draw.slot.bit()
            }
            Step::Mark(_) | Step::Call(_) => return Ok(()),
        };
        self.evaluator.forget(written);
        frame.decisions.retain(|decision| self.evaluator.graph.reads(decision.node) & written == 0);
        Ok(())
    }
}
