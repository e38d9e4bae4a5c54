//! Expressions: their syntax, a shared graph of them, and what each operation means.

mod activation;
pub(crate) mod comma;
mod decimal;
mod dense;
mod derivative;
mod dispatch;
mod elementary;
mod facts;
mod formula;
mod fraction;
mod graph;
mod interval;
mod lexer;
mod lookup;
mod margin;
mod nan;
mod numbers;
mod ops;
pub(crate) mod rational;
mod rewrite;
mod sine;
pub(crate) mod syntax;
pub(crate) mod tensor;

pub(crate) use activation::Activation;
pub(crate) use dense::{Matrix, MatrixId};
pub(crate) use dispatch::{dispatch, simd_level};
pub(crate) use facts::Constant;
pub use formula::Formula;
pub(crate) use fraction::Fraction;
pub(crate) use graph::{Choice, ExprId, Graph, Node, Slot, SlotKind};
pub(crate) use interval::Interval;
pub(crate) use lookup::{Lookup, LookupId};
pub(crate) use numbers::Numbers;
pub(crate) use ops::{Binary, Period, Unary};
pub(crate) use sine::{ReducedAngles, of_large_angle};
