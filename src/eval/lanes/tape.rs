//! The operations of a compiled program.

use std::ops::Range;

use super::bulk::Bulk;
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
    Branch {
        test: Test,
        yes: Label,
        no: Label,
    },
    /// A chain of comparisons of one value. A lane takes the target at the index of the first
    /// bound that `value * sign` is below, or the last target if there is none.
    Ladder {
        value: Reg,
        sign: f64,
        bounds: Vec<f64>,
        targets: Vec<Label>,
    },
    Switch {
        choice: Choice,
        cases: Vec<(u32, Label)>,
        otherwise: Label,
    },
    Stop(StopId),
    Next,
}

/// A program compiled for [`Lanes`](super::Lanes). One tape serves every thread.
#[derive(Clone, Debug)]
pub struct Tape {
    pub(super) ops: Vec<Op>,
    pub(super) blocks: Vec<(Range<usize>, Jump)>,
    pub(super) registers: usize,
    pub(super) masks: usize,
    pub(super) memos: usize,
    pub(super) choices: usize,
    pub(super) marks: usize,
}

impl Number {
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
