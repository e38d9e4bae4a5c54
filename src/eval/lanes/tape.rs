//! The operations of a compiled program.

use std::ops::Range;

use super::bulk::Bulk;
use super::ladder::Ladder;
use crate::eval::{Call, Draw, Label, StopId};
use crate::expr::{Binary, Choice, Period, Unary};

/// A register of numbers. The first ones are the program's slots.
pub type Reg = usize;

/// `register * scale + offset`. These two steps cost nothing beside the load, so every operand has them.
#[derive(Clone, Copy, Debug)]
pub struct ScaledRegister {
    pub register: Reg,
    pub scale: f64,
    pub offset: f64,
}

impl ScaledRegister {
    /// Multiplying by 1 and adding −0 changes no float, not even a zero's sign.
    pub fn plain(register: Reg) -> Self {
        Self { register, scale: 1.0, offset: -0.0 }
    }

    pub fn has_offset(self) -> bool {
        self.offset.to_bits() != (-0.0f64).to_bits()
    }

    pub fn is_plain(self) -> bool {
        self.scale == 1.0 && !self.has_offset()
    }
}

/// A mask register, or its complement.
#[derive(Clone, Copy, Debug)]
pub struct Test {
    pub mask: usize,
    pub negated: bool,
}

impl Test {
    /// The first mask register is always empty.
    pub const NEVER: Self = Self { mask: 0, negated: false };
    /// The second is for any operation to use while it runs.
    pub const SCRATCH: usize = 1;

    pub fn negate(self) -> Self {
        Self { negated: !self.negated, ..self }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Number {
    Copy(ScaledRegister),
    Unary(Unary, ScaledRegister),
    Binary(Binary, ScaledRegister, ScaledRegister),
    Clamp(ScaledRegister, f64, f64),
    Wrap(ScaledRegister, Period),
    Select(Test, ScaledRegister, ScaledRegister),
}

#[derive(Clone, Copy, Debug)]
pub enum Predicate {
    Below(Reg, f64),
    Above(Reg, f64),
    AbsBelow(Reg, f64),
    Less(ScaledRegister, ScaledRegister),
    Equal(ScaledRegister, ScaledRegister),
    And(Test, Test),
    Chosen(Choice, u32),
}

#[derive(Clone, Debug)]
pub enum Op {
    /// Fills a temporary. Lanes outside the block get arbitrary values.
    Compute(Reg, Number),
    /// Writes a slot in the block's lanes alone.
    Store(Reg, Number),
    /// Fills `results` and the register after it, in those lanes that `memo` has not seen this tick.
    SinCos {
        angle: ScaledRegister,
        results: Reg,
        memo: Option<usize>,
    },
    Bulk(Box<Bulk>),
    Test(usize, Predicate),
    Choose(Choice, u32),
    Mark(usize),
    Call(Box<Call>),
    /// With the value of each option.
    Draw(Box<(Draw, Vec<f64>)>),
}

#[derive(Clone, Debug)]
pub enum Jump {
    To(Label),
    Branch { test: Test, yes: Label, no: Label },
    Ladder(Reg, Box<Ladder>),
    Switch { choice: Choice, cases: Vec<(u32, Label)>, otherwise: Label },
    Stop(StopId),
    Next,
}

#[derive(Clone, Debug)]
pub struct TapeBlock {
    pub ops: Range<usize>,
    pub jump: Jump,
    /// Whether a lane may take the block alone and out of turn: it only computes, no later block reuses its results, and it leads one way.
    pub suits_one_lane: bool,
}

/// A program compiled for [`Lanes`](super::Lanes). One tape serves every thread.
#[derive(Clone, Debug)]
pub struct Tape {
    pub(super) ops: Vec<Op>,
    pub(super) blocks: Vec<TapeBlock>,
    pub(super) registers: usize,
    pub(super) masks: usize,
    pub(super) memos: usize,
    pub(super) choices: usize,
    pub(super) marks: usize,
}

impl Number {
    /// The number in one lane, given its registers and its tests.
    #[inline(always)]
    pub fn in_lane(&self, read: impl Fn(Reg) -> f64, holds: impl Fn(Test) -> bool) -> f64 {
        let value = |term: &ScaledRegister| read(term.register) * term.scale + term.offset;
        match self {
            Self::Copy(a) => value(a),
            Self::Unary(op, a) => op.apply(value(a)),
            Self::Binary(op, a, b) => op.apply(value(a), value(b)),
            Self::Clamp(a, lo, hi) => Binary::Min.apply(Binary::Max.apply(value(a), *lo), *hi),
            Self::Wrap(a, period) => period.wrap(value(a)),
            Self::Select(test, a, b) => value(if holds(*test) { a } else { b }),
        }
    }

    pub fn operands(&mut self) -> Vec<&mut Reg> {
        match self {
            Self::Copy(a) | Self::Unary(_, a) | Self::Clamp(a, ..) | Self::Wrap(a, _) => vec![&mut a.register],
            Self::Binary(_, a, b) | Self::Select(_, a, b) => vec![&mut a.register, &mut b.register],
        }
    }
}

impl Op {
    /// The registers that the operation reads, and those that it fills.
    pub fn registers(&mut self) -> (Vec<&mut Reg>, Vec<&mut Reg>) {
        match self {
            Self::Compute(result, number) | Self::Store(result, number) => (number.operands(), vec![result]),
            Self::SinCos { angle, results, .. } => (vec![&mut angle.register], vec![results]),
            Self::Bulk(bulk) => {
                (bulk.operands.iter_mut().map(|term| &mut term.register).collect(), bulk.results.iter_mut().collect())
            }
            Self::Test(_, Predicate::Below(a, _) | Predicate::Above(a, _) | Predicate::AbsBelow(a, _)) => {
                (vec![a], Vec::new())
            }
            Self::Test(_, Predicate::Less(a, b) | Predicate::Equal(a, b)) => {
                (vec![&mut a.register, &mut b.register], Vec::new())
            }
            Self::Test(..) | Self::Choose(..) | Self::Mark(_) | Self::Call(_) | Self::Draw(_) => {
                (Vec::new(), Vec::new())
            }
        }
    }
}
